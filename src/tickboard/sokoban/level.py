"""Levels, their saved games, and collections of them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from tickboard.core.checks import check_int, check_type
from tickboard.core.errors import FormatError
from tickboard.core.files import image_bytes, split_lines
from tickboard.sokoban.analysis import StaticBoardAnalysis, Zone, checked_tiles
from tickboard.sokoban.model import boardtext, rle
from tickboard.sokoban.model.layout import Layout
from tickboard.sokoban.model.pieces import BoardSyntaxError, Boxbox, Goal, SokobanPlus, TileKind
from tickboard.sokoban.model.tessellation import Size2D, Tessellation, check_size

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_COLLECTION_CELLS = 2**25
_MARGIN = 2  # room for any tiling's walls, and even, so that no cell changes shape


@dataclass(frozen=True)
class SavedGame:
    """Moves as a file holds them. They may be unfinished or wrong: `check` tells."""

    moves: str
    title: str = ""
    solver: str = ""
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        vars(self).update(notes=_lines(self.notes))


@dataclass(frozen=True, repr=False)
class Level:
    """A board, with all that its file says of it. `tiles` holds a `TileKind` for each cell."""

    size: Size2D
    tiles: bytes
    tessellation: Tessellation = Tessellation.SOKOBAN
    sokoban_plus: SokobanPlus | None = None
    title: str = ""
    author: str = ""
    notes: tuple[str, ...] = ()
    saved_games: tuple[SavedGame, ...] = ()
    number: int = field(default=1, compare=False)
    """Its place in its file, from 1. Levels that could not be read count too."""

    def __post_init__(self) -> None:
        size = check_size(self.size)
        tiles, plus = checked_tiles(self.tiles, size, self.sokoban_plus)
        vars(self).update(
            size=size,
            tiles=tiles,
            sokoban_plus=plus,
            tessellation=Tessellation(self.tessellation),
            notes=_lines(self.notes),
            saved_games=tuple(self.saved_games),
        )

    @classmethod
    def from_text(
        cls,
        text: str | Sequence[str],
        tessellation: Tessellation | str = Tessellation.SOKOBAN,
        **details: Any,
    ) -> Self:
        """One board and nothing else: rows as a list, or on lines, or split by `|`, or in RLE."""
        given = text if isinstance(text, Iterable) and not isinstance(text, str | bytes) else [text]
        whole = "\n".join(check_type("a board's text", row, str) for row in given)
        lines = [line.strip("\t") for line in split_lines(whole)]
        used = [y for y, line in enumerate(lines) if line.strip()]
        rows = board_rows(lines[used[0] : used[-1] + 1] if used else [])
        tiling = Tessellation(tessellation)
        return cls(*boardtext.parse_rows(rows, tiling), tiling, **details)

    @property
    def width(self) -> int:
        """The columns of cells."""
        return self.size.width

    @property
    def height(self) -> int:
        """The rows of cells."""
        return self.size.height

    def rows(self) -> list[str]:
        """The board as text, a string for each row."""
        return boardtext.format_rows(self.size, self.tiles, self.tessellation)

    def analysis(self) -> StaticBoardAnalysis:
        """Its areas, corners, pieces and dead cells."""
        return StaticBoardAnalysis(self.tiles, self.size, self.tessellation, self.sokoban_plus)

    def problems(self) -> list[str]:
        """Why it can't be played; nothing if it can."""
        return self.analysis().problems()

    def enclose(self) -> Self:
        """The same puzzle with walls on all floor that touches the playable area.

        The board grows if that area reaches its rim.
        """
        analysis = self.analysis()
        if analysis.is_playable_area_confined():
            return replace(self, tiles=_with_walls(analysis._tiles, analysis._zones))
        return self._walled(analysis._tiles, analysis, self.sokoban_plus)

    def normalised(self) -> Self:
        """The same puzzle with nothing to spare: the playable area, and walls all round it.

        Decoration, margins and further walls go. Every solution still holds.
        """
        analysis = self.analysis()
        _, boxes, goals = analysis._in_play
        tags = SokobanPlus(boxes.values(), goals.values())
        return self._walled(analysis._tiles * analysis._playable, analysis, tags)

    def picture(self, *, overlay: bool = False) -> Image:
        """The starting position; with `overlay`, the analysis is drawn over it."""
        return self._drawn(self._view(), overlay)

    def __str__(self) -> str:
        return "\n".join(self.rows())

    def __repr__(self) -> str:
        return f"<Level {self.title!r}, {self.width} x {self.height} {self.tessellation}>"

    def _repr_png_(self) -> bytes:
        return image_bytes(self.picture())

    def _layout(self) -> Layout:
        return self.analysis()._layout()

    def _view(self) -> dict[str, Any]:
        """The starting position, as `SokobanGame.view` gives it."""
        analysis = self.analysis()

        def listed(pieces: Iterable[Boxbox | Goal]) -> list[dict[str, Any]]:
            return [{"id": n, "position": self.size.position(at), "tag": t} for n, at, t in pieces]

        return {
            "title": self.title,
            "tessellation": self.tessellation.value,
            "width": self.width,
            "height": self.height,
            "walls": sorted(analysis.walls_positions()),
            "floor": sorted(analysis.playable_area()),
            "goals": listed(analysis.goals()),
            "boxes": listed(analysis.boxes()),
            "pushers": sorted(analysis.pushers_positions()),
            "active_pusher": 1,
            "reverse": False,
            "moves": 0,
            "pushes": 0,
            "solved": False,
        }

    def _drawn(self, view: dict[str, Any], overlay: bool) -> Image:
        from tickboard.sokoban.picture import draw  # Pillow is slow to import

        return draw(view, self.analysis() if overlay else None)

    def _walled(self, tiles: Any, analysis: StaticBoardAnalysis, tags: SokobanPlus | None) -> Self:
        def widened(cells: Any) -> Any:
            return np.pad(cells.reshape(self.height, self.width), _MARGIN).ravel()

        tiling, size = self.tessellation, Size2D(*(side + 2 * _MARGIN for side in self.size))
        tiles = widened(tiles)
        sealed = np.where(widened(analysis._playable), tiles, TileKind.WALL.value).astype(np.uint8)
        zones = StaticBoardAnalysis(sealed.tobytes(), size, tiling)._zones
        rows = boardtext.format_rows(size, _with_walls(tiles, zones), tiling)
        rows = boardtext.trimmed(rows, tiling)
        size, tiles = boardtext.parse_rows(rows, tiling)
        return replace(self, size=size, tiles=tiles, sokoban_plus=tags)


