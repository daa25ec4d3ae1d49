"""AlphaZero in NumPy alone, for any game whose seats take turns.

python examples/alphazero.py examples/connect_four.py:ConnectFour --minutes 5
"""

import argparse
import os
import time
from itertools import pairwise
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # for small matrices, more would only wait

import numpy as np
from PIL import Image, ImageDraw
from rich.progress import track

import tickboard
from tickboard import lab

GAMES, STEPS, SIMULATIONS, HIDDEN, MEMORY, TRUST = 256, 32, 48, (384, 64), 12, 0.2
STAGES, RIVAL = 10, "mcts-200"


class Network:
    """Two hidden layers. It gives a logit for each action, and then the mover's value."""

    def __init__(self, game: tickboard.Game, rng: np.random.Generator) -> None:
        sizes = 3 * game.observation(0).size, *HIDDEN, game.info.num_actions + 1
        self.weights = [rng.standard_normal(s, np.float32) * s[0] ** -0.5 for s in pairwise(sizes)]
        self.moments = [np.zeros((2, *each.shape), np.float32) for each in self.weights]
        self.squash = np.tanh if game.seats > 1 else np.positive  # alone, a value is a score

    def __call__(self, observations: np.ndarray, legal: np.ndarray) -> tuple:
        seen = observations.reshape(len(legal), -1).astype(np.float32)
        self.layers = [np.hstack((seen == 0, seen == 1, np.tanh(seen / 16)))]
        for weights in self.weights[:-1]:
            self.layers.append(np.maximum(self.layers[-1] @ weights, 0))
        out = self.layers[-1] @ self.weights[-1]
        logits = np.where(legal, out[:, :-1], -1e9)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True), self.squash(out[:, -1])

    def learn(self, seen: np.ndarray, policies: np.ndarray, values: np.ndarray) -> None:
        own_policies, own_values = self(seen, policies > 0)
        error = np.column_stack((own_policies - policies, own_values - values)) / len(seen)
        for depth in 2, 1, 0:  # backpropagation, with Adam's step
            layer, weights, moments = self.layers[depth], self.weights[depth], self.moments[depth]
            gradient, error = layer.T @ error, error @ weights.T * (layer > 0)
            moments[0] += 0.1 * (gradient - moments[0])
            moments[1] += 0.01 * (gradient**2 + 1e-12 - moments[1])
            weights -= 2e-3 * (moments[0] / np.sqrt(moments[1]) + 0.05 * weights)


def self_play(batch: lab.Batch, network: Network, totals: np.ndarray, seed: int) -> tuple:
    """Observations, policies and values. `totals` holds the rewards of the games under way."""
    daring = {"exploration": 2.5, "dirichlet_fraction": 0.25, "temperature": 1}
    search, steps = lab.MCTS(SIMULATIONS, evaluate=network, **daring), []
    for step in range(STEPS):
        seen, mover = batch.observations.copy(), batch.to_act[:, None] == np.arange(batch.seats)
        found = search.search_batch(batch, seed * STEPS + step)
        batch.step(found.actions)
        ended = (batch.terminated | batch.truncated)[:, None]
        totals += batch.rewards
        outcome = np.sign(totals - totals.mean(axis=1, keepdims=True)) * ended
        totals *= ~ended
        gained = outcome if batch.seats > 1 else batch.rewards.copy()
        guess = np.where(mover, 1, -1) * found.values[:, None]
        steps.append((seen, found.policies, mover, ended, gained, guess))
    future, values = guess - gained, []
    for _, _, mover, ended, gained, guess in reversed(steps):  # what came, blended with guesses
        future = (1 - TRUST) * (gained + np.where(ended, 0, future)) + TRUST * guess
        values.insert(0, future[mover].astype(np.float32))
    seen, policies = (np.concatenate([step[part] for step in steps]) for part in (0, 1))
    seen, policies = lab.augment(batch[0], seen, policies)
    return seen, policies, np.resize(values, len(seen))


def plot(elos: list[float], path: Path) -> None:
    image, reach = Image.new("RGB", (640, 400), "white"), 1.2 * max(100, *map(abs, elos))
    points = [(50 + 560 * n / STAGES, 200 - 200 * elo / reach) for n, elo in enumerate(elos, 1)]
    (draw := ImageDraw.Draw(image)).line((0, 200, 640, 200), "gray")
    draw.text((6, 204), f"{RIVAL}: Elo 0", "gray")
    draw.line(points, "blue", 2)
    for (x, y), elo in zip(points, elos, strict=True):
        draw.text((x, y - 6), f"{elo:+.0f}", "black", anchor="ms")
    image.save(path)


def train(name: str, minutes: float, folder: Path, games: int = 20) -> lab.Standing:
    """It goes on from the folder's checkpoint, if there is one."""
    began, game, rng = time.monotonic(), tickboard.new(name), np.random.default_rng(0)
    network, checkpoint = Network(game, rng), folder / f"{game.info.name}.npz"
    if checkpoint.exists():
        network.weights = list(np.load(checkpoint).values())
    batch, totals, memory, elos = lab.Batch(game, GAMES), np.zeros((GAMES, game.seats)), [], []
    bots = {"network": lab.MCTS(200, evaluate=network, exploration=2.5), RIVAL: RIVAL}
    for stage in track(range(1, STAGES + 1), "Training"):
        stop, is_due = began + 54 * minutes * stage / STAGES, True  # the last match takes the rest
        while is_due:
            memory = [*memory[1 - MEMORY :], self_play(batch, network, totals, rng.integers(2**32))]
            examples = [np.concatenate(part) for part in zip(*memory, strict=True)]
            for chosen in rng.integers(len(examples[0]), size=(4 * STEPS, GAMES)):
                network.learn(*(part[chosen] for part in examples))
            is_due = time.monotonic() < stop
        np.savez(checkpoint, *network.weights)
        report = lab.match(game, bots, games * (5 if stage == STAGES else 1), anchor=RIVAL)
        (standing,) = (each for each in report.standings if each.bot == "network")
        plot(elos := [*elos, standing.elo], checkpoint.with_suffix(".png"))
    return standing


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="It writes NAME.npz and NAME.png here.")
    parser.add_argument("game", help="a name, or FILE.py:name")
    parser.add_argument("--minutes", type=float, default=5)
    last = train(*vars(parser.parse_args()).values(), Path())
    print(f"Against {RIVAL}: {last.wins} won, {last.draws} drawn, {last.losses} lost.")
