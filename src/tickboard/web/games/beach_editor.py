"""The beach's level editor. Each edit is made on a real board, and gives a new level."""

import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta, Struct

from tickboard.beach import (
    BeachGame,
    Board,
    CapPolicy,
    CrabKind,
    Direction,
    Goal,
    GoalKind,
    Handedness,
    Level,
    TileKind,
)
from tickboard.beach.generate.arenas import ROUND_TICKS
from tickboard.beach.kinds import MAX_SEATS
from tickboard.core.checks import check_int
from tickboard.core.errors import InvalidArgument, TickboardWarning, reading
from tickboard.core.files import decode_text
from tickboard.web.commands import command
from tickboard.web.games import beach
from tickboard.web.limits import Refusal
from tickboard.web.seating import HUMAN
from tickboard.web.table import Options, Services, State, Table, Upload

Tool = Literal[
    "erase", "wall", "rock", "kelp", "pool", "castle", "spawner", "turnstile", "crab", "gull"
]

_MOST_UNDOS = 200
_MOST_UNDOS_KEPT = 50
_MOST_POSTS = 255
_SPAWNER_PERIOD = 60
_catching_warnings = threading.Lock()  # the filters belong to the whole process
_FIRST_DRAFT = """\
name: My cove
posts: 2
kind: puzzle
rule: reject 2
crab: 0,0 R R common
map:
+-+-+-+-+-+-+-+-+-+
|. . . . . . . . .|
+ + + + + + + + + +
|. . . . . . ~ . .|
+ + + + + + + + + +
|. . # . . . ~ . .|
+ + + + + + + + + +
|. . . . 0 . . . .|
+ + + + + + + + + +
|. . K . . . . . .|
+ + + + + + + + + +
|. . . . . . . . .|
+-+-+-+-+-+-+-+-+-+
"""


def warm_up() -> None:
    board = Board(2, 2)
    board.set_wall(0, 0, Direction.RIGHT, True)
    _put_tile(board, 0, 0, TileKind.KELP)
    board.spawn_gull(1, 1, Direction.UP)
    board.spawn_crab(1, 1, Direction.UP, Handedness.LEFT, CrabKind.COMMON)
    beach.show(BeachGame(level=Level.from_board(board, "warm")), None)


class Draft(NamedTuple):
    level: Level
    text: str
    doubts: list[str]
    """What was accepted in making it, but is probably a slip."""


def _draft(make: Callable[[], Level], text_of: Callable[[Level], str]) -> Draft:
    with _catching_warnings, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", TickboardWarning)
        level = make()
    doubts = [str(each.message) for each in caught if each.category is TickboardWarning]
    return Draft(beach.check_level(level), text_of(level), doubts)


def _read(text: str) -> Draft:
    beach.read_level(text)  # what is too large is refused before it can hold the lock
    return _draft(lambda: Level.parse(text), lambda _: text)


def _with_comments(old: str, new: str) -> str:
    """Each comment stays above its line, or else above one with its key, or else above the map."""
    lines, waiting = new.splitlines(), list[str]()
    keys = [_key_of(line) for line in lines[: lines.index("map:") + 1]]
    above: list[list[str]] = [[] for _ in lines]
    for line in map(str.strip, old.splitlines()):
        if line.startswith("#"):
            waiting.append(line)
        elif line:
            key = _key_of(line) if _key_of(line) in keys else "map"
            above[lines.index(line) if line in lines else keys.index(key)] += waiting
            waiting = []
            if _key_of(line) == "map":
                break
    return "".join(
        f"{x}\n" for notes, line in zip(above, lines, strict=True) for x in (*notes, line)
    )


def _key_of(line: str) -> str:
    return line.partition(":")[0].strip()


class History(Struct):
    text: str
    earlier: list[str]
    later: list[str]


class EditorOptions(Options):
    text: str | None = None
    file: Upload | None = None
    earlier: str | None = None
    """The draft that was open before, for Undo. It stays in its own room too."""


