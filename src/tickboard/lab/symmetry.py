"""More training examples from the same games."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tickboard.core.errors import InvalidArgument, TickboardError
from tickboard.core.registry import GameSpec, new
from tickboard.play.interpreted import check_game


def augment(
    game: GameSpec, observations: ArrayLike, policies: ArrayLike
) -> tuple[NDArray[Any], NDArray[Any]]:
    """More training data: the observations and policies under each of the game's symmetries.

    The copies are joined along the first axis. `policies` can be any array with a number for each
    action, such as legal masks. Values don't change under a symmetry, so repeat those with
    `np.tile`.
    """
    made = check_game(new(game), "augment")
    seen, weights = np.asarray(observations), np.asarray(policies)
    shape, actions = made.info.observation_shape, (made.info.num_actions,)
    if seen.shape[1:] != shape or weights.shape != (len(seen), *actions):
        raise InvalidArgument(
            f"augment takes observations of shape (n, *{shape}) and policies of shape "
            f"(n, {actions[0]}), not {seen.shape} and {weights.shape}"
        )
    flat, symmetries = seen.reshape(len(seen), math.prod(shape)), made.symmetries()
    turned = [flat[:, _order(each.observation, shape)] for each in symmetries]
    moved = [weights[:, _order(each.policy, actions)] for each in symmetries]
    return np.concatenate(turned).reshape(-1, *shape), np.concatenate(moved)


def _order(move: Callable[[NDArray[Any]], Any] | None, shape: tuple[int, ...]) -> NDArray[np.intp]:
    """Where each number comes from."""
    places = np.arange(math.prod(shape))
    order = places if move is None else np.asarray(move(places.reshape(shape).copy())).reshape(-1)
    if not np.array_equal(np.sort(order), places):
        raise TickboardError("a symmetry may only move an array's numbers about, not change them")
    return order.astype(np.intp)
