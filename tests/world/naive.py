"""The oracle: a dictionary grid, on which a rule runs as the plain Python that it is."""

import itertools
import types

import numpy as np

from tickboard.world import int2, int3


class DictGrid:
    def __init__(self, size, chunk_shape, zero=0, store=lambda value: value):
        self.size, self.chunk_shape = (int2 if len(size) == 2 else int3)(*size), tuple(chunk_shape)
        self.zero, self.store = zero, store
        self.cells, self.pending, self.emptied = {}, None, set()

    def copy(self):
        twin = DictGrid(self.size, self.chunk_shape, self.zero, self.store)
        twin.cells = dict(self.cells)
        return twin

    def __getitem__(self, at):
        return self.cells.get(tuple(at), self.zero)

    def __setitem__(self, at, value):
        at, value = tuple(at), self.store(value)
        if self.pending is not None:
            self.pending[at] = value
        elif all(not side or 0 <= part < side for part, side in zip(at, self.size, strict=True)):
            if value != self.zero:
                self.cells[at] = value
            elif self.cells.pop(at, None) is not None:
                self.emptied.add(self._chunk_of(at))

    def _chunk_of(self, at):
        return tuple(part // side for part, side in zip(at, self.chunk_shape, strict=True))

    def chunks(self):
        return {self._chunk_of(at) for at in self.cells} | self.emptied

    def end_tick(self):
        self.emptied = set()

    def clear(self):
        self.cells, self.emptied = {}, set()

    def _visited(self):
        if all(self.size):
            return set(itertools.product(*map(range, self.size)))
        found = set()
        for chunk in self.chunks():
            axes = zip(chunk, self.chunk_shape, self.size, strict=True)
            spans = [range(c * n, min(c * n + n, side or 2**31)) for c, n, side in axes]
            found.update(itertools.product(*spans))
        return found

    def __iter__(self):
        return (type(self.size)(*at) for at in sorted(self._visited(), key=lambda at: at[::-1]))

    def parallel(self, by=1, offset=0):
        by, offset = (type(self.size)(value) for value in (by, offset))
        visited = np.array([*self._visited()], int).reshape(-1, len(by))
        corners = np.unique(visited - (visited - offset) % by, axis=0)
        size, ends = np.array(self.size), corners + by
        inside = np.where(
            size, (corners >= 0) & (ends <= size), (corners >= -(2**31)) & (ends <= 2**31)
        )
        self.pending = {}
        for corner in corners[inside.all(axis=1)].tolist():
            yield type(self.size)(*corner)
        pending, self.pending = self.pending, None
        for at, value in pending.items():
            self[at] = value


def interpreted(rule):
    """A rule's own function, with `parallel` meaning the dictionary's."""
    scope = rule.__globals__ | {"parallel": DictGrid.parallel}
    return types.FunctionType(rule.__code__, scope, closure=rule.__closure__)


def cells_of(grid):
    """A real grid's cells that are not zero, as a dictionary."""
    found = {}
    for corner in grid.chunk_hashes():
        block = grid.to_numpy(corner, grid.chunk_shape)
        filled = block.view(np.uint8).reshape(*grid.chunk_shape[::-1], -1).any(axis=-1)
        assert filled.any(), "a blank chunk exists"
        for index in np.argwhere(filled).tolist():
            at = tuple(c + i for c, i in zip(corner, index[::-1], strict=True))
            found[at] = block[tuple(index)].item() if block.dtype.names is None else grid[at]
    return found
