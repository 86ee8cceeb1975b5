"""LDA-Conc (Gete 2018, §5.5): the description's LDA topics go into every decoder step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from nlgbench import Example, Input, Progress, System, check_range, hookimpl, setting
from nlgbench_plugins.neural import Condition, Settings, Source, Trained, TrainingContext, train_hook, with_default
from nlgbench_plugins.neural.thesis import ReviewGenerator, review_system
from nlgbench_plugins.neural.topics import Topics, search

TOPICS = "topics.safetensors"


@dataclass(frozen=True, kw_only=True)
class LdaSettings(Settings):
    encoder_epochs: int = with_default("encoder_epochs", 4, "Epochs in which the topics' words are first fitted alone.")
    topics: int | Literal["auto"] = setting(
        24, "LDA topics; auto finds the most that are linearly independent.", at_least=2
    )
    fewest_topics: int = setting(2, "Where the search of topics=auto starts.", at_least=2)
    most_topics: int = setting(102, "Where the search of topics=auto ends.")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("most_topics", self.most_topics, at_least=self.fewest_topics)


class LdaConc(ReviewGenerator):
    """The topics are fixed before training, so they are features, like the rating."""

    @staticmethod
    def read(input: Input) -> Sequence[str]:
        return ()

    @staticmethod
    def features(input: Input) -> Sequence[float]:
        return [*input.fields["topics"], *ReviewGenerator.features(input)]

    def condition(self, source: Source) -> Condition:
        return Condition()


@hookimpl
def system() -> System:
    description = "The description's LDA topics go into every decoder step"
    return review_system("lda-conc", description, LdaSettings, topics=144, fewest_topics=100, most_topics=200)


@train_hook
def train(context: TrainingContext, folder: Path) -> None:
    topics = _topics(context)
    topics.save(folder / TOPICS)
    train_set, dev_set = (_examples_with_topics(each, topics) for each in (context.train_set, context.dev_set))
    replace(context, train_set=train_set, dev_set=dev_set).train(LdaConc).save(folder)


@hookimpl
def generate(
    inputs: Sequence[Input], model_dir: Path, config: LdaSettings, device: str, seed: int, progress: Progress
) -> list[str]:
    inputs = _with_topics(inputs, Topics.load(model_dir / TOPICS))
    return Trained.load(LdaConc, model_dir, config, device).generate(inputs, seed, progress)


@hookimpl
def log_probabilities(
    examples: Sequence[Example], model_dir: Path, config: LdaSettings, device: str, progress: Progress
) -> list[list[float]]:
    examples = _examples_with_topics(examples, Topics.load(model_dir / TOPICS))
    return Trained.load(LdaConc, model_dir, config, device).log_probabilities(examples, progress)


def _topics(context: TrainingContext) -> Topics:
    config, seed, progress, folder = context.config, context.seed, context.progress, context.checkpoint_dir
    texts = sorted({example.input.fields["keywords"] for example in context.train_set})
    count = config.topics
    if count == "auto":
        count = search(texts, config.fewest_topics, config.most_topics, seed, folder / "search.json", progress)
    progress.note(topics=count)
    if not (folder / TOPICS).exists():
        progress(0, None, f"learning {count} topics")
        Topics.learn(texts, count, seed).save(folder / TOPICS)
    return Topics.load(folder / TOPICS)


def _examples_with_topics(examples: Sequence[Example], topics: Topics) -> list[Example]:
    inputs = _with_topics([example.input for example in examples], topics)
    return [replace(example, input=input) for example, input in zip(examples, inputs, strict=True)]


def _with_topics(inputs: Sequence[Input], topics: Topics) -> list[Input]:
    texts = list({input.fields["keywords"] for input in inputs})
    found = dict(zip(texts, topics.of(texts).tolist(), strict=True)) if texts else {}
    return [replace(input, fields={**input.fields, "topics": found[input.fields["keywords"]]}) for input in inputs]
