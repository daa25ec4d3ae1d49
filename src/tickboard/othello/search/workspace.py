"""The memory of a search, on one thread or several."""

from typing import Any

import numpy as np

from tickboard.core.records import Bytes
from tickboard.core.threads import map_threads
from tickboard.othello.rules import SQUARES
from tickboard.othello.search.context import ESTIMATE_BITS, NO_LIMIT, SEARCH
from tickboard.othello.search.memory import aligned_zeros
from tickboard.othello.search.midgame import search_position
from tickboard.othello.search.table import BUCKET_BYTES, LATE_TABLE_BYTES
from tickboard.othello.search.weights import Weights

_SEARCH_FOR_PYTHON: Any = np.ctypeslib.as_ctypes_type(SEARCH)
_ESTIMATES_BYTES = 8 << ESTIMATE_BITS
_LAST_EPOCH = 2**32 - 1
_LEAST_TEAM_EMPTIES, _LEAST_TEAM_DEPTH = 16, 10


class Stopped(Exception):
    """The search ran out of nodes or time."""


class Workspace:
    """A `Search` for each thread, with the memory that their addresses point to."""

    def __init__(self, weights: Weights, table_bytes: int, threads: int = 1) -> None:
        bucket_bits = (table_bytes // BUCKET_BYTES).bit_length() - 1
        table_bytes, own_bytes = BUCKET_BYTES << bucket_bits, _ESTIMATES_BYTES + LATE_TABLE_BYTES
        self._weights, self._tables = weights, aligned_zeros(table_bytes + threads * own_bytes)
        self.buffers = list(np.zeros((threads, SEARCH.itemsize), np.uint8))
        self.searches = [_SEARCH_FOR_PYTHON.from_buffer(buffer) for buffer in self.buffers]
        for member, search in enumerate(self.searches):
            search.weights, search.table = weights.block.ctypes.data, self._tables.ctypes.data
            search.bucket_shift = 64 - bucket_bits
            search.estimates = search.table + table_bytes + member * own_bytes
            search.late_table = search.estimates + _ESTIMATES_BYTES
            search.team, search.member, search.team_size = self.buffers[0].ctypes.data, member, 1

    def begin(self, *, afresh: bool = True) -> None:
        """Start a search. Afresh, it is as if there had been none before."""
        epoch, first_epoch = self.searches[0].epoch + 1, self.searches[0].first_epoch
        if epoch > _LAST_EPOCH:
            self._tables[:], epoch, first_epoch = 0, 1, 0
        for search in self.searches:
            search.nodes, search.node_limit, search.epoch = 0, NO_LIMIT, epoch
            search.first_epoch = epoch if afresh or not first_epoch else first_epoch

    def nodes(self) -> int:
        return sum(search.nodes for search in self.searches)

    def limit_nodes(self, nodes: int) -> None:
        """Each thread gets its share."""
        for search in self.searches:
            search.node_limit = nodes // len(self.searches)

    def search(
        self, position: tuple[int, int], alpha: int, beta: int, depth: int, confidence: int
    ) -> int:
        """`search_node`, on every thread if it will take long enough. It may raise `Stopped`."""
        if len(self.searches) == 1:
            self.searches[0].confidence = confidence
            score, is_finished = search_position(self.buffers[0], *position, alpha, beta, depth)
        else:
            score, is_finished = self._search_together(position, alpha, beta, depth, confidence)
        if not is_finished:
            raise Stopped
        return score

    def _search_together(
        self, position: tuple[int, int], alpha: int, beta: int, depth: int, confidence: int
    ) -> tuple[int, bool]:
        to_end = depth >= SQUARES - (position[0] | position[1]).bit_count()
        is_long = depth >= (_LEAST_TEAM_EMPTIES if to_end else _LEAST_TEAM_DEPTH)
        size = len(self.searches) if is_long else 1
        for search in self.searches[:size]:
            search.confidence, search.team_size, search.is_called_off = confidence, size, False

        def work(buffer: Bytes) -> tuple[int, bool]:
            return search_position(buffer, *position, alpha, beta, depth)

        return max(map_threads(work, self.buffers[:size], size), key=lambda result: result[1])

    def stop(self) -> None:
        """From any thread."""
        for search in self.searches:
            search.node_limit = -1
