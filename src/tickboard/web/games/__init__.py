"""The tables of each game. Only the modules in here import a game, and only when it is wanted.

A game's module has `show(game, seat)`, the part of its tables' state that a replay has too, and
warm-ups, which between them call every kernel that those use. The first board waits only for the
few that it needs.
"""

import asyncio
import sys
from typing import Any

from tickboard.core.checks import look_up
from tickboard.core.usercode import import_object
from tickboard.web.table import Table
from tickboard.web.workers import Workers

NAMES = ("beach", "othello", "sokoban", "cards", "sand")
WITH_TEXT_REPLAYS = "beach"

_TABLES = {
    "beach": ("beach:Round", "beach:warm_up"),
    "beach-puzzle": ("beach:Puzzle", "beach:warm_up_puzzle"),
    "beach-editor": ("beach_editor:Editor", "beach_editor:warm_up"),
    "othello": ("othello:Othello", "othello:warm_up"),
    "sokoban": ("sokoban:Sokoban", "sokoban:warm_up"),
    "cards": ("cards:Cards", "cards:warm_up"),
    "sand": ("sand:Sandbox", "sand:warm_up"),
}
"""By kind, the class and the warm-up for its first board."""

_FOR_ANY_GAME = {
    "replay": "tickboard.web.playback:Playback",
    "own": f"{__name__}.own.table:OwnTable",
}

_BEACH_TICK = f"{__name__}.beach:warm_up_play"
"""It takes longest, and shares little with the board's kernels, so it compiles beside them."""

_AHEAD = (
    "beach:warm_up",
    "beach:warm_up_bots",
    *(warm_up for _, warm_up in _TABLES.values()),
    "othello:warm_up_engine",
    "cards:warm_up_play",
    "sokoban:warm_up_analysis",
    "sokoban:warm_up_deadlocks",
    "beach:warm_up_arenas",
    "beach:warm_up_solver",
    "sokoban:warm_up_solver",
)


def warm_ups_of(name: str) -> list[str]:
    every = _BEACH_TICK, *(f"{__name__}.{warm_up}" for warm_up in _AHEAD)
    return [warm_up for warm_up in every if warm_up.startswith(f"{__name__}.{name}")]


async def module(name: str, workers: Workers) -> Any:
    """A game's module, with the kernels for `show` loaded."""
    await workers.compiler.warm(f"{__name__}.{name}:warm_up")
    return sys.modules[f"{__name__}.{name}"]


async def table_type(kind: str, workers: Workers) -> type[Table]:
    """It may have no kernels yet."""
    specs = {name: f"{__name__}.{spec}" for name, (spec, _) in _TABLES.items()}
    spec = look_up("kind of table", kind, specs | _FOR_ANY_GAME)
    found: type[Table] = await workers.chore(import_object, spec)
    return found


async def ready_table_type(kind: str, workers: Workers) -> type[Table]:
    """It can show its first board."""
    if kind in ("beach", "beach-puzzle"):
        workers.compiler.start(_BEACH_TICK)
    if kind in _TABLES:
        await workers.compiler.warm(f"{__name__}.{_TABLES[kind][1]}")
    return await table_type(kind, workers)


async def warm_all(workers: Workers) -> None:
    """Get the games ready one by one, while the player is still choosing."""

    async def in_turn() -> None:
        for warm_up in _AHEAD:
            await workers.compiler.warm_ahead(f"{__name__}.{warm_up}")

    await asyncio.gather(in_turn(), workers.compiler.warm_ahead(_BEACH_TICK))
