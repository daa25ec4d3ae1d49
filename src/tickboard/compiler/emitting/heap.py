"""The memory in which compiled code makes its lists and objects, as LLVM sees it.

Each thread has a heap: a `Header`, and then room that is taken from the front. Nothing in it
outlives a call from Python. A list is a `ListHead` that points to its items. An object is its
place of origin, and then its fields.
"""

import ctypes
import sys
from typing import Any, ClassVar

from tickboard.compiler.emitting.ir import Function, Module
from tickboard.compiler.faults import MOST_VALUES

HEAP = "%heap"
HEAP_BYTES = 256 << 20
LONGEST_LIST = HEAP_BYTES
CONSTANT = 0
"""In place of an origin: the list or object is from outside the rule, and may not be changed."""
UNTOUCHED = 2**62
OBJECT_HEAD_BYTES = 8
INTERRUPTS = "tickboard.interrupts"
"""Counts the Ctrl-Cs that compiled code has heard, so that other threads can stop too."""
CLOCK = "_time64" if sys.platform == "win32" else "time"


class Header(ctypes.Structure):
    _fields_: ClassVar[Any] = [
        ("top", ctypes.c_int64),
        # The lowest offset that was made to point to something newer; 0 for outside the heap.
        ("oldest", ctypes.c_int64),
        ("stack", ctypes.c_int64),
        ("calls", ctypes.c_int64),
        ("second", ctypes.c_int64),
        ("interrupts_seen", ctypes.c_int64),
        ("raised", ctypes.c_void_p * 3),
        ("answer", ctypes.c_int64),
        ("failure", ctypes.c_int64),
        ("values", ctypes.c_int64 * MOST_VALUES),
    ]


class ListHead(ctypes.Structure):
    _fields_: ClassVar[Any] = [
        ("origin", ctypes.c_int32),
        ("room", ctypes.c_int32),
        ("length", ctypes.c_int64),
        ("items", ctypes.c_void_p),
    ]


HEADER_BYTES, LIST_HEAD_BYTES = ctypes.sizeof(Header), ctypes.sizeof(ListHead)


def read(code: Function, name: str, held: str = "i64") -> str:
    at = code.offset(HEAP, getattr(Header, name).offset)
    return code.value(f"load {held}, ptr {at}{code.module.zone(name)}")


def write(code: Function, name: str, operand: str, index: int = 0) -> None:
    at = code.offset(HEAP, getattr(Header, name).offset + 8 * index)
    code.do(f"store {operand}, ptr {at}{code.module.zone(name)}")


def empty(code: Function) -> None:
    write(code, "top", f"ptr {code.offset(HEAP, HEADER_BYTES)}")
    write(code, "oldest", f"i64 {UNTOUCHED}")


def begin(code: Function) -> None:
    """At the start of a call from Python."""
    empty(code)
    write(code, "interrupts_seen", "i64 -1")
    write(code, "stack", f"ptr {code.call('ptr', 'llvm.stacksave.p0')}")


def take(code: Function, size: str) -> tuple[str, str]:
    """A pointer to so many bytes, a multiple of 8; and whether there was room for them."""
    start = read(code, "top", "ptr")
    write(code, "top", f"ptr {(end := code.offset(start, size))}")
    return start, code.value(f"icmp ule ptr {end}, {code.offset(HEAP, HEAP_BYTES)}")


def distance(code: Function, start: str, end: str) -> str:
    ends = [code.value(f"ptrtoint ptr {pointer} to i64") for pointer in (end, start)]
    return code.value(f"sub i64 {', '.join(ends)}")


def least(code: Function, first: str, second: str) -> str:
    return code.call("i64", "llvm.umin.i64", f"i64 {first}", f"i64 {second}")


def pin(code: Function, holder: str) -> None:
    """Note that a list or an object may now point to something newer than itself."""
    offset = distance(code, HEAP, holder)
    inside = code.value(f"icmp ult i64 {offset}, {HEAP_BYTES}")
    offset = code.value(f"select i1 {inside}, i64 {offset}, i64 0")
    write(code, "oldest", f"i64 {least(code, read(code, 'oldest'), offset)}")


