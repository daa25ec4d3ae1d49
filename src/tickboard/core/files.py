"""Reading and writing users' files: size limits, text encodings, and no half-written results."""

import io
import os
import secrets
import stat
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from tickboard.core.checks import quoted
from tickboard.core.errors import FilePath, FormatError, InvalidArgument, TickboardError, reading

if TYPE_CHECKING:
    from PIL.Image import Image

MIB = 2**20


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise FormatError(f"it is larger than the limit of {limit / MIB:g} MiB")


def read_bytes(path: FilePath, limit: int) -> bytes:
    """A file's contents, refused unread if they pass `limit` bytes."""
    try:
        with check_path(path).open("rb") as stream, reading(path):
            status = os.fstat(stream.fileno())
            check_size(status.st_size, limit)
            # A pipe has no size to check beforehand.
            data = stream.read(-1 if stat.S_ISREG(status.st_mode) else limit + 1)
            check_size(len(data), limit)
            return data
    except OSError as error:
        raise TickboardError(f"can't read it: {error.strerror}", file=path) from error


def decode_text(data: bytes) -> str:
    """Text from UTF-8, Windows-1252, or UTF-16 with its byte order mark."""
    import charset_normalizer

    readings = charset_normalizer.from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        threshold=1.0,
        steps=1,
        chunk_size=len(data),
    )
    # Valid UTF-8 is also valid Windows-1252, only longer, and `best()` may prefer "Â©" to "©".
    text = min(map(str, readings), key=len, default=None)
    if text is None or 3 * text.count("\0") > len(text):
        raise FormatError("it is not text in UTF-8, Windows-1252, or UTF-16 with a byte order mark")
    return text


def read_text(path: FilePath, limit: int) -> str:
    data = read_bytes(path, limit)
    with reading(path):
        return decode_text(data)


def split_lines(text: str) -> list[str]:
    """Lines ended by LF, CRLF or CR. Unlike `str.splitlines`, it numbers them as editors do."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").split("\n")


def write_file(path: FilePath, contents: bytes | str) -> None:
    """Replace a file whole or not at all. Text is written as UTF-8."""
    data = contents.encode() if isinstance(contents, str) else contents
    target = check_path(path)
    try:
        if target.exists() and not target.is_file():
            target.write_bytes(data)  # a pipe or device must not be replaced by a file
        else:
            _replace(Path(os.path.realpath(target)), data)
    except OSError as error:
        raise TickboardError(f"can't write it: {error.strerror}", file=path) from error


def make_folder(path: FilePath) -> Path:
    try:
        (folder := check_path(path)).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise TickboardError(f"can't make the folder: {error.strerror}", file=path) from error
    return folder


def image_bytes(image: "Image", format: str = "PNG") -> bytes:
    image.save(out := io.BytesIO(), format)
    return out.getvalue()


def _replace(target: Path, data: bytes) -> None:
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def check_path(path: FilePath) -> Path:
    with suppress(TypeError, UnicodeError):
        if b"\0" not in os.fsencode(checked := Path(path)):
            return checked
    raise InvalidArgument(f"a file must be given as a path, not {quoted(path)}")
