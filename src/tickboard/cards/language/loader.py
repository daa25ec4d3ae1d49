"""Reading a TOML file of cards and decks."""

import tomllib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from msgspec.structs import replace

from tickboard.cards.engine.card import (
    CHARACTERS,
    MAX_AURAS_A_CARD,
    MAX_OPTIONS,
    OPEN_CARDS,
    Kind,
    Role,
)
from tickboard.cards.engine.world import MAX_MANA
from tickboard.cards.language import fields as value
from tickboard.cards.language.definitions import NEUTRAL, Amount, Card, Selector, Text, name_key
from tickboard.cards.language.effects import (
    EffectReader,
    card_name,
    limited,
    read_aura,
    read_conditions,
    read_keywords,
)
from tickboard.cards.language.fields import Fault, Fields, one_of, whole
from tickboard.cards.language.lines import line_of
from tickboard.cards.language.phrases import (
    MAX_NUMBER,
    RESERVED_WORDS,
    Names,
    Scope,
    read_amount,
    read_filter,
)
from tickboard.core.checks import quoted
from tickboard.core.errors import FormatError, InvalidArgument
from tickboard.core.files import split_lines

MAX_COST = 100
MAX_DBF_ID = 2**31 - 1

_ASKING = "choose choose_if if option"
_COMMON = (
    "name type class cost legendary token going_second overload keywords trigger cost_change "
    "shown_as dbf_id"
)
_FIELDS = {
    Kind.MINION: f"{_COMMON} {_ASKING} attack health tribe aura",
    Kind.SPELL: f"{_COMMON} {_ASKING} do",
    Kind.SECRET: f"{_COMMON} if",
    Kind.WEAPON: f"{_COMMON} {_ASKING} attack durability aura",
    Kind.HERO_POWER: f"name type class cost keywords {_ASKING} do token upgrade shown_as dbf_id",
    Kind.HERO: "name type class health keywords power trigger aura shown_as",
}
_TYPES = one_of("type", {kind.name.lower(): kind for kind in _FIELDS})
_USUAL_COSTS = {Kind.HERO_POWER: 2, Kind.HERO: 0}


