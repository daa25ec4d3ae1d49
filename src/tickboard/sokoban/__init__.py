"""Sokoban on four tilings: files, static analysis, play, a solver, an optimiser and a generator."""

from tickboard.sokoban.analysis import BoardArea, StaticBoardAnalysis
from tickboard.sokoban.formats.files import (
    format_collection,
    parse_collection,
    read_collection,
    starter_pack,
    write_collection,
)
from tickboard.sokoban.game import SokobanGame
from tickboard.sokoban.generator import generate
from tickboard.sokoban.level import Collection, Level, LevelError, SavedGame
from tickboard.sokoban.limits import Solution
from tickboard.sokoban.model.lurd import IllegalMove, WrongCase
from tickboard.sokoban.model.pieces import (
    BoardSyntaxError,
    Boxbox,
    Goal,
    Pusher,
    SokobanPlus,
    TileKind,
)
from tickboard.sokoban.model.tessellation import Direction, Point2D, Size2D, Tessellation
from tickboard.sokoban.optimising import optimise
from tickboard.sokoban.play import Check, Play, check
from tickboard.sokoban.solver.foresight import Deadlock
from tickboard.sokoban.solving import solve

__all__ = [
    "BoardArea",
    "BoardSyntaxError",
    "Boxbox",
    "Check",
    "Collection",
    "Deadlock",
    "Direction",
    "Goal",
    "IllegalMove",
    "Level",
    "LevelError",
    "Play",
    "Point2D",
    "Pusher",
    "SavedGame",
    "Size2D",
    "SokobanGame",
    "SokobanPlus",
    "Solution",
    "StaticBoardAnalysis",
    "Tessellation",
    "TileKind",
    "WrongCase",
    "check",
    "format_collection",
    "generate",
    "optimise",
    "parse_collection",
    "read_collection",
    "solve",
    "starter_pack",
    "write_collection",
]
