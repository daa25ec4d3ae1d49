"""Othello: bitboards, an exact solver, an engine, and players' files."""

from tickboard.othello.analysis import MoveReview, analyse
from tickboard.othello.bitboard import Bitboard, Position, Stone
from tickboard.othello.board import Board, BoardDisplay, Format
from tickboard.othello.book import Book, BookMove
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
from tickboard.othello.formats.files import (
    format_games,
    iter_games,
    parse_games,
    read_game,
    read_games,
    write_games,
)
from tickboard.othello.formats.record import GameRecord
from tickboard.othello.formats.wthor import read_names
from tickboard.othello.game import Game, Status
from tickboard.othello.positions import format_position, parse_position
from tickboard.othello.registered import OthelloGame
from tickboard.othello.rules import PASS
from tickboard.othello.search.book_growth import grow_book
from tickboard.othello.search.engine import Engine, Evaluation, solve

__all__ = [
    "PASS",
    "Bitboard",
    "Board",
    "BoardDisplay",
    "Book",
    "BookMove",
    "Engine",
    "Evaluation",
    "ExpectedSingleBit",
    "Format",
    "Game",
    "GameError",
    "GameRecord",
    "IllegalMove",
    "InvalidBoard",
    "InvalidNotation",
    "MoveReview",
    "OthelloError",
    "OthelloGame",
    "OutOfRange",
    "OverlappingPieces",
    "Position",
    "PositionError",
    "Status",
    "Stone",
    "analyse",
    "format_games",
    "format_position",
    "grow_book",
    "iter_games",
    "parse_games",
    "parse_position",
    "perft",
    "random_games",
    "read_game",
    "read_games",
    "read_names",
    "solve",
    "write_games",
]
