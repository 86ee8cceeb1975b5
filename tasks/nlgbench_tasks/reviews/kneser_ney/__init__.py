"""Modified Kneser-Ney language models, equal to those of KenLM's `lmplz`, which its Python package leaves out."""

from collections.abc import Iterable
from pathlib import Path

from nlgbench_tasks.reviews.kneser_ney.arpa import write_arpa
from nlgbench_tasks.reviews.kneser_ney.model import Model
from nlgbench_tasks.reviews.kneser_ney.scores import log_probabilities
from nlgbench_tasks.reviews.kneser_ney.smoothing import Discounts, fit

__all__ = ["Discounts", "Model", "estimate", "fit", "log_probabilities"]


def estimate(sentences: Iterable[str], arpa: Path, order: int = 5) -> list[Discounts]:
    """Write the model of sentences, whose tokens stand between spaces, as an ARPA file. Give each order's discounts."""
    model, discounts = fit(sentences, order)
    write_arpa(model, arpa)
    return discounts
