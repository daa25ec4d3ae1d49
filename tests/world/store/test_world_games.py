"""The files of a world that is a `Game`."""

from typing import Annotated

import numpy as np
from support import ROOT

import tickboard
from tickboard import world as w


@w.input_record
class Keys:
    dx: Annotated[int, w.Bounds(-1, 1)]


@w.singleton
class Runner:
    x: int


@w.component
class Print:
    trail: Annotated[list[tuple[int, bool]], w.Most(2)]


def run(keys: Keys, runner: w.Mut[Runner]) -> None:
    runner.x += keys.dx
    w.spawn(Print([(runner.x, keys.dx > 0)]))


class Race(w.WorldGame):
    info = tickboard.GameInfo("race")

    def make_world(self, seed):
        return w.World([run], seed=seed)

    def observation(self, seat):
        return np.array([self.world[Runner].x])

    def scores(self):
        return [self.world[Runner].x]

    def is_over(self):
        return self.ticks >= 3


def test_its_files_of_version_1_still_open():
    folder = ROOT / "tests" / "fixtures"
    verdict = tickboard.Replay.load(folder / "race.replay", Race).verify()
    assert (verdict.ok, verdict.checked, verdict.scores) == (True, ("hashes", "scores"), [1])
    game = tickboard.load(folder / "race.save", Race)
    trails = [mark.trail for _, mark in game.world.each(Print)]
    assert (trails, game.rewards()) == ([[(1, True)], [(2, True)], [(1, False)]], [-1])
