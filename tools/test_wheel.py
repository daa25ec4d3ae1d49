"""The wheel in dist/, installed far from the checkout, with an empty cache."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.tags import sys_tags
from packaging.utils import parse_wheel_filename
from support import EXAMPLES, ROOT
from web.clients import Client, open_room

from tickboard.core.processor import host

HASH = re.compile(r'"hash": *"(\w+)"')
TRANSCRIPT = "f5d6c3d3c4f4f6f3e6e7"
ENDGAME = "--XXXXX--OOOXX-O-OOOXXOX-OXOXOXXOXXXOXXX--XOXOXX-XXXOOO--OOOOO-- X"

COMMANDS = {
    "demo": ["demo", "games"],
    "beach": [
        "run beach --bots hard,easy --record round.replay",
        "verify round.replay",
        "render round.replay --tick 50 -o round.png",
        "synctest beach --ticks 60 --peers 2",
        "beach generate --posts 2 --gulls 1 -o puzzle.txt",
        "beach generate --seats 3",
        "beach solve puzzle.txt",
    ],
    "worlds": [
        "run sand --ticks 20 --option width=600 --option threads=2 --save sand.save",
        "render sand.save -o sand.png",
        "run life --ticks 5 --save life.save",
        "render life.save -o life.png",
        "synctest heat --ticks 20",
    ],
    "othello": [
        "othello perft 5",
        "othello solve endgame.obf --threads 2",
        "othello book grow own.book --positions 2 --depth 4",
        "othello book show f5 --book own.book",
        f"othello analyse {TRANSCRIPT} --depth 4",
        "match othello --bots mcts,level3 --games 2 --threads 2",
    ],
    "sokoban": [
        "sokoban generate --count 2 -o levels.sok",
        "sokoban generate --tessellation hexoban -o levels.hsb",
        "sokoban analyse levels.sok",
        "sokoban solve levels.sok -o solved.sok",
        "sokoban solve levels.hsb --optimal",
        "sokoban solve levels.sok --level 1 --threads 2 --optimise pushes --time-limit 1",
        "sokoban optimise solved.sok --time-limit 0.2 -o solved.sok",
        "sokoban check solved.sok",
        "run sokoban --file levels.sok --bots mcts --ticks 3",
    ],
    "cards": [
        "cards balance mage warrior --games 20",
        "cards check ember.toml",
        "match cards --bots planner,greedy,mcts --games 6 --ticks 8",
    ],
}

BATCHES_AND_SEARCH = """
import numpy as np, tickboard
from tickboard.lab import MCTS, Batch, CFR

def evaluate(observations, masks):
    return np.ones(masks.shape, "f4" if len(masks) > 8 else "f8"), np.zeros(len(masks))

def step(batch):
    batch.step(batch.legal_mask.argmax(axis=-1))

step(Batch("beach", size=8, threads=2))
for game in {games}:
    for threads in 1, 2:
        step(batch := Batch(game, size=64, threads=threads))
        batch[[0, 1]] = batch[[2, 3]]
        batch.reset(seed=3)
        MCTS(8, evaluate=evaluate, gumbel=True).search_batch(batch)
    MCTS(20).search(batch.game(0))
    MCTS(20, evaluate=evaluate, batch_size=4, dirichlet_fraction=0.2).search(batch.game(0))
"""

KERNELS_WITHOUT_CODE = """
import contextlib, gc, importlib, pkgutil, tickboard
from tickboard.core import codecache, kernel
for module in pkgutil.walk_packages(tickboard.__path__, "tickboard."):
    if module.name != "tickboard.__main__":
        with contextlib.suppress(ModuleNotFoundError):  # it needs one of the extras
            importlib.import_module(module.name)
