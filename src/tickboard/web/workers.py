"""Where slow work runs, so that the event loop is always free to tick the rooms."""

import asyncio
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import ParamSpec, TypeVar

from tickboard.core.registry import import_object

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_WARM_UP = (
    "import sys; from tickboard.core.registry import import_object; "
    "import_object(sys.argv[1])(*sys.argv[2:])"
)
_POLL_SECONDS = 0.05
_loaded: set[tuple[str, ...]] = set()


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
        self._warming: dict[tuple[str, ...], asyncio.Task[None]] = {}

    async def warm(self, *call: str) -> None:
        """Run `module:function` with these arguments once, for the kernels that it uses."""
        if call in _loaded:
            return
        if call not in self._warming or self._warming[call].done():
            self._warming[call] = asyncio.create_task(self._compile_and_load(call))
        await asyncio.shield(self._warming[call])

    async def _compile_and_load(self, call: tuple[str, ...]) -> None:
        # Compiling holds the GIL, so a child does it and leaves the code in the disk cache.
        # Whatever goes wrong there happens again here, where it can be reported.
        quiet = subprocess.DEVNULL
        command = [sys.executable, "-P", "-c", _WARM_UP, *call]
        with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet) as child:
            try:
                await self.chore(import_object, call[0])
                while child.poll() is None:
                    await asyncio.sleep(_POLL_SECONDS)
            finally:
                child.kill()
        await self.chore(import_object(call[0]), *call[1:])
        _loaded.add(call)

    async def close(self) -> None:
        for task in self._warming.values():
            task.cancel()
        await asyncio.gather(*self._warming.values(), return_exceptions=True)
        for pool in self.chore, self.think, self.solve:
            pool.close()
