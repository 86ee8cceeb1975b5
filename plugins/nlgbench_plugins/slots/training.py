"""How the E2E systems use the shared trainer."""

from dataclasses import replace

from nlgbench_plugins.neural import Course, Generator, Trained
from nlgbench_plugins.slots.consensus import typical
from nlgbench_plugins.slots.listener import Listener

#: A small training set gets smaller batches, down to a limit, so that an epoch still has this many steps.
_STEPS, _SMALLEST_BATCH = 24, 8
_LISTENER_EPOCHS = 4


def train_speaker(course: Course, architecture: type[Generator], part: str = "") -> Trained[Generator]:
    share = course.config.reference_share
    chosen = replace(course, train_set=typical(course.train_set, share), dev_set=typical(course.dev_set, share))
    return _with_enough_steps(chosen).train(architecture, part)


def train_listener(course: Course) -> Trained[Listener]:
    """It learns from every reference, since it must know unusual wordings too."""
    short = replace(course, config=replace(course.config, max_epochs=_LISTENER_EPOCHS))
    return _with_enough_steps(short).train(Listener, "listener")


def _with_enough_steps(course: Course) -> Course:
    texts = sum(len(example.references) for example in course.train_set)
    size = min(course.config.batch_size, max(texts // _STEPS, _SMALLEST_BATCH))
    return replace(course, config=replace(course.config, batch_size=size))
