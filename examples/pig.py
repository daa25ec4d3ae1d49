"""Pig, the dice game, in plain Python: roll to build a pot, hold to bank it, lose it on a 1.

tickboard run examples/pig.py:Pig --bots careful,random --record pig.replay
tickboard verify pig.replay --game examples/pig.py:Pig
"""

from dataclasses import dataclass
from typing import Annotated

import tickboard
import tickboard.testing

ROLL, HOLD = 0, 1


@dataclass
class Table:
    banked: Annotated[list[int], tickboard.Most(6)]
    goal: int
    turn: int = 0
    pot: int = 0


class Pig(tickboard.PlainGame[Table], compiled=True):
    info = tickboard.GameInfo("pig", "Roll or hold", num_actions=2)
    seat_range = (2, 6)

    def start(self, goal: int = 100) -> Table:
        return Table(banked=[0] * self.seats, goal=goal)

    def step(self, actions: list[int | None]) -> None:
        table = self.state
        if actions[table.turn] == HOLD:
            table.banked[table.turn] += table.pot
        elif (die := self.rng.between(1, 6)) > 1:
            table.pot += die
            return
        table.pot, table.turn = 0, (table.turn + 1) % self.seats

    def to_act(self) -> list[int]:
        return [self.state.turn] if max(self.state.banked) < self.state.goal else []

    def legal_actions(self, seat: int) -> list[int]:
        if seat not in self.to_act():
            return []
        return [ROLL, HOLD] if self.state.pot else [ROLL]

    def scores(self) -> list[int]:
        return list(self.state.banked)

    def action_name(self, action: int) -> str:
        return ("roll", "hold")[action]

    def bots(self) -> dict[str, tickboard.Bot]:
        return {"careful": lambda game, seat, seed: HOLD if game.state.pot >= 20 else ROLL}


if __name__ == "__main__":
    tickboard.testing.check_game(Pig)
    tickboard.run(game := Pig(seed=1), ["careful", "random"])
    print(game.scores())
