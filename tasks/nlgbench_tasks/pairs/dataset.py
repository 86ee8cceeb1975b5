"""From the user's tables to a dataset."""

from pathlib import Path
from typing import Any

from nlgbench import BenchError, Prepared, Progress, unknown
from nlgbench.text.tokenising import check_tokeniser
from nlgbench_tasks.pairs import card
from nlgbench_tasks.pairs.options import Options
from nlgbench_tasks.pairs.sources import Source, Splits, name_of_test_set, read
from nlgbench_tasks.pairs.splits import hold_out, with_distinct_ids, without_overlap

_CASES = ("keep", "lower")


def build(options: Options, progress: Progress) -> Prepared:
    choices = _choices(options)
    sources = {split: read(path, split, options, progress) for split, path in _tables(options).items()}
    notes = [note for source in sources.values() for note in card.reading_notes(source)]
    splits = _merged(sources)

    shares = {"test": options.test_share, "dev": options.dev_share}
    if wanted := {split: share for split, share in shares.items() if split not in splits}:
        splits |= hold_out(splits["train"], wanted, options.seed)
        notes.append(f"Held out of the training table, by --seed {options.seed}: {' and '.join(sorted(wanted))}.")
    if options.drop_overlap:
        before, splits = len(splits["train"]), without_overlap(splits)
        if not splits["train"]:
            raise BenchError("every training input is also in dev or a test set, so --drop-overlap leaves none.")
        notes.append(f"--drop-overlap took {before - len(splits['train']):,} of the items out of the training set.")
    splits, renamed = with_distinct_ids({split: splits[split] for split in ("train", "dev", "test", *splits)})
    if renamed:
        notes.append(
            f"Several tables use one id for different inputs, so the ids of {' and '.join(renamed)} now begin with "
            f'the split, as in "{renamed[0]}/1". Those of test are unchanged.'
        )

    if any(source.columns.cluster for source in sources.values()):
        choices["clusters"] = "clusters"
    overlap, warnings = card.overlap(splits)
    return Prepared(
        splits, [card.reading(sources), card.size(splits), overlap], notes + warnings, options.credit, choices
    )


def _tables(options: Options) -> dict[str, Path]:
    """The file for each split that has one."""
    if options.split_column and options.test:
        raise BenchError("--split-column is not read where --test gives the test set. Leave one of them out.")
    given = {"train": options.train, "dev": options.dev, "test": options.test}
    tables = {split: path for split, path in given.items() if path}
    for path in options.test_set:
        name = name_of_test_set(Path(path.name.removesuffix(".gz")).stem)
        if name == "test" or name in tables:
            raise BenchError(f"--test-set {path} would be the set {name}, which is taken. Rename the file.")
        tables[name] = path
    return tables


def _merged(sources: dict[str, Source]) -> Splits:
    """Each table's items. The training table gives several splits where it has a column of them."""
    splits: Splits = {}
    for source in sources.values():
        for split in source.splits.keys() & splits.keys():
            raise BenchError(f"{source.path} and the training table's split column both give {split}. Leave one out.")
        splits |= source.splits
    if "train" not in splits:
        raise BenchError(f"{sources['train'].path} has no row whose split is train.")
    return splits


def _choices(options: Options) -> dict[str, Any]:
    metrics = list(dict.fromkeys(options.metrics.replace(",", " ").split()))
    if not metrics:
        raise BenchError("--metrics names no metric. Give one at least, such as bleu.")
    if options.case and options.case not in _CASES:
        raise unknown("case", options.case, _CASES)
    check_tokeniser(options.tokeniser)
    choices = {"metrics": metrics, "primary": metrics[0], "case": options.case, "tokeniser": options.tokeniser}
    if options.description:
        # An instruction is a template, in which a brace that is only text stands twice.
        instruction = options.description.replace("{", "{{").replace("}", "}}") + "\n\n{text}"
        choices |= {"description": options.description, "instruction": instruction}
    return choices
