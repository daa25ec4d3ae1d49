"""What a player may do: how actions are numbered, and which are legal.

A *slot* names a character as the acting player sees it: 0 is none, then their own hero and
minions, then the enemy's. The `_options` routines give a bit for each slot that an action may aim
at, or a `Refusal`, which is negative.
"""

from enum import IntEnum
from typing import Annotated

from tickboard.cards.engine.aura import aura_total
from tickboard.cards.engine.card import SPELLS, AuraKind, CardRow, Keyword, Kind, Tables
from tickboard.cards.engine.queue import TASK, Task
from tickboard.cards.engine.select import holds, select
from tickboard.cards.engine.world import (
    FIRST_HERO,
    MAX_BOARD,
    MAX_HAND,
    MAX_SECRETS,
    NOBODY,
    Result,
    World,
    attack_of,
    fighting_keywords,
    is_asleep,
    keywords_of,
)
from tickboard.core.intrinsics import trailing_zeros
from tickboard.core.kernel import kernel
from tickboard.core.memory import clear_record, scratch
from tickboard.core.records import I16, I32, Array, layout

OPENING_HANDS = (3, 4)
SIDE_SLOTS = 1 + MAX_BOARD
OWN_HERO = 1
ENEMY_HERO = OWN_HERO + SIDE_SLOTS
SLOTS = ENEMY_HERO + SIDE_SLOTS

END_TURN = 0
FIRST_MULLIGAN = 1  # + a bit for each card to set aside
FIRST_POWER = FIRST_MULLIGAN + 2 ** max(OPENING_HANDS)  # + slot
FIRST_ATTACK = FIRST_POWER + SLOTS  # + attacker * SIDE_SLOTS + target; 0 is the hero
FIRST_PLAY = FIRST_ATTACK + SIDE_SLOTS**2  # + (hand * MAX_BOARD + position) * SLOTS + slot
NUM_ACTIONS = FIRST_PLAY + MAX_HAND * MAX_BOARD * SLOTS

_NO_TARGET = 1


class Refusal(IntEnum):
    NONE = 0
    GAME_OVER = -1
    WRONG_STAGE = -2
    NO_SUCH_CARD = -3
    MANA = -4
    BOARD_FULL = -5
    SECRETS = -6
    CONDITION = -7
    NO_LEGAL_TARGET = -8
    NEEDS_TARGET = -9
    TAKES_NO_TARGET = -10
    BAD_TARGET = -11
    POSITION = -12
    POWER_USED = -13
    NO_SUCH_ATTACKER = -14
    NO_ATTACK = -15
    ATTACKS_SPENT = -16
    FROZEN = -17
    ASLEEP = -18


class Moves:
    count: I32
    actions: Annotated[Array[I16], NUM_ACTIONS]


MOVES = layout(Moves)


@kernel.inline
def split_play(action: int) -> tuple[int, int, int]:
    """A play's place in the hand, position on the board, and slot."""
    choice, slot = divmod(action - FIRST_PLAY, SLOTS)
    return choice // MAX_BOARD, choice % MAX_BOARD, slot


@kernel.inline
def split_attack(action: int) -> tuple[int, int]:
    """The slots of an attacker and its target."""
    attacker, target = divmod(action - FIRST_ATTACK, SIDE_SLOTS)
    return OWN_HERO + attacker, ENEMY_HERO + target


@kernel.inner
def character_at(world: World, slot: int) -> int:
    if slot == 0:
        return NOBODY
    side, place = world.active ^ (slot >= ENEMY_HERO), (slot - OWN_HERO) % SIDE_SLOTS
    return world.players[side].board[place - 1] if place else FIRST_HERO + side


@kernel.inner
def cost_of(world: World, tables: Tables, side: int, card: int, change: int) -> int:
    row = tables.cards[card]
    return max(0, row.cost + change + aura_total(world, tables, AuraKind.COST, side, row.kind))


@kernel.inner
def _has_room_for_secret(world: World, card: int) -> bool:
    secrets = 0
    for index in range(world.entity_count):
        entity = world.entities[index]
        if entity.kind == Kind.SECRET and entity.side == world.active:
            secrets += MAX_SECRETS if entity.card == card else 1
    return secrets < MAX_SECRETS


@kernel.inline
def _target_slots(world: World, tables: Tables, context: Task, card: CardRow) -> int:
    described = select(world, tables, context, card.target, world.in_play)
    barred = Keyword.ELUSIVE.value if card.kind & (SPELLS | Kind.HERO_POWER) else 0
    slots = 0
    for first in OWN_HERO, ENEMY_HERO:
        size = world.players[world.active ^ (first == ENEMY_HERO)].board_size
        for slot in range(first, first + 1 + size):
            index = character_at(world, slot)
            is_open = keywords_of(world.entities[index]) & barred == 0
            slots |= (described >> index & is_open) << slot
        barred |= Keyword.STEALTH  # the enemy's side comes second
    return slots


