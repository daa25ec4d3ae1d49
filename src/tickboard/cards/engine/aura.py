"""The two Aura Updates, and the routines that read the Other snapshot."""

from tickboard.cards.engine.card import AuraKind, AuraRow, Feature, Stacking, Tables
from tickboard.cards.engine.event import Note
from tickboard.cards.engine.piles import SPOT, fits_card, reaches
from tickboard.cards.engine.queue import TASK, Engine, Task, note, note_more
from tickboard.cards.engine.select import amount_of, holds, select
from tickboard.cards.engine.world import (
    MAX_OTHER_AURAS,
    NOBODY,
    World,
    bounded,
    is_in_play,
    max_health,
    refit_health,
)
from tickboard.core.intrinsics import trailing_zeros
from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import clear_record, copy_record, scratch


@kernel.inline
def _add_bonus(engine: Engine, context: Task, aura: AuraRow) -> None:
    world, tables = engine.world, engine.tables
    attack = amount_of(world, tables, context, aura.attack)
    health = amount_of(world, tables, context, aura.health)
    reached = select(world, tables, context, aura.selector, world.in_play)
    while reached:
        index = trailing_zeros(reached)
        reached &= reached - 1
        bonus = engine.work.bonuses[index]
        if aura.kind == AuraKind.SET_ATTACK:
            bonus.attack = -world.entities[index].enchanted.attack
        bonus.attack, bonus.health = bounded(bonus.attack + attack), bounded(bonus.health + health)
        bonus.keywords |= aura.keywords
        engine.work.givers[index] |= 1 << context.source


@kernel.inner
def _add_aura(engine: Engine, holder: int, row: int) -> None:
    """Add an aura, if it works: to `work.bonuses`, or to the Other snapshot."""
    world, aura, context = engine.world, engine.tables.auras[row], scratch(TASK)
    clear_record(context)
    context.source, context.side = holder, world.entities[holder].side
    if aura.condition and not holds(world, engine.tables, context, aura.condition):
        return
    if aura.feature != Feature.OTHER_AURA:
        _add_bonus(engine, context, aura)
    elif world.aura_count == MAX_OTHER_AURAS:
        engine.progress.overflowed = True
    else:
        active = world.auras[world.aura_count]
        active.aura, active.side = row, context.side
        world.aura_count += 1


@kernel.inner
def _gather(engine: Engine, feature: int) -> None:
    """Add the auras of one sort: the printed ones, and then the granted."""
    world, tables, rest = engine.world, engine.tables, engine.world.in_play
    while rest:
        index = trailing_zeros(rest)
        rest &= rest - 1
        card = tables.cards[world.entities[index].card]
        if card.features & feature and not world.entities[index].silenced:
            for row in range(card.first_aura, card.first_aura + card.aura_count):
                if tables.auras[row].feature == feature:
                    _add_aura(engine, index, row)
    for number in range(world.grant_count):
        grant = world.grants[number]
        row = tables.triggers[grant.trigger].aura
        if tables.auras[row].feature == feature and is_in_play(world, grant.holder):
            _add_aura(engine, grant.holder, row)


@kernel.inner
def _note_bonus(engine: Engine, task: Task, index: int) -> None:
    old, new = engine.world.entities[index].aura, engine.work.bonuses[index]
    if old.attack != new.attack or old.health != new.health or old.keywords != new.keywords:
        note(engine, task, Note.AURA_CHANGED, index, NOBODY, new.attack)
        note_more(engine, new.keywords, new.health)
        givers = engine.work.givers[index]
        while givers:
            note(engine, task, Note.AURA_SOURCE, trailing_zeros(givers), NOBODY, 0)
            givers &= givers - 1


@kernel.inline
def _apply_bonuses(engine: Engine, task: Task) -> bool:
    """Returns whether any maximum Health changed."""
    changed, rest = False, engine.world.in_play
    while rest:
        index = trailing_zeros(rest)
        rest &= rest - 1
        if engine.progress.logging:
            _note_bonus(engine, task, index)
        entity = engine.world.entities[index]
        former_max = max_health(entity)
        copy_record(entity.aura, engine.work.bonuses[index])
        refit_health(entity, former_max)
        changed |= max_health(entity) != former_max
    return changed


