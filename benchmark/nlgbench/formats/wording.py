"""How numbers, and what a board found, are put into words."""

from __future__ import annotations

from collections.abc import Sequence
from math import floor, log10

from nlgbench.api.board import FEWEST_CLUSTERS, Board, MetricColumn

DASH = "–"
_ARROWS = {"higher": " ↑", "lower": " ↓", "descriptive": ""}


def fixed(value: float | None, decimals: int) -> str:
    return DASH if value is None else f"{value:z.{decimals}f}"


def p_value(p: float) -> str:
    # Rounded to 0.050, a value would not show which side of the level it is on.
    return "p < 0.001" if p < 0.001 else f"p = {p:.{5 if round(p, 3) == 0.05 else 3 if p < 0.1 else 2}f}"


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.{int(seconds < 10)}f} s"
    return f"{seconds / 60:.1f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def magnitude(count: float) -> str:
    """A count to three figures, such as 1.25M."""
    rounded = float(f"{count:.3g}")
    unit, size = next((pair for pair in (("B", 1e9), ("M", 1e6), ("k", 1e3)) if rounded >= pair[1]), ("", 1))
    return f"{rounded / size:g}{unit}"


def rank_range(rank: tuple[int, int] | None) -> str:
    if rank is None:
        return DASH
    return str(rank[0]) if rank[0] == rank[1] else f"{rank[0]}{DASH}{rank[1]}"


def heading(column: MetricColumn, test_set: str = "") -> str:
    return f"{column.label} {test_set}".rstrip() + _ARROWS[column.direction]


def title(board: Board) -> str:
    return labelled(" / ".join(filter(None, [board.dataset, board.test_set])), board.synthetic)


def labelled(name: str, synthetic: bool) -> str:
    return f"{name} (synthetic)" if synthetic else name


def size(board: Board) -> str:
    references = f"{board.references_per_item:.1f}".removesuffix(".0")
    kind = "" if board.cluster_name == "items" else f" ({board.cluster_name})"
    items, clusters = counted(f"{board.items:,}", "item"), counted(f"{board.clusters:,}", "cluster")
    return f"{items} in {clusters}{kind}, {counted(references, 'reference')} per item."


def listing(names: Sequence[str], most: int = 5) -> str:
    """Names as a phrase, "a, b and c". Beyond `most`, the last ones are only counted."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def who(names: Sequence[str], singular: str = "is", plural: str = "are") -> str:
    """The start of a sentence that names every system of which something holds, with its verb."""
    if len(names) < 2:
        return f"Only {names[0]} {singular}" if names else f"No system {singular}"
    return f"The systems {listing(names, most=12)} {plural}"


def verdict(board: Board) -> str:
    """Who leads on the primary metric, and whether the lead is real."""
    column = board.column(board.primary)
    cells = {entrant.name: board.systems[entrant.name][column.name] for entrant in board.ranked}
    names = [name for name, cell in cells.items() if cell.score is not None]
    if not names:
        return f"No ranked system has a {column.label} score yet."
    leader, *rest = names
    best, score = cells[leader], fixed(cells[leader].score, column.decimals)
    if not rest:
        return f"{leader} scores {score} on {column.label}. There is no other system to rank it against."
    if best.rank is None:
        return f"Systems are in order of {column.label}, which is not tested and ranks none of them."

    level = [name for name in names if cells[name].score == best.score]
    lead = f"{listing(level)} {'lead' if level[1:] else 'leads'} on {column.label} with {score}"
    if board.clusters < FEWEST_CLUSTERS:
        return f"{lead}, but there are too few {board.cluster_name} to tell whether the lead is real."
    pairs = board.pairs_of(column.name, leader)
    if best.beats_all and (pair := pairs.get(rest[0])):
        gap = fixed(abs(pair.difference), column.decimals)
        scope = " for these outputs" if len(board.ranked[0].seeds) < 2 else ""
        return (
            f"{lead}, and the lead is real{scope}: it is significantly better than every other system, "
            f"and {gap} ahead of {rest[0]} ({p_value(pair.p_holm)})."
        )
    close = [name for name in rest if name not in level and not (name in pairs and board.significant(pairs[name]))]
    if not close:
        return f"{lead}, in a tie."
    subject = f"{level[0]} is" if level[1:] else "it is"
    return f"{lead}, but the lead may be chance: {subject} not significantly better than {listing(close)}."


def resolution(board: Board) -> str:
    """The smallest difference that the board would detect, where its uncertainty comes from, and the remedy."""
    if not (found := board.resolution):
        return ""
    column, items = board.column(board.primary), f"the choice of {board.cluster_name}"
    smallest = fixed(found.detectable, max(column.decimals, 1 - floor(log10(found.detectable))))
    seen = (
        f"Between two systems, this board would detect a difference of {smallest} on {column.label} four times in five."
    )
    sources = [
        (found.items, items, f"More {board.cluster_name}"),
        (found.samples, "sampling", "More samples (--samples)"),
        (found.seeds, "the seeds", "More seeds (--seeds)"),
    ]
    known = [(share, source, remedy) for share, source, remedy in sources if share is not None]
    if len(known) == 1:
        return f"{seen} The uncertainty that it measures is all from {items}: four times as many would halve it."
    shares = listing([f"{share:.0%} from {source}" for share, source, _ in known])
    _, _, remedy = max(known)
    unknown = " With one seed, the seeds' share is unknown." if found.seeds is None else ""
    return f"{seen} The variance of a difference is {shares}. {remedy} would help most.{unknown}"


def disagreeing_seeds(board: Board) -> str:
    """The rows whose seeds disagree, each with their range on the primary metric or else on the first that shows it."""
    columns = sorted(board.columns, key=lambda column: column.name != board.primary)
    ranges = []
    for name, row in board.systems.items():
        if column := next((column for column in columns if row[column.name].seeds_disagree), None):
            scores = row[column.name].seed_scores
            lowest, highest = (fixed(score, column.decimals) for score in (min(scores), max(scores)))
            ranges.append(f"{name} ({column.label} from {lowest} to {highest})")
    return f"The seeds disagree widely for {listing(ranges, most=12)}." if ranges else ""


def legend(board: Board, seeds_disagree: bool = False) -> str:
    """What the signs in a board's table mean."""
    rows, columns = board.systems.values(), board.columns
    has_margins = any(cell.margin for row in rows for cell in row.values())
    cut = any(
        row[c.name].margin and {row[c.name].low, row[c.name].high} & set(c.bounds) for row in rows for c in columns
    )
    parts = [f"± gives the 95% interval{', which ends at the bounds of its metric' * cut}."] if has_margins else []
    if board.clusters >= FEWEST_CLUSTERS and len(board.ranked) > 1:
        star = f"* better than the baseline, {board.baseline}; " if board.baseline else ""
        parts.append(f"Marks: {star}† better than all others (p < 0.05, Holm-corrected).")
        parts.append(f"Rank is the range of places on {board.column(board.primary).label} that the tests leave open.")
    if seeds_disagree:
        parts.append("‡ The seeds disagree: they more than double the standard error.")
    return " ".join(parts)


def counted(number: str, noun: str) -> str:
    return f"{number} {noun}{'' if number == '1' else 's'}"
