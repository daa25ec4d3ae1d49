import math

import pytest

from tickboard import InvalidArgument
from tickboard.play.statistics import wilson_interval, win_rate


@pytest.mark.parametrize(("wins", "games"), [(1, 29), (81, 263), (15, 148), (7.5, 10)])
def test_the_ends_are_where_the_score_test_just_rejects(wins, games):
    for end in wilson_interval(wins, games):
        score = abs(wins / games - end) / math.sqrt(end * (1 - end) / games)
        assert score == pytest.approx(1.959964)


@pytest.mark.parametrize("truth", [0.03, 0.3, 0.5, 0.9])
def test_it_covers_the_true_rate_about_as_often_as_it_says(truth):
    games, covered = 200, 0
    for wins in range(games + 1):
        low, high = wilson_interval(wins, games)
        chance = math.comb(games, wins) * truth**wins * (1 - truth) ** (games - wins)
        covered += chance * (low <= truth <= high)
    assert covered == pytest.approx(0.95, abs=0.015)


def test_the_extremes():
    assert wilson_interval(0, 0) == (0, 1)
    assert wilson_interval(0, 20) == (0, pytest.approx(0.16113, abs=1e-5))
    assert wilson_interval(20, 20) == (pytest.approx(0.83887, abs=1e-5), 1)
    assert wilson_interval(5, 10, 0.99)[0] < wilson_interval(5, 10, 0.5)[0]


@pytest.mark.parametrize("arguments", [(3, 2), (-1, 2), (1, 2, 1), (1, 2, 0), (math.nan, 2)])
def test_impossible_counts_are_refused(arguments):
    with pytest.raises(InvalidArgument):
        wilson_interval(*arguments)


def test_a_rate_prints_with_its_interval():
    assert str(win_rate(50, 100)) == "50.0% (40.4% to 59.6%)"
    assert (win_rate(0, 0).rate, str(win_rate(0, 0))) == (None, "-")
