"""The state of one compilation. The other modules register how each piece of syntax compiles."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from tickboard.compiler.emitting.ir import Block, Function, Module
from tickboard.compiler.emitting.values import Number, Unusable, Value, present
from tickboard.compiler.errors import RuleError, forbidden
from tickboard.compiler.seam import Dialect
from tickboard.compiler.types.kinds import Kind
from tickboard.core.errors import InvalidArgument

if TYPE_CHECKING:
    from tickboard.compiler.checking.copies import Change

F = TypeVar("F", bound=Callable[..., Any])

MOST_INSTRUCTIONS = 400_000

_SYNTAX: dict[type, Callable[..., Any]] = {}
_FUNCTIONS: dict[int, Callable[..., Value]] = {}

_UNSUPPORTED = {
    (ast.Try, ast.TryStar, ast.Raise): (
        "rules have no exceptions, so try and raise can't be compiled",
        "use assert, or test the condition with if and note the outcome in a field or an event",
    ),
    (ast.JoinedStr,): (
        "a rule can't make text, nor format a grid or a number as text",
        "keep numbers in fields, and format them in plain Python between ticks",
    ),
    (ast.Import, ast.ImportFrom, ast.AsyncFunctionDef, ast.ClassDef): (
        "a rule can't import anything, nor define a class or an async function",
        "move it to the top level of the file",
    ),
    (ast.DictComp, ast.SetComp): (
        "a rule can't fill a dict or a set",
        "use a list, a struct or a grid, or make it at the top level of the file",
    ),
}


def compiles(*syntax: type) -> Callable[[F], F]:
    """Register the function that compiles a kind of statement or expression."""

    def register(function: F) -> F:
        _SYNTAX.update(dict.fromkeys(syntax, function))
        return function

    return register


def stands_for(*functions: Any) -> Callable[[F], F]:
    """Register what a call of a built-in function compiles to, given its arguments' values."""

    def register(function: F) -> F:
        _FUNCTIONS.update(dict.fromkeys(map(id, functions), function))
        return function

    return register


def stand_in(function: Any) -> Callable[..., Value] | None:
    return _FUNCTIONS.get(id(function))


class Edge(NamedTuple):
    """A path through the code that is waiting to join others."""

    block: Block
    variables: dict[str, Value]


@dataclass
class Exits:
    """The paths that leave a loop's body early."""

    breaks: list[Edge] = field(default_factory=list)
    continues: list[Edge] = field(default_factory=list)


@dataclass(eq=False)
class Frame:
    """One call of a function. Helpers are compiled into their callers, so calls nest as frames."""

    function: FunctionType
    caller: Frame | None
    enclosing: Frame | None = None
    """The call within which the function was defined."""
    variables: dict[str, Value] = field(default_factory=dict)
    declared: dict[str, Kind] = field(default_factory=dict)
    """The variables that an annotation has given a type."""
    fixed: dict[str, Unusable] = field(default_factory=dict)
    """The variables that may not be assigned here, and why."""
    spent: set[str] = field(default_factory=set)
    """The variables of loops that have ended, whose names are free again."""
    written_back: set[str] = field(default_factory=set)
    """The parameters whose changes reach the caller."""
    indexes: dict[ast.AST, Value] = field(default_factory=dict)
    """What each index last came to, for when a call's change to an item is stored."""
    loops: list[Exits] = field(default_factory=list)
    returns: list[Edge] = field(default_factory=list)
    line: int = 0

    def owns(self, name: str) -> bool:
        code = self.function.__code__
        return name in self.variables or name in code.co_varnames or name in code.co_cellvars

    def home_of(self, name: str) -> Frame:
        """The call that has a variable; or else the outermost, whose function may know the name."""
        return self if self.enclosing is None or self.owns(name) else self.enclosing.home_of(name)


@dataclass
class Effects:
    """What the caller must know of compiled code, besides its text."""

    warnings: list[tuple[str, str, int]] = field(default_factory=list)
    """Each with its file and line, as are the assertions."""
    assertions: list[tuple[str, str, int]] = field(default_factory=list)
    c_functions: list[Any] = field(default_factory=list)
    constants: list[tuple[Callable[[], Any], Any]] = field(default_factory=list)
    """All that it took from outside itself: how to get each again, and what it was."""


def is_ours(function: FunctionType) -> bool:
    """Whether a function is a helper of the library's, so that a fault in it is its caller's."""
    return bool(function.__globals__.get("__blames_callers__"))


