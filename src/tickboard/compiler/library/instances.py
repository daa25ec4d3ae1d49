"""Objects of any class: making them, and reaching their attributes."""

import dataclasses
import inspect
import itertools
import typing
from dataclasses import dataclass, replace
from functools import partial
from types import NoneType
from typing import Any

import numpy as np

from tickboard.compiler.checking import checked, flow, memory, objects, records, sequences, symbols
from tickboard.compiler.checking.constants import lifted
from tickboard.compiler.checking.context import Compiler, stands_for
from tickboard.compiler.checking.flow import on_each
from tickboard.compiler.checking.frames import is_helper
from tickboard.compiler.checking.invoking import class_member
from tickboard.compiler.checking.models import choose, homed
from tickboard.compiler.checking.records import Record, contents
from tickboard.compiler.checking.sequences import look_up
from tickboard.compiler.emitting import arithmetic
from tickboard.compiler.emitting.conversions import number, whole
from tickboard.compiler.emitting.values import (
    NONE,
    OPTIONAL,
    RAGGED,
    SLICE,
    UNSET,
    Compound,
    Method,
    Number,
    Ref,
    Series,
    Static,
    Table,
    Value,
    describe,
    flag,
    kind_is,
    lift,
    present,
    python_type,
    sites_of,
)
from tickboard.compiler.errors import RuleError, forbidden
from tickboard.compiler.library.functions import METHODS
from tickboard.compiler.prelude import equivalents, iterating, lists, tables
from tickboard.compiler.seam import Special
from tickboard.compiler.types import kinds
from tickboard.compiler.types.classes import (
    defaults_of,
    field_names,
    is_written,
    option,
    sure_fields,
)
from tickboard.compiler.types.kinds import OpaqueType, Struct
from tickboard.compiler.types.scalars import FLOAT, INT, INT64, MIXED, Scalar
from tickboard.compiler.types.vectors import Vector
from tickboard.core.checks import unknown_name


def attribute(c: Compiler, holder: Value, name: str) -> Value:
    return on_each(c, holder, partial(_attribute_of, c, name))


def _attribute_of(c: Compiler, name: str, holder: Value) -> Value:
    holder = c.opened(holder)
    if isinstance(holder, Record | Compound) and holder.kind not in (None, RAGGED):
        assert holder.kind is not None
        return _member(c, holder, holder.kind, name)
    if isinstance(holder, Special):
        return holder.attribute(c, name)
    if isinstance(holder, Ref) and not holder.shape.is_sequence:
        return _of_object(c, holder, name)
    if isinstance(holder, Number) and (found := _of_enum(c, holder, holder.kind.members, name)):
        return found
    if isinstance(holder, Table) and name == "shape":
        return lift(holder.array.shape[holder.depth :])
    if method := _of_sequence(c, holder, name):
        return method
    is_dict = isinstance(holder, Static) and isinstance(holder.object, dict)
    if (owner := dict if is_dict else type(holder), name) in METHODS:
        return Method(METHODS[owner, name], holder)
    if isinstance(holder, Static):
        return _static_member(c, holder.object, name)
    known = [method for holds, method in METHODS if holds is owner]
    known += (
        ["append", *lists.CHANGERS, *lists.READERS] if isinstance(holder, Ref | Compound) else []
    )
    listed = ", ".join(dict.fromkeys(known))
    raise RuleError(
        f"{describe(holder)} has no {name} that a rule can use",
        f"keep to numbers, lists and records{listed and f', or to its methods {listed}'}",
    )


def _of_sequence(c: Compiler, holder: Value, name: str) -> Value | None:
    is_text = isinstance(holder, Static) and isinstance(holder.object, str)
    if not isinstance(holder, Ref | Compound | Series) and not (is_text and name == "index"):
        return None
    if isinstance(holder, Compound) and not c.is_strict and (Compound, name) in METHODS:
        return None  # it can stay in registers
    if name in lists.READERS:
        return Method(lists.READERS[name], holder)
    if (name != "append" and name not in lists.CHANGERS) or python_type(holder) is not list:
        return None
    return Method(lists.CHANGERS.get(name, list.append), changing(c, holder))


def changing(c: Compiler, items: Value) -> Ref:
    """A list that is about to be changed where it lies."""
    if isinstance(items, Compound) and not sites_of(items):
        raise forbidden(
            "the list is a constant from outside the rule, where no snapshot would hold a change",
            f"change a copy of it, or {c.advice.keep_state}",
        )
    return homed(c, items)


