"""The state of one compilation. The other modules register how each piece of syntax compiles."""

from __future__ import annotations

import ast
import inspect
import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import FunctionType
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from tickboard.compiler.checking.findings import Findings
from tickboard.compiler.checking.frames import Exits, Frame, Slot, Variables, is_ours
from tickboard.compiler.emitting import heap
from tickboard.compiler.emitting.arithmetic import binary, float_operand, operand, wide
from tickboard.compiler.emitting.conversions import number
from tickboard.compiler.emitting.ir import Block, Function, Module
from tickboard.compiler.emitting.values import (
    NONE,
    OPTIONAL,
    Compound,
    Number,
    Ref,
    Reference,
    Shape,
    Static,
    Value,
    atoms_in,
    constant,
    flag,
    kind_is,
    present,
    unknown,
)
from tickboard.compiler.errors import RuleError, forbidden
from tickboard.compiler.faults import MOST_VALUES, PLACE_SHIFT, Fault, Faults, Shower
from tickboard.compiler.reading.liveness import liveness_of
from tickboard.compiler.seam import Dialect
from tickboard.compiler.types.scalars import FLOAT64, INT
from tickboard.core.errors import InvalidArgument

if TYPE_CHECKING:
    from tickboard.compiler.checking.copies import Change

F = TypeVar("F", bound=Callable[..., Any])

MOST_INSTRUCTIONS = 400_000

_SYNTAX: dict[type, Callable[..., Any]] = {}
_FUNCTIONS: dict[tuple[int, bool], Callable[..., Value]] = {}
_TAKE_NONE: set[Callable[..., Value]] = set()

_UNSUPPORTED = {
    (ast.Try, ast.TryStar): (
        "a rule can't catch exceptions, so try can't be compiled",
        "test the condition first, with if",
    ),
    (ast.JoinedStr,): (
        "a rule can't make text, except as the message of raise or assert",
        "keep numbers or enums in fields, and format them in plain Python",
    ),
    (ast.Import, ast.ImportFrom, ast.AsyncFunctionDef, ast.ClassDef): (
        "a rule can't import anything, nor define a class or an async function",
        "move it to the top level of the file",
    ),
}


def compiles(*syntax: type) -> Callable[[F], F]:
    """Register the function that compiles a kind of statement or expression."""

    def register(function: F) -> F:
        _SYNTAX.update(dict.fromkeys(syntax, function))
        return function

    return register


def stands_for(
    *functions: Any, strictly: bool = False, takes_none: bool = False
) -> Callable[[F], F]:
    """Register what a call of a built-in function compiles to, given its arguments' values.

    With `strictly`, it is for strict dialects alone, and there comes before any other.
    """

    def register(function: F) -> F:
        _FUNCTIONS.update({(id(original), strictly): function for original in functions})
        if takes_none:
            _TAKE_NONE.add(function)
        return function

    return register


def stand_in(function: Any, strictly: bool = False) -> Callable[..., Value] | None:
    return _FUNCTIONS.get((id(function), strictly))


def takes_none(compiled: Callable[..., Value]) -> bool:
    return compiled in _TAKE_NONE


class DeadEnd(Exception):
    """The expression at hand gives no value, as it always raises. Its path has ended."""


@dataclass
class Effects:
    """What the caller must know of compiled code, besides its text."""

    warnings: list[tuple[str, str, int]] = field(default_factory=list)
    """Each with its file and line."""
    faults: Faults = field(default_factory=Faults)
    c_functions: list[Any] = field(default_factory=list)
    constants: list[tuple[Callable[[], Any], Any]] = field(default_factory=list)
    """All that it took from outside itself: how to get each again, and what it was."""


