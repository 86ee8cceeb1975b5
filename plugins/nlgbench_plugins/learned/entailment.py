"""An NLI model's probability that a premise entails a hypothesis."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import torch
import transformers

from nlgbench import BenchError, SegmentScore
from nlgbench_plugins.learned.encoder import Encoder
from nlgbench_plugins.pretrained.control_tokens import escaper
from nlgbench_plugins.pretrained.hub import Checkpoint, loading

if TYPE_CHECKING:
    from nlgbench_plugins.learned.faithfulness import Settings

CUT = "inputs or outputs cut to the model's length"
EMPTY = "empty outputs, scored 0"


class Entailment:
    def __init__(self, config: Settings, device: str) -> None:
        with loading(config.model, "an NLI classifier"):
            checkpoint = Checkpoint(config.model, config.revision)
            self.label = _label(checkpoint.config.id2label, config)
            tokenizer = checkpoint.tokenizer()
            model = checkpoint.model(transformers.AutoModelForSequenceClassification, torch.float32)
        self.encoder = Encoder(model, tokenizer, config, device, "faithfulness")

    def scores(self, premises: Sequence[str], hypotheses: Sequence[str]) -> Iterator[dict[int, SegmentScore]]:
        # Anything entails an empty text, which must not be a way to a high score.
        yield {index: SegmentScore(0, (EMPTY,)) for index, text in enumerate(hypotheses) if not text.strip()}
        # A separator in an output would end the hypothesis early, and BART refuses a batch that holds one.
        indices, escape = defaultdict(list), escaper(self.encoder.tokenizer)
        for index, pair in enumerate(zip(premises, hypotheses, strict=True)):
            if pair[1].strip():
                indices[escape(pair[0]), escape(pair[1])].append(index)
        if not (pairs := list(indices)):
            return
        limit = self.encoder.max_tokens
        encoded = self._tokenise(pairs, limit)
        full = [row for row, ids in enumerate(encoded["input_ids"]) if len(ids) == limit]
        cut = {row for row in full if len(self._tokenise([pairs[row]], limit + 1)["input_ids"][0]) > limit}
        for rows, logits in self.encoder.run(encoded, lambda output: output.logits):
            probabilities = logits.softmax(-1)[:, self.label].tolist()
            yield {
                index: SegmentScore(100 * probability, (CUT,) if row in cut else ())
                for row, probability in zip(rows, probabilities, strict=True)
                for index in indices[pairs[row]]
            }

    def _tokenise(self, pairs: Sequence[tuple[str, str]], limit: int) -> dict[str, list[list[int]]]:
        """The longer of the two loses its end."""
        premises, hypotheses = map(list, zip(*pairs, strict=True))
        return self.encoder.tokenizer(premises, hypotheses, truncation="longest_first", max_length=limit)


def _label(labels: dict[int, str], config: Settings) -> int:
    """Models differ in the order of their classes, so the class is found by its name and never guessed."""
    wanted = config.label or "entailment"
    for number, name in labels.items():
        if name.lower() == wanted.lower() and len(labels) > 1:
            return number
    raise BenchError(
        f'the model "{config.model}" has no class "{wanted}", only {", ".join(labels.values())}.\n'
        "Give an NLI model, or name its class for entailment with --set faithfulness.label=NAME"
    )
