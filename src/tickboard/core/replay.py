"""Replays: a starting state, every input since, and the hashes and scores they led to."""

import struct
import time
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from functools import cache, partial
from operator import attrgetter, itemgetter
from typing import Annotated, Any, NamedTuple, Self

import msgspec

from tickboard.core import container, interrupts
from tickboard.core.checks import check_int
from tickboard.core.errors import FilePath, FormatError, IllegalAction, reading
from tickboard.core.files import read_bytes, write_file
from tickboard.core.interfaces import Simulation, TimedAction, check_started, plain_scores, save_of
from tickboard.core.registry import GameSpec
from tickboard.core.saves import open_save

MAX_STEPS = 100_000_000

_HASH = struct.Struct("<Q")
_BOOKMARKS = 32
_LEAST_STRIDE = 64
_SECONDS_BETWEEN_MARKS = 0.25
_Count = Annotated[int, msgspec.Meta(ge=0, le=MAX_STEPS)]


class Input(msgspec.Struct, frozen=True, array_like=True, gc=False):
    step: _Count
    seat: _Count
    action: bytes


class SeatChange(msgspec.Struct, frozen=True, array_like=True):
    """It happens just before its step."""

    step: _Count
    seat: _Count
    joined: bool


class ScoreChange(msgspec.Struct, frozen=True, array_like=True):
    steps_done: _Count
    scores: list[int | float]


class Recording(msgspec.Struct, forbid_unknown_fields=True):
    """The contents of a replay file. A step is one call of `tick`."""

    start: container.Save
    steps: _Count = 0
    inputs: list[Input] = []
    seat_changes: list[SeatChange] = []
    hashes: bytes = b""
    """One before the first step and one after each; or none, in a replay from another program."""
    scores: list[ScoreChange] = []
    names: list[str] = []
    types: list[str] | msgspec.UnsetType = msgspec.UNSET
    """Those that the start doesn't show. If one has changed since, so have the hashes."""


class Verdict(msgspec.Struct, frozen=True, kw_only=True):
    """The result of `Replay.verify`. It is true if the whole replay matched its record.

    Otherwise `bad_tick` and `reason` say where and how it first differed.
    """

    ticks: int
    hash: int
    scores: list[Any]
    checked: tuple[str, ...]
    """What there was to compare: "hashes", "scores", both or neither."""
    bad_tick: int | None = None
    """The first tick that differed from the record, or None."""
    reason: str | None = None
    """How it differed, or None."""

    @property
    def ok(self) -> bool:
        """Whether playing the replay again gave exactly what was recorded."""
        return self.reason is None

    def __bool__(self) -> bool:
        return self.ok


