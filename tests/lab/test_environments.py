import copy
import pickle
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from lab.games import LEVELS, Corridor, Higher, Noughts
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, render_test, seed_test
from pettingzoo.test.state_test import state_test
from support import SHARED

import tickboard
from tickboard import IllegalAction, InvalidArgument, TickboardError, TickboardWarning, lab

each_copy = pytest.mark.parametrize(
    "twin", [copy.deepcopy, lambda e: pickle.loads(pickle.dumps(e))]
)
IDS = [f"tickboard/{tiling}-v0" for tiling in ("Sokoban", "Hexoban", "Trioban", "Octoban")]


def sokoban(**settings):
    return lab.gymnasium_env("sokoban", levels=LEVELS, **settings)


def moves(env, letters):
    return [env.step(env.unwrapped.game.parse_action(letter))[1:4] for letter in letters]


@pytest.mark.filterwarnings("error")
def test_gymnasiums_own_checks_pass():
    check_env(sokoban(render_mode="rgb_array"))
    check_env(lab.gymnasium_env(Corridor))
    for name in IDS:
        check_env(gymnasium.make(name).unwrapped)


@pytest.mark.corpus
def test_a_boxoban_file():
    file = SHARED / "sokoban/data/sokoban/boxoban_unfiltered_test_000.txt"
    env = gymnasium.make("tickboard/Sokoban-v0", file=file)
    assert (env.observation_space.shape, env.action_space.n) == ((4, 10, 10), 4)
    assert len({env.reset(seed=seed)[0].tobytes() for seed in range(1000)}) == 1000


def test_spaces_are_no_wider_than_the_observations():
    """A learner takes a stack of bytes up to 255 for a picture, and divides it by that."""
    space = lab.pettingzoo_env("othello").observation_space("player_0")["observation"]
    assert (space.low.max(), space.high.max()) == (0, 1)
    for board, most in (("#####\n#@$.#\n#####", 1), ("######\n#@@$.#\n######", 2)):
        assert lab.gymnasium_env("sokoban", levels=board).observation_space.high.max() == most


def test_reset_says_that_it_ignores_its_options():
    for env in (sokoban(), lab.gymnasium_vector_env("sokoban", 2, levels=LEVELS)):
        with pytest.warns(TickboardWarning, match=r"ignores its options \(level\)"):
            env.reset(options={"level": 2})


def test_the_usual_rewards():
    env = lab.gymnasium_env("sokoban", levels="#######\n#@$.  #\n# $.  #\n#######")
    info = env.reset()[1]
    assert [env.game.action_name(a) for a in info["action_mask"].nonzero()[0]] == ["r", "d"]
    assert [reward for reward, *_ in moves(env, "urr")] == [-0.1, 0.9, -1.1]
    env.reset()
    assert moves(env, "rldr")[2:] == [(-0.1, False, False), (10.9, True, False)]
    with pytest.raises(IllegalAction):
        env.step(4)


def test_an_episode_is_cut_short_after_120_steps_unless_told_otherwise():
    for env, steps in (
        (sokoban(), 120),
        (lab.gymnasium_env("Sokoban", levels=LEVELS), 120),
        (sokoban(max_episode_steps=5), 5),
        (gymnasium.make(IDS[0], levels=LEVELS), 120),
        (gymnasium.make(IDS[0], levels=LEVELS, max_episode_steps=150), 150),
    ):
        env.reset(seed=0)
        assert [cut for *_, cut in moves(env, "u" * steps)] == [False] * (steps - 1) + [True]


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(("game", "options"), [("sokoban", {"levels": LEVELS}), (Corridor, {})])
def test_the_vector_env_matches_gymnasiums_own(mode, game, options):
    options = {**options, "max_episode_steps": 7}
    ours = lab.gymnasium_vector_env(game, 5, autoreset_mode=mode, threads=2, **options)
    theirs = SyncVectorEnv([lambda: lab.gymnasium_env(game, **options)] * 5, autoreset_mode=mode)
    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    assert ours.metadata == theirs.metadata
    ours.action_space.seed(0)
    endings = np.zeros(2)
    for seed in (3, [9, None, 1, 1, 4], None):
        assert data_equivalence(ours.reset(seed=seed), theirs.reset(seed=seed))
        for _ in range(40):
            got = ours.step(actions := ours.action_space.sample())
            assert data_equivalence(got, theirs.step(actions))
            endings += got[2].sum(), got[3].sum()
            if mode is AutoresetMode.DISABLED and (ended := got[2] | got[3]).any():
                both = [env.reset(options={"reset_mask": ended}) for env in (ours, theirs)]
                assert data_equivalence(*both)
    assert endings.all()


