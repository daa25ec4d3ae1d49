"""The runtime as Python calls it: compiled at its first use, and cached."""

import ctypes
import os
from array import array
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_intdigest, xxh3_128_hexdigest

from tickboard.compiler.loading import jit
from tickboard.compiler.types.kinds import leaves
from tickboard.world.runtime import chunks, nearness, services, tiles, walks
from tickboard.world.runtime.compiling import runtime_module
from tickboard.world.runtime.dialect import NATIVE, layout_of, parameter_kinds, symbol_of

_MODULES = (nearness, services, tiles, walks)  # importing them has filled NATIVE
_WRITABLE = 0x200  # PyBUF_WRITE

_view = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_size_t, ctypes.c_ssize_t, ctypes.c_int)(
    ("PyMemoryView_FromMemory", ctypes.pythonapi)
)
_word_at = ctypes.c_uint64.from_address


def memory(address: int, size: int) -> memoryview:
    """So many bytes of native memory."""
    view: memoryview = _view(address, size, _WRITABLE)
    return view


def hashes_at(addresses: Iterable[int], size: int) -> bytes:
    """The hash of so many bytes at each address, as words; 0 for the null address."""
    bytes_at = (ctypes.c_char * size).from_address
    return array("Q", [xxh3_64_intdigest(bytes_at(at)) if at else 0 for at in addresses]).tobytes()


def read_word(address: int) -> int:
    return _word_at(address).value


def write_word(address: int, word: int) -> None:
    _word_at(address).value = word


def offset_of(structure: type, field: str) -> int:
    return layout_of(structure).by_name[field].offset


@cache
def mirror_of(structure: type) -> Any:
    """A structure whose fields are all words, as a class of `ctypes`."""
    fields = [(field.name, ctypes.c_int64) for field in layout_of(structure).fields]
    return type(structure.__name__, (ctypes.Structure,), {"_fields_": fields})


@cache
def load() -> None:
    """Put the runtime's symbols where rules will find them."""
    package = Path(__file__).parents[2]
    files = sorted(
        f for part in ("core", "compiler", "world") for f in package.glob(f"{part}/**/*.py")
    )
    digest = xxh3_128_hexdigest(b"".join(file.read_bytes() for file in files))
    jit.load("tickboard.world.runtime", digest, runtime_module)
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
