"""Deterministic game simulation for Python, at native speed."""

import importlib
from typing import TYPE_CHECKING, Any

from tickboard.compiler.errors import RuleError
from tickboard.core.errors import (
    FormatError,
    IllegalAction,
    InvalidArgument,
    TickboardError,
    TickboardWarning,
)
from tickboard.core.interfaces import Bot, Game, GameInfo, Simulation, Symmetry
from tickboard.core.most import Most
from tickboard.core.registry import games, register
from tickboard.core.replay import Recorder, Replay, Verdict
from tickboard.core.rng import Rng
from tickboard.core.saves import from_bytes, load
from tickboard.play.bots import bot
from tickboard.play.plain.games import PlainGame, PlainSimulation
from tickboard.play.running import run

if TYPE_CHECKING:
    from tickboard._typed import new
    from tickboard.core.kernel import kernel
else:
    from tickboard.core.registry import new

__version__ = "0.1.0"

_PARTS = ("beach", "world", "othello", "sokoban", "cards", "lab", "net", "testing")

__all__ = [
    "Bot",
    "FormatError",
    "Game",
    "GameInfo",
    "IllegalAction",
    "InvalidArgument",
    "Most",
    "PlainGame",
    "PlainSimulation",
    "Recorder",
    "Replay",
    "Rng",
    "RuleError",
    "Simulation",
    "Symmetry",
    "TickboardError",
    "TickboardWarning",
    "Verdict",
    "bot",
    "from_bytes",
    "games",
    "kernel",
    "load",
    "new",
    "register",
    "run",
]


def __getattr__(name: str) -> Any:
    # Numba takes half a second to import, which only those who compile should pay.
    if name == "kernel":
        from tickboard.core.kernel import kernel

        return kernel
    if name in _PARTS:
        return importlib.import_module(f"tickboard.{name}")
    raise AttributeError(f"module 'tickboard' has no attribute {name!r}")
