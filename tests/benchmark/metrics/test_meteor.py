import gzip
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from nlgbench.metrics.meteor import counting, paraphrases
from nlgbench.metrics.meteor.normalising import normalise
from nlgbench.text.ptb import ptb


def formula(precision, recall, chunks, matches):
    return pytest.approx(100 * (1 - 0.6 * (chunks / matches) ** 0.2) / (0.15 / precision + 0.85 / recall))


def test_function_words_weigh_a_third_and_each_chunk_is_charged(score):
    assert score("meteor", ["zebra the piano"], [["the piano oak zebra"]]) == formula(1, 1.75 / 2.5, 2, 3)


@pytest.mark.parametrize(
    ("word", "other", "weight"),
    [("generously", "generous", 0.6), ("mice", "shiner", 0.8), ("000", "million", 0.6)],
    ids=["stem", "synonym of a base form", "paraphrase"],
)
def test_each_stage_has_its_weight(score, word, other, weight):
    share = (1 + weight) / 2
    assert score("meteor", [f"zebra {word}"], [[f"zebra {other} oak"]]) == formula(share, share * 2 / 3, 1, 2)


def test_an_item_is_scored_against_its_best_reference(score):
    assert score("meteor", ["zebra piano"], [["oak", "Zebra piano.", "zebra"]]) == pytest.approx(100)


@pytest.mark.parametrize("lengths", [(0, 1, 2, 3), (4, 9), (30, 70, 140)], ids=str)
def test_passing_over_references_gives_the_counts_of_scoring_each_alone(build, lengths):
    words = "the a of , is was good great well very really big large run runs running car so much lot as too".split()  # noqa: SIM905
    draw, items, references = random.Random(0), 150, 6

    def texts(count):
        return [" ".join(draw.choices(words, k=draw.choice(lengths))) for _ in range(count)]

    systems, rows = [texts(items), texts(items)], [texts(references) for _ in range(items)]
    systems.append([row[-1] for row in rows])
    metric = build("meteor", rows, tokenised=True)
    single = build("meteor", [[text] for row in rows for text in row], tokenised=True)
    alone = np.array(single.counts_of_all([np.repeat(own, references).tolist() for own in systems]))
    alone = alone.reshape(len(systems), items, references, -1)
    best = np.take_along_axis(alone, metric.score(alone).argmax(axis=2)[..., None, None], axis=2)[:, :, 0]
    assert np.array_equal(metric.counts_of_all(systems), best)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("It isn't family-friendly; it's a-b-c", "it is n 't family friendly it ' s a b-c"),
        ("the U.S. has 1,000 or 3.5", "the us has 1,000 or 3.5"),
        ("St. John, St. 5 vs. 6 etc.", "st. john st . 5 vs. 6 etc ."),
        ("£20 (10/10) 日本", "# 20 -lrb- 10 / 10 -rrb- 日 本"),
    ],
)
def test_normalising(text, tokens):
    assert normalise(ptb([text])).strings() == [tokens]


def test_counts_are_the_same_where_an_item_is_too_large_to_align_at_once(build, sample, monkeypatch):
    metric, systems = build("meteor", sample["references"]), [s["outputs"] for s in sample["systems"].values()]
    whole = metric.counts_of_all(systems)
    monkeypatch.setattr(counting, "_CANDIDATES_AT_ONCE", 12)
    assert np.array_equal(metric.counts_of_all(systems), whole)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_two_texts_of_repeated_words_at_the_length_limit_take_under_a_gigabyte(score):
    score("meteor", ["a"], [["b"]])  # compiling is not what is measured
    script = """
from nlgbench import TestSet
from nlgbench.metrics.meteor.metric import Meteor
metric = Meteor(TestSet([None], [["q " * 5000 + "x " * 5000]]))
peak = lambda: open("/proc/self/status").read().split("VmHWM:")[1].split()[0]
print(metric.score(metric.counts(["x " * 5000 + "q " * 5000])[0]), peak())
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    found, kilobytes = map(float, done.stdout.split())
    assert found == formula(1, 1, 2, 10_000)
    assert kilobytes < 1e6
    assert "may differ from the official" in done.stderr


class TestCompiledTable:
    """With a table of one paraphrase."""

    @pytest.fixture(autouse=True)
    def source(self, tmp_path, monkeypatch):
        path = tmp_path / "table.gz"
        path.write_bytes(gzip.compress(b"0.5\nzebra piano\noak tulip\n"))
        monkeypatch.setattr(paraphrases, "meteor_file", lambda name: path)
        monkeypatch.setenv("NLGBENCH_CACHE", str(tmp_path / "cache"))
        return path

    @pytest.fixture
    def works(self, score):
        return lambda *_: score("meteor", ["oak tulip"], [["zebra piano"]]) == pytest.approx(60)

    def test_it_is_compiled_only_once(self, works, source):
        assert works()
        source.unlink()
        assert works()

    def test_commands_that_race_leave_one_whole_file(self, works, tmp_path):
        with ThreadPoolExecutor(4) as pool:
            assert all(pool.map(works, range(4)))
        assert len(list((tmp_path / "cache").iterdir())) == 1

    def test_a_cut_off_file_is_compiled_again(self, works, tmp_path):
        works()
        [path] = (tmp_path / "cache").iterdir()
        whole = path.read_bytes()
        path.write_bytes(whole[:-9])
        assert works()
        assert path.read_bytes() == whole

    def test_a_cache_folder_that_cannot_be_made_does_not_stop_scoring(self, works, tmp_path):
        (tmp_path / "cache").write_text("a file in the way")
        assert works()
