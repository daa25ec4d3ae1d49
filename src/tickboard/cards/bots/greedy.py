"""The bots. Greedy plans on a resampled copy, so it can't use what its seat doesn't see."""

from tickboard.cards.engine.card import Feature, Keyword, Kind, Tables
from tickboard.cards.engine.chance import deal_hidden
from tickboard.cards.engine.kernels import OUTCOMES
from tickboard.cards.engine.moves import (
    END_TURN,
    FIRST_MULLIGAN,
    FIRST_PLAY,
    MOVES,
    Moves,
    list_moves,
    split_play,
)
from tickboard.cards.engine.queue import Engine, Op, Work
from tickboard.cards.engine.resolver import begin, resolve
from tickboard.cards.engine.world import WORLD, Entity, Result, World, keywords_of
from tickboard.core.intrinsics import popcount
from tickboard.core.kernel import kernel
from tickboard.core.memory import copy_record, scratch
from tickboard.core.pcg import mix
from tickboard.core.records import U64, i64, u64

_DEAREST_KEPT = 3

# What things are worth. A point of a healthy hero's Health is 4.
_WIN = 2**40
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
_NEW_OPTION = 16


@kernel.inline
def _minion_worth(tables: Tables, minion: Entity) -> int:
    attack = max(0, minion.lasting.attack + minion.aura.attack)
    passing = minion.enchanted.attack - minion.lasting.attack
    worth = _MINION + _STAT_POINT * (attack + minion.health) + _PASSING_ATTACK * passing
    worth += _KEYWORD * i64(popcount(keywords_of(minion) & ~(Keyword.CHARGE | Keyword.RUSH)))
    has_ability = tables.cards[minion.card].features != 0 and not minion.silenced
    worth += _ABILITY * has_ability
    return worth - _PASSING_ATTACK * attack * minion.frozen


@kernel.inner
def _advantage(world: World, tables: Tables, seat: int) -> int:
    if world.result != Result.ONGOING:
        return _WIN * (2 * OUTCOMES[world.result][seat] - 1)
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
def _mulligan(world: World, tables: Tables) -> int:
    player, set_aside = world.players[world.active], 0
    for place in range(player.hand_size):
        set_aside |= (tables.cards[player.hand[place].card].cost > _DEAREST_KEPT) << place
    return FIRST_MULLIGAN + set_aside


@kernel.inner
def _is_worth_trying(world: World, tables: Tables, action: int) -> bool:
    """Where a minion goes matters only to cards that look at their neighbours."""
    if action < FIRST_PLAY:
        return action != END_TURN
    player = world.players[world.active]
    place, position, _ = split_play(action)
    features = tables.cards[player.hand[place].card].features
    for neighbour in range(player.board_size):
        features |= tables.cards[world.entities[player.board[neighbour]].card].features
    return position == 0 or features & Feature.ADJACENCY != 0


@kernel.inline
def _has_more_options(trial: World, tables: Tables, moves: Moves) -> bool:
    later = scratch(MOVES)
    list_moves(trial, tables, later)
    return bool(later.count >= moves.count)  # one was just used up


@kernel.inner
def greedy_action(world: World, tables: Tables, work: Work, seed: U64) -> tuple[int, int]:
    """The action that most improves the position at once, and the steps spent on finding it."""
    if world.turn == 0:
        return _mulligan(world, tables), 0
    seat, moves, guess, trial = world.active, scratch(MOVES), scratch(WORLD), scratch(WORLD)
    list_moves(world, tables, moves)
    if moves.count == 1:
        return END_TURN, 0
    copy_record(guess, world)
    deal_hidden(guess, tables, seat, mix(seed, world.ticks))
    engine = Engine(trial, tables, work, work.progress)
    best, best_worth, steps = END_TURN, _advantage(guess, tables, seat), 0
    for number in range(moves.count):
        action = moves.actions[number]
        if not _is_worth_trying(guess, tables, action):
            continue
        copy_record(trial, guess)
        begin(engine, Op.MOVE, action)
        resolve(engine)
        steps += engine.progress.steps
        worth = _advantage(trial, tables, seat)
        gained_mana = trial.players[seat].mana > guess.players[seat].mana
        if gained_mana and _has_more_options(trial, tables, moves):
            worth += _NEW_OPTION
        if worth > best_worth:
            best, best_worth = action, worth
    return best, steps


@kernel.inline
def random_action(world: World, tables: Tables, seed: U64) -> int:
    """Any legal action, with equal chance."""
    moves = scratch(MOVES)
    list_moves(world, tables, moves)
    chance = i64(mix(seed, world.ticks) >> u64(32))
    return i64(moves.actions[chance * moves.count >> 32])
