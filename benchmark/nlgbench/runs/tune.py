"""`bench tune` and `bench sweep`: one system under several settings, on `dev`. Neither touches a row or a test set."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from nlgbench.api.board import Absent
from nlgbench.api.costly_metric import CostlyMetric
from nlgbench.api.data import Table
from nlgbench.api.errors import BenchError
from nlgbench.api.hashing import fingerprint
from nlgbench.api.metric import LikelihoodMetric
from nlgbench.api.settings import check_range, shown
from nlgbench.boards.rows import Selection
from nlgbench.discovery.catalogue import Choice
from nlgbench.discovery.fingerprints import home_of
from nlgbench.discovery.opened_files import changed_files
from nlgbench.discovery.validation import verify
from nlgbench.files import to_json
from nlgbench.metrics.asked import asked_metrics
from nlgbench.metrics.versions import MetricVersions
from nlgbench.runs.bench import Bench, Progression, Where
from nlgbench.runs.measure import add_to_boards, measure_costly
from nlgbench.runs.plan import Plan, Request, plan
from nlgbench.runs.run import Outcome, need_dev
from nlgbench.runs.search_space import SearchSpace
from nlgbench.workspace.dataset import Dataset
from nlgbench.workspace.entries import History, SweepEntries
from nlgbench.workspace.histories import save_sweep
from nlgbench.workspace.staleness import files_read
from nlgbench.workspace.tuning import Trial, add_trials, load_trials


@dataclass(frozen=True)
class Tuning:
    """`trials` are in order, the best first. `toml` is its table for bench.toml."""

    trials: Sequence[Trial]
    table: Table
    toml: str
    failures: Sequence[Absent]

    @property
    def best(self) -> Mapping[str, Any]:
        return self.trials[0].values


def tune(
    system: str,
    space: Mapping[str, Any],
    *,
    trials: int | None = None,
    metric: str | None = None,
    dataset: str | None = None,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    seeds: int | None = None,
    samples: int | None = None,
    limit: int | None = None,
    **options: Any,
) -> Tuning:
    """Search for the best settings by `metric`, or by the task's primary one.

    `space` gives each setting a list of values, "A,B,C", or a range, "LOW..HIGH". Lists alone make a grid, which is
    tried whole unless `trials` is smaller. A range needs Optuna. Earlier trials count, and are not redone.
    """
    check_range("--trials", trials, above=0)
    bench = Bench([system], where := Where(**options))
    search = SearchSpace(bench.catalogue.working(system), space)
    asked, fixed = asked_metrics(metric, settings or {}, bench.results.metrics)

    def choose(values: Mapping[str, Any]) -> Choice:
        return bench.catalogue.choose([system], preset, {**fixed, **values})[0]

    first = choose(search.corner())
    chosen, *others = bench.datasets(dataset, [first], [first])
    if others:
        raise BenchError(f"name the dataset with --dataset: {', '.join(each.name for each in (chosen, *others))}")
    kind = asked[0].kind if asked else bench.results.metrics[chosen.task_among(bench.tasks).primary]
    if len(asked) > 1 or kind.direction == "descriptive":
        raise BenchError(
            "--metric takes one metric, and it must rank systems: a descriptive one, such as length, cannot."
        )
    if (by_likelihood := issubclass(kind, LikelihoodMetric)) and "log_probabilities" not in first.declaration.hooks:
        raise BenchError(f"{system} has no `log_probabilities` hook, so it has no {kind.name} to be tuned by.")
    samples = 1 if by_likelihood or issubclass(kind, CostlyMetric) else samples
    request = Request(seeds, samples, limit, dev_only=True, likelihoods=by_likelihood, device=where.device)
    entry = _plan(bench, chosen, first, "", request).entry
    rest = {key: value for key, value in first.settings.items() if key not in search.names}
    measuring = kind.name, [each.settings(chosen.added_metrics())[0] for each in asked], chosen.choices
    basis = chosen.fingerprint, to_json(entry.code).decode(), rest, search.names, seeds, samples, entry.limit, measuring

    def search_key() -> str:
        """What earlier trials must share to count. The metric's version is known only once it has measured."""
        return fingerprint(basis, MetricVersions(chosen.folder, writable=False).of(kind))

    plugin, sign = first.declaration.name, -1 if kind.direction == "lower" else 1
    home, key = home_of(first.declaration.source), search_key()
    done = [trial for trial in load_trials(chosen, plugin) if trial.search == key and trial.score is not None]
    done = [trial for trial in done if search.holds(trial.values) and not changed_files(trial.files, home)]
    resumed, failures = len(done), []
    with bench.space.in_use():
        while batch := search.next_batch(done, trials, sign, at_once=where.jobs):
            choices = [choose(values) for values in batch]
            verify(choices)
            by_label = dict(zip(_labels(batch), batch, strict=True))
            plans = [_plan(bench, chosen, c, label, request) for c, label in zip(choices, by_label, strict=True)]
            for state in (state for state in bench.execute(plans) if not state.waiting):
                failures += _failures(state) + measure_costly(
                    asked, chosen, ["dev"], [state.entry], where, bench.catalogue.files, False
                )
                add_to_boards([each for each in asked if each.costly], chosen)
                score, margin = _score(bench, state, kind.name)
                files = files_read(state.entry, chosen)
                done.append(Trial(search_key(), by_label[state.entry.name], score, margin, files))
                add_trials(chosen, plugin, done[-1:])

    done.sort(key=lambda trial: (trial.score is None, -sign * (trial.score or 0)))
    if done[0].score is None:
        raise BenchError(f"none of the {len(done)} trials has a score on {kind.name}.")
    table = _trials_table(system, kind.label or kind.name, chosen, search.names, done, resumed)
    return Tuning(done, table, _toml(system, choose(done[0].values), search.names), failures)


