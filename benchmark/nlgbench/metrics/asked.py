"""Metrics that are asked for by name, with their settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from nlgbench.api.costly_metric import CostlyMetric
from nlgbench.api.errors import BenchError, require_known
from nlgbench.api.metric import Metric
from nlgbench.api.secrets import HIDDEN
from nlgbench.api.settings import describe_settings, resolve_settings
from nlgbench.discovery.config import load_config
from nlgbench.metrics.measure import named_metrics


@dataclass(frozen=True)
class AskedMetric:
    kind: type[Metric]
    #: What bench.toml and the command line set.
    given: Mapping[str, Any]

    @property
    def costly(self) -> bool:
        return issubclass(self.kind, CostlyMetric)

    def settings(self, on_boards: Mapping[str, Mapping[str, Any]]) -> tuple[dict[str, Any], dict[str, Any]]:
        """As `resolve_settings` gives them. With none given, they are those that the metric has `on_boards`."""
        earlier = {k: v for k, v in on_boards.get(self.kind.name, {}).items() if HIDDEN not in str(v)}
        described = describe_settings(getattr(self.kind, "settings", None) if self.costly else None)
        known = {each.name for each in described}
        given = {**{k: v for k, v in earlier.items() if k in known}, **self.given}
        return resolve_settings(self.kind.name, described, given, prefix=f"{self.kind.name}.")


def asked_metrics(
    names: str | Sequence[str] | None, settings: Mapping[str, Any], available: Mapping[str, type[Metric]]
) -> tuple[list[AskedMetric], dict[str, Any]]:
    """The named metrics with their `METRIC.KEY` settings, and the settings that are left for systems."""
    chosen, tables = named_metrics(names, available) if names else [], load_config().metrics
    require_known("metric, for [metrics] in bench.toml, called", tables, available)
    own = {name: {k.partition(".")[2]: v for k, v in settings.items() if k.startswith(f"{name}.")} for name in chosen}
    rest = {key: value for key, value in settings.items() if key.partition(".")[0] not in chosen or "." not in key}
    return [AskedMetric(available[name], {**tables.get(name, {}), **own[name]}) for name in chosen], rest


def only_metrics(
    names: str | Sequence[str] | None, settings: Mapping[str, Any], available: Mapping[str, type[Metric]]
) -> list[AskedMetric]:
    """`asked_metrics`, for a command that runs no system."""
    asked, others = asked_metrics(names, settings, available)
    for key in others:
        raise BenchError(f"{key} is not a setting of a metric that --metrics names. Write it as METRIC.KEY.")
    return asked
