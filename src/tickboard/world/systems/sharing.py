"""Calling in helpers for a parallel loop that compiled code has started."""

import ctypes
from collections.abc import Generator
from functools import partial

from tickboard.core.crew import Crew
from tickboard.world.runtime.loader import slow

_CALLBACK = ctypes.CFUNCTYPE(None, ctypes.c_int64)


class Sharer:
    """Compiled code calls the address `muster`. What is raised meanwhile waits in `errors`."""

    def __init__(self, threads: int) -> None:
        self.errors: list[BaseException] = []
        next(server := _serve(crew := Crew(threads), self.errors))
        self._callback = _CALLBACK(server.send)
        self.muster = ctypes.cast(self._callback, ctypes.c_void_p).value or 0
        self.counters = ctypes.addressof(crew.counters)


def _serve(crew: Crew, errors: list[BaseException]) -> Generator[None, int, None]:
    # ctypes swallows what a callback raises, and a pending Ctrl-C is raised as soon as Python is
    # entered. A generator is entered inside its try block, where a function could not be.
    while True:
        try:
            while True:
                yield
                crew.muster(partial(slow.linger, crew.counters))
        except GeneratorExit:
            raise
        except BaseException as error:
            errors.append(error)
