"""Random matches on bad networks. `python -m net.chaos FIRST COUNT`, in tests/, runs so many.

One seed decides the game, the peers, their settings, the network and every mishap. After the
storm the network heals, and then every peer must be playing again, and finish with the host.
"""

import random
import sys
from collections import Counter

from net.games import Chatty, Tally
from net.table import FRAME, Table
from support import EXAMPLES

import tickboard
from tickboard import net

_STORM_SECONDS = 8
_TIMEOUT = 2.0


def play(seed):
    """Play one match, and count what happened in it."""
    try:
        return _Storm(seed).play()
    except Exception as error:
        error.add_note(f"to repeat it, in tests/: python -m net.chaos {seed} 1")
        raise


class _Storm:
    def __init__(self, seed):
        self.draw = draw = random.Random(seed)
        self.counts = Counter(matches=1)
        worst = draw.random() < 0.5
        self.network = net.Network(
            seed,
            latency=0.15 if worst else draw.uniform(0, 0.15),
            jitter=draw.uniform(0, 0.04),
            loss=0.2 if worst else draw.uniform(0, 0.2),
            duplication=draw.uniform(0, 0.1),
            reordering=draw.uniform(0, 0.1),
        )
        peers = draw.randint(2, 6)
        self.seats = draw.randint(max(2, peers - 2), 6)
        self.spec, options = draw.choice(
            [
                ("beach", {}),
                ("beach", {}),
                (Tally, {}),
                (Tally, {"ballast": 20_000}),
                (Chatty, {}),
                (f"{EXAMPLES / 'pig.py'}:Pig", {"goal": 10**6}),
            ]
        )
        game = tickboard.new(self.spec, seed, seats=self.seats, **options)
        early = draw.randint(1, min(peers, self.seats))
        stand_in = "random" if game.info.turn_based else draw.choice(["random", None])
        hosting = {"players": early, "stand_in": stand_in, "held_inputs": draw.random() < 0.2}
        self.table = Table(game, self.network, **hosting, **self.options())
        self.free_seats, self.late = self.seats - 1, peers - early
        self.tokens, self.gone = [], []
        for _ in range(early - 1):
            self.arrive()

    def options(self):
        draw = self.draw
        return {
            "bot": "random",
            "seed": draw.getrandbits(32),
            "delay": draw.randint(0, 4),
            "window": draw.choice([0, 2, 8, 8, 8, 16]),
            "timeout": _TIMEOUT,
        }

    def arrive(self, token=None):
        spectate = token is None and self.free_seats == 0
        self.free_seats -= token is None and not spectate
        self.table.join(self.spec, token=token, spectate=spectate, wait=30, **self.options())

    def play(self):
        table, host = self.table, self.table.host
        table.run_until(lambda: host.status is net.Status.PLAYING)
        for _ in range(round(_STORM_SECONDS / FRAME)):
            if self.draw.random() < 1.2 * FRAME:
                self.mishap()
            table.frame()
        while self.tokens:
            self.arrive(self.tokens.pop())
        for _ in range(self.late):
            self.arrive()
            self.counts["late joins"] += 1
        for guest in table.sessions[1:]:
            table.cut(host, guest, 0)
            table.cut(guest, host, 0)
        table.run(_TIMEOUT)
        self.recover()
        return self.counts

    def recover(self):
        table, host = self.table, self.table.host
        goal = host.confirmed_tick + 20
        table.run_until(
            lambda: all(
                session.confirmed_tick >= goal
                and session.status is net.Status.PLAYING
                and session.seat in (None, *host.players)
                for session in table.sessions
            )
        )
        table.run(1)
        table.finish()
        truth = {report.tick: report for report in table.confirmed[host]}
        for guest in self.gone:
            assert all(report == truth[report.tick] for report in table.confirmed[guest])
        self.counts["ticks"] += host.confirmed_tick
        self.counts["rollbacks"] += sum(s.stats.rollbacks for s in table.sessions + self.gone)
        self.counts["seats lost"] += sum(what == "left" for *_, what in table.changes())
        assert self.counts["seats lost"] <= self.counts["kills"] + self.counts["partitions"]

    def mishap(self):
        table, draw, host = self.table, self.draw, self.table.host
        kind = draw.choice(["late joins", "kills", "returns", "partitions", "delay changes"])
        guest = draw.choice(table.sessions[1:] or [None])
        if kind == "late joins" and self.late:
            self.late -= 1
            self.arrive()
        elif kind == "returns" and self.tokens:
            self.arrive(self.tokens.pop())
        elif kind == "kills" and guest and guest.seat in (*host.players, None) and guest.game:
            table.kill(guest)
            self.gone.append(guest)
            self.tokens += [guest.token] if guest.token else []
        elif kind == "partitions" and guest:
            for ends in draw.choice(
                [[(host, guest)], [(guest, host)], [(host, guest), (guest, host)]]
            ):
                table.cut(*ends, draw.uniform(0.2, 2 * _TIMEOUT))
        elif kind == "delay changes":
            draw.choice(table.sessions).delay = draw.randint(0, 10)
        else:
            return
        self.counts[kind] += 1


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    print(dict(sum(map(play, range(first, first + count)), Counter())))
