"""`Batch`: many games of one kind, stepped by one call."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self, SupportsIndex, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tickboard.core.checks import check_int, check_seed, check_type, quoted
from tickboard.core.compiled import CompiledGame
from tickboard.core.crew import leaders_lock
from tickboard.core.errors import IllegalAction, InvalidArgument
from tickboard.core.interfaces import Game
from tickboard.core.records import Bytes
from tickboard.core.registry import GameSpec, new
from tickboard.core.threads import check_threads
from tickboard.lab.rows import (
    NO_STOP,
    Order,
    Pace,
    Rows,
    blank_rows,
    check_room,
    first_seeds,
    take_rows,
)
from tickboard.lab.stepping.compiled import CompiledKeeper
from tickboard.lab.stepping.keeper import Chosen, Keeper
from tickboard.lab.stepping.plain import PlainKeeper
from tickboard.play.interpreted import INTERPRETED, Slot, check_game
from tickboard.play.rules import Rules, rules_of
from tickboard.play.search.positions import Earlier, Positions

Several: TypeAlias = slice | Sequence[int] | NDArray[Any]
"""Rows, by a slice, their numbers, or a bool for each."""

MAX_TICKS_PER_STEP = 100_000
NO_LIMIT = 2**62

_SEVERAL = slice, list, tuple, range
_PLAY = Order.PLAY.value
_SETTINGS = ("_first", "_pace", "_threads", "_together")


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
    """What the seat to act sees, with a row for each game."""
    legal_mask: NDArray[np.bool_]
    """For each game and action, whether the seat to act may take it."""
    to_act: NDArray[Any]
    """The seat to act, or -1; where the seats act together, a bool for each."""
    rewards: NDArray[np.float32]
    """What each seat gained in the last step, of shape `(size, seats)`."""
    terminated: NDArray[np.bool_]
    """For each game, whether it ended in the last step."""
    truncated: NDArray[np.bool_]
    """For each game, whether the last step cut it short at `max_steps`."""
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
        rules = rules_of(first)
        self._link(rules, blank_rows(rules, check_int("the size", size, 1, 2**31), self._together))
        self.reset(check_seed(seed))

    def step(self, actions: ArrayLike) -> None:
        """Play an action in every row. If any is refused, or a rule raises, nothing changes."""
        with self._lock:
            self._take_actions(actions)
            self._check_actions()
            self._obey(_PLAY)

    def reset(self, seed: int | None = None, rows: ArrayLike | None = None) -> None:
        """Start new games in all rows, or in those that `rows` gives as indices or as a mask.

        With a seed, they are the games that a new batch with that seed would start with. Without
        one, each row takes its next seed.
        """
        orders = np.zeros(self.size, np.uint8)
        chosen = slice(None) if rows is None else self._check_rows(rows)
        orders[chosen] = (Order.RESTART if seed is None else Order.START).value
        with self._lock:
            if seed is not None:
                first_seeds(check_seed(seed), seeds := np.empty(self.size, np.uint64))
                self._rows.actions[:, 0] = seeds.view(np.int64)
            self._obey(orders)

    def game(self, row: SupportsIndex) -> Any:
        """A copy of one row, as a game of its own. `batch[row]` is the same."""
        with self._lock:
            return self._keeper.rules.unpack(self._rows.states[self._check_row(row)]).game

    def set_game(self, row: SupportsIndex, game: Game) -> None:
        """Put a copy of a game with the batch's options in a row. So does `batch[row] = game`."""
        row, twin = self._check_row(row), self._own_copy(game)
        steps = min(twin.ticks // self._pace.ticks_per_step, self.max_steps - 1)
        self._put(slice(row, row + 1), self._keeper.rules.pack([Slot(twin)]), steps)

    @property
    def size(self) -> int:
        """How many games the batch holds."""
        return len(self._rows.seeds)

    @property
    def seats(self) -> int:
        """How many seats each game has."""
        return self._first.seats

    @property
    def num_actions(self) -> int:
        """How many actions the game has, which is the length of a legal mask."""
        return self._first.info.num_actions

    @property
    def max_steps(self) -> int:
        """The number of steps after which a game is cut short, and marked `truncated`."""
        return self._pace.max_steps

    @property
    def nbytes(self) -> int:
        """The memory that its arrays take."""
        return sum(array.nbytes for array in self._rows)

    def __len__(self) -> int:
        return self.size

    @overload
    def __getitem__(self, rows: Several) -> Self: ...
    @overload
    def __getitem__(self, rows: SupportsIndex) -> Any: ...
    def __getitem__(self, rows: Any) -> Any:
        """A copy of one row as a game, or of several as a batch."""
        if not _are_several(rows):
            return self.game(rows)
        chosen, twin = self._check_rows(rows), object.__new__(type(self))
        check_room(len(chosen), self.nbytes // max(1, self.size))
        vars(twin).update({name: vars(self)[name] for name in _SETTINGS})
        with self._lock:
            twin._link(rules_of(self._first), take_rows(self._rows, self._keeper.rules, chosen))
        return twin

    def __setitem__(self, rows: Several | SupportsIndex, games: Game | Iterable[Game]) -> None:
        """Fill rows with copies: of a batch's rows, of a list's games, or all of one game."""
        if not _are_several(rows):
            self.set_game(rows, games)  # type: ignore[arg-type]
            return
        chosen = self._check_rows(rows)
        states, ticks = self._states_of(games if isinstance(games, Iterable) else [games])
        if len(states) == 1 != len(chosen):
            again = np.zeros(len(chosen), np.intp)
            states, ticks = states[again], ticks[again]
        if len(states) != len(chosen):
            raise InvalidArgument(f"{len(states)} games were given for {len(chosen)} rows")
        if len(chosen):
            steps = np.minimum(ticks // self._pace.ticks_per_step, self.max_steps - 1)
            self._put(chosen, states, steps)

    def __iter__(self) -> Iterator[Any]:
        return map(self.game, range(self.size))

    def __repr__(self) -> str:
        return f"<Batch of {self.size} {self._first.info.name} games>"

    def __copy__(self) -> Self:
        return self[:]

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self[:]

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            rows, rules = self._rows, self._keeper.rules
            if rules.may_fail:  # a user's games go as such, to be opened compiled or not
                slots = [rules.unpack(state) for state in rows.states]
                rows = rows._replace(states=Rules(self._first).pack(slots))
        return {name: vars(self)[name] for name in _SETTINGS} | {"_rows": rows}

    def __setstate__(self, stored: dict[str, Any]) -> None:
        vars(self).update({name: stored[name] for name in _SETTINGS})
        # Arrays that were unpickled out of band may be read-only, or shared with another batch.
        rows, rules = Rows._make(array.copy() for array in stored["_rows"]), rules_of(self._first)
        if rules.may_fail:
            rows = rows._replace(states=rules.pack(rows.states.tolist()))
        self._link(rules, rows)

    @property
    def _rows(self) -> Rows:
        return self._keeper.rows

    def _link(self, rules: Rules, rows: Rows) -> None:
        """Make all that follows from the settings."""
        keep = PlainKeeper if rules.kernels is INTERPRETED else CompiledKeeper
        self._keeper: Keeper = keep(rules, rows, self._pace, self._together, self._threads)
        views = (self.size, self.seats) if self._together else (self.size,)
        seen = views + self._first.info.observation_shape
        self.observations = _lent(rows.observations.reshape(seen))
        self.final_observations = _lent(rows.final_observations.reshape(seen))
        self.rewards = _lent(rows.rewards)
        self.terminated, self.truncated = _lent(rows.terminated), _lent(rows.truncated)
        self.legal_mask = _lent(rows.legal_mask.reshape((*views, self.num_actions)), False)
        self.to_act, self.seeds = _lent(rows.to_act.reshape(views), False), _lent(rows.seeds, False)
        self._actions = rows.actions.reshape(views)
        self._lock = leaders_lock()
        self._earlier: Earlier | None = None

    def _positions(self) -> Positions:
        """For search, which holds the lock meanwhile."""
        rows = self._rows
        seats = np.where(rows.to_act, np.arange(self.seats), -1) if self._together else rows.to_act
        seats = np.where(rows.live[:, None], seats, -1)
        shown = rows.observations, rows.legal_mask
        return Positions(self._keeper.rules, rows.states, seats, rows.steps, *shown)

    def _states_of(self, games: Iterable[Any]) -> tuple[NDArray[Any], NDArray[np.int64]]:
        """Copies of games as our states, and their ticks."""
        rules = self._keeper.rules
        if isinstance(games, Batch) and self._has_rules_of(games):
            with games._lock:
                states = rules.take(games._rows.states, np.arange(games.size))
                return states, games._rows.steps * games._pace.ticks_per_step
        twins = list(map(self._own_copy, games))
        ticks = [min(twin.ticks, NO_LIMIT) for twin in twins]
        return rules.pack(list(map(Slot, twins))), np.array(ticks, np.int64)

    def _has_rules_of(self, other: "Batch") -> bool:
        ours, theirs = self._first, other._first
        if (
            type(ours) is not type(theirs)
            or self._keeper.rules.kernels != other._keeper.rules.kernels
        ):
            return False
        try:
            if ours is not theirs:
                ours.clone().restore(theirs.snapshot())
        except InvalidArgument:
            return False
        return True

    def _own_copy(self, game: Game) -> Game:
        game, twin = check_game(game, "a batch"), self._first.clone()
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
        return twin

    def _put(self, chosen: Chosen, states: Any, steps: Any) -> None:
        with self._lock:
            if self._earlier:
                self._earlier.forget(chosen)
            self._keeper.put(chosen, states, steps)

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
        if given.dtype == np.uint64 and given.max(initial=0) > NO_LIMIT:
            raise IllegalAction(f"{given.max()} is not an action")
        np.copyto(self._actions, given, casting="unsafe")

    def _check_actions(self) -> None:
        index = self._keeper.first_refused()
        if index == NO_STOP:
            return
        row, view = divmod(index, self._rows.actions.shape[1])
        action = int(self._rows.actions[row, view])
        seat = view if self._together else self._rows.to_act[row, 0]
        if 0 <= action < self.num_actions:
            reason = f"action {action} ({self.game(row).action_name(action)}) is illegal now"
        else:
            reason = f"{action} is not an action: they go from 0 to {self.num_actions - 1}"
        raise IllegalAction(f"game {row}, seat {seat}: {reason}")

    def _obey(self, orders: Bytes | int) -> None:
        rows, earlier, self._earlier = self._rows, self._earlier, None
        rows.orders[:] = orders
        self._keeper.obey()
        if earlier and isinstance(orders, int):
            earlier.follow(rows.actions[:, 0])
            earlier.forget(rows.terminated | rows.truncated)
        elif earlier:
            earlier.forget(np.flatnonzero(orders))
        self._earlier = earlier

    def _check_row(self, row: SupportsIndex) -> int:
        return check_int("the row", row, -self.size, self.size - 1) % self.size

    def _check_rows(self, rows: Any) -> NDArray[np.intp]:
        size = self.size
        try:
            if isinstance(rows, slice):
                return np.arange(*rows.indices(size))
            given = np.asarray(rows)
        except (TypeError, ValueError) as error:
            raise InvalidArgument(f"rows must index {size} games: {error}") from None
        if given.dtype == np.bool_ and given.shape in ((), (size,)):
            return np.flatnonzero(np.broadcast_to(given, size))
        if not given.size:
            return np.zeros(0, np.intp)
        if given.dtype.kind not in "iu" or not -size <= int(given.min()) <= int(given.max()) < size:
            raise InvalidArgument(
                f"rows must index {size} games, by numbers from 0 to {size - 1} or a bool for "
                f"each, not {quoted(rows)}"
            )
        return given.astype(np.intp).reshape(-1) % size


def check_ticks_per_step(game: Game, ticks: int) -> int:
    ticks = check_int("ticks_per_step", ticks, 1, MAX_TICKS_PER_STEP)
    if ticks > 1 and game.info.turn_based:
        raise InvalidArgument(f"ticks_per_step is for real-time games, not for {game.info.name}")
    return ticks


def _are_several(rows: Any) -> bool:
    return isinstance(rows, _SEVERAL) or getattr(rows, "ndim", 0) > 0


def _lent(array: NDArray[Any], writable: bool = True) -> NDArray[Any]:
    """The same memory, through an array whose shape, type and flags say nothing to our kernels."""
    memory = array.data
    return np.asarray(memory if writable else memory.toreadonly())
