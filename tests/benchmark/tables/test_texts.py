import gzip
import json
import random

import pytest

from nlgbench import BenchError, Example, Input
from nlgbench.tables.texts import Items, read_references
from nlgbench.tables.texts.outputs import read_and_match

A, B, C = "name[A], food[Thai]", "name[B], area[riverside]", "name[Café C]"
INPUTS = [Input(mr, mr, {}) for mr in (A, B, C)]
TEXTS = ['A serves "Thai", mostly.', "", "C's here"]
QUOTED = '"A serves ""Thai"", mostly."'


@pytest.fixture
def save(tmp_path):
    def save(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


def read_outputs(path, inputs, against, way_out="", **options):
    examples = [Example(input, (f"The reference of {input.id}.",)) for input in inputs]
    return read_and_match(path, Items(examples, against, way_out), **options)[0]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("o.txt", f"{TEXTS[0]}\n\n{TEXTS[2]}"),
        ("o.txt", f"\ufeff{TEXTS[0]}\r\n\r\n{TEXTS[2]}\r\n\r\n\r\n"),
        ("o.tsv", f"{TEXTS[0]}\n\n{TEXTS[2]}\n"),
        ("o.tsv", f"MR\toutput\n{C}\t{TEXTS[2]}\n{A}\t{TEXTS[0]}\n{B}\t\n"),
        ("o.tsv", f"MR\toutput\r\r\n{C}\t{TEXTS[2]}\r\r\n{A}\t{QUOTED}\r\r\n{B}\t\r\r\n"),
        ("o.tsv", f"MR\toutput\n'{A}'\t'{TEXTS[0]}'\n'{B}'\t''\n'{C}'\t'{TEXTS[2]}'\n"),
        ("o.txt", f"{B}\n{A}\t{TEXTS[0]}\n{C}\t{TEXTS[2]}\n"),
        ("o.csv", f"My outputs\n\nPrediction;Input\n{QUOTED};{A}\n;{B}\n;\n{TEXTS[2]};{C}\n"),
        ("o.csv", f'"{A}",{QUOTED}\n"{B}",\n{C},{TEXTS[2]}\n'),
        ("o.csv", f'output\n{QUOTED}\n""\n{TEXTS[2]}\n'),
        ("o.csv", f"id,output\n3,{TEXTS[2]}\n1,{QUOTED}\n2,\n"),
        ("o.csv", f'id,mr,output\n1,{C},{TEXTS[2]}\n2,"{A}",{QUOTED}\n3,"{B}",\n'),
        ("o.tsv", f"mr\toutput\n{A.upper()}\t{TEXTS[0]}\n{B.replace(' ', '')}\t\n{C}\t{TEXTS[2]}\n"),
        ("o.jsonl", lines(*({"id": mr, "text": text} for mr, text in zip((C, B, A), TEXTS[::-1], strict=True)))),
        ("o.jsonl", lines(*({"text": mr, "output": text} for mr, text in zip((C, B, A), TEXTS[::-1], strict=True)))),
        ("o.jsonl", lines(*({"id": n, "output": TEXTS[n]} for n in (2, 0, 1)))),
        ("o.tsv", f"mr\tref\n{C}\t{TEXTS[2]}\n{A}\t{TEXTS[0]}\n{B}\t\n"),
        ("o.csv", f'text,mine,model,score\n{C},{TEXTS[2]},t5,0.5\n"{A}",{QUOTED},t5,1.5\n"{B}",,t5,2\n'),
        ("o.csv", f",output\n2,{TEXTS[2]}\n0,{QUOTED}\n1,\n"),
        ("o.txt", f'"{C}",{TEXTS[2]}\n"{A}",{QUOTED}\n"{B}",\n'),
        ("o.txt", f"2\t{TEXTS[2]}\n0\t{TEXTS[0]}\n1\t\n"),
        ("o.tsv", f'{QUOTED}\n""\n{TEXTS[2]}\n'),
        ("o.json", json.dumps(TEXTS)),
        ("o.json", json.dumps([[{"generated_text": text}] for text in TEXTS], indent=1)),
        ("o.jsonl", lines(*({"output": [{"summary_text": text}]} for text in TEXTS))),
        ("o.jsonl", lines(*({"output": text} for text in TEXTS))),
    ],
)
def test_every_form_of_outputs_gives_the_same_texts_with_the_empty_one_kept(save, name, content):
    assert read_outputs(save(name, content), INPUTS, against="e2e/test") == TEXTS


