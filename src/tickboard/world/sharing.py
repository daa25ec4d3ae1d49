"""Sharing a parallel loop, which compiled code has started, among the pool's threads."""

import ctypes
from collections.abc import Generator

from tickboard.core.threads import map_threads
from tickboard.world.runtime.loader import slow

_CALLBACK = ctypes.CFUNCTYPE(None, ctypes.c_int64)


class Sharer:
    """Compiled code calls `address` with a loop. What is raised meanwhile waits in `errors`."""

    def __init__(self, threads: int) -> None:
        self.errors: list[BaseException] = []
        next(server := _serve(threads, self.errors))
        self._callback = _CALLBACK(server.send)
        self.address = ctypes.cast(self._callback, ctypes.c_void_p).value or 0


def _serve(threads: int, errors: list[BaseException]) -> Generator[None, int, None]:
    # ctypes swallows what a callback raises, and a pending Ctrl-C is raised as soon as Python is
    # entered. A generator is entered inside its try block, where a function could not be.
    while True:
        try:
            while True:
                map_threads(slow.work, [(yield)] * threads, threads)
        except GeneratorExit:
            raise
        except BaseException as error:
            errors.append(error)
