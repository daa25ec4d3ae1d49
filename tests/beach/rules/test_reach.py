import numpy as np
import pytest
from beach.oracle import STEPS

from tickboard.beach.rules import state
from tickboard.beach.rules.gulls import eat
from tickboard.core.kernel import kernel

pytestmark = pytest.mark.bounds

CRABS, GULLS = 300, 4


@kernel
def eat_in(board):
    eat(state.open_beach(board))


def position(creature):
    dx, dy = STEPS[creature["dir"]]
    x, y, progress = (int(creature[name]) for name in ("x", "y", "progress"))
    return np.array([256 * x + dx * progress, 256 * y + dy * progress])


@pytest.mark.parametrize(("left", "top"), [(0, 0), (7, 7), (15, 0), (0, 253), (253, 253)])
def test_a_walking_gull_eats_exactly_the_crabs_within_48_steps(left, top):
    rng, nearest_seen = np.random.default_rng([left, top]), set()
    for _ in range(20):
        board = state.blank(1, 1, CRABS + GULLS)
        head, _, _, slots = state.fields(board)
        head["crab_count"], head["creature_count"] = CRABS, CRABS + GULLS
        crowd = slots[: CRABS + GULLS]
        crowd["id"] = np.arange(len(crowd))
        ranges = {"x": (left, left + 2), "y": (top, top + 2), "dir": (0, 4), "progress": (0, 256)}
        for name, (low, high) in ranges.items():
            crowd[name] = rng.integers(low, high, len(crowd))
        crowd["flight"][CRABS + 1 :] = rng.integers(2, size=GULLS - 1)
        walking = np.array([position(gull) for gull in crowd[CRABS:] if not gull["flight"]])
        nearest = [abs(walking - position(crab)).sum(axis=1).min() for crab in crowd[:CRABS]]
        nearest_seen.update(nearest)

        eat_in(board)

        spared = [number for number, steps in enumerate(nearest) if steps > 48]
        assert slots["id"][: head["crab_count"]].tolist() == spared
    assert {48, 49} <= nearest_seen
