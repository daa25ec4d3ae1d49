"""A warm-up that says it is compiling, until the file named by GATE exists."""

import os
import time

from tickboard.core.codecache import announce


def warm_up(*labels):
    announce(__name__)
    while not os.path.exists(os.environ["GATE"]):
        time.sleep(0.01)
