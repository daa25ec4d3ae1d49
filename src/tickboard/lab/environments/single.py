"""A game for one as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from numpy.typing import NDArray

from tickboard.core.compiled import CompiledGame
from tickboard.core.errors import InvalidArgument
from tickboard.core.interfaces import Game
from tickboard.core.registry import GameSpec, new
from tickboard.lab.environments import shared
from tickboard.play.interpreted import check_game


def solo_game(game: GameSpec, options: dict[str, Any]) -> Game:
    made = check_game(new(game, **options), "an environment")
    if made.seats != 1:
        raise InvalidArgument(
            f"a Gymnasium environment has one seat, but this {made.info.name} game has "
            f"{made.seats}; use pettingzoo_env or pettingzoo_parallel_env"
        )
    return made


class GameEnv(gymnasium.Env[NDArray[Any], Any]):
    """`reset(seed=n)` starts the game that has the seed n, and `game` is the game in play.

    In a turn-based game, an action that `info["action_mask"]` rules out changes nothing, and costs
    a step and `wasted_step_reward`.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array", "ansi"]}  # noqa: RUF012

    def __init__(
        self,
        game: GameSpec,
        *,
        seed: int | None = None,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        wasted_step_reward: float = 0.0,
        **options: Any,
    ) -> None:
        self.game: Any = solo_game(game, options)
        self.metadata, self.render_mode = shared.metadata(self.game, render_mode), render_mode
        self.observation_space = shared.observation_space(self.game)
        self.action_space = gymnasium.spaces.Discrete(self.game.info.num_actions)
        self._max_steps = shared.step_limit("max_episode_steps", max_episode_steps)
        self.wasted_step_reward = float(wasted_step_reward)
        self._seeds, self._steps = shared.Seeds(seed), 0
        settings = {"game": game, "seed": seed, "render_mode": render_mode, **options}
        settings |= {"max_episode_steps": max_episode_steps}
        settings |= {"wasted_step_reward": wasted_step_reward}
        self.spec = EnvSpec("tickboard/Game-v0", f"{__name__}:GameEnv", kwargs=settings)

    def __setstate__(self, stored: dict[str, Any]) -> None:
        """Version 0.1.0 pickled the reward under another name."""
        vars(self).update({"wasted_step_reward": stored.get("_wasted_step_reward")} | stored)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[Any], dict[str, Any]]:
        shared.warn_of_unused(options)
        chosen = self._seeds.take(seed)
        super().reset(seed=None if seed is None else chosen)
        self.game, self._steps = self.game.restarted(chosen), 0
        return self.game.observation(0), self._info()

    def step(self, action: Any) -> tuple[NDArray[Any], float, bool, bool, dict[str, Any]]:
        game, action = self.game, self.game._check_action(action)
        if game.is_over():
            reward = 0.0
        elif game.info.turn_based and action not in game.legal_actions(0):
            reward = self.wasted_step_reward
        else:
            game.tick([action])
            reward = float(game.rewards()[0])
        self._steps += 1
        terminated, truncated = bool(game.is_over()), self._steps >= self._max_steps
        return game.observation(0), reward, terminated, truncated, self._info()

    def action_masks(self) -> NDArray[np.bool_]:
        """The name under which maskable learners look for the mask."""
        return shared.action_mask(self.game, 0).astype(np.bool_)

    def render(self) -> Any:
        return shared.render(self.game, self.render_mode)

    def _info(self) -> dict[str, Any]:
        game, info = self.game, {"action_mask": shared.action_mask(self.game, 0)}
        facts = game._facts(game._buffer[None]) if isinstance(game, CompiledGame) else {}
        return info | {name: int(values[0]) for name, values in facts.items()}