def test_the_vector_env_matches_at_the_edges():
    """The first level is solved by one step to the right."""
    settings = {"levels": LEVELS, "max_episode_steps": 1}
    ours = gymnasium.make_vec(IDS[0], 2, autoreset_mode="Disabled", **settings)
    theirs = SyncVectorEnv(
        [lambda: gymnasium.make(IDS[0], **settings)] * 2, autoreset_mode="Disabled"
    )
    right, got = [tickboard.new("sokoban").parse_action("r")] * 2, []
    for envs in (ours, theirs):
        with pytest.raises(gymnasium.error.ResetNeeded):
            envs.step(right)
        got.append((envs.reset(seed=0), envs.step(right), envs.call("action_masks")))
        with pytest.raises(AssertionError):
            envs.step(right)
        envs.set_attr("tag", ["a", "b"])
        assert envs.get_attr("tag") == ("a", "b")
        assert [game.ticks for game in envs.get_attr("game")] == [1, 1]
        with pytest.raises(AttributeError):
            envs.get_attr("nothing")
    assert data_equivalence(*got)
    *_, terminated, truncated, info = got[0][1]
    assert (terminated[0], truncated[0], info["level"].tolist()) == (True, True, [1, 2])


def test_attributes_that_are_set_reach_the_games():
    envs = lab.gymnasium_vector_env("sokoban", 2, levels=LEVELS)
    envs.reset(seed=0)
    envs.set_attr("wasted_step_reward", [-5, -6])
    envs.call("reset", seed=0)
    _, rewards, *_, info = envs.step([envs.batch[0].parse_action("u")] * 2)
    assert (rewards.tolist(), info["level"].tolist()) == ([-5, -6], [1, 1])


def test_pettingzoos_state_is_what_all_seats_see():
    state_test(lab.pettingzoo_env("beach"), env := lab.pettingzoo_parallel_env("beach"))
    assert np.array_equal(env.state().reshape(4, -1)[3], env.game.observation(3).ravel())


def test_make_vec_gives_the_native_env():
    envs = gymnasium.make_vec(IDS[0], 3, levels=LEVELS, render_mode="rgb_array")
    assert (envs.batch.size, envs.batch.max_steps) == (3, 120)
    assert envs.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
    first = envs.reset(seed=0)[0]
    assert [frame.shape[2] for frame in envs.render()] == [3, 3, 3]
    for wrong in ([0, 0, 4], [0, 0, -1], [0, 0]):
        with pytest.raises(TickboardError):
            envs.step(wrong)
    assert np.array_equal(envs.batch.observations, first)
    counted = gymnasium.wrappers.vector.RecordEpisodeStatistics(envs)
    counted.reset(seed=0)
    episode = counted.step([envs.batch[0].parse_action("r")] * 3)[4]["episode"]
    assert episode["r"][0] == pytest.approx(10.9)


@each_copy
def test_gymnasium_envs_are_copied_in_mid_game(twin):
    def run(env):
        steps = [env.step(env.action_space.sample()) for _ in range(9)]
        return steps, [env.reset() for _ in range(5)]

    for env in (
        sokoban(),
        gymnasium.make(IDS[0]),
        gymnasium.make_vec(IDS[0], 4, max_episode_steps=4),
    ):
        env.reset()
        env.action_space.seed(1)
        env.step(env.action_space.sample())
        assert data_equivalence(run(twin(env)), run(env))


