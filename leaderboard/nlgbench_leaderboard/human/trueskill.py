"""TrueSkill as the E2E challenge ran it (Dušek, Novikova and Rieser 2020, after Sakaguchi, Post and Van Durme 2014)."""

from math import erfc, exp, pi, sqrt
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from nlgbench import Array, compiled

RUNS = 200
SIGMA = 0.5
DRAW_PROBABILITY = 0.25
#: The margin of a draw, over β.
MARGIN = NormalDist().inv_cdf((DRAW_PROBABILITY + 1) / 2) * sqrt(2)

Counts = NDArray[np.int64]


def simulate(wins: Counts, draws: Counts, seed: int) -> Array:
    """Each system's final μ in each run (runs, systems). `wins[a, b]` counts the times that a beat b."""
    played = wins + wins.T + draws
    matches = int(played.sum()) // 2 + 1
    random = np.random.default_rng(seed)
    skills = np.zeros((RUNS, len(wins)))
    for means in skills:
        variances, pulls = np.full(len(wins), SIGMA**2), np.ones((2, len(wins)))
        _play(wins, played, random.random((matches, 2)), SIGMA * matches / 40, means, variances, pulls[0], pulls[1])
    return skills


def rank_ranges(skills: Array) -> list[tuple[int, int]]:
    """Each system's best and worst rank over the runs, less the 2.5% at either end. Equals share their ranks."""
    spare = len(skills) // 40
    best = np.sort(1 + (skills[:, :, None] < skills[:, None, :]).sum(axis=2), axis=0)[spare]
    worst = np.sort((skills[:, :, None] <= skills[:, None, :]).sum(axis=2), axis=0)[-1 - spare]
    return list(zip(best.tolist(), worst.tolist(), strict=True))


@compiled()
def update(means: Array, variances: Array, winner: int, loser: int, drawn: bool, beta: float) -> None:
    """The two-player update of Herbrich, Minka and Graepel (2007), with no dynamics."""
    spread = sqrt(2 * beta**2 + variances[winner] + variances[loser])
    lead, margin = (means[winner] - means[loser]) / spread, MARGIN * beta / spread
    # The difference in performance, less its mean, is a standard normal cut to (low, high), or to above `high`.
    low, high = -margin - lead, margin - lead
    at_low, at_high = exp(-(low**2) / 2) / sqrt(2 * pi), exp(-(high**2) / 2) / sqrt(2 * pi)
    if drawn:
        mass = (erfc(low / sqrt(2)) - erfc(high / sqrt(2))) / 2
        shift = (at_low - at_high) / mass
        shrink = shift**2 + (high * at_high - low * at_low) / mass
    else:
        shift = at_high / (erfc(high / sqrt(2)) / 2)
        shrink = shift * (shift - high)
    for player in (winner, loser):
        means[player] += variances[player] / spread * shift
        variances[player] *= 1 - variances[player] / spread**2 * shrink
        shift = -shift


@compiled()
def _play(
    wins: Counts, played: Counts, luck: Array, beta: float, means: Array, variances: Array, powers: Array, pulls: Array
) -> None:
    """One run. In each match, the system with the highest variance meets one drawn with weight exp(−|Δμ|).

    `luck` has two uniform numbers for each match: for the opponent, and for the result. `powers` holds exp(μ), so
    that each weight is a quotient, and `pulls` is room for the weights' running sum.
    """
    for match in range(len(luck)):
        one = 0
        for system in range(len(means)):
            if variances[system] > variances[one]:
                one = system
        total = 0.0
        for system in range(len(means)):
            if played[one, system]:
                total += min(powers[one], powers[system]) / max(powers[one], powers[system])
            pulls[system] = total
        other = 0
        while pulls[other] <= luck[match, 0] * total:
            other += 1
        result = luck[match, 1] * played[one, other]
        winner, loser = (one, other) if result < wins[one, other] else (other, one)
        update(means, variances, winner, loser, result >= wins[one, other] + wins[other, one], beta)
        powers[one], powers[other] = exp(means[one]), exp(means[other])
