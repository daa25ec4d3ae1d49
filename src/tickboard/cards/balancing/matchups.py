"""Many games between two decks, in pieces that can run anywhere and whose tallies add up."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from msgspec import Struct

from tickboard.cards.bots.selfplay import (
    CARD_BITS,
    MAX_ACTIONS,
    OUTCOME,
    play_games,
    watch,
)
from tickboard.cards.decks import Deck
from tickboard.cards.engine.moves import END_TURN
from tickboard.cards.engine.world import Result
from tickboard.cards.game import CardsGame
from tickboard.cards.library import Library, as_library
from tickboard.cards.reports import BalanceReport, CardReport, DeckReport
from tickboard.cards.states.setups import DeckSpec
from tickboard.core.checks import as_spelt, check_int, check_seed, check_type
from tickboard.core.errors import IllegalAction, InvalidArgument
from tickboard.core.interfaces import Bot
from tickboard.core.rng import derive_seed
from tickboard.core.threads import check_threads
from tickboard.play.bots import bot
from tickboard.play.jobs import AnyCluster, run_jobs
from tickboard.play.running import bot_turns
from tickboard.play.statistics import WinRate, win_rate

MAX_GAMES = 10**9
_COMPILED_BOTS = ("random", "greedy")
_OWN_BOTS = (*_COMPILED_BOTS, "planner")

Tally = Counter[tuple[Any, ...]]
"""Games counted by `(seat, circumstance, won)`, and totals by `(name,)`. Add them with `+`."""


class Matchup(Struct, frozen=True):
    """What is to be played. It pickles, and game `n` depends on nothing but it and `n`."""

    decks: tuple[Deck, Deck]
    bots: tuple[str, str]
    library: Library
    seed: int
    players: tuple[str | Bot, ...]
    """The bots, with a user's own as functions, so that their files go along to a cluster."""

    @classmethod
    def of(
        cls,
        decks: tuple[DeckSpec, DeckSpec],
        bots: Sequence[str] | str,
        cards: Library | str | None,
        seed: int,
    ) -> Matchup:
        game = CardsGame(decks=decks, cards=as_library(cards))
        names = [bots] if isinstance(bots, str) else list(bots)
        if len(names) not in (1, 2):
            raise InvalidArgument(f"{len(names)} bots were given for two decks")
        names = [as_spelt(check_type("a bot's name", n, str), _OWN_BOTS) for n in names]
        found = {name: bot(game, name) for name in names}
        players = tuple(found[name] if ":" in name else name for name in names)
        first, second = game._setup.decks
        return cls((first, second), (names[0], names[-1]), game.library, check_seed(seed), players)

    @property
    def _is_compiled(self) -> bool:
        return all(name in _COMPILED_BOTS for name in self.bots)

    @property
    def _is_built_in(self) -> bool:
        return all(name in _OWN_BOTS for name in self.bots)

    @property
    def piece_size(self) -> int:
        """So many games take a moment."""
        return 250 if self._is_compiled else 10 if self._is_built_in else 1

    def compile(self) -> None:
        """So that compiling is not part of the time."""
        self.play(range(int(self._is_built_in)))

    def piece(self, games: range, first: int) -> range:
        return games[first : first + self.piece_size]

    def play_piece(self, games: range, first: int) -> Tally:
        return self.play(self.piece(games, first))

    def play(self, piece: range) -> Tally:
        game = CardsGame(decks=self.decks, cards=self.library)
        names = [list(dict.fromkeys(deck.cards)) for deck in self.decks]
        bits, outcomes = np.zeros(2, CARD_BITS), np.zeros(len(piece), OUTCOME)
        for seat, cards in enumerate(names):
            numbers = list(map(self.library.number, cards))
            bits["of"][seat, numbers] = 1 << np.arange(len(cards), dtype=np.int64)
        outcomes["seed"] = np.fromiter((derive_seed(self.seed, n) for n in piece), np.uint64)
        if self._is_compiled:
            done, greedy_seats = 0, sum((name == "greedy") << n for n, name in enumerate(self.bots))
            while done < len(piece):
                done += play_games(game._tables, bits, greedy_seats, outcomes[done:])
        else:
            for number, seed in enumerate(outcomes["seed"].tolist()):
                self._play_in_python(game.restarted(seed), seed, bits, outcomes[number:])
        return _tally(outcomes, names)

    def _play_in_python(self, game: CardsGame, seed: int, bits: Any, outcomes: Any) -> None:
        for actions in bot_turns(game, self.players, seed, MAX_ACTIONS):
            (seat,), before = game.to_act(), game.clone()
            if actions[seat] is None:
                raise IllegalAction(f"the bot {self.bots[seat]} gave no action on its turn")
            game.tick(actions)
            watch(before._state, bits, int(actions[seat]), outcomes, 0)
        watch(game._state, bits, END_TURN, outcomes, 0)

    def report(self, tally: Tally, seconds: float) -> BalanceReport:
        def rate(seat: int, *circumstance: str) -> WinRate:
            wins = tally[seat, *circumstance, True]
            return win_rate(wins, wins + tally[seat, *circumstance, False])

        def deck_report(seat: int) -> DeckReport:
            deck = self.decks[seat]
            cards = tuple(
                CardReport(name, copies, rate(seat, "drawn", name), rate(seat, "played", name))
                for name, copies in Counter(deck.cards).items()
            )
            rates = rate(seat, "all"), rate(seat, "first"), rate(seat, "second")
            return DeckReport(deck.name, deck.hero_class, self.bots[seat], *rates, cards)

        a, b = deck_report(0), deck_report(1)
        games, wins = a.overall.games, (a.overall.wins, b.overall.wins)
        first = win_rate(a.going_first.wins + b.going_first.wins, sum(wins))
        return BalanceReport(
            games=games,
            wins=wins,
            draws=games - sum(wins),
            seconds=seconds,
            seed=self.seed,
            mean_turns=tally[("turns",)] / games,
            mean_actions=tally[("actions",)] / games,
            first_player=first,
            first_player_advantage=None if first.rate is None else first.rate - 0.5,
            decks=(a, b),
        )


