import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import pytest
import typer
from made_boards import HOSTILE, shown_text
from made_results import made_results
from typer.testing import CliRunner

import nlgbench
from nlgbench import BenchError
from nlgbench.formats import render, wording
from nlgbench_leaderboard import publishing, report
from nlgbench_leaderboard.folder import MANIFEST, file_names, update_folder
from nlgbench_leaderboard.pair_limit import with_fewer_pairs
from nlgbench_leaderboard.plugin import commands, write_pages
from nlgbench_leaderboard.report import Report, sample

SETS = ("test", "test-low", "test-medium", "test-high", "dev")
PLOTS = "scores wins specificity cost difficulty sentiment loss topic-search sweep-lstm-att-temperature"
SVG_TEXT = "{http://www.w3.org/2000/svg}text"


def site(every, examples=0):
    reports = [Report.of(each, {"test": sample(each.items("test"), examples)} if examples else {}) for each in every]
    return publishing.site(dict(zip(file_names(each.dataset for each in every), reports, strict=True)))


@pytest.fixture(scope="module")
def files():
    return {path: content.decode() for path, content in site([made_results(sets=SETS, synthetic=True)]).items()}


@pytest.fixture
def no_plots(monkeypatch):
    monkeypatch.setattr(report, "draw", lambda results, sentiment=None: [])


def everything(files):
    return b"\n".join([*map(str.encode, files), *files.values()]).decode(errors="replace")


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_every_page_table_and_plot_is_written_and_linked(files):
    downloads = ["README.md", "boards.tex", "boards.json", "scores.csv", "pairs.csv"]
    expected = {f"books/{name}" for name in [*downloads, *(f"plots/{name}.svg" for name in PLOTS.split())]}
    assert files.keys() == expected | {"README.md", "index.html"}
    linked = {
        os.path.normpath(Path(page).parent / link)
        for page in ("README.md", "books/README.md")
        for link in re.findall(r"\]\(([^)#]+)[)#]", files[page])
    }
    assert linked == files.keys()
    assert 'href="books/scores.csv"' in files["index.html"]
    assert [board["test_set"] for board in json.loads(files["books/boards.json"])["boards"]] == list(SETS)


@pytest.mark.parametrize("page", ["README.md", "books/README.md"])
def test_the_answer_comes_before_any_table(files, page):
    opening = files[page].partition("|")[0]
    assert "lstm-att leads on BLEU" in opening and "the lead is real" in opening


def test_a_datasets_page_has_its_boards_card_and_commands(files):
    page = files["books/README.md"]
    for part in (*(f"## books / {name}" for name in SETS), "```sh\nbench run", "resamples:200"):
        assert part in page
    assert re.search(r"\| train +\| +1,234 \|", page)


def test_every_file_of_a_demo_says_synthetic(files):
    assert [path for path, text in files.items() if "synthetic" not in text] == []


def test_every_colour_of_every_plot_has_a_dark_counterpart(files):
    for name in PLOTS.split():
        svg = files[f"books/plots/{name}.svg"]
        used = set(re.findall(r'(?<!\*=")(?:fill|stroke): #\w{6}', svg))
        assert len(used) > 3 and used == set(re.findall(r'\*="([^"]+)"', svg)), name


def test_the_same_results_give_the_same_bytes_whatever_the_users_plot_settings(files):
    with matplotlib.rc_context({"font.size": 30, "lines.linestyle": ":"}):
        again = site([made_results(sets=SETS, synthetic=True)])
    assert {path: content.decode() for path, content in again.items()} == files


def test_no_dataset_text_is_published_unless_asked(files):
    assert not re.search(
        "ID-|INPUT-|REFERENCE-|SECOND-|OUTPUT-", "".join(re.split('base64,[^"]+', "".join(files.values())))
    )


