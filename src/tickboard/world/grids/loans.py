"""Between ticks, a struct that is read from a grid is a copy. No change to it goes unnoticed."""

import dis
import enum
import itertools
import warnings
import weakref
from functools import lru_cache
from types import CodeType, FrameType
from typing import Any

from tickboard.compiler.errors import RuleError
from tickboard.compiler.types import kinds
from tickboard.core.errors import TickboardWarning, located

_UPDATE = "COPY", "LOAD_ATTR"

_stored: dict[int, dict[str, Any]] = {}
"""For each copy that is alive, what it held when it was read or last stored."""
_warned: dict[Any, Any] = {}


def lend(cell: Any, reader: FrameType) -> None:
    """Refuse `grid[at].heat = 3`, which only the reader's next instructions can tell."""
    code = reader.f_code
    if reader.f_lasti in _reads_that_assign(code):
        raise RuleError(
            "a cell is a copy, so a part of it can't be changed in place",
            "read, change and store it: cell = grid[at]; change cell; grid[at] = cell",
        ).at(code.co_filename, reader.f_lineno)
    _watch(cell, code.co_filename, reader.f_lineno)


@lru_cache(256)
def _reads_that_assign(code: CodeType) -> set[int]:
    """The offsets of the instructions whose result has an attribute assigned, or updated."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    found: set[int] = set()
    for index, step in enumerate(steps):
        following = (steps[later].opname for later in range(index + 1, len(steps)))
        use = itertools.dropwhile("LOAD_ATTR".__eq__, following)
        if (first := next(use, "")) == "STORE_ATTR" or (first, next(use, "")) == _UPDATE:
            # A frame may point into the cache entries that follow its instruction.
            found.update(range(step.offset, steps[index + 1].offset))
    return found


def _watch(value: Any, file: str, line: int) -> None:
    if hasattr(value, "__dict__") and not isinstance(value, tuple | enum.Enum):
        _stored[id(value)] = dict(fields := vars(value))
        weakref.finalize(value, _dropped, id(value), fields, file, line)
        for part in fields.values():
            _watch(part, file, line)


def _note_stored(value: Any) -> None:
    if id(value) in _stored:
        _stored[id(value)] = dict(vars(value))


kinds.on_packing.append(_note_stored)


def _dropped(key: int, fields: dict[str, Any], file: str, line: int) -> None:
    if _stored.pop(key) != fields:
        problem = "this cell is a copy, and a change to it was lost; store it back: grid[at] = cell"
        warnings.warn_explicit(
            located(problem, file, line), TickboardWarning, file, line, registry=_warned
        )