class LevelError(BoardSyntaxError):
    """One level of a file could not be read. `number` is its place there, from 1."""

    number = 0

    @classmethod
    def _of(cls, number: int, line: int | None, cause: FormatError) -> Self:
        error = cls(f"level {number}: {cause.reason}", line=cause.line or line)
        error.number = number
        return error


@dataclass(frozen=True, repr=False)
class Collection:
    """The levels of a file, in order. `errors` holds one for each level that could not be read."""

    levels: tuple[Level, ...] = ()
    title: str = ""
    author: str = ""
    notes: tuple[str, ...] = ()
    errors: tuple[LevelError, ...] = field(default=(), compare=False)

    def __post_init__(self) -> None:
        levels = tuple(check_type("a level", level, Level) for level in self.levels)
        vars(self).update(levels=levels, notes=_lines(self.notes), errors=tuple(self.errors))

    def level(self, number: int) -> Level:
        """A level by its place in the file, from 1. One that could not be read raises its error."""
        number = check_int("the level", number, 1, len(self.levels) + len(self.errors))
        for error in self.errors:
            if error.number == number:
                raise error
        return self.levels[number - 1 - sum(error.number < number for error in self.errors)]

    def __len__(self) -> int:
        return len(self.levels)

    def __iter__(self) -> Iterator[Level]:
        return iter(self.levels)

    def __getitem__(self, index: int) -> Level:
        return self.levels[index]

    def __repr__(self) -> str:
        return f"<Collection {self.title!r}, {len(self)} levels>"


def _with_walls(tiles: Any, zones: Any) -> bytes:
    gaps = (zones == Zone.SIGNIFICANT_WALL.value) & (tiles == TileKind.FLOOR.value)
    return np.where(gaps, TileKind.WALL.value, tiles).astype(np.uint8).tobytes()


def board_rows(lines: Sequence[str]) -> list[str]:
    """The rows that a board's lines expand to."""
    ended = "".join([line.rstrip(" ").removesuffix("|") + "|" for line in lines])
    return rle.expand(ended).split("|")[:-1]


def check_collection_size(cells: int) -> None:
    if cells > MAX_COLLECTION_CELLS:
        raise FormatError(f"its boards pass the limit of {MAX_COLLECTION_CELLS} cells in all")


def _lines(notes: str | Sequence[str]) -> tuple[str, ...]:
    return tuple(split_lines(notes) if notes and isinstance(notes, str) else notes)
