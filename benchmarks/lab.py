"""Batches and tree search, beside pgx and OpenSpiel (requirements/peers/lab.txt).

With arguments, only those parts: `benchmarks/lab.py batches own_games pgx search threads`.
"""

import copy
import os
import sys
import tempfile
import time
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from harness import SHARED, heading, seconds_per_call, show

import tickboard
from tickboard import lab

BOXOBAN = SHARED / "sokoban" / "data" / "sokoban" / "boxoban_unfiltered_test_000.txt"
EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
OWN_GAMES = "connect_four.py:ConnectFour", "pig.py:Pig", "leduc.py:Leduc"
SIZE = 1024
# Enough steps for whole games; for the beach, see `start`.
STEPS = {"othello": 180, "sokoban": 240, "beach": 60, "cards": 200}
BEACH_WARM_UP_TICKS = 900


def options(name):
    if name != "sokoban":
        return {}
    return {"max_steps": 120} | ({"file": BOXOBAN} if BOXOBAN.exists() else {})


def random_actions(masks, rng):
    """Uniform among the legal ones."""
    flat = masks.reshape(-1, masks.shape[-1])
    counts = np.count_nonzero(flat, axis=1)
    chosen = np.flatnonzero(flat)[counts.cumsum() - counts + rng.integers(counts)]
    return (chosen % flat.shape[1]).reshape(masks.shape[:-1])


def start(name, size, threads):
    """Beaches start empty, which is quick; so they are measured half a minute into the round."""
    batch = lab.Batch(name, size, threads=threads, **options(name))
    if name == "beach":
        ahead = lab.Batch(name, size, ticks_per_step=BEACH_WARM_UP_TICKS)
        ahead.step(np.full(ahead.to_act.shape, -1))
        for row, game in enumerate(ahead):
            batch[row] = game
    return batch


def rates(name, size, steps, threads=(1,)):
    """Steps a second in random play, for each number of threads, and the bytes of a batch.

    The actions are chosen beforehand. The best of three runs counts.
    """
    first, rng, actions = start(name, size, 1), np.random.default_rng(0), []
    ahead = copy.copy(first)
    for _ in range(steps):
        actions.append(random_actions(ahead.legal_mask, rng))
        ahead.step(actions[-1])
    starts = [first if count == 1 else start(name, size, count) for count in threads]
    runs = [[seconds(copy.copy(batch), actions) for batch in starts] for _ in range(3)]
    return size * steps / np.min(runs, axis=0), first.nbytes


def seconds(batch, actions):
    began = time.perf_counter()
    for each in actions:
        batch.step(each)
    return time.perf_counter() - began


def batches():
    heading("Batches: steps a second on one thread, with observations and masks")
    if not BOXOBAN.exists():
        print("  Boxoban is absent, so Sokoban plays the starter pack.")
    for name, steps in STEPS.items():
        for size in (SIZE, 10 * SIZE):
            (rate,), memory = rates(name, size, steps)
            note = f"{size / rate * 1e3:.3f} ms a step, {memory / 1e6:.1f} MB"
            show(f"{name}, {size:,} games", f"{rate:,.0f}", note)


def threads():
    heading("Batches on two threads, against one")
    for name, size in (("othello", 65536), ("sokoban", 65536), ("beach", 4096), ("cards", 4096)):
        (one, two), _ = rates(name, size, STEPS[name] // 3, threads=(1, 2))
        show(f"{name}, {size:,} games", f"{two / one:.2f}x", f"{two:,.0f} against {one:,.0f}")


def pgx():
    heading("Othello steps a second on one core, beside pgx")
    if not find_spec("pgx"):
        print("  pgx is not installed.")
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])  # XLA would take every core
    import jax
    import pgx

    env, rng, steps = pgx.make("othello"), np.random.default_rng(0), 58
    step = jax.jit(jax.vmap(env.step))
    for size in (SIZE, 10 * SIZE):
        state = first = jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.PRNGKey(0), size))
        actions = []
        for _ in range(steps):
            actions.append(jax.numpy.array(random_actions(np.array(state.legal_action_mask), rng)))
            state = step(state, actions[-1])

        def replay(state=first, actions=actions):
            for each in actions:
                state = step(state, each)
            jax.block_until_ready(state)

        theirs = size * steps / seconds_per_call(replay, repeat=3)
        memory = sum(array.nbytes for array in jax.tree.leaves(state))
        (ours,), _ = rates("othello", size, STEPS["othello"])
        show(f"pgx {pgx.__version__}, {size:,} games", f"{theirs:,.0f}", f"{memory / 1e6:.1f} MB")
        show(f"Tickboard, {size:,} games", f"{ours:,.0f}", f"{ours / theirs:.1f}x")
    os.sched_setaffinity(0, cores)


def own_games():
    heading("Your own game in a batch: steps a second, with observations and masks")
    for name in OWN_GAMES:
        game = tickboard.new(f"{EXAMPLES}/{name}")
        (compiled,), _ = rates(game, SIZE, 60)
        plain, bare = np.max([in_python(without_keyword(name)) for _ in range(3)], axis=0)
        show(game.info.name, f"{compiled:,.0f}")
        show("  interpreted", f"{plain:,.0f}", f"{bare / plain:.1f}x the time of a bare loop")


@cache
def without_keyword(name):
    file, _, game = name.partition(":")
    with tempfile.TemporaryDirectory() as folder:
        source = (EXAMPLES / file).read_text().replace(", compiled=True", "")
        (path := Path(folder, f"plain_{file}")).write_text(source)
        return tickboard.new(f"{path}:{game}")


def in_python(game):
    return rates(game, 256, 60)[0][0], bare_rate(game)


def bare_rate(first):
    """Of the game's own methods alone: who acts, the legal actions, and the step."""
    rng, games = np.random.default_rng(0), []
    for seed in range(20):
        game, turns = first.restarted(seed), []
        while (acting := game.to_act()) and len(turns) < 60:
            turns.append([None] * game.seats)
            turns[-1][acting[0]] = int(rng.choice(game.legal_actions(acting[0])))
            game.tick(turns[-1])
        games.append(turns)

    def play():
        for seed, turns in enumerate(games):
            game = first.restarted(seed)
            for actions in turns:
                game.legal_actions(game.to_act()[0])
                game.step(actions)

    return sum(map(len, games)) / seconds_per_call(play, repeat=2)


def search():
    heading("Tree search: simulations a second from the opening, with random rollouts")
    ours = {}
    for name, count in (("othello", 2000), ("othello", 20_000), ("cards", 2000)):
        work = partial(lab.MCTS(count).search, tickboard.new(name))
        ours[name, count] = count / seconds_per_call(work, repeat=5)
        show(f"{name}, {count:,} simulations", f"{ours[name, count]:,.0f}")
    if not find_spec("pyspiel"):
        print("  OpenSpiel is not installed.")
        return
    import pyspiel

    game, rollouts = pyspiel.load_game("othello"), pyspiel.RandomRolloutEvaluator(1, 0)
    bot = pyspiel.MCTSBot(game, rollouts, 2.0, 2000, 1000, False, 0, False)
    theirs = 2000 / seconds_per_call(lambda: bot.step(game.new_initial_state()), repeat=3)
    note = f"we are {ours['othello', 2000] / theirs:.0f}x"
    show("OpenSpiel's C++ MCTS bot, 2,000 simulations", f"{theirs:,.0f}", note)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (batches, own_games, threads, search, pgx)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
