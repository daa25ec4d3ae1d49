"""What the evaluation sees of a position: its patterns of discs, and where each side can move.

Each of these features picks one row of a table. A pattern's index is a base-3 number over its
squares: 0 for empty, 1 for own and 2 for other.
"""

from functools import cache
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import stack_array
from tickboard.core.records import U64, i64, u64
from tickboard.othello.bitboard import SQUARE_NAMES
from tickboard.othello.lanes import Lanes, lanes_at, splat, store_lanes
from tickboard.othello.rules import SQUARES, count
from tickboard.othello.search.channels import CHANNELS

TURNS = 4
"""Most features come four times, a quarter turn apart: clockwise, from a1 or from row 1."""
QUADRANTS = tuple(u64(0x0F0F0F0F << shift) for shift in (36, 32, 0, 4))

_SHAPES = {
    name: [SQUARE_NAMES.index(square) for square in shape.split()]
    for name, shape in {
        "block": "a1 b1 c1 a2 b2 c2 a3 b3 c3",
        "angle": "a5 a4 a3 a2 a1 b2 b1 c1 d1 e1",
        "edge": "b2 a1 b1 c1 d1 e1 f1 g1 h1 g2",
        "wall": "a1 c1 d1 c2 d2 e2 f2 e1 f1 h1",
        "row 2": "a2 b2 c2 d2 e2 f2 g2 h2",
        "row 3": "a3 b3 c3 d3 e3 f3 g3 h3",
        "row 4": "a4 b4 c4 d4 e4 f4 g4 h4",
        "diagonal 8": "a1 b2 c3 d4 e5 f6 g7 h8",
        "diagonal 7": "a7 b6 c5 d4 e3 f2 g1",
        "diagonal 6": "a6 b5 c4 d3 e2 f1",
        "diagonal 5": "a5 b4 c3 d2 e1",
        "diagonal 4": "a4 b3 c2 d1",
    }.items()
}
_MOBILITY_PLIES, _QUADRANT_COUNTS = 4, 17
_SIZES = {name: 3 ** len(shape) for name, shape in _SHAPES.items()} | {
    "moves": _MOBILITY_PLIES * SQUARES,
    "replies": _MOBILITY_PLIES * SQUARES,
    "quadrant": _QUADRANT_COUNTS**3,
    "edge moves": 256 * 256,
}
STARTS = dict(zip(_SIZES, accumulate(_SIZES.values(), initial=0), strict=False))
"""Each kind of feature's first row."""
ROWS = sum(_SIZES.values())

_OF_CORNER = ("block", "angle", "diagonal 4", "diagonal 5", "diagonal 6", "diagonal 7")
_OF_SIDE = ("edge", "wall", "row 2", "row 3", "row 4")
FEATURE_KINDS = (
    *(name for name in _OF_CORNER + _OF_SIDE for _ in range(TURNS)),
    *("diagonal 8", "diagonal 8", "moves", "replies"),
    *(name for name in ("quadrant", "edge moves") for _ in range(TURNS)),
)
FEATURES = len(FEATURE_KINDS)
CORNER_PATTERNS, SIDE_PATTERNS, LONG_DIAGONALS, MOVES, REPLIES, QUADRANT_MOVES, EDGE_MOVES = map(
    FEATURE_KINDS.index,
    (_OF_CORNER[0], _OF_SIDE[0], "diagonal 8", "moves", "replies", "quadrant", "edge moves"),
)
_FEATURE_STARTS = np.array([STARTS[name] for name in FEATURE_KINDS], np.uint32)
_LANES, _DISC_VECTORS = 16, 3
"""Indices are worked out sixteen to a vector. Those that the discs decide fill three."""
_TERMS_A_ROW = 256 + 6
"""A few more than are needed, or the empty rows' terms would compete for one place in the cache."""
INDEX_TERMS = (_DISC_VECTORS + 2) * 8 * _TERMS_A_ROW * _LANES

_GRID = np.arange(SQUARES).reshape(8, 8)
SYMMETRIES = [np.rot90(grid, turns).ravel() for grid in (_GRID, _GRID.T) for turns in range(TURNS)]
"""Where each square goes. The first four are the clockwise turns."""


