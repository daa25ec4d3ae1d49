"""Every compiled game of a user's shares the drivers that these two use."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tickboard import GameInfo, PlainGame


@dataclass
class Pile:
    left: int


class InTurns(PlainGame[Pile], compiled=True):
    info = GameInfo("pile", "Take turns until none is left", num_actions=2)

    def start(self) -> Pile:
        return Pile(3)

    def step(self, actions: list[int | None]) -> None:
        self.state.left -= 1

    def to_act(self) -> list[int]:
        return [self.state.left % 2] if self.state.left else []

    def legal_actions(self, seat: int) -> list[int]:
        return [0, 1] if seat in self.to_act() else []

    def scores(self) -> list[int]:
        return [0, 0]

    def observation(self, seat: int) -> NDArray[np.float32]:
        return np.zeros(1, np.float32)


class Together(InTurns, compiled=True):
    def to_act(self) -> list[int]:
        return [0, 1] if self.state.left else []
