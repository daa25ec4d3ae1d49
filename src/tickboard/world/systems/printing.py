"""`print` in a compiled rule. The rule hands the values to Python, which formats them."""

import ast
import ctypes

from tickboard.compiler.checking import flow, records, sequences
from tickboard.compiler.checking.context import literal, word_of
from tickboard.compiler.emitting.arithmetic import operand
from tickboard.compiler.emitting.conversions import address_of, number
from tickboard.compiler.emitting.values import (
    NONE,
    OPTIONAL,
    RAGGED,
    Compound,
    Ref,
    Static,
    Value,
    flag,
    kind_is,
    present,
)
from tickboard.compiler.errors import RuleError
from tickboard.compiler.faults import Fault
from tickboard.compiler.library import foreign
from tickboard.compiler.syntax import messages
from tickboard.compiler.syntax.messages import Shown
from tickboard.compiler.types.scalars import INT64
from tickboard.world.loops.dialect import RuleCompiler
from tickboard.world.systems import lists

_PRINTER = ctypes.CFUNCTYPE(None, ctypes.c_int64)
_ENDINGS = {"sep": " ", "end": "\n"}


def compile_print(c: RuleCompiler, node: ast.Call) -> None:
    named = {str(keyword.arg): c.evaluate_optional(keyword.value) for keyword in node.keywords}
    texts = {
        name: getattr(named.pop(name, Static(usual)), "object", 0)
        for name, usual in _ENDINGS.items()
    }
    if named.keys() - {"flush"} or not all(isinstance(text, str) for text in texts.values()):
        raise RuleError("print takes only values here, and constant sep and end", c.advice.debug)
    for index, argument in enumerate(node.args):
        if index:
            _emit(c, literal(str(texts["sep"])), [])
        for part in argument.values if isinstance(argument, ast.JoinedStr) else [argument]:
            is_plain = isinstance(part, ast.FormattedValue) and part.format_spec is None
            if isinstance(part, ast.FormattedValue) and not is_plain:
                _emit(c, *messages.message(c, part, shows_all=True))
            else:
                _print(c, c.evaluate_optional(getattr(part, "value", part) if is_plain else part))
    _emit(c, literal(str(texts["end"])), [])


def _print(c: RuleCompiler, value: Value) -> None:
    if kind_is(value, OPTIONAL):
        ways = (lambda: _print(c, present(value)) or NONE), (lambda: _print(c, NONE) or NONE)  # type: ignore[func-returns-value]
        flow.either(c, number(value.items[0], "a flag"), *ways)
    elif isinstance(value, Ref) or kind_is(value, RAGGED) or lists.is_list_field(value):
        _print_items(c, value)
    elif isinstance(whole := records.copy_of(c, value), Compound) and whole.kind:
        _emit(c, literal(f"{whole.kind.name}("), [])
        for index, (name, part) in enumerate(zip(whole.kind.by_name, whole.items, strict=True)):
            _emit(c, ", " * bool(index) + f"{name}=" * (not whole.kind.is_vector), [])
            _print(c, part)
        _emit(c, ")", [])
    else:
        _emit(c, *messages.shown(c, whole))


def _print_items(c: RuleCompiler, items: Value) -> None:
    name = c.hidden_name()
    c.frame.variables[name] = flag(False)

    def print_item(item: Value) -> None:
        with c.code.only_if(operand(c.code, number(c.frame.variables[name], "a flag"), 1)):
            _emit(c, ", ", [])
        _print(c, item)
        c.frame.variables[name] = flag(True)

    _emit(c, "[", [])
    sequences.for_each(c, items, [name], print_item)
    _emit(c, "]", [])


def _emit(c: RuleCompiler, template: str, values: Shown) -> None:
    code, fault = c.code, Fault(Exception, template, tuple(show for _, show in values))
    words = code.reserve(len(values) * INT64.size)
    for index, (value, _) in enumerate(values):
        code.do(f"store i64 {word_of(code, value)}, ptr {code.offset(words, index * INT64.size)}")

    def printer(address: int) -> None:
        print(fault.message((ctypes.c_int64 * len(values)).from_address(address)), end="")

    foreign.call(c, _PRINTER(printer), [address_of(code, words, INT64)], {})
