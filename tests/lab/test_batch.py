import copy
import pickle
import tracemalloc

import numpy as np
import pytest
from lab.games import (
    LEVELS,
    Corridor,
    FaultyOthello,
    GrowingOthello,
    Higher,
    LedHigher,
    Noughts,
    random_actions,
)

import tickboard
from tickboard import IllegalAction, InvalidArgument, lab

ARRAYS = "observations legal_mask rewards terminated truncated to_act final_observations seeds"
# Each gull needs spare room, and these leave too little for the crabs that come.
CROWDED = (
    15 * "gull: 3,0 D\n"
    + """\
name: Crowded
posts: 1
kind: arena
spawner: 0,0 R 1
map:
+-+-+-+-+
|. . # .|
+ + + + +
|. . # 0|
+-+-+-+-+
"""
)
CASES = {
    "othello": ("othello", {}, {}),
    "sokoban": ("sokoban", {"levels": LEVELS}, {"max_steps": 9}),
    "beach": ("beach", {"seats": 3}, {"ticks_per_step": 70}),
    "beach puzzle": ("beach", {"level": 2}, {"ticks_per_step": 5, "max_steps": 40}),
    "cards": ("cards", {}, {}),
    "plain": (Noughts, {}, {}),
    "plain for one": (Corridor, {}, {"max_steps": 6}),
    "plain at once": (Higher, {}, {}),
}
each_case = pytest.mark.parametrize("case", CASES)


def make(case, size=4, **more):
    game, options, settings = CASES[case]
    return lab.Batch(game, size, **options, **settings | more)


def play(batch, steps, seed=0):
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        batch.step(random_actions(batch.legal_mask, rng))
    return batch


def contents(batch):
    arrays = {name: getattr(batch, name).tobytes() for name in ARRAYS.split()}
    return arrays | {"hashes": [game.state_hash() for game in batch]}


def seats_of(batch, game):
    return range(game.seats) if batch.to_act.ndim == 2 else game.to_act()[:1]


def assert_shows(batch, row, game):
    seats = seats_of(batch, game)
    masks = batch.legal_mask[row].reshape(len(seats), -1)
    assert [mask.nonzero()[0].tolist() for mask in masks] == [game.legal_actions(s) for s in seats]
    assert batch.observations[row].tobytes() == b"".join(game.observation(s).data for s in seats)
    acting = batch.to_act[row].nonzero()[0] if batch.to_act.ndim == 2 else [batch.to_act[row]]
    assert list(acting) == game.to_act()
    assert batch[row].state_hash() == game.state_hash()


@pytest.mark.bounds
@each_case
def test_each_row_is_the_same_game_played_alone(case):
    name, options, settings = CASES[case]
    batch, rng, endings = make(case, 3), np.random.default_rng(1), 0
    games = [tickboard.new(name, int(seed), **options) for seed in batch.seeds]
    steps, seeds = [0] * 3, set(batch.seeds.tolist())
    for _ in range(250):
        batch.step(actions := random_actions(batch.legal_mask, rng))
        for row, game in enumerate(games):
            seats, rewards = seats_of(batch, game), np.zeros(game.seats)
            chosen = dict(zip(seats, np.ravel(actions[row]).tolist(), strict=True))
            for _ in range(settings.get("ticks_per_step", 1)):
                if not game.is_over():
                    game.tick([chosen.pop(seat, None) for seat in range(game.seats)])
                    rewards += game.rewards()
            steps[row] += 1
            assert batch.rewards[row] == pytest.approx(rewards)
            assert batch.terminated[row] == game.is_over()
            assert batch.truncated[row] == (not game.is_over() and steps[row] == batch.max_steps)
            if batch.terminated[row] or batch.truncated[row]:
                last = b"".join(game.observation(seat).data for seat in seats)
                assert batch.final_observations[row].tobytes() == last
                games[row], steps[row] = game.restarted(int(batch.seeds[row])), 0
                endings += 1
                seeds.add(int(batch.seeds[row]))
            assert_shows(batch, row, games[row])
    assert endings >= 3
    assert len(seeds) == 3 + endings


@each_case
def test_threads_change_nothing(case):
    one, *more = (contents(play(make(case, 7, threads=count), 90)) for count in (1, 2, 16))
    assert more == [one, one]


@pytest.mark.bounds
def test_states_grow_when_a_game_needs_room():
    growing, fixed = lab.Batch(GrowingOthello, 9, threads=2), lab.Batch("othello", 9)
    assert contents(play(growing, 100)) == contents(play(fixed, 100))
    assert growing.nbytes > fixed.nbytes


@pytest.mark.bounds
def test_a_crowded_beach_grows_in_mid_step():
    batch = lab.Batch("beach", 2, text=CROWDED, ticks_per_step=400)
    game, small, before = batch[1], lab.Batch("beach", 2, text=CROWDED), batch.nbytes
    batch.step(np.full(batch.to_act.shape, -1))
    game.advance(400)
    small[0] = game
    assert batch.nbytes == small.nbytes > before
    assert_shows(batch, 1, game)
    assert_shows(small, 0, game)


