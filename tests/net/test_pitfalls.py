"""Faults that other rollback libraries have had, one test each.

A bug of sparse saving can't arise, as every tick is saved; nor one of pausing, as there is none.
Their nearest kin are tested in their place. Malformed packets are in test_packets.py.
"""

import pytest
from net.games import Drifter, Tally
from net.table import Table

from tickboard import net
from tickboard.net import packets
from tickboard.net.messages import IDLE, Frame
from tickboard.net.timeline import Timeline

SEVEN = Frame((None, b"\x07"))


def always(action):
    return lambda game, seat, seed: action


def predicted(ticks):
    timeline = Timeline(Tally(), 0, net.Stats())
    for _ in range(ticks):
        timeline.step()
    return timeline


def test_a_correction_is_not_lost_when_the_window_is_full():
    table = Table(network=net.Network(latency=0.4), window=2, delay=0)
    table.start(window=2, delay=0, bot=always(1))
    for _ in range(150):
        table.frame()
        host = table.host
        assert host.game.scores()[1] >= host.confirmed_tick
    assert host.stats.stalls > 100
    table.finish()


def test_a_tick_is_not_confirmed_or_hashed_before_it_has_run_again():
    timeline = predicted(3)
    timeline.seal(SEVEN)
    (report,) = timeline.confirm()
    (truth := Tally()).tick([None, 7])
    assert report.hash == truth.state_hash()

    table = Table(network=net.Network(latency=0.15), delay=0, bot=always(1))
    table.start(delay=0, bot=always(2))
    table.run(2)
    table.finish()


@pytest.mark.parametrize("window", [1, 8, 120])
def test_a_rollback_of_the_whole_window_has_its_snapshot(window):
    timeline = predicted(window)
    assert not timeline.can_step(window)
    timeline.seal(SEVEN)
    timeline.correct()
    assert (timeline.game.ticks, timeline.game.scores()) == (window, [0, 7])


def test_every_tick_has_its_hash_when_many_are_confirmed_at_once():
    timeline, truth = predicted(8), Tally()
    for _ in range(8):
        timeline.seal(IDLE)
    reports = timeline.confirm()
    assert len(reports) == 8
    for report in reports:
        truth.tick()
        assert report.hash == truth.state_hash()


def test_no_tick_goes_uncompared_even_if_the_next_agrees_again():
    class Flicker(Tally):
        def state_hash(self):
            return super().state_hash() ^ (self.ticks == 23)

    table = Table(network=net.Network(latency=0.1, loss=0.3))
    table.start(game=Flicker)
    table.wait_for_end()
    assert table.errors[table.host].tick == 23


def test_dropping_a_player_whose_inputs_are_ahead_rolls_nothing_back():
    table = Table(network=net.Network(), timeout=0.5)
    table.kill(table.start(delay=40, bot=always(1)))
    table.run(3)
    table.finish()
    assert table.changes()[-1][1:] == (1, "left")


def test_a_spectator_applies_a_drop_on_the_same_tick_as_the_players():
    table = Table(Tally(seats=3), net.Network(2, latency=0.1, loss=0.2), players=3, timeout=1)
    watcher, leaver = table.join(spectate=True), table.join(bot="random")
    table.start(bot="random")
    table.run(1)
    table.kill(leaver)
    table.run(3)
    table.finish()
    assert table.changes(watcher)[-1] == table.changes()[-1]
    assert table.changes()[-1][1:] == (leaver.seat, "left")


def test_a_vanished_spectator_neither_overflows_nor_holds_up_the_host():
    table = Table(players=1, bot="random", timeout=30)
    watcher = table.join(spectate=True)
    table.run(1)
    table.kill(watcher)
    table.run(29)
    assert (table.host.spectators, table.host.confirmed_tick) == (1, 900)
    table.run(2)
    assert table.host.spectators == 0


def test_a_spectator_that_is_started_first_gets_in():
    table = Table(players=1)
    table.sessions.remove(table.host)
    watcher = table.join(spectate=True)
    table.cut(watcher, table.host, 6)
    table.run(6)
    table.sessions.append(table.host)
    table.run(2)
    table.finish()
    assert watcher.confirmed_tick > 50


def test_a_handshake_survives_a_round_trip_of_many_retries():
    table = Table(network=net.Network(latency=1.0, jitter=0.2))
    table.start()
    table.finish()


