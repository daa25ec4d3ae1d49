"""Each thing that the checker refuses: where, why, and what to write instead.

The line that must be blamed ends in `#!`.
"""

import ctypes.util
import textwrap
from pathlib import Path

import pytest
from world.scripts import module_from

from tickboard import TickboardWarning
from tickboard.world import RuleError, World

TYPES = """
class Kind(ByteEnum):
    AIR = 0
    ROCK = 1
class Mood(enum.IntEnum):
    CALM = 0
@struct
class Cell:
    heat: int
@singleton
class Field:
    cells: Grid2[int] = Grid2(8, 8)
    other: Grid2[int] = Grid2(8, 8)
    cube: Grid3[Kind]
    structs: Grid2[Cell]
    count: int
@component
class Tag:
    n: int
@event
class Ping:
    pass
@scene
class Level:
    pass
TABLE = [1, 2, 3]
"""

DECLARATIONS = {
    "a constant that holds cells": (
        "@component\nclass A:\n    g: Grid2[int]\nG = Grid2[int](2, 2)\nG[0, 0] = 1\nONE = A(G)\n"
        "def rule():\n    spawn(ONE) #!",
        "would be lost",
        "load_numpy",
    ),
    "a default with other cells": (
        "@singleton\nclass A:\n    g: Grid2[int] = Grid2[float](2, 2) #!",
        "Grid2[float]",
        "cell type",
    ),
    "a default that holds cells": (
        "G = Grid2[int](2, 2)\nG[0, 0] = 1\n@singleton\nclass A:\n    g: Grid2[int] = G #!",
        "would be lost",
        "load_numpy",
    ),
    "two cell types": ("@singleton\nclass A:\n    g: Grid2[int, int] #!", "one cell", "int2"),
    "text as a cell": ("@singleton\nclass A:\n    cells: Grid2[str] #!", "text", "number"),
    "a struct with text": ("@struct\nclass A:\n    name: str #!", "text", "number"),
    "a dataclass with a list": (
        "@dataclasses.dataclass\nclass B:\n    items: list[int] #!\n"
        "@singleton\nclass A:\n    cells: Grid2[B]",
        "list",
        "elsewhere",
    ),
    "a map as a cell": ("@singleton\nclass A:\n    cells: Grid2[dict] #!", "dict", "elsewhere"),
    "a grid as a cell": (
        "@singleton\nclass A:\n    g: Grid2[Grid2[int]] #!",
        "a cell",
        "component",
    ),
    "a component as a cell": ("@singleton\nclass A:\n    g: Grid2[Tag] #!", "Tag", "Entity"),
    "an unknown cell type": (
        "@singleton\nclass A:\n    g: Grid2['Knd'] #!",
        "mean 'Kind'",
        "define",
    ),
    "an unfit cell type": ("@singleton\nclass A:\n    g: Grid2[complex] #!", "complex", "numbers"),
    "no cell type": ("@singleton\nclass A:\n    g = Grid2(4, 4) #!", "cell type", "Grid2[int]"),
    "a grid in a struct": ("@struct\nclass A:\n    g: Grid2[int] #!", "struct", "component"),
    "a grid in an event": ("@event\nclass A:\n    g: Grid2[int] #!", "event", "component"),
    "a grid in an input": ("@input_record\nclass A:\n    g: Grid2[int] #!", "input", "component"),
    "a float size": (
        "@singleton\nclass A:\n    g: Grid2[int] = Grid2(1.5, 2) #!",
        "whole",
        "width",
    ),
    "too many sizes": ("@singleton\nclass A:\n    g: Grid2[int] = Grid2(1, 2, 3) #!", "2", "width"),
    "2-D for 3-D": ("@singleton\nclass A:\n    g: Grid3[int] = Grid2(1, 2) #!", "Grid3", "depth"),
    "a bad default": ("@component\nclass A:\n    n: int = 'x' #!", "'x'", "default"),
    "a large byte enum": (
        "class E(ByteEnum):\n    BIG = 256 #!\n@struct\nclass A:\n    e: E",
        "BIG",
        "255",
    ),
    "an untyped parameter": ("def rule(field): #!\n    pass", "field", "annotate"),
    "a grid parameter": ("def rule(g: Grid2[int]): #!\n    pass", "grid", "singleton"),
    "a number parameter": ("def rule(n: int): #!\n    pass", "selects nothing", "component"),
    "a parameter twice": ("def rule(a: Field, b: Mut[Field]): #!\n    pass", "twice", "b"),
    "changing Time": ("def rule(t: Mut[Time]): #!\n    t.tick = 0", "read-only", "t: Time"),
    "Mut in a view": ("@view\ndef rule(f: Mut[Field]): #!\n    f.count = 1", "view", "input"),
    "writing in a view": ("@view\ndef rule(f: Field):\n    f.count = 1 #!", "read-only", "input"),
    "spawning in a view": ("@view\ndef rule():\n    spawn() #!", "only read", "system"),
    "local state in a system": (
        "@local\nclass L:\n    n: int\ndef rule(l: L): #!\n    pass",
        "only views",
        "@singleton",
    ),
    "a handler without an event": ("@handler\ndef rule(): #!\n    pass", "one event", "@event"),
    "writing without Mut": (
        "def rule(f: Field):\n    f.cells[0, 0] = 1 #!",
        "read-only",
        "Mut[Field]",
    ),
    "clearing without Mut": ("def rule(f: Field):\n    f.cells.clear() #!", "clear", "Mut[Field]"),
    "looping without Mut": (
        "def rule(f: Field):\n    for at in parallel(f.cells): #!\n        pass",
        "parallel",
        "Mut[Field]",
    ),
    "async": ("async def rule(f: Field): #!\n    pass", "async", "plain def"),
    "a cycle": ("@system(after='rule')\ndef rule(): #!\n    pass", "rule after rule", "drop"),
    "an unknown order": ("@system(before='rul')\ndef rule(): #!\n    pass", "mean 'rule'", "names"),
    "a parallel loop in a helper": (
        "def helper(f):\n    for at in parallel(f.cells): #!\n        pass\n"
        "def rule(f: Mut[Field]):\n    helper(f)",
        "helper",
        "system",
    ),
    "a write through a helper": (
        "def bump(f: Mut[Field]):\n    f.count += 1 #!\ndef outer(f):\n    bump(f)\n"
        "def rule(f: Mut[Field]):\n    for at in parallel(f.cells):\n        outer(f)",
        "rule reaches from line",
        "ordered loop",
    ),
    "a cell written by a helper": (
        "def poke(f, at):\n    f.cells[at] = 1 #!\n"
        "def rule(f: Mut[Field]):\n    for at in parallel(f.cells):\n        poke(f, at)",
        "computed",
        "own position",
    ),
    "a helper without Mut": (
        "def bump(f: Field):\n    f.count += 1 #!\ndef rule(f: Mut[Field]):\n    bump(f)",
        "read-only",
        "Mut",
    ),
    "random through a helper": (
        "def roll():\n    return random.randint(1, 6) #!\n"
        "def rule(f: Mut[Field]):\n    f.count = roll()",
        "diverge",
        "Random",
    ),
    "returning a grid": (
        "def get(f):\n    return f.cells #!\ndef rule(f: Mut[Field]):\n    get(f)[0, 0] = 1",
        "return a grid",
        "singleton",
    ),
    "recursion": (
        "def down(n):\n    return down(n - 1) if n else 0 #!\n"
        "def rule(f: Mut[Field]):\n    f.count = down(f.count)",
        "calls itself",
        "loop",
    ),
    "a draw in a step": (
        "def rule(f: Mut[Field], r: Mut[Random]):\n    for at in parallel(f.cells):\n"
        "        f.cells[at] = r.below(3) #!",
        "generator",
        "noise(at",
    ),
}

