"""Functions that are compiled once and called: those that call themselves, and large ones."""

import itertools
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import partial

from tickboard.compiler.checking import flow, helpers, objects, passes
from tickboard.compiler.checking.context import Compiler
from tickboard.compiler.checking.frames import Frame, Slot, is_ours
from tickboard.compiler.checking.helpers import Call
from tickboard.compiler.checking.models import conform, cover, list_of, signature, storable
from tickboard.compiler.emitting import arithmetic, heap
from tickboard.compiler.emitting.conversions import held_as, number, operand_of
from tickboard.compiler.emitting.heap import HEAP, Header
from tickboard.compiler.emitting.ir import Function
from tickboard.compiler.emitting.values import (
    NONE,
    UNSET,
    Closure,
    Compound,
    Method,
    Number,
    Ref,
    Series,
    Shape,
    Static,
    Unusable,
    Value,
    atoms_in,
    constant,
    describe,
    is_constant,
    like,
    map_atoms,
    unknown,
)
from tickboard.compiler.errors import RuleError
from tickboard.compiler.faults import PLACE_SHIFT
from tickboard.compiler.prelude import equivalents
from tickboard.compiler.reading.names import free_names, is_generator, outer_names
from tickboard.compiler.reading.source import Definition, definition_of
from tickboard.compiler.seam import Special
from tickboard.compiler.types.scalars import BOOL, INT

MOST_STACK_BYTES = 900_000
_DEEPEST_RECURSION = 1000
_MOST_MERGED, _MOST_IN_ALL = 500, 4000
"""In instructions: the largest function that is merged into a caller, and how much one takes."""

Inputs = dict[Hashable, Value]
"""A call's parameters by name, and the outer variables that it reads by function and name."""


@dataclass(eq=False)
class Instance:
    """A function, for arguments of certain types."""

    name: str
    statics: Hashable
    asked: Inputs
    inputs: Inputs
    """Those that were asked for, widened by the calls that it makes of itself."""
    result: Value | None = None
    """None if it has not been seen to return."""
    is_recursive: bool = False
    allocates: bool = False
    size: int = 0
    accesses: list[tuple[Shape, bool]] = field(default_factory=list)


def can_travel(value: Value) -> bool:
    """Whether a value can go to another function, or come back from one."""
    match value:
        case Compound():
            return all(map(can_travel, value.items))
        case Method():
            return can_travel(value.receiver) and not any(atoms_in(value.receiver))
        case Closure():
            return all(can_travel(v) and is_constant(v) for _, v in value.defaults)
        case Special():
            return value.is_fixed
    return isinstance(value, Number | Ref | Static | Unusable)


def outer_slots(call: Call) -> dict[Hashable, Slot]:
    """The variables of enclosing calls that a call may use, through any closure."""
    found: dict[Hashable, Slot] = {}

    def enter(tree: Definition, enclosing: Frame) -> None:
        for name in free_names(tree):
            home = enclosing.home_of(name)
            if home.owns(name) and (home.tree, name) not in found:
                found[home.tree, name] = home, name
                look_at(home.variables.get(name, UNSET))

    def look_at(value: Value) -> None:
        if isinstance(value, Closure):
            enter(value.tree, value.frame)
        for item in value.items if isinstance(value, Compound) else ():
            look_at(item)

    if call.enclosing is not None:
        enter(definition_of(call.function), call.enclosing)
    look_at(Compound(None, tuple(call.variables.values())))
    return found


def inputs_of(call: Call) -> Inputs:
    outer = {k: home.variables.get(n, UNSET) for k, (home, n) in outer_slots(call).items()}
    return {**call.variables, **outer}  # type: ignore[dict-item]


