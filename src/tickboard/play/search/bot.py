"""`MCTS`: the search as a bot, and what it found."""

import math
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tickboard.core.checks import check_bool, check_int, check_seconds, check_seed, look_up, quoted
from tickboard.core.errors import InvalidArgument
from tickboard.core.interfaces import Game
from tickboard.play.interpreted import INTERPRETED, Slot, check_game
from tickboard.play.rules import Rules, rules_of
from tickboard.play.search.evaluation import Evaluator
from tickboard.play.search.forest import Forest, Plan
from tickboard.play.search.positions import Earlier, Positions
from tickboard.play.search.tree import Method, Objective

MAX_SIMULATIONS = 10_000_000
MAX_BATCH_SIZE = 4096
MAX_HORIZON = 10_000

_COMPILED_SIMULATIONS, _PLAIN_SIMULATIONS = 1000, 300
_USUAL_MOST_WALKS, _SIMULATIONS_A_WALK = 16, 50
"""Walks that wait together are blind to each other's results, which a short search can't afford."""
_OBJECTIVES = {objective.name.lower(): objective for objective in Objective}


class SearchResult(NamedTuple):
    """What a search of one position found."""

    action: int
    """The most visited, unless there is a temperature or the search is Gumbel's."""
    visits: NDArray[np.int64]
    """For every action. They add up to the simulations that were run."""
    values: NDArray[np.float64]
    """The mean result for the seat after every action, or NaN where it was never tried."""

    @property
    def simulations(self) -> int:
        """How many simulations were run."""
        return int(self.visits.sum())

    @property
    def policy(self) -> NDArray[np.float64]:
        """Each action's share of the visits."""
        return self.visits / self.simulations

    @property
    def value(self) -> float:
        """The mean result of all the simulations, for the seat that searched."""
        return float(np.nansum(self.values * self.policy))


@dataclass(frozen=True)
class BatchSearchResult:
    """A row for each game, and a second axis of seats where a batch's arrays have one.

    Where nobody is to act, the action is -1 and all else is zero.
    """

    actions: NDArray[np.int64]
    """The chosen actions, ready for `Batch.step`."""
    visits: NDArray[np.int64]
    """How many simulations began with each action."""
    policies: NDArray[np.float32]
    """The training target: each action's share of the visits, or Gumbel's improved policy."""
    values: NDArray[np.float32]
    """The mean result for the seat to act."""


