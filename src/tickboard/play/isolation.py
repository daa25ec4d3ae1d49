"""Jobs in a process of their own, to find out which part of one ends its process.

A job says what it is about to do with `venture`. When the process dies there, the job is run again,
and this time `venture` raises in place of that part.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Hashable
from pathlib import Path
from typing import Any, BinaryIO

from tickboard.core.errors import TickboardError

_MOST_DEATHS = 5
"""Of one job, which must be dying at random to reach it."""

_diary: BinaryIO | None = None
_deaths: dict[Hashable, int] = {}


class ProcessEnded(Exception):
    def __str__(self) -> str:
        code = self.args[0]
        return f"by signal {-code}" if code < 0 else f"with exit status {code}"


def venture(part: Hashable) -> None:
    """Name the part of a job that comes next, or None after it. Elsewhere this does nothing."""
    if _diary:
        if part in _deaths:
            raise ProcessEnded(_deaths[part])
        _diary.seek(0)
        pickle.dump(part, _diary)


def run_apart(parcel: bytes, items: list[Any], scratch: str) -> tuple[list[Any], float]:
    """The results of packed work on these items, and the seconds that they took."""
    results: list[Any] = []
    deaths: dict[Hashable, int] = {}
    seconds = 0.0
    paths = {"PYTHONPATH": os.pathsep.join(path or os.curdir for path in sys.path)}
    with tempfile.TemporaryDirectory(dir=scratch) as name:
        folder = Path(name)
        while len(results) < len(items):
            (folder / "task").write_bytes(pickle.dumps((parcel, items[len(results) :], deaths)))
            (folder / "diary").write_bytes(pickle.dumps(None))
            (folder / "results").write_bytes(b"")
            command = [sys.executable, "-c", f"import {__name__} as job; job._serve()", name]
            code = subprocess.run(command, env=os.environ | paths).returncode
            with (folder / "results").open("rb") as stream:
                while stream.peek(1):
                    result, spent = pickle.load(stream)
                    if isinstance(result, BaseException):
                        raise result
                    results, seconds, deaths = [*results, result], seconds + spent, {}
            if len(results) < len(items):
                part = pickle.loads((folder / "diary").read_bytes())
                if part is None or len(deaths) >= _MOST_DEATHS:
                    raise TickboardError(
                        f"the job {items[len(results)]!r:.200} ends any process that runs it, "
                        f"{ProcessEnded(code)}"
                    )
                deaths[part] = code
    return results, seconds


def _serve() -> None:
    from tickboard.play import shipping

    global _diary
    folder = Path(sys.argv[1])
    parcel, items, deaths = pickle.loads((folder / "task").read_bytes())
    _diary = (folder / "diary").open("r+b", buffering=0)
    _deaths.update(deaths)
    with (folder / "results").open("wb", buffering=0) as stream:
        try:
            work = shipping.unpack(parcel, str(folder))
            for item in items:
                began = time.perf_counter()
                stream.write(pickle.dumps((work(item), time.perf_counter() - began)))
                _deaths.clear()
        except Exception as error:
            stream.write(pickle.dumps((error, 0)))
