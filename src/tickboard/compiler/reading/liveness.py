"""Which variables may still be read, before and after each statement.

A variable that won't be can be forgotten, so that its name may hold another type on another path.
"""

import ast
from functools import lru_cache

from tickboard.compiler.reading.names import SCOPES, free_names, own_nodes, statements_of
from tickboard.compiler.reading.source import Definition

Names = frozenset[str]

_CONSUMERS = {"sum", "any", "all", "min", "max", "next", "list", "tuple", "sorted", "set", "dict"}


class Liveness:
    def __init__(self, tree: Definition) -> None:
        self.before: dict[ast.AST, Names] = {}
        self.after: dict[ast.AST, Names] = {}
        self._always = _read_later(tree) | {a.arg for a in tree.args.args[:1]}  # for super()
        self._loops: list[tuple[Names, Names]] = []
        """For each loop that is open: what is live after a break, and after a continue."""
        if not isinstance(tree, ast.Lambda):
            self._block(tree.body, self._always)

    def _block(self, statements: list[ast.stmt], live: Names) -> Names:
        for statement in reversed(statements):
            self.after[statement] = live
            live = self.before[statement] = self._statement(statement, live) | self._always
        return live

    def _statement(self, node: ast.stmt, live: Names) -> Names:
        match node:
            case ast.If():
                ways = self._block(node.body, live) | self._block(node.orelse, live)
                return ways | _read(node.test)
            case ast.While() | ast.For():
                return self._loop(node, live)
            case ast.Match():
                bodies = [self._block(case.body, live) for case in node.cases]
                return live.union(_read(node), *bodies)
            case ast.Break() | ast.Continue():
                return self._loops[-1][isinstance(node, ast.Continue)]
            case ast.Return() | ast.Raise():
                return _read(node)
            case ast.Assign():
                return live.difference(*map(_assigned, node.targets)) | _read(node)
            case ast.AnnAssign() if node.value:
                return live - _assigned(node.target) | _read(node)
        return live | _read(node)

    def _loop(self, node: ast.While | ast.For, live: Names) -> Names:
        is_for = isinstance(node, ast.For)
        header = [node.iter, node.target] if isinstance(node, ast.For) else [node.test]
        at_top = self._block(node.orelse, live).union(*map(_read, header))
        while True:
            self._loops.append((live, at_top))
            needed = self._block(node.body, at_top)
            self._loops.pop()
            needed -= _assigned(header[-1]) if is_for else set()
            if needed <= at_top:
                return at_top
            at_top |= needed


@lru_cache(4096)
def liveness_of(tree: Definition) -> Liveness:
    return Liveness(tree)


@lru_cache(65536)
def _read(node: ast.AST) -> Names:
    nodes = list(ast.walk(node))
    updated = [n.target for n in nodes if isinstance(n, ast.AugAssign)]
    names = (n for n in nodes if isinstance(n, ast.Name))
    return frozenset(n.id for n in names if not isinstance(n.ctx, ast.Store) or n in updated)


def _assigned(target: ast.expr) -> Names:
    names = (n for n in own_nodes([target]) if isinstance(n, ast.Name))
    return frozenset(n.id for n in names if isinstance(n.ctx, ast.Store))


def _read_later(tree: Definition) -> Names:
    """What inner functions and generators read, who knows when."""
    nodes = list(own_nodes(statements_of(tree)))
    calls = [n for n in nodes if isinstance(n, ast.Call)]
    at_once = [n.args[0] for n in calls if n.args and getattr(n.func, "id", "") in _CONSUMERS]
    lazy = [_read(n) for n in nodes if isinstance(n, ast.GeneratorExp) and n not in at_once]
    inner = [free_names(n) for n in nodes if isinstance(n, SCOPES)]
    return frozenset().union(*lazy, *inner)
