"""The bot that plans a whole turn, by beam search on a resampled copy.

It first looks for a way to win at once. Failing that, it judges each way to play the turn by what
is left after the opponent's best attacks. It plans anew before every action.
"""

from typing import Annotated

from tickboard.cards.bots.judging import WIN, advantage, is_worth_trying, mulligan, take
from tickboard.cards.engine.aura import aura_total
from tickboard.cards.engine.card import AuraKind, Keyword, Kind, Tables
from tickboard.cards.engine.chance import deal_hidden
from tickboard.cards.engine.kernels import setup_in, world_in
from tickboard.cards.engine.moves import (
    END_TURN,
    ENEMY_HERO,
    FIRST_ATTACK,
    FIRST_PLAY,
    MOVES,
    character_at,
    list_moves,
    split_attack,
)
from tickboard.cards.engine.queue import WORK, Work
from tickboard.cards.engine.world import (
    FIRST_HERO,
    WORLD,
    Result,
    World,
    attack_of,
    fighting_keywords,
    is_asleep,
)
from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import copy_record, scratch
from tickboard.core.pcg import mix
from tickboard.core.records import I32, I64, U64, Array, Bytes, i64, layout, u64

_PLAN_WIDTH = 4
_LETHAL_WIDTH = 16
_LONGEST_PLAN = 24
_MOST_STEPS = 400_000
_REACH_PER_MANA = 3
"""It looks for a win if the enemy's Health is within its attacks, and so much for each mana."""
_FREE_REACH = 8
_UNSPENT_MANA = 8
_CRYSTAL = 14
_LOSS = 2_000
"""A loss to the opponent's attacks is likely, not sure, so such plans still compare."""


class _Line:
    """Where a plan has led."""

    world: World
    rank: I64
    signature: U64
    first: I32


class _Beam:
    count: I32
    lines: Annotated[Array[_Line], _LETHAL_WIDTH]


class _Search:
    seat: I32
    for_lethal: I32
    steps: I64
    best: I32
    best_worth: I64
    beams: Annotated[Array[_Beam], 2]


_SEARCH = layout(_Search)


@kernel.inner
def _shortfall(world: World, seat: int) -> int:
    """The enemy's Health, Armor and Taunts, less the attacks that are left."""
    lacking = world.entities[FIRST_HERO + 1 - seat].health + world.players[1 - seat].armor
    for index in range(FIRST_HERO, world.entity_count):
        entity = world.entities[index]
        keywords = fighting_keywords(world, entity)
        if entity.side != seat:
            if keywords & Keyword.TAUNT:
                lacking += entity.health + (2 if keywords & Keyword.DIVINE_SHIELD else 1)
        elif entity.kind & (Kind.HERO | Kind.MINION) and not (entity.frozen or is_asleep(entity)):
            attacks = (2 if keywords & Keyword.WINDFURY else 1) - entity.attacks
            is_able = not keywords & Keyword.CANT_ATTACK
            lacking -= attack_of(world, entity) * max(0, attacks) * is_able
    return lacking


@kernel.inner
def _rank(world: World, tables: Tables, search: _Search) -> int:
    """How promising a turn is that may go on."""
    player, worth = world.players[search.seat], advantage(world, tables, search.seat)
    if not search.for_lethal:
        return worth + _UNSPENT_MANA * player.mana
    boost = aura_total(world, tables, AuraKind.SPELL_DAMAGE, search.seat, Kind.SPELL)
    promise = player.mana + player.hand_size + 2 * boost - _shortfall(world, search.seat)
    return 64 * promise + worth


@kernel.inner
def _signature(world: World) -> U64:
    """The same for positions that differ only in the order of what led to them."""
    player = world.players[world.active]
    total = mix(player.mana + 16 * player.power_used + 32 * world.grant_count, player.armor)
    for index in range(world.entity_count):
        entity = world.entities[index]
        state = entity.card + (entity.attacks + 4 * entity.frozen + 8 * entity.side << 16)
        stats = (entity.health << 42) + (entity.enchanted.attack << 20) + entity.enchanted.keywords
        total += mix(u64(state), u64(stats))
    for place in range(player.hand_size):
        total += mix(u64(player.hand[place].card), u64(-1))
    return total


@kernel.inner
def _offer(world: World, tables: Tables, search: _Search, beam: _Beam, first: int) -> None:
    """Keep a line if it is among the best. One that ends the game is judged at once."""
    if world.result != Result.ONGOING:
        worth = advantage(world, tables, search.seat)
        if worth > search.best_worth:
            search.best, search.best_worth = first, worth
        return
    rank, signature, weakest = _rank(world, tables, search), _signature(world), 0
    for number in range(beam.count):
        if beam.lines[number].signature == signature:
            return
        if beam.lines[number].rank < beam.lines[weakest].rank:
            weakest = number
    if beam.count < (_LETHAL_WIDTH if search.for_lethal else _PLAN_WIDTH):
        weakest = beam.count
        beam.count += 1
    elif rank <= beam.lines[weakest].rank:
        return
    line = beam.lines[weakest]
    copy_record(line.world, world)
    line.rank, line.signature, line.first = rank, signature, first


