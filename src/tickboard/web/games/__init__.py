"""The tables of each game. Only the modules in here import a game, and only when it is wanted.

A game's module has `warm_up()`, which calls every kernel that its tables call on the event loop,
and `show(game, seat)`, the part of their state that a replay has too. If it has a solver, it also
has `warm_up_solver()`.
"""

import sys
from contextlib import suppress
from typing import Any

from tickboard.core.checks import look_up
from tickboard.core.registry import import_object
from tickboard.web.table import Table
from tickboard.web.workers import Workers

NAMES = ("beach", "othello", "sokoban", "cards", "sand")
WITH_TEXT_REPLAYS = "beach"

_TABLES = {
    "beach": f"{__name__}.beach:Round",
    "beach-puzzle": f"{__name__}.beach:Puzzle",
    "beach-editor": f"{__name__}.beach_editor:Editor",
    "othello": f"{__name__}.othello:Othello",
    "sokoban": f"{__name__}.sokoban:Sokoban",
    "cards": f"{__name__}.cards:Cards",
    "sand": f"{__name__}.sand:Sandbox",
    "replay": "tickboard.web.playback:Playback",
}


async def module(name: str, workers: Workers) -> Any:
    """A game's module, with its kernels loaded."""
    await workers.warm(f"{__name__}.{name}:warm_up")
    return sys.modules[f"{__name__}.{name}"]


async def table_type(kind: str, workers: Workers) -> type[Table]:
    spec = look_up("kind of table", kind, _TABLES)
    if kind != "replay":
        await workers.warm(f"{spec.partition(':')[0]}:warm_up")
    found: type[Table] = await workers.chore(import_object, spec)
    return found


async def warm_all(workers: Workers) -> None:
    """Get the games ready one by one, while the player is still choosing."""
    for name in NAMES:
        with suppress(Exception):  # whoever opens that game is told
            await module(name, workers)
    for name in NAMES:
        with suppress(Exception):
            if hasattr(await module(name, workers), "warm_up_solver"):
                await workers.warm(f"{__name__}.{name}:warm_up_solver")
