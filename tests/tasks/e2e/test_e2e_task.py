import threading
from functools import partial
from hashlib import sha256
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from nlgbench import BenchError, Example, Progress
from nlgbench_tasks.e2e import sources
from nlgbench_tasks.e2e.meaning import as_input, parse
from nlgbench_tasks.e2e.plugin import E2E, InputOptions, Options

TASK = E2E()
CONTENT = {
    "trainset.csv": 'mr,ref\n"name[Zed], food[Thai]","Zed is\nThai."\nname[Abe],Abe.\n"name[Zed], food[Thai]",Zed.',
    "devset.csv": "mr,ref\nname[Café],Café  is  here.\n",
    "testset_w_refs.csv": '"mr","ref"\n"name[Abe]","Abe it is."\n',
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "data").mkdir()
    for name, content in CONTENT.items():
        (tmp_path / "data" / name).write_bytes(content.encode())
    return tmp_path / "data"


@pytest.fixture
def server(folder, tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("NLGBENCH_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(sources, "HOME", f"http://127.0.0.1:{server.server_port}")
        for split, (name, _) in list(sources.FILES.items()):
            monkeypatch.setitem(sources.FILES, split, (name, sha256(CONTENT[name].encode()).hexdigest()))
        yield server
        server.shutdown()


def prepare(folder):
    return TASK.prepare(Options(folder), None, Progress())


def test_references_are_grouped_by_meaning_representation_in_file_order(folder):
    prepared = prepare(folder)
    first, second = prepared.splits["train"]
    assert (first.input.text, first.input.fields) == ("name[Zed], food[Thai]", {"name": "Zed", "food": "Thai"})
    assert (first.references, second.references) == (("Zed is Thai.", "Zed."), ("Abe.",))
    assert prepared.splits["dev"][0].references == ("Café is here.",)
    assert prepared.card[0].rows[0] == ["train", 2, 3, 1.5, 1.7, 1.5]


def test_other_files_are_not_called_official_and_a_leak_is_reported(folder):
    prepared = prepare(folder)
    assert prepared.credit.startswith("Files that differ")
    assert prepared.notes == ["1 of the meaning representations in test are also in the training set."]


def test_the_files_are_downloaded_once(server, folder):
    expected = prepare(folder).splits
    assert prepare(None).splits == expected
    for name in CONTENT:
        (folder / name).unlink()
    assert prepare(None).splits == expected


def test_a_download_that_is_not_the_official_file_is_refused(server, folder):
    (folder / "devset.csv").write_text("mr,ref\nname[B],B.\n")
    with pytest.raises(BenchError, match=r"checksum differs(?s:.*)--from DIR"):
        prepare(None)


@pytest.mark.parametrize(
    ("content", "said"),
    [(None, "has no devset.csv"), ("mr,ref\nname[A,a\n", 'devset.csv: "name[A" is not'), ("ref\na\n", 'column "mr"')],
)
def test_a_bad_file_is_named(folder, content, said):
    (folder / "devset.csv").unlink()
    if content:
        (folder / "devset.csv").write_text(content)
    with pytest.raises(BenchError) as error:
        prepare(folder)
    assert said in str(error.value)


def test_the_official_data_has_its_published_size_and_order(reference):
    prepared = prepare(reference / "data/e2e")
    assert [row[:3] for row in prepared.card[0].rows] == [
        ["train", 4862, 42061],
        ["dev", 547, 4672],
        ["test", 630, 4693],
    ]
    listed = (reference / "data/e2e/testset.csv").read_text("utf-8").replace('"', "").splitlines()[1:]
    assert [example.input.text for example in prepared.splits["test"]] == listed
    assert prepared.credit.startswith("The official files")


def test_slots_may_be_typed_loosely():
    input = TASK.make_input(InputOptions(" Name[Tom, Dick], customer_rating [low],FAMILY FRIENDLY[no], "))
    assert input.fields == {"name": "Tom, Dick", "customer rating": "low", "familyFriendly": "no"}


@pytest.mark.parametrize("mr", ["", "Aromi", "name[A] food[B]", "name[A], name[B]", "name[]", "name[A], x"])
def test_a_malformed_meaning_representation_is_refused(mr):
    with pytest.raises(BenchError):
        parse(mr)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("the mill's food, near The Mill Pond Hotel.", "X-name's food, near X-near."),
        ("The Miller likes The Mill.", "The Miller likes X-name."),
        ("The Mill is by The Mil Pond Hotel.", "X-name is by X-near."),
        ("It is by the pond.", "It is by the pond."),
    ],
)
def test_masking_hides_whole_names_in_any_case_even_misspelt(text, masked):
    example = Example(as_input("name[The Mill], food[Thai], near[The Mill Pond Hotel]"), (text,))
    hidden = TASK.mask(example)
    assert hidden.references == (masked,)
    assert (hidden.input.id, hidden.input.text) == (example.input.id, "name[X-name], food[Thai], near[X-near]")


@pytest.mark.parametrize(
    ("mr", "output", "text"),
    [
        ("name[The Mill], near[Ranch]", "The X-name is near the x-NEAR.", "The Mill is near the Ranch."),
        ("name[Zed], near[The Inn]", "X - name's by the X-near", "Zed's by The Inn"),
        ("name[Zed]", "X-name is near the X-near.", "Zed is near another place."),
        ("food[Thai]", "X-name is Thai. X-name is good.", "This place is Thai. This place is good."),
        (r"name[A\1 X-near], near[B]", "X-name", r"A\1 X-near"),
    ],
)
def test_unmasking_leaves_no_placeholder_and_no_doubled_article(mr, output, text):
    assert TASK.unmask(as_input(mr), output) == text


def test_unmasking_undoes_masking_on_the_demo_whose_splits_are_disjoint():
    splits = TASK.demo(None, Progress()).splits
    examples = [example for split in splits.values() for example in split]
    assert len({example.input.id for example in examples}) == len(examples)
    for example in examples:
        masked = TASK.mask(example).references
        assert all("X-name" in text for text in masked)
        assert tuple(TASK.unmask(example.input, text) for text in masked) == example.references
    assert TASK.demo(None, Progress()).splits == splits