@kernel.inner
def _settle(world: World, tables: Tables, work: Work, search: _Search) -> None:
    """Take the first option of any choices that are open."""
    moves = scratch(MOVES)
    while world.choice.count and search.steps < _MOST_STEPS:
        list_moves(world, tables, moves)
        search.steps += take(world, tables, work, moves.actions[0])


@kernel.inner
def _extend(line: _Line, tables: Tables, work: Work, search: _Search, beam: _Beam) -> None:
    """Offer each next action of a line, and a card that asks with each of its options."""
    moves, answers, trial, answered = scratch(MOVES), scratch(MOVES), scratch(WORLD), scratch(WORLD)
    list_moves(line.world, tables, moves)
    for number in range(moves.count):
        action = moves.actions[number]
        if search.steps > _MOST_STEPS or not is_worth_trying(line.world, tables, action):
            continue
        first = line.first if line.first != END_TURN else action
        copy_record(trial, line.world)
        search.steps += take(trial, tables, work, action)
        if not trial.choice.count:
            _offer(trial, tables, search, beam, first)
            continue
        list_moves(trial, tables, answers)
        for answer in range(answers.count):
            copy_record(answered, trial)
            search.steps += take(answered, tables, work, answers.actions[answer])
            _settle(answered, tables, work, search)
            _offer(answered, tables, search, beam, first)


@kernel.inner
def _attack_greedily(world: World, tables: Tables, work: Work, search: _Search) -> None:
    """The active player's attackers in turn, each at the target that gains the most."""
    moves, trial, seat = scratch(MOVES), scratch(WORLD), world.active
    goes_for_hero = _shortfall(world, seat) <= 0
    while search.steps < _MOST_STEPS:
        list_moves(world, tables, moves)
        best, best_worth, chosen = END_TURN, -4 * WIN, 0
        for number in range(moves.count):
            action = moves.actions[number]
            attacker, target = split_attack(action)
            if FIRST_ATTACK <= action < FIRST_PLAY and (not chosen or attacker == chosen):
                copy_record(trial, world)
                search.steps += take(trial, tables, work, action)
                worth = advantage(trial, tables, seat) + WIN * (
                    goes_for_hero and target == ENEMY_HERO
                )
                chosen = attacker
                if worth > best_worth:
                    best, best_worth = action, worth
        if best == END_TURN:
            return
        if best_worth >= advantage(world, tables, seat):
            search.steps += take(world, tables, work, best)
        else:
            world.entities[character_at(world, chosen)].attacks = 2  # it stays at home


@kernel.inner
def _judge(line: _Line, tables: Tables, work: Work, search: _Search) -> None:
    """What a line is worth if the turn ends there."""
    world, seat = scratch(WORLD), search.seat
    copy_record(world, line.world)
    search.steps += take(world, tables, work, END_TURN)
    _settle(world, tables, work, search)
    before = advantage(world, tables, seat)
    if world.result == Result.ONGOING:
        _attack_greedily(world, tables, work, search)
        after = advantage(world, tables, seat)
        before += after if abs(after) < WIN else before - _LOSS * (after < 0)
        before += 2 * _CRYSTAL * (world.players[seat].crystals - world.players[1 - seat].crystals)
    if before > search.best_worth:
        search.best, search.best_worth = line.first, before


@kernel.inner
def _plan(root: World, tables: Tables, work: Work, search: _Search) -> None:
    beam = search.beams[0]
    copy_record(beam.lines[0].world, root)
    beam.count, beam.lines[0].first = 1, END_TURN
    for depth in range(_LONGEST_PLAN):
        beam, deeper = search.beams[depth & 1], search.beams[1 - (depth & 1)]
        deeper.count = 0
        for number in range(beam.count):
            line = beam.lines[number]
            if not (search.for_lethal or line.world.choice.count):
                _judge(line, tables, work, search)
            _extend(line, tables, work, search, deeper)
        if search.best_worth >= WIN or not deeper.count or search.steps > _MOST_STEPS:
            return


# Self-play calls this from Python. Compiled into its loop, it takes LLVM many minutes.
@kernel
def planned_action(state: Bytes, setup: Bytes, seed: U64) -> int:
    """The first action of the best plan."""
    world, tables, work = world_in(state), setup_in(setup).tables, scratch(WORK)
    if world.turn == 0:
        return mulligan(world, tables)
    moves, guess, search, seat = scratch(MOVES), scratch(WORLD), scratch(_SEARCH), world.active
    list_moves(world, tables, moves)
    search.seat, search.steps, search.best, search.best_worth = seat, 0, moves.actions[0], -4 * WIN
    if moves.count > 1:
        copy_record(guess, world)
        deal_hidden(guess, tables, seat, mix(seed, world.ticks))
        reach = _FREE_REACH + _REACH_PER_MANA * world.players[seat].mana
        for for_lethal in range(1 if _shortfall(guess, seat) <= reach else 0, -1, -1):
            if search.best_worth < WIN:
                search.for_lethal = for_lethal
                _plan(guess, tables, work, search)
    return i64(search.best)
