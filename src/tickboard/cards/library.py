"""The cards that a game knows: the built-in ones, and any from designers' files."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from importlib import resources
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from tickboard.cards.decks import (
    MAX_LIST_BYTES,
    Deck,
    deck_code,
    find_card,
    find_class,
    legal_deck,
    parse_deck,
)
from tickboard.cards.engine.card import OPEN_CARDS, Kind
from tickboard.cards.language import fields as value
from tickboard.cards.language.deckcodes import code_in
from tickboard.cards.language.definitions import Card as Definition
from tickboard.cards.language.definitions import keyword_names, name_key
from tickboard.cards.language.fields import Fields
from tickboard.cards.language.loader import CardFile
from tickboard.cards.language.tables import CardTables
from tickboard.cards.language.text import Writer, keyword_labels, listed, rules_text
from tickboard.core.checks import check_type, quoted, unknown_name
from tickboard.core.errors import FilePath, FormatError, InvalidArgument, reading
from tickboard.core.files import MIB, check_size, read_text

MAX_FILE_BYTES = 4 * MIB
MAX_FILES = 16
FIRST_SET = 99
"""So many built-in cards come before users' own. The classic set is numbered after those."""
_CONTENT = (
    "cards druid hunter mage paladin priest rogue shaman warlock warrior neutral powers decks"
)
"""The built-in files, in the order that numbers their cards."""


class Card(msgspec.Struct, frozen=True, kw_only=True):
    """A card as printed. A weapon's `health` is its durability."""

    name: str
    type: str
    hero_class: str
    cost: int
    attack: int
    health: int
    keywords: tuple[str, ...]
    tribe: str | None
    legendary: bool
    collectible: bool
    """Whether a deck may hold it."""
    dbf_id: int | None = None
    """Its number in deck codes."""


def _printed(card: Definition) -> Card:
    fields = {name: getattr(card, name) for name in Card.__struct_fields__ if name != "dbf_id"}
    fields["dbf_id"] = next(iter(card.dbf_ids), None)
    fields["keywords"] = tuple(keyword_names(card.keywords))
    return Card(**fields)