class Replay:
    """A recorded match. Get one from a `Recorder`, `Replay.load` or `Replay.from_bytes`."""

    def __init__(self, recording: Recording, start: Simulation) -> None:
        _check_recording(recording, start.seats)
        self._recording = recording
        self._start = start
        self._actions: list[TimedAction] = [
            (given.step, given.seat, start.decode_action(given.action))
            for given in recording.inputs
        ]

    @classmethod
    def from_bytes(cls, data: bytes, game: GameSpec | None = None) -> Self:
        """Open the contents of a replay file. Give `game` if it isn't built in or registered."""
        recording = container.unpack(container.Kind.REPLAY, data, Recording)
        start = open_save(recording.start, game)
        return cls(_upgraded(recording, start), start)

    @classmethod
    def load(cls, path: FilePath, game: GameSpec | None = None) -> Self:
        """Read a replay file. Give `game` if the replay's game isn't built in or registered."""
        data = read_bytes(path, container.MAX_FILE_BYTES)
        with reading(path):
            return cls.from_bytes(data, game)

    def to_bytes(self) -> bytes:
        """The contents of a replay file, which `from_bytes` reads."""
        return container.pack(container.Kind.REPLAY, self._recording)

    def save(self, path: FilePath) -> None:
        """Write a replay file, which `load` reads."""
        write_file(path, self.to_bytes())

    @property
    def steps(self) -> int:
        """How many calls of `tick` it holds."""
        return self._recording.steps

    @property
    def names(self) -> list[str]:
        """The name of the player in each seat, where that was recorded."""
        return list(self._recording.names)

    def play(self, steps: int | None = None) -> Any:
        """A new game in the state after `steps` steps of the replay, or at its end."""
        steps = self.steps if steps is None else check_int("the steps", steps, 0, self.steps)
        game = self._start.clone()
        self._advance(game, 0, steps)
        return game

    def states(self, every: int = 1, first: int = 0, last: int | None = None) -> Iterator[Any]:
        """Step through the replay: yields the game at step `first`, then after each `every` steps.

        The last is at step `last`, or at the end. It yields the same object each time, so clone any
        that you want to keep.
        """
        every, game = check_int("every", every, 1, MAX_STEPS), self.play(first)
        last = self.steps if last is None else check_int("the last step", last, first, self.steps)
        yield game
        for done in range(first, last, every):
            self._advance(game, done, min(done + every, last))
            yield game

    def verify(self) -> Verdict:
        """Play it again, comparing hash and scores after every step."""
        recording, game = self._recording, self._start.clone()
        same_hashing = recording.start.hash_version == game.info.hash_version
        hashes = recording.hashes if same_hashing else b""
        checked = ("hashes",) * bool(hashes) + ("scores",) * bool(recording.scores)
        try:
            if checked:
                reason = self._first_difference(game, hashes)
            else:
                reason = None
                self._advance(game, 0, self.steps)
        except IllegalAction as error:
            reason = f"a recorded action is illegal: {error}"
        return Verdict(
            ticks=game.ticks,
            hash=game.state_hash(),
            scores=plain_scores(game),
            checked=checked,
            bad_tick=None if reason is None else game.ticks,
            reason=reason,
        )

    def _first_difference(self, game: Simulation, hashes: bytes) -> str | None:
        changes = {change.steps_done: change.scores for change in self._recording.scores}
        scores = None
        for done in range(self.steps + 1):
            if done:
                self._advance(game, done - 1, done)
            if hashes:
                (recorded,) = _HASH.unpack_from(hashes, done * _HASH.size)
                if game.state_hash() != recorded:
                    return f"the hash is {game.state_hash():016x}, but {recorded:016x} was recorded"
            scores = changes.get(done, scores)
            if scores is not None and list(game.scores()) != scores:
                return f"the scores are {list(game.scores())}, but {scores} were recorded"
        return None

    def _advance(self, game: Simulation, start: int, stop: int) -> None:
        changes, by_step = self._recording.seat_changes, attrgetter("step")
        first, last = (bisect_left(changes, step, key=by_step) for step in (start, stop))
        for change in changes[first:last]:
            self._play_actions(game, start, change.step)
            game.seat_changed(change.seat, change.joined)
            start = change.step
        self._play_actions(game, start, stop)

    def _play_actions(self, game: Simulation, start: int, stop: int) -> None:
        first = bisect_left(self._actions, start, key=itemgetter(0))
        actions = self._actions[first : bisect_left(self._actions, stop, first, key=itemgetter(0))]
        if start:
            actions = [(step - start, seat, action) for step, seat, action in actions]
        game.advance(stop - start, actions)


class _Mark(NamedTuple):
    """A recent state of a recorded game, and the actions of each step since."""

    steps: int
    snapshot: object
    made: float
    actions: dict[int, list[Any]]


