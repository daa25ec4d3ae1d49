"""Decks: the rules that they obey, lists as people type them, and codes."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

from msgspec import Struct

from tickboard.cards.engine.card import Kind
from tickboard.cards.engine.world import DECK_SIZE
from tickboard.cards.language import deckcodes
from tickboard.cards.language.definitions import NEUTRAL, Card, name_key
from tickboard.core.checks import check_type, quoted, unknown_name
from tickboard.core.errors import FormatError, InvalidArgument, reading
from tickboard.core.files import split_lines

MAX_COPIES = 2
MAX_LIST_BYTES = 2**20
_MAX_LINE = 1_000

_KEYWORD_NAMES = ("charge", "windfury", "silence")
_TIMES = "[xX\u00d7*]"
_COUNT = rf"{_TIMES}? ?(?P<count>\d+) ?(?:{_TIMES}|cop(?:y|ies)(?: of)?)?"
_COUNT_FIRST = re.compile(rf"{_COUNT}[ ,;:|]+(?:- )?(?P<name>.+)")
_COUNT_JOINED = re.compile(rf"(?P<count>\d+) ?{_TIMES}(?P<name>.+)")
_COUNT_LAST = re.compile(rf"(?P<name>.+?)(?:[ ,;:|=-]+[(\[]?|\(|{_TIMES}){_COUNT}[)\]]?")
_EXPORTED = re.compile(r"# ?(\d+x \(\d+\) .+)")
_MANA_COST = re.compile(r"[(\[]\d+(?: mana)?[)\]]", re.IGNORECASE)
_BULLET_OR_COMMENT = re.compile(r"^(?:[-+*\u2022] ?|\d+[.)] )|(?:#|//).*|\.$")
_LABELLED = re.compile(r"#* ?(class|hero|name|deck|title|format) ?(?:[:=,;]|- ) ?(.+)", re.I)
_COUNT_COLUMN = "count|copies|quantity|qty|amount"
_HEADING_WORD = re.compile(
    r"(?:neutral|card|minion|spell|secret|weapon|drop)s?|class|legendary|legendaries|mana|cost|"
    rf"total|dust|name|deck|{_COUNT_COLUMN}"
)
_HEADING = re.compile(r".*:|\W*\w+ cards?[\W\d]*|[\W_]*", re.IGNORECASE)


class Deck(Struct, frozen=True, forbid_unknown_fields=True, rename={"hero_class": "class"}):
    """A hero's class and 30 card names. Their order means nothing."""

    name: str
    hero_class: str
    cards: tuple[str, ...]


def find_card(cards: Mapping[str, Card], name: str) -> Card:
    card = cards.get(name_key(check_type("a card's name", name, str)))
    if card is None:
        raise InvalidArgument(unknown_name("card", name, (known.name for known in cards.values())))
    return card


def find_class(classes: Collection[str], name: str) -> str:
    key = name_key(check_type("a class", name, str)).replace(" ", "_")
    if key not in classes:
        raise InvalidArgument(unknown_name("hero class", name, classes))
    return key


def legal_deck(
    name: str, hero_class: str, cards: Sequence[Card], lines: Sequence[int] = ()
) -> Deck:
    """`lines` has the line of each card, if they come from a list."""
    copies, seen = Counter(card.name for card in cards), Counter[str]()
    for number, card in enumerate(cards):
        seen[card.name] += 1
        most = 1 if card.legendary else MAX_COPIES
        if not card.collectible:
            fault = f"{card.name} can't be put in a deck"
        elif card.hero_class not in (NEUTRAL, hero_class):
            fault = f"{card.name} is a {card.hero_class} card, in a {hero_class} deck"
        elif seen[card.name] > most:
            fault = f"it has {copies[card.name]} copies of {card.name}, and the limit is {most}"
        else:
            continue
        raise InvalidArgument(fault, line=lines[number] if lines else None)
    if len(cards) != DECK_SIZE:
        raise InvalidArgument(f"it has {len(cards)} cards, and a deck needs {DECK_SIZE}")
    return Deck(name, hero_class, tuple(sorted((card.name for card in cards), key=name_key)))


def deck_code(cards: Sequence[Card], power: Card) -> str:
    for card in (power, *cards):
        if not card.dbf_ids:
            raise InvalidArgument(f"{card.name} has no dbf_id, so no deck code can hold it")
    return deckcodes.encode(power.dbf_ids[0], Counter(card.dbf_ids[0] for card in cards))