class CardFile:
    """A parsed file, whose cards can refer to each other and to the `known` ones.

    A card that replaces a known one must be of its type, unless that one is among the `yielding`.
    """

    def __init__(self, text: str, known: Mapping[str, Card], yielding: Collection[str]) -> None:
        self._text, self._known, self._yielding = "\n".join(split_lines(text)), known, yielding
        try:
            data = tomllib.loads(self._text)
        except (ValueError, RecursionError) as error:
            reason = error if isinstance(error, ValueError) else "it is nested too deeply"
            raise FormatError(f"it is not valid TOML: {reason}") from None
        self._heads: dict[str, Card] = {}
        with self.placing():
            top = Fields(data, "")
            top.allow(["card", "deck"], "section")
            self._tables = top.tables("card", "card", OPEN_CARDS)
            self.decks = top.tables("deck", "deck", OPEN_CARDS)
            for table in self._tables:
                self._read_head(table)
        cards = {**known, **self._heads}
        tribes = {card.tribe for card in (*known.values(), *self._heads.values()) if card.tribe}
        with_class = [c for c in self._heads.values() if c.kind == Kind.HERO_POWER or not known]
        classes = [NEUTRAL, *(card.hero_class for card in (*known.values(), *with_class))]
        self._class = one_of("class", dict(zip(classes, classes, strict=True)))
        self._names = Names(cards, tribes, list(dict.fromkeys(classes)))

    @contextmanager
    def placing(self) -> Iterator[None]:
        """Give a fault its line."""
        try:
            yield
        except Fault as fault:
            line = line_of(self._text, fault.path, fault.within)
            raise FormatError(fault.reason, line=line) from None

    def cards(self) -> dict[str, Card]:
        with self.placing():
            pairs = zip(self._heads.items(), self._tables, strict=True)
            return {key: self._read_body(table, head) for (key, head), table in pairs}

    def _read_head(self, fields: Fields) -> None:
        """What other cards need to know of this one."""
        if "name" not in fields:
            fields.allow(dict.fromkeys(" ".join(_FIELDS.values()).split()))
        name = fields.required("name", value.name)
        fields.place = f"card {name!r}"
        if name_key(name) in self._heads:
            fields.fail("name", "this file already has a card of that name")
        if "type" not in fields:
            fields.allow(dict.fromkeys(" ".join(_FIELDS.values()).split()))
            if "do" in fields or "durability" in fields:
                fields.fail("type", "it is missing, and only a minion can leave it out")
        kind = fields.get("type", _TYPES, Kind.MINION)
        replaced = self._known.get(name_key(name))
        if replaced and replaced.kind != kind and name_key(name) not in self._yielding:
            fields.fail("type", f"it replaces a {replaced.type}, so it must be one too")
        fields.allow(_FIELDS[kind].split(), f"field of a {kind.name.lower()}")
        is_power = kind == Kind.HERO_POWER
        self._heads[name_key(name)] = Card(
            name,
            kind,
            _USUAL_COSTS[kind]
            if kind in _USUAL_COSTS and "cost" not in fields
            else fields.required("cost", whole(0, MAX_COST)),
            fields.required("class", _word) if is_power else fields.get("class", _word, NEUTRAL),
            tribe=fields.get("tribe", _tribe, None),
        )

    def _read_body(self, fields: Fields, card: Card) -> Card:
        fields.get("class", self._class, None)
        if card.kind == Kind.HERO:
            card = replace(card, health=fields.required("health", whole(1, MAX_NUMBER)))
        if card.kind in (Kind.MINION, Kind.WEAPON):
            toughness = "health" if card.kind == Kind.MINION else "durability"
            attack = fields.required("attack", whole(0, MAX_NUMBER))
            health = fields.required(toughness, whole(1, MAX_NUMBER))
            card = replace(card, attack=attack, health=health)
        going_second = fields.get("going_second", value.switch, False)
        power = partial(card_name, Scope(self._names), Kind.HERO_POWER)
        card = replace(
            card,
            keywords=read_keywords(fields),
            legendary=fields.get("legendary", value.switch, False),
            token=fields.get("token", value.switch, going_second),
            going_second=going_second,
            overload=fields.get("overload", whole(0, MAX_MANA), 0),
            power=fields.get("upgrade", power, None) or fields.get("power", power, None),
            shown_as=fields.get("shown_as", value.name, None),
            dbf_ids=fields.each("dbf_id", whole(1, MAX_DBF_ID)),
        )
        return self._read_effects(fields, card)

    def _read_effects(self, fields: Fields, card: Card) -> Card:
        options = fields.tables("option", "option", MAX_OPTIONS)
        if len(options) == 1:
            fields.fail("option", "a Choose One needs at least two")
        for key in ("choose", "do") if options else ():
            if key in fields:
                fields.fail(key, "in a Choose One, each option has its own")
        has_effect = card.kind in (Kind.SPELL, Kind.HERO_POWER) and not options
        text, reader = self._read_text(fields, card, has_effect)
        own = Scope(self._names, {"self": (Role.SELF, int(card.kind))})
        card = replace(
            card,
            text=text,
            options=tuple(self._read_option(option, card) for option in options),
            triggers=reader.triggers(fields, card.kind),
            auras=tuple(read_aura(t, own) for t in fields.tables("aura", "aura", MAX_AURAS_A_CARD)),
            cost_change=fields.get("cost_change", self._cost_change, None),
        )
        if card.kind == Kind.SECRET and all(trigger.in_hand for trigger in card.triggers):
            fields.fail("trigger", "a Secret needs one")
        if not any(trigger.needs_target for trigger in card.triggers):
            _check_used(fields, reader)
        return card

    def _cost_change(self, phrase: Any) -> Amount:
        return read_amount(phrase, Scope(self._names))

    def _read_option(self, fields: Fields, card: Card) -> Text:
        fields.allow(["choose", "choose_if", "if", "do"])
        text, reader = self._read_text(fields, card, True)
        _check_used(fields, reader)
        return text

    def _read_text(self, fields: Fields, card: Card, has_effect: bool) -> tuple[Text, EffectReader]:
        choice, in_hand = fields.get("choose", self._choice, None), Scope(self._names)
        if "choose_if" in fields and not choice:
            fields.fail("choose_if", "it needs a `choose`")
        scope = Scope(self._names, {"self": (Role.SELF, int(card.kind))}, has_chance=True)
        reader = EffectReader(
            scope.with_role("chosen", Role.TARGET, choice.kinds) if choice else scope
        )
        asked = read_conditions(fields, in_hand, "choose_if"), read_conditions(fields, in_hand)
        return Text(choice, *asked, reader.actions(fields, "do", has_effect)), reader

    def _choice(self, phrase: Any) -> Selector:
        # A card is not in play while its target is chosen, so "other" changes nothing.
        selector = read_filter(phrase, Scope(self._names, {"self": (Role.SELF, 0)}))
        return limited(replace(selector, excluded=()), CHARACTERS)


def _check_used(fields: Fields, reader: EffectReader) -> None:
    if "choose" in fields and Role.TARGET not in reader.scope.used:
        fields.fail("choose", 'nothing uses the choice: give an action target = "chosen"')


def _word(text: Any) -> str:
    return value.word(value.name(text))


def _tribe(text: Any) -> str:
    tribe = _word(text)
    if not tribe.isalpha() or tribe in RESERVED_WORDS:
        raise InvalidArgument(f"a tribe is one word that selectors don't use, not {quoted(text)}")
    return tribe
