"""Speakers propose texts, and one is chosen with its reader in mind.

It starts from the reconstructor-based pragmatic speaker of Shen, Fried, Andreas and Klein (2019).
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nlgbench import Example, Input, Progress, System, hookimpl, setting
from nlgbench_plugins.cnn2lstm import Convolutional
from nlgbench_plugins.neural import Generator, Trained, TrainingContext, train_hook, with_default
from nlgbench_plugins.slots import missing_slots, speaker
from nlgbench_plugins.slots.forecast import Forecast
from nlgbench_plugins.slots.listener import Listener, predict_slots
from nlgbench_plugins.slots.training import train_listener, train_speaker

_SPEAKERS: dict[str, type[Generator]] = {"lstm": speaker.Attending, "cnn": Convolutional}


@dataclass(frozen=True, kw_only=True)
class Settings(speaker.Settings):
    beam: int = with_default("beam", 10, "Texts that each speaker proposes.")
    listener_weight: float = setting(
        0.19, "Of the log-probability that the listener recovers the input.", decoding=True
    )
    forecast_weight: float = setting(4.0, "Of the logarithm of a text's expected n-gram precision.", decoding=True)


@hookimpl
def system() -> System:
    description = "Two speakers' beams, completed and reranked by a listener and by their expected BLEU"
    return System(name="pragmatic", tasks=["e2e"], description=description, settings=Settings)


@train_hook
def train(context: TrainingContext, folder: Path) -> None:
    for name, architecture in _SPEAKERS.items():
        train_speaker(context, architecture, name).save(folder / name)
    listener = train_listener(context)
    listener.save(folder / "listener")
    (folder / "afterthoughts.json").write_text(json.dumps(missing_slots.learn(context.train_set, listener)))
    Forecast.learn(context.train_set).save(folder / "forecast.safetensors")


@hookimpl
def generate(inputs: Sequence[Input], model_dir: Path, config: Settings, device: str, progress: Progress) -> list[str]:
    speakers = [Trained.load(kind, model_dir / name, config, device) for name, kind in _SPEAKERS.items()]
    listener = Trained.load(Listener, model_dir / "listener", config, device)
    sentences = json.loads((model_dir / "afterthoughts.json").read_text())
    forecast = Forecast.load(model_dir / "forecast.safetensors")

    proposals = propose(speakers, inputs, progress)
    predictions = predict_slots(listener, (text for own in proposals for text in own))
    for input, own in zip(inputs, proposals, strict=True):
        for text, fluency in list(own.items()):
            own.setdefault(missing_slots.complete(text, input, predictions[text], sentences), fluency)
    predictions |= predict_slots(listener, (text for own in proposals for text in own if text not in predictions))

    def choose(input: Input, own: dict[str, float]) -> str:
        precision = dict(zip(own, forecast.log_precisions(input, list(own)), strict=True))
        return max(
            own,
            key=lambda text: (
                own[text]
                + config.listener_weight * predictions[text].log_likelihood(input)
                + config.forecast_weight * precision[text]
            ),
        )

    return list(map(choose, inputs, proposals))


def propose(
    speakers: Sequence[Trained[Generator]], inputs: Sequence[Input], progress: Progress
) -> list[dict[str, float]]:
    """For each input the texts of all the beams, each with the speakers' mean log-probability of one of its tokens."""
    beams = zip(*(each.candidates(inputs, progress) for each in speakers), strict=True)
    pools = [
        Example(input, tuple(dict.fromkeys(text for beam in own for text, _ in beam)))
        for input, own in zip(inputs, beams, strict=True)
    ]
    means = iter(np.mean([_per_token(each, pools) for each in speakers], axis=0).tolist())
    return [{text: next(means) for text in pool.references} for pool in pools]


def _per_token(trained: Trained[Generator], pools: Sequence[Example]) -> list[float]:
    return trained.apply(lambda batch: trained.model.score(batch) / (batch.target.lengths - 1), pools)
