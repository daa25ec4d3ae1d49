"""A slow compile: who waits for it, and what they are told."""

import asyncio
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import ROOT
from web.clients import PATIENCE, open_room

from tickboard.web import compiling
from tickboard.web.compiling import Compiler
from tickboard.web.games.beach import Round

SLOW = "web.slow:warm_up"


@pytest.fixture
def gate(tmp_path, monkeypatch):
    """A file that `web.slow` waits for."""
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"), prepend=os.pathsep)
    monkeypatch.setenv("GATE", str(path := tmp_path / "gate"))
    monkeypatch.setattr("tickboard.web.compiling._loaded", set(compiling._loaded))
    return path


def test_the_board_is_shown_and_the_wait_explained_before_play_starts(
    server, join, gate, monkeypatch
):
    monkeypatch.setattr(Round, "needed_for_play", (SLOW, *Round.needed_for_play))
    player = join(**open_room(server, "beach", ["human", "easy"]))
    state = player.until(lambda state: state["room"]["compiling"])
    assert (state["room"]["ready"], state["tick"], state["width"]) == (False, 0, 13)
    gate.touch()
    player.until(lambda state: state["room"]["ready"] and not state["room"]["compiling"])
    player.until(lambda state: state["countdown"] <= 1)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_work_ahead_gives_way_to_what_a_player_wants(gate, monkeypatch):
    monkeypatch.setattr("tickboard.core.threads.usable_cores", lambda: 2)

    async def until_stopped(job, wanted):
        async with asyncio.timeout(PATIENCE):
            while not job.child or wanted != (
                "stopped" in Path(f"/proc/{job.child.pid}/status").read_text()
            ):
                await asyncio.sleep(0.01)

    async def main():
        compiler = Compiler(asyncio.to_thread)
        ahead = asyncio.create_task(compiler.warm_ahead(SLOW, "ahead"))
        try:
            await asyncio.sleep(0)
            (job,) = compiler._jobs.values()
            await until_stopped(job, False)
            compiler.start(SLOW, "wanted")
            await until_stopped(job, True)
            gate.touch()
            await asyncio.wait_for(ahead, PATIENCE)
            assert compiling.is_loaded(SLOW, "ahead")
        finally:
            await compiler.close()

    with ThreadPoolExecutor(1) as apart:  # Playwright may have a loop running on this thread
        apart.submit(asyncio.run, main()).result()
