"""The one thread pool. Kernels release the GIL, so they run on it side by side."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import count
from typing import TypeVar

from tickboard.core.checks import check_int

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_THREADS = 256


def check_threads(threads: int | None) -> int:
    """A number of threads; for None, one for each core."""
    if threads is None:
        return min(os.cpu_count() or 1, MAX_THREADS)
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

    helpers = [pool().submit(take_items) for _ in range(min(threads, len(items)) - 1)]
    try:
        take_items()
    finally:
        # A helper that has not started is not waited for, so nested calls can't deadlock.
        errors = [helper.exception() for helper in helpers if not helper.cancel()]
    for error in filter(None, errors):
        raise error
    return [results[index] for index in range(len(items))]


@cache
def pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MAX_THREADS, "tickboard")


if hasattr(os, "register_at_fork"):  # a child inherits the pool but none of its threads
    os.register_at_fork(after_in_child=pool.cache_clear)