names = {each._cache._name for each in gc.get_objects() if type(each) is kernel._EntryKernel}
assert len(names) > 50
print(*sorted(name for name in names if not (codecache.SHIPPED / "kernels" / name).is_dir()))
"""

PERFT = "from tickboard import othello; print(othello.perft(4))"


@pytest.fixture(scope="session")
def wheel():
    (path,) = ROOT.glob("dist/tickboard-*.whl")
    return path


@pytest.fixture(scope="session")
def installed(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    venv.create(folder, with_pip=True)
    paths = sysconfig.get_paths("venv", {"base": str(folder), "platbase": str(folder)})
    python = shutil.which("python", path=paths["scripts"])
    pins = ROOT / "requirements" / "dev.txt"
    subprocess.run([python, "-m", "pip", "install", "-q", "-c", pins, wheel], check=True)
    package = Path(paths["platlib"], "tickboard")
    before = {file: file.stat().st_mtime_ns for file in package.rglob("*")}
    yield SimpleNamespace(python=python, package=package)
    assert {file: file.stat().st_mtime_ns for file in package.rglob("*")} == before


class User:
    def __init__(self, python, home):
        self.python, self.home = python, home
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("NUMBA", "PYTHON"))}
        self.settings = inherited | {
            "TICKBOARD_CACHE_DIR": str(home / "cache"),
            "TICKBOARD_DATA_DIR": str(home / "data"),
        }

    def start(self, *arguments):
        command = self.python, *arguments
        return subprocess.Popen(
            command, cwd=self.home, env=self.settings, stdout=subprocess.PIPE, text=True
        )

    def run(self, *arguments):
        process = self.start(*arguments)
        printed, _ = process.communicate()
        assert process.returncode == 0, arguments
        return printed.strip()

    def compiled(self):
        return sorted(entry.parent.name for entry in self.home.glob("cache/kernels/*/*"))


@pytest.fixture
def user(installed, tmp_path):
    shutil.copy(EXAMPLES / "cards" / "ember.toml", tmp_path)
    (tmp_path / "endgame.obf").write_text(ENDGAME)
    return User(installed.python, tmp_path)


def test_it_is_tagged_for_this_python_and_system_alone(wheel):
    tags = parse_wheel_filename(wheel.name)[3]
    assert tags & set(sys_tags())
    assert {tag.interpreter for tag in tags} == {
        f"cp{sysconfig.get_config_var('py_version_nodot')}"
    }
    assert not {tag.platform for tag in tags} & {"any", "linux_x86_64", "linux_aarch64"}


def test_it_asks_for_the_compilers_that_its_code_fits(installed):
    (metadata,) = installed.package.parent.glob("tickboard-*.dist-info/METADATA")
    for name in "numba", "llvmlite":
        assert f"Requires-Dist: {name}=={version(name)}\n" in metadata.read_text("utf-8")


def test_it_has_code_for_every_kernel(user):
    assert user.run("-c", KERNELS_WITHOUT_CODE) == ""


def test_it_plays_as_code_that_is_compiled_on_the_spot(user):
    demo = "-m", "tickboard", "demo", "--json"
    from_source = subprocess.check_output([sys.executable, *demo], text=True)
    assert len(hashes := HASH.findall(from_source)) == 7
    assert HASH.findall(user.run(*demo)) == hashes


@pytest.mark.parametrize("part", COMMANDS)
def test_commands_compile_nothing(user, part):
    for command in COMMANDS[part]:
        user.run("-m", "tickboard", *command.split())
        assert user.compiled() == [], command


def test_batches_and_search_compile_nothing(user):
    games = '"othello", "sokoban", "cards", tickboard.new("sokoban", reverse=True)'
    user.run("-c", BATCHES_AND_SEARCH.format(games=games))
    assert user.compiled() == []


def test_a_users_game_compiles_only_its_own_rules(user):
    for example in "connect_four", "kuhn":
        shutil.copy(EXAMPLES / f"{example}.py", user.home)
    script = BATCHES_AND_SEARCH.format(games='"connect_four.py:ConnectFour", "kuhn.py:Kuhn"')
    user.run("-c", script + "CFR('kuhn.py:Kuhn').iterate(3)")
    assert "tickboard.games.ConnectFour" in user.compiled()
    assert all(name.startswith("tickboard.games.") for name in user.compiled()), user.compiled()


def test_the_table_compiles_nothing(user):
    tables = {
        "beach": ["human", "hard"],
        "beach-puzzle": ["human"],
        "beach-editor": ["human"],
        "othello": ["human", "hard"],
        "sokoban": ["human"],
        "cards": ["human", "planner"],
        "sand": ["human"],
    }
    with ExitStack() as stack:
        process = stack.enter_context(
            user.start("-m", "tickboard", "serve", "--no-open", "--port=0")
        )
        stack.callback(process.terminate)
        server = SimpleNamespace(port=int(re.search(r":(\d+)", process.stdout.readline())[1]))
        for kind, players in tables.items():
            player = Client(stack, server, **open_room(server, kind, players))
            player.until(lambda state: state["room"]["ready"])
    assert user.compiled() == []


def test_another_patch_of_numpy_keeps_the_code(user):
    assert user.run("-c", f"import numpy; numpy.__version__ += '9'; {PERFT}") == "244"
    assert user.compiled() == []


@pytest.mark.parametrize(
    "difference",
    [
        "import numba; numba.__version__ += '9'",
        "import numba, numpy; numpy.__version__ = '3.0.0'",
        "import os; os.environ['NUMBA_BOUNDSCHECK'] = '1'",
        pytest.param(
            "import os; os.environ['NUMBA_CPU_FEATURES'] = '+popcnt,-avx2,-avx512f'",
            marks=pytest.mark.skipif(host().levels == ["generic"], reason="Arm has one level"),
        ),
    ],
)
def test_code_that_does_not_fit_is_left_alone(user, difference):
    assert user.run("-c", f"{difference}; {PERFT}") == "244"
    assert "tickboard.othello.counting._perft" in user.compiled()


@pytest.mark.skipif(sys.platform == "win32", reason="the paths get too long")
def test_changed_source_is_compiled(user, installed):
    copy = shutil.copytree(installed.package, user.home / "tickboard")
    run = "-m", "tickboard", "run", "heat", "--ticks", "3", "--json"
    before = HASH.search(user.run(*run))[1]
    assert user.compiled() == []
    rules = copy / "world" / "demos" / "heat.py"
    rules.write_text(rules.read_text("utf-8").replace("total // 8", "total // 9"), "utf-8")
    assert before not in user.run(*run)
    assert "tickboard.world.spread" in user.compiled()
