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
    """The frames that it lacks. They come from the log, so nothing queues up for a silent guest.

    A backlog that is too large for one tick is gone through in turns, without waiting for acks.
    """
    assert member.sealed is not None
    stop = min(timeline.sealed, member.sealed + HORIZON // 2)
    start = max(member.sealed, member.sent_up_to)
    lacking = map(timeline.sealed_frame, range(start, stop))
    for first, frames, room in batches(start, lacking, frame_bytes):
        member.sent_up_to = first + len(frames) if first + len(frames) < stop else 0
        predicts = member.next_input is not None and first + len(frames) == timeline.sealed
        guesses = _others(ahead, member.seat, room) if predicts else ()
        yield Update(tick, member.agreed, member.next_input, first, frames, guesses, end)


def _others(
    ahead: list[tuple[Input, ...]], seat: int | None, room: int
) -> tuple[tuple[Input, ...], ...]:
    others = tuple(() if other == seat else inputs for other, inputs in enumerate(ahead))
    size = sum(3 + sum(map(input_bytes, inputs)) for inputs in others)
    return others if any(others) and size <= room else ()