def _disc_worths() -> NDArray[np.uint16]:
    """What a disc of the mover's on each square adds to each index."""
    worths = np.zeros((SQUARES, _DISC_VECTORS * _LANES), np.uint16)
    for pattern, name in enumerate(FEATURE_KINDS[:MOVES]):
        worths[SYMMETRIES[pattern % TURNS][_SHAPES[name]], pattern] = 3 ** np.arange(
            len(_SHAPES[name])
        )
    return worths


def _move_worths(in_quadrant: int, on_edge: int) -> NDArray[np.uint16]:
    """The same for a move, and the indices from `QUADRANT_MOVES` on."""
    worths = np.zeros((SQUARES, _LANES), np.uint16)
    for turn, symmetry in enumerate(SYMMETRIES[:TURNS]):
        worths[symmetry[_GRID[:4, :4]], turn] = in_quadrant
        worths[symmetry[:8], TURNS + turn] = on_edge << np.arange(8)
    return worths


@cache
def index_terms() -> NDArray[np.uint16]:
    """For each vector of worths, each row, and each set of squares in it: the sum of the worths."""
    worths = np.hstack([_disc_worths(), _move_worths(_QUADRANT_COUNTS, 256), _move_worths(1, 1)])
    squares = np.unpackbits(np.arange(_TERMS_A_ROW).astype(np.uint8)[:, None], axis=1)
    by_vector = worths.reshape(8, 8, -1, _LANES).transpose(2, 0, 1, 3)
    return np.ravel(squares @ by_vector).astype(np.uint16)


@cache
def shared_rows() -> NDArray[np.int32]:
    """For each row of the table, its number once a feature and its mirror image count as one."""
    lowest = np.arange(ROWS, dtype=np.int32)
    for name, shape in _SHAPES.items():
        indices = lowest[STARTS[name] :][: _SIZES[name]].reshape([3] * len(shape))
        for image in (symmetry[shape].tolist() for symmetry in SYMMETRIES):
            if set(image) == set(shape):
                mirrored = indices.T.transpose([shape.index(square) for square in image]).T
                indices[...] = np.minimum(indices, mirrored)
    edges = lowest[STARTS["edge moves"] :].reshape(256, 256)
    backward = [int(f"{byte:08b}"[::-1], 2) for byte in range(256)]
    edges[...] = np.minimum(edges, edges[backward][:, backward])
    numbers = np.cumsum(lowest == np.arange(ROWS), dtype=np.int32) - 1
    return numbers[lowest]


@kernel.inline
def _indices_for(terms: Any, vector: int, squares: U64) -> Lanes:
    """Sixteen indices at once. None can carry into its neighbour."""
    total = splat(0)
    for row in range(8):
        in_row = i64(squares >> u64(56 - 8 * row) & u64(255))
        total += lanes_at(terms, _TERMS_A_ROW * (8 * vector + row) + in_row)
    return total


@kernel.inline
def find_places(terms: Any, own: U64, other: U64, moves: U64, replies: U64, places: Any) -> None:
    """Fill in where each feature's row starts. `replies` are the other side's moves."""
    indices = stack_array(SQUARES, np.uint16)
    for vector in range(_DISC_VECTORS):
        twos = _indices_for(terms, vector, other)
        store_lanes(indices, vector, _indices_for(terms, vector, own) + twos + twos)
    of_replies = _indices_for(terms, _DISC_VECTORS + 1, replies)
    store_lanes(indices, _DISC_VECTORS, _indices_for(terms, _DISC_VECTORS, moves) + of_replies)
    for feature in range(FEATURES):
        places[feature] = (_FEATURE_STARTS[feature] + indices[feature]) * CHANNELS
    ply = count(own | other) % _MOBILITY_PLIES
    places[MOVES] += (ply * SQUARES + count(moves)) * CHANNELS
    places[REPLIES] += (ply * SQUARES + count(replies)) * CHANNELS
    for turn in range(TURNS):
        empties = count(QUADRANTS[turn] & ~(own | other))
        places[QUADRANT_MOVES + turn] += empties * _QUADRANT_COUNTS**2 * CHANNELS
