"""Rooms in the data folder, so that what is in progress outlasts the server.

See docs/reference/web-server.md.
"""

import base64
import hashlib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from tickboard.core.container import check_format_version
from tickboard.core.errors import FormatError, TickboardError, reading
from tickboard.core.files import MIB, make_folder, read_bytes, write_file

T = TypeVar("T")

VERSION = 1
_MOST_BYTES = 256 * MIB


class KeptSeat(msgspec.Struct):
    bot: str | None
    token: str | None
    name: str


class _Versioned(msgspec.Struct):
    version: int


class Label(_Versioned):
    """What the front page needs of a room."""

    kind: str
    key: str
    summary: str
    seats: list[KeptSeat]
    host: int
    is_private: bool


class KeptRoom(Label):
    progress: msgspec.Raw
    """In the shape of the table's `progress_type`."""
    unsaved: list[tuple[str, bytes]] = []
    """Replays that could not be written yet, each with its game's name."""


def watch_key_of(play_key: str) -> str:
    """It can't be turned back into the players' key."""
    digest = hashlib.blake2b(play_key.encode(), digest_size=15).digest()
    return base64.urlsafe_b64encode(digest).decode()


def decode(data: bytes | msgspec.Raw, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(data, type=shape)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise FormatError(f"it is damaged ({error})") from None


class KeptRooms:
    """Its methods read and write files, so they belong on a worker."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def file_of(self, watch_key: str) -> Path:
        return (
            self._folder / f"{hashlib.blake2b(watch_key.encode(), digest_size=12).hexdigest()}.room"
        )

    def write(self, room: KeptRoom, options: bytes) -> None:
        """The options may hold a large upload, and never change, so they are written once."""
        file = self.file_of(watch_key_of(room.key))
        make_folder(self._folder)
        if not file.with_suffix(".options").exists():
            write_file(file.with_suffix(".options"), options)
        write_file(file, msgspec.json.encode(room))

    def find(self, key: str) -> Path | None:
        """By either of its keys."""
        files = self.file_of(watch_key_of(key)), self.file_of(key)
        return next((file for file in files if file.is_file()), None)

    def read(self, file: Path) -> tuple[KeptRoom, bytes]:
        return _read(file, KeptRoom), read_bytes(file.with_suffix(".options"), _MOST_BYTES)

    def remove(self, play_key: str) -> None:
        file = self.file_of(watch_key_of(play_key))
        try:
            for each in file, file.with_suffix(".options"):
                each.unlink(missing_ok=True)
        except OSError as error:
            raise TickboardError(f"can't remove it: {error.strerror}", file=file) from error

    def labels(self) -> list[tuple[float, Label | str]]:
        """When each room last changed, and its label or why it can't be read. The newest first."""
        found = []
        for file in self._folder.glob("*.room"):
            with suppress(OSError):  # it has just been removed
                stat = file.stat()
                found.append((stat.st_mtime, _label(file, stat.st_mtime_ns, stat.st_size)))
        return sorted(found, key=lambda each: -each[0])


def _read(file: Path, shape: type[T]) -> T:
    with reading(file):
        data = read_bytes(file, _MOST_BYTES)
        check_format_version(decode(data, _Versioned).version, VERSION)
        return decode(data, shape)


@lru_cache(maxsize=1024)
def _label(file: Path, *_stamp: Any) -> Label | str:
    try:
        return _read(file, Label)
    except TickboardError as error:
        return str(error)