def call_apart(c: Compiler, call: Call) -> Value:
    tree, given, slots = definition_of(call.function), inputs_of(call), outer_slots(call)
    changed = [key for key, (home, name) in slots.items() if name in outer_names(home.tree)]
    instance = _instance(c, call, given, changed)
    if instance not in c.written:
        c.written[instance] = True
        _write(c, call, instance, slots, changed)
    code, passed = c.code, [f"ptr {pointer}" for pointer in (HEAP, *c.ambient)]
    passed.append(f"i64 {code.value(f'add i64 {c.depth}, {int(tree in c.findings.recursive)}')}")
    for key, model in instance.inputs.items():
        passed += _operands(c, conform(c, given[key], model), model)
    outputs = _outputs(instance, changed)
    held, fields = _held_together(outputs), itertools.count()
    is_small = instance.size < _MOST_MERGED and code.merged + code.names < _MOST_IN_ALL
    merges = is_small and not (code.is_cold or instance.is_recursive or is_ours(call.function))
    code.merged += merges * instance.size
    hint = " alwaysinline" if merges else ""
    returned = code.value(f"call {held} @{instance.name}({', '.join(passed)}){hint}")

    def take(model: Number | Ref) -> Number | Ref:
        return like(model, code.value(f"extractvalue {held} {returned}, {next(fields)}"))

    _pass_on_failure(c, number(take(constant(0, INT)), "a failure"))
    c.allocations, c.repeats = c.allocations + instance.allocates, c.repeats + 1
    c.accesses += instance.accesses
    if instance.result is None:
        c.end_path()
    result, *others = (map_atoms(take, output) for output in outputs)
    c.variables |= {slots[key]: value for key, value in zip(changed, others, strict=True)}
    return result


def _instance(c: Compiler, call: Call, given: Inputs, changed: list[Hashable]) -> Instance:
    tree = definition_of(call.function)
    known: list[Instance] = c.findings.instances.setdefault(tree, [])
    statics, is_recursive = call._replace(variables=given).statics, tree in c.findings.recursive  # type: ignore[arg-type]
    is_special = is_ours(call.function)  # its constants often decide types
    wanted = {
        key: _model(c, value, (c.site, key), is_recursive or key in changed, is_special)
        for key, value in given.items()
    }
    for instance in known:
        if instance in c.under_way and instance.statics == statics:
            for key, model in wanted.items():
                _widen_input(c, instance, key, model)
            return instance
    for instance in known:
        is_alike = (instance.statics, instance.is_recursive) == (statics, is_recursive)
        if is_alike and _types(instance.asked) == _types(wanted):
            return instance
    count = sum(map(len, c.findings.instances.values()))
    known.append(Instance(f"function{count}", statics, wanted, dict(wanted), None, is_recursive))
    return known[-1]


def _model(
    c: Compiler, value: Value, site: Hashable, may_widen: bool = True, keeps_constants: bool = False
) -> Value:
    """Unless other values must fit it too, a list can stay in registers, and text a constant."""
    if isinstance(value, Compound) and not (value.identities and may_widen):
        parts = enumerate(value.items)
        items = (_model(c, part, (site, at), may_widen, keeps_constants) for at, part in parts)
        return replace(value, items=tuple(items))
    if isinstance(value, Number) and value.constant is not None and keeps_constants:
        return value
    if isinstance(value, Static) and not may_widen:
        return value
    if isinstance(value, Number | Ref | Compound | Series | Static):
        return storable(c, value, site)
    if not can_travel(value):
        raise RuleError(
            f"a function that calls itself can't take or give {describe(value)}",
            "pass numbers, tuples, lists and objects",
        )
    return value


def _types(inputs: Inputs) -> list[object]:
    constants = [repr(atom.constant) for value in inputs.values() for atom in atoms_in(value)]
    return [*inputs, *map(signature, inputs.values()), *constants]


def _widened(c: Compiler, known: Value | None, new: Value, site: Hashable) -> Value:
    if known is not None and not isinstance(known, Number | Ref | Compound | Static):
        return known
    model = cover(c, [known, new], site) if known else new
    c.findings.is_stale |= known is None or signature(model) != signature(known)
    return model


def _widen_input(c: Compiler, instance: Instance, key: Hashable, model: Value) -> None:
    instance.inputs[key] = _widened(c, instance.inputs[key], model, (instance, key))


def _outputs(instance: Instance, changed: list[Hashable]) -> list[Value]:
    return [instance.result or NONE, *(instance.inputs[key] for key in changed)]


def _held(model: Number | Ref) -> str:
    return held_as(like(model, ""))


def _held_together(outputs: list[Value]) -> str:
    return f"{{{', '.join(['i32', *(_held(a) for v in outputs for a in atoms_in(v))])}}}"


def _operands(c: Compiler, value: Value, model: Value) -> list[str]:
    pairs = zip(atoms_in(value), atoms_in(model), strict=False)
    return [f"{_held(m)} {operand_of(c.code, atom, like(m, ''))}" for atom, m in pairs]


