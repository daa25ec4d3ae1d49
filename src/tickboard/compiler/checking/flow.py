"""Branches and loops. Variables are values, not memory, so intervals follow each path."""

import ast
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from tickboard.compiler.checking import copies
from tickboard.compiler.checking.context import Compiler, Edge, Exits
from tickboard.compiler.emitting import arithmetic
from tickboard.compiler.emitting.arithmetic import cast, common_kind, held_as, operand_like
from tickboard.compiler.emitting.ir import Block
from tickboard.compiler.emitting.shapes import alike, shaped_like, unified
from tickboard.compiler.emitting.values import (
    FLOAT_LITERAL,
    INT_LITERAL,
    Anchor,
    Compound,
    Number,
    Pick,
    Static,
    Table,
    Unusable,
    Value,
    constant,
    describe,
    home_of,
    map_numbers,
    numbers_in,
    unknown,
)
from tickboard.compiler.errors import RuleError
from tickboard.compiler.types.scalars import FLOAT

RESULT = "#result"

_MOST_GROWTHS = 3


def leave(c: Compiler) -> list[Edge]:
    """End the current path, to be joined with others later."""
    edges = [Edge(c.code.block, dict(c.frame.variables))] if c.reachable else []
    c.reachable = False
    return edges


def split(c: Compiler, condition: Number) -> list[Edge]:
    """Carry on where a condition holds, and give the path on which it doesn't."""
    if condition.constant is not None:
        return [] if condition.constant else leave(c)
    c.code.block, otherwise = c.code.fork(condition.text)
    return [Edge(otherwise, dict(c.frame.variables))]


def join(c: Compiler, edges: Sequence[Edge]) -> None:
    """Carry on where all these paths meet."""
    c.reachable = bool(edges)
    if len(edges) == 1:
        c.code.block, c.frame.variables = edges[0].block, dict(edges[0].variables)
    elif edges:
        c.code.block = c.code.new_block()
        for edge in edges:
            edge.block.end = f"br label {c.code.block.label}"
        names = dict.fromkeys(name for edge in edges for name in edge.variables)
        c.frame.variables = {name: _joined_variable(c, name, edges) for name in names}


def _joined_variable(c: Compiler, name: str, edges: Sequence[Edge]) -> Value:
    if any(name not in edge.variables for edge in edges):
        return Unusable(f"{name} may have no value here", f"give {name} a value on every path")
    values = unified([edge.variables[name] for edge in edges])
    mismatch = _mismatch(name, values)
    return _joined(c, values, edges) if mismatch is None else _picked(c, values, edges) or mismatch


def _picked(c: Compiler, values: list[Value], edges: Sequence[Edge]) -> Value | None:
    """Whichever of some constants its path gave, as in `SURVIVE if alive else BIRTH`."""
    options: list[Value] = []

    def numbered(value: Value) -> Number:
        if isinstance(value, Pick):
            return arithmetic.select(c.code, value.condition, *map(numbered, (value.yes, value.no)))
        options.append(value)
        return constant(len(options) - 1)

    numbers = []
    for value, edge in zip(values, edges, strict=True):
        with c.code.inside(edge.block):
            numbers.append(numbered(value))
    if not all(isinstance(o, Static) or (isinstance(o, Table) and not o.start) for o in options):
        return None
    chosen, found = _phi(c, numbers, edges), options[0]
    for number, option in enumerate(options[1:], 1):
        found = Pick(arithmetic.compare(c.code, "==", chosen, constant(number)), option, found)
    return found


def _mismatch(name: str, values: list[Value]) -> Unusable | None:
    if alike(values):
        return None
    for value in values:
        if isinstance(value, Unusable):
            return value
    subject = "the result" if name.startswith("#") else name
    found = " or ".join(dict.fromkeys(map(describe, values)))
    return Unusable(f"{subject} may be {found}, by the path taken", "give it one type on all paths")


def _joined(c: Compiler, values: list[Value], edges: Sequence[Edge]) -> Value:
    first = values[0]
    if all(value is first for value in values):
        return first
    if isinstance(first, Compound):
        compounds = [value for value in values if isinstance(value, Compound)]
        columns = zip(*(compound.items for compound in compounds), strict=True)
        return shaped_like(compounds, [_joined(c, list(column), edges) for column in columns])
    numbers = [value for value in values if isinstance(value, Number)]
    return _phi(c, numbers, edges) if numbers else first


