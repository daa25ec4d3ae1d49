"""Run-length encoding, for boards and moves: `3r2(dl)` is `rrrdldl`."""

import re
from itertools import groupby

from tickboard.core.errors import FormatError

MAX_EXPANDED = 2**22
MAX_NESTING = 100

_ITEM = re.compile(r"([0-9]*)([()]|[^0-9()]+|$)")
_ENCODED = re.compile(r"[0-9()]")
_MOST_DIGITS = 12


def expanded_size(text: str) -> int:
    """The length that `text` expands to, or any number past the limit. Nothing is expanded."""
    size = 0
    outer: list[tuple[int, int]] = []
    for item in _ITEM.finditer(text):
        digits, body = item.groups()
        if digits and body in ("", ")"):
            raise FormatError("a count has nothing after it")
        count = _count(digits)
        if body == "(":
            outer.append((size, count))
            size = 0
        elif body == ")":
            if not outer:
                raise FormatError("a ')' has no '(' before it")
            before, count = outer.pop()
            size = min(before + size * count, MAX_EXPANDED + 1)
        elif body:
            size += count + len(body) - 1
    if outer:
        raise FormatError("a '(' is never closed")
    return size


def expand(text: str) -> str:
    if _ENCODED.search(text) is None and len(text) <= MAX_EXPANDED:
        return text
    if expanded_size(text) > MAX_EXPANDED:
        raise FormatError(f"it expands past the limit of {MAX_EXPANDED} characters")
    parts: list[str] = []
    outer: list[tuple[list[str], int]] = []
    for item in _ITEM.finditer(text):
        digits, body = item.groups()
        if body == "(":
            if len(outer) == MAX_NESTING:
                raise FormatError(f"its brackets nest past the limit of {MAX_NESTING}")
            outer.append((parts, _count(digits)))
            parts = []
        elif body == ")":
            group, (parts, count) = "".join(parts), outer.pop()
            parts.append(group * count)
        else:
            parts.append(body[:1] * _count(digits) + body[1:])
    return "".join(parts)


def encode(text: str) -> str:
    runs = ((character, len(list(run))) for character, run in groupby(text))
    return "".join(f"{count}{c}" if count > 2 else c * count for c, count in runs)


def _count(digits: str) -> int:
    significant = digits.lstrip("0")
    if digits and not significant:
        raise FormatError("a count is zero")
    return int(significant[:_MOST_DIGITS] or 1)
