"""Variables hold copies, where Python would share. This finds the places at which that shows.

What is true of a variable along a path is kept as a note among the variables, so that it follows
branches and loops as they do. A note's name is `#`, its topic and the variables that it is about.
"""

import ast
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations

from tickboard.compiler.checking.context import Compiler
from tickboard.compiler.checking.frames import Frame
from tickboard.compiler.emitting.values import (
    Compound,
    Origin,
    Unusable,
    Value,
    is_reference,
    present,
)
from tickboard.compiler.errors import forbidden
from tickboard.compiler.reading.source import Definition, definition_of
from tickboard.compiler.types.kinds import Struct

_NOTE = Unusable("", "")
_SHARED = "shared"


def root_of(node: ast.AST) -> ast.Name | None:
    """The variable of which an expression is a part."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node if isinstance(node, ast.Name) else None


def variable_holding(node: ast.expr) -> ast.Name | None:
    """As `root_of`, except that a slice is a new list."""
    return None if any(isinstance(part, ast.Slice) for part in ast.walk(node)) else root_of(node)


def _notes(variables: Mapping[str, Value]) -> list[tuple[str, str, list[str]]]:
    """Each note's name, topic and variables."""
    split = ((name, name.split()) for name in variables if name.startswith("# "))
    return [(name, words[1], words[2:]) for name, words in split]


def notes_about(variables: Mapping[str, Value], names: Collection[str]) -> dict[str, Value]:
    """The notes that are about these names alone."""
    return {note: _NOTE for note, _, about in _notes(variables) if all(n in names for n in about)}


# Lists mean what they do in Python, so a list that two variables hold can be changed through one
# only if the other is not used again.


def lists_in(value: Value) -> frozenset[Origin]:
    if not isinstance(value, Compound):
        return frozenset()
    return value.identities.union(*map(lists_in, value.items))


def frozen(value: Value) -> Value:
    """A value whose lists can't be changed."""
    if not isinstance(value, Compound):
        return value
    return replace(value, items=tuple(map(frozen, value.items)), is_list=False)


def _shared(*names: str) -> str:
    return " ".join(["#", _SHARED, *sorted(names)])


def _note_sharing(frame: Frame, name: str, lists: frozenset[Origin]) -> None:
    for other, value in list(frame.variables.items()) if lists else ():
        if other != name and not other.startswith("#") and lists & lists_in(value):
            frame.variables[_shared(name, other)] = _NOTE


def rebound(frame: Frame, name: str, value: Value) -> None:
    """A variable is being given a new value."""
    for note, _, about in _notes(frame.variables):
        if name in about:
            del frame.variables[note]
    _note_sharing(frame, name, lists_in(value))


def unpacked(frame: Frame, names: Collection[str]) -> None:
    """Variables have each been given an item. After `a, b = b, a` they share nothing."""
    for pair in combinations(names, 2):
        frame.variables.pop(_shared(*pair), None)


def altered(frame: Frame, name: str, value: Value) -> None:
    """A part of a variable is being changed, which makes it `value`."""
    remedy = "change it through one name, as in rows[y][x] = 1, or copy it with list(...)"
    for _, topic, about in _notes(frame.variables):
        if topic == _SHARED and name in about:
            (other,) = set(about) - {name}
            if other in frame.fixed:
                raise forbidden(frame.fixed[other].reason, remedy)
            holder = "the loop" if "#" in other else other
            reason = f"{holder} shares a list with {name}, which line {frame.line} changes"
            frame.variables[other] = Unusable(reason, remedy)
    _note_sharing(frame, name, lists_in(value) - lists_in(frame.variables[name]))


# Structs are values, so a change to one must be read, and is most likely meant to be stored.


@dataclass
class Change:
    """An assignment to a part of a variable, or a call that changes it."""

    file: str
    function: Definition
    target: ast.expr
    root: ast.Name
    kind: Struct | None
    by_call: bool
    reads: set[ast.Name] = field(default_factory=set)
    """The uses of the variable that may come after it."""


def note_change(c: Compiler, target: ast.expr, by_call: bool = False) -> None:
    frame, root = c.frame, root_of(target)
    if c.is_strict or c.dead_in or not c.in_users_code:
        return
    if root is None or root.id in frame.written_back:
        return
    whole = present(frame.variables.get(root.id, _NOTE))
    if not isinstance(whole, Compound) or _holds_reference(whole):
        return
    is_struct = whole.kind and whole.kind.fields
    if by_call or isinstance(target, ast.Attribute) or (is_struct and target is not root):
        kind = _struct_in(whole)
        file, tree = frame.function.__code__.co_filename, definition_of(frame.function)
        c.changes.setdefault(str(id(target)), Change(file, tree, target, root, kind, by_call))
        frame.variables[f"# {id(target)} {root.id}"] = _NOTE
        c.copies_changed += 1