class Library:
    """Cards, hero powers and decks by name, in any letter case. It never changes.

    Get one from `load_cards` or `parse_cards`.
    """

    def __init__(self, base: Library | None, text: str) -> None:
        check_size(len(text), MAX_FILE_BYTES)
        known: dict[str, Definition] = base._cards if base else {}
        numbers = dict(base._tables.numbers) if base else {}
        file = CardFile(text, known, {key for key in numbers if numbers[key] >= OPEN_CARDS})
        added = file.cards()
        self._sources: tuple[str, ...] = (*base._sources, text) if base else ()
        self._added = list(map(_printed, added.values()))
        self._cards: dict[str, Definition] = dict(known if base else added)
        self._displaced: dict[str, int] = dict(base._displaced) if base else {}
        self._built_in: Mapping[str, Definition] = base._built_in if base else added
        if base:
            self._add(added, numbers)
        else:
            skipped = OPEN_CARDS - FIRST_SET - 1
            numbers = {key: n + skipped * (n > FIRST_SET) for n, key in enumerate(added, 1)}
        cards = self._cards.values()
        self._powers = {c.hero_class: c for c in cards if c.kind == Kind.HERO_POWER and not c.token}
        self._numbered = {numbers[key]: card for key, card in self._cards.items()}
        self._names = {number: card.name for number, card in self._numbered.items()}
        self._tables: CardTables = CardTables(self._numbered, self._displaced)
        self._texts: dict[str, str] = {}
        self._added_decks: list[Deck] = []
        with file.placing():
            for fields in file.decks:
                self._added_decks.append(self._read_deck(fields))
        self._decks: dict[str, Deck] = dict(base._decks) if base else {}
        self._decks |= {name_key(deck.name): deck for deck in self._added_decks}

    def _add(self, added: Mapping[str, Definition], numbers: dict[str, int]) -> None:
        """A user's card takes the number of its namesake, unless that is in the classic set."""
        last = max(number for number in numbers.values() if number < OPEN_CARDS)
        for key, card in added.items():
            replaced = self._cards.get(key)
            if replaced and replaced.kind == card.kind:
                card = replace(card, dbf_ids=card.dbf_ids or replaced.dbf_ids)
            elif replaced:  # the classic cards that bring it still need it
                name = f"{replaced.name} (built in)"
                self._displaced[key] = numbers[name_key(name)] = numbers[key]
                self._cards[name_key(name)] = replace(replaced, name=name, shown_as=replaced.shown)
            if numbers.get(key, OPEN_CARDS) >= OPEN_CARDS:
                numbers[key] = last = last + 1
                self._cards.pop(key, None)
            if last == OPEN_CARDS:
                most = OPEN_CARDS - FIRST_SET - 1
                raise FormatError(f"it brings your own cards past the limit of {most:,}")
            self._cards[key] = card

    def __getitem__(self, name: str) -> Card:
        return _printed(self._definition(name))

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name_key(name) in self._cards

    def __iter__(self) -> Iterator[Card]:
        return map(_printed, self._cards.values())

    def __len__(self) -> int:
        return len(self._cards)

    def __repr__(self) -> str:
        return f"<Library of {len(self)} cards>"

    def __reduce__(self) -> tuple[Any, ...]:
        return parse_cards, self._sources

    @property
    def classes(self) -> list[str]:
        """The classes that have a hero power, and so a hero."""
        return list(self._powers)

    @property
    def decks(self) -> list[str]:
        """The names of the decks that come with these cards."""
        return [deck.name for deck in self._decks.values()]

    def number(self, name: str) -> int:
        """The number that stands for a card in observations. Numbers start at 1."""
        return self._tables.numbers[name_key(self._definition(name).name)]

    def text(self, name: str) -> str:
        """A card's rules text."""
        if name not in self._texts:
            self._texts[name] = rules_text(self._definition(name), self._describe)
        return self._texts[name]

    def hero_power(self, hero_class: str) -> Card:
        """The hero power that a class starts with."""
        return _printed(self._powers[find_class(self._powers, hero_class)])

    def deck(self, deck: str | PathLike[str] | Deck | dict[str, Any]) -> Deck:
        """A legal deck from its name or code, the text or `Path` of its list, or a `Deck`."""
        if isinstance(deck, PathLike):
            return self.read_deck(deck)
        if isinstance(deck, str):
            if name_key(deck) not in self._decks:
                if "\n" in deck or "\r" in deck or deck.count(",") > 1 or code_in(deck):
                    check_size(len(deck), MAX_LIST_BYTES)
                    return parse_deck(deck, self._cards, self._powers)
                raise InvalidArgument(unknown_name("deck", deck, self.decks))
            deck = self._decks[name_key(deck)]
        try:
            given = msgspec.convert(msgspec.to_builtins(deck), Deck)
            hero_class = find_class(self._powers, given.hero_class)
            return legal_deck(given.name, hero_class, list(map(self._definition, given.cards)))
        except (TypeError, msgspec.ValidationError, InvalidArgument) as error:
            name = deck.name if isinstance(deck, Deck) else deck
            raise InvalidArgument(f"{quoted(name)} is not a legal deck: {error}") from None

    def deck_code(self, deck: str | PathLike[str] | Deck | dict[str, Any]) -> str:
        """The code that players share, for whatever `deck` takes."""
        legal = self.deck(deck)
        return deck_code(list(map(self._definition, legal.cards)), self._powers[legal.hero_class])

    def read_deck(self, path: FilePath) -> Deck:
        """A deck from a plain-text list or code, named after its file."""
        text = read_text(path, MAX_LIST_BYTES)
        with reading(path):
            return parse_deck(text, self._cards, self._powers, Path(path).stem)

    def _definition(self, name: str) -> Definition:
        return find_card(self._cards, name)

    def _shown(self, number: int) -> str:
        return self._numbered[number].shown if number else "hero"

    def _option_texts(self, number: int) -> list[str]:
        card = self._numbered[number]
        return list(map(Writer(self._describe, card.kind).text, card.options))

    def _describe(self, name: str) -> str:
        """A card that shares the name that it shows is told apart by its stats."""
        card = self._definition(name)
        if not (card.shown_as and card.kind == Kind.MINION):
            return card.shown
        keywords = f" with {listed(keyword_labels(card.keywords))}" if card.keywords else ""
        return f"{card.attack}/{card.health} {card.shown}{keywords}"

    @cached_property
    def _rows(self) -> dict[tuple[str, str], list[int]]:
        """By table and card, that card's rows there."""
        rows: dict[tuple[str, str], list[int]] = {}
        for table in ("triggers", "auras", "actions"):
            for row, (card, _) in sorted(getattr(self._tables, table).items()):
                rows.setdefault((table, card.name), []).append(row)
        return rows

    @cached_property
    def _given_tribes(self) -> list[int]:
        """The first set's cards whose tribes users' cards ask for. Once, they had none."""
        own = {
            n for n, c in self._numbered.items() if self._built_in.get(name_key(c.name)) is not c
        }
        own = {number for number in own if number < OPEN_CARDS}
        asked = {tribe for number in own for tribe in self._tables.selected_tribes.get(number, ())}
        first = set(range(1, FIRST_SET + 1)) - own
        return sorted(number for number in first if self._numbered[number].tribe in asked)

    def _read_deck(self, fields: Fields) -> Deck:
        fields.allow(["name", "class", "cards"])
        name = fields.required("name", value.name)
        fields.place = f"deck {name!r}"
        if any(name_key(name) == name_key(deck.name) for deck in self._added_decks):
            fields.fail("name", "this file already has a deck of that name")
        hero_class = fields.get("class", lambda text: find_class(self._powers, text), None)
        lines = fields.each("cards", lambda line: check_type("each entry", line, str))
        try:
            return parse_deck("\n".join(lines), self._cards, self._powers, name, hero_class)
        except FormatError as error:
            if error.line and fields.is_list("cards"):
                entries = [n for n, entry in enumerate(lines) for _ in entry.split("\n")]
                fields.fail("cards", error.reason, *entries[error.line - 1 : error.line])
            fields.fail("cards", error.reason, within=(error.line or 0) - 1)


