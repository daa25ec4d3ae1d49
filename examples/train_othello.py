"""Teach a small network Othello, in NumPy alone: python examples/train_othello.py

The network gives every move a probability. After each round of games against random play, its moves
in the games it won are made likelier, and the others less so (REINFORCE, with Adam).
"""

import os
import sys
import time

# The matrices are small: on a busy machine, BLAS threads would mostly wait for each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
from numpy.typing import NDArray

import tickboard
from tickboard import lab

GAMES_A_ROUND, HIDDEN, LEARNING_RATE = 256, 64, 0.005
MOVES = np.eye(65, dtype=np.float32)

Floats = NDArray[np.float32]


class Agent:
    def __init__(self, rng: np.random.Generator) -> None:
        shapes = (3 * 8 * 8, HIDDEN), (HIDDEN, 65)
        self.weights = [0.05 * rng.standard_normal(shape, np.float32) for shape in shapes]
        self.moments = [np.zeros((2, *shape), np.float32) for shape in shapes]

    def think(self, boards: Floats, legal: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        """The hidden layer, and each move's probability."""
        hidden = np.maximum(boards @ self.weights[0], 0)
        logits = np.where(legal, hidden @ self.weights[1], np.float32(-1e9))
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return hidden, odds / odds.sum(axis=1, keepdims=True)

    def learn(self, boards: Floats, hidden: Floats, nudges: Floats) -> None:
        """`nudges` is the gradient for the logits."""
        gradients = boards.T @ (nudges @ self.weights[1].T * (hidden > 0)), hidden.T @ nudges
        for weights, gradient, moments in zip(self.weights, gradients, self.moments, strict=True):
            moments += 0.1 * (np.stack((gradient, gradient**2)) - moments)
            weights += LEARNING_RATE * moments[0] / (np.sqrt(moments[1]) + 1e-3)

    def __call__(self, game: tickboard.Game, seat: int, seed: int) -> int:
        """As a bot, it plays its likeliest move."""
        legal = MOVES[game.legal_actions(seat)].any(axis=0)
        return int(self.think(game.observation(seat).reshape(1, -1), legal)[1].argmax())


def train(rounds: int) -> Agent:
    rng = np.random.default_rng(0)
    agent, batch = Agent(rng), lab.Batch("othello", GAMES_A_ROUND, autoreset=False)
    seats = np.arange(batch.size) % 2
    for _ in range(rounds):
        batch.reset()
        steps, outcomes = [], np.zeros(batch.size, np.float32)
        while not batch.terminated.all():
            rows = np.flatnonzero(batch.to_act == seats)
            boards = batch.observations.reshape(batch.size, -1)[rows].astype(np.float32)
            chances = batch.legal_mask.astype(np.float32)
            hidden, chances[rows] = agent.think(boards, batch.legal_mask[rows])
            # This draws each move by its chance: the one whose random clock rings first.
            actions = (chances / rng.exponential(size=chances.shape)).argmax(axis=1)
            steps.append((rows, boards, hidden, MOVES[actions[rows]] - chances[rows]))
            batch.step(actions)
            outcomes += batch.rewards[np.arange(batch.size), seats]
        rows, boards, hidden, nudges = map(np.concatenate, zip(*steps, strict=True))
        agent.learn(boards, hidden, nudges * (outcomes - outcomes.mean())[rows, None])
    return agent


if __name__ == "__main__":
    began = time.perf_counter()
    agent = train(rounds=int(sys.argv[1]) if sys.argv[1:] else 200)
    print(f"Trained in {time.perf_counter() - began:.0f} s.")
    report = lab.match("othello", {"agent": agent, "random": "random"}, games=1000)
    won = next(standing for standing in report.standings if standing.bot == "agent")
    print(f"It beat the random bot in {won.win_rate:.1%} of {won.games} games.")
