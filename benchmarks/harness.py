"""What the benchmarks share. Each is a script: `.venv/bin/python benchmarks/NAME.py`."""

import platform
import timeit
from pathlib import Path

SHARED = Path(__file__).resolve().parent.parent.parent / "shared"
"""Other people's files. A benchmark that wants one says so if the folder is absent."""


def seconds_per_call(work, repeat=7, names=None):
    """The best of several timings of a callable, or of a statement over `names`."""
    timer = timeit.Timer(work, globals=names)
    timer.timeit(1)  # compile or load first
    calls, _ = timer.autorange()
    return min(timer.repeat(repeat, calls)) / calls


def heading(title):
    print(f"\n{title} ({platform.machine()}, Python {platform.python_version()})")


def show(what, figure, note=""):
    print(f"  {what:<46}{figure:>22}  {note}".rstrip(), flush=True)
