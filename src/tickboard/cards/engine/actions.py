"""Running an effect: a chain of actions, each of which fixes its targets as it starts."""

from tickboard.cards.engine import hands, zones
from tickboard.cards.engine.card import BORROWED, ActionRow, Kind, Lasts, On, Verb, Zone
from tickboard.cards.engine.damage import boosted, damage_all, heal_all, note_boosts
from tickboard.cards.engine.enchant import enchant, set_health, silence, strip_keywords, swap_stats
from tickboard.cards.engine.event import Note
from tickboard.cards.engine.hands import Origin
from tickboard.cards.engine.offers import queue_offer
from tickboard.cards.engine.queue import Engine, Op, Task, note, schedule
from tickboard.cards.engine.select import ANYWHERE, amount_of, holds, in_role, pick, select
from tickboard.cards.engine.trigger import queue_triggers
from tickboard.cards.engine.world import (
    FIRST_HERO,
    MAX_MANA,
    NOBODY,
    bounded,
    bounded_cost,
    is_in_play,
    leave_play,
    random_below,
)
from tickboard.core.intrinsics import trailing_zeros
from tickboard.core.kernel import nowrap_kernel as kernel


@kernel.inner
def start_action(engine: Engine, task: Task) -> None:
    world, tables = engine.world, engine.tables
    action = tables.actions[task.code]
    if not action.condition or holds(world, tables, task, action.condition):
        task.extra, task.done = amount_of(world, tables, task, action.times), 0
        if action.verb == Verb.SPLIT_DAMAGE:
            note_boosts(engine, task, False)
            task.extra = boosted(engine, task, task.extra)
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
    if action.verb == Verb.BRANCH:
        schedule(engine, task, Op.ACTION, action.then)
    elif not action.selector:
        effect = schedule(engine, task, Op.APPLY, task.code)
        if action.amount:  # otherwise its `then` may need the event's
            effect.amount = amount_of(engine.world, engine.tables, task, action.amount)
    elif engine.tables.selectors[action.selector].zone:
        hands.act_on_cards(engine, task, action)
    else:
        _aim(engine, task, action)
    if task.extra > 1:
        again = schedule(engine, task, Op.PERFORM, task.code)
        again.extra, again.done = task.extra - 1, task.done + 1


@kernel.inner
def _damage_or_heal(engine: Engine, task: Task, action: ActionRow, targets: int) -> None:
    source = task.source
    dealer = in_role(task, action.by) if action.by else source
    task.source = dealer
    if engine.progress.logging and targets:
        note_boosts(engine, task, action.verb == Verb.HEAL)
    while targets:
        batch = targets & -targets if action.varies else targets
        targets ^= batch
        task.source, task.each = source, trailing_zeros(batch)
        amount = amount_of(engine.world, engine.tables, task, action.amount)
        task.source = dealer
        if action.verb == Verb.HEAL:
            heal_all(engine, task, batch, amount)
        else:
            damage_all(engine, task, batch, boosted(engine, task, amount), 0)
    task.source = source


@kernel.pasted
def _aim(engine: Engine, task: Task, action: ActionRow) -> None:
    world, tables, selector = engine.world, engine.tables, engine.tables.selectors[action.selector]
    among = ANYWHERE if action.verb == Verb.COPY and selector.role else world.in_play
    targets = select(world, tables, task, action.selector, among)
    if selector.picks:
        targets = pick(world, targets, selector.picks, action.harmful)
    if action.verb == Verb.DAMAGE or action.verb == Verb.HEAL:
        _damage_or_heal(engine, task, action, targets)
    elif action.verb == Verb.SPLIT_DAMAGE:
        damage_all(engine, task, targets, 1, 0)
    elif action.verb == Verb.TRIGGER_DEATHRATTLES:
        row, task.code = task.code, On.DEATH
        queue_triggers(engine, task, 0, targets)
        task.code = row
    else:
        while targets:
            task.each = trailing_zeros(targets)
            targets &= targets - 1
            effect = schedule(engine, task, Op.APPLY, task.code)
            if action.then:  # it may need the event's subject and amount
                effect.that = task.each
                continue
            effect.subject = task.each
            effect.amount = amount_of(world, tables, task, action.amount)
            effect.extra = amount_of(world, tables, task, action.health)


@kernel.inner
def _redirect(engine: Engine, task: Task, index: int) -> None:
    """Change the target of the attack or the spell that is under way."""
    progress = engine.progress
    if index == NOBODY:
        return
    if progress.attacked != NOBODY:
        note(engine, task, Note.REDIRECTED, index, progress.attacked, 0)
        progress.attacked = index
    for number in range(progress.waiting):
        waiting = engine.work.stack[number]
        if waiting.op == Op.TEXT and waiting.target != NOBODY:
            note(engine, task, Note.RETARGETED, index, waiting.source, 0)
            waiting.target = waiting.other = index


@kernel.inner
def _send(engine: Engine, task: Task, action: ActionRow, index: int) -> None:
    """Move an entity's card, or a copy of it, to a hand, a deck or a board."""
    entity = engine.world.entities[index]
    if action.verb == Verb.MOVE:
        leave_play(engine.world, index)
        note(engine, task, Note.REMOVED, index, task.source, 0)
    origin = Origin.MADE if entity.kind == Kind.SECRET else Origin.SHOWN
    task.side ^= action.for_enemy
    hands.deliver(engine, task, task.code, entity.card, origin)


