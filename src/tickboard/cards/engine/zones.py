"""Making entities, and moving them into play, out of it and across it."""

from tickboard.cards.engine.card import BORROWED, ActionRow, Kind, On, Place
from tickboard.cards.engine.enchant import copy_grants, forget_triggers
from tickboard.cards.engine.event import Note
from tickboard.cards.engine.queue import Engine, Op, Task, note, schedule
from tickboard.cards.engine.world import (
    FIRST_HERO,
    MAX_BOARD,
    MAX_HAND,
    NOBODY,
    add_to_hand,
    is_in_play,
    leave_play,
    lose_keywords,
    max_health,
    position_of,
    put_on_board,
    random_below,
    set_stats,
    take_from_deck,
)
from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import copy_record


@kernel.inner
def create(engine: Engine, card: int, side: int) -> int:
    """The newest entity, as printed, and not yet in play. A task makes one at most."""
    world, row = engine.world, engine.tables.cards[card]
    index = world.entity_count
    world.entity_count += 1
    world.last_id += 1
    world.ids[index] = world.last_id
    entity = world.entities[index]
    set_stats(world, index, row.printed)
    entity.card, entity.kind, entity.side, entity.health = card, row.kind, side, row.printed.health
    entity.newcomer = True
    engine.progress.features |= row.features
    return index


@kernel.inner
def place(engine: Engine, card: int, side: int, position: int) -> int:
    """Put a minion, weapon or Secret into play, raising nothing. The caller checks for room."""
    world, index = engine.world, create(engine, card, side)
    entity, player = world.entities[index], world.players[side]
    world.in_play |= 1 << index
    if entity.kind == Kind.MINION:
        entity.just_arrived = True
        put_on_board(player, index, position)
    elif entity.kind == Kind.WEAPON:
        if player.weapon != NOBODY:
            world.entities[player.weapon].pending_destroy = True
        player.weapon = index
    return index


@kernel.inner
def follow_up(engine: Engine, task: Task, action: ActionRow, that: int, held: int) -> None:
    """Queue an action's `then`, for the entity or the card in hand that it has led to."""
    if action.then:
        then = schedule(engine, task, Op.ACTION, action.then)
        then.side ^= action.for_enemy
        then.that, then.held_that = that, held


@kernel.inline
def _summoning_position(engine: Engine, task: Task, action: ActionRow) -> int:
    summoner, player = engine.world.entities[task.source], engine.world.players[task.side]
    if summoner.kind == Kind.MINION and summoner.side == task.side:
        if is_in_play(engine.world, task.source):
            is_left = action.place == Place.LEFT or (action.place == Place.AROUND and task.done & 1)
            return position_of(player, task.source) + (0 if is_left else 1)
        if summoner.dead:
            return min(summoner.slot, player.board_size)
    return player.board_size


@kernel.inner
def summon_at(engine: Engine, task: Task, action: ActionRow, card: int, position: int) -> int:
    index = place(engine, card, task.side, position)
    note(engine, task, Note.SUMMONED, index, task.source, False)
    schedule(engine, task, Op.UPDATE_AURAS, 0).depth += 1
    follow_up(engine, task, action, index, 0)
    event = schedule(engine, task, Op.EVENT, On.AFTER_SUMMON)
    event.subject, event.other, event.depth = index, NOBODY, task.depth + 1
    return index


@kernel.inner
def summon(engine: Engine, task: Task, action: ActionRow, card: int) -> int:
    """For the task's player. Returns the new minion, or nobody if the board is full."""
    if not card or engine.world.players[task.side].board_size == MAX_BOARD:
        return NOBODY
    return summon_at(engine, task, action, card, _summoning_position(engine, task, action))


@kernel.inner
def equip(engine: Engine, task: Task, action: ActionRow, card: int) -> None:
    weapon = place(engine, card, task.side, 0)
    note(engine, task, Note.EQUIPPED, weapon, NOBODY, 0)
    follow_up(engine, task, action, weapon, 0)


@kernel.inner
def become_copy(engine: Engine, index: int, of: int) -> None:
    world = engine.world
    twin, original = world.entities[index], world.entities[of]
    borrowed = twin.enchanted.keywords & BORROWED
    copy_record(twin.enchanted, original.enchanted)
    copy_record(twin.lasting, original.lasting)
    copy_record(world.extras[index].later, world.extras[of].later)
    twin.enchanted.keywords = twin.enchanted.keywords & ~BORROWED | borrowed
    twin.health = max_health(twin) - (max_health(original) - original.health)
    twin.silenced = original.silenced
    copy_grants(engine, index, of)


