"""Helpers for jobs so short that waking a thread for each would cost what it saves.

A sleeping thread can take milliseconds to get a core of its own, most of all on a virtual machine.
So a helper lingers: it waits for the next job in compiled code, without the GIL, and leaves only
when none has come for a millisecond or so. Nobody waits for a helper that has not arrived.
"""

import ctypes
import os
import sys
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress

from llvmlite import binding as llvm

from tickboard.core.threads import pool

PATIENCE = 4000
"""How many times a helper gives way, with nothing to do, before it leaves."""
GIVE_WAY = "tickboard_give_way"
"""The symbol of a C function that lets another thread have the core."""
DEPARTURES = 0
"""The counter to which a helper adds one as it leaves."""

_COUNTERS = 16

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
        self._helpers: list[Future[object]] = []

    def muster(self, linger: Callable[[], object]) -> None:
        """Have the pool call `linger` once for each helper that is missing."""
        if self._process != os.getpid():  # a forked child has none of the threads
            ctypes.memset(self.counters, 0, ctypes.sizeof(self.counters))
            self._called, self._process, self._helpers = 0, os.getpid(), []
        while self._called - self.counters[DEPARTURES] < self._wanted:
            self._helpers = [helper for helper in self._helpers if not helper.done()]
            with suppress(RuntimeError):  # the interpreter is shutting down
                self._helpers.append(pool().submit(linger))
            self._called += 1

    def wait(self) -> None:
        """Until every helper that has started has left. Raises what one of them raised."""
        errors = [helper.exception() for helper in self._helpers if not helper.cancel()]
        self._called, self._helpers = self.counters[DEPARTURES], []
        for error in filter(None, errors):
            raise error
