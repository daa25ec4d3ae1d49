"""One search under way, with a tree for each position."""

import math
import time
import warnings
from typing import Any, NamedTuple, cast

import numpy as np
from numba import typeof

from tickboard.core.compiled import CompiledGame
from tickboard.core.errors import InvalidArgument, TickboardError, TickboardWarning
from tickboard.core.rng import derive_seed
from tickboard.core.threads import map_threads
from tickboard.play.interpreted import INTERPRETED
from tickboard.play.jobs import stop_if_cancelled
from tickboard.play.search.driver import Driver, Stop, Task, driver
from tickboard.play.search.evaluation import Evaluator, aligned, judgement
from tickboard.play.search.positions import Earlier, Positions
from tickboard.play.search.roots import NO_ACTION, Harvest, harvest, inherit
from tickboard.play.search.senses import new_work
from tickboard.play.search.tree import Method, Objective, grown_forest, heads_of, new_forest
from tickboard.play.search.walks import Flaw, Leaves, progress, release

_COMPILED_TICKS_PER_CALL, _PLAIN_TICKS_PER_CALL = 20_000, 500
"""A few hundredths of a second, so that limits and Ctrl-C are heard."""
_LEAST_LEAVES_A_THREAD = 256
_INHERITED_NODES_A_SIMULATION = 2
_EDGES_PER_NODE, _EDGES_PER_NODE_OF_LARGE_TREE, _LARGE_TREE = 12, 4, 10_000
"""To begin with."""
_compiled: dict[Any, Driver] = {}


class Plan(NamedTuple):
    simulations: int
    walks: int
    horizon: int
    method: Method
    objective: Objective
    head: dict[str, float]
    """The other settings, by their names in a tree's `Head`."""


