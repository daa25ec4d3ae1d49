"""The patterns of `match`."""

import ast

from tickboard.compiler.checking import operators, records, sequences
from tickboard.compiler.checking.constants import lifted
from tickboard.compiler.checking.context import Compiler
from tickboard.compiler.checking.memory import holds_refs
from tickboard.compiler.checking.models import choose
from tickboard.compiler.emitting import arithmetic
from tickboard.compiler.emitting.values import (
    NONE,
    OPTIONAL,
    Compound,
    Number,
    Ref,
    Static,
    Value,
    flag,
    kind_is,
    present,
)
from tickboard.compiler.errors import RuleError
from tickboard.compiler.library import instances
from tickboard.compiler.syntax.assignment import spread
from tickboard.compiler.types.classes import field_names

Outcome = tuple[Number, dict[str, Value]]
"""Whether a pattern matches, and what its names get if so."""
_WHOLE = ast.MatchSingleton | ast.MatchAs | ast.MatchValue | ast.MatchOr


def match(c: Compiler, pattern: ast.pattern, subject: Value) -> Outcome:
    if kind_is(subject, OPTIONAL) and holds_refs(subject) and not isinstance(pattern, _WHOLE):
        raise RuleError("a pattern can't look into what may be None", "test for None with if first")
    match pattern:
        case ast.MatchValue(value=value):
            return operators.compare(c, "==", subject, c.evaluate(value)), {}
        case ast.MatchSingleton(value=single):
            return operators.compare(c, "==", subject, lifted(c, single)), {}
        case ast.MatchOr(patterns=options):
            return _first(c, [match(c, option, subject) for option in options])
        case ast.MatchAs(pattern=inner, name=name):
            matches, captured = match(c, inner, subject) if inner else (flag(True), {})
            return matches, captured | ({name: subject} if name else {})
        case ast.MatchStar(name=name):
            return flag(True), {name: subject} if name else {}
        case ast.MatchSequence() | ast.MatchClass() if subject == NONE:
            return flag(False), {}
        case ast.MatchSequence(patterns=parts):
            stars = [isinstance(part, ast.MatchStar) for part in parts]
            items = spread(c, sequences.items_of(c, present(subject)), stars)
            return (flag(False), {}) if items is None else _every(c, subject, parts, items)
        case ast.MatchClass():
            return _struct(c, pattern, subject)
    raise RuleError("this pattern can't be compiled", "match values, tuples or structs, or use if")


def _first(c: Compiler, outcomes: list[Outcome]) -> Outcome:
    possible = [outcome for outcome in outcomes if outcome[0].constant != 0]
    matches, captured = possible.pop() if possible else outcomes[0]
    for earlier, its_own in reversed(possible):
        matches = arithmetic.binary(c.code, "|", earlier, matches)
        captured = {n: choose(c, earlier, its_own[n], v) for n, v in captured.items()}
    return matches, captured


def _every(c: Compiler, subject: Value, parts: list[ast.pattern], items: list[Value]) -> Outcome:
    matches, captured = operators.compare(c, "!=", subject, NONE), dict[str, Value]()
    for part, item in zip(parts, items, strict=True):
        this, its_own = match(c, part, item)
        if this.constant == 0:
            return this, {}
        matches, captured = arithmetic.binary(c.code, "&", matches, this), captured | its_own
    return matches, captured


def _struct(c: Compiler, pattern: ast.MatchClass, subject: Value) -> Outcome:
    named, value = c.evaluate(pattern.cls), records.contents(c, present(subject))
    if isinstance(subject, Ref) and named == Static(subject.shape.python):
        names = [
            *(field_names(subject.shape.python) or ())[: len(pattern.patterns)],
            *pattern.kwd_attrs,
        ]
        items = [instances.attribute(c, subject, name) for name in names]
        return _every(c, subject, [*pattern.patterns, *pattern.kwd_patterns], items)
    kind = value.kind if isinstance(value, Compound) else None
    if kind is None or named != Static(kind.python) or len(pattern.patterns) > len(kind.fields):
        raise RuleError(
            f"the pattern {ast.unparse(pattern)} doesn't fit the subject's type and fields",
            "name the struct that the subject is, or use if",
        )
    assert isinstance(value, Compound)
    fields = [kind.fields.index(records.field_of(kind, name)) for name in pattern.kwd_attrs]
    items = [value.items[index] for index in (*range(len(pattern.patterns)), *fields)]
    return _every(c, subject, [*pattern.patterns, *pattern.kwd_patterns], items)
