"""Any Hugging Face encoder-decoder or causal model, prompted or fine-tuned."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nlgbench import Example, Input, Progress, System, hookimpl, item_seed, setting
from nlgbench_plugins.neural import Course, Training, fit, train_hook
from nlgbench_plugins.neural.corpus import by_length
from nlgbench_plugins.neural.hardware import memory_set_by
from nlgbench_plugins.pretrained.answers import Answers, key_of
from nlgbench_plugins.pretrained.extras import require
from nlgbench_plugins.pretrained.prompts import BARE, Prompt, PromptSettings, instruction


@dataclass(frozen=True, kw_only=True)
class Settings(PromptSettings, Training):
    model: str = setting(help="A model's name on the Hugging Face Hub, or its folder.")
    revision: str = setting("main", "The model's branch, tag or commit on the Hub.")
    finetune: bool = setting(False, "Train all of the model on the training set, in place of instructing it.")
    batch_size: int = setting(8, "Texts in a training step.", above=0)
    learning_rate: float = setting(1e-4, "Adam's learning rate in the first epoch.", above=0)
    decay: float = setting(0.85, "What the learning rate is multiplied by after each epoch.", above=0)
    clip: float = setting(1.0, "The largest norm of a step's gradient.", above=0)
    min_epochs: int = setting(1, "Epochs before training may stop early.", at_least=0)
    max_epochs: int = setting(3, "Epochs after which training stops in any case.", above=0)
    dev_texts: int = setting(
        512, "The most development texts, drawn by seed, whose loss picks the best epoch.", above=0
    )
    checkpoint_seconds: float = setting(600.0, "Time between checkpoints.", affects_result=False, at_least=0)
    beam: int = setting(1, "Above 1, beam search of this width takes the place of sampling.", decoding=True, above=0)
    generation_batch: int = setting(32, "Texts generated at once.", affects_result=False, above=0)


@hookimpl
def system() -> System:
    description = "A Hugging Face encoder-decoder or causal model, prompted or fine-tuned"
    return System(name="hf", description=description, settings=Settings, pretrained=True, placeholders=False)


@train_hook
def train(course: Course, model_dir: Path) -> None:
    require("transformers", "hf")
    config: Settings = course.config
    train_set, seed = course.train_set, course.seed
    prompt = Prompt.build(config, BARE if config.finetune else instruction(course.task), train_set, seed)
    prompt.save(model_dir)
    if not config.finetune:
        return
    from nlgbench_plugins.pretrained.finetuning import TrainableModel, corpus
    from nlgbench_plugins.pretrained.language_model import LanguageModel

    pretrained = LanguageModel.load(config.model, config.revision, course.device, training=True)
    pretrained.add_missing_words((text for example in train_set for text in example.references), seed)
    pairs = [(example.input, text) for example in course.dev_set for text in example.references]
    pairs.sort(key=lambda pair: item_seed(seed, pair[1]))
    dev = corpus(pretrained, prompt, [Example(input, (text,)) for input, text in pairs[: config.dev_texts]])
    trainable, texts = TrainableModel(pretrained), corpus(pretrained, prompt, train_set)
    fit(trainable, texts, dev, config, checkpoint_dir=course.checkpoint_dir, seed=seed, progress=course.progress)
    pretrained.save(model_dir / "model")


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
    require("transformers", "hf")
    from nlgbench_plugins.pretrained.decoding import Decoder
    from nlgbench_plugins.pretrained.language_model import LanguageModel

    pretrained = LanguageModel.load(
        str(model_dir / "model") if config.finetune else config.model, config.revision, device
    )
    progress.note(parameters=pretrained.model.num_parameters())
    decoder = Decoder(pretrained, config, config.beam, finetuned=config.finetune)
    prompt, answers = Prompt.load(model_dir), Answers(checkpoint_dir)
    questions = pretrained.encode_prompts([prompt.conversation(input) for input in inputs])
    for input, question in zip(inputs, questions, strict=True):
        pretrained.check_fit(input, len(question), config.max_tokens)
    seeds = [item_seed(seed, input.id) for input in inputs]
    keys = [key_of(request) for request in zip(questions, seeds, strict=True)]
    missing = np.array([index for index, key in enumerate(keys) if key not in answers.texts], dtype=np.int64)
    # The longest first, so that a batch too large for the memory fails at once.
    for rows in by_length(np.array([-len(questions[index]) for index in missing]), config.generation_batch):
        batch = missing[rows]
        with memory_set_by("generation_batch", config.generation_batch):
            texts = decoder.generate([questions[index] for index in batch], [seeds[index] for index in batch])
        for index, text in zip(batch, texts, strict=True):
            answers.add(keys[index], text)
        progress(len(answers.texts), len(keys), "generating")
    return [answers.texts[key] for key in keys]
