"""Any game as a Gymnasium or PettingZoo environment. Those libraries load only when asked for."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from tickboard.core.errors import TickboardError
from tickboard.core.registry import GameSpec

if TYPE_CHECKING:
    from tickboard.lab.environments.multi import GameAECEnv, GameParallelEnv
    from tickboard.lab.environments.single import GameEnv
    from tickboard.lab.environments.vector import GameVectorEnv

_BOXOBAN_STEPS = 120
_USUAL: dict[str, dict[str, Any]] = {
    "sokoban": {"max_episode_steps": _BOXOBAN_STEPS, "wasted_step_reward": -0.1}
}
"""The settings that researchers expect of a game, by its name."""


def gymnasium_env(game: GameSpec = "sokoban", /, **settings: Any) -> GameEnv:
    """A one-player game as a `gymnasium.Env`. Keywords are its settings and the game's options."""
    with _needing("gymnasium"):
        from tickboard.lab.environments.single import GameEnv
    return GameEnv(game, **_usual(game) | settings)


def gymnasium_vector_env(
    game: GameSpec = "sokoban", /, num_envs: int = 1, **settings: Any
) -> GameVectorEnv:
    """`num_envs` of `gymnasium_env` as one `gymnasium.vector.VectorEnv`, stepped by a `Batch`."""
    with _needing("gymnasium"):
        from tickboard.lab.environments.vector import GameVectorEnv
    return GameVectorEnv(game, num_envs, **_usual(game) | settings)


def pettingzoo_env(game: GameSpec, /, **settings: Any) -> GameAECEnv:
    """A game as a `pettingzoo.AECEnv`, in which the seats are asked one by one."""
    with _needing("pettingzoo"):
        from tickboard.lab.environments.multi import GameAECEnv
    return GameAECEnv(game, **settings)


def pettingzoo_parallel_env(game: GameSpec = "beach", /, **settings: Any) -> GameParallelEnv:
    """A game as a `pettingzoo.ParallelEnv`, in which all seats act at once."""
    with _needing("pettingzoo"):
        from tickboard.lab.environments.multi import GameParallelEnv
    return GameParallelEnv(game, **settings)


def register_ids() -> None:
    """Make `tickboard/Sokoban-v0` and the other tilings known to Gymnasium, if it is installed."""
    if not find_spec("gymnasium"):
        return
    import gymnasium

    for tiling in ("sokoban", "hexoban", "trioban", "octoban"):
        # The limit is the spec's own field, which `gymnasium.make` lets its caller override.
        settings = {"game": "sokoban", "tessellation": tiling, **_USUAL["sokoban"]}
        gymnasium.register(
            f"tickboard/{tiling.title()}-v0",
            entry_point=f"{__name__}.single:GameEnv",
            vector_entry_point=f"{__name__}.vector:GameVectorEnv",
            max_episode_steps=settings.pop("max_episode_steps"),
            kwargs=settings,
        )


def _usual(game: GameSpec) -> dict[str, Any]:
    name = game if isinstance(game, str) else getattr(getattr(game, "info", None), "name", "")
    return _USUAL.get(name.lower(), {})


@contextmanager
def _needing(library: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise TickboardError(f"this needs {library}: install tickboard[rl]") from error
