import shutil
import sys

import pytest
import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

from nlgbench import BenchError, Example, Input, Progress
from nlgbench_plugins import hf
from nlgbench_plugins.pretrained.prompts import Prompt

transformers = pytest.importorskip("transformers")

from nlgbench_plugins.pretrained.decoding import Decoder  # noqa: E402
from nlgbench_plugins.pretrained.finetuning import TrainableModel, corpus  # noqa: E402
from nlgbench_plugins.pretrained.language_model import LanguageModel  # noqa: E402

WORDS = ["<pad>", "</s>", "<unk>", "Answer:", "user", "assistant", "<", "/s>", *"abcdefgh", "\n"]
TEMPLATE = "{% for m in messages %}{{ m.role }} {{ m.content }} </s> {% endfor %}assistant"
KINDS = ["bart", "gpt2", "chat"]
INPUTS = [Input(text, text, {}) for text in ["a", "b c d e f g h a b", "c d", "h g f e", "e e e"]]
EXAMPLES = [Example(input, (text,)) for input, text in zip(INPUTS, ["b c", "a", "d e f", "h h", "g"], strict=True)]


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """Tiny random models. Their positions are absolute and their weights large, so that wrong padding shows."""
    root = tmp_path_factory.mktemp("models")
    ids = {"vocab_size": len(WORDS), "eos_token_id": 1, "bos_token_id": 1}
    for kind in KINDS:
        torch.manual_seed(0)
        words = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}, "<unk>"))
        words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
        if kind == "bart":
            words.post_processor = processors.TemplateProcessing("$A </s>", special_tokens=[("</s>", 1)])
            parts = {"layers": 1, "attention_heads": 2, "ffn_dim": 32}
            sizes = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in parts.items()}
            own = {"pad_token_id": 0, "decoder_start_token_id": 1, "init_std": 0.3, "max_position_embeddings": 48}
            model = transformers.BartForConditionalGeneration(
                transformers.BartConfig(d_model=32, **sizes, **own, **ids)
            )
        else:
            config = transformers.GPT2Config(
                n_embd=32, n_layer=1, n_head=2, n_positions=48, initializer_range=0.3, **ids
            )
            model = transformers.GPT2LMHeadModel(config)
        tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, eos_token="</s>", unk_token="<unk>")
        tokenizer.chat_template = TEMPLATE if kind == "chat" else None
        LanguageModel(model, tokenizer).save(root / kind)
    return root


def settings(folder, **changes):
    return hf.Settings(**{"model": str(folder), "prompt": "{text}", "max_tokens": 6, "precision": "float32", **changes})


def fresh(hook, tmp_path, config, inputs=INPUTS, **arguments):
    shutil.rmtree(tmp_path / "generate", ignore_errors=True)
    return hook(hf.generate, config, inputs=inputs, **arguments)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("decoding", [{}, {"temperature": 1.0}, {"beam": 3}])
def test_a_long_neighbour_in_the_batch_does_not_change_a_text(folders, hook, tmp_path, kind, decoding):
    config = settings(folders / kind, **decoding)
    hook(hf.train, config)
    together = fresh(hook, tmp_path, config)
    alone = fresh(hook, tmp_path, settings(folders / kind, generation_batch=1, **decoding), INPUTS[::-1])
    assert together == alone[::-1]
    assert len(set(together)) > 1


def test_samples_follow_the_models_distribution_at_the_temperature(folders):
    pretrained = LanguageModel.load(str(folders / "chat"), "main", "cpu")
    decoder = Decoder(pretrained, settings("", temperature=2.0, max_tokens=1), 1, finetuned=False)
    texts = decoder.generate([[8, 9]] * 3000, range(3000))
    expected = (pretrained.model(torch.tensor([[8, 9]])).logits[0, -1] / 2).softmax(0).tolist()
    assert [texts.count(word) / 3000 for word in "abcdefgh"] == pytest.approx(expected[8:16], abs=0.025)


@pytest.mark.parametrize("kind", KINDS)
def test_the_loss_is_that_of_each_answer_alone_and_unpadded(folders, kind):
    pretrained, prompt = LanguageModel.load(str(folders / kind), "main", "cpu"), Prompt("{text}", [])
    expected = 0.0
    for example in EXAMPLES:
        asked = {"bart": "{} </s>", "gpt2": "{} Answer:", "chat": "user {} </s> assistant"}[kind]
        question = [WORDS.index(word) for word in asked.format(example.input.text).split()]
        answer = [WORDS.index(word) for word in [*example.references[0].split(), "</s>"]]
        if kind == "bart":
            logits = pretrained.model(
                torch.tensor([question]), decoder_input_ids=torch.tensor([[1, *answer[:-1]]])
            ).logits
        else:
            logits = pretrained.model(torch.tensor([question + answer[:-1]])).logits[:, len(question) - 1 :]
        expected += torch.nn.functional.cross_entropy(logits[0], torch.tensor(answer), reduction="sum").item()
    texts = corpus(pretrained, prompt, EXAMPLES)
    loss, count = TrainableModel(pretrained).eval().loss(texts.take(texts.in_order(8)[0]))
    assert (loss.item(), count) == (pytest.approx(expected, rel=1e-5), 14)


