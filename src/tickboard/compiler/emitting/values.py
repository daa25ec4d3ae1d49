"""What an expression is to the compiler."""

from __future__ import annotations

import ast
import dataclasses
import enum
import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import NDArray

from tickboard.compiler.errors import RuleError
from tickboard.compiler.seam import Special, Use
from tickboard.compiler.types import kinds
from tickboard.compiler.types.kinds import Field, Opaque, Struct
from tickboard.compiler.types.scalars import BOOL, BY_TYPE, INT64, TEXT, UINT64, WRAPPING, Scalar
from tickboard.core.checks import quoted

if TYPE_CHECKING:
    from tickboard.compiler.checking.frames import Frame

# A literal takes the type of what it meets, and arithmetic among literals is exact.
INT_LITERAL = Scalar("int literal", "q")
FLOAT_LITERAL = Scalar("float literal", "d")
LITERALS = (INT_LITERAL, FLOAT_LITERAL)

LONGEST_TUPLE = 64
"""A longer constant list of numbers becomes a table in memory."""


class Anchor(NamedTuple):
    """A number is the position of the caller's loop along `axis`, plus `delta`."""

    axis: int
    delta: Number


@dataclass(frozen=True, eq=False)
class Number:
    """A scalar. An integer lies from `low` to `high`, and is held in just `bits` bits."""

    kind: Scalar
    text: str
    low: int = 0
    high: int = 0
    bits: int = 0
    constant: Any = None
    anchor: Anchor | None = None


@dataclass(eq=False)
class Origin:
    """One making of a list. A constant's has no site."""

    site: Hashable = None
    is_shared: bool = False
    """Until a variable has held it, nothing could tell it from a copy."""
    serial: int = dataclasses.field(default_factory=itertools.count().__next__)


@dataclass(frozen=True, eq=False)
class Compound:
    """A struct or vector; or, without a kind, a tuple or list."""

    kind: Struct | None
    items: tuple[Value, ...]
    is_list: bool = False
    """Whether it is a list that may be changed."""
    identities: frozenset[Origin] = frozenset()
    """The lists that it may be, which Python would share among all that hold them."""

    def with_item(self, index: int, item: Value) -> Compound:
        return replace(self, items=(*self.items[:index], item, *self.items[index + 1 :]))


ITEM = "[]"
"""The one part of a list's shape."""


@dataclass(eq=False)
class Shape:
    """What is known of the lists or objects that one place may hold. Shapes that meet merge."""

    python: type
    number: int
    parts: dict[str, Value] = dataclasses.field(default_factory=dict)
    """A model of each field, or of the items. One that is missing has never been stored."""
    is_declared: bool = False
    """Whether annotations have fixed the parts, so that what is stored must fit them."""
    has_constants: bool = False
    is_changed: bool = False
    merged_into: Shape | None = None

    @property
    def root(self) -> Shape:
        return self if self.merged_into is None else self.merged_into.root

    @property
    def is_sequence(self) -> bool:
        return self.python in (list, tuple)


@dataclass(frozen=True, eq=False)
class Ref:
    """A pointer to a list or an object in memory, which any number of places may share."""

    met_as: Shape
    text: str = ""
    constant: Any = None
    """The Python object, if it is one from outside the rule."""

    @property
    def shape(self) -> Shape:
        return self.met_as.root


@dataclass(frozen=True)
class Static:
    """A Python object that is known while compiling: a function, class, module or None."""

    object: Any


@dataclass(frozen=True, eq=False)
class Method:
    """A function with its first argument."""

    function: Any
    receiver: Value


@dataclass(frozen=True)
class Closure:
    """A lambda or a function that is defined within a rule, whose variables it sees."""

    tree: ast.Lambda | ast.FunctionDef
    frame: Frame
    defaults: tuple[tuple[str, Value], ...]


