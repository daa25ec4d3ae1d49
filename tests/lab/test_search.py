import time

import numpy as np
import pytest
from lab.games import (
    LEVELS,
    Corridor,
    Dice,
    Glimpse,
    GrowingOthello,
    Guess,
    Higher,
    Noughts,
    Uncompiled,
)

import tickboard
from tickboard import InvalidArgument, TickboardError, lab
from tickboard.lab import MCTS


def after(game, *actions):
    for action in actions:
        game.tick([None] * game.to_act()[0] + [action])
    return game


def played(name, ticks, seed=0):
    tickboard.run(game := tickboard.new(name, seed), seed=seed, ticks=ticks)
    return game


def by_discs(observations, masks):
    return masks, (observations[:, 1].sum((1, 2)) / 64 - observations[:, 2].sum((1, 2)) / 64)


def knows_nothing(observations, masks):
    return np.ones(masks.shape), np.zeros(len(masks))


def minimax(game, seat):
    if game.is_over():
        return np.sign(game.scores()[seat] - game.scores()[1 - seat])
    (mover,) = game.to_act()
    values = [minimax(after(game.clone(), action), seat) for action in game.legal_actions(mover)]
    return max(values) if mover == seat else min(values)


@pytest.mark.bounds
@pytest.mark.parametrize("evaluate", [None, knows_nothing])
def test_othello_endings_agree_with_minimax(evaluate):
    mattered = 0
    for seed in range(25):
        game = played("othello", 54, seed)
        (seat,) = game.to_act()
        values = {a: minimax(after(game.clone(), a), seat) for a in game.legal_actions(seat)}
        mattered += len(set(values.values())) > 1
        assert values[MCTS(2000, evaluate=evaluate)(game, seat, 0)] == max(values.values())
    assert mattered >= 5


@pytest.mark.parametrize(("name", "games", "wins"), [("othello", 20, 19), ("cards", 8, 7)])
def test_it_beats_random_play(name, games, wins):
    best = lab.match(name, ["random", "mcts-150"], games).standings[0]
    assert (best.bot, best.forfeits) == ("mcts-150", 0)
    assert best.wins >= wins


@pytest.mark.bounds
def test_it_solves_small_sokoban_levels():
    for level in (1, 2, 3):
        game = tickboard.new("sokoban", levels=LEVELS, level=level)
        tickboard.run(game, "mcts", ticks=20)
        assert game.is_solved()


@pytest.mark.bounds
@pytest.mark.parametrize("name", ["othello", "sokoban", "cards"])
@pytest.mark.parametrize("evaluate", [None, knows_nothing])
def test_a_search_is_legal_repeatable_and_leaves_the_game_alone(name, evaluate):
    game, search = played(name, 14), MCTS(333, evaluate=evaluate, horizon=80).search
    before, found = game.dump_state(), search(game, seed=1)
    assert game.dump_state() == before
    assert found.simulations == 333
    assert set(found.visits.nonzero()[0]) <= set(game.legal_actions(game.to_act()[0]))
    assert found.visits[found.action] == found.visits.max()
    assert np.array_equal(np.isnan(found.values), found.visits == 0)
    assert np.array_equal(search(game, seed=1).values, found.values, equal_nan=True)
    if evaluate is None:
        assert not np.array_equal(search(game, seed=2).values, found.values, equal_nan=True)


def test_compiled_and_interpreted_search_are_one():
    for game, mcts in (
        (played("othello", 10), MCTS(200, evaluate=by_discs)),
        (tickboard.new("sokoban", levels=LEVELS, level=2), MCTS(60, horizon=12)),
    ):
        compiled, interpreted = mcts.search(game), mcts.search(Uncompiled(game))
        assert compiled.visits.tolist() == interpreted.visits.tolist()
        assert compiled.value == pytest.approx(interpreted.value)


@pytest.mark.bounds
def test_a_state_that_needs_room_changes_nothing():
    growing, fixed = (
        MCTS(99).search(game) for game in (GrowingOthello(), tickboard.new("othello"))
    )
    assert np.array_equal(growing.values, fixed.values, equal_nan=True)


