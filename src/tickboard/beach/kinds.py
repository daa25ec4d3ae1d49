"""The beach's enumerations, which Python and the kernels share, and its fixed numbers."""

from enum import IntEnum

MAX_SEATS = 6
MAX_SIDE = 255
TICK_RATE = 30
TILE_STEPS = 256
"""A creature's progress between two tile centres."""
SIGNPOST_LIFE = 300
EFFECT_TICKS = 300
"""How long a lure, a mania or a change of tempo lasts."""
LURE_COOLDOWN = 600
SURGE_TICKS = 900
PUZZLE_TICKS = 1800
NOTE_LIFE = 64
"""How long `Board.swept_home` remembers a crab."""
SOONEST_TAKEOFF, LATEST_TAKEOFF = 150, 360
FEWEST_HOPS, MOST_HOPS = 2, 4

OPS_PER_TILE = 5
"""An action is `5 * tile + op`: a direction to place a signpost, or `REMOVE`."""
REMOVE = 4


class Direction(IntEnum):
    """Where a creature is heading or a signpost points, or a side of a tile."""

    UP = 0
    RIGHT = 1
    DOWN = 2
    LEFT = 3


class Handedness(IntEnum):
    """The side to which a creature turns at a wall, or a turnstile turns the next to arrive."""

    LEFT = 0
    RIGHT = 1


class CrabKind(IntEnum):
    """The kinds of crab, which differ in speed, in points, and in what banking one sets off."""

    COMMON = 0
    JUVENILE = 1
    GIANT = 2
    MOLTING = 3
    GOLDEN = 4
    SPARKLING = 5


class Terrain(IntEnum):
    """What a tile is. `TileKind` adds the details, such as a castle's owner."""

    SAND = 0
    ROCK = 1
    CASTLE = 2
    SPAWNER = 3
    TURNSTILE = 4
    KELP = 5
    POOL = 6


class CapPolicy(IntEnum):
    """What happens when a seat with all its signposts out places another."""

    EVICT = 0
    REJECT = 1


class TideEvent(IntEnum):
    """What can happen when a sparkling crab is banked."""

    CRAB_MANIA = 0
    GULL_MANIA = 1
    MONOPOLY = 2
    GULL_ATTACK = 3
    SPEED_UP = 4
    SLOW_DOWN = 5
    FRESH_SAND = 6
    CASTLE_SWAP = 7


class GoalKind(IntEnum):
    """A puzzle's goal: bank all crabs, bank so many, lose none, or bank a golden one."""

    ALL = 0
    BANK = 1
    SURVIVE = 2
    GOLDEN = 3


class Outcome(IntEnum):
    """How a puzzle stands: still undecided, won or lost."""

    RUNNING = 0
    WON = 1
    LOST = 2


class Mania(IntEnum):
    NONE = 0
    CRAB = 1
    GULL = 2


class Tempo(IntEnum):
    NONE = 0
    FAST = 1
    SLOW = 2


class Post(IntEnum):
    NONE = 0
    FRESH = 1
    WORN = 2


DIRECTION_LETTERS = "URDL"
DIRECTIONS = dict(zip(DIRECTION_LETTERS, Direction, strict=True))
HAND_LETTERS = "LR"
