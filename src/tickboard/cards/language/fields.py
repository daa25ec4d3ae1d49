"""One TOML table, read field by field, so that every fault names its place."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from typing import Any, NoReturn, TypeVar

from tickboard.cards.language.definitions import name_key
from tickboard.cards.language.lines import Path
from tickboard.core.checks import check_int, quoted
from tickboard.core.errors import FormatError, InvalidArgument

T = TypeVar("T")

MAX_NAME = 60
_MOST_LISTED = 48
_OTHER_WORDS = {
    "damage": "deal deal_damage hit dmg",
    "heal": "restore restore_health",
    "buff": "give gain grant enchant",
    "destroy": "kill",
    "steal": "take_control mind_control control",
    "return_to_hand": "return bounce",
    "add_to_deck": "shuffle shuffle_into_deck",
    "add_to_hand": "add generate",
    "armor": "gain_armor",
    "mana": "gain_mana",
    "do": "actions effect effects",
    "option": "choose_one",
    "cost": "mana mana_cost",
    "tribe": "race",
    "health": "hp",
    "attack": "atk",
    "turn_end": "end_of_turn end_turn",
    "turn_start": "start_of_turn start_turn",
    "game_start": "start_of_game",
    "power_used": "inspire",
    "after_summon": "summon summoned",
}
_EMOJI_JOINER = "\u200d"


def word(value: Any) -> str:
    """A key or a fixed word in any letter case, with spaces or underscores."""
    if not isinstance(value, str):
        raise InvalidArgument(f"it must be text in quotes, not {quoted(value)}")
    return name_key(value).replace(" ", "_")


class Fault(FormatError):
    """It knows the way to its field, from which the line is found."""

    path: Path = ()
    within: int = -1


def unknown_word(what: str, given: object, valid: Iterable[str]) -> str:
    """As `unknown_name`, but it hints only at a slip of the pen or another word for the same.

    The words of the language are short, so that many look alike but mean something else.
    """
    known, typed = list(dict.fromkeys(valid)), name_key(str(given)[:100]).replace(" ", "_")
    spelt = {each.replace(" ", "_"): each for each in known}
    likeness = 0.75 if len(typed) <= 4 else 0.8  # one letter wrong, or two swapped
    hints = [
        *(each for each in known if typed in _OTHER_WORDS.get(each, "").split()),
        *(spelt[each] for each in get_close_matches(typed, spelt, 1, likeness)),
        *(each for each in known if typed in (f"{each}s", f"{each}es")),
    ]
    message = f"unknown {what} {quoted(given)}" + "".join(
        f" (did you mean {hint!r}?)" for hint in hints[:1]
    )
    return f"{message}; choose from: {', '.join(known)}" if len(known) <= _MOST_LISTED else message


def looked_up(what: str, given: str, options: Mapping[str, T]) -> T:
    if given not in options:
        raise InvalidArgument(unknown_word(what, given, options))
    return options[given]


def one_of(what: str, options: Mapping[str, T]) -> Callable[[Any], T]:
    def read(value: Any) -> T:
        if (key := word(value)) not in options:
            raise InvalidArgument(unknown_word(what, value, options))
        return options[key]

    return read


def whole(low: int, high: int) -> Callable[[Any], int]:
    # As text, true is refused, where as a number it would pass for 1.
    return lambda value: check_int("it", str(value) if type(value) is bool else value, low, high)


def switch(value: Any) -> bool:
    if not isinstance(value, bool):
        raise InvalidArgument(f"it must be true or false, without quotes, not {quoted(value)}")
    return value


def name(value: Any) -> str:
    text = " ".join(value.split()) if isinstance(value, str) else ""
    if not (
        name_key(text) and len(text) <= MAX_NAME and text.replace(_EMOJI_JOINER, "").isprintable()
    ):
        raise InvalidArgument(
            f"it must be a name of 1 to {MAX_NAME} printable characters, not {quoted(value)}"
        )
    return text


class Fields:
    def __init__(self, table: Any, place: str, path: Path = ()) -> None:
        self.place, self.path = place, path
        if not isinstance(table, dict):
            self.fail(None, f"it must be a table of fields, not {quoted(table)}")
        self._table = {word(key): value for key, value in table.items()}
        if len(self._table) < len(table):
            self.fail(None, "it has the same field twice, in different spellings")

    def __contains__(self, key: str) -> bool:
        return key in self._table

    def fail(self, key: str | None, reason: str, *steps: str | int, within: int = -1) -> NoReturn:
        """`steps` lead on from the field to the slip, and `within` to its line in a long text."""
        place = [self.place, "" if key is None else f"field {key!r}"]
        where = ", ".join(filter(None, place))
        fault = Fault(f"{where}: {reason}" if where else reason)
        fault.path, fault.within = (*self.path, *filter(None, [key]), *steps), within
        raise fault from None

    def allow(self, keys: Iterable[str], what: str = "field") -> None:
        valid = list(keys)
        for key in self._table:
            if key not in valid:
                self.fail(None, unknown_word(what, key, valid), key)

    def required(self, key: str, read: Callable[[Any], T]) -> T:
        if key not in self._table:
            self.fail(key, "it is missing")
        try:
            return read(self._table[key])
        except InvalidArgument as error:
            self.fail(key, error.reason)

    def get(self, key: str, read: Callable[[Any], T], default: T) -> T:
        return self.required(key, read) if key in self._table else default

    def each(self, key: str, read: Callable[[Any], T]) -> tuple[T, ...]:
        """The items of a list, for which a single one may stand."""
        if key not in self._table:
            return ()
        given = self._table[key]
        if not isinstance(given, list):
            return (self.required(key, read),)
        items = []
        for number, item in enumerate(given):
            try:
                items.append(read(item))
            except InvalidArgument as error:
                self.fail(key, error.reason, number)
        return tuple(items)

    def is_list(self, key: str) -> bool:
        return isinstance(self._table.get(key), list)

    def tables(self, key: str, label: str, most: int) -> list[Fields]:
        if key not in self._table:
            return []
        found = self.each(key, lambda table: table)
        if len(found) > most:
            self.fail(key, f"there are {len(found)}, and the limit is {most}", most)
        prefix, is_list = f"{self.place}, " if self.place else "", self.is_list(key)
        return [
            Fields(table, f"{prefix}{label} {n + 1}", (*self.path, key, *[n] * is_list))
            for n, table in enumerate(found)
        ]
