"""What goes around each pass of a loop: hearing Ctrl-C, and giving back memory."""

from tickboard.compiler.checking.context import Compiler
from tickboard.compiler.emitting import heap
from tickboard.compiler.emitting.heap import HEAP, UNTOUCHED
from tickboard.compiler.emitting.ir import Block, Function
from tickboard.compiler.emitting.values import unknown
from tickboard.compiler.types.scalars import BOOL

_PASSES_BETWEEN_LISTENS = 1024
_ALL = "all pins"


def listen(c: Compiler) -> None:
    if c.listen():
        return
    call = f"call i1 {heap.listener(c.module)}(ptr {HEAP})"
    c.require(unknown(BOOL, c.code.value(call)), KeyboardInterrupt, "")


def listen_at_times(c: Compiler, counter: str | None = None) -> None:
    """`counter` points to a word that counts the calls. The function has one of its own."""
    code, counter = c.code, counter or c.code.slot("passes", 0)
    zone = c.module.zone("calls")
    count = code.value(f"add i64 {code.value(f'load i64, ptr {counter}{zone}')}, 1")
    code.do(f"store i64 {count}, ptr {counter}{zone}")
    rest = code.value(f"and i64 {count}, {_PASSES_BETWEEN_LISTENS - 1}")
    due = code.branch_off(code.value(f"icmp ne i64 {rest}, 0"))
    after, code.block = code.block, due
    listen(c)
    code.jump(after)


def give_back(c: Compiler, top_of_pass: Block) -> None:
    """At the end of a pass, free all that it made, unless something older now points to it.

    The heap's `oldest` starts anew with each pass, so each open loop keeps its own on the stack.
    """
    code, (*outer, own) = c.code, [c.code.slot(n, UNTOUCHED) for n in (_ALL, *c.open_loops)]
    with code.inside(top_of_pass):
        mark, oldest = heap.read(code, "top", "ptr"), heap.read(code, "oldest")
        for slot in outer:
            code.do(f"store i64 {_least_with(code, slot, oldest)}, ptr {slot}")
        code.do(f"store i64 {UNTOUCHED}, ptr {own}")
        heap.write(code, "oldest", f"i64 {UNTOUCHED}")
    oldest = _least_with(code, own, heap.read(code, "oldest"))
    is_free = code.value(f"icmp uge i64 {oldest}, {heap.distance(code, HEAP, mark)}")
    top = code.value(f"select i1 {is_free}, ptr {mark}, ptr {heap.read(code, 'top', 'ptr')}")
    heap.write(code, "top", f"ptr {top}")
    heap.barrier(code)


def gather_pins(code: Function) -> None:
    """Make the heap's `oldest` cover all that the function has done so far."""
    if _ALL in code.slots:
        oldest = _least_with(code, code.slots[_ALL], heap.read(code, "oldest"))
        heap.write(code, "oldest", f"i64 {oldest}")
        code.do(f"store i64 {UNTOUCHED}, ptr {code.slots[_ALL]}")


def _least_with(code: Function, slot: str, other: str) -> str:
    return heap.least(code, code.value(f"load i64, ptr {slot}"), other)