@lru_cache(maxsize=MAX_FILES + 16)
def _library(sources: tuple[str, ...]) -> Library:
    if sources:
        return Library(_library(sources[:-1]), sources[-1])
    folder = resources.files("tickboard.cards") / "content"
    texts = ((folder / f"{name}.toml").read_text(encoding="utf-8") for name in _CONTENT.split())
    return Library(None, "\n".join(texts))


def parse_cards(*texts: str) -> Library:
    """A library of the built-in cards, and of those in some TOML texts.

    A later card replaces an earlier one of the same name.
    """
    if len(texts) > MAX_FILES:
        raise InvalidArgument(f"cards can come from {MAX_FILES} files at most")
    return _library(tuple(check_type("a TOML text of cards", text, str) for text in texts))


def load_cards(*paths: FilePath) -> Library:
    """A library of the built-in cards, and of those in some TOML files."""
    return with_files(parse_cards(), paths)


def with_files(library: Library, paths: Sequence[FilePath]) -> Library:
    for path in paths:
        text = read_text(path, MAX_FILE_BYTES)
        with reading(path):
            library = parse_cards(*library._sources, text)
    return library


def as_library(cards: Library | str | Sequence[str] | None) -> Library:
    if isinstance(cards, Library):
        return cards
    if isinstance(cards, str) and cards.lower().endswith(".toml") and "\n" not in cards:
        raise InvalidArgument("cards takes TOML text; for a file, use load_cards(path) or --file")
    return parse_cards(
        *(cards if isinstance(cards, list | tuple) else [cards] * (cards is not None))
    )
