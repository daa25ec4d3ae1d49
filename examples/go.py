"""Go on 9 x 9, with captures, ko and area scoring. Two passes in a row end the game.

tickboard run examples/go.py:Go --bots mcts,random
"""

from dataclasses import dataclass
from typing import Annotated

import tickboard
from tickboard import Most

SIZE = 9
POINTS = PASS = SIZE * SIZE
LONGEST_GAME = 2 * POINTS
BLACK, WHITE, EMPTY = 0, 1, 2
NEIGHBOURS = [
    [
        (y + dy) * SIZE + x + dx
        for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1))
        if 0 <= x + dx < SIZE and 0 <= y + dy < SIZE
    ]
    for y in range(SIZE)
    for x in range(SIZE)
]


@dataclass
class Goban:
    board: Annotated[list[int], Most(POINTS)]
    liberties: Annotated[list[int], Most(POINTS)]
    """For each stone, how many liberties its group has."""
    komi: float
    turn: int = BLACK
    passes: int = 0
    ko: int | None = None
    """The point that may not be taken back at once."""


class Go(tickboard.PlainGame[Goban], compiled=True):
    info = tickboard.GameInfo("go", "Go on 9 x 9", num_actions=POINTS + 1)

    def start(self, komi: float = 7.5) -> Goban:
        return Goban([EMPTY] * POINTS, [0] * POINTS, komi)

    def region(self, point: int) -> tuple[list[int], list[int]]:
        """The points of one colour that are joined to this one, and those around them."""
        board, inside, around = self.state.board, [point], []
        seen = [False] * POINTS
        seen[point] = True
        for each in inside:
            for near in NEIGHBOURS[each]:
                if not seen[near]:
                    seen[near] = True
                    (inside if board[near] == board[point] else around).append(near)
        return inside, around

    def count_liberties(self, point: int) -> None:
        stones, around = self.region(point)
        count = sum(self.state.board[near] == EMPTY for near in around)
        for stone in stones:
            self.state.liberties[stone] = count

    def capture(self, point: int) -> list[int]:
        stones, around = self.region(point)
        for stone in stones:
            self.state.board[stone], self.state.liberties[stone] = EMPTY, 0
        for near in around:
            self.count_liberties(near)
        return stones

    def place(self, point: int) -> None:
        go, enemy, captured = self.state, 1 - self.state.turn, []
        in_an_eye = all(go.board[near] == enemy for near in NEIGHBOURS[point])
        go.board[point] = go.turn
        for near in NEIGHBOURS[point]:
            if go.board[near] == enemy:
                self.count_liberties(near)
                if go.liberties[near] == 0:
                    captured += self.capture(near)
        self.count_liberties(point)
        if in_an_eye and len(captured) == 1:
            go.ko = captured[0]

    def step(self, actions: list[int | None]) -> None:
        go = self.state
        action, go.ko = actions[go.turn], None
        go.passes = go.passes + 1 if action == PASS else 0
        if action != PASS:
            self.place(action)
        go.turn = 1 - go.turn

    def can_breathe(self, point: int) -> bool:
        """Whether a stone there would have a liberty, once it has made its captures."""
        go = self.state
        for near in NEIGHBOURS[point]:
            is_own, in_atari = go.board[near] == go.turn, go.liberties[near] == 1
            if go.board[near] == EMPTY or is_own != in_atari:
                return True
        return False

    def to_act(self) -> list[int]:
        return [self.state.turn] if self.state.passes < 2 and self.ticks < LONGEST_GAME else []

    def legal_actions(self, seat: int) -> list[int]:
        if seat not in self.to_act():
            return []
        go = self.state
        empty = (point for point, colour in enumerate(go.board) if colour == EMPTY)
        return [*(point for point in empty if point != go.ko and self.can_breathe(point)), PASS]

    def scores(self) -> list[float]:
        """Nothing until the end; then each side's stones, and the empty regions that it rings."""
        if self.to_act():
            return [0.0, 0.0]
        board = self.state.board
        owners = list(board)
        for point in range(POINTS):
            if owners[point] == EMPTY:
                points, around = self.region(point)
                colours = {board[near] for near in around}
                for each in points:
                    owners[each] = board[around[0]] if len(colours) == 1 else -1
        lead = owners.count(BLACK) - owners.count(WHITE) - self.state.komi
        return [lead, -lead]

    def action_name(self, action: int) -> str:
        return "pass" if action == PASS else f"{'abcdefghj'[action % SIZE]}{action // SIZE + 1}"
