"""Helpers that linger, and the batches and worlds that call them."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from tickboard import lab
from tickboard.core import crew
from tickboard.world.demos.life import Life


def test_helpers_that_leave_at_once_are_called_once(monkeypatch):
    team, calls = crew.Crew(4), []

    def submit(call):
        calls.append(call)
        assert len(calls) <= 3
        team.counters[crew.DEPARTURES] += 1

    monkeypatch.setattr(crew, "pool", lambda: SimpleNamespace(submit=submit))
    team.muster(print)
    assert len(calls) == 3


def test_helpers_are_let_go_once_python_exits(monkeypatch):
    batch = lab.Batch("othello", 500, threads=3)
    monkeypatch.setattr(crew.exiting, "is_set", lambda: True)
    batch.step(np.full(500, 19))
    assert batch._keeper._stepper._crew._helpers == []
    assert batch[499].ticks == 1


def on_two_threads(work, times):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: work(), range(times)))


@pytest.mark.parametrize("threads", [1, 2])
def test_two_threads_take_turns_with_a_batch(threads):
    shared, alone = (lab.Batch("othello", 2000, threads=count) for count in (threads, 1))
    on_two_threads(shared.reset, 100)
    for _ in range(100):
        alone.reset()
    assert np.array_equal(shared.seeds, alone.seeds)


def test_two_threads_take_turns_with_a_world():
    shared, alone = Life(threads=2), Life(threads=1)
    on_two_threads(shared.tick, 100)
    alone.advance(100)
    assert shared.state_hash() == alone.state_hash()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_has_its_own_helpers_and_waits_for_no_lock():
    batch, world, alone = lab.Batch("othello", 500, threads=2), Life(threads=2), Life(threads=1)
    alone.tick()
    with ThreadPoolExecutor(1) as other:
        other.submit(batch._lock.acquire).result()
        if not (child := os.fork()):
            works = False
            try:
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                signal.alarm(30)
                batch.step(np.full(500, 19))
                world.tick()
                works = threading.active_count() > 1 and world.state_hash() == alone.state_hash()
            finally:
                os._exit(not works)
    assert os.waitpid(child, 0)[1] == 0
