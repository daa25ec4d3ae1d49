"""An opening book's file: a header, a fixed record for each move, and a checksum.

See docs/internals/othello-engine.md.
"""

import struct
from dataclasses import dataclass
from typing import TypeAlias

from xxhash import xxh3_64_intdigest

from tickboard.core.container import check_format_version
from tickboard.core.errors import FormatError
from tickboard.core.files import MIB, check_size
from tickboard.othello.rules import SQUARES

FORMAT_VERSION = 1
MAX_FILE_BYTES = 256 * MIB
EIGHTHS = 8

_MAGIC = b"\x89OTHBOOK"
_HEADER = struct.Struct("<8sHI")  # magic, format version, number of moves
_MOVE = struct.Struct("<QQBIIIIqhB")  # a `Key`, and then a `Tally`
_CHECKSUM = struct.Struct("<Q")

Key: TypeAlias = tuple[int, int, int]
"""The mover's discs, the other side's, and a square, in their standard form."""


@dataclass(slots=True)
class Tally:
    """What is known of one move, from the mover's side."""

    games: int = 0
    wins: int = 0
    draws: int = 0
    losses: int = 0
    total_margin: int = 0
    score: int = 0
    """In eighths of a disc."""
    depth: int = 0
    """0 if the engine has given it no score."""


def pack(moves: dict[Key, Tally]) -> bytes:
    check_size(_size(len(moves)), MAX_FILE_BYTES)
    records = (
        _MOVE.pack(*key, t.games, t.wins, t.draws, t.losses, t.total_margin, t.score, t.depth)
        for key, t in sorted(moves.items())
    )
    data = _HEADER.pack(_MAGIC, FORMAT_VERSION, len(moves)) + b"".join(records)
    return data + _CHECKSUM.pack(xxh3_64_intdigest(data))


def unpack(data: bytes) -> dict[Key, Tally]:
    if not data or not _MAGIC.startswith(data[: len(_MAGIC)]):
        raise FormatError("it is not a Tickboard opening book" if data else "it is empty")
    if len(data) < _HEADER.size:
        raise FormatError(f"it is truncated: only {len(data)} bytes are left")
    _, version, total = _HEADER.unpack_from(data)
    check_format_version(version, FORMAT_VERSION)
    if len(data) < _size(total):
        raise FormatError(f"it is truncated: {len(data)} of {_size(total)} bytes are left")
    checked = memoryview(data)[: _size(total) - _CHECKSUM.size]
    if version < 1 or data[len(checked) :] != _CHECKSUM.pack(xxh3_64_intdigest(checked)):
        raise FormatError("it is damaged or was altered: the checksum doesn't match")
    moves = {}
    for number, (own, other, square, *rest) in enumerate(
        _MOVE.iter_unpack(checked[_HEADER.size :])
    ):
        moves[own, other, square] = tally = Tally(*rest)
        if own & other or square >= SQUARES or not _is_possible(tally):
            raise FormatError(f"its move {number + 1} is not valid")
    return moves


def _size(moves: int) -> int:
    return _HEADER.size + moves * _MOVE.size + _CHECKSUM.size


def _is_possible(tally: Tally) -> bool:
    results = tally.wins + tally.draws + tally.losses
    return (
        results <= tally.games
        and abs(tally.total_margin) <= SQUARES * results
        and abs(tally.score) <= SQUARES * EIGHTHS
    )
