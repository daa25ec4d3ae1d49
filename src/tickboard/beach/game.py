"""`BeachGame`: a board and its goal, behind the `Game` interface."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Self

import msgspec
import numpy as np

from tickboard.beach.board import Board
from tickboard.beach.campaign import campaign
from tickboard.beach.generate.arenas import default_arena, generate_arena
from tickboard.beach.kinds import (
    DIRECTION_LETTERS,
    MAX_SEATS,
    OPS_PER_TILE,
    TICK_RATE,
    Outcome,
)
from tickboard.beach.level import Level, parse_quietly
from tickboard.beach.model import stored
from tickboard.beach.rules import bots, kernels, observation
from tickboard.core import container
from tickboard.core.checks import U32_MAX, check_int, check_type, quoted
from tickboard.core.compiled import CompiledGame, Kernels
from tickboard.core.errors import FilePath, FormatError, IllegalAction, InvalidArgument
from tickboard.core.interfaces import Bot, GameInfo, Snapshot, TimedAction, snapshot_data
from tickboard.core.records import Bytes

if TYPE_CHECKING:
    from PIL.Image import Image

_DEFAULT_SEATS = 4
_WAIT = "wait"
_OP_NAMES = (*DIRECTION_LETTERS, "remove")
_ACTION_NAME = re.compile(r"([0-9]{1,3})\s*,\s*([0-9]{1,3})\s*([urdl]|remove)", re.IGNORECASE)


class _Saved(msgspec.Struct, forbid_unknown_fields=True):
    board: stored.StoredBoard
    gained: Annotated[
        list[Annotated[int, msgspec.Meta(ge=-U32_MAX, le=U32_MAX)]],
        msgspec.Meta(min_length=MAX_SEATS, max_length=MAX_SEATS),
    ]


class BeachGame(CompiledGame):
    """Steer crabs into your castle and gulls into the others', thirty ticks a second.

    An action is `5 * tile + op`: op 0 to 3 places a signpost up, right, down or left, and 4 removes
    one. The last action does nothing. One that the rules refuse is ignored.

    The board is the default arena, unless one of these is given: `file`, a level's path; `text`,
    its text; `level`, a `Level` or the number of a campaign puzzle; `arena`, a seed to generate
    one from. A puzzle ends when its goal is decided, unless `stop_at_goal` is false.
    """

    info = GameInfo(
        "beach", "Real-time crab routing for up to six seats", tick_rate=TICK_RATE, hash_version=2
    )
    _kernels = Kernels(
        kernels.start,
        kernels.tick,
        kernels.to_act,
        kernels.legal_mask,
        observation.observe,
        show_all=observation.show_all,
    )

    def __init__(
        self,
        seed: int | None = None,
        seats: int | None = None,
        *,
        file: FilePath | None = None,
        text: str | None = None,
        level: Level | int | None = None,
        arena: int | None = None,
        stop_at_goal: bool = True,
    ) -> None:
        self._level = chosen = _choose_level(seats, file, text, level, arena)
        self._board = board = chosen.board(seed)
        board._keeps_size = True
        fewest = max(1, board.seats_in_play())
        self._seats = check_int("seats", fewest if seats is None else seats, fewest, MAX_SEATS)
        stops = check_type("stop_at_goal", stop_at_goal, bool) and chosen.kind == "puzzle"
        self._tables = chosen._tables(self._seats, stops)
        self._setup = ("beach", self._tables.tobytes())
        self._options = {"text": chosen._source, "seats": self._seats, "stop_at_goal": stop_at_goal}
        self._wait = OPS_PER_TILE * board.width * board.height
        self.info = msgspec.structs.replace(
            self.info,
            num_actions=self._wait + 1,
            observation_shape=(board.height, board.width, observation.CHANNELS),
            default_ticks=board.round_length or self.info.default_ticks,
        )

    @property
    def board(self) -> Board:
        """The live board. An edit to it is an edit to the game, which no replay records."""
        return self._board

    @property
    def level(self) -> Level:
        """The level that this game started from."""
        return self._level

    def outcome(self) -> Outcome:
        """Whether the level's goal has been reached, missed, or is still open."""
        return self._level.outcome(self._board)

    @property
    def seats(self) -> int:
        return self._seats

    @property
    def ticks(self) -> int:
        return self._board.ticks

    @property
    def options(self) -> dict[str, Any]:
        return dict(self._options)

    def tick(self, actions: Sequence[int | None] = ()) -> None:
        if type(actions) is not list or len(actions) > self._seats:
            self._check_actions(actions)
        board = self._board
        codes = board._clear_actions()
        for seat, action in enumerate(actions):
            if action is not None:
                is_plain = type(action) is int and 0 <= action <= self._wait
                codes[seat] = action if is_plain else self._check_action(action)
        board._tick(self._tables)

    def advance(self, steps: int, actions: Iterable[TimedAction] = ()) -> None:
        steps, actions = self._check_schedule(steps, actions)
        given = [item for item in actions if item[2] is not None]
        for _, _, action in given:
            if not (type(action) is int and 0 <= action <= self._wait):
                self._check_action(action)
        self._board._advance(self._tables, steps, given)

    def scores(self) -> list[int]:
        return self._board.scores()[: self._seats]

    def rewards(self) -> list[float]:
        """The points that each seat gained in the last tick; a raid makes them negative."""
        return [float(points) for points in self._board._head["gained"][: self._seats]]

    def state_hash(self) -> int:
        return self._board.state_hash()

    def snapshot(self) -> object:
        return Snapshot(self._setup, self._board._buffer.tobytes())

    def restore(self, snapshot: Any) -> None:
        data, board = snapshot_data(snapshot, self._setup), self._board
        if len(data) == len(board._bytes):
            board._bytes[:] = data
        else:
            board._adopt(np.frombuffer(data, np.uint8).copy())

    def clone(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _board=self._board.clone())
        twin._board._keeps_size = True
        return twin

    def dump_state(self) -> bytes:
        state = self._board._fields
        gained = state.head["gained"].tolist()
        return msgspec.msgpack.encode({"board": stored.describe(state), "gained": gained})

    def load_state(self, data: bytes) -> None:
        saved = container.decode(data, _Saved)
        if (saved.board.width, saved.board.height) != (self._board.width, self._board.height):
            raise FormatError("its board doesn't have the size of its level")
        self._adopt(stored.rebuild(saved.board))
        self._board._head["gained"] = saved.gained

    def view(self, seat: int | None = None) -> dict[str, Any]:
        """`Board.view`, with the level's name and goal. Every seat sees the same."""
        self._check_viewer(seat)
        level, has_goal = self._level, self._level.kind == "puzzle"
        return self._board.view() | {
            "name": level.name,
            "kind": level.kind,
            "seats": self._seats,
            "goal": str(level.goal) if has_goal else None,
            "outcome": self.outcome().name.lower() if has_goal else None,
            "over": self.is_over(),
        }

    def picture(self, seat: int | None = None) -> "Image":
        self._check_viewer(seat)
        board, level = self._board, self._level
        if level.kind != "puzzle":
            return board.picture()
        outcome = level.outcome(board) if board.ticks else Outcome.RUNNING
        goal = f"goal: {level.goal}" if outcome is Outcome.RUNNING else outcome.name.lower()
        note = f"{goal}, {board.crabs_banked()} banked, signposts: {level.posts}"
        return board._picture((level.name, note))

    def action_name(self, action: int) -> str:
        """Such as "3,4 U", "3,4 remove" or "wait"."""
        if self._check_action(action) == self._wait:
            return _WAIT
        tile, op = divmod(action, OPS_PER_TILE)
        return "{},{} {}".format(*self._board.coords(tile), _OP_NAMES[op])

    def parse_action(self, name: str) -> int:
        name = check_type("an action's name", name, str).strip()
        if name.lower() == _WAIT:
            return self._wait
        match = _ACTION_NAME.fullmatch(name)
        if not match:
            raise IllegalAction(f"{quoted(name)} is not like '3,4 U', '3,4 remove' or 'wait'")
        op = [known.lower() for known in _OP_NAMES].index(match[3].lower())
        return OPS_PER_TILE * self._board.index_of(int(match[1]), int(match[2])) + op

    def bots(self) -> Mapping[str, Bot]:
        return dict(bots.BOTS)

    def _play_compiled(self, players: Sequence[Bot], seed: int, ticks: int) -> bool:
        skills = [player.skill for player in players if isinstance(player, bots.BeachBot)]
        if len(skills) < len(players):
            return False
        board = self._board
        while ticks and not self.is_over():
            wanted = min(ticks, board._steps_per_call())
            done = bots.play_bots(board._buffer, self._tables, np.array(skills), seed, wanted)
            ticks -= done
            if done < wanted and not self.is_over():
                board._grow()
        return True

    @property
    def _buffer(self) -> Bytes:
        return self._board._buffer

    def _adopt(self, buffer: Bytes) -> None:
        self._board._adopt(buffer)


def _choose_level(
    seats: int | None,
    file: FilePath | None,
    text: str | None,
    level: Level | int | None,
    arena: int | None,
) -> Level:
    if file is not None and level == 1:
        level = None  # a file holds just one level
    if sum(source is not None for source in (file, text, level, arena)) > 1:
        raise InvalidArgument("give only one of file, text, level and arena")
    if file is not None:
        return Level.load(file)
    if text is not None:
        return parse_quietly(check_type("text", text, str))
    if isinstance(level, Level):
        return level
    if level is not None:
        return campaign()[check_int("the campaign's level", level, 1, len(campaign())) - 1]
    seats = _DEFAULT_SEATS if seats is None else seats
    return default_arena(seats) if arena is None else generate_arena(arena, seats)
