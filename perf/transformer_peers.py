"""The Transformers of JoeyNMT 2.3 and eole 0.6, at the sizes of ours: pre-norm, sinusoids, ReLU and no tied weights.

As in `joey.py`, their environments hold no torch and are added to this process, so all sides use the same library.
"""

import sys
from types import SimpleNamespace

import torch
from joey import Joey
from peers import environment

from nlgbench_plugins.neural import Batch, Sizes
from nlgbench_plugins.neural.corpus import SPECIAL
from nlgbench_plugins.neural.thesis import EncoderSettings
from nlgbench_plugins.transformer import TransformerSettings

EOLE_REQUIREMENTS = (
    "eole==0.6.4",
    "pyonmttok",
    "pyahocorasick",
    "protobuf",
    "sentencepiece",
    "torch-optimi",
    "pydantic==2.14.4",
    "pydantic_core==2.50.5",
    "annotated-types",
    "typing-inspection",
)
#: eole's ways to train on a CPU. In `bfloat16` its weights and Adam's state are rounded too.
EOLE_PRECISIONS = {
    "float32": {"compute_dtype": "fp32"},
    "mixed": {"compute_dtype": "bf16", "use_amp": True},
    "bfloat16": {"compute_dtype": "bf16", "use_amp": False},
}


def words(size: int) -> list[str]:
    return list(map(str, range(SPECIAL, size)))


class JoeyTransformer(Joey):
    """It computes in float32, since it allows mixed precision on a GPU only."""

    def __init__(self, config: TransformerSettings, sizes: Sizes) -> None:
        super().__init__(EncoderSettings(clip=config.clip), "cpu")
        from joeynmt.model import build_model
        from joeynmt.vocabulary import Vocabulary

        names = {"unk_token": "<unk>", "pad_token": "<pad>", "bos_token": "<s>", "eos_token": "</s>", "sep_token": None}
        special = SimpleNamespace(**names, unk_id=0, pad_id=1, bos_id=2, eos_id=3, lang_tags=[])
        side = {"type": "transformer", "layer_norm": "pre", "num_layers": config.layers, "num_heads": config.heads}
        side |= {"hidden_size": config.embedding, "ff_size": config.units, "dropout": config.dropout}
        side |= {"embeddings": {"embedding_dim": config.embedding, "dropout": 0}}
        vocabularies = (Vocabulary(words(size), special) for size in (sizes.source, sizes.target))
        self.model = build_model({"encoder": side, "decoder": side}, *vocabularies)
        self.model.loss_function = ("crossentropy", 0.0)
        self.optimiser = torch.optim.Adam(self.model.parameters(), config.learning_rate)


class Eole:
    """Its own trainer, given our batches in place of its readers'."""

    def __init__(self, config: TransformerSettings, sizes: Sizes, precision: str) -> None:
        folder = environment("eole", "--no-deps", *EOLE_REQUIREMENTS).parent
        sys.path += map(str, folder.glob("lib/*/site-packages"))
        from eole.config.run import TrainConfig
        from eole.inputters.inputter import dict_to_vocabs
        from eole.models.model import get_model_class
        from eole.trainer import build_trainer
        from eole.utils.optimizers import Optimizer

        model = {"architecture": "transformer", "layers": config.layers, "heads": config.heads}
        model |= {"hidden_size": config.embedding, "transformer_ff": config.units}
        model |= {"add_qkvbias": True, "add_key_bias": True, "add_final_linear_bias": True, "add_ffnbias": True}
        model |= {"embeddings": {"word_vec_size": config.embedding, "position_encoding_type": "SinusoidalConcat"}}
        training = {"optim": "adam", "learning_rate": config.learning_rate, "max_grad_norm": config.clip}
        training |= {"dropout": [config.dropout], "attention_dropout": [0.0], "normalization": "tokens"}
        training |= {"param_init_method": "xavier_uniform", **EOLE_PRECISIONS[precision]}
        settings = TrainConfig(src_vocab="", tgt_vocab="", data={}, model=model, training=training, report_every=10**9)
        special = {"pad_token": "<blank>", "unk_token": "<unk>", "bos_token": "<s>", "eos_token": "</s>"}  # our order
        source, target = ([*special.values(), *words(size)] for size in (sizes.source, sizes.target))
        vocabularies = dict_to_vocabs({"src": source, "tgt": target, "specials": special})
        self.model = get_model_class(settings.model).for_training(
            settings.model, vocabularies, settings.training, device_id=-1
        )
        self.trainer = build_trainer(
            settings, -1, self.model, vocabularies, Optimizer.from_config(self.model, settings)
        )

    def train_step(self, ours: Batch) -> float:
        source, target = ours.source.words, ours.target
        batch = {"src": source.ids, "srclen": source.lengths, "tgt": target.ids, "tgtlen": target.lengths}
        batch |= {"images": None, "prefix_len": None, "cid": ["corpus"] * len(source.ids)}
        batch["cid_line_number"] = list(range(len(source.ids)))
        return self.trainer.train([(batch, 0)], train_steps=0).xent()
