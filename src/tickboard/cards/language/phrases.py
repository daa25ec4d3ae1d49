"""The short phrases inside a card: selectors, amounts and conditions."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from tickboard.cards.engine.card import (
    CHARACTERS,
    MAX_OPTIONS,
    PLAYABLE,
    SPELLS,
    Keyword,
    Kind,
    Measure,
    OfClass,
    Role,
    Sides,
    Trait,
    Zone,
)
from tickboard.cards.language.definitions import (
    COMBO,
    HAS_ROOM,
    OWN_HERO,
    UNBOUNDED,
    Amount,
    Card,
    Condition,
    Selector,
    name_key,
)
from tickboard.cards.language.fields import looked_up, unknown_word
from tickboard.core.checks import check_int, quoted, unknown_name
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
    "source": "a trigger on damaged, healed or fatal_damage",
    "defender": "a trigger on attack_declared, attack or after_attack",
    "that": "the `then` of an action that brings or picks something",
    "target": "an amount of an action that has a target in play",
}
_NOUNS = {
    "minion": Kind.MINION,
    "hero": Kind.HERO,
    "character": CHARACTERS,
    "weapon": Kind.WEAPON,
    "secret": Kind.SECRET,
    "spell": SPELLS,
    "hero_power": Kind.HERO_POWER,
    "card": PLAYABLE,
}
_PLURALS = {("heroes" if noun == "hero" else f"{noun}s"): noun for noun in _NOUNS}
_TRAITS = {trait.name.lower(): int(trait) for trait in (*Keyword, *Trait)}
_EVERY = ("all", "each", "every", "both")
_FILLERS = ("a", "an", "the", "any", "with", "and")
_NEGATIONS = ("not", "non", "without")
_STATS = {
    "attack": Measure.ATTACK,
    "health": Measure.HEALTH,
    "cost": Measure.COST,
    "durability": Measure.HEALTH,
}
_OF_PLAYER = {
    "armor": Measure.ARMOR,
    "hand_size": Measure.HAND_SIZE,
    "deck_size": Measure.DECK_SIZE,
    "crystals": Measure.CRYSTALS,
    "mana": Measure.MANA,
    "cards_played": Measure.CARDS_PLAYED,
    "minions_played": Measure.MINIONS_PLAYED,
    "spells_played": Measure.SPELLS_PLAYED,
}
_MEASURES = (
    {"number": Measure.NUMBER, "event_amount": Measure.EVENT_AMOUNT}
    | {"damage": Measure.DAMAGE, "max_health": Measure.MAX_HEALTH}
    | _STATS
    | _OF_PLAYER
)
_ZONES = {"hand": Zone.HAND, "deck": Zone.DECK, "hands": Zone.HAND, "decks": Zone.DECK}
_CLASS_RULES = {"own_class": OfClass.OWN, "another_class": OfClass.ANOTHER}
_LINKS = ("in", "from", "of")
_GRAMMAR = ("random", "other", "except", "adjacent", "adjacent_to", "undamaged", "top", "named")
_WORDS = (
    *SIDES,
    *_ROLE_PLACES,
    *_NOUNS,
    *_PLURALS,
    *_TRAITS,
    *_STATS,
    *_ZONES,
    *_CLASS_RULES,
    *_GRAMMAR,
    *_EVERY,
    *_FILLERS,
    *_LINKS,
    *_NEGATIONS,
    "that_died_this_turn",
)
# Designers could give a tribe one of these names before it meant anything, and their tribe wins.
_SHARED_WORDS = (
    "that target card cards immune enduring overload battlecry deathrattle durability "
    "hand hands deck decks in from of top named"
)
RESERVED_WORDS = frozenset(_WORDS).difference(_SHARED_WORDS.split())
_JOINED = re.compile(
    "|".join(
        word.replace("_", " ")
        for word in sorted({*_WORDS, *_MEASURES}, key=lambda word: (-len(word), word))
        if "_" in word
    )
)
_COMPARISON = r"(<=|>=|==|<|>|=) ?(-?\d+)"
_NEGATED = rf"(?:{'|'.join(_NEGATIONS)})[ -](?:(?:{'|'.join(_FILLERS)}) )*"
_STAT_RANGE = re.compile(rf"\b({_NEGATED})?({'|'.join(_STATS)}) ?{_COMPARISON}")
_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_NAMED = re.compile(r"\b(not |except )?named (.+)")
_OR = re.compile(" or (?!more|less|fewer)")
_HELD_ROLES = (Role.HELD_SELF, Role.HELD_THAT)
_OF_ENTITIES = Trait.FROZEN | Trait.DAMAGED | Trait.MORTALLY_WOUNDED | Trait.PENDING_DESTROY
_OF_ENTITIES |= Trait.DYING | Trait.SILENCED


class Names(Struct, frozen=True):
    """What a library's phrases can name."""

    cards: Mapping[str, Card]
    tribes: Collection[str]
    classes: Collection[str]

    def card(self, name: str) -> Card:
        if name_key(name) not in self.cards:
            raise InvalidArgument(unknown_name("card", name, (c.name for c in self.cards.values())))
        return self.cards[name_key(name)]

    def tribe(self, word: str) -> str | None:
        single = word.removesuffix("s")
        spellings = word, single, "mechanical" if single == "mech" else ""
        return next((tribe for tribe in spellings if tribe in self.tribes), None)


