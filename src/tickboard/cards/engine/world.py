"""The state: entities, zones, order of play, stats and the aura snapshot.

Entities lie in order of play, so a set of them is a bit mask whose lowest bit is the oldest. One
that leaves play keeps its place until `compact` finds that nothing refers to it any more.
"""

from enum import IntEnum
from typing import Annotated

from tickboard.cards.engine.card import (
    BORROWED,
    MAX_AURAS_A_CARD,
    MAX_OPTIONS,
    Keyword,
    Kind,
    Stats,
)
from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import clear_record, copy_record
from tickboard.core.pcg import pcg_advance, pcg_output
from tickboard.core.records import I16, I32, I64, U8, U16, U32, U64, Array, layout, u64

HERO_HEALTH = 30
DECK_SIZE = 30
MAX_BOARD = 7
MAX_HAND = 10
MAX_MANA = 10
MAX_SECRETS = 5
MAX_DECK = 60
LAST_TURN = 89
MAX_STAT = 1_000_000
MAX_ENTITIES = 63
MAX_GRANTS = 128
MAX_GRAVEYARD = 30
MAX_OFFERS = 16
MAX_COST_CHANGE = 1_000
MAX_OTHER_AURAS = 2 * MAX_BOARD * MAX_AURAS_A_CARD

NOBODY = 0
FIRST_HERO = 1
HEROES = 0b11 << FIRST_HERO
RANDOM_STREAM = u64(6)


class Result(IntEnum):
    ONGOING = 0
    P1 = 1
    P2 = 2
    DRAW = 3


class Ending(IntEnum):
    NONE = 0
    HERO_DIED = 1
    TURN_LIMIT = 2
    RESOLUTION_LIMIT = 3


class Choosing(IntEnum):
    NOTHING = 0
    CARD_OPTION = 1
    POWER_OPTION = 2
    DISCOVERY = 3


class Entity:
    """Enchantments expire only as a turn ends, so a running total for each turn stands for them."""

    enchanted: Stats
    lasting: Stats
    """What `enchanted` goes back to when the turn ends."""
    aura: Stats
    """This entity's share of the Health/Attack snapshot."""
    health: I32
    card: U16
    kind: U8
    side: U8
    silenced: U8
    frozen: U8
    pending_destroy: U8
    just_arrived: U8
    attacks: U8
    newcomer: U8
    """It entered play during this Sequence."""
    former_side: U8
    """Its side when this Sequence began."""
    dead: U8
    slot: U8
    """Where a dead minion stood."""


class Grant:
    """A trigger that an enchantment gave. In order of play it follows the entity `after`."""

    trigger: U16
    holder: U8
    after: U8
    terms: U8
    """How many more ends of turns it lasts to, or 0 for all; and `GIVEN_BY_P2`."""


GIVEN_BY_P2 = 4
TURNS_LEFT = GIVEN_BY_P2 - 1


class ActiveAura:
    aura: U16
    side: U8


class HandCard:
    card: U16
    cost_change: I16
    public: U8
    """Both players saw it go to the hand."""


class Player:
    armor: I32
    fatigue: I32
    crystals: I16
    mana: I16
    temporary_mana: I16
    overload: I16
    locked: I16
    power: U16
    power_used: U8
    combo: U8
    weapon: U8
    board_size: U8
    hand_size: U8
    deck_size: U8
    board: Annotated[Array[U8], MAX_BOARD]
    hand: Annotated[Array[HandCard], MAX_HAND]
    deck: Annotated[Array[U16], MAX_DECK]
    """The top card is the last."""


class EntityExtra:
    later: Stats
    """What the entity's `lasting` goes back to when the turn ends."""
    maker: U16


class HandExtra:
    bonus: Stats
    maker: U16
    """The action that made it unseen, if it is not one of the deck's cards."""


class PlayerExtra:
    cards_played: I32
    minions_played: I32
    spells_played: I32
    first_power: U16
    """It gives the player's class."""
    power_cost_change: I16
    graveyard_size: U8
    graveyard: Annotated[Array[U16], MAX_GRAVEYARD]
    """The minions that died this turn."""
    hand: Annotated[Array[HandExtra], MAX_HAND]


class Offer:
    """A Discover that waits for its Sequence to end."""

    action: U16
    side: U8


class Choice:
    """What the active player must answer before anything else. A Discover is the first offer's."""

    kind: U8
    count: U8
    place: U8
    position: U8
    card: U16
    """The card that asks."""
    options: Annotated[Array[U16], MAX_OPTIONS]


class World:
    generator: U64
    in_play: I64
    turn: U8
    """0 during the mulligan."""
    active: U8
    starter: U8
    result: U8
    ending: U8
    entity_count: U8
    grant_count: U8
    aura_count: U8
    players: Annotated[Array[Player], 2]
    entities: Annotated[Array[Entity], MAX_ENTITIES]
    grants: Annotated[Array[Grant], MAX_GRANTS]
    auras: Annotated[Array[ActiveAura], MAX_OTHER_AURAS]
    """The Other snapshot."""
    # These decide something, and are hashed, only in an extended game: one whose cards can read
    # them. So any other has the hashes that it had before they were added.
    extended: U8
    offer_count: U8
    choice: Choice
    offers: Annotated[Array[Offer], MAX_OFFERS]
    player_extras: Annotated[Array[PlayerExtra], 2]
    extras: Annotated[Array[EntityExtra], MAX_ENTITIES]
    # The rest decides nothing, and is not hashed.
    ticks: U32
    last_id: U32
    ids: Annotated[Array[U32], MAX_ENTITIES]


