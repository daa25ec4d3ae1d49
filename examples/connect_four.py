"""Connect Four: drop discs into seven columns, and get four in a line.

tickboard match examples/connect_four.py:ConnectFour --bots mcts,random
tickboard serve examples/connect_four.py:ConnectFour
"""

from dataclasses import dataclass
from typing import Annotated

from PIL import Image, ImageDraw

import tickboard
from tickboard import Most

CELL, HOLE, DISCS = 140, "#0e1c28", ("#0072b2", "#d55e00")
WIDTH, HEIGHT = 7, 6


@dataclass
class Rack:
    columns: Annotated[list[Annotated[list[int], Most(HEIGHT)]], Most(WIDTH)]
    """Each holds the seats of its discs, from the bottom up."""
    turn: int = 0
    discs: int = 0
    winner: int | None = None


class ConnectFour(tickboard.PlainGame[Rack], compiled=True):
    info = tickboard.GameInfo("connect-four", "Four in a line", num_actions=WIDTH)

    def start(self) -> Rack:
        return Rack([[] for _ in range(WIDTH)])

    def step(self, actions: list[int | None]) -> None:
        rack = self.state
        x = actions[rack.turn]
        y = len(rack.columns[x])
        rack.columns[x].append(rack.turn)
        for dx, dy in (0, 1), (1, 0), (1, 1), (1, -1):
            if self.run_length(x, y, dx, dy) + self.run_length(x, y, -dx, -dy) >= 3:
                rack.winner = rack.turn
        rack.discs += 1
        rack.turn = 1 - rack.turn

    def run_length(self, x: int, y: int, dx: int, dy: int) -> int:
        """How many of the mover's discs follow (x, y) in one direction."""
        columns, length = self.state.columns, 0
        x, y = x + dx, y + dy
        while 0 <= x < WIDTH and 0 <= y < len(columns[x]) and columns[x][y] == self.state.turn:
            x, y, length = x + dx, y + dy, length + 1
        return length

    def to_act(self) -> list[int]:
        rack = self.state
        return [rack.turn] if rack.winner is None and rack.discs < WIDTH * HEIGHT else []

    def legal_actions(self, seat: int) -> list[int]:
        if seat not in self.to_act():
            return []
        return [x for x, column in enumerate(self.state.columns) if len(column) < HEIGHT]

    def scores(self) -> list[int]:
        winner = self.state.winner
        return [0, 0] if winner is None else [1, -1] if winner == 0 else [-1, 1]

    def picture(self, seat: int | None = None) -> Image.Image:
        image = Image.new("RGB", (WIDTH * CELL, HEIGHT * CELL), "#e9dfc7")
        pen = ImageDraw.Draw(image)
        for x, column in enumerate(self.state.columns):
            for y in range(HEIGHT):
                centre = (x + 0.5) * CELL, (HEIGHT - y - 0.5) * CELL
                pen.circle(centre, 0.4 * CELL, DISCS[column[y]] if y < len(column) else HOLE)
        return image

    def action_at(self, seat: int, x: int, y: int) -> int:
        """What a click on the picture does."""
        return x // CELL
