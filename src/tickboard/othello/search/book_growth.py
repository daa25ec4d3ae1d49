"""Growing an opening book by self-play.

The engine plays both sides through the book, and searches the position at which a line leaves it.
Lines take turns by how little their moves give away, so good lines grow long and poor ones stay
short. The scores at the ends are passed back up by minimax.
"""

import heapq
import threading
from collections.abc import Callable, Iterator
from typing import TypeAlias

from tickboard.core.checks import check_int, check_type
from tickboard.core.threads import check_threads, map_threads
from tickboard.othello import rules
from tickboard.othello.bitboard import Stone
from tickboard.othello.board import Board
from tickboard.othello.book import Book
from tickboard.othello.formats.book_file import EIGHTHS, Tally
from tickboard.othello.game import Game, Seated, position_of
from tickboard.othello.rules import SQUARES
from tickboard.othello.search.engine import Engine, Evaluation
from tickboard.othello.symmetry import standard_form

DEPTH = 22
MAX_POSITIONS = 1_000_000
_SCORED_MOVES = 5
_TABLE_MB = 16
_LEAST_A_ROUND, _GROWTH_A_ROUND = 4, 0.1
_COST_OF_PLY = 6
"""In eighths of a disc: a line may give this much more away for each move that it is shorter."""
_COST_OF_BOTH_ERRING = 3
"""The book's own side plays its best moves, so a line in which both sides err is seldom met."""

_Discs: TypeAlias = tuple[int, int]


def grow_book(
    book: Book,
    positions: int,
    *,
    depth: int = DEPTH,
    start: Game | Seated | None = None,
    threads: int | None = 1,
    progress: Callable[[int], object] | None = None,
) -> int:
    """Search so many more positions, `depth` moves deep, and add their best moves to the book.

    Lines begin at `start`, or at the usual start. `progress` hears how many positions are done.
    Returns that number, which is smaller only if the lines run out. The book is the same on any
    number of threads, and after Ctrl-C it holds all that was finished.
    """
    check_int("the number of positions", positions, 1, MAX_POSITIONS)
    check_int("the depth", depth, 1, SQUARES)
    first = Game() if start is None else position_of(start)
    grower = _Grower(check_type("the book", book, Book), depth, check_threads(threads), progress)
    roots = [_standard(*game._fields()[:2]) for game in (first, Game())]
    try:
        while grower.done < positions:
            size = max(_LEAST_A_ROUND, int(_GROWTH_A_ROUND * len(grower.values(roots))))
            ends = [end for end, _ in zip(grower.line_ends(roots[0]), range(size), strict=False)]
            if not ends:
                break
            grower.search(ends[: positions - grower.done])
    finally:
        grower.values(roots)
    return grower.done


def _standard(own: int, other: int) -> _Discs:
    """The position of the next side that has a move, if either has."""
    return standard_form(*((own, other) if rules.moves_of(own, other) else (other, own)), 0)[:2]


class _Grower:
    def __init__(
        self, book: Book, depth: int, threads: int, progress: Callable[[int], object] | None
    ) -> None:
        self._book, self._depth, self._threads, self._progress = book, depth, threads, progress
        self._idle_engines: list[Engine] = []
        self._lock, self._stop = threading.Lock(), threading.Event()
        self.done = 0

    def _scored(self, discs: _Discs) -> Iterator[tuple[Tally, _Discs, int]]:
        """Each scored move, where it leads, and what turns the score there into the mover's."""
        for square, tally in self._book._known_in(*discs).items():
            if tally.depth:
                after = rules.play(*discs, square)
                yield tally, _standard(*after), -1 if rules.moves_of(*after) else 1

    def values(self, roots: list[_Discs]) -> dict[_Discs, int]:
        """Pass scores up to the roots. Gives the value of each searched position below them."""
        values: dict[_Discs, int] = {}

        def visit(discs: _Discs) -> None:
            moves = [] if discs in values else list(self._scored(discs))
            for tally, after, sign in moves:
                visit(after)
                tally.score = sign * values[after] if after in values else tally.score
            if moves:
                values[discs] = max(tally.score for tally, _, _ in moves)

        for root in roots:
            visit(root)
        return values

    def line_ends(self, root: _Discs) -> Iterator[_Discs]:
        """The positions that are yet to be searched, likeliest first."""
        waiting, seen = [(0, 0, (0, 0), root)], set()
        while waiting:
            _, plies, (given_away, received), discs = heapq.heappop(waiting)
            if discs in seen or not rules.moves_of(*discs):
                continue
            seen.add(discs)
            if not (moves := list(self._scored(discs))):
                yield discs
            for tally, after, sign in moves:
                loss = max(each.score for each, _, _ in moves) - tally.score
                losses = (received, given_away + loss)[::-sign]
                cost = _COST_OF_PLY * plies + sum(losses) + _COST_OF_BOTH_ERRING * min(losses)
                heapq.heappush(waiting, (cost, plies + 1, (losses[0], losses[1]), after))

    def search(self, positions: list[_Discs]) -> None:
        map_threads(self._search_one, positions, self._threads)

    def _search_one(self, discs: _Discs) -> None:
        with self._lock:
            engine = self._idle_engines.pop() if self._idle_engines else Engine(_TABLE_MB)
        game = Game.from_state(Board(*discs), Stone.BLACK)
        try:
            moves = engine.rank(game, _SCORED_MOVES, depth=self._depth, stop=self._stop)
        except BaseException:
            self._stop.set()  # only the main thread hears Ctrl-C
            raise
        with self._lock:
            self._idle_engines.append(engine)
            if not self._stop.is_set():
                self._record(discs, moves)

    def _record(self, discs: _Discs, moves: list[Evaluation]) -> None:
        for move in reversed(moves):
            assert move.action is not None
            tally = self._book._tallies.setdefault(standard_form(*discs, move.action), Tally())
            tally.score, tally.depth = round(move.score * EIGHTHS), move.depth
        self.done += 1
        if self._progress:
            self._progress(self.done)
