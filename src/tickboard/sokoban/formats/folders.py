"""A folder of collections, such as Boxoban's, read as one."""

import re
import sys
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from tickboard.core.errors import FilePath, FormatError, TickboardWarning, reading
from tickboard.core.files import read_bytes
from tickboard.sokoban.formats.files import FORMATS, MAX_FILE_BYTES, format_of, read_collection
from tickboard.sokoban.level import Collection, Level, check_collection_size
from tickboard.sokoban.model.boardtext import tiles_of
from tickboard.sokoban.model.tessellation import Size2D, Tessellation
from tickboard.sokoban.stack import Stack, check_stack_size

_BOXOBAN_SIZE = Size2D(10, 10)
_BOXOBAN_LEVEL = re.compile(rb"; ([0-9]+)\n((?:#[ #$*+.@]{8}#\n){10})(?:\n+|\Z)")


def read_folder(path: FilePath, tessellation: Tessellation | str | None) -> Stack | Collection:
    """The levels of its files and its folders' files, in the order of their names."""
    parts, cells = [], 0
    for part in _parts(Path(path), tessellation):
        parts.append(part)
        cells += part.tiles.size if isinstance(part, Stack) else sum(len(x.tiles) for x in part)
        with reading(path):
            check_stack_size(1, cells)
    if not parts:
        endings = ", ".join(f".{ending}" for ending in FORMATS)
        raise FormatError(f"the folder holds no levels, in files that end in {endings}", file=path)
    stacks = [part for part in parts if isinstance(part, Stack)]
    if len(stacks) == len(parts) and len({stack.size for stack in stacks}) == 1:
        titles = [title for stack in stacks for title in stack.titles]
        tiles = np.concatenate([stack.tiles for stack in stacks])
        return Stack(stacks[0].size, tiles, titles, np.arange(1, len(tiles) + 1))
    with reading(path):
        check_collection_size(cells)
    levels = (part[index] for part in parts for index in range(len(part)))
    return Collection(tuple(replace(level, number=n) for n, level in enumerate(levels, 1)))


def _parts(folder: Path, tessellation: Tessellation | str | None) -> Iterator[Stack | list[Level]]:
    is_square = tessellation is None or Tessellation(tessellation) is Tessellation.SOKOBAN
    for file in sorted(folder.rglob("*"), key=_in_counting_order):
        is_hidden = any(name.startswith(".") for name in file.relative_to(folder).parts)
        if is_hidden or format_of(file) not in FORMATS or not file.is_file():
            continue
        if (
            is_square
            and FORMATS[format_of(file)] is Tessellation.SOKOBAN
            and (stack := _boxoban(file))
        ):
            yield stack
            continue
        try:
            collection = read_collection(file, tessellation)
        except FormatError as error:
            collection = Collection()
            faults: list[FormatError] = [error]
        else:
            faults = list(collection.errors)
        for fault in faults:
            warnings.warn(f"{fault}; it is left out", TickboardWarning, stacklevel=5)
        if collection.levels:
            yield _stacked(list(collection))


def _in_counting_order(file: Path) -> list[str | int]:
    parts = re.split(r"([0-9]+)", file.as_posix())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def _boxoban(file: Path) -> Stack | None:
    """What the general reader would give, fifty times sooner, if the file is as Boxoban's are."""
    data = read_bytes(file, MAX_FILE_BYTES).removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    parts = _BOXOBAN_LEVEL.split(data.strip(b"\n") + b"\n")
    if any(parts[::3]):
        return None
    titles = [sys.intern(title.decode()) for title in parts[1::3]]
    tiles = np.frombuffer(tiles_of(b"".join(parts[2::3]).replace(b"\n", b"")), np.uint8)
    return Stack(_BOXOBAN_SIZE, tiles.reshape(len(titles), -1), titles, np.arange(len(titles)))


def _stacked(levels: list[Level]) -> Stack | list[Level]:
    plain = levels[0].size, Tessellation.SOKOBAN, None
    if any((level.size, level.tessellation, level.sokoban_plus) != plain for level in levels):
        return levels
    tiles = np.array([np.frombuffer(level.tiles, np.uint8) for level in levels])
    return Stack(levels[0].size, tiles, [level.title for level in levels], np.arange(len(levels)))
