"""Against the values of the E2E challenge's scorer, the Stanford tokeniser, METEOR's stemmer and WMT22."""

import csv
import gzip
from collections import defaultdict

import numpy as np
import pytest

from nlgbench.boards.score import score as score_files
from nlgbench.metrics.meteor.word_table import stem_words
from nlgbench.tables.texts import read_outputs, read_references
from nlgbench.text.ptb import ptb

COLUMNS = {"bleu": ("BLEU", 100), "nist": ("NIST", 1), "meteor": ("METEOR", 100)}
COLUMNS |= {"rouge_l": ("ROUGE_L", 100), "cider": ("CIDEr", 1)}


def golden(reference, name):
    with (reference / "golden" / "e2e" / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def test_the_five_scores_of_our_own_sample_equal_those_of_outside_tools(sample):
    outputs = {name: system["outputs"] for name, system in sample["systems"].items()}
    found = score_files(outputs, sample["references"]).systems
    first_alone = score_files(outputs, [own[0] for own in sample["references"]], metrics="nist").systems
    for name, system in sample["systems"].items():
        scores = {metric: cell.score for metric, cell in (found[name] | first_alone[name]).items()}
        assert scores == pytest.approx(system["scores"], abs=1e-8)


def test_all_130_scores_equal_the_official_scorer(reference):
    folder = reference / "data" / "e2e"
    files = defaultdict(list)
    for path in (folder / "outputs").rglob("*.t??"):
        files["devset.csv" if "devset" in path.name else "testset_w_refs.csv"].append(path)
    systems = {}
    for references, outputs in files.items():
        systems |= score_files(outputs, folder / references).systems
    rows = golden(reference, "scores.tsv")
    assert len(rows) * len(COLUMNS) == 130
    for row in rows:
        for name, (column, scale) in COLUMNS.items():
            found = systems[row["system"]][name].score / scale
            assert found == pytest.approx(float(row[column]), abs=1e-8), (row["system"], name)


@pytest.fixture(scope="module")
def tgen(reference):
    """TGen's outputs and the references, in the order of the official scorer's segments."""
    folder = reference / "data" / "e2e"
    examples = read_references([folder / "testset_w_refs.csv"])
    with (folder / "testset.csv").open(encoding="utf-8") as file:
        order = [row[0] for row in csv.reader(file)]
    examples.sort(key=lambda example: order.index(example.input.text))
    outputs = read_outputs(folder / "outputs" / "tgen.tsv", [e.input for e in examples], against="test")
    return outputs, [example.references for example in examples]


@pytest.mark.parametrize("name", ["meteor", "rouge_l", "cider"])
def test_every_segment_score_equals_the_official_scorer(reference, tgen, build, name):
    outputs, references = tgen
    metric, (column, scale) = build(name, references), COLUMNS[name]
    expected = [float(row[column]) for row in golden(reference, "segments_tgen.tsv")]
    assert metric.score(metric.counts(outputs)) / scale == pytest.approx(np.array(expected), abs=1e-8)


def test_tokens_equal_the_stanford_tokeniser(reference):
    rows = golden(reference, "ptb_cases.tsv")
    assert ptb([row["text"] for row in rows]).strings() == [row["tokens"] for row in rows]


def test_stems_equal_meteors_stemmer(reference):
    rows = golden(reference, "stems.tsv")
    assert stem_words([row["word"] for row in rows]) == [row["stem"] for row in rows]


def test_all_chinese_scores_equal_those_of_wmt22(reference, build):
    folder = reference / "data" / "wmt22"

    def lines(name):
        return gzip.decompress((folder / f"generaltest2022.en-zh.{name}.zh.gz").read_bytes()).decode().split("\n")[:-1]

    with (folder / "scores.tsv").open(encoding="utf-8") as file:
        published = {
            (row["metric"], row["system"]): float(row["score"]) for row in csv.DictReader(file, delimiter="\t")
        }
    systems, found = sorted({system for _, system in published}), {}
    for column in {column for column, _ in published}:
        name, which = column.split("-")
        references = list(zip(*(lines(f"ref.{letter}") for letter in which.replace("all", "AB")), strict=True))
        metric = build(name, references, case="keep")  # it finds the tokeniser itself
        for system, counts in zip(systems, metric.counts_of_all([lines(f"hyp.{s}") for s in systems]), strict=True):
            found[column, system] = metric.score(counts.sum(axis=0))
    assert len(published) == 20
    assert found == pytest.approx(published, abs=1e-6)