def test_outputs_in_any_order_reach_their_inputs(save):
    inputs = [Input(str(n), f"input {n}", {}) for n in range(5, 55)]
    for seed in range(5):
        shuffled = random.Random(seed).sample(inputs, len(inputs))
        path = save("o.jsonl", lines(*({"id": int(i.id), "output": f"for {i.id}"} for i in shuffled)))
        assert read_outputs(path, inputs, against="refs") == [f"for {i.id}" for i in inputs]


def test_prose_that_holds_a_column_name_is_not_taken_for_a_header(save):
    texts = ["first", "sound, text, and pictures", "output"]
    assert read_outputs(save("o.txt", "\n".join(texts)), INPUTS, against="refs") == texts


def test_inputs_that_the_references_lack_are_passed_over_only_on_request(save):
    path, nameless = save("o.tsv", f"MR\toutput\n{B}\tone\n{A}\ttwo\n"), [Input(f"item {n}", "", {}) for n in (1, 2)]
    with pytest.raises(BenchError, match=r'(?s)column "MR" could say which item.*--key position'):
        read_outputs(path, nameless, against="refs")
    assert read_outputs(path, nameless, against="refs", key="position") == ["one", "two"]


@pytest.mark.parametrize(
    "texts",
    [
        ["| Input | Output |", "|---|---|", "| a | b |"],
        ["a\tb", "no tab", "none here"],
        ['{"output": "a"}', "plain", '{"output": "c"}'],
        ['{"name": "A"}', '{"name": "B"}', '{"name": "C"}'],
        ["a\rb", '"quoted"', "1, 2, 3"],
        ["output", '"open, and', "never; closed"],
        ["a\rb\rc, d", "e,\rf\routput", "g, h"],
        [A, B, C],
    ],
)
def test_a_text_file_has_one_text_on_each_line_whatever_it_holds(save, texts):
    assert read_outputs(save("o.txt", "\n".join(texts)), INPUTS, against="refs") == texts


def test_where_tabs_leave_two_readings_each_can_be_asked_for(save):
    path = save("o.txt", "a\t-0.3\nb\t-0.1\nc\t-0.2\n")
    with pytest.raises(BenchError, match=r"--output-column 1.*--output-column line"):
        read_outputs(path, INPUTS, against="refs")
    assert read_outputs(path, INPUTS, against="refs", output_column="1") == ["a", "b", "c"]
    assert read_outputs(path, INPUTS, against="refs", output_column="line") == ["a\t-0.3", "b\t-0.1", "c\t-0.2"]


def test_quoted_cells_keep_their_line_ends_and_tabs(save):
    path = save("o.tsv", f'mr\toutput\n{C}\t"c\nis\there"\n{A}\t"a\n\nis\there"\n{B}\tb\n')
    assert read_outputs(path, INPUTS, against="refs") == ["a\n\nis\there", "b", "c\nis\there"]
    for empty in ("", '""'):
        path = save("o.csv", f'output\n"a\n\nb"\n{empty}\n"c\nd"\n\n')
        assert read_outputs(path, INPUTS, against="refs") == ["a\n\nb", "", "c\nd"]


def test_the_references_themselves_can_be_scored_beside_their_inputs(save):
    references = [f"The reference of {input.id}." for input in INPUTS]
    path = save("o.txt", "\n".join(f"{INPUTS[n].text}\t{references[n]}" for n in (2, 0, 1)))
    assert read_outputs(path, INPUTS, against="refs") == references


def test_flags_choose_between_columns(save):
    path = save("o.csv", "left,right,greedy,beam\n0,2,a,x\n2,1,c,y\n1,0,b,z\n")
    assert read_outputs(path, INPUTS, against="refs", key="left", output_column="greedy") == ["a", "b", "c"]
    assert read_outputs(path, INPUTS, against="refs", key="right", output_column="Beam") == ["z", "y", "x"]
    with pytest.raises(BenchError, match='column "greedy" holds no ids'):
        read_outputs(path, INPUTS, against="refs", key="greedy", output_column="beam")
    with pytest.raises(BenchError, match='no key column named "middle"'):
        read_outputs(path, INPUTS, against="refs", key="middle", output_column="beam")


