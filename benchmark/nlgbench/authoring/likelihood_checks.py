"""Whether a system's `log_probabilities` could be those of a distribution over strings."""

import math
import random
from collections.abc import Iterator, Sequence
from string import ascii_lowercase

import msgspec

from nlgbench.api.data import Example
from nlgbench.api.errors import RunFailed
from nlgbench.api.progress import Progress
from nlgbench.authoring.findings import Finding, with_trace
from nlgbench.runs.generate import outputs_of
from nlgbench.runs.job import SystemJob

_LETTERS = 40
#: Alphabets for random words: one that a system probably knows, and one that it probably does not.
_ALPHABETS = (ascii_lowercase, "αβγδεζηθικλμνξοπρστυφχψω")
#: By Markov's inequality, a true distribution gives a random word e^20 times its uniform share once in e^20 draws.
_LUCK = 20


def likelihood_findings(job: SystemJob, examples: Sequence[Example], progress: Progress) -> Iterator[Finding]:
    examples = list({example.input.id: example for example in examples}.values())
    chance = random.Random(0)
    noise = {
        "".join(chance.choices(alphabet, k=_LETTERS)): _LETTERS * math.log(len(alphabet)) for alphabet in _ALPHABETS
    }
    every = tuple(dict.fromkeys([*(text for example in examples for text in example.references), *noise]))
    groups = {"together": examples, "alone": examples[-1:], "many": [Example(examples[0].input, every)]}
    job = msgspec.structs.replace(
        job,
        inputs={f"{name}-likelihood": [e.input for e in group] for name, group in groups.items()},
        references={f"{name}-likelihood": [e.references for e in group] for name, group in groups.items()},
    )
    try:
        results = outputs_of(job, progress)
    except RunFailed as failure:
        yield Finding(False, f"it fails: {with_trace(failure)}")
        return
    together, alone, many = (
        {(id, text): own for id, texts in each.log_probabilities.items() for text, (own, _) in texts.items()}
        for each in results
    )
    if None in together.values():
        yield Finding(
            False,
            "`log_probabilities` gives NaN or minus infinity for a reference, so the board could show no likelihood",
        )
        return
    of_text = {text: value for (_, text), value in many.items() if value is not None}
    total = sum(map(math.exp, of_text.values()))
    cheap = [text for text, entropy in noise.items() if of_text.get(text, -math.inf) > _LUCK - entropy]
    if total > 1.001:
        yield Finding(False, f"its probabilities of {len(of_text)} different texts sum to {total:.3g}, which is over 1")
    elif cheap:
        yield Finding(
            False,
            f'the random letters "{cheap[0]}" get a log-probability of {of_text[cheap[0]]:.1f}, which is too high for '
            "a distribution over strings.\n"
            "Sum over the tokens and do not average, and score no part of a text as unknown.",
        )
    else:
        yield Finding(True, "its log-probabilities could be those of a distribution over strings")
    if all(math.isclose(value or 0, together[key] or 0, rel_tol=1e-3, abs_tol=1e-3) for key, value in alone.items()):
        yield Finding(True, "the batch does not change a log-probability")
    else:
        yield Finding(False, "log-probabilities change with the batch. Mask padding, and turn dropout off.")
