"""Many games for one as a Gymnasium vector environment, stepped in one compiled call."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np
from gymnasium import error, spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from tickboard.core.checks import U64_MAX, check_seed, quoted, unknown_name
from tickboard.core.compiled import CompiledGame
from tickboard.core.errors import IllegalAction, InvalidArgument, TickboardError
from tickboard.core.registry import GameSpec
from tickboard.lab.batch import Batch
from tickboard.lab.environments import shared
from tickboard.lab.environments.single import GameEnv, solo_game
from tickboard.lab.rows import Order, next_seed

Info: TypeAlias = dict[str, Any]
Flags: TypeAlias = NDArray[np.bool_]


class ResetNeeded(TickboardError, error.ResetNeeded, AssertionError):
    """It is both of the errors that `SyncVectorEnv` raises for a game that needs a reset."""


class GameVectorEnv(VectorEnv[NDArray[Any], Any, NDArray[Any]]):
    """It gives what `SyncVectorEnv` would over `GameEnv`s, in each of the autoreset modes.

    `batch` holds the games.
    """

    def __init__(
        self,
        game: GameSpec,
        num_envs: int = 1,
        *,
        seed: int | None = None,
        threads: int | None = 1,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        wasted_step_reward: float = 0.0,
        **options: Any,
    ) -> None:
        first, self._mode = solo_game(game, options), _autoreset_mode(autoreset_mode)
        max_steps = shared.step_limit("max_episode_steps", max_episode_steps)
        self.batch = Batch(first, num_envs, 0, threads, max_steps=max_steps, autoreset=False)
        self.num_envs, self.render_mode = self.batch.size, render_mode
        self.metadata = shared.metadata(first, render_mode) | {"autoreset_mode": self._mode}
        self.single_observation_space = shared.observation_space(first)
        self.single_action_space = spaces.Discrete(first.info.num_actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._wasted_step_rewards = np.full(self.num_envs, float(wasted_step_reward))
        self._needs_reset = np.ones(self.num_envs, np.bool_)
        self._envs: list[GameEnv] = []
        self._turn_based = first.info.turn_based
        self._first_seed: int | None = shared.Seeds(seed).take(None)

    def __setstate__(self, stored: dict[str, Any]) -> None:
        """Version 0.1.0 pickled one reward for all games, and nothing of resets."""
        size = stored["num_envs"]
        rewards = np.full(size, stored.get("_wasted_step_reward", 0.0))
        vars(self).update(_wasted_step_rewards=rewards, _needs_reset=np.zeros(size, bool), _envs=[])
        vars(self).update(stored)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[NDArray[Any], Info]:
        """Game i gets the seed `seed + i`. The option `reset_mask` picks the games to reset."""
        shared.warn_of_unused(options, "reset_mask")
        chosen = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, np.bool_)))
        if chosen.shape != (self.num_envs,) or chosen.dtype != np.bool_:
            raise InvalidArgument(f"reset_mask must be {self.num_envs} bools, not {quoted(chosen)}")
        seeds = self._seed_each(self._first_seed if seed is None else seed)
        super().reset(seed=seed if isinstance(seed, int) else None)
        self._first_seed, orders = None, _orders(chosen, Order.RESTART)
        for row, given in enumerate(seeds):
            if given is not None and chosen[row]:
                self.batch._rows.actions.view(np.uint64)[row, 0] = given
                orders[row] = Order.START.value
        self.batch._obey(orders)
        self._needs_reset &= ~chosen
        return self._observations(), self._info(chosen)

    def step(self, actions: Any) -> tuple[NDArray[Any], NDArray[np.float64], Flags, Flags, Info]:
        batch, everyone = self.batch, np.ones(self.num_envs, np.bool_)
        if self._needs_reset.any():
            row = self._needs_reset.argmax()
            raise ResetNeeded(f"game {row} has not begun, or has ended: call reset before step")
        batch._take_actions(actions if self._turn_based else np.expand_dims(actions, -1))
        chosen = batch._rows.actions[:, 0]
        if chosen.min() < 0 or chosen.max() >= batch.num_actions:
            raise IllegalAction(f"actions go from 0 to {batch.num_actions - 1}: {quoted(chosen)}")
        playing = ~(batch._rows.terminated | batch._rows.truncated)
        wasted = playing & batch._rows.live & ~self._are_legal(chosen)
        orders = np.where(wasted, np.uint8(Order.WAIT), np.uint8(Order.PLAY))
        if self._mode is AutoresetMode.NEXT_STEP:
            orders[~playing] = Order.RESTART
        batch._obey(orders)
        rewards = np.where(
            wasted, self._wasted_step_rewards, batch.rewards[:, 0].astype(np.float64)
        )
        # Unlike a batch, Gymnasium's TimeLimit truncates a game that its last step has ended too.
        terminated, truncated = batch.terminated.copy(), batch._rows.steps >= batch.max_steps
        endings: Info = {}
        if self._mode is AutoresetMode.DISABLED:
            self._needs_reset = terminated | truncated
        if self._mode is AutoresetMode.SAME_STEP and (ended := terminated | truncated).any():
            endings = self._endings(ended)
            batch._obey(_orders(ended, Order.RESTART))
        return self._observations(), rewards, terminated, truncated, self._info(everyone) | endings

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Each game's `GameEnv`'s attribute, called if it is a method."""
        results = []
        for row in range(self.num_envs):
            with self._env_of(row) as env:
                found = env.get_wrapper_attr(name)
                results.append(found(*args, **kwargs) if callable(found) else found)
        return tuple(results)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """A list or tuple has a value for each game, and anything else is for all."""
        values = values if isinstance(values, list | tuple) else [values] * self.num_envs
        if len(values) != self.num_envs:
            raise InvalidArgument(f"{len(values)} values were given for {self.num_envs} games")
        for row, value in enumerate(values):
            with self._env_of(row) as env:
                setattr(env, name, value)

    @contextmanager
    def _env_of(self, row: int) -> Iterator[GameEnv]:
        """An environment that stands for a row. What is done to its game is done to the row."""
        batch = self.batch
        if not self._envs:
            first = GameEnv(
                batch._first, render_mode=self.render_mode, max_episode_steps=batch.max_steps
            )
            self._envs = [copy.copy(first) for _ in range(self.num_envs)]
        env, game, steps = self._envs[row], batch[row], int(batch._rows.steps[row])
        env.game, env._steps, ticks = game, steps, game.ticks
        env.wasted_step_reward = float(self._wasted_step_rewards[row])
        env._seeds = shared.Seeds(next_seed(batch.seeds[row]))
        yield env
        self._wasted_step_rewards[row] = env.wasted_step_reward
        if env.game is not game or (game.ticks, env._steps) != (ticks, steps):
            batch[row], self._needs_reset[row] = env.game, False
            batch._rows.steps[row] = min(env._steps, batch.max_steps - 1)

    def action_masks(self) -> Flags:
        return self.batch.legal_mask.reshape(self.num_envs, -1).copy()

    def render(self) -> tuple[Any, ...] | None:
        if self.render_mode is None:
            return None
        return tuple(shared.render(game, self.render_mode) for game in self.batch)

    def _seed_each(self, seed: Any) -> list[int | None]:
        if seed is None:
            return []
        if not isinstance(seed, Sequence | np.ndarray):
            return [check_seed(seed) + row & U64_MAX for row in range(self.num_envs)]
        if len(seed) != self.num_envs:
            raise InvalidArgument(f"{len(seed)} seeds were given for {self.num_envs} games")
        return [None if each is None else check_seed(each) for each in seed]

    def _are_legal(self, actions: NDArray[np.int64]) -> Flags:
        if not self._turn_based:
            return np.ones(self.num_envs, np.bool_)
        return self.batch.legal_mask[np.arange(self.num_envs), actions]

    def _observations(self) -> NDArray[Any]:
        return self.batch.observations.reshape(self.observation_space.shape or ()).copy()

    def _info(self, present: Flags) -> Info:
        first = self.batch._first
        info: Info = {}
        facts = first._facts(self.batch._rows.states) if isinstance(first, CompiledGame) else {}
        for name, values in ({"action_mask": self.action_masks().view(np.int8)} | facts).items():
            values[~present] = 0
            info |= {name: values, f"_{name}": present.copy()}
        return info

    def _endings(self, ended: Flags) -> Info:
        final, shape = np.full(self.num_envs, None), self.single_observation_space.shape or ()
        for row in ended.nonzero()[0]:
            final[row] = self.batch.observations[row].reshape(shape).copy()
        marks = {"_final_obs": ended.copy(), "_final_info": ended.copy()}
        return {"final_obs": final, "final_info": self._info(ended), **marks}


def _orders(chosen: Flags, order: Order) -> NDArray[np.uint8]:
    return np.where(chosen, np.uint8(order), np.uint8(Order.LEAVE))


def _autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        names = [known.value for known in AutoresetMode]
        raise InvalidArgument(unknown_name("autoreset mode", mode, names)) from None
