"""Generators. The loop over one is compiled into it, at each `yield`, so it costs nothing."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from types import GeneratorType

from tickboard.compiler.checking import flow, helpers, memory
from tickboard.compiler.checking.context import Compiler
from tickboard.compiler.checking.frames import Edge, is_ours
from tickboard.compiler.checking.helpers import Call
from tickboard.compiler.checking.outlining import call_apart, inputs_of
from tickboard.compiler.emitting.values import ITEM, Ref, Series, Value, atoms_in
from tickboard.compiler.errors import RuleError
from tickboard.compiler.reading.source import Definition, definition_of
from tickboard.compiler.seam import Special

Body = Callable[[Value], None]


@dataclass(eq=False)
class Lazy(Special):
    call: Call
    loops: tuple[str, ...]
    """Those that were open when it was made."""
    is_spent: bool = False
    description = "a generator"
    python = GeneratorType

    def series(self, c: Compiler) -> Series:
        raise RuleError("a generator has no length and no indexes", "make a list of it first")

    def each(self, c: Compiler, changing: Iterable[str], body: Body) -> list[Edge]:
        if self.is_spent or not set(c.open_loops) <= set(self.loops):
            raise RuleError(
                "a rule can go through a generator or an iterator only once",
                "make a list of it, or write next(x for x in items if ...)",
            )
        self.is_spent, tree = True, definition_of(self.call.function)
        if calls_itself(c, self.call):
            return self._each_in_advance(c, tree, changing, body)
        consumer, outer, breaks = (c.frame, c.path, c.node), c.changing, list[Edge]()

        def on_yield(item: Value) -> None:
            inner, guessed = (c.frame, c.path, c.node), c.changing
            (c.frame, c.path, c.node), c.changing = consumer, outer
            try:
                breaks.extend(flow.one_pass(c, lambda: body(item)))
            finally:
                (c.frame, c.path, c.node), c.changing = inner, guessed

        c.changing = outer | {(c.frame, name) for name in changing}
        try:
            helpers.run(c, self.call, on_yield)
        finally:
            c.changing = outer
        return breaks

    def _each_in_advance(
        self, c: Compiler, tree: Definition, changing: Iterable[str], body: Body
    ) -> list[Edge]:
        """One that calls itself runs to its end first, which is refused where that could show."""
        first = len(c.accesses)
        items, middle = call_apart(c, self.call), len(c.accesses)
        assert isinstance(items, Ref)
        breaks = each_of_list(c, items, changing, body)
        given = [atom for value in inputs_of(self.call).values() for atom in atoms_in(value)]
        shared = {atom.shape for atom in given if isinstance(atom, Ref)}
        theirs, ours = (
            {(s.root, writes) for s, writes in part if s.root.is_declared or s.root in shared}
            for part in (c.accesses[first:middle], c.accesses[middle:])
        )
        clash = any((s, True) in ours or (w and (s, False) in ours) for s, w in theirs)
        if clash and all(frame.tree is not tree for frame in c.frame.chain()):
            raise RuleError(
                f"{self.call.function.__name__} is a generator that calls itself, and shares "
                "something that changes with the loop over it",
                "loop over list(...) of it",
            )
        return breaks


def each_of_list(c: Compiler, ref: Ref, changing: Iterable[str], body: Body) -> list[Edge]:
    """As in Python, the loop sees what its passes add to the list."""
    length = partial(memory.length_of, c, ref)
    return flow.count_up(c, length, changing, lambda at: body(memory.read(c, ref, ITEM, at)))


def calls_itself(c: Compiler, call: Call) -> bool:
    tree = definition_of(call.function)
    if c.is_strict and not is_ours(call.function):
        statics = call.statics
        if any(frame.tree is tree and frame.statics == statics for frame in c.frame.chain()):
            c.findings.add(c.findings.recursive, tree)
    return tree in c.findings.recursive
