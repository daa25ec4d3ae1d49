"""The engine beside the release's: a match at equal time, or the FFO endgames.

python benchmarks/othello_release.py match [--games 1000] [--seconds 0.05]
python benchmarks/othello_release.py ffo [--threads 2]

Each engine runs in a process of its own, with no opening book and a table of the default size.
"""

import argparse
import inspect
import json
import math
import os
import random
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager

from harness import SHARED, heading, released, show

from tickboard import othello

OPENING_PLIES, MOST_OPENING_LEAD, JUDGING_DEPTH = 8, 2, 8
PAIRS_A_LINE = 10


def serve(threads):
    """Answer each line, a position and the limits of a search, with what the engine found."""
    has_options = "book" in inspect.signature(othello.Engine).parameters
    engine = othello.Engine(**({"book": False, "threads": threads} if has_options else {}))
    for line in sys.stdin:
        position, limits = json.loads(line)
        game, began = othello.parse_position(position), time.perf_counter()
        found = engine.search(game, **limits)
        seconds = time.perf_counter() - began
        facts = {name: getattr(found, name) for name in ("move", "score", "exact", "nodes")}
        print(json.dumps({**facts, "seconds": seconds}), flush=True)


@contextmanager
def engine_process(environment, threads=1):
    command, pipe = [sys.executable, __file__, "serve", f"--threads={threads}"], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=environment) as child:

        def search(game, **limits):
            print(json.dumps([othello.format_position(game), limits]), file=child.stdin, flush=True)
            return json.loads(child.stdout.readline())

        search(othello.Game(), depth=1)  # wait for it to compile
        yield search


def level_openings(judge, seed):
    """Different positions, a few random moves in, that the release takes to be about level."""
    rng, seen = random.Random(seed), set()
    while True:
        game = othello.Game()
        for _ in range(OPENING_PLIES):
            game.play(rng.choice(list(game.moves())))
        if game not in seen and abs(judge(game, depth=JUDGING_DEPTH)["score"]) <= MOST_OPENING_LEAD:
            seen.add(game)
            yield game


def play(opening, players, seconds, clocks):
    """Black's margin. `players` and `clocks` are by colour."""
    game = opening.clone()
    for search in players:
        search(game, depth=1)  # a search by depth makes an engine forget the game before
    while not game.is_over():
        if not game.moves():
            game.pass_turn()
            continue
        found = players[game.current_turn.value](game, time_limit=seconds)
        clocks[game.current_turn.value].append(found["seconds"])
        game.play(found["move"])
    return game.margin()


def elo(share):
    share = min(max(share, 0.001), 0.999)
    return 400 * math.log10(share / (1 - share))


def show_total(pairs):
    margins = [margin for pair in pairs for margin in pair]
    won, drawn = sum(margin > 0 for margin in margins), margins.count(0)
    shares = [sum((margin > 0) + (margin >= 0) for margin in pair) / 4 for pair in pairs]
    share = statistics.fmean(shares)
    doubt = 1.96 * statistics.pstdev(shares) / math.sqrt(len(pairs))
    show(
        f"{len(margins)} games: won, drawn, lost",
        f"{won}-{drawn}-{len(margins) - won - drawn}",
        f"{share:.1%}, {elo(share):+.0f} Elo (95%: {elo(share - doubt):+.0f} to "
        f"{elo(share + doubt):+.0f}), mean margin {statistics.fmean(margins):+.2f}",
    )


def match(ours, theirs, options):
    heading(f"{options.seconds} s a move against the release, both colours from each opening")
    pairs, our_clock, their_clock = [], [], []
    for opening in level_openings(theirs, options.seed):
        as_black = play(opening, (ours, theirs), options.seconds, (our_clock, their_clock))
        as_white = -play(opening, (theirs, ours), options.seconds, (their_clock, our_clock))
        pairs.append((as_black, as_white))
        is_done = 2 * len(pairs) >= options.games
        if is_done or len(pairs) % PAIRS_A_LINE == 0:
            show_total(pairs)
        if is_done:
            break
    for name, clock in (("ours", our_clock), ("the release's", their_clock)):
        show(f"mean time a move, {name}", f"{statistics.fmean(clock) * 1000:.1f} ms")


def ffo(ours, theirs, options):
    heading(f"FFO 40-49: the release, then ours on 1 thread and on {options.threads}")
    path = SHARED / "othello" / "data" / "ffo" / "fforum-40-59.obf"
    if not path.exists():
        show("skipped", "", "it needs Edax's fforum-40-59.obf in ../shared/othello/data/ffo")
        return
    with engine_process(os.environ, options.threads) as team:
        rows = []
        for number, position in enumerate(othello.read_games(path)[:10], 40):
            rows.append([search(position.start, depth=64) for search in (theirs, ours, team)])
            scores = {othello.Position.from_index(at): int(n) for at, n in position.notes.items()}
            for found in rows[-1]:
                assert found["exact"]
                assert found["score"] == scores[othello.Position(found["move"])]
                assert found["score"] == max(scores.values())
            show_solves(str(number), rows[-1:])
    old, one, several = show_solves("all ten", rows)
    show("our time over the release's", f"{one / old:.2f}", "target 0.67")
    show(f"speed on {options.threads} threads over 1", f"{one / several:.2f}", "target 1.6 on 2")


def show_solves(name, rows):
    seconds, nodes = (
        [sum(row[at][key] for row in rows) for at in range(3)] for key in ("seconds", "nodes")
    )
    times = " ".join(f"{each:6.2f}" for each in seconds)
    show(name, f"{times} s", " ".join(f"{each / 1e6:6.1f}" for each in nodes) + " M nodes")
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["match", "ffo", "serve"])
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--seconds", type=float, default=0.05)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    if options.part == "serve":
        serve(options.threads)
        return
    with released() as old, engine_process(old) as theirs, engine_process(os.environ) as ours:
        (match if options.part == "match" else ffo)(ours, theirs, options)


if __name__ == "__main__":
    main()
