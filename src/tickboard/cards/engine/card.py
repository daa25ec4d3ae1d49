"""Cards as the interpreter reads them: rows of tables that point at each other by number.

Row 0 of every table is zeros and stands for "none".
"""

from enum import IntEnum
from typing import Annotated

from tickboard.core.records import I16, I32, U8, U16, Array, layout

MAX_CARDS = 2048
MAX_ROWS = 4096
MAX_ACTIONS = 8192
MAX_TRIGGERS_A_CARD = 8
MAX_AURAS_A_CARD = 4


class Kind(IntEnum):
    HERO = 1
    MINION = 2
    WEAPON = 4
    SECRET = 8
    SPELL = 16
    HERO_POWER = 32


CHARACTERS = Kind.HERO | Kind.MINION
SPELLS = Kind.SPELL | Kind.SECRET
WITH_STATS = CHARACTERS | Kind.WEAPON


class Keyword(IntEnum):
    TAUNT = 1 << 0
    DIVINE_SHIELD = 1 << 1
    CHARGE = 1 << 2
    RUSH = 1 << 3
    STEALTH = 1 << 4
    WINDFURY = 1 << 5
    POISONOUS = 1 << 6
    LIFESTEAL = 1 << 7
    ELUSIVE = 1 << 8


class Trait(IntEnum):
    """What a selector can ask of an entity besides keywords, whose bits these leave free."""

    FROZEN = 1 << 16
    DAMAGED = 1 << 17
    MORTALLY_WOUNDED = 1 << 18
    PENDING_DESTROY = 1 << 19
    DYING = 1 << 20
    SILENCED = 1 << 21
    LEGENDARY = 1 << 22


class On(IntEnum):
    """The kinds of trigger. Those before `BATTLECRY` are also the engine's events."""

    PLAYED = 0
    AFTER_PLAY = 1
    AFTER_SUMMON = 2
    CAST = 3
    AFTER_CAST = 4
    ATTACK_DECLARED = 5
    ATTACK = 6
    DAMAGED = 7
    HEALED = 8
    DEATH = 9
    TURN_START = 10
    TURN_END = 11
    BATTLECRY = 12
    COMBO = 13
    DEATHRATTLE = 14
    WEAPON_DEATHRATTLE = 15


class Feature(IntEnum):
    """What a card brings to a game, so that the engine can skip what no card in play needs.

    The bits below these are `1 << event`, for each event that the card answers.
    """

    STAT_AURA = 1 << 16
    OTHER_AURA = 1 << 17
    ADJACENCY = 1 << 18


class Role(IntEnum):
    """An entity that an effect can refer to."""

    NONE = 0
    SELF = 1
    TARGET = 2
    SUBJECT = 3
    OTHER = 4


class Sides(IntEnum):
    FRIENDLY = 1
    ENEMY = 2
    BOTH = 3


class Measure(IntEnum):
    CONSTANT = 0
    EVENT_AMOUNT = 1
    NUMBER = 2
    ATTACK = 3
    HEALTH = 4
    COST = 5
    ARMOR = 6
    HAND_SIZE = 7
    DECK_SIZE = 8
    CRYSTALS = 9
    COMBO = 10
    ACTIVE = 11


class Verb(IntEnum):
    BRANCH = 0
    # On all their targets at once:
    DAMAGE = 1
    SPLIT_DAMAGE = 2
    HEAL = 3
    TRIGGER_DEATHRATTLES = 4
    # On each target in turn:
    ENCHANT = 5
    DESTROY = 6
    SILENCE = 7
    FREEZE = 8
    TRANSFORM = 9
    RETURN_TO_HAND = 10
    STEAL = 11
    SUMMON_COPY = 12
    REDIRECT = 13
    # On a player:
    SUMMON = 14
    SUMMON_FROM_DECK = 15
    EQUIP = 16
    DRAW = 17
    ADD_TO_HAND = 18
    DISCARD = 19
    ARMOR = 20
    MANA = 21
    COUNTER = 22


class AuraKind(IntEnum):
    STATS = 0
    MULTIPLIER = 1
    SPELL_DAMAGE = 2
    COST = 3
    HEALING_DEALS_DAMAGE = 4


class Stacking(IntEnum):
    MAX = 0
    ADDITIVE = 1


class Stats:
    attack: I32
    health: I32
    keywords: I32


class SelectorRow:
    role: U8
    """If set, only this entity is a candidate."""
    beside: U8
    excluded: U8
    kinds: U8
    sides: U8
    picks: U8
    """How many to take at random; 0 takes all."""
    tribe: U8
    measure: U8
    """If set, it must lie from `low` to `high`."""
    low: I32
    high: I32
    needs: I32
    bans: I32


class AmountRow:
    """`constant + scale * (measure, summed over the selected)`."""

    measure: U16
    selector: U16
    scale: I32
    constant: I32


class ConditionRow:
    """Holds if the amount lies from `low` to `high` (or, if negated, doesn't), and `next` holds."""

    amount: U16
    next: U16
    low: I32
    high: I32
    negated: U8


class ActionRow:
    verb: U8
    harmful: U8
    for_enemy: U8
    as_attacked: U8
    this_turn: U8
    sets_attack: U8
    sets_health: U8
    trigger_count: U8
    first_trigger: U16
    selector: U16
    condition: U16
    times: U16
    amount: U16
    """For an enchantment, its Attack."""
    health: U16
    keywords: I16
    card: U16
    then: U16
    otherwise: U16
    next: U16


class TriggerRow:
    kind: U8
    event: U8
    needs_slot: U8
    needs_target: U8
    subject: U16
    other: U16
    condition: U16
    action: U16


class AuraRow:
    kind: U8
    sides: U8
    on: U8
    stacking: U8
    card_kinds: U8
    value: I16
    selector: U16
    condition: U16
    attack: U16
    health: U16
    keywords: I16


class CardRow:
    printed: Stats
    features: I32
    cost: I16
    overload: I16
    kind: U8
    tribe: U8
    legendary: U8
    needs_slot: U8
    trigger_count: U8
    aura_count: U8
    first_trigger: U16
    first_aura: U16
    condition: U16
    target: U16
    target_condition: U16
    effect: U16


class Tables:
    cards: Annotated[Array[CardRow], MAX_CARDS]
    triggers: Annotated[Array[TriggerRow], MAX_ROWS]
    auras: Annotated[Array[AuraRow], MAX_ROWS]
    actions: Annotated[Array[ActionRow], MAX_ACTIONS]
    selectors: Annotated[Array[SelectorRow], MAX_ROWS]
    amounts: Annotated[Array[AmountRow], MAX_ROWS]
    conditions: Annotated[Array[ConditionRow], MAX_ROWS]
    second_player_card: U16


TABLES = layout(Tables)
