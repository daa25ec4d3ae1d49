"""Loops over grids: `parallel`, and the ordered `for`."""

import ast
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from tickboard.compiler.checking import copies, flow
from tickboard.compiler.checking.frames import Edge
from tickboard.compiler.checking.generators import Lazy
from tickboard.compiler.emitting import arithmetic
from tickboard.compiler.emitting.conversions import pointer_of
from tickboard.compiler.emitting.values import (
    Closure,
    Compound,
    Method,
    Number,
    Pick,
    Ref,
    Series,
    Static,
    Table,
    Unusable,
    Value,
    constant,
    describe,
    is_constant,
    lift,
)
from tickboard.compiler.errors import RuleError, forbidden
from tickboard.compiler.syntax.assignment import assign
from tickboard.compiler.types.scalars import INT
from tickboard.world import verbs
from tickboard.world.loops import cells
from tickboard.world.loops.dialect import GridRef, RuleCompiler, verb
from tickboard.world.loops.steps import Mode, Offset, Step
from tickboard.world.runtime import walks
from tickboard.world.runtime.compiling import call_native
from tickboard.world.runtime.dialect import layout_of
from tickboard.world.runtime.layouts import Walk

LARGEST_BLOCK = 64

_HEADER = ("grid", "by", "offset")


@verb(verbs.parallel)
def _misplaced(c: RuleCompiler, *arguments: Value, **named: Value) -> Value:
    raise RuleError("parallel is only for a loop's header", "write: for at in parallel(grid)")


def is_parallel(c: RuleCompiler, header: ast.expr) -> bool:
    if not isinstance(header, ast.Call) or not isinstance(header.func, ast.Name | ast.Attribute):
        return False
    root = header.func
    while isinstance(root, ast.Attribute):
        root = root.value  # type: ignore[assignment]
    is_outer = isinstance(root, ast.Name) and not c.frame.owns(root.id)
    return is_outer and c.evaluate(header.func) == Static(verbs.parallel)


def parallel_loop(c: RuleCompiler, node: ast.For) -> None:
    if c.step is not None:
        raise forbidden(
            "a parallel step can't hold another parallel loop",
            "make the inner one ordered: for at in grid",
        )
    if c.frame.caller is not None or not c.may_run_parallel:
        raise forbidden(
            f"a parallel loop can't be in a function or method such as {c.frame.function.__name__}",
            "put it in a system, a view or a handler",
        )
    assert isinstance(node.iter, ast.Call)
    given = dict(zip(_HEADER, node.iter.args, strict=False))
    given |= {keyword.arg or "**": keyword.value for keyword in node.iter.keywords}
    counted = len(given) == len(node.iter.args) + len(node.iter.keywords)
    if "grid" not in given or not counted or not set(given) <= set(_HEADER):
        raise RuleError("parallel's arguments are wrong", "write parallel(grid, by=2, offset=0)")
    grid = c.evaluate(given["grid"])
    if not isinstance(grid, GridRef):
        raise RuleError(
            f"parallel loops over a grid, not over {describe(grid)}",
            "name a grid field, as in parallel(field.cells)",
        )
    c.will_write(grid.owner, f"run a parallel loop over {grid.name}")
    block = _block_size(c, grid, given.get("by"))
    offset = c.evaluate(given["offset"]) if "offset" in given else constant(0)
    start = cells.point(_per_axis(grid, offset, "the offset"))
    step = _steps(c, node, grid, block, Mode.PLAIN)
    small = step.gains_from_small_cells
    step.run(start, _steps(c, node, grid, block, Mode.SMALL_CELLS) if small else None)
    c.effects.parallel_loops.add((node.lineno, node.col_offset))
    c.effects.swept.add((grid.owner.kind, grid.slot.name))


def _per_axis(grid: GridRef, value: Value, what: str) -> list[Number]:
    dimensions = grid.kind.dimensions
    items = value.items if isinstance(value, Compound) else (value,) * dimensions
    parts = [item for item in items if isinstance(item, Number) and not item.kind.is_float]
    if not len(parts) == len(items) == dimensions:
        raise RuleError(
            f"{what} of a loop over a {grid.kind.name} can't be {describe(value)}",
            f"give it an int or an int{dimensions}",
        )
    return parts


def _block_size(c: RuleCompiler, grid: GridRef, node: ast.expr | None) -> Offset:
    if node is None:
        return 1, 1, 1
    sides = [side.constant for side in _per_axis(grid, c.evaluate(node), "the block size")]
    remedy = f"use numbers from 1 to {LARGEST_BLOCK}, or constants from outside the rule"
    if None in sides or any(isinstance(n, ast.Name) and c.frame.owns(n.id) for n in ast.walk(node)):
        raise RuleError("the block size must be a constant, known while compiling", remedy)
    if not all(1 <= side <= LARGEST_BLOCK for side in sides):
        raise RuleError(
            f"a block is 1 to {LARGEST_BLOCK} cells along each axis, not {sides}", remedy
        )
    return (*sides, 1)[:3]


