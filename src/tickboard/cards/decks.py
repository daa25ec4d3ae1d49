"""Decks: the rules that they obey, and lists as people type them."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from msgspec import Struct

from tickboard.cards.engine.world import DECK_SIZE
from tickboard.cards.language.definitions import NEUTRAL, Card, name_key
from tickboard.core.checks import check_type, quoted, unknown_name
from tickboard.core.errors import FormatError, InvalidArgument, reading
from tickboard.core.files import split_lines

MAX_COPIES = 2
MAX_LIST_BYTES = 2**20
_MAX_LINE = 1_000

_TIMES = "[xX\u00d7*]"
_COUNT_FIRST = re.compile(rf"{_TIMES}? ?(?P<count>\d+) ?{_TIMES}?[ ,;:|]+(?:- )?(?P<name>.+)")
_COUNT_JOINED = re.compile(rf"(?P<count>\d+) ?{_TIMES}(?P<name>.+)")
_COUNT_LAST = re.compile(rf"(?P<name>.+?)[ ,;:|-]+[(\[]?{_TIMES}? ?(?P<count>\d+) ?{_TIMES}?[)\]]?")
_EXPORTED = re.compile(r"# ?(\d+x \(\d+\) .+)")
_MANA_COST = re.compile(r"^\(\d+\) ")
_LABELLED = re.compile(r"#* ?(class|hero|name|deck|title|format) ?[:=,;] ?(.+)", re.IGNORECASE)
_HEADING = re.compile(
    r"\W*((neutral|class|\w+ cards?|cards?|minions?|spells?|secrets?|weapons?|total|count|"
    r"copies|quantity|qty|name|deck|\d+ cards)\b[\W\d]*)+|[\W_]*|AAE[\w+/]{20,}=*",
    re.IGNORECASE,
)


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


def legal_deck(name: str, hero_class: str, cards: Sequence[Card]) -> Deck:
    for card, copies in Counter(cards).items():
        if not card.collectible:
            raise InvalidArgument(f"{card.name} can't be put in a deck")
        if card.hero_class not in (NEUTRAL, hero_class):
            raise InvalidArgument(
                f"{card.name} is a {card.hero_class} card, in a {hero_class} deck"
            )
        most = 1 if card.legendary else MAX_COPIES
        if copies > most:
            raise InvalidArgument(f"it has {copies} copies of {card.name}, and the limit is {most}")
    if len(cards) != DECK_SIZE:
        raise InvalidArgument(f"it has {len(cards)} cards, and a deck needs {DECK_SIZE}")
    return Deck(name, hero_class, tuple(sorted((card.name for card in cards), key=name_key)))


def _readings(line: str) -> Iterable[tuple[int | None, str]]:
    """Each way to take a line as a count and a name."""
    yield None, line
    for pattern in (_COUNT_FIRST, _COUNT_JOINED, _COUNT_LAST):
        if found := pattern.fullmatch(line):
            yield int(found["count"]), _MANA_COST.sub("", found["name"].strip())


class _ListReader:
    def __init__(self, cards: Mapping[str, Card], classes: Collection[str]) -> None:
        self.known, self.classes = cards, classes
        self.cards: list[Card] = []
        self.titles: list[str] = []
        self.name: str | None = None
        self.hero_class: str | None = None

    def read(self, line: str) -> None:
        line = " ".join(line.replace('"', "").split()).strip(",; ")
        if len(line) > _MAX_LINE:
            raise InvalidArgument(f"a line can have {_MAX_LINE} characters at most")
        if exported := _EXPORTED.fullmatch(line):
            line = exported[1]
        if self._take_cards(line):
            return
        if labelled := _LABELLED.fullmatch(line):
            self._take_label(labelled[1].lower(), labelled[2])
        elif line.startswith("###"):
            self.name = self.name or line.strip("# ")
        elif not line.startswith(("#", "//")):
            self._take_other(re.sub(r"^[-*\u2022] | (#|//).*", "", line))

    def _take_label(self, label: str, text: str) -> None:
        if label in ("class", "hero"):
            self.hero_class = find_class(self.classes, text)
        elif label != "format":
            self.name = text

    def _take_cards(self, line: str) -> bool:
        for count, name in _readings(line):
            card = self.known.get(name_key(name)) or self.known.get(
                name_key(name.rstrip("*\u2605"))
            )
            if card:
                if count is not None and count > DECK_SIZE:
                    raise InvalidArgument(f"{count} copies of {card.name} are too many")
                self.cards += [card] * (1 if count is None else count)
                return True
        return False

    def _take_other(self, line: str) -> None:
        if self._take_cards(line) or _HEADING.fullmatch(line):
            return
        entries = [entry.strip() for entry in re.split("[,;]", line)]
        if len(entries) > 1 and self._take_cards(entries[0]):
            for entry in entries[1:]:
                self._take_other(entry)
            return
        _, name = list(_readings(line))[-1]
        counted = _COUNT_FIRST.fullmatch(line)
        is_title = not self.cards and not (counted and int(counted["count"]) <= MAX_COPIES)
        if is_title or name_key(name.rstrip(":")) in self.classes:
            self.titles.append(line)
        else:
            find_card(self.known, name)

    def chosen_class(self) -> str:
        if self.hero_class:
            return self.hero_class
        of_cards = sorted({card.hero_class for card in self.cards} - {NEUTRAL})
        if len(of_cards) > 1:
            raise InvalidArgument(f"it mixes cards of the classes {' and '.join(of_cards)}")
        words = re.findall(r"\w+", " ".join([self.name or "", *self.titles]).casefold())
        named = of_cards or sorted(set(words) & set(self.classes))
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
    """A deck from a list with a card to a line. `name` goes before any that the list gives."""
    reader = _ListReader(cards, classes)
    reader.hero_class = hero_class
    for number, line in enumerate(split_lines(text), 1):
        with reading(line=number):
            reader.read(line)
        if len(reader.cards) > 10 * DECK_SIZE:
            raise FormatError(f"it has far more than the {DECK_SIZE} cards of a deck", line=number)
    if len(reader.cards) < DECK_SIZE and reader.titles:
        guess = unknown_name("card", reader.titles[-1], (card.name for card in cards.values()))
        raise FormatError(
            f"it has {len(reader.cards)} cards, and a deck needs {DECK_SIZE}; "
            f"{quoted(reader.titles[-1])} was taken for a title, as it is an {guess}"
        )
    with reading():
        if not reader.cards:
            raise InvalidArgument("it lists no cards")
        chosen = reader.chosen_class()
        return legal_deck(name or reader.name or chosen, chosen, reader.cards)