class Scope(Struct):
    """What a phrase may refer to where it stands, and which roles have been used there."""

    names: Names
    roles: Mapping[str, tuple[Role, int]] = {}
    """By word: the role, and the kinds of entity that it can be."""
    has_amount: bool = False
    has_chance: bool = False
    used: set[Role] = field(default_factory=set)

    def with_role(self, word: str, role: Role, kinds: int) -> "Scope":
        return replace(self, roles={**self.roles, word: (role, kinds)})

    def check_chance(self) -> None:
        if not self.has_chance:
            raise InvalidArgument("chance works only in actions and triggers")

    def role(self, word: str) -> tuple[Role, int]:
        place = looked_up("role", word, _ROLE_PLACES)
        if word not in self.roles:
            raise InvalidArgument(f"{word!r} means nothing here, only in {place}")
        self.used.add(self.roles[word][0])
        return self.roles[word]


def _plain(phrase: Any) -> str:
    if not isinstance(phrase, str) or not 0 < len(phrase.strip()) <= MAX_PHRASE:
        raise InvalidArgument(
            f"it must be a phrase of up to {MAX_PHRASE} characters, not {quoted(phrase)}"
        )
    bare = re.sub("(?<=opponent)['\u2019]s|(?<=enemy)['\u2019]s|['\u2019]", "", phrase.casefold())
    spaced = " ".join(re.sub(r"(?<=[a-z])-(?=[a-z])|,", " ", bare).split())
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
        self.excluded: set[Role] = set()
        if "named" not in scope.names.tribes:
            phrase = _NAMED.sub(self._take_name, phrase)
        phrase = re.sub(r"\b(\d+)-cost\b", r"cost = \1", phrase)
        self.words = iter(_STAT_RANGE.sub(self._take_range, phrase).split())
        for word in self.words:
            self._take(word)

    def _set(self, name: str, value: object, what: str) -> None:
        if self.fields.setdefault(name, value) != value:
            raise InvalidArgument(f"a selector can have only one {what}")

    def _take_range(self, found: re.Match[str]) -> str:
        negated, stat, operator, number = found.groups()
        if negated and operator not in _OPPOSITES:
            raise InvalidArgument(
                f"a selector can't leave out just one {stat}: "
                f"write 'with {stat} < {number}' or 'with {stat} > {number}'"
            )
        self._set("measure", _STATS[stat], "stat to compare")
        low, high = _range(_OPPOSITES[operator] if negated else operator, number)
        self.fields["low"] = max(low, self.fields.get("low", low))
        self.fields["high"] = min(high, self.fields.get("high", high))
        return " "

    def _take_name(self, found: re.Match[str]) -> str:
        self.fields["not_named" if found[1] else "named"] = self.scope.names.card(found[2]).name
        return " "

    def _narrow(self, kinds: int, plural: bool = False) -> None:
        self.kinds &= kinds
        self.has_noun = True
        self.plural |= plural

    def _following(self) -> str:
        return next((word for word in self.words if word not in _FILLERS), "")

    def _take(self, word: str) -> None:
        tribe = None if word in RESERVED_WORDS else self.scope.names.tribe(word)
        if tribe:
            self._set("tribe", tribe, "tribe")
            self._narrow(Kind.MINION, word != tribe and word.endswith("s"))
        elif word in _EVERY:
            self.plural = True
        elif word in SIDES:
            self._set("sides", SIDES[word], "side (leave it out for both)")
        elif word in _NOUNS or word in _PLURALS:
            self._narrow(_NOUNS[_PLURALS.get(word, word)], word in _PLURALS)
        elif word in _ROLE_PLACES:
            role, kinds = self.scope.role(word)
            self._set("role", role, f"of {', '.join(_ROLE_PLACES)}")
            self._narrow(kinds)
            if role in _HELD_ROLES:
                self._set("zone", Zone.HAND, "place")
        elif word in _TRAITS:
            self.needs |= _TRAITS[word]
        elif word in _NEGATIONS or word == "undamaged":
            trait = "damaged" if word == "undamaged" else self._following()
            if trait not in _TRAITS and (tribe := self.scope.names.tribe(trait)):
                self._set("not_tribe", tribe, "tribe to leave out")
            else:
                self.bans |= looked_up("keyword or state", trait, _TRAITS)
        elif word in ("other", "except"):
            self.excluded.add(self.scope.role("self" if word == "other" else self._following())[0])
        elif word in ("adjacent", "adjacent_to"):
            role, kinds = self.scope.role("self" if word == "adjacent" else self._following())
            if not kinds & Kind.MINION or role in _HELD_ROLES:
                raise InvalidArgument("only a minion on the board has neighbours")
            self._set("beside", role, "neighbour")
            self._narrow(Kind.MINION, plural=True)
        elif word in ("random", "top"):
            self.fields["picks" if word == "random" else "top"] = 1
        elif word.isdecimal():
            self.count = check_int("the number of picks", int(word), 1, 16)
        elif word not in _FILLERS and word not in _LINKS:
            self._take_place_or_class(word)

    def _take_place_or_class(self, word: str) -> None:
        names = self.scope.names
        if word in _ZONES or word == "that_died_this_turn":
            self._set("zone", _ZONES.get(word, Zone.GRAVEYARD), "place")
        elif word == "enemies":
            self._set("sides", Sides.ENEMY, "side (leave it out for both)")
            self._narrow(CHARACTERS, plural=True)
        elif word in _CLASS_RULES:
            self._set("of_class", _CLASS_RULES[word], "class")
        elif word in names.classes:
            self._set("of_class", OfClass.NAMED, "class")
            self._set("hero_class", word, "class")
        elif word in _STATS:
            raise InvalidArgument(f"{word!r} needs a comparison, as in 'with {word} <= 3'")
        else:
            valid = [*_WORDS, *sorted(names.tribes), *names.classes]
            raise InvalidArgument(unknown_word("word", word, valid))

    def selector(self, zone: Zone = Zone.PLAY) -> Selector:
        """`zone` is where it looks, unless it says."""
        fields = self.fields
        if not self.has_noun:
            raise InvalidArgument(f"say what it selects: {', '.join([*_NOUNS, *self.scope.roles])}")
        if fields.setdefault("zone", zone) != Zone.PLAY:
            self._check_pile()
        if not self.kinds or self.needs & self.bans:
            raise InvalidArgument("nothing can be all of that at once")
        if "top" in fields and (fields["zone"] != Zone.DECK or "sides" not in fields):
            raise InvalidArgument("'top' needs one deck, as in 'top 3 cards of own deck'")
        if self.count is not None:
            if "picks" not in fields and "top" not in fields:
                raise InvalidArgument(
                    f"a number needs 'random', as in '{self.count} random minions'"
                )
            fields["top" if "top" in fields else "picks"] = self.count
        excluded = tuple(sorted(self.excluded))
        return Selector(
            int(self.kinds), needs=self.needs, bans=self.bans, excluded=excluded, **fields
        )

    def _check_pile(self) -> None:
        self.kinds &= Kind.MINION if self.fields["zone"] == Zone.GRAVEYARD else PLAYABLE
        is_entity = self.fields.get("role", Role.HELD_SELF) not in _HELD_ROLES
        if is_entity or "beside" in self.fields or self.needs & _OF_ENTITIES:
            raise InvalidArgument("it mixes words for cards in play with those for other cards")


