"""`CFR`: the solver, and its policy as a bot."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from tickboard.core.checks import check_bool, check_int, check_seed, quoted
from tickboard.core.errors import InvalidArgument
from tickboard.core.interfaces import Bot
from tickboard.core.registry import GameSpec, new
from tickboard.core.rng import Rng
from tickboard.lab.equilibria import regrets
from tickboard.lab.equilibria.regrets import Floats
from tickboard.lab.equilibria.tree import Plain, Tree, build_tree, sight_of
from tickboard.play.bots import seed_for_call
from tickboard.play.plain.games import PlainGame

Policy: TypeAlias = Callable[[Any, int], ArrayLike | Mapping[int, float]]
"""`policy(game, seat)`: a weight for every action, or a dict of some actions' weights."""

MAX_NODES = 1_000_000
_WORK_PER_CALL = 10_000_000
"""In endings and sequences: a few hundredths of a second, so that Ctrl-C is heard."""


class CFR:
    """Counterfactual regret minimisation for a turn-based `PlainGame`, whose tree is built once.

    It is CFR+ unless `plus` is false. An information set is all that a seat has seen, by `view`,
    and done. In a zero-sum game for two, the average policy approaches an equilibrium.
    """

    def __init__(
        self, game: GameSpec, /, *, plus: bool = True, max_nodes: int = MAX_NODES, **options: Any
    ) -> None:
        first = new(game, **options)
        if not isinstance(first, PlainGame) or not first.info.turn_based:
            raise InvalidArgument(f"CFR needs a turn-based PlainGame, and {first.info.name} is not")
        self._plus, self._first = check_bool("plus", plus), first
        self._tree = build_tree(first._interpreted(), check_int("max_nodes", max_nodes, 1, 2**30))
        self._regrets, self._sums = np.zeros((2, len(self._tree.actions)))
        self._current = self._normalised(self._regrets)
        self._iterations = 0
        self._average: _Table | None = None

    @property
    def information_sets(self) -> int:
        """How many information sets the game has, over all seats."""
        return len(self._tree.examples)

    @property
    def nodes(self) -> int:
        """The size of the game's tree, which `max_nodes` limits. Each chance outcome counts."""
        return self._tree.nodes

    @property
    def iterations(self) -> int:
        """How many iterations have been run so far."""
        return self._iterations

    def iterate(self, iterations: int = 1) -> None:
        """Run more iterations. The more there are, the nearer the policy is to an equilibrium."""
        sequences, self._average = self._tree.sequences, None
        stop = self._iterations + check_int("the iterations", iterations, 0, 2**53)
        per_call = max(1, _WORK_PER_CALL // (sequences.endings.size + len(self._sums)))
        while (first := self._iterations) < stop:
            arrays = self._regrets.copy(), self._current.copy(), self._sums.copy()
            last = min(stop, first + per_call)
            regrets.iterate(sequences, *arrays, first + 1, last + 1, self._plus)
            # At once, so that Ctrl-C leaves a whole number of iterations.
            self._regrets, self._current, self._sums, self._iterations = *arrays, last

    def policy(self, game: Any, seat: int) -> Floats:
        """The average policy: the probability of each action for a seat that is to act."""
        return self._table().policy(game, seat)

    def bot(self) -> Bot:
        """A bot that plays the average policy as it is now. Later iterations don't change it."""
        return self._table()

    def values(self, policy: Policy | None = None) -> list[float]:
        """Each seat's expected final score if all play a policy, by default the average one."""
        return [expected for expected, _ in self._judged(policy)]

    def exploitability(self, policy: Policy | None = None) -> float:
        """How far a policy is from an equilibrium, where this is 0.

        It is what a seat would gain by playing a best response, averaged over the seats. It is
        exact, not sampled.
        """
        return sum(best - expected for expected, best in self._judged(policy)) / self._first.seats

    def __repr__(self) -> str:
        name = self._first.info.name
        return f"<CFR on {name}: {self.information_sets} sets, {self._iterations} iterations>"

    def _table(self) -> "_Table":
        if self._average is None:
            average, tree = self._normalised(self._sums), self._tree._replace(examples=[])
            reach = regrets.reaches(tree.sequences, average)
            self._average = _Table(self._first.info.name, tree, average, reach)
        return self._average

    def _normalised(self, weights: Floats) -> Floats:
        regrets.normalise(self._tree.sequences, weights, policy := np.zeros(len(weights)))
        return policy

    def _judged(self, policy: Policy | None) -> list[tuple[float, float]]:
        table = self._normalised(self._sums if policy is None else self._weights_of(policy))
        seats = range(self._first.seats)
        return [regrets.expected_and_best(self._tree.sequences, table, seat) for seat in seats]

    def _weights_of(self, policy: Policy) -> Floats:
        if not callable(policy):
            raise InvalidArgument(f"a policy is a function of (game, seat), not {quoted(policy)}")
        tree, count = self._tree, self._first.info.num_actions
        weights, firsts = np.zeros(len(tree.actions)), tree.sequences.firsts.tolist()
        for number, seat in enumerate(tree.sequences.owners.tolist()):
            (game := self._first.clone()).load_state(tree.examples[number])
            given, own = policy(game, seat), slice(firsts[number], firsts[number + 1])
            listed = (
                [given.get(a, 0) for a in range(count)] if isinstance(given, Mapping) else given
            )
            try:
                weights[own] = np.asarray(listed, np.float64).reshape(count)[tree.actions[own]]
            except (TypeError, ValueError):
                weights[own] = np.nan
            if not (weights[own].min() >= 0 and 0 < weights[own].sum() < np.inf):
                raise InvalidArgument(
                    f"a policy must give {count} weights, or a dict of them by action, none below "
                    f"0 and some on the legal {quoted(tree.actions[own].tolist())}; "
                    f"it gave {quoted(given)}"
                )
        return weights


@dataclass(frozen=True, eq=False, repr=False)
class _Table:
    name: str
    tree: Tree
    probabilities: Floats
    reach: Floats

    def __call__(self, game: Plain, seat: int, seed: int) -> int | None:
        if game._check_seat(seat) not in game.to_act():
            return None
        totals = self.policy(game, seat).cumsum()
        bits = Rng(seed_for_call(check_seed(seed), game.ticks, seat)).bits() >> 12
        return int(totals.searchsorted(bits / 2**52 * totals[-1], "right"))

    def policy(self, game: Plain, seat: int) -> Floats:
        """Where several pasts lead to one state, their policies are mixed by their likelihood."""
        tree, policy = self.tree, np.zeros(game.info.num_actions)
        sets = self._sets_of(game, game._check_seat(seat))
        likely = {n: chance * self.reach[tree.sequences.parents[n]] for n, chance in sets.items()}
        for number, weight in (likely if any(likely.values()) else sets).items():
            own = slice(*tree.sequences.firsts[number : number + 2])
            policy[tree.actions[own]] += weight * self.probabilities[own]
        return policy / float(policy.sum())

    def _sets_of(self, game: Plain, seat: int) -> dict[int, float]:
        if isinstance(game, PlainGame) and seat in game.to_act():
            sight = sight_of(game, seat, sorted(map(int, game.legal_actions(seat))))
            if sight in self.tree.by_sight:
                return {self.tree.by_sight[sight]: 1.0}
            (twin := game.clone()).rng = Rng()
            if sets := self.tree.by_state.get((seat, twin.state_hash())):
                return sets
        raise InvalidArgument(
            f"this is no position of the {self.name} that was solved in which seat {seat} is to act"
        )
