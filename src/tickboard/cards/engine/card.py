"""Cards as the interpreter reads them: rows of tables that point at each other by number.

Row 0 of every table is zeros and stands for "none".
"""

from enum import IntEnum
from typing import Annotated

from tickboard.core.records import I16, I32, U8, U16, Array, layout

# Rows below these are for the first built-in cards and then for users'. The classic set lies above,
# so that neither's numbers, which states and observations hold, depend on the other.
OPEN_CARDS = 2048
OPEN_ROWS = 4096
OPEN_ACTIONS = 8192
MAX_CARDS = OPEN_CARDS + 640
MAX_ROWS = OPEN_ROWS + 512
MAX_ACTIONS = OPEN_ACTIONS + 1024
MAX_LISTED = 16_384
MAX_TRIGGERS_A_CARD = 8
MAX_AURAS_A_CARD = 4
MAX_OPTIONS = 4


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
PLAYABLE = Kind.MINION | Kind.WEAPON | SPELLS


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
    IMMUNE = 1 << 9
    CANT_ATTACK = 1 << 10
    CANT_ATTACK_HEROES = 1 << 11
    IMMUNE_WHILE_ATTACKING = 1 << 12
    ENDURING = 1 << 13


BORROWED = 1 << 15
"""Among a minion's keywords: it goes back to the other side when the turn ends."""


class Trait(IntEnum):
    """What a selector can ask of an entity besides keywords, whose bits these leave free."""

    FROZEN = 1 << 16
    DAMAGED = 1 << 17
    MORTALLY_WOUNDED = 1 << 18
    PENDING_DESTROY = 1 << 19
    DYING = 1 << 20
    SILENCED = 1 << 21
    LEGENDARY = 1 << 22
    OVERLOAD = 1 << 23
    ODD_COST = 1 << 24
    EVEN_COST = 1 << 25
    BATTLECRY = 1 << 26
    DEATHRATTLE = 1 << 27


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
    AFTER_ATTACK = 12
    FATAL_DAMAGE = 13
    SECRET_REVEALED = 14
    DRAW = 15
    DISCARD = 16
    POWER_USED = 17
    GAME_START = 18
    BATTLECRY = 19
    COMBO = 20
    DEATHRATTLE = 21
    WEAPON_DEATHRATTLE = 22
    AURA = 23
    """It answers nothing, but carries an aura that an enchantment grants."""


class Feature(IntEnum):
    """What a card brings to a game, so that the engine can skip what no card in play needs.

    The bits below these are `1 << event`, for each event that the card answers.
    """

    STAT_AURA = 1 << 24
    SET_AURA = 1 << 25
    OTHER_AURA = 1 << 26
    ADJACENCY = 1 << 27
    COUNTS_PLAYS = 1 << 28
    AFTER_WEAPON = 1 << 29
    """It answers `after_play` for weapons."""


class Zone(IntEnum):
    """Where a selector looks. All but the first are piles of cards, rather than entities."""

    PLAY = 0
    HAND = 1
    DECK = 2
    GRAVEYARD = 3
    POWER = 4
    POOL = 5


class OfClass(IntEnum):
    ANY = 0
    NAMED = 1
    OWN = 2
    ANOTHER = 3
    OWN_OR_NEUTRAL = 4


class Lasts(IntEnum):
    ALWAYS = 0
    THIS_TURN = 1
    UNTIL_NEXT_TURN = 2


class Place(IntEnum):
    """Where a summoned minion goes, beside its summoner."""

    RIGHT = 0
    LEFT = 1
    AROUND = 2


class Role(IntEnum):
    """An entity, or a card in a hand, that an effect can refer to."""

    NONE = 0
    SELF = 1
    TARGET = 2
    SUBJECT = 3
    OTHER = 4
    THAT = 5
    EACH = 6
    HELD_SELF = 7
    HELD_THAT = 8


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
    DAMAGE = 12
    MAX_HEALTH = 13
    MANA = 14
    CARDS_PLAYED = 15
    MINIONS_PLAYED = 16
    SPELLS_PLAYED = 17
    RANDOM = 18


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
    LOSE = 14
    SWAP_STATS = 15
    SET_REMAINING_HEALTH = 16
    DURABILITY = 17
    BECOME_COPY = 18
    BECOME = 19
    REMOVE = 20
    PICK = 21
    MOVE = 22
    COPY = 23
    SWAP_WITH = 24
    # On a player:
    SUMMON = 25
    SUMMON_FROM_DECK = 26
    EQUIP = 27
    DRAW = 28
    ADD_TO_HAND = 29
    DISCARD = 30
    ARMOR = 31
    MANA = 32
    COUNTER = 33
    ADD_TO_DECK = 34
    DISCOVER = 35
    GAIN_CRYSTALS = 36
    DESTROY_CRYSTALS = 37
    REPLACE_HERO = 38
    REPLACE_POWER = 39
    UPGRADE_POWER = 40