BODIES = {
    "a finished loop's variable in a step": (
        "for i in range(2): pass\nfor at in parallel(f.cells):\n    i += 1 #!",
        "outside the loop",
        "ordered loop",
    ),
    "an unknown grid method": ("f.cells.claer() #!", "mean 'clear'", "use"),
    "an unknown field": ("f.cout = 1 #!", "mean 'count'", "fields"),
    "an unknown name": ("f.count = TABEL[0] #!", "mean 'TABLE'", "define"),
    "a local grid": ("g = f.cells #!", "local", "f.cells[at]"),
    "a local owner": ("g = f #!", "has a grid", "through f"),
    "passing a grid": ("clamp(f.cells, 0, 1) #!", "take a grid", "singleton"),
    "assigning a grid": ("f.cells = f.other #!", "another", "Grid2(width, height)"),
    "a grid with no field": ("g = Grid2(4, 4) #!", "new grid", "field"),
    "a new grid of floats": ("f.cells = Grid2(4.5, 4) #!", "whole", "int"),
    "a new grid of three": ("f.cells = Grid2(4, 4, 4) #!", "at most 2", "width, height"),
    "a new grid in 3-D": ("f.cells = Grid3(4, 4, 4) #!", "not a Grid2", "width, height"),
    "arguments to clear": ("f.cells.clear(1) #!", "clear", "plain"),
    "a grid as text": ("f'{f.cells}' #!", "text", "plain Python"),
    "a cell changed in place": ("f.structs[0, 0].heat += 1 #!", "in place", "store"),
    "one index": ("f.cells[3] = 1 #!", "indexed", "[x, y]"),
    "two indexes in 3-D": ("f.count = f.cube[1, 2] #!", "indexed", "[x, y, z]"),
    "a float index": ("f.cells[0.5, 1] = 1 #!", "floats", "ints"),
    "a slice": ("f.cells[:, 0] = 1 #!", "sliced", "loop"),
    "a float in an int": ("f.count = f.count / 2 #!", "fraction", "//"),
    "another enum": ("f.cube[0, 0, 0] = Mood.CALM #!", "Mood", "Kind("),
    "a number for a struct": ("f.structs[0, 0] = 1 #!", "Cell", "Cell("),
    "looping over a number": ("for at in f.count: #!\n    pass", "loop over", "range"),
    "parallel over a range": ("for at in parallel(range(3)): #!\n    pass", "grid", "grid field"),
    "parallel elsewhere": ("x = parallel(f.cells) #!", "header", "for at in"),
    "a taken name": ("at = 1\nfor at in parallel(f.cells): #!\n    pass", "taken", "new name"),
    "three names in 2-D": ("for x, y, z in f.cells: #!\n    pass", "int2", "x, y"),
    "a varying block": ("for at in parallel(f.cells, by=f.count): #!\n    pass", "constant", "64"),
    "a block of 0": ("for at in parallel(f.cells, by=0): #!\n    pass", "1 to 64", "64"),
    "a block of 65": ("for at in parallel(f.cells, by=(2, 65)): #!\n    pass", "1 to 64", "64"),
    "a float offset": ("for at in parallel(f.cells, offset=0.5): #!\n    pass", "offset", "int2"),
    "a 3-D offset": ("for at in parallel(f.cells, 2, int3(1)): #!\n    pass", "offset", "int2"),
    "waiting in a loop": ("for at in f.cells:\n    yield #!", "wait", "next tick"),
    "assigning at in order": ("for at in f.cells:\n    at += 1 #!", "position", "local"),
    "outside the block": (
        "for at in parallel(f.cells, by=2):\n    f.cells[at + int2(2, 0)] = 1 #!",
        "outside its block",
        "constants",
    ),
    "a loop's counter in a write": (
        "for at in parallel(f.cells, by=2):\n    for i in range(2):\n"
        "        f.cells[at.x + i, at.y] = 1 #!",
        "computed",
        "constants",
    ),
    "an outer variable": (
        "n = 0\nfor at in parallel(f.cells):\n    n += 1 #!",
        "outside",
        "ordered",
    ),
    "a step's variable after it": (
        "for at in parallel(f.cells):\n    n = 1\nf.count = n #!",
        "no value",
        "assign",
    ),
    "a variable on one path": ("if f.count:\n    n = 1\nf.count = n #!", "no value", "every path"),
    "two types": ("n = 1 if f.count else (1, 2) #!", "may be", "one type"),
    "random": ("f.count = int(random.random()) #!", "diverge", "Random"),
    "NumPy's random": ("f.count = np.random.randint(3) #!", "diverge", "Random"),
    "time": ("f.count = int(time.time()) #!", "real time", "Time"),
    "the platform's sin": ("f.count = int(math.sin(f.count)) #!", "platform", "sin from tickboard"),
    "NumPy's exp": ("f.count = int(np.exp(f.count)) #!", "platform", "exp from tickboard"),
    "a fractional power": ("f.count = int(f.count ** 0.3) #!", "machine", "exp"),
    "a global": ("global TABLE #!", "outside", "singleton"),
    "changing a constant": ("TABLE[0] = 1 #!", "constant", "singleton"),
    "an unknown list method": ("[1].shove() #!", "shove", "append"),
    "an iterator": ("g = (n for n in TABLE)\nnext(g) #!", "iterator", "next(x for"),
    "a negative uint64": ("n = np.uint64(f.count) if f.count else -1 #!", "negative", "int64"),
    "try": ("try: #!\n    pass\nfinally:\n    pass", "exceptions", "if"),
    "with": ("with TABLE: #!\n    pass", "can't be compiled", "helper"),
    "a class": ("class A: #!\n    pass", "class", "top level"),
    "a late lambda": ("[lambda: k for k in TABLE] #!", "outlive", "k=k"),
    "NumPy's arrays": ("np.linspace(0, 1) #!", "linspace", "helper"),
    "spawning an event": ("spawn(Ping()) #!", "not a component", "@component"),
    "a result": ("return 3 #!", "nowhere", "store"),
}

