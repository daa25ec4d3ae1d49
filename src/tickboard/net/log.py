"""The input log: every confirmed frame with the hash it led to. It alone grows during a match."""

import struct
from array import array
from collections.abc import Iterator
from typing import Any

import msgspec

from tickboard.core.interfaces import Simulation, save_of
from tickboard.core.replay import Input, Recording, Replay, ScoreChange, SeatChange
from tickboard.net.messages import Frame

HASH = struct.Struct("<Q")


class _Entry(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    frame: Frame
    new_scores: list[int | float] | None = None


_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(_Entry).decode


class InputLog:
    """The ticks from `start` up to `end`, packed: 18 bytes each, and their inputs."""

    def __init__(self, game: Simulation, start: int) -> None:
        self.start = self.end = start
        self.last_hash = game.state_hash()
        self._last_scores = list(game.scores())
        self._first_state = game.clone()
        self._entries = bytearray()
        self._offsets = array("Q", [0])
        self._hashes = bytearray(HASH.pack(self.last_hash))

    def append(self, frame: Frame, state_hash: int, scores: list[Any]) -> None:
        self._entries += _encode(_Entry(frame, None if scores == self._last_scores else scores))
        self._offsets.append(len(self._entries))
        self._hashes += HASH.pack(state_hash)
        self.end, self.last_hash, self._last_scores = self.end + 1, state_hash, scores

    def frame(self, tick: int) -> Frame:
        return self._entry(tick).frame

    def hashes(self, first: int, count: int) -> bytes:
        """So many hashes from the one after `first` ticks, or as many as there are."""
        at = (first - self.start) * HASH.size
        return bytes(self._hashes[at : at + count * HASH.size])

    def is_step(self, tick: int) -> bool:
        """False for a tick in which a turn-based game merely waited. Replays leave those out."""
        return (
            not self._first_state.info.turn_based
            or self.hashes(tick, 1) != self.hashes(tick + 1, 1)
            or bool(self.frame(tick).inputs)
        )

    def game_ticks(self, tick: int) -> int:
        """What the game's own `ticks` read after so many of the session's."""
        return self._first_state.ticks + sum(map(self.is_step, range(self.start, tick)))

    def replay(self) -> Replay:
        recording = Recording(save_of(self._first_state))
        recording.scores.append(ScoreChange(0, list(self._first_state.scores())))
        hashes = bytearray(self.hashes(self.start, 1))
        for tick in range(self.start, self.end):
            entry, step = self._entry(tick), recording.steps
            frame = entry.frame
            recording.seat_changes += (SeatChange(step, *change) for change in frame.changes)
            if self.is_step(tick):
                recording.steps += 1
                recording.inputs += _inputs(step, frame)
                hashes += self.hashes(tick + 1, 1)
                if entry.new_scores is not None:
                    recording.scores.append(ScoreChange(step + 1, entry.new_scores))
        recording.seat_changes = [c for c in recording.seat_changes if c.step < recording.steps]
        recording.hashes = bytes(hashes)
        return Replay(recording, self._first_state)

    def _entry(self, tick: int) -> _Entry:
        index = tick - self.start
        return _decode(self._entries[self._offsets[index] : self._offsets[index + 1]])


def _inputs(step: int, frame: Frame) -> Iterator[Input]:
    return (Input(step, seat, data) for seat, data in enumerate(frame.inputs) if data is not None)