def sweep(
    system: str,
    key: str,
    values: Sequence[Any],
    *,
    dataset: str | None = None,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    seeds: int | None = None,
    samples: int | None = None,
    limit: int | None = None,
    **options: Any,
) -> Outcome:
    """Score one system at each value of one setting. The board of those stays on the workspace's pages."""
    if not values:
        raise BenchError(f"give the values of {key} to try")
    bench = Bench([system], where := Where(**options))
    search = SearchSpace(bench.catalogue.working(system), {key: list(values)})
    [name], grid = search.names, search.grid()
    choices = [bench.catalogue.choose([system], preset, {**(settings or {}), **each})[0] for each in grid]
    verify(choices)
    request = Request(seeds, samples, limit, dev_only=True, device=where.device)
    datasets, failures = bench.datasets(dataset, choices, choices[:1]), []
    with bench.space.in_use():
        for each in datasets:
            plans = [
                _plan(
                    bench, each, replace(c, changed={k: v for k, v in c.changed.items() if k != name}), label, request
                )
                for c, label in zip(choices, _labels(grid), strict=True)
            ]
            states = {state.entry.name: state for state in bench.execute(plans)}
            ordered = [states[one.entry.name] for one in plans]
            histories = [History(s.entry.name, [s.entry] if s.entry.runs else [], s.failure) for s in ordered]
            save_sweep(each, SweepEntries(system, name, histories))
            failures += [failure for state in ordered for failure in _failures(state)]
        results = bench.results.write_pages(datasets)
    boards = [one.board for each in results for one in each.sweeps if (one.system, one.key) == (system, name)]
    return Outcome(boards, results, failures + bench.results.failures)


def _plan(bench: Bench, dataset: Dataset, choice: Choice, label: str, request: Request) -> Plan:
    need_dev(dataset)
    planned = plan(choice, dataset, dataset.task_among(bench.tasks), request, History(label, []), label)
    planned.entry.role = "system"
    return planned


def _labels(batch: Sequence[Mapping[str, Any]]) -> list[str]:
    """A name for each trial. A path is shortened to its file's name, so trials are numbered if two names clash."""
    brief = [", ".join(f"{key}={shown(value)}" for key, value in values.items()) for values in batch]
    if len(set(brief)) == len(brief):
        return brief
    return [f"{label} (#{number})" for number, label in enumerate(brief, 1)]


def _failures(state: Progression) -> list[Absent]:
    return [Absent(state.entry.name, "failed", state.failure.reason, state.failure.log)] if state.failure else []


def _score(bench: Bench, state: Progression, metric: str) -> tuple[float | None, float | None]:
    builder, name = bench.results.builder(state.plan.dataset), state.entry.name
    if state.failure or not builder.rows("dev", [state.entry], [metric], with_human=False)[name].scorers:
        return None, None
    board = builder.board("dev", [state.entry], Selection([name], [metric]))
    return board.systems[name][metric].score, board.systems[name][metric].margin


def _trials_table(
    system: str, metric: str, dataset: Dataset, names: Sequence[str], trials: Sequence[Trial], resumed: int
) -> Table:
    rows = [[*(shown(trial.values[name]) for name in names), trial.score, trial.margin] for trial in trials]
    earlier = f", {resumed} of them made before" if resumed else ""
    note = (
        f"{len(trials)} trials on {dataset.name}/dev{earlier}. "
        "The best score is optimistic, because it was picked from many. The test sets were not used."
    )
    return Table(f"Tuning {system} by {metric}", [*names, metric, "±"], rows, note)


def _toml(system: str, choice: Choice, searched: Sequence[str]) -> str:
    table = {"plugin": choice.declaration.name} if system != choice.declaration.name else {}
    table |= {"preset": choice.preset} if choice.preset else {}
    table |= {key: value for key, value in choice.settings.items() if key in searched or key in choice.changed}
    # JSON's strings, numbers and lists are TOML's too.
    lines = [
        f"{k} = {json.dumps('none' if v is None else v, ensure_ascii=False)}"
        for k, v in table.items()
        if k not in choice.secrets
    ]
    return "\n".join(
        [
            f"[systems.{json.dumps(system, ensure_ascii=False)}]",
            *lines,
            *(f"# {key} = (your own)" for key in choice.secrets),
        ]
    )
