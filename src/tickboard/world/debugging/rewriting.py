"""A function's twin, in which each operation goes through `operations`. Its lines are the same."""

import ast
import copy
from collections.abc import Iterator
from itertools import count
from types import CellType, CodeType, FunctionType
from typing import Any

from tickboard.compiler.reading.names import local_names
from tickboard.compiler.reading.source import Definition, definition_of
from tickboard.compiler.syntax.expressions import SYMBOLS

OPERATIONS = "_tickboard"
_CODE = "__debugged__"


def twin_of(function: FunctionType, operations: Any) -> FunctionType:
    original = function.__code__
    if vars(function).get(_CODE, [None])[0] is not original:
        vars(function)[_CODE] = original, _rewritten(function)
    code = vars(function)[_CODE][1]
    cells = dict(zip(original.co_freevars, function.__closure__ or (), strict=True))
    closure = tuple(cells.get(name) or CellType(operations) for name in code.co_freevars)
    twin = FunctionType(code, function.__globals__, None, function.__defaults__, closure)
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin


def _rewritten(function: FunctionType) -> CodeType:
    original, tree = function.__code__, copy.deepcopy(definition_of(function))
    tree.args.defaults, tree.args.kw_defaults = [], [None] * len(tree.args.kwonlyargs)
    new = _Rewriter().visit(tree)
    module: Any = ast.parse(f"def outer({', '.join([OPERATIONS, *original.co_freevars])}): pass")
    if isinstance(new, ast.FunctionDef):
        new.decorator_list, new.name = [], f"{new.name} "  # so that its own name stays a global
    module.body[0].body = [ast.Expr(new) if isinstance(new, ast.Lambda) else new]
    outer = _inner(compile(ast.fix_missing_locations(module), original.co_filename, "exec"))
    return _inner(outer).replace(co_name=original.co_name, co_qualname=original.co_qualname)


def _inner(code: CodeType) -> CodeType:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)][-1]


def _call(name: str, *arguments: Any) -> ast.Call:
    function = ast.Attribute(ast.Name(OPERATIONS, ast.Load()), name, ast.Load())
    parts = [part if isinstance(part, ast.expr) else ast.Constant(part) for part in arguments]
    return ast.Call(function, parts, [])


def _set(name: str, value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(name, ast.Store())], value)


def _get(name: str) -> ast.expr:
    return ast.Name(name, ast.Load())


