"""`MCTS`: the search as a bot, and what it found."""

import math
import time
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tickboard.core.checks import check_int, check_seconds, check_seed, quoted
from tickboard.core.compiled import CompiledGame, grown
from tickboard.core.errors import InvalidArgument, TickboardError
from tickboard.core.interfaces import Game
from tickboard.core.records import Bytes
from tickboard.core.rng import derive_seed
from tickboard.play.interpreted import Slot, check_game, rules_of
from tickboard.play.jobs import stop_if_cancelled
from tickboard.play.search.driver import Stop, Task, driver
from tickboard.play.search.senses import Work, new_work
from tickboard.play.search.tree import new_tree, progress, release, root_edges

Evaluator: TypeAlias = Callable[[NDArray[Any], NDArray[np.bool_]], tuple[ArrayLike, ArrayLike]]

MAX_SIMULATIONS = 10_000_000
MAX_BATCH_SIZE = 4096
MAX_HORIZON = 10_000


class _Effort(NamedTuple):
    simulations: int
    ticks_per_call: int
    """A few hundredths of a second, so that limits and Ctrl-C are heard."""


_COMPILED, _PLAIN = _Effort(1000, 20_000), _Effort(300, 500)


class SearchResult(NamedTuple):
    action: int
    """The most visited."""
    visits: NDArray[np.int64]
    """For every action. They add up to the simulations that were run."""
    values: NDArray[np.float64]
    """The mean result for the seat after every action, or NaN where it was never tried."""

    @property
    def simulations(self) -> int:
        return int(self.visits.sum())

    @property
    def policy(self) -> NDArray[np.float64]:
        """Each action's share of the visits."""
        return self.visits / self.simulations

    @property
    def value(self) -> float:
        return float(np.nansum(self.values * self.policy))


@dataclass(frozen=True)
class MCTS:
    """Monte Carlo tree search for any turn-based game. It is a bot: `mcts(game, seat, seed)`.

    Leaves are judged by random rollouts, or by `evaluate(observations, legal_masks)`, which gets
    up to `batch_size` of them and gives `(policies, values)`: a weight for each action, and a
    value for the seat to act or one for each seat.

    `simulations` is 1,000 unless given, or 300 for a game in plain Python. None looks further than
    `horizon` ticks ahead. Only a `time_limit` makes the result depend on anything but the seed.
    """

    simulations: int | None = None
    _: KW_ONLY
    evaluate: Evaluator | None = None
    batch_size: int = 16
    exploration: float = 1.25
    horizon: int = 500
    time_limit: float | None = None

    def __post_init__(self) -> None:
        if self.simulations is not None:
            check_int("the simulations", self.simulations, 1, MAX_SIMULATIONS)
        if self.evaluate is not None and not callable(self.evaluate):
            raise InvalidArgument(f"evaluate must be a function, not {quoted(self.evaluate)}")
        check_int("the batch size", self.batch_size, 1, MAX_BATCH_SIZE)
        if not isinstance(self.exploration, Real) or not 0 <= self.exploration < math.inf:
            raise InvalidArgument(f"exploration must be 0 or more, not {quoted(self.exploration)}")
        check_int("the horizon", self.horizon, 1, MAX_HORIZON)
        if self.time_limit is not None:
            check_seconds("the time limit", self.time_limit)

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
        edges = root_edges(self._grow_tree(game, seat, check_seed(seed)))
        tried = edges[edges["visits"] > 0]
        visits = np.zeros(game.info.num_actions, np.int64)
        values = np.full(len(visits), np.nan)
        visits[tried["action"]] = tried["visits"]
        values[tried["action"]] = tried["total"] / tried["visits"]
        best = np.lexsort((tried["total"], tried["visits"]))[-1]
        return SearchResult(int(tried["action"][best]), visits, values)

    def _grow_tree(self, game: Game, seat: int, seed: int) -> Bytes:
        kernels, tables = rules_of(game)
        compiled, drive = isinstance(game, CompiledGame), driver(kernels)
        effort = _COMPILED if compiled else _PLAIN
        simulations = int(self.simulations or effort.simulations)
        task = Task(seat, simulations, int(self.horizon), effort.ticks_per_call)
        work = new_work(game, min(self.batch_size, simulations) if self.evaluate else 0)
        root: Any = game._buffer if isinstance(game, CompiledGame) else Slot(game)
        tree = new_tree(
            seats=game.seats,
            most_nodes=game.seats * (simulations + 1),
            walk_slots=len(work.totals),
            most_steps=game.seats * task.horizon,
            seed=derive_seed(seed, game.ticks, seat),
            exploration=self.exploration,
            guided=self.evaluate is not None,
            public=compiled and kernels.resample is None,
        )
        deadline = time.perf_counter() + (self.time_limit or math.inf)
        while True:
            stop_if_cancelled()
            done, held = progress(tree)
            if done >= simulations or (done and not held and time.perf_counter() > deadline):
                return tree
            match drive(tree, root, tables, work, task):
                case Stop.EVALUATE:
                    self._evaluate(game, tree, work)
                case Stop.TREE_FULL:
                    tree = grown(tree)
                case Stop.STATE_FULL:
                    root, work = grown(root), work._replace(state=grown(work.state))
                case Stop.BROKEN_RULES:
                    raise TickboardError(
                        f"{game.info.name} can't be searched: "
                        "its legal actions disagree with its ticks, or with the seats to act"
                    )

    def _evaluate(self, game: Game, tree: Bytes, work: Work) -> None:
        assert self.evaluate is not None
        count, seats = progress(tree)[1], game.seats
        masks = work.masks[:count]
        observations = work.observations[:count].reshape(count, *game.info.observation_shape)
        policies, values = _two_arrays(self.evaluate(observations.copy(), masks.copy()))
        if policies.shape != masks.shape or values.shape not in (
            (count,),
            (count, 1),
            (count, seats),
        ):
            raise InvalidArgument(
                f"evaluate must give policies of shape {masks.shape} and values of shape "
                f"{(count,)} or {(count, seats)}, not {policies.shape} and {values.shape}"
            )
        policies = np.where(masks, policies, 0)
        if not (np.isfinite(values).all() and np.isfinite(policies).all() and policies.min() >= 0):
            raise InvalidArgument(
                "evaluate must give finite numbers, and probabilities rather than logits"
            )
        policies = np.where(policies.any(axis=1, keepdims=True), policies, masks)
        values = values.reshape(count, -1)
        if seats == 1:
            values = values + work.totals[:count]
        elif values.shape[1] == 1:  # what one seat gains, the others lose in equal shares
            is_own = work.seats[:count, None] == np.arange(seats)
            values = np.where(is_own, values, -values / (seats - 1))
        release(tree, policies / policies.sum(axis=1, keepdims=True), values)


def _two_arrays(answer: Any) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    try:
        policies, values = (np.array(part, np.float64, order="C") for part in answer)
    except (TypeError, ValueError):
        raise InvalidArgument(
            f"evaluate must give two arrays, policies and values, not {quoted(answer)}"
        ) from None
    return policies, values


def _turn_based(game: Game) -> Game:
    if not check_game(game, "tree search").info.turn_based:
        raise InvalidArgument(f"tree search needs a turn-based game, and {game.info.name} is not")
    return game
