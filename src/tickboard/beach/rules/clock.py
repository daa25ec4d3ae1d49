"""The round's clock, the timers, and how a level is won or lost."""

from tickboard.beach.kinds import (
    LURE_COOLDOWN,
    PUZZLE_TICKS,
    SURGE_TICKS,
    GoalKind,
    Mania,
    Outcome,
    Tempo,
)
from tickboard.beach.rules.state import UNTIMED, Head
from tickboard.core.kernel import kernel
from tickboard.core.records import i64


@kernel.inline
def remaining_ticks(head: Head) -> int:
    return UNTIMED if head.round_length == UNTIMED else max(0, head.round_length - head.tick)


@kernel.inline
def round_over(head: Head) -> bool:
    return remaining_ticks(head) == 0


@kernel.inline
def in_surge(head: Head) -> bool:
    return 0 <= remaining_ticks(head) <= SURGE_TICKS


@kernel.inline
def run_timers(head: Head) -> None:
    if head.lure_left:
        head.lure_left -= 1
        if not head.lure_left:
            head.lure_seat, head.lure_cooldown = 0, LURE_COOLDOWN
    elif head.lure_cooldown:
        head.lure_cooldown -= 1
    if head.mania_left:
        head.mania_left -= 1
        if not head.mania_left:
            head.mania = Mania.NONE
    if head.tempo_left:
        head.tempo_left -= 1
        if not head.tempo_left:
            head.tempo = Tempo.NONE


@kernel.inline
def outcome(head: Head, goal: int, count: int) -> int:
    eaten = i64(head.banked) + head.crab_count < head.spawned
    timeout = round_over(head) or head.tick >= PUZZLE_TICKS
    if goal == GoalKind.BANK:
        won = head.banked >= count
    elif goal == GoalKind.GOLDEN:
        won = head.golden > 0
    elif eaten:
        return Outcome.LOST
    else:
        won = timeout if goal == GoalKind.SURVIVE else head.crab_count == 0
    return Outcome.WON if won else Outcome.LOST if timeout else Outcome.RUNNING
