"""`Batch`: many games of one kind, stepped by one call."""

import copy
import math
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tickboard.core.checks import check_int, check_seed, check_type, quoted
from tickboard.core.compiled import CompiledGame
from tickboard.core.crew import leaders_lock
from tickboard.core.errors import IllegalAction, InvalidArgument, TickboardError
from tickboard.core.interfaces import Game
from tickboard.core.records import Bytes
from tickboard.core.registry import GameSpec, new
from tickboard.core.threads import check_threads
from tickboard.lab.rows import Order, Pace, Rows, driver, first_seeds
from tickboard.lab.stepper import Stepper
from tickboard.play.interpreted import INTERPRETED, Slot, check_game, rules_of

MAX_BYTES = 16 * 2**30
MAX_TICKS_PER_STEP = 100_000
NO_LIMIT = 2**62

_TICKS_PER_CALL = 2**18
"""So that Ctrl-C is heard."""
_PLAY = Order.PLAY.value
_STORED = ("_first", "_pace", "_threads", "_together", "_rows")


class Batch:
    """`size` games with the same options, each with its own stream of seeds.

    Every step overwrites the same arrays, so copy what you want to keep. In a turn-based game a
    row has one action, observation and mask: those of the seat to act. Where the seats act
    together, as on the beach, these arrays have a second axis of seats.

    A step is `ticks_per_step` ticks of a real-time game, with the actions in the first. A game is
    truncated after `max_steps`. One that ends is replaced in the same step, unless `autoreset`
    is false: then it stays, ignoring its actions, until `reset`.
    """

    observations: NDArray[Any]
    legal_mask: NDArray[np.bool_]
    to_act: NDArray[Any]
    """The seat to act, or -1; where the seats act together, a bool for each."""
    rewards: NDArray[np.float32]
    """What each seat gained in the last step, of shape `(size, seats)`."""
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    final_observations: NDArray[Any]
    """For a row that has just ended, its last position as seen by those who acted."""
    seeds: NDArray[np.uint64]
    """The seed of each row's latest start."""

    def __init__(
        self,
        game: GameSpec,
        /,
        size: int = 1024,
        seed: int = 0,
        threads: int | None = 1,
        *,
        ticks_per_step: int = 1,
        max_steps: int | None = None,
        autoreset: bool = True,
        **options: Any,
    ) -> None:
        self._first = first = check_game(new(game, **options), "a batch")
        ticks_per_step = check_ticks_per_step(first, ticks_per_step)
        if max_steps is None:
            max_steps = math.ceil(first.info.default_ticks / ticks_per_step)
        self._pace = Pace(
            ticks_per_step,
            check_int("max_steps", max_steps, 1, NO_LIMIT),
            check_type("autoreset", autoreset, bool),
            first.info.turn_based,
        )
        self._threads = check_threads(threads)
        self._together = not first.info.turn_based or len(first.to_act()) > 1
        self._rows: Rows = _blank_rows(first, check_int("the size", size, 1, 2**31), self._together)
        self._link()
        self.reset(check_seed(seed))

    def step(self, actions: ArrayLike) -> None:
        """Play an action in every row. If any is refused, nothing changes."""
        with self._lock:
            self._take_actions(actions)
            self._check_actions()
            self._obey(_PLAY)

    def reset(self, seed: int | None = None, rows: ArrayLike | None = None) -> None:
        """Start new games in all rows, or in those that `rows` indexes or masks.

        With a seed they are those of a new batch with that seed; without, each row's next.
        """
        orders = np.zeros(self.size, np.uint8)
        try:
            if rows is None or np.size(rows):
                chosen = slice(None) if rows is None else np.asarray(rows)
                orders[chosen] = Order.RESTART if seed is None else Order.START
        except (IndexError, ValueError) as error:
            raise InvalidArgument(f"rows must index {self.size} games: {error}") from None
        with self._lock:
            if seed is not None:
                first_seeds(check_seed(seed), seeds := np.empty_like(self.seeds))
                np.copyto(self._rows.seeds, seeds, where=orders == Order.START)
            self._obey(orders)

    def game(self, row: int) -> Any:
        """A copy of one row, as a game of its own. `batch[row]` is the same."""
        with self._lock:
            state = self._rows.states[self._check_row(row)]
            if not isinstance(self._first, CompiledGame):
                return state.game.clone()
            game = self._first.clone()
            game._adopt(state.copy())
        return game

    def set_game(self, row: int, game: Game) -> None:
        """Put a copy of a game with the batch's options in a row. So does `batch[row] = game`."""
        row, game, twin = self._check_row(row), check_game(game, "a batch"), self._first.clone()
        try:
            if isinstance(twin, CompiledGame):
                twin._take_over(game)
            else:
                twin.restore(game.snapshot())
        except InvalidArgument:
            name = self._first.info.name
            raise InvalidArgument(
                f"a row takes a game of {name} with the batch's options"
            ) from None
        with self._lock:
            self._put(row, twin)

    def _put(self, row: int, twin: Game) -> None:
        if isinstance(twin, CompiledGame):
            while self._rows.states.shape[1] < len(twin._buffer):
                self._grow()
            self._rows.states[row] = 0
            self._rows.states[row, : len(twin._buffer)] = twin._buffer
        else:
            self._rows.states[row] = Slot(twin)
        self._rows.steps[row] = min(twin.ticks // self._pace.ticks_per_step, self.max_steps - 1)
        self._rows.orders[row] = Order.LOOK
        self._stepper.obey(row, row + 1)

    @property
    def size(self) -> int:
        return len(self._rows.seeds)

    @property
    def seats(self) -> int:
        return self._first.seats

    @property
    def num_actions(self) -> int:
        return self._first.info.num_actions

    @property
    def max_steps(self) -> int:
        return self._pace.max_steps

    @property
    def nbytes(self) -> int:
        """The memory that its arrays take."""
        return sum(array.nbytes for array in self._rows)

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, row: int) -> Any:
        return self.game(row)

    def __setitem__(self, row: int, game: Game) -> None:
        self.set_game(row, game)

    def __iter__(self) -> Iterator[Any]:
        return map(self.game, range(self.size))

    def __repr__(self) -> str:
        return f"<Batch of {self.size} {self._first.info.name} games>"

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    def __getstate__(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name in _STORED}

    def __setstate__(self, stored: dict[str, Any]) -> None:
        vars(self).update(stored)
        # Arrays that were unpickled out of band may be read-only, or shared with another batch.
        self._rows = Rows._make(array.copy() for array in self._rows)
        self._link()

    def _link(self) -> None:
        """Make all that follows from the stored attributes."""
        rows, first, size = self._rows, self._first, self.size
        views = (size, first.seats) if self._together else (size,)
        self.observations = rows.observations.reshape(views + first.info.observation_shape)
        self.final_observations = rows.final_observations.reshape(self.observations.shape)
        self.rewards, self.terminated, self.truncated = (
            rows.rewards,
            rows.terminated,
            rows.truncated,
        )
        self.legal_mask = _read_only(rows.legal_mask.reshape((*views, self.num_actions)))
        self.to_act, self.seeds = _read_only(rows.to_act.reshape(views)), _read_only(rows.seeds)
        self._actions = rows.actions.reshape(views)
        self._lock = leaders_lock()
        self._hire(rows)

    def _hire(self, rows: Rows) -> None:
        """Plain Python would gain nothing from threads."""
        kernels, tables = rules_of(self._first)
        threads = 1 if kernels is INTERPRETED else self._threads
        self._rows_per_call = max(1, _TICKS_PER_CALL // self._pace.ticks_per_step) * threads
        drive = driver(kernels, self._together)
        # Both at once, so that Ctrl-C can't leave the stepper with other arrays than ours.
        self._rows, self._stepper = rows, Stepper(drive, rows, tables, self._pace, threads)

    def _take_actions(self, actions: ArrayLike) -> None:
        try:
            given = np.asarray(actions)
        except ValueError:
            raise InvalidArgument(f"the actions are not an array: {quoted(actions)}") from None
        if given.shape != self._actions.shape:
            each = "seat of each game" if self._together else "game"
            raise InvalidArgument(
                f"step takes one action for each {each}, in the shape {self._actions.shape}, "
                f"not {given.shape}"
            )
        if given.dtype.kind not in "iu":
            raise InvalidArgument(f"the actions must be integers, not {given.dtype}")
        if given.dtype == np.uint64 and given.max() > NO_LIMIT:
            raise IllegalAction(f"{given.max()} is not an action")
        np.copyto(self._actions, given, casting="unsafe")

    def _check_actions(self) -> None:
        index = self._stepper.first_refused(self.size)
        if index is None:
            return
        row, view = divmod(index, self._rows.actions.shape[1])
        action = int(self._rows.actions[row, view])
        seat = view if self._together else self.to_act[row]
        if 0 <= action < self.num_actions:
            reason = f"action {action} ({self.game(row).action_name(action)}) is illegal now"
        else:
            reason = f"{action} is not an action: they go from 0 to {self.num_actions - 1}"
        raise IllegalAction(f"game {row}, seat {seat}: {reason}")

    def _obey(self, orders: Bytes | int) -> None:
        self._rows.orders[:] = orders
        for first in range(0, self.size, self._rows_per_call):
            while not self._stepper.obey(first, min(first + self._rows_per_call, self.size)):
                self._grow()

    def _grow(self) -> None:
        states = self._rows.states
        if self.nbytes + states.nbytes > MAX_BYTES:
            raise TickboardError(f"the batch has outgrown its limit of {MAX_BYTES >> 30} GiB")
        self._hire(self._rows._replace(states=np.pad(states, ((0, 0), (0, states.shape[1])))))

    def _check_row(self, row: int) -> int:
        return check_int("the row", row, -self.size, self.size - 1) % self.size


def check_ticks_per_step(game: Game, ticks: int) -> int:
    ticks = check_int("ticks_per_step", ticks, 1, MAX_TICKS_PER_STEP)
    if ticks > 1 and game.info.turn_based:
        raise InvalidArgument(f"ticks_per_step is for real-time games, not for {game.info.name}")
    return ticks


def _blank_rows(game: Game, size: int, together: bool) -> Rows:
    views, seen = game.seats if together else 1, game.observation(0)
    if not seen.size:
        raise InvalidArgument(
            f"{game.info.name}'s observation is empty, as its view starts with no numbers; "
            "it must define observation"
        )
    state: Any = (np.object_, ())
    if isinstance(game, CompiledGame):
        state = (np.uint8, (-(-len(game._buffer) // 8) * 8,))
    kinds = {
        "states": state,
        "seeds": np.uint64,
        "steps": np.int64,
        "ticks_done": np.int32,
        "live": np.bool_,
        "orders": np.uint8,
        "actions": (np.int64, (views,)),
        "observations": (seen.dtype, (views, seen.size)),
        "final_observations": (seen.dtype, (views, seen.size)),
        "legal_mask": (np.bool_, (views, game.info.num_actions)),
        "to_act": (np.bool_ if together else np.int32, (views,)),
        "rewards": (np.float32, (game.seats,)),
        "terminated": np.bool_,
        "truncated": np.bool_,
    }
    row_bytes = sum(np.dtype(kind).itemsize for kind in kinds.values())
    if size * row_bytes > MAX_BYTES:
        raise InvalidArgument(
            f"a batch may take {MAX_BYTES >> 30} GiB, which is {MAX_BYTES // row_bytes:,} "
            f"of these games, not {size:,}"
        )
    rows = Rows(**{name: np.zeros(size, kind) for name, kind in kinds.items()})
    if not isinstance(game, CompiledGame):
        rows.states[:] = [Slot(game) for _ in range(size)]
    return rows


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    view = array.view()
    view.flags.writeable = False
    return view
