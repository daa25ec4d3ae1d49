"""The short phrases inside a card: selectors, amounts and conditions."""

import re
from collections.abc import Mapping
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from tickboard.cards.engine.card import (
    CHARACTERS,
    SPELLS,
    Keyword,
    Kind,
    Measure,
    Role,
    Sides,
    Trait,
)
from tickboard.cards.language.definitions import (
    COMBO,
    OWN_HERO,
    UNBOUNDED,
    Amount,
    Condition,
    Selector,
)
from tickboard.core.checks import check_int, look_up, quoted, unknown_name
from tickboard.core.errors import InvalidArgument

MAX_NUMBER = 9_999
MAX_PHRASE = 200
ANY_KIND = sum(Kind)
SIDES = {
    "own": Sides.FRIENDLY,
    "friendly": Sides.FRIENDLY,
    "your": Sides.FRIENDLY,
    "enemy": Sides.ENEMY,
    "opponent": Sides.ENEMY,
}

_ROLE_PLACES = {
    "self": "a trigger, an aura or an effect",
    "chosen": "the text, Battlecry or Combo of a card with a `choose` field",
    "it": "a trigger that watches an event",
    "source": "a trigger on damaged or healed",
    "defender": "a trigger on attack_declared or attack",
}
_NOUNS = {
    "minion": Kind.MINION,
    "hero": Kind.HERO,
    "character": CHARACTERS,
    "weapon": Kind.WEAPON,
    "secret": Kind.SECRET,
    "spell": SPELLS,
    "hero_power": Kind.HERO_POWER,
}
_PLURALS = {("heroes" if noun == "hero" else f"{noun}s"): noun for noun in _NOUNS}
_TRAITS = {trait.name.lower(): int(trait) for trait in (*Keyword, *Trait)}
_EVERY = ("all", "each", "every", "both")
_FILLERS = ("a", "an", "the", "any", "with", "and")
_NEGATIONS = ("not", "non", "without")
_STATS = {"attack": Measure.ATTACK, "health": Measure.HEALTH, "cost": Measure.COST}
_OF_PLAYER = {
    "armor": Measure.ARMOR,
    "hand_size": Measure.HAND_SIZE,
    "deck_size": Measure.DECK_SIZE,
    "crystals": Measure.CRYSTALS,
}
_MEASURES = {"number": Measure.NUMBER, "event_amount": Measure.EVENT_AMOUNT} | _STATS | _OF_PLAYER
_GRAMMAR = ("random", "other", "except", "adjacent", "adjacent_to", "undamaged")
RESERVED_WORDS = (
    *SIDES,
    *_ROLE_PLACES,
    *_NOUNS,
    *_PLURALS,
    *_TRAITS,
    *_STATS,
    *_GRAMMAR,
    *_EVERY,
    *_FILLERS,
    *_NEGATIONS,
)
_JOINED = re.compile(
    "|".join(w.replace("_", " ") for w in (*RESERVED_WORDS, *_MEASURES) if "_" in w)
)
_COMPARISON = r"(<=|>=|==|<|>|=) ?(-?\d+)"
_STAT_RANGE = re.compile(rf"\b(attack|health|cost) ?{_COMPARISON}")


class Scope(Struct):
    """What a phrase may refer to where it stands, and which roles have been used there."""

    tribes: frozenset[str]
    roles: Mapping[str, tuple[Role, int]] = {}
    """By word: the role, and the kinds of entity that it can be."""
    has_amount: bool = False
    used: set[Role] = field(default_factory=set)

    def role(self, word: str) -> tuple[Role, int]:
        place = look_up("role", word, _ROLE_PLACES)
        if word not in self.roles:
            raise InvalidArgument(f"{word!r} means nothing here, only in {place}")
        self.used.add(self.roles[word][0])
        return self.roles[word]


def _plain(phrase: Any) -> str:
    if not isinstance(phrase, str) or not 0 < len(phrase.strip()) <= MAX_PHRASE:
        raise InvalidArgument(
            f"it must be a phrase of up to {MAX_PHRASE} characters, not {quoted(phrase)}"
        )
    spaced = " ".join(re.sub(r"(?<=[a-z])-(?=[a-z])|,", " ", phrase.casefold()).split())
    return _JOINED.sub(lambda words: words[0].replace(" ", "_"), spaced)


