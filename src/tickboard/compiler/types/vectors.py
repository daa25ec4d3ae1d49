"""Vectors, quaternions, matrices, colours and rects: immutable in Python, by value in rules.

The compiler applies `Vector`'s own operators part by part, and compiles every other method here
from its source, as it would a user's.
"""

# ruff: noqa: N801

import math
import operator
import sys
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from types import FrameType
from typing import Any, ClassVar, Self

import numpy as np

from tickboard.compiler.errors import BadAttribute
from tickboard.compiler.types.maths import cos, sin
from tickboard.compiler.types.scalars import FLOAT, INT, UINT8, Scalar
from tickboard.core.errors import InvalidArgument

__blames_callers__ = True


def _partwise(operation: Callable[[Any, Any], Any], swapped: bool = False) -> Any:
    def apply(self: "Vector", other: Any) -> Any:
        others = other if isinstance(other, tuple | list) else [other] * len(self)
        if len(others) != len(self) or isinstance(other, np.ndarray):
            return NotImplemented
        parts = list(map(operation, others, self) if swapped else map(operation, self, others))
        if self.part is INT and type(total := sum(map(abs, parts))) is int and total <= INT.high:
            return tuple.__new__(type(self), parts)  # the usual case, which needs no wrapping
        floating = any(isinstance(part, float | np.floating) for part in parts)
        return (self.floating() if floating else type(self))(*parts)

    return apply


_lent: deque[tuple["Vector", Callable[["Vector"], None]]] = deque(maxlen=8)


def lend(vector: "Vector", store: Callable[["Vector"], None]) -> None:
    """Note that a vector has just been read from a field, and what stores a new one there."""
    _lent.append((vector, store))


def _set_part(vector: "Vector", value: Any, index: int, reader: FrameType | None = None) -> None:
    """`record.points[seat] += 1` changes the record. A vector in a variable is a value."""
    variables = (reader or sys._getframe(1)).f_locals.values()
    for known, store in reversed(_lent.copy()):
        if known is vector and not any(held is vector for held in variables):
            parts = list(vector)
            parts[index] = value
            store(type(vector)(*parts))
            return
    name = type(vector).__name__
    raise BadAttribute(f"outside rules a vector can't be changed; assign a new {name}(...) instead")


class Vector(tuple[Any, ...]):
    """A fixed number of named parts of one type. Arithmetic works on each part."""

    __slots__ = ()
    names: ClassVar[tuple[str, ...]]
    part: ClassVar["Scalar | type[Vector]"]
    last_default: ClassVar[Any] = None

    def __init_subclass__(cls, part: "Scalar | type[Vector] | None" = None) -> None:
        if part is not None:
            cls.part, cls.names = part, tuple(cls.__annotations__)
            for index, name in enumerate(cls.names):
                setattr(
                    cls, name, property(operator.itemgetter(index), partial(_set_part, index=index))
                )

    def __new__(cls, *parts: Any, **named: Any) -> Self:
        if named or len(parts) != len(cls.names):
            parts = cls.arrange(parts, named, _parts_of, lambda number: number)
        kind = cls.part
        if not isinstance(kind, Scalar):
            return super().__new__(cls, map(kind, parts))
        if not kind.is_float:
            parts = tuple(int(p) if isinstance(p, float | np.floating) else p for p in parts)
        return super().__new__(cls, map(kind.coerce, parts))

    @classmethod
    def arrange(
        cls,
        given: Sequence[Any],
        named: Mapping[str, Any],
        parts_of: Callable[[Any], Sequence[Any]],
        constant: Callable[[Any], Any],
    ) -> tuple[Any, ...]:
        """One value for each part, from a constructor's arguments."""
        count = len(cls.names)
        parts = list(given) if len(given) == count else [p for g in given for p in parts_of(g)]
        if not isinstance(cls.part, Scalar) and len(parts) == count * count:
            return tuple(parts[row * count : (row + 1) * count] for row in range(count))
        if len(parts) <= 1 and not named:
            return tuple(parts or [constant(0)]) * count
        defaults = dict.fromkeys(cls.names, 0) | {cls.names[-1]: cls.last_default or 0}
        least = 0 if named else count - (cls.last_default is not None)
        if not least <= len(parts) <= count or not set(named) <= set(cls.names[len(parts) :]):
            raise InvalidArgument(f"{cls.__name__} takes ({', '.join(cls.names)})")
        rest = cls.names[len(parts) :]
        return (*parts, *(named[n] if n in named else constant(defaults[n]) for n in rest))

    @classmethod
    def floating(cls) -> "type[Vector]":
        """The vector that arithmetic gives when its parts come out as floats."""
        whole = isinstance(cls.part, Scalar) and not cls.part.is_float
        return (float2, float3, float4)[len(cls.names) - 2] if whole else cls

    def __setitem__(self, index: int, value: Any) -> None:
        _set_part(self, value, index, sys._getframe(1))

    def __getnewargs__(self) -> tuple[Any, ...]:
        return tuple(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self))})"

    def __neg__(self) -> Self:
        return type(self)(*[-part for part in self])

    def __abs__(self) -> Self:
        return type(self)(*[abs(part) for part in self])

    __add__, __radd__ = _partwise(operator.add), _partwise(operator.add, True)
    __sub__, __rsub__ = _partwise(operator.sub), _partwise(operator.sub, True)
    __mul__, __rmul__ = _partwise(operator.mul), _partwise(operator.mul, True)
    __truediv__, __rtruediv__ = _partwise(operator.truediv), _partwise(operator.truediv, True)
    __floordiv__, __mod__ = _partwise(operator.floordiv), _partwise(operator.mod)
    __and__, __or__, __xor__ = map(_partwise, (operator.and_, operator.or_, operator.xor))
    __lshift__, __rshift__ = _partwise(operator.lshift), _partwise(operator.rshift)

    def dot(self, other: Sequence[Any]) -> Any:
        """The dot product with another vector of the same size."""
        return sum(mine * theirs for mine, theirs in zip(self, other, strict=True))

    def length(self) -> float:
        """The Euclidean length."""
        return math.sqrt(self.dot(self))

    def normalized(self) -> Any:
        """This direction at length 1, or zero if it has none."""
        length = self.length()
        return self / length if length > 0 else self * 0.0


