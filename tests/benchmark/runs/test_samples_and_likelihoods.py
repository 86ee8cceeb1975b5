import math
import os
from pathlib import Path

import pytest

import nlgbench

COIN = "return [i.text.upper() if item_seed(seed, i.id) % 2 else str(item_seed(seed, i.id)) for i in inputs]"
# Each character and the end cost one bit in `reads` if the reference begins with the input, and two if not.
LIKELIHOOD = """
import math
@hookimpl
def log_probabilities(examples, model_dir):
    called(f"likelihood {{os.getpid()}}")
    return [[{} for text in example.references] for example in examples]
"""
READS = "-math.log(2) * (len(text) + 1) * (1 if text.removesuffix(' !').lower() == example.input.text else 2)"
BLIND = "-math.log(2000) * (len(text) + 1)"


def declare(path, fields):
    path.write_text(path.read_text().replace("settings=Config", f"settings=Config, {fields}"))


def test_scores_are_those_of_one_output_an_item_averaged_over_the_samples(lab):
    declare(lab.system("coin", generate=f"print(seed, file=open('seeds', 'a')); {COIN}"), "samples=True")
    [board] = nlgbench.run("coin", dev_only=True, metrics="vocabulary").boards
    seeds = list(map(int, Path("seeds").read_text().split()))
    heads = [sum(nlgbench.item_seed(seed, f"dev word{n}") % 2 for n in range(12)) for seed in seeds]
    assert len(set(seeds)) == board.entrants[0].samples == 8 and seeds[0] == 1
    assert board.systems["coin"]["exact"].score == pytest.approx(100 * sum(heads) / 8 / 12)
    # Twelve different words, and "dev".
    assert board.systems["coin"]["vocabulary"].score == pytest.approx(13)


@pytest.mark.parametrize(
    ("fields", "generate", "asked", "samples", "calls"),
    [
        ("samples=True, costly=True", COIN, None, 1, 1),
        ("samples=True, costly=True", COIN, 3, 3, 3),
        ("samples=lambda config: config.rate > 1", COIN, None, 1, 1),
        ("description=''", "return [i.text for i in inputs]", 5, 1, 2),
    ],
)
def test_only_a_cheap_system_that_samples_gets_several_unasked(lab, fields, generate, asked, samples, calls):
    declare(lab.system("mine", generate=generate), fields)
    [board] = nlgbench.run("mine", dev_only=True, samples=asked).boards
    assert (board.entrants[0].samples, lab.calls().count("mine generate")) == (samples, calls)


def test_a_second_sample_that_is_dropped_for_being_the_same_adds_nothing_to_the_tallies(lab):
    path = lab.system("mine", generate="progress.tally('answers cut off', 2); return [i.text for i in inputs]")
    path.write_text(path.read_text().replace("model_dir, config, seed):", "progress):"))
    [board] = nlgbench.run("mine", dev_only=True, samples=3).boards
    assert (board.entrants[0].samples, board.entrants[0].note) == (1, "answers cut off: 2")


def test_likelihoods_give_bits_and_gain_as_worked_by_hand_and_a_blind_system_is_named(lab, capsys):
    generate = "called(f'generate {os.getpid()}'); return [i.text for i in inputs]"
    lab.system("reads", top=LIKELIHOOD.format(READS), generate=generate)
    lab.system("blind", top=LIKELIHOOD.format(BLIND))
    lab.system("mute")
    [board] = nlgbench.run(["reads", "blind", "mute"]).boards
    lengths = [len(text) for example in nlgbench.export("toy", "test") for text in example.references]
    symbols = sum(lengths) + len(lengths)
    scores = {name: (row["bits"].score, row["input_gain"].score) for name, row in board.systems.items()}
    assert scores["reads"] == pytest.approx((symbols / sum(lengths), math.log(2) * symbols / len(lengths)))
    assert scores["blind"] == (pytest.approx(math.log2(2000) * symbols / sum(lengths)), 0)
    assert scores["mute"] == scores["human"] == (None, None)
    messages = capsys.readouterr().err
    assert "blind on toy shows no sign of learning" in messages and "reads on toy shows no" not in messages
    processes = {tuple(call.split()[1:]) for call in lab.calls() if call.startswith("reads") and call[-1].isdigit()}
    assert len(processes) == len({pid for _, pid in processes} - {str(os.getpid())}) == 2


