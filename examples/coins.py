"""A real-time game for two to six: each player steers a square, and scores by reaching the coin.

tickboard run examples/coins.py:Coins
tickboard serve examples/coins.py:Coins
"""

from dataclasses import dataclass
from typing import Annotated, Literal

from PIL import Image, ImageDraw

import tickboard
from tickboard import Most

SIZE, GOAL = 40, 10
Step = Literal[-1, 0, 1]


@dataclass
class Yard:
    places: Annotated[list[tuple[int, int]], Most(6)]
    points: Annotated[list[int], Most(6)]
    coin: tuple[int, int]


class Coins(tickboard.PlainSimulation[Yard], compiled=True):
    info = tickboard.GameInfo("coins", tick_rate=30)
    seat_range = (2, 6)
    action_type = tuple[Step, Step]

    def start(self) -> Yard:
        return Yard([self.anywhere() for _ in range(self.seats)], [0] * self.seats, self.anywhere())

    def step(self, actions: list[tuple[int, int] | None]) -> None:
        yard = self.state
        for seat, action in enumerate(actions):
            (x, y), (right, down) = yard.places[seat], action or (0, 0)
            yard.places[seat] = (x + right) % SIZE, (y + down) % SIZE
            if yard.places[seat] == yard.coin:
                yard.points[seat] += 1
                yard.coin = self.anywhere()

    def anywhere(self) -> tuple[int, int]:
        return self.rng.below(SIZE), self.rng.below(SIZE)

    def scores(self) -> list[int]:
        return list(self.state.points)

    def is_over(self) -> bool:
        return max(self.state.points) >= GOAL

    def random_action(self, seat: int, rng: tickboard.Rng) -> tuple[int, int]:
        return rng.between(-1, 1), rng.between(-1, 1)

    def picture(self, seat: int | None = None) -> Image.Image:
        image = Image.new("RGB", (16 * SIZE, 16 * SIZE), "#20394d")
        pen, (x, y) = ImageDraw.Draw(image), self.state.coin
        pen.circle((16 * x + 8, 16 * y + 8), 7, "gold")
        for player, (x, y) in enumerate(self.state.places):
            colour = "white" if player == seat else "tomato"
            pen.rectangle((16 * x, 16 * y, 16 * x + 15, 16 * y + 15), colour)
        return image