def test_asking_for_examples_gives_that_many_and_always_the_same(no_plots):
    def published(count):
        text = everything(site([made_results(sets=SETS)], examples=count))
        inputs = set(re.findall(r"INPUT-test-(\d+)", text))
        assert set(re.findall(r"(?:REFERENCE-test|SECOND|OUTPUT-\d)-(\d+)", text)) == inputs
        assert not re.search("-(test-[lmh]|dev-)", text)
        return inputs

    assert len(published(4)) == 4 and published(4) < published(9) and len(published(1000)) == 30


def test_a_large_board_keeps_the_pairs_that_its_pages_cite_and_those_of_neighbours():
    [board] = made_results([f"system-{number}" for number in range(90)]).boards
    [small] = with_fewer_pairs([board], 4000)
    assert 3000 < len(small.pairs) <= 4000 < len(board.pairs) / 4 and set(small.pairs) < set(board.pairs)
    assert small.systems == board.systems and wording.verdict(small) == wording.verdict(board)
    assert small.pair("errors", "system-80", "system-81") and not small.pair("errors", "system-10", "system-80")
    assert small.pair("bleu", "system-70", "constant") and small.pair("errors", "system-0", "system-89")
    assert "Marks and ranks come from all the pairs" in render([small], "markdown")
    assert with_fewer_pairs([board]) == [board]


def test_names_and_texts_stay_text_in_markdown_and_plots():
    results = made_results(HOSTILE, dataset="../a|<b>", text=" <img src=x> | *y*")
    files = site([replace(results, commands=["bench submit '```' --name x"])], examples=2)
    assert all(re.fullmatch(r"(a-b/)?(plots/)?[\w-]+\.\w+", path) for path in files)
    cells, tags = shown_text(files["a-b/README.md"].decode())
    assert {*HOSTILE, "../a|<b>"} <= set(cells) and any(cell.endswith(". <img src=x> | *y*") for cell in cells)
    assert not tags & {"html_inline", "html_block", "s"}
    for plot in ("scores", "wins", "specificity", "cost"):
        texts = {text.text for text in ElementTree.fromstring(files[f"a-b/plots/{plot}.svg"]).iter(SVG_TEXT)}
        assert set(HOSTILE) <= texts


def test_datasets_with_like_names_get_folders_of_their_own(no_plots):
    files = site([made_results(dataset=name) for name in ("My set", "my-set", "日本")])
    assert {path for path in files if path.endswith("/README.md")} == {
        f"{name}/README.md" for name in ("my-set", "my-set-2", "unnamed")
    }


def test_nothing_to_publish_is_an_error_with_a_way_out():
    with pytest.raises(BenchError, match="bench run --all"):
        publishing.site({"books": Report(replace(made_results(), boards=[]), [], {})})


def test_publishing_replaces_its_own_files_and_touches_no_others(tmp_path):
    update_folder(tmp_path, {"README.md": b"old", "gone/plots/a.svg": b"old", "shared/scores.csv": b"old"})
    (tmp_path / "CNAME").write_bytes(b"mine")
    (tmp_path / "shared" / "notes.md").write_bytes(b"mine")
    update_folder(tmp_path, {"README.md": b"new"})
    expected = {"README.md": b"new", "CNAME": b"mine", "shared/notes.md": b"mine", MANIFEST: b"README.md\n"}
    assert contents(tmp_path) == expected and not (tmp_path / "gone").exists()


@pytest.mark.parametrize("mine", ["README.md", "books", "books/README.md/inside"])
def test_someone_elses_file_in_the_way_stops_it_before_any_change(tmp_path, mine):
    (tmp_path / mine).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / mine).write_bytes(b"mine")
    with pytest.raises(BenchError, match="is in the way"):
        update_folder(tmp_path, {"index.html": b"new", "README.md": b"new", "books/README.md": b"new"})
    assert contents(tmp_path) == {mine: b"mine"}


