"""2048: slide the tiles, so that equal ones merge, until one reaches 2048 or none can move.

tickboard run examples/twenty48.py:Twenty48 --bots mcts
"""

from dataclasses import dataclass
from typing import Annotated

import tickboard
from tickboard import Most

SIZE = 4
NAMES = "up", "right", "down", "left"
ROWS = [[y * SIZE + x for x in range(SIZE)] for y in range(SIZE)]
COLUMNS = [[y * SIZE + x for y in range(SIZE)] for x in range(SIZE)]
# For each action, the lines of cells, each from the wall that the tiles slide to.
LINES = [COLUMNS, [row[::-1] for row in ROWS], [column[::-1] for column in COLUMNS], ROWS]


@dataclass
class Tray:
    cells: Annotated[list[int], Most(SIZE * SIZE)]
    score: int = 0


def slid(tiles: list[int]) -> tuple[list[int], int]:
    """A line after a slide toward its start, and the points that its merges score."""
    waiting, line, points = [tile for tile in tiles if tile], [], 0
    while waiting:
        tile = waiting.pop(0)
        if waiting and waiting[0] == tile:
            tile += waiting.pop(0)
            points += tile
        line.append(tile)
    return line + [0] * (SIZE - len(line)), points


class Twenty48(tickboard.PlainGame[Tray], compiled=True):
    info = tickboard.GameInfo("2048", "Slide and merge", num_actions=4)
    seat_range = (1, 1)

    def start(self) -> Tray:
        tray = Tray([0] * (SIZE * SIZE))
        self.add_tile(tray)
        self.add_tile(tray)
        return tray

    def add_tile(self, tray: Tray) -> None:
        cell = self.rng.choice([cell for cell, tile in enumerate(tray.cells) if not tile])
        tray.cells[cell] = 4 if self.rng.below(10) == 0 else 2

    def step(self, actions: list[int | None]) -> None:
        tray = self.state
        for line in LINES[actions[0]]:
            tiles, points = slid([tray.cells[cell] for cell in line])
            tray.score += points
            for cell, tile in zip(line, tiles, strict=True):
                tray.cells[cell] = tile
        self.add_tile(tray)

    def can_slide(self, action: int) -> bool:
        cells = self.state.cells
        return any(
            cells[line[i]] and cells[line[i - 1]] in (0, cells[line[i]])
            for line in LINES[action]
            for i in range(1, SIZE)
        )

    def to_act(self) -> list[int]:
        return [0] if 2048 not in self.state.cells and any(map(self.can_slide, range(4))) else []

    def legal_actions(self, seat: int) -> list[int]:
        return [action for action in range(4) if self.can_slide(action)] if self.to_act() else []

    def scores(self) -> list[int]:
        return [self.state.score]

    def action_name(self, action: int) -> str:
        return NAMES[action]
