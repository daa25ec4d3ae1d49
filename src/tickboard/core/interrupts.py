"""Ctrl-C and its kin, around code that must not be cut short."""

import _signal  # type: ignore[import-not-found]  # `signal`'s wrappers cost more than a small tick
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import get_ident, main_thread
from types import FrameType
from typing import Any

SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]
"""Ctrl-C, `kill`, and a terminal that closes."""

_SIGINT = int(signal.SIGINT)
_MOST_PUT_OFF = 2
"""One more goes through, so that what is stuck can still be ended."""

_put_off: list[tuple[Callable[[int, Any], object], int]] = []
_main_thread = main_thread().ident
"""Python runs handlers on no other."""


class _Patient:
    """A handler that waits until nothing is `held`."""

    def __init__(self, handler: Callable[[int, Any], object]) -> None:
        self.handler = handler

    def __call__(self, number: int, frame: FrameType | None) -> None:
        if _is_held(frame) and len(_put_off) < _MOST_PUT_OFF:
            _put_off.append((self.handler, number))
        else:
            _put_off.clear()
            self.handler(number, frame)


_USUAL = _Patient(signal.default_int_handler)
_holder: FrameType | None = None
"""The frame of the outermost block that is `held`."""


class held:  # noqa: N801
    """A block that puts off Ctrl-C, and signals that are `handled`, until it ends."""

    __slots__ = ("_before", "_is_outermost")

    def __enter__(self) -> None:
        global _holder
        self._is_outermost = get_ident() == _main_thread and not (
            _holder and _is_held(sys._getframe(1))
        )
        if self._is_outermost:
            before, self._before = _signal.getsignal(_SIGINT), None
            if before is _USUAL.handler or before is _USUAL:
                self._before = _USUAL.handler
                _signal.signal(_SIGINT, _USUAL)
            elif callable(before) and type(before) is not _Patient:
                self._before = _signal.signal(_SIGINT, _Patient(before))
            _holder = sys._getframe(1)

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        global _holder
        if self._is_outermost:
            if self._before is not None:
                _signal.signal(_SIGINT, self._before)
            _holder = None
            if _put_off:
                let_through()


def let_through() -> None:
    """Run the handlers that were put off. Ctrl-C's raises `KeyboardInterrupt`."""
    if _put_off and get_ident() == _main_thread:
        waiting, _put_off[:] = _put_off[:], []
        for handler, number in waiting:
            handler(number, None)


@contextmanager
def handled(handler: Callable[[int, Any], object] = signal.default_int_handler) -> Iterator[None]:
    """Give all the `SIGNALS` to `handler`, but for those that are ignored, as under `nohup`."""
    found = {number: signal.getsignal(number) for number in SIGNALS if get_ident() == _main_thread}
    before = {number: old for number, old in found.items() if old not in (signal.SIG_IGN, None)}
    try:
        for number in before:
            signal.signal(number, _Patient(handler))
        yield
    finally:
        for number, old in before.items():
            signal.signal(number, old)


def _is_held(frame: FrameType | None) -> bool:
    """By the stack, as an exception can keep a block from clearing its mark."""
    while frame is not None and frame is not _holder:
        frame = frame.f_back
    return frame is not None


def _after_fork() -> None:
    global _main_thread
    _main_thread = get_ident()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