def _phi(c: Compiler, numbers: list[Number], edges: Sequence[Edge]) -> Number:
    code, kind, first = c.code, common_kind(numbers), numbers[0]
    if first.constant is not None and all(
        repr(n.constant) == repr(first.constant) for n in numbers
    ):
        return cast(code, first, kind)
    converted = []
    for number, edge in zip(numbers, edges, strict=True):
        with code.inside(edge.block):
            converted.append(cast(code, number, kind))
    result, sources = arithmetic.hull(kind, converted), []
    for number, edge in zip(converted, edges, strict=True):
        with code.inside(edge.block):
            sources.append(f"[{operand_like(code, number, result)}, {edge.block.label}]")
    result = replace(result, text=code.value(f"phi {held_as(result)} {', '.join(sources)}"))
    anchors = [number.anchor for number in converted if number.anchor]
    if len(anchors) == len(numbers) and len({anchor.axis for anchor in anchors}) == 1:
        delta = _phi(c, [anchor.delta for anchor in anchors], edges)
        return replace(result, anchor=Anchor(anchors[0].axis, delta))
    return result


def either(
    c: Compiler, condition: Number, yes: Callable[[], Value], no: Callable[[], Value]
) -> Value:
    """The value of one of two pieces of code, of which only that one runs."""
    if condition.constant is not None:
        return yes() if condition.constant else no()
    name, otherwise = c.hidden_name(), split(c, condition)
    value = yes()
    c.frame.variables[name] = value
    done = leave(c)
    join(c, otherwise)
    value = no()
    c.frame.variables[name] = value
    join(c, done + leave(c))
    return usable(c.frame.variables.pop(name))


def usable(value: Value) -> Value:
    if isinstance(value, Unusable):
        raise RuleError(value.reason, value.remedy)
    return value


def settled(c: Compiler, value: Value) -> Value:
    """A value with its literals given the types that variables have."""

    def settle(number: Number) -> Number:
        if number.kind is INT_LITERAL:
            return constant(number.constant, home_of(number, c.usual_int))
        # It is rounded where it is used, so that with a float64 it keeps every digit.
        return constant(number.constant, FLOAT) if number.kind is FLOAT_LITERAL else number

    return map_numbers(settle, value)


