"""Prediction and rollback over one game. It knows nothing of peers, packets or time.

A tick is *sealed* once the host has fixed its frame, and *confirmed* once this game has run with
that frame. Any other tick that has run was a prediction.
"""

import warnings
from collections import deque
from collections.abc import Callable
from typing import Any

from msgspec import Struct

from tickboard.core.errors import FormatError, IllegalAction, TickboardWarning
from tickboard.core.interfaces import Simulation
from tickboard.core.replay import MAX_STEPS
from tickboard.net.log import InputLog
from tickboard.net.messages import IDLE, MAX_PLAYERS, Frame, Input, frame_of


class Confirmed(Struct, frozen=True, kw_only=True):
    """A tick that no rollback will undo."""

    tick: int
    """How many ticks had run once it was done."""
    actions: list[Any]
    """One action or None a seat."""
    joined: tuple[int, ...]
    left: tuple[int, ...]
    hash: int
    scores: list[Any]
    over: bool
    effects: Any
    """What the session's `effects` function made of the game just after it."""


class Stats(Struct):
    """Counts over the whole of a session."""

    rollbacks: int = 0
    ticks_rerun: int = 0
    deepest_rollback: int = 0
    stalls: int = 0
    """Updates in which a tick was due, but had to wait for other peers."""
    packets_sent: int = 0
    bytes_sent: int = 0
    packets_dropped: int = 0
    """Those that arrived malformed, unsigned, repeated, oversized or too far ahead."""


class _Run(Struct, gc=False):
    """One tick as it was last run, and the state that it left."""

    frame: Frame
    accepted: Frame
    """The frame without any inputs that the rules refused."""
    fault: str | None
    snapshot: object
    scores: list[Any]
    over: bool
    hash: int | None = None
    """None for a prediction, which may never need one."""
    effects: Any = None