class Compiler(Dialect):
    def __init__(self, module: Module, findings: Findings | None = None) -> None:
        self.module = module
        self.findings = findings or Findings()
        self.effects = Effects()
        self.field_writes: list[Hashable] = []
        self.changes: dict[str, Change] = {}
        self.copies_changed = 0
        self.reached: set[tuple[ast.AST, Hashable]] = set()
        self.skipped: set[tuple[ast.AST, Hashable]] = set()
        """The code that constants kept from running, each with its setting."""
        self.checks_dead_code = False
        self.dead_in: Frame | None = None
        """The call whose dead code is being checked."""
        self.written: dict[Hashable, Any] = {}
        """What is in the module already, and must not be written again."""
        self.accesses: list[tuple[Shape, bool]] = []
        """The shapes that code reads and writes, in the order of its text."""
        self.large: set[ast.AST] = set()
        """The functions that have been written out once, and are better called from now on."""
        self.under_way: list[Any] = []
        """The instances of functions that are being written."""
        self.allocations = self.repeats = self.dead_ends = self._hidden = 0

    def begin(self, code: Function, function: FunctionType, path: Hashable = None) -> None:
        """Start on a function of the module."""
        self.code = code
        self.variables: Variables = {}
        self.frame = Frame(self, function, None)
        self.path: Hashable = path or self.frame.tree
        """The calls, and the passes of unrolled loops, that lead to the code at hand."""
        self.node: ast.AST = self.frame.tree
        self.reachable = True
        self.depth = "0"
        """How many calls of functions that call themselves are under way."""
        self.copies = 1
        """How many times over the code at hand is being unrolled."""
        self.changing: frozenset[Slot] = frozenset()
        """The variables of other frames that a generator's loops are likely to change."""
        self.open_loops: list[str] = []
        self.failures: list[tuple[Block, Number]] = []
        """The paths on which something has failed, each with its number."""

    @contextmanager
    def apart(self) -> Iterator[None]:
        """Around the writing of another function, in the middle of this one."""
        kept = {name: vars(self)[name] for name in _OF_A_FUNCTION}
        try:
            yield
        finally:
            vars(self).update(kept)

    @property
    def in_users_code(self) -> bool:
        return self.is_users_code and not is_ours(self.frame.function)

    @property
    def site(self) -> Hashable:
        """The same for the expression at hand in every pass, and for no other."""
        return self.path, self.node

    def evaluate(self, node: ast.AST) -> Value:
        value = self.evaluate_optional(node)
        return self.present(value, node) if value is NONE or kind_is(value, OPTIONAL) else value

    def evaluate_optional(self, node: ast.AST) -> Value:
        """For the places that can tell None from a value."""
        frame, outer_node = self.frame, self.node
        self.reach(node)
        outer_line, frame.line, self.node = frame.line, getattr(node, "lineno", frame.line), node
        try:
            if self.code.names > MOST_INSTRUCTIONS:
                raise RuleError(
                    "the rule is too large once its helpers and constant loops are written out",
                    "split it into several, or call helpers from a loop",
                )
            value: Value = _SYNTAX.get(type(node), unsupported)(self, node)
        except InvalidArgument as error:
            raise _placed(RuleError(error.reason, "correct the arguments"), frame) from None
        except RuleError as error:
            if self.is_strict and error.file is None:
                error.reason, error.remedy = map(_in_pythons_words, (error.reason, error.remedy))
            _placed(error, frame)
            raise
        finally:
            frame.line, self.node = outer_line, outer_node
        return value

    def present(
        self, value: Value, node: ast.AST | None = None, error: type[Exception] = TypeError
    ) -> Value:
        """A value that may be None, where a value is needed."""
        is_checked = self.is_strict or any(isinstance(atom, Ref) for atom in atoms_in(value))
        if is_checked and (value == NONE or kind_is(value, OPTIONAL)):
            there = value.items[0] if isinstance(value, Compound) else flag(False)
            what = ast.unparse(node) if node and self.in_users_code else "a value"
            self.require(number(there, "a flag"), error, f"{literal(what)} is None here")
        return present(value)

    def execute(self, statements: Sequence[ast.AST]) -> None:
        for index, statement in enumerate(statements):
            if not self.reachable:
                self.skip(statements[index:])
                return
            try:
                self.forget_dead(statement, is_done=False)
                self.evaluate_optional(statement)
                self.forget_dead(statement, is_done=True)
            except DeadEnd:
                pass
            except RuleError as error:
                if self.dead_in is not self.frame or error._in_dead_code_too:
                    raise
                self.reachable = True

    def forget_dead(self, statement: ast.AST, is_done: bool) -> None:
        if not self.is_strict and not is_ours(self.frame.function):
            return
        frame, known = self.frame, liveness_of(self.frame.tree)
        if (live := (known.after if is_done else known.before).get(statement)) is not None:
            own = [slot for slot in self.variables if slot[0] is frame]
            for slot in own:
                is_needed = slot[1] in live or slot[1] in frame.written_back
                if not is_needed and slot[1].isidentifier():
                    del self.variables[slot]

    def require(
        self,
        holds: Number,
        error: type[BaseException],
        template: str,
        *values: tuple[Number, Shower],
        place: Number | None = None,
    ) -> None:
        """Raise an error unless a condition holds. The values go into its message."""
        if holds.constant:
            return
        code, fault = self.code, Fault(error, template, tuple(show for _, show in values))
        failing = code.block if holds.constant == 0 else code.branch_off(holds.text)
        with code.inside(failing):
            for index, (value, _) in enumerate(values[:MOST_VALUES]):
                heap.write(code, "values", f"i64 {word_of(code, value)}", index)
            where = binary(code, "<<", place or constant(self.place(), INT), constant(PLACE_SHIFT))
            index = self.effects.faults.number(fault)
            self.failures.append((failing, binary(code, "|", where, constant(index, INT))))
        if holds.constant == 0:
            self.end_path()

    def fail(self, error: type[BaseException], template: str) -> NoReturn:
        self.require(flag(False), error, template)
        raise AssertionError

    def gather_failures(self) -> Number | None:
        """Carry on where all the paths that have failed meet, if any have. Gives their number."""
        code = self.code
        failures = [failure for failure in self.failures if not failure[0].is_dropped]
        if not failures:
            return None
        meeting, sources = code.new_block(), []
        for code.block, status in failures:
            sources.append(f"[{operand(code, status, INT.bits)}, {code.block.label}]")
            code.jump(meeting)
        return unknown(INT, code.value(f"phi i32 {', '.join(sources)}"))

    def end_path(self) -> NoReturn:
        self.reachable = False
        self.dead_ends += 1
        raise DeadEnd

    def place(self) -> int:
        """The number of the user's line at hand, or 0 if only a caller can tell."""
        frame = next((f for f in self.frame.chain() if not is_ours(f.function)), None)
        if frame is None:
            return 0
        return self.effects.faults.place(frame.function.__code__.co_filename, frame.line)

    def call(self, function: Any, *arguments: Value, **named: Value) -> Value:
        """Compile a call of anything that a rule may call."""
        callee = function if isinstance(function, Value) else Static(function)
        result: Value = _SYNTAX[Static](self, callee, list(arguments), named)
        return result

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
        kept, state = dict(vars(frame)), (code.block, self.reachable, self.dead_in, self.variables)
        blocks = len(code.blocks)
        self.variables, frame.declared = dict(self.variables), dict(frame.declared)
        frame.spent, frame.loops, frame.returns = set(frame.spent), [Exits()], []
        code.block, self.dead_in = code.new_block(), frame
        try:
            yield
        finally:
            vars(frame).update(kept)
            code.block, self.reachable, self.dead_in, self.variables = state
            code.drop_from(blocks)

    @contextmanager
    def within(self, tag: Hashable) -> Iterator[None]:
        """Around one of several things that one expression makes, each at a site of its own."""
        path, self.path = self.path, (self.path, tag)
        try:
            yield
        finally:
            self.path = path

    def try_memory(self, *sites: Hashable) -> None:
        """Before a refusal: have these lists made in memory, where it may not arise."""
        if self.has_heap:
            self.findings.add(self.findings.in_memory, *sites)

    def move_to_memory(self, *sites: Hashable) -> None:
        """Give this pass up, if these lists can be made in memory in the next."""
        if self.has_heap and not self.findings.in_memory.issuperset(sites):
            self.try_memory(*sites)
            raise RuleError("the list must be in memory")

    def opened(self, value: Value) -> Value:
        """What stands for a value whose attributes or items are being reached."""
        if isinstance(value, Compound) and isinstance(value.kind, Reference) and value.kind.open:
            return value.kind.open(self, number(value.items[0], "an address"))
        return value

    def hidden_name(self) -> str:
        """A variable that no Python code can name."""
        self._hidden += 1
        return f"#{self._hidden}"

    def watch(self, get: Callable[[], Any]) -> Any:
        """Take something from outside the rule, noting it in case it changes."""
        found = get()
        if not is_ours(self.frame.function) or not isinstance(found, FunctionType | type):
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
        caller, path = self.frame, self.path
        frame = self.frame = Frame(self, function, caller, enclosing)
        self.path = self.site, frame.tree
        try:
            yield frame
        finally:
            frame.close()
            self.frame, self.path = caller, path


