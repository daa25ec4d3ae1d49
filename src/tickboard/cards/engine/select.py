"""Selectors, amounts and conditions: the questions that a card can ask of the world."""

from tickboard.cards.engine.card import (
    WITH_STATS,
    Kind,
    Measure,
    Role,
    SelectorRow,
    Tables,
    Trait,
)
from tickboard.cards.engine.piles import FOUND, find, fits_print, measure_card, reaches
from tickboard.cards.engine.queue import Task
from tickboard.cards.engine.world import (
    NOBODY,
    Entity,
    World,
    attack_of,
    bounded,
    is_dying,
    is_in_play,
    keywords_of,
    max_health,
    position_of,
    random_below,
)
from tickboard.core.intrinsics import popcount, trailing_zeros
from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import scratch
from tickboard.core.records import i64

ANYWHERE = -1


@kernel.inline
def in_role(task: Task, role: int) -> int:
    if role == Role.SELF:
        return task.source
    if role == Role.TARGET:
        return task.target
    if role == Role.SUBJECT:
        return task.subject
    if role == Role.THAT:
        return task.that
    if role == Role.EACH:
        return task.each
    return task.other if role == Role.OTHER else NOBODY


@kernel.inner
def _neighbours(world: World, index: int) -> int:
    """The minions beside one in play, or beside the slot of one that has left."""
    entity = world.entities[index]
    if entity.kind != Kind.MINION:
        return 0
    player, here = world.players[entity.side], is_in_play(world, index)
    position = position_of(player, index) if here else min(entity.slot, player.board_size)
    found = 1 << player.board[position - 1] if position else 0
    if position + here < player.board_size:
        found |= 1 << player.board[position + here]
    return found


@kernel.inline
def _traits(tables: Tables, entity: Entity) -> int:
    has_health = entity.kind & WITH_STATS != 0
    return (
        keywords_of(entity)
        | Trait.FROZEN * entity.frozen
        | Trait.DAMAGED * (entity.health < max_health(entity))
        | Trait.MORTALLY_WOUNDED * (has_health & (entity.health <= 0))
        | Trait.PENDING_DESTROY * entity.pending_destroy
        | Trait.DYING * (has_health & is_dying(entity))
        | Trait.SILENCED * entity.silenced
        | tables.cards[entity.card].traits & ~(Trait.DEATHRATTLE * entity.silenced)
    )


@kernel.inner
def _measure(world: World, tables: Tables, entity: Entity, measure: int) -> int:
    player = world.players[entity.side]
    if measure == Measure.ATTACK:
        return attack_of(world, entity)
    if measure == Measure.HEALTH:
        return entity.health
    if measure == Measure.COST:
        return tables.cards[entity.card].cost
    if measure == Measure.ARMOR:
        return player.armor
    if measure == Measure.HAND_SIZE:
        return player.hand_size
    if measure == Measure.DECK_SIZE:
        return player.deck_size
    if measure == Measure.CRYSTALS:
        return player.crystals
    if measure == Measure.COMBO:
        return player.combo
    if measure == Measure.ACTIVE:
        return entity.side == world.active
    if measure == Measure.DAMAGE:
        return max_health(entity) - entity.health
    if measure == Measure.MAX_HEALTH:
        return max_health(entity)
    if measure == Measure.MANA:
        return player.mana
    if measure == Measure.CARDS_PLAYED:
        return world.player_extras[entity.side].cards_played
    if measure == Measure.MINIONS_PLAYED:
        return world.player_extras[entity.side].minions_played
    if measure == Measure.SPELLS_PLAYED:
        return world.player_extras[entity.side].spells_played
    return 1


@kernel.inline
def _fits(world: World, tables: Tables, selector: SelectorRow, side: int, entity: Entity) -> bool:
    if selector.needs | selector.bans:
        traits = _traits(tables, entity)
        if selector.needs & ~traits or selector.bans & traits:
            return False
    if selector.asks_print and not fits_print(world, tables, selector, side, entity.card):
        return False
    if not selector.measure:
        return True
    return selector.low <= _measure(world, tables, entity, selector.measure) <= selector.high


@kernel.inner
def select(world: World, tables: Tables, task: Task, row: int, among: int) -> int:
    """Those of a set of entities that a selector describes."""
    selector = tables.selectors[row]
    if selector.role:
        among &= 1 << in_role(task, selector.role)
    if selector.beside:
        among &= _neighbours(world, in_role(task, selector.beside))
    found, excluded = 0, i64(selector.excluded)
    while excluded:
        among &= ~(1 << in_role(task, trailing_zeros(excluded)))
        excluded &= excluded - 1
    while among:
        index = trailing_zeros(among)
        among &= among - 1
        entity = world.entities[index]
        if entity.kind & selector.kinds and reaches(selector.sides, task.side, entity.side):
            found |= _fits(world, tables, selector, task.side, entity) << index
    return found


@kernel.inner
def pick(world: World, candidates: int, picks: int, harmful: int) -> int:
    """Up to so many different candidates, at random. Harm passes over those that are dying."""
    rest = candidates if harmful else 0
    while rest:
        index = trailing_zeros(rest)
        rest &= rest - 1
        if world.entities[index].kind & WITH_STATS and is_dying(world.entities[index]):
            candidates ^= 1 << index
    picked = 0
    while candidates and popcount(picked) < picks:
        rest, passed = candidates, random_below(world, popcount(candidates))
        while passed:
            rest &= rest - 1
            passed -= 1
        picked |= rest & -rest
        candidates &= ~picked
    return picked


@kernel.inner
def _sum_of_cards(world: World, tables: Tables, task: Task, row: int, measure: int) -> int:
    found, total = scratch(FOUND), 0
    find(world, tables, task, row, found)
    for number in range(found.count):
        zone = tables.selectors[row].zone
        total += measure_card(world, tables, zone, found.spots[number], measure)
    return total


@kernel.inner
def _sum_of(world: World, tables: Tables, task: Task, row: int, measure: int) -> int:
    if tables.selectors[row].zone:
        return _sum_of_cards(world, tables, task, row, measure)
    # One that is named by its role can still be measured once it has left play.
    among = ANYWHERE if tables.selectors[row].role else world.in_play
    selected, total = select(world, tables, task, row, among), 0
    while selected:
        total += _measure(world, tables, world.entities[trailing_zeros(selected)], measure)
        selected &= selected - 1
    return total


@kernel.inner
def _worked_out(world: World, tables: Tables, task: Task, row: int) -> int:
    total = 0
    while row:
        amount = tables.amounts[row]
        total += amount.constant
        if amount.measure == Measure.RANDOM:
            total += random_below(world, amount.scale)
        elif amount.measure == Measure.EVENT_AMOUNT:
            total += amount.scale * task.amount
        else:
            total += amount.scale * _sum_of(world, tables, task, amount.selector, amount.measure)
        row = amount.next
    return bounded(total)


@kernel.inline
def amount_of(world: World, tables: Tables, task: Task, row: int) -> int:
    amount = tables.amounts[row]
    if amount.measure == Measure.CONSTANT:
        return amount.constant
    return _worked_out(world, tables, task, row)


@kernel.inner
def holds(world: World, tables: Tables, task: Task, row: int) -> bool:
    is_met = False
    while row:
        condition = tables.conditions[row]
        if not is_met:
            amount = amount_of(world, tables, task, condition.amount)
            is_met = (condition.low <= amount <= condition.high) != condition.negated
        if not (is_met or condition.or_next):
            return False
        row, is_met = condition.next, is_met and condition.or_next != 0
    return True
