"""Cards as checked, immutable values."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

from msgspec import Struct

from tickboard.cards.engine.card import (
    PLAYABLE,
    AuraKind,
    Keyword,
    Kind,
    Lasts,
    Measure,
    OfClass,
    On,
    Place,
    Role,
    Sides,
    Stacking,
    Verb,
    Zone,
)
from tickboard.cards.engine.world import MAX_BOARD

NEUTRAL = "neutral"
UNBOUNDED = 2**31 - 1
KEYWORDS = {keyword.name.lower(): int(keyword) for keyword in Keyword}


class Selector(Struct, frozen=True):
    kinds: int
    sides: Sides = Sides.BOTH
    role: Role = Role.NONE
    beside: Role = Role.NONE
    excluded: tuple[Role, ...] = ()
    picks: int = 0
    tribe: str | None = None
    needs: int = 0
    bans: int = 0
    measure: Measure = Measure.CONSTANT
    low: int = -UNBOUNDED
    high: int = UNBOUNDED
    zone: Zone = Zone.PLAY
    top: int = 0
    of_class: OfClass = OfClass.ANY
    hero_class: str | None = None
    not_tribe: str | None = None
    named: str | None = None
    not_named: str | None = None
    among: tuple[str, ...] = ()
    """A pool's cards, if they are listed."""
    unique: bool = False


class Amount(Struct, frozen=True):
    """A random one is any of the `scale` numbers from `constant` up."""

    constant: int = 0
    measure: Measure = Measure.CONSTANT
    selector: Selector | None = None
    scale: int = 1
    plus: Amount | None = None

    def terms(self) -> list[Amount]:
        return [self, *(self.plus.terms() if self.plus else ())]


class Condition(Struct, frozen=True):
    amount: Amount
    low: int = 1
    high: int = UNBOUNDED
    negated: bool = False
    or_next: bool = False


class Action(Struct, frozen=True):
    verb: Verb
    target: Selector | None = None
    amount: Amount | None = None
    """For an enchantment, its Attack."""
    health: Amount | None = None
    sets: bool = False
    keywords: int = 0
    triggers: tuple[Trigger, ...] = ()
    lasts: Lasts = Lasts.ALWAYS
    cost_change: Amount | None = None
    card: str | None = None
    pool: Selector | None = None
    sides: Sides = Sides.FRIENDLY
    """Whom it is for, or whose zone it sends to."""
    to: Zone = Zone.PLAY
    by: Role = Role.NONE
    place: Place = Place.RIGHT
    empty: bool = False
    take: bool = False
    discard_rest: bool = False
    as_defender: bool = False
    times: Amount = Amount(1)
    conditions: tuple[Condition, ...] = ()
    then: tuple[Action, ...] = ()
    otherwise: tuple[Action, ...] = ()


class Trigger(Struct, frozen=True):
    on: On
    actions: tuple[Action, ...]
    subject: Selector | None = None
    other: Selector | None = None
    conditions: tuple[Condition, ...] = ()
    needs_target: bool = False
    in_hand: bool = False
    once: bool = False
    for_giver: bool = False
    aura: Aura | None = None


class Aura(Struct, frozen=True):
    kind: AuraKind
    value: int = 1
    on: On = On.PLAYED
    stacking: Stacking = Stacking.MAX
    sides: Sides = Sides.FRIENDLY
    card_kinds: int = 0
    target: Selector | None = None
    attack: Amount | None = None
    health: Amount | None = None
    keywords: int = 0
    conditions: tuple[Condition, ...] = ()
    minimum: int = 0


class Text(Struct, frozen=True):
    """What playing a card, or one of its options, asks for and does."""

    choice: Selector | None = None
    choice_conditions: tuple[Condition, ...] = ()
    conditions: tuple[Condition, ...] = ()
    actions: tuple[Action, ...] = ()


class Card(Struct, frozen=True):
    """A card as printed. A weapon's `health` is its durability."""

    name: str
    kind: Kind
    cost: int
    hero_class: str = NEUTRAL
    attack: int = 0
    health: int = 0
    keywords: int = 0
    legendary: bool = False
    token: bool = False
    going_second: bool = False
    tribe: str | None = None
    overload: int = 0
    text: Text = Text()
    options: tuple[Text, ...] = ()
    triggers: tuple[Trigger, ...] = ()
    auras: tuple[Aura, ...] = ()
    cost_change: Amount | None = None
    power: str | None = None
    """A hero's power, or what a hero power is upgraded to."""
    shown_as: str | None = None
    dbf_ids: tuple[int, ...] = ()
    """Its numbers in deck codes; for a hero power, those of the heroes that have it."""

    @property
    def shown(self) -> str:
        return self.shown_as or self.name

    @property
    def type(self) -> str:
        return self.kind.name.lower()

    @property
    def collectible(self) -> bool:
        return not self.token and bool(self.kind & PLAYABLE)


OWN_HERO = Selector(Kind.HERO, Sides.FRIENDLY)
COMBO = Condition(Amount(measure=Measure.COMBO, selector=OWN_HERO))
_OWN_MINIONS = Amount(measure=Measure.NUMBER, selector=Selector(Kind.MINION, Sides.FRIENDLY))
HAS_ROOM = Condition(_OWN_MINIONS, 0, MAX_BOARD - 1)


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """A name, less all that people vary when they type it."""
    plain = re.sub("['\u2018\u2019`\u00b4,]", "", unicodedata.normalize("NFKC", name).casefold())
    return " ".join(re.sub("[-_\u2010-\u2015]", " ", plain).split())


def keyword_names(keywords: int) -> list[str]:
    return [name for name, bit in KEYWORDS.items() if keywords & bit]
