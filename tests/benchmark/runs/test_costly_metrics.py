"""A costly metric through the commands: in a workspace, and with `bench score`."""

from pathlib import Path

import pytest

import nlgbench
from nlgbench import BenchError
from nlgbench.api.errors import RunFailed

METRIC = """
import math
from dataclasses import dataclass
from pathlib import Path

from nlgbench import CostlyMetric, SegmentScore, hookimpl, setting


@dataclass(frozen=True)
class Settings:
    scale: float = setting(1.0, above=0)
    password: str = setting("", secret=True)


class Words(CostlyMetric):
    name, settings = "words", Settings
    uses_device = reads_references = False

    def score_segments(self, segments, device, progress):
        for index, segment in enumerate(segments):
            if index == 5 and Path("busy").exists():
                raise TimeoutError(f"429 for {self.config.password}")
            with open("scored", "a") as file:
                print(segment.output, file=file)
            words = len(segment.output.split())
            yield {index: words * self.config.scale if words else SegmentScore(math.nan, ("blanks",))}


@hookimpl
def metrics():
    return [Words]
"""


@pytest.fixture
def lab(lab, monkeypatch):
    monkeypatch.setenv("NLGBENCH_CACHE", str(lab.folder / "cache"))
    Path("words.py").write_text(METRIC)
    lab.files.append("words.py")
    lab.configure()
    return lab


def scored():
    """The texts that the metric has scored since this was last asked."""
    texts = Path("scored").read_text().splitlines() if Path("scored").exists() else []
    Path("scored").unlink(missing_ok=True)
    return texts


def test_only_the_boards_and_rows_asked_for_are_scored_and_each_text_once(lab):
    nlgbench.prepare("shout", name="other", size=5)
    lab.system("loud")
    lab.system("long", generate="return [i.text + ' again' if 'word0' not in i.text else '' for i in inputs]")
    nlgbench.run(["loud", "long"])
    assert scored() == []
    asked = {"dataset": "toy", "metrics": "words", "systems": ["long"]}
    [[board]] = (each.boards for each in nlgbench.leaderboard(test_set="test", **asked))
    assert sorted(scored()) == sorted(["", *(f"test word{n} again" for n in range(1, 12))])
    assert board.systems["long"]["words"].score == 3 and "blanks (words): 1" in board.entrants[0].note
    nlgbench.leaderboard(**asked)
    assert {text.partition(" ")[0] for text in scored()} == {"dev", ""}
    nlgbench.leaderboard(**asked)
    assert scored() == []


def test_a_metric_that_fails_in_a_run_loses_only_its_column_and_resumes(lab):
    lab.system("loud")
    Path("busy").touch()
    words = [
        "run",
        "loud",
        "--dev-only",
        "--metrics",
        "words",
        "--set",
        "words.scale=2",
        "--set",
        "words.password=sesame",
    ]
    failed = lab.bench(*words)
    assert failed.returncode == 1 and "TimeoutError: 429" in failed.stderr and "loud" in failed.stdout
    assert b"sesame" not in b"".join(lab.snapshot().values()) and "sesame" not in failed.stdout + failed.stderr
    with pytest.raises(RunFailed, match="What it has scored is kept"):
        nlgbench.leaderboard(metrics="words")
    Path("busy").unlink()
    assert lab.bench(*words).returncode == 0
    texts = scored()
    assert f"words will score {len(texts)} texts" in failed.stderr
    assert len(texts) == len(set(texts)) and lab.board("dev").systems["loud"]["words"].score == 4


def test_bench_score_takes_settings_says_what_it_will_do_and_resumes(lab):
    Path("refs.txt").write_text("".join(f"text {n}\n" for n in range(8)))
    Path("mine.txt").write_text("".join(f"my text {n}\n" for n in range(7)) + "\n")
    lab.configure("[metrics.words]\nscale = 5\npassword = 'sesame'")
    Path("busy").touch()
    failed = lab.bench("score", "mine.txt", "--refs", "refs.txt", "--metrics", "words", "--set", "words.scale=2")
    assert failed.returncode == 2 and "words will score 8 texts" in failed.stderr
    assert "TimeoutError: 429" in failed.stderr and "sesame" not in failed.stderr and len(scored()) == 5
    Path("busy").unlink()
    board = nlgbench.score("mine.txt", "refs.txt", metrics="bleu,words", settings={"words.scale": 2})
    assert len(scored()) == 3 and board.systems["mine"]["words"].score == 6
    assert board.entrants[0].note == "blanks (words): 1"
    assert nlgbench.score("mine.txt", "refs.txt", metrics="words").systems["mine"]["words"].score == 15


@pytest.mark.parametrize(
    ("metrics", "settings", "message"),
    [
        (None, {"words.scale": 2}, "not a setting of a metric that --metrics names"),
        ("words", {"words.scael": 2}, 'Did you mean "scale"'),
        ("words", {"words.scale": 0}, "above 0"),
        ("bleu", {"bleu.order": 2}, "no setting of bleu"),
        ("judge", {}, r"add --set judge\.\w+=VALUE"),
    ],
)
def test_bench_score_refuses_a_bad_setting_before_it_scores(lab, metrics, settings, message):
    with pytest.raises(BenchError, match=message):
        nlgbench.score(["a text"], [["a text"]], metrics=metrics, settings=settings)
    assert scored() == []
