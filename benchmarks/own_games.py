"""The examples with `compiled=True`, beside pgx, OpenSpiel and C (requirements/peers/lab.txt).

Arguments choose the parts: `benchmarks/own_games.py batches search rollouts calls first_step`.
"""

import ctypes
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from harness import heading, seconds_per_call, show
from lab import SIZE, random_actions, rates

import tickboard
from tickboard import lab

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parent / "examples"
TIC_TAC_TOE = f"{EXAMPLES}/tic_tac_toe.py:TicTacToe"
CONNECT_FOUR = f"{EXAMPLES}/connect_four.py:ConnectFour"
GO = f"{EXAMPLES}/go.py:Go"
GAMES = 200_000


def batches():
    heading("Batches: steps a second on one core, with observations and masks")
    for spec, name in (TIC_TAC_TOE, "tic_tac_toe"), (CONNECT_FOUR, "connect_four"):
        for size in (SIZE, 10 * SIZE):
            (ours,), _ = rates(tickboard.new(spec), size, 60)
            theirs = pgx_rate(name, size) if find_spec("pgx") else None
            note = f"{ours / theirs:.1f}x pgx's {theirs:,.0f}" if theirs else "pgx is not installed"
            show(f"{name}, {size:,} games", f"{ours:,.0f}", note)


def pgx_rate(name, size, steps=20):
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])  # XLA would take every core
    import jax
    import pgx

    env, rng, actions = pgx.make(name), np.random.default_rng(0), []
    step = jax.jit(jax.vmap(env.step))
    state = first = jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.PRNGKey(0), size))
    for _ in range(steps):
        actions.append(jax.numpy.array(random_actions(np.array(state.legal_action_mask), rng)))
        state = step(state, actions[-1])

    def replay(state=first):
        for each in actions:
            state = step(state, each)
        jax.block_until_ready(state)

    rate = size * steps / seconds_per_call(replay, repeat=3)
    os.sched_setaffinity(0, cores)
    return rate


def search():
    heading("Tree search: simulations a second from the opening, with random rollouts")
    for spec, name, count in (
        (TIC_TAC_TOE, "tic_tac_toe", 10_000),
        (CONNECT_FOUR, "connect_four", 10_000),
        (GO, "go(board_size=9)", 2000),
    ):
        work = partial(lab.MCTS(count).search, tickboard.new(spec))
        ours, note = count / seconds_per_call(work, repeat=5), "OpenSpiel is not installed"
        if find_spec("pyspiel"):
            import pyspiel

            game, rollouts = pyspiel.load_game(name), pyspiel.RandomRolloutEvaluator(1, 0)
            bot = pyspiel.MCTSBot(game, rollouts, 2.0, count, 1000, False, 0, False)
            theirs = count / seconds_per_call(partial(bot.step, game.new_initial_state()), repeat=3)
            note = f"{ours / theirs:.1f}x OpenSpiel's C++ bot's {theirs:,.0f}"
        show(f"{name}, {count:,} simulations", f"{ours:,.0f}", note)


def rollouts():
    """Both sides are called from the same loop in C, and pick their moves with the same bits."""
    heading("Connect Four: random games a second, beside the same algorithm in C")
    with tempfile.TemporaryDirectory() as folder:
        built = Path(folder, "peer.so")
        flags = ["-O3", "-march=native", "-shared", "-fPIC"]
        subprocess.run(["cc", *flags, HERE / "connect_four.c", "-o", built], check=True)
        peer = ctypes.CDLL(str(built))
    game = tickboard.new(CONNECT_FOUR)
    machine = game._machine()
    tables, buffer = machine.new_tables(), machine.buffer_of(game)
    addresses = machine.addresses["start"], machine.addresses["playout"]
    given = [*map(ctypes.c_void_p, (*addresses, tables.ctypes.data, buffer.ctypes.data))]
    in_c, ours = partial(peer.play_in_c, GAMES), partial(peer.play_compiled, GAMES, *given)
    assert in_c() == ours(), "they played different games"
    theirs, ours = (GAMES / seconds_per_call(work, repeat=5) for work in (in_c, ours))
    show("compiled Python", f"{ours:,.0f}", f"{theirs / ours:.2f}x the time of C's {theirs:,.0f}")
    rate = 1 / seconds_per_call(lambda: tickboard.run(game.restarted(0)))
    show("one `restarted` and `run` from Python each", f"{rate:,.0f}")


def calls():
    heading("Calls from Python, in microseconds: compiled, and interpreted")
    for spec in (CONNECT_FOUR, GO):
        compiled = tickboard.new(spec)
        tickboard.run(compiled, ticks=10)
        for call in (
            "restore(start); game.tick(actions)",
            "legal_actions(0)",
            "state_hash()",
            "clone()",
        ):
            times = []
            for game in compiled.clone(), compiled._interpreted():
                names = {
                    "game": game,
                    "start": game.snapshot(),
                    "actions": game.legal_actions(0)[:1],
                }
                times.append(seconds_per_call(f"game.{call}", repeat=3, names=names) * 1e6)
            show(f"{game.info.name}: {call}"[:45], f"{times[0]:.1f}", f"{times[1]:.1f}")


def first_step():
    heading("Seconds from saving a new game to its first batch step, in a new process")
    source = (EXAMPLES / "connect_four.py").read_text()
    step = "\nfrom tickboard import lab\nlab.Batch(ConnectFour, 1024).step([0] * 1024)\n"
    times = []
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(5):
            new = source.replace(
                "discs: int = 0", f"discs: int = 0\n    n{time.time_ns()}: int = 0"
            )
            (script := Path(folder, "game.py")).write_text(new + step)
            began = time.perf_counter()
            subprocess.run([sys.executable, script], check=True)
            times.append(time.perf_counter() - began)
    show("Connect Four, the median of five", f"{sorted(times)[2]:.2f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (search, rollouts, calls, first_step, batches)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
