"""Which keywords a game's factory takes."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from tickboard.core.checks import unknown_name
from tickboard.core.errors import InvalidArgument


def check_options(make: Callable[..., object], options: Mapping[str, Any]) -> None:
    """Refuse the keywords that `make` doesn't take, naming those that it does."""
    for name in options:
        if not takes_option(make, name):
            raise InvalidArgument(unknown_name("option", name, _keywords_of(make) or ()))


def takes_option(make: Callable[..., object], name: str) -> bool:
    return (names := _keywords_of(make)) is None or name in names


def _keywords_of(make: Callable[..., object]) -> list[str] | None:
    """None if it takes any. Only what lasts goes to the cache, which would keep a game alive."""
    function = getattr(make, "__func__", make)
    lasts = inspect.isfunction(function) or inspect.isclass(function)
    return (_keywords if lasts else _keywords.__wrapped__)(function)


@cache
def _keywords(make: Callable[..., object]) -> list[str] | None:
    parameters = inspect.signature(make).parameters.values()
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return None
    return [parameter.name for parameter in parameters if parameter.name != "self"]
