"""How a compiled game hands over its rules, so that batches and search can run without Python."""

from abc import abstractmethod
from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tickboard.core.interfaces import Game
from tickboard.core.records import Bytes
from tickboard.core.rng import Rng

IDLE = -1
"""None, among the actions that a kernel gets."""


class Status(IntEnum):
    OK = 0
    ILLEGAL = 1
    """A turn-based game refused the action. Nothing changed."""
    NEEDS_ROOM = 2
    """Nothing changed. Call again with `grown(state)`."""


class Kernels(NamedTuple):
    """A game's rules as module-level `@kernel` functions.

    `state` is the game's byte buffer; zeros added at its end are spare room, and mean nothing.
    `tables` is the bytes of what never changes in play.
    """

    start: Callable[..., int]
    """`(state, tables, seed) -> Status`: overwrite the state with `game.restarted(seed)`'s."""
    tick: Callable[..., int]
    """`(state, tables, actions, rewards) -> Status`: int32 actions and float32 rewards, by seat."""
    to_act: Callable[..., int]
    """`(state, tables)`: a bit for each seat that may act; 0 once the game is over."""
    legal_mask: Callable[..., None]
    """`(state, tables, seat, mask)`: overwrite a bool for every action."""
    observe: Callable[..., None]
    """`(state, tables, seat, out)`: overwrite the flattened observation."""
    resample: Callable[..., None] | None = None
    """`(state, tables, seat, seed)`: `Game.resample` in place, if anything is hidden."""
    # These only save time, and may be inner kernels: without them, those above do the work.
    random_action: Callable[..., int] | None = None
    """`(state, tables, seat, bits)`: for a seat that is to act, the legal action that 64 random
    bits pick, each with equal chance."""
    show_all: Callable[..., None] | None = None
    """`(state, tables, observations, masks)`: `observe` and `legal_mask`, a row for each seat."""
    short_tick: bool = False
    """Whether a tick is so quick that search should merge it in, rather than call it."""
    # These serve search.
    scores: Callable[..., None] | None = None
    """`(state, tables, out)`: a float64 for each seat, if that says more than the rewards do."""
    sight: Callable[..., int] | None = None
    """`(state, tables, seat)`: a digest of what the seat sees, in place of its observation's."""
    playout: Callable[..., int] | None = None
    """`(state, tables, seed, most_ticks, totals)`: play at random, add the rewards to the float64
    totals, and give the ticks played."""


def grown(state: Bytes) -> Bytes:
    return np.concatenate((state, np.zeros_like(state)))


class CompiledGame(Game):
    """A game whose state is one flat buffer and whose rules are kernels."""

    _kernels: Kernels
    _tables: Bytes
    _observation_dtype: type[np.generic] = np.uint8

    @property
    @abstractmethod
    def _buffer(self) -> Bytes:
        """The live state."""

    @abstractmethod
    def _adopt(self, buffer: Bytes) -> None:
        """Take over a buffer that this game's kernels wrote."""

    def _take_over(self, other: Game) -> None:
        """Become a copy of another game. Raises `InvalidArgument` unless it fits the tables."""
        self.restore(other.snapshot())

    def _facts(self, states: Bytes) -> dict[str, NDArray[np.int64]]:
        """What an environment's `info` tells of each of these states, which are rows."""
        return {}

    def to_act(self) -> list[int]:
        seats = self._kernels.to_act(self._buffer, self._tables)
        return [seat for seat in range(self.seats) if seats >> seat & 1]

    def is_over(self) -> bool:
        """Whether the game has ended. Then no seat may act."""
        return not self._kernels.to_act(self._buffer, self._tables)

    def legal_actions(self, seat: int) -> list[int]:
        legal: list[int] = self._legal(seat).tolist()
        return legal

    def random_action(self, seat: int, rng: Rng) -> int | None:
        legal = self._legal(seat)  # as a list, a large board's actions would take far longer
        return int(legal[rng.below(len(legal))]) if len(legal) else None

    def _legal(self, seat: int) -> NDArray[np.intp]:
        mask = np.empty(self.info.num_actions, np.bool_)
        self._kernels.legal_mask(self._buffer, self._tables, self._check_seat(seat), mask)
        return mask.nonzero()[0]

    def observation(self, seat: int) -> NDArray[Any]:
        out = np.empty(self.info.observation_shape, self._observation_dtype)
        self._kernels.observe(self._buffer, self._tables, self._check_seat(seat), out.reshape(-1))
        return out
