"""What a function's tree says of its variables."""

import ast
from collections.abc import Iterable, Iterator
from functools import lru_cache

from tickboard.compiler.reading.source import Definition

SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def own_nodes(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """These nodes and all within them, but for what inner functions and loops' targets own."""
    for node in nodes:
        yield node
        if isinstance(node, ast.comprehension):
            yield from own_nodes([node.iter, *node.ifs])
        elif not isinstance(node, SCOPES):
            yield from own_nodes(ast.iter_child_nodes(node))


def statements_of(tree: Definition) -> list[ast.AST]:
    return [tree.body] if isinstance(tree, ast.Lambda) else [*tree.body]


def bound_by(node: ast.AST) -> str | None:
    """The variable that a node itself assigns."""
    if isinstance(node, ast.Name):
        return None if isinstance(node.ctx, ast.Load) else node.id
    return node.name if isinstance(node, ast.FunctionDef | ast.MatchAs | ast.MatchStar) else None


@lru_cache(4096)
def outer_names(tree: Definition) -> frozenset[str]:
    """The variables of enclosing functions that it, or a function within it, may assign."""
    found = [node.names for node in ast.walk(tree) if isinstance(node, ast.Nonlocal)]
    walruses = [
        [inner.target.id for inner in ast.walk(node) if isinstance(inner, ast.NamedExpr)]
        for node in ast.walk(tree)
        if isinstance(node, COMPREHENSIONS)
    ]
    return frozenset().union(*found, *walruses)


@lru_cache(4096)
def local_names(tree: Definition) -> frozenset[str]:
    nodes = list(own_nodes(statements_of(tree)))
    parameters = {node.arg for node in ast.walk(tree.args) if isinstance(node, ast.arg)}
    outer = [node.names for node in nodes if isinstance(node, ast.Nonlocal | ast.Global)]
    return frozenset(parameters.union(filter(None, map(bound_by, nodes)))).difference(*outer)


@lru_cache(4096)
def free_names(tree: Definition) -> tuple[str, ...]:
    """At least all the names that it takes from outside itself."""
    named = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    return tuple(sorted(named - local_names(tree)))


@lru_cache(4096)
def kept_lists(tree: Definition) -> frozenset[ast.AST]:
    """The empty lists that it assigns or yields, and any other whose variable it changes."""
    nodes = list(own_nodes(statements_of(tree)))
    parts = [n.value for n in nodes if isinstance(n, ast.Attribute)]
    parts += [n.value for n in nodes if isinstance(n, ast.Subscript) and type(n.ctx) is ast.Store]
    changed = {part.id for part in parts if isinstance(part, ast.Name)}
    found = set()
    for node in nodes:
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.Yield) and node.value:
            is_changed = not changed.isdisjoint(filter(None, map(bound_by, ast.walk(node))))
            values = node.value.elts if isinstance(node.value, ast.Tuple) else [node.value]
            found |= {v for v in values if isinstance(v, ast.List) and (is_changed or not v.elts)}
    return frozenset(found)


@lru_cache(4096)
def is_generator(tree: Definition) -> bool:
    return any(isinstance(n, ast.Yield | ast.YieldFrom) for n in own_nodes(statements_of(tree)))
