"""Running compiled rules: their tables of runs, their threads, and what they queue."""

import ctypes
import struct
import threading
import time
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tickboard.compiler.emitting.heap import Header
from tickboard.compiler.loading.heaps import own_heap
from tickboard.compiler.types import kinds
from tickboard.compiler.types.kinds import Struct
from tickboard.compiler.types.scalars import INT, INT64
from tickboard.core.threads import check_threads
from tickboard.world.builtin import Owner
from tickboard.world.roles import ON_ENTITIES, Role
from tickboard.world.runtime import layouts
from tickboard.world.runtime.dialect import layout_of
from tickboard.world.runtime.loader import memory, mirror_of, quick
from tickboard.world.store.state import ALIVE, ONLY, State
from tickboard.world.systems import sharing
from tickboard.world.systems.commands import NO_KIND
from tickboard.world.systems.finding import Finder
from tickboard.world.systems.plan import Plan
from tickboard.world.systems.program import Parameter, Source
from tickboard.world.systems.rules import Rule
from tickboard.world.systems.runners import Runner
from tickboard.world.verbs import Command

_LEAST_SHARED_NS = 500_000
_PARTS_A_THREAD = 8
_LEAST_REORDERED, _TICKS_IN_ONE_ORDER = 512, 16
_ORDER = struct.Struct(f"<{len(layout_of(layouts.Order).fields)}q")
_OWNER = kinds.struct_kind(Owner)


class _Runs(NamedTuple):
    """A rule's table of runs, and the versions of the tables that it points into."""

    versions: list[int]
    rows: Any
    address: int