class AuraKind(IntEnum):
    STATS = 0
    MULTIPLIER = 1
    SPELL_DAMAGE = 2
    COST = 3
    HEALING_DEALS_DAMAGE = 4
    SET_ATTACK = 5
    SET_COST = 6
    AMPLIFY = 7


class Stacking(IntEnum):
    MAX = 0
    ADDITIVE = 1


class Stats:
    attack: I32
    health: I32
    keywords: I32


class SelectorRow:
    zone: U8
    role: U8
    """If set, only this entity is a candidate."""
    beside: U8
    kinds: U8
    sides: U8
    picks: U8
    """How many to take at random; 0 takes all."""
    top: U8
    """If set, it takes only so many, from the top of a deck."""
    measure: U8
    """If set, it must lie from `low` to `high`."""
    low: I32
    high: I32
    needs: I32
    bans: I32
    excluded: U16
    """A bit for each role."""
    asks_print: U8
    """Whether any of the next six is set."""
    of_class: U8
    hero_class: U16
    tribe: U16
    not_tribe: U16
    named: U16
    not_named: U16
    first_listed: U16
    """With `listed_count`, a pool's candidates."""
    listed_count: U16
    unique: U8


class AmountRow:
    """`constant + scale * (measure, summed over the selected) + next`.

    A random one is any of the `scale` numbers from `constant` up.
    """

    measure: U16
    selector: U16
    scale: I32
    constant: I32
    next: U16


class ConditionRow:
    """Holds if the amount lies from `low` to `high` (or, if negated, doesn't), and `next` holds."""

    amount: U16
    next: U16
    low: I32
    high: I32
    negated: U8
    or_next: U8
    """Either it or the next will do."""


class ActionRow:
    verb: U8
    harmful: U8
    for_enemy: U8
    as_attacked: U8
    lasts: U8
    sets_attack: U8
    sets_health: U8
    varies: U8
    """Its amounts are worked out anew for each target."""
    by: U8
    """The role that deals its damage."""
    to: U8
    """The zone that it moves or copies to."""
    place: U8
    empty: U8
    take: U8
    discard_rest: U8
    trigger_count: U8
    first_trigger: U16
    selector: U16
    condition: U16
    times: U16
    amount: U16
    """For an enchantment, its Attack."""
    health: U16
    cost_change: U16
    keywords: I16
    card: U16
    """For a Discover, the card that has it."""
    pool: U16
    """In place of `card`, the selector that it is picked from."""
    then: U16
    otherwise: U16
    next: U16


class TriggerRow:
    features: I32
    kind: U8
    needs_slot: U8
    needs_target: U8
    in_hand: U8
    once: U8
    for_giver: U8
    subject: U16
    other: U16
    condition: U16
    action: U16
    aura: U16


class AuraRow:
    feature: I32
    kind: U8
    sides: U8
    on: U8
    stacking: U8
    card_kinds: U8
    minimum: U8
    value: I16
    selector: U16
    condition: U16
    attack: U16
    health: U16
    keywords: I16


class TextRow:
    """What playing a card, or one of its options, asks for and does."""

    condition: U16
    target: U16
    target_condition: U16
    effect: U16
    needed_pool: U16
    """If set, it can't be played while this selector finds nothing."""


class CardRow:
    printed: Stats
    features: I32
    traits: I32
    cost: I16
    overload: I16
    kind: U8
    needs_slot: U8
    trigger_count: U8
    aura_count: U8
    option_count: U8
    tribe: U16
    hero_class: U16
    """0 is neutral."""
    first_trigger: U16
    first_aura: U16
    first_option: U16
    cost_change: U16
    power: U16
    """A hero's power, or what a hero power is upgraded to."""
    text: TextRow


class Tables:
    cards: Annotated[Array[CardRow], MAX_CARDS]
    triggers: Annotated[Array[TriggerRow], MAX_ROWS]
    auras: Annotated[Array[AuraRow], MAX_ROWS]
    actions: Annotated[Array[ActionRow], MAX_ACTIONS]
    selectors: Annotated[Array[SelectorRow], MAX_ROWS]
    amounts: Annotated[Array[AmountRow], MAX_ROWS]
    conditions: Annotated[Array[ConditionRow], MAX_ROWS]
    options: Annotated[Array[TextRow], MAX_ROWS]
    listed: Annotated[Array[U16], MAX_LISTED]
    held_features: I32
    """The events that any card answers from a hand."""
    any_card: U16
    """The selector of every card that a pool can hold."""
    second_player_card: U16


TABLES = layout(Tables)
