"""The network's weights, and their file: NumPy's compressed format, with mirror images once."""

import io
import zipfile
from functools import cache, cached_property
from importlib import resources
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickboard.core.container import check_format_version
from tickboard.core.errors import FilePath, FormatError, reading
from tickboard.core.files import MIB, check_size, read_bytes
from tickboard.core.records import Bytes
from tickboard.othello.search.channels import CHANNELS
from tickboard.othello.search.memory import aligned_zeros
from tickboard.othello.search.network import (
    PLAIN_WEIGHTS,
    PLIES,
    PLY_ROWS,
    WEIGHT_BITS,
)
from tickboard.othello.search.patterns import STARTS, index_terms, shared_rows

FORMAT_VERSION = 2
MAX_FILE_BYTES = 16 * MIB
PLIES_SHAPE = (PLIES, PLY_ROWS, CHANNELS)

_VERSION_1_PHASES = 15


def table_shape() -> tuple[int, int]:
    return int(shared_rows().max()) + 1, CHANNELS


class Weights:
    def __init__(self, table: NDArray[np.int8], plies: NDArray[np.int16]) -> None:
        self.table, self.plies = table, plies

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.table, self.plies)

    @cached_property
    def block(self) -> Bytes:
        """All that `evaluate` reads: the index terms, the plies and the table."""
        parts = index_terms(), self.plies, self.table.take(shared_rows(), axis=0)
        block = aligned_zeros(sum(part.nbytes for part in parts))
        np.concatenate([part.ravel().view(np.uint8) for part in parts], out=block)
        return block

    def to_bytes(self) -> bytes:
        out = io.BytesIO()
        np.savez_compressed(out, version=FORMAT_VERSION, table=self.table, plies=self.plies)
        return out.getvalue()


def read_weights(path: FilePath) -> Weights:
    """From a file that `tickboard othello train` wrote, in any release."""
    data = read_bytes(path, MAX_FILE_BYTES)
    with reading(path):
        return _parse(data)


@cache
def shipped() -> Weights:
    return _parse((resources.files(__package__) / "weights.npz").read_bytes())


def _parse(data: bytes) -> Weights:
    arrays = _arrays_in(data)

    def array(name: str, kind: type, shape: tuple[int, ...]) -> Any:
        found = arrays.get(name)
        if not isinstance(found, np.ndarray) or (found.dtype, found.shape) != (kind, shape):
            raise FormatError(f"it is not a file of Othello weights: it has no fitting {name!r}")
        return found

    if "weights" in arrays:
        rows = int(shared_rows()[STARTS["quadrant"]])
        return _from_version_1(array("weights", np.int8, (_VERSION_1_PHASES, rows)))
    check_format_version(int(array("version", np.int64, ())), FORMAT_VERSION)
    return Weights(array("table", np.int8, table_shape()), array("plies", np.int16, PLIES_SHAPE))


def _arrays_in(data: bytes) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_size(sum(member.file_size for member in archive.infolist()), MAX_FILE_BYTES)
        return dict(np.load(io.BytesIO(data)))
    except FormatError:
        raise
    except Exception as error:  # zipfile, zlib and NumPy each have several for a damaged file
        raise FormatError(f"it is not a file of Othello weights, or is damaged: {error}") from None


def _from_version_1(by_phase: NDArray[np.int8]) -> Weights:
    """Version 1 is a plain sum, with a weight for each phase. A channel holds each phase."""
    table, plies = np.zeros(table_shape(), np.int8), np.zeros(PLIES_SHAPE, np.int16)
    table[: by_phase.shape[1], :_VERSION_1_PHASES] = by_phase.T
    for ply in range(PLIES):
        phase = (PLIES - 1 - ply) * _VERSION_1_PHASES // PLIES
        plies[ply, PLAIN_WEIGHTS // CHANNELS, phase] = 1 << WEIGHT_BITS
    return Weights(table, plies)
