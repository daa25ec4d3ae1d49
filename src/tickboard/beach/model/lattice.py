"""Tiles and walls as rows of text, with a character for every tile, edge and corner."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from tickboard.beach.kinds import MAX_SEATS, Direction, Handedness, Terrain
from tickboard.beach.rules.state import Fields
from tickboard.core.errors import FormatError

GLYPHS = {
    " ": (Terrain.SAND, 0),
    ".": (Terrain.SAND, 0),
    "#": (Terrain.ROCK, 0),
    "K": (Terrain.KELP, 0),
    "~": (Terrain.POOL, 0),
    "T": (Terrain.TURNSTILE, Handedness.RIGHT),
    "t": (Terrain.TURNSTILE, Handedness.LEFT),
    **{str(seat): (Terrain.CASTLE, seat) for seat in range(MAX_SEATS)},
}

_UNKNOWN = -1
_MEANING = np.full((256, 2), _UNKNOWN, np.int8)
_GLYPH = np.full((len(Terrain), MAX_SEATS), ord("."), np.uint8)
for _glyph, _tile in GLYPHS.items():
    _MEANING[ord(_glyph)], _GLYPH[_tile] = _tile, ord(_glyph)

_TILES = np.s_[1::2, 1::2]
_SIDES = {
    Direction.UP: (np.s_[:-1:2, 1::2], "-"),
    Direction.RIGHT: (np.s_[1::2, 2::2], "|"),
    Direction.DOWN: (np.s_[2::2, 1::2], "-"),
    Direction.LEFT: (np.s_[1::2, :-1:2], "|"),
}


def read_lattice(rows: Sequence[str], into: Fields, lines: Sequence[int] | None = None) -> None:
    """Fill in terrain and walls from `2 * height + 1` rows, padded or cut to the board's width."""
    width = int(into.head["width"])
    columns = 2 * width + 1
    text = "".join(row[:columns].ljust(columns) for row in rows)
    marks = np.frombuffer(text.encode("ascii", "replace"), np.uint8).reshape(len(rows), columns)
    meanings = _MEANING[marks[_TILES].ravel()]
    for index in np.flatnonzero(meanings[:, 0] == _UNKNOWN)[:1]:
        y, x = divmod(int(index), width)
        raise FormatError(
            f"the tile at {x},{y} is {rows[2 * y + 1][2 * x + 1]!r}; "
            f"tiles are drawn with {' '.join(GLYPHS).strip()}",
            line=lines[2 * y + 1] if lines else None,
        )
    into.tiles["terrain"], into.tiles["detail"] = meanings.T
    into.tiles["walls"] = sum(
        (marks[places].ravel() == ord(mark)) << int(side) for side, (places, mark) in _SIDES.items()
    )


def write_lattice(state: Fields) -> list[str]:
    """The rows, without trailing spaces. A spawner is drawn as sand."""
    ground = (state.tiles[name].tobytes() for name in ("terrain", "detail", "walls"))
    return list(_rows(int(state.head["width"]), *ground))


@lru_cache(maxsize=256)  # every view of a round has much the same rows
def _rows(width: int, *ground: bytes) -> tuple[str, ...]:
    terrain, detail, walls = (np.frombuffer(field, np.int8).reshape(-1, width) for field in ground)
    height = len(walls)
    marks = np.full((2 * height + 1, 2 * width + 1), ord(" "), np.uint8)
    marks[::2, ::2] = ord("+")
    marks[_TILES] = _GLYPH[terrain, detail]
    for side, (places, mark) in _SIDES.items():
        marks[places][walls >> side.value & 1 == 1] = ord(mark)
    return tuple(row.tobytes().decode().rstrip() for row in marks)
