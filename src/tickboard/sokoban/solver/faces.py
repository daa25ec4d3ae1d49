"""Whether the pusher can walk round a box, told without a walk.

Every tiling's floor is a graph drawn in the plane, and a box joins the faces round its cell into
one. So a box parts two of its sides just when, on both ways round it from one to the other, there
are corners in the same face.
"""

from tickboard.core.kernel import nowrap_kernel
from tickboard.core.records import Array, i64
from tickboard.sokoban.model.tessellation import COLUMNS
from tickboard.sokoban.solver.board import BLOCKED, WALL, Board, Faces, beside, clear, is_free

_VECTOR = 64


@nowrap_kernel.inline
def _toward(board: Board, cell: int, corner: int) -> int:
    """The neighbour on the side before a corner."""
    return beside(board, cell, board.faces.clockwise[corner % board.sides])


@nowrap_kernel.inner
def _next_corner(board: Board, cell: int, corner: int) -> tuple[int, int]:
    """One step round the rim of a face."""
    other, back = _toward(board, cell, corner + 1), -1
    if other == WALL:
        return cell, (corner + 1) % board.sides
    # Triangles are joined by two sides each, which mustn't cross.
    is_second = _toward(board, cell, corner) == other
    for way in range(board.sides):
        follows = _toward(board, other, way + board.sides - 1) == cell
        if _toward(board, other, way) == cell and (back < 0 or follows != is_second):
            back = way
    return other, back


@nowrap_kernel.inner
def find_faces(board: Board) -> None:
    faces, count = board.faces, 0
    for first in range(1, board.cells):
        for start in range(board.sides):
            cell, corner = first, start
            count += faces.corners[cell * COLUMNS + corner] == 0
            while faces.corners[cell * COLUMNS + corner] == 0:
                faces.corners[cell * COLUMNS + corner] = count
                cell, corner = _next_corner(board, cell, corner)
    faces.count = (count // _VECTOR + 1) * _VECTOR
    for early in range(board.sides):
        between = 0
        for late in range(early + 1, board.sides):
            between |= 1 << faces.clockwise[late]
            for side in range(board.sides):
                parted = ~between if between >> side & 1 else between
                faces.parted[(side * COLUMNS + late) * COLUMNS + early] = parted


@nowrap_kernel.inline
def _label_at(faces: Faces, cell: int, corner: int) -> int:
    return faces.label[faces.corners[cell * COLUMNS + corner]]


@nowrap_kernel.inner
def part_faces(faces: Faces) -> None:
    """As on a board with no box."""
    for face in range(faces.count):
        faces.label[face] = face


@nowrap_kernel.inner
def join_faces(board: Board, cell: int) -> None:
    """Count a cell as blocked."""
    faces, last = board.faces, board.sides - 1
    for corner in range(1, board.sides, 3):
        kept, first = _label_at(faces, cell, 0), _label_at(faces, cell, corner)
        second = _label_at(faces, cell, min(corner + 1, last))
        third = _label_at(faces, cell, min(corner + 2, last))
        for face in range(faces.count):
            label = i64(faces.label[face])
            joins = (label == first) | (label == second) | (label == third)
            faces.label[face] = kept if joins else label
    board.effort += 2 + faces.count // _VECTOR


@nowrap_kernel.inner
def save_faces(faces: Faces) -> None:
    for face in range(faces.count):
        faces.saved[face] = faces.label[face]


@nowrap_kernel.inner
def restore_faces(faces: Faces) -> None:
    for face in range(faces.count):
        faces.label[face] = faces.saved[face]


@nowrap_kernel.inner
def block_only(board: Board, cells: Array[int], count: int) -> None:
    """Empty the board but for some cells, which act as walls."""
    clear(board)
    part_faces(board.faces)
    for index in range(count):
        board.occupant[cells[index]] = BLOCKED
        join_faces(board, cells[index])


@nowrap_kernel.inline
def _repeats(faces: Faces, cell: int, side: int, late: int) -> tuple[int, int]:
    """The sides cut off by earlier corners in the same face as this one, and whether any is."""
    label, parted = _label_at(faces, cell, late), 0
    for early in range(late):
        same = i64(_label_at(faces, cell, early) == label)
        parted |= i64(faces.parted[(side * COLUMNS + late) * COLUMNS + early]) & -same
    return parted, i64(parted != 0)


@nowrap_kernel.inline
def ways_round(board: Board, cell: int, side: int) -> tuple[int, int]:
    """For a box on a cell: the sides that can be walked to from a free one, and its regions."""
    faces, parted, parts = board.faces, 0, i64(is_free(board, beside(board, cell, 0)))
    for late in range(1, 4):
        cut, repeats = _repeats(faces, cell, side, late)
        parted |= cut
        parts += repeats - i64(not is_free(board, beside(board, cell, late)))
    for late in range(4, board.sides):
        cut, repeats = _repeats(faces, cell, side, late)
        parted |= cut
        parts += repeats - i64(not is_free(board, beside(board, cell, late)))
    return ~parted & (1 << board.sides) - 1, parts
