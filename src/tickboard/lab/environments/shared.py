"""What the environments have in common: spaces, seeds and rendering."""

import json
import secrets
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from tickboard.core.checks import check_int, check_seed, unknown_name
from tickboard.core.errors import InvalidArgument, TickboardWarning
from tickboard.core.interfaces import Game, has_picture
from tickboard.lab.batch import NO_LIMIT
from tickboard.lab.rows import next_seed

_TURNS_A_SECOND = 4
_LARGEST_FLOAT = float(np.finfo(np.float32).max)


def observation_space(game: Game) -> spaces.Box:
    seen = game.observation(0)
    low: float
    high: float
    if game.info.observation_range:
        low, high = game.info.observation_range
    elif seen.dtype.kind in "iu":
        low, high = np.iinfo(seen.dtype).min, np.iinfo(seen.dtype).max
    else:
        low, high = (0, 1) if seen.dtype.kind == "b" else (-_LARGEST_FLOAT, _LARGEST_FLOAT)
    return spaces.Box(low, high, seen.shape, seen.dtype.type)


def action_mask(game: Game, seat: int) -> NDArray[np.int8]:
    """As int8, which is what `Discrete.sample` takes."""
    mask = np.zeros(game.info.num_actions, np.int8)
    if seat in game.to_act():
        mask[list(game.legal_actions(seat))] = 1
    return mask


def step_limit(what: str, steps: int | None) -> int:
    """None, or Gymnasium's -1, is no limit."""
    return NO_LIMIT if steps is None or steps == -1 else check_int(what, steps, 1, NO_LIMIT)


def warn_of_unused(options: Mapping[str, Any] | None, *used: str) -> None:
    """Wrappers pass on whatever they get, so an option of `reset` is no error."""
    if unused := [str(name) for name in options or () if name not in used]:
        warnings.warn(
            f"reset ignores its options ({', '.join(unused)}): a game's are given when the "
            "environment is made, and the seed picks the level",
            TickboardWarning,
            stacklevel=3,
        )


class Seeds:
    """The seeds of successive games: the one given, and then its stream, as in a batch's row."""

    def __init__(self, first: int | None) -> None:
        self._upcoming = None if first is None else check_seed(first)

    def take(self, given: int | None) -> int:
        seed = self._upcoming if given is None else check_seed(given)
        seed = secrets.randbits(64) if seed is None else seed
        self._upcoming = next_seed(seed)
        return seed


def metadata(game: Game, render_mode: str | None, *more_modes: str) -> dict[str, Any]:
    modes = ["rgb_array"] * has_picture(game) + ["ansi", *more_modes]
    if render_mode is not None and render_mode not in modes:
        raise InvalidArgument(unknown_name("render mode", render_mode, modes))
    return {"render_modes": modes, "render_fps": game.info.tick_rate or _TURNS_A_SECOND}


def render(game: Game, mode: str | None) -> Any:
    """What a spectator sees."""
    if mode is None:
        return None
    if mode == "rgb_array":
        return np.array(game.picture().convert("RGB"))
    has_text = type(game).__str__ is not object.__str__ and not game.info.hidden_information
    return str(game) if has_text else json.dumps(game.view())
