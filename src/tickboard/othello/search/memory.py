"""Memory that a search reads at random."""

import numpy as np

from tickboard.core.records import Bytes

_HUGE_PAGE = 2**21


def aligned_zeros(size: int) -> Bytes:
    """Bytes that start on a huge page, so that the processor finds their addresses quickly."""
    spare = np.empty(size + 2 * _HUGE_PAGE, np.uint8)  # NumPy asks for huge pages from 4 MiB up
    block = spare[-spare.ctypes.data % _HUGE_PAGE :][:size]
    block[:] = 0  # or the system would find the pages on the first search's clock
    return block
