"""Assigning: to variables, fields and items."""

import ast
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from tickboard.compiler.checking import copies, flow, objects, records, sequences, symbols
from tickboard.compiler.checking.context import Compiler, compiles, literal
from tickboard.compiler.checking.frames import is_ours
from tickboard.compiler.checking.generators import Lazy
from tickboard.compiler.checking.invoking import inline
from tickboard.compiler.checking.models import choose
from tickboard.compiler.checking.objects import own_method
from tickboard.compiler.checking.records import Record
from tickboard.compiler.emitting import arithmetic
from tickboard.compiler.emitting.conversions import convert, length_and_slots
from tickboard.compiler.emitting.values import (
    LONGEST_TUPLE,
    NONE,
    RAGGED,
    SLICE,
    Compound,
    Number,
    Ref,
    Static,
    Value,
    check_use,
    constant,
    describe,
    is_reference,
    kind_is,
    present,
    python_type,
    share,
    sites_of,
)
from tickboard.compiler.errors import RuleError, forbidden
from tickboard.compiler.library import instances
from tickboard.compiler.prelude import lists
from tickboard.compiler.reading.names import outer_names
from tickboard.compiler.seam import Place, Special, Use
from tickboard.compiler.types.scalars import INT64


def assign(c: Compiler, target: ast.expr, value: Value) -> None:
    if not isinstance(target, ast.Tuple | ast.List):
        place(c, target).set(value)
        copies.note_change(c, target)
        return
    stars = [isinstance(part, ast.Starred) for part in target.elts]
    # In `a.items, b.items = b.items, a.items` both are read before either is written.
    items = [
        item if isinstance(part, ast.Name) or not is_reference(item) else records.copy_of(c, item)
        for part, item in zip(
            target.elts, _unpacked(c, c.present(value), stars, target), strict=True
        )
    ]
    for part, item in zip(target.elts, items, strict=True):
        assign(c, part.value if isinstance(part, ast.Starred) else part, item)
    if not c.is_strict:
        copies.unpacked(c.frame, flow.rebound_in([target]))


def _unpacked(c: Compiler, value: Value, stars: list[bool], target: ast.expr) -> list[Value]:
    is_known = not isinstance(value, Ref | Lazy) and not own_method(value, "__iter__")
    length = sequences.series_of(c, value).length if is_known else None
    if length and (length.constant is not None or not c.is_strict):
        items = sequences.items_of(c, value)
        if (parts := spread(c, items, stars)) is not None:
            return parts
        problem = f"{len(items)} values can't be unpacked into {ast.unparse(target)}"
        if c.is_strict:
            c.fail(ValueError, literal(problem))
        raise RuleError(problem, "name one variable for each")
    value = c.call(lists.indexed, value)
    length, needed = sequences.series_of(c, value).length, constant(len(stars) - any(stars))
    fits = arithmetic.compare(c.code, ">=" if any(stars) else "==", length, needed)
    problem = f"{{}} values can't be unpacked into {literal(ast.unparse(target))}"
    c.require(fits, ValueError, problem, (length, symbols.shower(c, INT64)))
    star = stars.index(True) if any(stars) else len(stars)
    places = [constant(at if at < star else at - len(stars)) for at in range(len(stars))]
    end = constant(star + 1 - len(stars)) if star + 1 < len(stars) else NONE
    rest = Compound(SLICE, (constant(star), end, NONE))
    return [
        c.call(list, c.call(lists.sliced, value, rest))
        if is_star
        else sequences.index(c, value, at)
        for at, is_star in zip(places, stars, strict=True)
    ]


def spread(c: Compiler, items: list[Value], stars: list[bool]) -> list[Value] | None:
    """What each target gets, if the items fit them. One with a star takes the spare ones."""
    if not any(stars):
        return items if len(items) == len(stars) else None
    start = stars.index(True)
    end = start + len(items) - len(stars) + 1
    if end < start:
        return None
    return [*items[:start], objects.listed(c, items[start:end]), *items[end:]]


def bind(c: Compiler, name: str, value: Value, in_place: bool = False) -> None:
    frame = c.frame.home_of(name) if name in outer_names(c.frame.tree) else c.frame
    if frame.left is not None:
        raise RuleError(
            f"{frame.function.__name__} has returned, so its {name} can't be assigned",
            "keep the value in a list or an object",
        )
    if name in frame.fixed:
        raise forbidden(frame.fixed[name].reason, frame.fixed[name].remedy)
    share(value := records.contents(c, value))
    if not c.is_strict:
        check_use(value, Use.HOLD)
        if name in frame.declared and not is_reference(present(value)):
            value = convert(c.code, value, frame.declared[name])
        (copies.altered if in_place else copies.rebound)(frame, name, value)
        frame.spent.discard(name)
    frame.variables[name] = flow.settled(c, value)