class Timeline:
    def __init__(
        self,
        game: Simulation,
        start: int,
        stats: Stats,
        held_inputs: bool = False,
        effects: Callable[[Any], Any] | None = None,
    ) -> None:
        self.game = game
        self.seats = min(game.seats, MAX_PLAYERS)
        self.log = InputLog(game, start)
        self.present = self.sealed = start
        self.limit = start + MAX_STEPS
        self._stats, self._held_inputs, self._effects = stats, held_inputs, effects
        self._sealed: deque[Frame] = deque()  # from the first unconfirmed tick
        self._known: dict[int, dict[int, Input]] = {}  # by tick and seat, for unsealed ticks
        self._runs = [self._outcome(IDLE, IDLE, None)]  # the confirmed state, then the rest
        self._spare = game.clone()  # for looking at snapshots while the game stays as it is
        self._has_news = False
        self._has_warned = False

    @property
    def confirmed(self) -> int:
        return self.log.end

    @property
    def finished(self) -> bool:
        return self._runs[0].over or self.log.end >= self.limit

    def confirmed_save(self) -> bytes:
        return self._state_after(self._runs[0]).to_bytes()

    def sealed_frame(self, tick: int) -> Frame:
        index = tick - self.log.end
        return self.log.frame(tick) if index < 0 else self._sealed[index]

    def known_inputs(self, seat: int) -> tuple[Input, ...]:
        """A seat's inputs from the first unsealed tick to its newest."""
        known = self._known
        newest = max((tick for tick in known if seat in known[tick]), default=-1)
        return tuple(known.get(tick, {}).get(seat) for tick in range(self.sealed, newest + 1))

    def expect(self, tick: int, seat: int, given: Input) -> None:
        """Note what a seat is to do in a tick, unless that is sealed already."""
        if tick >= self.sealed:
            self._known.setdefault(tick, {})[seat] = given
            self._has_news |= tick < self.present

    def forget(self, seat: int) -> None:
        """Drop all of a seat's unsealed inputs."""
        for inputs in self._known.values():
            inputs.pop(seat, None)
        self._has_news = True

    def seal(self, frame: Frame) -> None:
        """Fix the frame of the first unsealed tick."""
        self._known.pop(self.sealed, None)
        self._sealed.append(frame)
        self._has_news |= self.sealed < self.present
        self.sealed += 1

    def seal_known(self, changes: tuple[tuple[int, bool], ...]) -> None:
        known = self._known.get(self.sealed, {})
        self.seal(frame_of([known.get(seat) for seat in range(self.seats)], changes))

    def can_step(self, window: int) -> bool:
        return self.present < min(self.sealed + window, self.limit) and not self._runs[0].over

    def step(self) -> None:
        self.correct()
        self._run(self._best_frame(self.present, self._runs[-1].frame))

    def correct(self) -> None:
        """Go back to the first tick that ran with a wrong guess, and run from there to now."""
        if not self._has_news:
            return
        self._has_news = False
        runs, first, present = self._runs, self.log.end, self.present
        for tick in range(first, present):
            frame = self._best_frame(tick, runs[tick - first].frame)
            if frame != runs[tick - first + 1].frame:
                break
        else:
            return
        stats, depth = self._stats, present - tick
        stats.rollbacks += 1
        stats.ticks_rerun += depth
        stats.deepest_rollback = max(stats.deepest_rollback, depth)
        self.rewind(tick)
        self._run(frame)
        for later in range(tick + 1, present):
            self._run(frame := self._best_frame(later, frame))

    def rewind(self, tick: int) -> None:
        """Undo the unconfirmed ticks from this one on."""
        del self._runs[tick - self.log.end + 1 :]
        self.game.restore(self._runs[-1].snapshot)
        self.present = tick

    def confirm(self) -> list[Confirmed]:
        """Log and report the sealed ticks that have run. At the end, predictions are undone."""
        self.correct()
        log, reports = self.log, []
        while log.end < min(self.sealed, self.present) and not self.finished:
            del self._runs[0]
            self._sealed.popleft()
            run = self._runs[0]
            state_hash = self._state_after(run).state_hash() if run.hash is None else run.hash
            log.append(run.accepted, state_hash, run.scores)
            if run.fault:
                self._warn_once(run.fault)
            moved = log.is_step(log.end - 1)
            if moved or run.frame.changes:
                reports.append(self._report(run, moved))
        if self.finished and self.present > log.end:
            self.rewind(log.end)
        return reports

    def _best_frame(self, tick: int, previous: Frame) -> Frame:
        if tick < self.sealed:
            return self._sealed[tick - self.log.end]
        known = self._known.get(tick)
        held = previous.inputs if self._held_inputs else ()
        if not known and not held:
            return IDLE
        inputs = [*held, *[None] * (self.seats - len(held))]
        for seat, given in known.items() if known else ():
            inputs[seat] = given
        return frame_of(inputs)

    def _run(self, frame: Frame) -> None:
        accepted, fault = frame, None
        if not self._runs[-1].over:
            try:
                self._apply(frame)
            except Exception:  # no input from a peer may stop the match
                accepted, fault = self._apply_what_is_legal(frame)
        run = self._outcome(frame, accepted, fault)
        if self.present < self.sealed:
            run.hash = self.game.state_hash()
        if self._effects:
            run.effects = self._effects(self.game)
        self._runs.append(run)
        self.present += 1

    def _apply(self, frame: Frame) -> None:
        game = self.game
        for seat, joined in frame.changes:
            game.seat_changed(seat, joined)
        game.tick([None if data is None else game.decode_action(data) for data in frame.inputs])

    def _apply_what_is_legal(self, frame: Frame) -> tuple[Frame, str | None]:
        """Keep each input, in order of seat, that the rules take. Every peer finds the same."""
        game, before = self.game, self._runs[-1].snapshot
        kept: list[Input] = []
        fault = None
        for seat, given in enumerate(frame.inputs):
            kept.append(given)
            if given is None:
                continue
            game.restore(before)
            try:
                self._apply(Frame(tuple(kept), frame.changes))
            except (IllegalAction, FormatError):
                kept[seat] = None
            except Exception as error:
                kept[seat] = None
                fault = f"seat {seat}'s action raised {type(error).__name__}: {error}"
        accepted = frame_of(kept, frame.changes)
        game.restore(before)
        try:
            self._apply(accepted)
        except IllegalAction:  # a turn-based game may object to a tick in which nobody moves
            if not game.info.turn_based:
                raise
        return accepted, fault

    def _outcome(self, frame: Frame, accepted: Frame, fault: str | None) -> _Run:
        game = self.game
        return _Run(frame, accepted, fault, game.snapshot(), list(game.scores()), game.is_over())

    def _state_after(self, run: _Run) -> Simulation:
        self._spare.restore(run.snapshot)
        return self._spare

    def _warn_once(self, fault: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            message = f"in tick {self.log.end}, {fault}; such actions are ignored"
            warnings.warn(message, TickboardWarning, stacklevel=2)

    def _report(self, run: _Run, moved: bool) -> Confirmed:
        game, inputs, changes = self.game, run.accepted.inputs, run.frame.changes
        actions = [None if data is None else game.decode_action(data) for data in inputs]
        return Confirmed(
            tick=self.log.end,
            actions=actions + [None] * (game.seats - len(actions)),
            joined=tuple(seat for seat, joined in changes if joined),
            left=tuple(seat for seat, joined in changes if not joined),
            hash=self.log.last_hash,
            scores=list(run.scores),
            over=run.over,
            effects=run.effects if moved else None,
        )
