"""Any Hugging Face encoder-decoder or causal model, prompted or fine-tuned."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch

from nlgbench import BenchError, Example, Input, Progress, System, hookimpl, item_seed, setting
from nlgbench_plugins.neural import Training, TrainingContext, fit, train_hook, with_default
from nlgbench_plugins.neural.corpus import by_length
from nlgbench_plugins.neural.hardware import keep_freed_memory, memory_set_by
from nlgbench_plugins.pretrained.answers import AnswerCache, key_of
from nlgbench_plugins.pretrained.extras import require
from nlgbench_plugins.pretrained.prompts import BARE, INPUTS_CUT, Prompt, PromptSettings, instruction

if TYPE_CHECKING:
    from nlgbench_plugins.pretrained.language_model import LanguageModel

#: Likelihoods are computed on batches of this many tokens for each text of `generation_batch`.
_TOKENS_A_TEXT = 32


@dataclass(frozen=True, kw_only=True)
class Settings(PromptSettings, Training):
    model: str = setting(help="A model's name on the Hugging Face Hub, or its folder.")
    revision: str = setting("main", "The model's branch, tag or commit on the Hub.")
    finetune: bool = setting(False, "Train the model on the training set, in place of instructing it.")
    lora_rank: int = setting(0, "Above 0, fine-tuning trains only low-rank adapters of this rank.", at_least=0)
    lora_alpha: float | None = setting(None, "An adapter is scaled by this over its rank. Default: 2 × rank.", above=0)
    lora_dropout: float = setting(0.05, "Share of an adapter's inputs dropped in training.", at_least=0, below=1)
    lora_modules: tuple[str, ...] = setting((), "The layers to adapt, by name. Default: every inner linear layer.")
    batch_size: int = with_default("batch_size", 8)
    learning_rate: float = with_default("learning_rate", 1e-4)
    anneal: float = with_default("anneal", 0.0)
    decay: float = with_default("decay", 0.85)
    clip: float = with_default("clip", 1.0)
    min_epochs: int = with_default("min_epochs", 1)
    max_epochs: int = with_default("max_epochs", 3)
    checkpoint_seconds: float = with_default("checkpoint_seconds", 600.0)
    dev_texts: int = setting(512, "Development texts, drawn by seed, whose loss picks the best epoch.", above=0)
    beam: int = with_default("beam", 1)
    generation_batch: int = with_default("generation_batch", 64, "Texts generated at once.")
    half_precision_batch: int | None = setting(
        None,
        "Replaces generation_batch, and lets a GPU generate in the weights' stored type, where a batch changes texts.",
        decoding=True,
        above=0,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.lora_rank and not self.finetune:
            raise BenchError("the setting lora_rank is for fine-tuning.\nAdd --set finetune=true")

    def batch(self) -> tuple[str, int]:
        """The setting that says how many texts are generated at once, and its value."""
        name = "half_precision_batch" if self.half_precision_batch else "generation_batch"
        return name, getattr(self, name)


@hookimpl
def system() -> System:
    return System(
        name="hf",
        description="A Hugging Face encoder-decoder or causal model, prompted or fine-tuned",
        settings=Settings,
        pretrained=True,
        placeholders=False,
        samples=lambda config: config.temperature > 0 and config.beam == 1,
        costly=True,
    )


@train_hook
def train(context: TrainingContext, model_dir: Path) -> None:
    require("transformers", "the system hf")
    config: Settings = context.config
    train_set, seed, progress = context.train_set, context.seed, context.progress
    prompt = Prompt.build(config, BARE if config.finetune else instruction(context.task), train_set, seed)
    prompt.save(model_dir)
    if not config.finetune:
        return
    from nlgbench_plugins.pretrained.finetuning import TrainableModel, corpus
    from nlgbench_plugins.pretrained.language_model import LanguageModel

    pretrained = LanguageModel.load(config.model, config.revision, context.device, float32=not config.lora_rank)
    torch.manual_seed(seed)
    new_tokens = pretrained.add_missing_words(text for example in train_set for text in example.references)
    trained = pretrained.model
    if rank := config.lora_rank:
        require("peft", "the setting lora_rank")
        from nlgbench_plugins.pretrained.lora import add_adapters

        alpha = config.lora_alpha or 2 * rank
        trained = add_adapters(pretrained, rank, alpha, config.lora_dropout, config.lora_modules, new_tokens)
    pairs = [Example(example.input, (text,)) for example in context.dev_set for text in example.references]
    pairs.sort(key=lambda pair: item_seed(seed, pair.references[0]))
    dev = corpus(pretrained, prompt, pairs[: config.dev_texts], Progress())
    texts = corpus(pretrained, prompt, train_set, progress)
    trainable = TrainableModel(pretrained)
    fit(trainable, texts, dev, config, checkpoint_dir=context.checkpoint_dir, seed=seed, progress=progress)
    count = pretrained.model.num_parameters
    progress.note(parameters=count(), trained_parameters=count(only_trainable=True))
    # peft would store all of the embeddings for the sake of a few new rows.
    trained.save_pretrained(model_dir / "model", **{"save_embedding_layers": False} if rank else {})
    pretrained.tokenizer.save_pretrained(model_dir / "model")


@hookimpl
def generate(
    inputs: Sequence[Input],
    model_dir: Path,
    checkpoint_dir: Path,
    config: Settings,
    device: str,
    seed: int,
    progress: Progress,
) -> list[str]:
    pretrained, cache = _load(model_dir, config, device), AnswerCache(checkpoint_dir)
    from nlgbench_plugins.pretrained.decoding import Decoder

    progress.note(parameters=pretrained.model.num_parameters())
    decoder = Decoder(pretrained, config, config.beam, finetuned=config.finetune)
    prompts, cut = pretrained.encode_inputs(Prompt.load(model_dir), inputs, config.max_tokens)
    seeds = [item_seed(seed, input.id) for input in inputs]
    keys = list(map(key_of, prompts, seeds))
    missing = np.array([index for index, key in enumerate(keys) if key not in cache], dtype=np.int64)
    done, (size_setting, size) = len(keys) - len(missing), config.batch()
    # The longest first, so that a batch too large for the memory fails at once.
    for rows in by_length(np.array([-len(prompts[index]) for index in missing]), size):
        batch = missing[rows]
        with memory_set_by(size_setting, size):
            answers = decoder.generate([prompts[index] for index in batch], [seeds[index] for index in batch])
        for index, answer in zip(batch, answers, strict=True):
            cache.add(keys[index], answer)
        done += len(batch)
        progress(done, len(keys), "generating")
    progress.tally(INPUTS_CUT, cut)
    return cache.outputs(keys, progress)


@hookimpl
def log_probabilities(
    examples: Sequence[Example], model_dir: Path, config: Settings, device: str, progress: Progress
) -> list[list[float]]:
    pretrained = _load(model_dir, config, device)
    from nlgbench_plugins.pretrained.likelihood import reference_log_probabilities

    prompts, _ = pretrained.encode_inputs(Prompt.load(model_dir), [each.input for each in examples], config.max_tokens)
    references, (size_setting, size) = [each.references for each in examples], config.batch()
    with memory_set_by(size_setting, size):
        return reference_log_probabilities(pretrained, prompts, references, size * _TOKENS_A_TEXT, progress)


def _load(model_dir: Path, config: Settings, device: str) -> LanguageModel:
    require("transformers", "the system hf")
    from nlgbench_plugins.pretrained.language_model import LanguageModel
    from nlgbench_plugins.pretrained.onednn import multiply_with_onednn

    float32 = config.half_precision_batch is None
    if config.lora_rank:
        require("peft", "the setting lora_rank")
        from nlgbench_plugins.pretrained.lora import load_adapted

        pretrained = load_adapted(config.model, model_dir / "model", device, float32=float32)
    else:
        name = str(model_dir / "model") if config.finetune else config.model
        pretrained = LanguageModel.load(name, config.revision, device, float32=float32)
    keep_freed_memory()
    multiply_with_onednn(pretrained.model)
    return pretrained