def read_filter(phrase: Any, scope: Scope) -> Selector:
    """A selector that describes entities, and leaves nothing to chance."""
    selector = _SelectorReader(_plain(phrase), scope).selector()
    if selector.picks:
        raise InvalidArgument("'random' only works in the target of an action")
    return selector


def is_unique(selector: Selector) -> bool:
    has_one = selector.kinds in (Kind.HERO, Kind.WEAPON, Kind.HERO_POWER)
    return has_one and selector.sides != Sides.BOTH and selector.zone in (Zone.PLAY, Zone.POWER)


def as_pile(selector: Selector) -> Selector:
    """A hero power is an entity only while it is being used. Otherwise it is a pile of one."""
    is_power = selector.kinds == Kind.HERO_POWER and not selector.role
    return replace(selector, zone=Zone.POWER) if is_power else selector


def read_pool(phrase: Any, scope: Scope) -> Selector:
    """Cards to take one from: any that a deck may hold, unless it names a hand or a deck."""
    selector = _SelectorReader(_plain(phrase), scope).selector(Zone.POOL)
    if selector.picks > 1:
        raise InvalidArgument("it gives one card: for more, give the action `times`")
    if selector.top > MAX_OPTIONS:
        raise InvalidArgument(f"it can look at the top {MAX_OPTIONS} cards at most")
    if selector.zone == Zone.POOL and selector.sides != Sides.BOTH:
        raise InvalidArgument("say where, as in 'in enemy deck', or whose class: 'of own class'")
    sides = Sides.FRIENDLY if selector.zone == Zone.POOL else selector.sides
    return replace(selector, picks=0, sides=sides)


