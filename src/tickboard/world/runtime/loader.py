"""The runtime as Python calls it: compiled at its first use, and cached."""

import ctypes
import os
import struct
import sys
from array import array
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_intdigest, xxh3_128_hexdigest

from tickboard.core import crew
from tickboard.world.compiler import jit
from tickboard.world.kinds import leaves
from tickboard.world.runtime import chunks, services, tiles, walks
from tickboard.world.runtime.dialect import NATIVE, layout_of, parameter_kinds, symbol_of

_MODULES = (services, tiles, walks)  # importing them has filled NATIVE
_WRITABLE = 0x200  # PyBUF_WRITE
_FIRST_ADDRESS = 1

_view = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_size_t, ctypes.c_ssize_t, ctypes.c_int)
_ALL: memoryview = _view(("PyMemoryView_FromMemory", ctypes.pythonapi))(
    _FIRST_ADDRESS, sys.maxsize - _FIRST_ADDRESS, _WRITABLE
)
_WORD = struct.Struct("<Q")


def memory(address: int, size: int) -> memoryview:
    """So many bytes of native memory."""
    start = address - _FIRST_ADDRESS
    return _ALL[start : start + size]


def hashes_at(addresses: Iterable[int], size: int) -> bytes:
    """The hash of so many bytes at each address, as words; 0 for the null address."""
    start, end = -_FIRST_ADDRESS, size - _FIRST_ADDRESS
    hashes = [xxh3_64_intdigest(_ALL[at + start : at + end]) if at else 0 for at in addresses]
    return array("Q", hashes).tobytes()


def read_word(address: int) -> int:
    word: int = _WORD.unpack_from(_ALL, address - _FIRST_ADDRESS)[0]
    return word


def write_word(address: int, word: int) -> None:
    _WORD.pack_into(_ALL, address - _FIRST_ADDRESS, word)


def offset_of(structure: type, field: str) -> int:
    return layout_of(structure).by_name[field].offset


@cache
def load() -> None:
    """Put the runtime's symbols where rules will find them."""

    def source() -> str:
        from tickboard.world.compiler.program import runtime_module

        return runtime_module()

    files = [Path(crew.__file__), *sorted(Path(__file__).parent.parent.rglob("*.py"))]
    jit.load("runtime", xxh3_128_hexdigest(b"".join(file.read_bytes() for file in files)), source)
    if hasattr(os, "register_at_fork"):
        recover = ctypes.PYFUNCTYPE(None)(jit.address_of(symbol_of(chunks.recover_pool)))
        os.register_at_fork(after_in_child=recover)


class _Functions:
    """Each native function by its name. Addresses are ints, and a `Point` is three arguments."""

    def __init__(self, prototype: Callable[..., Any]) -> None:
        self._prototype = prototype

    def __getattr__(self, name: str) -> Callable[..., int]:
        (function,) = (known for known in NATIVE if known.__name__ == name)
        load()
        count = sum(1 for kind in parameter_kinds(function) for _ in leaves(kind))
        signature = self._prototype(ctypes.c_int64, *[ctypes.c_void_p] * count)
        compiled: Callable[..., int] = signature(jit.address_of(symbol_of(function)))
        setattr(self, name, compiled)
        return compiled


quick = _Functions(ctypes.PYFUNCTYPE)
"""For calls that are over too soon to be worth releasing the GIL."""
slow = _Functions(ctypes.CFUNCTYPE)
