"""Any `Machine` behind the shape of `Kernels`, so that drivers are compiled once for all of them.

These kernels' tables are a `Link`. Their state is a `Turn`, an int32 choice for each seat, and then
the machine's own bytes.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickboard.core.compiled import IDLE, Kernels, Status
from tickboard.core.intrinsics import call_address
from tickboard.core.kernel import kernel
from tickboard.core.memory import records_at
from tickboard.core.native import LEAST_RESULT, Entries
from tickboard.core.records import I32, I64, U64, Bytes, layout, u64


class RuleFailed(Exception):
    """It stops a driver. The `Link` says where, and the machine why."""


class Link:
    entries: Entries
    tables: U64
    """The address of the machine's."""
    state_at: I64
    turn_based: I64
    public: I64
    failed_at: U64
    """The address of the state on which a call failed, or 0."""


class Turn:
    """A bit for each seat."""

    waiting: I64
    """Kept, as a user's `to_act` can cost as much as a tick."""
    chosen: I64


LINK, TURN, CHOICE = layout(Link), layout(Turn), layout(I32)
TURN_BYTES = TURN.itemsize


@kernel.inline
def _link(tables: Bytes) -> Link:
    link: Link = records_at(tables, 0, 1, LINK)[0]
    return link


@kernel.inline
def _turn(state: Bytes) -> Turn:
    turn: Turn = records_at(state, 0, 1, TURN)[0]
    return turn


@kernel.inline
def _call(entry: U64, link: Link, state: Bytes, arguments: tuple[Any, ...]) -> int:
    own_state = state.ctypes.data + u64(link.state_at)
    result: int = call_address(entry, (link.tables, own_state), arguments)
    if result < LEAST_RESULT:
        link.failed_at = state.ctypes.data
        raise RuleFailed
    return result


@kernel.inline
def _open_turn(link: Link, state: Bytes) -> int:
    turn = _turn(state)
    turn.waiting, turn.chosen = _call(link.entries.to_act, link, state, ()), 0
    return Status.OK.value


@kernel.inline
def start(state: Bytes, tables: Bytes, seed: U64) -> int:
    link = _link(tables)
    _call(link.entries.start, link, state, (seed,))
    return _open_turn(link, state)


@kernel.inline
def tick(state: Bytes, tables: Bytes, actions: NDArray[Any], rewards: NDArray[Any]) -> int:
    """A failure leaves the state half changed, so a batch goes back to a copy."""
    link, turn, moves = _link(tables), _turn(state), actions
    if link.turn_based and (turn.chosen or turn.waiting & turn.waiting - 1):
        moves = records_at(state, TURN_BYTES, len(actions), CHOICE)
        for seat in range(len(actions)):
            rewards[seat] = 0
            if not turn.chosen >> seat & 1:
                moves[seat] = actions[seat]
                turn.chosen |= (actions[seat] != IDLE) << seat
        turn.waiting &= ~turn.chosen
        if turn.waiting:
            return Status.OK.value
    _call(link.entries.quick_tick, link, state, (moves, rewards))
    return _open_turn(link, state)


@kernel.inline
def to_act(state: Bytes, tables: Bytes) -> int:
    return _turn(state).waiting


@kernel.inline
def legal_mask(state: Bytes, tables: Bytes, seat: int, mask: NDArray[Any]) -> None:
    link = _link(tables)
    if _turn(state).waiting >> seat & 1:
        _call(link.entries.legal_mask, link, state, (seat, mask))
    else:
        mask[:] = False


@kernel.inline
def observe(state: Bytes, tables: Bytes, seat: int, out: Bytes) -> None:
    link = _link(tables)
    _call(link.entries.observe, link, state, (seat, out))


@kernel.inline
def resample(state: Bytes, tables: Bytes, seat: int, seed: U64) -> None:
    """What other seats have chosen in this turn is hidden too."""
    link, turn = _link(tables), _turn(state)
    turn.waiting, turn.chosen = turn.waiting | turn.chosen, 0
    if not link.public:
        _call(link.entries.resample, link, state, (seat, seed))
        _open_turn(link, state)


@kernel.inline
def sight(state: Bytes, tables: Bytes, seat: int) -> int:
    link = _link(tables)
    return _call(link.entries.sight, link, state, (seat,))


@kernel.inline
def random_action(state: Bytes, tables: Bytes, seat: int, bits: U64) -> int:
    link = _link(tables)
    return _call(link.entries.random_action, link, state, (seat, bits))


@kernel.inline
def scores(state: Bytes, tables: Bytes, out: NDArray[np.float64]) -> None:
    link = _link(tables)
    _call(link.entries.scores, link, state, (out,))


@kernel.inline
def playout(state: Bytes, tables: Bytes, seed: U64, most: int, totals: NDArray[np.float64]) -> int:
    link = _link(tables)
    return _call(link.entries.playout, link, state, (seed, most, totals))


NATIVE = Kernels(
    start,
    tick,
    to_act,
    legal_mask,
    observe,
    resample,
    random_action,
    scores=scores,
    sight=sight,
    playout=playout,
)
