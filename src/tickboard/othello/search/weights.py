"""The evaluation's weights as a file: NumPy's compressed format, with mirror images stored once."""

import io
from functools import cache
from importlib import resources

import numpy as np
from numpy.typing import NDArray

from tickboard.othello.search.patterns import shared_weights


def pack(shared: NDArray[np.int8]) -> bytes:
    np.savez_compressed(out := io.BytesIO(), weights=shared)
    return out.getvalue()


def expand(shared: NDArray[np.int8]) -> NDArray[np.int8]:
    """Weights by phase and index, as the evaluation reads them."""
    return shared.take(shared_weights(), axis=1)


@cache
def shipped() -> NDArray[np.int8]:
    with (resources.files(__package__) / "weights.npz").open("rb") as stream:
        return expand(np.load(stream)["weights"])
