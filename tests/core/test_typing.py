import os

import pytest
from mypy import api

from tickboard.core.threads import check_threads

PROGRAM = """
from typing import assert_type
import tickboard
from tickboard.beach import BeachGame
from tickboard.othello import OthelloGame

class Mine(tickboard.PlainSimulation[int]):
    def step(self, actions: list[int]) -> None: ...

assert_type(tickboard.new("othello"), OthelloGame)
assert_type(tickboard.new("beach", seed=7, seats=4), BeachGame)
assert_type(tickboard.new(Mine, 3), Mine)
assert_type(tickboard.new(Mine()), Mine)
tickboard.new("mine.py:Mine").anything()
"""
# Reading these libraries would take most of the time.
SETTINGS = """
[mypy]
follow_imports = silent
[mypy-numpy.*,numba.*,llvmlite.*,PIL.*,distributed.*]
follow_imports = skip
follow_imports_for_stubs = true
"""


def test_new_is_typed(tmp_path):
    (settings := tmp_path / "mypy.ini").write_text(SETTINGS)
    report, _, code = api.run(
        ["--config-file", str(settings), "--cache-dir", os.devnull, "-c", PROGRAM]
    )
    assert code == 0, report


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="it limits its own cores")
def test_cores_are_those_that_the_process_may_use():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        assert check_threads(None) == 1
    finally:
        os.sched_setaffinity(0, cores)
