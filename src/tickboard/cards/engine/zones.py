"""Making entities, and moving cards between deck, hand and play."""

from tickboard.cards.engine.card import Kind, On
from tickboard.cards.engine.damage import fatigue
from tickboard.cards.engine.enchant import copy_grants
from tickboard.cards.engine.event import Note
from tickboard.cards.engine.queue import Engine, Op, Task, note, schedule
from tickboard.cards.engine.world import (
    MAX_BOARD,
    MAX_HAND,
    NOBODY,
    add_to_hand,
    is_in_play,
    leave_play,
    max_health,
    position_of,
    put_on_board,
    random_below,
    take_from_deck,
)
from tickboard.core.kernel import kernel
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
    copy_record(entity.enchanted, row.printed)
    copy_record(entity.lasting, row.printed)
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


@kernel.inline
def _summoning_position(engine: Engine, source: int, side: int) -> int:
    summoner, player = engine.world.entities[source], engine.world.players[side]
    if summoner.kind == Kind.MINION and summoner.side == side:
        if is_in_play(engine.world, source):
            return position_of(player, source) + 1
        if summoner.dead:
            return min(summoner.slot, player.board_size)
    return player.board_size


@kernel.inner
def summon(engine: Engine, task: Task, card: int, side: int) -> int:
    """Returns the new minion, or nobody if the board is full."""
    if engine.world.players[side].board_size == MAX_BOARD:
        return NOBODY
    index = place(engine, card, side, _summoning_position(engine, task.source, side))
    note(engine, task, Note.SUMMONED, index, task.source, False)
    schedule(engine, task, Op.UPDATE_AURAS, 0)
    event = schedule(engine, task, Op.EVENT, On.AFTER_SUMMON)
    event.subject, event.other, event.depth = index, NOBODY, task.depth + 1
    return index


@kernel.inner
def become_copy(engine: Engine, index: int, of: int) -> None:
    twin, original = engine.world.entities[index], engine.world.entities[of]
    copy_record(twin.enchanted, original.enchanted)
    copy_record(twin.lasting, original.lasting)
    twin.health = max_health(twin) - (max_health(original) - original.health)
    twin.silenced = original.silenced
    copy_grants(engine, index, of)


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
def steal(engine: Engine, task: Task, index: int) -> None:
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


@kernel.inner
def receive(engine: Engine, task: Task, card: int, public: bool) -> None:
    """Put a card into the hand of the task's player. With a full hand it is lost."""
    what = Note.CARD_ADDED if public else Note.DREW
    if not add_to_hand(engine.world.players[task.side], card, 0, public):
        what = Note.CARD_LOST
    note(engine, task, what, NOBODY, NOBODY, card)


@kernel.inner
def draw(engine: Engine, task: Task) -> None:
    player = engine.world.players[task.side]
    if player.deck_size:
        receive(engine, task, take_from_deck(player, 0), False)
    else:
        fatigue(engine, task)
