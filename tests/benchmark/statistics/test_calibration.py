"""How often a nominal 5% test fires, in 2,000 seeded trials. Run with -s to see the rates."""

import numpy as np
import pytest
from made_boards import BATCH, TRIALS, fired, metric, trial_board
from scipy.special import log_softmax, softmax

from nlgbench import CountMetric, Input, Likelihoods, Task, TestSet
from nlgbench.metrics.likelihood import Bits, InputGain


def overlap(self, totals):
    """Not a mean of items: like BLEU, the geometric mean of two corpus-level precisions."""
    return 100 * np.sqrt(totals[..., 0] / totals[..., 2] * totals[..., 1] / (totals[..., 2] - totals[..., 3]))


def trials(clusters, *, largest=1, seeds=1, seed_noise=0.0, samples=0, gain=0.0):
    """Each trial's pair. A system's luck on a cluster is shared by its items; a seed's, by all the items.

    With `samples`, each output has luck of its own too, which is most of all the luck.
    """
    random = np.random.default_rng([clusters, largest, seeds, *[samples] * bool(samples)])
    member_of = np.repeat(np.arange(clusters), random.integers(1, largest + 1, clusters))
    items = len(member_of)

    def counts(words, ease):
        luck = random.normal(0, 0.1 if samples else 0.4, (BATCH, 1, clusters))[..., member_of]
        odds = (ease + luck + random.normal(0, seed_noise, (BATCH, seeds, 1)))[None]
        odds = odds + random.normal(0, 0.6, (samples, *odds.shape[1:])) if samples else odds
        chance = 1 / (1 + np.exp(-odds))
        matched = [words * chance, (words - 1) * chance**2]
        matched = [np.round(mean + random.uniform(-1, 1, mean.shape)).mean(axis=0) for mean in matched]
        return np.stack(np.broadcast_arrays(*matched, words, 1.0), axis=-1)

    pairs = []
    for batch in range(TRIALS // BATCH):
        words = random.integers(10, 50, (BATCH, 1, items))
        ease = random.normal(0.5, 0.5, (BATCH, 1, clusters))[..., member_of]
        rows = {"a": counts(words, ease + gain), "b": counts(words, ease)}
        pairs += trial_board(metric(items, base=CountMetric, score=overlap), rows, member_of, batch).pairs
    return pairs


def assert_calibrated(pairs):
    assert 0.035 <= fired([pair.p for pair in pairs]) <= 0.065


@pytest.mark.parametrize(("clusters", "largest"), [(20, 1), (600, 1), (20, 5), (600, 3)])
def test_with_no_real_difference_the_test_fires_about_five_per_cent_of_the_time(clusters, largest):
    assert_calibrated(trials(clusters, largest=largest))


@pytest.mark.parametrize("seed_noise", [0.1, 0.5])
def test_so_it_does_with_three_noisy_seeds(seed_noise):
    assert_calibrated(trials(50, seeds=3, seed_noise=seed_noise))


def test_so_it_does_with_eight_samples():
    assert_calibrated(trials(50, largest=3, samples=8))


@pytest.mark.parametrize(("samples", "seed_noise"), [(1, 0.0), (8, 0.0), (8, 0.03), (8, 0.3)])
def test_so_it_does_with_three_seeds_and_samples(samples, seed_noise):
    assert_calibrated(trials(50, seeds=3, samples=samples, seed_noise=seed_noise))


def test_a_planted_difference_is_found():
    pairs = trials(100, gain=0.25)
    assert fired([pair.p for pair in pairs]) > 0.9
    assert all(pair.a == "a" for pair in pairs if pair.p < 0.05)


def likelihood_trials(metric_class, *, sensitivity, clusters=40, words=200):
    """Boards of two unigram models that are equally good, and whose reactions to a description tell them nothing.

    Each description moves the logits by noise of its own. Products have their own words, and 1 to 15 references.
    """
    random = np.random.default_rng(clusters)
    member_of = np.repeat(np.arange(clusters), random.integers(1, 4, clusters))
    inputs = [Input(str(item), "", {"product": product}) for item, product in enumerate(member_of)]
    task = type("Products", (Task,), {"cluster": lambda self, input: str(input.fields["product"])})()
    partner = np.array([input.fields["product"] for input in task.swap(inputs, 0)])
    ends = np.cumsum(random.integers(1, 6, len(inputs)))
    item_of = np.repeat(np.arange(len(inputs)), np.diff(ends, prepend=0))
    lengths = random.integers(20, 90, len(item_of))
    spans = list(map(slice, [0, *ends], ends))
    counter = metric_class(TestSet(inputs, [["word " * length for length in lengths[span]] for span in spans]))
    zipf = -np.log(np.arange(1, words + 1))

    def counts(texts):
        logits = log_softmax(zipf + random.normal(0, sensitivity, (clusters, words)), axis=1)
        own, swapped = ((texts * logits[products[item_of]]).sum(axis=1).tolist() for products in (member_of, partner))
        found = Likelihoods(counter.test_set.references, [own[s] for s in spans], [swapped[s] for s in spans])
        return [counter.counts_of_likelihoods(found)]

    for batch in range(TRIALS // BATCH):
        topics = softmax(zipf + random.normal(0, 0.5, (clusters, words)), axis=1)
        texts = random.multinomial(lengths, topics[member_of[item_of]])
        yield trial_board(counter, {name: [counts(texts) for _ in range(BATCH)] for name in "ab"}, member_of, batch)


def test_so_it_does_for_bits():
    assert_calibrated([pair for board in likelihood_trials(Bits, sensitivity=0.1) for pair in board.pairs])


@pytest.mark.parametrize(("sensitivity", "least"), [(0.05, 0.035), (0.5, 0.02)])
def test_so_it_does_for_the_gain_of_models_that_react_to_the_input_but_learn_nothing_from_it(sensitivity, least):
    # A description that harms every text lowers its own product's gain and raises its partner's. Resampling does not
    # see that these cancel, so the test is cautious with a model that reacts wildly.
    boards = list(likelihood_trials(InputGain, sensitivity=sensitivity))
    assert least <= fired([pair.p for board in boards for pair in board.pairs]) <= 0.065
    assert least <= fired([cell.p_chance for board in boards for cell in board.systems["a"].values()]) <= 0.065
