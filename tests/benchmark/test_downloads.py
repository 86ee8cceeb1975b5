from hashlib import sha256

import pytest
from serving import serving

from nlgbench import BenchError, Progress
from nlgbench.downloads import download

BODY = bytes(range(256)) * 10_000


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("NLGBENCH_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving({"/a/data.gz": BODY, "/b/data.gz": b"other", "/empty.gz": b""}) as server:
        yield server


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_a_download_shows_progress_and_happens_once(server):
    steps = []
    path = download(f"{server.url}/a/data.gz", lambda done, total, stage: steps.append((done, total)))
    assert (path.name, path.read_bytes()) == ("data.gz", BODY)
    assert steps[0][0] < len(BODY) and steps[-1] == (len(BODY), len(BODY))
    assert download(f"{server.url}/a/data.gz", Progress()) == path
    assert server.asked == ["/a/data.gz"]


def test_files_of_one_name_at_two_addresses_are_kept_apart(server):
    assert [download(f"{server.url}/{part}/data.gz", Progress()).read_bytes() for part in "ab"] == [BODY, b"other"]


def test_a_cut_off_download_is_an_error_and_the_next_try_starts_afresh(server, tmp_path):
    server.cut = 1
    with pytest.raises(BenchError, match="cut off"):
        download(f"{server.url}/a/data.gz", Progress())
    assert files_in(tmp_path) == []
    server.cut = 0
    assert download(f"{server.url}/a/data.gz", Progress()).read_bytes() == BODY


def test_an_empty_answer_is_not_cached(server, tmp_path):
    with pytest.raises(BenchError, match="sent nothing"):
        download(f"{server.url}/empty.gz", Progress())
    assert files_in(tmp_path) == []


def test_a_checksum_is_checked(server, tmp_path):
    with pytest.raises(BenchError, match="checksum differs"):
        download(f"{server.url}/b/data.gz", Progress(), sha256=sha256(BODY).hexdigest())
    assert files_in(tmp_path) == []
    assert download(f"{server.url}/a/data.gz", Progress(), sha256=sha256(BODY).hexdigest()).read_bytes() == BODY


def test_a_missing_file_gives_the_answer_and_the_way_out(server):
    with pytest.raises(BenchError, match=r"absent could not be downloaded: the server answered 404 .*\nUse --from\."):
        download(f"{server.url}/absent", Progress(), way_out="Use --from.")
