"""Events, and the triggers that answer them."""

from tickboard.cards.engine.aura import activations, multiplies
from tickboard.cards.engine.card import WITH_STATS, Kind, On, TriggerRow
from tickboard.cards.engine.enchant import use_up_trigger
from tickboard.cards.engine.event import Note
from tickboard.cards.engine.queue import Engine, Op, Task, hand_mark, is_answered, note, schedule
from tickboard.cards.engine.select import holds, select
from tickboard.cards.engine.world import GIVEN_BY_P2, MAX_BOARD, NOBODY, is_in_play, leave_play
from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.records import i64


@kernel.inner
def _watches(engine: Engine, queued: Task, trigger: TriggerRow, event: int) -> bool:
    """Whether a trigger that watches others matches the event that `queued` carries."""
    world, tables = engine.world, engine.tables
    holder = world.entities[queued.source]
    if event == On.AFTER_SUMMON and queued.source == queued.subject:
        return False
    is_after = event == On.AFTER_PLAY or event == On.AFTER_CAST
    if is_after and (holder.newcomer or holder.side != holder.former_side):
        return False
    if trigger.other and not select(world, tables, queued, trigger.other, 1 << queued.other):
        return False
    return select(world, tables, queued, trigger.subject, 1 << queued.subject) != 0


@kernel.inner
def _consider(
    engine: Engine, event: Task, row: int, holder: int, side: int, watchers: int, subjects: int
) -> None:
    trigger = engine.tables.triggers[row]
    is_own = trigger.kind >= On.BATTLECRY
    answers = trigger.features >> event.code & (subjects if is_own else watchers) >> holder & 1
    if not answers or trigger.in_hand:
        return
    queued = schedule(engine, event, Op.TRIGGER, row)
    queued.source, queued.side = holder, side
    if is_own:
        queued.subject = holder
    elif not _watches(engine, queued, trigger, event.code):
        engine.progress.waiting -= 1


@kernel.inner
def _queue_for_card(engine: Engine, event: Task, card: int, side: int, mark: int) -> None:
    """The triggers that work while a card is not in play."""
    printed = engine.tables.cards[card]
    for row in range(printed.first_trigger, printed.first_trigger + printed.trigger_count):
        trigger = engine.tables.triggers[row]
        if trigger.in_hand and trigger.features >> event.code & 1:
            queued = schedule(engine, event, Op.TRIGGER, row)
            queued.source, queued.side, queued.held_self = NOBODY, side, mark
            if trigger.subject and not _watches(engine, queued, trigger, event.code):
                engine.progress.waiting -= 1


@kernel.inner
def queue_held_triggers(engine: Engine, event: Task) -> None:
    """The active player's hand from the left, then the other. Decks join in as the game starts."""
    world = engine.world
    for side in i64(world.active), 1 - world.active:
        player = world.players[side]
        for place in range(player.hand_size):
            _queue_for_card(engine, event, player.hand[place].card, side, hand_mark(side, place))
        for position in range(player.deck_size if event.code == On.GAME_START else 0):
            _queue_for_card(engine, event, player.deck[position], side, 0)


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
                _consider(engine, event, row, index, entity.side, watchers, subjects)
        while next_grant < world.grant_count and world.grants[next_grant].after == index:
            grant = world.grants[next_grant]
            side = i64(world.entities[grant.holder].side)
            if engine.tables.triggers[grant.trigger].for_giver:
                side = 1 if grant.terms & GIVEN_BY_P2 else 0
            _consider(engine, event, grant.trigger, grant.holder, side, watchers, subjects)
            next_grant += 1


@kernel.inline
def _stays_hidden(engine: Engine, task: Task, trigger: TriggerRow) -> bool:
    world = engine.world
    if task.side == world.active:
        return True
    if trigger.needs_slot and world.players[task.side].board_size == MAX_BOARD:
        return True
    could_leave = world.entities[task.subject].kind & WITH_STATS and trigger.kind != On.DEATH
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
    if not (trigger.in_hand or trigger.for_giver):
        task.side = holder.side
    if trigger.in_hand:
        if not task.held_self and trigger.kind != On.GAME_START:
            return
    elif not is_in_play(world, task.source) and not holder.dead:
        return
    if trigger.needs_target and task.target == NOBODY:
        return
    if holder.kind == Kind.SECRET and _stays_hidden(engine, task, trigger):
        return
    if trigger.condition and not holds(world, tables, task, trigger.condition):
        return
    if trigger.once and not use_up_trigger(world, task.source, task.code):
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
    if holder.kind == Kind.SECRET and is_answered(engine, On.SECRET_REVEALED):
        revealed = schedule(engine, task, Op.EVENT, On.SECRET_REVEALED)
        revealed.subject, revealed.other = task.source, NOBODY


@kernel.inner
def activate(engine: Engine, task: Task) -> None:
    task.done += 1
    effect = schedule(engine, task, Op.ACTION, engine.tables.triggers[task.code].action)
    if task.extra > 1:
        note(engine, task, Note.ACTIVATED, task.source, NOBODY, task.done)
        effect.depth += 1
    if task.done < task.extra:
        schedule(engine, task, Op.ACTIVATE, task.code)