def barrier(code: Function) -> None:
    """No access moves past this, as memory is about to hold things of other zones."""
    code.do('call void asm sideeffect "", "~{memory}"()')


def copy_bytes(code: Function, target: str, source: str, size: int | str) -> None:
    pointers = f"ptr align 8 {target}", f"ptr align 8 {source}"
    code.call("void", "llvm.memcpy.p0.p0.i64", *pointers, f"i64 {size}", "i1 false")


def padded(code: Function, size: str) -> str:
    return code.value(f"and i64 {code.value(f'add i64 {size}, 7')}, -8")


def grower(module: Module) -> str:
    """`(heap, list, needed, item_bytes) -> i1`: give a list more room, if the heap has it."""
    if "grow" not in module.functions:
        parameters = f"ptr {HEAP}, ptr %list, i64 %needed, i64 %size"
        code = Function(module, f"define internal i1 @grow({parameters}) noinline cold")
        module.functions["grow"] = code
        room, length, items = (
            code.offset("%list", part.offset)
            for part in (ListHead.room, ListHead.length, ListHead.items)
        )
        code.branch_off(code.value(f"icmp ule i64 %needed, {LONGEST_LIST}")).end = "ret i1 false"
        count = code.value(f"load i64, ptr {length}")
        doubled = code.value(f"add i64 {code.value(f'shl i64 {count}, 1')}, 8")
        wanted = code.call("i64", "llvm.umax.i64", "i64 %needed", f"i64 {doubled}")
        start, fits = take(code, padded(code, code.value(f"mul i64 {wanted}, %size")))
        code.branch_off(fits).end = "ret i1 false"
        used = code.value(f"mul i64 {count}, %size")
        copy_bytes(code, start, code.value(f"load ptr, ptr {items}"), used)
        code.do(f"store ptr {start}, ptr {items}")
        code.do(f"store i32 {code.value(f'trunc i64 {wanted} to i32')}, ptr {room}")
        pin(code, "%list")
        code.block.end = "ret i1 true"
    return "@grow"


def listener(module: Module) -> str:
    """`(heap) -> i1`: whether to carry on. Once a second, it lets Python handle its signals."""
    if "listen" not in module.functions:
        code = Function(module, f"define internal i1 @listen(ptr {HEAP}) noinline cold")
        module.functions["listen"] = code
        module.definitions[INTERRUPTS] = f"@{INTERRUPTS} = external global i64"
        heard = code.value(f"load atomic i64, ptr @{INTERRUPTS} monotonic, align 8")
        seen = read(code, "interrupts_seen")
        write(code, "interrupts_seen", f"i64 {heard}")
        no_news = code.value(f"icmp uge i64 {seen}, {heard}")
        code.branch_off(no_news).end = "ret i1 false"
        now, then = code.call("i64", CLOCK, "ptr null"), read(code, "second")
        write(code, "second", f"i64 {now}")
        code.block, same = code.fork(code.value(f"icmp ne i64 {now}, {then}"))
        same.end = "ret i1 true"
        lock = code.call("i32", "PyGILState_Ensure")
        raised = code.value(f"icmp ne i32 {code.call('i32', 'PyErr_CheckSignals')}, 0")
        with code.only_if(raised):
            parts = [f"ptr {code.offset(HEAP, Header.raised.offset + 8 * n)}" for n in range(3)]
            code.call("void", "PyErr_Fetch", *parts)
            code.call("void", "PyErr_NormalizeException", *parts)
            code.value(f"atomicrmw add ptr @{INTERRUPTS}, i64 1 monotonic")
        code.call("void", "PyGILState_Release", f"i32 {lock}")
        code.block.end = f"ret i1 {code.value(f'xor i1 {raised}, true')}"
    return "@listen"
