"""How threads share one search.

All start from the same position, and meet in the table. Each shows which positions it is in the
middle of. Past its first move, a thread leaves those to the last, and by then they are mostly
finished. No score is passed between threads except through the table, so races cost only time.
"""

from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import array_at
from tickboard.core.records import U64
from tickboard.othello.search.context import MOST_VISITS, SEARCH, Search
from tickboard.othello.search.table import recall

_LEAST_SHARED_EMPTIES = 14
_LEAST_SHARED_DEPTH = 7
_CLEARLY_SHORT = 24
_DOUBTFUL_MOVES = 3


@kernel.inline
def is_shared(search: Search, depth: int, empties: int) -> bool:
    """Whether a search is long enough to tell the other threads about."""
    least = _LEAST_SHARED_EMPTIES if depth == empties else _LEAST_SHARED_DEPTH
    return search.team_size > 1 and depth >= least and search.height < MOST_VISITS


@kernel.inline
def first_shared_move(guess: int, beta: int) -> int:
    """While a cut is still likely, threads stay together: work on later moves would be wasted."""
    return 1 if guess < beta - _CLEARLY_SHORT else _DOUBTFUL_MOVES


@kernel.inner
def begin_visit(search: Search, own: U64, other: U64, alpha: int, beta: int, depth: int) -> None:
    """It also looks for an outer visit that another thread has finished meanwhile."""
    for level in range(search.height):
        outer = search.visits[level]
        lower, upper, _, _ = recall(search, outer.own, outer.other, outer.depth, search.confidence)
        if lower >= outer.beta or upper <= outer.alpha or lower == upper:
            search.settled_score = upper if upper <= outer.alpha else lower
            search.settled_height = level + 1
            break
    visit = search.visits[search.height]
    visit.own, visit.other, visit.alpha, visit.beta, visit.depth = own, other, alpha, beta, depth
    search.height += 1


@kernel.inline
def end_visit(search: Search) -> bool:
    """Whether it was cut short because its score is known: that is `search.settled_score`."""
    is_settled = search.settled_height == search.height
    if is_settled:
        search.settled_height = 0
    search.height -= 1
    return is_settled


@kernel.inner
def is_being_searched(search: Search, own: U64, other: U64) -> bool:
    for member in array_at(search.team, search.team_size, SEARCH):
        for level in range(member.height):
            if member.visits[level].own == own and member.visits[level].other == other:
                return True
    return False


@kernel.inline
def call_off_others(search: Search) -> None:
    team = array_at(search.team, search.team_size, SEARCH)
    for member in range(search.team_size):
        if member != search.member:
            team[member].is_called_off = 1
