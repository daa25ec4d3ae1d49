"""What compiled rules call Python for: helpers for a loop, and a hearing for Ctrl-C."""

import ctypes
import threading
from collections.abc import Callable, Generator, Sequence
from functools import partial
from itertools import count
from typing import Any

from tickboard.core.crew import Crew
from tickboard.core.interrupts import let_through
from tickboard.core.threads import Call, end_calls, pool
from tickboard.world.runtime.layouts import Context
from tickboard.world.runtime.loader import mirror_of, quick, slow

_CALLBACK = ctypes.CFUNCTYPE(None, ctypes.c_int64)
_SECONDS_BETWEEN_LISTENS = 0.1


def _callback(work: Callable[[], object], failed: Callable[[BaseException], object]) -> Any:
    # ctypes swallows what a callback raises, and a pending Ctrl-C is raised as soon as Python is
    # entered. A generator is entered inside its try block, where a function could not be.
    def serve() -> Generator[None, int, None]:

        while True:
            try:
                while True:
                    yield
                    work()
            except GeneratorExit:
                raise
            except BaseException as error:
                failed(error)

    next(server := serve())
    return _CALLBACK(server.send)


def _address(callback: Any) -> int:
    return ctypes.cast(callback, ctypes.c_void_p).value or 0


class Sharer:
    """Compiled code calls the address `muster`. What is raised meanwhile waits in `errors`."""

    def __init__(self, threads: int) -> None:
        self.errors = errors = list[BaseException]()
        crew = Crew(threads)

        def muster() -> None:
            crew.muster(partial(slow.linger, crew.counters))

        self._callback = _callback(muster, errors.append)
        self.muster, self.counters = _address(self._callback), ctypes.addressof(crew.counters)


heeded: list[BaseException] = []
"""What a signal's handler raised in a long tick, until that has stopped."""


_heard = ctypes.c_int64()


def _stop(error: BaseException) -> None:
    heeded[:], _heard.value = [error], 1


_heed = _callback(let_through, _stop)
HEED, HEARD = _address(_heed), ctypes.addressof(_heard)


def spread(parts: Sequence[Callable[[], object]], threads: int, context: int) -> None:
    """Run the parts of a rule. This thread listens for Ctrl-C while it waits for the others."""
    tickets, endings, all_done = count(), count(1), threading.Event()
    errors: dict[int, BaseException] = {}

    def take_parts() -> None:
        while (index := next(tickets)) < len(parts):
            try:
                parts[index]()
            except BaseException as error:
                errors[index] = error
            if next(endings) == len(parts):
                all_done.set()

    helpers = [Call(take_parts) for _ in range(min(threads, len(parts)) - 1)]
    try:
        for helper in helpers:
            pool().submit(helper)
        take_parts()
        while not all_done.wait(_SECONDS_BETWEEN_LISTENS):
            quick.may_go_on(context)
    except BaseException:
        mirror_of(Context).from_address(context).stopping = 1
        raise
    finally:
        end_calls(helpers)
    if errors or heeded:
        raise heeded.pop() if heeded else errors[min(errors)]
