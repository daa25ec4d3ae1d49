"""The singletons, component and events that every world knows."""

from typing import Annotated, Any, ClassVar

from tickboard.compiler.types.scalars import UINT32, UINT64
from tickboard.core import pcg_rules
from tickboard.core.checks import U32_MAX
from tickboard.world.declare import component, event, singleton
from tickboard.world.handles import Player

__blames_callers__ = True

_U32 = Annotated[int, UINT32]
_U64 = Annotated[int, UINT64]

_FLOAT_BITS = 24


@singleton
class Time:
    """Read-only: the tick that is running, from 0, and its length in seconds."""

    tick: int = 0
    dt: float = 0.0


@singleton
class Random:
    """The world's generator, PCG32. Drawing changes it, so rules take it as `Mut[Random]`."""

    __plain_value__: ClassVar[bool] = True  # a component or a cell may have one of its own

    seed: _U64 = 0
    state: _U64 = 0

    @staticmethod
    def seeded(seed: _U64) -> "Random":
        """A new generator, which gives the same numbers whenever it has the same seed."""
        return Random(seed, pcg_rules.advanced(seed + 1, 1))

    def bits(self) -> _U64:
        """32 random bits."""
        state = self.state
        self.state = pcg_rules.advanced(state, 1)
        return pcg_rules.output(state)

    def below(self, bound: int) -> int:
        """A whole number from 0 to `bound - 1`."""
        return self.bits() * max(bound, 0) >> 32

    def between(self, low: int, high: int) -> int:
        """A whole number from `low` to `high`, both included."""
        span: _U32 = max(low, high) - low & U32_MAX
        bits = self.bits()
        return low + (bits * span + bits >> 32)

    def uniform(self, low: float = 0.0, high: float = 1.0) -> float:
        """A float from `low` up to `high`."""
        return low + (high - low) * ((self.bits() >> 32 - _FLOAT_BITS) / (1 << _FLOAT_BITS))

    def choice(self, items: Any) -> Any:
        """One of the items, each as likely as the next."""
        return items[self.below(len(items))]


@component
class Owner:
    """The player whose input this entity's rules get."""

    player: Player


@event
class Spawned:
    """The event that an entity gets once it has been spawned."""


@event
class Destroyed:
    """The event that an entity gets just before it is destroyed, while it still has components."""


@event
class PlayerJoined:
    """Sent to the world when a player takes a seat."""

    player: Player


@event
class PlayerLeft:
    """Sent to the world when a player leaves a seat."""

    player: Player
