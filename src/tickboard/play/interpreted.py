"""Any `Game` behind the shape of `Kernels`, so that one search serves compiled and plain games.

Its driver is a function that closes over a game's kernels. It is compiled if they are, and
otherwise runs as ordinary Python on the kernels here, whose state is a `Slot` and whose tables
are the game that new ones are made from.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

from numpy.typing import NDArray

from tickboard.core.checks import check_int
from tickboard.core.compiled import IDLE, Kernels, Status
from tickboard.core.errors import InvalidArgument
from tickboard.core.interfaces import Game, Simulation
from tickboard.core.kernel import kernel

F = TypeVar("F", bound=Callable[..., Any])

MAX_SEATS = 62
"""`Kernels.to_act` gives each a bit."""


@dataclass(slots=True)
class Slot:
    game: Game
    chosen: dict[int, int] = field(default_factory=dict)
    """By seat, the actions of a turn that is waiting for other seats' too."""

    def clone(self) -> Self:
        return type(self)(self.game.clone(), dict(self.chosen))

    def waiting(self) -> list[int]:
        return [seat for seat in self.game.to_act() if seat not in self.chosen]


def _start(slot: Slot, first: Game, seed: int) -> int:
    slot.game = first.restarted(int(seed))
    return Status.OK


def _tick(slot: Slot, first: Game, actions: NDArray[Any], rewards: NDArray[Any]) -> int:
    slot.game._play([None if action == IDLE else action for action in actions.tolist()])
    rewards[:] = slot.game.rewards()
    return Status.OK


def _to_act(slot: Slot, first: Game) -> int:
    return sum([1 << seat for seat in slot.game.to_act()])


def _legal_mask(slot: Slot, first: Game, seat: int, mask: NDArray[Any]) -> None:
    mask[:] = False
    mask[list(slot.game.legal_actions(seat))] = True


def _observe(slot: Slot, first: Game, seat: int, out: NDArray[Any]) -> None:
    out[:] = slot.game.observation(seat).reshape(-1)


def _scores(slot: Slot, first: Game, out: NDArray[Any]) -> None:
    out[:] = slot.game.scores()


INTERPRETED = Kernels(_start, _tick, _to_act, _legal_mask, _observe, scores=_scores)


def check_game(game: Simulation, purpose: str) -> Game:
    """`game`, if it has what batches, environments and search stand on."""
    if not isinstance(game, Game):
        name = game.info.name if isinstance(game, Simulation) else type(game).__name__
        raise InvalidArgument(f"{purpose} needs a Game, with numbered actions; {name} is not one")
    check_int("the number of seats", game.seats, 1, MAX_SEATS)
    return game


def inliner(kernels: Kernels) -> Callable[[F], F]:
    """The decorator for the parts of a driver. Pasted, the game's code is optimised only once."""
    return (lambda function: function) if kernels is INTERPRETED else kernel.pasted
