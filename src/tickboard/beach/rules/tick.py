"""One tick, in the order that is part of the rules."""

from tickboard.beach.kinds import TILE_STEPS, CrabKind
from tickboard.beach.rules.clock import round_over, run_timers
from tickboard.beach.rules.crabs import SPEED, move_crabs, run_spawners
from tickboard.beach.rules.creatures import RING_SIZE
from tickboard.beach.rules.gulls import eat, move_gulls, run_edge_spawner
from tickboard.beach.rules.signposts import act_in_turn, expire
from tickboard.beach.rules.state import Beach, gull_count, used_slots
from tickboard.beach.rules.tide import age_notes, forget_old_notes, room_to_fire, spin_wheel
from tickboard.core.kernel import kernel
from tickboard.core.records import Array

_ABOUT_TO_ARRIVE = TILE_STEPS - 2 * int(SPEED[CrabKind.SPARKLING])
"""At the fastest tempo."""


@kernel.inner
def most_spins(beach: Beach) -> int:
    spins = 0
    for index in range(beach.head.crab_count):
        crab = beach.slots[index]
        spins += (crab.kind == CrabKind.SPARKLING) & (crab.progress >= _ABOUT_TO_ARRIVE)
    return spins


@kernel.inline
def has_room(beach: Beach) -> bool:
    """Whether the free slots will hold the most that one tick can add."""
    head = beach.head
    free = len(beach.slots) - used_slots(head)
    free -= head.spawner_count + 1 + RING_SIZE * gull_count(head)
    if not head.events:
        return free >= 0
    free -= room_to_fire(head) + head.spawner_count
    return free >= most_spins(beach) * (head.castle_count + 1)


@kernel.inner
def tick(beach: Beach, actions: Array[int]) -> None:
    """The caller has checked `has_room`. `actions` has a number for each seat, or fewer."""
    head = beach.head
    if round_over(head):
        return
    if head.note_count:
        forget_old_notes(beach)
    for action in actions:
        if action >= 0:
            act_in_turn(beach, actions)
            break
    expire(beach)
    run_spawners(beach)
    run_edge_spawner(beach)
    spins = move_crabs(beach)
    if spins:
        spin_wheel(beach, spins)
    move_gulls(beach)
    eat(beach)
    run_timers(head)
    age_notes(beach)
    head.tick += 1
