"""Sokoban: reading, analysis, play and the solver.

python benchmarks/sokoban.py [files] [play] [boxoban] [microban] [xsokoban] [sasquatch]
    [--levels FIRST LAST] [--time-limit SECONDS]
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
from harness import SHARED, heading, seconds_per_call, show

from tickboard import kernel, sokoban
from tickboard.sokoban.rules.board import header
from tickboard.sokoban.rules.forward import FORWARD

DATA = SHARED / "sokoban" / "data" / "sokoban"
BOXOBAN = DATA / "boxoban_unfiltered_test_000.txt"
COLLECTIONS = {
    "boxoban": (BOXOBAN, 10),
    "microban": (DATA / "Microban_155.xsb", 30),
    "xsokoban": (DATA / "XSokoban_90.xsb", 10),
    "sasquatch": (DATA / "Sasquatch_50.xsb", 10),
}
start, tick, to_act, legal_mask, observe, *_ = FORWARD.kernels


def read_and_analyse(dead_cells=False):
    for level in sokoban.read_collection(BOXOBAN):
        analysis = level.analysis()
        analysis.playable_area(), analysis.significant_walls(), analysis.outer_area()
        analysis.corners(), analysis.boxes(), analysis.goals(), analysis.pushers()
        if dead_cells:
            analysis.dead_cells()


def peer_reads_and_analyses():
    from sokoenginepy.game import BoardGraph
    from sokoenginepy.io import Collection

    collection = Collection()
    collection.load(Path(BOXOBAN))
    for puzzle in collection.puzzles:
        BoardGraph(puzzle).mark_play_area()


def files():
    heading("Boxoban, read and analysed")
    show("areas, corners and pieces", f"{1000 / seconds_per_call(read_and_analyse):,.0f} levels/s")
    seconds = seconds_per_call(lambda: read_and_analyse(dead_cells=True), repeat=3)
    show("with dead cells too", f"{1000 / seconds:,.0f} levels/s")
    try:
        seconds = seconds_per_call(peer_reads_and_analyses, repeat=1)
    except ImportError:
        show("sokoenginepy", "not installed", "see requirements/peers/sokoban.txt")
    else:
        show("sokoenginepy, playable area only", f"{1000 / seconds:,.0f} levels/s")


@kernel
def step_all(states, tables, actions, rewards, observations, masks, seed: int):
    for row in range(len(states)):
        tick(states[row], tables, actions[row], rewards[row])
        if not to_act(states[row], tables) or header(states[row]).ticks == 120:
            start(states[row], tables, seed + row)
        observe(states[row], tables, 0, observations[row])
        legal_mask(states[row], tables, 0, masks[row])


def play(size=1024, steps=240):
    heading("Play, on Boxoban")
    game = sokoban.SokobanGame(file=BOXOBAN, allow_blocked=True)
    states = np.array([game.restarted(seed)._buffer for seed in range(size)])
    actions = np.random.default_rng(0).integers(4, size=(steps, size, 1), dtype=np.int32)
    outputs = np.zeros((size, 1), "f4"), np.zeros((size, 400), "u1"), np.zeros((size, 4), bool)

    def run():
        for step in range(steps):
            step_all(states, game._tables, actions[step], *outputs, step * size)

    rate = size * steps / seconds_per_call(run)
    show("kernels: step, observation and mask", f"{rate / 1e6:.1f} M steps/s")
    names = {"game": game, "snapshot": game.snapshot()}
    for call in ("game.tick([0])", "game.clone()", "game.restore(snapshot)", "game.deadlock()"):
        show(call, f"{seconds_per_call(call, 3, names) * 1e6:.2f} us")


def solve_collection(name, levels, time_limit):
    path, usual_limit = COLLECTIONS[name]
    limit = time_limit or usual_limit
    heading(f"Solving {path.name}, {limit:g} s a level, one thread")
    sokoban.solve(sokoban.starter_pack()[0])  # load the kernels
    began = time.perf_counter()
    chosen = sokoban.read_collection(path)[levels[0] - 1 : levels[1]]
    found = {level.number: sokoban.solve(level, time_limit=limit) for level in chosen}
    total = time.perf_counter() - began
    for within in sorted({min(1, limit), min(2, limit), limit}):
        solved = sum(bool(each) and each.seconds <= within for each in found.values())
        show(f"solved within {within:g} s", f"{solved} of {len(found)}")
    show("slowest solved", f"{max((s.seconds for s in found.values() if s), default=0):.2f} s")
    show("all together", f"{total:.2f} s")
    show("not solved", " ".join(str(n) for n, each in found.items() if not each) or "none")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*", default=["files", "play", "boxoban", "microban"])
    parser.add_argument("--levels", nargs=2, type=int, default=[1, None])
    parser.add_argument("--time-limit", type=float)
    args = parser.parse_args()
    if not DATA.is_dir():
        sys.exit(f"this benchmark needs the level files in {DATA}")
    for part in args.parts:
        if part in COLLECTIONS:
            solve_collection(part, args.levels, args.time_limit)
        else:
            {"files": files, "play": play}[part]()
