"""Reading outputs and references that were made elsewhere."""

from nlgbench.tables.texts.arguments import system_names
from nlgbench.tables.texts.matching import Items
from nlgbench.tables.texts.outputs import read_outputs
from nlgbench.tables.texts.references import read_references

__all__ = ["Items", "read_outputs", "read_references", "system_names"]
