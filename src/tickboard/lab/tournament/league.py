"""Which games a match is to have, given those that its file holds.

A file begins as one `Schedule` of its founders, under a digest that names them. Once other bots
join, or in a gauntlet, games go under a digest that names no bot. Each lineup then has its own run
of seeds, and a game takes the lowest number that is free.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

import msgspec
from xxhash import xxh3_64_hexdigest

from tickboard.core.checks import quoted
from tickboard.core.errors import FormatError
from tickboard.core.interfaces import Game
from tickboard.lab.tournament.results import GameResult
from tickboard.lab.tournament.schedule import Schedule

_LATER_SEEDS = 2**40
"""Keeps later games clear of the founders' seeds."""


class Pairing(NamedTuple):
    """A game that is to be played."""

    match: str
    number: int
    seed: int
    bots: list[str]


class League:
    def __init__(
        self, game: Game, names: list[str], gauntlet: list[str], seed: int, limits: Sequence[Any]
    ) -> None:
        self.names, self._seats, self._seed, self._limits = names, game.seats, seed, limits
        self._rules = msgspec.json.encode(
            (game.info.name, game.info.rules_version, game.options), order="sorted"
        )
        self._is_gauntlet = bool(gauntlet) and game.seats > 1
        # Sorted, so that the order in which the bots are given doesn't matter to later games.
        self._members = sorted(names)
        challengers = [self._members.index(name) for name in gauntlet if self._is_gauntlet]
        self._later = Schedule(len(names), game.seats, seed, challengers)
        self._open_digest = self._digest([])
        self._found(names)
        self._has_grown = self._is_gauntlet

    @property
    def round_size(self) -> int:
        return self._later.round_size

    def survey(self, results: Sequence[GameResult]) -> Callable[[GameResult], None]:
        """Work out who founded a file, and give the check for each of its results."""
        early = [result for result in results if result.match != self._open_digest]
        self._has_grown |= len(early) < len(results)
        if early and early[0].match != self._founders_digest:
            seen = {name for result in early for name in result.bots}
            guesses = [[name for name in self.names if name in seen]]
            guesses += [self.names[:size] for size in range(1, len(self.names))]
            for founders in filter(None, guesses):
                if self._digest(founders) == early[0].match:
                    self._found(founders)
                    self._has_grown = True
                    break
        return self._check

    def pairings(self, games: int, known: Mapping[int, GameResult]) -> list[Pairing]:
        """All that the report is to cover, in order, whether played or not."""
        if not self._has_grown:
            return [self._founders_pairing(number) for number in range(1, games + 1)]
        played = [Pairing(r.match, r.number, r.seed, r.bots) for r in known.values()]
        early = [pairing for pairing in played if pairing.match != self._open_digest]
        first_free = 1 + max((pairing.number for pairing in early), default=0)
        free = (number for number in count(first_free) if number not in known)
        have = {(pairing.seed, *pairing.bots) for pairing in played}
        due = (each for each in self._later_games(games, early) if (each[0], *each[1]) not in have)
        added = [Pairing(self._open_digest, next(free), seed, bots) for seed, bots in due]
        return sorted(played + added, key=lambda pairing: pairing.number)

    def _later_games(self, games: int, early: list[Pairing]) -> Iterator[tuple[int, list[str]]]:
        """Those of a new match of this size, less as many as the founders' lineups have had."""
        schedule, had = self._later, Counter(frozenset(pairing.bots) for pairing in early)
        for number in range(1, games + 1):
            bots = [self._members[index] for index in schedule.fixture(number).bots]
            turn = schedule.round_of(number)
            if self._seats == 1:  # a newcomer must have the others' seeds, to be compared
                yield schedule.first_seed + turn, bots
            elif turn >= had[frozenset(bots)] // schedule.set_size:
                yield schedule.first_seed + _LATER_SEEDS + turn, bots

    def _found(self, founders: list[str]) -> None:
        self._founders, self._founders_digest = founders, self._digest(founders)
        self._schedule = Schedule(len(founders), self._seats, self._seed)

    def _founders_pairing(self, number: int) -> Pairing:
        seed, seated = self._schedule.fixture(number)
        return Pairing(self._founders_digest, number, seed, [self._founders[i] for i in seated])

    def _digest(self, names: list[str]) -> str:
        """Of one JSON list. Its start is encoded only once, as options can hold many levels."""
        rest = msgspec.json.encode((names, self._seed, *self._limits))
        return xxh3_64_hexdigest(self._rules[:-1] + b"," + rest[1:])

    def _check(self, result: GameResult) -> None:
        is_later = result.match == self._open_digest
        if not (is_later or result.match == self._founders_digest):
            raise FormatError(
                f"it holds another match, of {quoted(result.game)} with {quoted(result.bots)}; "
                "to resume that, give the same game, options, seed and limits, and its bots in "
                "their order, before any new ones"
            )
        if is_later and (absent := [name for name in result.bots if name not in self._members]):
            raise FormatError(f"it holds games of {quoted(absent[0])}, which is not among the bots")
        fits = is_later or self._founders_pairing(result.number)[2:] == (result.seed, result.bots)
        is_whole = len(result.scores) == len(result.bots) == self._seats
        if not (fits and is_whole and result.forfeit in (None, *result.bots)):
            raise FormatError(f"game {result.number} was altered: it doesn't fit the schedule")
