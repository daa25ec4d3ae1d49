"""Keeping a large batch from waiting on memory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickboard.core.kernel import kernel
from tickboard.core.memory import CACHE_LINE, copy_items, prefetch_ahead, records_at, stream_line
from tickboard.core.records import U8, i64, layout, u64

_BYTE = layout(U8)
_FETCHED_BYTES = 5120
"""Of a state. What lies beyond is mostly spare room."""
_LEAST_STREAMED_ROW = 32 * CACHE_LINE
_LEAST_STREAMED_ARRAY = 4 * 2**20
"""A smaller one is better left in the caches, for whoever reads it next."""


@kernel.inline
def fetch_next(states: Any, row: int, half: int) -> None:
    """Start on half of the next row's state. Asking for it all at once would stall this row."""
    size = min(states.shape[1], _FETCHED_BYTES) // (2 * CACHE_LINE) * CACHE_LINE
    start = states.ctypes.data + u64((row + 1) * states.shape[1] + half * size)
    for offset in range(0, size, CACHE_LINE):
        prefetch_ahead(start + u64(offset))


def is_worth_streaming(array: NDArray[Any]) -> bool:
    return array.nbytes >= max(_LEAST_STREAMED_ARRAY, len(array) * _LEAST_STREAMED_ROW)


def draft_of_row(array: NDArray[Any], wanted: bool) -> NDArray[Any]:
    """Room to make a row in before it is streamed out; empty if it is not wanted."""
    return np.zeros_like(array[0] if wanted else array[0, :0])


@kernel.inner
def stream(row: Any, draft: Any) -> None:
    """Copy without first reading the lines that are overwritten, or pushing states out of cache.

    `shares.finish` makes the result visible to other threads.
    """
    size = draft.size * draft.itemsize
    target, source = records_at(row, 0, size, _BYTE), records_at(draft, 0, size, _BYTE)
    first = min(size, -i64(target.ctypes.data) % CACHE_LINE)
    stop = size - (size - first) % CACHE_LINE
    # Lines that two rows share are written as usual, and a miss there would hold up all the rest.
    prefetch_ahead(target.ctypes.data + u64(2 * size))
    for offset in range(first, stop, CACHE_LINE):
        stream_line(target.ctypes.data + u64(offset), source.ctypes.data + u64(offset))
    copy_items(target[:first], source)
    copy_items(target[stop:], source[stop:])
