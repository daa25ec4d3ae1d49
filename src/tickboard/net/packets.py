"""Messages in signed datagrams, and the numbered connection between two peers.

In every version a datagram starts with the magic, the version and the flags, and ends with the
signature, so that peers of different versions can at least tell each other so.
"""

import hmac
import struct
import zlib
from collections import deque
from typing import NamedTuple

import msgspec

from tickboard.net.keys import sign
from tickboard.net.messages import MAX_DATAGRAM_BYTES, VERSION, Message

MAGIC = b"Tb"
SIGNATURE_BYTES = 12

_PREFIX = struct.Struct("<2sBB")  # magic, version, flags
_COUNTERS = struct.Struct("<IIH")  # its number, the newest number heard, and ms since that was
_LINKED, _DEFLATED = 1, 2
_DEFLATE_FROM_BYTES = 80
_RAW_DEFLATE = -11  # no header, and a window that spans a datagram
_REMEMBERED = 512
_SMOOTHING = 0.1

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Message).decode


class Dropped(Exception):
    """A datagram is not to be acted on."""


class OtherVersion(Dropped):
    """It is rightly signed, by a peer that speaks another version."""


class Counters(NamedTuple):
    number: int = 0
    """From 1 on a link; 0 in the handshake."""
    echo: int = 0
    held_ms: int = 0


_HANDSHAKE = Counters()


def pack(key: bytes, message: Message, counters: Counters = _HANDSHAKE) -> bytes:
    body, flags = _encode(message), _LINKED if counters.number else 0
    if len(body) >= _DEFLATE_FROM_BYTES:
        deflater = zlib.compressobj(wbits=_RAW_DEFLATE, memLevel=3)
        if len(smaller := deflater.compress(body) + deflater.flush()) < len(body):
            body, flags = smaller, flags | _DEFLATED
    data = _PREFIX.pack(MAGIC, VERSION, flags) + _COUNTERS.pack(*counters) + body
    return data + sign(key, data)[:SIGNATURE_BYTES]


def is_linked(data: bytes) -> bool:
    """Whether a datagram says that it belongs to a link, and not to the handshake."""
    if not _PREFIX.size + SIGNATURE_BYTES <= len(data) <= MAX_DATAGRAM_BYTES:
        raise Dropped
    magic, _, flags = _PREFIX.unpack_from(data)
    if magic != MAGIC:
        raise Dropped
    return bool(flags & _LINKED)


def unpack(key: bytes, data: bytes) -> tuple[Message, Counters]:
    """Read a datagram that passed `is_linked`. Nothing is parsed unless the signature holds."""
    signed, signature = data[:-SIGNATURE_BYTES], data[-SIGNATURE_BYTES:]
    if not hmac.compare_digest(signature, sign(key, signed)[:SIGNATURE_BYTES]):
        raise Dropped
    _, version, flags = _PREFIX.unpack_from(signed)
    if version != VERSION:
        raise OtherVersion(version)
    try:
        counters = Counters(*_COUNTERS.unpack_from(signed, _PREFIX.size))
        body = signed[_PREFIX.size + _COUNTERS.size :]
        if flags & _DEFLATED:
            body = zlib.decompressobj(_RAW_DEFLATE).decompress(body, MAX_DATAGRAM_BYTES)
        return _decode(body), counters
    except (struct.error, zlib.error, msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise Dropped from None


class Link:
    """One end of a connection. It lets no datagram in twice, and times the round trip."""

    def __init__(self, sending_key: bytes, receiving_key: bytes, now: float) -> None:
        self._sending_key, self._receiving_key = sending_key, receiving_key
        self._sent = 0
        self._sent_at: deque[float] = deque(maxlen=_REMEMBERED)
        self._newest = 0
        self._newest_at = now
        self._seen = 1  # bit n stands for the number `_newest - n`
        self._timed = False
        self.heard_at = now
        self.round_trip = 0.0

    @property
    def answered(self) -> bool:
        return self._newest > 0

    def pack(self, message: Message, now: float) -> bytes:
        self._sent += 1
        self._sent_at.append(now)
        held_ms = min(round(1000 * (now - self._newest_at)), 0xFFFF)
        return pack(self._sending_key, message, Counters(self._sent, self._newest, held_ms))

    def unpack(self, data: bytes, now: float) -> Message:
        message, counters = unpack(self._receiving_key, data)
        age = self._newest - counters.number
        if age < 0:
            self._seen = (self._seen << min(-age, _REMEMBERED) | 1) % (1 << _REMEMBERED)
            self._newest, self._newest_at = counters.number, now
        elif age >= _REMEMBERED or self._seen >> age & 1:
            raise Dropped
        else:
            self._seen |= 1 << age
        self.heard_at = now
        self._time_round_trip(counters, now)
        return message

    def _time_round_trip(self, counters: Counters, now: float) -> None:
        age = self._sent - counters.echo
        if 0 <= age < len(self._sent_at) and counters.held_ms < 0xFFFF:
            sample = max(0.0, now - self._sent_at[-1 - age] - counters.held_ms / 1000)
            self.round_trip += (sample - self.round_trip) * (_SMOOTHING if self._timed else 1)
            self._timed = True
