"""Cards on their way into and out of hands and decks."""

from enum import IntEnum

from tickboard.cards.engine.card import ActionRow, Kind, On, Verb, Zone
from tickboard.cards.engine.damage import fatigue
from tickboard.cards.engine.enchant import add_bonus, change
from tickboard.cards.engine.event import Note
from tickboard.cards.engine.piles import FOUND, Found, Spot, find, keep_at_random, random_card
from tickboard.cards.engine.queue import (
    Engine,
    Op,
    Task,
    hand_mark,
    note,
    note_more,
    schedule,
    tell_of_player,
)
from tickboard.cards.engine.select import amount_of
from tickboard.cards.engine.world import (
    MAX_BOARD,
    MAX_DECK,
    MAX_HAND,
    NOBODY,
    HandExtra,
    World,
    add_to_hand,
    bounded_cost,
    has_room_for_secret,
    is_in_play,
    leave_play,
    max_health,
    random_below,
    take_from_deck,
    take_from_hand,
)
from tickboard.cards.engine.zones import equip, follow_up, summon, summon_at
from tickboard.cards.engine.zones import place as place_card
from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import clear_record, scratch
from tickboard.core.records import i64


class Origin(IntEnum):
    """What the opponent knows of a card that comes to a hand."""

    DRAWN = 0
    """That it is one of the deck's."""
    SHOWN = 1
    MADE = 2
    """Only which action made it."""


@kernel.inline
def card_of(engine: Engine, task: Task, action: ActionRow) -> int:
    """The card that an action names, or one from its pool; 0 if that is empty."""
    if action.pool:
        return random_card(engine.world, engine.tables, task, action.pool)
    return action.card


@kernel.inner
def receive(engine: Engine, task: Task, row: int, card: int, origin: int) -> None:
    """An action puts a card into the hand of the task's player. With a full hand it is lost."""
    player = engine.world.players[task.side]
    if not add_to_hand(player, card, 0, origin == Origin.SHOWN):
        note(engine, task, Note.CARD_LOST, NOBODY, NOBODY, card)
        return
    place = player.hand_size - 1
    follow_up(engine, task, engine.tables.actions[row], NOBODY, hand_mark(task.side, place))
    if origin == Origin.DRAWN:
        note(engine, task, Note.DREW, NOBODY, NOBODY, card)
        tell_of_player(engine, task, On.DRAW)
    elif origin == Origin.SHOWN:
        note(engine, task, Note.CARD_ADDED, NOBODY, NOBODY, card)
    else:
        engine.world.player_extras[task.side].hand[place].maker = row
        note(engine, task, Note.CARD_MADE, NOBODY, NOBODY, card)


@kernel.inner
def draw(engine: Engine, task: Task) -> None:
    player = engine.world.players[task.side]
    if player.deck_size:
        receive(engine, task, task.code, take_from_deck(player, 0), Origin.DRAWN)
    else:
        fatigue(engine, task)


@kernel.inner
def _shuffle_in(engine: Engine, task: Task, card: int) -> None:
    player = engine.world.players[task.side]
    if player.deck_size == MAX_DECK:
        note(engine, task, Note.CARD_LOST, NOBODY, NOBODY, card)
        return
    position, below = i64(player.deck_size), random_below(engine.world, player.deck_size + 1)
    while position > below:
        player.deck[position] = player.deck[position - 1]
        position -= 1
    player.deck[position] = card
    player.deck_size += 1
    note(engine, task, Note.CARD_SHUFFLED, NOBODY, NOBODY, card)


@kernel.inner
def deliver(engine: Engine, task: Task, row: int, card: int, origin: int) -> None:
    """Put a card where an action sends it, on the side of the task's player."""
    action, kind = engine.tables.actions[row], engine.tables.cards[card].kind
    if not card:
        return
    if action.to == Zone.HAND:
        receive(engine, task, row, card, origin)
    elif action.to == Zone.DECK:
        _shuffle_in(engine, task, card)
    elif kind == Kind.MINION:
        summon(engine, task, action, card)
    elif kind == Kind.WEAPON:
        equip(engine, task, action, card)
    elif has_room_for_secret(engine.world, task.side, card):
        secret = place_card(engine, card, task.side, 0)
        engine.world.extras[secret].maker = 0 if origin == Origin.DRAWN else row
        note(engine, task, Note.SUMMONED, secret, task.source, False)


@kernel.inline
def _moved_mark(mark: int, side: int, place: int) -> int:
    gone = hand_mark(side, place)
    if mark == gone:
        return 0
    return mark - 1 if gone < mark < hand_mark(side, MAX_HAND) else mark


@kernel.inline
def _move_marks(task: Task, side: int, place: int) -> None:
    task.held_self = _moved_mark(task.held_self, side, place)
    task.held_that = _moved_mark(task.held_that, side, place)


