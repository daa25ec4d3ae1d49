"""Rates and means, and how sure we can be of them."""

import math
from collections.abc import Sequence
from statistics import NormalDist

from msgspec import Struct

from tickboard.core.checks import quoted
from tickboard.core.errors import InvalidArgument

CONFIDENCE = 0.95


def wilson_interval(
    successes: float, trials: int, confidence: float = CONFIDENCE
) -> tuple[float, float]:
    """The true rates that agree with a count. It holds up with few trials, and near 0 and 1.

    `successes` may count a draw as a half, which makes the interval a little wider than need be.
    """
    if not 0 <= successes <= trials:
        raise InvalidArgument(f"there can't be {quoted(successes)} successes in {trials} trials")
    if not 0 < confidence < 1:
        raise InvalidArgument(f"the confidence must be between 0 and 1, not {quoted(confidence)}")
    if trials == 0:
        return 0.0, 1.0
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    centre = (successes + z * z / 2) / (trials + z * z)
    reach = z * math.sqrt(successes * (trials - successes) / trials + z * z / 4) / (trials + z * z)
    return centre - reach if successes else 0.0, centre + reach if successes < trials else 1.0


def mean_with_interval(
    groups: Sequence[Sequence[float]],
) -> tuple[float | None, float | None, float | None]:
    """The mean of all values, and its 95% interval. Only the groups need be independent."""
    if not (count := sum(map(len, groups))):
        return None, None, None
    mean = math.fsum(value for group in groups for value in group) / count
    if (freedom := len(groups) - 1) == 0:
        return mean, None, None
    squares = math.fsum((math.fsum(group) - mean * len(group)) ** 2 for group in groups)
    reach = _student(freedom) * math.sqrt(squares * len(groups) / freedom) / count
    return mean, mean - reach, mean + reach


def _student(freedom: int) -> float:
    """The quantile of Student's t: exact for 1 and 2, and then within 1% by Fisher's series."""
    if freedom == 1:
        return math.tan(math.pi * CONFIDENCE / 2)
    if freedom == 2:
        return CONFIDENCE * math.sqrt(2 / (1 - CONFIDENCE**2))
    z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
    )
    return z + math.fsum(term / freedom**power for power, term in enumerate(terms, 1))


class WinRate(Struct, frozen=True):
    """Wins in some games, with the 95% interval of their rate. Without games the rate is None."""

    wins: int
    games: int
    rate: float | None
    low: float
    high: float

    def __str__(self) -> str:
        return "-" if self.rate is None else f"{self.rate:.1%} ({self.low:.1%} to {self.high:.1%})"


def win_rate(wins: int, games: int) -> WinRate:
    return WinRate(wins, games, wins / games if games else None, *wilson_interval(wins, games))
