"""The small immutable values that a `Board` takes and gives."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

from tickboard.beach.kinds import (
    DIRECTIONS,
    MAX_SEATS,
    MAX_SIDE,
    CrabKind,
    Direction,
    GoalKind,
    Handedness,
    Terrain,
)
from tickboard.core.checks import U32_MAX, check_int, look_up, quoted
from tickboard.core.errors import InvalidArgument

Member = TypeVar("Member", bound=IntEnum)


def check_member(value: Any, kind: type[Member]) -> Member:
    """A member of `kind`, or its number; a member of another enumeration is a mistake."""
    if type(value) is kind:
        return value
    if isinstance(value, IntEnum) or not hasattr(value, "__index__") or value not in list(kind):
        raise InvalidArgument(f"{quoted(value)} is not a {kind.__name__}")
    return kind(value)


def check_seat(seat: Any) -> int:
    return check_int("the seat", seat, 0, MAX_SEATS - 1)


class Crab(NamedTuple):
    """A crab on the board. `tile` is a tile's number, and `handed` is the way it turns at walls."""

    id: int
    kind: CrabKind
    tile: int
    dir: Direction
    progress: int
    """How far it is beyond the centre of `tile`, in 256ths of a tile."""
    handed: Handedness


class Gull(NamedTuple):
    """A gull on the board. The fields that it shares with `Crab` mean the same."""

    id: int
    tile: int
    dir: Direction
    progress: int
    handed: Handedness
    flight: int
    """Hops left to fly; 0 while it walks."""
    takeoff: int
    """Ticks until it next flies."""


class Signpost(NamedTuple):
    """A signpost. `placed` is the tick when it was placed, and `seq` its place in their order.

    It is `worn` after one visit by a gull, and the next visit destroys it.
    """

    dir: Direction
    owner: int
    worn: bool
    placed: int
    seq: int


@dataclass(frozen=True, slots=True)
class TileKind:
    """`TileKind.SAND`, `ROCK`, `KELP` or `POOL`, or made by `castle`, `spawner` or `turnstile`."""

    terrain: Terrain
    owner: int | None = None
    dir: Direction | None = None
    period: int | None = None
    next_side: Handedness | None = None

    SAND: ClassVar["TileKind"]
    ROCK: ClassVar["TileKind"]
    KELP: ClassVar["TileKind"]
    POOL: ClassVar["TileKind"]

    def __post_init__(self) -> None:
        terrain = check_member(self.terrain, Terrain)
        if terrain is Terrain.CASTLE:
            check_int("a castle's owner", self.owner, 0, MAX_SEATS - 1)
        elif terrain is Terrain.SPAWNER:
            check_member(self.dir, Direction)
            check_int("a spawner's period", self.period, 1, U32_MAX)
        elif terrain is Terrain.TURNSTILE:
            check_member(self.next_side, Handedness)

    @classmethod
    def castle(cls, owner: int) -> Self:
        """A castle, which banks crabs for the seat `owner`."""
        return cls(Terrain.CASTLE, owner=owner)

    @classmethod
    def spawner(cls, dir: Direction, period: int) -> Self:
        """A tile that sends out a crab in a direction, every `period` ticks."""
        return cls(Terrain.SPAWNER, dir=dir, period=period)

    @classmethod
    def turnstile(cls, next_side: Handedness) -> Self:
        """A tile that turns creatures left and right by turns, starting with `next_side`."""
        return cls(Terrain.TURNSTILE, next_side=next_side)


TileKind.SAND = TileKind(Terrain.SAND)
TileKind.ROCK = TileKind(Terrain.ROCK)
TileKind.KELP = TileKind(Terrain.KELP)
TileKind.POOL = TileKind(Terrain.POOL)


@dataclass(frozen=True, slots=True)
class PlayerAction:
    """One seat's action in `Board.tick`. Doing nothing is None."""

    x: int
    y: int
    dir: Direction | None
    """None removes a signpost."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "x", check_int("x", self.x, 0, MAX_SIDE))
        object.__setattr__(self, "y", check_int("y", self.y, 0, MAX_SIDE))
        if self.dir is not None:
            object.__setattr__(self, "dir", check_member(self.dir, Direction))

    @classmethod
    def place(cls, x: int, y: int, dir: Direction) -> Self:
        """Place a signpost on a tile, pointing in a direction."""
        return cls(x, y, check_member(dir, Direction))

    @classmethod
    def remove(cls, x: int, y: int) -> Self:
        """Remove one of the seat's own signposts."""
        return cls(x, y, None)


@dataclass(frozen=True, slots=True)
class Goal:
    """What the player must do to win a puzzle."""

    kind: GoalKind = GoalKind.ALL
    count: int = 0
    """For `GoalKind.BANK`, how many crabs."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", check_member(self.kind, GoalKind))
        check_int("a goal's count", self.count, 0, U32_MAX)

    def __str__(self) -> str:
        return f"bank {self.count}" if self.kind is GoalKind.BANK else self.kind.name.lower()


class Placement(NamedTuple):
    """One signpost of a puzzle's solution."""

    x: int
    y: int
    dir: Direction


def check_placements(posts: Iterable[Any]) -> tuple[Placement, ...]:
    """From x, y and a direction each, which may be a letter, as `beach solve --json` gives it."""
    try:
        triples = [(x, y, facing) for x, y, facing in posts]
    except (TypeError, ValueError) as error:
        raise InvalidArgument(f"a solution is made of (x, y, direction) items: {error}") from None
    return tuple(
        Placement(
            check_int("x", x, 0, MAX_SIDE),
            check_int("y", y, 0, MAX_SIDE),
            look_up("direction", d, DIRECTIONS)
            if isinstance(d, str)
            else check_member(d, Direction),
        )
        for x, y, d in triples
    )
