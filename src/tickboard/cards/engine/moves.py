"""What a player may do: how actions are numbered, and which are legal.

A *slot* names a character as the acting player sees it: 0 is none, then their own hero and
minions, then the enemy's. The `_options` routines give a bit for each slot that an action may aim
at, or a `Refusal`, which is negative.
"""

from enum import IntEnum
from typing import Annotated

from tickboard.cards.engine.aura import cost_of
from tickboard.cards.engine.card import (
    BORROWED,
    MAX_OPTIONS,
    SPELLS,
    CardRow,
    Keyword,
    Kind,
    Tables,
    TextRow,
)
from tickboard.cards.engine.piles import finds_any
from tickboard.cards.engine.queue import TASK, Task
from tickboard.cards.engine.select import holds, select
from tickboard.cards.engine.world import (
    FIRST_HERO,
    MAX_BOARD,
    MAX_HAND,
    NOBODY,
    Choosing,
    Result,
    World,
    attack_of,
    fighting_keywords,
    has_room_for_secret,
    is_asleep,
    keywords_of,
)
from tickboard.core.intrinsics import trailing_zeros
from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import clear_record, scratch
from tickboard.core.records import I16, I32, Array, i64, layout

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
FIRST_CHOICE = FIRST_PLAY + MAX_HAND * MAX_BOARD * SLOTS  # + option * SLOTS + slot
NUM_ACTIONS = FIRST_CHOICE + MAX_OPTIONS * SLOTS

_NO_TARGET = 1
_UNREACHABLE = Keyword.STEALTH | Keyword.IMMUNE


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
    CANT_ATTACK = -19
    MUST_CHOOSE = -20
    NO_SUCH_OPTION = -21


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


@kernel.inline
def character_at(world: World, slot: int) -> int:
    if slot == 0:
        return NOBODY
    side, place = world.active ^ (slot >= ENEMY_HERO), (slot - OWN_HERO) % SIDE_SLOTS
    return world.players[side].board[place - 1] if place else FIRST_HERO + side


@kernel.inline
def _slots_of(world: World, side: int, among: int, barred: int) -> int:
    """A bit for each of a side's characters, from its hero, that has none of these keywords."""
    player, index, slots = world.players[side], FIRST_HERO + side, 0
    for place in range(1 + player.board_size):
        index = i64(player.board[place - 1]) if place else index
        slots |= (among >> index & (keywords_of(world.entities[index]) & barred == 0)) << place
    return slots


@kernel.inline
def _target_slots(world: World, tables: Tables, context: Task, target: int, kind: int) -> int:
    described = select(world, tables, context, target, world.in_play)
    barred = Keyword.ELUSIVE.value if kind & (SPELLS | Kind.HERO_POWER) else 0
    own = _slots_of(world, world.active, described, barred) << OWN_HERO
    return own | _slots_of(world, 1 - world.active, described, barred | _UNREACHABLE) << ENEMY_HERO


@kernel.inner
def _text_options(world: World, tables: Tables, text: TextRow, kind: int) -> int:
    context = scratch(TASK)
    clear_record(context)
    context.side = world.active
    if text.condition and not holds(world, tables, context, text.condition):
        return Refusal.CONDITION
    if text.needed_pool and not finds_any(world, tables, context, text.needed_pool):
        return Refusal.CONDITION
    if not text.target or not holds(world, tables, context, text.target_condition):
        return _NO_TARGET
    slots = _target_slots(world, tables, context, text.target, kind)
    if slots:
        return slots
    return _NO_TARGET if kind & (Kind.MINION | Kind.WEAPON) else Refusal.NO_LEGAL_TARGET.value


@kernel.inner
def _best_of_options(world: World, tables: Tables, card: CardRow) -> int:
    """A Choose One is played without a target, if any of its options could then be chosen."""
    verdict = 0
    for row in range(card.first_option, card.first_option + card.option_count):
        verdict = _text_options(world, tables, tables.options[row], card.kind)
        if verdict > 0:
            return _NO_TARGET
    return verdict


@kernel.inner
def _choice_options(world: World, tables: Tables, option: int) -> int:
    if option >= world.choice.count:
        return Refusal.NO_SUCH_OPTION
    card = tables.cards[world.choice.card]
    # After `resample`, a condition on hidden cards can fail for all. The game must go on.
    if world.choice.kind == Choosing.DISCOVERY or _best_of_options(world, tables, card) < 0:
        return _NO_TARGET
    return _text_options(world, tables, tables.options[card.first_option + option], card.kind)