def _parts_of(value: Any) -> Sequence[Any]:
    return list(value) if hasattr(value, "__len__") and not isinstance(value, str) else [value]


class int2(Vector, part=INT):
    """A vector of two 32-bit integers."""

    x: int
    y: int


class int3(Vector, part=INT):
    """A vector of three 32-bit integers."""

    x: int
    y: int
    z: int


class int4(Vector, part=INT):
    """A vector of four 32-bit integers."""

    x: int
    y: int
    z: int
    w: int


class float2(Vector, part=FLOAT):
    """A vector of two 32-bit floats."""

    x: float
    y: float


class float3(Vector, part=FLOAT):
    """A vector of three 32-bit floats."""

    x: float
    y: float
    z: float

    def cross(self, other: "float3") -> "float3":
        """The cross product, which is at right angles to both vectors."""
        return float3(
            self.y * other.z - self.z * other.y,
            self.z * other.x - self.x * other.z,
            self.x * other.y - self.y * other.x,
        )


class float4(Vector, part=FLOAT):
    """A vector of four 32-bit floats."""

    x: float
    y: float
    z: float
    w: float


class quaternion(Vector, part=FLOAT):
    """A rotation. `a * b` rotates by `b`, then by `a`."""

    x: float
    y: float
    z: float
    w: float

    @staticmethod
    def identity() -> "quaternion":
        """The rotation that changes nothing."""
        return quaternion(0, 0, 0, 1)

    @staticmethod
    def around(axis: float3, radians: float) -> "quaternion":
        """The rotation by an angle about an axis. The axis may have any length but zero."""
        return quaternion(axis.normalized() * sin(radians / 2), cos(radians / 2))

    def __mul__(self, other: Any) -> "quaternion":
        if not isinstance(other, quaternion):
            return quaternion(float4(self) * other)
        mine, theirs = float3(self.x, self.y, self.z), float3(other.x, other.y, other.z)
        axis = theirs * self.w + mine * other.w + mine.cross(theirs)
        return quaternion(axis, self.w * other.w - mine.dot(theirs))

    def conjugate(self) -> "quaternion":
        """The opposite rotation."""
        return quaternion(-self.x, -self.y, -self.z, self.w)

    def rotate(self, point: float3) -> float3:
        """Where this rotation about the origin takes a point."""
        turned = self * quaternion(point, 0) * self.conjugate()
        return float3(turned.x, turned.y, turned.z)


class Matrix(Vector):
    """Rows of floats: `m[row][column]`. `@` multiplies by a vector or a matrix."""

    @classmethod
    def identity(cls) -> Self:
        """The matrix with ones on its diagonal, and zeros elsewhere."""
        size = len(cls.names)
        return cls(*[[row == column for column in range(size)] for row in range(size)])

    def transposed(self) -> Self:
        """The matrix with its rows and columns swapped."""
        return type(self)(*[[row[column] for row in self] for column in range(len(self))])

    def __matmul__(self, other: Any) -> Any:
        if isinstance(other, Matrix):
            return type(self)(*[other.transposed() @ row for row in self])
        return type(self[0])(*[row.dot(other) for row in self])


class float2x2(Matrix, part=float2):
    """A 2 by 2 matrix of 32-bit floats, given row by row."""

    row0: float2
    row1: float2


class float3x3(Matrix, part=float3):
    """A 3 by 3 matrix of 32-bit floats, given row by row."""

    row0: float3
    row1: float3
    row2: float3


class float4x4(Matrix, part=float4):
    """A 4 by 4 matrix of 32-bit floats, given row by row."""

    row0: float4
    row1: float4
    row2: float4
    row3: float4


class Color(Vector, part=FLOAT):
    """Four floats from 0 to 1. `Color(r, g, b)` is opaque."""

    last_default = 1.0
    r: float
    g: float
    b: float
    a: float


class Color32(Vector, part=UINT8):
    """Four bytes. `Color32(r, g, b)` is opaque."""

    last_default = 255
    r: int
    g: int
    b: int
    a: int


class Rect(Vector, part=FLOAT):
    """A rectangle, from its corner with the least x and y."""

    x: float
    y: float
    width: float
    height: float

    def contains(self, point: Sequence[float]) -> bool:
        """Whether a point is inside. The two edges through the corner `x, y` count as inside."""
        return 0 <= point[0] - self.x < self.width and 0 <= point[1] - self.y < self.height

    def overlaps(self, other: "Rect") -> bool:
        """Whether the two share some area. Touching edges don't count."""
        across = self.x < other.x + other.width and other.x < self.x + self.width
        return across and self.y < other.y + other.height and other.y < self.y + self.height
