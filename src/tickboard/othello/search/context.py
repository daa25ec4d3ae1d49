"""What one thread's search carries down the tree."""

from typing import Annotated

import numpy as np

from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import array_at, prefetch, records_at
from tickboard.core.records import I64, U64, Array, Bytes, i64, layout, u64
from tickboard.othello.rules import SQUARES
from tickboard.othello.search.network import DISC, evaluate

WIN = SQUARES * DISC
INFINITY = WIN + DISC
NO_LIMIT = 2**62

CERTAIN = 255
"""The confidence of a search that prunes nothing on a guess."""

MOST_VISITS = 64
ESTIMATE_BITS = 15
_SCORE_MASK = u64(0xFFFF)


class Visit:
    """A position that a thread is in the middle of."""

    own: U64
    other: U64
    alpha: I64
    beta: I64
    depth: I64


class Search:
    nodes: I64
    node_limit: I64
    """Past it the search unwinds, and its result means nothing. Another thread may lower it."""
    confidence: I64
    """How far, in tenths of a standard deviation, a shallow search must clear a bound to cut."""
    weights: U64
    estimates: U64
    late_table: U64
    table: U64
    bucket_shift: U64
    epoch: U64
    first_epoch: U64
    """Entries from before it count as empty, so that a search need not depend on earlier ones."""
    team: U64
    """The address of every thread's `Search`."""
    team_size: I64
    """1 while this thread works alone."""
    member: I64
    is_called_off: I64
    """Set by a thread that has finished the whole job."""
    settled_height: I64
    """If not 0, the search unwinds to this visit, counted from 1, which another thread finished."""
    settled_score: I64
    height: I64
    visits: Annotated[Array[Visit], MOST_VISITS]
    spacing: Annotated[Array[U64], 15]
    """So that threads never write to the same cache line."""


SEARCH = layout(Search)


@kernel.inline
def search_in(buffer: Bytes) -> Search:
    search: Search = records_at(buffer, 0, 1, SEARCH)[0]
    return search


@kernel.inline
def is_stopped(search: Search) -> bool:
    return search.nodes > search.node_limit or search.is_called_off | search.settled_height != 0


@kernel.inline
def hash_of(own: U64, other: U64) -> U64:
    """The top bits are the best mixed."""
    first, second = own ^ own >> u64(31), other ^ other >> u64(29)
    return first * u64(0x9E3779B97F4A7C15) + second * u64(0xBF58476D1CE4E5B9)


@kernel.inline
def _estimate_slot(key: U64) -> U64:
    return key >> u64(64 - ESTIMATE_BITS)


@kernel.inline
def expect_estimate(search: Search, own: U64, other: U64) -> None:
    prefetch(search.estimates + u64(8) * _estimate_slot(hash_of(own, other)))


@kernel.inline
def estimate(search: Search, own: U64, other: U64) -> int:
    """`evaluate`, through a small cache. Each of its words is most of a hash, and then a score."""
    cache, key = array_at(search.estimates, 1 << ESTIMATE_BITS, np.uint64), hash_of(own, other)
    slot, tag = _estimate_slot(key), key << u64(16) | u64(1 << 16)
    search.nodes += 1
    if cache[slot] ^ tag > _SCORE_MASK:
        cache[slot] = tag | u64(evaluate(search.weights, own, other) + WIN)
    return i64(cache[slot] & _SCORE_MASK) - WIN