@kernel.inner
def _card_options(world: World, tables: Tables, card: int, cost_change: int) -> int:
    row, player = tables.cards[card], world.players[world.active]
    if cost_of(world, tables, world.active, card, cost_change) > player.mana:
        return Refusal.MANA
    if row.needs_slot and player.board_size == MAX_BOARD:
        return Refusal.BOARD_FULL
    if row.kind == Kind.SECRET and not _has_room_for_secret(world, card):
        return Refusal.SECRETS
    if not (row.condition or row.target):
        return _NO_TARGET
    context = scratch(TASK)
    clear_record(context)
    context.side = world.active
    if not holds(world, tables, context, row.condition):
        return Refusal.CONDITION
    if not row.target or not holds(world, tables, context, row.target_condition):
        return _NO_TARGET
    slots = _target_slots(world, tables, context, row)
    if slots:
        return slots
    return _NO_TARGET if row.kind & (Kind.MINION | Kind.WEAPON) else Refusal.NO_LEGAL_TARGET.value


@kernel.inline
def _positions(world: World, tables: Tables, card: int) -> int:
    is_minion = tables.cards[card].kind == Kind.MINION
    return world.players[world.active].board_size + 1 if is_minion else 1


@kernel.inner
def _attack_options(world: World, index: int) -> int:
    attacker = world.entities[index]
    if index == NOBODY:
        return Refusal.NO_SUCH_ATTACKER
    if attack_of(world, attacker) == 0:
        return Refusal.NO_ATTACK
    if attacker.attacks >= (2 if fighting_keywords(world, attacker) & Keyword.WINDFURY else 1):
        return Refusal.ATTACKS_SPENT
    if attacker.frozen:
        return Refusal.FROZEN
    if is_asleep(attacker):
        return Refusal.ASLEEP
    visible, taunting = 0, 0
    for slot in range(ENEMY_HERO, ENEMY_HERO + 1 + world.players[1 - world.active].board_size):
        keywords = keywords_of(world.entities[character_at(world, slot)])
        if not keywords & Keyword.STEALTH:
            visible |= 1 << slot
            taunting |= (keywords & Keyword.TAUNT != 0) << slot
    slots = taunting if taunting else visible
    if attacker.just_arrived and not keywords_of(attacker) & Keyword.CHARGE:
        slots &= ~(1 << ENEMY_HERO)
    return slots


@kernel.inline
def _judge_slot(options: int, slot: int) -> int:
    if options < 0:
        return options
    if options >> slot & 1:
        return Refusal.NONE
    if options == _NO_TARGET:
        return Refusal.TAKES_NO_TARGET
    return Refusal.BAD_TARGET if slot else Refusal.NEEDS_TARGET


@kernel.inner
def refusal(world: World, tables: Tables, action: int) -> int:
    """Why the active player may not take an action, which must be in range; 0 if they may."""
    player = world.players[world.active]
    if world.result != Result.ONGOING:
        return Refusal.GAME_OVER
    if (world.turn == 0) != (FIRST_MULLIGAN <= action < FIRST_POWER):
        return Refusal.WRONG_STAGE
    if action < FIRST_POWER:
        is_beyond_hand = action != END_TURN and (action - FIRST_MULLIGAN) >> player.hand_size
        return Refusal.NO_SUCH_CARD if is_beyond_hand else Refusal.NONE
    if action < FIRST_ATTACK:
        if player.power_used:
            return Refusal.POWER_USED
        return _judge_slot(_card_options(world, tables, player.power, 0), action - FIRST_POWER)
    if action < FIRST_PLAY:
        attacker, target = split_attack(action)
        return _judge_slot(_attack_options(world, character_at(world, attacker)), target)
    place, position, slot = split_play(action)
    if place >= player.hand_size:
        return Refusal.NO_SUCH_CARD
    held = player.hand[place]
    verdict = _judge_slot(_card_options(world, tables, held.card, held.cost_change), slot)
    if verdict == Refusal.NONE and position >= _positions(world, tables, held.card):
        return Refusal.POSITION
    return verdict


@kernel.inline
def _add(moves: Moves, first: int, options: int) -> None:
    while options > 0:
        moves.actions[moves.count] = first + trailing_zeros(options)
        moves.count += 1
        options &= options - 1


@kernel.inner
def list_moves(world: World, tables: Tables, moves: Moves) -> None:
    """The active player's legal actions, ascending."""
    player = world.players[world.active]
    moves.count = 0
    if world.result != Result.ONGOING:
        return
    if world.turn == 0:
        _add(moves, FIRST_MULLIGAN, (1 << (1 << player.hand_size)) - 1)
        return
    _add(moves, END_TURN, 1)
    if not player.power_used:
        _add(moves, FIRST_POWER, _card_options(world, tables, player.power, 0))
    for attacker in range(1 + player.board_size):
        options = _attack_options(world, character_at(world, OWN_HERO + attacker))
        _add(moves, FIRST_ATTACK + attacker * SIDE_SLOTS - ENEMY_HERO, options)
    first = FIRST_PLAY
    for place in range(player.hand_size):
        held = player.hand[place]
        options = _card_options(world, tables, held.card, held.cost_change)
        for position in range(_positions(world, tables, held.card) if options > 0 else 0):
            _add(moves, first + position * SLOTS, options)
        first += MAX_BOARD * SLOTS
