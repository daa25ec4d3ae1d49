"""Finding the syntax trees of users' functions and classes, and the meaning of annotations."""

import ast
import inspect
import linecache
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any
from weakref import WeakKeyDictionary

from tickboard.compiler.errors import RuleError
from tickboard.core.checks import unknown_name

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

_TOP_LEVEL_AWAIT = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT  # notebooks allow it
_definitions: WeakKeyDictionary[FunctionType, tuple[CodeType, Definition]] = WeakKeyDictionary()
_received: dict[CodeType, Definition] = {}


def definition_of(function: FunctionType) -> Definition:
    """The tree of a function, as it was when Python ran its `def`."""
    code = function.__code__
    if function not in _definitions or _definitions[function][0] is not code:
        found = _find(function)
        if found is None:
            linecache.checkcache(code.co_filename)
            found = _find(function) or _received.get(code)
        if found is None:
            raise RuleError(
                f"the source of {function.__name__} can't be found, or has changed since it ran",
                "define it in a file or a notebook cell, and run that again",
                file=code.co_filename,
                line=code.co_firstlineno,
            )
        _definitions[function] = code, found
    return _definitions[function][1]


def set_definition(function: FunctionType, tree: Definition) -> None:
    _definitions[function] = function.__code__, tree


def users_definitions() -> dict[CodeType, Definition]:
    """The trees of the rules and helpers met so far, by code, which compares without its file."""
    known = _definitions.copy().items()
    return dict(found for f, found in known if not str(f.__module__).startswith("tickboard."))


def receive_definitions(definitions: dict[CodeType, Definition]) -> None:
    """For functions that were pickled whole, and so have no source here."""
    _received.update(definitions)


def _find(function: FunctionType) -> Definition | None:
    code = function.__code__
    text = _text_of(code.co_filename, function.__globals__)
    nodes, twins = _functions_in(text).get((code.co_name, code.co_firstlineno), ([], []))
    rewritten = any(name.startswith("@") for name in code.co_names)  # pytest's asserts
    if not rewritten and _outline(code) not in map(_outline, twins):
        return None
    # Of lambdas that share a line, it is the innermost that holds all of the code.
    return next((node for node in reversed(nodes) if len(nodes) == 1 or _holds(node, code)), None)


def _holds(node: Definition, code: CodeType) -> bool:
    start, end = (node.lineno, node.col_offset), (node.end_lineno or 0, node.end_col_offset or 0)
    places = [(line or 0, column) for line, _, column, _ in code.co_positions() if column]
    return bool(places) and all(start < place < end for place in places)


def _outline(code: CodeType) -> tuple[Any, ...]:
    """What an edit would change, leaving out what depends on how the code was compiled."""
    constants = [repr(c) for c in code.co_consts if isinstance(c, int | float)]
    return code.co_names, code.co_varnames, constants


def _text_of(file: str, scope: dict[str, Any] | None = None) -> str:
    if file == "<string>" and "-c" in sys.orig_argv[:-1]:
        return sys.orig_argv[sys.orig_argv.index("-c") + 1]
    return "".join(linecache.getlines(file, scope))


@lru_cache(64)
def _parse(text: str) -> ast.Module:
    try:
        return ast.parse(text)
    except (SyntaxError, ValueError):
        return ast.Module([], [])


@lru_cache(64)
def _functions_in(text: str) -> dict[tuple[str, int], tuple[list[Definition], list[CodeType]]]:
    """The functions of a source text, and their bytecode, by name and first line."""
    found: dict[tuple[str, int], tuple[list[Definition], list[CodeType]]] = {}
    for node in ast.walk(tree := _parse(text)):
        if isinstance(node, Definition):
            key = getattr(node, "name", "<lambda>"), _first_line(node)
            found.setdefault(key, ([], []))[0].append(node)
    with warnings.catch_warnings(action="ignore"), suppress(SyntaxError):
        for code in _nested(compile(tree, "", "exec", _TOP_LEVEL_AWAIT, dont_inherit=True)):
            found.get((code.co_name, code.co_firstlineno), ([], []))[1].append(code)
    return found


def _nested(code: CodeType) -> Iterator[CodeType]:
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield inner
            yield from _nested(inner)


def _first_line(node: Definition | ast.ClassDef) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", ())])


def caller() -> tuple[str, int, dict[str, Any]]:
    """The file, line and visible names of the code that is using a decorator of ours."""
    frame = sys._getframe(1)
    home = frame.f_code.co_filename
    while frame.f_back and frame.f_code.co_filename == home:
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno, {**frame.f_globals, **frame.f_locals}


def place_of_field(owner: type, name: str | None) -> tuple[str | None, int | None]:
    """Where a class declares a field, or else where the class starts."""
    file, near = vars(owner).get("__declared_at__", (None, 0))
    file = file or getattr(sys.modules.get(owner.__module__), "__file__", None)
    if file is None:
        return None, None
    linecache.checkcache(file)
    classes = [
        node
        for node in ast.walk(_parse(_text_of(file)))
        if isinstance(node, ast.ClassDef) and node.name == owner.__name__
    ]
    if not classes:
        return (file, near) if near else (None, None)
    found = min(classes, key=lambda node: abs(_first_line(node) - near))
    for line in found.body:
        target = line.targets[0] if isinstance(line, ast.Assign) else getattr(line, "target", None)
        if isinstance(target, ast.Name) and target.id == name:
            return file, line.lineno
    return file, found.lineno


def resolve(annotation: Any, scope: Mapping[str, Any]) -> Any:
    """An annotation as an object, even if it was written or postponed as a string."""
    annotation = getattr(annotation, "__forward_arg__", annotation)
    if not isinstance(annotation, str):
        return annotation
    try:
        return resolve(eval(annotation, dict(scope)), scope)
    except NameError as error:
        types = [name for name, value in scope.items() if inspect.isclass(value)]
        raise RuleError(
            unknown_name("type", error.name, ["int", "float", "bool", *types]),
            "define or import the type before this line",
        ) from None
    except (TypeError, AttributeError, SyntaxError) as error:
        raise RuleError(f"{annotation} is not a type: {error}", "name a type") from None
