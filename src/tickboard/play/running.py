"""Playing one game through with bots."""

import inspect
import warnings
from collections.abc import Iterator, Sequence
from types import FunctionType
from typing import Any

from tickboard.core.checks import check_int, check_seed
from tickboard.core.errors import InvalidArgument, TickboardWarning
from tickboard.core.interfaces import Bot, Game, Simulation, check_started
from tickboard.core.replay import Recorder
from tickboard.play.bots import bot, freshly_seeded, is_ours


def run(
    game: Simulation | Recorder,
    bots: Sequence[str | Bot] | str = "random",
    *,
    seed: int = 0,
    ticks: int | None = None,
) -> None:
    """Let bots play until the game is over, or for at most `ticks` ticks.

    Bots take the seats in order, and a short list repeats. Pass a `Recorder` to keep a replay.
    """
    simulation = check_started(game.game if isinstance(game, Recorder) else game, "run")
    plan = _checked(simulation, bots, seed, ticks)
    if game is simulation and simulation._play_compiled(*plan):
        return
    must_act = isinstance(simulation, Game) and simulation.info.turn_based
    for actions in _turns(simulation, *plan):
        if must_act and all(action is None for action in actions):
            message = f"play stopped at tick {simulation.ticks}: the bot to act gave no action"
            warnings.warn(message, TickboardWarning, stacklevel=2)
            return
        game.tick(actions)


def bot_turns(
    game: Simulation, bots: Sequence[str | Bot] | str, seed: int, ticks: int | None
) -> Iterator[list[Any]]:
    """The actions for each tick in turn, which the caller plays before asking for the next."""
    return _turns(game, *_checked(game, bots, seed, ticks))


def _checked(
    game: Simulation, bots: Sequence[str | Bot] | str, seed: int, ticks: int | None
) -> tuple[list[Bot], int, int]:
    limit = game.info.default_ticks if ticks is None else check_int("ticks", ticks, 0, 2**62)
    return seat_bots(game, bots), check_seed(seed), limit


def _turns(game: Simulation, players: list[Bot], seed: int, ticks: int) -> Iterator[list[Any]]:
    for _ in range(ticks):
        if game.is_over():
            return
        actions = [None] * game.seats
        for seat in game.to_act() if isinstance(game, Game) else range(game.seats):
            actions[seat] = players[seat](game, seat, seed)
        yield actions


def seat_bots(game: Simulation, bots: Sequence[str | Bot] | str) -> list[Bot]:
    """One bot for each seat. One seed serves them for a whole game."""
    chosen: Sequence[Any] = bots if isinstance(bots, list | tuple) else [bots]
    if not 1 <= len(chosen) <= max(1, game.seats):
        raise InvalidArgument(
            f"{len(chosen)} bots were given, but this {game.info.name} game has {game.seats} seats"
        )
    players = [player if callable(player) else bot(game, player) for player in chosen]
    for player in players:
        if (
            isinstance(player, FunctionType)
            and not is_ours(player)
            and not _takes_three_arguments(player)
        ):
            raise InvalidArgument(f"the bot {player.__name__} must take (game, seat, seed)")
    return [freshly_seeded(players[seat % len(players)]) for seat in range(game.seats)]


def _takes_three_arguments(function: FunctionType) -> bool:
    try:
        inspect.signature(function).bind(None, None, None)
    except TypeError:
        return False
    return True
