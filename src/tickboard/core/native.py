"""How a game whose rules are machine code hands them over, to drivers that are compiled only once.

Every function is `int64 f(void* tables, void* state, ...)` in the C calling convention, and its
whole numbers have 64 bits unless `Entries` says otherwise. A result below -1 means that the user's
rule failed, or that Ctrl-C stopped it: the caller stops, and raises `Machine.failure`.
"""

from typing import Any, Protocol

import numpy as np

from tickboard.core.records import U64, Bytes, layout

LEAST_RESULT = -1
"""Anything lower is a failure."""


class Entries:
    """The address of each function, with its arguments after `tables` and `state`."""

    start: U64
    """`(seed)`: become the game with this seed. Gives 0. A failure leaves the state as it was."""
    quick_tick: U64
    """`(int32* actions, float32* rewards)`, by seat, with `IDLE` for no action. Gives 0.

    It trusts a turn-based game's actions to be legal and whole, and in real time ignores those that
    aren't legal. A failure may leave the state half changed.
    """
    to_act: U64
    """`()`: a bit for each seat that may act."""
    legal_mask: U64
    """`(seat, bool* mask)`: overwrite a bool for every action of a seat that may act."""
    observe: U64
    """`(seat, void* out)`: overwrite the flattened observation."""
    resample: U64
    """`(seat, seed)`: deal anew all that the seat can't see, the dice among it."""
    sight: U64
    """`(seat)`: a digest, not negative, of all that the seat sees."""
    random_action: U64
    """`(seat, bits)`: the legal action that 64 random bits pick, or `IDLE` if there is none."""
    scores: U64
    """`(float64* out)`: overwrite a score for each seat."""
    playout: U64
    """`(seed, most_ticks, float64* totals)`: play uniformly random actions to the end or the limit,
    and add the rewards to the totals. Gives the ticks played."""


ENTRIES = layout(Entries)


class Machine(Protocol):
    """The compiled rules of one game with one set of options, as `Game._machine` gives them."""

    @property
    def observation_dtype(self) -> np.dtype[Any]: ...

    @property
    def can_resample(self) -> bool:
        """False if information is hidden and only Python can deal it anew. Search is then
        interpreted, while batches are not."""

    @property
    def is_public(self) -> bool:
        """Whether there is neither hidden information nor chance, so that actions alone identify
        a position. Then `resample` and `sight` are never called."""

    def new_tables(self) -> Bytes:
        """A fresh buffer for one thread, aligned to 8 bytes, that starts with `Entries`.

        The rules keep their scratch memory and their failure in the rest. It can't be pickled.
        """

    def buffer_of(self, game: Any) -> Bytes:
        """A copy of a game's state, of a fixed size that is a multiple of 8.

        Equal states may have different bytes, so never hash or compare them.
        """

    def game_of(self, buffer: Bytes) -> Any:
        """A new game with this state."""

    def failure(self, tables: Bytes, row: int | None) -> BaseException:
        """What to raise after a call with these tables failed, for this row of a batch."""