LOST = {
    "a cell": ("cell = f.structs[0, 0]\ncell.heat = 3", "f.structs[0, 0] = cell"),
    "a cell once stored": (
        "cell = f.structs[0, 0]\nf.structs[1, 0] = cell\ncell.heat = 3\ncell = Cell(1)\n"
        "f.structs[2, 0] = cell",
        "store it back",
    ),
    "a cell in a loop": (
        "for at in f.structs:\n    cell = f.structs[at]\n    if cell.heat:\n        cell.heat -= 1",
        "f.structs[at] = cell",
    ),
    "one field": ("at = f.cells.size\nat.x = 1\nf.count = at.y", "store it back"),
    "a loop's item": (
        "for cell in [Cell(1)]:\n    cell.heat += 1\n    f.count += cell.heat",
        "items[i] = cell",
    ),
    "an argument": ("def warm(cell):\n    cell.heat += 1\nwarm(Cell(1))", "Mut[...]"),
    "a generator": (
        "dice = Random.seeded(1)\ncopy = dice\nfor at in f.cells:\n    f.cells[at] = copy.below(6)",
        "dice = copy",
    ),
}
ROWS = "rows = [[0], [0]]\n"
SHARED = {
    "through a row": ROWS + "row = rows[0]\nrow[0] = 1\nf.count = rows[0][0] #!",
    "behind a row": ROWS + "row = rows[f.count]\nrows[0][0] = 1\nf.count = row[0] #!",
    "through a loop's row": ROWS + "for row in rows: #!\n    row[0] = 1",
    "through a choice": "a, b = [0], [0]\nc = a if f.count else b\nc *= 2\nlen(a) #!",
    "in the next pass": (
        "old, new = [0], [1]\nwhile f.count:\n    new[0] = 2\n    old[0] #!\n    old = new"
    ),
    "in a helper": ROWS + "def wipe(m):\n    row = m[0]\n    row[0] = 1\nwipe(rows) #!",
}
BODIES |= {f"a list changed {k}": (body, "shares", "list(") for k, body in SHARED.items()}
BODIES["one struct under two names"] = (
    "def both(a: Mut[Cell], b: Mut[Cell]):\n    a.heat = b.heat = 1\ncell = Cell(0)\n"
    "both(cell, cell) #!",
    "two names",
    "once",
)
BODIES["a grid's positions"] = "list(f.cells) #!", "for loop", "for at in f.cells"
BODIES["a Mut record's name"] = "f = Field() #!", "leave the record", "fields"

