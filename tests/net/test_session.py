"""Prediction, confirmation, pacing and desyncs."""

import gc
import tracemalloc

import pytest
from net.games import Chatty, Drifter, Fussy, Secretive, Tally
from net.table import FRAME, Table
from support import EXAMPLES

import tickboard
from tickboard import net

PIG = f"{EXAMPLES / 'pig.py'}:Pig"


def test_a_match_equals_the_same_actions_played_offline():
    table = Table(Tally(seats=3), net.Network(3, latency=0.1, loss=0.2), bot="random", players=3)
    table.join(bot="random", seed=1)
    table.start(bot="random", seed=2)
    table.run(5)
    table.finish()
    offline = Tally(seats=3)
    for report in table.confirmed[table.host]:
        for seat in report.joined:
            offline.seat_changed(seat, True)
        offline.tick(report.actions)
        assert (report.tick, report.hash) == (offline.ticks, offline.state_hash())
        assert report.scores == offline.scores()
    assert all(offline.scores())
    assert all(session.stats.rollbacks for session in table.sessions)


@pytest.mark.parametrize("delay", [0, 2, 5])
def test_an_action_shows_after_the_delay_without_waiting_for_the_host(delay):
    table = Table(network=net.Network(latency=0.1))
    guest = table.start(delay=delay)
    table.run(3)
    given_at = guest.tick
    table.frame({guest: 7})
    table.run_until(lambda: guest.game.scores() == [0, 7])
    assert guest.tick == given_at + delay + 1 > guest.confirmed_tick
    table.run(1)
    table.finish()
    assert table.actions(1) == {given_at + delay + 1: 7}


def test_an_action_between_ticks_is_kept_for_the_next_and_played_once():
    table = Table(tick_rate=5)
    guest = table.start()
    for action in (1, 10, 100):
        table.frame({guest: action})
        table.run(0.5)
    table.run(1)
    table.finish()
    assert list(table.actions(1).values()) == [1, 10, 100]


@pytest.mark.parametrize("held", [False, True])
def test_held_inputs_are_guessed_to_go_on(held):
    table = Table(network=net.Network(latency=0.1), held_inputs=held)
    guest = table.start(delay=0)
    for _ in range(60):
        table.frame({guest: 1})
    table.run(1)
    table.finish()
    rollbacks = table.host.stats.rollbacks
    assert rollbacks == 3 if held else rollbacks > 40  # the join, the press and the release


def test_a_predicted_win_that_is_undone_is_never_reported():
    class Race(Tally):
        def step(self, actions):
            if not self.is_over():
                super().step(actions)
                self.state.total[0] *= actions[1] is None  # seat 1 can wipe seat 0 out

    table = Table(Race(goal=5), net.Network(latency=0.1), effects=lambda game: game.ticks, delay=0)
    wiping = {"bot": lambda game, seat, seed: 0 if game.ticks < 90 else None}
    guest = table.start(effects=lambda game: game.ticks, delay=0, **wiping)
    table.run(1)
    table.frame({table.host: 5})
    assert table.host.game.is_over()
    table.run(3)
    assert not table.host.game.is_over()
    table.frame({table.host: 5})
    table.wait_for_end()
    table.check()
    reports = table.confirmed[guest]
    assert [report.over for report in reports] == [False] * (len(reports) - 1) + [True]
    assert [report.effects for report in reports] == list(range(1, len(reports) + 1))


@pytest.mark.parametrize("window", [0, 3, 8])
def test_prediction_stops_at_the_window(window):
    table = Table(window=window, bot="random")
    guest = table.start(window=window, bot="random")
    table.cut(guest, table.host, 2)
    table.run(1.9)
    for session in table.sessions:
        assert session.tick == session.confirmed_tick + window
        assert session.stats.stalls
    table.run(2)
    table.finish()
    assert max(session.stats.deepest_rollback for session in table.sessions) <= window


@pytest.mark.parametrize("speed", [0.9, 1.1])
def test_a_guest_with_a_wrong_clock_keeps_in_step(speed):
    table = Table()
    guest = table.start(clock=lambda: speed * table.network.clock())
    table.run(5)
    before = table.host.tick, table.host.stats.stalls
    table.run(20)
    assert abs(guest.tick - table.host.tick) <= 4
    assert (table.host.tick, table.host.stats.stalls) == (before[0] + 600, before[1])


def test_a_match_of_so_many_ticks_from_a_game_in_progress():
    tickboard.run(game := Tally(), ticks=50)
    table = Table(game, ticks=40, bot="random")
    guest = table.start(bot="random")
    table.wait_for_end()
    table.check()
    assert [report.tick for report in table.confirmed[guest]] == list(range(51, 91))
    assert guest.game.ticks == 90


def test_a_turn_based_game_is_played_and_recorded_as_it_would_be_offline():
    table = Table(tickboard.new(PIG, 3, goal=30), bot="careful", effects=lambda game: game.ticks)
    guest = table.start(game=PIG, bot="careful", delay=4, effects=lambda game: game.ticks)
    table.wait_for_end()
    table.check()
    tickboard.run(offline := tickboard.new(PIG, 3, goal=30), "careful")
    assert guest.confirmed_hash == offline.state_hash()
    assert guest.replay().steps == offline.ticks < guest.confirmed_tick
    effects = [report.effects for report in table.confirmed[guest] if report.effects]
    assert effects == list(range(1, offline.ticks + 1))


