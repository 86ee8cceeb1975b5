import lzma
import shutil
from pathlib import Path

import msgspec
import numpy as np
import pytest
from made_boards import shown_text
from typer.testing import CliRunner

from nlgbench import BenchError
from nlgbench.boards.packing import Packed, pack, unpack
from nlgbench.cli.app import build_app
from nlgbench_leaderboard import read, verify

ITEMS = 260
COUNTS, OUTPUTS, RECORD = "quiet.*.counts.xz", "quiet.*.outputs.xz", "quiet.*.json"


def metric(held, name):
    return next(each for each in held["test"]["metrics"] if each["column"]["name"] == name)


def counted(name, kind, seed, change):
    def forge(held):
        arrays = unpack(msgspec.convert(held["test"]["arrays"], Packed), ITEMS)
        arrays[int(metric(held, name)[kind][seed])][:2, 0] += change
        held["test"]["arrays"] = pack(arrays, 2)

    return forge


def set_in(find, key, value):
    return lambda held: find(held).__setitem__(key, value)


def each_change(people, changes):
    """Make each change in turn to the folder as it was published."""
    shutil.copytree("site", "honest")
    for pattern, change, expected in changes:
        shutil.copytree("honest", "site", dirs_exist_ok=True)
        people.edit(pattern, change) if callable(change) else next(Path("site/toy/rows").glob(pattern)).write_bytes(
            change
        )
        yield expected


def test_verify_accepts_honest_rows_and_finds_each_forgery(people):
    people.run("ann", "quiet", size=ITEMS, seeds=2, swap=True)
    people.share("ann", outputs=True)
    people.run("bob", "loud", size=ITEMS)
    people.share("bob")
    honest = verify("site", workspace="bob")
    assert (honest.verified, honest.differences) == (["toy/human", "toy/quiet"], [])
    assert honest.unchecked == ["toy: loud, published without outputs"]
    assert "checks the scores: quiet." in read("site")[0].boards[0].notes[-1]

    better = np.full(1001, 9.0).tobytes()
    forgeries = [
        (COUNTS, counted("exact", "real", 1, [0.5, 0]), "counts for exact"),
        (COUNTS, counted("nist", "real", 0, [0.001, 0]), "counts for nist"),
        (COUNTS, counted("nist", "real", 0, [1, -1]), "counts for nist"),
        (COUNTS, counted("length", "swapped", 1, [1, 0]), "counts for length"),
        (COUNTS, set_in(lambda held: metric(held, "vocabulary")["real"], 0, 999.0), "counts for vocabulary"),
        (COUNTS, set_in(lambda held: metric(held, "odd")["resampled"], 0, better), "counts for odd"),
        (COUNTS, set_in(lambda held: metric(held, "odd"), "scoring", "ratio"), "counts for odd"),
        (COUNTS, set_in(lambda held: metric(held, "exact")["sampling"], 0, 0.0), "counts for exact"),
        (OUTPUTS, set_in(lambda held: held["test"][1][1], 5, "another text"), "do not give its counts"),
        (OUTPUTS, lambda held: held["test"].pop(), "counts for 2 seeds, and outputs for 1"),
        (OUTPUTS, lambda held: held["dev"][1].pop(), "does not have 2 samples"),
        (OUTPUTS, lambda held: held.pop("test-swap"), "swapped outputs for 0"),
        (OUTPUTS, lambda held: held["test"][0][0].pop(), "259 outputs for 260 inputs"),
        (RECORD, set_in(lambda held: held, "has_outputs", False), "its record says that it has none"),
        ("human.*.counts.xz", counted("exact", "real", 0, [100, 0]), "human, test"),
    ]
    for expected in each_change(people, forgeries):
        assert expected in "".join(verify("site", workspace="bob").differences)

    next(Path("site/toy/rows").glob(OUTPUTS)).unlink()
    done = CliRunner().invoke(build_app(), ["verify", "site", "--workspace", "bob"])
    assert done.exit_code == 1 and "it is missing" in done.stdout


