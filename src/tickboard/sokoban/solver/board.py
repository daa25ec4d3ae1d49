"""The solver's board: playable cells numbered from 1, and what stands on them.

Cell 0 is every wall. A box's sides are the columns of the neighbour table, and a push from side
`s` sends it toward side `s ^ 1`. Every array has a fixed capacity, so that one pointer passes the
whole board; memory that a small level never touches costs nothing.
"""

from typing import Annotated, TypeAlias

from tickboard.core.kernel import nowrap_kernel
from tickboard.core.pcg import mix
from tickboard.core.records import I32, I64, U8, U16, U64, Array, i64, layout, u64
from tickboard.sokoban.model.push import push_rule
from tickboard.sokoban.model.tessellation import COLUMNS

MAX_FLOOR = 16_000
MAX_BOXES = 1000
MAX_PIECES = MAX_BOXES + 256
CAPACITY = MAX_FLOOR + 32  # not a multiple of a page, so that arrays don't evict each other

WALL = 0
BLOCKED = 0xFFFF
EVERY_SIDE = 0xFF
REACHED = 1
"""The label of the first pusher's region."""
RETIRED = 0x8000
"""A bit in a box's cell: while a packing order is planned, it has left the board from there."""

CellBytes: TypeAlias = Annotated[Array[U8], CAPACITY]
CellWords: TypeAlias = Annotated[Array[U16], CAPACITY]
PieceWords: TypeAlias = Annotated[Array[U16], MAX_PIECES]


class Stop:
    """Somewhere that a box can be taken to while the others stay put."""

    cell: U16
    side: U8
    """Where the pusher stands on arriving."""
    sides: U8
    """A bit for each side that it can then walk to."""
    pushes: I32
    previous: I32


class Cuts:
    """A depth-first search of the free cells, which tells how a box would divide them."""

    order: CellWords
    low: CellWords
    parent: CellWords
    pending: CellBytes
    block: CellWords
    """The biconnected component of the edge to the parent, named by its first cell."""
    parts: CellBytes
    """How many regions a box here would touch."""
    worth: CellWords
    """The sum of `Board.worth` over the subtree."""
    cut_off: CellWords
    """The worth that a box here would take from the root's region."""


class Board:
    cells: I64
    """With cell 0."""
    sides: I64
    boxes: I64
    pushers: I64
    pulling: I64
    """Whether this board is played backward, with boxes and goals swapped."""
    effort: I64
    """Roughly, the cells visited so far: a clock that runs alike on every machine."""
    stop_count: I64
    neighbours: Annotated[Array[U16], CAPACITY * COLUMNS]
    goal_kind: CellBytes
    goals: PieceWords
    kinds: PieceWords
    """Of each box, from 1. A box counts on a goal of its own kind."""
    live: CellBytes
    """A bit for each side that the pusher may be on, if a lone box here is to reach a goal."""
    pieces: PieceWords
    """The boxes' cells, then the pushers'."""
    occupant: CellWords
    """A box's kind, `BLOCKED` for the wall, or 0."""
    region: CellWords
    region_start: CellWords
    queue: CellWords
    worth: CellWords
    cuts: Cuts
    seen: CellBytes
    stops: Annotated[Array[Stop], CAPACITY * COLUMNS]


BOARD = layout(Board)


@nowrap_kernel.inline
def beside(board: Board, cell: int, side: int) -> int:
    return board.neighbours[cell * COLUMNS + side]


@nowrap_kernel.inline
def is_free(board: Board, cell: int) -> bool:
    return board.occupant[cell] == 0


@nowrap_kernel.inline
def pusher_of(board: Board) -> int:
    return board.pieces[board.boxes]


shoved = nowrap_kernel.inline(push_rule(beside, is_free, WALL))


@nowrap_kernel.inline
def move_box(board: Board, box: int, target: int) -> None:
    board.occupant[board.pieces[box]] = 0
    board.pieces[box] = target
    if not target & RETIRED:
        board.occupant[target] = board.kinds[box]


@nowrap_kernel.inner
def clear(board: Board) -> None:
    for cell in range(1, board.cells):
        board.occupant[cell] = 0


@nowrap_kernel.inner
def lay_out(board: Board) -> None:
    """Make `occupant` agree with `pieces`."""
    clear(board)
    for box in range(board.boxes):
        if not board.pieces[box] & RETIRED:
            board.occupant[board.pieces[box]] = board.kinds[box]


@nowrap_kernel.inline
def mark_obstacles(board: Board, marks: Array[int]) -> None:
    for cell in range(board.cells):
        marks[cell] = BLOCKED if board.occupant[cell] else 0


@nowrap_kernel.inline
def _enqueue(board: Board, marks: Array[int], cell: int, label: int, found: int) -> int:
    """Without a branch, as the processor can't guess a maze."""
    mark = i64(marks[cell])
    fresh = i64(mark == 0)
    board.queue[found] = cell
    marks[cell] = mark | label & -fresh
    return found + fresh


@nowrap_kernel.inner
def flood(board: Board, marks: Array[int], start: int, label: int) -> tuple[int, int]:
    """Label the unmarked cells around `start`, listing them in `queue`: the least, and how many."""
    board.queue[0], marks[start] = start, label
    done, found, least, sides = 0, 1, start, board.sides
    while done < found:
        cell = i64(board.queue[done])
        done += 1
        least = min(least, cell)
        for side in range(4):
            found = _enqueue(board, marks, beside(board, cell, side), label, found)
        for side in range(4, sides):
            found = _enqueue(board, marks, beside(board, cell, side), label, found)
    board.effort += found + 8
    return least, found


@nowrap_kernel.inner
def label_the_rest(board: Board, labelled: int) -> int:
    """Give the regions that have no label yet the next ones. Returns the last."""
    for cell in range(1, board.cells):
        if board.region[cell] == 0:
            labelled += 1
            board.region_start[labelled] = cell
            flood(board, board.region, cell, labelled)
    return labelled


@nowrap_kernel.inline
def manned_sides(board: Board, cell: int) -> int:
    """A bit for each side of a cell that lies in the first pusher's region."""
    sides = 0
    for side in range(board.sides):
        sides |= i64(board.region[beside(board, cell, side)] == REACHED) << side
    return sides


@nowrap_kernel.inline
def piece_key(kind: int, cell: int) -> U64:
    """Keys add up to a position's key. A pusher is kind 0, on the least cell of its region."""
    return mix(u64(0), u64(kind << 16 | cell))


@nowrap_kernel.inner
def survey(board: Board) -> tuple[U64, int]:
    """Label the pushers' regions. Returns the position's key, and the number of labels."""
    mark_obstacles(board, board.region)
    key, labelled = u64(0), 0
    for box in range(board.boxes):
        if not board.pieces[box] & RETIRED:
            key += piece_key(board.kinds[box], board.pieces[box])
    for pusher in range(board.boxes, board.boxes + board.pushers):
        cell = board.pieces[pusher]
        if board.region[cell] == 0:
            labelled += 1
            board.region_start[labelled] = flood(board, board.region, cell, labelled)[0]
        key += piece_key(0, board.region_start[board.region[cell]])
    return key, labelled


@nowrap_kernel.inner
def is_packed(board: Board) -> bool:
    packed = True
    for box in range(board.boxes):
        packed &= board.goal_kind[board.pieces[box] & ~RETIRED] == board.kinds[box]
    return packed
