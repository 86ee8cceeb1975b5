import gzip
import json
import random

import pytest

from nlgbench import BenchError, Progress
from nlgbench.tables import Column, Damaged, blocks, open_table
from nlgbench.tables.lines import MAX_ROW

GOOD = b'{"text": "' + b"word " * 20 + b'"}\n'


def texts(path):
    return [text for batch in open_table(path, [Column("text")]).batches(Progress()) for text in batch["text"]]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK", 10_000)


def test_python_literals_give_the_strings_that_python_wrote(tmp_path):
    draw = random.Random(0)
    pieces = [*"'\"\\{}[],: aé\n\t\0😀", "'text': 'x', ", "True", "\\u", "\\x"]
    strings = [f"a{''.join(draw.choices(pieces, k=draw.randrange(6)))}z" for _ in range(3000)]
    extras = [1.5, ["it's"], {"text": "inner"}, None, True, (1, 2)]
    rows = [{other: draw.choice(extras), "text": text} for text, other in zip(strings, strings[::-1], strict=True)]
    (tmp_path / "a.json").write_bytes("\n".join(draw.choice([repr, ascii])(row) for row in rows).encode())
    assert texts(tmp_path / "a.json") == strings


def test_a_literal_is_respelt_as_json():
    row = {"a": "it's", "b": ['say "hi"', "both ' and \"", "caf\xe9"], "c": {"d": 1.5}}
    assert json.loads(blocks.literal_as_json(ascii(row).encode())) == row


@pytest.mark.parametrize("before", [0, 2000])
def test_code_in_a_file_of_literals_is_refused_and_never_run(tmp_path, before):
    mark = tmp_path / "ran"
    (tmp_path / "a.json").write_text("{'text': 'fine'}\n" * before + f"{{'text': open({str(mark)!r}, 'w').name}}\n")
    with pytest.raises(BenchError, match=f"line {before + 1}: this is not one whole JSON object"):
        texts(tmp_path / "a.json")
    assert not mark.exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b'{"text": "cut', "line 2001: this is not one whole JSON object"),
        (b"[1, 2]", "line 2001: this is not one whole JSON object"),
        (b"[" * 100_000, "line 2001: this is not one whole JSON object"),
        (b'{"text": "caf\xe9"}', "not UTF-8 text.*--encoding"),
        (b" " * 2 * MAX_ROW, "line 2001: a row may have at most"),
    ],
    ids=["cut", "list", "nested", "encoding", "long"],
)
def test_a_fault_far_into_a_file_is_reported(tmp_path, line, message):
    (tmp_path / "a.jsonl").write_bytes(GOOD * 2000 + line + b"\n" + GOOD)
    with pytest.raises(BenchError, match=message):
        texts(tmp_path / "a.jsonl")


def test_a_large_file_that_lacks_only_its_checksum_is_an_error(tmp_path):
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(GOOD * 20_000)[:-8])
    with pytest.raises(Damaged):
        texts(tmp_path / "a.jsonl.gz")
