"""Between ticks, a struct that is read from a grid is a copy. No change to it goes unnoticed."""

import enum
import re
import warnings
import weakref
from opcode import opmap
from types import FrameType
from typing import Any

from tickboard.core.errors import TickboardWarning, located
from tickboard.world.errors import RuleError

_OPCODES = {name.encode(): re.escape(bytes([code])) for name, code in opmap.items() if code < 256}
_ASSIGNS_A_PART = re.compile(
    b"[%(CACHE)b%(EXTENDED_ARG)b%(LOAD_ATTR)b]*"
    b"(%(STORE_ATTR)b|%(COPY)b%(EXTENDED_ARG)b*%(LOAD_ATTR)b)" % _OPCODES
)
_LOOK_AHEAD = 200

_stored: dict[int, dict[str, Any]] = {}
"""For each copy that is alive, what it held when it was read or last stored."""
_warned: dict[Any, Any] = {}


def lend(cell: Any, reader: FrameType) -> None:
    """Refuse `grid[at].heat = 3`, which only the reader's next instructions can tell."""
    code, following = reader.f_code, reader.f_lasti + 2
    if _ASSIGNS_A_PART.match(code.co_code[following : following + _LOOK_AHEAD : 2]):
        raise RuleError(
            "a cell is a copy, so a part of it can't be changed in place",
            "read, change and store it: cell = grid[at]; change cell; grid[at] = cell",
        ).at(code.co_filename, reader.f_lineno)
    _watch(cell, code.co_filename, reader.f_lineno)


def _watch(value: Any, file: str, line: int) -> None:
    if hasattr(value, "__dict__") and not isinstance(value, tuple | enum.Enum):
        _stored[id(value)] = dict(fields := vars(value))
        weakref.finalize(value, _dropped, id(value), fields, file, line)
        for part in fields.values():
            _watch(part, file, line)


def note_stored(value: Any) -> None:
    if id(value) in _stored:
        _stored[id(value)] = dict(vars(value))


def _dropped(key: int, fields: dict[str, Any], file: str, line: int) -> None:
    if _stored.pop(key) != fields:
        problem = "this cell is a copy, and a change to it was lost; store it back: grid[at] = cell"
        warnings.warn_explicit(
            located(problem, file, line), TickboardWarning, file, line, registry=_warned
        )
