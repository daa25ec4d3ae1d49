"""Compiling ahead. tools/test_wheel.py checks that it leaves nothing out."""

import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import tickboard
from tickboard.core import codecache, processor
from tickboard.core.processor import Processor
from tickboard.warming import jobs
from tickboard.warming.jobs import Job
from tickboard.warming.running import run_jobs

STEPS = """
import os, time
from pathlib import Path

def meet(mine, other):
    Path(mine).write_text(str(os.getpid()))
    deadline = time.monotonic() + 60
    while not Path(other).exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)

def follow(earlier):
    Path("last").write_text(Path(earlier).read_text() + os.environ["GIVEN"])

def fail(mine, other):
    meet(mine, other)
    raise ValueError("no such kernel")
"""
HASWELL = (
    "+cx16,+sahf,+popcnt,+sse3,+ssse3,+sse4.1,+sse4.2,+avx,+avx2,+bmi,+bmi2,+f16c,+fma,+lzcnt,"
    "+movbe,+xsave,-avx512f"
)


@pytest.fixture
def job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("steps.py").write_text(STEPS)
    return lambda step, *given, after=None: Job("part", step, (f"steps.py:{step}", *given), after)


def test_jobs_run_side_by_side_and_after_what_they_need(job):
    first, heard = job("meet", "a", "b"), []
    run_jobs(
        [job("follow", "a", after=first), first, job("meet", "b", "a")],
        2,
        {"GIVEN": "!"},
        heard.append,
    )
    assert Path("last").read_text() == Path("a").read_text() + "!"
    assert heard == sorted(heard)
    assert heard[-1] == 3


def test_a_job_that_fails_is_named_and_ends_the_others(job):
    with pytest.raises(tickboard.TickboardError, match=r"compiling fail .* no such kernel"):
        run_jobs([job("meet", "a", "never"), job("fail", "b", "a")], 2, {}, lambda done: None)
    assert not psutil.pid_exists(int(Path("a").read_text()))


def test_any_choice_of_parts_holds_the_jobs_that_it_waits_for():
    assert all(job.after.part == job.part for job in jobs.EVERYTHING if job.after)
    assert not any(job.after for job in jobs.DEMO)


def test_what_is_compiled_ahead_is_then_loaded(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("TICKBOARD_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(
        "tickboard.cli.compiling.EVERYTHING", [jobs._job("world", "", "play", "heat")]
    )
    (row,) = cli("compile", "World", "--json").rows
    entries = set(tmp_path.glob("kernels/*/*"))
    assert "tickboard.world.spread" in {entry.parent.name for entry in entries}
    assert row["processor"] == [*processor.host().levels, "native"][0]
    subprocess.run([sys.executable, "-m", "tickboard", "run", "heat"], check=True)
    assert set(tmp_path.glob("kernels/*/*")) == entries


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["othelo"], "othello"),
        (["--processor", "z80"], "can compile for"),
        (["--threads=0"], "threads"),
    ],
)
def test_bad_arguments_are_refused(cli, arguments, message):
    done = cli("compile", *arguments)
    assert done.code != 0
    assert message in done.err


def test_nothing_is_compiled_for_a_cache_that_cannot_keep_it(cli, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("TICKBOARD_CACHE_DIR", str(tmp_path / "file" / "cache"))
    assert "can't be written" in cli("compile").err


@pytest.mark.skipif(processor.host().levels == ["generic"], reason="Arm has one level")
def test_a_processor_gets_its_own_code_or_that_of_a_level_that_it_reaches(tmp_path, monkeypatch):
    monkeypatch.setenv("TICKBOARD_CACHE_DIR", str(tmp_path))
    monkeypatch.delenv("NUMBA_CPU_NAME", raising=False)
    haswell = Processor("haswell", HASWELL)
    older = Processor("haswell", HASWELL.replace("+bmi2", "-bmi2"))
    for level in "x86-64-v4", "x86-64-v3":
        assert codecache.fetch("name", "key", haswell) is None
        codecache.store("name", "key", Processor(level, ""), level.encode())
    assert codecache.fetch("name", "key", haswell) == b"x86-64-v3"
    assert codecache.fetch("name", "key", older) is None
    assert codecache.fetch("name", "other", haswell) is None
    monkeypatch.setenv("NUMBA_CPU_NAME", "haswell")
    assert codecache.fetch("name", "key", haswell) is None
    codecache.store("name", "key", haswell, b"own")
    assert codecache.fetch("name", "key", haswell) == b"own"


def test_a_processor_that_llvm_has_no_name_for_keeps_its_features(monkeypatch):
    monkeypatch.delenv("NUMBA_CPU_NAME", raising=False)
    monkeypatch.delenv("NUMBA_CPU_FEATURES", raising=False)
    monkeypatch.setattr(processor, "host", lambda: Processor("generic", HASWELL))
    assert processor.target.__wrapped__() == ("generic", HASWELL)
    monkeypatch.setenv("NUMBA_CPU_NAME", "generic")
    assert processor.target.__wrapped__() == ("generic", "")
