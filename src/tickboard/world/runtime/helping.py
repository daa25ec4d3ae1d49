"""How a loop is handed to the helpers of a `core.crew.Crew`, through its counters."""

from collections.abc import Callable
from typing import cast

from tickboard.core.crew import DEPARTURES, PATIENCE
from tickboard.core.records import Array
from tickboard.world.runtime.dialect import Counter, atomic_add, atomic_swap, give_way
from tickboard.world.runtime.layouts import Loop
from tickboard.world.runtime.stopping import may_go_on

_ON_OFFER, _AT_WORK = DEPARTURES + 1, DEPARTURES + 2


def lead(crew: Array[Counter], work: Callable[[Loop], None], loop: Loop) -> None:
    """Work on a loop beside any helpers, and return once none of them can touch it."""
    atomic_swap(crew[_ON_OFFER], cast(int, loop))
    work(loop)
    atomic_swap(crew[_ON_OFFER], 0)
    while _read(crew[_AT_WORK]):
        give_way()
        may_go_on(loop.context)  # a helper may be in a step that never ends


def help_out(crew: Array[Counter], work: Callable[[Loop], None]) -> None:
    """Work on each loop that is offered, until none comes."""
    patience = PATIENCE
    while patience:
        if _read(crew[_ON_OFFER]):
            atomic_add(crew[_AT_WORK], 1)
            if loop := _read(crew[_ON_OFFER]):  # only now is it sure to last
                work(cast(Loop, loop))
                atomic_swap(crew[_ON_OFFER], 0)
            atomic_add(crew[_AT_WORK], -1)
            patience = PATIENCE
        patience -= 1
        give_way()
    atomic_add(crew[DEPARTURES], 1)


def _read(counter: Counter) -> int:
    return atomic_add(counter, 0)
