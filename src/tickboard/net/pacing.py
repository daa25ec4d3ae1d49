"""When ticks are due, and how a guest keeps in step with the host."""

from collections.abc import Callable

MAX_BURST = 8
"""The most ticks that one update runs, rollbacks aside."""

_LONGEST_GAP = 1.0
_SMOOTHING = 0.1
_TOLERATED_LEAD = 0.5
_STRETCH_PER_TICK = 0.05
_MOST_STRETCH = 0.5


class Stopwatch:
    """A session's own time. It never runs back, and it skips a long pause of this process,
    which must not be taken for other peers' silence."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._reading = clock()
        self.now = 0.0

    def advance(self) -> float:
        """Read the clock, and give the seconds that have passed."""
        previous, self._reading = self._reading, self._clock()
        elapsed = min(max(self._reading - previous, 0.0), _LONGEST_GAP)
        self.now += elapsed
        return elapsed


class Pacer:
    """Turns time into ticks. A lead is worked off by stretching every tick a little."""

    def __init__(self, tick_rate: int) -> None:
        self.tick_rate = tick_rate
        self.lead = 0.0
        self._owed = 0.0

    def note_lead(self, ticks: float) -> None:
        """How far this peer is ahead of where it should be; negative if it is behind."""
        self.lead += (ticks - self.lead) * _SMOOTHING

    def due(self, elapsed: float) -> int:
        stretch = self.lead * _STRETCH_PER_TICK if abs(self.lead) > _TOLERATED_LEAD else 0.0
        speed = 1 - min(max(stretch, -_MOST_STRETCH), _MOST_STRETCH)
        self._owed = min(self._owed + elapsed * self.tick_rate * speed, MAX_BURST)
        ticks = int(self._owed + 1e-6)  # a loop at the very tick rate gets one tick each time
        self._owed -= ticks
        return ticks

    def stall(self) -> None:
        """A due tick could not run. It stays due, but no more pile up behind it."""
        self._owed = 1.0
