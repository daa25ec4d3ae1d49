"""The default observation as straight-line Python, written once for each type of state.

Walking the layout at each call would take longer than most games' rules.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

from tickboard.play.plain.layouts import Fields, Layout, Leaf, Listed, Maybe
from tickboard.play.plain.showing import MISSING, for_json, numbers_of


@cache
def flattener(layout: Layout, pads: bool) -> Any:
    """A function that gives a state's numbers. If it pads, there are always as many."""
    body = ["out = []", *_lines(layout, "state", 0, pads), "return out"]
    scope: dict[str, Any] = {"__name__": __name__, "numbers_of": numbers_of, "for_json": for_json}
    exec("\n".join(["def flatten(state):", *_indented(body)]), scope)
    return scope["flatten"]


def _lines(layout: Layout, value: str, depth: int, pads: bool) -> Iterator[str]:
    """Statements that add the numbers of an expression to `out`."""
    name = f"part{depth}"
    if _is_number(layout, pads):
        yield f"out.append({value})"
    elif isinstance(layout, Maybe):
        yield f"if ({name} := {value}) is None:"
        yield f"    out += {(MISSING,) * (layout.width if pads else 1)}"
        yield "else:"
        yield from _indented(_lines(layout.inner, name, depth + 1, pads))
    elif isinstance(layout, Listed):
        items = f"{name}.values()" if layout.python is dict else name
        yield f"{name} = {value}"
        if _is_number(layout.item, pads):
            yield f"out += {items}"
        else:
            yield f"for item{depth} in {items}:"
            yield from _indented(_lines(layout.item, f"item{depth}", depth + 1, pads))
        if layout.most is not None:
            yield f"out += {(MISSING,) * layout.item.width} * ({layout.most} - len({name}))"
    elif isinstance(layout, Fields):
        yield f"{name} = {value}"
        for index, part in enumerate(layout.parts):
            field = f"{name}[{index}]" if layout.is_tuple else f"{name}.{layout.names[index]}"
            yield from _lines(part, field, depth + 1, pads)
    else:
        yield f"out += numbers_of(for_json({value}))"


def _is_number(layout: Layout, pads: bool) -> bool:
    """A view, being JSON, has None for a float that is not finite."""
    return isinstance(layout, Leaf) and layout.is_number and (pads or layout.python is not float)


def _indented(lines: Any) -> list[str]:
    return [f"    {line}" for line in lines]