def test_a_field_of_the_inputs_that_shows_another_order_is_not_passed_over(save):
    inputs = [Input(f"p{n // 2}:{n % 2}", "", {"product": f"p{n // 2}"}) for n in range(4)]
    assert read_outputs(save("o.csv", "product,output\np0,a\np0,b\np1,c\np1,d"), inputs, against="refs") == [*"abcd"]
    with pytest.raises(BenchError, match=r'2 items of refs have the product "p1".*--key'):
        read_outputs(save("o.csv", "product,output\np1,c\np1,d\np0,a\np0,b"), inputs, against="refs")


def test_compressed_and_otherwise_encoded_files_are_read(save, tmp_path):
    (tmp_path / "o.txt.gz").write_bytes(gzip.compress(b"a\nb\nc\n"))
    assert read_outputs(tmp_path / "o.txt.gz", INPUTS, against="refs") == ["a", "b", "c"]
    assert read_outputs(save("o.txt", "£\né\nc", "cp1252"), INPUTS, against="refs", encoding="cp1252") == [
        "£",
        "é",
        "c",
    ]


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("o.tsv", f"{A}\ta\n{C}\tc\n", f'has 2 outputs, but e2e/test has 3 inputs.\nThe first one missing is "{B}".'),
        ("o.tsv", f"{A}\ta\n{B}\tb\n{A}\tc\n", f'line 3: the input "{A}" is repeated from line 1'),
        ("o.tsv", f"{A}\ta\n{B}\tb\n{C}\tc\nname[D]\td\n", 'line 4: e2e/test has no input "name[D]"'),
        ("o.tsv", "x\ta\ny\tb\nz\tc\n", "has tabs and no header"),
        ("o.tsv", f"{A}\tx y\ta\n{B}\ty z\tb\n{C}\tz x\tc\n", '"2" and "3" could each hold the outputs'),
        ("o.csv", "mr,output\n,c\n,a\n,b\n", 'column "mr" could say which item'),
        ("o.csv", "output,output\na,x\nb,x\nc,x\n", '2 columns named "output"'),
        ("o.csv", "uid,output\nq7,a\nq2,b\nq5,c\n", 'column "uid" could say which item'),
        ("o.csv", ",prompt,output\n0,Say C,c\n1,Say A,a\n2,Say B,b\n", 'column "prompt" could say which item'),
        ("o.csv", "n,m,output\n2,1,a\n0,2,b\n1,0,c\n", "belong to different items"),
        ("o.csv", "id,output\n0,a\n1,\"['b', 'c']\"\n2,c\n", "line 3: the output must be one text"),
        ("o.csv", "id,output\n0,a\n1,b\n2", "line 4: the output must be one text"),
        ("o.jsonl", lines(*[{"output": {"error": "timeout"}}] * 3), "line 1: the output must be one text"),
        (
            "o.jsonl",
            lines(*({"output": f"The reference of {i.id}.", "mine": "a b"} for i in INPUTS)),
            "could each hold",
        ),
        ("o.txt", lines(*[{"output": "a"}] * 3), "End its name in .jsonl"),
        ("o.txt", "a\nb\n", f'the first one missing is "{C}"'),
        ("o.txt", "a\n\nb\nc\n", 'extra is "c". An empty line counts as an output'),
        ("o.txt", "", "has 0 outputs"),
        ("o.csv", "a, b\nc, d\ne, f\n", "has no header with a column of outputs"),
        ("o.csv", f"mr,mine\n{C},c\n", "has 1 outputs"),
        ("o.csv", "output,prediction\na,a\nb,b\nc,c\n", '"output" and "prediction" could each hold the outputs'),
        ("o.csv", "id,output\n1,a\n1,b\n2,c\n", '"1" is repeated'),
        ("o.jsonl", lines({"output": "a"}, {"output": None}, {"output": "c"}), "line 2: the output must be one text"),
        ("o.jsonl", lines({"output": ["a", "b"]}), "line 1: the output must be one text"),
        ("o.jsonl", lines(*({"id": mr, "text": mr} for mr in (A, B, C))), "--output-column"),
        ("o.jsonl", lines({"id": A, "input": B, "output": "a"}), "belong to different items"),
    ],
)
def test_outputs_that_do_not_fit_are_refused_with_the_cause(save, name, content, said):
    with pytest.raises(BenchError) as error:
        read_outputs(save(name, content), INPUTS, against="e2e/test")
    assert said in str(error.value)


