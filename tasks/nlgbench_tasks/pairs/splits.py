"""Holding out the sets that the user did not give, and keeping the sets apart."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from nlgbench import BenchError, Example, Input, item_seed
from nlgbench_tasks.pairs.sources import Splits


def comparable(text: str) -> str:
    """Texts that differ only in case and spacing are the same text."""
    return " ".join(text.casefold().split())


def cluster_of(input: Input) -> str:
    return input.fields.get("cluster") or comparable(input.text)


def hold_out(examples: Sequence[Example], shares: Mapping[str, float], seed: int) -> Splits:
    """`train`, and a set of whole clusters for each share. The order of the rows does not decide where one goes."""
    clusters = [cluster_of(example.input) for example in examples]
    sizes = Counter(clusters)
    if len(sizes) <= len(shares) or sum(shares.values()) >= 1:
        raise BenchError(
            f"{' and '.join(shares)} cannot be held out of {len(sizes):,} different inputs or clusters, with something "
            "left for training.\nGive more rows or smaller shares, or give --dev and --test."
        )
    free = sorted(sizes, key=lambda cluster: item_seed(seed, cluster))
    split_of: dict[str, str] = {}
    for number, (split, share) in enumerate(shares.items()):
        taken = _fill(free, sizes, share * len(examples))[: len(free) - len(shares) + number]
        split_of |= dict.fromkeys(taken, split)
        free = [cluster for cluster in free if cluster not in split_of]
    splits: Splits = {split: [] for split in ("train", *shares)}
    for example, cluster in zip(examples, clusters, strict=True):
        splits[split_of.get(cluster, "train")].append(example)
    return splits


def _fill(clusters: Sequence[str], sizes: Mapping[str, int], wanted: float) -> list[str]:
    """Each cluster in turn that brings the number of items nearer to `wanted`; or else the smallest."""
    taken = []
    for cluster in clusters:
        if sizes[cluster] < 2 * wanted:
            taken.append(cluster)
            wanted -= sizes[cluster]
    return taken or [min(clusters, key=sizes.__getitem__)]


def without_overlap(splits: Splits) -> Splits:
    """Without the training items whose inputs are held out too."""
    held = {comparable(each.input.text) for name, examples in splits.items() if name != "train" for each in examples}
    return {**splits, "train": [each for each in splits["train"] if comparable(each.input.text) not in held]}


def with_distinct_ids(splits: Splits) -> tuple[Splits, list[str]]:
    """Tables often number their rows from the start, but an id must mean one input. Give the splits that were renamed.

    `test` keeps its ids. Another split whose ids clash gets its name before each.
    """
    splits, renamed = dict(splits), []
    known: dict[str, Input] = {}
    for name in sorted(splits, key=lambda name: (name != "test", name == "train", name == "dev")):
        if any(known.get(each.input.id, each.input) != each.input for each in splits[name]):
            splits[name] = [
                replace(each, input=replace(each.input, id=f"{name}/{each.input.id}")) for each in splits[name]
            ]
            renamed.append(name)
        known |= {each.input.id: each.input for each in splits[name]}
    return splits, renamed
