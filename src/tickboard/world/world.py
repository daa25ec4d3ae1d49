"""`World`: rules and their state, as a `Simulation`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from tickboard.compiler.types import kinds
from tickboard.compiler.types.kinds import Struct
from tickboard.core.checks import check_int, check_seed, check_type, quoted
from tickboard.core.errors import FormatError, InvalidArgument, reading
from tickboard.core.interfaces import GameInfo, Simulation, Snapshot, snapshot_data
from tickboard.core.interrupts import held
from tickboard.core.rng import Rng
from tickboard.world.builtin import Owner, PlayerJoined, PlayerLeft, Random, Spawned, Time
from tickboard.world.debugging.runner import PythonRunner
from tickboard.world.handles import Entity, Player
from tickboard.world.roles import ON_ENTITIES, WITH_GRIDS, Role
from tickboard.world.store import columns, saves, showing
from tickboard.world.store.migration import Migrate
from tickboard.world.store.records import LiveRecord, kind_in_role, record_of, release
from tickboard.world.store.state import ALIVE, ONLY, Frozen, State
from tickboard.world.systems import inputs, schedule
from tickboard.world.systems.engine import Engine
from tickboard.world.systems.native import NativeRunner
from tickboard.world.systems.plan import Plan
from tickboard.world.systems.runners import Queued
from tickboard.world.verbs import Command

if TYPE_CHECKING:
    from PIL.Image import Image

T = TypeVar("T")

MAX_SEATS = 16

_SINGLE = (Role.SINGLETON, Role.LOCAL)


class World(Simulation):
    """Systems, handlers and views, checked and compiled, with the state that they run on.

    Systems run in the order given, adjusted by their `before` and `after`. The world has every type
    that they name; `singletons` (classes, or starting values), `components` (scenes too) and
    `input` add others. With `threads` set, every parallel loop uses so many; with None, a long one
    uses every core. Results never depend on that. With `debug`, the rules run as Python. `migrate`
    converts the records of a save whose types have changed since.

    A subclass may set `info`, and take `seed` and its own options as any `Simulation` does.
    """

    info = GameInfo("world", tick_rate=30, default_ticks=120)

    def __init__(
        self,
        systems: Iterable[Any] = (),
        *,
        singletons: Iterable[Any] = (),
        components: Iterable[type] = (),
        input: type | None = None,
        seats: int = 1,
        seed: int = 0,
        threads: int | None = None,
        name: str | None = None,
        tick_rate: int | None = None,
        debug: bool = False,
        migrate: Migrate | None = None,
    ) -> None:
        if not (migrate is None or callable(migrate)):
            raise InvalidArgument(f"migrate must be a function, not {quoted(migrate)}")
        self._migrate, debug = migrate, check_type("debug", debug, bool)
        self.info = _info(self.info, name, tick_rate)
        self._seats = check_int("seats", seats, 1, MAX_SEATS)
        seed, singletons = check_seed(seed), _listed("singletons", singletons)
        input_kind = None if input is None else kind_in_role(input, Role.INPUT)
        self._plan = Plan(_listed("systems", systems), self._seats, input_kind, debug)
        self._threads = threads
        self._opening: Frozen | None = None
        known = [kind_in_role(s if isinstance(s, type) else type(s), *_SINGLE) for s in singletons]
        known += [kind_in_role(c, *ON_ENTITIES) for c in _listed("components", components)]
        self._start([*map(kinds.struct_kind, (Time, Random, Owner)), *self._plan.kinds, *known])
        clock = Time(0, 1 / (self.info.tick_rate or 1))
        for value in (*singletons, clock, Random.seeded(seed)):
            self._put_singleton(value)
        fixed = frozenset(kind for kind in self._state.tables if kind.role == Role.SINGLETON)
        self._setup = self.info, self._seats, self._plan.input, self._plan.keeps_inputs, fixed
        for kind in list(self._state.tables):
            if kind.role == Role.SCENE and kind.name == "Main":
                self.load_scene(kind.python)

    def _start(self, known: Iterable[Struct]) -> None:
        state = self._state = State()
        for kind in known:
            if kind.role in WITH_GRIDS and not state.table(kind) and kind.role in _SINGLE:
                self._put_singleton(kind.python)
        runner = (PythonRunner if self._plan.debug else NativeRunner)(self._plan, state)
        self._engine = Engine(runner, self._threads)
        if self._plan.keeps_inputs:
            state.last_inputs = runner.idle_input * self._seats

    def _put_singleton(self, value: Any) -> None:
        kind, record = record_of(value, *_SINGLE)
        self._state.table(kind).put(ONLY, record)

    @property
    def seats(self) -> int:
        return self._seats

    @property
    def ticks(self) -> int:
        return self._state.ticks

    @property
    def threads(self) -> int | None:
        """How many threads parallel loops may use. With None, each loop chooses."""
        return self._threads

    @threads.setter
    def threads(self, threads: int | None) -> None:
        self._engine.set_threads(threads)
        self._threads = threads

    def schedule(self) -> str:
        """The order of the rules, what each reads and writes, and what it waits for."""
        return schedule.text(self._plan)

    def tick(self, actions: Sequence[Any] = ()) -> None:
        """Run every system, then what they queued. An action is an input record or its dict.

        Ctrl-C waits until the tick is whole, unless that takes over a second.
        """
        self._check_actions(actions)
        records = [None if action is None else self.encode_action(action) for action in actions]
        self._keep_opening()
        self._engine.tick(records)

    def run_views(self) -> None:
        """Run every view, as for one drawn frame."""
        self._engine.run_views()

    # Reading and editing between ticks. Edits apply at once, and their events are handled at once.

    def __getitem__(self, key: type[T] | tuple[Entity, type[T]]) -> T:
        """`world[Singleton]` or `world[entity, Component]`. Its fields are live."""
        kind, entity = self._locate(key)
        return cast(T, LiveRecord(self._state.tables[kind], entity, kind))

    def __setitem__(self, key: type[T] | tuple[Entity, type[T]], value: T) -> None:
        """Replace a whole singleton or component."""
        kind, entity = self._locate(key)
        if kind.python is Time:
            raise InvalidArgument("Time is read-only")
        LiveRecord.note_assignment(self._state.tables[kind], entity, 0, kind, value)
        _, record = record_of(check_type("the value", value, kind.python), kind.role)
        self._state.tables[kind].put(entity, record)

    def _locate(self, key: Any) -> tuple[Struct, int]:
        if not isinstance(key, tuple) or len(key) != 2:
            kind = kind_in_role(key, *_SINGLE)
            if kind not in self._state.tables:
                raise InvalidArgument(f"no rule here names {kind.name}: list it in singletons=")
            return kind, ONLY
        kind = kind_in_role(key[1], *ON_ENTITIES)
        if key not in self:
            fault = f"has no {kind.name}" if key[0] in self else "doesn't exist"
            raise InvalidArgument(f"entity {key[0].id} {fault}")
        return kind, key[0].id

    def __contains__(self, key: Entity | tuple[Entity, type]) -> bool:
        """Whether an entity is alive, or with `(entity, Component)` whether it has one."""
        if not isinstance(key, tuple):
            return bool(self._state.alive.find(_id(key)))
        table = self._state.tables.get(kind_in_role(key[1], *ON_ENTITIES))
        return table is not None and bool(table.find(_id(key[0])))

    def entities(self, *components: type) -> list[Entity]:
        """The entities that have all these components, oldest first."""
        required = tuple(kind_in_role(component, *ON_ENTITIES) for component in components)
        return [Entity(id) for id in self._state.matching(required, ()).tolist()]

    def arrays(self, *components: type) -> tuple[NDArray[Any], ...]:
        """The ids of the entities that have all these components, then a structured array of each.

        They are copies, oldest first, and leave grids out.
        """
        wanted = tuple(kind_in_role(component, *ON_ENTITIES) for component in components)
        return tuple(columns.arrays_of(self._state, wanted))

    def each(self, *components: type) -> Iterator[tuple[Any, ...]]:
        """`for entity, body in world.each(Body)`: copies, which are quick to read."""
        wanted = [kind_in_role(component, *ON_ENTITIES) for component in components]
        for kind in (kind for kind in wanted if kind.opaque):
            raise InvalidArgument(f"{kind.name} has a grid, so it can't be copied: use entities")
        ids, *arrays = self.arrays(*components)
        return zip(map(Entity, ids.tolist()), *map(columns.values_of, arrays, wanted), strict=True)

    def spawn_many(
        self, components: Mapping[type, Any], count: int | None = None, scene: Entity | None = None
    ) -> NDArray[np.int64]:
        """New entities, and their ids.

        Each type gets a structured array, a dict of arrays by field, or one record for them all.
        """
        if scene is not None:
            self._check_scene(scene)
        if not isinstance(components, Mapping):
            raise InvalidArgument(
                "spawn_many takes a dict, as in {Body: bodies, Health: Health(3)}"
            )
        parts = {kind_in_role(python, Role.COMPONENT): part for python, part in components.items()}
        (count, records), state = columns.records_from(parts, count), self._state
        tables, ids = list(map(state.table, parts)), np.arange(count, dtype=np.int64)
        ids += state.next_entity
        with held():
            state.next_entity += count
            state.alive.extend(ids, np.full((count, 1), scene.id if scene else 0, "<i8").view("u1"))
            for table, rows in zip(tables, records, strict=True):
                table.extend(ids, rows)
            if kinds.struct_kind(Spawned) in self._plan.handlers:
                self._engine.apply([Queued(Command.APPEAR, entity) for entity in ids.tolist()])
        return ids

    def spawn(self, *components: Any, scene: Entity | None = None) -> Entity:
        """Create an entity with these components. If `scene` is given, the scene owns it."""
        if scene is not None:
            self._check_scene(scene)
        return self._create(Command.SPAWN, components, Role.COMPONENT, scene.id if scene else 0)

    def load_scene(self, scene: Any) -> Entity:
        """Add a scene to the world, and return the entity that holds it."""
        return self._create(Command.LOAD_SCENE, [scene], Role.SCENE, 0)

    def unload_scene(self, scene: Entity) -> None:
        """Destroy a scene, and all that it owns."""
        if scene in self:
            self._check_scene(scene)
        self.destroy(scene)

    def _check_scene(self, scene: Entity) -> None:
        tables = (table for table in self._state.on_entities if table.kind.role == Role.SCENE)
        if not any(table.find(_id(scene)) for table in tables):
            raise InvalidArgument(f"entity {_id(scene)} is not a loaded scene")

    def _create(self, command: Command, parts: Sequence[Any], role: Role, scene: int) -> Entity:
        entity = self._state.next_entity
        adding = self._adding(entity, parts, role)
        self._state.next_entity += 1
        self._engine.apply(
            [Queued(command, entity, scene=scene), *adding, Queued(Command.APPEAR, entity)]
        )
        return Entity(entity)

    def _adding(self, entity: int, parts: Sequence[Any], role: Role) -> list[Queued]:
        queued: list[Queued] = []
        try:
            for part in parts:
                queued.append(Queued(Command.ADD, entity, *record_of(part, role)))
                self._state.table(kind := queued[-1].kind)
                if any(other.kind is kind for other in queued[:-1]):
                    raise InvalidArgument(f"an entity has one {kind.name}, but two were given")
        except BaseException:
            for command in queued:
                release(command.kind, command.record)
            raise
        return queued

    def add(self, entity: Entity, *components: Any) -> None:
        """Give components to an entity, in place of any of the same types."""
        self._engine.apply(self._adding(_id(entity), components, Role.COMPONENT))

    def remove(self, entity: Entity, *components: type) -> None:
        """Take components off an entity, by their classes."""
        removed = [kind_in_role(component, Role.COMPONENT) for component in components]
        self._engine.apply([Queued(Command.REMOVE, _id(entity), kind) for kind in removed])

    def destroy(self, entity: Entity) -> None:
        """Remove an entity from the world, with all its components."""
        self._engine.apply([Queued(Command.DESTROY, _id(entity))])

    def send(self, event: Any, to: Entity | None = None) -> None:
        """Have an event handled now, for an entity or for the world."""
        command, entity = (Command.BROADCAST, 0) if to is None else (Command.SEND, _id(to))
        self._engine.apply([Queued(command, entity, *record_of(event, Role.EVENT))])

    # The rest of the Simulation interface.

    def seat_changed(self, seat: int, joined: bool) -> None:
        """Sends `PlayerJoined` or `PlayerLeft`."""
        self.send((PlayerJoined if joined else PlayerLeft)(Player(self._check_seat(seat))))

    def encode_action(self, action: Any) -> bytes:
        if self._plan.input is None:
            raise InvalidArgument(f"this world has no input record, so no action {quoted(action)}")
        return inputs.encode(self._plan.input, action)

    def decode_action(self, data: bytes) -> Any:
        if self._plan.input is None:
            raise FormatError("it holds an action, but this world has no input record")
        return inputs.decode(self._plan.input, data)

    def random_action(self, seat: int, rng: Rng) -> Any:
        """An input whose bools, enums and bounded numbers are random."""
        return inputs.at_random(self._plan.input, rng) if self._plan.input else None

    def state_hash(self) -> int:
        return self._state.hash()

    def snapshot(self) -> Snapshot:
        return Snapshot(self._setup, self._state.freeze())

    def restore(self, snapshot: Snapshot) -> None:
        self._become(snapshot_data(snapshot, self._setup))

    def dump_state(self) -> bytes:
        return saves.dump(self._state, self._seats, self._plan.input)

    def load_state(self, data: bytes) -> None:
        frozen = self._read(data).frozen
        if self._sets_itself_up:
            (trial := self.clone())._state.thaw(frozen)
            if trial.options != self.options:
                with reading():  # its own save could not be opened
                    trial.restarted(0)
        self._become(frozen)

    def _read(self, data: bytes) -> saves.Loaded:
        plan = self._plan
        return saves.load(data, self._state, self._seats, plan.input, plan.swept, self._migrate)

    def _upgrade(self, state: bytes) -> Callable[[bytes], bytes] | None:
        return None if state == self.dump_state() else self._read(state).upgrade

    def _unseen_types(self) -> list[str]:
        tables = (self._state.tables.get(kind) for kind in self._plan.kinds)
        empty = (table for table in tables if table is not None and not table)
        return sorted(table.kind.description for table in empty)

    def _become(self, frozen: Frozen) -> None:
        with held():
            self._keep_opening()
            self._state.thaw(frozen)

    def clone(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin._start(self._state.tables)
        twin._state.thaw(self._state.freeze())
        return twin

    @property
    def _sets_itself_up(self) -> bool:
        return type(self).__init__ is not World.__init__

    def _keep_opening(self) -> None:
        if self._state.ticks == 0 and not self._sets_itself_up:
            self._opening = self._state.freeze()

    def restarted(self, seed: int) -> Self:
        """This world as it stood before its first tick, with another seed."""
        if self._sets_itself_up:
            twin = super().restarted(seed)
            twin.threads = self._threads
            return twin
        twin = self.clone()
        if self.ticks and self._opening is not None:
            twin._state.thaw(self._opening)
        twin._put_singleton(Random.seeded(check_seed(seed)))
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        if self._sets_itself_up:
            return super().__reduce__()
        known = [kind for kind in self._state.tables if kind is not ALIVE]
        settings = {
            "singletons": [kind.python for kind in known if kind.role in _SINGLE],
            "components": [kind.python for kind in known if kind.role in ON_ENTITIES],
            "input": self._plan.input and self._plan.input.python,
            "seats": self._seats,
            "threads": self._threads,
            "name": self.info.name,
            "tick_rate": self.info.tick_rate,
            "debug": self._plan.debug,
            "migrate": self._migrate,
        }
        return _unpickle, (type(self), self._plan.functions, settings, self.dump_state())

    def view(self, seat: int | None = None) -> dict[str, Any]:
        """Every singleton and entity. A grid shows as its type, size, chunk count and hash."""
        self._check_viewer(seat)
        return showing.as_json(self._state)

    def picture(self, seat: int | None = None) -> Image:
        """Run the views, then draw the first grid: a `@local` one if there is any."""
        self._check_viewer(seat)
        self.run_views()
        return showing.picture_of(next(showing.grids_of(self._state), None))


def _info(info: GameInfo, name: str | None, tick_rate: int | None) -> GameInfo:
    name = info.name if name is None else check_type("the name", name, str)
    rate = info.tick_rate or World.info.tick_rate if tick_rate is None else tick_rate
    return replace(info, name=name, tick_rate=check_int("the tick rate", rate, 1, 10_000))


def _listed(what: str, items: Any) -> list[Any]:
    if not isinstance(items, Iterable) or isinstance(items, str):
        raise InvalidArgument(f"{what} must be a list, not {quoted(items)}")
    return list(items)


def _id(entity: Any) -> int:
    return check_type("an entity", entity, Entity).id


def _unpickle(make: type[World], systems: Any, settings: dict[str, Any], state: bytes) -> World:
    world = make(systems, **settings)
    world.load_state(state)
    world._opening = None
    return world