def test_a_large_batch_is_the_same_in_many_shares():
    one, two = (play(lab.Batch("othello", 20_001, threads=count), 9) for count in (1, 2))
    assert np.array_equal(one.observations, two.observations)


@pytest.mark.bounds
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("options", [{}, {"text": CROWDED}], ids=["usual", "tiny"])
def test_rows_that_are_streamed_out_are_the_same(monkeypatch, options, threads):
    # So many rows that one starts at each place in a cache line that any can.
    plain = play(lab.Batch("beach", 65, ticks_per_step=9, max_steps=7, **options), 10)
    monkeypatch.setattr("tickboard.lab.stepping.stepper.is_worth_streaming", lambda _: True)
    streamed = lab.Batch("beach", 65, threads=threads, ticks_per_step=9, max_steps=7, **options)
    assert contents(play(streamed, 10)) == contents(plain)


def test_a_beach_batch_of_the_default_size_shows_its_games():
    batch = play(lab.Batch("beach", threads=2, ticks_per_step=40), 3)
    for row in (0, 1, 500, 1023):
        assert_shows(batch, row, batch[row])


def test_helpers_that_have_left_come_back():
    one, four = (lab.Batch("othello", 500, threads=count) for count in (1, 4))
    for _ in range(5):
        four._keeper._stepper._crew.wait()
        assert contents(play(one, 3)) == contents(play(four, 3))


@pytest.mark.parametrize("threads", [1, 3])
def test_an_error_in_a_kernel_reaches_the_caller_from_any_thread(threads):
    batch = lab.Batch(FaultyOthello, 3000, threads=threads)
    for _ in range(5):
        play(batch, 1)
        with pytest.raises(ValueError, match="second move"):
            play(batch, 1)
        batch.reset(0)


@pytest.mark.parametrize("threads", [1, 3])
def test_the_first_of_several_illegal_actions_is_named(threads):
    batch, actions = lab.Batch("othello", 3000, threads=threads), np.full(3000, 19)
    actions[[1234, 1235, 2999]] = 0
    with pytest.raises(IllegalAction, match="game 1234, seat 0"):
        batch.step(actions)
    assert batch[0].ticks == 0


def test_a_row_depends_on_the_seed_but_not_on_the_size():
    small, large, other = (lab.Batch("cards", *given) for given in ((2, 5), (9, 5), (9, 6)))
    assert contents(small)["hashes"] == contents(large)["hashes"][:2]
    assert not set(contents(large)["hashes"]) & set(contents(other)["hashes"])


def test_the_shapes_are_as_documented():
    othello, beach = lab.Batch("othello", size=5, seed=0, threads=1), lab.Batch("beach", 5)
    height, width, channels = beach[0].info.observation_shape
    assert othello.observations.shape == othello.final_observations.shape == (5, 3, 8, 8)
    assert (othello.legal_mask.shape, othello.rewards.shape) == ((5, 65), (5, 2))
    assert othello.to_act.tolist() == [0] * 5
    assert beach.observations.shape == (5, 4, height, width, channels)
    assert beach.legal_mask.shape == (5, 4, 5 * height * width + 1)
    assert beach.to_act.shape == beach.rewards.shape == (5, 4)


def test_sokoban_levels_of_mixed_sizes_share_a_frame():
    batch = make("sokoban", 32)
    assert {game.level.width for game in batch} == {5, 7, 8}
    assert batch.observations.shape == (32, 4, 6, 8)
    alone = tickboard.new("sokoban", levels=LEVELS, level=2)
    alone.tick([alone.parse_action("u")])
    batch[0] = alone
    assert np.array_equal(batch.observations[0, :, :5, :7], alone.observation(0))
    with pytest.raises(InvalidArgument):
        batch[0] = tickboard.new("sokoban", level=1)


def test_a_step_allocates_no_array():
    batch = lab.Batch("othello", 50_000)
    arrays = [getattr(batch, name) for name in ARRAYS.split()]
    batch.step(batch.legal_mask.argmax(1))
    actions = batch.legal_mask.argmax(1).astype(np.int16)
    tracemalloc.start()
    batch.step(actions)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000
    assert all(a is getattr(batch, name) for a, name in zip(arrays, ARRAYS.split(), strict=True))


@each_case
def test_bad_actions_are_refused_and_change_nothing(case):
    batch = play(make(case, threads=2), 1)
    before, good = contents(batch), batch.legal_mask.argmax(-1)

    def ending_in(action, dtype=np.int64):
        actions = good.astype(dtype)
        actions.flat[-1] = action
        return actions

    for action in (batch.num_actions, -2, 2**32 + int(good.flat[-1])):
        with pytest.raises(IllegalAction, match=rf"game 3, seat \d: {action} is not an action"):
            batch.step(ending_in(action))
    with pytest.raises(IllegalAction):
        batch.step(ending_in(2**64 - 1, np.uint64))
    for wrong in (good[:-1], good[..., None], good * 1.0, good > 0, 3, None, [[1], []], "abcd"):
        with pytest.raises(InvalidArgument):
            batch.step(wrong)
    assert contents(batch) == before
    batch.step(good.tolist())
    assert contents(batch) != before


