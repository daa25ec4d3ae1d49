"""Collections in files, whatever their format."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import resources

from tickboard.core.checks import check_type, look_up
from tickboard.core.errors import FilePath, FormatError, reading
from tickboard.core.files import MIB, check_path, check_size, decode_text, read_bytes, write_file
from tickboard.sokoban.formats.additions import with_games
from tickboard.sokoban.formats.slc import format_slc, parse_slc
from tickboard.sokoban.formats.textreader import parse_text
from tickboard.sokoban.formats.textwriter import format_text
from tickboard.sokoban.level import Collection, Level, SavedGame
from tickboard.sokoban.model.tessellation import Tessellation

MAX_FILE_BYTES = 32 * MIB

FORMATS = {
    "sok": Tessellation.SOKOBAN,
    "xsb": Tessellation.SOKOBAN,
    "txt": Tessellation.SOKOBAN,
    "slc": Tessellation.SOKOBAN,
    "hsb": Tessellation.HEXOBAN,
    "tsb": Tessellation.TRIOBAN,
    "osb": Tessellation.OCTOBAN,
}
"""Each extension, and the tiling that it implies."""

_XML = re.compile(r"\ufeff?\s*<(\?xml|!DOCTYPE|!--|SokobanLevels)")
_OTHER_ENCODING = re.compile(
    rb"""<\?xml[^>]*encoding=["'](?!utf-?\d|iso-8859-1["']|windows-1252|us-ascii)([\w.-]+)""",
    re.IGNORECASE,
)
"""XML's own word is taken only then, as editors save it anew without changing this line."""


def read_collection(path: FilePath, tessellation: Tessellation | str | None = None) -> Collection:
    """Read a text or XML collection. `tessellation` serves where the file doesn't name one."""
    data = read_bytes(path, MAX_FILE_BYTES)
    implied = FORMATS.get(format_of(path), Tessellation.SOKOBAN)
    with reading(path):
        return _parse(data, Tessellation(tessellation or implied), path)


def parse_collection(
    contents: str | bytes, tessellation: Tessellation | str | None = None
) -> Collection:
    """`read_collection` for a file's contents."""
    if not isinstance(contents, bytes):
        check_type("a collection", contents, str)
    check_size(len(contents), MAX_FILE_BYTES)
    return _parse(contents, Tessellation(tessellation or Tessellation.SOKOBAN), None)


def _parse(contents: str | bytes, tessellation: Tessellation, file: FilePath | None) -> Collection:
    if _XML.match(text := contents if isinstance(contents, str) else _decoded(contents)):
        collection = parse_slc(text.strip("\ufeff \t\r\n\x1a"), tessellation, file)
    else:
        collection = parse_text(text, tessellation)
    if not collection.levels and not collection.errors:
        raise FormatError("it holds no level: a board needs a wall and at least two rows")
    for error in collection.errors:
        error.file = None if file is None else str(file)
    return collection


def _decoded(data: bytes) -> str:
    if not (declared := _OTHER_ENCODING.match(data)):
        return decode_text(data)
    try:
        return data.decode(declared[1].decode())
    except (LookupError, ValueError) as error:
        raise FormatError(f"its XML encoding can't be read: {error}", line=1) from None


def write_collection(path: FilePath, levels: Iterable[Level] | Level, *, rle: bool = False) -> None:
    """Write levels in the format that the file's extension names."""
    write_file(path, format_collection(levels, format_of(path), rle=rle))


def copy_with_games(
    source: FilePath,
    target: FilePath,
    games: Mapping[int, SavedGame],
    tessellation: Tessellation | str | None,
) -> bool:
    """Copy a text collection byte for byte, adding a game to the levels with those numbers.

    False, and nothing is written, if the target needs another format.
    """
    data = read_bytes(source, MAX_FILE_BYTES)
    implied = FORMATS.get(format_of(source), Tessellation.SOKOBAN)
    with reading(source):
        if _XML.match(_decoded(data)) or implied is not FORMATS[format_of(target)]:
            return False
        data = with_games(data, Tessellation(tessellation or implied), games)
    write_file(target, data)
    return True


def format_collection(
    levels: Iterable[Level] | Level, format: str = "sok", *, rle: bool = False
) -> str:
    """Levels as a file's text. `rle` run-length encodes the boards of a text format."""
    implied = look_up("format", format, FORMATS)
    levels = levels if isinstance(levels, Iterable) else [levels]
    collection = levels if isinstance(levels, Collection) else Collection(tuple(levels))
    return format_slc(collection) if format == "slc" else format_text(collection, implied, rle)


def format_of(path: FilePath) -> str:
    return check_path(path).suffix.lower().removeprefix(".")


@cache
def starter_pack() -> Collection:
    """Our own levels, on all four tilings."""
    return parse_collection((resources.files(__package__) / "starter.sok").read_text("utf-8"))
