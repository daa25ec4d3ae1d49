"""Shuffling and dealing: at the start, at the mulligan, and anew for search."""

from typing import Annotated

from tickboard.cards.engine.card import MAX_OPTIONS, PLAYABLE, Kind, Tables
from tickboard.cards.engine.moves import OPENING_HANDS
from tickboard.cards.engine.offers import deal_options
from tickboard.cards.engine.piles import FOUND, Found, controls, find
from tickboard.cards.engine.queue import TASK
from tickboard.cards.engine.world import (
    MAX_DECK,
    MAX_HAND,
    MAX_SECRETS,
    RANDOM_STREAM,
    Choosing,
    Entity,
    Player,
    World,
    add_to_hand,
    random_below,
    set_stats,
    take_from_deck,
)
from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import clear_record, copy_record, scratch
from tickboard.core.pcg import pcg_seeded
from tickboard.core.records import I32, U16, U64, Array, layout


class _Unseen:
    count: I32
    cards: Annotated[Array[U16], MAX_DECK + MAX_HAND + MAX_SECRETS]


_UNSEEN = layout(_Unseen)


@kernel.inner
def _shuffle(world: World, cards: Array[int], count: int) -> None:
    while count > 1:
        other = random_below(world, count)
        count -= 1
        cards[count], cards[other] = cards[other], cards[count]


@kernel.inner
def deal(world: World, opening: World, seed: U64) -> None:
    """Start from `opening`: a position as it stands, or two full decks yet to be shuffled."""
    copy_record(world, opening)
    world.generator = pcg_seeded(seed, RANDOM_STREAM)
    if world.turn:
        return
    world.starter = world.active = random_below(world, 2)
    for side in range(2):
        player = world.players[side]
        _shuffle(world, player.deck, player.deck_size)
        while player.hand_size < OPENING_HANDS[side ^ world.starter]:
            add_to_hand(player, take_from_deck(player, 0), 0, False)


@kernel.inner
def redraw(world: World, player: Player, set_aside: int) -> None:
    """Swap the chosen cards for the top ones of the deck, then shuffle it."""
    top = player.deck_size - 1
    for place in range(player.hand_size):
        if set_aside >> place & 1:
            held = player.hand[place]
            held.card, player.deck[top] = player.deck[top], held.card
            top -= 1
    if set_aside:
        _shuffle(world, player.deck, player.deck_size)


@kernel.inner
def _put(unseen: _Unseen, card: int) -> None:
    """Cards are kept sorted, so that nothing of where they came from is left."""
    position = unseen.count
    unseen.count += 1
    while position and unseen.cards[position - 1] > card:
        unseen.cards[position] = unseen.cards[position - 1]
        position -= 1
    unseen.cards[position] = card


@kernel.inline
def _take(unseen: _Unseen, position: int) -> int:
    card = unseen.cards[position]
    unseen.count -= 1
    unseen.cards[position] = unseen.cards[unseen.count]
    return card


@kernel.inline
def _is_secret_of(entity: Entity, side: int) -> bool:
    return entity.kind == Kind.SECRET and entity.side == side


@kernel.inner
def _deal_secret(world: World, tables: Tables, unseen: _Unseen, index: int) -> None:
    """Make a Secret the first unseen one that differs from its owner's older ones."""
    secret = world.entities[index]
    for position in range(unseen.count):
        card = unseen.cards[position]
        fits = tables.cards[card].kind == Kind.SECRET
        for older in range(index if fits else 0):
            other = world.entities[older]
            fits &= not (_is_secret_of(other, secret.side) and other.card == card)
        if fits:
            secret.card = _take(unseen, position)
            set_stats(world, index, tables.cards[card].printed)
            return


@kernel.inline
def _is_dealt_secret(world: World, index: int, side: int) -> bool:
    return _is_secret_of(world.entities[index], side) and not world.extras[index].maker


@kernel.inline
def _is_dealt_card(world: World, side: int, place: int) -> bool:
    maker = world.player_extras[side].hand[place].maker
    return not (world.players[side].hand[place].public or maker)


