"""Shuffling and dealing: at the start, at the mulligan, and anew for search."""

from typing import Annotated

from tickboard.cards.engine.card import Kind, Tables
from tickboard.cards.engine.moves import OPENING_HANDS
from tickboard.cards.engine.world import (
    MAX_DECK,
    MAX_HAND,
    MAX_SECRETS,
    RANDOM_STREAM,
    Entity,
    Player,
    World,
    add_to_hand,
    random_below,
    take_from_deck,
)
from tickboard.core.kernel import kernel
from tickboard.core.memory import copy_record, scratch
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
            copy_record(secret.lasting, tables.cards[card].printed)
            copy_record(secret.enchanted, secret.lasting)
            return


@kernel.inner
def _deal_anew(world: World, tables: Tables, side: int, is_opponent: bool) -> None:
    player, unseen = world.players[side], scratch(_UNSEEN)
    hand_size = player.hand_size if is_opponent else 0
    entity_count = world.entity_count if is_opponent else 0
    unseen.count = 0
    for position in range(player.deck_size):
        _put(unseen, player.deck[position])
    for place in range(hand_size):
        if not player.hand[place].public:
            _put(unseen, player.hand[place].card)
    for index in range(entity_count):
        if _is_secret_of(world.entities[index], side):
            _put(unseen, world.entities[index].card)
    _shuffle(world, unseen.cards, unseen.count)
    for index in range(entity_count):
        if _is_secret_of(world.entities[index], side):
            _deal_secret(world, tables, unseen, index)
            # Taking the first that fits has left the cards ahead of it short of Secrets.
            _shuffle(world, unseen.cards, unseen.count)
    for place in range(hand_size):
        if not player.hand[place].public:
            player.hand[place].card = _take(unseen, unseen.count - 1)
    for position in range(player.deck_size):
        player.deck[position] = unseen.cards[position]


@kernel.inner
def deal_hidden(world: World, tables: Tables, seat: int, seed: U64) -> None:
    """Deal anew all that a seat can't see, from the seed and from what that seat knows alone."""
    world.generator = pcg_seeded(seed, RANDOM_STREAM)
    for side in range(2):
        _deal_anew(world, tables, side, side != seat)
