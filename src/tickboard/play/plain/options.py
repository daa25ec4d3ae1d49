"""A plain game's options, which are the keywords of its `start`."""

import copy
import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

import msgspec

from tickboard.core.errors import InvalidArgument
from tickboard.core.files import MIB, read_text
from tickboard.core.options import check_options

MAX_FILE_BYTES = 64 * MIB


def stored_options(start: Callable[..., object], options: dict[str, Any]) -> dict[str, Any]:
    """The options as a save holds them: JSON, with a file's text in place of its name."""
    if "file" in options:
        if "text" not in inspect.signature(start).parameters:
            raise InvalidArgument("to read a file, `start` must take its contents as `text`")
        options["text"] = read_text(options.pop("file"), MAX_FILE_BYTES)
    check_options(start, options)
    try:
        stored: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(options))
    except TypeError as error:
        raise InvalidArgument(f"options must be JSON-ready, to go into saves: {error}") from None
    return stored


def start_arguments(start: Callable[..., object], stored: dict[str, Any]) -> dict[str, Any]:
    """Stored options in the types that `start` declares, so that every start gets the same."""
    options = {name: copy.deepcopy(value) for name, value in stored.items() if name != "seats"}
    for name, (kind, required) in _parameters(getattr(start, "__func__", start)).items():
        if name in options:
            try:
                options[name] = msgspec.convert(options[name], kind, str_keys=True)
            except msgspec.ValidationError as error:
                raise InvalidArgument(f"the option {name} is not valid: {error}") from None
        elif required:
            raise InvalidArgument(f"the option {name} must be given")
    return options


@cache
def _parameters(start: Callable[..., object]) -> dict[str, tuple[Any, bool]]:
    """Each option's type, and whether it lacks a default."""
    return {
        name: (Any if p.annotation is p.empty else p.annotation, p.default is p.empty)
        for name, p in inspect.signature(start, eval_str=True).parameters.items()
        if name != "self" and p.kind is not p.VAR_KEYWORD
    }