@pytest.mark.parametrize("evaluate", [None, knows_nothing])
def test_cards_that_a_seat_cannot_see_change_nothing(evaluate):
    game, search = played("cards", 21), MCTS(200, evaluate=evaluate).search
    (seat,) = game.to_act()
    twin = game.resample(seat, 99)
    assert twin.view(1 - seat) != game.view(1 - seat)
    assert np.array_equal(search(game).values, search(twin).values, equal_nan=True)


@pytest.mark.parametrize(("game", "best"), [(Guess, 0), (Dice, 0), (Glimpse, 1)])
@pytest.mark.parametrize("evaluate", [None, knows_nothing])
def test_it_plans_on_what_it_will_know_and_no_more(game, best, evaluate):
    assert [MCTS(evaluate=evaluate)(game(seed), 0, seed) for seed in range(4)] == [best] * 4


def test_a_plain_game_wins_blocks_and_walks():
    mcts = tickboard.bot(Noughts, "mcts")
    assert mcts(after(Noughts(), 0, 3, 1, 4), 0, 0) == 2
    assert mcts(after(Noughts(), 0, 4, 1), 1, 0) == 2
    assert mcts(Noughts(), 1, 0) is None
    assert MCTS(horizon=4)(after(Corridor(), 1), 0, 0) == 1


def test_seats_that_act_together_each_get_a_search():
    assert [MCTS()(Higher(), seat, 0) for seat in (0, 1)] == [2, 2]


def test_the_evaluator_gets_batches_and_steers():
    game, sizes = played("othello", 12), []
    wanted = game.legal_actions(0)[-1]

    def evaluate(observations, masks):
        if not sizes:
            assert np.array_equal(observations[0], game.observation(0))
            assert masks[0].nonzero()[0].tolist() == game.legal_actions(0)
        sizes.append(len(observations))
        return 1 + 1000.0 * (np.arange(65) == wanted) * masks, np.zeros((len(masks), 1))

    assert MCTS(400, evaluate=evaluate, batch_size=8)(game, 0, 0) == wanted
    assert (max(sizes), sum(sizes)) == (8, 401)
    assert len(sizes) < 80


def test_values_may_be_for_the_mover_or_for_each_seat():
    def for_the_mover(observations, masks):
        mover = (observations >= 0).sum(1) % 2
        return masks, np.where(observations[:, 7] < 0, 0, (observations[:, 7] == mover) * 1.8 - 0.9)

    def for_each(observations, masks):
        return masks, 0.9 * np.stack([observations[:, 7] == seat for seat in (0, 1)], 1)

    for evaluate in (for_the_mover, for_each):
        assert MCTS(100, evaluate=evaluate)(Noughts(), 0, 0) == 7


@pytest.mark.parametrize(
    ("evaluate", "message"),
    [
        (lambda seen, masks: None, "two arrays"),
        (lambda seen, masks: (masks[:, :3], [0]), r"of shape \(1, 65\)"),
        (lambda seen, masks: (masks, [np.nan]), "finite"),
        (lambda seen, masks: (masks - 2.0, [0]), "logits"),
    ],
)
def test_a_bad_evaluator_is_named(evaluate, message):
    with pytest.raises(InvalidArgument, match=message):
        MCTS(evaluate=evaluate).search(tickboard.new("othello"))


def test_a_time_limit_ends_it_early():
    def slow(observations, masks):
        time.sleep(0.01)
        return knows_nothing(observations, masks)

    found = MCTS(100_000, evaluate=slow, time_limit=0.05).search(tickboard.new("othello"))
    assert 0 < found.simulations < 1000


def test_bad_arguments_are_refused():
    for misuse in (
        lambda: MCTS(0),
        lambda: MCTS(exploration=float("nan")),
        lambda: MCTS(evaluate=3),
        lambda: MCTS().search(tickboard.new("beach")),
        lambda: MCTS().search(played("othello", 99)),
        lambda: MCTS().search(tickboard.new("othello"), 1),
        lambda: MCTS()(tickboard.new("othello"), 2, 0),
        lambda: tickboard.bot("beach", "mcts"),
        lambda: tickboard.bot("othello", "mcts-0"),
    ):
        with pytest.raises(InvalidArgument):
            misuse()


def test_a_game_that_leaves_a_seat_no_action_is_named():
    class Stuck(Noughts):
        def legal_actions(self, seat):
            return [] if self.ticks == 3 else super().legal_actions(seat)

    with pytest.raises(TickboardError, match="noughts can't be searched"):
        MCTS().search(Stuck())
