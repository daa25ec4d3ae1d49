"""What one search carries down the tree, and its table of positions already searched."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickboard.core.kernel import kernel
from tickboard.core.memory import array_at, prefetch, records_at
from tickboard.core.records import I16, I64, U16, U32, U64, Bytes, i64, layout, u64
from tickboard.othello.rules import NO_MOVE, SQUARES, count
from tickboard.othello.search.patterns import DISC

WIN = SQUARES * DISC
INFINITY = WIN + DISC
NO_LIMIT = 2**62

CERTAIN = 255
"""The confidence of a search that prunes nothing on a guess."""


class Search:
    nodes: I64
    node_limit: I64
    """Past it the search unwinds, and its result means nothing. Another thread may lower it."""
    confidence: I64
    """How far, in tenths of a standard deviation, a shallow search must clear a bound to cut."""
    weights: U64
    table: U64
    bucket_shift: U64
    late_bucket_shift: U64
    epoch: U64
    """Entries of another epoch count as empty, so that no search depends on those before it."""


class Entry:
    """Bounds on a position's score, in eighths of a disc, and the search that found them."""

    own: U64
    other: U64
    epoch: U32
    lower: I16
    upper: I16
    depth: U16
    confidence: U16
    move: U32


SEARCH, _ENTRY = layout(Search), layout(Entry)
_SEARCH_FOR_PYTHON: Any = np.ctypeslib.as_ctypes_type(SEARCH)
_BUCKET_BYTES = 2 * _ENTRY.itemsize
"""One cache line."""
_LATE_EMPTIES, _LATE_BUCKET_BITS = 9, 13
"""Late positions are many and cheap, so they keep to a part small enough to stay in the cache."""


class Workspace:
    """A `Search` for Python, with the memory that its addresses point to."""

    def __init__(self, weights: NDArray[np.int8], table_bytes: int) -> None:
        bucket_bits = (table_bytes // _BUCKET_BYTES).bit_length() - 1
        self._weights = weights
        # `np.zeros` would leave the system to find the pages on the first search's clock.
        self._table = np.full((_BUCKET_BYTES << bucket_bits) + _BUCKET_BYTES, 0, np.uint8)
        self.buffer = np.zeros(SEARCH.itemsize, np.uint8)
        self.search: Any = _SEARCH_FOR_PYTHON.from_buffer(self.buffer)
        self.search.weights = weights.ctypes.data
        self.search.table = -(-self._table.ctypes.data // _BUCKET_BYTES) * _BUCKET_BYTES
        self.search.bucket_shift = 64 - bucket_bits
        self.search.late_bucket_shift = 64 - min(bucket_bits, _LATE_BUCKET_BITS)

    def begin(self) -> None:
        """Forget every earlier search."""
        self.search.nodes, self.search.node_limit = 0, NO_LIMIT
        self.search.epoch += 1

    def nodes(self) -> int:
        return int(self.search.nodes)

    def is_stopped(self) -> bool:
        return bool(self.search.nodes > self.search.node_limit)


@kernel.inline
def search_in(buffer: Bytes) -> Search:
    search: Search = records_at(buffer, 0, 1, SEARCH)[0]
    return search


@kernel.inline
def is_stopped(search: Search) -> bool:
    return search.nodes > search.node_limit


@kernel.inline
def _bucket_address(search: Search, own: U64, other: U64) -> U64:
    mixed = own * u64(0x9E3779B97F4A7C15) + (other ^ other >> u64(29)) * u64(0xBF58476D1CE4E5B9)
    late = count(~(own | other)) <= _LATE_EMPTIES
    shift = search.late_bucket_shift if late else search.bucket_shift
    return search.table + (mixed >> shift) * u64(_BUCKET_BYTES)


@kernel.inline
def expect(search: Search, own: U64, other: U64) -> None:
    """Start fetching a position's place in the table."""
    prefetch(_bucket_address(search, own, other))


@kernel.inline
def _holds(search: Search, entry: Entry, own: U64, other: U64) -> bool:
    return (entry.own ^ own) | (entry.other ^ other) | (entry.epoch ^ search.epoch) == 0


@kernel.inline
def _worth(depth: int, confidence: int) -> int:
    return depth * (CERTAIN + 1) + confidence


@kernel.inline
def _worth_of(search: Search, entry: Entry) -> int:
    return _worth(entry.depth, entry.confidence) if entry.epoch == search.epoch else -1


@kernel.inline
def recall(
    search: Search, own: U64, other: U64, depth: int, confidence: int
) -> tuple[int, int, int]:
    """The known lower and upper bound, from a search at least this good, and any best move."""
    bucket = array_at(_bucket_address(search, own, other), 2, _ENTRY)
    entry = bucket[i64(_holds(search, bucket[1], own, other))]
    if not _holds(search, entry, own, other):
        return -WIN, WIN, NO_MOVE
    if entry.depth < depth or entry.confidence < confidence:
        return -WIN, WIN, i64(entry.move)
    return i64(entry.lower), i64(entry.upper), i64(entry.move)


@kernel.inline
def remember(
    search: Search,
    own: U64,
    other: U64,
    depth: int,
    confidence: int,
    window: tuple[int, int],
    score: int,
    move: int,
) -> None:
    """Store the result of a search, in place of the cheaper entry if the position is new."""
    bucket = array_at(_bucket_address(search, own, other), 2, _ENTRY)
    entry = bucket[i64(_holds(search, bucket[1], own, other))]
    lower = score if score > window[0] else -WIN
    upper = score if score < window[1] else WIN
    if _holds(search, entry, own, other):
        gain = _worth(depth, confidence) - _worth(entry.depth, entry.confidence)
        if gain < 0:
            return
        if gain == 0 and lower <= entry.upper and upper >= entry.lower:
            lower, upper = max(lower, entry.lower), min(upper, entry.upper)
        if score <= window[0] and entry.move != NO_MOVE:
            move = i64(entry.move)  # when every move fails, which failed least says little
    else:
        entry = bucket[i64(_worth_of(search, bucket[1]) < _worth_of(search, bucket[0]))]
        entry.own, entry.other, entry.epoch = own, other, search.epoch
    entry.lower, entry.upper, entry.move = lower, upper, move
    entry.depth, entry.confidence = depth, confidence