def _position_names(c: RuleCompiler, node: ast.For, grid: GridRef) -> set[str]:
    parts = node.target.elts if isinstance(node.target, ast.Tuple) else [node.target]
    names = [part.id for part in parts if isinstance(part, ast.Name)]
    dimensions = grid.kind.dimensions
    if len(names) != len(parts) or (
        isinstance(node.target, ast.Tuple) and len(names) != dimensions
    ):
        raise RuleError(
            f"the loop gives an int{dimensions}, which doesn't fit {ast.unparse(node.target)}",
            f"write: for at in ..., or for {', '.join('xyz'[:dimensions])} in ...",
        )
    for name in set(names) - {"_"}:
        if name in _live(c) or name in c.frame.fixed:
            raise RuleError(f"the name {name} is already taken", "give the position a new name")
    return set(names)


def _live(c: RuleCompiler) -> set[str]:
    variables = c.frame.variables
    return {n for n in variables if not isinstance(variables[n], Unusable)} - c.frame.spent


def _body(c: RuleCompiler, node: ast.For, names: set[str], at: Value) -> None:
    frame = c.frame
    assign(c, node.target, at)
    fixed = frame.fixed
    frame.fixed = fixed | {
        name: Unusable(
            f"{name} is the loop's position, so it can't be assigned", "copy it to a local"
        )
        for name in names - {"_"}
    }
    try:
        c.execute(node.body)
    finally:
        frame.fixed = fixed


def _early_exits(statements: Iterable[ast.AST], in_loop: bool = False) -> Iterator[ast.stmt]:
    for node in statements:
        if isinstance(node, ast.Return) or (isinstance(node, ast.Break) and not in_loop):
            yield node
        elif isinstance(node, ast.For | ast.While):
            yield from _early_exits(node.body, True)
            yield from _early_exits(node.orelse, in_loop)
        elif not isinstance(node, ast.FunctionDef):
            yield from _early_exits(ast.iter_child_nodes(node), in_loop)


def _steps(c: RuleCompiler, node: ast.For, grid: GridRef, block: Offset, mode: Mode) -> Step:
    """Compile a loop's body as the steps of a parallel loop, in a function of their own."""
    frame, names = c.frame, _position_names(c, node, grid)
    for statement in _early_exits(node.body):
        raise forbidden(
            f"a parallel step can't {type(statement).__name__.lower()}: all steps run at once",
            "end the step with continue; only an ordered loop can stop early",
        ).at(frame.function.__code__.co_filename, statement.lineno)
    step, assigned = Step(c, grid, block, names, mode), flow.assigned_in([node])
    trees = [*node.body, *(v.tree for v in frame.variables.values() if isinstance(v, Closure))]
    used = {n.id for tree in trees for n in ast.walk(tree) if isinstance(n, ast.Name)}
    used |= copies.notes_about(frame.variables, frame.variables).keys()
    outer = c.code, c.walks, c.failures, c.copies, dict(c.variables), frame.fixed, set(frame.spent)
    loops, c.open_loops = c.open_loops, []
    # A step may take over a finished loop's name, but no value passes from step to step in it.
    reused = (frame.spent | {"_"}) & assigned
    kept = {n for n, value in frame.variables.items() if not isinstance(value, Unusable)}
    frame.fixed = frame.fixed | {name: _outer_variable(name) for name in kept - reused - names}
    c.code, c.walks, c.failures, c.copies, c.step = step.code, [], [], 1, step
    try:
        known = frame.variables.items()
        frame.variables.become({n: _captured(step, n, value) for n, value in known if n in used})
        frame.variables.update({name: _outer_variable(name) for name in reused & kept})
        with step.each_block() as at:
            flow.one_pass(c, lambda: _body(c, node, names, cells.position(at)))
            if not c.reachable and not c.failures:
                raise RuleError("the step never ends", "give its inner loop a way to end")
            if not c.reachable:
                c.code.block = c.code.new_block()
        finish(c, "ret void")
    finally:
        c.code, c.walks, c.failures, c.copies, c.variables, frame.fixed, frame.spent = outer
        c.step, c.reachable, c.open_loops = None, True, loops
    frame.spent -= (gone := assigned - (_live(c) - names))
    frame.variables.become({n: value for n, value in frame.variables.items() if n not in gone})
    return step