STEPS = {
    "another cell": ("f.cells[at + int2(1, 0)] = 1", "another cell", "pull"),
    "swapped axes": ("f.cells[at.y, at.x] = 1", "computed", "pull"),
    "a fixed cell": ("f.cells[0, 0] = 1", "computed", "pull"),
    "a position in a variable": ("p = at; f.cells[p] = 1", "computed", "own position"),
    "a field": ("f.count = 1", "outside the loop", "ordered loop"),
    "another grid": ("f.other[at] = 1", "another grid", "loop of its own"),
    "a new grid": ("f.cells = Grid2(2, 2)", "outside the loop", "ordered loop"),
    "at": ("at = int2(0, 0)", "position", "local"),
    "a part of at": ("at.x = 0", "position", "local"),
    "break": ("break", "break", "continue"),
    "return": ("return", "return", "continue"),
    "another loop": ("for p in parallel(f.other): pass", "another parallel", "ordered"),
    "clear": ("f.cells.clear()", "clear", "before or after"),
    "spawn": ("spawn(Tag())", "spawn", "before or after"),
    "add": ("add(Entity(), Tag())", "add", "before or after"),
    "remove": ("remove(Entity(), Tag)", "remove", "before or after"),
    "destroy": ("destroy(Entity())", "destroy", "before or after"),
    "send": ("send(Ping())", "send", "before or after"),
    "load": ("load_scene(Level())", "load", "before or after"),
    "unload": ("unload_scene(Entity())", "unload", "before or after"),
    "a file": ("open('x')", "outside the state", "plain Python"),
}


