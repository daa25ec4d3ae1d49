"""A tick: running the systems on a state, and applying what they queue."""

from collections import deque
from collections.abc import Sequence
from contextlib import nullcontext

from tickboard.compiler.types import kinds
from tickboard.compiler.types.kinds import Struct
from tickboard.compiler.types.scalars import INT
from tickboard.core.crew import leaders_lock
from tickboard.core.errors import TickboardError
from tickboard.core.interrupts import held
from tickboard.world.builtin import Destroyed, Spawned, Time
from tickboard.world.runtime.loader import memory
from tickboard.world.store.records import release
from tickboard.world.store.state import ALIVE, ONLY
from tickboard.world.systems.runners import Queued, Runner
from tickboard.world.verbs import Command

LONGEST_CHAIN = 100_000
"""How many times over, in one tick, handlers may queue what runs further handlers."""
MOST_HANDLER_COMMANDS = 2_000_000

_TIME, _SPAWNED, _DESTROYED = map(kinds.struct_kind, (Time, Spawned, Destroyed))


class Engine:
    def __init__(self, runner: Runner, threads: int | None) -> None:
        self._runner, self._queue = runner, runner.queue
        self._plan, self._state = runner.plan, runner.state
        self._lock = leaders_lock()
        self._hold = nullcontext if runner.plan.debug else held  # a debugger needs its Ctrl-C
        self.set_threads(threads)

    def set_threads(self, threads: int | None) -> None:
        with self._lock:
            self._runner.set_threads(threads)

    def tick(self, inputs: Sequence[bytes | None]) -> None:
        with self._lock, self._hold():
            state, runner, plan = self._state, self._runner, self._plan
            try:
                if plan.input:
                    runner.set_inputs(inputs)
                state.settle()
                for rule in plan.systems:
                    runner.run(rule)
                if self._queue:
                    self._drain()
                if plan.keeps_inputs:
                    state.last_inputs = runner.inputs.raw[: plan.seats * len(runner.idle_input)]
                state.ticks += 1
                memory(state.tables[_TIME].find(ONLY), INT.size)[:] = INT.pack(state.ticks)
            finally:
                self._finish()

    def run_views(self) -> None:
        with self._lock, self._hold():
            self._state.settle()
            try:
                for rule in self._plan.views:
                    self._runner.run(rule)
            finally:
                self._finish()

    def apply(self, commands: Sequence[Queued]) -> None:
        """Make an edit between ticks, with all that its handlers then do."""
        with self._lock, self._hold():
            if self._plan.handlers:
                self._state.settle()
                if self._plan.input:
                    self._runner.set_inputs(())
            self._queue += commands
            try:
                self._drain()
            finally:
                self._finish()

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

    def _finish(self) -> None:
        while self._queue:
            queued = self._queue.pop()
            if queued.command == Command.ADD:
                release(queued.kind, queued.record)
        self._runner.finish()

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
        doomed = self._state.with_all_it_owns(entity)
        for each in doomed if self._plan.asks_doomed else ():
            self._runner.doom(each)
        for each in doomed:
            self._handle(_DESTROYED, b"", each)
            for table in self._state.on_entities:
                table.remove(each)

    def _handle(self, kind: Struct, record: bytes, entity: int) -> None:
        """Run an event's handlers: for one entity, or for 0 as systems run."""
        tables = self._state.tables
        for rule in self._plan.handlers.get(kind, ()):
            has_all = all(tables[needed].find(entity) for needed in rule.required)
            if not entity or (has_all and not any(tables[k].find(entity) for k in rule.excluded)):
                self._runner.handle(rule, record, entity)


def _endless(queue: deque[Queued]) -> TickboardError:
    names = sorted({queued.kind.name for queued in queue if queued.kind})
    return TickboardError(
        f"handlers keep queueing more ({', '.join(names) or 'entities'}), so the tick can't end; "
        "give the chain of events a way to stop"
    )
