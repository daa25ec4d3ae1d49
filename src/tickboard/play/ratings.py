"""Elo ratings from all results at once, so that the order of the games doesn't matter."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tickboard.play.statistics import CONFIDENCE

_ELO_PER_LOGIT = 400 / math.log(10)
_MOST_STEPS = 200
_CLOSE_ENOUGH = 1e-9


class Rating(NamedTuple):
    elo: float
    low: float
    high: float


def elo_ratings(points: NDArray[np.float64], anchor: int | None = None) -> list[Rating]:
    """Ratings that average 0, where `points[a, b]` is what a scored against b: a draw is a half.

    They are the Bradley-Terry model's likeliest, once each player is given one more drawn game,
    shared among its rivals, which keeps a perfect score finite. The 95% intervals come from the
    curvature of the likelihood. With an anchor, both are of the gap to that player.
    """
    count = len(points)
    points = points + (1 - np.eye(count)) / (2 * max(1, count - 1))
    games, strengths = points + points.T, np.zeros(count)
    for _ in range(_MOST_STEPS):  # Newton's method, in steps short enough never to overshoot far
        expected = 1 / (1 + np.exp(strengths - strengths[:, None]))
        weights = games * expected * expected.T
        # Only differences are known, so the matrix is singular until the mean is pinned.
        covariance = np.linalg.inv(np.diag(weights.sum(1)) - weights + 1 / count) - 1 / count
        step = covariance @ (points - games * expected).sum(1)
        strengths += step / max(1, np.abs(step).max())
        if np.abs(step).max() < _CLOSE_ENOUGH:
            break
    variances = np.diag(covariance)
    if anchor is not None:
        strengths = strengths - strengths[anchor]
        variances = variances + variances[anchor] - 2 * covariance[anchor]
    reach = NormalDist().inv_cdf((1 + CONFIDENCE) / 2) * np.sqrt(variances.clip(0))
    table = _ELO_PER_LOGIT * np.stack((strengths, strengths - reach, strengths + reach), axis=1)
    return [Rating(*row) for row in table.tolist()]