def _member(c: Compiler, holder: Record | Compound, kind: Struct, name: str) -> Value:
    if name == "_replace":
        return Method(dataclasses.replace, holder)
    if name not in kind.by_name and (found := class_member(c, holder, kind.python, name)):
        return found
    field = records.field_of(kind, name)
    if isinstance(holder, Record):
        return holder.read(c, field)
    return holder.items[kind.fields.index(field)]


def _of_object(c: Compiler, holder: Ref, name: str) -> Value:
    python = holder.shape.python
    names, shared = field_names(python), inspect.getattr_static(python, name, UNSET)
    if not objects.has_attribute(c, holder, name):
        if shared is not UNSET and (found := class_member(c, holder, python, name)):
            return found
        if names is not None:
            public = [known for known in (*names, *dir(python)) if not known.startswith("_")]
            raise RuleError(
                unknown_name(f"attribute of {describe(holder)}", name, public),
                "use one of its fields or methods",
            )
        c.fail(AttributeError, f"{describe(holder)} has no attribute {name}")
    if shared is UNSET or name in sure_fields(python) or inspect.ismemberdescriptor(shared):
        return objects.attribute_of(c, holder, name)
    there, own = sequences.items_of(c, replace(memory.read(c, holder, name), kind=None))  # type: ignore[type-var]
    return flow.either(c, number(there, "a flag"), lambda: own, lambda: lifted(c, shared))


def _of_enum(c: Compiler, holder: Number, members: Any, name: str) -> Value | None:
    if members is None:
        return None
    if name == "value" and not c.is_strict:
        return arithmetic.cast(c.code, holder, INT)
    if name == "value" and symbols.is_valued(members):
        return replace(holder, kind=INT64)
    if c.is_strict and (name in ("name", "value") or name in vars(next(iter(members)))):
        return look_up(c, {member: getattr(member, name) for member in members}, holder, None)
    is_own = hasattr(members, name) and not hasattr(int, name)
    return class_member(c, holder, members, name) if is_own else None


def _static_member(c: Compiler, thing: Any, name: str) -> Value:
    is_simulation = hasattr(thing, "state_hash") and not isinstance(thing, type)
    if is_simulation or isinstance(thing, OpaqueType):
        raise RuleError(
            f"a rule can't reach into a {type(thing).__name__} from outside it", c.advice.keep_state
        )
    if name in getattr(getattr(thing, "__kind__", None), "by_name", ()):
        raise RuleError(
            f"{describe(Static(thing))} is a type, so it has no {name} of its own",
            "take it as a parameter of the rule",
        )
    if not hasattr(thing, name):
        public = [known for known in dir(thing) if not known.startswith("_")]
        raise RuleError(
            unknown_name(f"member of {describe(Static(thing))}", name, public), "correct the name"
        )
    if thing is itertools.chain and name == "from_iterable":
        return Static(iterating.flattened)
    return lifted(c, c.watch(lambda: getattr(thing, name)))


def set_attribute(c: Compiler, holder: Ref, name: str, value: Value) -> None:
    member = inspect.getattr_static(holder.shape.python, name, None)
    if isinstance(member, property) and member.fset:
        c.call(member.fset, holder, value)
    elif holder.shape.is_sequence or isinstance(member, property):
        raise RuleError(f"the {name} of {describe(holder)} can't be assigned", "assign a field")
    else:
        objects.set_attribute(c, holder, name, contents(c, value))


def can_make(c: Compiler, python: Any) -> bool:
    if type not in type(python).__mro__ or issubclass(python, Vector | BaseException):
        return False
    if (objects.is_ours_class(python) and "stands_for" in dir(python)) or python is tables.View:
        return True
    is_plain = is_helper(python.__init__) and not hasattr(python, "state_hash")
    return c.is_strict and (field_names(python) is not None or is_plain)


def make(c: Compiler, python: Any, arguments: list[Value], named: dict[str, Value]) -> Value:
    if is_written(python.__init__):
        if option(python, "frozen"):
            raise RuleError(f"a rule can't run the __init__ of {python.__name__}", "leave it out")
        made = objects.new_object(c, python, {})
        c.call(python.__init__, made, *arguments, **named)
        return made
    try:
        given = inspect.signature(python).bind(*arguments, **named).arguments
    except TypeError as error:
        raise RuleError(
            f"the call of {python.__name__} is wrong: {error}",
            f"write {python.__name__}({', '.join(inspect.signature(python).parameters)})",
        ) from None
    values, defaults = {}, defaults_of(python)
    for name in field_names(python) or ():
        if name in given:
            values[name] = contents(c, given.pop(name))
        elif name in defaults:
            with c.within(name):
                is_factory, default = defaults[name]
                values[name] = c.call(default) if is_factory else lifted(c, default)
    made = objects.new_object(c, python, values)
    if finish := getattr(python, "__post_init__", None):
        c.call(finish, made, *given.values())
    return made


