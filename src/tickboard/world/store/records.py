"""Components and singletons, as plain Python uses them between ticks."""

import copy
import inspect
import operator
import weakref
from collections.abc import Callable, Iterable, MutableSequence
from functools import partial
from typing import Any

from tickboard.compiler.errors import BadAttribute
from tickboard.compiler.types import kinds, vectors
from tickboard.compiler.types.kinds import POINTER_BYTES, Field, Opaque, Plain, Struct
from tickboard.core.checks import quoted, unknown_name
from tickboard.core.errors import InvalidArgument
from tickboard.world.builtin import Time
from tickboard.world.grids.grid import directory_for, new_grid
from tickboard.world.roles import ON_ENTITIES, GridKind, Role
from tickboard.world.runtime.loader import memory, quick
from tickboard.world.store.tables import Table


def kind_in_role(python: Any, *roles: str) -> Struct:
    kind = kinds.declared(python)
    if kind is None or kind.role not in roles:
        wanted = " or ".join(f"@{Role(role).name.lower()}" for role in roles)
        name = getattr(python, "__name__", quoted(python))
        raise InvalidArgument(f"{name} is not a class that is declared with {wanted}")
    return kind


def record_of(value: Any, *roles: str) -> tuple[Struct, bytes]:
    """An instance's kind and bytes. A class stands for an instance with its default fields.

    The bytes hold any grids, so they must go to a table, or to `release`.
    """
    kind = kind_in_role(value if isinstance(value, type) else value.__class__, *roles)
    value = value() if isinstance(value, type) else value
    data = kind.pack(value)
    try:
        for field in kind.opaque:
            assert isinstance(field.kind, GridKind)
            directory = directory_for(field.kind, getattr(value, field.name))
            data += directory.to_bytes(POINTER_BYTES, "little")
    except BaseException:
        release(kind, data)
        raise
    return kind, data


def release(kind: Struct, record: bytes) -> None:
    """Let go of the grids of a record that reached no table."""
    for offset in range(kind.plain_size, len(record), POINTER_BYTES):
        quick.release_column(record, offset, 0, 1)


class LiveRecord:
    """A record in a world. Reading and assigning its fields go straight to the world's memory."""

    __slots__ = ("__entity", "__kind", "__offset", "__replacements", "__table")

    def __init__(self, table: Table, entity: int, kind: Struct, offset: int = 0) -> None:
        for name, value in ("table", table), ("entity", entity), ("kind", kind), ("offset", offset):
            object.__setattr__(self, f"_LiveRecord__{name}", value)
        object.__setattr__(self, "_LiveRecord__replacements", table.replacements)

    @property  # type: ignore[misc]
    def __class__(
        self,
    ) -> type:  # so that isinstance and dataclasses treat it as what it stands for
        kind: Struct = self.__kind
        return kind.python

    @property
    def __dataclass_fields__(self) -> Any:
        return self.__kind.python.__dataclass_fields__

    @staticmethod
    def note_assignment(table: Table, entity: int, offset: int, kind: Plain, value: Any) -> None:
        """Refuse the second half of `a.x, a.y = a.y, a.x`, by when the old `a.x` is gone."""
        value = value.record if type(value) is LiveList else value
        if type(value) is LiveRecord:
            start, end = value.__offset, value.__offset + value.__kind.size
            if (value.__table, value.__entity, start) == (table, entity, offset):
                return
            for count, whose, first, last in value.__table.replaced:
                covered = whose == value.__entity and first <= start and end <= last
                if covered and count > value.__replacements:
                    raise InvalidArgument(
                        f"this {value.__kind.name} is live, and has been assigned since it was "
                        "read; to swap or keep one, take copy.copy(...) of it first"
                    )
        table.replacements += 1
        table.replaced.append((table.replacements, entity, offset, offset + kind.size))

    def __address(self, field: Field) -> int:
        address: int = self.__table.find(self.__entity)
        if not address:
            raise InvalidArgument(
                f"entity {self.__entity} has no {self.__table.kind.name} any more"
            )
        offset: int = self.__offset + field.offset
        return address + offset

    def __getattr__(self, name: str) -> Any:
        kind: Struct = self.__kind
        field = kind.by_name.get(name)
        if field is None:
            return self.__member(name)
        if isinstance(field.kind, GridKind):
            fixed = self.__table.kind.role not in ON_ENTITIES  # a singleton never moves
            locate = self.__address(field).__index__ if fixed else partial(self.__address, field)
            return new_grid(field.kind, (), locate, self.__table)
        assert not isinstance(field.kind, Opaque)
        if _is_mutable(field.kind):
            assert isinstance(field.kind, Struct)
            part = LiveRecord(self.__table, self.__entity, field.kind, self.__offset + field.offset)
            return LiveList(part, field.kind) if isinstance(field.kind, kinds.Bounded) else part
        value = field.kind.unpack(memory(self.__address(field), field.kind.size))
        if isinstance(value, vectors.Vector):
            place = weakref.ref(self.__table), self.__entity, kind, self.__offset, name
            vectors.lend(value, partial(_assign, *place))
        return value

    def __member(self, name: str) -> Any:
        kind: Struct = self.__kind
        if not hasattr(kind.python, name):
            raise BadAttribute(unknown_name(f"field of {kind.name}", name, kind.by_name))
        member = inspect.getattr_static(kind.python, name)
        return member.__get__(self, kind.python) if hasattr(member, "__get__") else member

    def __setattr__(self, name: str, value: Any) -> None:
        kind: Struct = self.__kind
        field = kind.by_name.get(name)
        if field is None:
            member = getattr(kind.python, name, None)
            if not isinstance(member, property) or member.fset is None:
                raise BadAttribute(unknown_name(f"field of {kind.name}", name, kind.by_name))
            member.fset(self, value)
            return
        if kind.python is Time:
            raise InvalidArgument("Time is read-only")
        address = self.__address(field)
        if isinstance(field.kind, GridKind):
            quick.replace_directory(address, directory_for(field.kind, value))
        else:
            assert not isinstance(field.kind, Opaque)
            if _is_mutable(field.kind):
                offset = self.__offset + field.offset
                LiveRecord.note_assignment(self.__table, self.__entity, offset, field.kind, value)
            memory(address, field.kind.size)[:] = field.kind.pack(value)

    def __eq__(self, other: object) -> bool:
        kind: Struct = self.__kind
        if not isinstance(other, kind.python) or kind.opaque:
            return NotImplemented
        return kind.pack(self) == kind.pack(other)

    def __dir__(self) -> list[str]:
        return [*self.__kind.by_name, *dir(self.__kind.python)]

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        """A copy is a plain value, which no longer follows the world."""
        kind: Struct = self.__kind
        return kind.python, tuple(_value_of(getattr(self, name)) for name in kind.by_name)

    def __repr__(self) -> str:
        fields = (f"{name}={getattr(self, name)!r}" for name in self.__kind.by_name)
        return f"{self.__kind.name}({', '.join(fields)})"