def test_a_large_sets_likelihoods_are_of_a_sample_of_references_that_a_trial_on_few_items_keeps(empty_lab):
    nlgbench.prepare("shout", name="toy", size=2049)  # so each item gets one of its two references
    logged = f"(print(text, file=open('scored', 'a')) or {BLIND})"
    empty_lab.system("blind", top=LIKELIHOOD.format(logged))
    [board] = nlgbench.run("blind", dev_only=True).boards
    scored = set(Path("scored").read_text().splitlines())
    assert len(scored) == len({text.removesuffix(" !") for text in scored}) == 2049
    assert 900 < sum(text.endswith("!") for text in scored) < 1150
    characters = sum(map(len, scored))
    assert board.systems["blind"]["bits"].score == pytest.approx(math.log2(2000) * (1 + 2049 / characters))
    empty_lab.system("other")
    assert nlgbench.run("other", items=5).boards[0].systems["blind"]["bits"].score > math.log2(2000)


def test_outputs_that_the_swap_test_repeats_are_measured_once(lab):
    task = Path("task.py")
    task.write_text(task.read_text().replace("return 100.0", "print(output, file=open('seen', 'a')); return 100.0"))
    lab.system("deaf", generate="return [f'about {i.id}' for i in inputs]")
    [board] = nlgbench.run("deaf", dev_only=True, swap=True).boards
    assert Path("seen").read_text().splitlines().count("about dev word0") == 1
    assert [(drop.system, drop.drop) for drop in board.swap] == [("deaf", 0)]


def test_finished_rows_are_scored_while_the_last_run_leaves_a_core_idle(lab, monkeypatch):
    monkeypatch.setattr("nlgbench.runs.bench.cores", lambda: 2)
    lab.system("quick")
    lab.system("slow", train="while not list(Path('runs').rglob('counts/*/*.npy')): time.sleep(0.05)")
    outcome = nlgbench.run(["quick", "slow"], dev_only=True, timeout=60)
    assert not outcome.failures and lab.score("quick", "dev") == lab.score("slow", "dev") == 100


def test_a_likelihood_that_fails_leaves_the_row_on_the_board(lab):
    lab.system("mine", top=LIKELIHOOD.format("3.0"))
    assert "change its sign" in nlgbench.run("mine").failures[0].reason
    assert lab.score("mine") == 100 and "bits" not in lab.board().systems["mine"]


@pytest.mark.parametrize(
    ("value", "problem"),
    [
        (BLIND, ""),
        ("-4.0 * len(text.split())", "too high for a distribution over strings"),
        ("-1.0", "which is over 1"),
        (f"{BLIND} - len(examples)", "change with the batch"),
    ],
)
def test_check_finds_probabilities_that_cannot_be(empty_lab, value, problem):
    empty_lab.system("mine", top=LIKELIHOOD.format(value))
    problems = "".join(finding.message for finding in nlgbench.check("mine") if not finding.passed)
    assert problem in problems and bool(problems) == bool(problem)


def test_an_output_past_the_limit_is_cut_and_counted_with_the_row(lab):
    lab.system("mine", generate="return ['a ' * 50_000] + [i.text.upper() for i in inputs[1:]]")
    [results] = nlgbench.run("mine").results
    assert len(results.items("test").outputs["mine"][0]) == 20_000
    assert lab.note("mine") == "outputs cut to 20,000 characters: 1" and lab.score("mine") == pytest.approx(1100 / 12)


def test_a_small_model_gets_one_thread_and_a_large_one_all(lab, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr("nlgbench.runs.local.cores", lambda: 6)
    lab.system("mine", train="called('threads ' + os.environ['OMP_NUM_THREADS'])")
    for arguments, threads in [({}, 1), ({"preset": "paper"}, 6), ({"threads": 3, "force": True}, 3)]:
        nlgbench.run("mine", dev_only=True, **arguments)
        assert f"mine threads {threads}" in lab.calls()
