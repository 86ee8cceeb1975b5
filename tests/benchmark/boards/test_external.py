import csv
import gzip
import io
import json
import random
from collections import Counter
from pathlib import Path

import openpyxl
import pytest
import sacrebleu

from nlgbench import BenchError, Example, Input
from nlgbench.boards.external import output_notes
from nlgbench.boards.score import score

chance = random.Random(0)
WORDS = [f"{start}{end}" for start in ("ca", "po", "ri", "né", "£", "zu") for end in "bdfglmnt"]
ITEMS = 12
INPUTS = [f"name[{chance.choice(WORDS)}], size[{number}]" for number in range(ITEMS)]
REFERENCES = [[" ".join(chance.choices(WORDS, k=10)) + "." for _ in range(2)] for _ in range(ITEMS)]
OUTPUTS = [" ".join(first.split()[: chance.randrange(5, 9)]) + ', "so" it\'s; said' for first, _ in REFERENCES]
OUTPUTS[4] = ""
CLEAN = sacrebleu.corpus_bleu(OUTPUTS, list(zip(*REFERENCES, strict=True)), lowercase=True).score
EXAMPLES = [Example(Input(text, text, {}), tuple(texts)) for text, texts in zip(INPUTS, REFERENCES, strict=True)]
IDS = [f"x-{number}" for number in chance.sample(range(100), ITEMS)]
KEYS = {
    **dict.fromkeys(("id", "gem_id", "uid"), IDS),
    **dict.fromkeys(("mr", "text", "prompt"), INPUTS),
    **{name: list(range(ITEMS)) for name in ("idx", "", "example_id")},
    "line": list(range(1, ITEMS + 1)),
}
EXTRAS = {"score": [-0.25 - n for n in range(ITEMS)], "model": ["t5"] * ITEMS, "gold": [r[0] for r in REFERENCES]}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def bleu(outputs, references, **options):
    [cells] = score(Path(outputs), references, metrics="bleu", resamples=20, **options).systems.values()
    return cells["bleu"].score


def save_table(draw, stem, header, rows, encoding, kinds):
    """Write the rows in a format, and with line ends, that `draw` chooses."""
    kind = draw.choice(kinds)
    path = Path(f"{stem}.{kind.split()[0]}")
    if kind == "xlsx":
        book = openpyxl.Workbook()
        for row in [header, *rows]:
            book.active.append([repr(cell) if isinstance(cell, list) else cell for cell in row])
        book.save(path)
        return path
    if kind.startswith("json"):
        records = [json.dumps(dict(zip(header, row, strict=True)), ensure_ascii=False) for row in rows]
        text = "[" + ",\n".join(records) + "]" if kind == "json" else "\n".join(records)
    else:
        separator = draw.choice(",;") if kind.startswith("csv") else "\t"
        writer = csv.writer(buffer := io.StringIO(), delimiter=separator, lineterminator="\n")
        writer.writerows(rows if "bare" in kind else [header, *rows])
        text = buffer.getvalue()
    content = text.replace("\n", draw.choice(["\n", "\r\n", "\r"])).encode(encoding)
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    return path


def save_references(draw, encoding):
    keys = draw.sample(["id", "gem_id", "mr"], draw.randrange(3))
    layout = draw.choice(["files", "groups", "list", "gem", "columns", "rows"])
    if layout == "files":
        for number in range(2):
            Path(f"r{number}.txt").write_text("\n".join(texts[number] for texts in REFERENCES), encoding)
        return [Path("r0.txt"), Path("r1.txt")]
    if layout == "groups":
        Path("r.txt").write_text("\n\n".join(map("\n".join, REFERENCES)), encoding)
        return [Path("r.txt")]
    names, cells = {
        "list": (["references"], lambda texts: [[texts]]),
        "gem": (["target", "references"], lambda texts: [[texts[0], texts]]),
        "columns": (["ref1", "ref2"], lambda texts: [texts]),
        "rows": (["ref"], lambda texts: [[text] for text in texts]),
    }[layout]
    rows = [[*(KEYS[key][n] for key in keys), *row] for n in range(ITEMS) for row in cells(REFERENCES[n])]
    return [save_table(draw, "r", keys + names, rows, encoding, ["csv", "tsv", "jsonl", "json", "xlsx", "txt"])]


