"""The tide wheel and its eight events."""

from tickboard.beach.kinds import (
    EFFECT_TICKS,
    MAX_SEATS,
    NOTE_LIFE,
    Mania,
    Tempo,
    Terrain,
    TideEvent,
)
from tickboard.beach.rules.clock import in_surge
from tickboard.beach.rules.crabs import bank, spin_slot
from tickboard.beach.rules.creatures import RING, add_gull, sand_beside
from tickboard.beach.rules.grid import find_landmarks, toward
from tickboard.beach.rules.signposts import take_down_placed_by
from tickboard.beach.rules.state import (
    NOWHERE,
    Beach,
    Head,
    clear_slot,
    draw,
    drop_slots,
    gull_count,
    used_slots,
)
from tickboard.core.kernel import kernel
from tickboard.core.records import i64

_WHEEL_SIZE = len(TideEvent)


@kernel.inner
def monopoly(beach: Beach, banker: int) -> None:
    head, swept = beach.head, beach.head.crab_count // 2
    for index in range(swept):
        crab, note = beach.slots[index], beach.slots[used_slots(head)]
        bank(head, crab, banker)
        note.id, note.banker = crab.id, banker
        head.note_count += 1
    if swept:
        drop_slots(beach, 0, swept)


@kernel.inner
def forget_old_notes(beach: Beach) -> None:
    first = fresh = i64(beach.head.creature_count)
    while fresh < used_slots(beach.head) and beach.slots[fresh].timer >= NOTE_LIFE:
        fresh += 1
    drop_slots(beach, first, fresh)


@kernel.inline
def age_notes(beach: Beach) -> None:
    for slot in range(beach.head.creature_count, used_slots(beach.head)):
        beach.slots[slot].timer += 1


@kernel.inner
def gull_attack(beach: Beach, banker: int) -> None:
    for castle in range(len(beach.tiles)):
        if beach.tiles[castle].terrain != Terrain.CASTLE or beach.tiles[castle].detail == banker:
            continue
        for place in range(4):
            tile = sand_beside(beach, castle, place)
            if tile != NOWHERE:
                add_gull(beach, tile, toward(-RING[place, 0], -RING[place, 1]))
                break


@kernel.inline
def next_owner(head: Head, owner: int, tile_count: int) -> int:
    """The seat whose first castle follows `owner`'s in reading order, going round."""
    heir, nearest = owner, tile_count
    for seat in range(MAX_SEATS):
        if seat != owner and head.homes[seat] != NOWHERE:
            distance = (head.homes[seat] - head.homes[owner]) % tile_count
            if distance < nearest:
                heir, nearest = seat, distance
    return heir


@kernel.inner
def castle_swap(beach: Beach) -> None:
    for index in range(len(beach.tiles)):
        tile = beach.tiles[index]
        if tile.terrain == Terrain.CASTLE:
            tile.detail = next_owner(beach.head, tile.detail, len(beach.tiles))
    find_landmarks(beach)


@kernel.inner
def fire(beach: Beach, event: int, banker: int) -> None:
    head = beach.head
    head.last_event, head.last_event_tick = event, head.tick
    if event == TideEvent.CRAB_MANIA:
        if gull_count(head):
            drop_slots(beach, head.crab_count, head.creature_count)
        head.mania, head.mania_left = Mania.CRAB, EFFECT_TICKS
    elif event == TideEvent.GULL_MANIA:
        head.mania, head.mania_left = Mania.GULL, EFFECT_TICKS
    elif event == TideEvent.MONOPOLY:
        monopoly(beach, banker)
    elif event == TideEvent.GULL_ATTACK:
        gull_attack(beach, banker)
    elif event == TideEvent.SPEED_UP:
        head.tempo, head.tempo_left = Tempo.FAST, EFFECT_TICKS
    elif event == TideEvent.SLOW_DOWN:
        head.tempo, head.tempo_left = Tempo.SLOW, EFFECT_TICKS
    elif event == TideEvent.FRESH_SAND:
        take_down_placed_by(beach, head.tick)
    else:
        castle_swap(beach)


@kernel.inner
def spin_wheel(beach: Beach, spins: int) -> None:
    for spin in range(spins):
        banker = i64(beach.slots[spin_slot(beach, spin)].banker)
        clear_slot(beach, spin_slot(beach, spin))
        event = draw(beach.head) % _WHEEL_SIZE
        if in_surge(beach.head) and event == TideEvent.GULL_MANIA:
            event = i64(TideEvent.CRAB_MANIA.value)
        elif in_surge(beach.head) and event == TideEvent.GULL_ATTACK:
            event = i64(TideEvent.SPEED_UP.value)
        fire(beach, event, banker)


@kernel.inline
def room_to_fire(head: Head) -> int:
    """The most free slots that an event can use: gulls that attack, or notes as they are made."""
    return max(head.castle_count, head.crab_count // 2)
