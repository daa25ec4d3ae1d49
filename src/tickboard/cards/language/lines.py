"""Where things stand in a TOML text, which `tomllib` doesn't tell."""

import re
import tomllib
from collections import Counter

from tickboard.cards.language.definitions import name_key

Path = tuple[str | int, ...]
"""Keys as `fields.word` spells them, and places in lists."""

_TOKEN = re.compile(
    r"""\#.*|(\"{3}(?:[^"\\]|\\[\s\S]|"(?!""))*+"{3,5}|'{3}[\s\S]*?'{3,5}"""
    r"""|"(?:[^"\\]|\\.)*+"|'[^']*'|[\[\]{}=,.\n]|[^\s\[\]{}=,.\#"']+)"""
)


class _Scanner:
    """It reads only valid TOML."""

    def __init__(self, text: str) -> None:
        self.found: dict[Path, tuple[int, str]] = {}
        self._tokens = (found[1] for found in _TOKEN.finditer(text) if found[1])
        self._line, self._token = 1, ""
        self._lengths = Counter[Path]()
        section: Path = ()
        self._next()
        while self._token:
            if self._token == "[":
                section = self._heading()
            elif self._token == "\n":
                self._next()
            else:
                self._pair(section)

    def _next(self) -> str:
        token, self._token = self._token, next(self._tokens, "")
        self._line += token.count("\n")
        return token

    def _note(self, path: Path) -> None:
        self.found.setdefault(path, (self._line, self._token))

    def _keys(self, path: Path) -> Path:
        while self._token not in ("=", "]"):
            if self._lengths[path] and self._token != ".":
                path += (self._lengths[path] - 1,)
            if (key := self._next()) != ".":
                (key,) = tomllib.loads(f"{key} = 0")
                path += (name_key(key).replace(" ", "_"),)
                self._note(path)
        return path

    def _heading(self) -> Path:
        self._next()
        is_list = self._token == "["
        if is_list:
            self._next()
        path = self._keys(())
        if is_list:
            self._lengths[path] += 1
            path += (self._lengths[path] - 1,)
            self._note(path)
        while self._token == "]":
            self._next()
        return path

    def _pair(self, table: Path) -> None:
        path = self._keys(table)
        self._next()
        self._value(path)

    def _value(self, path: Path) -> None:
        self.found[path] = self._line, self._token
        opening, items = self._next(), 0
        if opening not in ("[", "{"):
            while self._token not in (",", "]", "}", "\n", ""):  # a float or a date has more
                self._next()
            return
        while self._token not in ("]", "}"):
            if self._token in (",", "\n"):
                self._next()
            elif opening == "{":
                self._pair(path)
            else:
                self._value((*path, items))
                items += 1
        self._next()


def line_of(text: str, path: Path, within: int = -1) -> int | None:
    """The line of a value or, if it is missing, of what should hold it.

    `within` counts lines inside a string that has several; -1 is the string as a whole.
    """
    found = _Scanner(text).found
    if path not in found:
        holders = (path[:length] for length in range(len(path), 0, -1))
        return next((found[holder][0] for holder in holders if holder in found), None)
    line, token = found[path]
    starts_below = token[3:].startswith("\n")  # TOML drops that line end
    return line + min(max(0, within + starts_below), token.count("\n"))