def member_of(c: Compiler, members: Any, value: Value) -> Value:
    """`members(value)`."""
    if not c.is_strict:
        kind = kinds.kind_of(members)
        assert isinstance(kind, Scalar)
        return arithmetic.cast(c.code, whole(value, f"the argument of {members.__name__}"), kind)
    if python_type(value) is members:
        return value
    if symbols.is_valued(members):
        given = checked.as_index(c, value, f"the argument of {members.__name__}")
        return checked.member(c, given, symbols.enum_kind(members))
    known = {member.value: member for member in members}
    found = look_up(c, known, value, NONE)
    return c.present(found, error=ValueError)


@stands_for(getattr, takes_none=True)
def _getattr(c: Compiler, holder: Value, name: Value, /) -> Value:
    holder = c.present(holder, error=AttributeError)
    return attribute(c, holder, _name(name))


@stands_for(setattr, takes_none=True)
def _setattr(c: Compiler, holder: Value, name: Value, value: Value, /) -> Value:
    if not isinstance(holder := c.present(holder, error=AttributeError), Ref):
        raise RuleError(f"setattr doesn't work on {describe(holder)}", "assign the attribute")
    set_attribute(c, holder, _name(name), value)
    return NONE


def _name(value: Value) -> str:
    if not isinstance(value, Static) or not isinstance(value.object, str):
        raise RuleError(
            "an attribute's name must be constant text", "choose with if, or use a list"
        )
    return value.object


@dataclass(frozen=True, eq=False)
class _Super(Special):
    holder: Value
    after: type
    description = "super()"

    def attribute(self, c: Compiler, name: str) -> Value:
        found = class_member(c, self.holder, python_type(self.holder), name, self.after)
        if found is None:
            raise RuleError(f"no base of {self.after.__name__} has {name}", "correct the name")
        return Static(equivalents.nothing) if found == Static(object.__init__) else found


@stands_for(super)
def _super(c: Compiler, after: Static | None = None, holder: Value | None = None, /) -> Value:
    if after is not None and holder is not None:
        return _Super(holder, after.object)
    method = c.frame.home_of("__class__")
    if "__class__" not in method.function.__code__.co_freevars:
        raise RuleError("super() is only for a method", "call the function by its name")
    return _Super(method.variables[method.tree.args.args[0].arg], c.outer_name("__class__"))


@stands_for(dataclasses.replace, strictly=True, takes_none=True)
def _replace(c: Compiler, original: Value, /, **changes: Value) -> Value:
    python = python_type(original := c.present(original))
    if (names := field_names(python)) is None:
        raise RuleError(f"{describe(original)} has no fields to replace", "use a dataclass")
    taken = inspect.signature(python).parameters
    kept = {name: attribute(c, original, name) for name in names if name in taken}
    return make(c, python, [], kept | changes)


@stands_for(isinstance, takes_none=True)
def _isinstance(c: Compiler, value: Value, classes: Value, /) -> Value:
    options = classes.items if isinstance(classes, Compound) else (classes,)
    known = tuple(option.object for option in options if isinstance(option, Static))

    def fits(python: type) -> Number:
        real = getattr(python, "stands_for", python)
        return flag(any(issubclass(p, known) for p in (python, *(typing.get_args(real) or [real]))))

    is_mixed = isinstance(value, Number) and value.kind is MIXED
    if is_mixed and c.in_users_code and fits(int).constant != fits(float).constant:
        raise RuleError("this may be an int or a float, by the path taken", "keep to one type")
    if kind_is(value, OPTIONAL) and c.is_strict:
        ways = _isinstance(c, value.items[1], classes), fits(NoneType)
        return choose(c, number(value.items[0], "a flag"), *ways)
    return fits(python_type(present(value)))


@stands_for(type)
def _type(c: Compiler, value: Value, /) -> Value:
    is_single = c.is_strict and isinstance(value, Number) and value.kind is FLOAT
    return Static(np.float32 if is_single else python_type(value))


stands_for(slice, takes_none=True)(
    lambda c, start, stop, step=NONE: Compound(SLICE, (start, stop, step))
)