def _holds_reference(value: Value) -> bool:
    parts = value.items if isinstance(value, Compound) else ()
    return is_reference(value) or any(map(_holds_reference, parts))


def _struct_in(value: Value) -> Struct | None:
    """The kind of a struct, or of the structs in a list."""
    if not isinstance(value, Compound):
        return None
    if value.kind and value.kind.fields:
        return value.kind
    return next(filter(None, map(_struct_in, value.items)), None)


def note_read(c: Compiler, frame: Frame, use: ast.Name) -> None:
    for _, topic, about in _notes(frame.variables) if c.changes else ():
        if topic != _SHARED and about == [use.id]:
            c.changes[topic].reads.add(use)


def check_changes(changes: Collection[Change]) -> Iterator[tuple[str, str, int]]:
    """Gives a warning, with its file and line, for each change to a copy that goes nowhere."""
    changing = {change.root for change in changes}
    for change in changes:
        name, line, sources = change.root.id, change.root.lineno, _sources(change)
        nodes, reads = list(ast.walk(change.function)), change.reads - changing
        if change.by_call and not sources and not _is_statement(change.target, nodes):
            continue  # it is called for its result, as a generator of the rule's own is
        members = {_without_indexes(n.value): n.attr for n in nodes if isinstance(n, ast.Attribute)}
        read = {members.get(use) for use in reads}
        remedy = _remedy(change, sources)
        shares_in_python = sources and change.kind and not issubclass(change.kind.python, tuple)
        stays = shares_in_python and None not in read and not _goes_on(reads, sources, nodes, line)
        unread = not read - _untouched(change)
        if unread or stays:
            yield (
                f"{name} is a value of its own, so this change stays in it; {remedy}",
                change.file,
                line,
            )


def _is_statement(argument: ast.expr, nodes: list[ast.AST]) -> bool:
    calls = [n.value for n in nodes if isinstance(n, ast.Expr) and isinstance(n.value, ast.Call)]
    return any(argument in (getattr(call.func, "value", None), *call.args) for call in calls)


def _without_indexes(node: ast.expr) -> ast.expr:
    return _without_indexes(node.value) if isinstance(node, ast.Subscript) else node


def _untouched(change: Change) -> set[str]:
    """The fields that a change leaves alone."""
    parts = [n for n in ast.walk(change.target) if getattr(n, "value", None) is change.root]
    if change.kind is None or not parts or not isinstance(parts[0], ast.Attribute):
        return set()
    return set(change.kind.by_name) - {parts[0].attr}


def _sources(change: Change) -> list[ast.AST]:
    """The parameter, loops and assignments that make a variable a copy of something else."""
    name, found = change.root.id, list[ast.AST]()

    def consider(target: ast.expr, source: ast.AST) -> None:
        if isinstance(target, ast.Tuple | ast.List):
            sources = source.elts if isinstance(source, ast.Tuple) else [source] * len(target.elts)
            for pair in zip(target.elts, sources, strict=False):
                consider(*pair)
        elif isinstance(source, ast.List | ast.ListComp):
            for item in source.elts if isinstance(source, ast.List) else [source.elt]:
                consider(target, item)
        elif getattr(target, "id", None) == name and not isinstance(source, ast.Call | ast.BinOp):
            found.append(source)

    for node in ast.walk(change.function):
        match node:
            case ast.arg(arg=parameter) if parameter == name:
                found.append(node)
            case ast.For() | ast.comprehension():
                consider(node.target, node)
            case ast.Assign():
                for target in node.targets:
                    consider(target, node.value)
            case ast.AnnAssign() | ast.NamedExpr() if node.value:
                consider(node.target, node.value)
    return found


def _goes_on(reads: set[ast.Name], sources: list[ast.AST], nodes: list[ast.AST], line: int) -> bool:
    """Whether a copy is made into a result, or into a new value for what it was copied from."""
    results = [n for n in nodes if isinstance(n, ast.Return) and isinstance(n.value, ast.Call)]
    if any(part in reads for result in results for part in ast.walk(result)):
        return True
    owners = tuple(ast.unparse(s).partition("[")[0] for s in sources if root_of(s))
    targets = [n for n in nodes if isinstance(n, ast.Attribute | ast.Subscript) and n.lineno > line]
    return any(isinstance(t.ctx, ast.Store) and ast.unparse(t).startswith(owners) for t in targets)


def _remedy(change: Change, sources: list[ast.AST]) -> str:
    name = change.root.id
    is_list = any(isinstance(n, ast.Subscript) for n in ast.walk(change.target))
    match sources:
        case [ast.arg(), *_]:
            return f"take it as {name}: Mut[...], or return it"
        case [ast.For(), *_]:
            return f"store it back in each pass, as in items[i] = {name}"
        case [source, *_] if root_of(source) and not is_list:
            return f"store it back: {ast.unparse(source)} = {name}"
    return "store it where it should last"
