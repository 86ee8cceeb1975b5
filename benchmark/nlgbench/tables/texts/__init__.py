"""Reading outputs and references that were made elsewhere."""

from nlgbench.tables.texts.outputs import read_outputs
from nlgbench.tables.texts.references import read_references

__all__ = ["read_outputs", "read_references"]