def _number(digits: str) -> int:
    return check_int("a number", int(digits), -MAX_NUMBER, MAX_NUMBER)


def _range(operator: str, digits: str) -> tuple[int, int]:
    number = _number(digits)
    low = -UNBOUNDED if "<" in operator else number + (operator == ">")
    high = UNBOUNDED if ">" in operator else number - (operator == "<")
    return low, high


class _SelectorReader:
    """Each word narrows the selection, so their order matters little."""

    def __init__(self, phrase: str, scope: Scope) -> None:
        self.scope = scope
        self.fields: dict[str, Any] = {}
        self.kinds, self.needs, self.bans = ANY_KIND, 0, 0
        self.has_noun = self.plural = False
        self.count: int | None = None
        self.words = iter(_STAT_RANGE.sub(self._take_range, phrase).split())
        for word in self.words:
            self._take(word)

    def _set(self, name: str, value: object, what: str) -> None:
        if self.fields.setdefault(name, value) != value:
            raise InvalidArgument(f"a selector can have only one {what}")

    def _take_range(self, found: re.Match[str]) -> str:
        self._set("measure", _STATS[found[1]], "stat to compare")
        low, high = _range(found[2], found[3])
        self.fields["low"] = max(low, self.fields.get("low", low))
        self.fields["high"] = min(high, self.fields.get("high", high))
        return " "

    def _narrow(self, kinds: int, plural: bool = False) -> None:
        self.kinds &= kinds
        self.has_noun = True
        self.plural |= plural

    def _following(self) -> str:
        return next((word for word in self.words if word not in _FILLERS), "")

    def _take(self, word: str) -> None:
        if word in _EVERY:
            self.plural = True
        elif word in SIDES:
            self._set("sides", SIDES[word], "side (leave it out for both)")
        elif word in _NOUNS or word in _PLURALS:
            self._narrow(_NOUNS[_PLURALS.get(word, word)], word in _PLURALS)
        elif word in _ROLE_PLACES:
            role, kinds = self.scope.role(word)
            self._set("role", role, "of self, chosen, it, source and defender")
            self._narrow(kinds)
        elif word in _TRAITS:
            self.needs |= _TRAITS[word]
        elif word in _NEGATIONS or word == "undamaged":
            trait = "damaged" if word == "undamaged" else self._following()
            self.bans |= look_up("keyword or state", trait, _TRAITS)
        elif word in ("other", "except"):
            role, _ = self.scope.role("self" if word == "other" else self._following())
            self._set("excluded", role, "exception")
        elif word in ("adjacent", "adjacent_to"):
            role, kinds = self.scope.role("self" if word == "adjacent" else self._following())
            if not kinds & Kind.MINION:
                raise InvalidArgument("only a minion on the board has neighbours")
            self._set("beside", role, "neighbour")
            self._narrow(Kind.MINION, plural=True)
        elif word == "random":
            self.fields["picks"] = 1
        elif word.isdecimal():
            self.count = check_int("the number of random picks", int(word), 1, 16)
        elif word not in _FILLERS:
            self._take_tribe(word)

    def _take_tribe(self, word: str) -> None:
        if word in _STATS:
            raise InvalidArgument(f"{word!r} needs a comparison, as in 'with {word} <= 3'")
        tribes = self.scope.tribes
        tribe = next((t for t in (word, word[:-1]) if t in tribes and word in (t, f"{t}s")), None)
        if tribe is None:
            raise InvalidArgument(unknown_name("word", word, [*RESERVED_WORDS, *sorted(tribes)]))
        self._set("tribe", tribe, "tribe")
        self._narrow(Kind.MINION, word != tribe)

    def selector(self) -> Selector:
        if not self.has_noun:
            raise InvalidArgument(f"say what it selects: {', '.join([*_NOUNS, *self.scope.roles])}")
        if not self.kinds or self.needs & self.bans:
            raise InvalidArgument("nothing can be all of that at once")
        if self.count is not None:
            if "picks" not in self.fields:
                raise InvalidArgument(
                    f"a number needs 'random', as in '{self.count} random minions'"
                )
            self.fields["picks"] = self.count
        return Selector(int(self.kinds), needs=self.needs, bans=self.bans, **self.fields)


