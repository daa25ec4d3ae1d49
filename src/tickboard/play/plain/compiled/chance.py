"""`Rng`, in the Python that compiles. A test holds it to the original, which calls `xxhash`."""

from typing import Any

import numpy as np

from tickboard.compiler.prelude import replaces
from tickboard.compiler.prelude.primitives import high_product, signed, unsigned
from tickboard.core import rng
from tickboard.core.errors import InvalidArgument
from tickboard.core.rng import Rng

__blames_callers__ = True

_FIRST_KEY, _SECOND_KEY = np.uint64(0x6782737BEA4239B9), np.uint64(0xAF56BC3B0996523A)
_MULTIPLIER = np.uint64(0x165667919E3779F9)
_PAIR_BYTES = 16


@replaces(rng.derive_seed)
def derive_seed(seed: Any, first: Any, second: Any = 0) -> Any:
    return int(_xxh3(np.uint64(seed), np.uint64(first), np.uint64(second)))


def _xxh3(seed: Any, first: Any, second: Any) -> Any:
    """XXH3 of two words."""
    low, high = first ^ _FIRST_KEY + seed, second ^ _SECOND_KEY - seed
    bits = _swapped(low) + high + (low * high ^ high_product(low, high)) + _PAIR_BYTES
    bits = (bits ^ bits >> 37) * _MULTIPLIER
    return bits ^ bits >> 32


def _swapped(word: Any) -> Any:
    """With its bytes in the other order."""
    word = (word & 0x00FF00FF00FF00FF) << 8 | word >> 8 & 0x00FF00FF00FF00FF
    word = (word & 0x0000FFFF0000FFFF) << 16 | word >> 16 & 0x0000FFFF0000FFFF
    return word << 32 | word >> 32


@replaces(Rng.__post_init__)
def _check_seed(self: Any) -> None:
    if self.seed < 0:
        raise InvalidArgument(f"the seed can't be negative, as {self.seed} is")


@replaces(Rng.bits)
def bits(self: Any) -> Any:
    self.draws += 1
    return derive_seed(self.seed, unsigned(self.draws))


@replaces(Rng.below)
def below(self: Any, bound: Any) -> Any:
    if bound < 1:
        raise InvalidArgument(f"the bound must be at least 1, not {bound}")
    return signed(high_product(unsigned(np.int64(bound)), unsigned(bits(self)))) & 2**63 - 1


@replaces(Rng.between)
def between(self: Any, low: Any, high: Any) -> Any:
    if high < low:
        raise InvalidArgument(f"there is no number from {low} to {high}")
    return low + below(self, high - low + 1)


@replaces(Rng.choice)
def choice(self: Any, items: Any) -> Any:
    if not len(items):
        raise InvalidArgument("there is nothing to choose from")
    return items[below(self, len(items))]


@replaces(Rng.shuffle)
def shuffle(self: Any, items: Any) -> None:
    for last in range(len(items) - 1, 0, -1):
        other = below(self, last + 1)
        items[last], items[other] = items[other], items[last]
