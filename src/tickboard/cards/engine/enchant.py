"""Enchantments, the triggers and auras that they grant, and silence."""

from tickboard.cards.engine.aura import serves
from tickboard.cards.engine.card import ActionRow, Lasts, Stats
from tickboard.cards.engine.event import Note
from tickboard.cards.engine.queue import Engine, Op, Task, note, note_more
from tickboard.cards.engine.world import (
    GIVEN_BY_P2,
    MAX_GRANTS,
    NOBODY,
    TURNS_LEFT,
    World,
    attack_of,
    bounded,
    lose_keywords,
    max_health,
    refit_health,
    set_stats,
)
from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import clear_record, copy_record


@kernel.inner
def _grant(engine: Engine, holder: int, trigger: int, terms: int) -> None:
    world = engine.world
    if world.grant_count == MAX_GRANTS:
        engine.progress.overflowed = True
        return
    grant = world.grants[world.grant_count]
    world.grant_count += 1
    grant.trigger, grant.holder, grant.terms = trigger, holder, terms
    grant.after = world.entity_count - 1
    engine.progress.features |= engine.tables.triggers[trigger].features


@kernel.inner
def copy_grants(engine: Engine, index: int, of: int) -> None:
    for number in range(engine.world.grant_count):
        grant = engine.world.grants[number]
        if grant.holder == of:
            _grant(engine, index, grant.trigger, grant.terms)


@kernel.inner
def drop_grants(world: World, holders: int, turn_ends: bool) -> None:
    """Drop all that these holders were granted and, as a turn ends, all that expire."""
    kept = 0
    for number in range(world.grant_count):
        grant = world.grants[number]
        turns_left = grant.terms & TURNS_LEFT if turn_ends else 0
        if not (holders >> grant.holder & 1 or turns_left == 1):
            grant.terms -= min(turns_left, 1)
            copy_record(world.grants[kept], grant)
            kept += 1
    while world.grant_count > kept:
        world.grant_count -= 1
        clear_record(world.grants[world.grant_count])


@kernel.inner
def use_up_trigger(world: World, holder: int, trigger: int) -> bool:
    """Drop one grant of a trigger that works once. Returns whether there still was one."""
    for number in range(world.grant_count):
        grant = world.grants[number]
        if grant.holder == holder and grant.trigger == trigger:
            grant.holder = NOBODY
            drop_grants(world, 1 << NOBODY, False)
            return True
    return False


@kernel.inner
def use_up_auras(engine: Engine, side: int, card: int) -> None:
    """Drop the auras that were for the next such card only."""
    world = engine.world
    for number in range(world.grant_count):
        grant = world.grants[number]
        trigger, owner = engine.tables.triggers[grant.trigger], world.entities[grant.holder].side
        if trigger.once and serves(world, engine.tables, trigger.aura, owner, side, card):
            grant.holder = NOBODY
    drop_grants(world, 1 << NOBODY, False)


@kernel.inline
def change(stats: Stats, action: ActionRow, attack: int, health: int) -> None:
    stats.attack = attack if action.sets_attack else bounded(stats.attack + attack)
    stats.health = health if action.sets_health else bounded(stats.health + health)
    stats.keywords |= action.keywords


@kernel.inner
def _change_for(world: World, task: Task, action: ActionRow, turns: int) -> None:
    """Change the subject's stats for so many turns or, with 0, for good."""
    entity = world.entities[task.subject]
    former_max = max_health(entity)
    change(entity.enchanted, action, task.amount, task.extra)
    if turns != 1:
        change(entity.lasting, action, task.amount, task.extra)
    if turns == 0:
        change(world.extras[task.subject].later, action, task.amount, task.extra)
    refit_health(entity, former_max)
    if action.sets_health:
        entity.health = max_health(entity)


@kernel.inner
def enchant(engine: Engine, task: Task, action: ActionRow) -> None:
    spans_two = action.lasts == Lasts.UNTIL_NEXT_TURN and task.side == engine.world.active
    turns = 2 if spans_two else min(action.lasts, 1)
    _change_for(engine.world, task, action, turns)
    for row in range(action.first_trigger, action.first_trigger + action.trigger_count):
        is_for_p2 = engine.tables.triggers[row].for_giver and task.side == 1
        _grant(engine, task.subject, row, turns | (GIVEN_BY_P2 if is_for_p2 else 0))
    note(engine, task, Note.ENCHANTED, task.subject, task.source, task.amount)


@kernel.inner
def swap_stats(engine: Engine, task: Task, action: ActionRow) -> None:
    entity = engine.world.entities[task.subject]
    task.amount = max(0, bounded(entity.health))
    task.extra = bounded(attack_of(engine.world, entity))
    _change_for(engine.world, task, action, 0)
    note(engine, task, Note.STATS_SWAPPED, task.subject, task.source, task.amount)


@kernel.inner
def add_bonus(world: World, index: int, attack: int, health: int, keywords: int) -> None:
    """For good. Current Health is left to the caller."""
    entity = world.entities[index]
    for stats in entity.enchanted, entity.lasting, world.extras[index].later:
        stats.attack, stats.health = bounded(stats.attack + attack), bounded(stats.health + health)
        stats.keywords |= keywords


@kernel.inner
def set_health(engine: Engine, task: Task, index: int, health: int) -> None:
    """Set current Health or durability, which is neither damage nor healing."""
    entity = engine.world.entities[index]
    add_bonus(engine.world, index, 0, max(0, health - max_health(entity)), 0)
    entity.health = min(bounded(health), max_health(entity))
    note(engine, task, Note.HEALTH_SET, index, task.source, entity.health)


@kernel.inner
def strip_keywords(engine: Engine, task: Task, index: int, keywords: int) -> None:
    lost = engine.world.entities[index].enchanted.keywords & keywords
    lose_keywords(engine.world, index, keywords)
    if lost:
        note(engine, task, Note.KEYWORDS_LOST, index, task.source, 0)
        note_more(engine, lost, 0)


@kernel.inner
def expire_enchantments(world: World) -> None:
    for index in range(world.entity_count):
        entity = world.entities[index]
        former_max = max_health(entity)
        copy_record(entity.enchanted, entity.lasting)
        copy_record(entity.lasting, world.extras[index].later)
        refit_health(entity, former_max)
    drop_grants(world, 0, True)


@kernel.inner
def forget_triggers(engine: Engine, index: int) -> None:
    """Drop what an entity was granted, and its triggers that are waiting."""
    drop_grants(engine.world, 1 << index, False)
    for number in range(engine.progress.waiting):
        waiting = engine.work.stack[number]
        if waiting.op == Op.TRIGGER and waiting.source == index:
            waiting.op = Op.CANCELLED


@kernel.inner
def silence(engine: Engine, task: Task, index: int) -> None:
    minion = engine.world.entities[index]
    former_max = max_health(minion)
    set_stats(engine.world, index, engine.tables.cards[minion.card].printed)
    lose_keywords(engine.world, index, minion.enchanted.keywords)
    refit_health(minion, former_max)
    minion.silenced, minion.frozen = True, False
    forget_triggers(engine, index)
    note(engine, task, Note.SILENCED, index, task.source, 0)
