import bz2
import csv
import gzip
import io
import json
import lzma
import random
import subprocess
import sys

import duckdb
import numpy as np
import openpyxl
import pytest

from nlgbench import BenchError, Progress
from nlgbench.tables import Column, Damaged, NoHeader, open_table, parse_number, read_cells, read_lines
from nlgbench.tables.lines import MAX_ROW

COLUMNS = [Column("product_id", ("asin",)), Column("rating"), Column("text", ("review",), flag="--text-column")]
HEADER = ["product_id", "rating", "text"]
ROWS = [
    ["0012", "4", 'A "café", and; more'],
    ["12", "5", "two\nlines"],
    ["1e3", "1", '"Quoted" from the start'],
]


def delimited(separator=",", end="\n", header=HEADER, rows=ROWS):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows([header, *rows])
    return text.getvalue().replace("\n", end)


def json_lines(spell=json.dumps):
    return "".join(spell({"product_id": id, "rating": int(rating), "text": text}) + "\n" for id, rating, text in ROWS)


def saved(tmp_path, content, name="table.csv"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return tmp_path / name


def cells(path, columns=COLUMNS, **options):
    """The table's cells, which reading by rows and by batches must agree on."""
    sheet = open_table(path, columns, **options)
    names = [column.name for column in columns if column.name in sheet.found]
    by_batch = [list(row) for batch in sheet.batches(Progress()) for row in zip(*map(batch.get, names), strict=True)]
    assert by_batch == [[row[name] for name in names] for row in sheet]
    return by_batch


SAVINGS = {
    "plain.csv": delimited(),
    "tabs.tsv": delimited("\t"),
    "tabs-misnamed.csv": delimited("\t"),
    "semicolons.csv": delimited(";"),
    "pipes.txt": delimited("|"),
    "bom.csv": "\ufeff" + delimited(),
    "crlf.csv": delimited(end="\r\n"),
    "cr.csv": delimited(end="\r"),
    "cr-cr-lf.tsv": delimited("\t", end="\r\r\n"),
    "no-last-line-end.csv": delimited().rstrip(),
    "empty-rows.csv": "\n,,\n" + delimited(rows=[ROWS[0], [], ["", "", ""], [" "], *ROWS[1:], []]),
    "title.csv": 'Reviews, by rating\nText\n"Exported today",,\n\n' + delimited(),
    "sep-line.csv": "sep=~\n" + delimited("~"),
    "other-case.csv": delimited(header=[" Product ID", "RATING ", "Review"]),
    "more-columns.csv": delimited(header=["", *HEADER, "date"], rows=[["7", *row, "today"] for row in ROWS]),
    "joined.csv": delimited(rows=ROWS[:1]) + "\ufeff" + delimited(rows=ROWS[1:]),
    "plain.jsonl": json_lines(),
    "misnamed.txt": json_lines(),
    "windows.jsonl": "\ufeff\r\n" + json_lines().replace("}\n", "}\r\n\r\n"),
    "literals.json": json_lines(repr),
    "array.json": "\n" + json.dumps([json.loads(line) for line in json_lines().splitlines()], indent=2),
    "packed.csv.gz": gzip.compress(delimited().encode()),
    "packed.tsv.bz2": bz2.compress(delimited("\t").encode()),
    "packed.jsonl.xz": lzma.compress(json_lines().encode()),
    "packed.JSON.GZ": gzip.compress(json_lines().encode()),
}


@pytest.mark.parametrize("name", SAVINGS)
def test_every_way_of_saving_a_table_gives_the_same_cells(tmp_path, name):
    assert cells(saved(tmp_path, SAVINGS[name], name)) == ROWS


@pytest.mark.parametrize("name", ["table.parquet", "table[1].parquet.gz"])
def test_parquet_gives_the_same_cells(tmp_path, name):
    database = duckdb.connect()
    database.execute('create table t ("Product ID" text, rating int, text text)')
    database.executemany("insert into t values (?, ?, ?)", ROWS)
    database.execute(f"copy t to '{tmp_path / name}' (format parquet, compression gzip)")
    assert cells(tmp_path / name) == ROWS
    with pytest.raises(BenchError, match="cut off"):
        cells(saved(tmp_path, (tmp_path / name).read_bytes()[:-20], "cut.parquet"))


def workbook(tmp_path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "table.xlsx")
    return tmp_path / "table.xlsx"


def test_a_spreadsheet_gives_the_same_cells_from_the_sheet_that_has_the_columns(tmp_path):
    rows = [[id, int(rating), text] for id, rating, text in ROWS]
    path = workbook(tmp_path, about=[["text", "by me"]], data=[["Reviews"], [], HEADER, rows[0], [], *rows[1:]])
    assert cells(path) == ROWS
    assert [row.place for row in open_table(path, COLUMNS)] == [f"{path}, row {number}" for number in (4, 6, 7)]


def test_two_sheets_that_could_each_be_the_table_are_refused(tmp_path):
    with pytest.raises(BenchError, match='"dev" and "test" could each be the table'):
        cells(workbook(tmp_path, dev=[HEADER, *ROWS], test=[HEADER, *ROWS]))


@pytest.mark.parametrize("spell", [repr, json.dumps, lambda texts: str(np.array(texts))])
def test_a_list_that_pandas_wrote_into_a_cell_is_several_texts(tmp_path, spell):
    texts = ["it's one, of two", 'a "second"', "é' '" + "long " * 30 + "end"]
    (row,) = open_table(saved(tmp_path, delimited(header=["text"], rows=[[spell(texts)]])), COLUMNS[2:])
    assert row.texts("text") == texts


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("line", [1, 2, 5000])
def test_a_byte_in_another_encoding_is_reported_with_its_line_and_its_files_flag(tmp_path, end, line):
    content = f"text{end}".encode() * (line - 1) + b"caf\xe9" + f"{end}text{end}".encode()
    with pytest.raises(BenchError, match=f"line {line}: this is not UTF-8.*--my-encoding cp1252"):
        cells(saved(tmp_path, content), COLUMNS[2:], encoding_flag="--my-encoding")


def test_a_lone_carriage_return_among_line_feeds_ends_no_plain_line(tmp_path):
    assert read_lines(saved(tmp_path, "a\rb\nc\r\nd\n")) == ["a\rb", "c", "d"]


@pytest.mark.parametrize("separator", ",;\t")
def test_whatever_the_csv_module_writes_is_read_back(tmp_path, separator):
    draw = random.Random(0)
    pieces = ["a", "é", " ", ",", ";", '"', "'", "\n", "\\", "\u2028"]
    rows = [["x" + "".join(draw.choices(pieces, k=5)) + draw.choice('y"') for _ in HEADER] for _ in range(500)]
    assert cells(saved(tmp_path, delimited(separator, rows=rows))) == rows


def test_stray_quotes_in_an_unquoted_tsv_are_text_and_swallow_no_row(tmp_path):
    rows = [["1", "5", '"Great" book'], ["2", "4", '"never closed'], ["3", "3", 'it is 5"'], ["4", "2", '"the end']]
    assert cells(saved(tmp_path, "\n".join(map("\t".join, [HEADER, *rows])))) == rows


def test_the_unnamed_index_of_pandas_is_not_taken_for_part_of_the_only_name(tmp_path):
    assert cells(saved(tmp_path, ",text\n0,yes\n1,no\n"), COLUMNS[2:]) == [["yes"], ["no"]]


def test_a_table_of_one_column_keeps_its_commas(tmp_path):
    assert cells(saved(tmp_path, 'text\nyes, it is\n"no, never"\n'), COLUMNS[2:]) == [["yes, it is"], ["no, never"]]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r\r\n"])
def test_rows_know_the_line_that_they_start_on(tmp_path, end):
    path = saved(tmp_path, "Title" + end * 2 + delimited(end=end))
    assert [row.line for row in open_table(path, COLUMNS)] == [4, 5, 7]


def test_numbers_in_json_are_read_as_written(tmp_path):
    path = saved(tmp_path, '{"asin": 12345678901234567890123, "rating": 4.50, "text": null}', "a.jsonl")
    assert cells(path) == [["12345678901234567890123", "4.50", ""]]


def test_a_list_in_json_is_several_texts(tmp_path):
    (row,) = open_table(saved(tmp_path, '{"text": ["one", "two"]}', "a.jsonl"), COLUMNS[2:])
    assert (row.texts("text"), row["text"]) == (["one", "two"], "one two")


def test_half_a_surrogate_pair_in_json_becomes_a_replacement_character(tmp_path):
    assert cells(saved(tmp_path, r'{"text": "cut \ud83d"}', "a.jsonl"), COLUMNS[2:]) == [["cut \ufffd"]]


def test_a_field_that_the_first_thousands_of_lines_lack_is_found(tmp_path):
    path = saved(tmp_path, '{"other": 1}\n' * 3000 + '{"text": "late"}\n', "a.jsonl")
    assert cells(path, COLUMNS[2:])[-1] == ["late"]


def test_the_likelier_name_wins_and_a_flag_overrides_it(tmp_path):
    path = saved(tmp_path, "review,text,Mine\na,b,c\n")
    assert cells(path, COLUMNS[2:]) == [["b"]]
    assert cells(path, [Column("text", given="mine")]) == [["c"]]


def test_a_column_with_quotes_in_its_name_can_be_named(tmp_path):
    path = saved(tmp_path, json.dumps({'the "text"': "a"}), "a.jsonl")
    assert cells(path, [Column("text", given='the "text"')]) == [["a"]]


def test_an_optional_column_may_be_absent(tmp_path):
    sheet = open_table(saved(tmp_path, delimited()), [*COLUMNS, Column("title", required=False)])
    assert "title" not in sheet.found
    assert [row["title"] for row in sheet] == ["", "", ""]


def test_a_missing_column_is_named_with_its_flag_and_the_columns_that_are_there(tmp_path):
    with pytest.raises(NoHeader, match=r'(?s)no text column.*--text-column.*"opinion"') as caught:
        open_table(saved(tmp_path, "Title\nasin;rating;opinion\n1;2;x\n"), COLUMNS)
    assert str(caught.value).count(" has no ") == 1


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.jsonl", "\n\n", "is empty"),
        ("a.csv", "product_id,rating,text,Text\n", '2 columns named "text"'),
        (
            "a.csv",
            "product_id,rating,text\n1,5,good, very good\n",
            "line 2: the header has 3 cells, but this row has 4",
        ),
        ("a.csv", "product_id,rating,text\n1,5,fine\n2,4\n", "line 3: the header has 3 cells, but this row has 2"),
        ("a.csv", 'product_id,rating,text\n1,5,"cut off\n2,4,x', "line 2: a quoted cell does not end"),
        ("a.jsonl", json_lines()[:-9], "line 3: this is not one whole JSON object"),
        ("a.json", json.dumps([{"text": "a"}], indent=1)[:-1], "is not one whole JSON array.*line 4"),
        ("a.csv", delimited().encode("cp1252"), "not UTF-8 text.*--encoding"),
        ("a.csv", delimited().encode("utf-16"), "not UTF-8 text.*--encoding"),
        ("a.csv", "text\nplain\n".encode("utf-16-le"), "not UTF-8 text.*--encoding"),
        ("a.xlsx", b"PK\3\4", "is cut off, or is not a spreadsheet"),
        ("a.csv.gz", delimited(), "cut off or damaged"),
    ],
)
def test_a_file_that_cannot_be_read_surely_is_refused_with_the_cause(tmp_path, name, content, message):
    with pytest.raises(BenchError, match=message):
        cells(saved(tmp_path, content, name))


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(BenchError, match=r"absent\.csv does not exist"):
        open_table(tmp_path / "absent.csv", COLUMNS)
    with pytest.raises(BenchError, match="is a folder"):
        open_table(tmp_path, COLUMNS)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8"])
