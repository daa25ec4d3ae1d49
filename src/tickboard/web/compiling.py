"""Getting kernels ready. Compiling holds the GIL, so a child process does it, and the server loads
the result from the disk cache.

A warm-up is `module:function`, and any arguments: a call that uses the kernels that are wanted.
"""

import asyncio
import gc
import json
import os
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any

from tickboard.core import codecache
from tickboard.core.threads import check_threads
from tickboard.core.usercode import import_object

_CHILD = (
    # If Ctrl-C ended the child first, the server would start compiling in its place.
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    f"from {__name__} import _work; _work()"
)
_ANNOUNCEMENT = b"tickboard: compiling"
_DONE = b"tickboard: warmed up\n"
_SPARE_SECONDS = 5
_loaded: set[tuple[str, ...]] = set()


def _work() -> None:
    """The child: it does each warm-up that it is sent, and says so."""
    gc.disable()  # collecting in mid-compile would add a tenth to the time
    for line in sys.stdin:
        function, *arguments = json.loads(line)
        import_object(function)(*arguments)
        sys.stderr.flush()
        os.write(sys.stderr.fileno(), _DONE)
        codecache.announce.cache_clear()
        gc.collect()


def is_loaded(*call: str) -> bool:
    return call in _loaded


class _Job:
    def __init__(self, work: Callable[["_Job"], Coroutine[Any, Any, None]]) -> None:
        self.is_wanted = False
        self.child: Process | None = None
        self.compiling: asyncio.Future[None] = asyncio.Future()
        """Done once the child has found that the cache won't do."""
        self.task = asyncio.create_task(work(self))
        self.task.add_done_callback(lambda task: task.cancelled() or task.exception())


class Compiler:
    """What a player has asked for starts at once, and goes before what is only done ahead."""

    def __init__(self, on_worker: Callable[..., Awaitable[Any]]) -> None:
        self._on_worker = on_worker
        self._jobs: dict[tuple[str, ...], _Job] = {}
        self._children: set[Process] = set()
        self._spare: tuple[Process, asyncio.TimerHandle] | None = None

    def start(self, *call: str) -> None:
        """Get on with a warm-up that will soon be waited for."""
        self._job(call, is_wanted=True)

    async def warm(self, *call: str, if_slow: Callable[[], None] = lambda: None) -> None:
        """Wait for a warm-up. `if_slow` is called if that takes more than loading."""
        if job := self._job(call, is_wanted=True):
            await asyncio.wait([job.task, job.compiling], return_when=asyncio.FIRST_COMPLETED)
            if not job.task.done():
                if_slow()
            await asyncio.shield(job.task)

    async def warm_ahead(self, *call: str) -> None:
        """Any failure is left for whoever asks for this warm-up."""
        if job := self._job(call, is_wanted=False):
            await asyncio.wait([job.task])

    def _job(self, call: tuple[str, ...], is_wanted: bool) -> _Job | None:
        if is_loaded(*call):
            return None
        if call not in self._jobs or self._jobs[call].task.done():
            self._jobs[call] = _Job(lambda job: self._compile_and_load(job, call))
        self._jobs[call].is_wanted |= is_wanted
        self._share_cores()
        return self._jobs[call]

    async def _compile_and_load(self, job: _Job, call: tuple[str, ...]) -> None:
        # Whatever goes wrong in the child happens again here, where it can be reported.
        job.child = child = await self._take_child()
        assert child.stdin
        assert child.stderr
        is_reusable = False
        try:
            self._share_cores()
            child.stdin.write(f"{json.dumps(call)}\n".encode())
            warm_up = await self._on_worker(import_object, call[0])
            while (said := await child.stderr.readline()) and not said.endswith(_DONE):
                if _ANNOUNCEMENT in said and not job.compiling.done():
                    job.compiling.set_result(None)
            is_reusable = bool(said)
        finally:
            job.child = None
            self._release(child, is_reusable)
            self._share_cores()
        await self._on_worker(warm_up, *call[1:])
        _loaded.add(call)

    async def _take_child(self) -> Process:
        """A new one takes seconds to start, and would compile again what kernels share."""
        if self._spare:
            (child, timer), self._spare = self._spare, None
            timer.cancel()
            return child
        child = await asyncio.create_subprocess_exec(
            sys.executable, "-P", "-c", _CHILD, stdin=PIPE, stdout=DEVNULL, stderr=PIPE
        )
        self._children = {child, *(each for each in self._children if each.returncode is None)}
        return child

    def _release(self, child: Process, is_reusable: bool) -> None:
        if is_reusable and not self._spare:
            _suspend(child, False)
            timer = asyncio.get_running_loop().call_later(_SPARE_SECONDS, self._drop_spare)
            self._spare = child, timer
        else:
            _end(child)

    def _drop_spare(self) -> None:
        if self._spare:
            (child, timer), self._spare = self._spare, None
            timer.cancel()
            _end(child)

    def _share_cores(self) -> None:
        """Work ahead is suspended while it would take the last core from the rooms and the page."""
        children = [(job.child, job.is_wanted) for job in self._jobs.values() if job.child]
        wanted = sum(is_wanted for _, is_wanted in children)
        has_room = not wanted or wanted + 1 < check_threads(None)
        for child, is_wanted in children:
            _suspend(child, not (is_wanted or has_room))

    async def close(self) -> None:
        tasks = [job.task for job in self._jobs.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        self._drop_spare()
        for child in self._children:
            await child.communicate()


def _suspend(child: Process, suspended: bool) -> None:
    if sys.platform != "win32" and child.returncode is None:
        with suppress(ProcessLookupError):
            os.kill(child.pid, signal.SIGSTOP if suspended else signal.SIGCONT)


def _end(child: Process) -> None:
    with suppress(ProcessLookupError):
        child.kill()
