"""All that a plain game stores, and its bytes."""

from collections.abc import Iterator
from typing import Annotated, Any, Generic, TypeVar

import msgspec

from tickboard.core.errors import TickboardError
from tickboard.core.rng import Rng
from tickboard.play.plain.layouts import is_numpy_int, layout_of
from tickboard.play.plain.showing import from_numpy

State = TypeVar("State")

MOST_TICKS = 2**62


class Whole(msgspec.Struct, Generic[State], array_like=True, forbid_unknown_fields=True):
    ticks: Annotated[int, msgspec.Meta(ge=0, le=MOST_TICKS)]
    rng: Rng
    state: State
    rewards: list[float]


class StateType:
    """A type of state that has been found fit to store."""

    def __init__(self, game: str, declared: Any) -> None:
        try:
            self.whole: Any = Whole[declared]
            parts = list(_parts_within(msgspec.inspect.type_info(declared), set()))
        except (TypeError, NameError) as error:
            raise TickboardError(f"{game}'s state can't be stored: {error}") from None
        _check_parts(game, parts)
        self.has_floats = any(isinstance(part, msgspec.inspect.FloatType) for part in parts)
        self.layout = layout_of(declared, name="the state")
        self.decode = msgspec.msgpack.Decoder(self.whole, dec_hook=to_numpy).decode


encode = msgspec.msgpack.Encoder(enc_hook=from_numpy).encode


def to_numpy(python: Any, value: Any) -> Any:
    if type(value) is not int:
        raise TypeError(f"Expected `int`, got `{type(value).__name__}`")
    try:
        return python(value)
    except OverflowError as error:
        raise ValueError(error) from None


def _check_parts(game: str, parts: list[object]) -> None:
    kinds = msgspec.inspect
    if any(isinstance(part, kinds.SetType | kinds.FrozenSetType) for part in parts):
        raise TickboardError(
            f"{game}'s state holds a set, whose order differs from run to run; use a list or a dict"
        )
    if any(isinstance(part, kinds.AnyType) for part in parts):
        raise TickboardError(
            f"{game}'s state must say what each field holds, as in list[int], "
            "or a copy could come back with other types"
        )
    for part in parts:
        if isinstance(part, kinds.CustomType) and not is_numpy_int(part.cls):
            raise TickboardError(
                f"{game}'s state holds a type that can't be stored, such as a NumPy array, a deque "
                "or a class that is no dataclass; use lists, dicts and dataclasses"
            )


def _parts_within(part: object, seen: set[int]) -> Iterator[object]:
    if id(part) in seen:
        return
    seen.add(id(part))
    yield part
    if isinstance(part, msgspec.inspect.Type | msgspec.inspect.Field):
        for name in part.__struct_fields__:
            yield from _parts_within(getattr(part, name), seen)
    elif isinstance(part, tuple):
        for item in part:
            yield from _parts_within(item, seen)