def read_target(phrase: Any, scope: Scope, spread: bool = False) -> Selector:
    """The selector of an action. It must be plain how many it takes, unless it is `spread`."""
    reader = _SelectorReader(_plain(phrase), scope)
    selector = reader.selector()
    is_counted = reader.plural or selector.picks or selector.top
    if not (spread or is_counted or selector.role or is_unique(selector)):
        if selector.zone:
            raise InvalidArgument(
                f"{quoted(phrase)} doesn't say which: put 'all' or 'random' first"
            )
        raise InvalidArgument(
            f"{quoted(phrase)} doesn't say which: put 'all' or 'random' before it, or let the "
            f'player pick, with choose = "{phrase}" on the card and "chosen" here'
        )
    return selector


def read_amount(value: Any, scope: Scope) -> Amount:
    """A whole number, `A to B`, or a sum of numbers and `[N *] MEASURE [of SELECTOR]`."""
    if type(value) is int:
        return Amount(check_int("it", value, -MAX_NUMBER, MAX_NUMBER))
    if not isinstance(value, str):
        raise InvalidArgument(f"it must be a whole number or a phrase, not {quoted(value)}")
    phrase = _plain(value)
    if found := re.fullmatch(r"(?:random )?(-?\d+)(?: to |-)(-?\d+)", phrase):
        scope.check_chance()
        low, high = sorted(map(_number, found.groups()))
        return Amount(low, Measure.RANDOM, scale=high - low + 1)
    constant, terms = 0, []
    # A sign that follows a comparison, or another sign, belongs to its number.
    for part in re.split(r"(?<=\w) ?(?=[-+])", phrase):
        if found := re.fullmatch(r"([-+]?) ?(\d+)", part):
            constant += _number(found[1] + found[2])
        else:
            terms.append(_term(part, scope))
    total = None
    for term in reversed(terms):
        total = replace(term, plus=total)
    return replace(total or Amount(), constant=constant)