def as_rule(body):
    return "def rule(f: Mut[Field]):\n" + textwrap.indent(body, "    ")


CASES = {
    **DECLARATIONS,
    **{name: (as_rule(body), *words) for name, (body, *words) in BODIES.items()},
    **{
        f"in a step, {name}": (as_rule(f"for at in parallel(f.cells):\n    {line} #!"), *words)
        for name, (line, *words) in STEPS.items()
    },
    **{
        f"dead in a step, {name}": (
            as_rule(f"for at in parallel(f.cells):\n    if len(TABLE) > 3:\n        {line} #!"),
            *words,
        )
        for name, (line, *words) in STEPS.items()
    },
    **{
        f"dead {name}": (as_rule(f"{body} #!"), "diverge", "Random")
        for name, body in {
            "after return": "return\nrandom.random()",
            "in elif": "if True:\n    pass\nelif f.count:\n    nothing()\n    random.random()",
            "in while": "while False:\n    random.random()",
            "in for": "for _ in ():\n    random.random()",
            "in a case": "match 1:\n    case 2:\n        random.random()",
            "in and": "False and random.random()",
            "in a choice": "f.count = 1 if True else random.random()",
        }.items()
    },
}


@pytest.mark.filterwarnings("ignore::tickboard.TickboardWarning")
@pytest.mark.parametrize("case", CASES)
def test_refused(case, tmp_path):
    text, reason, remedy = CASES[case]
    with pytest.raises(RuleError) as caught:
        World([module_from(tmp_path, TYPES + text).rule])
    error = caught.value
    assert Path(error.file).read_text().splitlines()[error.line - 1].endswith("#!"), error
    assert reason in error.reason
    assert remedy in error.remedy
    assert all(part in str(error) for part in (error.file, f"line {error.line}", error.remedy))


