"""From the games of a match to a table of its bots."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import permutations
from typing import NamedTuple

import msgspec
import numpy as np

from tickboard.lab.tournament.results import GameResult
from tickboard.play.ratings import elo_ratings
from tickboard.play.statistics import mean_with_interval, win_rate


class Standing(msgspec.Struct, frozen=True, kw_only=True):
    """How one bot did. The `low` and `high` figures bound 95% intervals."""

    bot: str
    games: int
    wins: int
    draws: int
    losses: int
    forfeits: int
    """Games lost by an error, an illegal action or a late move. `losses` includes them."""
    win_rate: float | None
    win_rate_low: float
    win_rate_high: float
    elo: float
    elo_low: float
    elo_high: float
    mean_score: float | None
    mean_score_low: float | None = None
    mean_score_high: float | None = None
    """None until it has played with two seeds."""


class Showing(NamedTuple):
    """What a bot is ranked by in one game. A forfeit is worse than any score."""

    stayed: bool
    score: float


def best_by_bot(
    bots: Sequence[str], scores: Sequence[float], forfeit: str | None
) -> dict[str, Showing]:
    """A bot with several seats counts its best."""
    best: dict[str, Showing] = {}
    for name, score in zip(bots, scores, strict=True):
        showing = Showing(False, 0) if name == forfeit else Showing(True, score)
        best[name] = max(showing, best.get(name, showing))
    return best


def sole_leader(contest: Mapping[str, Showing]) -> str | None:
    top = max(contest.values())
    leaders = [name for name, showing in contest.items() if showing == top]
    return leaders[0] if len(leaders) == 1 < len(contest) else None


def standings(
    results: Sequence[GameResult], names: Sequence[str], anchor: str | None, by_score: bool
) -> list[Standing]:
    """The best first."""
    index = {name: place for place, name in enumerate(names)}
    points = [[0.0] * len(names) for _ in names]
    games, wins, draws = Counter[str](), Counter[str](), Counter[str]()
    for contest in _contests(results):
        winner, top = sole_leader(contest), max(contest.values())
        for name, showing in contest.items():
            games[name] += 1
            wins[name] += name == winner
            draws[name] += winner is None and showing == top and showing.stayed
        # Each bot's comparisons add up to one game, as they are far from independent.
        for (name, own), (rival, other) in permutations(contest.items(), 2):
            share = (own > other) + (own == other) / 2
            points[index[name]][index[rival]] += share / (len(contest) - 1)
    forfeits, scores = Counter(result.forfeit for result in results), _scores_by_bot(results)
    table = []
    ratings = elo_ratings(np.array(points), None if anchor is None else index[anchor])
    for name, rating in zip(names, ratings, strict=True):
        mean, least, most = mean_with_interval(list(scores[name].values()))
        rate = win_rate(wins[name], games[name])
        elo, low, high = (round(figure, 1) + 0.0 for figure in rating)  # and never -0.0
        standing = Standing(
            bot=name,
            games=games[name],
            wins=wins[name],
            draws=draws[name],
            losses=games[name] - wins[name] - draws[name],
            forfeits=forfeits[name],
            win_rate=rate.rate,
            win_rate_low=rate.low,
            win_rate_high=rate.high,
            elo=elo,
            elo_low=low,
            elo_high=high,
            mean_score=mean,
            mean_score_low=least,
            mean_score_high=most,
        )
        table.append(standing)
    return sorted(table, key=_place_by_score if by_score else lambda standing: (-standing.elo,))


def _place_by_score(standing: Standing) -> tuple[float, ...]:
    """A forfeit stops a game before its losses are counted, so it must not pay."""
    if standing.mean_score is None:
        return (math.inf,)
    return standing.forfeits / standing.games, -standing.mean_score


def _contests(results: Iterable[GameResult]) -> Iterator[dict[str, Showing]]:
    """The bots to compare: those of one game; or, in a game for one, those that had one seed."""
    by_seed: dict[int, dict[str, Showing]] = defaultdict(dict)
    for result in results:
        contest = best_by_bot(result.bots, result.scores, result.forfeit)
        if len(result.bots) > 1:
            yield contest
        else:
            by_seed[result.seed] |= contest
    yield from by_seed.values()


def _scores_by_bot(results: Iterable[GameResult]) -> dict[str, dict[int, list[float]]]:
    """And then by seed: games that share one share their luck."""
    scores: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        for name, score in zip(result.bots, result.scores, strict=True):
            scores[name][result.seed].append(score)
    return scores