class Forest:
    def __init__(
        self, positions: Positions, plan: Plan, seed: int, threads: int, earlier: Earlier | None
    ) -> None:
        self._positions, self._rules, self._roots = positions, positions.rules, positions.states
        self._game = game = self._rules.first
        self._plan, self._count = plan, positions.seats.size
        is_plain = self._rules.kernels is INTERPRETED
        if is_plain:  # a search changes their dice
            self._roots = self._rules.take(self._roots, np.arange(len(self._roots)))
        most = 1 if is_plain else self._count // (_LEAST_LEAVES_A_THREAD if plan.walks else 1)
        self._threads = max(1, min(threads, most))
        rewards_decide = isinstance(game, CompiledGame) and plan.objective is Objective.WIN
        self._task = Task(
            plan.horizon,
            _PLAIN_TICKS_PER_CALL if is_plain else _COMPILED_TICKS_PER_CALL,
            positions.seats.shape[1],
            plan.walks,
            bool(self._rules.is_public),
            game.seats > 1 and not rewards_decide,
        )
        is_typed = plan.walks or isinstance(game, CompiledGame)  # its kernel takes only that type
        self._seen = game.observation(0) if is_typed else np.zeros(0)
        self._totals = np.zeros((self._count * plan.walks, game.seats))
        self._works = [new_work(self._rules, self._roots) for _ in range(self._threads)]
        self._has_warned = False
        self._plant(seed, earlier)

    def grow(self, evaluate: Evaluator | None, time_limit: float | None) -> Harvest:
        deadline = time.perf_counter() + (time_limit or math.inf)
        tables = [self._rules.take_tables() for _ in range(self._threads)]
        try:
            while True:
                leaves = self._new_leaves()
                self._walk(leaves, tables, deadline)
                if evaluate is None or not self._heads["held"].any():
                    return self._harvest()
                self._evaluate(evaluate, leaves)
        except BaseException as error:
            if (cause := self._rules.explain(error, None)) is error:
                raise
        finally:
            for each in tables:
                self._rules.give_back(each)
        raise cause

    def _plant(self, seed: int, earlier: Earlier | None) -> None:
        plan, game, (_, _, seats, ticks, shown, _) = self._plan, self._game, self._positions
        order_seeds = [
            derive_seed(seed, tick, max(0, seat))
            for tick, row in zip(ticks.tolist(), seats.tolist(), strict=True)
            for seat in row
        ]
        seeds = (
            order_seeds if shown is None else [derive_seed(s, i) for i, s in enumerate(order_seeds)]
        )
        nodes = (plan.simulations + 1) * (1 if plan.walks else game.seats)
        per_node = _EDGES_PER_NODE if nodes < _LARGE_TREE else _EDGES_PER_NODE_OF_LARGE_TREE
        edges = nodes * min(per_node, game.info.num_actions) + game.seats * game.info.num_actions
        inherited = _INHERITED_NODES_A_SIMULATION * plan.simulations if earlier else 0
        edges += int(heads_of(earlier.trees)["edges_used"].max()) if earlier else 0
        simulations = np.where(seats.reshape(-1) < 0, 0, plan.simulations)
        low, high = (-1, 1) if plan.objective is Objective.WIN else (math.inf, -math.inf)
        self.trees = new_forest(
            self._count,
            nodes + inherited,
            edges,
            seed=np.array(seeds, np.uint64),
            order_seed=np.array(order_seeds, np.uint64),
            seat=seats.reshape(-1),
            simulations=simulations,
            most_visits=simulations,
            low=low,
            high=high,
            method=plan.method.value,
            objective=plan.objective.value,
            public=self._task.public,
            seats=game.seats,
            num_actions=game.info.num_actions,
            walk_slots=max(1, plan.walks),
            most_steps=min(game.seats * plan.horizon, nodes + inherited),
            **plan.head,
        )
        self._heads = heads_of(self.trees)
        if earlier:
            inherit(self.trees, earlier.trees, earlier.actions, inherited)

    def _new_leaves(self) -> Leaves:
        """New arrays each time, which the evaluator can keep or change."""
        count, seen = len(self._totals), self._seen
        masks = aligned((count, self._game.info.num_actions), np.bool_)
        return Leaves(aligned((count, seen.size), seen.dtype), masks, self._totals)

    def _walk(self, leaves: Leaves, tables: list[Any], deadline: float) -> None:
        """Until every tree is done or waits for the evaluator, or time is up."""
        leaves = leaves._replace(observations=self._rules.for_kernels(leaves.observations))
        drive, threads = self._driver(tables[0], leaves), self._threads

        def walk_share(thread: int) -> int:
            first, stop = (self._count * edge // threads for edge in (thread, thread + 1))
            arrays = self.trees, self._roots, tables[thread], self._works[thread], leaves
            reason = Stop.PAUSED.value
            while reason == Stop.PAUSED and not (deadline < math.inf and self._is_late(deadline)):
                stop_if_cancelled()
                reason, first = drive(*arrays, self._task, first, stop)
            return reason

        while (worst := max(map_threads(walk_share, range(threads), threads))) > Stop.WAITING:
            if worst == Stop.TREE_FULL:
                self.trees = grown_forest(self.trees)
                self._heads = heads_of(self.trees)
            elif worst == Stop.STATE_FULL:
                self._roots = np.pad(self._roots, ((0, 0), (0, self._roots.shape[1])))
                self._works = [new_work(self._rules, self._roots) for _ in range(threads)]
            else:
                raise TickboardError(
                    f"{self._game.info.name} can't be searched: its legal actions disagree with "
                    "its ticks, with the seats to act, or with those after resample"
                )

    def _driver(self, tables: Any, leaves: Leaves) -> Driver:
        """Working out so many types at each call would take as long as many simulations."""
        kernels = self._rules.kernels
        if kernels is INTERPRETED:
            return driver(kernels)
        if (key := (kernels, leaves.observations.dtype, tables.flags.writeable)) not in _compiled:
            arguments = self.trees, self._roots, tables, self._works[0], leaves, self._task, 0, 0
            _compiled[key] = cast(Any, driver(kernels)).compile(tuple(map(typeof, arguments)))
        return _compiled[key]

    def _is_late(self, deadline: float) -> bool:
        """Only for a single tree, which must have some result."""
        left, held = progress(self.trees[0])
        return not held and left < self._plan.simulations and time.perf_counter() > deadline

    def _evaluate(self, evaluate: Evaluator, leaves: Leaves) -> None:
        (observations, masks, _), info, held = leaves, self._game.info, self._heads["held"]
        _, _, _, _, shown, legal = self._positions
        count = int(held[0]) if shown is None else self._count
        if shown is not None and legal is not None and not held.all():
            idle = held == 0
            observations[idle] = shown.reshape(count, -1)[idle]
            stand_ins = legal.reshape(count, -1)[idle]
            masks[idle] = stand_ins | ~stand_ins.any(axis=1, keepdims=True)
        answer = evaluate(
            observations[:count].reshape(count, *info.observation_shape), masks[:count]
        )
        judged = judgement(answer, count, info.num_actions, self._game.seats)
        flaw = release(self.trees, self._totals, *judged)
        if flaw == Flaw.UNUSABLE:
            raise InvalidArgument(
                "evaluate must give finite numbers, and probabilities rather than logits"
            )
        if flaw == Flaw.OUT_OF_RANGE and not self._has_warned:
            self._has_warned = True
            message = (
                "evaluate gave values outside -1 to 1, which outweigh a certain win or loss; "
                'scale them, or search with objective="score"'
            )
            warnings.warn(message, TickboardWarning, stacklevel=5)

    def _harvest(self) -> Harvest:
        shape = self._count, self._game.info.num_actions
        found = Harvest(
            np.full(self._count, NO_ACTION),
            np.zeros(shape, np.int64),
            np.zeros(shape, np.float32),
            np.zeros(self._count, np.float32),
            np.full(shape, np.nan),
        )
        harvest(self.trees, tuple(found))
        return found
