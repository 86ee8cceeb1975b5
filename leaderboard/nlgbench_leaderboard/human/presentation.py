"""Outputs as raters see them: as prose, with no habit of spacing or capitals that would give a system away."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from nlgbench.text.prose import NUMBER, prose
from nlgbench_leaderboard.human.ratings import as_read

if TYPE_CHECKING:
    from nlgbench import Items

_WORD = re.compile(r"[^\W\d_]+")
_SENTENCE_END = re.compile(r"""[.!?]["')]*(?:\s+|$)""")
#: The end of a compound, such as "friendly". A shorter word is as likely to follow a dash.
_COMPOUND_END = re.compile(r"(?<=\w)-(\w{4,})")
_SPACED_HYPHEN = re.compile(r"(\w) - (?=([£$€]?\w+))")
_STRAIGHT = str.maketrans("‘’“”", "''\"\"")


class Presenter:
    """Gives two outputs that differ only in capitals, or in spaces round punctuation, the same form."""

    def __init__(self, items: Items) -> None:
        self._items = items
        texts = chain(*(example.references for example in items.examples), *items.outputs.values())
        hyphenated = " ".join(text for text in texts if text and "-" in text)
        self._compound_ends = set(_COMPOUND_END.findall(hyphenated.lower()))

    @property
    def notice(self) -> str:
        """What raters must know, so as not to mark a text down for it."""
        if self._items.task.tokenised:
            return (
                f"In every text, names have lost their capitals and numbers appear as {NUMBER}. Please overlook that."
            )
        return "Capitals and spacing were made the same in all texts. Please do not judge them."

    def texts(self, at: int, systems: Sequence[str]) -> list[str]:
        """What these systems wrote for one item."""
        task, example = self._items.task, self._items.examples[at]
        outputs = {system: as_read(texts[at]) for system, texts in self._items.outputs.items()}
        if task.tokenised:
            return [prose(task.normalise(outputs[system])) for system in systems]
        input = [as_read(text) for _, text in task.display(example.input)]
        truecaser = _Truecaser(input, [*map(as_read, example.references), *outputs.values()])
        return [truecaser.restore(self._spaced(outputs[system].lower())) for system in systems]

    def _spaced(self, text: str) -> str:
        def close(hyphen: re.Match[str]) -> str:
            is_range = hyphen[1].isdigit() and hyphen[2][-1].isdigit()
            return f"{hyphen[1]}-" if is_range or hyphen[2] in self._compound_ends else hyphen[0]

        return prose(as_read(_SPACED_HYPHEN.sub(close, text).translate(_STRAIGHT).replace('"', ' " ')))


class _Truecaser:
    """Spells a word as most of an item's texts do: beside the same neighbour if several have one, or else anywhere."""

    def __init__(self, input: Sequence[str], texts: Sequence[str]) -> None:
        #: A part of the input that is one word, such as "Chinese", outvotes every text.
        self._given = {part.lower(): part for part in input if _WORD.fullmatch(part) and not part.islower()}
        self._beside: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self._anywhere: defaultdict[str, Counter[str]] = defaultdict(Counter)
        #: For a word that only ever opens sentences, where only capitals after the first tell, as in NASA.
        self._opening: defaultdict[str, Counter[str]] = defaultdict(Counter)
        # A part of the input that is no sentence is a name or a value, whose first capital is its own.
        voters = [list(_in_sentences(part) if _SENTENCE_END.search(part) else _neighbours(part)) for part in input]
        voters += [list(_in_sentences(text)) for text in texts]
        for words in voters:
            if not "".join(word for _, word, _ in words).islower():  # a lower-cased text has no opinion
                for before, word, after in words:
                    self._anywhere[word.lower()][word] += 1
                    for place in _places(before, word, after):
                        self._beside[place][word] += 1
        for sentence in chain(*map(_SENTENCE_END.split, [*input, *texts])):
            for word in _WORD.findall(sentence)[:1]:
                self._opening[word.lower()][word.lower() if word.istitle() else word] += 1

    def restore(self, text: str) -> str:
        """`text` has capitals only where its sentences start."""
        spellings = (self._spelling(*context) for context in _neighbours(text))
        return _WORD.sub(lambda _: next(spellings), text)

    def _spelling(self, before: str, word: str, after: str) -> str:
        # One vote could be the system's own habit.
        beside = [votes for place in _places(before, word, after) if (votes := self._beside[place]).total() > 1]
        votes = sum(beside, Counter()) or self._anywhere[word.lower()] or self._opening[word.lower()]
        spelling = max(sorted(votes, reverse=True), key=votes.__getitem__, default=word)  # lower case wins a tie
        spelling = self._given.get(word.lower(), spelling)
        # `prose` takes every "i" for the English pronoun, which is for the votes to decide.
        return word if spelling.islower() and word != "I" else spelling


def _places(before: str, word: str, after: str) -> list[tuple[str, str]]:
    """A word with each neighbour that it has. The word itself is the one in upper case."""
    return [pair for pair in ((before, word.upper()), (word.upper(), after)) if all(pair)]


def _neighbours(text: str) -> Iterator[tuple[str, str, str]]:
    """Each word, between the words before and after it in lower case."""
    words = _WORD.findall(text)
    lower = ["", *(word.lower() for word in words), ""]
    return zip(lower, words, lower[2:], strict=False)


def _in_sentences(text: str) -> Iterator[tuple[str, str, str]]:
    """`_neighbours`, less each sentence's first word, whose capital says nothing."""
    return (context for sentence in _SENTENCE_END.split(text) for context in _neighbours(sentence) if context[0])
