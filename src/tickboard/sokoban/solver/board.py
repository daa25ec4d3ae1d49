"""The solver's board: playable cells numbered from 1, and what stands on them.

Cell 0 is every wall. A box's sides are the columns of the neighbour table, and a push from side
`s` sends it toward side `s ^ 1`. Every array has a fixed capacity, so that one pointer passes the
whole board; memory that a small level never touches costs nothing.

Every tiling has at least four sides. Busy loops take those four by themselves, as the compiler
unrolls a loop of known length.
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

EARLIER = COLUMNS // 2
WALL = 0
BLOCKED = 0xFFFF
EVERY_SIDE = 0xFF
REACHED = 1
"""The label of the first pusher's region."""
RETIRED = 0x8000
"""A bit in a box's cell: while a packing order is planned, it has left the board from there."""

CellBytes: TypeAlias = Annotated[Array[U8], CAPACITY]
CellWords: TypeAlias = Annotated[Array[U16], CAPACITY]
FaceWords: TypeAlias = Annotated[Array[U16], 2 * CAPACITY + 128]
PieceWords: TypeAlias = Annotated[Array[U16], MAX_PIECES]


class Stop:
    """Somewhere that a box can be taken to while the others stay put."""

    cell: U16
    side: U8
    """Where the pusher stands on arriving."""
    sides: U8
    """A bit for each side that it can then walk to."""
    parts: I32
    """How many regions the box would touch there."""
    pushes: I32
    previous: I32


class Faces:
    """The faces of the floor, drawn as a graph: see `faces.py`."""

    count: I64
    """Rounded up, so that a loop over them is all in vectors."""
    clockwise: Annotated[Array[U8], COLUMNS]
    """The sides in order. Corner `k` of a cell follows the side `clockwise[k]`."""
    parted: Annotated[Array[U8], COLUMNS**3]
    """For a side and two corners, the sides that a line between those corners cuts off from it."""
    corners: Annotated[Array[U16], CAPACITY * COLUMNS]
    """The face at each corner of each cell."""
    label: FaceWords
    """Faces that boxes join have the same one."""
    saved: FaceWords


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
    reach: I64
    """The size of the first pusher's region."""
    signature: U64
    """The `signature_of` every box together, as of the last survey."""
    neighbours: Annotated[Array[U16], CAPACITY * COLUMNS]
    exits: Annotated[Array[U16], CAPACITY * COLUMNS]
    """The same, but each neighbour only once."""
    earlier: Annotated[Array[U16], CAPACITY * EARLIER]
    """Those of them with a lesser number, the greatest first."""
    goal_kind: CellBytes
    goals: PieceWords
    kinds: PieceWords
    """Of each box, from 1. A box counts on a goal of its own kind."""
    live: CellBytes
    """A bit for each side that the pusher may be on, if a lone box here is to reach a goal."""
    anywhere: CellBytes
    """`EVERY_SIDE` for each cell."""
    pieces: PieceWords
    """The boxes' cells, then the pushers'."""
    occupant: CellWords
    """A box's kind, `BLOCKED` for the wall, or 0."""
    region: CellWords
    region_start: CellWords
    queue: CellWords
    region_size: CellWords
    link: CellWords
    """See `regions.py`."""
    faces: Faces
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
def room_needed(board: Board, box: int, side: int, pulling: bool) -> tuple[int, int, int]:
    """For a shove from one side: where the pusher stands, the box's target, and the cell ahead."""
    stand = beside(board, box, side)
    target = stand if pulling else beside(board, box, side ^ 1)
    return stand, target, beside(board, stand, side) if pulling else target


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
def _enqueue(board: Board, marks: Array[int], cell: int, mark: int, label: int, found: int) -> int:
    """Without a branch, as the processor can't guess a maze."""
    board.queue[found], marks[cell] = cell, mark or label
    return found + i64(mark == 0)


@nowrap_kernel.inner
def flood(board: Board, marks: Array[int], start: int, label: int) -> int:
    """Label the unmarked cells around `start`, and list them in `queue`. Returns how many."""
    board.queue[0], marks[start] = start, label
    done, found, sides = 0, 1, board.sides
    while done < found:
        cell = i64(board.queue[done])
        done += 1
        at = cell * COLUMNS
        while at < cell * COLUMNS + sides:  # four at a time, all read before any is written
            a, b, c, d = (
                board.exits[at],
                board.exits[at + 1],
                board.exits[at + 2],
                board.exits[at + 3],
            )
            on_a, on_b, on_c, on_d = marks[a], marks[b], marks[c], marks[d]
            found = _enqueue(board, marks, a, on_a, label, found)
            found = _enqueue(board, marks, b, on_b, label, found)
            found = _enqueue(board, marks, c, on_c, label, found)
            found = _enqueue(board, marks, d, on_d, label, found)
            at += 4
    board.effort += found + 8
    return found


@nowrap_kernel.inline
def manned_sides(board: Board, cell: int) -> int:
    """A bit for each side of a cell that lies in the first pusher's region."""
    sides = 0
    for side in range(4):
        sides |= i64(board.region[beside(board, cell, side)] == REACHED) << side
    for side in range(4, board.sides):
        sides |= i64(board.region[beside(board, cell, side)] == REACHED) << side
    return sides


@nowrap_kernel.inline
def piece_key(kind: int, cell: int) -> U64:
    """Keys add up to a position's key. A pusher is kind 0, on the least cell of its region."""
    return mix(u64(0), u64(kind << 16 | cell))


@nowrap_kernel.inline
def signature_of(cell: int) -> U64:
    return u64(1) << u64(cell & 63)


@nowrap_kernel.inline
def survey_boxes(board: Board) -> U64:
    """The boxes' share of the position's key."""
    key = signature = u64(0)
    for box in range(board.boxes):
        cell = i64(board.pieces[box])
        if not cell & RETIRED:
            key += piece_key(board.kinds[box], cell)
            signature |= signature_of(cell)
    board.signature = signature
    return key


@nowrap_kernel.inner
def is_packed(board: Board) -> bool:
    packed = True
    for box in range(board.boxes):
        packed &= board.goal_kind[board.pieces[box] & ~RETIRED] == board.kinds[box]
    return packed