_OF_A_FUNCTION = (
    *("code", "variables", "frame", "path", "node", "reachable", "depth", "copies", "changing"),
    *("open_loops", "failures"),
)


def literal(text: str) -> str:
    """Text as a part of a fault's template."""
    return text.replace("{", "{{").replace("}", "}}")


def word_of(code: Function, value: Number) -> str:
    if not value.kind.is_float:
        return wide(code, value)
    return code.value(f"bitcast double {float_operand(code, value, FLOAT64)} to i64")


def unsupported(c: Compiler, node: ast.AST) -> NoReturn:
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
        "keep to assignments, if, match, for, while and helper functions",
    )


def _in_pythons_words(text: str) -> str:
    return re.sub(r"(?<![\w.])(int|float)64\b", r"\1", text)


def _placed(error: RuleError, frame: Frame) -> RuleError:
    """Blame the innermost line of the user's own code, and say how the rule got there."""
    if error.file is None and not is_ours(frame.function):
        error.file, error.line = frame.function.__code__.co_filename, frame.line
        named = [f for f in frame.chain() if not is_ours(f.function) and f.enclosing is None]
        if len(named) > 1:
            names = named[0].function.__name__, named[-1].function.__name__, named[-1].line
            error.reason += " (in {}, which {} reaches from line {})".format(*names)
    return error