class LiveList(MutableSequence[Any]):
    """A list that is a field of a live record. Changes to it go straight to the world."""

    def __init__(self, record: LiveRecord, kind: kinds.Bounded) -> None:
        self.record, self._kind = record, kind

    def __len__(self) -> int:
        length: int = self.record.length
        return length

    def _name(self, index: int) -> str:
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"the index {index} is out of range for a list of length {len(self)}")
        return str(operator.index(index) % len(self))

    def __getitem__(self, index: Any) -> Any:
        is_slice = isinstance(index, slice)
        return self.copy()[index] if is_slice else getattr(self.record, self._name(index))

    def __setitem__(self, index: Any, item: Any) -> None:
        if isinstance(index, slice):
            self._change(list.__setitem__, index, item)
        else:
            setattr(self.record, self._name(index), item)

    def __delitem__(self, index: Any) -> None:
        self._change(list.__delitem__, index)

    def insert(self, index: int, item: Any) -> None:
        self._change(list.insert, index, item)

    def pop(self, index: int = -1) -> Any:
        return self._change(list.pop, index)

    def extend(self, items: Iterable[Any]) -> None:
        self._change(list.extend, items)

    def reverse(self) -> None:
        self._change(list.reverse)

    def sort(self, **how: Any) -> None:
        self._change(partial(list.sort, **how))

    def _change(self, change: Callable[..., Any], *arguments: Any) -> Any:
        result = change(items := self.copy(), *arguments)
        memory(self._address(), self._kind.size)[:] = self._kind.pack(items)
        return result

    def _address(self) -> int:
        address: int = self.record._LiveRecord__address(self._kind.fields[0])
        return address

    def copy(self) -> list[Any]:
        items: list[Any] = self._kind.unpack(memory(self._address(), self._kind.size))
        return items

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return list, (self.copy(),)

    def __eq__(self, other: object) -> bool:
        return self.copy() == (other.copy() if isinstance(other, LiveList) else other)

    def __add__(self, other: Iterable[Any]) -> list[Any]:
        return [*self.copy(), *other]

    def __radd__(self, other: Iterable[Any]) -> list[Any]:
        return [*other, *self.copy()]

    def __repr__(self) -> str:
        return repr(self.copy())


def _assign(
    table: weakref.ref[Table], entity: int, kind: Struct, offset: int, name: str, value: Any
) -> None:
    """The table is held weakly, so that a vector that was once read keeps no grid alive."""
    if (alive := table()) is not None:
        setattr(LiveRecord(alive, entity, kind, offset), name, value)


def _value_of(part: Any) -> Any:
    return copy.copy(part) if type(part) in (LiveRecord, LiveList) else part


def _is_mutable(kind: Plain) -> bool:
    if not isinstance(kind, Struct) or issubclass(kind.python, tuple):
        return False
    return not getattr(getattr(kind.python, "__dataclass_params__", None), "frozen", False)
