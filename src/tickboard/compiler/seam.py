"""All that a caller can add to the compiler: a `Dialect`, and values that are `Special`.

Besides, `context.stands_for` gives a function of the caller's a meaning in compiled code, and
`kinds.Opaque` gives a field a type of the caller's.
"""

from __future__ import annotations

import ast
import enum
from collections.abc import Callable, Hashable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from tickboard.compiler.errors import RuleError
from tickboard.compiler.types import kinds
from tickboard.compiler.types.kinds import Kind
from tickboard.compiler.types.scalars import INT, Scalar

if TYPE_CHECKING:
    from tickboard.compiler.checking.frames import Edge
    from tickboard.compiler.emitting.values import Number, Series, Value


class Advice(NamedTuple):
    """What refusals tell the user to write instead. Each follows the word "Instead"."""

    keep_state: str
    use_chance: str
    use_time: str
    do_outside: str
    define_first: str
    debug: str
    do_without_heap: str = ""


class Dialect:
    """What the language is like for one caller, who subclasses `Compiler` and overrides these."""

    advice: ClassVar[Advice]
    usual_int: ClassVar[Scalar] = INT
    is_users_code: ClassVar[bool] = True
    is_strict: ClassVar[bool] = False
    """Whether code gives Python's result or raises. If not, integers wrap, structs are values, and
    what is missing reads as zero."""
    ambient: ClassVar[tuple[str, ...]] = ()
    """The pointers, besides the heap, that every function of the module takes."""

    @property
    def has_heap(self) -> bool:
        """Whether the code at hand may use the pointer `HEAP`."""
        return self.is_strict

    @property
    def prefers_memory(self) -> bool:
        """Whether a long list that could stay in registers is better off in the heap."""
        return False

    @property
    def listens(self) -> bool:
        """Whether a long loop here should stop on Ctrl-C."""
        return self.is_strict

    def kind_of(self, annotation: Any) -> Kind:
        """The kind that an annotation in a function names."""
        return kinds.kind_of(annotation)

    def cast(self, annotation: Value, value: Value) -> Value:
        """What `typing.cast` gives."""
        return value

    def listen(self) -> bool:
        """Compile a check for Ctrl-C of the caller's own, and say so."""
        return False

    def note_remainder(self, left: Number, right: Number, result: Number) -> None:
        """`left % right` has just been compiled."""

    def converted(self, value: Value, kind: Kind) -> Value:
        """A value on its way into a field of a new record."""
        return value

    def call_own(
        self, function: Any, arguments: list[Value], named: dict[str, Value]
    ) -> Value | None:
        """The result of a call that means something of its own here, or else None."""
        return None

    def own_call(self, function: Any, node: ast.Call) -> bool:
        """Compile a call that gives None and needs its arguments as they are written; say so."""
        return False

    def own_loop(self, node: ast.For) -> bool:
        """Compile a loop whose header means something of its own here, and say so."""
        return False

    def unrolls(self, passes: int) -> bool:
        """Whether to write out a loop that, with those around it, has so many passes."""
        return False

    def c_function(self, index: int) -> Number:
        """The address of one of `effects.c_functions`, which is about to be called."""
        raise RuleError("a C function can't be called here", "write it in Python")

    def check_result(self, value: Value) -> None:
        """Refuse what the outermost function must not return."""

    @property
    def setting(self) -> Hashable:
        """The same code may be refused in one setting, and not in another."""
        return None


class Place(NamedTuple):
    """Somewhere that can be read and assigned, with its indexes worked out just once."""

    get: Callable[[], Value]
    set: Callable[[Value], None]
    copy_of: str = ""
    """What the place is, if reading it gives a copy that can only be stored back whole."""


class Use(enum.Enum):
    """What is done with a value as a whole."""

    HOLD = "hold"
    TAKE = "take"
    RETURN = "return"
    STORE = "store"
    DROP = "drop"


class Special:
    """A value that a caller gives its meaning. What it doesn't override is refused."""

    description = "this value"
    python: type = object
    """Its class, to `isinstance`."""
    is_long = False
    """Whether it may have more items than can be written out one by one."""
    is_fixed = False
    """Whether it means the same in every function of the module."""

    def attribute(self, c: Any, name: str) -> Value:
        raise RuleError(f"{self.description} has no {name} that a rule can use", "leave it out")

    def field(self, c: Any, name: str) -> Place:
        raise RuleError(f"the {name} of {self.description} can't be assigned", "use a variable")

    def item(self, c: Any, key: Value, node: ast.expr) -> Place:
        raise RuleError(f"{self.description} can't be indexed", "index a list or a tuple")

    def series(self, c: Any) -> Series:
        """Its items, by their index."""
        raise RuleError(
            f"{self.description} is not something to loop over, unpack or index",
            "use a range, a list or a tuple",
        )

    def each(
        self, c: Any, changing: Iterable[str], body: Callable[[Value], None]
    ) -> list[Edge] | None:
        """Run `body` on each item, and give the paths that break. None leaves it to `series`."""
        return None

    def loop(self, c: Any, node: ast.For) -> list[Edge] | None:
        """Compile a whole `for` statement over it. None leaves it to `each`."""
        return None

    def contains(self, c: Any, item: Value) -> Number | None:
        """`item in self`. None leaves it to `each`."""
        return None

    def contents(self, c: Any) -> Value:
        """What a variable or a container gets when it is given this."""
        return self

    def as_parameter(self, name: str, is_annotated: bool, is_mut: bool) -> Value:
        return self

    def check(self, use: Use) -> None:
        """Refuse a use that it is not fit for."""