@dataclass(frozen=True, eq=False)
class Pick:
    """One of two constants that no number can stand for: objects of settings, dicts, functions."""

    condition: Number
    yes: Value
    no: Value


@dataclass(frozen=True, eq=False)
class Series:
    """Items that are worked out from their index: a range, a table, or a zip of such."""

    length: Number
    item: Callable[[Number], Value]
    source: tuple[Value, ...] = ()
    """The values that `item` uses, if they are not constant."""
    holds: Callable[[Number], Number] | None = None
    """Whether a whole number is among the items, if that can be told without a loop."""


@dataclass(frozen=True, eq=False)
class Table:
    """A constant array, or the part of it from `start` on that is left after some indexing."""

    array: NDArray[Any]
    kind: Scalar
    depth: int = 0
    start: Number | None = None


@dataclass(frozen=True, eq=False)
class Unusable:
    """A variable that has no one value here. Only using it is an error."""

    reason: str
    remedy: str


Value: TypeAlias = (
    Number | Ref | Compound | Static | Method | Closure | Pick | Special | Series | Table | Unusable
)

NONE = Static(None)

OPTIONAL = Struct(type("optional", (), {}), ())
"""The kind of what may be None: whether there is a value, and the value, which is zero if not."""
RAGGED = Struct(type("list", (), {}), ())
"""The kind of a sequence whose length varies: the length, and a tuple that is zero beyond it."""
UNSURE = Struct(type("unsure", (), {}), ())
"""The kind of a variable or an attribute that may be `UNSET`. It is laid out as `OPTIONAL` is."""
TRUTH = Struct(type("value of several types, of which only the truth is known", (), {}), ())
UNSET = Static(type("unset", (), {}))


@dataclass(frozen=True, eq=False)
class Reference(Struct):
    """The kind of an address in the caller's memory. Variables share what it leads to."""

    open: Callable[[Any, Number], Special] | None = None


def reference_kind(python: type, open: Callable[[Any, Number], Special]) -> Reference:
    return Reference(python, (Field("#address", INT64, 0),), open=open)


def is_reference(value: Value) -> TypeGuard[Compound]:
    return isinstance(value, Compound) and isinstance(value.kind, Reference)


def stored_value(kind: Struct, parts: Iterable[Value]) -> Compound:
    """A value from the parts that it is stored as."""
    if isinstance(kind, kinds.Bounded):
        length, *slots = parts
        return Compound(RAGGED, (length, Compound(None, tuple(slots))))
    return Compound(None if isinstance(kind, kinds.Tupled) else kind, tuple(parts))


def new_list(items: Iterable[Value], site: Hashable = None) -> Compound:
    return Compound(None, tuple(items), True, frozenset({Origin(site)}))


def share(value: Value) -> None:
    if isinstance(value, Compound):
        for origin in value.identities:
            origin.is_shared = True
        for item in value.items:
            share(item)


def sites_of(value: Value) -> list[Hashable]:
    """Where the lists that a value may be were made."""
    origins = value.identities if isinstance(value, Compound) else frozenset()
    return [origin.site for origin in sorted(origins, key=lambda o: o.serial) if origin.site]


def kind_is(value: Value, *wanted: Struct | None) -> TypeGuard[Compound]:
    return isinstance(value, Compound) and value.kind in wanted


def is_sequence(value: Value) -> TypeGuard[Ref]:
    """Whether it is a list or a tuple in memory."""
    return isinstance(value, Ref) and value.shape.is_sequence


@cache
def loose_struct(python: type, names: tuple[str, ...]) -> Struct:
    """The kind of an immutable class whose fields hold whatever they are given."""
    return Struct(python, tuple(Field(name, BOOL, 0) for name in names))


SLICE = loose_struct(slice, ("start", "stop", "step"))


def present(value: Value) -> Value:
    """A value that may be None, where a value is needed. Like all that is missing, None is zero."""
    return value.items[1] if isinstance(value, Compound) and value.kind is OPTIONAL else value


