import math

import numpy as np
import pytest
from lab.games import Guess, Higher, LedHigher, Noughts, Uncompiled
from lab.test_batch import contents, play
from lab.test_search import after, by_discs, knows_nothing, minimax, played
from support import EXAMPLES

import tickboard
from tickboard import TickboardError, TickboardWarning, lab
from tickboard.lab import MCTS
from tickboard.play.search import maths
from tickboard.play.search.selection import visits_due

KUHN = f"{EXAMPLES / 'kuhn.py'}:Kuhn"
KINDS = {
    "rollouts": {},
    "puct": {"evaluate": by_discs},
    "noisy": {"evaluate": by_discs, "dirichlet_fraction": 0.25, "temperature": 1},
    "gumbel": {"evaluate": by_discs, "gumbel": True},
}


def parts(found, rows=slice(None)):
    return [part[rows].tolist() for part in vars(found).values()]


def test_each_row_is_the_search_of_its_game_alone():
    batch, calls = play(lab.Batch("othello", 9, autoreset=False), 57), []

    def evaluate(observations, masks):
        calls.append((observations, masks))
        return by_discs(observations, masks)

    tickboard.run(ended := batch[0])
    batch[0] = ended
    before, found = contents(batch), MCTS(40, evaluate=evaluate).search_batch(batch, seed=3)
    assert contents(batch) == before
    assert len(calls) <= 41
    assert {(seen.shape, masks.any(1).all()) for seen, masks in calls} == {((9, 3, 8, 8), True)}
    assert all(array.ctypes.data % 64 == 0 for call in calls for array in call)
    assert np.array_equal(calls[0][0], batch.observations)
    assert parts(found, 0) == [-1, [0] * 65, [0] * 65, 0]
    for row in range(1, 9):
        alone = MCTS(40, evaluate=by_discs).search(batch[row], seed=3)
        assert (found.actions[row], found.visits[row].tolist()) == (
            alone.action,
            alone.visits.tolist(),
        )
        assert found.policies[row] == pytest.approx(alone.policy)
        assert found.values[row] == pytest.approx(alone.value)
    batch.step(found.actions)


@pytest.mark.bounds
@pytest.mark.parametrize("kind", KINDS)
def test_threads_and_other_rows_change_nothing(kind):
    search = MCTS(12, **KINDS[kind]).search_batch
    one, three = (play(lab.Batch("othello", 800, threads=count), 20) for count in (1, 3))
    found = search(one, 1)
    assert parts(found) == parts(search(three, 1)) != parts(search(one, 2))
    assert parts(found, slice(5)) == parts(search(one[:5], 1))
    if kind != "rollouts":  # Othello picks its random moves in a way of its own
        assert parts(found, slice(2)) == parts(search(slowed(one[:2]), 1))


def slowed(batch):
    twin = lab.Batch(Uncompiled(tickboard.new("othello")), len(batch))
    twin[:] = [Uncompiled(game) for game in batch]
    return twin


def test_seats_that_act_together_are_searched_without_seeing_a_choice():
    assert MCTS(60).search_batch(lab.Batch(Higher, 2)).actions.tolist() == [[2, 2]] * 2
    found = []
    for choice in (0, 2):
        batch = lab.Batch(LedHigher, 1)
        batch.step([1])
        batch.step([choice])
        found.append(parts(MCTS(60).search_batch(batch)))
    assert found[0] == found[1]


def test_dice_are_not_foreseen_through_a_resample_that_throws_them():
    class Thrown(Guess):
        def resample(self, seat, seed):
            twin = self.clone()
            twin.state.coin = twin.rng.below(3)
            return twin

    assert [MCTS()(Thrown(seed), 0, 0) for seed in range(3)] == [0] * 3


def test_a_resample_that_changes_the_seats_own_actions_is_named():
    class Careless(Guess):
        def legal_actions(self, seat):
            return [self.state.coin]

    with pytest.raises(TickboardError, match="after resample"):
        MCTS(50).search(Careless())


def test_temperature_draws_actions_by_their_visits():
    def steep(observations, masks):
        return masks * np.arange(65.0) ** 2, np.zeros(len(masks))

    batch = lab.Batch("othello", 4000)
    for temperature in (0.5, 1):
        found = MCTS(20, evaluate=steep, temperature=temperature).search_batch(batch)
        weights = found.visits[0] ** (1 / temperature)
        drawn = np.bincount(found.actions, minlength=65) / 4000
        assert drawn == pytest.approx(weights / weights.sum(), abs=0.025)


@pytest.mark.parametrize("alpha", [0.1, 2])
def test_root_noise_is_dirichlets(alpha):
    """Where all values are equal, visits follow the priors."""
    search = MCTS(200, evaluate=knows_nothing, dirichlet_fraction=0.5, dirichlet_alpha=alpha)
    shares = search.search_batch(lab.Batch("othello", 500)).policies[:, [19, 26, 37, 44]]
    assert shares.mean(0) == pytest.approx(0.25, abs=0.03)
    assert shares.std() == pytest.approx(0.5 * math.sqrt(3 / 16 / (4 * alpha + 1)), rel=0.08)


def test_our_logarithms_and_powers_are_right():
    for x in np.random.default_rng(0).uniform(-690, 690, 300):
        assert maths.exp(x) == pytest.approx(math.exp(x), rel=1e-12)
        assert maths.log(math.exp(x)) == pytest.approx(x, rel=1e-12)


def test_sequential_halving_follows_the_paper():
    """Figure 1 of Danihelka et al.: 16 actions and 200 simulations."""
    counts = np.bincount([visits_due(16, 200, done) for done in range(200)])
    assert counts[:46].tolist() == [16] * 3 + [8] * 6 + [4] * 12 + [2] * 25