class Recorder:
    """Ticks a game for you and keeps a replay, starting from the state that the game is in now."""

    def __init__(self, game: Simulation, names: Sequence[str] = ()) -> None:
        check_started(game, "a Recorder")
        self.game = game
        self._start = game.clone()
        self._recording = Recording(save_of(game), names=[str(name) for name in names])
        self._recording.types = game._unseen_types() or msgspec.UNSET
        self._hashes = bytearray()
        self._noted = (0, 0)
        """The game's ticks and hash after the last step."""
        self._mend: Callable[[], None] | None = None
        """What makes the game and the record agree again, should Ctrl-C part them."""
        self._mark = _Mark(0, game.snapshot(), time.monotonic(), {})
        self._note_step(0, [])

    def tick(self, actions: Sequence[Any] = ()) -> None:
        """`game.tick(actions)`. A tick that raises is not recorded.

        After Ctrl-C the game is as it was before or after the tick, and the replay ends there.
        """
        self._settle()
        game, step = self.game, self._recording.steps
        check_int("a replay's length", step + 1, 0, MAX_STEPS)
        game._check_actions(actions)
        inputs = [
            Input(step, seat, game.encode_action(action))
            for seat, action in enumerate(actions)
            if action is not None
        ]
        # The game gets what a replay will give it, in case the encoding rounds anything.
        decoded = [None] * len(actions)
        for given in inputs:
            decoded[given.seat] = game.decode_action(given.action)
        self._mark.actions[step] = decoded
        self._record(game.tick, (decoded,), partial(self._note_step, step + 1, inputs))

    def seat_changed(self, seat: int, joined: bool) -> None:
        """`game.seat_changed(seat, joined)`. It is part of the next tick's record."""
        self._settle()
        change = SeatChange(self._recording.steps, self.game._check_seat(seat), bool(joined))
        changes = self._recording.seat_changes
        note = partial(changes.__setitem__, slice(len(changes), None), [change])
        self._record(self.game.seat_changed, (change.seat, change.joined), note)

    def replay(self) -> Replay:
        """All that has been recorded so far."""
        self._settle()
        recording = self._recording
        so_far = msgspec.structs.replace(
            recording,
            inputs=list(recording.inputs),
            seat_changes=[c for c in recording.seat_changes if c.step < recording.steps],
            hashes=bytes(self._hashes),
            scores=list(recording.scores),
        )
        return Replay(so_far, self._start)

    def _record(self, act: Callable[..., None], arguments: Any, note: Callable[[], None]) -> None:
        """`note` must come to the same if it is cut short and called again."""
        try:
            self._mend = self._go_back
            act(*arguments)
            self._mend = note
            note()
            self._mend = None
        except KeyboardInterrupt:
            self._settle()
            raise
        except Exception:
            self._mend = None
            raise

    def _settle(self) -> None:
        if self._mend:
            with interrupts.held():
                self._mend()
                self._mend = None

    def _note_step(self, steps: int, inputs: list[Input]) -> None:
        game, recording = self.game, self._recording
        state_hash, scores = game.state_hash(), plain_scores(game)
        self._hashes[steps * _HASH.size :] = _HASH.pack(state_hash)
        if not recording.scores or recording.scores[-1].scores != scores:
            recording.scores.append(ScoreChange(steps, scores))
        if inputs and recording.inputs[-1:] != inputs[-1:]:
            recording.inputs += inputs
        recording.steps, self._noted = steps, (game.ticks, state_hash)
        if time.monotonic() > self._mark.made + _SECONDS_BETWEEN_MARKS:
            with interrupts.held():  # Python would drop one that came as the old snapshot is freed
                self._mark = _Mark(steps, game.snapshot(), time.monotonic(), {})

    def _go_back(self) -> None:
        """A game's own tick may stop half way. A snapshot before each would slow every one."""
        game, recording, mark = self.game, self._recording, self._mark
        with suppress(Exception):  # half a state may have no hash
            if (game.ticks, game.state_hash()) == self._noted and not self._changes_before(
                recording.steps
            ):
                return
        game.restore(mark.snapshot)
        for step in range(mark.steps, recording.steps + 1):
            for change in self._changes_before(step):
                game.seat_changed(change.seat, change.joined)
            if step < recording.steps:
                game.tick(mark.actions[step])

    def _changes_before(self, step: int) -> list[SeatChange]:
        changes, by_step = self._recording.seat_changes, attrgetter("step")
        first, last = (bisect_left(changes, at, key=by_step) for at in (step, step + 1))
        return changes[first:last]


