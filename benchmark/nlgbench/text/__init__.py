"""Tokenisers and subwords."""