def _without_marks(name: str) -> str:
    return re.sub(r"\W", "", name_key(name))


def _readings(line: str) -> Iterable[tuple[int, str]]:
    """Each way to take a line as a count and a name."""
    yield 1, line
    for pattern in (_COUNT_LAST, _COUNT_JOINED, _COUNT_FIRST):
        if found := pattern.fullmatch(line):
            yield int(found["count"]), _MANA_COST.sub("", found["name"]).strip()


def _cells(line: str) -> list[str]:
    """A line as the row of a spreadsheet or a Markdown table."""
    delimiter = next((mark for mark in "\t|;" if mark in line), ",")
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter), [])]


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d]+", text.casefold()))


class _ListReader:
    def __init__(self, cards: Mapping[str, Card], classes: Collection[str]) -> None:
        self.known, self.classes = cards, classes
        self.cards: list[Card] = []
        self.lines: list[int] = []
        self.line = 0
        self.is_first_bare = False
        self.code: tuple[int, str] | None = None
        self.titles: list[str] = []
        self.heading_words: set[str] = set()
        self.count_column: int | None = None
        self.name: str | None = None
        self.hero_class: str | None = None

    @cached_property
    def _unmarked(self) -> dict[str, Card]:
        """People leave out the colons, dots and hyphens of names."""
        marked = (card for card in self.known.values() if re.search("[-:.!]", card.name))
        return {_without_marks(card.name): card for card in marked}

    def read(self, typed: str) -> None:
        self.line += 1
        if code := deckcodes.code_in(typed):
            self.code = self.code or (self.line, code)
            return
        line = " ".join(typed.replace('"', "").split()).strip(",; ")
        if len(line) > _MAX_LINE:
            raise InvalidArgument(f"a line can have {_MAX_LINE} characters at most")
        if exported := _EXPORTED.fullmatch(line):
            line = exported[1]
        if self._take_cards(line):
            return
        is_comment = line.startswith(("#", "//"))
        if not is_comment and self._take_row(_cells(typed[:_MAX_LINE])):
            return
        if labelled := _LABELLED.fullmatch(line):
            self._take_label(labelled[1].lower(), labelled[2])
        elif line.startswith("###"):
            self.name = self.name or line.strip("# ")
        elif not is_comment:
            self._take_other(_BULLET_OR_COMMENT.sub("", line).strip())

    def _take_label(self, label: str, text: str) -> None:
        if label in ("class", "hero"):
            named = name_key(text.partition("(")[0])
            # A hero may go by a name of its own.
            if label == "class" or named.replace(" ", "_") in self.classes:
                self.hero_class = find_class(self.classes, named)
        elif label != "format":
            self.name = text

    def _card(self, name: str, count: int = 1) -> Card | None:
        key = name_key(name)
        keys = key, name_key(name.rstrip("*\u2605")), key.removesuffix("s" if count > 1 else "")
        found = next(filter(None, map(self.known.get, keys)), None)
        return found or self._unmarked.get(_without_marks(name))

    def _add(self, card: Card, count: int) -> None:
        if count > DECK_SIZE:
            raise InvalidArgument(f"{count} copies of {card.name} are too many")
        self.cards += [card] * count
        self.lines += [self.line] * count

    def take_code(self, code: str) -> None:
        hero, counted = deckcodes.decode(code)
        known = self.known.values()
        by_id = {n: card for card in known if card.kind != Kind.HERO_POWER for n in card.dbf_ids}
        if unknown := [str(number) for number, _ in counted if number not in by_id]:
            raise InvalidArgument(
                f"the deck code has cards from other sets: no card has the dbf_id "
                f"{', '.join(unknown[:DECK_SIZE])}"
            )
        for number, count in counted[: DECK_SIZE + 1]:
            self._add(by_id[number], count)
        powers = (card for card in known if card.kind == Kind.HERO_POWER and hero in card.dbf_ids)
        self.hero_class = self.hero_class or next((power.hero_class for power in powers), None)

    def drop_title(self) -> None:
        """A deck may be called after a card."""
        counted = len(set(self.lines)) < len(self.lines)
        if len(self.cards) == DECK_SIZE + 1 and counted and self.is_first_bare:
            self.titles.append(self.cards.pop(0).name)
            del self.lines[0]

    def _take_cards(self, line: str) -> bool:
        for count, name in _readings(line):
            if card := self._card(name, count):
                if not self.cards:
                    self.is_first_bare = name == line
                self._add(card, count)
                return True
        return False

    def _take_row(self, cells: list[str]) -> bool:
        """A table's header, or a row with a card, its count and perhaps more."""
        cards = list(filter(None, map(self._card, cells)))
        numbers = {column: int(cell) for column, cell in enumerate(cells) if cell.isdecimal()}
        if not cards and not numbers:
            for column, cell in enumerate(cells):
                if re.fullmatch(_COUNT_COLUMN, cell, re.IGNORECASE):
                    self.count_column = column
                    return True
        if len(cards) > 1:  # a column of keywords has names of cards too
            cards = [card for card in cards if name_key(card.name) not in _KEYWORD_NAMES]
        if len(cards) != 1 or not numbers:
            return False
        if self.count_column in numbers:
            self._add(cards[0], numbers[self.count_column])
        elif len(numbers) == 1:
            self._add(cards[0], *numbers.values())
        else:
            raise InvalidArgument("it has several numbers: head the right column with 'Count'")
        return True

    def _is_heading(self, line: str) -> bool:
        words = _words(line)
        is_usual = words and all(map(_HEADING_WORD.fullmatch, words.difference(self.classes)))
        return bool(is_usual or _HEADING.fullmatch(line))

    def _take_other(self, line: str) -> None:
        if self._take_cards(line):
            return
        if self._is_heading(line):
            self.heading_words |= _words(line)
            return
        entries = [entry.strip() for entry in re.split("[,;]", line)]
        if len(entries) > 1 and self._take_cards(entries[0]):
            for entry in entries[1:]:
                self._take_other(entry)
            return
        counted = _COUNT_FIRST.fullmatch(line)
        if self.cards or (counted and int(counted["count"]) <= MAX_COPIES):
            find_card(self.known, list(_readings(line))[-1][1])
        self.titles.append(line)

    def chosen_class(self) -> str:
        if self.hero_class:
            return self.hero_class
        of_cards = sorted({card.hero_class for card in self.cards} - {NEUTRAL})
        if len(of_cards) > 1:
            classes = [card.hero_class for card in self.cards]
            stray = classes.index(min(of_cards, key=classes.count))
            raise InvalidArgument(
                f"it mixes cards of the classes {' and '.join(of_cards)}", line=self.lines[stray]
            )
        words = _words(" ".join([self.name or "", *self.titles])) | self.heading_words
        named = of_cards or sorted(words.intersection(self.classes))
        if len(named) != 1:
            raise InvalidArgument(
                "all its cards are neutral, so it needs a line like 'Class: mage'"
            )
        return find_class(self.classes, named[0])