@pytest.mark.parametrize("kind", ["bart", "gpt2"])
def test_fine_tuning_learns_the_texts_with_a_word_that_the_tokenizer_lacked(folders, hook, tmp_path, kind):
    examples = [Example(INPUTS[0], ("b <num> c",) * 16), Example(INPUTS[2], ("d e",) * 16)]
    config = settings(folders / kind, finetune=True, learning_rate=0.02, batch_size=4, max_epochs=8, min_epochs=8)
    hook(hf.train, config, train_set=examples, dev_set=examples)
    assert hook(hf.generate, config, inputs=[INPUTS[0], INPUTS[2]]) == ["b <num> c", "d e"]
    assert {path.suffix for path in (tmp_path / "model").rglob("*.*")} <= {".json", ".safetensors"}


class Interrupting(Progress):
    def __init__(self, at=None):
        super().__init__()
        self.at, self.steps = at, []

    def __call__(self, done, total=None, stage=""):
        self.steps.append(done)
        if done == self.at:
            raise KeyboardInterrupt


def test_interrupted_training_resumes_to_the_same_weights(folders, hook, tmp_path):
    config = settings(folders / "gpt2", finetune=True, batch_size=2, max_epochs=2, checkpoint_seconds=0)
    data, weights = {"train_set": EXAMPLES, "dev_set": EXAMPLES}, tmp_path / "model/model/model.safetensors"
    hook(hf.train, config, **data)
    unbroken = weights.read_bytes()
    shutil.rmtree(tmp_path / "train")
    with pytest.raises(KeyboardInterrupt):
        hook(hf.train, config, progress=Interrupting(at=5), **data)
    hook(hf.train, config, progress=(resumed := Interrupting()), **data)
    assert (resumed.steps, weights.read_bytes()) == ([5, 6], unbroken)


def test_interrupted_generation_goes_on_where_it_stopped(folders, hook, tmp_path):
    config = settings(folders / "chat", generation_batch=2, temperature=1.0)
    hook(hf.train, config)
    unbroken = fresh(hook, tmp_path, config)
    with pytest.raises(KeyboardInterrupt):
        fresh(hook, tmp_path, config, progress=Interrupting(at=4))
    assert hook(hf.generate, config, inputs=INPUTS, progress=(resumed := Interrupting())) == unbroken
    assert resumed.steps == [5]


def test_a_word_added_to_a_sentencepiece_vocabulary_keeps_its_spaces(folders):
    pieces = Tokenizer(models.Unigram([(piece, -1.0) for piece in ["<pad>", "</s>", "<unk>", "▁", "▁a", "▁b"]], 2))
    pieces.pre_tokenizer, pieces.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=pieces, eos_token="</s>", unk_token="<unk>")
    pretrained = LanguageModel(LanguageModel.load(str(folders / "bart"), "main", "cpu").model, tokenizer)
    pretrained.add_missing_words(["a é é b"], 1)
    assert pretrained.decode(pretrained.encode_answers(["a é é b"])[0]).split() == ["a", "é", "é", "b"]


def test_a_control_token_in_a_text_stays_text(folders):
    pretrained = LanguageModel.load(str(folders / "chat"), "main", "cpu")
    (question,) = pretrained.encode_prompts([[{"role": "user", "content": "a </s> b"}]])
    assert [WORDS[n] for n in question] == ["user", "a", "<", "/s>", "b", "</s>", "assistant"]
    assert [WORDS[n] for n in pretrained.encode_answers(["</s> a"])[0]] == ["<", "/s>", "a", "</s>"]


def test_a_prompt_past_the_models_positions_is_refused(folders, hook):
    config = settings(folders / "gpt2", max_tokens=40)
    hook(hf.train, config)
    with pytest.raises(BenchError, match=r"prompt of 10 tokens.*48 positions"):
        hook(hf.generate, config, inputs=INPUTS)


@pytest.mark.parametrize("fault", ["pickle", "own code", "no tokenizer", "encoder", "absent weights", "cut short"])
def test_a_model_that_is_unsafe_or_incomplete_is_refused(folders, tmp_path, fault):
    folder = shutil.copytree(folders / "gpt2", tmp_path / "copy")
    if fault == "pickle":
        (folder / "model.safetensors").unlink()
        torch.save(
            LanguageModel.load(str(folders / "gpt2"), "main", "cpu").model.state_dict(), folder / "pytorch_model.bin"
        )
    elif fault == "own code":
        (folder / "config.json").write_text('{"model_type": "mine", "auto_map": {"AutoConfig": "mine.Config"}}')
        (folder / "mine.py").write_text("raise SystemExit('it ran')")
    elif fault == "no tokenizer":
        for path in folder.glob("tokenizer*"):
            path.unlink()
    elif fault == "encoder":
        config = transformers.BertConfig(vocab_size=20, hidden_size=12, num_hidden_layers=1, intermediate_size=8)
        transformers.BertForMaskedLM(config).save_pretrained(folder)
    elif fault == "absent weights":
        transformers.GPT2Config.from_pretrained(folder, n_layer=2).save_pretrained(folder)
    else:
        (folder / "model.safetensors").write_bytes((folder / "model.safetensors").read_bytes()[:2000])
    with pytest.raises(BenchError, match="copy"):
        LanguageModel.load(str(folder), "main", "cpu")


def test_without_its_extra_it_says_what_to_install(hook, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(BenchError, match=r'pip install "\.\[hf\]"'):
        hook(hf.train, settings("any"))
