"""The envelope around saves and replays, and the contents of a save.

See docs/reference/formats.md.
"""

import struct
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from enum import Enum
from typing import Any, TypeVar

import msgspec
from xxhash import xxh3_64, xxh3_64_intdigest

from tickboard.core.checks import check_type, quoted
from tickboard.core.errors import FormatError
from tickboard.core.files import MIB, check_size

T = TypeVar("T")

MAGIC = b"\x89TICKBRD"
FORMAT_VERSION = 1
MAX_FILE_BYTES = 2048 * MIB

_HEADER = struct.Struct("<8sH4sQ")  # magic, format version, kind, length of the body
_CHECKSUM = struct.Struct("<Q")


class Kind(Enum):
    SAVE = b"SAVE"
    REPLAY = b"RPLY"


class Save(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A whole simulation: how to make one like it, and the state to give that."""

    game: str
    rules_version: int
    hash_version: int
    options: dict[str, Any]
    state: bytes


def pack(kind: Kind, contents: object) -> bytes:
    body = msgspec.msgpack.encode(contents)
    data = _HEADER.pack(MAGIC, FORMAT_VERSION, kind.value, len(body)) + body
    check_size(len(data) + _CHECKSUM.size, MAX_FILE_BYTES)
    return data + _CHECKSUM.pack(xxh3_64_intdigest(data))


def is_container(data: bytes) -> bool:
    """Whether `data` starts as our files do, even if it is cut off within the magic."""
    return bool(data) and MAGIC.startswith(data[: len(MAGIC)])


def is_text(data: bytes) -> bool:
    """Whether a file is some game's replay in text, rather than one of ours, whole or damaged."""
    has_order_mark = data.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    is_binary = b"\0" in data[: _HEADER.size + _CHECKSUM.size] and not has_order_mark
    return bool(data) and not (is_container(data) or is_binary or _resembles_ours(data))


def _resembles_ours(data: bytes) -> bool:
    signs = MAGIC[1:5], MAGIC[4:], *(kind.value for kind in Kind)
    return any(sign in data[: _HEADER.size] for sign in signs) and b"\0" in data[: _HEADER.size]


def _has_right_checksum(header: bytes, data: bytes) -> bool:
    digest = xxh3_64(header)
    digest.update(memoryview(data)[_HEADER.size : -_CHECKSUM.size])
    return data[-_CHECKSUM.size :] == _CHECKSUM.pack(digest.intdigest())


def _check_header(data: bytes) -> None:
    """Damage there looks like another fault, unless the checksum fits the header that was due."""
    length = len(data) - _HEADER.size - _CHECKSUM.size
    due = [_HEADER.pack(MAGIC, FORMAT_VERSION, kind.value, length) for kind in Kind if length >= 0]
    if not data.startswith(tuple(due)) and any(_has_right_checksum(each, data) for each in due):
        version = _HEADER.unpack_from(data)[1]
        claim = f": it claims format version {version}, newer than its checksum says"
        raise FormatError(
            f"its header is damaged or was altered{claim * (version > FORMAT_VERSION)}"
        )


def as_bytes(what: str, data: object) -> bytes:
    """For the methods that take stored bytes, and promise a `FormatError` for all else."""
    if not isinstance(data, bytes | bytearray | memoryview):
        raise FormatError(f"{what} must be bytes, not {quoted(data)}")
    return bytes(data)


def check_format_version(version: int, latest: int) -> None:
    if version > latest:
        raise FormatError(
            f"it has format version {version}, newer than this Tickboard's {latest}; "
            "upgrade Tickboard to open it"
        )


def kind_of(data: bytes) -> Kind:
    """What an envelope holds, once it is known to be whole and unaltered."""
    _check_header(data)
    if not is_container(data) and _resembles_ours(data):
        raise FormatError("its header is damaged, as by copying it as text")
    if not is_container(data):
        raise FormatError("it is not a Tickboard save or replay" if data else "it is empty")
    if len(data) < _HEADER.size:
        raise FormatError(f"it is truncated: only {len(data)} bytes are left")
    _, version, kind, length = _HEADER.unpack_from(data)
    check_format_version(version, FORMAT_VERSION)
    end = _HEADER.size + length
    expected = end + _CHECKSUM.size
    if len(data) < expected:
        raise FormatError(f"it is truncated: {len(data)} of {expected} bytes are left")
    if data[end:] != _CHECKSUM.pack(xxh3_64_intdigest(memoryview(data)[:end])):
        raise FormatError("it is damaged or was altered: the checksum doesn't match")
    if version < 1 or kind not in (known.value for known in Kind):
        raise FormatError(f"its kind {kind!r} at format version {version} is unknown")
    return Kind(kind)


def unpack(kind: Kind, data: bytes, contents: type[T]) -> T:
    if isinstance(data, bytearray | memoryview):
        data = bytes(data)
    found = kind_of(check_type("the data", data, bytes))
    if found is not kind:
        raise FormatError(f"it is a {found.name.lower()}, not a {kind.name.lower()}")
    return decode(data[_HEADER.size : -_CHECKSUM.size], contents)


def decode(data: bytes, contents: type[T], hook: Any = None) -> T:
    """MessagePack from outside, checked against a type."""
    try:
        return msgspec.msgpack.decode(as_bytes("the data", data), type=contents, dec_hook=hook)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise FormatError(f"its contents are not valid: {error}") from None
