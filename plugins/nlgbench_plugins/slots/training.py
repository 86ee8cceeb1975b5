"""How the E2E systems use the shared trainer."""

from dataclasses import replace

from nlgbench_plugins.neural import Generator, Trained, TrainingContext
from nlgbench_plugins.slots.consensus import typical
from nlgbench_plugins.slots.listener import Listener

_LISTENER_EPOCHS = 4


def train_speaker(context: TrainingContext, architecture: type[Generator], part: str = "") -> Trained[Generator]:
    share = context.config.reference_share
    chosen = replace(context, train_set=typical(context.train_set, share), dev_set=typical(context.dev_set, share))
    return _with_enough_steps(chosen).train(architecture, part)


def train_listener(context: TrainingContext) -> Trained[Listener]:
    """It learns from every reference, since it must know unusual wordings too."""
    short = replace(context, config=replace(context.config, max_epochs=_LISTENER_EPOCHS))
    return _with_enough_steps(short).train(Listener, "listener")


def _with_enough_steps(context: TrainingContext) -> TrainingContext:
    texts = sum(len(example.references) for example in context.train_set)
    return replace(context, config=context.config.with_enough_steps(texts, context.config.batch_size))