def _tally(outcomes: Any, names: Sequence[Sequence[str]]) -> Tally:
    tally: Tally = Counter({(total,): int(outcomes[total].sum()) for total in ("turns", "actions")})
    for seat, cards in enumerate(names):
        has_won = outcomes["result"] == (Result.P1, Result.P2)[seat].value
        for won in (False, True):
            games = outcomes[has_won == won]
            went_first = int(np.count_nonzero(games["starter"] == seat))
            tally[seat, "all", won] = len(games)
            tally[seat, "first", won] = went_first
            tally[seat, "second", won] = len(games) - went_first
            for how in ("drawn", "played"):
                counts = (games[how][:, seat, None] >> np.arange(len(cards)) & 1).sum(axis=0)
                for name, count in zip(cards, counts.tolist(), strict=True):
                    tally[seat, how, name, won] = count
    return tally


def balance(
    deck_a: DeckSpec,
    deck_b: DeckSpec,
    games: int = 1000,
    *,
    bots: Sequence[str] | str = "greedy",
    cards: Library | str | None = None,
    seed: int = 0,
    threads: int | None = 1,
    cluster: AnyCluster = None,
    progress: Callable[[float], None] | None = None,
) -> BalanceReport:
    """Let bots play two decks against each other, and report the win rates.

    The results are the same for any `threads` or `cluster`, which are as for `lab.match`.
    `progress` is called with the number of games played so far.
    """
    matchup, threads = Matchup.of((deck_a, deck_b), bots, cards, seed), check_threads(threads)
    numbers = range(check_int("games", games, 1, MAX_GAMES))
    total, done = Counter[tuple[Any, ...]](), 0
    if cluster is None:
        matchup.compile()

    def add(first: int, tally: Tally) -> None:
        nonlocal done
        total.update(tally)
        done += len(matchup.piece(numbers, first))
        if progress:
            progress(done)

    began, work = time.perf_counter(), partial(matchup.play_piece, numbers)
    run_jobs(work, numbers[:: matchup.piece_size], add, threads=threads, cluster=cluster)
    return matchup.report(total, time.perf_counter() - began)
