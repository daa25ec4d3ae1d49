"""The arrays that go to a user's evaluator, and those that come back."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tickboard.core.checks import quoted
from tickboard.core.errors import InvalidArgument

Evaluator: TypeAlias = Callable[[NDArray[Any], NDArray[np.bool_]], tuple[Any, Any]]

_ALIGNMENT = 64
"""At which JAX takes an array over without copying it."""


def aligned(shape: tuple[int, ...], kind: DTypeLike) -> NDArray[Any]:
    """An unfilled array."""
    size = math.prod(shape) * np.dtype(kind).itemsize
    memory = np.empty(size + _ALIGNMENT, np.uint8)
    return np.ndarray(shape, kind, memory, -memory.__array_interface__["data"][0] % _ALIGNMENT)


def judgement(
    answer: Any, count: int, actions: int, seats: int
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Policies, not copied if they are float32 or float64, and values with a row for each leaf."""
    try:
        policies, values = map(_as_array, answer)
        kind = np.float64 if policies.dtype == np.float64 else np.float32
        policies, values = np.asarray(policies, kind, "C"), np.array(values, np.float64, order="C")
    except (TypeError, ValueError):
        raise InvalidArgument(
            f"evaluate must give two arrays, policies and values, not {quoted(answer)}"
        ) from None
    fits = values.shape in ((count,), (count, 1), (count, seats))
    if policies.shape != (count, actions) or not fits:
        raise InvalidArgument(
            f"evaluate must give policies of shape {(count, actions)} and values of shape "
            f"{(count,)} or {(count, seats)}, not {policies.shape} and {values.shape}"
        )
    policies = policies.view()
    policies.flags.writeable = False  # as JAX's are, so that one kernel takes both
    return policies, values.reshape(count, -1)


def _as_array(part: Any) -> NDArray[Any]:
    if hasattr(part, "detach"):  # PyTorch's may have gradients, a device, or a type NumPy lacks
        part = part.detach().cpu()
        part = part.float() if part.element_size() < 4 else part
    return np.asarray(part)
