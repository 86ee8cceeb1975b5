"""Speakers propose texts, and one is chosen with its reader in mind.

It starts from the reconstructor-based pragmatic speaker of Shen, Fried, Andreas and Klein (2019).
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from nlgbench import Input, Progress, System, hookimpl, setting
from nlgbench_plugins.cnn2lstm import Convolutional
from nlgbench_plugins.neural import Generator, Trained, TrainingContext, train_hook, with_default
from nlgbench_plugins.slots import missing_slots, speaker
from nlgbench_plugins.slots.forecast import Forecast
from nlgbench_plugins.slots.listener import Listener, predict_slots
from nlgbench_plugins.slots.proposals import Pool, choose, propose
from nlgbench_plugins.slots.speaker import symbols
from nlgbench_plugins.slots.training import train_listener, train_speaker

_SPEAKERS: dict[str, type[Generator]] = {"lstm": speaker.Attending, "cnn": Convolutional}


@dataclass(frozen=True, kw_only=True)
class Settings(speaker.Settings):
    beam: int = with_default("beam", 10, "Texts that each speaker proposes.")
    listener_weight: float = setting(
        0.19, "Weight of the log-probability that the listener recovers the input.", decoding=True
    )
    forecast_weight: float = setting(
        4.0, "Weight of the logarithm of a text's expected n-gram precision.", decoding=True
    )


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

    # All that is known of an input is its symbols, which many inputs share once their names are masked.
    distinct = {tuple(symbols(input)): input for input in inputs}
    pools = propose(speakers, list(distinct.values()), progress)
    predictions = predict_slots(listener, (text for pool in pools for text in pool.fluencies))
    for pool in pools:
        for text in pool.fluencies:
            pool.origins.setdefault(missing_slots.complete(text, pool.input, predictions[text], sentences), text)
    predictions |= predict_slots(listener, (text for pool in pools for text in pool.origins if text not in predictions))

    def merits(pool: Pool) -> dict[str, float]:
        precisions = forecast.log_precisions(pool.input, list(pool.origins))
        return {
            text: config.listener_weight * predictions[text].log_likelihood(pool.input)
            + config.forecast_weight * precision
            for text, precision in zip(pool.origins, precisions, strict=True)
        }

    chosen = dict(zip(distinct, choose(speakers, pools, list(map(merits, pools))), strict=True))
    return [chosen[tuple(symbols(input))] for input in inputs]