def parse_deck(
    text: str,
    cards: Mapping[str, Card],
    classes: Collection[str],
    name: str | None = None,
    hero_class: str | None = None,
) -> Deck:
    """A deck from a list with a card to a line or, if it lists none, from its code.

    `name` goes before any that the list gives.
    """
    reader = _ListReader(cards, classes)
    reader.hero_class = hero_class
    for number, line in enumerate(split_lines(text), 1):
        with reading(line=number):
            reader.read(line)
        if len(reader.cards) > 10 * DECK_SIZE:
            raise FormatError(f"it has far more than the {DECK_SIZE} cards of a deck", line=number)
    reader.drop_title()
    if reader.code and len(reader.cards) <= reader.is_first_bare:
        (reader.line, code), reader.cards, reader.lines = reader.code, [], []
        with reading(line=reader.line):
            reader.take_code(code)
    elif len(reader.cards) < DECK_SIZE and reader.titles:
        guess = unknown_name("card", reader.titles[-1], (card.name for card in cards.values()))
        raise FormatError(
            f"it has {len(reader.cards)} cards, and a deck needs {DECK_SIZE}; "
            f"{quoted(reader.titles[-1])} was taken for a title, as it is an {guess}"
        )
    with reading():
        if not reader.cards:
            raise InvalidArgument("it lists no cards")
        chosen = reader.chosen_class()
        return legal_deck(name or reader.name or chosen, chosen, reader.cards, reader.lines)
