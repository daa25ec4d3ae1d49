"""A query's entities, laid out for one compiled rule."""

import ctypes

import numpy as np
from numpy.typing import NDArray

from tickboard.world.runtime.layouts import Found
from tickboard.world.runtime.loader import mirror_of, quick
from tickboard.world.store.state import ALIVE, State
from tickboard.world.systems.queries import Selection
from tickboard.world.systems.rules import Rule


class Finder:
    def __init__(self, rule: Rule, name: str, selection: Selection, state: State) -> None:
        self._selection, self._state, self._own = selection, state, rule.required
        self._tables = [state.table(k) for k in (ALIVE, *selection.required, *selection.excluded)]
        self._changing = [
            k for k in selection.parts if k in rule.writes and k not in selection.mutable
        ]
        self._copies: list[tuple[NDArray[np.uint8], NDArray[np.uint8]]] = []
        """For what the rule changes and the query only reads: a copy, and the table's rows."""
        self._versions: list[int] = []
        self._place = selection.place if name in rule.compiled.effects.asks_near else None
        self._found = found = mirror_of(Found)(width=selection.width)
        self.address = ctypes.addressof(found)
        if self._place:
            (found.axes,) = (vector := self._place[1].kind.dtype).shape  # type: ignore[union-attr]
            found.places_are_floats = vector.base.kind == "f"

    def __enter__(self) -> None:
        if self._versions != [table.version for table in self._tables]:
            self._lay_out()
        for copy, rows in self._copies:
            copy[:] = rows
        if self._place:
            quick.note_places(self.address)

    def __exit__(self, *error: object) -> None:
        if self._place:
            quick.forget_places(self.address)

    def order_by_place(self, entities: NDArray[np.int64]) -> NDArray[np.intp] | None:
        """An order in which those that are near each other mostly follow each other."""
        if self._place is None or self._place[0] not in self._own:
            return None
        kind, field = self._place
        table = self._state.tables[kind]
        records = np.ndarray(len(table), kind.dtype, table.plain().copy())
        places = records[field.name][np.searchsorted(table.ids(), entities)]
        with np.errstate(all="ignore"):
            x, y = (((p - p.min()) * (255 / np.ptp(p))).astype(np.uint8) for p in places.T[:2])
        return np.argsort(y.astype(np.uint16) << 8 | x, kind="stable")

    def _lay_out(self) -> None:
        selection, tables = self._selection, self._state.tables
        entities = self._state.matching(selection.required, selection.excluded)
        rows = self._rows = np.zeros((len(entities), selection.width), np.int64)
        rows[:, 0], self._copies = entities, []
        for column, kind in enumerate(selection.parts, 1):
            rows[:, column] = tables[kind].addresses(entities)
            if kind in self._changing:
                self._copies.append((copy := np.empty_like(own := tables[kind].rows()), own))
                rows[:, column] += copy.ctypes.data - own.ctypes.data
        if self._place:
            kind, field = self._place
            rows[:, -1] = tables[kind].addresses(entities) + field.offset
        self._found.count, self._found.rows = len(rows), rows.ctypes.data
        self._versions = [table.version for table in self._tables]
