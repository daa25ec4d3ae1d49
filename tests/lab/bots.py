"""Bots of a user's own, for `FILE.py:name`."""

import os
import sys
import time


def lowest(game, seat, seed):
    return game.legal_actions(seat)[0]


def slow(game, seat, seed):
    time.sleep(0.001)
    return lowest(game, seat, seed)


def moody(game, seat, seed):
    if seed % 2 and game.ticks in (4, 5):
        raise RuntimeError("no more \x1b[31m\ud800")
    return lowest(game, seat, seed)


def quits(game, seat, seed):
    sys.exit(3)


def meddles(game, seat, seed):
    print("thinking")
    action = lowest(game, seat, seed)
    game.tick([None] * seat + [action])
    return action


def dies(game, seat, seed):
    if game.ticks == 4:
        os._exit(9)
    return lowest(game, seat, seed)


def where(game, seat, seed):
    time.sleep(0.02)
    raise RuntimeError(os.getpid())