class NativeRunner(Runner):
    def __init__(self, plan: Plan, state: State) -> None:
        super().__init__(plan, state)
        self._context = mirror_of(layouts.Context)(
            inputs=ctypes.addressof(self.inputs),
            previous_inputs=ctypes.addressof(self.previous),
            heed=sharing.HEED,
            heard=sharing.HEARD,
            main_thread=INT.wrap(threading.main_thread().ident or 0),
        )
        self._address = ctypes.addressof(self._context)
        self._runs: dict[Rule, _Runs] = {}
        self._finders: dict[Rule, dict[str, Finder]] = {}
        self._slow: set[Rule] = set()
        """The rules whose entities are worth sharing out among threads."""
        self._sharer: sharing.Sharer | None = None

    def set_threads(self, threads: int | None) -> None:
        count, context = check_threads(threads), self._context
        sharer = sharing.Sharer(count) if count > 1 else None
        if sharer:
            context.muster, context.crew = sharer.muster, sharer.counters
        context.threads, self._sharer = count, sharer
        context.least_shared_effort = _LEAST_SHARED_NS if threads is None else 0

    def doom(self, entity: int) -> None:
        quick.doom(self._address, entity)

    def finish(self) -> None:
        context = self._context
        context.heeded_at = context.stopping = 0
        if context.doomed_count:
            quick.forget_doomed(self._address)
        if self._sharer and self._sharer.errors:
            raise self._sharer.errors.pop()

    def run(self, rule: Rule) -> None:
        runs = self._runs.get(rule)
        if runs is None or (runs.versions and runs.versions != self._versions(rule)):
            self._tidy(rule)
            rows = self._rows(rule, 0)
            runs = self._runs[rule] = _Runs(self._versions(rule), rows, rows.ctypes.data)
        if len(runs.rows) >= _LEAST_REORDERED and self.state.ticks % _TICKS_IN_ONE_ORDER == 0:
            self._reorder(rule, runs.rows)
        self._call(rule, runs.address, len(runs.rows))

    def _reorder(self, rule: Rule, rows: Any) -> None:
        """Where their order can't show, neighbours run together, and find each other cached."""
        for finder in self._finders[rule].values() if rule.keeps_to_itself else ():
            if (order := finder.order_by_place(rows[:, 0])) is not None:
                rows[:] = rows[order]
                return

    def handle(self, rule: Rule, event: bytes, entity: int) -> None:
        buffer = ctypes.create_string_buffer(event)
        self._tidy(rule)
        if not entity and rule.per_entity:
            rows = self._rows(rule, ctypes.addressof(buffer))
            self._call(rule, rows.ctypes.data, len(rows))
        else:
            self._call(rule, _row(self._addresses(rule, entity, ctypes.addressof(buffer))), 1)

    def sanitise(self, rule: Rule, seat: int) -> None:
        self._call(rule, _row([0, self._context.inputs + seat * len(self.idle_input)]), 1)

    def _tidy(self, rule: Rule) -> None:
        """Now, as finding a query's entities must not move the records that the rule takes."""
        if rule not in self._finders:
            asked = [(p.name, p.selection) for p in rule.parameters if p.selection]
            self._finders[rule] = {name: Finder(rule, name, s, self.state) for name, s in asked}
        for table in self.state.on_entities if self._finders[rule] else ():
            table.tidy()

    def _versions(self, rule: Rule) -> list[int]:
        """Singletons never move, so a rule that runs once has none."""
        watched = (*(rule.required or (ALIVE,)), *rule.excluded, _OWNER) if rule.per_entity else ()
        return [self.state.tables[kind].version for kind in watched]

    def _rows(self, rule: Rule, event: int) -> Any:
        if not rule.per_entity:
            return np.array([self._addresses(rule, 0, event)], np.int64)
        entities = self.state.matching(rule.required, rule.excluded)
        rows = np.empty((len(entities), 1 + len(rule.parameters)), np.int64)
        rows[:, 0] = entities
        for column, parameter in enumerate(rule.parameters, 1):
            if kind := _on_entity(parameter):
                rows[:, column] = self.state.tables[kind].addresses(entities)
            else:
                rows[:, column] = self._address_of(rule, parameter, 0, event)
        return rows

    def _addresses(self, rule: Rule, entity: int, event: int) -> list[int]:
        return [entity, *(self._address_of(rule, p, entity, event) for p in rule.parameters)]

    def _address_of(self, rule: Rule, parameter: Parameter, entity: int, event: int) -> int:
        if kind := _on_entity(parameter):
            return self.state.tables[kind].find(entity)
        if parameter.selection:
            return self._finders[rule][parameter.name].address
        if parameter.kind.role == Role.EVENT:
            return event
        is_single = parameter.source is Source.RECORD
        return self.state.tables[parameter.kind].find(ONLY) if is_single else 0

    def _call(self, rule: Rule, rows: Any, count: int) -> None:
        if not (finders := self._finders.get(rule)):
            self._enter(rule, rows, count)
        elif count:
            with ExitStack() as stack:
                for finder in finders.values():
                    stack.enter_context(finder)
                self._enter(rule, rows, count)

    def _enter(self, rule: Rule, rows: Any, count: int) -> None:
        context, compiled = self._context, rule.compiled
        if compiled.c_functions:
            context.c_functions = ctypes.addressof(compiled.c_functions)
        if compiled.effects.queues:
            context.next_entity = self.state.next_entity
            try:
                self._run_rows(rule, rows, count)
            finally:
                self.state.next_entity = context.next_entity
                if context.queued_bytes:
                    self._collect(compiled.effects.queued)
        elif count > 1 and self._sharer and rule.keeps_to_itself:
            self._share_out(rule, rows, count)
        else:
            self._run_rows(rule, rows, count)

    def _run_rows(self, rule: Rule, rows: Any, count: int) -> None:
        if failed := rule.compiled.run(self._address, rows, count, heap := own_heap()):
            if sharing.heeded and threading.current_thread() is threading.main_thread():
                raise sharing.heeded.pop()
            header = Header.from_address(heap)
            whose = f", for entity {header.answer}" if header.answer else ""
            note = f" (in tick {self.state.ticks}{whose})"
            raise rule.compiled.effects.faults.error(failed, header.values, note)

    def _share_out(self, rule: Rule, rows: int, count: int) -> None:
        context, started, threads = self._context, time.perf_counter_ns(), 1
        if rule in self._slow or (rule.queries and not context.least_shared_effort):
            threads, row_bytes = context.threads, (1 + len(rule.parameters)) * INT64.size
            size = -(-count // (threads * _PARTS_A_THREAD))
            parts = [
                partial(self._run_rows, rule, rows + first * row_bytes, min(size, count - first))
                for first in range(0, count, size)
            ]
            sharing.spread(parts, threads, self._address)
        else:
            self._run_rows(rule, rows, count)
        is_slow = (time.perf_counter_ns() - started) * threads >= _LEAST_SHARED_NS
        (self._slow.add if is_slow else self._slow.discard)(rule)

    def _collect(self, known: list[Struct]) -> None:
        """Move the commands that a rule has just queued to our own queue."""
        data, offset = memory(self._context.queue, self._context.queued_bytes).tobytes(), 0
        quick.drop_queue(self._address)
        while offset < len(data):
            command, index, entity, source = _ORDER.unpack_from(data, offset)
            kind = None if index == NO_KIND else known[index]
            start = offset + _ORDER.size
            offset = start + (kind.size if kind and command != Command.REMOVE else 0)
            self.add(command, entity, kind, data[start:offset], source)


def _on_entity(parameter: Parameter) -> Struct | None:
    """The component whose address a parameter's column holds."""
    if parameter.source is Source.OWNERS_INPUT:
        return _OWNER
    return parameter.kind if parameter.kind.role in ON_ENTITIES else None


def _row(words: list[int]) -> bytes:
    return struct.pack(f"<{len(words)}q", *words)