class _Rewriter(ast.NodeTransformer):
    def __init__(self) -> None:
        self._scopes: list[set[str]] = []
        self._declared: dict[str, str] = {}
        self._spare = (f"_{number}_" for number in count())

    def visit(self, node: Any) -> Any:
        new = super().visit(node)
        for made in new if isinstance(new, list) else [new]:
            if hasattr(node, "lineno") and made is not node:
                ast.fix_missing_locations(ast.copy_location(made, node))
        return new

    def _function(self, node: Definition) -> Definition:
        named = {
            n.id for n in ast.walk(node) if isinstance(n, ast.Name) and type(n.ctx) is ast.Store
        }
        self._scopes.append(named | set(local_names(node)))
        declared, self._declared = self._declared, {}
        for argument in (part for part in ast.walk(node.args) if isinstance(part, ast.arg)):
            argument.annotation = None
        if isinstance(node, ast.FunctionDef):
            node.returns = None
        self.generic_visit(node)
        self._scopes.pop()
        self._declared = declared
        return node

    visit_FunctionDef = visit_Lambda = _function  # noqa: N815

    def _is_local(self, name: str) -> bool:
        return any(name in scope for scope in self._scopes)

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        return _call("literal", node) if type(node.value) in (int, float) else node

    def visit_Name(self, node: ast.Name) -> ast.expr:
        is_outer = isinstance(node.ctx, ast.Load) and not self._is_local(node.id)
        return _call("literal", node) if is_outer and node.id != "super" else node

    def visit_match_case(self, node: ast.match_case) -> ast.match_case:
        pattern, node.pattern = node.pattern, ast.MatchAs()
        self.generic_visit(node)
        node.pattern = pattern
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        return _call("binary", SYMBOLS[type(node.op)], *map(self.visit, (node.left, node.right)))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        if isinstance(node.op, ast.Not):
            return self.generic_visit(node)
        return _call("unary", SYMBOLS[type(node.op)], self.visit(node.operand))

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        """Each operand is wrapped, so that Python still chains them."""
        symbols, parts = [SYMBOLS[type(op)] for op in node.ops], [node.left, *node.comparators]
        if len(symbols) == 1:
            return _call("compare", symbols[0], *map(self.visit, parts))
        first, *others = (_call("Link", self.visit(part)) for part in parts)
        return ast.Compare(first, node.ops, list(others))

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        if not isinstance(node.ctx, ast.Load):
            return self.generic_visit(node)
        return _call("attribute", self.visit(node.value), node.attr)

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        if not isinstance(node.ctx, ast.Load):
            return self.generic_visit(node)
        return _call("item", self.visit(node.value), self._key(node.slice))

    def _key(self, node: ast.expr) -> Any:
        if not isinstance(node, ast.Slice):
            return self.visit(node)
        return _call("span", *(p and self.visit(p) for p in (node.lower, node.upper, node.step)))

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        node.func = _call("callee", node.func)
        return node

    def _display(self, node: ast.Tuple | ast.List) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Load):
            node.elts = [p if isinstance(p, ast.Starred) else _call("copied", p) for p in node.elts]
        return node

    visit_Tuple = visit_List = _display  # noqa: N815

    def visit_ListComp(self, node: ast.ListComp) -> ast.expr:
        self.generic_visit(node)
        node.elt = _call("copied", node.elt)
        return node

    def visit_comprehension(self, node: ast.comprehension) -> ast.comprehension:
        self.generic_visit(node)
        node.iter = _call("each", node.iter)
        return node

    def visit_For(self, node: ast.For) -> ast.stmt:
        self.generic_visit(node)
        node.iter = _call("each", node.iter)
        return node

    def visit_NamedExpr(self, node: ast.NamedExpr) -> ast.expr:
        return ast.NamedExpr(node.target, _call("held", self.visit(node.value)))

    def visit_Assign(self, node: ast.Assign) -> list[ast.stmt]:
        if len(node.targets) == 1 and isinstance(node.targets[0], ast.Name):
            return list(self._assign(node.targets[0], self.visit(node.value)))
        first = _set(value := next(self._spare), self.visit(node.value))
        return [first, *(s for target in node.targets for s in self._assign(target, _get(value)))]

    def visit_AnnAssign(self, node: ast.AnnAssign) -> list[ast.stmt]:
        if isinstance(node.target, ast.Name):
            self._declared[node.target.id] = ast.unparse(node.annotation)
        return (
            self.visit_Assign(ast.Assign([node.target], node.value)) if node.value else [ast.Pass()]
        )

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.stmt]:
        symbol, value = SYMBOLS[type(node.op)], self.visit(node.value)
        if isinstance(node.target, ast.Name):
            return list(
                self._assign(node.target, _call("update", symbol, _get(node.target.id), value))
            )
        root, path = self._path(node.target)
        start, steps = next(self._spare), next(self._spare)
        new = _call("update", symbol, _call("read", _get(start), _get(steps)), value)
        store = self._store(root, _get(start), _get(steps), new)
        return [_set(start, self.visit(root)), _set(steps, path), store]

    def _assign(self, target: ast.expr, value: ast.expr) -> Iterator[ast.stmt]:
        if isinstance(target, ast.Name):
            yield _set(target.id, _call("held", value, self._declared.get(target.id)))
        elif isinstance(target, ast.Tuple | ast.List):
            names = [ast.Name(next(self._spare), ast.Store()) for _ in target.elts]
            pairs = list(zip(target.elts, names, strict=True))
            parts = [ast.Starred(n, ast.Store()) if type(p) is ast.Starred else n for p, n in pairs]
            yield ast.Assign([ast.Tuple(list(parts), ast.Store())], value)
            for part, name in pairs:  # all are read before any is written
                if not isinstance(part, ast.Name):
                    yield _set(name.id, _call("detached", _get(name.id)))
            for part, name in pairs:
                yield from self._assign(
                    part.value if type(part) is ast.Starred else part, _get(name.id)
                )
        else:
            root, path = self._path(target)
            yield self._store(root, self.visit(root), path, value)

    def _path(self, node: ast.expr) -> tuple[ast.expr, ast.expr]:
        """What a target is a part of, and the way from there: a key in a tuple, or a name."""
        steps: list[ast.expr] = []
        while isinstance(node, ast.Attribute | ast.Subscript):
            if isinstance(node, ast.Attribute):
                steps.insert(0, ast.Constant(node.attr))
            else:
                steps.insert(0, ast.Tuple([self._key(node.slice)], ast.Load()))
            node = node.value
        return node, ast.Tuple(steps, ast.Load())

    def _store(self, root: ast.expr, start: ast.expr, path: ast.expr, value: ast.expr) -> ast.stmt:
        """A vector is a value, so the variable that holds it gets a new one."""
        stored = _call("stored", start, path, value)
        is_own = isinstance(root, ast.Name) and root.id in self._scopes[-1]
        return _set(root.id, stored) if is_own else ast.Expr(stored)  # type: ignore[attr-defined]
