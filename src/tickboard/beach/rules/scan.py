"""Finding the few tiles with a castle or a signpost, a run at a time and without branches."""

from typing import TypeAlias

import numpy as np

from tickboard.beach.kinds import Terrain
from tickboard.beach.rules.state import SCAN_RUN, TILE, Beach
from tickboard.core.intrinsics import matching_words, popcount, trailing_zeros
from tickboard.core.kernel import kernel
from tickboard.core.memory import records_at
from tickboard.core.records import U64, Array, i64, layout, u64

Found: TypeAlias = tuple[U64, U64]
"""A bit for each tile of a run."""

RUN = SCAN_RUN
"""A usual board is one run, so loops over what it holds have lengths that seldom change."""
_HALF = RUN // 2
WORD = layout(U64)
_WORD_BYTES, _ALL = WORD.itemsize, u64(2**64 - 1)


def word_of(**fields: int) -> U64:
    """A tile with these fields, as one number. A field of -1 makes it a mask."""
    tile = np.zeros(1, TILE)
    for name, value in fields.items():
        tile[name] = value
    return u64(tile.view(WORD)[0])


_TERRAIN, _CASTLE = word_of(terrain=-1), word_of(terrain=Terrain.CASTLE)
_POST, _OWNER, _NEXT_OWNER = word_of(post=-1), word_of(post_owner=-1), word_of(post_owner=1)


@kernel.pasted
def half_run(beach: Beach, first: int) -> Array[U64]:
    """64 tiles as words. Past the last tile lie the spare slots that `state` sizes for this."""
    words: Array[U64] = records_at(beach.tiles, first * _WORD_BYTES, _HALF, WORD)
    return words


@kernel.inline
def lowest_bits(count: int) -> U64:
    """A mask of so many bits, held to between none and all 64."""
    return _ALL >> u64(max(0, _HALF - count)) if count > 0 else u64(0)


@kernel.inline
def without_lowest(bits: U64, wanted: bool) -> U64:
    """`bits` less its lowest set bit if `wanted`, with no branch."""
    return bits & bits - u64(wanted)


@kernel.inline
def half_having(beach: Beach, first: int, mask: U64, value: U64, any_of: U64) -> U64:
    words = half_run(beach, first)
    found = matching_words(words, mask, value) & ~matching_words(words, any_of, 0)
    return u64(found & lowest_bits(len(beach.tiles) - first))


@kernel.inline
def having(beach: Beach, first: int, mask: U64, value: U64, any_of: U64) -> Found:
    """The tiles of a run that have `value` under `mask`, and some bit of `any_of`."""
    low = half_having(beach, first, mask, value, any_of)
    return low, half_having(beach, first + _HALF, mask, value, any_of)


@kernel.inline
def castles(beach: Beach, first: int) -> Found:
    return having(beach, first, _TERRAIN, _CASTLE, _TERRAIN)


@kernel.inline
def posts(beach: Beach, first: int) -> Found:
    return having(beach, first, 0, 0, _POST)


@kernel.inline
def posts_of(beach: Beach, first: int, seat: int) -> Found:
    return having(beach, first, _OWNER, _NEXT_OWNER * u64(seat), _POST)


@kernel.inline
def count(found: Found) -> int:
    return i64(popcount(found[0]) + popcount(found[1]))


@kernel.inline
def pop(found: Found, first: int) -> tuple[int, Found]:
    """The first of these tiles, and the others."""
    low, high = found
    in_high = low == u64(0)
    place = trailing_zeros(low) + i64(in_high) * trailing_zeros(high)  # an empty half counts 64
    return first + place, (without_lowest(low, True), without_lowest(high, in_high))
