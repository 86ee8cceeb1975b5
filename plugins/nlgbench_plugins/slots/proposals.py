"""Several speakers' beams as one pool of texts, and the choice among them.

A text's fluency is the speakers' mean log-probability of one of its tokens. Scoring is slow, so a speaker scores only
the texts that its own beam lacks, and only those that could still be chosen.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from torch import Tensor

from nlgbench import Example, Input, Progress
from nlgbench_plugins.neural import Batch, Generator, Trained

Speakers = Sequence[Trained[Generator]]


@dataclass(frozen=True)
class Pool:
    """
    Attributes:
        fluencies: for each proposed text, its log-probability per token under each speaker that has scored it.
        origins: for each text that may be chosen, the proposed one whose fluency it has.
    """

    input: Input
    fluencies: dict[str, dict[int, float]] = field(default_factory=dict)
    origins: dict[str, str] = field(default_factory=dict)


def propose(speakers: Speakers, inputs: Sequence[Input], progress: Progress) -> list[Pool]:
    pools = list(map(Pool, inputs))
    for number, speaker in enumerate(speakers):
        config, text_of, ids_of = speaker.config, cache(speaker.lexicon.text), cache(speaker.lexicon.target_ids)
        for pool, beam in zip(pools, speaker.beams(inputs, progress), strict=True):
            for ids, score in beam:
                text = text_of(tuple(ids))
                known, pool.origins[text] = pool.fluencies.setdefault(text, {}), text
                # The search's score is the text's unless it was cut off, or spelt with other subwords than usual.
                if len(ids) < config.max_length and ids == ids_of(text):
                    known[number] = score * (len(ids) + 1) ** (config.length_penalty - 1)
    return pools


def choose(speakers: Speakers, pools: Sequence[Pool], merits: Sequence[Mapping[str, float]]) -> list[str]:
    """From each pool, the text with the highest sum of its fluency and its merit."""

    def bounds() -> list[dict[str, float]]:
        """The sums, with 0 for each log-probability that is not yet known. None is too low."""
        return [
            {
                text: own[text] + sum(pool.fluencies[origin].values()) / len(speakers)
                for text, origin in pool.origins.items()
            }
            for pool, own in zip(pools, merits, strict=True)
        ]

    leaders = list(map(_highest, bounds()))
    _score(speakers, pools, [[leader] for leader in leaders])
    rivals = [[text for text in own if own[text] >= own[leader]] for own, leader in zip(bounds(), leaders, strict=True)]
    _score(speakers, pools, rivals)
    return list(map(_highest, bounds()))


def _highest(scores: Mapping[str, float]) -> str:
    return max(scores, key=scores.__getitem__)


def _score(speakers: Speakers, pools: Sequence[Pool], texts: Sequence[Iterable[str]]) -> None:
    """Complete the fluencies of some texts of each pool."""
    origins = [dict.fromkeys(map(pool.origins.__getitem__, own)) for pool, own in zip(pools, texts, strict=True)]
    for number, speaker in enumerate(speakers):
        examples = [
            Example(pool.input, tuple(text for text in own if number not in pool.fluencies[text]))
            for pool, own in zip(pools, origins, strict=True)
        ]
        scores = iter(speaker.apply(partial(_per_token, speaker.model), examples))
        for pool, example in zip(pools, examples, strict=True):
            for text in example.references:
                pool.fluencies[text][number] = next(scores)


def _per_token(model: Generator, batch: Batch) -> Tensor:
    return model.score(batch) / (batch.target.lengths - 1)
