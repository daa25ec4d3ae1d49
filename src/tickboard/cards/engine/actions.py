"""Running an effect: a chain of actions, each of which fixes its targets as it starts."""

from tickboard.cards.engine.card import ActionRow, On, Verb
from tickboard.cards.engine.damage import damage_all, heal_all, spell_damage
from tickboard.cards.engine.enchant import enchant, silence
from tickboard.cards.engine.event import Note
from tickboard.cards.engine.queue import Engine, Op, Task, note, schedule
from tickboard.cards.engine.select import amount_of, holds, pick, select
from tickboard.cards.engine.trigger import queue_triggers
from tickboard.cards.engine.world import (
    FIRST_HERO,
    MAX_MANA,
    NOBODY,
    bounded,
    is_in_play,
    random_below,
    take_from_hand,
)
from tickboard.cards.engine.zones import (
    become_copy,
    destroy,
    place,
    receive,
    return_to_hand,
    steal,
    summon,
    take_random_minion,
    transform,
)
from tickboard.core.intrinsics import trailing_zeros
from tickboard.core.kernel import kernel

MAX_COST_CHANGE = 1_000


@kernel.inner
def start_action(engine: Engine, task: Task) -> None:
    world, tables = engine.world, engine.tables
    action = tables.actions[task.code]
    if holds(world, tables, task, action.condition):
        task.extra = amount_of(world, tables, task, action.times)
        if action.verb == Verb.SPLIT_DAMAGE:
            task.extra += spell_damage(engine, task)
        if task.extra > 0:
            schedule(engine, task, Op.PERFORM, task.code)
    elif action.otherwise:
        schedule(engine, task, Op.ACTION, action.otherwise)
    if action.next:
        schedule(engine, task, Op.ACTION, action.next)


@kernel.inner
def perform(engine: Engine, task: Task) -> None:
    """One of an action's repeats."""
    action = engine.tables.actions[task.code]
    amount = amount_of(engine.world, engine.tables, task, action.amount)
    if action.verb == Verb.BRANCH:
        schedule(engine, task, Op.ACTION, action.then)
    elif action.selector:
        _aim(engine, task, action, amount)
    else:
        effect = schedule(engine, task, Op.APPLY, task.code)
        effect.amount = amount
    if task.extra > 1:
        schedule(engine, task, Op.PERFORM, task.code).extra -= 1


@kernel.pasted
def _aim(engine: Engine, task: Task, action: ActionRow, amount: int) -> None:
    world, tables = engine.world, engine.tables
    targets = select(world, tables, task, action.selector, world.in_play)
    picks = tables.selectors[action.selector].picks
    if picks:
        targets = pick(world, targets, picks, action.harmful)
    if action.verb == Verb.DAMAGE:
        damage_all(engine, task, targets, amount + spell_damage(engine, task), 0)
    elif action.verb == Verb.SPLIT_DAMAGE:
        damage_all(engine, task, targets, 1, 0)
    elif action.verb == Verb.HEAL:
        heal_all(engine, task, targets, amount)
    elif action.verb == Verb.TRIGGER_DEATHRATTLES:
        row, task.code = task.code, On.DEATH
        queue_triggers(engine, task, 0, targets)
        task.code = row
    else:
        health = amount_of(world, tables, task, action.health)
        while targets:
            effect = schedule(engine, task, Op.APPLY, task.code)
            effect.subject, effect.amount, effect.extra = trailing_zeros(targets), amount, health
            targets &= targets - 1


@kernel.inner
def _redirect(engine: Engine, task: Task, index: int) -> None:
    progress = engine.progress
    if progress.attacked != NOBODY and index != NOBODY:
        note(engine, task, Note.REDIRECTED, index, progress.attacked, 0)
        progress.attacked = index


@kernel.inner
def apply_to_entity(engine: Engine, task: Task, action: ActionRow) -> None:
    index, verb = task.subject, action.verb
    if not is_in_play(engine.world, index):
        return
    if verb == Verb.ENCHANT:
        enchant(engine, task, action)
    elif verb == Verb.DESTROY:
        destroy(engine, task, index)
    elif verb == Verb.SILENCE:
        silence(engine, task, index)
    elif verb == Verb.FREEZE:
        engine.world.entities[index].frozen = True
        note(engine, task, Note.FROZEN, index, task.source, 0)
    elif verb == Verb.TRANSFORM:
        transform(engine, task, index, action.card)
    elif verb == Verb.RETURN_TO_HAND:
        cost_change = max(-MAX_COST_CHANGE, min(task.amount, MAX_COST_CHANGE))
        return_to_hand(engine, task, index, cost_change)
    elif verb == Verb.STEAL:
        steal(engine, task, index)
    elif verb == Verb.SUMMON_COPY:
        twin = summon(engine, task, engine.world.entities[index].card, task.side ^ action.for_enemy)
        if twin != NOBODY:
            become_copy(engine, twin, index)
    else:
        _redirect(engine, task, index)


@kernel.inner
def apply_to_player(engine: Engine, task: Task, action: ActionRow) -> None:
    task.side ^= action.for_enemy
    world, verb, amount = engine.world, action.verb, max(0, task.amount)
    player = world.players[task.side]
    if verb == Verb.SUMMON or verb == Verb.SUMMON_FROM_DECK:
        card = action.card if action.card else take_random_minion(engine, task.side)
        minion = summon(engine, task, card, task.side) if card else NOBODY
        if action.as_attacked:
            _redirect(engine, task, minion)
    elif verb == Verb.EQUIP:
        note(engine, task, Note.EQUIPPED, place(engine, action.card, task.side, 0), NOBODY, 0)
    elif verb == Verb.DRAW:
        schedule(engine, task, Op.DRAW, 0)
    elif verb == Verb.ADD_TO_HAND:
        receive(engine, task, action.card, True)
    elif verb == Verb.DISCARD and player.hand_size:
        lost = take_from_hand(player, random_below(world, player.hand_size))
        note(engine, task, Note.CARD_LOST, NOBODY, NOBODY, lost)
    elif verb == Verb.ARMOR and is_in_play(world, FIRST_HERO + task.side):
        player.armor = bounded(player.armor + amount)
        note(engine, task, Note.ARMOR_GAINED, NOBODY, NOBODY, amount)
    elif verb == Verb.MANA:
        gained = min(amount, MAX_MANA - player.mana)
        player.mana += gained
        player.temporary_mana += gained
        note(engine, task, Note.MANA_GAINED, NOBODY, NOBODY, gained)
    elif verb == Verb.COUNTER:
        engine.progress.countered = True
        note(engine, task, Note.COUNTERED, task.subject, task.source, 0)