@kernel.inner
def _change_card(engine: Engine, task: Task, action: ActionRow, index: int) -> None:
    world = engine.world
    if action.verb == Verb.BECOME_COPY:
        if is_in_play(world, task.source) and index != task.source:
            zones.become(engine, task, task.source, world.entities[index].card)
            zones.become_copy(engine, task.source, index)
        return
    card = hands.card_of(engine, task, action)
    if card and action.verb == Verb.BECOME:
        zones.become(engine, task, index, card)
    elif card:
        zones.transform(engine, task, index, card)


@kernel.inner
def apply_to_entity(engine: Engine, task: Task, action: ActionRow) -> None:
    world, index, verb = engine.world, task.that if action.then else task.subject, action.verb
    entity = world.entities[index]
    if not is_in_play(world, index) and verb != Verb.COPY:
        return
    if verb == Verb.ENCHANT:
        enchant(engine, task, action)
    elif verb == Verb.DESTROY:
        zones.destroy(engine, task, index)
    elif verb == Verb.SILENCE:
        was_borrowed = entity.enchanted.keywords & BORROWED
        silence(engine, task, index)
        if was_borrowed:
            zones.give_back(engine, task, index)
    elif verb == Verb.FREEZE:
        entity.frozen = True
        note(engine, task, Note.FROZEN, index, task.source, 0)
    elif verb == Verb.TRANSFORM or verb == Verb.BECOME or verb == Verb.BECOME_COPY:
        _change_card(engine, task, action, index)
    elif verb == Verb.RETURN_TO_HAND:
        zones.return_to_hand(engine, task, index, bounded_cost(task.amount))
    elif verb == Verb.STEAL:
        zones.steal(engine, task, index, action.lasts == Lasts.THIS_TURN)
    elif verb == Verb.SUMMON_COPY:
        task.side ^= action.for_enemy
        twin = zones.summon(engine, task, action, entity.card)
        if twin != NOBODY:
            zones.become_copy(engine, twin, index)
    elif verb == Verb.REDIRECT:
        _redirect(engine, task, index)
    elif verb == Verb.LOSE:
        strip_keywords(engine, task, index, action.keywords)
    elif verb == Verb.SWAP_STATS:
        swap_stats(engine, task, action)
    elif verb == Verb.SET_REMAINING_HEALTH:
        set_health(engine, task, index, task.amount)
    elif verb == Verb.DURABILITY:
        set_health(engine, task, index, entity.health + task.amount)
    elif verb == Verb.REMOVE:
        leave_play(world, index)
        note(engine, task, Note.REMOVED, index, task.source, 0)
    elif verb == Verb.PICK:
        zones.follow_up(engine, task, action, index, 0)
    else:
        _send(engine, task, action, index)


@kernel.inner
def _change_crystals(engine: Engine, task: Task, change: int, are_empty: bool) -> None:
    """Empty crystals are the first to be destroyed."""
    player = engine.world.players[task.side]
    change = max(-player.crystals, min(change, MAX_MANA - player.crystals))
    player.crystals += change
    player.locked = min(player.locked, player.crystals)
    if change < 0:
        player.mana = min(player.mana, player.crystals - player.locked + player.temporary_mana)
    elif not are_empty:
        player.mana = min(player.mana + change, MAX_MANA)
    if change:
        note(engine, task, Note.CRYSTALS_CHANGED, NOBODY, NOBODY, change)


@kernel.inner
def _bring_card(engine: Engine, task: Task, action: ActionRow, card: int) -> None:
    verb = action.verb
    if verb == Verb.SUMMON or verb == Verb.SUMMON_FROM_DECK:
        minion = zones.summon(engine, task, action, card)
        if action.as_attacked:
            _redirect(engine, task, minion)
    elif verb == Verb.EQUIP:
        zones.equip(engine, task, action, card)
    elif verb == Verb.REPLACE_HERO:
        zones.replace_hero(engine, task, card)
    elif verb == Verb.REPLACE_POWER:
        zones.replace_power(engine, task, card)
    else:
        hands.deliver(engine, task, task.code, card, Origin.MADE if action.pool else Origin.SHOWN)


@kernel.inner
def apply_to_player(engine: Engine, task: Task, action: ActionRow) -> None:
    task.side ^= action.for_enemy
    world, verb, amount = engine.world, action.verb, max(0, task.amount)
    player = world.players[task.side]
    if verb == Verb.DRAW:
        schedule(engine, task, Op.DRAW, task.code)
    elif verb == Verb.DISCARD:
        if player.hand_size:
            hands.discard(engine, task, Zone.HAND, task.side, random_below(world, player.hand_size))
    elif verb == Verb.ARMOR:
        if is_in_play(world, FIRST_HERO + task.side):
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
    elif verb == Verb.DISCOVER:
        queue_offer(engine, task)
    elif verb == Verb.GAIN_CRYSTALS or verb == Verb.DESTROY_CRYSTALS:
        change = amount if verb == Verb.GAIN_CRYSTALS else -amount
        _change_crystals(engine, task, change, action.empty != 0)
    elif verb == Verb.UPGRADE_POWER:
        zones.replace_power(engine, task, engine.tables.cards[player.power].power)
    else:
        if verb == Verb.SUMMON_FROM_DECK:
            card = zones.take_random_minion(engine, task.side)
        else:
            card = hands.card_of(engine, task, action)
        if card:
            _bring_card(engine, task, action, card)