def test_another_encoding_is_read_when_named(tmp_path, encoding):
    assert cells(saved(tmp_path, delimited().encode(encoding)), encoding=encoding) == ROWS
    lines = json_lines(lambda row: json.dumps(row, ensure_ascii=False))
    assert cells(saved(tmp_path, lines.encode(encoding), "a.jsonl"), encoding=encoding) == ROWS


@pytest.mark.parametrize("encoding", ["klingon", "hex"])
def test_an_unknown_encoding_is_refused(tmp_path, encoding):
    with pytest.raises(BenchError, match=f'no encoding "{encoding}"'):
        open_table(saved(tmp_path, delimited()), COLUMNS, encoding=encoding)


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_a_compressed_file_cut_at_any_byte_is_an_error_not_a_smaller_table(tmp_path, suffix, module):
    whole = module.compress(json_lines().encode())
    for size in range(1, len(whole)):
        with pytest.raises(Damaged):
            cells(saved(tmp_path, whole[:size], f"a.jsonl.{suffix}"))


def test_a_row_past_the_limit_is_refused(tmp_path):
    with pytest.raises(BenchError, match="line 2: a row may have at most 16,000,000 characters"):
        read_lines(saved(tmp_path, "text\n" + "a" * (MAX_ROW + 1)))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n"])
