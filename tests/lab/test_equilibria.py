import pickle
from dataclasses import dataclass

import numpy as np
import pytest
from lab.games import Dice, Glimpse, Guess, LedHigher, Noughts
from support import EXAMPLES

import tickboard
from tickboard import InvalidArgument, lab

KUHN, LEDUC = f"{EXAMPLES / 'kuhn.py'}:Kuhn", f"{EXAMPLES / 'leduc.py'}:Leduc"


def test_kuhn_has_its_known_sets_and_value():
    solver = lab.CFR(KUHN)
    assert (solver.information_sets, solver.exploitability()) == (12, pytest.approx(11 / 24))
    solver.iterate(3000)
    assert solver.values() == pytest.approx([-1 / 18, 1 / 18], abs=1e-5)
    assert 0 < solver.exploitability() < 1e-4
    assert solver.exploitability(solver.policy) == pytest.approx(solver.exploitability())
    assert solver.exploitability(lambda game, seat: {1: 1}) == pytest.approx(1 / 3)


@pytest.mark.parametrize("plus", [True, False])
@pytest.mark.parametrize(("ours", "theirs"), [(KUHN, "kuhn_poker"), (LEDUC, "leduc_poker")])
def test_each_iteration_is_openspiels(ours, theirs, plus):
    pyspiel = pytest.importorskip("pyspiel")
    game, solver = pyspiel.load_game(theirs), lab.CFR(ours, plus=plus)
    peer = (pyspiel.CFRPlusSolver if plus else pyspiel.CFRSolver)(game)
    if ours == LEDUC:
        assert (solver.information_sets, round(solver.exploitability(), 4)) == (936, 2.3736)
    for _ in range(6):
        solver.iterate()
        peer.evaluate_and_update_policy()
        expected = pyspiel.exploitability(game, peer.average_policy())
        assert solver.exploitability() == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("game", "values"), [(Guess, [0, 0]), (Dice, [0, 0]), (Glimpse, [1, 0]), (LedHigher, [4, 2])]
)
def test_chance_sight_and_turns_together(game, values):
    class Even(game):  # or seat 0 would not mind what seat 1 gets
        def scores(self):
            own, other = super().scores()
            return [own, other] if game is LedHigher else [own - other, 0]

    solver = lab.CFR(Even)
    solver.iterate(500)
    assert solver.values() == pytest.approx(values, abs=1e-3)


@dataclass
class Total:
    pips: int = 0


class TwoThrows(tickboard.PlainGame[Total]):
    """Many pasts lead to one state. A die's faces are 0, 1, 1 and a second throw."""

    info = tickboard.GameInfo("two-throws", num_actions=2)
    seat_range = (1, 1)

    def start(self):
        return Total()

    def step(self, actions):
        face = self.rng.choice([0, 1, 1, None])
        self.state.pips += actions[0] * (self.rng.between(2, 4) if face is None else face)

    def to_act(self):
        return [0] if self.ticks < 3 else []

    def legal_actions(self, seat):
        return [0, 1]

    def scores(self):
        return [self.state.pips]


def test_uneven_chance_and_forgotten_pasts():
    solver = lab.CFR(TwoThrows)
    assert solver.values() == pytest.approx([1.5 * 1.25])
    assert solver.exploitability() == pytest.approx(1.5 * 1.25)
    solver.iterate(200)
    for seed in range(20):
        tickboard.run(game := TwoThrows(seed), [solver.bot()], seed=seed)
        tickboard.run(twin := TwoThrows(seed), [lambda *_: 1])
        assert game.scores() == twin.scores()


def test_the_bot_earns_what_its_policy_is_worth():
    """With the game's own seed it once drew the card that was left, and lost."""
    solver = lab.CFR(KUHN)
    solver.iterate(1000)

    def honest(game, seat, seed):
        return int(tickboard.Rng(seed).bits() / 2**64 < solver.policy(game, seat)[1])

    for player in (pickle.loads(pickle.dumps(solver.bot())), honest):
        bots = {"nash": player, "random": "random"}
        best = lab.match(KUHN, bots, 4000, rank_by="score").standings[0]
        mixed = [
            solver.values(lambda g, s, own=own: solver.policy(g, s) if s == own else [1, 1])[own]
            for own in (0, 1)
        ]
        assert best.bot == "nash"
        assert best.mean_score_low < np.mean(mixed) < best.mean_score_high


class Shuffled(TwoThrows):
    def start(self):
        self.rng.shuffle(list(range(52)))
        return Total()


class Bits(TwoThrows):
    def start(self):
        return Total(self.rng.bits() % 2)


class Picky(TwoThrows):
    def start(self):
        while not self.rng.below(2):
            pass
        return Total()


@pytest.mark.parametrize(
    ("game", "settings", "message"),
    [
        (f"{EXAMPLES / 'connect_four.py'}:ConnectFour", {}, "more than 1,000,000 nodes"),
        (f"{EXAMPLES / 'pig.py'}:Pig", {}, "too large"),
        (Shuffled, {}, "too large"),
        (KUHN, {"max_nodes": 53}, "more than 53 nodes"),
        (Bits, {}, "use below"),
        (Picky, {}, "draws again"),
        ("othello", {}, "needs a turn-based PlainGame"),
    ],
)
def test_what_cannot_be_solved_is_refused(game, settings, message):
    with pytest.raises(InvalidArgument, match=message):
        lab.CFR(game, **settings)


def test_bad_policies_and_positions_are_refused():
    solver = lab.CFR(KUHN, max_nodes=54)
    for given in ([1], [0, 0], [-1, 2], {2: 1}, None, "ab"):
        with pytest.raises(InvalidArgument, match="must give 2 weights"):
            solver.exploitability(lambda game, seat, given=given: given)
    with pytest.raises(InvalidArgument, match="no position of the kuhn"):
        solver.policy(Noughts(), 0)
