"""All that changes in a world: its tables, its tick count and its next entity."""

import struct
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64

from tickboard.compiler.types import kinds
from tickboard.compiler.types.kinds import Struct
from tickboard.core.errors import InvalidArgument
from tickboard.world.declare import component
from tickboard.world.handles import Entity
from tickboard.world.roles import ON_ENTITIES, Role
from tickboard.world.runtime.loader import read_word
from tickboard.world.store.tables import Rows, Table

ONLY = 0
"""The entity under which a singleton's one record is kept."""

_COUNTERS = struct.Struct("<QQ")


@component
class _Alive:
    """Every entity has it."""

    scene: Entity
    """The scene that owns the entity."""


ALIVE = kinds.struct_kind(_Alive)


class Frozen(NamedTuple):
    ticks: int
    next_entity: int
    last_inputs: bytes
    tables: dict[Struct, Rows]


class State:
    def __init__(self) -> None:
        self.ticks = 0
        self.next_entity = 1
        self.last_inputs = b""
        """Kept only if a rule takes `Previous`."""
        self.tables: dict[Struct, Table] = {}
        self.shared: list[Table] = []
        """The tables that are not local to this machine, by name."""
        self.on_entities: list[Table] = []
        self.with_grids: list[Table] = []
        self.alive = self.table(ALIVE)

    def table(self, kind: Struct) -> Table:
        if kind in self.tables:
            return self.tables[kind]
        if any(known.name == kind.name for known in self.tables):
            raise InvalidArgument(
                f"this world already has another type called {kind.name}; rename one, or if the "
                "class was defined again, define the rules and make the world again too"
            )
        table = self.tables[kind] = Table(kind)
        if kind.role != Role.LOCAL:
            self.shared = sorted([*self.shared, table], key=lambda table: table.kind.name)
        if kind.role in ON_ENTITIES:
            self.on_entities.append(table)
        if kind.opaque:
            self.with_grids.append(table)
        return table

    def matching(self, required: tuple[Struct, ...], excluded: tuple[Struct, ...]) -> np.ndarray:
        """The entities that have some components and lack others, oldest first."""
        first, *others = sorted(map(self.table, required or (ALIVE,)), key=len)
        entities = first.ids()
        for table in (other for other in others if not other.has_same_entities(first)):
            entities = entities[table.addresses(entities) != 0]
        for table in map(self.table, excluded):
            entities = entities[table.addresses(entities) == 0]
        return entities

    def scene_of(self, entity: int) -> int:
        """A scene's entity has itself as its scene."""
        address = self.alive.find(entity)
        return read_word(address) if address else 0

    def with_all_it_owns(self, entity: int) -> list[int]:
        if not entity or self.scene_of(entity) != entity:
            return [entity]
        ids, scenes = self.alive.ids(), self.alive.plain().view(np.int64)[:, 0]
        return [*ids[(scenes == entity) & (ids != entity)].tolist(), entity]

    def settle(self) -> None:
        """Drop the chunks that have become zero.

        That is due at the end of every tick and edit. It is done before the next thing that could
        tell, which comes to the same.
        """
        for table in self.with_grids:
            table.settle()

    def hash(self) -> int:
        digest = xxh3_64(_COUNTERS.pack(self.ticks, self.next_entity) + self.last_inputs)
        for table in self.shared:
            if table:
                table.add_to_hash(digest)
        return digest.intdigest()

    def freeze(self) -> Frozen:
        tables = {table.kind: table.freeze() for table in self.shared if table}
        return Frozen(self.ticks, self.next_entity, self.last_inputs, tables)

    def thaw(self, frozen: Frozen) -> None:
        for kind in frozen.tables:
            self.table(kind)
        for table in self.shared:
            if table or table.kind in frozen.tables:
                table.thaw(frozen.tables.get(table.kind))
        self.ticks, self.next_entity, self.last_inputs, _ = frozen
