"""TGen's method (Dušek and Jurčíček 2016), the challenge's baseline: a classifier of slots reranks the beam."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from nlgbench import Input, Progress, System, hookimpl, setting
from nlgbench_plugins.neural import Trained, TrainingContext, train_hook, with_default
from nlgbench_plugins.slots import speaker
from nlgbench_plugins.slots.listener import Listener, SlotPrediction, predict_slots
from nlgbench_plugins.slots.training import train_listener, train_speaker


@dataclass(frozen=True, kw_only=True)
class Settings(speaker.Settings):
    beam: int = with_default("beam", 10, "Width of the beam search, whose texts are reranked.")
    penalty: float = setting(0.12, "What each mistake that the classifier finds takes from a score.", decoding=True)


@hookimpl
def system() -> System:
    description = "An attending LSTM's beam, reranked by a classifier of the slots that a text expresses"
    presets = {"paper": {**speaker.PRESETS["paper"], "penalty": 100.0}}
    return System(name="seq2seq-rerank", tasks=["e2e"], description=description, settings=Settings, presets=presets)


@train_hook
def train(context: TrainingContext, folder: Path) -> None:
    train_speaker(context, speaker.Attending).save(folder / "speaker")
    train_listener(context).save(folder / "listener")


@hookimpl
def generate(inputs: Sequence[Input], model_dir: Path, config: Settings, device: str, progress: Progress) -> list[str]:
    beams = Trained.load(speaker.Attending, model_dir / "speaker", config, device).candidates(inputs, progress)
    listener = Trained.load(Listener, model_dir / "listener", config, device)
    predictions = predict_slots(listener, (text for beam in beams for text, _ in beam))
    return [best(input, beam, predictions, config.penalty) for input, beam in zip(inputs, beams, strict=True)]


def best(
    input: Input, beam: Sequence[tuple[str, float]], predictions: Mapping[str, SlotPrediction], penalty: float
) -> str:
    return max(beam, key=lambda found: found[1] - penalty * predictions[found[0]].mistakes(input))[0]
