"""Whether the input entails the output, by a natural language inference model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from nlgbench import CostlyMetric, Inapplicable, Progress, Segment, SegmentScore, TestSet, setting
from nlgbench_plugins.learned.settings import EncoderSettings
from nlgbench_plugins.pretrained.extras import require
from nlgbench_plugins.pretrained.prompts import BARE, fill


@dataclass(frozen=True, kw_only=True)
class Settings(EncoderSettings):
    model: str = setting(
        "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", "An NLI model's name on the Hugging Face Hub, or its folder."
    )
    premise: str = setting(BARE, "What an output must follow from, with {text} or a field's name in braces.")
    label: str | None = setting(None, "The model's class for a text that follows. Default: the one named entailment.")


class Faithfulness(CostlyMetric):
    name = "faithfulness"
    label = "Faithfulness"
    description = "An NLI model's probability, in percent, that an output follows from its input. Omissions are free."
    bounds = (0, 100)
    settings = Settings
    reads_references = False

    def __init__(self, test_set: TestSet, config: Any = None) -> None:
        super().__init__(test_set, config)
        if not any(input.text or input.fields for input in test_set.inputs):
            raise Inapplicable("faithfulness needs the inputs.\nGive references in a table that has a column of them.")

    def score_segments(
        self, segments: Sequence[Segment], device: str, progress: Progress
    ) -> Iterator[dict[int, SegmentScore]]:
        premises = [fill(self.config.premise, segment.input, "faithfulness.premise") for segment in segments]
        return self.load(device).scores(premises, [segment.output for segment in segments])

    def load(self, device: str) -> Any:
        require("transformers", "the metric faithfulness")
        from nlgbench_plugins.learned.entailment import Entailment

        return Entailment(self.config, device)
