"""Where slow work runs, so that the event loop is always free to tick the rooms."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import ParamSpec, TypeVar

from tickboard.web.compiling import Compiler

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Pool:
    def __init__(self, threads: int, name: str) -> None:
        self._executor = ThreadPoolExecutor(threads, f"table {name}")

    async def __call__(
        self, work: Callable[Arguments, Result], *args: Arguments.args, **named: Arguments.kwargs
    ) -> Result:
        return await asyncio.wrap_future(self._executor.submit(partial(work, *args, **named)))

    def close(self) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)


class Workers:
    """A pool for each kind of work, so that solvers can't keep bots or files waiting."""

    def __init__(self) -> None:
        self.chore = Pool(8, "chore")
        self.think = Pool(16, "bot")
        self.solve = Pool(4, "solver")
        self.ponder = Pool(1, "ponderer")
        """For what nobody is waiting for."""
        self.compiler = Compiler(self.chore)

    async def close(self) -> None:
        await self.compiler.close()
        for pool in self.chore, self.think, self.solve, self.ponder:
            pool.close()
