import os
import re
import signal
import subprocess
import sys
import textwrap
from enum import IntEnum
from pathlib import Path
from typing import Annotated

import numba
import numpy as np
import pytest

import tickboard
from tickboard import kernel
from tickboard.core import codecache
from tickboard.core.fingerprint import fingerprint
from tickboard.core.intrinsics import leading_zeros, popcount, trailing_zeros
from tickboard.core.kernel import nowrap_kernel
from tickboard.core.memory import (
    borrowed,
    clear_record,
    copy_items,
    copy_record,
    prefetch,
    records_at,
    scratch,
    stack_array,
)
from tickboard.core.pcg import mix, pcg_advance, pcg_output, pcg_seeded
from tickboard.core.records import I16, U8, U64, Array, layout, u64


class Colour(IntEnum):
    RED = 1
    BLUE = 2


@kernel.inner
def difference(a: int, b: int) -> int:
    return a - b


@kernel
def differences(cells) -> int:
    return difference(cells[0], cells[1]) + difference(Colour.RED, 5)


@kernel
def top_bits(bits: U64, shift: int = 60) -> U64:
    return bits >> u64(shift)


def test_annotations_fix_the_types(tmp_path, monkeypatch):
    monkeypatch.setenv("TICKBOARD_CACHE_DIR", str(tmp_path))  # so that it really compiles
    assert differences(np.array([1, 3], np.uint8)) == -6
    assert len(difference.overloads) == 1
    assert [top_bits(n, 60) for n in (1, 2**64 - 1, np.uint8(1), Colour.BLUE)] == [0, 15, 0, 0]
    assert len(top_bits.overloads) == 1
    assert [top_bits(2**63), top_bits(1), top_bits(2**63)] == [8, 0, 8]


def test_an_inner_kernel_refuses_python():
    differences(np.zeros(2, np.uint8))
    with pytest.raises(tickboard.TickboardError, match="only kernels"):
        difference(1, 2)


class Pair:
    tag: U8
    values: Annotated[Array[I16], 2]


PAIR, BYTE = layout(Pair), np.dtype("u1")


def test_records_are_packed_and_little_endian():
    @kernel
    def fill(buffer):
        pair = records_at(buffer, 1, 2, PAIR)[1]
        pair.tag, pair.values[1] = 7, -2

    fill(buffer := np.zeros(11, np.uint8))
    assert buffer.tobytes() == bytes(6) + b"\x07\x00\x00\xfe\xff"


def test_bit_counts():
    @kernel
    def counts(bits: U64):
        return popcount(bits), trailing_zeros(bits), leading_zeros(bits)

    assert [counts(n) for n in (0, 0b10100, 2**63)] == [(0, 64, 64), (2, 2, 59), (1, 63, 0)]


def test_generators_match_their_published_outputs():
    @kernel
    def draws():
        state = pcg_seeded(42, 54)
        return pcg_output(state), pcg_output(pcg_advance(state, 54)), mix(0, 0)

    assert draws() == (0xA15C02B7, 0x7B47F409, 0xE220A8397B1DCDAF)


class Project:
    """A user's files, run in processes of their own."""

    def __init__(self, folder):
        self.folder = folder
        self.cache = folder / "cache"

    def write(self, **modules):
        for name, source in modules.items():
            (self.folder / f"{name}.py").write_text(textwrap.dedent(source))

    def run(self):
        """What main.py prints, and whether anything was compiled."""
        env = {**os.environ, "TICKBOARD_CACHE_DIR": str(self.cache)}
        command = [sys.executable, "-B", "main.py"]
        done = subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip(), "compiling" in done.stderr


def test_the_cache_is_used_and_never_stale(tmp_path):
    project = Project(tmp_path)
    helper = """
        import tables
        from tickboard import kernel
        @kernel.inner
        def total(depth: int, first: bool) -> int:
            return tables.STEPS[0] if depth == 0 else total(depth - 1, False) {} 1
    """
    project.write(
        tables="import numpy; STEPS = numpy.array([10])",
        helper=helper.format("+"),
        main="""
            import helper
            from tickboard import kernel
            print(kernel(lambda: helper.total(3, True))())
        """,
    )
    assert project.run() == ("13", True)
    assert project.run() == ("13", False)
    project.write(tables="import numpy; STEPS = numpy.array([20])")
    assert project.run() == ("23", True)
    project.write(helper=helper.format("-"))
    assert project.run() == ("17", True)
    for entry in project.cache.glob("kernels/*/*"):
        entry.write_bytes(entry.read_bytes()[:-9])
    assert project.run() == ("17", True)