def test_seats_that_act_together_only_later_are_asked_in_turn():
    batch = lab.Batch(LedHigher, size=1)
    for _ in range(2):
        batch.step([1])
        before = batch.observations.copy()
        batch.step([2])
        assert (batch.to_act[0], batch.rewards.tolist()) == (1, [[0, 0]])
        assert (batch.observations == before).all()
        batch = pickle.loads(pickle.dumps(batch))
        batch.step([1])
        assert (batch.terminated[0], batch.rewards.tolist()) == (True, [[2, 1]])


def test_a_game_with_nothing_to_observe_is_refused():
    class Blank(Noughts):
        def view(self, seat=None):
            return {"moves": []}

    with pytest.raises(InvalidArgument, match="must define observation"):
        lab.Batch(Blank, size=2)


def test_an_illegal_move_is_named():
    batch = lab.Batch("othello", 3)
    before = contents(batch)
    with pytest.raises(IllegalAction, match=r"game 2, seat 0: action 0 \(a1\) is illegal"):
        batch.step([19, 19, 0])
    with pytest.raises(IllegalAction, match="-1 is not an action"):
        batch.step([19, 19, -1])
    with pytest.raises(ValueError, match="read-only"):
        batch.legal_mask[2, 0] = True
    assert contents(batch) == before


def test_the_beach_ignores_what_its_rules_refuse():
    refused, idle = lab.Batch("beach", 2), lab.Batch("beach", 2)
    refused.step(refused.legal_mask.argmin(-1))
    idle.step(np.full((2, 4), -1))
    assert contents(refused) == contents(idle)


@each_case
def test_rows_go_out_and_in_as_copies(case):
    batch = make(case)
    game = play(make(case, seed=9), 1).game(2)
    batch[-1] = tickboard.from_bytes(game.to_bytes(), CASES[case][0])
    assert_shows(batch, 3, game)
    batch.set_game(0, game)
    before = contents(batch)
    for copied in (game, batch[1]):
        tickboard.run(copied, ticks=3)
    assert contents(batch) == before


def test_a_row_takes_only_a_game_like_its_own():
    batch = make("beach")
    before = contents(batch)
    for other in (tickboard.new("beach", seats=2), tickboard.new("othello"), Noughts(), None):
        with pytest.raises(InvalidArgument):
            batch[0] = other
    for row in (4, -5, 0.5):
        with pytest.raises(InvalidArgument, match="the row"):
            batch.game(row)
    assert contents(batch) == before


def test_a_finished_game_ends_at_the_next_step():
    batch, game = lab.Batch("othello", 2), tickboard.new("othello")
    tickboard.run(game)
    batch[1] = game
    assert batch.to_act.tolist() == [0, -1]
    batch.step([19, 0])
    assert batch.terminated.tolist() == [False, True]
    assert not batch.rewards.any()
    assert batch[1].ticks == 0


def test_without_autoreset_a_game_stays_until_reset():
    batch = lab.Batch("othello", 8, autoreset=False)
    rng, totals = np.random.default_rng(0), np.zeros((8, 2))
    for _ in range(80):
        batch.step(random_actions(batch.legal_mask, rng))
        totals += batch.rewards
    assert batch.terminated.all()
    assert totals.tolist() == [game.rewards() for game in batch]
    batch.reset(rows=[1, 6])
    batch.reset(rows=np.arange(8) == 3)
    batch.reset(rows=[])
    assert [row for row, game in enumerate(batch) if not game.ticks] == [1, 3, 6]
    assert (~batch.terminated).nonzero()[0].tolist() == [1, 3, 6]
    with pytest.raises(InvalidArgument, match="rows must index 8 games"):
        batch.reset(rows=[8])


def test_reset_with_a_seed_is_a_new_batch():
    batch = play(make("cards"), 5)
    batch.reset(3)
    assert contents(batch) == contents(make("cards", seed=3))


@each_case
@pytest.mark.parametrize(
    "twin", [copy.copy, copy.deepcopy, lambda b: pickle.loads(pickle.dumps(b))]
)
def test_a_copy_plays_on_by_itself(case, twin):
    batch = play(make(case), 3)
    before, copied = contents(batch), play(twin(batch), 70)
    assert contents(batch) == before
    assert contents(play(batch, 70)) == contents(copied)


@pytest.mark.parametrize(
    ("game", "settings", "message"),
    [
        ("othello", {"size": 0}, "the size"),
        ("othello", {"size": 2**30}, "may take 16 GiB"),
        ("othello", {"threads": 0}, "threads"),
        ("othello", {"seed": -1}, "the seed"),
        ("othello", {"ticks_per_step": 2}, "for real-time games"),
        ("beach", {"ticks_per_step": 0}, "ticks_per_step"),
        ("othello", {"colour": 1}, "unknown option"),
        ("life", {}, "needs a Game"),
    ],
)
def test_bad_settings_are_refused(game, settings, message):
    with pytest.raises(InvalidArgument, match=message):
        lab.Batch(game, **settings)
