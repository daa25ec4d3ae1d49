"""Othello behind the interface that replays, bots, batches and the browser know."""

from __future__ import annotations

import struct
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
from xxhash import xxh3_64_intdigest

from tickboard.core.checks import check_seed, check_type, quoted
from tickboard.core.compiled import CompiledGame
from tickboard.core.container import as_bytes
from tickboard.core.errors import FilePath, FormatError, IllegalAction, InvalidArgument
from tickboard.core.interfaces import Bot, GameInfo, Snapshot, Symmetry, snapshot_data
from tickboard.core.records import Bytes
from tickboard.othello import notation, positions
from tickboard.othello.bitboard import POSITIONS, squares_in, squares_in_bytes
from tickboard.othello.errors import IllegalMove
from tickboard.othello.formats.files import read_game
from tickboard.othello.game import LEGAL, OVER, TURN, Game, Seated
from tickboard.othello.levels import BOTS
from tickboard.othello.rules import NO_MOVE, PASS, SQUARES
from tickboard.othello.state import BLACK, KERNELS, WHITE, act, new_state, read_state

if TYPE_CHECKING:
    from PIL.Image import Image

_History: TypeAlias = "tuple[bytes, _History] | None"
"""Earlier states, latest first. Clones share it, as it never changes."""

_HASHED = slice(TURN + 1)
"""The discs and the turn: two routes to one position hash alike."""
_SAVED = struct.Struct("<QQBBB")
"""Black's discs, White's, the seat to move, the last action (65 for none), and the ticks."""