def save_outputs(draw, encoding):
    keys = draw.sample(sorted(KEYS), draw.choice([0, 1, 1, 1, 2]))
    wrap = draw.choice([str, str, str, lambda text: [text], lambda text: [{"generated_text": text}]])
    columns = {key: KEYS[key] for key in keys} | {name: EXTRAS[name] for name in EXTRAS if draw.random() < 0.2}
    kinds = ["csv", "tsv", "jsonl", "json", "jsonl.gz", "xlsx"]
    if not columns and draw.random() < 0.5:
        Path("o.txt").write_text("\n".join(OUTPUTS), encoding)
        return Path("o.txt")
    if columns:
        kinds += ["txt", "txt bare", "tsv bare", "csv bare"]
    columns[draw.choice(["output", "Prediction", "response", "ref", "my system"])] = list(map(wrap, OUTPUTS))
    header = draw.sample(sorted(columns), len(columns))
    order = draw.sample(range(ITEMS), ITEMS) if keys and draw.random() < 0.8 else range(ITEMS)
    return save_table(draw, "o", header, [[columns[name][n] for name in header] for n in order], encoding, kinds)


def test_any_layout_order_and_encoding_gives_the_clean_score_or_a_refusal():
    ends = Counter()
    for seed in range(400):
        draw = random.Random(seed)
        own, theirs = draw.choices(["utf-8", "utf-8-sig", "cp1252", "utf-16"], k=2)
        outputs, references = save_outputs(draw, own), save_references(draw, theirs)
        flags = {"encoding": own, "refs_encoding": theirs} if draw.random() < 0.9 else {}
        try:
            assert bleu(outputs, references, quiet=True, **flags) == pytest.approx(CLEAN), f"seed {seed}"
            ends["scored"] += 1
        except BenchError:
            ends["refused"] += 1
    assert ends["scored"] > 160, "a reader that refuses most files would pass the rest of this test"


def test_each_file_gets_one_line_on_standard_error(capsys):
    Path("refs.csv").write_text("key,ref\na,x y\nb,y z\nc,z x\n")
    Path("one.txt").write_text("x y\n\nz\n")
    Path("two.jsonl").write_text("".join(json.dumps({"key": key, "text": "x y"}) + "\n" for key in "cab"))
    score(["one.txt", "two.jsonl"], "refs.csv", metrics="bleu")
    assert capsys.readouterr().err.splitlines() == [
        'refs.csv: CSV, column "ref"; 3 items.',
        "one.txt: a text on each line, matched by position; 3 outputs, 1 empty.",
        'two.jsonl: JSON lines, column "text", matched by "key"; 3 outputs, 0 empty.',
    ]
    score(["one.txt"], "refs.csv", metrics="bleu", quiet=True)
    assert not capsys.readouterr().err


def test_outputs_and_references_each_have_their_own_encoding():
    Path("o.txt").write_text("\n".join(OUTPUTS), "cp1252")
    Path("r.txt").write_text("\n\n".join(map("\n".join, REFERENCES)), "utf-8")
    assert bleu("o.txt", "r.txt", encoding="cp1252") == pytest.approx(CLEAN)
    Path("r.txt").write_text("plain\n" + Path("r.txt").read_text("utf-8"), "cp1252")
    with pytest.raises(BenchError, match=r"r\.txt, line \d+: this is not UTF-8.*--refs-encoding cp1252"):
        bleu("o.txt", "r.txt", encoding="cp1252")


def test_references_with_tabs_and_no_header_are_read_only_where_the_outputs_name_their_first_cells():
    Path("r.txt").write_text("\n".join(f"{id}\t{texts[0]}" for id, texts in zip(IDS, REFERENCES, strict=True)))
    Path("o.txt").write_text("\n".join(OUTPUTS))
    for outputs in ("o.txt", OUTPUTS):
        with pytest.raises(BenchError, match="an input and its reference, or several references"):
            score(outputs, "r.txt", metrics="bleu")
    Path("o.txt").write_text("\n".join(sorted(map("\t".join, zip(IDS, OUTPUTS, strict=True)))))
    expected = sacrebleu.corpus_bleu(OUTPUTS, [[texts[0] for texts in REFERENCES]], lowercase=True).score
    assert bleu("o.txt", "r.txt") == pytest.approx(expected)


def test_a_key_groups_the_rows_of_the_references():
    rows = [f"{id},{text}" for id, texts in zip(IDS, REFERENCES, strict=True) for text in texts]
    Path("r.csv").write_text("\n".join(["story,ref", *rows]))
    Path("o.jsonl").write_text(
        "\n".join(sorted(json.dumps({"story": i, "output": o}) for i, o in zip(IDS, OUTPUTS, strict=True)))
    )
    with pytest.raises(BenchError, match="--key"):
        bleu("o.jsonl", "r.csv")
    assert bleu("o.jsonl", "r.csv", key="story") == pytest.approx(CLEAN)