def _constant_changed(c: Compiler, name: str) -> RuleError:
    return forbidden(
        f"{name} is outside the rule, where no snapshot would hold a change to it",
        c.advice.keep_state,
    )


def place(c: Compiler, node: ast.expr, again: bool = False) -> Place:
    """With `again`, the place of an expression that has just been evaluated."""
    if isinstance(node, ast.Name):
        return _variable(c, node)
    if not isinstance(node, ast.Attribute | ast.Subscript):
        return Place(lambda: c.evaluate(node), partial(_lose, node))
    if c.is_strict:  # nothing that can be changed is a copy, so nothing is stored back
        error = AttributeError if isinstance(node, ast.Attribute) else TypeError
        holder = c.present(c.evaluate_optional(node.value), node.value, error)
        owner = Place(lambda: holder, partial(_immutable, holder))
    else:
        owner = place(c, node.value, again)
    if what := owner.copy_of:
        raise forbidden(
            f"a {what} is a copy, so a part of it can't be changed in place",
            f"read, change and store it: {what} = {ast.unparse(node.value)}; change {what}; "
            f"{ast.unparse(node.value)} = {what}",
        )
    if isinstance(node, ast.Attribute):
        return _field(c, owner, node.attr)
    return _item(c, owner, node, c.frame.indexes.get(node) if again else None)


def _immutable(holder: Value, value: Value) -> None:
    raise RuleError(f"{describe(holder)} can't be changed", "make a new one, and assign that")


def _lose(node: ast.expr, value: Value) -> None:
    raise RuleError(
        f"a change to {ast.unparse(node)} would be lost", "put the value in a variable first"
    )


def _variable(c: Compiler, node: ast.Name) -> Place:
    frame, name, in_place = c.frame, node.id, isinstance(node.ctx, ast.Load)

    def get() -> Value:
        known = name in frame.variables and not c.is_strict and not is_ours(frame.function)
        return c.present(flow.usable(frame.variables[name])) if known else c.evaluate(node)

    def assign_whole(value: Value) -> None:
        if in_place and not frame.owns(name):
            if not frame.home_of(name).owns(name):
                raise _constant_changed(c, name)
            c.try_memory(*sites_of(value))
            raise RuleError(
                f"{frame.function.__name__} can't change {name}, a variable from outside it",
                "pass it as an argument, or return the new value",
            )
        bind(c, name, value, in_place)

    return Place(get, assign_whole)


def _field(c: Compiler, owner: Place, name: str) -> Place:
    holder = c.opened(owner.get())
    if isinstance(holder, Ref):
        get = partial(instances.attribute, c, holder, name)
        return Place(get, partial(instances.set_attribute, c, holder, name))
    if isinstance(holder, Compound) and c.is_strict:
        return Place(partial(instances.attribute, c, holder, name), owner.set)
    kind = holder.kind if isinstance(holder, Record | Compound) else None
    member = kind and name not in kind.by_name and getattr(kind.python, name, None)
    if isinstance(member, property) and member.fset:

        def call_setter(value: Value) -> None:
            inline(c, member.fset, [owner.get(), value], {}, lambda _, new: owner.set(new))

        return Place(lambda: inline(c, member.fget, [owner.get()]), call_setter)
    if isinstance(holder, Record):
        record, field = holder, records.field_of(holder.kind, name)
        return Place(partial(record.read, c, field), partial(record.write, c, field))
    if isinstance(holder, Special):
        return holder.field(c, name)
    if not isinstance(holder, Compound) or holder.kind is None:
        if isinstance(holder, Static):
            raise _constant_changed(c, f"the {name} of {describe(holder)}")
        raise RuleError(f"{describe(holder)} has no field {name} to assign", "use a struct")
    part = records.field_of(holder.kind, name)
    position = holder.kind.fields.index(part)

    def assign_part(value: Value) -> None:
        value = convert(c.code, c.converted(records.contents(c, value), part.kind), part.kind)
        owner.set(_compound(owner).with_item(position, value))

    return Place(lambda: _compound(owner).items[position], assign_part)


def _compound(owner: Place) -> Compound:
    value = owner.get()
    assert isinstance(value, Compound)
    return value


