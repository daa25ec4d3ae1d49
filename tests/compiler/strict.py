"""Running functions of two ints as a compiled game's rules, and as Python."""

import warnings
from dataclasses import dataclass
from typing import Annotated

from compiler.flattening import flatten

import tickboard
from tickboard import Most


@dataclass
class Results:
    ints: Annotated[list[int], Most(3000)]
    floats: Annotated[list[float], Most(200)]


def game_of(functions):
    class Runner(tickboard.PlainSimulation[Results], compiled=True):
        info = tickboard.GameInfo("runner", tick_rate=1)
        seat_range = (1, 1)
        action_type = tuple[int, int, int]

        def start(self):
            return Results([], [])

        def step(self, actions):
            which, a, b = actions[0]
            self.state.ints.clear()
            self.state.floats.clear()
            for index, function in numbered:
                if which == index:
                    flatten(function(a, b), self.state.ints, self.state.floats)

        def random_action(self, seat, rng):
            return print("not compiled, which saves the tests' time")

    numbered = tuple(enumerate(functions))
    return Runner()


def compiled_outcome(game, which, a, b):
    """The result as text, so that -0.0 and NaN count; or the class of the error."""
    try:
        game.tick([(which, a, b)])
    except tickboard.TickboardError as error:
        return error.python
    return repr((game.state.ints, game.state.floats))


def python_outcome(function, a, b):
    try:
        with warnings.catch_warnings(action="ignore"):
            flatten(function(a, b), ints := [], floats := [])
    except Exception as error:
        return type(error)
    return repr((ints, floats)) if all(-(2**63) <= n < 2**63 for n in ints) else OverflowError