def test_illegal_moves_are_left_out_and_legal_ones_beside_them_kept():
    table = Table(tickboard.new(PIG, 3, goal=30), bot="careful")
    guest = table.start(game=PIG)
    for turn in range(3000):
        table.frame({guest: turn % 2})  # in and out of turn, with and without a pot to hold
        if guest.finished:
            break
    table.wait_for_end()
    table.check()
    assert guest.game.is_over()
    assert all(report.actions.count(None) >= 1 for report in table.confirmed[guest])


def test_an_action_that_breaks_the_rules_code_is_ignored_with_a_warning():
    table = Table(Fussy(), bot=lambda game, seat, seed: 1)
    guest = table.start()
    table.frame({guest: 13})
    with pytest.warns(tickboard.TickboardWarning, match="seat 1's action raised IndexError"):
        table.run(1)
    table.finish()
    assert guest.game.scores() == [guest.game.ticks - 2, 0]


def test_a_turn_that_breaks_the_rules_code_warns_though_nothing_moves():
    class Broken(type(tickboard.new(PIG))):
        def step(self, actions):
            raise IndexError

    table = Table(Broken())
    table.start()
    table.frame({table.host: 0})
    with pytest.warns(tickboard.TickboardWarning, match="seat 0's action raised IndexError"):
        table.run(1)
    assert table.host.game.ticks == 0


def test_bytes_that_are_no_action_are_ignored():
    class Garbled(Tally):
        def encode_action(self, action):
            return b"\xc1"

    table = Table()
    guest = table.start(game=Garbled, bot="random")
    table.run(2)
    table.finish()
    assert guest.game.scores() == [0, 0]


def test_the_largest_actions_get_through_and_larger_ones_are_refused():
    table = Table(
        Chatty(seats=6), net.Network(latency=0.15, loss=0.2), players=1, stand_in="random"
    )
    table.run(3)
    guest = table.start(bot="random")
    table.run(2)
    with pytest.raises(tickboard.InvalidArgument, match="at most 160"):
        guest.update(bytes(200))
    table.finish()
    assert table.actions(1)
    assert max(len(data) for tap in table.taps.values() for data, _ in tap.sent) <= 1200


def test_a_desync_names_the_first_bad_tick_to_everyone_and_saves_replays():
    table = Table(Tally(seats=3), net.Network(latency=0.1, loss=0.2), bot="random", players=3)
    odd, other = table.join(Drifter), table.join()
    table.wait_for_end()
    for session in table.sessions:
        error = table.errors[session]
        assert isinstance(error, net.Desync)
        assert error.tick == 41
        assert "the first bad tick is 41" in str(error)
        verdict = tickboard.Replay.load(error.replay, Tally).verify()
        assert verdict.bad_tick == (41 if session is odd else None)
    assert table.errors[odd].parts == table.errors[table.host].parts == ("mix",)
    assert f"seat {odd.seat}'s hash" in str(table.errors[other])


def test_a_desync_in_the_very_last_tick_is_found():
    table = Table(ticks=41, record="host.replay")
    guest = table.start(game=Drifter)
    table.wait_for_end()
    assert table.errors[guest].tick == table.errors[table.host].tick == 41
    assert table.errors[table.host].replay.name == "host.replay"


def test_a_game_that_ends_on_one_peer_alone_is_a_desync_and_no_deadlock():
    class Quitter(Tally):
        def is_over(self):
            return self.ticks >= 30

    table = Table()
    guest = table.start(game=Quitter)
    table.wait_for_end()
    assert table.errors[guest].tick == table.errors[table.host].tick == 30


def test_a_spectator_that_desyncs_does_not_end_the_match():
    table = Table(players=1)
    watcher = table.join(Drifter, spectate=True)
    with pytest.warns(tickboard.TickboardWarning, match="tick is 41.*the match goes on"):
        table.run(4)
    assert table.errors.pop(watcher).tick == 41
    table.sessions.remove(watcher)
    table.finish()
    assert table.host.confirmed_tick > 100


def test_hidden_information_is_refused_with_the_reason():
    reason = "exchanging inputs would reveal it"
    with pytest.raises(net.Refused, match=reason):
        Table(Secretive())
    with pytest.raises(net.Refused, match=reason):
        Table().join(Secretive)


@pytest.mark.parametrize(
    "options",
    [
        {"delay": -1},
        {"window": 1000},
        {"timeout": 0},
        {"players": 3},
        {"ticks": 0},
        {"tick_rate": 0},
        {"code": " - "},
        {"bot": "nobody"},
        {"stand_in": "nobody"},
    ],
)
def test_impossible_settings_are_refused_before_play(options):
    with pytest.raises(tickboard.InvalidArgument):
        Table(**options)


def test_memory_is_flat_but_for_the_log():
    network = net.Network(latency=0.05, loss=0.1)
    shared = {"bot": "random", "clock": network.clock}
    tracemalloc.start()
    host = net.Host(Tally(), transport=network.transport(), **shared)
    guest = net.Guest(host.address, host.code, Tally, transport=network.transport(), **shared)

    def held_at(tick):
        while host.confirmed_tick < tick:
            network.advance(FRAME)
            host.update()
            guest.update()
        gc.collect()
        kept = [tracemalloc.Filter(False, name) for name in ("*/log.py", tracemalloc.__file__)]
        return sum(trace.size for trace in tracemalloc.take_snapshot().filter_traces(kept).traces)

    try:
        assert -held_at(700) + held_at(1500) < 8 * 800
    finally:
        tracemalloc.stop()
