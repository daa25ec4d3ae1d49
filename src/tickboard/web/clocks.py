"""Keeping time."""

import asyncio
from collections.abc import AsyncIterator, Callable

_MOST_LATE_SECONDS = 0.25


async def beats(rate: float) -> AsyncIterator[None]:
    """So many a second. It makes up for a short delay, and forgets a long one."""
    clock = asyncio.get_running_loop().time
    due = clock()
    while True:
        yield
        due = max(due + 1 / rate, clock() - _MOST_LATE_SECONDS)
        await asyncio.sleep(due - clock())


class Metronome:
    """One timer for all the rooms of a rate, as a timer each would cost more than their ticks."""

    def __init__(self) -> None:
        self._followers: dict[float, dict[asyncio.Future[None], Callable[[], bool]]] = {}
        self._tasks: dict[float, asyncio.Task[None]] = {}

    async def follow(self, rate: float, beat: Callable[[], bool]) -> None:
        """Call `beat` so many times a second, until it gives False or raises."""
        if rate not in self._followers:
            self._followers[rate] = {}
            self._tasks[rate] = asyncio.create_task(self._lead(rate))
        self._followers[rate][ended := asyncio.Future[None]()] = beat
        await ended

    async def _lead(self, rate: float) -> None:
        followers = self._followers[rate]
        async for _ in beats(rate):
            for ended, beat in list(followers.items()):
                try:
                    if not ended.done() and not beat():
                        ended.set_result(None)
                except Exception as error:
                    ended.set_exception(error)
                if ended.done():
                    del followers[ended]
            if not followers:
                del self._followers[rate], self._tasks[rate]
                return