class Editor(Table):
    options_type, progress_type = EditorOptions, History

    def __init__(self, services: Services, players: Sequence[str], options: EditorOptions) -> None:
        super().__init__(services, [HUMAN])
        file = options.file
        with reading(file.name if file else None):
            text = decode_text(file.data) if file else options.text or _FIRST_DRAFT
            self._draft = _read(text)
        self._earlier: deque[str] = deque(filter(None, [options.earlier]), _MOST_UNDOS)
        self._later: list[str] = []

    def summary(self) -> str | None:
        is_new = self._draft.text == _FIRST_DRAFT and not (self._earlier or self._later)
        return None if is_new else self._level.name

    async def progress(self) -> History:
        earlier, later = list(self._earlier)[-_MOST_UNDOS_KEPT:], self._later[-_MOST_UNDOS_KEPT:]
        return History(self._draft.text, earlier, later)

    def resume(self, kept: History) -> None:
        self._draft, self._later = _read(kept.text), kept.later
        self._earlier = deque(kept.earlier, _MOST_UNDOS)

    @property
    def _level(self) -> Level:
        return self._draft.level

    def state(self, seat: int | None) -> State:
        level, text, doubts = self._draft
        return beach.show(BeachGame(level=level), seat) | {
            "text": text,
            "doubts": doubts,
            "allowed": level.posts,
            "hints": level.solution,
            "can_undo": bool(self._earlier),
            "can_redo": bool(self._later),
        }

    def _become(self, draft: Draft) -> None:
        if draft.text != self._draft.text:
            self._earlier.append(self._draft.text)
            self._later = []
        self._draft = draft

    def _rebuild(self, board: Board, **changes: Any) -> None:
        """Any solution is dropped, as it may no longer hold."""
        old = self._level
        header: dict[str, Any] = {
            key: getattr(old, key) for key in ("name", "posts", "kind", "goal")
        }
        text = self._draft.text
        draft = _draft(
            lambda: Level.from_board(board, **header | changes),
            lambda level: _with_comments(text, level.to_text()),
        )
        self._become(draft)

    @contextmanager
    def _editing(self) -> Iterator[Board]:
        yield (board := self._level.board())
        if board.state_hash() != self._level.board().state_hash():
            self._rebuild(board)

    @command
    def paint(
        self,
        seat: int,
        tool: Tool,
        x: int,
        y: int,
        dir: Direction = Direction.RIGHT,
        hand: Handedness = Handedness.RIGHT,
        crab: CrabKind = CrabKind.COMMON,
        owner: Annotated[int, Meta(ge=0, lt=MAX_SEATS)] = 0,
        since: tuple[int, int] | None = None,
    ) -> None:
        """With `since`, a tile is painted all the way from there, as a quick drag skips some."""
        with self._editing() as board:
            if tool == "wall":
                board.set_wall(x, y, dir, not board.wall_at(x, y, dir))
            elif tool == "crab":
                _clear(board, x, y)
                board.spawn_crab(x, y, dir, hand, crab)
            elif tool == "gull":
                _clear(board, x, y)
                board.spawn_gull(x, y, dir)
            else:
                kinds = {
                    "erase": TileKind.SAND,
                    "rock": TileKind.ROCK,
                    "kelp": TileKind.KELP,
                    "pool": TileKind.POOL,
                    "castle": TileKind.castle(owner),
                    "spawner": TileKind.spawner(dir, _SPAWNER_PERIOD),
                    "turnstile": TileKind.turnstile(hand),
                }
                for place in _stroke(board, since or (x, y), (x, y)):
                    _put_tile(board, *place, kinds[tool])
                    if tool == "erase":
                        _clear_walls(board, *place)

    @command
    def configure(
        self,
        seat: int,
        name: Annotated[str, Meta(max_length=200)] | None = None,
        kind: Literal["puzzle", "arena"] | None = None,
        posts: int | None = None,
        goal: GoalKind | None = None,
        count: int | None = None,
        width: int | None = None,
        height: int | None = None,
        wrap: bool | None = None,
    ) -> None:
        """What is not given stays as it is."""
        old = self._level
        board = old.board()
        name = old.name if name is None else name.strip() or "Untitled"
        if all(value is None for value in (kind, posts, goal, count, width, height, wrap)):
            self._rebuild(board, name=name, solution=old.solution)
            return
        kind, wrap = kind or old.kind, board.wrap if wrap is None else wrap
        posts = old.posts if posts is None else check_int("the signposts", posts, 0, _MOST_POSTS)
        width = board.width if width is None else check_int("the width", width, 2, beach.MAX_SIDE)
        height = (
            board.height if height is None else check_int("the height", height, 2, beach.MAX_SIDE)
        )
        goal = old.goal.kind if goal is None else goal
        count = old.goal.count or 1 if count is None else count
        if (width, height) != (board.width, board.height):
            board = _resized(board, width, height)
        if wrap != board.wrap:
            board.set_wrap(wrap)
        is_arena = kind == "arena"
        if kind != old.kind:
            board.set_round_length(ROUND_TICKS if is_arena else None)
            board.set_events_enabled(is_arena)
            board.set_castle_raids(is_arena)
        if (kind, posts) != (old.kind, old.posts):
            board.set_signpost_rule(
                max(posts, is_arena), CapPolicy.EVICT if is_arena else CapPolicy.REJECT
            )
        aim = Goal(goal, count if goal is GoalKind.BANK else 0)
        self._rebuild(board, name=name, kind=kind, posts=posts, goal=aim)

    @command
    async def load(self, seat: int, text: str) -> None:
        self._become(await self.workers.chore(_read, text))

    @command
    def undo(self, seat: int) -> None:
        if self._earlier:
            self._later.append(self._draft.text)
            self._draft = _read(self._earlier.pop())

    @command
    def redo(self, seat: int) -> None:
        if self._later:
            self._earlier.append(self._draft.text)
            self._draft = _read(self._later.pop())

    @command
    async def check(self, seat: int) -> dict[str, Any]:
        """Solve it. The answer goes into the level's text."""
        level = self._level
        if level.kind != "puzzle":
            raise Refusal("only a puzzle can be solved")
        found = await beach.solve_for(self, level)
        if level is not self._level:
            raise Refusal("the level changed while it was being solved")
        self._rebuild(level.board(), solution=found.signposts or ())
        posts, limit = len(found.signposts or ()), self.limits.solver_seconds
        return {"result": found.result, "posts": posts, "limit": limit}