def test_one_file_can_hold_both_the_outputs_and_the_references():
    with Path("both.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [[text, output, *texts] for text, output, texts in zip(INPUTS, OUTPUTS, REFERENCES, strict=True)]
        csv.writer(file).writerows([["source", "prediction", "ref1", "ref2"], *rows])
    assert bleu("both.csv", "both.csv") == pytest.approx(CLEAN)


def test_a_blank_line_among_single_references_is_named():
    Path("r.txt").write_text("a\nb\n\nd\n")
    with pytest.raises(BenchError, match="fill in line 3"):
        score(["a", "b", "c", "d"], "r.txt")


@pytest.mark.parametrize(
    ("outputs", "said"),
    [
        (["a fer@@ ry", *OUTPUTS[1:]], '1 of 12 outputs still hold "@@ "'),
        ([text.replace(" ", " ▁") for text in OUTPUTS], '11 of 12 outputs still hold "▁"'),
        (["café".encode().decode("cp1252"), *OUTPUTS[1:]], "read in another encoding"),
        ([repr([text]) for text in OUTPUTS], "are lists written out"),
        ([""] * ITEMS, "12 of 12 outputs are empty"),
        ([*OUTPUTS[:5], *OUTPUTS[6:], "x"], "from about item 6, the outputs fit their neighbours' references better"),
        (["Here they are:", *OUTPUTS[:-1]], "from about item 2, the outputs fit their neighbours' references better"),
    ],
)
def test_outputs_that_look_mishandled_get_a_note_on_the_board(outputs, said):
    board = score({"mine": outputs, "clean": OUTPUTS}, REFERENCES, metrics="bleu", resamples=20)
    assert [said in note for note in board.notes if note.startswith(("mine:", "clean:"))] == [True]


def test_a_line_dropped_late_in_a_long_file_is_noticed_but_unrelated_outputs_are_not_called_shifted():
    draw = random.Random(1)
    texts = [" ".join(draw.choices(WORDS, k=10)) for _ in range(3000)]
    examples = [Example(Input("", "", {}), (text,)) for text in texts]
    assert "neighbours" in output_notes("mine", [*texts[:2990], *texts[2991:], "x"], examples)[0]
    assert not any(output_notes("mine", draw.sample(texts, len(texts)), examples) for _ in range(30))


SENTENCES = {"key-shuffled": 70.20, "list-in-csv-cell": 70.20, "lone-cr-in-both": 64.71, "bpe-left-in": 40.98}
SENTENCES |= {"chinese-identical": 100, "hyphen-newline": 61.71}
SENTENCE_REFUSALS = {
    "tab-separated-references": "several references",
    "output-then-score": "--output-column",
    "blank-reference-line": "line 6",
}


def test_the_files_that_were_once_misread_are_right(reference):
    def board(outputs, references, **options):
        return score({"mine": outputs}, references, metrics="bleu,cider", resamples=20, **options)

    def sentences(name):
        folder = reference / "cases/sentences" / name
        return board(next(folder.glob("hyp.*")), next(folder.glob("ref*")))

    def e2e(name, references="refs.csv", **options):
        return board(reference / "cases/e2e" / name, reference / "cases/e2e" / references, **options)

    assert {name: round(sentences(name).systems["mine"]["bleu"].score, 2) for name in SENTENCES} == SENTENCES
    assert round(sentences("target-and-references").systems["mine"]["cider"].score, 3) == 5.016
    assert sentences("cider-one-item").systems["mine"]["cider"].score is None
    assert any("@@" in note for note in sentences("bpe-left-in").notes)
    for name, said in SENTENCE_REFUSALS.items():
        with pytest.raises(BenchError, match=said):
            sentences(name)

    same = ["good.txt", "idx-shuffled.csv", "text-is-input.csv", "response.csv", "hf-pipeline.jsonl"]
    for each in [*map(e2e, same), e2e("cp1252.txt", encoding="cp1252")]:
        assert round(each.systems["mine"]["bleu"].score, 2) == 50.49
        assert not any(note.startswith("mine:") for note in each.notes)
    for name in ["multiline.tsv", "multiline-1col-blank.csv", "md-header.txt"]:
        assert 48 < e2e(name).systems["mine"]["bleu"].score < 52
    assert any("neighbours" in note for note in e2e("dropped-line-trailing-blank.txt").notes)
    assert any("40 of 40 outputs are empty" in note for note in e2e("blank.txt").notes)
    assert e2e("near.txt", "refs1.txt").systems["mine"]["bleu"].high <= 100
    with pytest.raises(BenchError, match="--key"):
        e2e("ids-named-shuffled.csv", "refs1.txt")


def test_a_challenge_file_is_read_under_the_header_mr_ref(reference):
    data = reference / "data/e2e"
    Path("tgen.tsv").write_bytes((data / "outputs/tgen.tsv").read_bytes().replace(b"MR\toutput", b"mr\tref"))
    assert round(bleu("tgen.tsv", data / "testset_w_refs.csv"), 2) == 65.93
