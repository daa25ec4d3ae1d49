"""Where compiled code is kept between runs. Any failure here only costs a compile."""

import logging
import os
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path
from xxhash import xxh3_64_digest

from tickboard.core.errors import TickboardError
from tickboard.core.files import write_file

_VERSIONS_KEPT = 16
_CHECKSUM_BYTES = 8


def cache_folder() -> Path:
    """`TICKBOARD_CACHE_DIR`, or the user's own cache folder: entries are code, so never shared."""
    return Path(os.environ.get("TICKBOARD_CACHE_DIR") or user_cache_path("tickboard", False))


def _made_folder() -> Path:
    cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder := cache_folder() / "kernels").mkdir(exist_ok=True)
    return folder


def fetch(name: str, key: str) -> bytes | None:
    path = cache_folder() / "kernels" / name / key
    try:
        data = path.read_bytes()
    except OSError:
        return None
    with suppress(OSError):
        path.touch()
    checksum, code = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
    return code if checksum == xxh3_64_digest(code) else None


def store(name: str, key: str, code: bytes) -> None:
    """Keep `code`, and drop the versions of `name` that have gone unused the longest."""
    with suppress(OSError, TickboardError):
        (folder := _made_folder() / name).mkdir(parents=True, exist_ok=True)
        write_file(folder / key, xxh3_64_digest(code) + code)
        by_use = sorted(folder.iterdir(), key=lambda path: path.stat().st_mtime)
        for old in by_use[:-_VERSIONS_KEPT]:
            old.unlink()


@cache
def announce(subject: str) -> None:
    """Say, once, why a first run is slow."""
    try:
        with tempfile.TemporaryFile(dir=_made_folder(), buffering=0) as probe:
            probe.write(b"room")
        outlook = f"later runs load it from {cache_folder()}"
    except OSError as error:
        outlook = (
            f"every run will, as {cache_folder()} can't be written ({error.strerror}). "
            "Set TICKBOARD_CACHE_DIR to a folder that can"
        )
    logging.getLogger("tickboard").warning(
        "tickboard: compiling %s to machine code; %s", subject, outlook
    )