class Cursor:
    """A place in a replay. It keeps some earlier states, so that going back is quick."""

    def __init__(self, replay: Replay) -> None:
        self._replay, self.game, self.step = replay, replay.play(0), 0
        self._stride = max(_LEAST_STRIDE, replay.steps // _BOOKMARKS)
        self._bookmarks = {0: self.game.clone()}

    def move_towards(self, step: int, seconds: float) -> None:
        """It stops short when the time is up, or before a step that raises."""
        # The last step is always played, as a copy doesn't know what has just happened.
        nearest = max(mark for mark in self._bookmarks if mark < step or mark == 0)
        if not nearest <= self.step <= step:
            self._return_to(nearest)
        deadline = time.monotonic() + seconds
        while self.step < step:
            to_bookmark = self._stride - self.step % self._stride
            self._play_to(min(step, self.step + min(to_bookmark, _LEAST_STRIDE)))
            if self.step % self._stride == 0 and self.step not in self._bookmarks:
                self._bookmarks[self.step] = self.game.clone()
            if time.monotonic() >= deadline:
                break

    def _play_to(self, stop: int) -> None:
        try:
            self._replay._advance(self.game, self.step, stop)
            self.step = stop
        except IllegalAction:
            self._return_to(max(mark for mark in self._bookmarks if mark <= self.step))
            while self.step < stop:
                self._replay._advance(self.game, self.step, self.step + 1)
                self.step += 1

    def _return_to(self, mark: int) -> None:
        self.game, self.step = self._bookmarks[mark].clone(), mark


def renamed(replay: Replay, names: Sequence[str]) -> Replay:
    """For a match whose players were not known when it began."""
    twin = copy(replay)
    twin._recording = msgspec.structs.replace(replay._recording, names=list(names))
    return twin


def recording_of(recorder: Recorder) -> Recording:
    """A quick copy of all that it holds, from which `continued` can go on."""
    recorder._settle()
    return _copied(recorder._recording, bytes(recorder._hashes))


def continued(recording: Recording, game: Simulation, spec: GameSpec | None = None) -> Recorder:
    """A recorder for a game that stands where `recording` ends. Hashes of two versions can't mix,
    so after a change of version it starts from here.
    """
    recorder = Recorder(game, recording.names)
    if recording.start.hash_version != game.info.hash_version:
        return recorder
    if _upgraded(recording, start := open_save(recording.start, spec)) is recording:
        recorder._start = start
        recorder._recording, recorder._hashes = _copied(recording, b""), bytearray(recording.hashes)
        recorder._mark = recorder._mark._replace(steps=recording.steps)
    return recorder


def _copied(recording: Recording, hashes: bytes) -> Recording:
    lists = {name: list(getattr(recording, name)) for name in ("inputs", "seat_changes", "scores")}
    return msgspec.structs.replace(recording, hashes=hashes, **lists)


def _upgraded(recording: Recording, start: Simulation) -> Recording:
    """A recording in today's types. Once they have changed, only its scores can be checked."""
    upgrade, types = start._upgrade(recording.start.state), start._unseen_types()
    if upgrade is None and set(recording.types or ()) <= set(types):
        return recording
    convert = cache(upgrade or bytes)
    return msgspec.structs.replace(
        recording,
        start=save_of(start),
        inputs=[Input(old.step, old.seat, convert(old.action)) for old in recording.inputs],
        hashes=b"",
        types=types or msgspec.UNSET,
    )


def _check_recording(recording: Recording, seats: int) -> None:
    steps = recording.steps
    if len(recording.hashes) not in (0, _HASH.size * (steps + 1)):
        raise FormatError(f"it has {steps} steps, but not one hash for each")
    if any(change.steps_done > steps for change in recording.scores):
        raise FormatError("it has scores from after its end")
    entries: Sequence[Input | SeatChange]
    for entries in (recording.inputs, recording.seat_changes):
        earliest = 0
        for entry in entries:
            if not earliest <= entry.step < steps:
                raise FormatError(f"an input for step {entry.step} is out of order or past the end")
            if entry.seat >= seats:
                raise FormatError(f"an input is for seat {entry.seat}, but there are {seats} seats")
            earliest = entry.step
