import csv
import json
from random import Random

import pytest

from nlgbench import BenchError, Progress
from nlgbench_tasks.pairs.options import InputOptions, Options
from nlgbench_tasks.pairs.plugin import Pairs

TASK = Pairs()


@pytest.fixture
def table(tmp_path):
    def write(name, header, rows):
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header.split(","), *rows])
        return tmp_path / name

    return write


def numbered(start, count):
    return [(f"in {n}", f"out {n}") for n in range(start, start + count)]


def prepare(train, **options):
    return TASK.prepare(Options(train, **options), None, Progress())


def items(prepared, split):
    return {each.input.text: each.references for each in prepared.splits[split]}


def alone(path, **options):
    """The items of one table."""
    return prepare(path, dev=path, test=path, **options).splits["test"]


def test_three_tables_become_three_splits_and_further_ones_test_sets(table):
    paths = {name: table(f"{name}.csv", "input,reference", numbered(n, 1)) for n, name in enumerate(["a", "b", "c"])}
    more = (table("Very hard.csv", "src,tgt", numbered(3, 1)), table("test_ood.csv", "input,ref", numbered(4, 1)))
    prepared = prepare(paths["a"], dev=paths["b"], test=paths["c"], test_set=more)
    names = ["train", "dev", "test", "test-very-hard", "test-ood"]
    assert [(name, items(prepared, name)) for name in prepared.splits] == [
        (name, {f"in {n}": (f"out {n}",)}) for n, name in enumerate(names)
    ]


def test_references_may_stand_in_rows_in_columns_or_in_a_list(table, tmp_path):
    lines = [{"input": "b", "references": ["x", "y\nz"]}, {"input": "a", "references": ["w"]}]
    (tmp_path / "lists.jsonl").write_text("\n".join(map(json.dumps, lines)))
    rows = alone(table("rows.csv", "input,reference", [("b", "x"), ("a", "w"), (" b ", "y \r\n\n z")]))
    assert [(each.input.text, each.references) for each in rows] == [("b", ("x", "y\nz")), ("a", ("w",))]
    wide = [("b", "x", "y\nz"), ("a", "", "w")]
    assert alone(table("numbered.csv", "Input,Ref 1,Ref 2", wide)) == rows
    assert alone(table("named.csv", "q,Ann,Bo", wide), input_column=("q",), reference_column=("ann", "Bo")) == rows
    assert alone(tmp_path / "lists.jsonl") == rows
    assert alone(table("pandas.csv", "input,references", [line.values() for line in lines])) == rows


def test_an_input_is_one_item_however_its_accents_are_encoded(table):
    [item] = alone(table("t.csv", "input,reference", [("caf\u00e9", "x"), ("cafe\u0301", "y")]))
    assert item.references == ("x", "y")


def test_only_the_columns_that_are_named_reach_systems(table):
    path = table("t.csv", "title,body,tone,gold label,reference", [("T", "B", "dry", "secret", "R")])
    [item] = alone(path, input_column=("title", "body"), field=("tone",), cluster_column="tone")
    assert item.input.fields == {"input": "title: T\nbody: B", "tone": "dry", "cluster": "dry"}
    assert TASK.display(item.input) == [("Input", "title: T\nbody: B"), ("Tone", "dry")]
    typed = TASK.make_input(InputOptions("title: T\nbody: B", ("tone=dry",)))
    assert typed.fields == {"input": item.input.text, "tone": "dry"}


@pytest.mark.parametrize("seed", range(4))
def test_one_table_is_split_by_whole_clusters_whatever_the_order_of_its_rows(table, seed):
    draw = Random(seed)
    rows = [(*row, f"c{draw.randrange(60)}") for row in numbered(0, 300)]
    options = {"seed": seed, "test_share": 0.2}
    prepared = prepare(table("all.csv", "input,reference,cluster", rows), **options)
    clusters = [{TASK.cluster(each.input) for each in split} for split in prepared.splits.values()]
    assert sum(map(len, clusters)) == len(set().union(*clusters)) == len({row[2] for row in rows})
    assert [len(split) for split in prepared.splits.values()] == pytest.approx([210, 30, 60], abs=3)
    shuffled = prepare(table("all.csv", "input,reference,cluster", draw.sample(rows, len(rows))), **options)
    assert all(items(shuffled, name) == items(prepared, name) for name in prepared.splits)


def test_an_input_stays_in_one_split_under_any_id_and_case(table):
    rows = [(n, text if n % 2 else text.upper(), "r") for n, (text, _) in enumerate(numbered(0, 51) * 2)]
    prepared = prepare(table("all.csv", "id,input,reference", rows))
    assert [row[2] for row in prepared.card[2].rows] == [0, 0]