@kernel.inner
def _reprint(engine: Engine, index: int, card: int) -> None:
    entity, row = engine.world.entities[index], engine.tables.cards[card]
    borrowed = entity.enchanted.keywords & BORROWED
    set_stats(engine.world, index, row.printed)
    entity.enchanted.keywords |= borrowed
    entity.card, entity.health = card, max_health(entity)
    entity.silenced, entity.frozen = False, False
    engine.progress.features |= row.features


@kernel.inner
def become(engine: Engine, task: Task, index: int, card: int) -> None:
    """A minion changes its card, but stays the same entity: if it is being played, it still is."""
    note(engine, task, Note.BECAME, index, NOBODY, card)
    forget_triggers(engine, index)
    _reprint(engine, index, card)


@kernel.inner
def replace_power(engine: Engine, task: Task, card: int) -> None:
    if card:
        player = engine.world.players[task.side]
        player.power, player.power_used = card, False
        engine.world.player_extras[task.side].power_cost_change = 0
        note(engine, task, Note.POWER_REPLACED, NOBODY, NOBODY, card)


@kernel.inner
def replace_hero(engine: Engine, task: Task, card: int) -> None:
    """What the hero was granted stays, as it is the player's."""
    if card and is_in_play(engine.world, FIRST_HERO + task.side):
        _reprint(engine, FIRST_HERO + task.side, card)
        engine.world.players[task.side].armor = 0
        note(engine, task, Note.HERO_REPLACED, NOBODY, NOBODY, card)
        replace_power(engine, task, engine.tables.cards[card].power)


@kernel.inner
def take_random_minion(engine: Engine, side: int) -> int:
    """Take a minion card out of a deck, if there is one and the board has room for it."""
    player, cards = engine.world.players[side], engine.tables.cards
    minions = 0
    for position in range(player.deck_size):
        minions += cards[player.deck[position]].kind == Kind.MINION
    if not minions or player.board_size == MAX_BOARD:
        return 0
    passed, depth = random_below(engine.world, minions), -1
    while passed >= 0:
        depth += 1
        passed -= cards[player.deck[player.deck_size - 1 - depth]].kind == Kind.MINION
    return take_from_deck(player, depth)


@kernel.inner
def transform(engine: Engine, task: Task, index: int, card: int) -> None:
    minion = engine.world.entities[index]
    leave_play(engine.world, index)
    note(engine, task, Note.TRANSFORMED, index, place(engine, card, minion.side, minion.slot), 0)


@kernel.inline
def destroy(engine: Engine, task: Task, index: int) -> None:
    engine.world.entities[index].pending_destroy = True
    note(engine, task, Note.DESTROYED, index, task.source, 0)


@kernel.inner
def return_to_hand(engine: Engine, task: Task, index: int, cost_change: int) -> None:
    entity = engine.world.entities[index]
    player = engine.world.players[entity.side]
    if player.hand_size == MAX_HAND:
        destroy(engine, task, index)
        return
    leave_play(engine.world, index)
    add_to_hand(player, entity.card, cost_change, True)
    note(engine, task, Note.RETURNED, index, task.source, cost_change)


@kernel.inner
def steal(engine: Engine, task: Task, index: int, borrows: bool) -> None:
    world = engine.world
    minion, thief = world.entities[index], world.players[task.side]
    if minion.side == task.side:
        return
    if thief.board_size == MAX_BOARD:
        destroy(engine, task, index)
        return
    note(engine, task, Note.STOLEN, index, task.source, 0)
    leave_play(world, index)
    world.in_play |= 1 << index
    minion.side, minion.just_arrived, minion.slot = task.side, True, 0
    put_on_board(thief, index, thief.board_size)
    if borrows and not minion.enchanted.keywords & BORROWED:
        minion.enchanted.keywords |= BORROWED
    else:
        lose_keywords(world, index, BORROWED)


@kernel.inner
def give_back(engine: Engine, task: Task, index: int) -> None:
    """Return a borrowed minion to the other side."""
    side, task.side = task.side, 1 - engine.world.entities[index].side
    steal(engine, task, index, False)
    task.side = side
