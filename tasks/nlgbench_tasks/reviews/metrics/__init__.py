"""The metrics that the review task brings."""
