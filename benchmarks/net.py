"""Rollback: its cost, the bytes that peers send, and memory over a long match.

Name parts to run only those: `benchmarks/net.py rollback traffic memory`.
"""

import gc
import itertools
import sys
import tracemalloc

from harness import heading, seconds_per_call, show

import tickboard
from tickboard import net
from tickboard.net.timeline import Timeline

DEPTH = 8
UDP_AND_IP_BYTES = 28


def rollback_seconds(game):
    """One wrong guess, 8 ticks back: restore, 8 ticks and snapshots, and the hash of one tick.

    In play a tick is hashed once, when it is confirmed, however often it has run.
    """
    timeline = Timeline(game, game.ticks, stats := net.Stats())
    bot, first = tickboard.bot(game, "random"), game.ticks
    for tick in range(first, first + DEPTH):
        timeline.expect(tick, 0, game.encode_action(bot(game, 0, 1)))
        timeline.step()
    surprises = itertools.cycle([game.encode_action(bot(game, 1, 1)), None])

    def roll_back():
        timeline.expect(first, 1, next(surprises))
        timeline.correct()
        game.state_hash()

    seconds = seconds_per_call(roll_back, repeat=5)
    assert stats.ticks_rerun == DEPTH * stats.rollbacks > 0
    return seconds


def rollback():
    heading("An 8-tick rollback")
    for seats in (4, 6):
        tickboard.run(beach := tickboard.new("beach", seats=seats), "hard", ticks=900)
        show(f"beach, {seats} seats, in mid-round", f"{rollback_seconds(beach) * 1e3:.3f} ms")
    for ticks in (100, 600, 2000):
        sand = tickboard.new("sand", width=1024, height=1024, threads=1)
        tickboard.run(sand, ticks=ticks)
        show(f"sand, 1024 x 1024, after {ticks} ticks", f"{rollback_seconds(sand) * 1e3:.2f} ms")


def seated(game, network, peers, **options):
    options["clock"] = network.clock
    host = net.Host(game, players=peers, transport=network.transport(), **options)
    guests = [
        net.Guest(host.address, host.code, game, transport=network.transport(), **options)
        for _ in range(peers - 1)
    ]
    play(sessions := [host, *guests], network, 60)
    return sessions


def play(sessions, network, until_tick, frames_a_second=60):
    while sessions[0].confirmed_tick < until_tick:
        for session in sessions:
            network.advance(1 / frames_a_second / len(sessions))
            session.update()


def traffic():
    heading("Beach: KB/s sent, with UDP and IP headers, by a guest / by the host to each guest")
    for peers, bot, (trip, loss) in itertools.product(
        (2, 6), ("hard", "random"), ((0.06, 0.01), (0.3, 0.2))
    ):
        network = net.Network(latency=trip / 2, jitter=trip / 15, loss=loss)
        sessions = seated(tickboard.new("beach", seats=peers), network, peers, bot=bot, window=12)
        before, began = list(map(on_the_wire, sessions)), network.clock()
        play(sessions, network, 960)
        seconds = network.clock() - began
        host, *guests = (
            (on_the_wire(session) - sent) / seconds / 1000
            for session, sent in zip(sessions, before, strict=True)
        )
        show(
            f"{peers} {bot} bots, {trip * 1000:.0f} ms round trip, {loss:.0%} loss",
            f"{max(guests):.1f} / {host / len(guests):.1f}",
            f"at {900 / seconds:.1f} ticks/s",
        )


def on_the_wire(session):
    return session.stats.bytes_sent + UDP_AND_IP_BYTES * session.stats.packets_sent


def memory():
    heading("Memory of a host and a guest on an endless beach")
    game = tickboard.new("beach", seats=2)
    game.board.set_round_length(None)
    network = net.Network(latency=0.05, jitter=0.01, loss=0.05)
    sessions = seated(game, network, 2, bot="hard")
    tracemalloc.start()
    for ticks in (10_000, 50_000, 100_000):
        play(sessions, network, ticks, frames_a_second=15)
        gc.collect()
        files = tracemalloc.take_snapshot().statistics("filename")
        log = sum(file.size for file in files if file.traceback[0].filename.endswith("log.py"))
        rest = sum(file.size for file in files) - log
        del files
        show(
            f"after {ticks:,} ticks", f"{rest / 1000:,.0f} KB", f"and {log / 1000:,.0f} KB of logs"
        )


if __name__ == "__main__":
    for part in (rollback, traffic, memory):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
