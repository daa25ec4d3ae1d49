"""Tic-tac-toe: about the smallest game that there is to compile.

tickboard match examples/tic_tac_toe.py:TicTacToe --bots mcts,random
"""

from dataclasses import dataclass
from typing import Annotated

import tickboard

LINES = (0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)


@dataclass
class Board:
    cells: Annotated[list[int], tickboard.Most(9)]  # 0 is empty, 1 is X, and -1 is O
    mark: int = 1
    winner: int = 0


class TicTacToe(tickboard.PlainGame[Board], compiled=True):
    info = tickboard.GameInfo("tic-tac-toe", "Three in a row", num_actions=9)

    def start(self) -> Board:
        return Board([0] * 9)

    def to_act(self) -> list[int]:
        is_over = self.state.winner or 0 not in self.state.cells
        return [] if is_over else [0 if self.state.mark == 1 else 1]

    def legal_actions(self, seat: int) -> list[int]:
        return [i for i in range(9) if not self.state.cells[i]] if seat in self.to_act() else []

    def step(self, actions: list[int | None]) -> None:
        board = self.state
        board.cells[actions[self.to_act()[0]]] = board.mark
        if any(board.cells[a] == board.cells[b] == board.cells[c] != 0 for a, b, c in LINES):
            board.winner = board.mark
        board.mark = -board.mark

    def scores(self) -> list[int]:
        return [self.state.winner, -self.state.winner]
