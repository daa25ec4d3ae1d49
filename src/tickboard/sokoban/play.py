"""Playing one level by hand: moves, undo and redo, routes, and solutions in LURD."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from tickboard.core.checks import check_int, check_type, quoted
from tickboard.core.errors import IllegalAction, InvalidArgument
from tickboard.core.records import Bytes
from tickboard.sokoban.level import Level
from tickboard.sokoban.model import lurd
from tickboard.sokoban.model.layout import Layout
from tickboard.sokoban.model.paths import Grid, Obstacle
from tickboard.sokoban.model.pieces import Boxbox, Goal, Pusher, TileKind
from tickboard.sokoban.model.tessellation import LETTERS, NOWHERE, Direction, Place, neighbours
from tickboard.sokoban.rules.board import CELL, NOBODY, STATE, Outcome
from tickboard.sokoban.rules.levelset import LevelSet
from tickboard.sokoban.solver.foresight import Deadlock, find_deadlock

if TYPE_CHECKING:
    from PIL.Image import Image


class Play:
    """A level in play, forward or in reverse. It may go on past a solved position.

    A refused move raises `IllegalAction` and changes nothing. Cells are given as positions or as
    `(x, y)`, and pieces by their ids.
    """

    _levels: LevelSet
    _state: Bytes
    _done: list[tuple[int, int, bytes]]
    """For each action played: itself, the box it moved, and the header and pushers before it."""
    _undone: list[int]

    def __init__(self, level: Level, *, reverse: bool = False) -> None:
        layout = check_type("the level", level, Level)._layout()
        self._begin(LevelSet([(level, layout)], reverse, allow_blocked=False), 0)

    def _begin(self, levels: LevelSet, seed: int) -> None:
        self._levels, self._done, self._undone = levels, [], []
        self._state = np.empty(levels.state_size, np.uint8)
        levels.kernels.start(self._state, levels.tables, seed)

    @property
    def level(self) -> Level:
        """The level being played."""
        return self._levels.levels[self._index]

    @property
    def reverse(self) -> bool:
        """Whether boxes are pulled from the goals, and not pushed to them."""
        return self._levels.reverse

    @property
    def moves(self) -> int:
        """Walks and pushes together."""
        return int(self._header["moves"])

    @property
    def pushes(self) -> int:
        """Or in reverse play, pulls."""
        return int(self._header["pushes"])

    @property
    def active_pusher(self) -> int:
        """The id of the pusher that moves."""
        return int(self._header["active"]) + 1

    def is_solved(self) -> bool:
        """Whether the position is solved, after at least one push or pull."""
        return int(self._header["outcome"]) == Outcome.SOLVED

    def pushers(self) -> list[Pusher]:
        """Every pusher in id order, where it now stands."""
        point = self.level.size.point
        return [Pusher(n, point(at)) for n, at in enumerate(self._positions()[0], 1)]

    def boxes(self) -> list[Boxbox]:
        """Every box in id order, where it now stands. Decoration stays where it was."""
        analysis, size = self.level.analysis(), self.level.size
        now = dict(zip(self._layout.boxes, self._positions()[1], strict=True))
        moved = {size.point(start): size.point(at) for start, at in now.items()}
        pieces = analysis.goals() if self.reverse else analysis.boxes()
        return [Boxbox(n, moved.get(point, point), tag) for n, point, tag in pieces]

    def goals(self) -> list[Goal]:
        """Every goal in id order. In reverse play they are where the boxes started."""
        analysis = self.level.analysis()
        return [Goal(*piece) for piece in (analysis.boxes() if self.reverse else analysis.goals())]

    def select(self, pusher: int) -> None:
        """Make another pusher the one that moves."""
        self._header["active"] = check_int("the pusher", pusher, 1, len(self._layout.pushers)) - 1

    def move(self, direction: Direction | str, *, pull: bool = False) -> None:
        """Step, and push any box ahead. In reverse play `pull` takes the box behind along."""
        tessellation = self.level.tessellation
        letter = direction.lower() if isinstance(direction, str) else tessellation.letter(direction)
        if letter not in list(tessellation.letters):
            raise InvalidArgument(
                f"{quoted(direction)} is not a move of {tessellation}, "
                f"which has {tessellation.letters}"
            )
        if pull and not self.reverse:
            raise IllegalAction("boxes can be pulled only in reverse play")
        self._step(LETTERS.index(letter), pull)

    def jump(self, to: Place) -> None:
        """In reverse play, put the pusher on any free cell, until the first pull."""
        if not self.reverse:
            raise IllegalAction("a pusher can jump only in reverse play")
        cell = self._levels.cell(self._position_of(to), self.level.size)
        self._perform(self._first_action() + 2 * self._levels.letters + cell)

    def walk_to(self, to: Place) -> str:
        """Walk to a cell by a shortest path that moves no box, and return the moves."""
        here, end = self._pusher_position(), self._position_of(to)
        path = self._grid().walk(here, end, self._obstacles(here))
        if path is None:
            raise IllegalAction(f"the pusher can't walk to {self._named(end)}")
        return self._follow([(column, False) for column in path])

    def push_to(self, box: Place, to: Place) -> str:
        """Take the box on one cell to another in the fewest moves, and return them."""
        here, start, end = self._pusher_position(), self._position_of(box), self._position_of(to)
        if start not in self._positions()[1]:
            raise IllegalAction(f"there is no box to move on {self._named(start)}")
        route = self._grid().box_route(here, start, end, self._obstacles(here, start), self.reverse)
        if route is None:
            raise IllegalAction(f"the box can't be taken to {self._named(end)}")
        return self._follow(route)

    def undo(self) -> bool:
        """Take back the last move, if there is one."""
        if not self._done:
            return False
        (action, box, before), earlier = self._done[-1], self._state.copy()
        earlier[: len(before)] = np.frombuffer(before, np.uint8)
        if box != NOBODY:
            letter = action % self._levels.actions_each % self._levels.letters
            steps = neighbours(self.level.tessellation, self._levels.frame)
            earlier[STATE.itemsize :].view(CELL)[box] = steps[self._cells[box], letter ^ 1]
        end = len(self._undone)
        # In one statement, which Ctrl-C can't divide.
        self._state, self._done[-1:], self._undone[end:] = earlier, [], [action]
        return True

    def can_redo(self) -> bool:
        """Whether there is an undone move to play again."""
        return bool(self._undone)

    def redo(self) -> bool:
        """Play again the last move that was undone, if there is one."""
        if not self._undone:
            return False
        self._perform(self._undone[-1], is_redo=True)
        return True

    def play(self, moves: str, *, strict: bool = True) -> None:
        """Play LURD text, whole or not at all. What follows a `*` is left to `redo`.

        Unless `strict`, forward play works out the pushes and ignores letter case.
        """
        current = None
        with self._all_or_nothing():
            for token in lurd.tokens(lurd.expanded(moves, self.level.tessellation)):
                if token == lurd.CURRENT_POSITION:
                    current = len(self._done)
                else:
                    self._play_token(token, strict)
        while current is not None and len(self._done) > current:
            self.undo()

    def lurd(self) -> str:
        """The moves so far. They start where the history does: at the start, or a `restore`."""
        levels, size, grid = self._levels, self.level.size, self._grid()

        def route(start: int, end: int) -> str:
            return grid.letters_between(levels.position(start, size), levels.position(end, size))

        history = [before for _, _, before in self._done] + [self._state.tobytes()]
        cells = [np.frombuffer(state, CELL, offset=STATE.itemsize) for state in history]
        parts, active = [], 0
        for (action, box, _), (before, after) in zip(self._done, pairwise(cells), strict=True):
            pusher, choice = divmod(action, levels.actions_each)
            if before[pusher] == after[pusher]:  # a blocked step, where those are allowed
                continue
            if pusher != active:
                parts.append(f"{{{route(int(before[active]), int(before[pusher]))}}}")
                active = pusher
            if choice >= 2 * levels.letters:
                parts.append(f"[{route(int(before[pusher]), int(after[pusher]))}]")
            else:
                letter = LETTERS[choice % levels.letters]
                parts.append(letter if box == NOBODY else letter.upper())
        whole = "".join(parts)
        return f"[]{whole}" if self.reverse and not whole.startswith("[") else whole

    def deadlock(self) -> Deadlock | None:
        """Why the position can no longer be solved, if that can be told at once.

        None is no promise that it can.
        """
        return find_deadlock(self._layout, self.reverse, *self._positions())

    def picture(self, seat: int | None = None, *, overlay: bool = False) -> Image:
        """The position; with `overlay`, the static analysis is drawn over it."""
        return self.level._drawn(self._describe(), overlay)

    def __str__(self) -> str:
        level = self.level
        tiles = bytearray(tile & TileKind.WALL for tile in level.tiles)
        for kind, pieces in (
            (TileKind.GOAL, self.goals()),
            (TileKind.PUSHER, self.pushers()),
            (TileKind.BOX, self.boxes()),
        ):
            for piece in pieces:
                at = self._position_of(piece.position)
                tiles[at] = tiles[at] & TileKind.GOAL | kind
        return str(Level(level.size, bytes(tiles), level.tessellation))

    def _describe(self) -> dict[str, Any]:
        view, (pushers, boxes) = self.level._view(), self._positions()
        if self.reverse:
            view["goals"], view["boxes"] = view["boxes"], view["goals"]
        moved = dict(zip(self._layout.boxes, boxes, strict=True))
        for box in view["boxes"]:
            box["position"] = moved.get(box["position"], box["position"])
        return view | {
            "pushers": pushers,
            "active_pusher": self.active_pusher,
            "reverse": self.reverse,
            "moves": self.moves,
            "pushes": self.pushes,
            "solved": self.is_solved(),
        }

    @property
    def _header(self) -> np.void:
        header: np.void = self._state[: STATE.itemsize].view(STATE)[0]
        return header

    @property
    def _cells(self) -> Any:
        return self._state[STATE.itemsize : self._levels.state_size].view(CELL)

    @property
    def _index(self) -> int:
        return int(self._header["level"]) if len(self._levels.levels) > 1 else 0

    @property
    def _layout(self) -> Layout:
        return self._levels.layouts[self._index]

    def _positions(self) -> tuple[list[int], list[int]]:
        """Where the pushers and the boxes stand."""
        layout, position = self._layout, self._levels.position
        pushers = len(layout.pushers)
        cells = self._cells[: pushers + len(layout.boxes)].tolist()
        positions = [position(cell, layout.size) for cell in cells]
        return positions[:pushers], positions[pushers:]

    def _pusher_position(self) -> int:
        if not self._layout.pushers:
            raise IllegalAction("the level has no pusher")
        return self._positions()[0][self.active_pusher - 1]

    def _position_of(self, place: Place) -> int:
        position = self.level.size.position(place)
        if position is None:
            raise IllegalAction(f"{quoted(place)} is off the board")
        return position

    def _named(self, position: int) -> str:
        return str(tuple(self.level.size.point(position)))

    def _grid(self) -> Grid:
        return Grid(self.level.tessellation, self.level.size)

    def _obstacles(self, *moving: int) -> Obstacle:
        pushers, boxes = self._positions()
        free = self._layout.floor - ({*pushers, *boxes} - {*moving})
        return lambda position: position not in free

    def _first_action(self) -> int:
        levels = self._levels
        return (self.active_pusher - 1) * levels.actions_each if levels.most_pushers > 1 else 0

    def _step(self, column: int, pull: bool) -> int:
        return self._perform(self._first_action() + column + pull * self._levels.letters)

    def _perform(self, action: int, is_redo: bool = False) -> int:
        """Play an action, and return the box that it moved, or `NOBODY`."""
        levels, state, done = self._levels, self._state, self._done
        before, count = state.tobytes(), len(done)
        try:
            legal, box = levels.act(state, levels.tables, action)
            if not legal:
                raise IllegalAction(f"the move {levels.action_name(action)!r} is not possible here")
            done.append((action, box, before[: levels.undo_size]))
            del self._undone[-1 if is_redo else 0 :]
        except KeyboardInterrupt:
            state.data[:], done[count:] = before, []
            raise
        return box

    def _follow(self, steps: list[tuple[int, bool]]) -> str:
        with self._all_or_nothing():
            for column, moves_box in steps:
                self._step(column, moves_box and self.reverse)
        return "".join(LETTERS[k].upper() if moves_box else LETTERS[k] for k, moves_box in steps)

    def _play_token(self, token: str, strict: bool) -> None:
        kind = lurd.IllegalMove
        try:
            if len(token) > 1:
                return self._play_group(token)
            capital = token.isupper()
            box = self._step(LETTERS.index(token.lower()), capital and self.reverse)
            if not strict or capital == (box != NOBODY):
                return None
            self.undo()
            kind, reason = lurd.WrongCase, f"{token!r} moves {'no' if capital else 'a'} box"
        except IllegalAction as refusal:
            reason = refusal.reason
        error = kind(f"step {self.moves + 1}: {reason}")
        error.step = self.moves + 1
        raise error

    def _play_group(self, group: str) -> None:
        start = end = self._pusher_position()
        grid = self._grid()
        for letter in group[1:-1]:
            end = grid.step(end, LETTERS.index(letter))
        if end == NOWHERE:
            raise IllegalAction(f"{quoted(group)} leaves the board")
        if group[0] == "[":
            if end != start or not self.reverse:
                self.jump(end)
        elif end in (pushers := self._positions()[0]):
            self.select(pushers.index(end) + 1)
        else:
            raise IllegalAction(f"{quoted(group)} leads to no pusher")

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        state, done, undone = self._state.copy(), len(self._done), self._undone[:]
        try:
            yield
        except (IllegalAction, KeyboardInterrupt):
            self._state, self._done[done:], self._undone = state, [], undone
            raise


class Check(NamedTuple):
    """What `check` found. After a fault, `moves` and `pushes` count those before it."""

    result: Literal["solved", "unsolved", "illegal", "wrong case"]
    moves: int
    pushes: int
    at_step: int | None = None
    reason: str = ""

    def __bool__(self) -> bool:
        return self.result == "solved"


def check(level: Level, moves: str, *, strict: bool = True) -> Check:
    """Judge LURD text after its last move. Text that opens with a jump is a reverse game.

    Unless `strict`, pushes are worked out and letter case is ignored.
    """
    moves = lurd.expanded(moves, check_type("the level", level, Level).tessellation)
    play = Play(level, reverse=lurd.is_reverse(moves))
    try:
        for token in lurd.tokens(moves.replace(lurd.CURRENT_POSITION, "")):
            play._play_token(token, strict)
            play._done.clear()
    except lurd.IllegalMove as error:
        wrong_case = isinstance(error, lurd.WrongCase)
        return Check(
            "wrong case" if wrong_case else "illegal",
            play.moves,
            play.pushes,
            error.step,
            str(error),
        )
    return Check("solved" if play.is_solved() else "unsolved", play.moves, play.pushes)
