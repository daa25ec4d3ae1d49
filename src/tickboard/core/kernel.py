"""`@kernel`: Numba with its traps closed. All use of Numba's private API is in this module.

- Compiled code is cached under a fingerprint of all it can reach, so it is never stale, and a
  read-only install or a notebook cell caches like anything else.
- A parameter or result annotated `int` is an int64, `U64` a uint64, `bool` a bool and `float` a
  float64, whatever the caller holds. So a kernel compiles once, and recursion is safe to cache.
- The GIL is released, and floating point is never fused or reordered.
- Ctrl-C while compiling is a plain `KeyboardInterrupt`.
"""

import inspect
import pickle
import re
import sys
import typing
from collections.abc import Callable
from contextlib import suppress
from enum import IntEnum
from functools import cache, cached_property
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar

import numba
import numpy as np
from llvmlite import binding as llvm
from llvmlite import ir as llvm_ir
from numba import types
from numba.core import compiler, config, ir, serialize, sigutils
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.dispatcher import OmittedArg
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys
from numba.core.typed_passes import NopythonTypeInference
from numba.core.typing.templates import builtin_registry

from tickboard.core import codecache, interrupts
from tickboard.core.errors import TickboardError
from tickboard.core.fingerprint import Walk, fingerprint
from tickboard.core.processor import Processor
from tickboard.core.records import U64

F = TypeVar("F", bound=Callable[..., Any])

