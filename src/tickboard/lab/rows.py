"""The arrays of a batch."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tickboard.core.compiled import IDLE
from tickboard.core.errors import InvalidArgument
from tickboard.core.kernel import kernel
from tickboard.core.pcg import mix
from tickboard.core.records import U64, Bytes, i64
from tickboard.play.interpreted import Slot
from tickboard.play.rules import Rules

MAX_BYTES = 16 * 2**30
NOBODY = -1
NO_STOP = 2**62


class Order(IntEnum):
    """What to do with a row."""

    LEAVE = 0
    LOOK = 1
    """Only fill in what its seats see."""
    START = 2
    """With the seed that stands in place of its first action."""
    RESTART = 3
    """Start with its next seed."""
    WAIT = 4
    """Count a step in which nothing happens."""
    PLAY = 5


class Rows(NamedTuple):
    """A game a row. A second axis of views holds the seat to act, or each seat in turn."""

    states: Any
    seeds: NDArray[np.uint64]
    steps: NDArray[np.int64]
    ticks_done: NDArray[np.int32]
    """Of the step under way, so that it can go on once the states have more room."""
    live: NDArray[np.bool_]
    orders: Bytes
    """Each becomes `LEAVE` once it is obeyed."""
    actions: NDArray[np.int64]
    observations: NDArray[Any]
    final_observations: NDArray[Any]
    legal_mask: NDArray[np.bool_]
    to_act: NDArray[Any]
    rewards: NDArray[np.float32]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]


class Pace(NamedTuple):
    ticks_per_step: int
    max_steps: int
    autoreset: bool
    turn_based: bool


@kernel
def next_seed(seed: U64) -> U64:
    """The seed of the game that follows the one with this seed."""
    return mix(seed, 0)


@kernel
def first_seeds(seed: U64, seeds: NDArray[np.uint64]) -> None:
    for row in range(len(seeds)):
        seeds[row] = mix(mix(seed, 1), row)


@kernel
def first_refused(
    actions: NDArray[np.int64],
    legal_mask: NDArray[np.bool_],
    to_act: NDArray[Any],
    live: NDArray[np.bool_],
    together: bool,
    turn_based: bool,
    first: int,
    stop: int,
) -> int:
    """The flat index of an action that is illegal, or in real time unknown; or `NO_STOP`."""
    views, count = i64(actions.shape[1] if together else 1), legal_mask.shape[2]
    for row in range(first, stop):
        for view in range(views):
            action = actions[row, view]
            needed = to_act[row, view] != 0 if together else live[row]
            if not turn_based:
                if not IDLE <= action < count:
                    return row * views + view
            elif needed and not (0 <= action < count and legal_mask[row, view, action]):
                return row * views + view
    return NO_STOP


def blank_rows(rules: Rules, size: int, together: bool) -> Rows:
    game = rules.first
    views, seen = game.seats if together else 1, game.observation(0)
    if not seen.size:
        raise InvalidArgument(
            f"{game.info.name}'s observation is empty, as its view starts with no numbers; "
            "it must define observation"
        )
    state = rules.pack([Slot(game)])
    kinds: dict[str, Any] = {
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
    check_room(size, state.nbytes + sum(np.dtype(kind).itemsize for kind in kinds.values()))
    arrays = {name: np.zeros(size, kind) for name, kind in kinds.items()}
    return Rows(states=rules.take(state, np.zeros(size, np.intp)), **arrays)


def check_room(size: int, row_bytes: int) -> None:
    if size * row_bytes > MAX_BYTES:
        raise InvalidArgument(
            f"a batch may take {MAX_BYTES >> 30} GiB, which is {MAX_BYTES // row_bytes:,} "
            f"of these games, not {size:,}"
        )


def take_rows(rows: Rows, rules: Rules, chosen: NDArray[np.intp]) -> Rows:
    """A copy of some."""
    return Rows._make([rules.take(rows.states, chosen), *(a.take(chosen, 0) for a in rows[1:])])
