"""Scripts, notebook cells, the cache, the commands and the reference check."""

import linecache
import os
import re
import shutil
import signal
import subprocess
import sys

import pytest
from support import EXAMPLES, SHARED
from world.scripts import HEADER, module_from

from tickboard.core import codecache
from tickboard.world import RuleError, World

COUNTER = """
@singleton
class Tally:
    cells: Grid2[int] = Grid2(200, 200)

@system
def count(tally: Mut[Tally]):
    for at in parallel(tally.cells):
        tally.cells[at] += step()
"""
WALKERS = """
class Mood(ByteEnum):
    CALM = 0
    KEEN = 1

@struct
class Pace:
    at: int2
    mood: Mood = Mood.KEEN

class Load(typing.NamedTuple):
    weight: float

@component
class Walker:
    pace: Pace
    load: Load
    friend: Entity

def step():
    return 2

@system(after=count)
def walk(walker: Mut[Walker], me: Entity):
    if walker.pace.mood == Mood.CALM:
        walker.pace.at += int2(1, step())
        walker.load, walker.friend = Load(1.5), me
"""


def python(*arguments):
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_a_script_is_compiled_once_and_again_after_an_edit_to_a_helper(tmp_path):
    script = tmp_path / "game.py"
    script.write_text(
        f"{HEADER}from rates import step\n{COUNTER}\n"
        "import tickboard.compiler.loading.jit as jit\n"
        "compiled, optimised = [], jit.optimised\n"
        "jit.optimised = lambda *given: compiled.append(1) or optimised(*given)\n"
        "world = World([count])\nworld.tick()\nprint(world[Tally].cells[1, 1], bool(compiled))"
    )
    shutil.rmtree(
        codecache.cache_folder() / "kernels" / "tickboard.world.count", ignore_errors=True
    )
    printed = []
    for rate in (3, 3, 4):
        (tmp_path / "rates.py").write_text(f"RATE = {rate}\ndef step():\n    return RATE\n")
        printed.append(python("-B", script))
    assert printed == ["3 True\n", "3 False\n", "4 True\n"]


def run_cell(text, scope):
    """As IPython does: the source is in no file, but in `linecache`."""
    name = f"<cell-{len(linecache.cache)}>"
    linecache.cache[name] = len(text), None, text.splitlines(keepends=True), name
    exec(compile(text, name, "exec"), scope)


def test_notebook_cells_can_redefine_helpers_and_constants():
    scope, found = {"__name__": __name__}, []
    run_cell(HEADER + COUNTER, scope)
    for cell in [
        "def step():\n    return RATES[0] * SCALE\nRATES, SCALE = [1], 1",
        "SCALE = 5",
        "RATES[0] = 2",
        "def step():\n    return 7",
    ]:
        run_cell(cell, scope)
        world = World([scope["count"]])
        world.tick()
        found.append(world[scope["Tally"]].cells[0, 0])
    assert found == [1, 5, 10, 7]
    run_cell("def step():\n    return time.time()", scope)
    with pytest.raises(RuleError, match=r"<cell-\d+>, line 2"):
        World([scope["count"]])


def test_a_file_edited_after_it_ran_is_not_compiled_in_its_place(tmp_path):
    helpers = module_from(tmp_path, "def step():\n    return 1")
    module = module_from(tmp_path, COUNTER)
    module.step = helpers.step
    with open(helpers.__file__, "w") as file:
        file.write(HEADER + "def step():\n    return 2")
    with pytest.raises(RuleError, match="has changed"):
        World([module.count])


@pytest.mark.skipif(os.name != "posix", reason="it signals itself through libc")
def test_ctrl_c_during_a_threaded_loop_is_not_lost(tmp_path):
    module = module_from(
        tmp_path,
        "signal = getattr(ctypes.CDLL(None), 'raise')\nsignal.argtypes = [ctypes.c_int]\n"
        "def step():\n    return 1\n"
        + COUNTER.replace("    for at", f"    signal({signal.SIGINT:d})\n    for at"),
    )
    world, previous = (
        World([module.count], threads=2),
        signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    try:
        with pytest.raises(KeyboardInterrupt):
            world.tick()
    finally:
        signal.signal(signal.SIGINT, previous)
    assert world[module.Tally].cells.to_numpy().all()


def test_the_schedule_command(cli, tmp_path):
    module = module_from(tmp_path, "def step():\n    return 1\n" + COUNTER)
    assert "count (once, 1 parallel loop)" in cli("world", "schedule", module.__file__).out
    rows = cli("world", "schedule", EXAMPLES / "voxels.py", "--json").rows
    assert [row["name"] for row in rows] == ["rain", "fall", "raise_island"]
    assert rows[1]["waits_for"] == [{"system": "rain", "reason": "both write Terrain"}]
    assert "fall (once, 1 parallel loop)" in cli("world", "schedule", "sand").out
    broken = module_from(tmp_path, COUNTER.replace("step()", "random.random()"))
    refused = cli("world", "schedule", broken.__file__)
    assert refused.code == 2
    assert re.fullmatch(r"error: .*rules\d\.py, line 12: random is .* Instead, .*\n", refused.err)
    assert cli("world", "schedule", EXAMPLES / "pig.py").code == 2


def test_the_shared_verbs_serve_the_voxel_example(cli, tmp_path):
    game, replay = f"{EXAMPLES / 'voxels.py'}:Islands", tmp_path / "islands.replay"
    assert cli("run", game, "--ticks", 60, "--record", replay).code == 0
    assert cli("verify", replay, "--game", game, "--json").rows[0]["ok"]
    assert cli("render", replay, "--game", game, "-o", tmp_path / "islands.png").code == 0


@pytest.mark.corpus
@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_the_reference_check_passes():
    assert "heat" in python(SHARED / "world" / "check.py")


def test_a_notebooks_world_goes_to_another_process_with_cloudpickle(tmp_path):
    cloudpickle, scope = pytest.importorskip("cloudpickle"), {"__name__": "__main__"}
    run_cell(HEADER + COUNTER, scope)
    run_cell(WALKERS, scope)
    world = World([scope["count"], scope["walk"]])
    walker = world.spawn(scope["Walker"])
    world.tick()
    (parcel := tmp_path / "world").write_bytes(cloudpickle.dumps(world))
    twin = cloudpickle.loads(parcel.read_bytes())
    for each in world, twin:
        each.tick()
        assert each[walker, scope["Walker"]].pace.at == (2, 4)
    load = "import pickle, sys; w = pickle.load(open(sys.argv[1], 'rb')); w.tick()"
    assert int(python("-c", f"{load}; print(w.state_hash())", parcel)) == world.state_hash()


def test_a_type_decorator_may_have_empty_brackets(tmp_path):
    text = COUNTER.replace("@singleton", "@singleton()").replace("step()", "3")
    module = module_from(tmp_path, text)
    world = World([module.count])
    world.tick()
    assert world[module.Tally].cells[1, 1] == 3


@pytest.mark.parametrize("marker", ["Mut", "Previous", "Inputs"])
def test_a_marker_takes_one_type(marker):
    with pytest.raises(RuleError, match=rf"(?s)line 4.*{marker}\[...\] takes one type"):
        # Python 3.14 works an annotation out only when it is asked for.
        run_cell(f"{HEADER}def rule(both: {marker}[Time, Random]): pass\nWorld([rule])", {})
