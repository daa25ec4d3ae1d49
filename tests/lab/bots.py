"""Bots of a user's own, for `FILE.py:name`."""

import os
import sys
import time
from itertools import count

from tickboard.play.jobs import stop_if_cancelled

_begun = count()


def lowest(game, seat, seed):
    return game.legal_actions(seat)[0]


def slow(game, seat, seed):
    time.sleep(0.001)
    return lowest(game, seat, seed)


def stalling(game, seat, seed):
    """With STALL set, it finishes six games and then thinks until its match is stopped."""
    if "STALL" in os.environ and game.ticks < 2 and next(_begun) >= 6:
        for _ in range(3000):
            stop_if_cancelled()
            time.sleep(0.01)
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
