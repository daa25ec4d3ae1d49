"""Calls that may take only so long."""

import ctypes
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tickboard.play.jobs import Cancelled, cancellable

_SECONDS_TO_STOP = 0.1


class OutOfTime(Exception):
    pass


def call_within(seconds: float, work: Callable[[], Any]) -> Any:
    """`work()`, on a thread of its own, which is told to stop if it is late.

    One that sleeps, or is in foreign code, hears that only when it comes back to Python.
    """
    stop, done = threading.Event(), threading.Event()
    outcome: list[tuple[Any, BaseException | None]] = []

    def run() -> None:
        with suppress(Cancelled), cancellable(stop):
            try:
                outcome.append((work(), None))
            except BaseException as error:
                outcome.append((None, error))
            done.set()

    thread = threading.Thread(target=run, name="tickboard", daemon=True)
    thread.start()
    try:
        while not done.wait(min(seconds, threading.TIMEOUT_MAX)):
            if not _is_compiling(thread):
                raise OutOfTime
    finally:
        stop.set()  # our own searches look at this, as they can't be stopped anywhere
        if not done.wait(_SECONDS_TO_STOP):
            which, error = ctypes.c_ulong(thread.ident or 0), ctypes.py_object(Cancelled)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(which, error)
    result, raised = outcome[0]
    if raised:
        raise raised
    return result


def _is_compiling(thread: threading.Thread) -> bool:
    """Our compiling is no fault of the work's, and must not be cut short."""
    top = sys._current_frames().get(thread.ident or 0)
    frames = [frame for frame, _ in traceback.walk_stack(top)] if top else []
    return any(frame.f_globals.get("__name__") == "tickboard.core.kernel" for frame in frames)
