"""Spawning, sending and the rest of what rules queue for the end of the tick."""

from tickboard.compiler.checking import records
from tickboard.compiler.emitting import arithmetic
from tickboard.compiler.emitting.conversions import address_of, convert, pointer_of, store
from tickboard.compiler.emitting.values import (
    NONE,
    Compound,
    Number,
    Static,
    Value,
    constant,
    default_of,
    describe,
    numbers_in,
)
from tickboard.compiler.errors import RuleError, forbidden
from tickboard.compiler.types import kinds
from tickboard.compiler.types.kinds import Struct
from tickboard.compiler.types.scalars import INT64
from tickboard.world import verbs
from tickboard.world.handles import Entity
from tickboard.world.loops import cells
from tickboard.world.loops.dialect import RuleCompiler, verb
from tickboard.world.roles import GridKind, NewGrid, Role
from tickboard.world.runtime import services
from tickboard.world.runtime.compiling import call_native
from tickboard.world.runtime.layouts import Context
from tickboard.world.verbs import Command

NO_KIND = -1


def _begin(c: RuleCompiler, what: str) -> None:
    c.outside_steps(what)
    if not c.may_queue:
        raise forbidden(
            f"{c.frame.function.__name__} may only read the world, so it can't {what}",
            "do it in a system, in answer to a seat's input",
        )
    c.effects.queues = True


def _record(c: RuleCompiler, value: Value, role: Role) -> Compound:
    """A record to queue. Its class alone stands for one with the default fields."""
    if isinstance(value, Static) and (kind := kinds.declared(value.object)):
        value = Compound(kind, tuple(map(default_of, kind.fields)))
    value = records.copy_of(c, value)
    if not isinstance(value, Compound) or value.kind is None or value.kind.role != role:
        raise RuleError(
            f"{describe(value)} is not {'an' if role is Role.EVENT else 'a'} {role.value}",
            f"pass a value of a class that is declared with @{role.value}",
        )
    return value


def id_of(c: RuleCompiler, entity: Value) -> Number:
    return next(numbers_in(convert(c.code, entity, kinds.struct_kind(Entity))))


def _queue(
    c: RuleCompiler, command: Command, entity: Number, kind: Struct | None = None, size: int = 0
) -> Number:
    known = c.effects.queued
    if kind is not None and kind not in known:
        known.append(kind)
    index = constant(NO_KIND if kind is None else known.index(kind))
    arguments = constant(int(command)), index, entity, c.entity, constant(size)
    return call_native(c, services.enqueue, "%context", *arguments)


def _queue_record(c: RuleCompiler, command: Command, entity: Number, record: Compound) -> None:
    kind = record.kind
    assert kind is not None
    pointer = pointer_of(c.code, _queue(c, command, entity, kind, kind.size))
    store(c.code, kind, record, pointer)
    for field, item in zip(kind.fields, record.items, strict=True):
        if isinstance(field.kind, GridKind) and isinstance(item, NewGrid):
            store(c.code, INT64, cells.new_directory(c, field.kind, item), pointer, field.offset)


def _create(c: RuleCompiler, command: Command, parts: list[Compound]) -> Value:
    if len({part.kind for part in parts}) < len(parts):
        raise RuleError("an entity has one component of each type", "leave the second one out")
    (entity,) = cells.get(c, Context, "%context", "next_entity")
    following = arithmetic.binary(c.code, "+", entity, constant(1))
    cells.put(c, Context, "%context", next_entity=following)
    _queue(c, command, entity)
    for part in parts:
        _queue_record(c, Command.ADD, entity, part)
    _queue(c, Command.APPEAR, entity)
    return Compound(kinds.struct_kind(Entity), (entity,))


@verb(verbs.spawn)
def _spawn(c: RuleCompiler, *components: Value) -> Value:
    _begin(c, "spawn")
    return _create(c, Command.SPAWN, [_record(c, part, Role.COMPONENT) for part in components])


@verb(verbs.load_scene)
def _load_scene(c: RuleCompiler, scene: Value) -> Value:
    _begin(c, "load a scene")
    return _create(c, Command.LOAD_SCENE, [_record(c, scene, Role.SCENE)])


@verb(verbs.add)
def _add(c: RuleCompiler, entity: Value, *components: Value) -> Value:
    _begin(c, "add a component")
    for part in components:
        _queue_record(c, Command.ADD, id_of(c, entity), _record(c, part, Role.COMPONENT))
    return NONE


@verb(verbs.remove)
def _remove(c: RuleCompiler, entity: Value, *components: Value) -> Value:
    _begin(c, "remove a component")
    for part in components:
        _queue(c, Command.REMOVE, id_of(c, entity), _record(c, part, Role.COMPONENT).kind)
    return NONE


@verb(verbs.destroy)
def _destroy(c: RuleCompiler, entity: Value) -> Value:
    _begin(c, "destroy an entity")
    _queue(c, Command.DESTROY, id_of(c, entity))
    call_native(c, services.doom, "%context", id_of(c, entity))
    return NONE


@verb(verbs.is_doomed)
def _is_doomed(c: RuleCompiler, entity: Value) -> Value:
    c.effects.asks_doomed = True
    if c.step is not None:
        c.step.reads_anywhere()
    context = c.uniform(("context",), lambda: address_of(c.code, "%context", INT64))
    return call_native(c, services.is_doomed, context, id_of(c, entity))


@verb(verbs.unload_scene)
def _unload_scene(c: RuleCompiler, scene: Value) -> Value:
    _begin(c, "unload a scene")
    return _destroy(c, scene)


@verb(verbs.send)
def _send(c: RuleCompiler, event: Value, to: Value = NONE) -> Value:
    _begin(c, "send an event")
    command = Command.BROADCAST if to == NONE else Command.SEND
    _queue_record(c, command, id_of(c, to), _record(c, event, Role.EVENT))
    return NONE
