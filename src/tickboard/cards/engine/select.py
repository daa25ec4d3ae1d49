"""Selectors, amounts and conditions: the questions that a card can ask of the world."""

from tickboard.cards.engine.card import (
    WITH_STATS,
    Kind,
    Measure,
    Role,
    SelectorRow,
    Sides,
    Tables,
    Trait,
)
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
from tickboard.core.kernel import kernel

_ANYWHERE = -1


@kernel.inline
def reaches(sides: int, own_side: int, side: int) -> bool:
    return sides & (Sides.FRIENDLY if side == own_side else Sides.ENEMY) != 0


@kernel.inline
def _in_role(task: Task, role: int) -> int:
    if role == Role.SELF:
        return task.source
    if role == Role.TARGET:
        return task.target
    if role == Role.SUBJECT:
        return task.subject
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
        | Trait.LEGENDARY * tables.cards[entity.card].legendary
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
    return 1


@kernel.inline
def _fits(world: World, tables: Tables, selector: SelectorRow, entity: Entity) -> bool:
    if selector.needs | selector.bans:
        traits = _traits(tables, entity)
        if selector.needs & ~traits or selector.bans & traits:
            return False
    if selector.tribe and selector.tribe != tables.cards[entity.card].tribe:
        return False
    if not selector.measure:
        return True
    return selector.low <= _measure(world, tables, entity, selector.measure) <= selector.high


@kernel.inner
def select(world: World, tables: Tables, task: Task, row: int, among: int) -> int:
    """Those of a set of entities that a selector describes."""
    selector = tables.selectors[row]
    if selector.role:
        among &= 1 << _in_role(task, selector.role)
    if selector.beside:
        among &= _neighbours(world, _in_role(task, selector.beside))
    among &= ~(1 << _in_role(task, selector.excluded))
    found = 0
    while among:
        index = trailing_zeros(among)
        among &= among - 1
        entity = world.entities[index]
        if entity.kind & selector.kinds and reaches(selector.sides, task.side, entity.side):
            found |= _fits(world, tables, selector, entity) << index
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
def _sum_of(world: World, tables: Tables, task: Task, row: int, measure: int) -> int:
    # One that is named by its role can still be measured once it has left play.
    among = _ANYWHERE if tables.selectors[row].role else world.in_play
    selected, total = select(world, tables, task, row, among), 0
    while selected:
        total += _measure(world, tables, world.entities[trailing_zeros(selected)], measure)
        selected &= selected - 1
    return total


@kernel.inner
def amount_of(world: World, tables: Tables, task: Task, row: int) -> int:
    amount = tables.amounts[row]
    if amount.measure == Measure.CONSTANT:
        return amount.constant
    measured = task.amount
    if amount.measure != Measure.EVENT_AMOUNT:
        measured = _sum_of(world, tables, task, amount.selector, amount.measure)
    return bounded(amount.constant + amount.scale * measured)


@kernel.inner
def holds(world: World, tables: Tables, task: Task, row: int) -> bool:
    while row:
        condition = tables.conditions[row]
        within = condition.low <= amount_of(world, tables, task, condition.amount) <= condition.high
        if within == condition.negated:
            return False
        row = condition.next
    return True
