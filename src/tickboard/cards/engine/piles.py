"""Selecting cards that are not in play: in hands, decks, graveyards and pools."""

from typing import Annotated

from tickboard.cards.engine.card import (
    MAX_CARDS,
    Measure,
    OfClass,
    Role,
    SelectorRow,
    Sides,
    Tables,
    Zone,
)
from tickboard.cards.engine.queue import Task, hand_mark
from tickboard.cards.engine.world import World, is_in_play, random_below
from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import copy_record, scratch
from tickboard.core.records import I32, U8, U16, Array, i64, layout


class Spot:
    """A card in a pile. A deck's positions count from its top."""

    card: U16
    position: U16
    side: U8


class Found:
    count: I32
    spots: Annotated[Array[Spot], MAX_CARDS]


SPOT = layout(Spot)
FOUND = layout(Found)


@kernel.inline
def reaches(sides: int, own_side: int, side: int) -> bool:
    return sides & (Sides.FRIENDLY if side == own_side else Sides.ENEMY) != 0


@kernel.inner
def fits_print(world: World, tables: Tables, selector: SelectorRow, side: int, card: int) -> bool:
    """Whether a card has the tribe, name and class that a player's selector asks for."""
    row = tables.cards[card]
    if (selector.tribe and selector.tribe != row.tribe) or 0 < row.tribe == selector.not_tribe:
        return False
    if (selector.named and selector.named != card) or (card and selector.not_named == card):
        return False
    is_own = row.hero_class == tables.cards[world.player_extras[side].first_power].hero_class
    if selector.of_class == OfClass.NAMED:
        return row.hero_class == selector.hero_class
    if selector.of_class == OfClass.OWN:
        return is_own
    if selector.of_class == OfClass.ANOTHER:
        return row.hero_class != 0 and not is_own
    return selector.of_class == OfClass.ANY or row.hero_class == 0 or is_own


@kernel.inner
def measure_card(world: World, tables: Tables, zone: int, spot: Spot, measure: int) -> int:
    """As printed, but for what has changed in a hand."""
    row, is_held = tables.cards[spot.card], zone == Zone.HAND
    place = i64(spot.position) if is_held else 0
    bonus = world.player_extras[spot.side].hand[place].bonus
    if measure == Measure.ATTACK:
        return max(0, row.printed.attack + bonus.attack * is_held)
    if measure == Measure.HEALTH or measure == Measure.MAX_HEALTH:
        return row.printed.health + bonus.health * is_held
    if measure == Measure.COST:
        return max(0, row.cost + world.players[spot.side].hand[place].cost_change * is_held)
    return 1 if measure == Measure.NUMBER else 0


@kernel.inner
def fits_card(world: World, tables: Tables, selector: SelectorRow, side: int, spot: Spot) -> bool:
    row = tables.cards[spot.card]
    traits = row.traits | row.printed.keywords
    if not row.kind & selector.kinds or selector.needs & ~traits or selector.bans & traits:
        return False
    if selector.asks_print and not fits_print(world, tables, selector, side, spot.card):
        return False
    if not selector.measure:
        return True
    measured = measure_card(world, tables, selector.zone, spot, selector.measure)
    return selector.low <= measured <= selector.high


@kernel.inline
def _size(world: World, selector: SelectorRow, side: int) -> int:
    if selector.zone == Zone.HAND:
        return world.players[side].hand_size
    if selector.zone == Zone.DECK:
        return world.players[side].deck_size
    if selector.zone == Zone.GRAVEYARD:
        return world.player_extras[side].graveyard_size
    return selector.listed_count if selector.zone == Zone.POOL else 1


@kernel.inline
def _card_at(world: World, tables: Tables, selector: SelectorRow, side: int, position: int) -> int:
    player = world.players[side]
    if selector.zone == Zone.POOL:
        return tables.listed[selector.first_listed + position]
    if selector.zone == Zone.HAND:
        return player.hand[position].card
    if selector.zone == Zone.DECK:
        return player.deck[player.deck_size - 1 - position]
    if selector.zone == Zone.GRAVEYARD:
        return world.player_extras[side].graveyard[position]
    return player.power


@kernel.inline
def _fits_role(selector: SelectorRow, task: Task, mark: int) -> bool:
    is_self, is_that = mark == task.held_self, mark == task.held_that
    if selector.excluded & (is_self << Role.HELD_SELF.value | is_that << Role.HELD_THAT.value):
        return False
    return selector.role == Role.NONE or (is_self if selector.role == Role.HELD_SELF else is_that)


@kernel.inner
def controls(world: World, side: int, card: int) -> bool:
    for index in range(world.entity_count):
        entity = world.entities[index]
        if entity.card == card and entity.side == side and is_in_play(world, index):
            return True
    return False


@kernel.inner
def find(world: World, tables: Tables, task: Task, row: int, found: Found) -> None:
    """The cards that a selector describes: the player's own first, each pile in its order."""
    selector, found.count = tables.selectors[row], 0
    for side in i64(task.side), 1 - task.side:
        size = _size(world, selector, side) if reaches(selector.sides, task.side, side) else 0
        for position in range(size):
            spot = found.spots[found.count]
            spot.card = _card_at(world, tables, selector, side, position)
            spot.position, spot.side = position, side
            if not fits_card(world, tables, selector, task.side, spot):
                continue
            if selector.zone == Zone.HAND:
                found.count += _fits_role(selector, task, hand_mark(side, position))
            else:
                found.count += not (selector.unique and controls(world, side, spot.card))
    if selector.top:
        found.count = min(found.count, selector.top)


@kernel.inner
def keep_at_random(world: World, found: Found, picks: int) -> None:
    """Keep up to so many, in their order. Every choice of them is as likely."""
    kept = 0
    for number in range(found.count):
        if kept < picks and random_below(world, found.count - number) < picks - kept:
            copy_record(found.spots[kept], found.spots[number])
            kept += 1
    found.count = kept


@kernel.inner
def random_card(world: World, tables: Tables, task: Task, row: int) -> int:
    """One of the cards that a selector describes, or 0."""
    found = scratch(FOUND)
    find(world, tables, task, row, found)
    return found.spots[random_below(world, found.count)].card if found.count else 0


@kernel.inner
def finds_any(world: World, tables: Tables, task: Task, row: int) -> bool:
    found = scratch(FOUND)
    find(world, tables, task, row, found)
    return bool(found.count > 0)


@kernel.inner
def drop_copies(found: Found, card: int) -> None:
    kept = 0
    for number in range(found.count):
        if found.spots[number].card != card:
            copy_record(found.spots[kept], found.spots[number])
            kept += 1
    found.count = kept
