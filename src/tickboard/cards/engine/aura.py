"""The two Aura Updates, and the routines that read the Other snapshot."""

from tickboard.cards.engine.card import AuraKind, AuraRow, Feature, Stacking, Tables
from tickboard.cards.engine.queue import TASK, Engine, Task
from tickboard.cards.engine.select import amount_of, holds, reaches, select
from tickboard.cards.engine.world import World, bounded, max_health, refit_health
from tickboard.core.intrinsics import trailing_zeros
from tickboard.core.kernel import kernel
from tickboard.core.memory import clear_record, copy_record, scratch


@kernel.inline
def _add_bonus(engine: Engine, context: Task, aura: AuraRow) -> None:
    world, tables = engine.world, engine.tables
    attack = amount_of(world, tables, context, aura.attack)
    health = amount_of(world, tables, context, aura.health)
    reached = select(world, tables, context, aura.selector, world.in_play)
    while reached:
        bonus = engine.work.bonuses[trailing_zeros(reached)]
        reached &= reached - 1
        bonus.attack, bonus.health = bounded(bonus.attack + attack), bounded(bonus.health + health)
        bonus.keywords |= aura.keywords


@kernel.inner
def _gather(engine: Engine, feature: int) -> None:
    """Add the working auras of one sort: to `work.bonuses`, or to the Other snapshot."""
    world, tables, context = engine.world, engine.tables, scratch(TASK)
    clear_record(context)
    rest = world.in_play
    while rest:
        context.source = trailing_zeros(rest)
        rest &= rest - 1
        minion = world.entities[context.source]
        card = tables.cards[minion.card]
        if not card.features & feature or minion.silenced:
            continue
        context.side = minion.side
        for row in range(card.first_aura, card.first_aura + card.aura_count):
            aura = tables.auras[row]
            wanted = (aura.kind == AuraKind.STATS) == (feature == Feature.STAT_AURA)
            if not wanted or not holds(world, tables, context, aura.condition):
                continue
            if aura.kind == AuraKind.STATS:
                _add_bonus(engine, context, aura)
            else:
                active = world.auras[world.aura_count]
                active.aura, active.side = row, minion.side
                world.aura_count += 1


@kernel.inline
def _apply_bonuses(engine: Engine) -> bool:
    """Returns whether any maximum Health changed."""
    changed, rest = False, engine.world.in_play
    while rest:
        index = trailing_zeros(rest)
        rest &= rest - 1
        entity = engine.world.entities[index]
        former_max = max_health(entity)
        copy_record(entity.aura, engine.work.bonuses[index])
        refit_health(entity, former_max)
        changed |= max_health(entity) != former_max
    return changed


@kernel.inner
def update_stat_auras(engine: Engine) -> None:
    """Aura Update (Health/Attack)."""
    # A lower maximum can leave a minion undamaged, which a "while damaged" bonus must then see.
    passes = 2 if engine.progress.features & Feature.STAT_AURA else 0
    while passes:
        for index in range(engine.world.entity_count):
            clear_record(engine.work.bonuses[index])
        _gather(engine, Feature.STAT_AURA)
        passes = passes - 1 if _apply_bonuses(engine) else 0


@kernel.inner
def update_other_auras(engine: Engine) -> None:
    """Aura Update (Other)."""
    world = engine.world
    while world.aura_count:
        world.aura_count -= 1
        clear_record(world.auras[world.aura_count])
    if engine.progress.features & Feature.OTHER_AURA:
        _gather(engine, Feature.OTHER_AURA)


@kernel.inline
def multiplies(world: World, tables: Tables, entry: int, kind: int, side: int) -> bool:
    """Whether an entry of the snapshot multiplies this player's triggers of this kind."""
    active = world.auras[entry]
    aura = tables.auras[active.aura]
    return aura.kind == AuraKind.MULTIPLIER and aura.on == kind and active.side == side


@kernel.inner
def activations(world: World, tables: Tables, kind: int, side: int) -> int:
    """How many times a trigger of this kind, that starts now, activates for this player."""
    largest, added = 1, 0
    for entry in range(world.aura_count):
        if multiplies(world, tables, entry, kind, side):
            aura = tables.auras[world.auras[entry].aura]
            if aura.stacking == Stacking.MAX:
                largest = max(largest, aura.value)
            else:
                added += aura.value - 1
    return largest + added


@kernel.inner
def aura_total(world: World, tables: Tables, kind: int, side: int, card_kind: int) -> int:
    """What the snapshot's auras of one kind add up to, for a player's card of some kind."""
    total, entry = 0, 0
    while entry < world.aura_count:
        active = world.auras[entry]
        aura = tables.auras[active.aura]
        entry += 1
        if aura.kind == kind and aura.card_kinds & card_kind:
            total += aura.value * reaches(aura.sides, active.side, side)
    return total
