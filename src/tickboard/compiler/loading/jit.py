"""From LLVM text to machine code in this process, by way of the cache."""

import ctypes
import threading
from collections.abc import Callable
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
from xxhash import xxh3_128_hexdigest

from tickboard.compiler.emitting.heap import INTERRUPTS
from tickboard.core import codecache
from tickboard.core.processor import target
from tickboard.core.threads import interrupts_heard

_lock = threading.RLock()
_loaded: set[str] = set()
_FROM_PYTHON = (
    "PyGILState_Ensure",
    "PyGILState_Release",
    "PyThread_get_thread_ident",
    "PyErr_CheckSignals",
    "PyErr_Fetch",
    "PyErr_NormalizeException",
)


def _machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    system = llvm.Target.from_triple(llvm.get_process_triple())
    return system.create_target_machine(*target(), opt=3, jit=True)


@cache
def _engine() -> Any:
    machine = _machine()
    fatal_error = ctypes.cast(ctypes.pythonapi.Py_FatalError, ctypes.c_void_p).value
    llvm.add_symbol("tickboard.fatal_error", fatal_error)
    llvm.add_symbol(INTERRUPTS, ctypes.addressof(interrupts_heard))
    for name in _FROM_PYTHON:
        llvm.add_symbol(name, ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p).value)
    return llvm.create_mcjit_compiler(llvm.parse_assembly("", llvm.create_context()), machine)


@cache
def _toolchain() -> bytes:
    facts = llvm.llvm_version_info, EXTENSION_SUFFIXES[0]  # the second names the operating system
    return repr(facts).encode() + Path(__file__).read_bytes()


def optimised(text: str, machine: Any) -> Any:
    module = llvm.parse_assembly(text, llvm.create_context())
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = tuning.slp_vectorization = True
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    return module


def load(name: str, digest: str, source: Callable[[], str]) -> None:
    """Make a module's symbols available. `digest` must cover all that `source` depends on."""
    with _lock:
        if digest in _loaded:
            return
        key = xxh3_128_hexdigest(_toolchain() + digest.encode())
        code = codecache.fetch(name, key, target())
        if code is None:
            machine = _machine()
            code = machine.emit_object(optimised(source(), machine))
            codecache.store(name, key, target(), code)
        _engine().add_object_file(llvm.ObjectFileRef.from_data(code))
        _engine().finalize_object()
        _loaded.add(digest)


def address_of(symbol: str) -> int:
    with _lock:
        address: int = _engine().get_global_value_address(symbol)
    return address
