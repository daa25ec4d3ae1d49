"""One guest, as the host sees it: what it has said, what it is owed, and whether it is gone."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from tickboard.net.log import HASH
from tickboard.net.messages import (
    HORIZON,
    Bye,
    Input,
    Report,
    Update,
    Welcome,
    batches,
    frame_bytes,
    input_bytes,
)
from tickboard.net.packets import Dropped, Link
from tickboard.net.timeline import Timeline
from tickboard.net.transfer import Upload

_LOADING_SECONDS = 90.0  # a guest may have to compile the game
_FAREWELL_SECONDS = 1.0


@dataclass(eq=False)
class Member:
    """One connection. A player who comes back is a new member."""

    address: Hashable
    challenged_ms: int
    link: Link
    welcome: Welcome
    upload: Upload | None
    """The state that it is fetching, until it first reports."""
    agreed: int
    """The first of its hashes that has yet to be compared."""
    sealed: int | None = None
    """The first frame that it lacks; None until it first reports."""
    sent_up_to: int = 0
    """Where to go on with a long backlog of frames."""
    tick: int = 0
    done: bool = False
    first_input: int | None = None
    next_input: int | None = None
    """Both are None until it plays."""
    awaited_since: float | None = None
    """Set while the match can't go on for lack of its input."""
    farewell: Bye | None = None
    """Repeated until it answers, in place of anything else."""

    @property
    def seat(self) -> int | None:
        return self.welcome.seat

    def hear(self, report: Report, timeline: Timeline) -> None:
        """Note how far it is, and pass its new inputs to the timeline."""
        inputs_end = report.first_input + len(report.inputs)
        if not timeline.log.start <= report.sealed <= timeline.sealed:
            raise Dropped
        if inputs_end > timeline.sealed + HORIZON or len(report.hashes) % HASH.size:
            raise Dropped
        self.upload = None
        self.sealed = max(self.sealed or 0, report.sealed)
        self.tick, self.done = max(self.tick, report.tick), self.done or report.done
        wanted = self.next_input
        if self.seat is None or wanted is None or not report.first_input <= wanted < inputs_end:
            return
        for tick in range(wanted, inputs_end):
            timeline.expect(tick, self.seat, report.inputs[tick - report.first_input])
        self.next_input, self.awaited_since = inputs_end, None

    def first_bad_hash(self, report: Report, timeline: Timeline) -> int | None:
        """Compare what can be. Hashes that the host has yet to confirm itself will come again."""
        if report.first_hash > self.agreed:
            return None
        theirs = report.hashes[(self.agreed - report.first_hash) * HASH.size :]
        ours = timeline.log.hashes(self.agreed, len(theirs) // HASH.size)
        for our, their in zip(HASH.iter_unpack(ours), HASH.iter_unpack(theirs), strict=False):
            if our != their:
                return self.agreed
            self.agreed += 1
        ends_alike = timeline.finished and report.tick >= timeline.confirmed
        if report.done and report.tick < self.agreed and not ends_alike:
            return report.tick  # its game is over, for a cause that isn't hashed
        return None

    def updates(
        self, timeline: Timeline, tick: int | None, ahead: list[tuple[Input, ...]], end: int | None
    ) -> Iterator[Update]:
        """The frames that it lacks. They come from the log, so nothing queues up for it.

        A backlog that is too large for one tick is gone through in turns, without waiting for acks.
        """
        assert self.sealed is not None
        start = max(self.sealed, self.sent_up_to)
        stop = min(timeline.sealed, self.sealed + HORIZON // 2)
        lacking = map(timeline.sealed_frame, range(start, stop))
        for first, frames, room in batches(start, lacking, frame_bytes):
            after = first + len(frames)
            self.sent_up_to = after if after < stop else 0
            predicts = self.next_input is not None and after == timeline.sealed
            guesses = self._others_inputs(ahead, room) if predicts else ()
            yield Update(tick, self.agreed, self.next_input, first, frames, guesses, end)

    def is_gone(self, now: float, timeout: float, may_load: bool) -> bool:
        """One who can't hear the host goes on talking, but gives no inputs; that counts too."""
        if self.awaited_since is not None and now - self.awaited_since > timeout:
            return True
        if self.farewell and self.done:
            timeout = _FAREWELL_SECONDS + 2 * self.link.round_trip
        elif self.upload and self.link.answered and may_load:
            timeout = max(timeout, _LOADING_SECONDS)
        return now - self.link.heard_at > timeout

    def _others_inputs(
        self, ahead: list[tuple[Input, ...]], room: int
    ) -> tuple[tuple[Input, ...], ...]:
        others = tuple(() if seat == self.seat else inputs for seat, inputs in enumerate(ahead))
        size = sum(3 + sum(map(input_bytes, inputs)) for inputs in others)
        return others if any(others) and size <= room else ()
