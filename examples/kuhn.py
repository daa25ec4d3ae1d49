"""Kuhn poker: three cards, one each, an ante of 1 and one bet of 1.

tickboard match examples/kuhn.py:Kuhn --bots mcts,random
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

import tickboard
from tickboard import Most

PASS, BET = 0, 1


@dataclass
class Hand:
    cards: Annotated[list[int], Most(3)]
    """Seat 0's, seat 1's, and the one that is left."""
    moves: Annotated[list[int], Most(3)]


class Kuhn(tickboard.PlainGame[Hand], compiled=True):
    info = tickboard.GameInfo("kuhn", "Kuhn poker", num_actions=2, hidden_information=True)

    def start(self) -> Hand:
        cards = [0, 1, 2]
        self.rng.shuffle(cards)
        return Hand(cards, [])

    def step(self, actions: list[int | None]) -> None:
        moves = self.state.moves
        moves.append(actions[len(moves) % 2])

    def to_act(self) -> list[int]:
        moves = self.state.moves
        return [len(moves) % 2] if len(moves) < 2 or moves == [PASS, BET] else []

    def legal_actions(self, seat: int) -> list[int]:
        return [PASS, BET] if seat in self.to_act() else []

    def scores(self) -> list[int]:
        cards, moves = self.state.cards, self.state.moves
        if self.to_act():
            return [0, 0]
        if moves[-2:] == [BET, PASS]:
            winner, stake = len(moves) % 2, 1
        else:
            winner, stake = int(cards[1] > cards[0]), 2 if BET in moves else 1
        return [stake, -stake] if winner == 0 else [-stake, stake]

    def view(self, seat: int | None = None) -> dict:
        card = None if seat is None else self.state.cards[seat]
        return {"card": card, "moves": list(self.state.moves)}

    def observation(self, seat: int) -> np.ndarray:
        seen = np.zeros(9, np.float32)
        seen[self.state.cards[seat]] = 1
        for turn, move in enumerate(self.state.moves):
            seen[3 + 2 * turn + move] = 1
        return seen

    def redeal(self, seat: int) -> None:
        cards = self.state.cards
        unseen = sorted(card for card in cards if card != cards[seat])
        self.rng.shuffle(unseen)
        cards[1 - seat], cards[2] = unseen

    def action_name(self, action: int) -> str:
        return ("pass", "bet")[action]