def _item(c: Compiler, owner: Place, node: ast.Subscript, key: Value | None) -> Place:
    holder, key = c.opened(owner.get()), key or c.evaluate_optional(node.slice)
    if own_method(holder, "__setitem__") or isinstance(holder, Ref) or _moves(c, holder, key):
        return Place(partial(item_of, c, holder, key), partial(_set_item, c, holder, key))
    key = c.present(key, node.slice)
    if isinstance(holder, Special):
        return holder.item(c, key, node.slice)
    return Place(lambda: sequences.index(c, owner.get(), key), _item_setter(c, owner, node, key))


def _moves(c: Compiler, holder: Value, key: Value) -> bool:
    """Whether assigning an item needs a list to be in memory."""
    return isinstance(holder, Compound) and (c.is_strict or kind_is(key, SLICE))


def item_of(c: Compiler, holder: Value, key: Value) -> Value:
    if not kind_is(key, SLICE) or own_method(holder, "__getitem__"):
        return sequences.index(c, holder, key)
    ends = [end.constant if isinstance(end, Number) else None for end in key.items]
    pairs = zip(ends, key.items, strict=True)
    is_fixed = all(part == NONE or isinstance(end, int) for end, part in pairs) and ends[2] != 0
    if is_fixed and isinstance(holder, Static) and isinstance(holder.object, str):
        return Static(holder.object[slice(*ends)])
    is_fixed = is_fixed and not isinstance(holder, Ref)
    if is_fixed and sequences.series_of(c, holder).length.constant is not None:
        items = sequences.items_of(c, holder)[slice(*ends)]
        is_list = isinstance(holder, Compound) and holder.identities
        return objects.listed(c, items) if is_list else Compound(None, tuple(items))
    if not c.has_heap:
        raise RuleError("here a slice needs constant ends", "index the items one by one")
    return c.call(lists.sliced, holder, key)


def _set_item(c: Compiler, holder: Value, key: Value, value: Value) -> None:
    if method := own_method(holder, "__setitem__"):
        inline(c, method, [holder, key, records.contents(c, value)])
    elif python_type(holder) is not list:
        _immutable(holder, value)
    elif kind_is(key, SLICE):
        c.call(lists.set_slice, instances.changing(c, holder), key, value)
    else:
        ref = instances.changing(c, holder)
        objects.set_item(c, ref, c.present(key), records.contents(c, value))


@compiles(ast.Delete)
def _delete(c: Compiler, node: ast.Delete) -> None:
    for target in node.targets:
        if isinstance(target, ast.Name):
            c.frame.variables.pop(target.id, None)
            continue
        holder = c.evaluate(target.value) if isinstance(target, ast.Subscript) else NONE
        method = own_method(holder, "__delitem__")
        if not isinstance(target, ast.Subscript) or not (method or python_type(holder) is list):
            raise RuleError("del works on the items of lists and dicts", "assign None instead")
        holder = holder if method else instances.changing(c, holder)
        c.call(method or lists.delete, holder, c.evaluate_optional(target.slice))


def _item_setter(
    c: Compiler, owner: Place, node: ast.Subscript, key: Value
) -> Callable[[Value], None]:
    def assign_item(value: Value) -> None:
        holder, value = (
            changeable(c, owner.get(), ast.unparse(node.value)),
            records.contents(c, value),
        )
        length, slots = length_and_slots(holder)
        is_computed = isinstance(key, Number) and key.constant is None
        if is_computed and len(slots.items) > LONGEST_TUPLE and c.prefers_memory:
            c.move_to_memory(*sites_of(holder))
        position, within = sequences.position_in(c, key, length)
        for index, old in enumerate(slots.items):
            here = arithmetic.compare(c.code, "==", position, constant(index))
            fields = holder.kind.fields if holder.kind else ()
            new = convert(c.code, value, fields[index].kind) if fields else value
            if here.constant is None:
                new = choose(c, arithmetic.binary(c.code, "&", here, within), new, old)
            slots = slots if here.constant == 0 else slots.with_item(index, new)
        owner.set(replace(holder, items=(length, slots) if holder.kind is RAGGED else slots.items))

    return assign_item


def changeable(c: Compiler, holder: Value, name: str) -> Compound:
    if not isinstance(holder, Compound) or not (
        holder.is_list or (holder.kind and holder.kind.fields)
    ):
        c.try_memory(*sites_of(holder))
        if isinstance(holder, Static) and id(holder.object) in c.written:
            c.try_memory(c.written[id(holder.object)][1])
        raise RuleError(
            f"{name} is constant or shared, so its items can't be changed",
            "use a list that the rule made itself, as with list(...) or a comprehension, "
            f"or {c.advice.keep_state}",
        )
    return holder