def test_neither_the_list_of_files_nor_a_link_reaches_anything_but_pages(tmp_path):
    folder, outside = tmp_path / "site", tmp_path / "outside"
    update_folder(outside, {"README.md": b"mine"})
    (folder / "books" / "rows").mkdir(parents=True)
    (folder / "link").symlink_to(outside)
    kept = ["LICENSE", "books/rows/a.json"]
    for name in kept:
        (folder / name).write_text("mine")
    listed = ["../outside/README.md", str(outside / "README.md"), "link/README.md", *kept]
    (folder / MANIFEST).write_text("\n".join(listed))
    with pytest.raises(BenchError, match="is in the way"):
        update_folder(folder, {"link/README.md": b"new"})
    with pytest.raises(BenchError, match="is in the way"):
        update_folder(folder, {}, {folder / "link" / "row.json": b"new"})
    update_folder(folder, {"README.md": b"new"})
    assert {path.read_text() for path in (outside / "README.md", *(folder / name for name in kept))} == {"mine"}


def test_the_workspaces_pages_have_the_answer_the_logs_and_every_example(tmp_path, no_plots):
    write_pages([made_results(sets=SETS)], tmp_path)
    markdown = (tmp_path / "LEADERBOARD.md").read_text("utf-8")
    assert "lstm-att leads" in markdown.partition("##")[0] and "Log: logs/broken.log" in markdown
    assert "a sweep of lstm-att" in markdown and re.search(r"\| temperature=0.3 +\| +1 +\|", markdown)
    page = (tmp_path / "leaderboard.html").read_text("utf-8")
    assert len(set(re.findall(r"INPUT-[\w-]+", page))) == 30 * len(SETS)


def test_the_workspaces_web_page_is_made_again_only_when_results_change(tmp_path, no_plots):
    results = made_results()
    write_pages([results], tmp_path)
    write_pages([replace(results, items=pytest.fail)], tmp_path)
    write_pages([replace(made_results(text=" NEW"), revision="second")], tmp_path)
    assert " NEW" in (tmp_path / "leaderboard.html").read_text("utf-8")


def test_a_dataset_with_only_a_sweep_or_only_a_failure_gets_its_pages(tmp_path):
    results = made_results()
    failed = replace(results.boards[0], entrants=[], systems={}, pairs=[])
    write_pages([replace(results, boards=[]), replace(results, boards=[failed], runs=[], sweeps=[])], tmp_path)
    markdown = (tmp_path / "LEADERBOARD.md").read_text("utf-8")
    assert "temperature=0.3" in markdown and "broken (failed)" in markdown
    assert "broken (failed)" in (tmp_path / "leaderboard.html").read_text("utf-8")


def test_the_command_publishes_a_workspace(tmp_path, no_plots):
    (source := tmp_path / "data").mkdir()
    for part, name in enumerate(["trainset.csv", "devset.csv", "testset_w_refs.csv"]):
        rows = [f'"name[Inn {part} {n}], area[riverside]",Inn {part} {n} is by the river.' for n in range(12)]
        (source / name).write_text("\n".join(["mr,ref", *rows]))
    (tmp_path / "mine.txt").write_text("An inn by the river.\n" * 12)
    workspace, folder = tmp_path / "runs", tmp_path / "site"
    nlgbench.prepare("e2e", folder=source, workspace=workspace, quiet=True)
    nlgbench.submit(tmp_path / "mine.txt", workspace=workspace, quiet=True)
    commands(app := typer.Typer())
    done = CliRunner().invoke(app, ["publish", str(folder), "--workspace", str(workspace), "--examples", "1"])
    assert done.exit_code == 0 and str(folder / "index.html") in done.stdout
    text = everything(contents(folder))
    assert "mine scores" in text and "bench submit mine.txt" in text and tmp_path.name not in text
    assert len(set(re.findall(r"Inn 2 \d+", text))) == 1


def test_the_plugin_imports_nothing_slow():
    code = "import sys, nlgbench_leaderboard.plugin; print({'numpy', 'matplotlib', 'jinja2'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
