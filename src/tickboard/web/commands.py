"""Commands: methods that a page may call. Their annotations say what it must send."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, get_type_hints

import msgspec

from tickboard.core.checks import quoted
from tickboard.web.limits import Refusal

Method = TypeVar("Method", bound=Callable[..., Any])
T = TypeVar("T")

NO_ARGUMENTS = msgspec.Raw(b"{}")
_commands: set[Callable[..., Any]] = set()


def command(method: Method) -> Method:
    """It takes the sender's seat, then the page's arguments. A slow one is `async`."""
    _commands.add(method)
    return method


def parse(data: bytes | str | msgspec.Raw, shape: type[T]) -> T:
    """JSON from a page, checked against a type."""
    try:
        return msgspec.json.decode(data, type=shape)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Refusal(f"the request is not valid: {error}") from None


def find_command(table: object, name: str, arguments: msgspec.Raw) -> tuple[Any, dict[str, Any]]:
    """The table's method, and checked keywords for it."""
    method = getattr(type(table), name, None)
    if not inspect.isfunction(method) or method not in _commands:
        raise Refusal(f"this table has no command {quoted(name)}")
    return getattr(table, name), msgspec.structs.asdict(parse(arguments, _shape_of(method)))


@cache
def _shape_of(method: Callable[..., Any]) -> type[msgspec.Struct]:
    hints = get_type_hints(method, include_extras=True)
    _self, _seat, *given = inspect.signature(method).parameters.values()
    fields = [
        (p.name, hints[p.name], msgspec.NODEFAULT if p.default is p.empty else p.default)
        for p in given
    ]
    return msgspec.defstruct(method.__name__, fields, forbid_unknown_fields=True)
