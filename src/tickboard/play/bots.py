"""Bots by name: those that serve every game, each game's own, and users'."""

import re
import struct
from collections.abc import Callable
from functools import partial
from hashlib import blake2b
from typing import Any

from tickboard.core.checks import U32_MAX, as_spelt, check_seed, look_up, quoted
from tickboard.core.errors import InvalidArgument
from tickboard.core.interfaces import Bot, Game, Simulation
from tickboard.core.registry import GameSpec, new
from tickboard.core.rng import Rng, derive_seed
from tickboard.core.usercode import import_object

_MCTS_WITH_SIMULATIONS = re.compile(r"mcts-([0-9]{1,18})", re.IGNORECASE)


def seed_for_call(seed: int, ticks: int, seat: int) -> int:
    """A seed for one choice, from which a game that has `seed` too can't be worked out.

    It has 32 bits if `seed` fits in them, and otherwise 48, so that it suits the same libraries.
    """
    digest = blake2b(struct.pack("<3Q", seed, ticks, seat), digest_size=4 if seed <= U32_MAX else 6)
    return int.from_bytes(digest.digest(), "little")


def is_ours(player: Bot) -> bool:
    """Our bots make their own seed for each choice, and so can play a whole game compiled."""
    module = getattr(player.func if isinstance(player, partial) else player, "__module__", None)
    return str(module).startswith("tickboard.")


def freshly_seeded(player: Bot) -> Bot:
    """The bot, as one that can be given the same seed for every choice of a game."""
    return player if is_ours(player) else partial(_ask_afresh, player)


def _ask_afresh(player: Bot, game: Simulation, seat: int, seed: int) -> Any:
    return player(game, seat, seed_for_call(seed, game.ticks, seat))


def random_bot(game: Simulation, seat: int, seed: int) -> Any:
    """Any legal action, with equal chance. One seed serves a whole game and every seat."""
    stream = derive_seed(check_seed(seed), game.ticks, game._check_seat(seat))
    return game.random_action(seat, Rng(stream))


def idle_bot(game: Simulation, seat: int, seed: int) -> None:
    """It never acts."""


def mcts_bot(game: Game, seat: int, seed: int) -> int | None:
    """Monte Carlo tree search with random rollouts."""
    return _search(None)(game, seat, seed)


def _search(simulations: int | None) -> Callable[[Game, int, int], int | None]:
    from tickboard.play.search import MCTS  # not before it is needed, as it imports Numba

    return MCTS(simulations)


def bots_of(game: Simulation) -> dict[str, Bot]:
    general: dict[str, Bot] = {"random": random_bot}
    if not game.info.turn_based:
        general["idle"] = idle_bot
    elif isinstance(game, Game):
        general["mcts"] = mcts_bot
    return {**general, **game.bots()}


def bot(game: GameSpec, name: str) -> Bot:
    """A game's bot by name, in any letter case, or your own as `FILE.py:name` or `module:name`.

    `mcts-5000` is the bot `mcts` with 5,000 simulations for each move.
    """
    if isinstance(name, str) and ":" in name:
        found: Bot = import_object(name)
        if not callable(found):
            raise InvalidArgument(f"the bot {quoted(name)} is not a function")
        return found
    bots = bots_of(game if isinstance(game, Simulation) else new(game))
    name = as_spelt(name, bots) if isinstance(name, str) else name
    if (sized := _MCTS_WITH_SIMULATIONS.fullmatch(str(name))) and "mcts" in bots:
        return bots.get(name) or _search(int(sized[1]))
    return look_up("bot", name, bots)
