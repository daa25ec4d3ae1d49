"""Where compiled code is kept between runs. Any failure here only costs a compile.

An entry is `kernels/NAME/KEY.PROCESSOR`, in the user's cache or, from a wheel, in the package. Its
key covers all that the code depends on but the processor.
"""

import logging
import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path
from xxhash import xxh3_64_hexdigest

from tickboard.core.errors import TickboardError
from tickboard.core.files import write_file
from tickboard.core.processor import Processor, is_chosen

FOLDER_VARIABLE = "TICKBOARD_CACHE_DIR"
SHIPPED = Path(__file__).parents[1] / "machine_code"

_VERSIONS_KEPT = 64
"""A driver has one for each game, way of stepping and processor."""
_KEY_DIGITS = 20
"""Enough against chance, and a wheel's paths stay within what Windows allows."""
_may_compile = ContextVar("may_compile", default=True)


class NotCompiled(BaseException):
    """Not an `Exception`, so that nothing on its way takes it for a fault in a game."""


@contextmanager
def without_compiling() -> Iterator[None]:
    """On this thread, code that isn't stored raises `NotCompiled`."""
    token = _may_compile.set(False)
    try:
        yield
    finally:
        _may_compile.reset(token)


def cache_folder() -> Path:
    """`TICKBOARD_CACHE_DIR`, or the user's own cache folder: entries are code, so never shared."""
    return Path(os.environ.get(FOLDER_VARIABLE) or user_cache_path("tickboard", False))


def _made_folder() -> Path:
    cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    return cache_folder()


def _label(processor: Processor) -> str:
    return processor.name if processor.is_level else xxh3_64_hexdigest(repr(processor).encode())


def _entry(name: str, key: str, label: str) -> Path:
    return Path("kernels", name, f"{key[:_KEY_DIGITS]}.{label}")


def fetch(name: str, key: str, processor: Processor) -> bytes | None:
    """Code made for this processor, or else for the best level that it reaches."""
    for label in _label(processor), *([] if is_chosen() else processor.levels):
        entry = _entry(name, key, label)
        if code := _read(cache_folder() / entry):
            with suppress(OSError):
                os.utime(cache_folder() / entry)
            return code
        if code := _read(SHIPPED / entry):
            return code
    if not _may_compile.get():
        raise NotCompiled(name)
    return None


def _read(path: Path) -> bytes | None:
    try:
        return zlib.decompress(path.read_bytes())  # which also tells whether it is whole
    except (OSError, zlib.error):
        return None


def store(name: str, key: str, processor: Processor, code: bytes) -> None:
    """Keep `code`, and drop the versions of `name` that have gone unused the longest."""
    with suppress(OSError, TickboardError):
        file = _made_folder() / _entry(name, key, _label(processor))
        file.parent.mkdir(parents=True, exist_ok=True)
        write_file(file, zlib.compress(code))
        by_use = sorted(file.parent.iterdir(), key=lambda path: path.stat().st_mtime)
        for old in by_use[:-_VERSIONS_KEPT]:
            old.unlink()


def why_unwritable() -> str | None:
    """What stands in the way of keeping code, and what to do about it."""
    try:
        with tempfile.TemporaryFile(dir=_made_folder(), buffering=0) as probe:
            probe.write(b"room")
    except OSError as error:
        return (
            f"{cache_folder()} can't be written ({error.strerror}). "
            f"Set {FOLDER_VARIABLE} to a folder that can"
        )
    return None


@cache
def announce(subject: str) -> None:
    """Say, once, why a first run is slow."""
    why = why_unwritable()
    outlook = f"every run will, as {why}" if why else f"later runs load it from {cache_folder()}"
    logging.getLogger("tickboard").warning(
        "tickboard: compiling %s to machine code; %s", subject, outlook
    )
