"""What the host sends a guest on every tick."""

from collections.abc import Iterator

from tickboard.net.messages import HORIZON, Input, Update, batches, frame_bytes, input_bytes
from tickboard.net.seating import Member
from tickboard.net.timeline import Timeline


def updates_for(
    member: Member,
    timeline: Timeline,
    tick: int | None,
    ahead: list[tuple[Input, ...]],
    end: int | None,
) -> Iterator[Update]:
    """The frames that it lacks. They come from the log, so nothing queues up for a silent guest."""
    assert member.sealed is not None
    ticks = range(member.sealed, min(timeline.sealed, member.sealed + HORIZON // 2))
    for first, frames, room in batches(ticks.start, map(timeline.sealed_frame, ticks), frame_bytes):
        predicts = member.next_input is not None and first + len(frames) == timeline.sealed
        guesses = _others(ahead, member.seat, room) if predicts else ()
        yield Update(tick, member.agreed, member.next_input, first, frames, guesses, end)


def _others(
    ahead: list[tuple[Input, ...]], seat: int | None, room: int
) -> tuple[tuple[Input, ...], ...]:
    others = tuple(() if other == seat else inputs for other, inputs in enumerate(ahead))
    size = sum(3 + sum(map(input_bytes, inputs)) for inputs in others)
    return others if any(others) and size <= room else ()
