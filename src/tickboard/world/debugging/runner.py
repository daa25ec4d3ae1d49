"""Running a world's rules as Python."""

import copy
import warnings
from functools import partial
from typing import Any

from tickboard.compiler.types import kinds
from tickboard.compiler.types.kinds import Struct
from tickboard.core.errors import TickboardWarning, located
from tickboard.world import verbs
from tickboard.world.builtin import Destroyed, Owner
from tickboard.world.debugging import operations
from tickboard.world.debugging.operations import Met, running
from tickboard.world.debugging.rewriting import twin_of
from tickboard.world.handles import Entity
from tickboard.world.query import Query
from tickboard.world.roles import ON_ENTITIES, Role
from tickboard.world.store.records import LiveRecord, kind_in_role, record_of
from tickboard.world.store.state import ONLY, State
from tickboard.world.systems.plan import Plan
from tickboard.world.systems.program import Parameter, Source
from tickboard.world.systems.queries import Selection
from tickboard.world.systems.rules import Rule
from tickboard.world.systems.runners import Runner
from tickboard.world.verbs import Command


class PythonRunner(Runner):
    def __init__(self, plan: Plan, state: State) -> None:
        super().__init__(plan, state)
        self._doomed: set[int] = set()
        self._entity = 0
        self._asked_of_doom = False

    def doom(self, entity: int) -> None:
        self._doomed.add(entity)

    def finish(self) -> None:
        self._doomed.clear()

    def run(self, rule: Rule) -> None:
        self.handle(rule, b"", 0)

    def handle(self, rule: Rule, event: bytes, entity: int) -> None:
        is_late = entity in self._doomed and rule.event is not kinds.struct_kind(Destroyed)
        is_for_all = rule.per_entity and not entity
        entities = (
            self.state.matching(rule.required, rule.excluded).tolist() if is_for_all else [entity]
        )
        queries = {p.name: self._query(p.selection) for p in rule.parameters if p.selection}
        self._asked_of_doom = False
        for self._entity in entities:
            given = {p.name: self._argument(p, event) for p in rule.parameters if not p.selection}
            self._call(rule, given | queries)
        if is_late and not self._asked_of_doom:
            problem = (
                f"{rule.name} has run for entity {entity}, whose end was already queued; "
                "if it should not, start it with: if is_doomed(entity): return"
            )
            code = rule.function.__code__
            warnings.warn(
                located(problem, code.co_filename, code.co_firstlineno), TickboardWarning, 2
            )

    def sanitise(self, rule: Rule, seat: int) -> None:
        (parameter,) = rule.parameters
        kind, start = parameter.kind, seat * parameter.kind.size
        self._call(rule, {parameter.name: (record := kind.unpack(self.inputs, start))})
        self.inputs[start : start + kind.size] = kind.pack(record)  # type: ignore[call-overload]

    def _call(self, rule: Rule, arguments: dict[str, Any]) -> None:
        running.verbs, running.writes = self._verbs(), None
        code = (twin := twin_of(rule.function, operations)).__code__
        leading = [arguments.pop(name) for name in code.co_varnames[: code.co_argcount]]
        try:
            twin(*leading, **arguments)
        except Exception as error:
            whose = f", for entity {self._entity}" if self._entity else ""
            error.add_note(f"in tick {self.state.ticks}{whose}")
            raise
        finally:
            running.verbs = {}

    def _argument(self, parameter: Parameter, event: bytes) -> Any:
        kind, seats = parameter.kind, self.plan.seats
        inputs = self.previous if parameter.previous else self.inputs
        match parameter.source:
            case Source.ENTITY:
                return Entity(self._entity)
            case Source.ALL_INPUTS:
                return tuple(kind.unpack(inputs, seat * kind.size) for seat in range(seats))
            case Source.OWNERS_INPUT:
                table = self.state.tables[kinds.struct_kind(Owner)]
                owner = LiveRecord(table, self._entity, table.kind)
                seat = owner.player.seat if table.find(self._entity) else 0
                return kind.unpack(inputs, min(max(seat, 0), seats) * kind.size)
        if kind.role == Role.EVENT:
            return kind.unpack(event)
        return self._record(kind, self._entity if kind.role in ON_ENTITIES else ONLY)

    def _record(self, kind: Struct, entity: int) -> Any:
        return LiveRecord(self.state.tables[kind], entity, kind)

    def _query(self, selection: Selection) -> Query[Any]:
        def part(kind: Struct, entity: int) -> Any:
            live = Met(self.state.tables[kind], entity, kind)
            return live if kind in selection.mutable else copy.copy(live)

        ids = self.state.matching(selection.required, selection.excluded).tolist()
        rows = {Entity(id): tuple(part(kind, id) for kind in selection.parts) for id in ids}
        if selection.place is None:
            return Query(rows, None)
        kind, field = selection.place
        return Query(rows, [getattr(self._record(kind, id), field.name) for id in ids])

    def _verbs(self) -> dict[Any, Any]:
        return {
            verbs.spawn: partial(self._create, Command.SPAWN, Role.COMPONENT),
            verbs.load_scene: partial(self._create, Command.LOAD_SCENE, Role.SCENE),
            verbs.add: partial(self._give, Role.COMPONENT),
            verbs.remove: self._remove,
            verbs.destroy: partial(self._queue, Command.DESTROY),
            verbs.unload_scene: partial(self._queue, Command.DESTROY),
            verbs.send: self._send,
            verbs.is_doomed: self._is_doomed,
        }

    def _queue(
        self, command: Command, entity: Entity | None, kind: Any = None, record: bytes = b""
    ) -> None:
        self.add(command, entity.id if entity else 0, kind, record, self._entity)

    def _create(self, command: Command, role: Role, *parts: Any) -> Entity:
        entity = Entity(self.state.next_entity)
        self.state.next_entity += 1
        self._queue(command, entity)
        self._give(role, entity, *parts)
        self._queue(Command.APPEAR, entity)
        return entity

    def _give(self, role: Role, entity: Entity, *parts: Any) -> None:
        for part in parts:
            self._queue(Command.ADD, entity, *record_of(part, role))

    def _remove(self, entity: Entity, *components: type) -> None:
        for component in components:
            self._queue(Command.REMOVE, entity, kind_in_role(component, Role.COMPONENT))

    def _send(self, event: Any, to: Entity | None = None) -> None:
        command = Command.BROADCAST if to is None else Command.SEND
        self._queue(command, to, *record_of(event, Role.EVENT))

    def _is_doomed(self, entity: Entity | None) -> bool:
        self._asked_of_doom = True
        return bool(entity and entity.id in self._doomed)
