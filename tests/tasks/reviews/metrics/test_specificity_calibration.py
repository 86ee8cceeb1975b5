"""How often blind systems are called specific, in 2,000 seeded trials. Run with -s to see the rates."""

import numpy as np
from made_boards import BATCH, TRIALS, fired, trial_board

from nlgbench import Input, TestSet
from nlgbench_tasks.reviews.metrics.specificity import Specificity

WORDS = np.array([f"w{rank}" for rank in range(1, 151)])
ZIPF = 1 / np.arange(1, 151) / np.sum(1 / np.arange(1, 151))


def test_systems_that_ignore_the_input_are_called_specific_or_different_five_per_cent_of_the_time():
    random = np.random.default_rng(0)

    def texts(count, length):
        return [" ".join(words) for words in random.choice(WORDS, (count, length), p=ZIPF).tolist()]

    boards = []
    for batch in range(TRIALS // BATCH):
        # Some descriptions are far closer than others to any text, which is what an interval must not count as noise.
        inputs = [text for text in texts(40, 15) for _ in range(random.integers(1, 3))]
        metric = Specificity(TestSet([Input(text, text, {}) for text in inputs], [["a"]] * len(inputs)))
        systems = {
            name: [
                [np.mean([metric.counts(texts(len(inputs), length)) for _ in range(samples)], axis=0)]
                for _ in range(BATCH)
            ]
            for name, length, samples in (("one sample", 16, 1), ("three samples", 8, 3))
        }
        boards.append(trial_board(metric, systems, inputs, batch))
    for name in systems:
        assert 0.035 <= fired([cell.p_chance for board in boards for cell in board.systems[name].values()]) <= 0.065
    assert 0.035 <= fired([pair.p for board in boards for pair in board.pairs]) <= 0.065