def test_changing_the_delay_in_mid_match_leaves_no_gap():
    table = Table(bot="random")
    guest = table.start(delay=30, bot=always(1))
    for delay in (0, 12, 1, 60, 2):
        before = table.host.confirmed_tick
        guest.delay = table.host.delay = delay
        table.run(2.5)
        assert table.host.confirmed_tick > before + 65
    table.finish()


def test_a_lead_of_hundreds_of_ticks_is_caught_up():
    table = Table(players=1, timeout=60, bot="random")
    watcher = table.join(spectate=True, timeout=60)
    table.run(1)
    table.cut(table.host, watcher, 30)
    table.run(30)
    assert table.host.tick - watcher.tick > 800
    table.run(8)
    assert 0 <= table.host.tick - watcher.tick <= 8
    table.finish()


def test_a_clock_that_runs_back_gives_no_negative_round_trip():
    table, shift = Table(network=net.Network()), [0]
    guest = table.start(clock=lambda: table.network.clock() + shift[0])
    for _ in range(10):
        shift[0] -= 100
        table.run(0.3)
        assert 0 <= guest.round_trip < 0.1
    assert guest.confirmed_tick > 70
    table.finish()


def test_time_sync_allows_for_half_the_round_trip_and_not_all_of_it():
    table = Table(network=net.Network(latency=0.2), window=20)
    guest = table.start(window=20)
    table.run(10)
    assert guest.round_trip == pytest.approx(0.4, abs=0.07)
    assert abs(guest.tick - table.host.tick) <= 2  # the whole round trip would give 6


def test_a_host_without_peers_queues_nothing():
    table = Table(players=1, bot="random")
    table.run(20)
    timeline = table.host._timeline
    assert table.host.stats.packets_sent == 0
    assert len(timeline._runs) + len(timeline._sealed) + len(timeline._known) <= 4


@pytest.mark.parametrize("upward", [False, True])
def test_no_input_ages_out_under_long_one_way_loss(upward):
    options = {"window": 100, "timeout": 20, "bot": always(1)}
    table = Table(**options)
    guest = table.start(**options)
    table.cut(*((guest, table.host) if upward else (table.host, guest)), 10)
    table.run(15)
    table.finish()
    assert guest.game.scores() == [guest.game.ticks - 2] * 2
    assert guest.game.ticks > 200


def test_a_leavers_inputs_are_void_even_where_they_had_arrived():
    table = Table(Tally(seats=3), players=3)
    leaver = table.join(delay=30, bot=always(1))
    table.start()
    table.run(2)
    given_up_to = leaver.tick + 30
    leaver.close()
    table.sessions.remove(leaver)
    table.run(2)
    table.finish()
    left_at = table.changes()[-1][0]
    assert max(table.actions(leaver.seat)) == left_at - 1 < given_up_to - 15


def test_repeats_of_an_old_farewell_do_not_end_a_new_connection():
    table = Table(timeout=1)
    guest = table.start(timeout=1)
    table.cut(guest, table.host, 2)
    table.run(4)
    for session in table.sessions:
        tap = table.taps[session]
        for data, to in list(tap.sent):
            tap.inner.send(data, to)
    table.run(2)
    table.finish()
    assert [what for *_, what in table.changes()] == ["joined", "joined", "left", "joined"]


def test_another_protocol_version_is_told_so(monkeypatch):
    table = Table()
    guest = table.join()
    for _ in range(10):
        table.network.advance(0.05)
        table.host.update()
        with monkeypatch.context() as patch:
            patch.setattr(packets, "VERSION", 2)
            patch.setattr("tickboard.net.messages.VERSION", 2)
            try:
                guest.update()
            except net.Refused as error:
                reason = str(error)
    assert "the host speaks protocol version 1, but you speak 2" in reason


def test_a_local_action_runs_as_its_encoding():
    class Coarse(Tally):
        def encode_action(self, action):
            return super().encode_action(round(action))

    table = Table(Coarse(), bot=always(1.4))
    table.start(bot=always(2.6))
    table.run(1)
    table.finish()
    assert (set(table.actions(0).values()), set(table.actions(1).values())) == ({1}, {3})


def test_the_checks_of_these_tests_can_fail():
    table = Table()
    table.start(game=Drifter)
    table.run(2)
    with pytest.raises(AssertionError):
        table.finish()
