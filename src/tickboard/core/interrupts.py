"""Ctrl-C and its kin, around code that must not be cut short."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

SIGNALS = [
    signal.Signals[name] for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]
"""Ctrl-C, `kill`, and a terminal that closes."""

_put_off: list[Callable[[], object]] = []


def _on_main_thread() -> bool:
    """Python runs handlers on no other."""
    return threading.current_thread() is threading.main_thread()


@contextmanager
def handled(handler: Callable[[int, Any], object]) -> Iterator[None]:
    """Give the signals to `handler`, but for those that are ignored, as under `nohup`."""
    ours = [n for n in SIGNALS if signal.getsignal(n) not in (signal.SIG_IGN, None)]
    with _replaced(dict.fromkeys(ours, handler)):
        yield


@contextmanager
def held() -> Iterator[None]:
    """Put off the signals' handlers until the block ends, or calls `let_through`."""
    handlers = {number: signal.getsignal(number) for number in SIGNALS}
    if any(getattr(handler, "func", None) is _note for handler in handlers.values()):
        yield  # the block that is around this one lets them through
        return
    try:
        with _replaced({n: partial(_note, h) for n, h in handlers.items() if callable(h)}):
            yield
    finally:
        let_through()


def let_through() -> None:
    """Run the handlers that were put off. Ctrl-C's raises `KeyboardInterrupt`."""
    if _put_off and _on_main_thread():
        waiting, _put_off[:] = _put_off[:], []
        for handle in waiting:
            handle()


def _note(handler: Callable[[int, Any], object], number: int, frame: Any) -> None:
    _put_off.append(partial(handler, number, frame))


@contextmanager
def _replaced(handlers: dict[signal.Signals, Any]) -> Iterator[None]:
    before = {number: signal.getsignal(number) for number in handlers if _on_main_thread()}
    try:
        for number in before:
            signal.signal(number, handlers[number])
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
