"""Having each system validate the user's settings, in a child process, before anything is started or stored."""

import subprocess
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from nlgbench.api.errors import BenchError
from nlgbench.api.secrets import redacted
from nlgbench.api.settings import build_settings
from nlgbench.discovery.catalogue import Choice
from nlgbench.discovery.declarations import SECONDS_TO_IMPORT
from nlgbench.discovery.registry import relay
from nlgbench.discovery.sources import PluginSource
from nlgbench.parallel.processes import Channel, Died, spawn


def verify(choices: Sequence[Choice]) -> None:
    """Raise what a settings dataclass refuses in `__post_init__`. Any other fault is left to fail its own run."""
    asked = [
        (choice.name, choice.declaration.source, {**choice.settings, **choice.secrets})
        for choice in choices
        if choice.declaration.checks_settings and choice.changed
    ]
    with suppress(Died):
        for message in spawn(__spec__.name, asked, subprocess.DEVNULL, timeout=SECONDS_TO_IMPORT) if asked else ():
            raise BenchError(redacted(message["refusal"], (v for c in choices for v in c.secrets.values())))


def main() -> None:
    channel = Channel(list[tuple[str, PluginSource, dict[str, Any]]])
    for name, source, values in channel.request:
        kind = relay(source.load()).system().settings
        try:
            build_settings(kind, values)
        except (BenchError, ValueError) as error:
            channel.send(refusal=f"{name}: {error}")
    channel.send(done=True)


if __name__ == "__main__":
    main()