def test_constants_changed_in_one_process_never_reach_another(tmp_path):
    project = Project(tmp_path)
    rules = """
        from tickboard import kernel
        GRAVITY = {}
        @kernel.inner
        def fall():
            return GRAVITY
        first = kernel(lambda value: value + fall())
        second = kernel(lambda value: value * fall())
        own = kernel(lambda value: value - GRAVITY)
    """
    meddling = "import rules as r; r.first(0); r.own(0.0); r.GRAVITY = 5; r.second(1); r.own(0)"
    project.write(rules=rules.format(1), main=meddling)
    project.run()
    project.write(main="import rules; print(rules.second(1), rules.own(0))")
    assert project.run()[0] == "1 -1"
    project.write(rules=rules.format(5))
    assert project.run()[0] == "5 -5"


def test_the_cache_follows_overloads(tmp_path):
    project = Project(tmp_path)
    main = """
        import numba.extending, constants, stubs, tickboard
        numba.extending.overload(stubs.answer)(lambda: lambda: constants.ANSWER)
        print(tickboard.kernel(lambda: stubs.answer())())
    """
    for answer in (1, 22):
        project.write(constants=f"ANSWER = {answer}", stubs="def answer(): ...", main=main)
        assert project.run() == (str(answer), True)


def test_the_key_is_the_same_wherever_numba_is_installed(monkeypatch):
    here = fingerprint(numba.njit)
    monkeypatch.setattr(numba, "__file__", "/a/cluster/module/numba/__init__.py")
    assert fingerprint(numba.njit) == here


def test_kernels_run_where_nothing_can_be_written(tmp_path, monkeypatch, caplog):
    codecache.announce.cache_clear()
    (tmp_path / "file").touch()
    monkeypatch.setenv("TICKBOARD_CACHE_DIR", str(tmp_path / "file" / "cache"))
    assert kernel(lambda: 42)() == 42
    assert "every run will" in caplog.text
    assert "later runs" not in caplog.text


def test_ctrl_c_inside_llvms_callback_is_a_plain_interrupt(tmp_path, monkeypatch):
    monkeypatch.setenv("TICKBOARD_CACHE_DIR", str(tmp_path))
    answer, sent = kernel(lambda: 43), []

    def interrupt(frame, event, argument):
        if frame.f_code.co_name == "_raw_object_cache_notify" and not sent:
            sent.append(True)
            signal.raise_signal(signal.SIGINT)

    sys.setprofile(interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            answer()
    finally:
        sys.setprofile(None)
    assert answer() == 43
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_an_index_counts_from_the_end_unless_the_kernel_is_nowrap():
    def swapping(decorator):
        def swap(items, index: int):
            items[index], items[-1] = items[-1], items[index]

        return decorator(swap)

    items = np.arange(6)
    swapping(kernel)(items[2:], -2)
    assert items.tolist() == [0, 1, 2, 3, 5, 4]
    swapping(nowrap_kernel)(items[2:], -2)
    assert items.tolist() == [4, 1, 2, 3, 5, 0]


def test_memory_helpers():
    @kernel
    def shuffle(buffer, out):
        pairs, spare, room = records_at(buffer, 0, 2, PAIR), scratch(PAIR), stack_array(3, BYTE)
        copy_record(spare, pairs[0])
        clear_record(pairs[0])
        copy_record(pairs[1], spare)
        prefetch(buffer.ctypes.data)
        copy_items(room, borrowed((buffer, out))[0][5:])
        copy_items(out, room)

    shuffle(buffer := np.arange(1, 11, dtype=np.uint8), out := np.zeros(4, np.uint8))
    assert (buffer.tolist(), out.tolist()) == ([0] * 5 + [1, 2, 3, 4, 5], [1, 2, 3, 0])


def test_only_one_module_uses_numbas_private_api():
    private = re.compile(
        r"(from|import) numba\.(?!extending\b|types\b)|from numba import .*\bcore\b"
        r"|\bcontext\.(make_|get_|populate_)|\._getvalue\b"
    )
    source = Path(tickboard.__file__).parent
    users = [path for path in source.rglob("*.py") if private.search(path.read_text("utf-8"))]
    assert users == [source / "core" / "kernel.py"]


def test_closures_are_cached_by_what_they_hold():
    def adding(amount):
        return kernel(lambda value: value + amount)

    assert [adding(amount)(1) for amount in (1, 2, 1)] == [2, 3, 2]


@kernel.inner
def is_even(n: int) -> bool:
    return True if n == 0 else is_odd(n - 1)


@kernel.inner
def is_odd(n: int) -> bool:
    return False if n == 0 else is_even(n - 1)


def test_mutual_recursion_is_refused():
    with pytest.raises(tickboard.TickboardError, match="mutual recursion"):
        kernel(lambda: is_even(4))()