def test_gumbel_search_improves_on_its_policy_with_two_simulations():
    def one_is_good(observations, masks):
        return masks, np.where(observations[:, 2, 2, 3] > 0, -0.9, 0.0)

    batch = lab.Batch("othello", 2000)
    found = MCTS(2, evaluate=one_is_good, gumbel=True).search_batch(batch)
    assert np.mean(found.actions == 19) > 0.3
    assert found.policies[:, 19].mean() > 0.3
    assert found.policies.sum(1) == pytest.approx(1)
    assert not found.policies[~batch.legal_mask].any()


def test_endings_agree_with_minimax_when_trees_are_reused():
    batch = play(lab.Batch("othello", 12, autoreset=False), 54)
    search = MCTS(3000, evaluate=knows_nothing, reuse=True)
    while (rows := np.flatnonzero(batch.to_act >= 0)).size:
        actions = search.search_batch(batch).actions
        for row, seat in zip(rows, batch.to_act[rows], strict=True):
            assert minimax(after(batch[row], actions[row]), seat) == minimax(batch[row], seat)
        batch.step(actions)


@pytest.mark.bounds
@pytest.mark.parametrize("kind", KINDS)
def test_a_tree_is_reused_only_after_one_step_of_its_own_game(kind):
    search, batch = MCTS(50, reuse=True, **KINDS[kind]), play(lab.Batch("othello", 4), 8)
    first = search.search_batch(batch)
    batch.step(first.actions)
    batch[1] = batch[0]
    batch.reset(rows=[2])
    inherited = first.visits[range(4), first.actions] - 1
    found = search.search_batch(batch)
    assert found.visits.sum(1).tolist() == [50 + inherited[0], 50, 50, 50 + inherited[3]]
    assert inherited.min() > 0
    assert search.search_batch(play(batch, 2)).visits.sum(1).tolist() == [50] * 4
    for _ in range(70):
        batch.step(search.search_batch(batch).actions)


def test_playing_for_the_score():
    game = tickboard.new(KUHN)
    while game.state.cards[1] != 0:
        game = game.restarted(game.rng.seed + 1)
    game.tick([1])
    assert MCTS(40).search(game).values.tolist() == [-1, -1]
    assert MCTS(40, objective="score").search(game).values.tolist() == [-1, -2]
    assert MCTS(40, objective="margin").search(game).values.tolist() == [-2, -4]
    for seed in range(1, 9):
        game = played("othello", 59, seed)
        for seat in game.to_act():
            found = MCTS(9, objective="score").search(game)
            tickboard.run(game)
            assert len(found.visits.nonzero()[0]) > 1 or found.value == game.scores()[seat]


def test_values_out_of_range_are_remarked_on():
    def wild(observations, masks):
        return masks, np.full(len(masks), 3)

    with pytest.warns(TickboardWarning, match="outside -1 to 1"):
        MCTS(5, evaluate=wild).search_batch(lab.Batch("othello", 2))
    MCTS(5, evaluate=wild, objective="margin").search(tickboard.new("othello"))


@pytest.mark.parametrize(("simulations", "most"), [(32, 1), (200, 4), (2000, 16)])
def test_the_default_batch_size_grows_with_the_search(simulations, most):
    sizes = []

    def evaluate(observations, masks):
        sizes.append(len(masks))
        return knows_nothing(observations, masks)

    MCTS(simulations, evaluate=evaluate).search(played("othello", 10))
    assert max(sizes) == most


def test_an_evaluator_may_keep_and_spoil_its_arrays():
    def spoiling(observations, masks):
        answer = [part.astype(np.float32) for part in by_discs(observations, masks)]
        observations[:], masks[:] = 7, True
        return answer

    batch = play(lab.Batch("othello", 5), 9)
    spoilt, clean = (MCTS(30, evaluate=each).search_batch(batch) for each in (spoiling, by_discs))
    assert parts(spoilt) == parts(clean)


def test_othellos_symmetries_commute_with_play():
    game, moves = tickboard.new("othello"), [19, 18, 17, 9, 37, 16]
    seen, legal = [], []
    for move in moves:
        seen.append(game.observation(seat := game.to_act()[0]))
        legal.append(np.isin(range(65), game.legal_actions(seat)))
        after(game, move)
    boards, masks = lab.augment("othello", seen, legal)
    assert len({board.tobytes() for board in boards[5::6]}) == len(game.symmetries()) == 8
    for board, mask in zip(boards, masks, strict=True):
        squares = "".join("-XO"[plane] for plane in board.argmax(0).ravel())
        turned = tickboard.new("othello", position=f"{squares} X")
        assert mask.nonzero()[0].tolist() == turned.legal_actions(0)


def test_misuse_is_refused():
    class Negated(Noughts):
        def symmetries(self):
            return [tickboard.Symmetry(np.negative)]

    for misuse in (
        lambda: MCTS(gumbel=True),
        lambda: MCTS(dirichlet_fraction=2, evaluate=by_discs),
        lambda: MCTS(temperature=-1),
        lambda: MCTS(objective="points"),
        lambda: MCTS().search_batch(tickboard.new("othello")),
        lambda: MCTS().search_batch(lab.Batch("beach", 1)),
        lambda: MCTS(time_limit=1).search_batch(lab.Batch("othello", 1)),
        lambda: MCTS(10**7).search_batch(lab.Batch("othello", 1000)),
        lambda: lab.augment("othello", np.zeros((2, 3, 8, 8)), np.zeros((2, 64))),
        lambda: lab.augment(Negated, np.zeros((1, 9)), np.zeros((1, 9))),
    ):
        with pytest.raises(TickboardError):
            misuse()
