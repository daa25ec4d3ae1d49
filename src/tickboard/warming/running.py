"""Numba compiles one function at a time, so each job has a process, and they share the cache."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack

from tickboard.core.errors import TickboardError
from tickboard.warming.jobs import Job

_SECONDS_BETWEEN_LOOKS = 0.05
_CHILD = (
    "import gc, sys; gc.disable(); "  # collecting in mid-compile would add a tenth to the time
    "from tickboard.core.usercode import import_object; import_object(sys.argv[1])(*sys.argv[2:])"
)


def run_jobs(
    jobs: Sequence[Job], cores: int, settings: Mapping[str, str], progress: Callable[[int], None]
) -> None:
    """`settings` are added to the jobs' environment, and `progress` hears how many are done."""
    children: dict[Job, _Child] = {}
    done: set[Job] = set()
    with ExitStack() as cleanup:
        while len(done) < len(jobs):
            ready = [job for job in jobs if job not in children and job.after in {None, *done}]
            for job in ready[: cores - len(children) + len(done)]:
                children[job] = _Child(job, settings, cleanup)
            time.sleep(_SECONDS_BETWEEN_LOOKS)
            done = {job for job, child in children.items() if child.has_finished()}
            progress(len(done))


class _Child:
    def __init__(self, job: Job, settings: Mapping[str, str], cleanup: ExitStack) -> None:
        self._title = job.title
        self._said = cleanup.enter_context(tempfile.TemporaryFile("w+", errors="replace"))  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _CHILD, *job.call],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=self._said,
            env={**os.environ, "TICKBOARD_INTERPRET": "0", **settings},
        )
        cleanup.enter_context(self._process)
        cleanup.callback(self._process.kill)

    def has_finished(self) -> bool:
        if status := self._process.poll():
            self._said.seek(0)
            last_words = self._said.read().strip().rpartition("\n")[2]
            raise TickboardError(
                f"compiling {self._title} ended with status {status}. {last_words}".strip()
            )
        return status == 0
