"""What the user should know about the tables and the sets made from them."""

from collections.abc import Iterator, Mapping, Sequence

from nlgbench import FEWEST_CLUSTERS, Table
from nlgbench_tasks.cards import sizes
from nlgbench_tasks.pairs.sources import Source, Splits
from nlgbench_tasks.pairs.splits import cluster_of, comparable


def size(splits: Splits) -> Table:
    return sizes(splits, "Items", "Words", lambda input: len(input.text.split()))


def reading(sources: Mapping[str, Source]) -> Table:
    rows: list[list[str | int]] = []
    for name, source in sources.items():
        columns = source.columns
        names = (columns.inputs, columns.references, [columns.id], [columns.cluster], columns.unused)
        rows.append([name, source.rows, len(source.incomplete), *(", ".join(filter(None, each)) for each in names)])
    header = ["Table", "Rows", "Dropped", "Input", "References", "Id", "Cluster", "Columns not read"]
    return Table("How the tables were read", header, rows)


def reading_notes(source: Source) -> Iterator[str]:
    name = source.path.name
    if source.incomplete:
        yield (
            f"{name}: {len(source.incomplete):,} of the rows lack an input or a reference, and were dropped. "
            f"The first is on {source.incomplete[0]}."
        )
    if source.columns.id:
        inputs = [tuple(each.input.fields.items()) for examples in source.splits.values() for each in examples]
        if repeats := len(inputs) - len(set(inputs)):
            yield (
                f"{name}: {repeats:,} of the items repeat another's input under an id of their own. "
                "To make such rows one item with several references, add --no-ids."
            )


def overlap(splits: Splits) -> tuple[Table, list[str]]:
    """How many held-out items training has seen, and notes on what would make a set's scores mislead."""
    trained: dict[str, set[str]] = {}
    for each in splits["train"]:
        trained.setdefault(comparable(each.input.text), set()).update(map(comparable, each.references))
    trained_clusters = {cluster_of(each.input) for each in splits["train"]}
    in_dev = {comparable(each.input.text) for each in splits["dev"]}
    rows: list[Sequence[str | int]] = []
    notes = []
    for name, examples in splits.items():
        if name == "train":
            continue
        seen = [(each, trained[text]) for each in examples if (text := comparable(each.input.text)) in trained]
        answered = sum(not known.isdisjoint(map(comparable, each.references)) for each, known in seen)
        clusters = {cluster_of(each.input) for each in examples}
        rows.append([name, len(examples), len(seen), answered, len(clusters), len(clusters & trained_clusters)])
        if seen:
            notes.append(
                f"{len(seen):,} of the {len(examples):,} inputs in {name} are also in the training set, {answered:,} "
                "with the same reference. Memory alone can score on them; --drop-overlap takes them out of training."
            )
        if name != "dev" and (tuned := sum(comparable(each.input.text) in in_dev for each in examples)):
            notes.append(f"{tuned:,} of the inputs in {name} are also in dev, on which settings are chosen.")
        if len(clusters) < FEWEST_CLUSTERS:
            notes.append(
                f"{name} has only {len(clusters)} different inputs or clusters. "
                f"Its board needs {FEWEST_CLUSTERS} for intervals and significance tests."
            )
    header = ["Split", "Items", "Input in train", "With a reference too", "Clusters", "Cluster in train"]
    return Table("Overlap with the training set", header, rows, "Case and spacing are ignored."), notes