class OthelloGame(CompiledGame, Seated):
    """Seat 0 is Black. Actions 0 to 63 are the squares a1, b1, ... h8, and 64 is a forced pass.

    It starts from the standard opening or from `position`, 64 squares and the side to move as in
    OBF, and after the transcript `moves` if there is one. With `file` it starts where game or
    position number `level` of that file ends. Othello has no chance, so `seed` changes nothing.
    """

    info = GameInfo(
        "othello",
        "Othello, with an engine and an exact solver",
        num_actions=SQUARES + 1,
        observation_shape=(3, 8, 8),
        observation_range=(0, 1),
    )
    _kernels = KERNELS

    def __init__(
        self,
        seed: int = 0,
        position: str | None = None,
        moves: str = "",
        file: FilePath | None = None,
        level: int | None = None,
    ) -> None:
        check_seed(seed)
        opening = _opening(position, file, level)
        notation.play_actions(opening, notation.parse_moves(moves))
        self._game = Game.from_state(opening.board(), opening.current_turn)
        self._tables = self._game._state.copy()
        self._setup = self._tables.tobytes()
        self._history: _History = None

    @property
    def seats(self) -> int:
        """Two: Black, and then White."""
        return 2

    @property
    def ticks(self) -> int:
        """How many moves and passes have been played."""
        return self._game._fields().ticks

    @property
    def options(self) -> dict[str, Any]:
        """The starting position, unless it is the usual one."""
        opening = Game._holding(self._tables)
        return {} if opening == Game() else {"position": positions.format_position(opening)}

    def position(self) -> Game:
        """A copy of the board and turn, for the engine and the bitboard API."""
        return self._game.clone()

    def to_act(self) -> list[int]:
        """The seat to move, or none once the game is over."""
        state = self._game._state.tobytes()
        return [] if state[OVER] else [state[TURN]]

    def is_over(self) -> bool:
        """Whether neither side can move."""
        return self._game._state.tobytes()[OVER] != 0

    def legal_actions(self, seat: int) -> list[int]:
        """The seat's squares in ascending order, `[PASS]` if it must pass, or `[]` out of turn."""
        state = self._game._state.tobytes()
        if type(seat) is not int or seat != state[TURN]:
            seat = self._check_seat(seat)
        if seat != state[TURN] or state[OVER]:
            return []
        return squares_in_bytes(state[LEGAL]) or [PASS]

    def tick(self, actions: Sequence[int | None] = ()) -> None:
        """Play the action of the seat to move. An illegal one raises, and changes nothing."""
        buffer = self._game._state
        before = buffer.tobytes()
        match actions:  # the usual shapes need no more checks than the kernel makes
            case [action, None] | [action] if before[TURN] == BLACK:
                pass
            case [None, action] if before[TURN] == WHITE:
                pass
            case _:
                action = None
        if type(action) is not int or not 0 <= action <= PASS:
            action = self._moves(actions).get(before[TURN])
            if action is None:
                return
        try:
            if not act(buffer, action):
                self._moves(actions)
                raise IllegalMove(notation.why_illegal(self._game, action))
            self._history = before, self._history
        except KeyboardInterrupt:  # the history must not lack a move that the board has
            buffer.data[:] = before
            raise

    def can_undo(self) -> bool:
        """Whether there is a tick for `undo` to take back."""
        return self._history is not None

    def undo(self) -> None:
        """Take back the last tick, be it a move or a pass."""
        if self._history is None:
            raise IllegalAction("there is no move to undo")
        self._game._state.data[:], self._history = self._history

    def history(self) -> list[int]:
        """The actions that `undo` can take back, in the order played."""
        actions, state, earlier = [], self._game._state.tobytes(), self._history
        while earlier is not None:
            actions.append(read_state(state).last)
            state, earlier = earlier
        return actions[::-1]

    def scores(self) -> list[int]:
        """Each side's discs. At the end the winner gets the empty squares; a tie shares them."""
        if not self.is_over():
            return [discs.bit_count() for discs in self._game._fields().discs]
        black = (SQUARES + self._game.margin()) // 2
        return [black, SQUARES - black]

    def rewards(self) -> list[float]:
        """Once the game is over, 1 for the winner and -1 for the loser; otherwise 0 each."""
        won = np.sign(self._game.margin()) if self.is_over() and self.ticks else 0
        return [float(won), float(-won)]

    def symmetries(self) -> list[Symmetry]:
        """The board's four turns, and then those of its mirror image."""
        return [_symmetry(turns, mirrored) for mirrored in (False, True) for turns in range(4)]

    def view(self, seat: int | None = None) -> dict[str, Any]:
        """The board, turn, legal actions and scores, ready for JSON. Nothing is hidden."""
        self._check_viewer(seat)
        state, winner = self._game._fields(), self._game.status().winner
        return {
            "ticks": state.ticks,
            "board": positions.format_cells(self._game),
            "turn": None if state.over else state.turn,
            "legal": [] if state.over else squares_in(state.legal) or [PASS],
            "last": None if state.last == NO_MOVE else state.last,
            "discs": [discs.bit_count() for discs in state.discs],
            "scores": self.scores(),
            "over": bool(state.over),
            "winner": None if winner is None else winner.value,
        }

    def picture(self, seat: int | None = None) -> Image:
        """The board as a Pillow image."""
        from tickboard.othello.picture import draw_board

        return draw_board(self.view(seat))

    def bots(self) -> Mapping[str, Bot]:
        """The engine's levels, by name."""
        return BOTS

    def action_name(self, action: int) -> str:
        """A square's name, such as "f5", or "pass"."""
        return notation.ACTION_NAMES[self._check_action(action)]

    def parse_action(self, name: str) -> int:
        """The action that a square's name or "pass" stands for."""
        try:
            return notation.parse_move(check_type("an action's name", name, str))
        except FormatError as error:
            raise IllegalAction(error.reason) from None

    def state_hash(self) -> int:
        """A 64-bit hash of the discs and the side to move."""
        return xxh3_64_intdigest(self._game._state.tobytes()[_HASHED])

    def snapshot(self) -> object:
        """The present state, for `restore`."""
        return Snapshot(self._setup, self._game._state.tobytes())

    def restore(self, snapshot: Any) -> None:
        """Go back to a snapshot. The undo history is cleared."""
        self._game._state.data[:], self._history = snapshot_data(snapshot, self._setup), None

    def clone(self) -> Self:
        """A copy that can be played on by itself."""
        twin = object.__new__(type(self))
        twin._game, twin._history = self._game.clone(), self._history
        twin._tables, twin._setup = self._tables, self._setup
        return twin

    def dump_state(self) -> bytes:
        """The state as the bytes that a save holds."""
        state = self._game._fields()
        return _SAVED.pack(*state.discs, state.turn, state.last, state.ticks)

    def load_state(self, data: bytes) -> None:
        """Take on a state from `dump_state`. An impossible one raises `FormatError`."""
        if len(data := as_bytes("a state", data)) != _SAVED.size:
            raise FormatError(f"an Othello state has {_SAVED.size} bytes, not {len(data)}")
        black, white, turn, last, ticks = _SAVED.unpack(data)
        if black & white:
            raise FormatError("its state is impossible: a square holds two discs")
        if turn > WHITE or last > NO_MOVE or ticks > 2 * (black | white).bit_count():
            raise FormatError("its state is impossible: the turn, last move or tick is too high")
        if last < SQUARES and not POSITIONS[last] & (black | white):
            raise FormatError("its state is impossible: the last move's square is empty")
        self._adopt(new_state(black, white, turn, last, ticks))

    @property
    def _buffer(self) -> Bytes:
        return self._game._state

    def _adopt(self, buffer: Bytes) -> None:
        self._game, self._history = Game._holding(buffer[: len(self._tables)]), None

    def __str__(self) -> str:
        return str(self._game)


def _symmetry(turns: int, mirrored: bool) -> Symmetry:
    def turn(planes: Any) -> Any:
        return np.rot90(planes[..., ::-1] if mirrored else planes, turns, axes=(-2, -1))

    return Symmetry(turn, lambda policy: np.append(turn(policy[:PASS].reshape(8, 8)), policy[PASS]))


def _opening(position: str | None, file: FilePath | None, level: int | None) -> Game:
    if file is not None:
        if position is not None:
            raise InvalidArgument("give a position or a file, not both")
        return read_game(file, 1 if level is None else level).end()
    if level is not None:
        raise InvalidArgument(
            f"level {quoted(level)} picks a game from a file, but no file was given; "
            "for the engine's strength, choose a bot"
        )
    return Game() if position is None else positions.parse_position(position)
