"""`Level`: a starting board with a name and a goal."""

import warnings
from collections.abc import Iterable
from functools import lru_cache
from typing import Self

import numpy as np

from tickboard.beach.board import Board
from tickboard.beach.formats.level_text import (
    MAX_LEVEL_BYTES,
    Header,
    LevelKind,
    read_level,
    write_level,
)
from tickboard.beach.kinds import PUZZLE_TICKS, CapPolicy, Direction, Outcome
from tickboard.beach.rules import edits, kernels
from tickboard.beach.values import Goal, Placement, check_placements
from tickboard.core.checks import check_seed, check_type
from tickboard.core.errors import FilePath, InvalidArgument, TickboardWarning
from tickboard.core.files import read_text, write_file
from tickboard.core.records import Bytes


class Level:
    """It never changes. Get one from `Level.parse`, `Level.load` or `Level.from_board`."""

    def __init__(self, source: str, header: Header, plan: Bytes) -> None:
        self._source, self._header, self._plan = source, header, plan

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read level text. What is accepted but probably a slip gets a `TickboardWarning`."""
        return cls(text, *read_level(check_type("level text", text, str)))

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read a level file."""
        text = read_text(path, MAX_LEVEL_BYTES)
        return cls(text, *read_level(text, path))

    @classmethod
    def from_board(
        cls,
        board: Board,
        name: str,
        posts: int | None = None,
        *,
        kind: LevelKind | None = None,
        goal: Goal | None = None,
        solution: Iterable[tuple[int, int, Direction | str]] = (),
    ) -> Self:
        """A level that starts as `board` stands, without its signposts, timers and progress.

        If `posts` is given for a puzzle, it becomes the board's rule too. Level text can't wall a
        wrapping board's seam, open another board's rim, or face a creature across the rim: those
        get a warning.
        """
        if {"\n", "\r"} & set(check_type("the name", name, str)):
            raise InvalidArgument("a level's name must be one line")
        board = check_type("the board", board, Board).clone()
        kind = kind or ("arena" if board.castle_seats() > 1 else "puzzle")
        if posts is not None and kind == "puzzle":
            board.set_signpost_rule(posts, CapPolicy.REJECT)
        header = Header(
            name=name,
            posts=board.signpost_rule()[0] if posts is None else posts,
            kind=kind,
            seed=board.seed,
            states_rule=True,
            goal=Goal() if goal is None else check_type("the goal", goal, Goal),
            solution=check_placements(solution),
        )
        text = write_level(header, board)
        level = cls(text, *read_level(text, warn=False))
        _warn_of_changes(board, level.board())
        return level

    @property
    def name(self) -> str:
        """The name that the level's text gives it."""
        return self._header.name

    @property
    def posts(self) -> int:
        """How many signposts a puzzle allows."""
        return self._header.posts

    @property
    def kind(self) -> LevelKind:
        """Whether it is a puzzle or an arena."""
        return self._header.kind

    @property
    def seed(self) -> int:
        """The seed that its games start from, unless they are given another."""
        return self._header.seed

    @property
    def goal(self) -> Goal:
        """What wins it, if it is a puzzle."""
        return self._header.goal

    @property
    def solution(self) -> tuple[Placement, ...]:
        """What the level's text offers as a solution, unchecked."""
        return self._header.solution

    def board(self, seed: int | None = None) -> Board:
        """A new board at tick 0, with the level's own seed unless another is given."""
        state, tables = np.empty_like(self._plan), self._tables(1, False)
        kernels.start(state, tables, self.seed if seed is None else check_seed(seed))
        return Board._of(state)

    def outcome(self, board: Board) -> Outcome:
        """Whether this level's goal has been reached on a board, missed, or is still open."""
        state = check_type("the board", board, Board)._buffer
        return Outcome(edits.outcome(state, self.goal.kind.value, self.goal.count))

    def play(self, solution: Iterable[tuple[int, int, Direction | str]] = ()) -> Board:
        """The board once the level is decided, if seat 0 places these signposts at the start."""
        board, placements = self.board(), check_placements(solution)
        if len(placements) > self.posts:
            raise InvalidArgument(f"{len(placements)} signposts are more than {self.posts}")
        for x, y, direction in placements:
            if not board.place_signpost(0, x, y, direction):
                raise InvalidArgument(f"no signpost can be placed at {x},{y}")
        board._advance(self._tables(1, True), PUZZLE_TICKS, ())
        return board

    def to_text(self) -> str:
        """The canonical text."""
        return write_level(self._header, self.board())

    def save(self, path: FilePath) -> None:
        """Write a level file, which `load` reads."""
        write_file(path, self.to_text())

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"<Level {self.name!r}: {self.kind}, {self.posts} posts, goal {self.goal}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Level) and self.to_text() == other.to_text()

    def __hash__(self) -> int:
        return hash(self._header)

    def __reduce__(self) -> tuple[object, ...]:
        return parse_quietly, (self._source,)

    def _tables(self, seats: int, stop_at_goal: bool) -> Bytes:
        return kernels.make_tables(seats, stop_at_goal, self.goal, self._plan)


def _warn_of_changes(given: Board, loaded: Board) -> None:
    changed = []
    if not np.array_equal(given._fields.tiles["walls"], loaded._fields.tiles["walls"]):
        changed.append("the walls of the rim")
    pairs = zip(given.crabs() + given.gulls(), loaded.crabs() + loaded.gulls(), strict=True)
    if given.wrap and any(before.dir != after.dir for before, after in pairs):
        changed.append("the heading of a creature that faces the rim")
    if changed:
        message = f"level text can't keep {' or '.join(changed)} as this board has it"
        warnings.warn(message, TickboardWarning, stacklevel=3)


@lru_cache(maxsize=32)
def parse_quietly(text: str) -> Level:
    """For text that was read before, whose warnings were given then."""
    return Level(text, *read_level(text, warn=False))