def _pass_on_failure(c: Compiler, status: Number) -> None:
    """A helper of ours can't tell the user's line, so its caller adds that."""
    code, binary, compare = c.code, arithmetic.binary, arithmetic.compare
    failing = code.branch_off(compare(code, "==", status, constant(0)).text)
    with code.inside(failing):
        is_placed = compare(code, ">=", status, constant(1 << PLACE_SHIFT))
        placed = binary(code, "|", status, constant(c.place() << PLACE_SHIFT, INT))
        c.failures.append((failing, arithmetic.select(code, is_placed, status, placed)))


def _write(
    c: Compiler,
    call: Call,
    instance: Instance,
    slots: dict[Hashable, Slot],
    changed: list[Hashable],
) -> None:
    given, accesses, allocations = inputs_of(call), len(c.accesses), c.allocations
    code = c.module.functions[instance.name] = Function(c.module, "")
    parameters = [*(f"ptr {pointer}" for pointer in (HEAP, *c.ambient)), "i64 %depth"]

    def receive(model: Number | Ref) -> Value:
        parameters.append(f"{_held(model)} {(name := code.new_name())}")
        return like(model, name) if model.constant is None else model

    values = {k: map_atoms(receive, _refilled(m, given[k])) for k, m in instance.inputs.items()}
    c.under_way.append(instance)
    try:
        with c.apart():
            c.begin(code, equivalents.call, instance)  # type: ignore[arg-type]
            c.depth, c.variables = "%depth", {slot: values[key] for key, slot in slots.items()}
            own = call._replace(variables={name: values[name] for name in call.variables})
            result = flow.attempt(c, partial(_body, c, own), NONE)
            flow.attempt(c, partial(_give, c, instance, result, slots, changed), None)
            held = _held_together(_outputs(instance, changed))
            if status := c.gather_failures():
                _return(code, held, [f"i32 {status.text}"])
    finally:
        c.under_way.pop()
    code.header = f"define internal {held} @{instance.name}({', '.join(parameters)})"
    instance.size = code.names + code.merged
    c.findings.is_stale |= instance.is_recursive and instance.allocates < (
        c.allocations > allocations
    )
    instance.allocates |= c.allocations > allocations
    instance.accesses = list(dict.fromkeys(c.accesses[accesses:]))


def _refilled(model: Value, given: Value) -> Value:
    """A model, with the closures and the lists of this call in place of an earlier one's."""
    if isinstance(model, Compound) and isinstance(given, Compound) and model.kind is given.kind:
        return replace(given, items=tuple(map(_refilled, model.items, given.items)))
    return given if isinstance(model, Closure | Method | Special) else model


def _body(c: Compiler, call: Call) -> Value:
    tree, code = definition_of(call.function), c.code
    if tree in c.findings.recursive:
        here = code.call("ptr", "llvm.stacksave.p0")
        used = heap.distance(code, here, heap.read(code, "stack", "ptr"))
        limits = (used, MOST_STACK_BYTES), (c.depth, _DEEPEST_RECURSION)
        for amount, most in limits:
            fits = unknown(BOOL, code.value(f"icmp slt i64 {amount}, {most}"))
            c.require(fits, RecursionError, "maximum recursion depth exceeded")
        passes.listen_at_times(c, code.offset(HEAP, Header.calls.offset))
    if not is_generator(tree):
        frame = helpers.run(c, call)
        return frame.variables[flow.RESULT] if c.reachable else NONE
    items = list_of(c, c.findings.shape(c.site, list), (), objects.FIRST_ROOM)
    helpers.run(c, call, partial(objects.append, c, items))
    return items


def _give(
    c: Compiler,
    instance: Instance,
    result: Value,
    slots: dict[Hashable, Slot],
    changed: list[Hashable],
) -> None:
    ends = [flow.usable(result), *(c.variables.get(slots[key], UNSET) for key in changed)]
    model = _model(c, ends[0], instance, instance.is_recursive)
    if instance.is_recursive:
        model = _widened(c, instance.result, model, instance)
    instance.result = model
    for key, end in zip(changed, ends[1:], strict=True):
        _widen_input(c, instance, key, _model(c, end, (instance, key)))
    outputs, operands = _outputs(instance, changed), ["i32 0"]
    for end, model in zip(ends, outputs, strict=True):
        operands += _operands(c, conform(c, end, model), model)
    passes.gather_pins(c.code)
    _return(c.code, _held_together(outputs), operands)


def _return(code: Function, held: str, operands: list[str]) -> None:
    together = "undef"
    for index, part in enumerate(operands):
        together = code.value(f"insertvalue {held} {together}, {part}, {index}")
    code.block.end = f"ret {held} {together}"