@pytest.mark.parametrize("case", LOST)
def test_a_change_to_a_copy_that_is_never_stored_draws_a_warning(case, tmp_path):
    body, remedy = LOST[case]
    text = TYPES + as_rule(body)
    with pytest.warns(TickboardWarning) as caught:
        World([module_from(tmp_path, text).rule])
    (message,) = (str(each.message) for each in caught if "stays in it" in str(each.message))
    assert remedy in message


@pytest.mark.parametrize(
    ("call", "reason"),
    [("LIBC.rand()", "random"), ("LIBC.abs(1)", "argtypes"), ("LIBM.cosf(1)", "platform")],
)
def test_c_functions_that_are_refused(call, reason, tmp_path):
    libraries = "".join(
        f"LIB{name.upper()} = ctypes.CDLL({ctypes.util.find_library(name)!r})\n" for name in "cm"
    )
    with pytest.raises(RuleError, match=reason):
        World([module_from(tmp_path, TYPES + libraries + as_rule(call)).rule])


@pytest.mark.parametrize(
    ("body", "warning"), [("pass", "never uses f"), ("n = f.count", "never changes f")]
)
def test_needless_parameters_draw_a_warning(body, warning, tmp_path):
    with pytest.warns(TickboardWarning, match=f"line .*{warning}"):
        World([module_from(tmp_path, TYPES + as_rule(body)).rule])


@pytest.mark.parametrize(
    "body",
    [
        "cell = f.structs[0, 0]\ncell.heat += 1\nf.count = cell.heat",
        "cell = Cell(1)\nf.count = cell.heat\ncell.heat += 1",
        "both = [f.structs[0, 0], f.structs[1, 0]]\nboth[0].heat = 1\nf.count = both[0].heat",
        "def warm(cell):\n    cell.heat = 1\n    return cell\nf.count = 0\nwarm(f.structs[0, 0])",
    ],
)
def test_a_change_that_is_never_stored_draws_a_warning(body, tmp_path):
    with pytest.warns(TickboardWarning, match="line .* (stays in it|result is dropped)"):
        World([module_from(tmp_path, TYPES + as_rule(body)).rule])


@pytest.mark.parametrize(
    "body",
    [
        "cell = Cell(1)\nfor at in f.cells:\n    f.cells[at] = cell.heat\n    cell.heat += 1",
        "cell = f.structs[0, 0]\ncell.heat += 1\nf.structs[0, 0] = Cell(cell.heat * 2)",
        "cell = f.structs[0, 0]\ncell.heat = 1\nfor at in parallel(f.structs):\n"
        "    f.structs[at] = cell",
        "cell = f.structs[0, 0]\ncell.heat = 1\nf.count = sum(cell for cell in TABLE)\n"
        "f.structs[0, 0] = (lambda: cell)()",
        "def warm(cell):\n    cell.heat += 1\n    return Cell(cell.heat * 2)\n"
        "f.structs[0, 0] = warm(f.structs[0, 0])",
        "f.count = f.cube[0, 0] if len(TABLE) > 3 else 1",  # dead code need not compile
    ],
)
def test_what_is_neither_refused_nor_warned_of(body, tmp_path):
    World([module_from(tmp_path, TYPES + as_rule(body)).rule])


def test_time_is_not_told_to_become_mut(tmp_path):
    with pytest.raises(RuleError, match="copy the value to a local"):
        World([module_from(tmp_path, "def rule(clock: Time):\n    clock.tick = 1").rule])