def _stroke(board: Board, start: tuple[int, int], end: tuple[int, int]) -> list[tuple[int, int]]:
    for place in start, end:
        board.index_of(*place)
    dx, dy = end[0] - start[0], end[1] - start[1]
    steps = max(abs(dx), abs(dy), 1)
    shares = (step / steps for step in range(steps + 1))
    return [(round(start[0] + share * dx), round(start[1] + share * dy)) for share in shares]


def _clear(board: Board, x: int, y: int) -> None:
    board.remove_crabs_at(x, y)
    board.remove_gulls_at(x, y)


def _clear_walls(board: Board, x: int, y: int) -> None:
    """Those of the rim stay."""
    inner = {
        Direction.UP: y > 0,
        Direction.RIGHT: x + 1 < board.width,
        Direction.DOWN: y + 1 < board.height,
        Direction.LEFT: x > 0,
    }
    for side in Direction:
        if inner[side]:
            board.set_wall(x, y, side, False)


def _put_tile(board: Board, x: int, y: int, kind: TileKind) -> None:
    _clear(board, x, y)
    board.set_tile(x, y, kind)


def _resized(old: Board, width: int, height: int) -> Board:
    """What no longer fits is left behind, and so is the old rim."""
    board = Board(width, height, old.seed)
    board.set_wrap(old.wrap)
    board.set_signpost_rule(*old.signpost_rule())
    board.set_round_length(old.round_length)
    board.set_gull_period(old.gull_period)
    board.set_events_enabled(old.events_enabled)
    board.set_castle_raids(old.castle_raids)
    for seat, score in enumerate(old.scores()):
        board.set_score(seat, score)
    kept_width, kept_height = min(width, old.width), min(height, old.height)
    for x, y, kind in old.tiles():
        if x < kept_width and y < kept_height:
            board.set_tile(x, y, kind)
            if x + 1 < kept_width:
                board.set_wall(x, y, Direction.RIGHT, old.wall_at(x, y, Direction.RIGHT))
            if y + 1 < kept_height:
                board.set_wall(x, y, Direction.DOWN, old.wall_at(x, y, Direction.DOWN))
    for crab in old.crabs():
        with suppress(InvalidArgument):
            board.spawn_crab(*old.coords(crab.tile), crab.dir, crab.handed, crab.kind)
    for gull in old.gulls():
        with suppress(InvalidArgument):
            board.spawn_gull(*old.coords(gull.tile), gull.dir)
    return board