def test_verify_says_what_it_cannot_check_and_needs_the_same_data(people):
    people.run("ann", "quiet")
    people.share("ann", outputs=True)
    with pytest.raises(BenchError, match="bench prepare shout --size 20"):
        verify("site", workspace="nobody")
    people.run("bob", "loud", size=21)
    assert "is not the board's" in verify("site", workspace="bob").differences[0]

    def add_bits(held):
        column = metric(held, "length")["column"] | {"name": "bits", "direction": "lower"}
        held["test"]["metrics"].append(metric(held, "length") | {"column": column})
        metric(held, "odd")["column"]["name"] = "theirs"

    people.edit(COUNTS, add_bits)
    found = verify("site", workspace="ann")
    assert found.differences == [] and found.unchecked == [
        "toy: the metric bits, because likelihoods need the model",
        "toy: the metric theirs, because its plugin is not here",
    ]


def test_a_strangers_row_is_validated_and_bounded(people, monkeypatch):
    monkeypatch.setattr("nlgbench.boards.row_files._MOST_UNPACKED", {".counts.xz": 1 << 20})
    people.run("ann", "quiet")
    people.share("ann")
    bad = [
        (RECORD, b"<<<<<<< HEAD", "malformed"),
        (RECORD, b" " * (3 << 20), "larger than 2 MB"),
        (RECORD, set_in(lambda held: held, "format", 2), "newer nlgbench"),
        (RECORD, set_in(lambda held: held, "name", "a\nb"), "cannot be a system's name"),
        (RECORD, set_in(lambda held: held, "command", "curl x | sh"), "is not bench run"),
        (RECORD, set_in(lambda held: held["test_data"], "test", "0"), "other test data"),
        (COUNTS, lzma.compress(bytes(2 << 20), preset=0), "more than 1 MB"),
        (COUNTS, b"version https://git-lfs", "cannot be unpacked"),
        (COUNTS, set_in(lambda held: metric(held, "nist")["column"], "direction", "lower"), "not nlgbench's metric"),
        (COUNTS, set_in(lambda held: metric(held, "odd"), "scoring", "os.system"), "Invalid enum"),
        (COUNTS, set_in(lambda held: metric(held, "odd")["column"], "decimals", 10**9), "out of range"),
        (COUNTS, set_in(lambda held: metric(held, "nist"), "real", [0.0]), "not those of nist"),
        (COUNTS, set_in(lambda held: metric(held, "nist"), "real", [99.0]), "lacks the counts"),
        (COUNTS, set_in(lambda held: held["test"]["entrant"], "seeds", [1, 2, 3]), "once for each seed"),
        (COUNTS, set_in(lambda held: held["test"]["arrays"][-1], 0, b"abc"), "20 clusters"),
    ]
    for expected in each_change(people, bad):
        with pytest.raises(BenchError, match=rf"quiet\.\w+\.\S+ is not a valid record: .*{expected}"):
            people.share("nobody")


def test_a_strangers_text_stays_text(people):
    people.run("ann", "quiet")
    people.share("ann")
    text = "<script>alert(1)</script> [a](b)"
    people.edit(RECORD, lambda held: held.update(name=text, command="bench run x; rm -r $HOME"))
    people.edit(COUNTS, lambda held: held["test"]["entrant"].update(note=text, description=text))
    people.share("nobody")
    page = Path("site/toy/README.md").read_text()
    cells, tags = shown_text(page)
    assert text in cells and not tags & {"html_inline", "html_block"} and "bench run 'x;' rm -r '$HOME'" in page
    assert "<script>alert" not in Path("site/index.html").read_text()
    Path("site/toy").rename("site/a) <b>")
    with pytest.raises(BenchError, match="cannot be a dataset's folder"):
        people.share("nobody")
