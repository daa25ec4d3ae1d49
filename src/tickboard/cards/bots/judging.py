"""What the bots make of a position."""

from tickboard.cards.engine.card import BORROWED, Feature, Keyword, Kind, Tables
from tickboard.cards.engine.kernels import OUTCOMES
from tickboard.cards.engine.moves import (
    END_TURN,
    FIRST_CHOICE,
    FIRST_MULLIGAN,
    FIRST_PLAY,
    split_play,
)
from tickboard.cards.engine.queue import Engine, Op, Work
from tickboard.cards.engine.resolver import begin, resolve
from tickboard.cards.engine.world import Entity, Result, World, keywords_of
from tickboard.core.intrinsics import popcount
from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.records import i64

_DEAREST_KEPT = 3

# What things are worth. A point of a healthy hero's Health is 4.
WIN = 2**40
_HERO_POINT = 4
_DANGER_ZONE = 12  # each point of Health below this counts three times
_MINION = 8
_STAT_POINT = 8
_PASSING_ATTACK = 3
_KEYWORD = 6
_ABILITY = 8
_WEAPON_POINT = 3
_SECRET = 28
_CARD_IN_HAND = 12
_NO_ASSET = (
    Keyword.CHARGE | Keyword.RUSH | Keyword.CANT_ATTACK | Keyword.CANT_ATTACK_HEROES | BORROWED
)


@kernel.inline
def _minion_worth(tables: Tables, minion: Entity) -> int:
    attack = max(0, minion.lasting.attack + minion.aura.attack)
    passing = minion.enchanted.attack - minion.lasting.attack
    worth = _MINION + _STAT_POINT * (attack + minion.health) + _PASSING_ATTACK * passing
    worth += _KEYWORD * i64(popcount(keywords_of(minion) & ~_NO_ASSET))
    has_ability = tables.cards[minion.card].features != 0 and not minion.silenced
    worth += _ABILITY * has_ability
    return worth - _PASSING_ATTACK * attack * minion.frozen


@kernel.inner
def advantage(world: World, tables: Tables, seat: int) -> int:
    if world.result != Result.ONGOING:
        return WIN * (2 * OUTCOMES[world.result][seat] - 1)
    total = 0
    for index in range(world.entity_count):
        entity, worth = world.entities[index], 0
        if entity.kind == Kind.MINION:
            worth = _minion_worth(tables, entity)
        elif entity.kind == Kind.HERO:
            player = world.players[entity.side]
            life = entity.health + player.armor
            worth = _HERO_POINT * (life + 2 * min(life, _DANGER_ZONE))
            worth += _CARD_IN_HAND * player.hand_size + _PASSING_ATTACK * entity.enchanted.attack
        elif entity.kind == Kind.WEAPON:
            worth = _WEAPON_POINT * entity.enchanted.attack * entity.health
        elif entity.kind == Kind.SECRET:
            worth = _SECRET
        total += worth if entity.side == seat else -worth
    for number in range(world.grant_count):
        total += _ABILITY if world.entities[world.grants[number].holder].side == seat else -_ABILITY
    return total


@kernel.inline
def mulligan(world: World, tables: Tables) -> int:
    player, set_aside = world.players[world.active], 0
    for place in range(player.hand_size):
        set_aside |= (tables.cards[player.hand[place].card].cost > _DEAREST_KEPT) << place
    return FIRST_MULLIGAN + set_aside


@kernel.inner
def is_worth_trying(world: World, tables: Tables, action: int) -> bool:
    """Where a minion goes matters only to cards that look at their neighbours."""
    if not FIRST_PLAY <= action < FIRST_CHOICE:
        return action != END_TURN
    player = world.players[world.active]
    place, position, _ = split_play(action)
    features = tables.cards[player.hand[place].card].features
    for neighbour in range(player.board_size):
        features |= tables.cards[world.entities[player.board[neighbour]].card].features
    return position == 0 or features & Feature.ADJACENCY != 0


@kernel.inner
def take(world: World, tables: Tables, work: Work, action: int) -> int:
    """Take a legal action. Returns the steps that it cost."""
    engine = Engine(world, tables, work, work.progress)
    begin(engine, Op.MOVE, action)
    resolve(engine)
    return work.progress.steps
