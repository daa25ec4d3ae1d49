"""Joining, leaving, coming back, and watching."""

import msgspec
import pytest
from net.games import Tally
from net.table import Table

import tickboard
from tickboard import net


def refusal(table, *args, **options):
    guest = table.join(*args, **options)
    table.run_until(lambda: guest.finished)
    table.sessions.remove(guest)
    error = table.errors.pop(guest)
    assert isinstance(error, net.Refused)
    return str(error)


def test_six_players_and_a_spectator():
    table = Table(Tally(seats=8), players=6, bot="random")
    guests = [table.join(bot="random") for _ in range(4)]
    watcher = table.join(spectate=True)
    table.run(2)
    assert {session.status for session in table.sessions} == {net.Status.WAITING}
    assert table.host.tick == 0
    guests.append(table.start(bot="random"))
    assert "every seat is taken" in refusal(table)
    table.run(2)
    assert (table.host.players, table.host.spectators) == (list(range(6)), 1)
    table.finish()
    assert sorted(guest.seat for guest in guests) == [1, 2, 3, 4, 5]
    assert table.changes(watcher) == [(1, seat, "joined") for seat in range(6)]
    assert (watcher.seat, watcher.token, watcher.stats.rollbacks) == (None, None, 0)


def test_a_host_that_only_watches():
    table = Table(spectate=True)
    guests = table.join(bot="random"), table.start(bot="random")
    table.run(1)
    table.finish()
    assert (table.host.seat, {guest.seat for guest in guests}) == (None, {0, 1})


def test_a_late_joiner_fetches_a_large_state_through_loss_and_nobody_waits_for_it():
    network = net.Network(5, latency=0.05, jitter=0.02, loss=0.2, duplication=0.1, reordering=0.1)
    table = Table(Tally(ballast=200_000), network, players=1, stand_in="random")
    table.run(1)
    guest = table.start(bot=lambda game, seat, seed: 1000)
    assert table.host.stats.stalls == 0
    table.run(2)
    table.finish()
    (joined_at, *_), stood_in = table.changes()[-1], table.actions(1)
    assert {action == 1000 for tick, action in stood_in.items() if tick < joined_at} == {False}
    assert {action for tick, action in stood_in.items() if tick >= joined_at} == {1000}
    assert guest.replay().play(0).ticks >= 30


@pytest.mark.parametrize("game_name", ["sand"])
def test_a_world_is_sent_as_the_chunks_that_exist_compressed(game_name):
    sand = tickboard.new(game_name, width=1024, height=1024)
    table = Table(sand, players=1, bot="random", tick_rate=10)
    table.run(0.5)
    guest = table.start(game=game_name, bot="random")
    table.run(1)
    table.finish()
    assert guest.game.options["width"] == 1024
    assert table.host.stats.bytes_sent < 1024 * 1024 / 20


@pytest.mark.parametrize("stand_in", [None, "random"])
def test_a_killed_player_is_stood_in_for_and_comes_back_with_the_token(stand_in):
    table = Table(timeout=1, stand_in=stand_in)
    first = table.start()
    table.run(1)
    table.kill(first)
    table.run(3)
    assert table.host.players == [0]
    assert "every seat is taken" in refusal(table)
    assert "opens no seat" in refusal(table, token="2222-2222-2222-2222")
    second = table.start(token=f" {first.token.lower()}\n")
    table.run(1)
    table.finish()
    assert second.seat == first.seat
    _, _, (left_at, *leave), (back_at, *back) = table.changes()
    assert (leave, back) == ([1, "left"], [1, "joined"])
    assert bool(table.actions(1)) == bool(stand_in)
    assert all(left_at <= tick < back_at for tick in table.actions(1))


def test_a_token_takes_over_a_seat_at_once():
    table = Table()
    first = table.start()
    second = table.join(token=first.token, bot="random")
    table.run(2)
    assert "join from elsewhere" in str(table.errors.pop(first))
    table.sessions.remove(first)
    table.finish()
    assert second.seat == 1
    assert table.actions(1)


def test_a_seat_that_was_given_up_is_open_again_and_its_old_token_dies():
    table = Table()
    first = table.start(record="first.replay")
    table.run(1)
    first.close()
    table.sessions.remove(first)
    table.run(0.5)
    assert table.changes()[-1][1:] == (1, "left")
    assert table.start().seat == 1
    assert "opens no seat" in refusal(table, token=first.token)
    table.finish()
    assert tickboard.Replay.load("first.replay", Tally).verify().hash == first.confirmed_hash