@kernel.inner
def update_stat_auras(engine: Engine, task: Task) -> None:
    """Aura Update (Health/Attack)."""
    # A lower maximum can leave a minion undamaged, which a "while damaged" bonus must then see.
    features = engine.progress.features
    passes = 2 if features & (Feature.STAT_AURA | Feature.SET_AURA) else 0
    while passes:
        for index in range(engine.world.entity_count):
            clear_record(engine.work.bonuses[index])
            engine.work.givers[index] = 0
        _gather(engine, Feature.STAT_AURA)
        if features & Feature.SET_AURA:
            _gather(engine, Feature.SET_AURA)
        passes = passes - 1 if _apply_bonuses(engine, task) else 0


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


@kernel.inner
def amplified(world: World, tables: Tables, side: int, card_kind: int, amount: int) -> int:
    """The damage or healing of a player's card, after the auras that multiply it."""
    for entry in range(world.aura_count):
        active = world.auras[entry]
        aura = tables.auras[active.aura]
        is_served = aura.card_kinds & card_kind and reaches(aura.sides, active.side, side)
        if aura.kind == AuraKind.AMPLIFY and is_served:
            amount = bounded(amount * aura.value)
    return amount


@kernel.inner
def _fits_filter(world: World, tables: Tables, row: int, owner: int, card: int) -> bool:
    spot = scratch(SPOT)
    spot.card, spot.side = card, owner
    return fits_card(world, tables, tables.selectors[row], owner, spot)


@kernel.inline
def serves(world: World, tables: Tables, row: int, owner: int, side: int, card: int) -> bool:
    """Whether one player's Other aura applies to a card of this side."""
    aura = tables.auras[row]
    if not (aura.card_kinds & tables.cards[card].kind and reaches(aura.sides, owner, side)):
        return False
    return not aura.selector or _fits_filter(world, tables, aura.selector, owner, card)


@kernel.inner
def _own_cost_change(world: World, tables: Tables, side: int, row: int) -> int:
    context = scratch(TASK)
    clear_record(context)
    context.side = side
    return amount_of(world, tables, context, row)


@kernel.inner
def _changed_cost(world: World, tables: Tables, side: int, card: int, change: int) -> int:
    """The printed cost, then the change that it has, then auras in order, then its own text."""
    row = tables.cards[card]
    cost, entry = row.cost + change, 0
    while entry < world.aura_count:
        active = world.auras[entry]
        aura = tables.auras[active.aura]
        entry += 1
        is_of_cost = aura.kind == AuraKind.COST or aura.kind == AuraKind.SET_COST
        if is_of_cost and serves(world, tables, active.aura, active.side, side, card):
            changed = aura.value + (cost if aura.kind == AuraKind.COST else 0)
            cost = max(changed, min(cost, aura.minimum)) if aura.minimum else changed
    if row.cost_change:
        cost += _own_cost_change(world, tables, side, row.cost_change)
    return max(0, cost)


@kernel.inline
def cost_of(world: World, tables: Tables, side: int, card: int, change: int) -> int:
    row = tables.cards[card]
    if world.aura_count or row.cost_change:
        return _changed_cost(world, tables, side, card, change)
    return max(0, row.cost + change)


@kernel.inner
def note_auras(engine: Engine, task: Task, kinds: int, card: int) -> None:
    """Log the Other auras that apply to the task's player's card. `kinds` has a bit for each."""
    world, tables = engine.world, engine.tables
    for entry in range(world.aura_count if engine.progress.logging else 0):
        active = world.auras[entry]
        is_wanted = kinds >> tables.auras[active.aura].kind & 1
        if is_wanted and serves(world, tables, active.aura, active.side, task.side, card):
            note(engine, task, Note.AURA_APPLIED, NOBODY, NOBODY, active.aura)