def test_plain_lines_keep_empty_ones_and_break_only_at_line_ends(tmp_path, end):
    lines = ['a, "b', "", "c\u2028d\fe"]
    assert read_lines(saved(tmp_path, "\ufeff" + end.join(lines) + end)) == lines


def test_cells_can_be_read_without_a_header(tmp_path):
    assert list(read_cells(saved(tmp_path, '"a"\tb\n\nc\td\n'), "\t")) == [(1, ["a", "b"]), (3, ["c", "d"])]


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("4", 4),
        ("４．０", 4),
        (" 4.0 ", 4),
        ("4,0", 4),
        ("−0,125", -0.125),
        ("1e2", 100),
        ("1.234", 1.234),
        ("1234,567", 1234.567),
    ]
    + [(text, None) for text in ["", "four", "nan", "inf", "1e999", "1_0", "1,234", "1,2,3"]],
)
def test_numbers(text, number):
    assert parse_number(text) == number


def test_an_ambiguous_number_is_refused_with_its_line(tmp_path):
    (row,) = open_table(saved(tmp_path, "id;rating\n1;1,234\n"), COLUMNS[1:2])
    with pytest.raises(BenchError, match='line 2: the rating "1,234" could be thousands or a decimal'):
        row.number("rating")


def test_reading_a_text_file_does_not_import_duckdb(tmp_path):
    script = "import sys; from nlgbench.tables import *; list(open_table(sys.argv[1], [Column('text')]));"
    command = [sys.executable, "-c", script + "assert 'duckdb' not in sys.modules", saved(tmp_path, delimited())]
    assert subprocess.run(command).returncode == 0


def test_the_e2e_files_have_their_published_sizes(reference):
    folder = reference / "data/e2e"
    outputs = [len(cells(path, [Column("mr"), Column("output")])) for path in folder.glob("outputs/*.tsv")]
    assert outputs == [630] * 21
    assert len(cells(folder / "trainset.csv", [Column("mr"), Column("ref")])) == 42_061
    assert len(cells(folder / "ratings/quality.csv", [Column("rater"), Column("sys1")])) == 2979
