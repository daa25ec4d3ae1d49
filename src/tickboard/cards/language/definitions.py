"""Cards as checked, immutable values."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache

from msgspec import Struct

from tickboard.cards.engine.card import (
    AuraKind,
    Keyword,
    Kind,
    Measure,
    On,
    Role,
    Sides,
    Stacking,
    Verb,
)

NEUTRAL = "neutral"
UNBOUNDED = 2**31 - 1
KEYWORDS = {keyword.name.lower(): int(keyword) for keyword in Keyword}


class Selector(Struct, frozen=True):
    kinds: int
    sides: Sides = Sides.BOTH
    role: Role = Role.NONE
    beside: Role = Role.NONE
    excluded: Role = Role.NONE
    picks: int = 0
    tribe: str | None = None
    needs: int = 0
    bans: int = 0
    measure: Measure = Measure.CONSTANT
    low: int = -UNBOUNDED
    high: int = UNBOUNDED


class Amount(Struct, frozen=True):
    constant: int = 0
    measure: Measure = Measure.CONSTANT
    selector: Selector | None = None
    scale: int = 1


class Condition(Struct, frozen=True):
    amount: Amount
    low: int = 1
    high: int = UNBOUNDED
    negated: bool = False


class Action(Struct, frozen=True):
    verb: Verb
    target: Selector | None = None
    amount: Amount | None = None
    """For an enchantment, its Attack."""
    health: Amount | None = None
    sets: bool = False
    keywords: int = 0
    triggers: tuple[Trigger, ...] = ()
    this_turn: bool = False
    card: str | None = None
    for_enemy: bool = False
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
    choice: Selector | None = None
    conditions: tuple[Condition, ...] = ()
    actions: tuple[Action, ...] = ()
    triggers: tuple[Trigger, ...] = ()
    auras: tuple[Aura, ...] = ()

    @property
    def type(self) -> str:
        return self.kind.name.lower()

    @property
    def collectible(self) -> bool:
        return not self.token and self.kind != Kind.HERO_POWER

    def all_actions(self) -> Iterator[Action]:
        return _nested([*self.actions, *(a for t in self.triggers for a in t.actions)])


def _nested(actions: Iterable[Action]) -> Iterator[Action]:
    for action in actions:
        yield action
        granted = (inner for trigger in action.triggers for inner in trigger.actions)
        yield from _nested([*action.then, *action.otherwise, *granted])


OWN_HERO = Selector(Kind.HERO, Sides.FRIENDLY)
COMBO = Condition(Amount(measure=Measure.COMBO, selector=OWN_HERO))


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """A name, less all that people vary when they type it."""
    plain = re.sub("['\u2018\u2019`\u00b4,]", "", unicodedata.normalize("NFKC", name).casefold())
    return " ".join(re.sub("[-_\u2010-\u2015]", " ", plain).split())


def keyword_names(keywords: int) -> list[str]:
    return [name for name, bit in KEYWORDS.items() if keywords & bit]
