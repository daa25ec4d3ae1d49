"""Random numbers for plain Python: the same on every machine and every version of Python."""

import struct
from collections.abc import MutableSequence, Sequence
from typing import Annotated, Any, TypeVar

import msgspec
from xxhash import xxh3_64_intdigest

from tickboard.core.checks import U64_MAX, check_int, check_seed
from tickboard.core.errors import InvalidArgument

T = TypeVar("T")

_PAIR = struct.Struct("<QQ")


def derive_seed(seed: int, first: int, second: int = 0) -> int:
    """An independent 64-bit seed for each pair of numbers, such as a tick and a seat."""
    return xxh3_64_intdigest(_PAIR.pack(first, second), seed)


class Rng(msgspec.Struct, array_like=True):
    """A generator whose whole state is its seed and the number of draws so far."""

    seed: Annotated[int, msgspec.Meta(ge=0)] = 0
    draws: Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)] = 0

    def __post_init__(self) -> None:
        self.seed = check_seed(self.seed)

    def bits(self) -> int:
        """64 random bits."""
        self.draws += 1
        return derive_seed(self.seed, self.draws)

    def below(self, bound: int) -> int:
        """A whole number from 0 to `bound - 1`."""
        return check_int("the bound", bound, 1, U64_MAX) * self.bits() >> 64

    def between(self, low: int, high: int) -> int:
        """A whole number from `low` to `high`, both included."""
        if high < low:
            raise InvalidArgument(f"there is no number from {low} to {high}")
        return low + self.below(high - low + 1)

    def choice(self, items: Sequence[T]) -> T:
        """One of the items, each as likely as the next."""
        if not len(items):
            raise InvalidArgument("there is nothing to choose from")
        return items[self.below(len(items))]

    def shuffle(self, items: MutableSequence[Any]) -> None:
        """Put the items in a random order, in place."""
        for last in range(len(items) - 1, 0, -1):
            other = self.below(last + 1)
            items[last], items[other] = items[other], items[last]
