"""The cards that a game knows: the built-in ones, and any from designers' files."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from importlib import resources
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from tickboard.cards.decks import (
    MAX_LIST_BYTES,
    Deck,
    find_card,
    find_class,
    legal_deck,
    parse_deck,
)
from tickboard.cards.engine.card import Kind
from tickboard.cards.language import fields as value
from tickboard.cards.language.definitions import Card as Definition
from tickboard.cards.language.definitions import keyword_names, name_key
from tickboard.cards.language.fields import Fields
from tickboard.cards.language.loader import CardFile
from tickboard.cards.language.tables import CardTables
from tickboard.cards.language.text import rules_text
from tickboard.core.checks import check_type, quoted, unknown_name
from tickboard.core.errors import FilePath, FormatError, InvalidArgument, reading
from tickboard.core.files import MIB, check_size, read_text

MAX_FILE_BYTES = 4 * MIB
MAX_FILES = 16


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


def _printed(card: Definition) -> Card:
    fields = {name: getattr(card, name) for name in Card.__struct_fields__}
    fields["keywords"] = tuple(keyword_names(card.keywords))
    return Card(**fields)


class Library:
    """Cards, hero powers and decks by name, in any letter case. It never changes.

    Get one from `load_cards` or `parse_cards`.
    """

    def __init__(self, base: Library | None, text: str) -> None:
        check_size(len(text), MAX_FILE_BYTES)
        known: dict[str, Definition] = base._cards if base else {}
        file = CardFile(text, known)
        added = file.cards()
        self._sources: tuple[str, ...] = (*base._sources, text) if base else ()
        self._added = list(map(_printed, added.values()))
        self._cards: dict[str, Definition] = known | added
        cards = list(self._cards.values())
        self._powers = {c.hero_class: c for c in cards if c.kind == Kind.HERO_POWER}
        self._tables = CardTables(cards)
        self._names = ["hero", *(card.name for card in cards)]
        self._texts: dict[str, str] = {}
        self._added_decks: list[Deck] = []
        for number, fields in enumerate(file.decks):
            with file.placed("deck", number):
                self._added_decks.append(self._read_deck(fields))
        self._decks: dict[str, Deck] = dict(base._decks) if base else {}
        self._decks |= {name_key(deck.name): deck for deck in self._added_decks}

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
        return [deck.name for deck in self._decks.values()]

    def number(self, name: str) -> int:
        """What stands for a card in observations, from 1."""
        return self._tables.numbers[name_key(self._definition(name).name)]

    def text(self, name: str) -> str:
        """A card's rules text."""
        if name not in self._texts:
            self._texts[name] = rules_text(self._definition(name))
        return self._texts[name]

    def hero_power(self, hero_class: str) -> Card:
        return _printed(self._powers[find_class(self._powers, hero_class)])

    def deck(self, deck: str | PathLike[str] | Deck | dict[str, Any]) -> Deck:
        """A legal deck from its name, the text or `Path` of its list, a `Deck`, or that as JSON."""
        if isinstance(deck, PathLike):
            return self.read_deck(deck)
        if isinstance(deck, str):
            if name_key(deck) not in self._decks:
                if "\n" in deck or "\r" in deck or deck.count(",") > 1:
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

    def read_deck(self, path: FilePath) -> Deck:
        """A deck from a plain-text list, named after its file."""
        text = read_text(path, MAX_LIST_BYTES)
        with reading(path):
            return parse_deck(text, self._cards, self._powers, Path(path).stem)

    def _definition(self, name: str) -> Definition:
        return find_card(self._cards, name)

    @cached_property
    def _trigger_rows(self) -> dict[str, list[int]]:
        """By card, the rows of its printed triggers and of those that it grants."""
        rows: dict[str, list[int]] = {}
        for row, (card, _) in sorted(self._tables.triggers.items()):
            rows.setdefault(card.name, []).append(row)
        return rows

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
            fields.fail("cards", error.reason)


@lru_cache(maxsize=MAX_FILES + 16)
def _library(sources: tuple[str, ...]) -> Library:
    if sources:
        return Library(_library(sources[:-1]), sources[-1])
    content = resources.files("tickboard.cards") / "content" / "cards.toml"
    return Library(None, content.read_text(encoding="utf-8"))


def parse_cards(*texts: str) -> Library:
    """The built-in cards and those of some TOML texts. A later card replaces its namesake."""
    if len(texts) > MAX_FILES:
        raise InvalidArgument(f"cards can come from {MAX_FILES} files at most")
    return _library(tuple(check_type("a TOML text of cards", text, str) for text in texts))


def load_cards(*paths: FilePath) -> Library:
    """`parse_cards` of files."""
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
