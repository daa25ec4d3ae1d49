"""Finding the few tiles with a castle or a signpost, a run at a time and without branches."""

from typing import TypeAlias

import numpy as np

from tickboard.beach.kinds import Terrain
from tickboard.beach.state import TILE, Beach
from tickboard.core.intrinsics import matching_words, popcount, trailing_zeros
from tickboard.core.kernel import kernel
from tickboard.core.memory import records_at
from tickboard.core.records import U64, i64, layout, u64

Found: TypeAlias = tuple[U64, U64]
"""A bit for each tile of a run."""

RUN = 128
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


@kernel.inline
def matching(beach: Beach, first: int, mask: U64, value: U64) -> U64:
    """A bit for each of 64 tiles that has `value` under `mask`."""
    # What this reads past the last tile is still within the state, thanks to its spare slots.
    words = records_at(beach.tiles, first * _WORD_BYTES, _HALF, WORD)
    return u64(matching_words(words, mask, value))


@kernel.inline
def on_board(beach: Beach, first: int, low: U64, high: U64) -> Found:
    """The halves of a run, without what lies past the last tile."""
    left = len(beach.tiles) - first
    high = high & _ALL >> u64(max(0, RUN - left)) if left > _HALF else u64(0)
    return low & _ALL >> u64(max(0, _HALF - left)), high


@kernel.inline
def having(beach: Beach, first: int, mask: U64, value: U64, any_of: U64) -> Found:
    """The tiles of a run that have `value` under `mask`, and some bit of `any_of`."""
    second = first + _HALF
    low = matching(beach, first, mask, value) & ~matching(beach, first, any_of, 0)
    high = matching(beach, second, mask, value) & ~matching(beach, second, any_of, 0)
    return on_board(beach, first, low, high)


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
    in_high = u64(low == 0)
    place = trailing_zeros(low) + i64(in_high) * trailing_zeros(high)
    return first + place, (low & low - u64(1), high & high - in_high)
