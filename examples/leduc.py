"""Leduc poker: two suits of three ranks, one card each, and a shared one before a second round.

tickboard match examples/leduc.py:Leduc --bots mcts,random
tickboard serve examples/leduc.py:Leduc
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from PIL import Image, ImageDraw

import tickboard
from tickboard import Most

FOLD, CALL, RAISE = 0, 1, 2
CARDS, SHARED = 6, 2
RAISES = 2, 4
Round = Annotated[list[int], Most(4)]


@dataclass
class Hand:
    cards: Annotated[list[int], Most(3)]
    """Seat 0's, seat 1's, and then the shared one. A card's rank is its number // 2."""
    rounds: Annotated[list[Round], Most(2)]
    stakes: Annotated[list[int], Most(2)]
    winner: int | None = None
    is_over: bool = False


class Leduc(tickboard.PlainGame[Hand], compiled=True):
    info = tickboard.GameInfo("leduc", "Leduc poker", num_actions=3, hidden_information=True)

    def start(self) -> Hand:
        first = self.draw([])
        return Hand([first, self.draw([first])], rounds=[[]], stakes=[1, 1])

    def draw(self, taken: list[int]) -> int:
        return self.rng.choice([card for card in range(CARDS) if card not in taken])

    def step(self, actions: list[int | None]) -> None:
        hand, (seat,) = self.state, self.to_act()
        moves = hand.rounds[-1]
        moves.append(actions[seat])
        if moves[-1] == FOLD:
            hand.winner, hand.is_over = 1 - seat, True
            return
        hand.stakes[seat] = max(hand.stakes)
        if moves[-1] == RAISE:
            hand.stakes[seat] += RAISES[len(hand.rounds) - 1]
        elif len(moves) > 1 and len(hand.rounds) == 1:
            hand.cards.append(self.draw(hand.cards))
            hand.rounds.append([])
        elif len(moves) > 1:
            first, second = self.strength(0), self.strength(1)
            hand.winner, hand.is_over = None if first == second else int(second > first), True

    def strength(self, seat: int) -> tuple[bool, int]:
        """A pair beats any other hand; then the higher rank wins."""
        rank = self.state.cards[seat] // 2
        return rank == self.state.cards[SHARED] // 2, rank

    def to_act(self) -> list[int]:
        return [] if self.state.is_over else [len(self.state.rounds[-1]) % 2]

    def legal_actions(self, seat: int) -> list[int]:
        if seat not in self.to_act():
            return []
        raises = self.state.rounds[-1].count(RAISE)
        return [FOLD] * (raises > 0) + [CALL] + [RAISE] * (raises < 2)

    def scores(self) -> list[int]:
        winner = self.state.winner
        if winner is None:
            return [0, 0]
        won = self.state.stakes[1 - winner]
        return [won if seat == winner else -won for seat in range(2)]

    def view(self, seat: int | None = None) -> dict:
        hand = self.state
        return {
            "card": None if seat is None else hand.cards[seat],
            "shared": hand.cards[SHARED:],
            "rounds": [list(moves) for moves in hand.rounds],
            "stakes": list(hand.stakes),
        }

    def observation(self, seat: int) -> np.ndarray:
        hand, cards, moves = self.state, np.zeros((2, CARDS)), np.zeros((2, 4, 3))
        cards[0, hand.cards[seat]] = 1
        for card in hand.cards[SHARED:]:
            cards[1, card] = 1
        for number, played in enumerate(hand.rounds):
            for turn, move in enumerate(played):
                moves[number, turn, move] = 1
        return np.concatenate([cards.ravel(), moves.ravel()]).astype(np.float32)

    def redeal(self, seat: int) -> None:
        cards = self.state.cards
        cards[1 - seat] = self.draw([cards[seat], *cards[SHARED:]])

    def action_name(self, action: int) -> str:
        return ("fold", "call", "raise")[action]

    def picture(self, seat: int | None = None) -> Image.Image:
        """A seat sees its own card, and the other only at a showdown."""
        hand, image = self.state, Image.new("RGB", (900, 760), "#166650")
        pen, near = ImageDraw.Draw(image), seat or 0
        is_showdown = hand.is_over and hand.rounds[-1][-1] != FOLD
        played = [[self.action_name(move) for move in moves] for moves in hand.rounds]
        for row, place in enumerate([1 - near, SHARED, near]):
            is_seen = place < len(hand.cards) and (place in (seat, SHARED) or is_showdown)
            face, y = "JQK"[hand.cards[place] // 2] if is_seen else "?", 130 + 250 * row
            pen.rounded_rectangle(
                (90, y - 105, 240, y + 105), 16, "ivory" if is_seen else "#0c4435"
            )
            pen.text((165, y), face, "black" if is_seen else "white", anchor="mm", font_size=100)
            if place == SHARED:
                words = f"Shared card. Pot: {sum(hand.stakes)}"
            else:
                moves = " / ".join(", ".join(names[place::2]) for names in played).strip(" /")
                who = "You" if place == seat else f"Seat {place + 1}"
                words = f"{who}: {hand.stakes[place]} in\n{moves}"
            pen.text((280, y), words, "white", anchor="lm", font_size=40)
        return image