class Compiler(Dialect):
    def __init__(self, code: Function, function: FunctionType) -> None:
        self.module: Module = code.module
        self.code = code
        self.frame = Frame(function, None)
        self.reachable = True
        self.effects = Effects()
        self.copies = 1
        """How many times over the code at hand is being unrolled."""
        self.field_writes: list[Hashable] = []
        self.changes: dict[str, Change] = {}
        self.copies_changed = 0
        self.failures: list[tuple[Block, Number]] = []
        """The paths on which an assertion has failed, each with its number."""
        self.reached: set[tuple[ast.AST, Hashable]] = set()
        self.skipped: set[tuple[ast.AST, Hashable]] = set()
        """The code that constants kept from running, each with its setting."""
        self.checks_dead_code = False
        self.dead_in: Frame | None = None
        """The call whose dead code is being checked."""
        self._hidden = 0

    @property
    def in_users_code(self) -> bool:
        return self.is_users_code and not is_ours(self.frame.function)

    def evaluate(self, node: ast.AST) -> Value:
        return present(self.evaluate_optional(node))

    def evaluate_optional(self, node: ast.AST) -> Value:
        """For the places that can tell None from a value."""
        frame = self.frame
        self.reach(node)
        outer_line, frame.line = frame.line, getattr(node, "lineno", frame.line)
        try:
            if self.code.names > MOST_INSTRUCTIONS:
                raise RuleError(
                    "the rule is too large once its helpers and constant loops are written out",
                    "split it into several, or call helpers from a loop",
                )
            value: Value = _SYNTAX.get(type(node), _unsupported)(self, node)
        except InvalidArgument as error:
            raise _placed(RuleError(error.reason, "correct the arguments"), frame) from None
        except RuleError as error:
            _placed(error, frame)
            raise
        finally:
            frame.line = outer_line
        return value

    def execute(self, statements: Sequence[ast.AST]) -> None:
        for index, statement in enumerate(statements):
            if not self.reachable:
                self.skip(statements[index:])
                return
            try:
                self.evaluate(statement)
            except RuleError as error:
                if self.dead_in is not self.frame or error._in_dead_code_too:
                    raise
                self.reachable = True

    def reach(self, node: ast.AST) -> None:
        self.reached.add((node, self.setting))

    def skip(self, nodes: Sequence[ast.AST]) -> None:
        """Pass over code that can't run. It need not compile, but may do nothing forbidden."""
        if not nodes or not self.in_users_code:
            return
        self.skipped.add(key := (nodes[0], self.setting))
        if self.checks_dead_code and key not in self.reached:
            with self._aside():
                for node in nodes:
                    self.reachable = True
                    self.execute([node])

    @contextmanager
    def _aside(self) -> Iterator[None]:
        """Compile something only to check it."""
        code, frame = self.code, self.frame
        kept, state = dict(vars(frame)), (code.block, self.reachable, self.dead_in)
        blocks, failures = len(code.blocks), len(self.failures)
        frame.variables, frame.declared = dict(frame.variables), dict(frame.declared)
        frame.spent, frame.loops, frame.returns = set(frame.spent), [Exits()], []
        code.block, self.dead_in = code.new_block(), frame
        try:
            yield
        finally:
            vars(frame).update(kept)
            code.block, self.reachable, self.dead_in = state
            del code.blocks[blocks:], self.failures[failures:]

    def hidden_name(self) -> str:
        """A variable that no Python code can name."""
        self._hidden += 1
        return f"#{self._hidden}"

    def watch(self, get: Callable[[], Any]) -> Any:
        """Take something from outside the rule, noting it in case it changes."""
        found = get()
        self.effects.constants.append((get, found))
        return found

    def outer_name(self, name: str) -> Any:
        """What a name that is not a local variable means."""
        function = self.frame.home_of(name).function
        if name in function.__code__.co_freevars and function.__closure__:
            cell = function.__closure__[function.__code__.co_freevars.index(name)]
            return self.watch(lambda: cell.cell_contents)
        scope, built_in = function.__globals__, inspect.unwrap(function).__builtins__
        return self.watch(lambda: scope[name] if name in scope else built_in[name])

    @contextmanager
    def calling(self, function: FunctionType, enclosing: Frame | None) -> Iterator[Frame]:
        frame = self.frame = Frame(function, self.frame, enclosing)
        try:
            yield frame
        finally:
            assert frame.caller is not None
            self.frame = frame.caller


def _unsupported(c: Compiler, node: ast.AST) -> Value:
    if isinstance(node, ast.Await | ast.AsyncFor | ast.AsyncWith | ast.Yield | ast.YieldFrom):
        raise forbidden("a rule can't wait or yield: it runs to its end", c.advice.keep_state)
    if isinstance(node, ast.Global | ast.Nonlocal):
        raise forbidden(
            "a rule can't change a variable outside it, which no snapshot would hold",
            c.advice.keep_state,
        )
    for syntax, (reason, remedy) in _UNSUPPORTED.items():
        if isinstance(node, syntax):
            raise RuleError(reason, remedy)
    raise RuleError(
        f"`{ast.unparse(node).splitlines()[0]}` is Python that can't be compiled in a rule",
        "keep to numbers, structs, tuples, if, for, while and helper functions",
    )


def _placed(error: RuleError, frame: Frame) -> RuleError:
    """Blame the innermost line of the user's own code, and say how the rule got there."""
    if error.file is None and (not is_ours(frame.function) or frame.caller is None):
        error.file, error.line = frame.function.__code__.co_filename, frame.line
        root = frame
        while root.caller is not None:
            root = root.caller
        if root is not frame:
            names = frame.function.__name__, root.function.__name__, root.line
            error.reason += " (in {}, which {} reaches from line {})".format(*names)
    return error