def constant(value: Any, kind: Scalar | None = None) -> Number:
    """A known number; without a kind, a literal."""
    kind = kind or (FLOAT_LITERAL if isinstance(value, float) else INT_LITERAL)
    if kind.is_float:
        return Number(kind, "", constant=float(value))
    return Number(kind, "", int(value), int(value), constant=int(value))


def flag(value: object) -> Number:
    return constant(bool(value), BOOL)


def unknown(kind: Scalar, text: str) -> Number:
    """Any value of its kind."""
    if kind.is_float:
        return Number(kind, text)
    return Number(kind, text, kind.low, kind.high, 1 if kind.is_bool else kind.bits)


def lift(thing: Any) -> Value:
    """A Python object from outside a rule, as a constant."""
    if isinstance(thing, Value):
        return thing
    if isinstance(thing, enum.Enum):
        kind = kinds.kind_of(type(thing))
        assert isinstance(kind, Scalar)
        return constant(thing.value, kind)
    if isinstance(thing, bool) or (isinstance(thing, np.generic) and type(thing) in BY_TYPE):
        return constant(thing, BY_TYPE[type(thing)])
    if isinstance(thing, int | float):
        return constant(thing)
    if isinstance(thing, np.ndarray):
        if thing.dtype.type not in BY_TYPE:
            raise RuleError(f"a table can't hold {thing.dtype}", "use an array of numbers")
        return table_of(thing) if thing.ndim else lift(thing[()])
    if kinds.is_struct(type(thing)):
        try:
            return lift_as(kinds.struct_kind(type(thing)), thing)
        except RuleError:  # an object of settings, say, of which a rule may still use a number
            if getattr(getattr(thing, "__kind__", None), "opaque", ()):
                raise
            return Static(thing)
    if isinstance(thing, tuple | list):
        if _is_long_table(thing):
            array = np.array(thing)
            narrow = array.astype(np.float32 if array.dtype.kind == "f" else np.int32)
            exact = array.dtype.kind == "f" or (narrow == array).all()
            return lift(narrow if exact else array)
        identities = frozenset({Origin()} if isinstance(thing, list) else ())
        return Compound(None, tuple(map(lift, thing)), identities=identities)
    return Static(thing)


def _is_long_table(items: Any) -> bool:
    """Whether it is a long list of numbers, or a list of such lists that are of one length."""
    if not isinstance(items, tuple | list) or not items:
        return False
    if {type(item) for item in items} <= {int, float, bool}:
        return len(items) > LONGEST_TUPLE
    return all(map(_is_long_table, items)) and len(set(map(np.shape, items))) == 1


def table_of(array: NDArray[Any]) -> Table:
    kind = BY_TYPE[array.dtype.type]
    # NumPy's defaults are 64 bits, which would spread through the rule without being asked for.
    if kind is INT64 and (array == array.astype(np.int32)).all():
        kind = BY_TYPE[int]
    return Table(np.array(array, kind.dtype, order="C"), kind)


def lift_as(kind: kinds.Plain, thing: Any) -> Value:
    if isinstance(kind, Scalar):
        return constant(kind.coerce(getattr(thing, "value", thing)), kind)
    if isinstance(kind, kinds.Bounded | kinds.Tupled):
        data = kind.pack(thing)
        return stored_value(kind, (lift_as(k, k.unpack(data, f.offset)) for f, k in kind.plain))
    items: list[Value] = []
    for field in kind.fields:
        part = getattr(thing, field.name)
        if isinstance(field.kind, Opaque):
            items.append(field.kind.lift(field.kind.default(field.name, part)))
        else:
            items.append(lift_as(field.kind, kinds.zero_of(field.kind) if part is None else part))
    return Compound(kind, tuple(items))


def default_of(field: Field) -> Value:
    if isinstance(field.kind, Opaque):
        lifted: Value = field.kind.lift(field.default)
        return lifted
    return lift_as(
        field.kind, kinds.zero_of(field.kind) if field.default is None else field.default
    )


