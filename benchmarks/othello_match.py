"""The engine against gtp-rhino, from Debian's grhino package.

Each opening is six random moves that leave the game about level, and is played with both colours.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys

from harness import heading, show

from tickboard import othello

OPENING_PLIES = 6
MOST_OPENING_LEAD = 4


def opening(seed, engine):
    rng = random.Random(seed)
    while True:
        game, squares = othello.Game(), []
        for _ in range(OPENING_PLIES):
            squares.append(rng.choice(list(game.moves())))
            game.play(squares[-1])
        if abs(engine.search(game, depth=6).score) <= MOST_OPENING_LEAD:
            return squares


def play(rhino, engine, squares, ours, seconds):
    """Our margin in one game."""

    def ask(command):
        print(command, file=rhino.stdin, flush=True)
        reply, _ = rhino.stdout.readline(), rhino.stdout.readline()
        assert reply.startswith("="), f"{command}: {reply}"
        return reply[1:].strip()

    game, squares = othello.Game(), list(squares)
    ask("boardsize 8")
    ask("clear_board")
    while not game.is_over():
        colour = str(game.current_turn).lower()
        if not game.moves():
            game.pass_turn()  # gtp-rhino passes by itself
        elif squares or game.current_turn is ours:
            move = squares.pop(0) if squares else engine.search(game, time_limit=seconds).move
            ask(f"play {colour} {move}")
            game.play(move)
        else:
            game.play(ask(f"genmove {colour}"))
    return game.margin() if ours is othello.Stone.BLACK else -game.margin()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--level", default="3", help="gtp-rhino's, from 1 to 5")
    parser.add_argument("--openings", type=int, default=20)
    parser.add_argument("--first", type=int, default=0, help="the number of the first opening")
    parser.add_argument("--seconds", type=float, default=0.1, help="our time for a move")
    options = parser.parse_args()
    program = shutil.which("gtp-rhino", path=f"{os.environ['PATH']}{os.pathsep}/usr/games")
    if program is None:
        sys.exit("gtp-rhino is missing: apt-get install grhino")

    heading(f"{options.seconds} s a move against gtp-rhino -l {options.level}")
    engine, margins, pipe = othello.Engine(book=False), [], subprocess.PIPE
    with subprocess.Popen(
        [program, "-l", options.level], stdin=pipe, stdout=pipe, text=True
    ) as rhino:
        for seed in range(options.first, options.first + options.openings):
            squares = opening(seed, engine)
            pair = [play(rhino, engine, squares, ours, options.seconds) for ours in othello.Stone]
            show("".join(map(str, squares)), f"{pair[0]:+} {pair[1]:+}", "as Black, as White")
            margins += pair
        print("quit", file=rhino.stdin, flush=True)
    won, drawn = sum(margin > 0 for margin in margins), margins.count(0)
    tally = f"{won}-{drawn}-{len(margins) - won - drawn}"
    show("won, drawn, lost", tally, f"mean margin {sum(margins) / len(margins):+.1f}")


if __name__ == "__main__":
    main()
