"""Changes to a copy that nothing reads again. In plain Python they would reach the original."""

import ast

from tickboard.world.compiler.context import Compiler
from tickboard.world.compiler.values import Compound
from tickboard.world.source import definition_of


def note_if_lost(c: Compiler, target: ast.expr) -> None:
    """Note an assignment to a part of a variable, if that is the last use of the variable."""
    root, frame = target, c.frame
    while isinstance(root, ast.Attribute | ast.Subscript):
        root = root.value
    if c.is_runtime or not isinstance(root, ast.Name) or root.id in frame.written_back:
        return
    is_copy = isinstance(frame.variables.get(root.id), Compound)
    if is_copy and not _used_again(root, definition_of(frame.function)):
        c.effects.lost_changes[frame.function.__code__.co_filename, root.lineno] = root.id


def _used_again(use: ast.Name, function: ast.AST) -> bool:
    def mentions(tree: ast.AST) -> list[ast.Name]:
        return [n for n in ast.walk(tree) if isinstance(n, ast.Name) and n.id == use.id]

    if any(name.lineno > use.lineno for name in mentions(function)):
        return True
    loops = [mentions(n) for n in ast.walk(function) if isinstance(n, ast.For | ast.While)]
    # The next pass of a loop may read it, unless each pass starts with a new copy.
    return any(
        use in names and not any(isinstance(name.ctx, ast.Store) for name in names)
        for names in loops
    )
