"""What the benchmarks share. Each is a script: `.venv/bin/python benchmarks/NAME.py`."""

import os
import platform
import shutil
import subprocess
import tempfile
import timeit
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RELEASE = "b64288e"
SHARED = ROOT.parent / "shared"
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


@contextmanager
def released():
    """The environment in which a child process imports the release, out of git's history."""
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "release.zip")
        subprocess.run(["git", "archive", "-o", archive, RELEASE, "src"], cwd=ROOT, check=True)
        shutil.unpack_archive(archive, folder)
        yield {**os.environ, "PYTHONPATH": str(Path(folder, "src"))}
