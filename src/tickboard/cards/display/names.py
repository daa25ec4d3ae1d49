"""The numbered actions as Python sees them: their parts, their names, and why one is refused."""

from functools import cache
from itertools import product
from typing import NamedTuple

from tickboard.cards.engine.card import MAX_OPTIONS
from tickboard.cards.engine.moves import (
    END_TURN,
    ENEMY_HERO,
    FIRST_ATTACK,
    FIRST_CHOICE,
    FIRST_MULLIGAN,
    FIRST_PLAY,
    FIRST_POWER,
    OPENING_HANDS,
    OWN_HERO,
    SIDE_SLOTS,
    SLOTS,
    Refusal,
)
from tickboard.cards.engine.world import MAX_BOARD, MAX_HAND

REFUSALS: dict[int, str] = {
    Refusal.GAME_OVER: "the game is over",
    Refusal.WRONG_STAGE: "a mulligan comes before turn 1, and all else after",
    Refusal.NO_SUCH_CARD: "the hand has no such card",
    Refusal.MANA: "there is not enough mana",
    Refusal.BOARD_FULL: "the board is full",
    Refusal.SECRETS: "a player can have five Secrets, all different",
    Refusal.CONDITION: "the card's condition is not met",
    Refusal.NO_LEGAL_TARGET: "it has no legal target",
    Refusal.NEEDS_TARGET: "it needs a target",
    Refusal.TAKES_NO_TARGET: "it takes no target now",
    Refusal.BAD_TARGET: "that is not a legal target",
    Refusal.POSITION: "there is no such position",
    Refusal.POWER_USED: "the hero power has been used this turn",
    Refusal.NO_SUCH_ATTACKER: "there is no such attacker",
    Refusal.NO_ATTACK: "the attacker has no Attack",
    Refusal.ATTACKS_SPENT: "the attacker has no attack left this turn",
    Refusal.FROZEN: "the attacker is Frozen",
    Refusal.ASLEEP: "the attacker is asleep",
    Refusal.CANT_ATTACK: "it can't attack",
    Refusal.MUST_CHOOSE: "an option must be chosen first",
    Refusal.NO_SUCH_OPTION: "there is no such option to choose",
}


class Parts(NamedTuple):
    """An action, with characters as slots."""

    kind: str
    hand: tuple[int, ...] = ()
    position: int = 0
    attacker: int = 0
    target: int = 0
    option: int = 0
    """From 1."""


@cache
def all_parts() -> dict[int, Parts]:
    parts = {END_TURN: Parts("end_turn")}
    for bits in range(FIRST_POWER - FIRST_MULLIGAN):
        places = tuple(place for place in range(max(OPENING_HANDS)) if bits >> place & 1)
        parts[FIRST_MULLIGAN + bits] = Parts("mulligan", places)
    powers = (Parts("power", target=slot) for slot in range(SLOTS))
    attacks = (
        Parts("attack", attacker=OWN_HERO + attacker, target=ENEMY_HERO + target)
        for attacker, target in product(range(SIDE_SLOTS), repeat=2)
    )
    plays = (
        Parts("play", (place,), position, target=slot)
        for place, position, slot in product(range(MAX_HAND), range(MAX_BOARD), range(SLOTS))
    )
    for first, group in (FIRST_POWER, powers), (FIRST_ATTACK, attacks), (FIRST_PLAY, plays):
        parts.update(enumerate(group, first))
    for number, (option, slot) in enumerate(product(range(MAX_OPTIONS), range(SLOTS))):
        parts[FIRST_CHOICE + number] = Parts("choose", target=slot, option=option + 1)
    return parts


@cache
def all_numbers() -> dict[Parts, int]:
    return {parts: action for action, parts in all_parts().items()}


def slot_of(is_enemy: bool, position: int | None) -> int:
    """The slot of a minion, or for None of the hero."""
    return (ENEMY_HERO if is_enemy else OWN_HERO) + (0 if position is None else 1 + position)


def _slot_name(slot: int) -> str:
    side, place = divmod(slot - OWN_HERO, SIDE_SLOTS)
    return f"{'enemy' if side else 'own'}:{place - 1 if place else 'hero'}"


def name_of(parts: Parts) -> str:
    if parts.kind == "mulligan" and not parts.hand:
        return "keep"
    words = [parts.kind.replace("_", " "), *map(str, parts.hand)]
    words += [str(parts.option)] if parts.option else []
    words += ["at", str(parts.position)] if parts.position else []
    words += ["with", _slot_name(parts.attacker)] if parts.attacker else []
    words += ["on", _slot_name(parts.target)] if parts.target else []
    return " ".join(words)