def _term(phrase: str, scope: Scope) -> Amount:
    parts = re.fullmatch(r"([-+]?) ?(?:(\d+) ?\* ?)?(?:the )?(.*?)(?: of (.+))?", phrase)
    assert parts is not None
    sign, scale, word, whom = parts.groups()
    word = re.sub("(?<=_played) this turn$", "", word)
    measure = looked_up("measure", word, _MEASURES)
    amount = Amount(0, measure, None, _number(sign + (scale or "1")))
    if measure == Measure.EVENT_AMOUNT:
        if not scope.has_amount or whom:
            raise InvalidArgument("'event amount' stands alone, in a trigger on damaged or healed")
        return amount
    if whom is None and word not in _OF_PLAYER:
        raise InvalidArgument(f"say of what, as in '{word} of enemy minions'")
    selector = as_pile(read_filter(whom, scope)) if whom else OWN_HERO
    if word in _OF_PLAYER and selector.kinds != Kind.HERO:
        raise InvalidArgument(f"{word!r} is measured on a hero, as in '{word} of enemy hero'")
    return replace(amount, selector=selector)


def _difference(left: Amount, right: Amount) -> Amount:
    terms = [*left.terms(), *(replace(term, scale=-term.scale) for term in right.terms())]
    total = None
    for term in reversed(terms):
        if term.measure == Measure.RANDOM:
            raise InvalidArgument("for chance in a condition, write it like '50% chance'")
        total = replace(term, constant=0, plus=total) if term.measure else total
    return replace(total or Amount(), constant=left.constant - right.constant)


_FIXED_CONDITIONS = {
    "combo": COMBO,
    "board has room": HAS_ROOM,
    "own turn": Condition(Amount(measure=Measure.ACTIVE, selector=OWN_HERO)),
    "enemy turn": Condition(Amount(measure=Measure.ACTIVE, selector=OWN_HERO), negated=True),
}


def _exists(phrase: str, scope: Scope, negated: bool) -> Condition:
    counted = Amount(measure=Measure.NUMBER, selector=as_pile(read_filter(phrase, scope)))
    return Condition(counted, negated=negated)


def read_alternatives(value: Any, scope: Scope) -> list[Condition]:
    """Conditions that are joined by "or"."""
    phrase = _plain(value)
    *others, last = [phrase] if "or" in scope.names.tribes else re.split(_OR, phrase)
    either = [replace(_condition(other, scope), or_next=True) for other in others]
    return [*either, _condition(last, scope)]


def _condition(value: Any, scope: Scope) -> Condition:
    phrase = _plain(value)
    if phrase.startswith("not "):
        inner = _condition(phrase.removeprefix("not "), scope)
        return replace(inner, negated=not inner.negated)
    if phrase in _FIXED_CONDITIONS:
        return _FIXED_CONDITIONS[phrase]
    if found := re.fullmatch(r"(\d+) ?% chance", phrase):
        scope.check_chance()
        percent = check_int("a chance", int(found[1]), 0, 100)
        return Condition(Amount(1, Measure.RANDOM, scale=100), 1, percent)
    if found := re.fullmatch("holding (.+)", phrase):
        return _exists(f"in own hand {found[1]}", scope, False)
    if found := re.fullmatch("there (?:is|are) (no )?(.+)", phrase):
        return _exists(found[2], scope, bool(found[1]))
    if found := re.fullmatch("(.+?) (?:is|has) (not |no )?(.+)", phrase):
        return _exists(f"{found[1]} {found[3]}", scope, bool(found[2]))
    if found := re.fullmatch(f"(.+?) ?{_COMPARISON}", phrase):
        return Condition(read_amount(found[1], scope), *_range(found[2], found[3]))
    if found := re.fullmatch(r"(.+?) ?(<=|>=|==|<|>|=) ?((?:\d+ ?\* ?)?[a-z].*)", phrase):
        left, right = read_amount(found[1], scope), read_amount(found[3], scope)
        return Condition(_difference(left, right), *_range(found[2], "0"))
    forms = ["SELECTOR is STATE", "there is SELECTOR", "AMOUNT >= AMOUNT", "N% chance", "not ..."]
    raise InvalidArgument(unknown_word("condition", value, [*_FIXED_CONDITIONS, *forms]))
