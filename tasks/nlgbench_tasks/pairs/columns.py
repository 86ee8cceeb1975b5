"""Which of a table's columns holds what."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from nlgbench import BenchError, unknown
from nlgbench.tables import Column, folded, open_table
from nlgbench_tasks.pairs.options import Options

_INPUTS = ("source", "src", "mr", "prompt", "question", "document", "article", "text")
_REFERENCES = ("references", "ref", "refs", "target", "targets", "tgt", "output", "summary", "answer")
_NUMBERED = tuple(f"{name}{number}" for name in ("reference", "ref", "target") for number in (0, 1))
#: The names that an input's own fields take.
_RESERVED = ("input", "text", "cluster")


@dataclass(frozen=True)
class Columns:
    """Each part's column, as the header spells it. `fields` has one for each name that the user typed."""

    header: Sequence[str]
    inputs: Sequence[str]
    references: Sequence[str]
    fields: dict[str, str]
    id: str | None
    cluster: str | None
    split: str | None

    @property
    def used(self) -> list[str]:
        names = [*self.inputs, *self.references, *self.fields.values(), self.id, self.cluster, self.split]
        return list(dict.fromkeys(filter(None, names)))

    @property
    def unused(self) -> list[str]:
        return [name for name in self.header if name and name not in self.used]


def find_columns(path: Path, options: Options, *, with_splits: bool) -> Columns:
    """The columns that the options name, and the others by their usual names."""
    for name in set(options.field).intersection(_RESERVED):
        raise BenchError(f'--field cannot be "{name}", which every input has already. Rename the column.')
    first_input, first_reference = (
        next(iter(names), None) for names in (options.input_column, options.reference_column)
    )
    required = [
        Column("input", _INPUTS, flag="--input-column", given=first_input, ranked=False),
        Column("reference", (*_REFERENCES, *_NUMBERED), flag="--reference-column", given=first_reference),
    ]
    sheet = open_table(path, required, encoding=options.encoding)
    header = sheet.header

    def named(name: str) -> str:
        if not (same := [each for each in header if folded(each) == folded(name)]):
            raise unknown(f"column in {path} called", name, filter(None, header))
        return name if name in same else same[0]

    def optional(given: str | None, usual: str) -> str | None:
        return named(given or usual) if given or usual in map(folded, header) else None

    inputs = [*map(named, options.input_column)] or [header[sheet.found["input"]]]
    references = [*map(named, options.reference_column)] or _references(path, header, header[sheet.found["reference"]])
    fields = {name: named(name) for name in options.field}
    for name in set(references).intersection([*inputs, *fields.values()]):
        raise BenchError(f'{path}: "{name}" holds references, so systems must not get it as an input or a field.')
    return Columns(
        header,
        inputs,
        references,
        fields,
        id=optional(options.id_column, "id") if options.ids else None,
        cluster=optional(options.cluster_column, "cluster"),
        split=optional(options.split_column, "split") if with_splits else None,
    )


def _references(path: Path, header: Sequence[str], found: str) -> list[str]:
    """The column that was found, with its numbered fellows: `ref1`, `ref2` and so on."""
    fellows = [name for name in header if _stem(name) == _stem(found)]
    rivals = [name for name in header if folded(name) in (*_REFERENCES, *_NUMBERED) and name not in fellows]
    if rivals and folded(found) != "reference":
        raise BenchError(
            f'{path}: "{found}" and "{rivals[0]}" could each hold the references. '
            "Choose with --reference-column, or give it twice for both."
        )
    return fellows


def _stem(name: str) -> str:
    return folded(name).rstrip("0123456789").removesuffix("s")
