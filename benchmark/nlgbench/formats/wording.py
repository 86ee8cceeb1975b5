"""How numbers, and what a board found, are put into words."""

from __future__ import annotations

from collections.abc import Sequence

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


def heading(column: MetricColumn) -> str:
    return column.label + _ARROWS[column.direction]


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
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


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
    pairs = {name: board.pair(column.name, leader, name) for name in rest}
    if best.beats_all and (pair := pairs[rest[0]]):
        gap = fixed(abs(pair.difference), column.decimals)
        scope = " for these outputs" if len(board.ranked[0].seeds) < 2 else ""
        return (
            f"{lead}, and the lead is real{scope}: it is significantly better than every other system, "
            f"and {gap} ahead of {rest[0]} ({p_value(pair.p_holm)})."
        )
    close = [name for name, pair in pairs.items() if name not in level and not (pair and board.significant(pair))]
    if not close:
        return f"{lead}, in a tie."
    subject = f"{level[0]} is" if level[1:] else "it is"
    return f"{lead}, but the lead may be chance: {subject} not significantly better than {listing(close)}."


def legend(board: Board) -> str:
    """What the signs in a board's table mean."""
    cells = [cell for row in board.systems.values() for cell in row.values()]
    parts = ["± gives the 95% interval."] if any(cell.high is not None for cell in cells) else []
    if board.clusters >= FEWEST_CLUSTERS and len(board.ranked) > 1:
        star = f"* better than the baseline, {board.baseline}; " if board.baseline else ""
        parts.append(f"Marks: {star}† better than all others (p < 0.05, Holm-corrected).")
        parts.append(f"Rank is the range of places on {board.column(board.primary).label} that the tests leave open.")
    return " ".join(parts)


def counted(number: str, noun: str) -> str:
    return f"{number} {noun}{'' if number == '1' else 's'}"
