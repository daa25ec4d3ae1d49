"""The evaluation: a small neural network over a position's features.

Each feature's row of the table has 16 channels. The rows are summed for each corner and for each
side of the board, and what is negative in those eight sums is dropped. So a pattern's worth can
depend on its neighbours. The score is a weighted sum of the results, with weights for each ply.
"""

from typing import Any

import numpy as np

from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import array_at, stack_array
from tickboard.core.records import U64, i64, u64
from tickboard.othello.rules import count, final_score, legal_moves
from tickboard.othello.search.channels import (
    CHANNELS,
    Channels,
    channels_at,
    dot,
    reloaded,
    store_channels,
    where_positive,
)
from tickboard.othello.search.patterns import (
    CORNER_PATTERNS,
    EDGE_MOVES,
    FEATURES,
    INDEX_TERMS,
    LONG_DIAGONALS,
    MOVES,
    QUADRANT_MOVES,
    REPLIES,
    ROWS,
    SIDE_PATTERNS,
    TURNS,
    find_places,
)

DISC = 8
"""Search scores are in eighths of a disc."""
BEST_GUESS = 63 * DISC
"""An estimate stays below a proven wipe-out."""

PLIES = 60
PLY_ROWS = 5
CORNER_BIAS, SIDE_BIAS, CORNER_WEIGHTS, SIDE_WEIGHTS, PLAIN_WEIGHTS = range(
    0, PLY_ROWS * CHANNELS, CHANNELS
)
"""Where each row of a ply's own numbers starts."""
WEIGHT_BITS = 10
"""A ply's weights have so many bits after the point."""
_TABLE_NUMBERS, _PLY_NUMBERS = ROWS * CHANNELS, PLIES * PLY_ROWS * CHANNELS
REGION_NUMBERS = 2 * TURNS * CHANNELS


@kernel.inline
def place_of_ply(own: U64, other: U64) -> int:
    return max(count(own | other) - 4, 0) * PLY_ROWS * CHANNELS


@kernel.inline
def _row(table: Any, places: Any, feature: int) -> Channels:
    return channels_at(table, reloaded(places, feature))


@kernel.inline
def sum_regions(
    table: Any, places: Any, plies: Any, ply: int, regions: Any
) -> tuple[Channels, Channels, Channels]:
    """The corners' positive parts, the sides', and the plain sum of every feature.

    `regions` is left with the four corners' sums, and then the four sides'.
    """
    mobility = _row(table, places, MOVES) + _row(table, places, REPLIES)
    diagonals = _row(table, places, LONG_DIAGONALS), _row(table, places, LONG_DIAGONALS + 1)
    corner_bias = mobility + channels_at(plies, ply + CORNER_BIAS)
    side_bias = mobility + channels_at(plies, ply + SIDE_BIAS)
    plain = mobility + diagonals[0] + diagonals[1]
    for turn in range(TURNS):
        corner = _row(table, places, QUADRANT_MOVES + turn)
        for feature in range(CORNER_PATTERNS, SIDE_PATTERNS, TURNS):
            corner += _row(table, places, feature + turn)
        side = _row(table, places, EDGE_MOVES + turn)
        for feature in range(SIDE_PATTERNS, LONG_DIAGONALS, TURNS):
            side += _row(table, places, feature + turn)
        plain += corner + side
        store_channels(regions, turn * CHANNELS, corner + diagonals[turn % 2] + corner_bias)
        store_channels(regions, (TURNS + turn) * CHANNELS, side + side_bias)
    return _positive_parts(regions, 0), _positive_parts(regions, TURNS), plain


@kernel.inline
def _positive_parts(regions: Any, first: int) -> Channels:
    region = channels_at(regions, first * CHANNELS)
    total = where_positive(region, region)
    for turn in range(1, TURNS):
        region = channels_at(regions, (first + turn) * CHANNELS)
        total += where_positive(region, region)
    return total


@kernel.inline
def weights_of_ply(plies: Any, ply: int) -> tuple[Channels, Channels, Channels]:
    return (
        channels_at(plies, ply + CORNER_WEIGHTS),
        channels_at(plies, ply + SIDE_WEIGHTS),
        channels_at(plies, ply + PLAIN_WEIGHTS),
    )


@kernel.inner
def evaluate(weights: U64, own: U64, other: U64) -> int:
    """The mover's expected margin. At the address `weights` lies a `Weights.block`."""
    moves, replies, sign = legal_moves(own, other), legal_moves(other, own), 1
    if not moves:
        if not replies:
            return DISC * final_score(own, other)
        own, other, moves, replies, sign = other, own, replies, moves, -1
    places, regions = stack_array(FEATURES, np.uint32), stack_array(REGION_NUMBERS, np.int16)
    terms = array_at(weights, INDEX_TERMS, np.uint16)
    plies = array_at(weights + u64(2 * INDEX_TERMS), _PLY_NUMBERS, np.int16)
    table = array_at(weights + u64(2 * (INDEX_TERMS + _PLY_NUMBERS)), _TABLE_NUMBERS, np.int8)
    find_places(terms, own, other, moves, replies, places)
    ply = place_of_ply(own, other)
    total = i64(dot(sum_regions(table, places, plies, ply, regions), weights_of_ply(plies, ply)))
    rounded = total + (1 << WEIGHT_BITS - 1) >> WEIGHT_BITS
    return sign * max(-BEST_GUESS, min(rounded, BEST_GUESS))