WORLD = layout(World)
OFFSETS: dict[str, int] = {name: field[1] for name, field in (WORLD.fields or {}).items()}
HASHED_BYTES = OFFSETS["extended"], OFFSETS["ticks"]
"""By whether the game is extended."""


@kernel.inline
def bounded(value: int) -> int:
    return max(-MAX_STAT, min(value, MAX_STAT))


@kernel.inline
def is_in_play(world: World, index: int) -> bool:
    return world.in_play >> index & 1 != 0


@kernel.inline
def max_health(entity: Entity) -> int:
    return entity.enchanted.health + entity.aura.health


@kernel.inline
def is_dying(entity: Entity) -> bool:
    return entity.health <= 0 or entity.pending_destroy != 0


@kernel.inline
def refit_health(entity: Entity, former_max: int) -> None:
    """Let current Health follow a change of the maximum."""
    new_max = max_health(entity)
    entity.health = min(entity.health + max(0, new_max - former_max), new_max)


@kernel.inline
def _wielded(world: World, entity: Entity) -> Entity:
    """A hero's weapon on its own turn. For all others, nobody, whose stats are zero."""
    wields = entity.kind == Kind.HERO and entity.side == world.active
    return world.entities[world.players[entity.side].weapon if wields else NOBODY]


@kernel.inline
def attack_of(world: World, entity: Entity) -> int:
    weapon = _wielded(world, entity)
    from_weapon = max(0, weapon.enchanted.attack + weapon.aura.attack)
    return max(0, entity.enchanted.attack + entity.aura.attack + from_weapon)


@kernel.inline
def keywords_of(entity: Entity) -> int:
    return entity.enchanted.keywords | entity.aura.keywords


@kernel.inline
def fighting_keywords(world: World, entity: Entity) -> int:
    return keywords_of(entity) | keywords_of(_wielded(world, entity))


@kernel.inline
def is_asleep(entity: Entity) -> bool:
    wakes = Keyword.CHARGE | Keyword.RUSH | BORROWED
    return entity.just_arrived != 0 and not keywords_of(entity) & wakes


@kernel.inline
def lose_keywords(world: World, index: int, keywords: int) -> None:
    world.entities[index].enchanted.keywords &= ~keywords
    world.entities[index].lasting.keywords &= ~keywords
    world.extras[index].later.keywords &= ~keywords


@kernel.inline
def set_stats(world: World, index: int, stats: Stats) -> None:
    """In place of all enchantments."""
    copy_record(world.entities[index].enchanted, stats)
    copy_record(world.entities[index].lasting, stats)
    copy_record(world.extras[index].later, stats)


@kernel.inline
def bounded_cost(change: int) -> int:
    return max(-MAX_COST_CHANGE, min(change, MAX_COST_CHANGE))


@kernel.inner
def position_of(player: Player, index: int) -> int:
    """Where a minion that is on this player's board stands."""
    position = 0
    while player.board[position] != index:
        position += 1
    return position


@kernel.inner
def put_on_board(player: Player, index: int, position: int) -> None:
    moving = index
    while position <= player.board_size:
        player.board[position], moving = moving, player.board[position]
        position += 1
    player.board_size += 1


@kernel.inner
def leave_play(world: World, index: int) -> None:
    """Take an entity out of its zone. A minion notes its slot."""
    entity = world.entities[index]
    player = world.players[entity.side]
    world.in_play &= ~(1 << index)
    if player.weapon == index:
        player.weapon = NOBODY
    if entity.kind == Kind.MINION:
        entity.slot = position = position_of(player, index)
        player.board_size -= 1
        while position < player.board_size:
            player.board[position] = player.board[position + 1]
            position += 1
        player.board[position] = NOBODY


@kernel.inner
def has_room_for_secret(world: World, side: int, card: int) -> bool:
    secrets = 0
    for index in range(world.entity_count):
        entity = world.entities[index]
        if entity.kind == Kind.SECRET and entity.side == side and is_in_play(world, index):
            secrets += MAX_SECRETS if entity.card == card else 1
    return secrets < MAX_SECRETS


@kernel.inner
def add_to_hand(player: Player, card: int, cost_change: int, public: bool) -> bool:
    if player.hand_size == MAX_HAND:
        return False
    held = player.hand[player.hand_size]
    held.card, held.cost_change, held.public = card, cost_change, public
    player.hand_size += 1
    return True


@kernel.inner
def take_from_hand(world: World, side: int, position: int) -> int:
    player, extras = world.players[side], world.player_extras[side].hand
    card = player.hand[position].card
    player.hand_size -= 1
    while position < player.hand_size:
        copy_record(player.hand[position], player.hand[position + 1])
        copy_record(extras[position], extras[position + 1])
        position += 1
    clear_record(player.hand[position])
    clear_record(extras[position])
    return card


@kernel.inner
def take_from_deck(player: Player, depth: int) -> int:
    """Remove the card that has `depth` others above it."""
    player.deck_size -= 1
    position = player.deck_size - depth
    card = player.deck[position]
    while position < player.deck_size:
        player.deck[position] = player.deck[position + 1]
        position += 1
    player.deck[position] = 0
    return card


@kernel.inline
def random_below(world: World, bound: int) -> int:
    bits = pcg_output(world.generator)
    world.generator = pcg_advance(world.generator, RANDOM_STREAM)
    return bits * bound >> 32
