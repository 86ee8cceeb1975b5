"""Outputs that were made elsewhere: reading them, and the notes that warn of what may have gone wrong with them."""

import math
import re
import sys
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from nlgbench.api.data import Example
from nlgbench.api.limits import check_outputs
from nlgbench.files import UTF8
from nlgbench.tables.texts import Items
from nlgbench.tables.texts.outputs import read_and_match

_LEFTOVERS = {
    r"@@ ": 'still hold "@@ ", which marks subwords. Join the subwords before scoring',
    r"▁": 'still hold "▁", which marks subwords. Join the subwords before scoring',
    r"[ÂÃ][\x80-\xbf]|â€|ï»¿": 'hold pairs such as "Ã©", as UTF-8 does when it is read in another encoding',
}
_LIST = re.compile(r"""\[\s*["'{].*["'}]\s*\]""", re.DOTALL)
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]|\w+")
#: Set against their neighbours are this many items, evenly spread, and the last few, because a shift lasts to the end.
_SAMPLE, _LAST = 100, 20
_SHIFTS = (1, -1, 2, -2)
#: Chance should pass for a given shift in fewer than one file in this many.
_RARITY = 1000


def read_system(
    path: Path,
    name: str,
    items: Items,
    *,
    encoding: str = UTF8,
    key: str | None = None,
    output_column: str | None = None,
    quiet: bool = False,
) -> tuple[list[str], list[str]]:
    """A file's outputs in the order of the items, and the notes for their board. Says how the file was read."""
    outputs, how = read_and_match(path, items, encoding=encoding, key=key, output_column=output_column)
    check_outputs(outputs, str(path))
    if not quiet:
        print(f"{path}: {how}; {len(outputs):,} outputs, {outputs.count(''):,} empty.", file=sys.stderr)
    return outputs, output_notes(name, outputs, items.examples)


def output_notes(name: str, outputs: Sequence[str], examples: Sequence[Example]) -> list[str]:
    """A sentence for each sign that the outputs are not as their system meant them."""
    suspects = [text for text in outputs if not text.isascii() or "@" in text]  # one character is found far faster
    counts = {remark: len(list(filter(re.compile(mark).search, suspects))) for mark, remark in _LEFTOVERS.items()}
    if 10 * outputs.count("") > len(outputs):
        counts["are empty"] = outputs.count("")
    if all(map(_LIST.fullmatch, outputs)):
        counts["are lists written out, and are scored with their brackets and quotes"] = len(outputs)
    notes = [f"{name}: {count:,} of {len(outputs):,} outputs {remark}." for remark, count in counts.items() if count]
    if (start := _shifted_from(outputs, examples)) is not None:
        notes.append(
            f"{name}: from about item {start + 1:,}, the outputs fit their neighbours' references better than their "
            "own. A line may be missing or extra."
        )
    return notes


def _shifted_from(outputs: Sequence[str], examples: Sequence[Example]) -> int | None:
    """Where a run of outputs begins that fit the items one or two places away better than chance would allow.

    This is a CUSUM test: evidence is summed along the items, and starts again wherever it falls to zero.
    """
    count = len(outputs)
    places = sorted({*range(0, count, count // _SAMPLE + 1), *range(max(count - _LAST, 0), count)})
    near = {place + shift for place in places for shift in (0, *_SHIFTS) if 0 <= place + shift < count}
    references = {place: _words(" ".join(examples[place].references[:3])) for place in near}
    runs = dict.fromkeys(_SHIFTS, (0.0, 0))
    for place in places:
        words = _words(outputs[place])
        fits = {shift: _dice(words, references.get(place + shift, frozenset())) for shift in (0, *_SHIFTS)}
        *_, second, best = sorted(fits.values())
        for shift, (evidence, start) in runs.items():
            # The odds of this shift against none. By chance alone they would average about 1.
            lead = best - second if fits[shift] == best else 0
            odds = 15 if lead > 0.25 else 2 if lead else 0.4 if fits[shift] < fits[0] else 1
            runs[shift] = max(evidence + math.log(odds), 0), start if evidence else place
            if runs[shift][0] > math.log(_RARITY * len(places)):
                return runs[shift][1]
    return None


def _dice(ours: frozenset[str], theirs: frozenset[str]) -> float:
    return 2 * len(ours & theirs) / (len(ours) + len(theirs) or 1)


@lru_cache(1000)  # every system is set against the same references
def _words(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text.lower()))
