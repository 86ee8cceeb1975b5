"""METEOR's score from its counts."""

from typing import Any


def formula(output_matched: Any, output: Any, reference_matched: Any, reference: Any, chunks: Any, words: Any) -> Any:
    """From 0 to 100, where any `words` match. It takes arrays, and compiled code calls it with numbers."""
    mean = 1 / (0.15 * (output / output_matched) + 0.85 * (reference / reference_matched))
    penalty = 0.6 * (2 * chunks / words) ** 0.2
    return 100 * mean * (1 - penalty)
