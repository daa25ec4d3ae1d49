"""Parts of Python's library, written in the Python that compiles."""

from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

REPLACEMENTS: dict[int, Callable[..., Any]] = {}
OF_A_STARRED_LIST: dict[int, Callable[..., Any]] = {}
"""For calls such as `zip(*rows)`. Each takes the list whole."""


def replaces(*originals: Any, starred: bool = False) -> Callable[[F], F]:
    """Compile this function in place of others."""

    def register(function: F) -> F:
        table = OF_A_STARRED_LIST if starred else REPLACEMENTS
        table.update(dict.fromkeys(map(id, originals), function))
        return function

    return register


def large(function: F) -> F:
    """Compile it once for each type of argument, rather than into each caller."""
    vars(function)["__is_large__"] = True
    return function
