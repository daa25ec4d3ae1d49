"""What one seat may see, as numbers. Views are built from this too."""

from typing import Annotated

from tickboard.cards.engine.aura import aura_total, cost_of
from tickboard.cards.engine.card import MAX_OPTIONS, AuraKind, Keyword, Kind, Tables
from tickboard.cards.engine.world import (
    FIRST_HERO,
    MAX_BOARD,
    MAX_HAND,
    MAX_SECRETS,
    Choosing,
    World,
    attack_of,
    is_asleep,
    keywords_of,
    max_health,
)
from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import clear_record
from tickboard.core.records import I32, Array, layout

_KEYWORDS = Keyword.ELUSIVE.bit_length()
"""The observation has no room for those that come after."""


class SeenEntity:
    card: I32
    attack: I32
    health: I32
    max_health: I32
    attacks: I32
    asleep: I32
    frozen: I32
    silenced: I32
    granted: I32
    order: I32
    keywords: Annotated[Array[I32], _KEYWORDS]


class SeenWeapon:
    """A `SeenEntity`. No weapon attacks, sleeps, freezes or is silenced, so a choice is there."""

    card: I32
    attack: I32
    health: I32
    max_health: I32
    options: Annotated[Array[I32], MAX_OPTIONS]
    granted: I32
    order: I32
    keywords: Annotated[Array[I32], _KEYWORDS]


class SeenPlayer:
    armor: I32
    mana: I32
    crystals: I32
    locked: I32
    overload: I32
    fatigue: I32
    spell_damage: I32
    combo: I32
    power: I32
    power_cost: I32
    power_used: I32
    hand_size: I32
    deck_size: I32
    secret_count: I32
    board_size: I32
    hero: SeenEntity
    weapon: SeenWeapon
    board: Annotated[Array[SeenEntity], MAX_BOARD]


class Observation:
    turn: I32
    is_active: I32
    went_first: I32
    hand: Annotated[Array[I32], MAX_HAND]
    costs: Annotated[Array[I32], MAX_HAND]
    secrets: Annotated[Array[I32], MAX_SECRETS]
    players: Annotated[Array[SeenPlayer], 2]
    """The seat's own side, then the enemy's."""


OBSERVATION = layout(Observation)
OBSERVATION_SIZE = OBSERVATION.itemsize // 4


@kernel.inner
def _see_stats(world: World, index: int, seen: SeenEntity | SeenWeapon) -> None:
    entity = world.entities[index]
    seen.card, seen.order, seen.max_health = entity.card, index, max_health(entity)
    seen.attack, seen.health = attack_of(world, entity), entity.health
    keywords = keywords_of(entity)
    for bit in range(_KEYWORDS):
        seen.keywords[bit] = keywords >> bit & 1
    for number in range(world.grant_count):
        seen.granted += world.grants[number].holder == index


@kernel.inner
def _see_entity(world: World, index: int, seen: SeenEntity) -> None:
    entity = world.entities[index]
    _see_stats(world, index, seen)
    seen.attacks, seen.asleep = entity.attacks, is_asleep(entity)
    seen.frozen, seen.silenced = entity.frozen, entity.silenced


@kernel.inline
def _see_choice(world: World, is_own: bool, seen: SeenWeapon) -> None:
    """Each option is a card: the one that it would add or, failing that, the one that asks."""
    choice = world.choice
    for option in range(choice.count):
        is_shown = is_own and choice.kind == Choosing.DISCOVERY
        seen.options[option] = choice.options[option] if is_shown else choice.card


@kernel.inline
def _see_player(world: World, tables: Tables, side: int, seen: SeenPlayer) -> None:
    player = world.players[side]
    seen.armor, seen.fatigue, seen.combo = player.armor, player.fatigue, player.combo
    seen.mana, seen.crystals = player.mana, player.crystals
    seen.locked, seen.overload = player.locked, player.overload
    seen.spell_damage = aura_total(world, tables, AuraKind.SPELL_DAMAGE, side, Kind.SPELL)
    seen.power, seen.power_used = player.power, player.power_used
    change = world.player_extras[side].power_cost_change
    seen.power_cost = cost_of(world, tables, side, player.power, change)
    seen.hand_size, seen.deck_size = player.hand_size, player.deck_size
    seen.board_size = player.board_size
    _see_entity(world, FIRST_HERO + side, seen.hero)
    _see_stats(world, player.weapon, seen.weapon)
    for position in range(player.board_size):
        _see_entity(world, player.board[position], seen.board[position])


@kernel.inline
def see(world: World, tables: Tables, seat: int, seen: Observation) -> None:
    clear_record(seen)
    seen.turn = world.turn
    seen.is_active, seen.went_first = world.active == seat, world.starter == seat
    for side in range(2):
        _see_player(world, tables, side, seen.players[side ^ seat])
    _see_choice(world, world.active == seat, seen.players[world.active ^ seat].weapon)
    player = world.players[seat]
    for place in range(player.hand_size):
        held = player.hand[place]
        seen.hand[place] = held.card
        seen.costs[place] = cost_of(world, tables, seat, held.card, held.cost_change)
    for index in range(world.entity_count):
        entity = world.entities[index]
        if entity.kind == Kind.SECRET:
            owner = seen.players[entity.side ^ seat]
            if entity.side == seat:
                seen.secrets[owner.secret_count] = entity.card
            owner.secret_count += 1