def test_an_input_that_two_items_share_needs_an_id(save):
    inputs = [Input("p1", "same", {}), Input("p2", "same", {})]
    with pytest.raises(BenchError, match=r"2 items of refs have the input(?s:.*)List them"):
        read_outputs(save("o.tsv", "input\toutput\nsame\ta\nother\tb\n"), inputs, against="refs", way_out="List them.")


@pytest.mark.parametrize(
    "files",
    [
        {"r.csv": f'mr,ref\n"{A}",a1\n"{B}","b, 1"\n"{A}",a2\n'},
        {"r.tsv": f"{A}\ta1\n{B}\tb, 1\n{A}\ta2\n"},
        {"r.csv": 'id,ref1,ref2\nx,a1,a2\ny,"b, 1",\n'},
        {"r.jsonl": lines({"references": ["a1", "a2"]}, {"references": ["b, 1", ""]})},
        {"r.jsonl": lines({"target": "a2", "references": ["a1", "a2"]}, {"target": "b, 1", "references": []})},
        {"r.csv": "references\n\"['a1', 'a2']\"\n\"['b, 1']\"\n"},
        {"r.jsonl": lines({"refs": "['a1', 'a2']"}, {"refs": "b, 1"})},
        {"r.json": json.dumps([["a1", "a2"], ["b, 1"]])},
        {"r.txt": "ref1\tref2\na1\ta2\nb, 1\t\n"},
        {"r.txt": "a1\na2\n\nb, 1\n"},
        {"r.txt": "\r\na1\r\na2\r\n \r\n\r\nb, 1\r\n\r\n"},
        {"r0.txt": "a1\nb, 1\n\n", "r1.txt": "a2\n\n"},
        {"r0.csv": 'id,ref\nx,a1\ny,"b, 1"\n', "r1.csv": "id,ref\ny,\nx,a2\n"},
    ],
)
def test_every_form_of_references_gives_the_same_groups(save, files):
    examples = read_references([save(name, content) for name, content in files.items()])
    assert [example.references for example in examples] == [("a1", "a2"), ("b, 1",)]


def test_one_file_without_blank_lines_has_one_reference_for_each_item(save):
    assert [example.references for example in read_references([save("r.txt", "a\nb\n\n")])] == [("a",), ("b",)]


def test_exported_references_keep_their_inputs_with_numbers_as_numbers(save):
    record = {"id": "007:5", "text": "a book", "fields": {"product_id": "007", "rating": 5}, "references": ["good"]}
    (example,) = read_references([save("r.jsonl", lines(record))])
    assert example.input == Input("007:5", "a book", {"product_id": "007", "rating": 5})


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"r.txt": "\n"}, "there are no references"),
        ({"r.csv": f"MR\n{C}\n"}, "has no reference column"),
        ({"r.csv": "a,b\nc,d\n"}, "has no header with a column of references"),
        ({"r.csv": "mr,ref\nx,a\n,b\n"}, "line 3: this row has no id and no input"),
        ({"r.jsonl": lines({"id": "x", "references": []})}, '"x" has no reference'),
        ({"r.csv": "id,mr,ref\n1,x,a\n1,y,b\n"}, 'the id "1" to two different inputs'),
        ({"r.txt": "['a', 'b']\n['c']\n"}, "has a list on each line"),
        ({"r.txt": "a\tb\tc\nd\te\tf\n"}, "an input and its reference, or several references"),
        ({"r.jsonl": lines({"references": [{"text": "a"}]})}, "line 1: the references must be a text"),
        ({"r0.csv": "k,ref\nx,a\ny,b\n", "r1.csv": "k,ref\ny,b\nx,a\n"}, 'item 1 has another "k"'),
        ({"r0.txt": "a\nb\nc\n", "r1.txt": "a\nc\n"}, "r1.txt has 2 items"),
        ({"r0.txt": "a\n\nc\n", "r1.txt": "a\n\nc\n"}, '"item 2" has no reference'),
    ],
)
def test_references_that_cannot_be_used_are_refused_with_the_cause(save, files, said):
    with pytest.raises(BenchError) as error:
        read_references([save(name, content) for name, content in files.items()])
    assert said in str(error.value)
