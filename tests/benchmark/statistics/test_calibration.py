"""How often a nominal 5% test fires, in 2,000 seeded trials. Run with -s to see the rates."""

import numpy as np
import pytest
from made_boards import metric

from nlgbench import CountMetric
from nlgbench.api.board import Entrant
from nlgbench.statistics import Measured, compare

TRIALS = 2000
#: Trials on one board, each as a metric of its own. Every board has other resamples.
BATCH = 100


def overlap(self, totals):
    """Not a mean of items: like BLEU, the geometric mean of two corpus-level precisions."""
    return 100 * np.sqrt(totals[..., 0] / totals[..., 2] * totals[..., 1] / (totals[..., 2] - totals[..., 3]))


def trials(clusters, *, largest=1, seeds=1, seed_noise=0.0, gain=0.0):
    """Each trial's pair. A system's luck on a cluster is shared by its items; a seed's, by all the items."""
    random = np.random.default_rng([clusters, largest, seeds])
    member_of = np.repeat(np.arange(clusters), random.integers(1, largest + 1, clusters))
    items = len(member_of)
    one = metric(items, base=CountMetric, score=overlap)
    metrics = [type("Trial", (type(one),), {"name": str(trial)})(one.test_set) for trial in range(BATCH)]

    def row(name, words, ease):
        luck = random.normal(0, 0.4, (BATCH, 1, clusters))[..., member_of]
        chance = 1 / (1 + np.exp(-(ease + luck + random.normal(0, seed_noise, (BATCH, seeds, 1)))))
        matched = [words * chance, (words - 1) * chance**2]
        matched = [np.round(mean + random.uniform(-1, 1, mean.shape)) for mean in matched]
        counts = np.stack(np.broadcast_arrays(*matched, words, 1.0), axis=-1)
        return Measured(
            Entrant(name), {metric.name: list(trial) for metric, trial in zip(metrics, counts, strict=True)}
        )

    pairs = []
    for batch in range(TRIALS // BATCH):
        words = random.integers(10, 50, (BATCH, 1, items))
        ease = random.normal(0.5, 0.5, (BATCH, 1, clusters))[..., member_of]
        rows = [row("a", words, ease + gain), row("b", words, ease)]
        pairs += compare(metrics, rows, list(map(str, member_of)), primary="0", seed=batch).pairs
    assert len(pairs) == TRIALS
    return pairs


def fired(pairs):
    rate = np.mean([pair.p < 0.05 for pair in pairs])
    print(f"fired in {rate:.2%}")
    return rate


@pytest.mark.parametrize(("clusters", "largest"), [(20, 1), (600, 1), (20, 5), (600, 3)])
def test_with_no_real_difference_the_test_fires_about_five_per_cent_of_the_time(clusters, largest):
    assert 0.035 <= fired(trials(clusters, largest=largest)) <= 0.065


@pytest.mark.parametrize("seed_noise", [0.1, 0.5])
def test_three_noisy_seeds_do_not_make_it_fire_more(seed_noise):
    assert fired(trials(50, seeds=3, seed_noise=seed_noise)) <= 0.065


def test_a_planted_difference_is_found():
    pairs = trials(100, gain=0.25)
    assert fired(pairs) > 0.9
    assert all(pair.a == "a" for pair in pairs if pair.p < 0.05)
