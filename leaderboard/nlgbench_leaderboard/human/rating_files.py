"""From users' files to ratings, each with its rater, its system and the text that was rated."""

import logging
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

from nlgbench import BenchError, Items, unknown
from nlgbench.files import UTF8
from nlgbench_leaderboard.human import sheets
from nlgbench_leaderboard.human.ratings import Rating, as_read, rater_name
from nlgbench_leaderboard.human.webnlg import read_webnlg

log = logging.getLogger("nlgbench")


@dataclass(frozen=True)
class Reading:
    """How to read files of ratings, where they do not say. `rater` is for rows that name none."""

    scale: str | None = None
    criteria: Sequence[str] = ()
    rater: str | None = None
    encoding: str = UTF8


def read_files(
    files: Sequence[Path | str], reading: Reading, points: int
) -> Iterator[tuple[Path, list[Rating] | None]]:
    """Each file, once however often it is named, with its ratings; None for a blind sheet, which needs its study."""
    for path in {Path(file).resolve(): Path(file) for file in files}.values():
        if (ratings := read_webnlg(path, reading.encoding)) is not None:
            yield path, [r for r in ratings if not reading.criteria or r.criterion in map(str.lower, reading.criteria)]
        elif sheets.is_blind(path, reading.encoding):
            yield path, None
        else:
            yield path, require_some(sheets.read_named(path, **vars(reading), points=points), path)


def require_some(ratings: list, path: Path | str) -> list:
    if not ratings:
        raise BenchError(f"{path} holds no ratings: its answer columns are empty, or not named after the criteria.")
    return ratings


def one_spelling(ratings: Sequence[Rating], known: Iterable[str] = ()) -> list[Rating]:
    """`TGen` and `tgen.` are one system, spelt as in `known`, or else as it first is."""

    def key(name: str) -> str:
        return normalize("NFKC", name).casefold().rstrip(".")

    known, names = list(known), dict.fromkeys(rating.system for rating in ratings)
    first = {key(name): name for name in reversed([*known, *names])}
    spelling = {name: name if name in known else first[key(name)] for name in names}
    return [rating._replace(system=spelling[rating.system]) for rating in ratings]


def with_texts(ratings: Sequence[Rating], items: Items, path: Path, *, dataset: str, test_set: str) -> list[Rating]:
    """Tie each rating to a text: the file's own, or else what the system's output is now."""
    position = {as_read(example.input.id): at for at, example in enumerate(items.examples)}
    placed = []
    for rating in one_spelling(ratings, items.outputs):
        if rating.item not in position:
            raise BenchError(
                f'{path} rates the item "{rating.item[:100]}", which is no id in {test_set}.\n'
                f"List the ids with: bench export {dataset} {test_set}. Or choose another --test-set."
            )
        if rating.text is None and rating.system not in items.outputs:
            raise BenchError(
                f"{path}: {unknown('system on the board named', rating.system, items.outputs)}\n"
                f"Submit its outputs, or leave it out with --without {shlex.quote(rating.system)}"
            )
        at = position[rating.item]
        text = as_read(items.outputs[rating.system][at]) if rating.text is None else rating.text
        placed.append(rating._replace(item=items.examples[at].input.id, text=text))
    return placed


def with_raters(ratings: Iterable[Rating], stand_in: str | None, stored: Iterable[Rating] = ()) -> list[Rating]:
    """One answer to each question, each with a rater.

    Ratings that name none may be any number of people's. So an output's second one is by `STAND_IN #2`, and none
    overwrites one that is `stored`.
    """
    name, seen = rater_name(stand_in or ""), Counter[tuple]()
    values = {rating.question: rating.value for rating in stored}
    named = []
    for rating in ratings:
        if not rating.rater:
            seen[rating.question] += 1
            count = seen[rating.question]
            rating = rating._replace(rater=name if count == 1 else f"{name} #{count}")
            if values.get(rating.question, rating.value) != rating.value:
                raise BenchError(
                    f'"{name}" already has other ratings of these outputs. Nothing was imported.\n'
                    "If these are more ratings, give another --rater. If they are corrections, fill in a rater column."
                )
        named.append(rating)
    return _last_answers(named)


def _last_answers(ratings: Sequence[Rating]) -> list[Rating]:
    """A rater's second answer to a question replaces the first, with a warning where they differ."""
    last = {rating.question: rating for rating in ratings}
    if replaced := [rating for rating in ratings if rating.value != last[rating.question].value]:
        log.warning(
            'warning: "%s" rated an output of %s more than once, and only the last answer counts (replaced: %d). '
            "If several people share a name, give each their own, or leave the name out and use --rater.",
            *(replaced[0].rater, replaced[0].system, len(replaced)),
        )
    return list(last.values())
