"""One TOML table, read field by field, so that every fault names its place."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NoReturn, TypeVar

from tickboard.cards.language.definitions import name_key
from tickboard.core.checks import check_int, quoted, unknown_name
from tickboard.core.errors import FormatError, InvalidArgument

T = TypeVar("T")

MAX_NAME = 60
_EMOJI_JOINER = "\u200d"


def word(value: Any) -> str:
    """A key or a fixed word in any letter case, with spaces or underscores."""
    if not isinstance(value, str):
        raise InvalidArgument(f"it must be text in quotes, not {quoted(value)}")
    return name_key(value).replace(" ", "_")


def one_of(what: str, options: Mapping[str, T]) -> Callable[[Any], T]:
    def read(value: Any) -> T:
        if word(value) not in options:
            raise InvalidArgument(unknown_name(what, value, options))
        return options[word(value)]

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
    def __init__(self, table: Any, place: str) -> None:
        self.place = place
        if not isinstance(table, dict):
            self.fail(None, f"it must be a table of fields, not {quoted(table)}")
        self._table = {word(key): value for key, value in table.items()}
        if len(self._table) < len(table):
            self.fail(None, "it has the same field twice, in different spellings")

    def __contains__(self, key: str) -> bool:
        return key in self._table

    def fail(self, key: str | None, reason: str) -> NoReturn:
        place = [self.place, "" if key is None else f"field {key!r}"]
        where = ", ".join(filter(None, place))
        raise FormatError(f"{where}: {reason}" if where else reason) from None

    def allow(self, keys: Iterable[str], what: str = "field") -> None:
        valid = list(keys)
        for key in self._table:
            if key not in valid:
                self.fail(None, unknown_name(what, key, valid))

    def required(self, key: str, read: Callable[[Any], T]) -> T:
        if key not in self:
            self.fail(key, "it is missing")
        try:
            return read(self._table[key])
        except InvalidArgument as error:
            self.fail(key, error.reason)

    def get(self, key: str, read: Callable[[Any], T], default: T) -> T:
        return self.required(key, read) if key in self else default

    def each(self, key: str, read: Callable[[Any], T]) -> tuple[T, ...]:
        """The items of a list, for which a single one may stand."""

        def read_all(value: Any) -> tuple[T, ...]:
            return tuple(map(read, value if isinstance(value, list) else [value]))

        return self.get(key, read_all, ())

    def tables(self, key: str, label: str, most: int) -> list[Fields]:
        found = self.each(key, lambda table: table)
        if len(found) > most:
            self.fail(key, f"there are {len(found)}, and the limit is {most}")
        prefix = f"{self.place}, " if self.place else ""
        return [Fields(table, f"{prefix}{label} {n}") for n, table in enumerate(found, 1)]
