"""Small games in plain Python, each with a known best play."""

from dataclasses import dataclass, field

import numpy as np

import tickboard
from tickboard.core.compiled import Status
from tickboard.othello import OthelloGame
from tickboard.othello.state import offset_of
from tickboard.othello.state import tick as othello_tick

_TICKS = offset_of("ticks")
LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]

# Levels of different sizes; the last takes a detour.
LEVELS = """\
; 0
#####
#@$.#
#####

; 1
#######
#     #
# .$@ #
#     #
#######

; 2
########
#      #
# $  . #
#  #   #
#    @ #
########
"""


@dataclass
class Grid:
    cells: list[int]


class Noughts(tickboard.PlainGame[Grid]):
    info = tickboard.GameInfo("noughts", num_actions=9)

    def start(self):
        return Grid([-1] * 9)

    def step(self, actions):
        seat = self.ticks % 2
        self.state.cells[actions[seat]] = seat

    def to_act(self):
        return [] if self.ticks == 9 or any(self.scores()) else [self.ticks % 2]

    def legal_actions(self, seat):
        free = [cell for cell, owner in enumerate(self.state.cells) if owner < 0]
        return free if seat in self.to_act() else []

    def scores(self):
        cells = self.state.cells
        owners = {cells[a] for a, b, c in LINES if cells[a] == cells[b] == cells[c]}
        return [int(0 in owners), int(1 in owners)]


@dataclass
class Walk:
    at: int = 0


class Corridor(tickboard.PlainGame[Walk]):
    """One seat walks right to the end. It can't go left of the start."""

    info = tickboard.GameInfo("corridor", num_actions=2)
    seat_range = (1, 1)

    def start(self):
        return Walk(self.rng.below(3))

    def step(self, actions):
        self.state.at += 1 if actions[0] else -1

    def to_act(self):
        return [0] if self.state.at < 4 else []

    def legal_actions(self, seat):
        return [] if self.is_over() else [0, 1] if self.state.at else [1]

    def scores(self):
        return [self.state.at]


@dataclass
class Bet:
    choices: list[int] = field(default_factory=list)
    coin: int = 0
    points: list[int] = field(default_factory=lambda: [0, 0])


class Guess(tickboard.PlainGame[Bet]):
    """Seat 0 takes a draw (0), or bets (1) and must then name a hidden one of three coins.

    A bet is lost two times in three. Only a search that peeks, or that plans as if it would know
    the coin later, likes it.
    """

    info = tickboard.GameInfo("guess", num_actions=3, hidden_information=True)

    def start(self):
        return Bet(coin=self.rng.below(3))

    def step(self, actions):
        if self.state.choices:
            self.state.points[actions[0] != self.state.coin] = 1
        self.state.choices.append(actions[0])

    def to_act(self):
        return [0] if self.state.choices in ([], [1]) else []

    def legal_actions(self, seat):
        return list(range(2 + self.ticks)) if seat in self.to_act() else []

    def scores(self):
        return list(self.state.points)

    def view(self, seat=None):
        return {"ticks": self.ticks}

    def resample(self, seat, seed):
        twin = self.clone()
        twin.state.coin = tickboard.Rng(seed).below(3)
        return twin


class Dice(Guess):
    """The same, but the coin is thrown after the guess, and nothing is hidden."""

    info = tickboard.GameInfo("dice", num_actions=3)
    resample = tickboard.Game.resample

    def step(self, actions):
        self.state.coin = self.rng.below(3)
        super().step(actions)


class Glimpse(Guess):
    """The same, but the coin is shown once the bet is made. So the bet always wins."""

    def view(self, seat=None):
        return {"coin": self.state.coin if self.ticks else -1}


class Higher(tickboard.PlainGame[Bet]):
    """Both seats name a number at once, twice, and score it."""

    info = tickboard.GameInfo("higher", num_actions=3)

    def start(self):
        return Bet()

    def step(self, actions):
        self.state.points = [old + new for old, new in zip(self.state.points, actions, strict=True)]

    def to_act(self):
        return [0, 1] if self.ticks < 2 else []

    def legal_actions(self, seat):
        return [0, 1, 2] if self.to_act() else []

    def scores(self):
        return list(self.state.points)


class LedHigher(Higher):
    """Seat 0 names a number alone, and then both do at once."""

    def step(self, actions):
        for seat in self.to_act():
            self.state.points[seat] += actions[seat]

    def to_act(self):
        return [[0], [0, 1], []][self.ticks]


class Uncompiled(tickboard.Game):
    """A built-in game with its kernels hidden."""

    def __init__(self, game):
        self.inner, self.info = game, game.info

    seats = property(lambda self: self.inner.seats)
    ticks = property(lambda self: self.inner.ticks)

    def clone(self):
        return Uncompiled(self.inner.clone())

    def restarted(self, seed):
        return Uncompiled(self.inner.restarted(seed))


for _name in tickboard.Game.__abstractmethods__ - {"seats", "ticks"}:
    setattr(Uncompiled, _name, lambda self, *args, _name=_name: getattr(self.inner, _name)(*args))
Uncompiled.__abstractmethods__ = frozenset()


def random_actions(masks, rng):
    return (rng.integers(1, 256, masks.shape, np.uint8) * masks).argmax(-1)


@tickboard.kernel
def _tick_in_more_room(state, tables, actions, rewards):
    if len(state) < 32 + 4 * state[_TICKS]:
        return Status.NEEDS_ROOM.value
    return othello_tick(state, tables, actions, rewards)


class GrowingOthello(OthelloGame):
    """Its kernels ask for more room as the game goes on."""

    _kernels = OthelloGame._kernels._replace(tick=_tick_in_more_room)


@tickboard.kernel
def _tick_once(state, tables, actions, rewards):
    if state[_TICKS]:
        raise ValueError("no second move")
    return othello_tick(state, tables, actions, rewards)


class FaultyOthello(OthelloGame):
    _kernels = OthelloGame._kernels._replace(tick=_tick_once)