@pytest.mark.parametrize("lost", ["up", "down", "both"])
@pytest.mark.parametrize("spectate", [False, True])
def test_a_guest_comes_back_by_itself_and_misses_no_tick(lost, spectate):
    table = Table(timeout=1, bot="random", players=1 if spectate else 2)
    guest = table.join(timeout=1, bot="random", spectate=spectate)
    table.run(1)
    if lost != "down":
        table.cut(guest, table.host, 4)
    if lost != "up":
        table.cut(table.host, guest, 4)
    table.run(1.5)
    before = table.host.confirmed_tick
    table.run(1)
    assert table.host.confirmed_tick == before + 30
    table.run(5)
    assert table.host.players == ([0] if spectate else [0, 1])
    table.finish()
    assert guest.confirmed_tick > 200


def test_a_guest_whose_host_vanishes_says_so_and_keeps_its_replay():
    table = Table(bot="random")
    guest = table.start(timeout=1, wait=2, record="guest.replay")
    table.kill(table.host)
    table.run(3.5)
    assert isinstance(table.errors[guest], net.Disconnected)
    assert guest.finished
    assert guest.update() == []
    assert tickboard.Replay.load("guest.replay", Tally).verify().hash == guest.confirmed_hash


def test_a_host_that_closes_at_once_ends_the_match_for_its_guests():
    table = Table(bot="random")
    guest = table.start(bot="random")
    table.run(1)
    table.host.close()
    table.run(0.5)
    assert guest.finished
    assert not table.errors
    assert guest.confirmed_hash == table.host.confirmed_hash


def test_a_player_who_is_always_last_is_not_dropped():
    table = Table(network=net.Network(latency=0.3, loss=0.2), timeout=2)
    table.start(timeout=2)
    table.run(10)
    table.finish()
    assert [what for *_, what in table.changes()] == ["joined", "joined"]


def test_a_long_pause_of_the_host_drops_nobody():
    table = Table()
    table.start()
    table.network.advance(60)
    table.run(1)
    table.finish()
    assert [what for *_, what in table.changes()] == ["joined", "joined"]


def test_a_guest_may_take_long_to_compile_the_game():
    table = Table(timeout=1)
    guest = table.join()
    table.run_until(lambda: guest.seat is not None)
    table.sessions.remove(guest)
    table.run(30)
    table.sessions.append(guest)
    table.run(1)
    table.finish()
    assert len(table.changes()) == 2


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"name": "other"}, "a different game: 'tally', not 'other'"),
        ({"rules_version": 2}, "rules version 1, but you have 2"),
        ({"hash_version": 2}, "hash version 1, but you have 2"),
    ],
)
def test_another_game_or_version_is_refused_before_any_state_is_sent(change, words):
    class Other(Tally):
        info = msgspec.structs.replace(Tally.info, **change)

    table = Table(Tally(ballast=50_000))
    assert words in refusal(table, Other)
    assert table.host.stats.bytes_sent < 2000


def test_other_options_are_refused_by_name():
    table = Table(Tally(goal=500))
    assert refusal(table, Tally(goal=400)).endswith("different options: goal")
    assert table.start(game=Tally(seed=9, goal=500)).seat == 1


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (None, "not registered"),
        ({"rules_version": 2}, "rules version 1, older"),
        ({"hash_version": 2}, "hash version 1, but you have 2"),
    ],
)
def test_a_guest_that_names_no_game_checks_the_one_it_is_sent(change, words, monkeypatch):
    class Other(Tally):
        info = msgspec.structs.replace(Tally.info, **change or {"name": "other"})

    monkeypatch.setattr("tickboard.core.registry._registered", {Other.info.name: Other})
    table = Table()
    guest = table._add(net.Guest, table.host.address, table.host.code)
    table.run(2)
    assert words in str(table.errors[guest])
    assert table.host.status is net.Status.WAITING


def test_spectators_have_a_limit():
    table = Table()
    for _ in range(32):
        table.join(spectate=True)
    table.run_until(lambda: table.host.spectators == 32)
    assert "32 spectators" in refusal(table, spectate=True)
