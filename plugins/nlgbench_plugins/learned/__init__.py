"""Metrics that a model computes. None imports a model's libraries until it scores."""
