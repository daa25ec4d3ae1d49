"""Heaps, as Python makes and reads them."""

import ctypes
import mmap
import threading

import numpy as np
from numpy.typing import NDArray

from tickboard.compiler.emitting.heap import HEAP_BYTES, Header
from tickboard.compiler.faults import Faults

_own = threading.local()


def new_heap(extra: int = 0) -> NDArray[np.uint8]:
    """Room for a heap, and so many bytes more. Only the pages that are used take memory."""
    return np.frombuffer(mmap.mmap(-1, HEAP_BYTES + extra, access=mmap.ACCESS_COPY), np.uint8)


def own_heap() -> int:
    """The address of this thread's heap."""
    try:
        address: int = _own.address
    except AttributeError:
        _own.memory = new_heap()
        address = _own.address = _own.memory.ctypes.data
    return address


def error_in(address: int, faults: Faults, note: str = "") -> BaseException:
    """What to raise for the failure that a heap holds."""
    header = Header.from_address(address)
    pointers, header.raised[:] = header.raised[:], [None] * len(header.raised)
    raised = [pointer and ctypes.cast(pointer, ctypes.py_object).value for pointer in pointers]
    for pointer in filter(None, pointers):
        ctypes.pythonapi.Py_DecRef(ctypes.c_void_p(pointer))
    by_handler: BaseException | None = raised[1]
    return by_handler or faults.error(header.failure, header.values, note)
