"""What holds for every registered game."""

import numpy as np
import pytest
from support import FIXTURES

import tickboard
from tickboard.core import container
from tickboard.core.compiled import IDLE, CompiledGame, Status, grown
from tickboard.play.running import bot_turns
from tickboard.testing import check_game

pytestmark = pytest.mark.parametrize("game_name", tickboard.games())


def played(game_name, ticks=40):
    game = tickboard.new(game_name, seed=3)
    tickboard.run(game, seed=3, ticks=ticks)
    return game


@pytest.mark.bounds
def test_conformance(game_name):
    check_game(game_name)


def test_stored_files_of_every_version_still_open(game_name):
    """A new game or format version adds its samples, with `tickboard run --record --save`."""
    versions = sorted(FIXTURES.glob(f"v*/{game_name}.replay"))
    assert versions[-1].parent.name == f"v{container.FORMAT_VERSION}"
    for path in versions:
        replay = tickboard.Replay.load(path)
        assert replay.steps > 0
        assert replay.verify().ok
        assert tickboard.load(path.with_suffix(".save")).view() == replay.play().view()


@pytest.mark.bounds
def test_an_altered_state_under_a_valid_checksum_is_refused_or_playable(game_name):
    save = container.unpack(container.Kind.SAVE, played(game_name).to_bytes(), container.Save)
    rng, refused = tickboard.Rng(1), 0
    for _ in range(150):
        state = bytearray(save.state)
        state[rng.below(min(len(state), 4000))] = rng.choice([0, 1, 127, 255, rng.below(256)])
        state = state[: rng.below(len(state))] if rng.below(10) == 0 else state
        fields = save.game, save.rules_version, save.hash_version, save.options, bytes(state)
        try:
            game = tickboard.from_bytes(
                container.pack(container.Kind.SAVE, container.Save(*fields))
            )
        except tickboard.FormatError:
            refused += 1
        else:
            tickboard.run(game, ticks=3)
            game.view()
    assert refused > 0


def test_bad_arguments_are_refused_and_change_nothing(game_name):
    game = played(game_name, ticks=4)
    before = game.state_hash()
    for misuse in (
        lambda: game.tick([None] * (game.seats + 1)),
        lambda: game.tick(["nonsense"] * game.seats),
        lambda: game.tick(3),
        lambda: game.view(game.seats),
        lambda: game.view(-1),
        lambda: game.restore(b"not a snapshot"),
        lambda: game.decode_action(b"\xc1" * 999),
        lambda: tickboard.new(game_name, seed=-1),
        lambda: tickboard.new(game_name, no_such_option=1),
    ):
        with pytest.raises(tickboard.TickboardError):
            misuse()
    assert game.state_hash() == before


def test_an_idle_tick_is_always_accepted(game_name):
    game = played(game_name, ticks=4)
    before = game.state_hash()
    game.tick([])
    assert (game.state_hash() == before) == game.info.turn_based


@pytest.mark.bounds
def test_the_kernels_alone_play_the_same_game(game_name):
    game, carrier = tickboard.new(game_name, seed=5), tickboard.new(game_name, seed=6)
    if not isinstance(game, CompiledGame):
        assert not isinstance(game, tickboard.Game), "every built-in Game hands over its kernels"
        return
    kernels, tables, state = carrier._kernels, carrier._tables, carrier._buffer.copy()
    rewards = np.full(game.seats, np.nan, np.float32)
    while kernels.start(state, tables, 5) == Status.NEEDS_ROOM:
        state = grown(state)
    for actions in bot_turns(game, "random", 5, 300):
        game.tick(actions)
        codes = np.array([IDLE if action is None else action for action in actions], np.int32)
        while (status := kernels.tick(state, tables, codes, rewards)) == Status.NEEDS_ROOM:
            state = grown(state)
        carrier._adopt(state.copy())
        assert status == Status.OK
        assert carrier.state_hash() == game.state_hash()
        assert rewards.tolist() == pytest.approx(game.rewards())


def test_the_shared_commands(game_name, cli, tmp_path):
    replay, save = tmp_path / "a.replay", tmp_path / "a.save"
    ran = cli("run", game_name, "--ticks", 12, "--record", replay, "--save", save, "--json")
    verified = cli("verify", replay, "--json")
    assert (ran.code, verified.code) == (0, 0)
    for key in ("ticks", "hash", "scores"):
        assert ran.rows[0][key] == verified.rows[0][key]
    assert verified.rows[0]["ticks_per_second"] > 0
    assert cli("render", save, "-o", tmp_path / "a.png").code == 0
    assert cli("render", replay, "--tick", 3, "-o", tmp_path / "a.gif").code == 0
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "a.gif").read_bytes().startswith(b"GIF89a")


@pytest.mark.parametrize("wrong", [None, 5, "abcd", [0, 0, 0, 0]])
def test_what_is_not_bytes_is_no_action_and_no_state(game_name, wrong):
    game = tickboard.new(game_name)
    for take in (game.decode_action, game.load_state):
        with pytest.raises(tickboard.FormatError):
            take(wrong)
