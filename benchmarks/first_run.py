"""The wait on a first run, and what a wheel's code costs in speed. Run `make wheel` first.

With arguments, only those parts: `benchmarks/first_run.py source commands speed`.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import partial

from harness import ROOT, heading, seconds_per_call, show

import tickboard
from tickboard.core import processor

COMMANDS = (
    "demo",
    "beach generate --posts 2 -o puzzle.txt",
    "beach solve puzzle.txt",
    "sokoban generate -o level.sok",
    "sokoban solve level.sok",
    "othello analyse f5d6c3d3c4f4f6f3e6e7 --depth 4",
    "cards balance mage warrior --games 100",
    "match othello --bots mcts,random --games 2",
    "run sand --ticks 1",
)


@contextmanager
def empty_cache(settings):
    with tempfile.TemporaryDirectory() as cache:
        yield {**os.environ, **settings, "TICKBOARD_CACHE_DIR": cache}


@contextmanager
def wheel():
    """The settings with which a child process imports the wheel in dist/."""
    (path,) = ROOT.glob("dist/tickboard-*.whl")
    with tempfile.TemporaryDirectory() as folder:
        install = "pip", "install", "--no-deps", "--target", folder, path
        subprocess.run([sys.executable, "-m", *install], check=True, capture_output=True)
        yield {"PYTHONPATH": folder}


def seconds(command, env, folder=None):
    began, words = time.perf_counter(), [sys.executable, "-m", "tickboard", *command.split()]
    subprocess.run(words, env=env, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - began


def show_first_and_second(command, settings, folder=None):
    with empty_cache(settings) as env:
        first, second = seconds(command, env, folder), seconds(command, env, folder)
    show(command[:45], f"{first:.2f} s, {second:.2f} s", f"{first / second:.2f}x")


def source():
    heading("From source: the first run and the second")
    show_first_and_second("demo", {})
    show("--help", f"{min(seconds('--help', os.environ) for _ in range(5)):.2f} s")


def commands():
    heading("From the wheel, each with an empty cache: the first run and the second")
    with wheel() as settings, tempfile.TemporaryDirectory() as folder:
        for command in COMMANDS:
            show_first_and_second(command, settings, folder)


def workloads():
    from tickboard import cards, lab, othello, sokoban

    def steps(batch):
        batch.step(batch.legal_mask.argmax(axis=-1))

    beach, level = tickboard.new("beach"), sokoban.generate(width=14, height=12, boxes=8)
    return {
        "a beach round with bots": lambda: tickboard.run(beach.restarted(0), "normal"),
        "Life on 1024 x 1024": tickboard.new("life", width=1024, height=1024, threads=1).tick,
        "Othello, perft 10": partial(othello.perft, 10),
        "Othello, a game at level 7": lambda: tickboard.run(tickboard.new("othello"), "level7"),
        "Othello, a batch step": partial(steps, lab.Batch("othello")),
        "Othello, tree search": partial(lab.MCTS(2000).search, tickboard.new("othello")),
        "Sokoban, the solver": partial(sokoban.solve, level, node_limit=20_000, optimal=True),
        "cards, random games": partial(cards.balance, "mage", "warrior", 500, bots="random"),
    }


def time_workloads():
    """In a child: answer each line with the seconds that the workload of that name takes."""
    print(json.dumps(list(works := workloads())), flush=True)
    for line in sys.stdin:
        print(seconds_per_call(works[line.strip()], repeat=1), flush=True)


def speed(turns=5):
    """The two take turns, so that both meet the same noise."""
    heading("The wheel's time over that of code compiled for this very processor")
    start = partial(
        subprocess.Popen,
        [sys.executable, __file__, time_workloads.__name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )

    def ask(child, name):
        print(name, file=child.stdin, flush=True)
        return float(child.stdout.readline())

    with (
        wheel() as settings,
        empty_cache(settings) as env,
        start(env=env) as shipped,
        start(env={**os.environ, **processor.choosing(processor.NATIVE)}) as native,
    ):
        names, _ = (json.loads(child.stdout.readline()) for child in (shipped, native))
        for name in names:
            pairs = [(ask(shipped, name), ask(native, name)) for _ in range(turns)]
            ours, own = map(min, zip(*pairs, strict=True))
            show(name, f"{ours / own:.2f}", f"{ours * 1e3:.3f} ms, {own * 1e3:.3f} ms")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (source, commands, speed, time_workloads)}
    for chosen in sys.argv[1:] or ["source", "commands", "speed"]:
        parts[chosen]()
