"""Which systems a command means, and with which settings. Every misspelling is found here, before anything starts."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from nlgbench.api.errors import BenchError, require_known, unknown
from nlgbench.api.secrets import hidden_table
from nlgbench.api.settings import resolve_settings
from nlgbench.discovery.config import Config
from nlgbench.discovery.declarations import Declaration, declare
from nlgbench.discovery.sources import from_file, installed

USUAL_PRESETS = ("small", "paper")


@dataclass(frozen=True)
class Choice:
    """A system under a row's name, with every setting's value."""

    name: str
    declaration: Declaration
    settings: Mapping[str, Any] = field(default_factory=dict)
    #: The real values of the settings that are hidden in `settings`.
    secrets: Mapping[str, Any] = field(default_factory=dict, repr=False)
    #: None for `small`.
    preset: str | None = None
    #: The settings that differ from the preset's, whether bench.toml or the command line changed them.
    changed: Mapping[str, Any] = field(default_factory=dict)
    #: This name's table in bench.toml, without its secrets.
    variant: Mapping[str, Any] | None = None
    #: False for a control that is added to the run without being named.
    asked: bool = True


class Catalogue:
    """The installed systems, those in plugin files, and bench.toml's variants."""

    def __init__(
        self, config: Config, plugins: Sequence[Path | str], names: Sequence[str] | None, timeout: float | None = None
    ) -> None:
        """`names` are the systems that will be chosen, where that is known: the others need not be imported."""
        self.config, self.variants = config, config.systems
        files = list(dict.fromkeys(map(from_file, [*config.plugins, *plugins])))
        needed = {str(self.variants.get(name, {}).get("plugin", name)).lower() for name in names or ()}

        def is_needed(declaration: Declaration) -> bool:
            return declaration.name.lower() in needed or self._is_default_control(declaration)

        declarations = declare([*installed("systems"), *files], None if names is None else is_needed, timeout)
        #: The files that this process must import too, for their tasks and metrics.
        self.files = [d.source.target for d in declarations if d.source.is_file and {"tasks", "metrics"} & {*d.hooks}]
        #: Files that are no system, and so may wrap any system's hooks.
        self.wrappers = [d.source for d in declarations if not d.is_system]
        self.systems: dict[str, Declaration] = {}
        for declaration in filter(lambda declaration: declaration.is_system, declarations):
            if (other := self.systems.get(declaration.name)) and other.code != declaration.code:
                clash = f'two systems are called "{other.name}": {other.source.target} and {declaration.source.target}'
                if declaration.source.is_file:
                    raise BenchError(f"{clash}. Rename one.")
                declaration = replace(declaration, error=clash)  # two installed packages must not stop all the rest
            self.systems[declaration.name] = declaration

    def everything(self) -> list[str]:
        """What `--all` means."""
        ready = [name for name, system in self.systems.items() if not system.needs_settings]
        return list(dict.fromkeys([*ready, *self.variants]))

    def controls(self, besides: Sequence[str]) -> list[Choice]:
        """The controls to add to a run of the systems `besides`."""
        known = [name for name, system in self.systems.items() if system.role == "control"]
        require_known("control, for bench.toml, called", self.config.controls or (), known)
        names = [name for name, system in self.systems.items() if self._is_default_control(system)]
        return [self._choice(name, None, {}, asked=False) for name in names if name not in besides]

    def choose(self, names: Sequence[str], preset: str | None, settings: Mapping[str, Any]) -> list[Choice]:
        """A setting goes to every chosen system that has it, or as `SYSTEM.KEY` to one."""
        declarations = {name: self.declaration(name) for name in names}
        presets = {*USUAL_PRESETS, *(name for each in declarations.values() for name in each.presets)}
        if preset and preset not in presets:
            raise unknown("preset", preset, presets)
        changes: dict[str, dict[str, Any]] = {name: {} for name in names}
        for written, value in sorted(settings.items(), key=lambda item: "." in item[0]):
            owner, _, key = written.rpartition(".")
            if owner and owner not in declarations:
                raise unknown("chosen system", owner, declarations)
            among = {owner: declarations[owner]} if owner else declarations
            takers = {name: found for name, each in among.items() if (found := each.setting_called(key))}
            if not takers and not all(each.error for each in among.values()):
                raise unknown("setting", key, {setting.name for each in among.values() for setting in each.settings})
            for name, found in takers.items():
                changes[name][found] = value
        return [self._choice(name, preset, changes[name]) for name in declarations]

    def declaration(self, name: str) -> Declaration:
        plugin = _in_any_case(self.variants[name]["plugin"], self.systems) if name in self.variants else name
        if plugin in self.systems:
            return self.systems[plugin]
        # A file that does not load cannot declare its system's name, so an unknown name probably means that file.
        for system in self.systems.values():
            if system.error and system.source.is_file:
                return system
        if name in self.variants:
            raise unknown(f"system, for [systems.{name}] in bench.toml, called", plugin, self.systems)
        raise unknown("system", name, {*self.systems, *self.variants})

    def variant(self, name: str) -> dict[str, Any] | None:
        """A name's table in bench.toml, without its secrets."""
        if name not in self.variants:
            return None
        return hidden_table(self.variants[name], (s.name for s in self.declaration(name).settings if s.secret))

    def working(self, name: str) -> Declaration:
        """The declaration of a system that must load."""
        declaration = self.declaration(name)
        if declaration.error:
            raise BenchError(f"{declaration.source.target} does not load: {declaration.error}")
        return declaration

    def _is_default_control(self, system: Declaration) -> bool:
        """Whether it is added to every run."""
        listed = self.config.controls is None or system.name in self.config.controls
        return system.role == "control" and listed and not system.needs_settings

    def _choice(self, name: str, preset: str | None, changed: Mapping[str, Any], asked: bool = True) -> Choice:
        declaration, variant = self.declaration(name), self.variant(name)
        if declaration.error:
            return Choice(name, declaration, variant=variant, asked=asked)
        table = dict(self.variants.get(name, {}))
        table.pop("plugin", None)
        presets = [*USUAL_PRESETS, *declaration.presets]
        if (own_preset := _in_any_case(table.pop("preset", "small"), presets)) not in presets:
            raise unknown(f"preset, for [systems.{name}] in bench.toml, called", own_preset, presets)
        for key in table:
            if not declaration.setting_called(key):
                known = (setting.name for setting in declaration.settings)
                raise unknown(f"setting, for [systems.{name}] in bench.toml, called", key, known)
        preset = preset or own_preset
        by_preset = declaration.presets.get(preset, {})
        values, secrets = resolve_settings(name, declaration.settings, {**by_preset, **table, **changed})
        usual = {s.name: s.default for s in declaration.settings if not s.required} | dict(by_preset)
        differing = {key: value for key, value in values.items() if key not in usual or value != usual[key]}
        used = preset if preset != "small" and preset in declaration.presets else None
        return Choice(name, declaration, values, secrets, used, differing, variant, asked)


def _in_any_case(value: object, known: Collection[str]) -> str:
    written = str(value)
    return written if written in known else next((name for name in known if name.lower() == written.lower()), written)