def test_a_split_column_is_followed_and_a_missing_dev_is_held_out(table):
    rows = [(*row, "Train") for row in numbered(0, 10)] + [("t", "r", "test"), ("h", "r", "test_hard")]
    prepared = prepare(table("all.csv", "input,reference,split", rows))
    assert {name: len(split) for name, split in prepared.splits.items()} == {
        **{"train": 9, "dev": 1, "test": 1, "test-hard": 1}
    }


def test_a_split_column_that_would_not_be_read_is_refused_before_its_test_rows_reach_training(table):
    rows = [(*row, "train") for row in numbered(0, 10)] + [("t", "r", "test")]
    test = table("test.csv", "input,reference", numbered(10, 10))
    with pytest.raises(BenchError, match="--split-column is not read"):
        prepare(table("all.csv", "input,reference,part", rows), test=test, split_column="part")


def test_inputs_in_both_train_and_test_are_reported_and_can_be_dropped(table):
    train = table("train.csv", "input,reference", numbered(0, 20))
    dev = table("dev.csv", "input,reference", numbered(20, 10))
    test = table("test.csv", "input,reference", [("IN  1", "Out 1"), ("in 2", "other"), *numbered(30, 10)])
    prepared = prepare(train, dev=dev, test=test)
    assert prepared.card[2].rows == [["dev", 10, 0, 0, 10, 0], ["test", 12, 2, 1, 12, 2]]
    [note] = prepared.notes
    assert note.startswith("2 of the 12 inputs in test are also in the training set, 1 with the same reference")
    assert prepare(train, dev=dev, test=dev).notes == [
        "10 of the inputs in test are also in dev, on which settings are chosen."
    ]
    clean = prepare(train, dev=dev, test=test, drop_overlap=True)
    assert items(prepared, "train").keys() - items(clean, "train").keys() == {"in 1", "in 2"}
    assert clean.splits["test"] == prepared.splits["test"]


def test_ids_that_start_again_in_each_table_are_told_apart_and_test_keeps_its_own(table):
    paths = [table(f"{name}.csv", "id,input,reference", [("01", name, "r")]) for name in ("a", "b", "c", "hard")]
    prepared = prepare(paths[0], dev=paths[1], test=paths[2], test_set=paths[3:])
    assert [split[0].input.id for split in prepared.splits.values()] == ["train/01", "dev/01", "01", "test-hard/01"]


def test_row_ids_that_part_an_input_s_references_are_reported_and_can_be_ignored(table):
    path = table("t.csv", "id,input,reference", [(1, "a", "x"), (2, "a", "y")])
    assert "--no-ids" in prepare(path, dev=path, test=path).notes[0]
    assert [each.references for each in alone(path, ids=False)] == [("x", "y")]


def test_a_few_incomplete_rows_are_dropped_and_reported(table):
    prepared = prepare(table("t.csv", "input,reference", [*numbered(0, 9), ("lonely", " ")]))
    assert sum(map(len, prepared.splits.values())) == 9
    assert "1 of the rows" in prepared.notes[0] and "line 11" in prepared.notes[0]


@pytest.mark.parametrize(
    ("header", "rows", "options", "message"),
    [
        ("input,reference", [*numbered(0, 8), ("", "r")], {}, "1 of the 9 rows lack.*line 10"),
        ("input,reference", numbered(0, 2), {}, "cannot be held out of 2"),
        ("input,answer", [("a", {"text": ["b"], "start": [3]})], {}, "line 2: .*not an object"),
        ("input,reference", [], {}, "has no rows"),
        ("id,input,reference", [(1, "a", "r"), (1, "b", "r")], {}, 'line 3: the id "1" stands for another input'),
        ("input,target,output", [("a", "b", "c")], {}, '"target" and "output" could each.*--reference-column'),
        ("source,text,target", [("a", "b", "c")], {}, "could each be the input.*--input-column"),
        ("input,reference,split", [("a", "b", "fold 1")], {}, 'line 2: the split "fold 1"'),
        ("input,reference,topic", [("a", "b", "c")], {"field": ("topics",)}, 'Did you mean "topic"'),
        ("input,reference", numbered(0, 9), {"field": ("reference",)}, "systems must not get it"),
        ("input,reference", numbered(0, 9), {"tokeniser": "int"}, 'Did you mean "intl"'),
    ],
)
def test_a_table_that_cannot_be_trusted_is_refused_with_the_way_out(table, header, rows, options, message):
    with pytest.raises(BenchError, match=message):
        prepare(table("t.csv", header, rows), **options)


def test_the_dataset_s_choices_reach_the_task(table):
    path = table("t.csv", "input,reference", numbered(0, 9))
    choices = prepare(path, metrics="chrf, bleu", case="keep", tokeniser="zh", description="Fill {it} in.").choices
    task = TASK.configured(json.loads(json.dumps(choices)))
    assert (task.metrics, task.primary, task.case, task.tokeniser) == (["chrf", "bleu"], "chrf", "keep", "zh")
    assert task.instruction.format(text="in 1") == "Fill {it} in.\n\nin 1"
