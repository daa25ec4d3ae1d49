"""What the compiler learns only after it has needed it.

A list's items have whatever type is stored in it, anywhere. So code is compiled with what is known
so far, and again if more came to light, until nothing does.
"""

import ast
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from tickboard.compiler.emitting.values import Shape
from tickboard.compiler.errors import RuleError

T = TypeVar("T")

_MOST_PASSES = 60


@dataclass
class Findings:
    shapes: dict[Hashable, Shape] = field(default_factory=dict)
    """By the site that makes each."""
    in_memory: set[object] = field(default_factory=set)
    """The sites of the lists that registers won't do for."""
    truths: set[object] = field(default_factory=set)
    """The sites of `and` and `or` whose operands have no one type."""
    recursive: set[ast.AST] = field(default_factory=set)
    inlined: set[ast.AST] = field(default_factory=set)
    """The functions that compile only into their callers, as they need constant arguments."""
    instances: dict[ast.AST, list[Any]] = field(default_factory=dict)
    texts: dict[str, int] = field(default_factory=lambda: {"": 0})
    constants: dict[Hashable, tuple[Any, Any]] = field(default_factory=dict)
    """Dicts and sets from outside, each with the hash table that stands for it."""
    relied_on: set[Shape | None] = field(default_factory=set)
    """The shapes whose parts this pass has written code for. None stands for the texts."""
    is_stale: bool = False

    def shape(self, site: Hashable, python: type) -> Shape:
        if (site, python) not in self.shapes:
            self.shapes[site, python] = Shape(python, len(self.shapes))
        return self.shapes[site, python].root

    def add(self, known: set[Any], *new: Any) -> None:
        self.is_stale |= not known.issuperset(new)
        known.update(new)

    def holds_constants(self, shape: Shape) -> None:
        """From now on, each change to one of its lists or objects must be checked."""
        self.is_stale |= shape.is_changed and not shape.has_constants
        shape.has_constants = True


def until_settled(compile_once: Callable[[Findings], T]) -> T:
    findings = Findings()
    for _ in range(_MOST_PASSES):
        findings.is_stale, findings.relied_on = False, set()
        try:
            result = compile_once(findings)
        except RuleError:
            if not findings.is_stale:  # or else it may come of knowing too little
                raise
        else:
            if not findings.is_stale:
                return result
    raise RuleError(
        "a value keeps growing in type, as a tuple that holds tuples like itself does",
        "keep such values in a list, and refer to them by their index",
    )
