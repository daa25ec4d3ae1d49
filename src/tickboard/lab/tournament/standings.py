"""From the games of a match to a table of its bots."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, permutations
from statistics import fmean
from typing import NamedTuple

import msgspec
import numpy as np

from tickboard.lab.tournament.results import GameResult
from tickboard.lab.tournament.schedule import Schedule
from tickboard.play.ratings import elo_ratings
from tickboard.play.statistics import win_rate


class Standing(msgspec.Struct, frozen=True, kw_only=True):
    """How one bot did. The `low` and `high` figures bound 95% intervals."""

    bot: str
    games: int
    wins: int
    draws: int
    losses: int
    forfeits: int
    """They are among the losses."""
    win_rate: float | None
    win_rate_low: float
    win_rate_high: float
    elo: float
    elo_low: float
    elo_high: float
    mean_score: float | None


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
    results: Sequence[GameResult], names: Sequence[str], schedule: Schedule
) -> list[Standing]:
    """The best first. `results` are in order."""
    index = {name: place for place, name in enumerate(names)}
    points = [[0.0] * len(names) for _ in names]
    games, wins, draws = Counter[str](), Counter[str](), Counter[str]()
    for contest in _contests(results, schedule):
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
    for name, rating in zip(names, elo_ratings(np.array(points)), strict=True):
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
            mean_score=fmean(scores[name]) if scores[name] else None,
        )
        table.append(standing)
    return sorted(table, key=lambda standing: -standing.elo)


def _contests(results: Iterable[GameResult], schedule: Schedule) -> Iterator[dict[str, Showing]]:
    """The bots to compare: those of one game; or, in a game for one, those that had one seed."""
    contest_of = schedule.set_of if schedule.seats == 1 else int
    for _, together in groupby(results, lambda result: contest_of(result.number)):
        contest: dict[str, Showing] = {}
        for result in together:
            contest |= best_by_bot(result.bots, result.scores, result.forfeit)
        yield contest


def _scores_by_bot(results: Iterable[GameResult]) -> dict[str, list[float]]:
    scores = defaultdict(list)
    for result in results:
        for name, score in zip(result.bots, result.scores, strict=True):
            scores[name].append(score)
    return scores
