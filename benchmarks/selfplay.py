"""Search over many games and CFR, beside mctx on pgx and OpenSpiel (requirements/peers/lab.txt).

With arguments, only those parts: `benchmarks/selfplay.py search agreement cfr rows batch_size`.
"""

import copy
import os
import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from harness import heading, seconds_per_call, show

import tickboard
from tickboard import lab

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
GAMES, SIMULATIONS, OPENING = 256, 64, 20


def positions():
    """Games after a random opening, and its actions."""
    batch, rng, actions = lab.Batch("othello", GAMES), np.random.default_rng(0), []
    for _ in range(OPENING):
        actions.append((rng.random(batch.legal_mask.shape) * batch.legal_mask).argmax(1))
        batch.step(actions[-1])
    return batch, actions


def their_search(policy, evaluate, actions, **settings):
    """A function that runs mctx from the same positions. `evaluate` gives logits and values."""
    import jax
    import jax.numpy as jnp
    import mctx
    import pgx

    env, key = pgx.make("othello"), jax.random.PRNGKey(0)
    step = jax.jit(jax.vmap(env.step))
    state = jax.jit(jax.vmap(env.init))(jax.random.split(key, GAMES))
    for each in actions:
        state = step(state, each)

    def judged(state):
        logits, values = evaluate(state.observation)
        return jnp.where(state.legal_action_mask, logits, -1e9), values

    def recurrent(_, key, action, state):
        after = step(state, action)
        logits, values = judged(after)
        rewards = after.rewards[jnp.arange(GAMES), state.current_player]
        discounts = jnp.where(after.terminated, 0.0, -1.0)
        values = jnp.where(after.terminated, 0.0, values)
        return mctx.RecurrentFnOutput(
            reward=rewards, discount=discounts, prior_logits=logits, value=values
        ), after

    @jax.jit
    def run(state):
        logits, values = judged(state)
        root = mctx.RootFnOutput(prior_logits=logits, value=values, embedding=state)
        invalid = ~state.legal_action_mask
        found = getattr(mctx, policy)(None, key, root, recurrent, SIMULATIONS, invalid, **settings)
        return found.action, found.action_weights, found.search_tree.summary().visit_counts

    return lambda: jax.block_until_ready(run(state))


def search():
    heading(
        f"search_batch on {GAMES} Othello games at {SIMULATIONS} simulations: simulations a second"
    )
    batch, actions = positions()
    answer = np.ones((GAMES, 65), np.float32), np.zeros(GAMES, np.float32)
    for name, policy, settings in (
        ("PUCT with noise", "muzero_policy", {"dirichlet_fraction": 0.25}),
        ("Gumbel", "gumbel_muzero_policy", {"gumbel": True}),
    ):
        mcts = lab.MCTS(SIMULATIONS, evaluate=lambda *_: answer, **settings)
        ours = GAMES * SIMULATIONS / seconds_per_call(partial(mcts.search_batch, batch), repeat=5)
        show(name, f"{ours:,.0f}")
        if find_spec("mctx"):
            run = their_search(policy, lambda _: (answer[0], answer[1]), actions)
            theirs = GAMES * SIMULATIONS / seconds_per_call(run, repeat=3)
            show(f"mctx's {policy} on pgx", f"{theirs:,.0f}", f"we are {ours / theirs:.1f}x")


def agreement():
    heading("Gumbel search without noise against mctx's, with the same small network")
    if not find_spec("mctx"):
        print("  mctx is not installed.")
        return
    import jax.numpy as jnp

    (batch, actions), rng = positions(), np.random.default_rng(0)
    weights = rng.normal(0, 0.15, (128, 66)).astype(np.float32)

    def network(planes):
        out = planes.reshape(GAMES, -1).astype(np.float32) @ weights
        return out[:, :65], jnp.tanh(out[:, 65])

    def evaluate(observations, masks):
        logits, values = network(observations[:, 1:].transpose(0, 2, 3, 1))
        return jnp.exp(logits), values

    ours = lab.MCTS(SIMULATIONS, evaluate=evaluate, gumbel=True, temperature=0).search_batch(batch)
    chosen, policies, visits = their_search(
        "gumbel_muzero_policy", network, actions, gumbel_scale=0
    )()
    show("the same action", f"{(ours.actions == chosen).sum()} of {GAMES}")
    show("the same visits", f"{(ours.visits == visits).all(1).sum()} of {GAMES}")
    close = np.abs(ours.policies - policies).max(1) < 1e-4
    show("the same policy, within 0.0001", f"{close.sum()} of {GAMES}")


def cfr():
    heading("CFR+ on Leduc poker: iterations a second")
    make = partial(lab.CFR, f"{EXAMPLES / 'leduc.py'}:Leduc")
    show("building the tree", f"{seconds_per_call(make, repeat=2):.2f} s")
    ours = 1000 / seconds_per_call(partial(make().iterate, 1000), repeat=5)
    show("Tickboard", f"{ours:,.0f}")
    if find_spec("pyspiel"):
        import pyspiel

        peer = pyspiel.CFRPlusSolver(pyspiel.load_game("leduc_poker"))
        theirs = 1 / seconds_per_call(peer.evaluate_and_update_policy, repeat=5)
        show("OpenSpiel's C++", f"{theirs:,.0f}", f"we are {ours / theirs:.0f}x")


def rows():
    heading("Half of 4,096 Othello games from one batch to another")
    names = {"a": lab.Batch("othello", 4096), "b": lab.Batch("othello", 4096, 1)}
    names |= {"i": np.arange(0, 4096, 2), "copy": copy.copy}
    for statement in ("a[i] = b[i]", "for row in i: a[row] = b[row]", "copy(b)"):
        show(statement, f"{seconds_per_call(statement, 3, names) * 1e3:.3f} ms")


def batch_size():
    heading("Othello games won, drawn and lost against batch_size=1, by mobility and corners")

    def evaluate(observations, masks):
        corners = observations[:, :, ::7, ::7].sum(axis=(2, 3), dtype=np.float32)
        return masks, np.tanh((corners[:, 1] - corners[:, 2]) / 2 + (masks.sum(1) - 8) / 20)

    for simulations, size in ((32, 16), (32, None), (200, 16), (200, None)):
        bots = {str(b): lab.MCTS(simulations, evaluate=evaluate, batch_size=b) for b in (size, 1)}
        table = lab.match(tickboard.new("othello"), bots, 100, random_opening=6).standings
        own = next(standing for standing in table if standing.bot == str(size))
        show(
            f"{simulations} simulations, batch_size={size}", f"{own.wins}-{own.draws}-{own.losses}"
        )


if __name__ == "__main__":
    if hasattr(os, "sched_setaffinity"):  # XLA would take every core
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    parts = {part.__name__: part for part in (search, agreement, cfr, rows, batch_size)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
