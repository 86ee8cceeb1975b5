"""BERTScore (Zhang et al. 2020), as the `bert-score` package computes it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, Literal

from nlgbench import BenchError, CostlyMetric, Progress, Segment, SegmentScore, fingerprint, setting
from nlgbench_plugins.learned.settings import EncoderSettings
from nlgbench_plugins.pretrained.extras import require

#: The layer that `bert-score` takes for each model, by the last part of the model's name.
LAYERS = {
    "roberta-large": 17,
    "roberta-base": 10,
    "roberta-large-mnli": 19,
    "distilroberta-base": 5,
    "xlm-roberta-large": 17,
    "xlm-roberta-base": 9,
    "bert-large-uncased": 18,
    "bert-base-uncased": 9,
    "bert-base-multilingual-cased": 9,
    "bert-base-chinese": 8,
    "distilbert-base-uncased": 5,
    "distilbert-base-multilingual-cased": 5,
    "deberta-large-mnli": 18,
    "deberta-xlarge-mnli": 40,
    "bart-large-mnli": 11,
}


@dataclass(frozen=True, kw_only=True)
class Settings(EncoderSettings):
    model: str = setting("FacebookAI/roberta-large", "An encoder's name on the Hugging Face Hub, or its folder.")
    layer: int | None = setting(None, "Whose output is compared. Default: bert-score's for the model.", at_least=1)
    measure: Literal["f1", "precision", "recall"] = setting("f1", "Which of the three scores is shown.")
    idf: bool = setting(False, "Weigh each token by how rare it is among the test set's references.")

    def __post_init__(self) -> None:
        super().__post_init__()
        # Filled in here, so that the signature states the layer.
        object.__setattr__(self, "layer", self.layer or LAYERS.get(PurePath(self.model).name))
        if self.layer is None:
            raise BenchError(
                f'bertscore knows no best layer for the model "{self.model}".\n'
                "Choose one with --set bertscore.layer=N. It is usually about three quarters of the way up."
            )


class BertScore(CostlyMetric):
    name = "bertscore"
    label = "BERTScore"
    description = "How closely the tokens of an output and its best reference match in an encoder, from 0 to 100."
    bounds = (-100, 100)
    settings = Settings
    reads_input = False

    @property
    def signature(self) -> str:
        """With idf, a text's score depends on all of the references."""
        counted = f"|idf_of:{fingerprint(sorted(self._references()))[:8]}" if self.config.idf else ""
        return super().signature + counted

    def score_segments(
        self, segments: Sequence[Segment], device: str, progress: Progress
    ) -> Iterator[dict[int, SegmentScore]]:
        return self.load(device).scores(segments)

    def load(self, device: str) -> Any:
        require("transformers", "the metric bertscore")
        from nlgbench_plugins.learned.token_matching import TokenMatcher

        return TokenMatcher(self.config, device, self._references())

    def _references(self) -> list[str]:
        return [text for references in self.test_set.references for text in references]
