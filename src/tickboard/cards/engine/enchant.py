"""Enchantments, the triggers that they grant, and silence."""

from tickboard.cards.engine.card import ActionRow, Stats
from tickboard.cards.engine.event import Note
from tickboard.cards.engine.queue import Engine, Op, Task, note
from tickboard.cards.engine.world import MAX_GRANTS, World, bounded, max_health, refit_health
from tickboard.core.kernel import kernel
from tickboard.core.memory import clear_record, copy_record


@kernel.inner
def _grant(engine: Engine, holder: int, trigger: int, this_turn: int) -> None:
    world = engine.world
    if world.grant_count == MAX_GRANTS:
        engine.progress.overflowed = True
        return
    grant = world.grants[world.grant_count]
    world.grant_count += 1
    grant.trigger, grant.holder, grant.this_turn = trigger, holder, this_turn
    grant.after = world.entity_count - 1
    engine.progress.features |= 1 << engine.tables.triggers[trigger].event


@kernel.inner
def copy_grants(engine: Engine, index: int, of: int) -> None:
    for number in range(engine.world.grant_count):
        grant = engine.world.grants[number]
        if grant.holder == of:
            _grant(engine, index, grant.trigger, grant.this_turn)


@kernel.inner
def drop_grants(world: World, holders: int, expiring: bool) -> None:
    """Drop all that these holders were granted and, if `expiring`, all for this turn only."""
    kept = 0
    for number in range(world.grant_count):
        grant = world.grants[number]
        if not (holders >> grant.holder & 1 or (expiring and grant.this_turn)):
            copy_record(world.grants[kept], grant)
            kept += 1
    while world.grant_count > kept:
        world.grant_count -= 1
        clear_record(world.grants[world.grant_count])


@kernel.inline
def _change(stats: Stats, action: ActionRow, attack: int, health: int) -> None:
    stats.attack = attack if action.sets_attack else bounded(stats.attack + attack)
    stats.health = health if action.sets_health else bounded(stats.health + health)
    stats.keywords |= action.keywords


@kernel.inner
def enchant(engine: Engine, task: Task, action: ActionRow) -> None:
    entity = engine.world.entities[task.subject]
    former_max = max_health(entity)
    _change(entity.enchanted, action, task.amount, task.extra)
    if not action.this_turn:
        _change(entity.lasting, action, task.amount, task.extra)
    refit_health(entity, former_max)
    if action.sets_health:
        entity.health = max_health(entity)
    for row in range(action.first_trigger, action.first_trigger + action.trigger_count):
        _grant(engine, task.subject, row, action.this_turn)
    note(engine, task, Note.ENCHANTED, task.subject, task.source, task.amount)


@kernel.inner
def expire_enchantments(world: World) -> None:
    for index in range(world.entity_count):
        entity = world.entities[index]
        former_max = max_health(entity)
        copy_record(entity.enchanted, entity.lasting)
        refit_health(entity, former_max)
    drop_grants(world, 0, True)


@kernel.inner
def silence(engine: Engine, task: Task, index: int) -> None:
    minion = engine.world.entities[index]
    former_max = max_health(minion)
    copy_record(minion.lasting, engine.tables.cards[minion.card].printed)
    minion.lasting.keywords = 0
    copy_record(minion.enchanted, minion.lasting)
    refit_health(minion, former_max)
    minion.silenced, minion.frozen = True, False
    drop_grants(engine.world, 1 << index, False)
    for number in range(engine.progress.waiting):
        waiting = engine.work.stack[number]
        if waiting.op == Op.TRIGGER and waiting.source == index:
            waiting.op = Op.CANCELLED
    note(engine, task, Note.SILENCED, index, task.source, 0)
