import numpy as np
import pytest

from nlgbench.boards.packing import pack, unpack
from nlgbench.boards.rounding import rounded


def made_counts(clusters, samples, seed=0):
    random = np.random.default_rng(seed)
    words = random.integers(0, 900, clusters)
    columns = [words / samples, (words - 7) / samples, -3.1 * words * random.random(clusters), np.zeros(clusters)]
    columns += [np.full(clusters, 0.1), 100 + random.normal(0, 1e-3, clusters), random.random(clusters) * 1e-30]
    return np.column_stack([*columns, random.random(clusters) * 1e25 * (words > 450)])


@pytest.mark.parametrize(("clusters", "samples"), [(1, 1), (40, 3), (257, 1), (1500, 3), (1500, 8)])
def test_packed_counts_come_back_as_every_board_rounds_them(clusters, samples):
    arrays = [made_counts(clusters, samples, seed)[:, : 8 - seed] for seed in (0, 0, 3)]
    for given, back in zip(arrays, unpack(pack(arrays, samples), clusters), strict=True):
        np.testing.assert_array_equal(back, rounded(given, samples))


def test_rounding_keeps_totals_whole_numbers_and_the_spread():
    counts = made_counts(1500, 3)
    after = rounded(counts, 3)
    np.testing.assert_allclose(after.sum(axis=0), counts.sum(axis=0), rtol=1e-13)
    np.testing.assert_allclose(after.std(axis=0), counts.std(axis=0), rtol=1e-3)
    np.testing.assert_array_equal(after[:, [0, 1, 3, 4]], counts[:, [0, 1, 3, 4]])
    assert (after[counts == 0] == 0).all() and (after != counts).any()
    np.testing.assert_array_equal(rounded(counts[:256], 3), counts[:256])


def test_an_undefined_count_leaves_its_total_undefined():
    counts = made_counts(300, 1)
    counts[5, 2] = np.nan
    [back] = unpack(pack([counts], 1), 300)
    assert np.isnan(back.sum(axis=0)).tolist() == [column == 2 for column in range(8)]