@pytest.mark.parametrize("game", ["othello", "cards", "beach", Noughts, Higher])
def test_pettingzoos_own_checks_pass(game):
    api_test(lab.pettingzoo_env(game), num_cycles=150)
    seed_test(lambda: lab.pettingzoo_env(game), num_cycles=100)
    render_test(lambda render_mode: lab.pettingzoo_env(game, render_mode=render_mode))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("game", "settings"), [("beach", {"ticks_per_step": 90}), (Higher, {})])
def test_pettingzoos_own_parallel_checks_pass(game, settings):
    parallel_api_test(lab.pettingzoo_parallel_env(game, **settings), num_cycles=100)
    parallel_seed_test(lambda: lab.pettingzoo_parallel_env(game, **settings), num_cycles=20)


def play_out(env, most=10_000):
    seen = []
    for agent in env.agent_iter(most):
        observation, reward, terminated, truncated, _ = env.last()
        seen.append((agent, observation, reward, terminated, truncated))
        mask = observation["action_mask"]
        env.step(None if terminated or truncated else env.action_space(agent).sample(mask))
    return seen


def seeded(env):
    env.reset(seed=4)
    for agent in env.agents:
        env.action_space(agent).seed(4)
    return env


@pytest.mark.parametrize("name", ["othello", "cards"])
def test_the_aec_env_plays_the_game_and_pays_at_the_end(name):
    env = seeded(lab.pettingzoo_env(name))
    assert env.game.state_hash() == tickboard.new(name, seed=4).state_hash()
    seen = play_out(env)
    assert not any(reward for _, _, reward, *_ in seen[:-2])
    assert [reward for _, _, reward, *_ in seen[-2:]] == env.game.rewards() != [0, 0]
    with pytest.raises(IllegalAction, match="call reset"):
        env.step(0)


def test_the_aec_env_refuses_an_illegal_move_and_truncates():
    env = seeded(lab.pettingzoo_env("othello", max_steps=3))
    with pytest.raises(IllegalAction, match=r"player_0 can't play 0 \(a1\)"):
        env.step(0)
    assert not env.observe("player_1")["action_mask"].any()
    assert [cut for *_, cut in play_out(env)] == [False] * 3 + [True] * 2


def test_the_parallel_env_pays_the_points_gained():
    env = seeded(lab.pettingzoo_parallel_env("beach", ticks_per_step=200, render_mode="rgb_array"))
    totals = np.zeros(4)
    while env.agents:
        actions = {agent: env.action_space(agent).sample() for agent in env.agents}
        _, rewards, terminations, *_ = env.step(actions)
        totals += list(rewards.values())
    assert all(terminations.values())
    assert totals.tolist() == env.game.scores() != [0] * 4
    assert np.array_equal(env.render(), env.game.picture().convert("RGB"))


@each_copy
def test_pettingzoo_envs_are_copied_in_mid_game(twin):
    def run(env):
        actions = {agent: env.action_space(agent).sample() for agent in env.agents}
        return env.step(actions), env.reset(), env.step(actions)

    for game in ("othello", "cards", "beach"):
        play_out(env := seeded(lab.pettingzoo_env(game)), 9)
        assert data_equivalence(play_out(twin(env), 60), play_out(env, 60))
    (env := seeded(lab.pettingzoo_parallel_env("beach", ticks_per_step=50))).step({})
    assert data_equivalence(run(twin(env)), run(env))


def test_misuse_is_explained(monkeypatch):
    with pytest.raises(InvalidArgument, match="use pettingzoo_env"):
        lab.gymnasium_env("othello")
    with pytest.raises(InvalidArgument, match="unknown render mode 'rgb_array'"):
        lab.pettingzoo_env(Noughts, render_mode="rgb_array")
    with pytest.raises(InvalidArgument, match="unknown agent"):
        lab.pettingzoo_parallel_env("beach").step({"player_9": 0})
    monkeypatch.delitem(sys.modules, "tickboard.lab.environments.multi")
    monkeypatch.setitem(sys.modules, "pettingzoo", None)
    with pytest.raises(TickboardError, match=r"install tickboard\[rl\]"):
        lab.pettingzoo_env("othello")