@kernel.inline
def _card_options(world: World, tables: Tables, card: int, cost_change: int) -> int:
    row, player = tables.cards[card], world.players[world.active]
    if cost_of(world, tables, world.active, card, cost_change) > player.mana:
        return Refusal.MANA
    if row.needs_slot and player.board_size == MAX_BOARD:
        return Refusal.BOARD_FULL
    if row.kind == Kind.SECRET and not has_room_for_secret(world, world.active, card):
        return Refusal.SECRETS
    options, text = _NO_TARGET, row.text
    if text.condition or text.target or text.needed_pool:
        options = _text_options(world, tables, text, row.kind)
    return _best_of_options(world, tables, row) if row.option_count and options > 0 else options


@kernel.inline
def _power_options(world: World, tables: Tables) -> int:
    change = world.player_extras[world.active].power_cost_change
    return _card_options(world, tables, world.players[world.active].power, change)


@kernel.inline
def _positions(world: World, tables: Tables, card: int) -> int:
    is_minion = tables.cards[card].kind == Kind.MINION
    return world.players[world.active].board_size + 1 if is_minion else 1


@kernel.inline
def _defenders(world: World) -> int:
    """The slots that can be attacked."""
    visible = _slots_of(world, 1 - world.active, world.in_play, _UNREACHABLE)
    taunting = visible & ~_slots_of(world, 1 - world.active, world.in_play, Keyword.TAUNT)
    return (taunting if taunting else visible) << ENEMY_HERO


@kernel.inline
def _attack_options(world: World, index: int, slots: int) -> int:
    attacker = world.entities[index]
    if index == NOBODY:
        return Refusal.NO_SUCH_ATTACKER
    if attack_of(world, attacker) == 0:
        return Refusal.NO_ATTACK
    own = fighting_keywords(world, attacker)
    if own & Keyword.CANT_ATTACK:
        return Refusal.CANT_ATTACK
    if attacker.attacks >= (2 if own & Keyword.WINDFURY else 1):
        return Refusal.ATTACKS_SPENT
    if attacker.frozen:
        return Refusal.FROZEN
    if is_asleep(attacker):
        return Refusal.ASLEEP
    is_rushing = attacker.just_arrived and not own & (Keyword.CHARGE | BORROWED)
    if is_rushing or own & Keyword.CANT_ATTACK_HEROES:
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
    if action >= FIRST_CHOICE:
        option, slot = divmod(action - FIRST_CHOICE, SLOTS)
        return _judge_slot(_choice_options(world, tables, option), slot)
    if world.choice.count:
        return Refusal.MUST_CHOOSE
    if action < FIRST_POWER:
        is_beyond_hand = action != END_TURN and (action - FIRST_MULLIGAN) >> player.hand_size
        return Refusal.NO_SUCH_CARD if is_beyond_hand else Refusal.NONE
    if action < FIRST_ATTACK:
        if player.power_used:
            return Refusal.POWER_USED
        return _judge_slot(_power_options(world, tables), action - FIRST_POWER)
    if action < FIRST_PLAY:
        attacker, target = split_attack(action)
        return _judge_slot(
            _attack_options(world, character_at(world, attacker), _defenders(world)), target
        )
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
    if world.choice.count:
        for option in range(world.choice.count):
            _add(moves, FIRST_CHOICE + option * SLOTS, _choice_options(world, tables, option))
        return
    _add(moves, END_TURN, 1)
    if not player.power_used:
        _add(moves, FIRST_POWER, _power_options(world, tables))
    defenders = _defenders(world)
    for attacker in range(1 + player.board_size):
        options = _attack_options(world, character_at(world, OWN_HERO + attacker), defenders)
        _add(moves, FIRST_ATTACK + attacker * SIDE_SLOTS - ENEMY_HERO, options)
    first = FIRST_PLAY
    for place in range(player.hand_size):
        held = player.hand[place]
        options = _card_options(world, tables, held.card, held.cost_change)
        for position in range(_positions(world, tables, held.card) if options > 0 else 0):
            _add(moves, first + position * SLOTS, options)
        first += MAX_BOARD * SLOTS