@kernel.inner
def _deal_anew(world: World, tables: Tables, side: int, is_opponent: bool) -> None:
    """Shuffle a deck's unseen cards among the places where they may be."""
    player, unseen = world.players[side], scratch(_UNSEEN)
    hand_size = player.hand_size if is_opponent else 0
    entity_count = world.entity_count if is_opponent else 0
    unseen.count = 0
    for position in range(player.deck_size):
        _put(unseen, player.deck[position])
    for place in range(hand_size):
        if _is_dealt_card(world, side, place):
            _put(unseen, player.hand[place].card)
    for index in range(entity_count):
        if _is_dealt_secret(world, index, side):
            _put(unseen, world.entities[index].card)
    _shuffle(world, unseen.cards, unseen.count)
    for index in range(entity_count):
        if _is_dealt_secret(world, index, side):
            _deal_secret(world, tables, unseen, index)
            # Taking the first that fits has left the cards ahead of it short of Secrets.
            _shuffle(world, unseen.cards, unseen.count)
    for place in range(hand_size):
        if _is_dealt_card(world, side, place):
            player.hand[place].card = _take(unseen, unseen.count - 1)
    for position in range(player.deck_size):
        player.deck[position] = unseen.cards[position]


@kernel.inner
def _forget_made(world: World, side: int) -> None:
    """Blank the unseen cards that effects made, and what was done to any unseen card in hand."""
    for place in range(world.players[side].hand_size):
        held, extra = world.players[side].hand[place], world.player_extras[side].hand[place]
        if not held.public:
            held.card, held.cost_change = 0 if extra.maker else held.card, 0
            clear_record(extra.bonus)
    for index in range(world.entity_count):
        if _is_secret_of(world.entities[index], side) and world.extras[index].maker:
            world.entities[index].card = 0


@kernel.inner
def _any_fitting(world: World, tables: Tables, side: int, found: Found, kinds: int) -> int:
    """One of the found cards that is of these kinds and, for a Secret in play, not there yet."""
    kept = 0
    for number in range(found.count):
        card = found.spots[number].card
        is_repeat = kinds == Kind.SECRET and controls(world, side, card)
        if tables.cards[card].kind & kinds and not is_repeat:
            found.spots[kept].card = card
            kept += 1
    return found.spots[random_below(world, kept)].card if kept else 0


@kernel.inner
def _make_anew(world: World, tables: Tables, side: int, maker: int, kinds: int) -> int:
    """A card that an action could have made or, where that can't be told any more, any card."""
    action, context, found = tables.actions[maker], scratch(TASK), scratch(FOUND)
    if not action.pool and action.card and kinds == PLAYABLE:
        return action.card
    clear_record(context)
    context.side = side if action.pool else side ^ action.for_enemy
    for row in action.pool, action.selector, tables.any_card:
        if tables.selectors[row].zone:
            find(world, tables, context, row, found)
            card = _any_fitting(world, tables, side, found, kinds)
            if card:
                return card
    return 0


@kernel.inner
def _make_all_anew(world: World, tables: Tables, side: int) -> None:
    for place in range(world.players[side].hand_size):
        held, maker = world.players[side].hand[place], world.player_extras[side].hand[place].maker
        if not held.card:
            held.card = _make_anew(world, tables, side, maker, PLAYABLE)
    for index in range(world.entity_count):
        secret = world.entities[index]
        if _is_secret_of(secret, side) and not secret.card:
            secret.card = _make_anew(world, tables, side, world.extras[index].maker, Kind.SECRET)
            set_stats(world, index, tables.cards[secret.card].printed)


@kernel.inner
def deal_hidden(world: World, tables: Tables, seat: int, seed: U64) -> None:
    """Deal anew all that a seat can't see, from the seed and from what that seat knows alone."""
    world.generator = pcg_seeded(seed, RANDOM_STREAM)
    if world.extended:
        _forget_made(world, 1 - seat)
    for side in range(2):
        _deal_anew(world, tables, side, side != seat)
    if world.extended:
        _make_all_anew(world, tables, 1 - seat)
    choice = world.choice
    if choice.kind == Choosing.DISCOVERY and world.active != seat:
        for option in range(deal_options(world, tables), choice.count):
            maker = world.offers[0].action
            choice.options[option] = _make_anew(world, tables, 1 - seat, maker, PLAYABLE)
        for option in range(choice.count, MAX_OPTIONS):
            choice.options[option] = 0
