"""The settings of searches.

No one search suits every level, and each tends to succeed early or never. So a lane makes attempt
after attempt, each with settings and a packing order of its own, and now and then a longer one.
"""

from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any, NamedTuple, TypeAlias

from tickboard.core.rng import Rng
from tickboard.sokoban.solver.search.features import Advisor
from tickboard.sokoban.solver.search.puzzle import Puzzle
from tickboard.sokoban.solver.search.strategy import MAX_STEPS

Settings: TypeAlias = dict[str, int]
"""Fields of a `Strategy`."""

OPTIMAL: Settings = {"cost_weight": 1, "distance_weight": 1, "pairs_boxes": 1, "optimal": 1}
THOROUGH: Settings = {
    "cost_weight": 1,
    "distance_weight": 6,
    "regions_weight": 15,
    "pairs_boxes": 1,
}

_FEATURE_SPACE: Settings = {
    "uses_features": 1,
    "cost_weight": 2**46,
    "packed_weight": -(2**36),
    "out_of_plan_weight": 2**31,
    "regions_weight": 2**26,
    "doorways_weight": 2**21,
    "hotspots_weight": 2**16,
    "distance_weight": 1,
    "sorts_doorways": 1,
    "focus": 8,
}
"""Each weight outranks all that follow it."""

_ALL_ADVISORS = 2 ** len(Advisor) - 1
_CAUTIOUS = _ALL_ADVISORS & ~(1 << Advisor.EXPLORER)
_ESSENTIAL = 1 << Advisor.PACKER | 1 << Advisor.CONNECTOR | 1 << Advisor.SHEPHERD


class Recipe(NamedTuple):
    """An attempt: feature-space search from both ends."""

    search: Settings
    planner: Settings
    seed: int
    effort: int
    planning_effort: int
    planned: tuple[bool, ...]
    """The directions, by `pulling`, that follow a packing order. Others count boxes on goals."""
    evicts: bool
    """Whether a search with no order is keen to get boxes off the cells where they start."""
    parking: int
    """An order says where a box must wait only if that is within so many pushes of a goal."""
    lookahead: int
    guide: tuple[int, int]
    """The weights, in a box's distance, of its pushes to a goal and of the traffic on its cell."""
    noise: int
    """The most that is added to that at random."""
    grades: int
    """How many grades of distance tell buckets apart."""


_SEARCH_CHOICES = {
    "cost_weight": (2**46, 2**46, 2**46, 2**29, 2**26, 2**23),
    "out_of_plan_weight": (2**25, 2**31, 2**31),
    "regions_weight": (2**22, 2**26),
    "distance_weight": (1, 2**21, 2**24, 2**24),
    "reach_weight": (0, -(2**21)),
    "staleness_weight": (0, 0, 0, 0, 2**47),
    "pairs_boxes": (0, 0, 0, 1),
    "advisors": (_ALL_ADVISORS, _ALL_ADVISORS, _CAUTIOUS, _CAUTIOUS, _ESSENTIAL),
    "sorts_doorways": (0, 1),
    "reach_grades": (0, 0, 14),
    "sibling_cost": (1, 3),
    "distant_cost": (0, 0, 1, 2),
    "forgets": (1, 1, 1, 1, 1, 0),
    "focus": (8, 8, 32, 32, 128),
}
_PLANNER_CHOICES = {
    "advisors": (_ESSENTIAL, _ALL_ADVISORS),
    "distance_weight": (1, 1, 2**22),
    "access_weight": (0, -(2**10), -(2**10)),
    "regions_weight": (0, 0, 2**26),
    "sibling_cost": (0, 2),
}
_OTHER_CHOICES: dict[str, tuple[Any, ...]] = {
    "planned": ((False, True),) * 8 + ((False,), ()),
    "evicts": (True, True, False),
    "parking": (2, MAX_STEPS, MAX_STEPS, MAX_STEPS),
    "lookahead": (0, 2, MAX_STEPS, MAX_STEPS),
    "guide": ((1, 1), (-1, 1), (-1, 1), (1, 0)),
    "noise": (0, 0, 0, 8),
    "grades": (0, 12, 50),
}
"""Each setting is drawn by itself. A value that is listed twice is twice as likely."""

_PATIENT_SEARCH = {
    "cost_weight": (2**46,),
    "distance_weight": (2**24,),
    "staleness_weight": (0, 0, 2**47, 2**48),
    "pairs_boxes": (0,),
    "sorts_doorways": (0,),
    "reach_grades": (0,),
    "distant_cost": (0, 1, 1),
    "focus": (8, 32, 32),
}
_PATIENT_OTHER: dict[str, tuple[Any, ...]] = {
    "planned": ((False,), (False,), (False, True)),
    "evicts": (True,),
    "parking": (0, MAX_STEPS, MAX_STEPS),
    "lookahead": (MAX_STEPS,),
    "guide": ((1, 1), (-1, 1), (1, 0)),
    "grades": (0, 12, 12),
}
"""Levels where boxes must be brought round before any is packed need all of these at once."""
_PATIENT_FROM = 4
"""From this attempt of a lane, half of them are patient."""

_SHORTEST_ATTEMPT = 4_000_000
_EFFORT_BY_SIZE = 60
"""An attempt needs a move for each box, and each move looks at every box on every cell."""


def recipes(lane: int, puzzle: Puzzle) -> Iterator[Recipe]:
    rng = Rng(lane)

    def drawn(choices: Mapping[str, tuple[Any, ...]]) -> dict[str, Any]:
        return {name: rng.choice(values) for name, values in choices.items()}

    unit = max(_SHORTEST_ATTEMPT, _EFFORT_BY_SIZE * len(puzzle.boxes) ** 2 * puzzle.maze.cells)
    for attempt in count(1):
        search, other = _FEATURE_SPACE | drawn(_SEARCH_CHOICES), drawn(_OTHER_CHOICES)
        if attempt >= _PATIENT_FROM and rng.below(2):
            search, other = search | drawn(_PATIENT_SEARCH), other | drawn(_PATIENT_OTHER)
        planner = _FEATURE_SPACE | drawn(_PLANNER_CHOICES)
        effort = unit * _luby(attempt)
        yield Recipe(search, planner, rng.bits(), effort, effort // 5, **other)


def _luby(number: int) -> int:
    """1, 1, 2, 1, 1, 2, 4, ...: attempts of each length get the same time in all."""
    while number & (number + 1):
        number -= (1 << number.bit_length() - 1) - 1
    return (number + 1) // 2
