"""A digest of everything that a function's compiled code depends on.

Numba freezes globals and callees into machine code, but watches only the function's own file.
This follows the function to all that it can reach, as loaded in this process, whatever the file.
"""

import enum
import inspect
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from xxhash import xxh3_128

# The cache is keyed on the versions of these and of Python, so we need not look inside them.
_LIBRARIES = frozenset({"numba", "llvmlite", "numpy"})
_SCALARS = (int, float, complex, str, bytes, type(None), type(...), np.generic, enum.Enum)


def fingerprint(*roots: object) -> str:
    return Walk().of(*roots)


class Walk:
    """One fingerprint in the making. A subclass can tell it more about compiled functions."""

    def __init__(self) -> None:
        self.digest = xxh3_128()
        self.seen: dict[int, int] = {}
        self.pending: list[FunctionType] = []
        self.busy = False

    def of(self, *roots: object) -> str:
        for root in roots:
            self.visit(root)
        return self.digest.hexdigest()

    def stand_ins(self, function: FunctionType) -> list[FunctionType]:
        """What is compiled in place of a plain function."""
        return []

    def enters(self, compiled: object) -> bool:
        return True

    def note(self, *facts: object) -> None:
        self.digest.update(ascii(facts).encode())

    def first_visit(self, value: object) -> bool:
        first = id(value) not in self.seen
        self.note(self.seen.setdefault(id(value), len(self.seen)))
        return first

    def visit(self, value: Any, names: tuple[str, ...] = ()) -> None:
        """`names` are the attributes that the code at hand might read from a module or class."""
        self.note(type(value).__name__)
        if isinstance(value, _SCALARS):
            self.note(value)
        elif isinstance(value, np.ndarray):
            self.note(value.dtype, value.shape)
            self.digest.update(value.tobytes())
        elif isinstance(value, tuple | list):
            self.note(len(value), getattr(value, "_fields", ()))
            for item in value:
                self.visit(item, names)
        elif isinstance(value, dict):
            self.visit(tuple(value.items()), names)
        elif isinstance(value, set | frozenset):
            self.note(sorted(map(ascii, value)))
        elif isinstance(value, CodeType):
            self.note(value.co_code, value.co_names, value.co_varnames, value.co_exceptiontable)
            self.visit(value.co_consts)
        elif isinstance(value, ModuleType | type):
            self.visit_namespace(value, names)
        elif isinstance(value, FunctionType):
            for function in (value, *self.stand_ins(value)):
                self.visit_function(function)
        elif isinstance(inner := getattr(value, "__wrapped__", None), FunctionType):
            self.note(getattr(value, "targetoptions", None), getattr(value, "locals", None))
            self.note(getattr(value, "declared_types", None))
            if self.enters(value):
                self.visit_function(inner)
        elif " at 0x" not in (text := repr(value)):
            self.note(text)  # dtypes and Numba's types

    def visit_namespace(self, space: ModuleType | type, names: tuple[str, ...]) -> None:
        module = space.__name__ if isinstance(space, ModuleType) else space.__module__
        self.note(module, space.__name__)
        if _is_library(module):
            return
        if isinstance(space, enum.EnumType):
            self.note(
                [(name, member.value) for name, member in vars(space)["_member_map_"].items()]
            )
        elif isinstance(space, type) and issubclass(space, tuple):
            self.note(getattr(space, "_fields", ()))
            self.visit(getattr(space, "_field_defaults", None))
        elif isinstance(space, type):
            self.note(_source_digest(module))
        for index, name in enumerate(names):
            if name in vars(space):
                # Leaving the name out ends the walk, should two modules import each other.
                self.visit(vars(space)[name], names[:index] + names[index + 1 :])

    def visit_function(self, function: FunctionType) -> None:
        self.note(function.__module__, function.__name__)
        if _is_library(function.__module__) or not self.first_visit(function):
            return
        self.pending.append(function)
        if self.busy:
            return
        self.busy = True  # a queue, as call chains can be deeper than Python's stack
        while self.pending:
            self.visit_body(self.pending.pop())
        self.busy = False

    def visit_body(self, function: FunctionType) -> None:
        names = tuple(dict.fromkeys(_names_in(function.__code__)))
        self.visit((function.__code__, function.__defaults__, function.__kwdefaults__))
        for name in names:
            if name in function.__globals__:
                self.visit(function.__globals__[name], names)
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # not filled yet
                self.visit(cell.cell_contents, names)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _is_library(module: str | None) -> bool:
    package = (module or "").partition(".")[0]
    if package not in sys.stdlib_module_names:
        return package in _LIBRARIES
    return _came_with_python(getattr(sys.modules.get(package), "__file__", ""))


@cache
def _came_with_python(file: str | None) -> bool:
    """A user's file may be called `code.py` or `random.py`, so the name alone can't tell."""
    homes = Path(inspect.__file__).parent, Path(sys.base_exec_prefix, "DLLs")
    return not file or any(Path(file).is_relative_to(home) for home in homes)


@cache
def _source_digest(module: str) -> str:
    file = getattr(sys.modules.get(module), "__file__", None)
    if file is None or _is_library(module) or not Path(file).is_file():
        return ""
    return xxh3_128(Path(file).read_bytes()).hexdigest()
