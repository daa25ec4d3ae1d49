"""Small games in plain Python, sound and unsound, for the tests of networking."""

import hashlib
import itertools
from dataclasses import dataclass

import tickboard


@dataclass
class Totals:
    total: list[int]
    present: list[bool]
    mix: int = 0
    ballast: bytes = b""


class Tally(tickboard.PlainSimulation[Totals]):
    """Every input, join and leave, and the tick that it fell on, changes the hash for good."""

    info = tickboard.GameInfo("tally", tick_rate=30)
    seat_range = (1, 8)

    def __init__(self, seed=0, seats=2, **options):
        super().__init__(seed, seats, **options)

    def start(self, goal=None, ballast=0):
        noise = hashlib.shake_128().digest(ballast)
        return Totals([0] * self.seats, [False] * self.seats, ballast=noise)

    def step(self, actions):
        state = self.state
        for seat, action in enumerate(actions):
            state.total[seat] += action or 0
            state.mix = (state.mix * 31 + (action or 0) + state.present[seat]) % 2**61

    def seat_changed(self, seat, joined):
        assert self.state.present[seat] != joined, "joins and leaves must alternate"
        self.state.present[seat] = joined

    def scores(self):
        return list(self.state.total)

    def is_over(self):
        goal = self.options.get("goal")
        return goal is not None and max(self.state.total) >= goal

    def random_action(self, seat, rng):
        return rng.between(1, 9) if rng.below(3) == 0 else None


class Drifter(Tally):
    """Another machine's Tally: from tick 41 on, it counts differently."""

    def step(self, actions):
        super().step(actions)
        self.state.mix += self.ticks >= 40


class Leaky(Tally):
    """From tick 21 on, it uses a counter that no snapshot holds."""

    outside = itertools.count(1)

    def step(self, actions):
        super().step(actions)
        if self.ticks >= 20:
            self.state.mix += next(self.outside)


class Fussy(Tally):
    """It fails halfway through a tick on an action of 13."""

    def step(self, actions):
        super().step(actions)
        if 13 in actions:
            raise IndexError("unlucky")


class Chatty(Tally):
    action_type = bytes

    def step(self, actions):
        super().step([action and sum(action) for action in actions])

    def random_action(self, seat, rng):
        return hashlib.shake_128(b"%d" % rng.bits()).digest(158)


class Secretive(Tally):
    info = tickboard.GameInfo("secretive", tick_rate=30, hidden_information=True)
