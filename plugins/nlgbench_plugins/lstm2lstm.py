"""LSTM2LSTM (Chen, Lampouras and Vlachos 2018, §4.1): attention, a beam of three, and no reranking."""

from dataclasses import dataclass

from nlgbench import System, hookimpl
from nlgbench_plugins.neural import generate_hook, samples, train_hook, with_default
from nlgbench_plugins.slots import speaker
from nlgbench_plugins.slots.training import train_speaker


@dataclass(frozen=True, kw_only=True)
class Settings(speaker.Settings):
    beam: int = with_default("beam", 3)
    length_penalty: float = with_default("length_penalty", 0.5)


@hookimpl
def system() -> System:
    description = "An LSTM encoder and an LSTM decoder with attention; beam 3"
    return System(
        name="lstm2lstm",
        tasks=["e2e"],
        description=description,
        settings=Settings,
        presets=speaker.PRESETS,
        samples=samples,
    )


train = train_hook(lambda context, folder: train_speaker(context, speaker.Attending).save(folder))
generate = generate_hook(speaker.Attending)
