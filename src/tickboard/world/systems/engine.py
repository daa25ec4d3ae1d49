"""Running compiled rules on a state, and applying what they queue."""

import ctypes
import struct
from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tickboard.compiler.types import kinds
from tickboard.compiler.types.kinds import Struct
from tickboard.compiler.types.scalars import INT
from tickboard.core.crew import leaders_lock
from tickboard.core.errors import TickboardError
from tickboard.core.interrupts import held
from tickboard.core.threads import check_threads
from tickboard.world.builtin import Destroyed, Owner, Spawned, Time
from tickboard.world.roles import ON_ENTITIES, Role
from tickboard.world.runtime import layouts
from tickboard.world.runtime.dialect import layout_of
from tickboard.world.runtime.loader import memory, quick, read_word
from tickboard.world.store.records import release
from tickboard.world.store.state import ALIVE, ONLY, State
from tickboard.world.systems.commands import NO_KIND
from tickboard.world.systems.plan import Plan
from tickboard.world.systems.program import Parameter, Source
from tickboard.world.systems.rules import Compiled, Rule
from tickboard.world.systems.sharing import Sharer
from tickboard.world.verbs import Command

LONGEST_CHAIN = 100_000
"""How many times over, in one tick, handlers may queue what runs further handlers."""
MOST_HANDLER_COMMANDS = 2_000_000

_LEAST_SHARED_NS = 500_000
_ORDER = struct.Struct(f"<{len(layout_of(layouts.Order).fields)}q")
_OWNER, _TIME, _SPAWNED, _DESTROYED = map(kinds.struct_kind, (Owner, Time, Spawned, Destroyed))


class _Context(ctypes.Structure):
    _fields_ = [(field.name, ctypes.c_int64) for field in layout_of(layouts.Context).fields]


class Queued(NamedTuple):
    command: int
    entity: int
    kind: Any = None
    record: bytes = b""
    scene: int = 0
    """For a spawn, the scene that will own the entity."""


class _Runs(NamedTuple):
    """A rule's table of runs, and the versions of the tables that it points into."""

    versions: list[int]
    rows: Any
    address: int