def rebound_in(nodes: Iterable[ast.AST]) -> set[str]:
    """The variables that code assigns whole."""
    names = (inner for outer in nodes for inner in ast.walk(outer) if isinstance(inner, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def assigned_in(nodes: Iterable[ast.AST]) -> set[str]:
    """The variables that code assigns, whole or in part."""
    names = set()
    for node in (inner for outer in nodes for inner in ast.walk(outer)):
        if isinstance(getattr(node, "ctx", None), ast.Store) and (root := copies.root_of(node)):
            names.add(root.id)
    return names


def one_pass(c: Compiler, body: Callable[[], None]) -> list[Edge]:
    """Compile a loop's body once, up to where `continue` leads. Gives the paths that break."""
    c.frame.loops.append(exits := Exits())
    try:
        body()
    finally:
        c.frame.loops.pop()
    join(c, exits.continues + leave(c))
    return exits.breaks


def repeat(
    c: Compiler,
    changing: Iterable[str],
    test: Callable[[], Number],
    body: Callable[[], None],
    advance: Callable[[], None] = lambda: None,
    metadata: str = "",
) -> list[Edge]:
    """`while test(): body(); advance()`. Gives the paths that break, for the caller to join.

    `changing` is a guess at the variables that the body changes. If more do, or one widens its
    type, the body is compiled again.
    """
    code, frame = c.code, c.frame
    finished = split(c, test())
    if not c.reachable:
        join(c, finished)
        return []
    before, entering = code.block, dict(frame.variables)
    models = {name: settled(c, entering[name]) for name in sorted(changing) if name in entering}
    blocks, returns, growths = len(code.blocks), len(frame.returns), Counter[str]()
    while True:
        header = code.new_block()
        code.jump(header)
        carried = {name: _fresh(c, model) for name, model in models.items()}
        frame.variables, c.reachable = entering | carried, True
        code.jump(code.new_block())
        breaks, last = one_pass(c, body), []
        if c.reachable:
            advance()
            last = split(c, test())
        if not c.reachable or not _widen(c, models, entering, carried, growths):
            break
        del code.blocks[blocks:], frame.returns[returns:]
        code.block = before
    edges = [Edge(before, entering), *leave(c)]
    for edge in edges[1:]:
        edge.block.end = f"br label {header.label}{metadata}"
    for name, value in carried.items():
        if not isinstance(value, Unusable):
            header.lines += _carry(c, value, [(e.block, e.variables[name]) for e in edges])
    join(c, finished + last)
    return breaks


def _fresh(c: Compiler, model: Value) -> Value:
    return map_numbers(lambda number: unknown(number.kind, c.code.new_name()), model)


def _widen(
    c: Compiler,
    models: dict[str, Value],
    entering: dict[str, Value],
    carried: dict[str, Value],
    growths: Counter[str],
) -> bool:
    """Make the models cover what the variables are after a pass. Tells if any had to change."""
    notes = copies.notes_about(c.frame.variables, entering)
    wider = {name: note for name, note in notes.items() if name not in entering | carried}
    for name, start in (entering | carried).items():
        end = c.frame.variables.get(name, start)
        if end is start or isinstance(start, Unusable):
            continue
        ends = unified([entering[name], start, end])
        model = _mismatch(name, ends) or _cover(settled(c, ends[0]), *ends[1:])
        if name not in models or _types(model) != _types(start):
            wider[name] = model
            growths[name] += len([*numbers_in(model)]) > len([*numbers_in(start)])
        if growths[name] > _MOST_GROWTHS:
            raise RuleError(
                "a list keeps growing in this loop, so its greatest length is not known",
                "append in a loop of constant length, or start with room to spare, as in [0] * 64",
            )
    models |= wider
    return bool(wider)


def _cover(*values: Value) -> Value:
    if numbers := [value for value in values if isinstance(value, Number)]:
        return unknown(common_kind(numbers), "")
    if compounds := [value for value in values if isinstance(value, Compound)]:
        return shaped_like(compounds, list(map(_cover, *(c.items for c in compounds))))
    return values[0]


def _types(value: Value) -> object:
    if isinstance(value, Compound):
        return value.kind, value.is_list, [_types(item) for item in value.items]
    return value.kind if isinstance(value, Number) else type(value)


def _carry(c: Compiler, carried: Value, sources: list[tuple[Block, Value]]) -> list[str]:
    """The phi instructions that give a variable its value at the start of each pass."""
    lines = []
    columns = zip(*(numbers_in(unified([carried, v])[1]) for _, v in sources), strict=False)
    for model, column in zip(numbers_in(carried), columns, strict=False):
        incoming = []
        for (block, _), number in zip(sources, column, strict=True):
            with c.code.inside(block):
                text = operand_like(c.code, cast(c.code, number, model.kind), model)
            incoming.append(f"[{text}, {block.label}]")
        lines.append(f"{model.text} = phi {held_as(model)} {', '.join(incoming)}")
    return lines


def count_up(
    c: Compiler,
    length: Number,
    changing: Iterable[str],
    body: Callable[[Number], None],
    metadata: str = "",
) -> list[Edge]:
    """Run `body` for each index below `length`. Gives the paths that break."""
    name = c.hidden_name()
    c.frame.variables[name] = constant(0, arithmetic.promoted(length, constant(0, c.usual_int)))

    def index() -> Number:
        found = c.frame.variables[name]
        assert isinstance(found, Number)
        return found

    def advance() -> None:
        c.frame.variables[name] = arithmetic.binary(c.code, "+", index(), constant(1))

    def run() -> None:
        # Kept at its full width, so that LLVM still sees a plain counter.
        body(replace(index(), low=0, high=max(0, length.high - 1)))

    def test() -> Number:
        return arithmetic.compare(c.code, "<", index(), length)

    breaks = repeat(c, [name, *changing], test, run, advance, metadata)
    for variables in (c.frame.variables, *(edge.variables for edge in breaks)):
        variables.pop(name, None)
    return breaks
