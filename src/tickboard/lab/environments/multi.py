"""Games for several seats as PettingZoo environments."""

import math
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv, ParallelEnv

from tickboard.core.checks import check_type, look_up
from tickboard.core.errors import IllegalAction
from tickboard.core.registry import GameSpec, new
from tickboard.lab.batch import check_ticks_per_step
from tickboard.lab.environments import shared
from tickboard.play.interpreted import check_game

Observation: TypeAlias = dict[str, NDArray[Any]]
Infos: TypeAlias = dict[str, dict[str, Any]]


class _Table:
    """Agent `player_N` has seat N of `game`, and `reset(seed=n)` starts the game with seed n.

    An observation is a dict of `observation` and `action_mask`. A step of a real-time game is
    `ticks_per_step` ticks, and a game is truncated after `max_steps`.
    """

    def __init__(
        self,
        game: GameSpec,
        *,
        seed: int | None = None,
        render_mode: str | None = None,
        ticks_per_step: int = 1,
        max_steps: int | None = None,
        **options: Any,
    ) -> None:
        self.game: Any = check_game(new(game, **options), "an environment")
        info = self.game.info
        self.metadata = shared.metadata(self.game, render_mode, "human") | {
            "name": f"{info.name}_v{info.rules_version}",
            "is_parallelizable": not info.turn_based,
        }
        self.render_mode = render_mode
        self._seat_of = {f"player_{seat}": seat for seat in range(self.game.seats)}
        self.possible_agents, self.agents = list(self._seat_of), list(self._seat_of)
        self.action_spaces = {agent: spaces.Discrete(info.num_actions) for agent in self.agents}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=shared.observation_space(self.game),
                action_mask=spaces.Box(0, 1, (info.num_actions,), np.int8),
            )
            for agent in self.agents
        }
        seen = shared.observation_space(self.game)
        low, high = (np.tile(bound.reshape(-1), self.game.seats) for bound in (seen.low, seen.high))
        self.state_space = spaces.Box(low, high, dtype=low.dtype.type)
        self._ticks_per_step = check_ticks_per_step(self.game, ticks_per_step)
        usual = math.ceil(info.default_ticks / self._ticks_per_step)
        self._max_steps = shared.step_limit("max_steps", usual if max_steps is None else max_steps)
        self._seeds, self._steps = shared.Seeds(seed), 0

    def observation_space(self, agent: str) -> spaces.Dict:
        return look_up("agent", agent, self.observation_spaces)

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return look_up("agent", agent, self.action_spaces)

    def observe(self, agent: str) -> Observation:
        seat = look_up("agent", agent, self._seat_of)
        return {
            "observation": self.game.observation(seat),
            "action_mask": shared.action_mask(self.game, seat),
        }

    def state(self) -> NDArray[Any]:
        """What all the seats see: their observations, flattened and joined."""
        return np.concatenate(
            [self.game.observation(seat) for seat in range(self.game.seats)], None
        )

    def render(self) -> Any:
        """The mode "human" prints what "ansi" gives."""
        shown = shared.render(self.game, self.render_mode)
        return print(shown) if self.render_mode == "human" else shown

    def close(self) -> None:
        pass

    def _restart(self, seed: int | None) -> None:
        self.game, self._steps = self.game.restarted(self._seeds.take(seed)), 0
        self.agents = list(self.possible_agents)

    def _play(self, actions: list[Any]) -> dict[str, float]:
        totals = [0.0] * self.game.seats
        for tick in range(self._ticks_per_step):
            if not self.game.is_over():
                self.game.tick([] if tick else actions)
                totals = [a + b for a, b in zip(totals, self.game.rewards(), strict=True)]
        self._steps += 1
        if self.render_mode == "human":
            self.render()
        return dict(zip(self.possible_agents, map(float, totals), strict=True))

    def _endings(self) -> tuple[dict[str, bool], dict[str, bool]]:
        over = bool(self.game.is_over())
        cut_short = not over and self._steps >= self._max_steps
        return dict.fromkeys(self.agents, over), dict.fromkeys(self.agents, cut_short)

    def _infos(self) -> Infos:
        return {agent: {} for agent in self.agents}


class GameAECEnv(_Table, AECEnv):  # type: ignore[misc]
    """Seats that act together are asked in turn, and see nothing of each other's choices.

    In a turn-based game an illegal action raises `IllegalAction`, and changes nothing.
    """

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._restart(seed)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict(self.rewards)
        self.infos = self._infos()
        self._skip_agent_selection = None
        self._next_turn()

    def step(self, action: Any) -> None:
        if not self.agents or not hasattr(self, "agent_selection"):
            raise IllegalAction("no game is in play: call reset")
        agent, game = self.agent_selection, self.game
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        seat, action = self._seat_of[agent], game._check_action(action)
        if game.info.turn_based and action not in game.legal_actions(seat):
            raise IllegalAction(f"{agent} can't play {action} ({game.action_name(action)}) now")
        self._chosen[seat], self._cumulative_rewards[agent] = action, 0.0
        if later := [other for other in game.to_act() if other > seat]:
            self._clear_rewards()
            self.agent_selection: str = self.possible_agents[later[0]]
            return
        self.rewards = self._play(self._chosen)
        self._accumulate_rewards()
        self._next_turn()

    def _next_turn(self) -> None:
        self.terminations, self.truncations = self._endings()
        self.agent_selection = self.possible_agents[min(self.game.to_act(), default=0)]
        self._chosen: list[Any] = [None] * self.game.seats


class GameParallelEnv(_Table, ParallelEnv):  # type: ignore[misc]
    """An agent that is left out of a step idles, and so does one that is not to act."""

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Observation], Infos]:
        self._restart(seed)
        return self._observations(), self._infos()

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[dict[str, Observation], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        if not self.agents:
            return {}, {}, {}, {}, {}
        chosen, to_act = [None] * self.game.seats, self.game.to_act()
        for agent, action in check_type("the actions", actions, Mapping).items():  # type: ignore[type-abstract]
            if (seat := look_up("agent", agent, self._seat_of)) in to_act:
                chosen[seat] = action
        rewards = self._play(chosen)
        terminations, truncations = self._endings()
        answer = self._observations(), rewards, terminations, truncations, self._infos()
        if any(terminations.values()) or any(truncations.values()):
            self.agents = []
        return answer

    def _observations(self) -> dict[str, Observation]:
        return {agent: self.observe(agent) for agent in self.agents}
