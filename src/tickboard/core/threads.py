"""The one thread pool. Kernels release the GIL, so they run on it side by side."""

import atexit
import ctypes
import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from itertools import count
from queue import SimpleQueue
from typing import TypeVar

from tickboard.core.checks import check_int

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_THREADS = 256

_TIMES_TO_PASS_ON, _SECONDS_TO_HEAR = 10, 0.1

exiting = threading.Event()
interrupts_heard = ctypes.c_int64()
"""Users' compiled rules stop, on every thread, when this changes while they run."""


def usable_cores() -> int:
    """How many cores this process may run on, which a container or `taskset` can limit."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def check_threads(threads: int | None) -> int:
    """A number of threads; for None, one for each core."""
    if threads is None:
        return min(usable_cores(), MAX_THREADS)
    return check_int("threads", threads, 1, MAX_THREADS)


def map_threads(
    work: Callable[[Item], Result], items: Sequence[Item], threads: int
) -> list[Result]:
    """`[work(item) for item in items]` on so many threads, the caller's among them.

    After an error or Ctrl-C no further item starts, and those under way are waited for.
    """
    if threads == 1 or len(items) < 2:
        return [work(item) for item in items]
    results: dict[int, Result] = {}
    tickets, stop = count(), threading.Event()

    def take_items() -> None:
        try:
            while not stop.is_set() and (index := next(tickets)) < len(items):
                results[index] = work(items[index])
        except BaseException:
            stop.set()
            raise

    helpers = [Call(take_items) for _ in range(min(threads, len(items)) - 1)]
    try:
        for helper in helpers:
            pool().submit(helper)
        take_items()
    finally:
        stop.set()
        end_calls(helpers)  # one that has not started is not waited for, so nesting can't deadlock
    return [results[index] for index in range(len(items))]


class Call:
    """Work for one of the pool's threads. `work` is None once it is done or withdrawn."""

    def __init__(self, work: Callable[[], object]) -> None:
        self.work: Callable[[], object] | None = work
        self._error: BaseException | None = None
        self._under_way = threading.Lock()

    def answer(self) -> None:
        with self._under_way:
            try:
                if self.work and not exiting.is_set():
                    self.work()
            except BaseException as error:
                self._error = error
            self.work = None

    def is_idle_within(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while self._under_way.locked() and time.monotonic() < deadline:
            time.sleep(0.001)
        return not self._under_way.locked()

    def end(self) -> BaseException | None:
        with self._under_way:
            self.work = None
        return self._error


def end_calls(calls: Sequence[Call]) -> None:
    """Wait for those that have started, and withdraw the rest. Raises what one of them raised."""
    try:
        if isinstance(sys.exception(), KeyboardInterrupt):
            _pass_on_ctrl_c(calls)
        errors = [call.end() for call in calls]
    except KeyboardInterrupt:
        _pass_on_ctrl_c(calls)
        raise
    for error in filter(None, errors):
        raise error


def _pass_on_ctrl_c(calls: Sequence[Call]) -> None:
    """Only the main thread hears it, and a user's compiled rule on another may never end."""
    for _ in range(_TIMES_TO_PASS_ON):
        if all(call.is_idle_within(_SECONDS_TO_HEAR) for call in calls):
            return
        interrupts_heard.value += 1


class _Pool:
    """Not an executor, whose `submit` can be left holding a lock for good by a Ctrl-C."""

    def __init__(self) -> None:
        self.answering: set[Call] = set()
        self._calls: SimpleQueue[Call] = SimpleQueue()
        self._idle: list[None] = []
        self._threads = 0

    def submit(self, call: Call) -> None:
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


pool = cache(_Pool)


@atexit.register
def _dismiss_all() -> None:
    """No thread may be in compiled code as Python is taken down."""
    exiting.set()
    for call in pool().answering.copy():
        call.end()


if hasattr(os, "register_at_fork"):  # a child inherits the pool but none of its threads
    os.register_at_fork(after_in_child=pool.cache_clear)
