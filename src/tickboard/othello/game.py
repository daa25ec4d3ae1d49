"""A board with a turn, on which every move is checked."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from enum import Enum
from typing import Any

from tickboard.core.checks import check_type, look_up, quoted
from tickboard.core.errors import InvalidArgument
from tickboard.core.records import Bytes
from tickboard.othello import rules
from tickboard.othello.bitboard import STONES, Bitboard, Position, PositionLike, Stone, bitboard_of
from tickboard.othello.board import Board, BoardDisplay, stored_fields
from tickboard.othello.errors import IllegalMove, InvalidBoard, OthelloError, OverlappingPieces
from tickboard.othello.rules import NO_MOVE, PASS
from tickboard.othello.state import BLACK, Fields, act, new_state, offset_of, read_state

TURN, OVER = offset_of("turn"), offset_of("over")
LEGAL = slice(offset_of("legal"), offset_of("legal") + 8)


class Status(Enum):
    """Whether a game is still going on, was drawn, or was won."""

    PROGRESSING = "progressing"
    DRAW = "draw"
    BLACK_WINS = "black wins"
    WHITE_WINS = "white wins"
    Progressing = PROGRESSING
    Draw = DRAW

    @staticmethod
    def win(stone: Stone) -> Status:
        """The status in which that colour has won."""
        black = check_type("the stone", stone, Stone) is Stone.BLACK
        return Status.BLACK_WINS if black else Status.WHITE_WINS

    @staticmethod
    def Win(stone: Stone) -> Status:  # noqa: N802
        """Another name for `win`."""
        return Status.win(stone)

    @property
    def winner(self) -> Stone | None:
        """The colour that won, or None."""
        return next((stone for stone in STONES if self is Status.win(stone)), None)


class Game:
    """A board, the side to move, and whether the last turn was a pass.

    A pass is refused while a move exists, and the game ends as soon as neither side can move.
    Games compare and hash by value.
    """

    __slots__ = ("_state",)
    _state: Bytes

    def __init__(self) -> None:
        self._state = new_state(rules.START_BLACK, rules.START_WHITE, BLACK, NO_MOVE)

    @classmethod
    def new(cls) -> Game:
        """The start of a game, with Black to move."""
        return cls()

    @classmethod
    def default(cls) -> Game:
        """The same as `new`."""
        return cls()

    @classmethod
    def from_state(cls, board: Board, next_player: Stone, passed_last_turn: bool = False) -> Game:
        """A game at any position. Raises `InvalidBoard` if a square holds two discs."""
        if not check_type("the board", board, Board).is_valid():
            raise InvalidBoard from OverlappingPieces()
        turn = check_type("the next player", next_player, Stone).value
        last = PASS if passed_last_turn else NO_MOVE
        return cls._holding(new_state(board._black, board._white, turn, last))

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Game:
        """A game from what `to_dict` gave."""
        discs, player, passed = stored_fields(stored, "board", "next_player", "passed_last_turn")
        try:
            board = Board.from_dict(discs)
        except OthelloError as error:
            raise InvalidBoard from error
        stone = look_up("player", player, {str(stone): stone for stone in STONES})
        return cls.from_state(board, stone, check_type("passed_last_turn", passed, bool))

    def to_dict(self) -> dict[str, Any]:
        """The board, the side to move and the pass flag, ready for JSON."""
        return {
            "board": self.board().to_dict(),
            "next_player": str(self.current_turn),
            "passed_last_turn": self.passed_last_turn(),
        }

    @property
    def current_turn(self) -> Stone:
        """The side to move."""
        return STONES[self._state.tobytes()[TURN]]

    def passed_last_turn(self) -> bool:
        """Whether the last turn was a pass."""
        return self._fields().last == PASS

    def board(self) -> Board:
        """A copy of the board."""
        return Board(*self._fields().discs)

    def moves(self) -> Bitboard:
        """The squares on which the side to move can play."""
        return bitboard_of(int.from_bytes(self._state.tobytes()[LEGAL], "little"))

    def is_legal_move(self, pos: PositionLike) -> bool:
        """Whether the side to move can play on the square."""
        return pos in self.moves()

    def play(self, pos: PositionLike) -> None:
        """Move for the side whose turn it is. Raises `IllegalMove`, and then changes nothing."""
        square = (pos if type(pos) is Position else Position(pos))._index
        if not act(self._state, square):
            raise IllegalMove(f"illegal move: {self._objection(square)}")

    def pass_turn(self) -> None:
        """Raises `IllegalMove` if there is a move, or the game is over."""
        if not act(self._state, PASS):
            raise IllegalMove(f"illegal move: {self._objection(PASS)}")

    def is_over(self) -> bool:
        """Whether neither side can move."""
        return self._state.tobytes()[OVER] != 0

    def status(self) -> Status:
        """Whether the game goes on, or else who won."""
        if not self.is_over():
            return Status.PROGRESSING
        margin = self.margin()
        return Status.win(STONES[margin < 0]) if margin else Status.DRAW

    def margin(self) -> int:
        """Black's discs less White's. Once the game is over, the winner gets the empty squares."""
        black, white = self._fields().discs
        if self.is_over():
            return rules.margin_of(black, white)
        return black.bit_count() - white.bit_count()

    def bits_for(self, stone: Stone) -> Bitboard:
        """The squares that hold that colour's discs."""
        return self.board().bits_for(stone)

    def empty_squares(self) -> Bitboard:
        """The squares that hold no disc."""
        return self.board().empty_squares()

    def stone_at(self, pos: PositionLike) -> Stone | None:
        """The colour on a square, or None if it is empty."""
        return self.board().stone_at(pos)

    def display(self) -> BoardDisplay:
        """The board as it is now, for `print`."""
        return self.board().display()

    def clone(self) -> Game:
        """A copy that can be played on by itself."""
        return self._holding(self._state.copy())

    @classmethod
    def _holding(cls, state: Bytes) -> Game:
        game = object.__new__(cls)
        game._state = state
        return game

    def _fields(self) -> Fields:
        return read_state(self._state.tobytes())

    def _objection(self, action: int) -> str:
        """Why an illegal action is illegal."""
        if self.is_over():
            return "the game is over"
        if action == PASS:
            return f"{self.current_turn} has a move, so may not pass"
        if self.stone_at(square := Position.from_index(action)) is not None:
            return f"{square} is taken"
        return f"{square} flips no {self.current_turn.flip()} disc"

    def _value(self) -> tuple[Board, Stone, bool]:
        return self.board(), self.current_turn, self.passed_last_turn()

    __copy__ = clone

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_state, self._value()

    def __eq__(self, other: object) -> bool:
        return self._value() == other._value() if isinstance(other, Game) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._value())

    def __str__(self) -> str:
        return str(self.display().with_stone(self.current_turn))

    def __repr__(self) -> str:
        board, stone, passed = self._value()
        return f"Game.from_state({board!r}, Stone.{stone.name}, {passed})"


class Seated(ABC):
    """An `OthelloGame`, to the engine and the bots, which lie below that class."""

    @abstractmethod
    def position(self) -> Game:
        """A copy of the board and turn."""

    @abstractmethod
    def legal_actions(self, seat: int) -> list[int]:
        """What the seat may do now, in ascending order."""


def position_of(game: Game | Seated) -> Game:
    if not isinstance(game, Game | Seated):
        raise InvalidArgument(f"expected an othello.Game or an OthelloGame, not {quoted(game)}")
    return game.clone() if isinstance(game, Game) else game.position()