class Engine:
    def __init__(self, plan: Plan, state: State, seats: int, threads: int | None) -> None:
        self._plan, self._state, self._seats = plan, state, seats
        self._context = context = _Context()
        self._address = ctypes.addressof(context)
        self._queue: deque[Queued] = deque()
        self._runs: dict[Rule, _Runs] = {}
        self._sharer: Sharer | None = None
        self._lock = leaders_lock()
        self.set_threads(threads)
        self.idle_input = plan.input.pack(plan.input.python()) if plan.input else b""
        size = len(self.idle_input) * (seats + 1)  # the last is for owners without a seat
        self._inputs, self._previous = (ctypes.create_string_buffer(size) for _ in range(2))
        context.inputs, context.previous_inputs = map(
            ctypes.addressof, (self._inputs, self._previous)
        )

    def set_threads(self, threads: int | None) -> None:
        count, context = check_threads(threads), self._context
        sharer = Sharer(count) if count > 1 else None
        with self._lock:
            if sharer:
                context.muster, context.crew = sharer.muster, sharer.counters
            context.threads, self._sharer = count, sharer
            context.least_shared_effort = _LEAST_SHARED_NS if threads is None else 0

    def tick(self, inputs: Sequence[bytes | None]) -> None:
        with self._lock, held():
            state = self._state
            if self._plan.input:
                self._set_inputs(inputs)
            state.settle()
            try:
                for rule in self._plan.systems:
                    self._run(rule)
                if self._queue:
                    self._drain()
            finally:
                self._abandon_queue()
            if self._plan.keeps_inputs:
                state.last_inputs = self._inputs.raw[: self._seats * len(self.idle_input)]
            state.ticks += 1
            memory(state.tables[_TIME].find(ONLY), INT.size)[:] = INT.pack(state.ticks)
            self._raise_held_error()

    def run_views(self) -> None:
        with self._lock:
            self._state.settle()
            for rule in self._plan.views:
                self._run(rule)
            self._raise_held_error()

    def apply(self, commands: Sequence[Queued]) -> None:
        """Make an edit between ticks, with all that its handlers then do."""
        with self._lock, held():
            if self._plan.handlers:
                self._state.settle()
                if self._plan.input:
                    self._set_inputs(())
            self._queue += commands
            try:
                self._drain()
            finally:
                self._abandon_queue()
            self._raise_held_error()

    def _raise_held_error(self) -> None:
        if self._sharer and self._sharer.errors:
            raise self._sharer.errors.pop()

    def _set_inputs(self, inputs: Sequence[bytes | None]) -> None:
        idle, sanitiser = self.idle_input, self._plan.sanitiser
        records = [idle if given is None else given for given in inputs]
        self._inputs.raw = b"".join(records) + idle * (self._seats + 1 - len(records))
        if self._plan.keeps_inputs:
            self._previous.raw = self._state.last_inputs + idle
        for seat, given in enumerate(inputs if sanitiser else ()):
            if sanitiser and given is not None:
                self._call(sanitiser, _row([0, self._context.inputs + seat * len(idle)]), 1)

    def _run(self, rule: Rule) -> None:
        runs = self._runs.get(rule)
        if runs is None or (runs.versions and runs.versions != self._versions(rule)):
            rows = self._rows(rule, 0)
            runs = self._runs[rule] = _Runs(self._versions(rule), rows, rows.ctypes.data)
        self._call(rule.compiled, runs.address, len(runs.rows))

    def _versions(self, rule: Rule) -> list[int]:
        """Singletons never move, so a rule that runs once has none."""
        watched = (*(rule.required or (ALIVE,)), *rule.excluded, _OWNER) if rule.per_entity else ()
        return [self._state.tables[kind].version for kind in watched]

    def _rows(self, rule: Rule, event: int) -> Any:
        if not rule.per_entity:
            return np.array([self._addresses(rule, 0, event)], np.int64)
        entities = self._state.matching(rule.required, rule.excluded)
        rows = np.empty((len(entities), 1 + len(rule.parameters)), np.int64)
        rows[:, 0] = entities
        for column, parameter in enumerate(rule.parameters, 1):
            if kind := _on_entity(parameter):
                rows[:, column] = self._state.tables[kind].addresses(entities)
            else:
                rows[:, column] = self._address_of(parameter, 0, event)
        return rows

    def _addresses(self, rule: Rule, entity: int, event: int) -> list[int]:
        return [entity, *(self._address_of(p, entity, event) for p in rule.parameters)]

    def _address_of(self, parameter: Parameter, entity: int, event: int) -> int:
        if kind := _on_entity(parameter):
            return self._state.tables[kind].find(entity)
        if parameter.kind.role == Role.EVENT:
            return event
        return (
            self._state.tables[parameter.kind].find(ONLY)
            if parameter.source is Source.RECORD
            else 0
        )

    def _call(self, compiled: Compiled, rows: Any, count: int) -> None:
        context = self._context
        if compiled.c_functions:
            context.c_functions = ctypes.addressof(compiled.c_functions)
        if not compiled.effects.queues:
            compiled.run(self._address, rows, count)
            return
        context.next_entity = self._state.next_entity
        try:
            compiled.run(self._address, rows, count)
        finally:
            self._state.next_entity = context.next_entity
            if context.queued_bytes:
                self._collect(compiled.effects.queued)

    def _collect(self, known: list[Struct]) -> None:
        """Move the commands that a rule has just queued to our own queue."""
        data, offset = memory(self._context.queue, self._context.queued_bytes).tobytes(), 0
        quick.drop_queue(self._address)
        while offset < len(data):
            command, index, entity, source = _ORDER.unpack_from(data, offset)
            kind = None if index == NO_KIND else known[index]
            start = offset + _ORDER.size
            offset = start + (kind.size if kind and command != Command.REMOVE else 0)
            scene = self._scene_of(source) if command == Command.SPAWN else 0
            self._queue.append(Queued(command, entity, kind, data[start:offset], scene))

    def _scene_of(self, entity: int) -> int:
        """A scene's entity has itself as its scene."""
        address = self._state.alive.find(entity)
        return read_word(address) if address else 0

    def _drain(self) -> None:
        queue, first, done = self._queue, len(self._queue), 0
        for _ in range(LONGEST_CHAIN):
            for _ in range(len(queue)):
                self._do(queue.popleft())
                done += 1
                if done + len(queue) > first + MOST_HANDLER_COMMANDS:
                    raise _endless(queue)
            if not queue:
                return
        raise _endless(queue)

    def _abandon_queue(self) -> None:
        while self._queue:
            queued = self._queue.pop()
            if queued.command == Command.ADD:
                release(queued.kind, queued.record)

    def _do(self, queued: Queued) -> None:
        state, (command, entity, kind, record, scene) = self._state, queued
        if command in (Command.SPAWN, Command.LOAD_SCENE):
            if not scene or state.alive.find(scene):
                owner = entity if command == Command.LOAD_SCENE else scene
                state.alive.put(entity, owner.to_bytes(ALIVE.size, "little"))
        elif command == Command.BROADCAST:
            self._handle(kind, record, 0)
        elif not state.alive.find(entity):
            if command == Command.ADD:
                release(kind, record)
        elif command == Command.ADD:
            state.table(kind).put(entity, record)
        elif command == Command.REMOVE:
            state.table(kind).remove(entity)
        elif command == Command.APPEAR:
            self._handle(_SPAWNED, b"", entity)
        elif command == Command.SEND:
            self._handle(kind, record, entity)
        else:
            self._destroy(entity)

    def _destroy(self, entity: int) -> None:
        alive, doomed = self._state.alive, [entity]
        if self._scene_of(entity) == entity:
            ids = alive.ids()
            owned = ids[(alive.plain().view(np.int64)[:, 0] == entity) & (ids != entity)]
            doomed = [*owned.tolist(), entity]
        for each in doomed:
            self._handle(_DESTROYED, b"", each)
            for table in self._state.on_entities:
                table.remove(each)

    def _handle(self, kind: Struct, record: bytes, entity: int) -> None:
        """Run an event's handlers: for one entity, or for 0 as systems run."""
        tables = self._state.tables
        for rule in self._plan.handlers.get(kind, ()):
            event = ctypes.create_string_buffer(record)
            if not entity and rule.per_entity:
                rows = self._rows(rule, ctypes.addressof(event))
                self._call(rule.compiled, rows.ctypes.data, len(rows))
            elif all(tables[k].find(entity) for k in rule.required) and not any(
                tables[k].find(entity) for k in rule.excluded
            ):
                row = _row(self._addresses(rule, entity, ctypes.addressof(event)))
                self._call(rule.compiled, row, 1)


def _on_entity(parameter: Parameter) -> Struct | None:
    """The component whose address a parameter's column holds."""
    if parameter.source is Source.OWNERS_INPUT:
        return _OWNER
    return parameter.kind if parameter.kind.role in ON_ENTITIES else None


def _row(words: list[int]) -> bytes:
    return struct.pack(f"<{len(words)}q", *words)


def _endless(queue: deque[Queued]) -> TickboardError:
    names = sorted({queued.kind.name for queued in queue if queued.kind})
    return TickboardError(
        f"handlers keep queueing more ({', '.join(names) or 'entities'}), so the tick can't end; "
        "give the chain of events a way to stop"
    )
