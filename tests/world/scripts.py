"""Rules that tests write as text, in real files."""

import re
import textwrap

from tickboard.core.usercode import import_file
from tickboard.world import World

HEADER = """\
import ctypes, dataclasses, enum, math, os, random, time, typing
import numpy as np
from tickboard.world import *
"""


def module_from(folder, text):
    path = folder / f"rules{len(list(folder.iterdir()))}.py"
    path.write_text(HEADER + textwrap.dedent(text))
    return import_file(path)


def evaluate(folder, expressions):
    """What each gives in a rule. There, `i` and `f` hide a number from the compiler."""
    lines = "".join(f"\n    out.found[{n}, 0] = {text}" for n, text in enumerate(expressions))
    text = f"""
@singleton
class Out:
    zero: int = 0
    found: Grid2[np.float64]

def hidden(out, number):
    return number + out.zero

@system
def work(out: Mut[Out]):{lines}
"""
    for name in "if":
        text = re.sub(rf"\b{name}\(", "hidden(out, ", text)
    module = module_from(folder, text)
    world = World([module.work])
    debugged = World([module.work], debug=True)
    found = []
    for each in world, debugged:
        each.tick()
        found.append({text: each[module.Out].found[n, 0] for n, text in enumerate(expressions)})
    assert [
        (text, found[1][text])
        for text, one in found[0].items()
        if repr(one) != repr(found[1][text])
    ] == []
    return found[0]
