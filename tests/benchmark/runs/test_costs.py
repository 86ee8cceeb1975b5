import nlgbench


def test_time_in_which_a_one_thread_training_was_not_running_is_not_its_cost(lab):
    work = "time.sleep(1)\nstart = time.process_time()\nwhile time.process_time() < start + 0.1: pass"
    lab.system("remote", train=work)
    path = lab.system("local", train=work)
    path.write_text(path.read_text().replace("seed, progress):", "seed, progress, device):"))

    nlgbench.run(["local", "remote"], device="cpu", threads=1)

    seconds = {entrant.name: entrant.train_seconds for entrant in lab.board().entrants}
    assert 0.1 <= seconds["local"] < 1 < seconds["remote"]  # one that takes no device may be waiting for another's


def test_a_runs_peak_memory_is_not_that_of_the_program_that_started_it(lab):
    lab.system("light")
    lab.system("heavy", train="held = b'x' * 300_000_000")
    held = b"x" * 300_000_000

    nlgbench.run(["light", "heavy"])

    [results] = nlgbench.leaderboard()
    peaks = {run.name: run.peak_memory_mb for run in results.runs}
    assert peaks["light"] < len(held) / 2**20 < peaks["heavy"]
