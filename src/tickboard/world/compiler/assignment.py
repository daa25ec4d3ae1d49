"""Assigning: to variables, fields, items and cells."""

import ast
from collections.abc import Callable
from typing import NamedTuple

from tickboard.world.compiler import arithmetic, cells, copies, flow, records, sequences
from tickboard.world.compiler.context import Compiler
from tickboard.world.compiler.conversions import choose, convert, store
from tickboard.world.compiler.values import (
    Compound,
    GridRef,
    NewGrid,
    Number,
    Record,
    Value,
    constant,
    describe,
)
from tickboard.world.errors import RuleError


class Place(NamedTuple):
    """Somewhere that can be read and assigned, with its indexes worked out just once."""

    get: Callable[[], Value]
    set: Callable[[Value], None]
    is_cell: bool = False


def assign(c: Compiler, target: ast.expr, value: Value) -> None:
    if not isinstance(target, ast.Tuple | ast.List):
        place(c, target).set(value)
        return
    items = sequences.items_of(c, value)
    if len(items) != len(target.elts) or any(isinstance(t, ast.Starred) for t in target.elts):
        raise RuleError(
            f"{len(items)} values can't be unpacked into {ast.unparse(target)}",
            "name one variable for each",
        )
    for part, item in zip(target.elts, items, strict=True):
        assign(c, part, item)


def bind(c: Compiler, name: str, value: Value) -> None:
    frame = c.frame
    if name in frame.fixed:
        flow.usable(frame.fixed[name])
    if not frame.owns(name) and name in frame.function.__globals__:
        raise _constant_changed(name)
    value = records.contents(c, value)
    _refuse_grids(value)
    if name in frame.declared:
        value = convert(c.code, value, frame.declared[name])
    frame.spent.discard(name)
    frame.variables[name] = flow.settled(c, value)


def _refuse_grids(value: Value) -> None:
    if isinstance(value, GridRef):
        raise RuleError(
            "a local can't hold a grid, since a grid is never copied",
            f"reach its cells through its owner, as {value.name}[at]",
        )
    if isinstance(value, NewGrid):
        raise RuleError(
            "a local can't hold a new grid, nor a record that has one",
            "create it in a grid field of a component, singleton or scene, or in spawn(...)",
        )
    for item in value.items if isinstance(value, Compound) else ():
        _refuse_grids(item)


def _constant_changed(name: str) -> RuleError:
    return RuleError(
        f"{name} is outside the rule, where no snapshot would hold a change to it",
        "keep the value in a singleton, and take that as Mut[...]",
    )


def place(c: Compiler, node: ast.expr) -> Place:
    if isinstance(node, ast.Attribute | ast.Subscript):
        owner = place(c, node.value)
        if owner.is_cell:
            raise RuleError(
                "a cell is a copy, so a part of it can't be changed in place",
                f"read, change and store it: cell = {ast.unparse(node.value)}; change cell; "
                f"{ast.unparse(node.value)} = cell",
            )
        if isinstance(node.ctx, ast.Store):
            copies.note_if_lost(c, node)
        if isinstance(node, ast.Attribute):
            return _field(c, owner, node.attr)
        return _item(c, owner, node)

    def assign_whole(value: Value) -> None:
        if not isinstance(node, ast.Name):
            raise RuleError("the change would be lost", "put the value in a variable first")
        bind(c, node.id, value)

    def assign_constant(value: Value) -> None:
        raise _constant_changed(ast.unparse(node))

    is_outer = isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
    if is_outer and isinstance(node, ast.Name) and not c.frame.owns(node.id):
        return Place(lambda: c.evaluate(node), assign_constant)
    return Place(lambda: c.evaluate(node), assign_whole)


def _field(c: Compiler, owner: Place, name: str) -> Place:
    holder = owner.get()
    if isinstance(holder, Number) and holder.kind.target:
        holder = records.pointee(c, holder)
    if isinstance(holder, Record):
        record, field = holder, records.field_of(holder.kind, name)
        return Place(
            lambda: records.read_field(c, record, field),
            lambda value: records.write_field(c, record, field, value),
        )
    if not isinstance(holder, Compound) or holder.kind is None:
        if isinstance(holder, GridRef):
            raise RuleError(f"a grid's {name} can't be assigned", "assign a new grid to the field")
        raise _constant_changed(f"the {name} of {describe(holder)}")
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


def _item(c: Compiler, owner: Place, node: ast.Subscript) -> Place:
    holder, key = owner.get(), c.evaluate(node.slice)
    if isinstance(holder, GridRef):
        grid, position = holder, cells.position_of(c, holder, key)
        return Place(
            lambda: cells.read(c, grid, position),
            lambda value: cells.write(c, grid, position, records.contents(c, value), node.slice),
            is_cell=True,
        )
    if isinstance(holder, Number) and holder.kind.target:
        kind, pointer = records.element(c, holder, key)
        return Place(
            lambda: records.read_element(c, kind, pointer),
            lambda value: store(c.code, kind, convert(c.code, value, kind), pointer),
        )
    return Place(lambda: sequences.index(c, owner.get(), key), _item_setter(c, owner, node, key))


def _item_setter(
    c: Compiler, owner: Place, node: ast.Subscript, key: Value
) -> Callable[[Value], None]:
    def assign_item(value: Value) -> None:
        holder = owner.get()
        if not isinstance(holder, Compound) or not (holder.is_list or holder.kind):
            raise RuleError(
                f"{ast.unparse(node.value)} is constant or shared, so its items can't be changed",
                "use a list that this function made itself, as with list(...) or a comprehension, "
                "or a grid or a singleton",
            )
        position, within = sequences.position_in(c, key, constant(len(holder.items)))
        for index, old in enumerate(holder.items):
            here = arithmetic.compare(c.code, "==", position, constant(index))
            new = convert(c.code, value, holder.kind.fields[index].kind) if holder.kind else value
            if here.constant is None:
                new = choose(c.code, arithmetic.binary(c.code, "&", here, within), new, old)
            holder = holder if here.constant == 0 else holder.with_item(index, new)
        owner.set(holder)

    return assign_item
