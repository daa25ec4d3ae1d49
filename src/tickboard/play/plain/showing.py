"""A state as JSON, and as the numbers of an observation."""

import dataclasses
from types import NoneType
from typing import Any

import msgspec
from xxhash import xxh3_64_intdigest

MISSING = -1
"""In an observation, stands for None and for the spare room of a list."""


def for_json(value: Any) -> Any:
    """Lists, dicts and scalars. A key such as (3, 4) becomes "3,4"."""
    if type(value) in (int, str, bool, NoneType):
        return value
    if isinstance(value, list | tuple):
        return [item if type(item) is int else for_json(item) for item in value]
    if isinstance(value, dict):
        return {_key(key): for_json(item) for key, item in value.items()}
    if isinstance(value, msgspec.Struct):
        return for_json(msgspec.structs.asdict(value))
    if dataclasses.is_dataclass(value):
        return {f.name: for_json(getattr(value, f.name)) for f in dataclasses.fields(value)}
    return msgspec.json.decode(msgspec.json.encode(value, enc_hook=from_numpy))


def _key(key: Any) -> str:
    return ",".join(map(_key, key)) if isinstance(key, tuple) else str(for_json(key))


def from_numpy(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"{type(value).__name__} is not a type that can be stored")
    return value.tolist()


def numbers_of(view: object) -> list[float]:
    """Every value in what `for_json` gives. A character is its code, and longer text a hash."""
    if isinstance(view, dict | list | tuple):
        found: list[float] = []
        for item in view.values() if isinstance(view, dict) else view:
            if type(item) is int:
                found.append(item)
            else:
                found += numbers_of(item)
        return found
    if isinstance(view, str):
        return [sum(map(ord, view)) if len(view) < 2 else xxh3_64_intdigest(view.encode()) >> 48]
    return [MISSING] if view is None else [view] if isinstance(view, int | float) else []
