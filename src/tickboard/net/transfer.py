"""A game's state, compressed and cut into datagrams. The guest asks for the pieces it lacks."""

import zlib

from tickboard.core.errors import FormatError
from tickboard.core.files import MIB
from tickboard.net.messages import MAX_WANTED, PAYLOAD_BYTES, Piece, Want
from tickboard.net.packets import Dropped

MAX_STATE_BYTES = 256 * MIB

_MAX_PIECES = (MAX_STATE_BYTES + MIB) // PAYLOAD_BYTES  # compression can add a little
_BYTES_PER_UPDATE = MIB // 8


class Upload:
    """The save of one tick. It is compressed a little at a time, so that no frame is late."""

    def __init__(self, tick: int, save: bytes) -> None:
        self.tick = tick
        self._rest = memoryview(save)
        self._deflater = zlib.compressobj(1)
        self._packed = bytearray()

    def work(self) -> None:
        if self._rest:
            self._packed += self._deflater.compress(self._rest[:_BYTES_PER_UPDATE])
            self._rest = self._rest[_BYTES_PER_UPDATE:]
            if not self._rest:
                self._packed += self._deflater.flush()
                self._rest = memoryview(b"")  # an empty slice would keep the save alive

    def answer(self, want: Want) -> list[Piece]:
        total = 0 if self._rest else -(-len(self._packed) // PAYLOAD_BYTES)
        return [
            Piece(index, total, bytes(self._packed[at : at + PAYLOAD_BYTES]))
            for index in want.pieces
            if index < total
            for at in [index * PAYLOAD_BYTES]
        ]


class Download:
    """Takes pieces in any order, and inflates them as soon as they follow on."""

    def __init__(self) -> None:
        self._total: int | None = None
        self._next_to_ask = self._next_to_inflate = 0
        self._asked_at: dict[int, float] = {}
        self._early: dict[int, bytes] = {}
        self._inflater = zlib.decompressobj()
        self.save = bytearray()

    @property
    def complete(self) -> bool:
        return self._next_to_inflate == self._total

    def want(self, now: float, patience: float) -> Want:
        """The pieces that are overdue, and as many new ones as there is room for on the way."""
        wanted = [index for index, asked in self._asked_at.items() if now - asked > patience]
        room = MAX_WANTED - len(self._asked_at)
        stop = min(self._next_to_ask + room, self._total or MAX_WANTED)
        wanted += range(self._next_to_ask, stop)
        self._next_to_ask = max(self._next_to_ask, stop)
        self._asked_at |= dict.fromkeys(wanted, now)
        return Want(wanted)

    def add(self, piece: Piece) -> None:
        if self._total is None and piece.index < piece.total <= _MAX_PIECES:
            self._total = piece.total
            self._asked_at = {i: at for i, at in self._asked_at.items() if i < piece.total}
        if piece.total != self._total or self._asked_at.pop(piece.index, None) is None:
            raise Dropped
        self._early[piece.index] = piece.data
        while self._next_to_inflate in self._early:
            self._inflate(self._early.pop(self._next_to_inflate))
            self._next_to_inflate += 1

    def _inflate(self, data: bytes) -> None:
        try:
            self.save += self._inflater.decompress(data)
        except zlib.error as error:
            raise FormatError(f"it can't be decompressed: {error}") from None
        if len(self.save) > MAX_STATE_BYTES:
            raise FormatError(f"it is larger than the limit of {MAX_STATE_BYTES // MIB} MiB")