def numbers_in(value: Value) -> Iterator[Number]:
    if isinstance(value, Number):
        yield value
    elif isinstance(value, Compound):
        for item in value.items:
            yield from numbers_in(item)


def check_use(value: Value, use: Use) -> None:
    """Let the caller's values, wherever they are within this one, refuse a use."""
    if isinstance(value, Special):
        value.check(use)
    for item in value.items if isinstance(value, Compound) else ():
        check_use(item, use)


def map_numbers(change: Callable[[Number], Number], value: Value) -> Value:
    if isinstance(value, Compound):
        return replace(value, items=tuple(map_numbers(change, item) for item in value.items))
    return change(value) if isinstance(value, Number) else value


def atoms_in(value: Value) -> Iterator[Number | Ref]:
    """All that takes a register."""
    if isinstance(value, Number | Ref):
        yield value
    elif isinstance(value, Compound):
        for item in value.items:
            yield from atoms_in(item)


def map_atoms(change: Callable[[Any], Value], value: Value) -> Value:
    if isinstance(value, Compound):
        items = tuple(map_atoms(change, item) for item in value.items)
        return Compound(value.kind, items, value.is_list, value.identities)
    return change(value) if isinstance(value, Number | Ref) else value


def like(model: Number | Ref, text: str) -> Number | Ref:
    """Any value of the model's type."""
    return Ref(model.shape, text) if isinstance(model, Ref) else unknown(model.kind, text)


def zero_like(value: Value) -> Value:
    return map_atoms(lambda a: like(a, "null") if type(a) is Ref else constant(0, a.kind), value)


def is_constant(value: Value) -> bool:
    return all(atom.constant is not None for atom in atoms_in(value))


def python_type(value: Value) -> type:
    match value:
        case Number(kind=kind):
            plain = float if kind.is_float else bool if kind.is_bool else int
            wrapping = next((python for python, k in WRAPPING.items() if k is kind), plain)
            return kind.members or (str if kind is TEXT else wrapping)
        case Ref():
            return value.shape.python
        case Compound(kind=Struct() as kind) if kind is not RAGGED:
            return kind.python
        case Compound():
            return list if value.identities else tuple
        case Special():
            return value.python
        case Series():
            return range
    return type(value.object) if isinstance(value, Static) else object


def home_of(literal: Number, usual: Scalar) -> Scalar:
    """The kind that an integer literal takes when nothing else decides."""
    for kind in (usual, BY_TYPE[np.uint32], INT64, UINT64):
        if kind.low <= literal.low <= kind.high:
            return kind
    raise RuleError("the number doesn't fit in 64 bits", "use a smaller one")


def describe(value: Value) -> str:
    """What a value is, for a message."""
    match value:
        case Number(kind=kind):
            return f"a value of type {kind.name.removesuffix(' literal')}"
        case Ref():
            return f"a {value.shape.python.__name__}"
        case Compound(kind=None):
            return f"a {'list' if value.is_list else 'tuple'} of {len(value.items)}"
        case Compound() if value.kind is OPTIONAL:
            return f"{describe(present(value))} or None"
        case Compound() if value.kind is UNSURE:
            return describe(value.items[1])
        case Compound() if value.kind is RAGGED:
            return "a list whose length varies"
        case Compound(kind=Struct() as struct):
            return f"a value of type {struct.name}"
        case Static(object=dict() | set() | frozenset() as thing):
            return f"a {'dict' if isinstance(thing, dict) else 'set'} of {len(thing)}"
        case Static(object=thing):
            return "text" if isinstance(thing, str) else getattr(thing, "__name__", quoted(thing))
        case Special():
            return value.description
        case Pick():
            return f"{describe(value.yes)} or the like, picked as the rule runs"
        case Method() | Closure():
            return "a function"
    return "a sequence"
