"""The evaluation: a sum of learned weights, one for each pattern of discs and for each mobility.

A pattern's index is a base-3 number over its squares: 0 for empty, 1 for own and 2 for other.
"""

from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickboard.core.kernel import kernel
from tickboard.core.memory import array_at, stack_array
from tickboard.core.records import U64, i64, u64
from tickboard.othello.bitboard import SQUARE_NAMES
from tickboard.othello.lanes import lanes_at, splat, store_lanes
from tickboard.othello.rules import SQUARES, count, final_score, legal_moves

DISC = 8
"""Weights and search scores are in eighths of a disc."""
BEST_GUESS = 63 * DISC
"""An estimate stays below a proven wipe-out."""

PHASES = 15
PLIES_A_PHASE = 4

_SHAPES = [
    [SQUARE_NAMES.index(name) for name in shape.split()]
    for shape in (
        "a1 b1 c1 a2 b2 c2 a3 b3 c3",
        "a5 a4 a3 a2 a1 b2 b1 c1 d1 e1",
        "b2 a1 b1 c1 d1 e1 f1 g1 h1 g2",
        "a1 c1 d1 c2 d2 e2 f2 e1 f1 h1",
        "a2 b2 c2 d2 e2 f2 g2 h2",
        "a3 b3 c3 d3 e3 f3 g3 h3",
        "a4 b4 c4 d4 e4 f4 g4 h4",
        "a1 b2 c3 d4 e5 f6 g7 h8",
        "b1 c2 d3 e4 f5 g6 h7",
        "c1 d2 e3 f4 g5 h6",
        "d1 e2 f3 g4 h5",
        "e1 f2 g3 h4",
    )
]
_GRID = np.arange(SQUARES).reshape(8, 8)
_SYMMETRIES = [np.rot90(grid, turns).ravel() for grid in (_GRID, _GRID.T) for turns in range(4)]


def _placements(shape: list[int]) -> list[list[int]]:
    """The shape on each different set of squares that a symmetry takes it to."""
    images = [symmetry[shape].tolist() for symmetry in reversed(_SYMMETRIES)]
    return list({frozenset(image): image for image in images}.values())


_SHAPE_STARTS = [0, *accumulate(3 ** len(shape) for shape in _SHAPES)]
_PLACED = [
    (squares, start)
    for shape, start in zip(_SHAPES, _SHAPE_STARTS, strict=False)
    for squares in _placements(shape)
]
_PATTERNS = len(_PLACED)
_MOBILITIES = PLIES_A_PHASE * SQUARES

FEATURES = _PATTERNS + 2
"""The patterns, the mover's number of moves, and the opponent's. They fill three vectors."""
FEATURE_STARTS = np.array(
    [*(start for _, start in _PLACED), _SHAPE_STARTS[-1], _SHAPE_STARTS[-1] + _MOBILITIES],
    np.uint32,
)
WEIGHTS_A_PHASE = _SHAPE_STARTS[-1] + 2 * _MOBILITIES
_VECTORS = FEATURES // 16


def _row_digits() -> NDArray[np.uint16]:
    """For each row and each set of discs in it, what they add to every pattern's index."""
    powers = np.zeros((SQUARES, FEATURES), np.uint16)
    for pattern, (squares, _) in enumerate(_PLACED):
        powers[squares, pattern] = 3 ** np.arange(len(squares))
    discs = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)
    return (discs @ powers.reshape(8, 8, FEATURES)).astype(np.uint16)


_ROW_DIGITS = _row_digits()


def shared_weights() -> NDArray[np.int32]:
    """For each weight of a phase, its number once a pattern and its mirror image count as one."""
    lowest = np.arange(WEIGHTS_A_PHASE, dtype=np.int32)
    for shape, start in zip(_SHAPES, _SHAPE_STARTS, strict=False):
        indices = lowest[start : start + 3 ** len(shape)].reshape([3] * len(shape))
        for image in (symmetry[shape].tolist() for symmetry in _SYMMETRIES):
            if set(image) == set(shape):
                mirrored = indices.T.transpose([shape.index(square) for square in image]).T
                indices[...] = np.minimum(indices, mirrored)
    numbers = np.cumsum(lowest == np.arange(WEIGHTS_A_PHASE), dtype=np.int32) - 1
    return numbers[lowest]


@kernel.inline
def phase_of(empties: int) -> int:
    return min((empties - 1) // PLIES_A_PHASE, PHASES - 1)


@kernel.inline
def _row_entry(discs: U64, row: int) -> int:
    return (256 * row + i64(discs >> u64(56 - 8 * row) & u64(255))) * _VECTORS


@kernel.inline
def find_features(own: U64, other: U64, moves: U64, replies: U64, features: Any) -> None:
    """Work out all the indices at once, sixteen to a vector. None can carry into its neighbour."""
    digits = _ROW_DIGITS
    for vector in range(_VECTORS):
        ones, twos = splat(0), splat(0)
        for row in range(8):
            ones += lanes_at(digits, _row_entry(own, row) + vector)
            twos += lanes_at(digits, _row_entry(other, row) + vector)
        store_lanes(features, vector, ones + twos + twos)
    ply = count(own | other) % PLIES_A_PHASE
    features[_PATTERNS] = ply * SQUARES + count(moves)
    features[_PATTERNS + 1] = ply * SQUARES + count(replies)


@kernel.inner
def evaluate(weights: U64, own: U64, other: U64) -> int:
    """The mover's expected margin. `weights` is the address of every phase's weights."""
    moves, replies, sign = legal_moves(own, other), legal_moves(other, own), 1
    if not moves:
        if not replies:
            return DISC * final_score(own, other)
        own, other, moves, replies, sign = other, own, replies, moves, -1
    features = stack_array(FEATURES, np.uint16)
    find_features(own, other, moves, replies, features)
    first = weights + u64(phase_of(count(~(own | other))) * WEIGHTS_A_PHASE)
    phase, total = array_at(first, WEIGHTS_A_PHASE, np.int8), 0
    for feature in range(FEATURES):
        total += phase[u64(FEATURE_STARTS[feature]) + u64(features[feature])]
    return sign * max(-BEST_GUESS, min(total, BEST_GUESS))
