"""The beach: a real-time game in which up to six seats steer crabs and gulls with signposts."""

from tickboard.beach.board import Board
from tickboard.beach.campaign import campaign
from tickboard.beach.game import BeachGame
from tickboard.beach.generate.arenas import default_arena, generate_arena
from tickboard.beach.generate.puzzles import generate_puzzle
from tickboard.beach.kinds import (
    CapPolicy,
    CrabKind,
    Direction,
    GoalKind,
    Handedness,
    Outcome,
    Terrain,
    TideEvent,
)
from tickboard.beach.level import Level
from tickboard.beach.replays import parse_replay
from tickboard.beach.solver import Solution, solve
from tickboard.beach.values import Crab, Goal, Gull, Placement, PlayerAction, Signpost, TileKind

__all__ = [
    "BeachGame",
    "Board",
    "CapPolicy",
    "Crab",
    "CrabKind",
    "Direction",
    "Goal",
    "GoalKind",
    "Gull",
    "Handedness",
    "Level",
    "Outcome",
    "Placement",
    "PlayerAction",
    "Signpost",
    "Solution",
    "Terrain",
    "TideEvent",
    "TileKind",
    "campaign",
    "default_arena",
    "generate_arena",
    "generate_puzzle",
    "parse_replay",
    "solve",
]
