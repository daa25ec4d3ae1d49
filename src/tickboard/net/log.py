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

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Frame).decode


class InputLog:
    """The ticks from `start` up to `end`."""

    def __init__(self, game: Simulation, start: int) -> None:
        self.start = self.end = start
        self._first_state = game.clone()
        self._frames = bytearray()
        self._offsets = array("Q", [0])
        self.last_hash = game.state_hash()
        self._hashes = bytearray(HASH.pack(self.last_hash))
        self._scores = {start: list(game.scores())}
        self._latest_scores = self._scores[start]

    def append(self, frame: Frame, state_hash: int, scores: list[Any]) -> None:
        self.end += 1
        self.last_hash = state_hash
        self._frames += _encode(frame)
        self._offsets.append(len(self._frames))
        self._hashes += HASH.pack(state_hash)
        if scores != self._latest_scores:
            self._scores[self.end] = self._latest_scores = list(scores)

    def frame(self, tick: int) -> Frame:
        index = tick - self.start
        return _decode(self._frames[self._offsets[index] : self._offsets[index + 1]])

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
        recording.scores.append(ScoreChange(0, self._scores[self.start]))
        hashes = bytearray(self.hashes(self.start, 1))
        for tick in range(self.start, self.end):
            frame, step = self.frame(tick), recording.steps
            recording.seat_changes += (SeatChange(step, *change) for change in frame.changes)
            if self.is_step(tick):
                recording.steps += 1
                recording.inputs += _inputs(step, frame)
                hashes += self.hashes(tick + 1, 1)
                if tick + 1 in self._scores:
                    recording.scores.append(ScoreChange(step + 1, self._scores[tick + 1]))
        recording.seat_changes = [c for c in recording.seat_changes if c.step < recording.steps]
        recording.hashes = bytes(hashes)
        return Replay(recording, self._first_state)


def _inputs(step: int, frame: Frame) -> Iterator[Input]:
    return (Input(step, seat, data) for seat, data in enumerate(frame.inputs) if data is not None)
