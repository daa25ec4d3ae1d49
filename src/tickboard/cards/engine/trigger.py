"""Events, and the triggers that answer them."""

from tickboard.cards.engine.aura import activations, multiplies
from tickboard.cards.engine.card import WITH_STATS, Kind, On, TriggerRow
from tickboard.cards.engine.event import Note
from tickboard.cards.engine.queue import Engine, Op, Task, note, schedule
from tickboard.cards.engine.select import holds, select
from tickboard.cards.engine.world import MAX_BOARD, NOBODY, is_in_play, leave_play
from tickboard.core.kernel import kernel


@kernel.inline
def _watches(engine: Engine, queued: Task, trigger: TriggerRow) -> bool:
    """Whether a trigger that watches others matches the event that `queued` carries."""
    world, tables = engine.world, engine.tables
    holder = world.entities[queued.source]
    if trigger.event == On.AFTER_SUMMON and queued.source == queued.subject:
        return False
    is_after = trigger.event == On.AFTER_PLAY or trigger.event == On.AFTER_CAST
    if is_after and (holder.newcomer or holder.side != holder.former_side):
        return False
    if trigger.other and not select(world, tables, queued, trigger.other, 1 << queued.other):
        return False
    return select(world, tables, queued, trigger.subject, 1 << queued.subject) != 0


@kernel.inner
def _consider(
    engine: Engine, event: Task, row: int, holder: int, watchers: int, subjects: int
) -> None:
    trigger = engine.tables.triggers[row]
    is_own = trigger.kind >= On.BATTLECRY
    if trigger.event != event.code or not (subjects if is_own else watchers) >> holder & 1:
        return
    queued = schedule(engine, event, Op.TRIGGER, row)
    queued.source, queued.side = holder, engine.world.entities[holder].side
    if is_own:
        queued.subject = holder
    elif not _watches(engine, queued, trigger):
        engine.progress.waiting -= 1


@kernel.inner
def queue_triggers(engine: Engine, event: Task, watchers: int, subjects: int) -> None:
    """List, in order of play, the triggers that answer the event `event.code`.

    `subjects` answer with their Battlecries and Deathrattles, `watchers` with all their others.
    """
    world, next_grant = engine.world, 0
    for index in range(world.entity_count):
        entity = world.entities[index]
        card = engine.tables.cards[entity.card]
        if card.features >> event.code & 1 and not entity.silenced:
            for row in range(card.first_trigger, card.first_trigger + card.trigger_count):
                _consider(engine, event, row, index, watchers, subjects)
        while next_grant < world.grant_count and world.grants[next_grant].after == index:
            grant = world.grants[next_grant]
            _consider(engine, event, grant.trigger, grant.holder, watchers, subjects)
            next_grant += 1


@kernel.inline
def _stays_hidden(engine: Engine, task: Task, trigger: TriggerRow) -> bool:
    world = engine.world
    if task.side == world.active:
        return True
    if trigger.needs_slot and world.players[task.side].board_size == MAX_BOARD:
        return True
    could_leave = world.entities[task.subject].kind & WITH_STATS and trigger.event != On.DEATH
    return bool(could_leave) and not is_in_play(world, task.subject)


@kernel.inner
def _note_trigger(engine: Engine, task: Task, kind: int) -> None:
    world = engine.world
    note(engine, task, Note.TRIGGERED, task.source, task.subject, kind)
    for entry in range(world.aura_count):
        if multiplies(world, engine.tables, entry, kind, task.side):
            note(engine, task, Note.MULTIPLIED, NOBODY, NOBODY, world.auras[entry].aura)


@kernel.inner
def start_trigger(engine: Engine, task: Task) -> None:
    """A queued trigger's turn has come."""
    world, tables = engine.world, engine.tables
    trigger, holder = tables.triggers[task.code], world.entities[task.source]
    task.side = holder.side
    if not is_in_play(world, task.source) and not holder.dead:
        return
    if trigger.needs_target and task.target == NOBODY:
        return
    if holder.kind == Kind.SECRET and _stays_hidden(engine, task, trigger):
        return
    if not holds(world, tables, task, trigger.condition):
        return
    if holder.kind == Kind.SECRET:
        leave_play(world, task.source)
        note(engine, task, Note.SECRET_REVEALED, task.source, NOBODY, 0)
    of_weapon = trigger.kind == On.DEATHRATTLE and holder.kind == Kind.WEAPON
    kind = On.WEAPON_DEATHRATTLE.value if of_weapon else trigger.kind
    task.extra, task.done = activations(world, tables, kind, task.side), 0
    if engine.progress.logging:
        _note_trigger(engine, task, kind)
    schedule(engine, task, Op.ACTIVATE, task.code).depth += 1


@kernel.inner
def activate(engine: Engine, task: Task) -> None:
    task.done += 1
    effect = schedule(engine, task, Op.ACTION, engine.tables.triggers[task.code].action)
    if task.extra > 1:
        note(engine, task, Note.ACTIVATED, task.source, NOBODY, task.done)
        effect.depth += 1
    if task.done < task.extra:
        schedule(engine, task, Op.ACTIVATE, task.code)
