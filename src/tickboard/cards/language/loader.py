"""Reading a TOML file of cards and decks."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from msgspec.structs import replace

from tickboard.cards.engine.card import (
    CHARACTERS,
    MAX_AURAS_A_CARD,
    MAX_CARDS,
    Kind,
    Role,
    Verb,
)
from tickboard.cards.engine.world import MAX_MANA
from tickboard.cards.language import fields as value
from tickboard.cards.language.definitions import NEUTRAL, Card, Selector, name_key
from tickboard.cards.language.effects import (
    EffectReader,
    keyword_bits,
    limited,
    read_aura,
    read_conditions,
)
from tickboard.cards.language.fields import Fields, one_of, whole
from tickboard.cards.language.phrases import MAX_NUMBER, RESERVED_WORDS, Scope, read_filter
from tickboard.core.checks import quoted, unknown_name
from tickboard.core.errors import FormatError, InvalidArgument
from tickboard.core.files import split_lines

MAX_COST = 100
MAX_TRIBES = 255

_COMMON = "name type class cost legendary token going_second overload keywords if"
_FIELDS = {
    Kind.MINION: f"{_COMMON} attack health tribe choose trigger aura",
    Kind.SPELL: f"{_COMMON} choose do",
    Kind.SECRET: f"{_COMMON} trigger",
    Kind.WEAPON: f"{_COMMON} attack durability choose trigger",
    Kind.HERO_POWER: "name type class cost keywords if choose do",
}
_TYPES = one_of("type", {kind.name.lower(): kind for kind in _FIELDS})
_CARD_NEEDED = {Verb.SUMMON: Kind.MINION, Verb.TRANSFORM: Kind.MINION, Verb.EQUIP: Kind.WEAPON}


class CardFile:
    """A parsed file, whose cards can refer to each other and to the `known` ones."""

    def __init__(self, text: str, known: Mapping[str, Card]) -> None:
        self._lines, self._known = split_lines(text), known
        try:
            top = Fields(tomllib.loads("\n".join(self._lines)), "")
        except (ValueError, RecursionError) as error:
            reason = error if isinstance(error, ValueError) else "it is nested too deeply"
            raise FormatError(f"it is not valid TOML: {reason}") from None
        top.allow(["card", "deck"], "section")
        self._tables = top.tables("card", "card", MAX_CARDS)
        self.decks = top.tables("deck", "deck", MAX_CARDS)
        self._heads: dict[str, Card] = {}
        for number, table in enumerate(self._tables):
            with self.placed("card", number):
                self._read_head(table)
        self._all = {**known, **self._heads}
        self._tribes = frozenset(card.tribe for card in self._all.values() if card.tribe)
        if len(self._tribes) > MAX_TRIBES:
            raise FormatError(f"it has more than {MAX_TRIBES} tribes")
        powers = [card for card in self._heads.values() if card.kind == Kind.HERO_POWER]
        classes = [NEUTRAL, *(card.hero_class for card in (*known.values(), *powers))]
        self._classes = dict(zip(classes, classes, strict=True))

    @contextmanager
    def placed(self, section: str, number: int) -> Iterator[None]:
        """Give a fault the line on which its card or deck starts."""
        try:
            yield
        except FormatError as error:
            heading = re.compile(rf"\s*\[\[?\s*{section}\s*\]", re.IGNORECASE)
            starts = [n for n, line in enumerate(self._lines, 1) if heading.match(line)]
            error.line = starts[number] if number < len(starts) else None
            raise

    def cards(self) -> dict[str, Card]:
        cards = {}
        for number, (key, table) in enumerate(zip(self._heads, self._tables, strict=True)):
            with self.placed("card", number):
                cards[key] = self._read_body(table, self._heads[key])
        return cards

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
        if replaced and replaced.kind != kind:
            fields.fail("type", f"it replaces a {replaced.type}, so it must be one too")
        fields.allow(_FIELDS[kind].split(), f"field of a {kind.name.lower()}")
        is_power = kind == Kind.HERO_POWER
        self._heads[name_key(name)] = Card(
            name,
            kind,
            2 if is_power and "cost" not in fields else fields.required("cost", whole(0, MAX_COST)),
            fields.required("class", _word) if is_power else fields.get("class", _word, NEUTRAL),
            tribe=fields.get("tribe", _tribe, None),
        )

    def _read_body(self, fields: Fields, card: Card) -> Card:
        if self._known:
            fields.get("class", one_of("class", self._classes), None)
        if card.kind in (Kind.MINION, Kind.WEAPON):
            toughness = "health" if card.kind == Kind.MINION else "durability"
            attack = fields.required("attack", whole(0, MAX_NUMBER))
            health = fields.required(toughness, whole(1, MAX_NUMBER))
            card = replace(card, attack=attack, health=health)
        going_second = fields.get("going_second", value.switch, False)
        card = replace(
            card,
            keywords=fields.get("keywords", keyword_bits, 0),
            legendary=fields.get("legendary", value.switch, False),
            token=fields.get("token", value.switch, going_second),
            going_second=going_second,
            overload=fields.get("overload", whole(0, MAX_MANA), 0),
        )
        return self._read_effects(fields, card)

    def _read_effects(self, fields: Fields, card: Card) -> Card:
        in_hand = Scope(self._tribes)
        choice = fields.get("choose", lambda text: _choice(text, self._tribes), None)
        own = {"self": (Role.SELF, int(card.kind))}
        scope = Scope(
            self._tribes, own | ({"chosen": (Role.TARGET, choice.kinds)} if choice else {})
        )
        reader = EffectReader(scope, self._card_name)
        auras = fields.tables("aura", "aura", MAX_AURAS_A_CARD)
        card = replace(
            card,
            choice=choice,
            conditions=read_conditions(fields, in_hand),
            actions=reader.actions(fields, "do", card.kind in (Kind.SPELL, Kind.HERO_POWER)),
            triggers=reader.triggers(fields, card.kind),
            auras=tuple(read_aura(table, Scope(self._tribes, own)) for table in auras),
        )
        if card.kind == Kind.SECRET and not card.triggers:
            fields.fail("trigger", "a Secret needs one")
        is_used = Role.TARGET in scope.used or any(t.needs_target for t in card.triggers)
        if choice and not is_used:
            fields.fail("choose", 'nothing uses the choice: give an action target = "chosen"')
        return card

    def _card_name(self, verb: Verb, name: Any) -> str:
        card = self._all.get(name_key(value.name(name)))
        if card is None:
            raise InvalidArgument(unknown_name("card", name, (c.name for c in self._all.values())))
        if card.kind != _CARD_NEEDED.get(verb, card.kind) or card.kind == Kind.HERO_POWER:
            raise InvalidArgument(f"{card.name!r} is a {card.type}, which this action can't take")
        return card.name


def _choice(phrase: Any, tribes: frozenset[str]) -> Selector:
    # A card is not in play while its target is chosen, so "other" is allowed but changes nothing.
    selector = read_filter(phrase, Scope(tribes, {"self": (Role.SELF, 0)}))
    return limited(replace(selector, excluded=Role.NONE), CHARACTERS)


def _word(text: Any) -> str:
    return value.word(value.name(text))


def _tribe(text: Any) -> str:
    tribe = _word(text)
    if not tribe.isalpha() or tribe in RESERVED_WORDS:
        raise InvalidArgument(f"a tribe is one word that selectors don't use, not {quoted(text)}")
    return tribe
