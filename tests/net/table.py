"""Sessions on a simulated network, under a test's control."""

from collections import defaultdict

from net.games import Tally

from tickboard import net

FRAME = 1 / 30


class Tap:
    """A transport that keeps what it sent."""

    def __init__(self, inner):
        self.inner, self.address, self.sent = inner, inner.address, []
        self.receive, self.close = inner.receive, inner.close

    def send(self, data, to):
        self.sent.append((data, to))
        self.inner.send(data, to)


class Table:
    def __init__(self, game=None, network=None, **options):
        self.network = network or net.Network(1, latency=0.05)
        self.game = game or Tally()
        self.taps, self.errors, self.confirmed = {}, {}, defaultdict(list)
        self.sessions = []
        self.host = self._add(net.Host, self.game, **options)

    def join(self, game=None, code=None, **options):
        code = code or self.host.code
        return self._add(net.Guest, self.host.address, code, game or type(self.game), **options)

    def _add(self, kind, *args, **options):
        tap = Tap(self.network.transport())
        session = kind(*args, **{"clock": self.network.clock, **options}, transport=tap)
        self.taps[session] = tap
        self.sessions.append(session)
        return session

    def kill(self, session):
        self.sessions.remove(session)
        self.taps[session].close()

    def cut(self, sender, receiver, seconds=float("inf")):
        self.network.cut(self.taps[sender].address, self.taps[receiver].address, seconds)

    def frame(self, actions=None):
        self.network.advance(FRAME)
        for session in self.sessions:
            try:
                self.confirmed[session] += session.update((actions or {}).get(session))
            except net.NetError as error:
                self.errors[session] = error

    def run(self, seconds):
        for _ in range(round(seconds / FRAME)):
            self.frame()

    def run_until(self, condition, seconds=60):
        for _ in range(round(seconds / FRAME)):
            if condition():
                return
            self.frame()
        raise AssertionError(f"stuck at tick {self.host.confirmed_tick}; errors: {self.errors}")

    def start(self, **options):
        """One guest joins, and plays."""
        guest = self.join(**options)
        self.run_until(lambda: guest.seat in self.host.players and guest.confirmed_tick > 0)
        return guest

    def end(self):
        self.host.stop()
        self.wait_for_end()

    def wait_for_end(self, seconds=120):
        self.run_until(lambda: all(session.finished for session in self.sessions), seconds)

    def finish(self):
        """End the match, and check that all who are still there saw the same one."""
        self.end()
        self.check()

    def check(self):
        assert not self.errors
        truth = {report.tick: report for report in self.confirmed[self.host]}
        for session in self.sessions:
            reports = self.confirmed[session]
            assert reports == [truth[tick] for tick in truth if tick >= reports[0].tick]
            assert session.game.state_hash() == self.host.confirmed_hash
            verdict = session.replay().verify()
            assert verdict
            assert verdict.hash == self.host.confirmed_hash

    def changes(self, session=None):
        return [
            (report.tick, seat, what)
            for report in self.confirmed[session or self.host]
            for what in ("left", "joined")
            for seat in getattr(report, what)
        ]

    def actions(self, seat):
        """By tick, a seat's confirmed actions."""
        reports = self.confirmed[self.host]
        return {r.tick: r.actions[seat] for r in reports if r.actions[seat] is not None}
