"""A game in progress as 32 bytes, and the kernels that batches and tree search run on it."""

import struct
from typing import Any, NamedTuple

import numpy as np

from tickboard.core.compiled import IDLE, Kernels, Status
from tickboard.core.kernel import kernel
from tickboard.core.memory import records_at
from tickboard.core.records import U8, U16, U32, U64, Bytes, i64, layout, u64
from tickboard.othello.lanes import unpack_bits
from tickboard.othello.rules import (
    PASS,
    SQUARES,
    after_move,
    bit_of,
    count,
    final_score,
    legal_moves,
    random_square,
)

BLACK, WHITE = 0, 1


class State:
    own: U64
    other: U64
    turn: U8
    """The seat that `own` belongs to."""
    over: U8
    last: U16
    """The action that led here, or `NO_MOVE`."""
    ticks: U32
    legal: U64
    """The mover's moves. Kept, as both the mask and the next move's check need them."""


class Fields(NamedTuple):
    """A `State`, read out for Python."""

    own: int
    other: int
    turn: int
    over: int
    last: int
    ticks: int
    legal: int

    @property
    def discs(self) -> tuple[int, int]:
        """Black's, then White's."""
        return (self.other, self.own) if self.turn else (self.own, self.other)


STATE = layout(State)
_FIELDS = struct.Struct("<QQBBHIQ")


def offset_of(field: str) -> int:
    fields: Any = STATE.fields
    return int(fields[field][1])


def read_state(buffer: Any) -> Fields:
    return tuple.__new__(Fields, _FIELDS.unpack_from(buffer))


def new_state(black: int, white: int, turn: int, last: int, ticks: int = 0) -> Bytes:
    buffer = np.empty(STATE.itemsize, np.uint8)
    own, other = (white, black) if turn else (black, white)
    _set_up(buffer, own, other, turn, last, ticks)
    return buffer


@kernel.inline
def _state_in(buffer: Bytes) -> State:
    state: State = records_at(buffer, 0, 1, STATE)[0]
    return state


@kernel.inline
def _enter(state: State, own: U64, other: U64, turn: int, last: int, ticks: int) -> None:
    legal = legal_moves(own, other)
    state.own, state.other, state.legal = own, other, legal
    state.turn, state.last, state.ticks = turn, last, ticks
    state.over = legal == 0 and legal_moves(other, own) == 0


@kernel.inline
def _act(state: State, action: int) -> bool:
    if 0 <= action < SQUARES and state.legal & bit_of(action):
        own, other = after_move(state.own, state.other, action)
    elif action == PASS and not state.legal and not state.over:
        own, other = state.other, state.own
    else:
        return False
    _enter(state, own, other, state.turn ^ 1, action, state.ticks + 1)
    return True


@kernel
def _set_up(buffer: Bytes, own: U64, other: U64, turn: int, last: int, ticks: int) -> None:
    _enter(_state_in(buffer), own, other, turn, last, ticks)


@kernel
def act(buffer: Bytes, action: int) -> bool:
    """Play an action for the side to move, if it is legal."""
    return _act(_state_in(buffer), action)


@kernel
def start(buffer: Bytes, tables: Bytes, seed: U64) -> int:
    """The tables are the starting state."""
    for index in range(len(buffer)):
        buffer[index] = tables[index] if index < len(tables) else 0
    return Status.OK.value


@kernel
def tick(buffer: Bytes, tables: Bytes, actions: Any, rewards: Any) -> int:
    state = _state_in(buffer)
    mover = i64(state.turn)
    action, won = actions[mover], 0
    if actions[mover ^ 1] != IDLE:
        return Status.ILLEGAL.value
    if action != IDLE:
        if not _act(state, action):
            return Status.ILLEGAL.value
        if state.over:
            won = np.sign(count(state.other) - count(state.own))
    rewards[mover], rewards[mover ^ 1] = won, -won
    return Status.OK.value


@kernel
def to_act(buffer: Bytes, tables: Bytes) -> int:
    state = _state_in(buffer)
    return 0 if state.over else 1 << i64(state.turn)


@kernel
def legal_mask(buffer: Bytes, tables: Bytes, seat: int, mask: Any) -> None:
    state = _state_in(buffer)
    acting = (seat == state.turn) & (state.over == 0)
    unpack_bits(state.legal if acting else u64(0), mask, 0)
    mask[PASS] = acting & (state.legal == 0)


@kernel
def observe(buffer: Bytes, tables: Bytes, seat: int, out: Bytes) -> None:
    """Three planes of 8 x 8: the empty squares, the seat's discs, and its opponent's."""
    state = _state_in(buffer)
    mine, theirs = (state.own, state.other) if seat == state.turn else (state.other, state.own)
    unpack_bits(~(mine | theirs), out, 0)
    unpack_bits(mine, out, SQUARES)
    unpack_bits(theirs, out, 2 * SQUARES)


@kernel.inline
def random_action(buffer: Bytes, tables: Bytes, seat: int, bits: U64) -> int:
    legal = _state_in(buffer).legal
    return random_square(legal, bits) if legal else PASS


@kernel.inline
def scores(buffer: Bytes, tables: Bytes, out: Any) -> None:
    state = _state_in(buffer)
    own, other = count(state.own), count(state.other)
    if state.over:
        own = (SQUARES + final_score(state.own, state.other)) // 2
        other = SQUARES - own
    out[state.turn], out[state.turn ^ 1] = own, other


KERNELS = Kernels(
    start,
    tick,
    to_act,
    legal_mask,
    observe,
    random_action=random_action,
    short_tick=True,
    scores=scores,
)
