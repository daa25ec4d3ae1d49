"""Othello: bitboards, an exact solver, an engine, and players' files."""

from tickboard.othello.bitboard import Bitboard, Position, Stone
from tickboard.othello.board import Board, BoardDisplay, Format
from tickboard.othello.counting import perft, random_games
from tickboard.othello.errors import (
    ExpectedSingleBit,
    GameError,
    IllegalMove,
    InvalidBoard,
    InvalidNotation,
    OthelloError,
    OutOfRange,
    OverlappingPieces,
    PositionError,
)
from tickboard.othello.game import Game, Status
from tickboard.othello.registered import OthelloGame
from tickboard.othello.rules import PASS

__all__ = [
    "PASS",
    "Bitboard",
    "Board",
    "BoardDisplay",
    "ExpectedSingleBit",
    "Format",
    "Game",
    "GameError",
    "IllegalMove",
    "InvalidBoard",
    "InvalidNotation",
    "OthelloError",
    "OthelloGame",
    "OutOfRange",
    "OverlappingPieces",
    "Position",
    "PositionError",
    "Status",
    "Stone",
    "perft",
    "random_games",
]
