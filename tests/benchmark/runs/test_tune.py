import tomllib
from pathlib import Path

import pytest

import nlgbench
from nlgbench import BenchError

# Best at a rate of 0.3.
PEAK = "return [i.text.upper() + config.suffix if n >= wrong else '' for n, i in enumerate(inputs)]"
WRONG = "wrong = round(20 * abs(config.rate - 0.3), 6)"


@pytest.fixture
def peak(lab):
    lab.system("mine", generate=f"assert inputs[0].id.startswith('dev') or Path('final').exists(); {WRONG}; {PEAK}")
    return lab


def test_a_grid_finds_the_best_on_dev_resumes_and_marks_the_row_that_it_leads_to(peak):
    result = peak.bench("tune", "mine", "rate=0.1,0.3", "suffix=?, !")
    assert result.returncode == 0 and "4 trials on toy/dev" in result.stderr
    assert tomllib.loads(result.stdout) == {"systems": {"mine": {"rate": 0.3, "suffix": " !"}}}
    assert peak.calls().count("mine train") == 2 and peak.board("dev") is None

    nlgbench.clean()
    tuning = nlgbench.tune("mine", {"rate": [0.1, 0.3, 0.4], "suffix": ["?", " !"]})
    assert peak.calls().count("mine train") == 1 and "4 of them made before" in tuning.table.note
    assert [trial.score for trial in tuning.trials] == pytest.approx([100, 1000 / 12, 800 / 12, 0, 0, 0])

    Path("final").touch()
    peak.configure(result.stdout)
    nlgbench.run("mine")
    assert peak.score("mine") == 100 and "tuned on dev in 6 trials" in peak.note("mine")


def test_a_range_is_searched_within_its_ends_and_goes_on_where_it_stopped(peak):
    first = nlgbench.tune("mine", {"rate": "0.05..0.9"}, trials=3, jobs=2)
    more = nlgbench.tune("mine", {"rate": "0.05..0.9"}, trials=5, jobs=2)
    rates = [trial.values["rate"] for trial in more.trials]
    assert len(set(rates)) == peak.calls().count("mine train") == 5 and all(0.05 <= rate <= 0.9 for rate in rates)
    assert all(trial in more.trials for trial in first.trials)
    assert abs(more.best["rate"] - 0.3) < min(abs(rate - 0.3) for rate in rates) + 0.05


@pytest.mark.parametrize(
    ("space", "arguments", "message"),
    [
        ({"rte": "1,2"}, {}, 'Did you mean "rate"'),
        ({"rate": "2..1"}, {}, "is no range"),
        ({"rate": "-1,1"}, {}, "must not be negative"),
        ({"rate": "1,2"}, {"metric": "length"}, "it must rank systems"),
        ({"rate": "1,2"}, {"metric": "bits"}, "no `log_probabilities` hook"),
    ],
)
def test_a_search_that_cannot_work_is_refused_before_any_training(peak, space, arguments, message):
    with pytest.raises(BenchError, match=message):
        nlgbench.tune("mine", space, **arguments)
    assert peak.calls() == []


def test_one_value_from_python_is_a_list_of_one(peak):
    assert nlgbench.tune("mine", {"rate": 0.3}).best == {"rate": 0.3}
