"""Assigning: to variables, fields and items."""

import ast
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from tickboard.compiler.checking import copies, flow, records, sequences
from tickboard.compiler.checking.context import Compiler
from tickboard.compiler.checking.helpers import inline
from tickboard.compiler.checking.records import Record
from tickboard.compiler.emitting import arithmetic
from tickboard.compiler.emitting.conversions import choose, convert
from tickboard.compiler.emitting.shapes import length_and_slots
from tickboard.compiler.emitting.values import (
    RAGGED,
    Compound,
    Static,
    Value,
    check_use,
    constant,
    describe,
    new_list,
    present,
)
from tickboard.compiler.errors import RuleError, forbidden
from tickboard.compiler.seam import Place, Special, Use


def assign(c: Compiler, target: ast.expr, value: Value) -> None:
    if not isinstance(target, ast.Tuple | ast.List):
        place(c, target).set(value)
        copies.note_change(c, target)
        return
    stars = [isinstance(part, ast.Starred) for part in target.elts]
    items = sequences.items_of(c, present(value))
    parts = spread(items, stars)
    if parts is None:
        raise RuleError(
            f"{len(items)} values can't be unpacked into {ast.unparse(target)}",
            "name one variable for each",
        )
    for part, item in zip(target.elts, parts, strict=True):
        assign(c, part.value if isinstance(part, ast.Starred) else part, item)
    copies.unpacked(c.frame, flow.rebound_in([target]))


def spread(items: list[Value], stars: list[bool]) -> list[Value] | None:
    """What each target gets, if the items fit them. One with a star takes the spare ones."""
    if not any(stars):
        return items if len(items) == len(stars) else None
    start = stars.index(True)
    end = start + len(items) - len(stars) + 1
    return [*items[:start], new_list(items[start:end]), *items[end:]] if start <= end else None


def bind(c: Compiler, name: str, value: Value, in_place: bool = False) -> None:
    frame = c.frame
    if name in frame.fixed:
        raise forbidden(frame.fixed[name].reason, frame.fixed[name].remedy)
    value = records.contents(c, value)
    check_use(value, Use.HOLD)
    if name in frame.declared:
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


def _lose(node: ast.expr, value: Value) -> None:
    raise RuleError(
        f"a change to {ast.unparse(node)} would be lost", "put the value in a variable first"
    )


def _variable(c: Compiler, node: ast.Name) -> Place:
    frame, name, in_place = c.frame, node.id, isinstance(node.ctx, ast.Load)

    def get() -> Value:
        known = name in frame.variables
        return present(flow.usable(frame.variables[name])) if known else c.evaluate(node)

    def assign_whole(value: Value) -> None:
        if in_place and not frame.owns(name):
            if not frame.home_of(name).owns(name):
                raise _constant_changed(c, name)
            raise RuleError(
                f"{frame.function.__name__} can't change {name}, a variable from outside it",
                "pass it as an argument, or return the new value",
            )
        bind(c, name, value, in_place)

    return Place(get, assign_whole)


def _field(c: Compiler, owner: Place, name: str) -> Place:
    holder = c.opened(owner.get())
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
        value = convert(c.code, records.contents(c, value), part.kind)
        owner.set(_compound(owner).with_item(position, value))

    return Place(lambda: _compound(owner).items[position], assign_part)


def _compound(owner: Place) -> Compound:
    value = owner.get()
    assert isinstance(value, Compound)
    return value


def _item(c: Compiler, owner: Place, node: ast.Subscript, key: Value | None) -> Place:
    holder, key = c.opened(owner.get()), key or c.evaluate(node.slice)
    if isinstance(holder, Special):
        return holder.item(c, key, node.slice)
    return Place(lambda: sequences.index(c, owner.get(), key), _item_setter(c, owner, node, key))


def _item_setter(
    c: Compiler, owner: Place, node: ast.Subscript, key: Value
) -> Callable[[Value], None]:
    def assign_item(value: Value) -> None:
        holder, value = (
            changeable(c, owner.get(), ast.unparse(node.value)),
            records.contents(c, value),
        )
        length, slots = length_and_slots(holder)
        position, within = sequences.position_in(c, key, length)
        for index, old in enumerate(slots.items):
            here = arithmetic.compare(c.code, "==", position, constant(index))
            fields = holder.kind.fields if holder.kind else ()
            new = convert(c.code, value, fields[index].kind) if fields else value
            if here.constant is None:
                new = choose(c.code, arithmetic.binary(c.code, "&", here, within), new, old)
            slots = slots if here.constant == 0 else slots.with_item(index, new)
        owner.set(replace(holder, items=(length, slots) if holder.kind is RAGGED else slots.items))

    return assign_item


def changeable(c: Compiler, holder: Value, name: str) -> Compound:
    if not isinstance(holder, Compound) or not (
        holder.is_list or (holder.kind and holder.kind.fields)
    ):
        raise RuleError(
            f"{name} is constant or shared, so its items can't be changed",
            "use a list that the rule made itself, as with list(...) or a comprehension, "
            f"or {c.advice.keep_state}",
        )
    return holder
