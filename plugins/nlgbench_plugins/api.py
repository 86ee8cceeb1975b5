"""Any model behind an OpenAI-compatible server."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from nlgbench import BenchError, Example, Input, Progress, System, Task, hookimpl, item_seed, setting
from nlgbench_plugins.pretrained.answers import AnswerCache, key_of
from nlgbench_plugins.pretrained.connection import ServerSettings
from nlgbench_plugins.pretrained.extras import require
from nlgbench_plugins.pretrained.prompts import INPUTS_CUT, Prompt, PromptSettings, instruction


@dataclass(frozen=True, kw_only=True)
class Settings(PromptSettings, ServerSettings):
    # A run that ends well under "fail" met no refusal, so "empty" would have given it the same outputs.
    refusals: Literal["fail", "empty"] = setting(
        "fail", "Whether a refused input ends the run, or is scored as an empty output.", affects_result=False
    )


@hookimpl
def system() -> System:
    return System(
        name="api",
        description="A model behind an OpenAI-compatible server, prompted",
        settings=Settings,
        pretrained=True,
        placeholders=False,
        # A server that is sent no temperature samples.
        samples=lambda config: config.extra_fields().get("temperature", config.temperature) != 0,
        costly=True,
    )


@hookimpl
def train(train_set: Sequence[Example], model_dir: Path, config: Settings, task: Task, seed: int) -> None:
    Prompt.build(config, instruction(task), train_set, seed).save(model_dir)


@hookimpl
def generate(
    inputs: Sequence[Input], model_dir: Path, checkpoint_dir: Path, config: Settings, seed: int, progress: Progress
) -> list[str]:
    require("openai", "the system api")
    from nlgbench_plugins.pretrained.server import Server

    prompt, cache, server = Prompt.load(model_dir), AnswerCache(checkpoint_dir), Server(config)
    seeds = [item_seed(seed, input.id) for input in inputs]
    requests = [_request(prompt, input, config, own) for input, own in zip(inputs, seeds, strict=True)]
    keys = list(map(key_of, requests, seeds))
    missing = {index: request for index, request in enumerate(requests) if keys[index] not in cache}
    refused = []
    for done, (index, answer) in enumerate(server.answers(missing), len(keys) - len(missing) + 1):
        cache.add(keys[index], answer)
        progress(done, len(keys), "asking")
        if answer.refused and config.refusals == "fail":
            refused.append(inputs[index].id)
            server.stop()
    if refused:
        raise BenchError(
            f'{config.base_url} refused or filtered the input "{refused[0]}".\nChange the setting prompt, or add '
            "--set refusals=empty to score and count such inputs as empty outputs. The answers so far are kept."
        )
    progress.tally(INPUTS_CUT, sum(map(prompt.cuts, inputs)))
    return cache.outputs(keys, progress)


def _request(prompt: Prompt, input: Input, config: Settings, seed: int) -> dict[str, Any]:
    fields = {"temperature": config.temperature, "max_tokens": config.max_tokens, "seed": seed % 2**31}
    return config.request(prompt.conversation(input), **fields)
