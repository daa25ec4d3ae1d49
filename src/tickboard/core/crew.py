"""Helpers for jobs so short that waking a thread for each would cost what it saves.

A sleeping thread can take milliseconds to get a core of its own, most of all on a virtual machine.
So a helper lingers: it waits for the next job in compiled code, without the GIL, and leaves only
when none has come for a millisecond or so. Nobody waits for a helper that has not arrived.

These are not the threads of `core.threads.pool`: a Ctrl-C that lands in an executor's `submit` can
leave a lock held for good, and a stepping loop may call for helpers at every step.
"""

import atexit
import ctypes
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from queue import SimpleQueue
from weakref import WeakSet

from llvmlite import binding as llvm

from tickboard.core.threads import MAX_THREADS

PATIENCE = 4000
"""How many times a helper gives way, with nothing to do, before it leaves."""
GIVE_WAY = "tickboard_give_way"
"""The symbol of a C function that lets another thread have the core."""
DEPARTURES = 0
"""The counter to which a helper adds one as it leaves."""

_COUNTERS = 16
_exiting = threading.Event()
_locks: WeakSet[threading.RLock] = WeakSet()

if sys.platform == "win32":
    _give_way = ctypes.windll.kernel32.SwitchToThread
else:
    _give_way = ctypes.CDLL(None).sched_yield
llvm.add_symbol(GIVE_WAY, ctypes.cast(_give_way, ctypes.c_void_p).value)


class _Call:
    """One helper's stay. `linger` is None once that is over."""

    def __init__(self, linger: Callable[[], object]) -> None:
        self.linger: Callable[[], object] | None = linger
        self.error: BaseException | None = None
        self._under_way = threading.Lock()

    def answer(self) -> None:
        with self._under_way:
            try:
                if self.linger and not _exiting.is_set():
                    self.linger()
            except BaseException as error:
                self.error = error
            self.linger = None

    def end(self) -> BaseException | None:
        """Wait for it if it has started, and otherwise withdraw it."""
        with self._under_way:
            self.linger = None
        return self.error


class _Reserve:
    """The threads that answer calls, for every crew."""

    def __init__(self) -> None:
        self.answering: set[_Call] = set()
        self._calls: SimpleQueue[_Call] = SimpleQueue()
        self._idle: list[None] = []
        self._threads = 0

    def submit(self, call: _Call) -> None:
        try:
            self._idle.pop()
        except IndexError:
            if self._threads < MAX_THREADS:
                with suppress(RuntimeError):  # no thread can be started
                    threading.Thread(target=self._serve, name="tickboard", daemon=True).start()
                    self._threads += 1
        self._calls.put(call)

    def _serve(self) -> None:
        while True:
            self.answering.add(call := self._calls.get())
            call.answer()
            self.answering.remove(call)
            self._idle.append(None)


_reserve = cache(_Reserve)


class Crew:
    """`counters` are for the compiled code on both sides, and start at zero."""

    def __init__(self, threads: int) -> None:
        self.counters = (ctypes.c_int64 * _COUNTERS)()
        self._wanted, self._called, self._process = threads - 1, 0, os.getpid()
        self._helpers: list[_Call] = []

    def muster(self, linger: Callable[[], object]) -> None:
        """Have a thread call `linger` once for each helper that is missing."""
        if self._process != os.getpid():  # a forked child has none of the threads
            ctypes.memset(self.counters, 0, ctypes.sizeof(self.counters))
            self._called, self._process, self._helpers = 0, os.getpid(), []
        if _exiting.is_set():  # a daemon thread could keep helpers, and so the exit, waiting
            self.wait()
        elif (missing := self._wanted - self._called + self.counters[DEPARTURES]) > 0:
            self._helpers = [helper for helper in self._helpers if helper.linger]
            for _ in range(missing):  # counted once, as the first may leave before the last comes
                self._helpers.append(call := _Call(linger))
                _reserve().submit(call)
                self._called += 1

    def wait(self) -> None:
        """Until every helper that has started has left. Raises what one of them raised."""
        helpers = self._helpers if self._process == os.getpid() else []
        errors = [helper.end() for helper in helpers]
        self._called, self._helpers = self.counters[DEPARTURES], []
        for error in filter(None, errors):
            raise error


def leaders_lock() -> threading.RLock:
    """Counters serve one caller at a time, who holds this. A forked child never waits for it."""
    _locks.add(lock := threading.RLock())
    return lock


@atexit.register
def _dismiss_all() -> None:
    """No helper may be in compiled code as Python is taken down."""
    _exiting.set()
    for call in _reserve().answering.copy():
        call.end()


def _forget_threads() -> None:
    _reserve.cache_clear()
    for lock in _locks:
        if lock.acquire(blocking=False):
            lock.release()
        else:
            lock._at_fork_reinit()  # type: ignore[attr-defined]


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threads)
