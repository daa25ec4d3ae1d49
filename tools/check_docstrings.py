"""Fails if a name in the API reference has no docstring, or a public package has no page.

That is each name in a module's `__all__`, and each public method and property of those classes.
A method may inherit its docstring. Fields and enum members may leave it to their class's.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

import griffe

import tickboard

ROOT = Path(__file__).parents[1]


def public_objects(module: griffe.Object) -> Iterator[griffe.Object | griffe.Alias]:
    yield module
    for name in module.exports or ():
        yield (exported := module[str(name)])
        for member in exported.all_members.values() if exported.is_class else ():
            if (member.is_function or "property" in member.labels) and member.name[0] != "_":
                yield member


def faults() -> Iterator[str]:
    pages = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/reference/api/*.md"))
    shown = re.findall(r"^::: (\S+)", pages, re.MULTILINE)
    for module in "tickboard", *(f"tickboard.{part}" for part in tickboard._PARTS):
        if module not in shown:
            yield f"{module} has no page in docs/reference/api"
    loader = griffe.GriffeLoader(
        search_paths=[ROOT / "src"],
        extensions=griffe.load_extensions("griffe_inherited_docstrings"),
    )
    loader.load("tickboard")
    for module in shown:
        for each in public_objects(loader.modules_collection[module]):
            if not (each.docstring and each.docstring.value):
                yield f"{each.canonical_path} has no docstring"


if __name__ == "__main__":
    sys.exit("\n".join(sorted(set(faults()))) or None)