@kernel.inner
def take(engine: Engine, task: Task, zone: int, side: int, position: int) -> int:
    """Take a card out of a deck or a hand. Tasks that refer to others there follow them."""
    if zone == Zone.DECK:
        return take_from_deck(engine.world.players[side], position)
    _move_marks(task, side, position)
    for number in range(engine.progress.waiting):
        _move_marks(engine.work.stack[number], side, position)
    return take_from_hand(engine.world, side, position)


@kernel.inner
def discard(engine: Engine, task: Task, zone: int, side: int, position: int) -> None:
    card, own = take(engine, task, zone, side, position), task.side
    task.side = side
    note(engine, task, Note.CARD_LOST, NOBODY, NOBODY, card)
    if zone == Zone.HAND:
        tell_of_player(engine, task, On.DISCARD)
    task.side = own


@kernel.inner
def bring_bonus(world: World, index: int, held: HandExtra) -> None:
    """An entity keeps what its card was given in the hand."""
    bonus = held.bonus
    world.extras[index].maker = held.maker if world.entities[index].kind == Kind.SECRET else 0
    if bonus.attack | bonus.health | bonus.keywords:
        add_bonus(world, index, bonus.attack, bonus.health, bonus.keywords)
        world.entities[index].health = max_health(world.entities[index])


@kernel.inner
def _change_held(engine: Engine, task: Task, action: ActionRow, zone: int, spot: Spot) -> None:
    world, tables = engine.world, engine.tables
    player = world.player_extras[spot.side]
    cost_change = amount_of(world, tables, task, action.cost_change)
    held, extra = world.players[spot.side].hand[spot.position], player.hand[spot.position]
    if zone == Zone.POWER:
        player.power_cost_change = bounded_cost(player.power_cost_change + cost_change)
    elif action.verb == Verb.TRANSFORM:
        card = card_of(engine, task, action)
        if card:
            clear_record(held)
            clear_record(extra)
            held.card, extra.maker = card, task.code
    else:
        held.cost_change = bounded_cost(held.cost_change + cost_change)
        has_stats = tables.cards[held.card].kind & (Kind.MINION | Kind.WEAPON) != 0
        attack = amount_of(world, tables, task, action.amount) * has_stats
        health = amount_of(world, tables, task, action.health) * has_stats
        change(extra.bonus, action, attack, health)
    note(engine, task, Note.HELD_CHANGED, NOBODY, NOBODY, spot.card)
    note_more(engine, task.code, spot.side)


@kernel.inner
def _swap_with(engine: Engine, task: Task, action: ActionRow, spot: Spot) -> None:
    """The task's minion and one in its owner's hand change places."""
    world, minion = engine.world, engine.world.entities[task.source]
    if minion.kind != Kind.MINION or minion.side != spot.side or not is_in_play(world, task.source):
        return
    leave_play(world, task.source)
    note(engine, task, Note.RETURNED, task.source, NOBODY, 0)
    held = world.players[spot.side].hand[spot.position]
    extra, task.side = world.player_extras[spot.side].hand[spot.position], spot.side
    bring_bonus(world, summon_at(engine, task, action, spot.card, minion.slot), extra)
    clear_record(extra)
    held.card, held.cost_change, held.public = minion.card, 0, True


@kernel.inline
def _send(engine: Engine, task: Task, action: ActionRow, zone: int, found: Found) -> None:
    side = task.side ^ action.for_enemy
    if action.to == Zone.PLAY and engine.tables.selectors[action.selector].kinds == Kind.MINION:
        found.count = min(found.count, MAX_BOARD - engine.world.players[side].board_size)
    for number in range(found.count):
        spot, origin = found.spots[number], Origin.SHOWN.value
        if action.verb == Verb.COPY and zone != Zone.GRAVEYARD:
            origin = Origin.MADE.value
        elif spot.side == side and (zone == Zone.DECK or action.to == Zone.PLAY):
            origin = Origin.DRAWN.value
        sent = schedule(engine, task, Op.DELIVER, task.code)
        sent.side, sent.extra, sent.done = side, spot.card, origin


@kernel.inner
def act_on_cards(engine: Engine, task: Task, action: ActionRow) -> None:
    """An action whose targets are cards in piles."""
    selector, found, verb = engine.tables.selectors[action.selector], scratch(FOUND), action.verb
    find(engine.world, engine.tables, task, action.selector, found)
    if selector.picks:
        keep_at_random(engine.world, found, selector.picks)
    if verb == Verb.MOVE or verb == Verb.COPY:
        _send(engine, task, action, selector.zone, found)
    # From the last, so that taking one out doesn't move the others.
    for number in range(found.count - 1, -1, -1):
        spot = found.spots[number]
        if verb == Verb.MOVE:
            take(engine, task, selector.zone, spot.side, spot.position)
        elif verb == Verb.DISCARD:
            discard(engine, task, selector.zone, spot.side, spot.position)
        elif verb == Verb.SWAP_WITH:
            _swap_with(engine, task, action, spot)
        elif verb == Verb.PICK:
            follow_up(engine, task, action, NOBODY, hand_mark(spot.side, spot.position))
        elif verb != Verb.COPY:
            _change_held(engine, task, action, selector.zone, spot)