def _outer_variable(name: str) -> Unusable:
    return Unusable(
        f"a parallel step can't change {name}, a variable from outside the loop",
        "use a variable of the step's own, or add things up in an ordered loop: for at in grid",
    )


def _captured(step: Step, name: str, value: Value) -> Value:
    def travels(part: Value) -> bool:
        if isinstance(part, Compound):
            return all(map(travels, part.items))
        if isinstance(part, Closure):
            return part.frame.caller is None and all(is_constant(v) for _, v in part.defaults)
        if isinstance(part, Series):
            return all(is_constant(v) and travels(v) for v in (part.length, *part.source))
        return not (
            isinstance(part, Method | Pick | Ref | Lazy) or (isinstance(part, Table) and part.start)
        )

    if not travels(value):
        return Unusable(f"{name} can't be carried into a parallel step", "work it out in the step")
    return step.capture(name, lambda: value)


def finish(c: RuleCompiler, instruction: str) -> None:
    """End the function that is being written."""
    for walk in c.walks:
        call_native(c, walks.end_walk, walk)
    c.code.block.end = instruction


def ordered_loop(c: RuleCompiler, node: ast.For, grid: GridRef) -> list[Edge]:
    """Run in parallel if the order can't show, and else in order. Gives the paths that break."""
    if c.step is None and grid.owner.writable:
        undo = _checkpoint(c)
        with suppress(RuleError):  # a real fault will show again below
            step = _steps(c, node, grid, (1, 1, 1), Mode.ON_TRIAL)
            if step.writes:
                c.will_write(grid.owner, f"write to {grid.name}")
                step.run(lift((0, 0, 0)))
                c.effects.parallel_loops.add((node.lineno, node.col_offset))
                c.effects.swept.add((grid.owner.kind, grid.slot.name))
                return []
        undo()
    names = _position_names(c, node, grid)
    return in_order(c, grid, flow.assigned_in([node]), lambda at: _body(c, node, names, at))


def _checkpoint(c: RuleCompiler) -> Callable[[], None]:
    """A function that takes back all the code that has been written since."""
    code, block, variables = c.code, c.code.block, dict(c.variables)
    blocks, lines, allocations = len(code.blocks), len(block.lines), c.allocations

    def undo() -> None:
        code.drop_from(blocks)
        del block.lines[lines:]
        code.block, c.variables, c.reachable = block, variables, True
        c.allocations = allocations

    return undo


def in_order(
    c: RuleCompiler, grid: GridRef, changing: Iterable[str], body: Callable[[Value], None]
) -> list[Edge]:
    """Run `body` at each cell, by z, then y, then x. Gives the paths that break."""
    if c.step is not None:
        c.step.refuse_on_trial()
    size = layout_of(Walk).size
    c.walks.append(walk := c.code.reserve(size))
    c.code.entry.lines.append(f"store [{size} x i8] zeroinitializer, ptr {walk}")
    call_native(c, walks.begin_walk, walk, cells.directory_of(c, grid))
    # A body that doesn't write the grid can read its own cell straight from the row.
    undo, writes = _checkpoint(c), len(c.grid_writes)
    breaks = _spans(c, grid, walk, list(changing), body, from_rows=True)
    if grid.key not in c.grid_writes[writes:]:
        return breaks
    undo()
    return _spans(c, grid, walk, list(changing), body, from_rows=False)


def _spans(
    c: RuleCompiler,
    grid: GridRef,
    walk: str,
    changing: list[str],
    body: Callable[[Value], None],
    from_rows: bool,
) -> list[Edge]:
    code, kind = c.code, grid.kind

    def span() -> None:
        x, *rest = (arithmetic.cast(code, n, INT) for n in cells.get(c, Walk, walk, "at"))
        (length,), (row,) = (cells.get(c, Walk, walk, name) for name in ("length", "cells"))

        def visit(index: Number) -> None:
            at = (arithmetic.binary(code, "+", x, index), *rest)[: kind.dimensions]
            offset = code.value(f"mul nsw i64 {arithmetic.wide(code, index)}, {kind.cell.size}")
            outer_rows = c.rows
            if from_rows:
                c.rows = c.rows | {grid.key: (at, code.offset(pointer_of(code, row), offset))}
            try:
                body(cells.position(at))
            finally:
                c.rows = outer_rows

        length = arithmetic.cast(code, arithmetic.bounded(code, length, 1, kind.shape[0]), INT)
        c.frame.loops[-1].breaks += flow.count_up(c, length, changing, visit)

    def more() -> Number:
        return call_native(c, walks.next_span, walk, cells.directory_of(c, grid))

    return flow.repeat(c, changing, more, span)