@dataclass(frozen=True)
class MCTS:
    """Monte Carlo tree search for any turn-based game. It is a bot: `mcts(game, seat, seed)`.

    Leaves are judged by random rollouts, or by `evaluate(observations, legal_masks)`, which gives
    `(policies, values)`: a weight for each action, and a value for the seat to act or one for each
    seat.
    """

    simulations: int | None = None
    """How many to run for each move: by default 1,000, or 300 for a game that isn't compiled."""
    _: KW_ONLY
    evaluate: Evaluator | None = None
    """A function that judges the leaves, such as a neural network, in place of random rollouts."""
    batch_size: int | None = None
    """The most leaves that `search` sends to `evaluate` in one call."""
    exploration: float = 1.25
    """The constant of UCT, or of PUCT with `evaluate`. More tries weaker-looking moves more."""
    horizon: int = 500
    """The most ticks that a simulation looks ahead."""
    time_limit: float | None = None
    """Seconds after which to stop. Without one, the result depends only on the seed."""
    objective: Literal["win", "score", "margin"] = "win"
    """What to play for: the outcome, the seat's own score, or its lead over the others' mean."""
    temperature: float | None = None
    """At 0 the most visited action is chosen. Above that, the choice is more and more random."""
    dirichlet_fraction: float = 0.0
    """The share of the root's policy that is replaced by noise. It needs `evaluate`."""
    dirichlet_alpha: float | None = None
    """The concentration of that noise: by default, 10 divided by the number of legal actions."""
    gumbel: bool = False
    """Whether to use Gumbel search with sequential halving. It needs `evaluate`."""
    considered: int = 16
    """How many of the root's actions Gumbel search starts with."""
    reuse: bool = False
    """Whether `search_batch` keeps each tree for the next move."""

    def __post_init__(self) -> None:
        if self.simulations is not None:
            check_int("the simulations", self.simulations, 1, MAX_SIMULATIONS)
        if self.evaluate is not None and not callable(self.evaluate):
            raise InvalidArgument(f"evaluate must be a function, not {quoted(self.evaluate)}")
        if self.batch_size is not None:
            check_int("the batch size", self.batch_size, 1, MAX_BATCH_SIZE)
        if not isinstance(self.exploration, Real) or not 0 <= self.exploration < math.inf:
            raise InvalidArgument(f"exploration must be 0 or more, not {quoted(self.exploration)}")
        check_int("the horizon", self.horizon, 1, MAX_HORIZON)
        if self.time_limit is not None:
            check_seconds("the time limit", self.time_limit)
        look_up("objective", self.objective, _OBJECTIVES)
        _check_real("the temperature", self.temperature, 0, 1e6)
        _check_real("dirichlet_fraction", self.dirichlet_fraction, 0, 1)
        _check_real("dirichlet_alpha", self.dirichlet_alpha, 1e-6, 1e6)
        check_int("considered", self.considered, 1, 2**31)
        check_bool("reuse", self.reuse)
        if (check_bool("gumbel", self.gumbel) or self.dirichlet_fraction) and self.evaluate is None:
            raise InvalidArgument("gumbel and dirichlet_fraction work on a policy: give evaluate")
        if self.gumbel and self.batch_size not in (None, 1):
            raise InvalidArgument("Gumbel search judges one leaf at a time: leave out batch_size")

    def __call__(self, game: Game, seat: int, seed: int) -> int | None:
        seat = _turn_based(game)._check_seat(seat)
        legal = game.legal_actions(seat) if seat in game.to_act() else []
        if len(legal) > 1:
            return self.search(game, seat, seed).action
        return int(legal[0]) if len(legal) else None

    def search(self, game: Game, seat: int | None = None, seed: int = 0) -> SearchResult:
        """Search for a seat, by default the one to act. The game is left as it was."""
        if not (to_act := _turn_based(game).to_act()):
            raise InvalidArgument("there is nothing to search: the game is over")
        seat = to_act[0] if seat is None else game._check_seat(seat)
        if seat not in to_act:
            raise InvalidArgument(f"seat {seat} may not act now: seat {to_act[0]} is to act")
        rules = rules_of(game).for_search()
        positions = Positions(
            rules, rules.pack([Slot(game)]), np.array([[seat]]), np.array([game.ticks])
        )
        forest = Forest(positions, self._plan(rules, self.batch_size), check_seed(seed), 1, None)
        found = forest.grow(self.evaluate, self.time_limit)
        return SearchResult(int(found.actions[0]), found.visits[0], found.action_values[0])

    def search_batch(self, batch: Any, seed: int = 0) -> BatchSearchResult:
        """Search every game of a `lab.Batch`, on its threads, and leave it as it was.

        Each call of `evaluate` has one leaf for each row, in the batch's order.
        """
        if not hasattr(batch, "_positions"):
            raise InvalidArgument(f"search_batch needs a lab.Batch, not {quoted(batch)}")
        if self.time_limit is not None:
            raise InvalidArgument("search_batch takes no time limit: choose the simulations")
        with batch._lock:
            positions = batch._positions()
            rules, views = positions.rules, positions.seats.shape[1]
            if (searched := rules.for_search()) is not rules:
                states = searched.pack([rules.unpack(state) for state in positions.states])
                positions = positions._replace(rules=searched, states=states)
            _turn_based(rules.first)
            reuses = self.reuse and searched.is_public and views == 1
            earlier = (
                batch._earlier
                if reuses and batch._earlier and batch._earlier.search == self
                else None
            )
            forest = Forest(
                positions, self._plan(searched, 1), check_seed(seed), batch._threads, earlier
            )
            found = forest.grow(self.evaluate, None)
            if reuses:
                batch._earlier = Earlier(self, forest.trees)
        shape = batch._actions.shape
        parts: list[Any] = [found.actions, found.visits, found.policies, found.values]
        return BatchSearchResult(*(part.reshape(shape + part.shape[1:]) for part in parts))

    def _plan(self, rules: Rules, walks: int | None) -> Plan:
        usual = _PLAIN_SIMULATIONS if rules.kernels is INTERPRETED else _COMPILED_SIMULATIONS
        simulations = int(self.simulations or usual)
        walks = walks or max(1, min(_USUAL_MOST_WALKS, simulations // _SIMULATIONS_A_WALK))
        guided = Method.GUMBEL if self.gumbel else Method.PUCT
        method = Method.UCT if self.evaluate is None else guided
        most_walks = {Method.UCT: 0, Method.PUCT: simulations, Method.GUMBEL: 1}[method]
        head = {
            "exploration": self.exploration,
            "noise": self.dirichlet_fraction or 0,
            "noise_alpha": self.dirichlet_alpha or 0,
            "temperature": self.gumbel if self.temperature is None else self.temperature,
            "considered": self.considered,
        }
        objective = _OBJECTIVES[self.objective] if rules.first.seats > 1 else Objective.SCORE
        return Plan(
            simulations, min(int(walks), most_walks), int(self.horizon), method, objective, head
        )


def _check_real(what: str, value: Any, low: float, high: float) -> None:
    if value is not None and not (isinstance(value, Real) and low <= float(value) <= high):
        raise InvalidArgument(f"{what} must be from {low:g} to {high:g}, not {quoted(value)}")


def _turn_based(game: Game) -> Game:
    if not check_game(game, "tree search").info.turn_based:
        raise InvalidArgument(f"tree search needs a turn-based game, and {game.info.name} is not")
    return game
