"""What the engine writes to its log, for `tickboard.cards.events` to read."""

from enum import IntEnum

from tickboard.core.records import I32, U8, U16, U32


class Phase(IntEnum):
    NONE = 0
    PLAY = 1
    AFTER_PLAY = 2
    CAST = 3
    TEXT = 4
    AFTER_CAST = 5
    EQUIP = 6
    HERO_POWER = 7
    SUMMON = 8
    PREPARATION = 9
    COMBAT = 10
    END = 11
    START = 12
    DRAW = 13
    DEATH = 14
    CHOICE = 15
    GAME_START = 16


class Note(IntEnum):
    SUMMONED = 0
    SPELL_CAST = 1
    POWER_USED = 2
    EQUIPPED = 3
    ATTACKED = 4
    REDIRECTED = 5
    DAMAGED = 6
    SHIELD_LOST = 7
    HEALED = 8
    ARMOR_GAINED = 9
    MANA_GAINED = 10
    OVERLOADED = 11
    ENCHANTED = 12
    DESTROYED = 13
    SILENCED = 14
    FROZEN = 15
    TRANSFORMED = 16
    RETURNED = 17
    STOLEN = 18
    DIED = 19
    DREW = 20
    CARD_ADDED = 21
    CARD_LOST = 22
    FATIGUED = 23
    SECRET_REVEALED = 24
    COUNTERED = 25
    TRIGGERED = 26
    MULTIPLIED = 27
    ACTIVATED = 28
    MULLIGANED = 29
    TURN_STARTED = 30
    TURN_ENDED = 31
    GAME_ENDED = 32
    POISONED = 33
    AURA_APPLIED = 34
    AURA_CHANGED = 35
    AURA_SOURCE = 36
    PREVENTED = 37
    KEYWORDS_LOST = 38
    STATS_SWAPPED = 39
    HEALTH_SET = 40
    REMOVED = 41
    CARD_MADE = 42
    CARD_SHUFFLED = 43
    HELD_CHANGED = 44
    CRYSTALS_CHANGED = 45
    HERO_REPLACED = 46
    POWER_REPLACED = 47
    BECAME = 48
    OFFERED = 49
    OPTION = 50
    CHOSE = 51
    DISCOVERED = 52
    RETARGETED = 53


class Mention:
    id: U32
    card: U16
    side: U8


class LogEntry:
    """A note, with the task that it was made in."""

    note: U8
    phase: U8
    side: U8
    code: U16
    boundaries: I32
    """How many boundaries this Sequence has passed, which tells two Death Phases apart."""
    depth: I32
    amount: I32
    extra: I32
    subject: Mention
    other: Mention