_OWN_SOURCE = Path(__file__).read_bytes()
_COMMON = {
    "nopython": True,
    "nogil": True,
    "fastmath": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
_ENTRY = {**_COMMON, "_nrt": True}
_INNER = {**_COMMON, "_nrt": False, "no_cpython_wrapper": True}
_DECLARED: dict[Any, Any] = {
    int: types.int64,
    U64: types.uint64,
    np.uint64: types.uint64,
    bool: types.boolean,
    float: types.float64,
}


@register_pass(mutates_CFG=False, analysis_only=False)
class _UnsignedIndices(FunctionPass):  # type: ignore[misc]
    """Numba tests a signed index for being negative at every use, and an unsigned one never."""

    _name = "tickboard_unsigned_indices"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for node, signature in list(state.calltypes.items()):
            indexes = isinstance(node, ir.SetItem) or getattr(node, "op", None) == "getitem"
            if indexes and isinstance(signature.args[0], types.Array):
                array, index, *value = signature.args
                if isinstance(index, types.Integer):
                    del state.calltypes[node]
                    state.calltypes[node] = signature.replace(args=(array, types.uintp, *value))
        return True


class _Compiler(compiler.Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        if not getattr(self.state.func_id.func, "wraps_around", True):
            pipeline.add_pass_after(_UnsignedIndices, NopythonTypeInference)
            pipeline.finalize()
        return [pipeline]


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    _pipeline: Any = _Compiler

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        super().__init__(function, targetoptions=dict(options), pipeline_class=self._pipeline)
        self.built_from: set[str] = set()
        fold = self._compiler.fold_argument_types

        def fold_to_declared(args: Any, keywords: Any) -> Any:
            signature, folded = fold(args, keywords)
            return signature, self._as_declared(folded)

        self._compiler.fold_argument_types = fold_to_declared

    @cached_property
    def declared_types(self) -> tuple[list[Any], Any]:
        """The types that annotations fix, for parameters and result; None where they don't."""
        signature, scope = inspect.signature(self.py_func), self.py_func.__globals__
        parameters = [_declared(p.annotation, scope) for p in signature.parameters.values()]
        return parameters, _declared(signature.return_annotation, scope)

    def _as_declared(self, actual: Any) -> tuple[Any, ...]:
        return tuple(map(_coerce, actual, self.declared_types[0]))

    def compile(self, signature: Any) -> Any:
        args, result = sigutils.normalize_signature(signature)
        declared = self._as_declared(args)
        result = result or self.declared_types[1]
        # LLVM calls back into Python, where an interrupt is swallowed and leaves Numba broken.
        with global_compiler_lock, interrupts.held():
            interrupts.let_through()  # between two kernels it does no harm
            if declared in self.overloads:
                return self.overloads[declared].entry_point
            self.built_from.add(self.own_fingerprint())
            self.reach = _Reach()
            self.fingerprint = self.reach.of(self)
            # Symbols are named after the function and a counter, which can clash between two
            # versions of it that were compiled in different processes.
            name = self.py_func.__qualname__
            self.py_func.__qualname__ = f"v{self.fingerprint[:12]}.{name}"
            try:
                return super().compile(result(*declared) if result else declared)
            finally:
                self.py_func.__qualname__ = name

    def own_fingerprint(self) -> str:
        """Of the code and constants that go into this kernel alone."""
        return _Reach(only=self).of(self)

    def is_outdated(self) -> bool:
        """Whether a constant has been changed in this process since it was compiled in."""
        return bool(self.built_from - {self.own_fingerprint()})


class _Reach(Walk):
    def __init__(self, only: _Kernel | None = None) -> None:
        super().__init__()
        self.only = only
        self.kernels: set[_Kernel] = set()

    def stand_ins(self, function: FunctionType) -> list[FunctionType]:
        overloads = (t for t in builtin_registry.functions if getattr(t, "key", None) is function)
        return [t._overload_func for t in overloads if hasattr(t, "_overload_func")]

    def enters(self, compiled: object) -> bool:
        self.note(getattr(compiled, "wraps_around", True))
        if not isinstance(compiled, _Kernel) or "inline" in compiled.targetoptions:
            return True
        self.kernels.add(compiled)
        return self.only in (None, compiled)


class _EntryKernel(_Kernel):
    def __init__(self, function: Any) -> None:
        super().__init__(function, _ENTRY)
        self._cache = _Cache(self)
        self._shortcuts: set[tuple[Any, ...]] = set()

    def _compile_for_args(self, *args: Any) -> Any:
        entry_point = super()._compile_for_args(*args)
        # The wrapper converts to the declared types, so these can go straight to it from now on.
        actual = tuple(
            types.Omitted(arg.value) if isinstance(arg, OmittedArg) else self.typeof_pyval(arg)
            for arg in args
        )
        self._types_active_call.clear()
        if actual not in self.overloads and actual not in self._shortcuts:
            self._shortcuts.add(actual)
            self._insert([kind._code for kind in actual], entry_point, False)
        return entry_point


class _LinkOnlyLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Code that only runs as part of its callers, so needs no machine code of its own."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)

    def _optimize_final_module(self) -> None:
        """Left to the entry kernel. Numba would go over each callee again in each caller."""

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        # Numba still stores a pointer in each function's environment variable.
        variables = [v for v in self._final_module.global_variables if "NumbaEnv" in v.name]
        stub = self._codegen._create_empty_module(self.name)
        self._codegen._add_module(llvm.parse_assembly("\n".join(map(str, [stub, *variables]))))
        self._codegen._engine.finalize_object()
        self._finalized = True


class _LinkOnlyCompiler(_Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _LinkOnlyLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _InnerKernel(_Kernel):
    """It has no wrapper for Python, so a call from there would crash if it were let through."""

    _pipeline = _LinkOnlyCompiler

    def _insert(self, *args: Any) -> None:
        pass

    def _compile_for_args(self, *args: Any) -> Any:
        raise TickboardError(f"{self.__name__} is an inner kernel: only kernels can call it")


class _Cache(NullCache):  # type: ignore[misc]
    def __init__(self, owner: _Kernel) -> None:
        self._owner = owner
        self._module = owner.py_func.__module__ or "unnamed"
        self._is_ours = self._module.startswith("tickboard.")
        function = owner.py_func.__qualname__.replace(".<locals>", "")
        self._name = re.sub(r"[^\w.]", "_", f"{self._module}.{function}")

    def _entry(self, signature: Any, context: Any) -> tuple[str, str, Processor]:
        args, _ = sigutils.normalize_signature(signature)
        described = [_describe(arg) for arg in args]
        key = fingerprint(self._owner.fingerprint, described, _toolchain(self._is_ours))
        _, name, features = context.codegen().magic_tuple()
        return self._name, key, Processor(name, features)

    def load_overload(self, signature: Any, context: Any) -> Any:
        code = codecache.fetch(*self._entry(signature, context))
        if code is None:
            _announce(self._module)
            return None
        if self._is_ours:
            rtsys.initialize(context)  # all that our own code needs, at a tenth of the cost
        else:
            context.refresh()
        return compiler.CompileResult._rebuild(context, *pickle.loads(code))

    def save_overload(self, signature: Any, result: Any) -> None:
        if ".numba.unresolved$" in result.library.get_llvm_str():
            raise TickboardError(
                f"{self._name} reaches mutual recursion, or recursion that changes an argument's "
                "type, which crashes once cached; annotate the parameters, or use one function"
            )
        callees = self._owner.reach.kernels - {self._owner}
        if any(callee.is_outdated() for callee in callees):
            return  # it holds old values, which the key would pass off as the present ones
        if not result.library.has_dynamic_globals and self._module in sys.modules:
            # The annotation is a listing for debuggers, with the paths of this machine.
            code = serialize.dumps(result._replace(type_annotation="")._reduce())
            codecache.store(*self._entry(signature, result.target_context), code)


def _declared(annotation: Any, scope: dict[str, Any]) -> Any:
    if isinstance(annotation, str):
        with suppress(NameError):
            annotation = eval(annotation, scope)
    if isinstance(annotation, type) and issubclass(annotation, IntEnum):
        return types.int64
    if typing.get_origin(annotation) is typing.Annotated and annotation != U64:
        annotation = typing.get_args(annotation)[0]
    return next((kind for known, kind in _DECLARED.items() if annotation == known), None)


def _coerce(actual: Any, declared: Any) -> Any:
    actual = types.unliteral(actual)
    whole = isinstance(actual, types.Integer | types.IntEnumMember | types.Boolean)
    fits = whole or (isinstance(actual, types.Float) and declared == types.float64)
    return declared if declared is not None and fits else actual


def _describe(kind: Any) -> Any:
    """An argument's type, with all that is compiled into code that takes it."""
    if isinstance(kind, types.Dispatcher):
        return kind.dispatcher
    if isinstance(kind, types.BaseTuple):
        return getattr(kind, "instance_class", None), [_describe(item) for item in kind]
    return str(kind), getattr(kind, "instance_class", None)


@cache
def _toolchain(is_ours: bool) -> str:
    """What decides whether stored code fits, besides its source and the processor."""
    python = EXTENSION_SUFFIXES[0]  # its binary interface, and the operating system's
    # Our kernels only need NumPy's layout of arrays. Others may call what changes with its version.
    numpy = np.__version__.split(".")[: 1 if is_ours else 2]
    versions = python, numba.__version__, llvm.llvm_version_info, numpy
    settings = config.BOUNDSCHECK, int(config.OPT), config.LOOP_VECTORIZE, config.SLP_VECTORIZE
    debugging = config.DEBUG_JIT, config.DEBUG_NRT, config.DEBUGINFO_DEFAULT
    return fingerprint(versions, settings, debugging, _OWN_SOURCE)


def _announce(module: str) -> None:
    parts = module.split(".")
    codecache.announce(parts[1] if parts[0] == "tickboard" and len(parts) > 1 else "your kernels")


class _Decorator:
    def __init__(self, wraps_around: bool) -> None:
        self._wraps_around = wraps_around

    def _marked(self, function: Any) -> Any:
        if not self._wraps_around:
            function.wraps_around = False
        return function

    def __call__(self, function: F) -> F:
        """Compile a function that Python calls. Dividing by zero gives 0, as in NumPy."""
        return typing.cast(F, _EntryKernel(self._marked(function)))

    def inner(self, function: F) -> F:
        """For a function that only kernels call, and that allocates nothing: quicker to compile."""
        return typing.cast(F, _InnerKernel(self._marked(function), _INNER))

    def inline(self, function: F) -> F:
        """An inner kernel that is always merged into its callers."""
        return typing.cast(F, _InnerKernel(self._marked(function), {**_INNER, "forceinline": True}))

    def pasted(self, function: F) -> F:
        """An inner kernel whose body replaces each call: the way to return a record in a tuple."""
        return typing.cast(F, _InnerKernel(self._marked(function), {**_INNER, "inline": "always"}))


kernel = _Decorator(wraps_around=True)
"""Compile a function with Numba, and cache the result under all that the function can reach.

Use `@kernel` for a function that Python calls, and `@kernel.inner` for one that only kernels call.
"""

nowrap_kernel = _Decorator(wraps_around=False)
"""`kernel`, but an index that is worked out never counts from the end, which saves a test at each.

A negative one is out of bounds. A `pasted` kernel follows its caller in this.
"""


# Intrinsics write LLVM's code with llvmlite's builder, and ask Numba's context only through these.


def array_fields(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    """An array's `data`, `nitems` and `itemsize`."""
    return context.make_array(kind)(context, builder, array)


def array_over(context: Any, builder: Any, kind: Any, data: Any, count: Any) -> Any:
    """A flat array over memory that it doesn't own."""
    array = context.make_array(kind)(context, builder)
    size = context.get_constant(types.intp, context.get_abi_sizeof(item_type(context, kind)))
    shape = {"shape": [count], "strides": [size], "itemsize": size}
    context.populate_array(
        array, data=builder.bitcast(data, array.data.type), meminfo=None, **shape
    )
    return array._getvalue()


def uncounted(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    """The same array, without the owner whose references Numba counts."""
    fields = array_fields(context, builder, kind, array)
    fields.meminfo = llvm_ir.Constant(fields.meminfo.type, None)
    return fields._getvalue()


def item_type(context: Any, kind: Any) -> Any:
    """LLVM's type for an array's items."""
    return context.get_data_type(kind.dtype)
