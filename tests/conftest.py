import gc
import random
import signal

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers
from support import ROOT, SHARED, Finished, tickboard_command

from tickboard.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# It also draws constants from the modules imported so far, which differ from worker to worker.
providers._get_local_constants = lambda: providers._local_constants

# A shell starts background jobs deaf to Ctrl-C, which the tests of it would wait for in vain.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Compiling makes millions of objects that live on, which the usual threshold keeps going over.
gc.set_threshold(200_000)

# The package whose kernels each built-in game uses, where the names differ.
PACKAGES = {"sand": "world", "life": "world", "heat": "world"}

# Workers take groups in this order: those that compile a game's kernels, then those that only load
# them. The rest are short, and come last so that the workers end together.
FIRST_GROUPS = ["cards", "othello", "sokoban", "beach", "world", "lab", "web", "net", "play"]


def pytest_addoption(parser):
    parser.addoption("--update-golden", action="store_true", help="rewrite tests/golden")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("corpus") and not SHARED.is_dir():
            item.add_marker(pytest.mark.skip(reason="needs the reference files in ../shared"))
        # One worker takes all of a package's tests, so that no kernel is compiled twice.
        if item.get_closest_marker("xdist_group"):
            continue
        game = getattr(item, "callspec", None) and item.callspec.params.get("game_name")
        group = game or item.path.relative_to(ROOT / "tests").parts[0]
        item.add_marker(pytest.mark.xdist_group(PACKAGES.get(group, group)))
    items.sort(key=_turn_of)


def _turn_of(item):
    (group,) = item.get_closest_marker("xdist_group").args
    return FIRST_GROUPS.index(group) if group in FIRST_GROUPS else len(FIRST_GROUPS)


def pytest_runtest_setup():
    """A full collection would take seconds if it went over all that earlier tests compiled."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def _the_same_luck():
    """What is given no seed, such as a game at the table or `space.sample()`, gets a fixed one."""
    random.seed(0)
    np.random.seed(0)
    with pytest.MonkeyPatch.context() as patch:
        for source in "secrets.randbits", "numpy.random.bit_generator.randbits":
            patch.setattr(source, random.Random(0).getrandbits)
        yield


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run a `tickboard` command in this process."""
    monkeypatch.setattr("tickboard.cli._build", tickboard_command)

    def run(*args):
        with pytest.raises(SystemExit) as stop:
            main([str(arg) for arg in args])
        return Finished(stop.value.code, *capsys.readouterr())

    return run
