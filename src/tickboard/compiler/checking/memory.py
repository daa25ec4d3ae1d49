"""Lists and objects in the heap: making them, and reading and writing their bytes."""

import itertools

from tickboard.compiler.checking import checked
from tickboard.compiler.checking.context import Compiler
from tickboard.compiler.emitting import heap
from tickboard.compiler.emitting.arithmetic import compare, float_operand, operand, wide
from tickboard.compiler.emitting.conversions import stored_as
from tickboard.compiler.emitting.heap import (
    CONSTANT,
    HEAP,
    HEAP_BYTES,
    LIST_HEAD_BYTES,
    LONGEST_LIST,
    OBJECT_HEAD_BYTES,
    ListHead,
)
from tickboard.compiler.emitting.values import (
    ITEM,
    Number,
    Ref,
    Shape,
    Value,
    atoms_in,
    constant,
    describe,
    like,
    map_atoms,
    unknown,
)
from tickboard.compiler.errors import RuleError, forbidden
from tickboard.compiler.types.scalars import BOOL, INT, INT64

_NO_ROOM = f"the lists and objects of one call may take {HEAP_BYTES >> 20} MiB, and these need more"
_POINTER_BYTES = 8


def size_of(model: Value | None) -> int:
    atoms = atoms_in(model) if model else ()
    return sum(_POINTER_BYTES if isinstance(atom, Ref) else atom.kind.size for atom in atoms)


def holds_refs(model: Value) -> bool:
    return any(isinstance(atom, Ref) for atom in atoms_in(model))


def item_bytes(c: Compiler, shape: Shape) -> str:
    """A list may be made before anything says what its items are."""
    return c.module.late(lambda: size_of(shape.root.parts.get(ITEM)))


def _zone(c: Compiler, shape: Shape, part: str) -> str:
    name = part.encode("ascii", "replace").decode()
    return c.module.late(lambda: c.module.zone(f"{shape.root.number}.{name}"))


