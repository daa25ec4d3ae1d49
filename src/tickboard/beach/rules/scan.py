"""Finding the few tiles with a castle or a signpost, a run of 64 at a time and without branches."""

import numpy as np

from tickboard.beach.kinds import Terrain
from tickboard.beach.state import TILE, Beach
from tickboard.core.intrinsics import trailing_zeros
from tickboard.core.kernel import kernel
from tickboard.core.memory import records_at
from tickboard.core.records import U64, layout, u64

RUN = 64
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
def matching(beach: Beach, first: int, mask: U64, value: U64, any_of: U64) -> U64:
    """A bit for each tile from `first` that has `value` under `mask`, and some bit of `any_of`."""
    # A whole run is quickest. What it reads past the last tile is still within the state.
    words, found = records_at(beach.tiles, first * _WORD_BYTES, RUN, WORD), u64(0)
    for offset in range(RUN):
        word = words[offset]
        found |= u64((word & mask == value) & (word & any_of != 0)) << u64(offset)
    return found & _ALL >> u64(max(0, first + RUN - len(beach.tiles)))


@kernel.inline
def castles(beach: Beach, first: int) -> U64:
    return matching(beach, first, _TERRAIN, _CASTLE, _TERRAIN)


@kernel.inline
def posts(beach: Beach, first: int) -> U64:
    return matching(beach, first, 0, 0, _POST)


@kernel.inline
def posts_of(beach: Beach, first: int, seat: int) -> U64:
    return matching(beach, first, _OWNER, _NEXT_OWNER * u64(seat), _POST)


@kernel.inline
def pop(found: U64, first: int) -> tuple[int, U64]:
    """The first of these tiles, and the bits of the others."""
    return first + trailing_zeros(found), found & found - u64(1)
