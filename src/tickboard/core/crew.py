"""Helpers for jobs so short that waking a thread for each would cost what it saves.

A sleeping thread can take milliseconds to get a core of its own, most of all on a virtual machine.
So a helper lingers: it waits for the next job in compiled code, without the GIL, and leaves only
when none has come for a millisecond or so. Nobody waits for a helper that has not arrived.
"""

import ctypes
import os
import sys
import threading
from collections.abc import Callable
from weakref import WeakSet

from llvmlite import binding as llvm

from tickboard.core.threads import Call, end_calls, exiting, pool

PATIENCE = 4000
"""How many times a helper gives way, with nothing to do, before it leaves."""
GIVE_WAY = "tickboard_give_way"
"""The symbol of a C function that lets another thread have the core."""
DEPARTURES = 0
"""The counter to which a helper adds one as it leaves."""

_COUNTERS = 16
_locks: WeakSet[threading.RLock] = WeakSet()

if sys.platform == "win32":
    _give_way = ctypes.windll.kernel32.SwitchToThread
else:
    _give_way = ctypes.CDLL(None).sched_yield
llvm.add_symbol(GIVE_WAY, ctypes.cast(_give_way, ctypes.c_void_p).value)


class Crew:
    """`counters` are for the compiled code on both sides, and start at zero."""

    def __init__(self, threads: int) -> None:
        self.counters = (ctypes.c_int64 * _COUNTERS)()
        self._wanted, self._called, self._process = threads - 1, 0, os.getpid()
        self._helpers: list[Call] = []

    def muster(self, linger: Callable[[], object]) -> None:
        """Have a thread call `linger` once for each helper that is missing."""
        if self._process != os.getpid():  # a forked child has none of the threads
            ctypes.memset(self.counters, 0, ctypes.sizeof(self.counters))
            self._called, self._process, self._helpers = 0, os.getpid(), []
        if exiting.is_set():  # a daemon thread could keep helpers, and so the exit, waiting
            self.wait()
        elif (missing := self._wanted - self._called + self.counters[DEPARTURES]) > 0:
            self._helpers = [helper for helper in self._helpers if helper.work]
            for _ in range(missing):  # counted once, as the first may leave before the last comes
                self._helpers.append(call := Call(linger))
                pool().submit(call)
                self._called += 1

    def wait(self) -> None:
        """Until every helper that has started has left. Raises what one of them raised."""
        helpers = self._helpers if self._process == os.getpid() else []
        try:
            end_calls(helpers)
        finally:
            self._called, self._helpers = self.counters[DEPARTURES], []


def leaders_lock() -> threading.RLock:
    """Counters serve one caller at a time, who holds this. A forked child never waits for it."""
    _locks.add(lock := threading.RLock())
    return lock


def _free_locks() -> None:
    for lock in _locks:
        if lock.acquire(blocking=False):
            lock.release()
        else:
            lock._at_fork_reinit()  # type: ignore[attr-defined]


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_free_locks)