def round_up(size: int) -> int:
    return -(-size // 8) * 8


def object_bytes(shape: Shape) -> int:
    return round_up(OBJECT_HEAD_BYTES + sum(map(size_of, shape.parts.values())))


def check_heap(c: Compiler) -> None:
    if not c.has_heap:
        raise RuleError("here a list can't grow, be shared or be long", c.advice.do_without_heap)


def allocate(c: Compiler, size: str) -> str:
    check_heap(c)
    c.allocations += 1
    pointer, fits = heap.take(c.code, size)
    c.require(unknown(BOOL, fits), MemoryError, _NO_ROOM)
    return pointer


def _head(c: Compiler, ref: Ref, name: str) -> str:
    """The pointer to a part of a list's head or of an object's, with its zone."""
    at = c.code.offset(ref.text, getattr(ListHead, name).offset)
    return f"ptr {at}, align 4{_zone(c, ref.shape, f'#{name}')}"


def origin_of(c: Compiler, ref: Ref) -> Number:
    return unknown(INT, c.code.value(f"load i32, {_head(c, ref, 'origin')}"))


def set_origin(c: Compiler, ref: Ref, origin: Number | None = None) -> None:
    """Note the line that made it, or that made it grow, for errors that show only later."""
    text = operand(c.code, origin or constant(c.place() + 1), INT.bits)
    c.code.do(f"store i32 {text}, {_head(c, ref, 'origin')}")


def blank_object(c: Compiler, shape: Shape) -> Ref:
    c.findings.relied_on.add(shape)
    ref = Ref(shape, allocate(c, str(object_bytes(shape))))
    set_origin(c, ref)
    return ref


def empty_list(c: Compiler, shape: Shape, room: Number) -> Ref:
    code = c.code
    c.require(checked.between(code, room, 0, LONGEST_LIST), MemoryError, _NO_ROOM)
    size = heap.padded(code, code.value(f"mul i64 {wide(code, room)}, {item_bytes(c, shape)}"))
    ref = Ref(shape, allocate(c, code.value(f"add i64 {size}, {LIST_HEAD_BYTES}")))
    set_origin(c, ref)
    code.do(f"store i32 {operand(code, room, INT.bits)}, {_head(c, ref, 'room')}")
    set_items(c, ref, code.offset(ref.text, LIST_HEAD_BYTES))
    set_length(c, ref, constant(0))
    return ref


def length_of(c: Compiler, ref: Ref) -> Number:
    if ref.constant is not None:
        return constant(len(ref.constant), c.usual_int)
    c.accesses.append((ref.shape, False))
    bounds = c.module.note("range", f"i64 0, i64 {LONGEST_LIST * 4}")
    text = c.code.value(f"load i64, {_head(c, ref, 'length')}{bounds}")
    return Number(c.usual_int, text, 0, LONGEST_LIST * 2 + 8, INT64.bits)


def set_length(c: Compiler, ref: Ref, length: Number) -> None:
    c.code.do(f"store i64 {wide(c.code, length)}, {_head(c, ref, 'length')}")


def items_pointer(c: Compiler, ref: Ref) -> str:
    return c.code.value(f"load ptr, {_head(c, ref, 'items')}")


def set_items(c: Compiler, ref: Ref, pointer: str) -> None:
    c.code.do(f"store ptr {pointer}, {_head(c, ref, 'items')}")


def make_room(c: Compiler, ref: Ref, needed: Number) -> None:
    code = c.code
    room = Number(INT, code.value(f"load i32, {_head(c, ref, 'room')}"), 0, INT.high, INT.bits)
    growing = code.branch_off(compare(code, "<=", needed, room).text)
    after, code.block = code.block, growing
    sizes = f"i64 {wide(code, needed)}, i64 {item_bytes(c, ref.shape)}"
    grown = code.value(f"call i1 {heap.grower(c.module)}(ptr {HEAP}, ptr {ref.text}, {sizes})")
    c.require(unknown(BOOL, grown), MemoryError, _NO_ROOM)
    set_origin(c, ref)
    code.jump(after)


def will_change(c: Compiler, ref: Ref) -> None:
    if ref.constant is not None:
        raise forbidden(
            f"{describe(ref)} from outside the rule is changed, which no snapshot would hold",
            f"change a copy of it, or {c.advice.keep_state}",
        )
    c.accesses.append((ref.shape, True))
    ref.shape.is_changed = True
    if ref.shape.has_constants:
        is_own = compare(c.code, "!=", origin_of(c, ref), constant(CONSTANT))
        c.require(
            is_own, TypeError, "this is a constant from outside the rule; change a copy of it"
        )


def pointer_to(c: Compiler, ref: Ref, part: str, index: Number | None = None) -> str:
    code, parts = c.code, ref.shape.parts
    c.findings.relied_on.add(ref.shape)
    if index is not None:
        item = f"[{size_of(parts.get(ITEM))} x i8]"
        items = items_pointer(c, ref)
        return code.value(f"getelementptr inbounds {item}, ptr {items}, i64 {wide(code, index)}")
    before = itertools.takewhile(part.__ne__, parts)
    return code.offset(ref.text, OBJECT_HEAD_BYTES + sum(size_of(parts[name]) for name in before))


def read(c: Compiler, ref: Ref, part: str, index: Number | None = None) -> Value:
    """A field, or an item that is known to be there."""
    if part not in ref.shape.parts:  # nothing is ever stored there, so this never runs
        c.findings.relied_on.add(ref.shape)
        c.end_path()
    c.accesses.append((ref.shape, False))
    code, start, offset = c.code, pointer_to(c, ref, part, index), 0

    def read_atom(model: Number | Ref) -> Value:
        nonlocal offset
        held = "ptr" if isinstance(model, Ref) else stored_as(model.kind)
        at, zone = code.offset(start, offset), _zone(c, ref.shape, part)
        text = code.value(f"load {held}, ptr {at}, align 1{zone}")
        offset += size_of(model)
        is_bool = isinstance(model, Number) and model.kind.is_bool
        return like(model, code.value(f"trunc i8 {text} to i1") if is_bool else text)

    return map_atoms(read_atom, ref.shape.parts[part])


def write(c: Compiler, ref: Ref, part: str, value: Value, index: Number | None = None) -> None:
    """Store a value that has been made to fit the part."""
    code, start, offset = c.code, pointer_to(c, ref, part, index), 0
    for atom, model in zip(atoms_in(value), atoms_in(ref.shape.parts[part]), strict=False):
        if isinstance(atom, Ref) or isinstance(model, Ref):
            stored = f"ptr {atom.text}"
        elif model.kind.is_float:
            stored = f"{stored_as(model.kind)} {float_operand(code, atom, model.kind)}"
        else:
            stored = f"{stored_as(model.kind)} {operand(code, atom, model.kind.bits)}"
        zone = _zone(c, ref.shape, part)
        code.do(f"store {stored}, ptr {code.offset(start, offset)}, align 1{zone}")
        offset += size_of(model)