def read_filter(phrase: Any, scope: Scope) -> Selector:
    """A selector that describes entities, and leaves nothing to chance."""
    selector = _SelectorReader(_plain(phrase), scope).selector()
    if selector.picks:
        raise InvalidArgument("'random' only works in the target of an action")
    return selector


def read_target(phrase: Any, scope: Scope, spread: bool = False) -> Selector:
    """The selector of an action. It must be plain how many it takes, unless it is `spread`."""
    reader = _SelectorReader(_plain(phrase), scope)
    selector = reader.selector()
    is_unique = selector.kinds in (Kind.HERO, Kind.WEAPON) and selector.sides != Sides.BOTH
    if not (spread or reader.plural or selector.picks or selector.role or is_unique):
        raise InvalidArgument(
            f"{quoted(phrase)} doesn't say which: put 'all' or 'random' before it, or let the "
            f'player pick, with choose = "{phrase}" on the card and "chosen" here'
        )
    return selector


def read_amount(value: Any, scope: Scope) -> Amount:
    """A whole number, or `[N *] MEASURE [of SELECTOR] [+ N]`."""
    if type(value) is int:
        return Amount(check_int("it", value, -MAX_NUMBER, MAX_NUMBER))
    if not isinstance(value, str):
        raise InvalidArgument(f"it must be a whole number or a phrase, not {quoted(value)}")
    phrase = _plain(value)
    if re.fullmatch(r"[-+]?\d+", phrase):
        return Amount(_number(phrase))
    parts = re.fullmatch(
        r"(?:(-?\d+) ?\* ?)?(?:the )?(.*?)(?: of (.+?))?(?: ?([-+]) ?(\d+))?", phrase
    )
    assert parts is not None
    scale, word, whom, sign, constant = parts.groups()
    measure = look_up("measure", word, _MEASURES)
    amount = Amount(_number(sign + constant if sign else "0"), measure, None, _number(scale or "1"))
    if measure == Measure.EVENT_AMOUNT:
        if not scope.has_amount or whom:
            raise InvalidArgument("'event amount' stands alone, in a trigger on damaged or healed")
        return amount
    if whom is None and word not in _OF_PLAYER:
        raise InvalidArgument(f"say of what, as in '{word} of enemy minions'")
    selector = read_filter(whom, scope) if whom else OWN_HERO
    if word in _OF_PLAYER and selector.kinds != Kind.HERO:
        raise InvalidArgument(f"{word!r} is measured on a hero, as in '{word} of enemy hero'")
    return replace(amount, selector=selector)


_FIXED_CONDITIONS = {
    "combo": COMBO,
    "own turn": Condition(Amount(measure=Measure.ACTIVE, selector=OWN_HERO)),
    "enemy turn": Condition(Amount(measure=Measure.ACTIVE, selector=OWN_HERO), negated=True),
}


def _exists(phrase: str, scope: Scope, negated: bool) -> Condition:
    counted = Amount(measure=Measure.NUMBER, selector=read_filter(phrase, scope))
    return Condition(counted, negated=negated)


def read_condition(value: Any, scope: Scope) -> Condition:
    phrase = _plain(value)
    if phrase.startswith("not "):
        inner = read_condition(phrase.removeprefix("not "), scope)
        return replace(inner, negated=not inner.negated)
    if phrase in _FIXED_CONDITIONS:
        return _FIXED_CONDITIONS[phrase]
    if found := re.fullmatch("there (?:is|are) (no )?(.+)", phrase):
        return _exists(found[2], scope, bool(found[1]))
    if found := re.fullmatch("(.+?) (?:is|has) (not |no )?(.+)", phrase):
        return _exists(f"{found[1]} {found[3]}", scope, bool(found[2]))
    if found := re.fullmatch(f"(.+?) ?{_COMPARISON}", phrase):
        return Condition(read_amount(found[1], scope), *_range(found[2], found[3]))
    forms = ["SELECTOR is STATE", "there is SELECTOR", "AMOUNT >= N", "not CONDITION"]
    raise InvalidArgument(unknown_name("condition", value, [*_FIXED_CONDITIONS, *forms]))
