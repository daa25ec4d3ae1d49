"""Rows of characters to tiles, and back."""

import re
from collections.abc import Sequence

from tickboard.core.checks import quoted
from tickboard.core.errors import InvalidArgument
from tickboard.sokoban.model.pieces import BoardSyntaxError, TileKind
from tickboard.sokoban.model.tessellation import Size2D, Tessellation, check_size

FLOORS = " -_\N{NO-BREAK SPACE}"
_SPELLINGS = {  # the first of each is the one we write
    TileKind.FLOOR: FLOORS,
    TileKind.WALL: "#",
    TileKind.GOAL: ".o",
    TileKind.BOX: "$b",
    TileKind.BOX_ON_GOAL: "*B",
    TileKind.PUSHER: "@pm",
    TileKind.PUSHER_ON_GOAL: "+PM",
}
TILE_CHARACTERS = "".join(_SPELLINGS.values())
NOT_A_TILE = re.compile(f"[^{re.escape(TILE_CHARACTERS)}]")
_READ = bytes.maketrans(
    TILE_CHARACTERS.encode("latin-1"),
    bytes(kind for kind, spellings in _SPELLINGS.items() for _ in spellings),
)
_WRITE = bytes.maketrans(bytes(_SPELLINGS), bytes(ord(each[0]) for each in _SPELLINGS.values()))


def parse_rows(rows: Sequence[str], tessellation: Tessellation) -> tuple[Size2D, bytes]:
    """The size and tiles of rows that are not run-length encoded."""
    rows = [row.rstrip(" \N{NO-BREAK SPACE}") for row in rows]
    if NOT_A_TILE.search("".join(rows)):
        for y, row in enumerate(rows):
            if found := NOT_A_TILE.search(row):
                raise BoardSyntaxError(
                    f"{quoted(found[0])} in row {y + 1}, column {found.start() + 1} is not a tile"
                )
    width = max(map(len, rows), default=0)
    if tessellation is Tessellation.HEXOBAN:
        width, rows = _unstaggered(rows, width)
    try:
        size = check_size((width, len(rows)))
    except InvalidArgument as error:
        raise BoardSyntaxError(error.reason) from None
    return size, tiles_of("".join([row.ljust(width) for row in rows]).encode("latin-1"))


def tiles_of(characters: bytes) -> bytes:
    return characters.translate(_READ)


def _unstaggered(rows: list[str], longest: int) -> tuple[int, list[str]]:
    """Hexagons take every second column of text, with either parity and any indentation."""
    shift = int(any(row[:1].strip(FLOORS) for row in rows[1::2]))
    indents = ((y, len(row) - len(row.lstrip(FLOORS))) for y, row in enumerate(rows))
    parity = next(((shift + x + y) % 2 for y, x in indents if x < len(rows[y])), 0)
    cells = []
    for y, row in enumerate(rows):
        first_gap = (shift + parity + y + 1) % 2
        gaps = row[first_gap::2]
        if stray := gaps.lstrip(FLOORS):
            column = first_gap + 2 * (len(gaps) - len(stray)) + 1
            raise BoardSyntaxError(
                f"{quoted(stray[0])} in row {y + 1}, column {column} lies between two hexagons"
            )
        cells.append((" " * shift + row)[parity + y % 2 :: 2])
    return (shift + longest - parity + 1) // 2, cells


def format_rows(size: Size2D, tiles: bytes, tessellation: Tessellation) -> list[str]:
    """Rows that `parse_rows` reads back. Floor is a space wherever a space would be kept."""
    width, height = size
    text = tiles.translate(_WRITE).decode()
    rows = [text[y * width : (y + 1) * width] for y in range(height)]
    needs_margin = width and height and not text[width - 1 :: width].strip()
    if tessellation is Tessellation.HEXOBAN:
        rows = [" " * (y % 2) + " ".join(row) for y, row in enumerate(rows)]
    if needs_margin:
        rows[0] = rows[0][:-1] + "-"
    return [row.rstrip() or "-"[:width] for row in rows]


def is_floor(row: str) -> bool:
    return not row.strip(FLOORS)


def stands_out(rows: Sequence[str]) -> bool:
    """Whether a board can be told from the text round it: it has a wall, and two rows."""
    return sum(not is_floor(row) for row in rows) > 1 and "#" in "".join(rows)


def without_empty_ends(rows: list[str], tessellation: Tessellation) -> list[str]:
    """Rows without the floor-only ones at either end, but for one that keeps the cells' parity."""
    top, bottom = 0, len(rows)
    while bottom and is_floor(rows[bottom - 1]):
        bottom -= 1
    while top < bottom and is_floor(rows[top]):
        top += 1
    return rows[top - top % 2 * is_chequered(tessellation) : bottom]


def trimmed(rows: list[str], tessellation: Tessellation) -> list[str]:
    """Rows with no margin, but for a column that keeps the cells' parity."""
    used = [y for y, row in enumerate(rows) if not is_floor(row)]
    if not used:
        return []
    indent = min(len(rows[y]) - len(rows[y].lstrip(FLOORS)) for y in used)
    margin = " " * ((indent + used[0]) % 2 * is_chequered(tessellation))
    return [margin + row[indent:].rstrip(FLOORS) for row in rows[used[0] : used[-1] + 1]]


def is_chequered(tessellation: Tessellation) -> bool:
    """Whether a cell's shape depends on where in the text it stands."""
    return tessellation in (Tessellation.TRIOBAN, Tessellation.OCTOBAN)
