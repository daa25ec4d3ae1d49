"""Keeping a file for one writer. The system lets go of it however the process ends."""

import os
import sys
from typing import BinaryIO

from tickboard.core.errors import FilePath

if sys.platform == "win32":
    import msvcrt

    _FAR_BEYOND_THE_END = 2**40  # nobody else can read a locked byte

    def _lock(stream: BinaryIO) -> None:
        stream.seek(_FAR_BEYOND_THE_END)
        msvcrt.locking(stream.fileno(), msvcrt.LK_NBLCK, 1)
else:
    import fcntl

    def _lock(stream: BinaryIO) -> None:
        fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)


def open_alone(path: FilePath) -> BinaryIO | None:
    """The file, unbuffered and for appending; or None while another has it open in this way."""
    while True:
        stream = open(path, "ab", buffering=0)  # noqa: SIM115
        try:
            _lock(stream)
        except (BlockingIOError, PermissionError):
            stream.close()
            return None
        except OSError:  # some network file systems have no locks
            return stream
        if os.path.samestat(os.fstat(stream.fileno()), os.stat(path)):
            return stream
        stream.close()  # its last holder has replaced it meanwhile
