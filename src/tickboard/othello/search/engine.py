"""The engine and the solver, for Python."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, TypeAlias

from tickboard.core.checks import check_int, check_seconds, quoted
from tickboard.core.errors import FilePath, InvalidArgument
from tickboard.core.files import MIB
from tickboard.core.threads import check_threads
from tickboard.othello.bitboard import squares_in
from tickboard.othello.book import Book, expected_margin
from tickboard.othello.game import Game, Seated, position_of
from tickboard.othello.notation import ACTION_NAMES
from tickboard.othello.rules import PASS, SQUARES
from tickboard.othello.search.context import CERTAIN, NO_LIMIT
from tickboard.othello.search.network import DISC
from tickboard.othello.search.root import Candidate, Root, load_kernels, stages
from tickboard.othello.search.weights import Weights, read_weights, shipped
from tickboard.othello.search.workspace import Stopped, Workspace
from tickboard.othello.symmetry import standard_form

MAX_TABLE_MB = 16_384
_DEFAULT_SECONDS = 1.0
_UNWATCHED_SECONDS = 0.02
_SLOWEST_NODES_A_SECOND = 4_000_000
_POLL_SECONDS = 0.02


@dataclass(frozen=True)
class Evaluation:
    """A move and what it is worth."""

    action: int | None
    """0 to 63, 64 for a forced pass, or None if the game is over."""
    score: float
    """The final margin, in discs, that the side to move can expect. An int if it is exact."""
    exact: bool
    """Whether the score is proven."""
    depth: int
    """How many moves ahead the search looked."""
    line: tuple[int, ...]
    """The move and the expected replies, as far as they are known."""
    nodes: int
    """How many positions were searched."""
    seconds: float
    """How long the search took."""
    from_book: bool = False
    """Whether the move came from the opening book, with no search."""

    @property
    def move(self) -> str | None:
        """The action's name, such as "g8" or "pass"."""
        return None if self.action is None else ACTION_NAMES[self.action]

    @property
    def result(self) -> Literal["solved", "unknown"]:
        """`exact`, in the words of the puzzle solvers."""
        return "solved" if self.exact else "unknown"


Playable: TypeAlias = Game | Seated
Listener: TypeAlias = Callable[[list[Evaluation]], object]
_Settings: TypeAlias = tuple[int, int, Book | bool | None, Weights | None]


class Engine:
    """Searches one position at a time, in a table of `table_mb` MiB, rounded down to a power of 2.

    `threads` share each search; None means one for each core. `book` is a `Book`, a book's file,
    True for the shipped book, or False or None for none. `weights` is a file that
    `tickboard othello train` wrote.

    On one thread, a search by depth or nodes always gives the same result. A search by time alone
    builds on what earlier ones left in the table.
    """

    def __init__(
        self,
        table_mb: int = 64,
        *,
        threads: int | None = 1,
        book: Book | FilePath | bool | None = True,
        weights: FilePath | None = None,
    ) -> None:
        table_mb, threads = check_int("table_mb", table_mb, 1, MAX_TABLE_MB), check_threads(threads)
        if not isinstance(book, Book | bool | None):
            book = Book.load(book)
        self.__setstate__(
            (table_mb, threads, book, None if weights is None else read_weights(weights))
        )

    def __getstate__(self) -> _Settings:
        return self._table_mb, self._threads, self._book, self._weights

    def __setstate__(self, settings: _Settings) -> None:
        self._table_mb, self._threads, self._book, self._weights = settings
        self._workspace = Workspace(self._weights or shipped(), self._table_mb * MIB, self._threads)
        self._busy = threading.Lock()
        load_kernels(self._workspace)
        standard_form(0, 0, 0)

    @property
    def book(self) -> Book | None:
        """The opening book, if the engine has one."""
        if self._book is True:
            self._book = Book.shipped()
        return None if self._book is False else self._book

    def book_move(self, game: Playable) -> Evaluation | None:
        """The book's best move, or None if the book has none for this position."""
        position, book = position_of(game), self.book
        if book is None or (known := book.best_move(position)) is None:
            return None
        line = (known.action,)
        return Evaluation(
            known.action, expected_margin(known), False, known.depth, line, 0, 0.0, True
        )

    def search(
        self,
        game: Playable,
        *,
        depth: int | None = None,
        nodes: int | None = None,
        node_limit: int | None = None,
        time_limit: float | None = None,
    ) -> Evaluation:
        """The best move found within every limit given, or in a second if none is.

        Unless a depth or a node limit is given, the book's move is taken if there is one. A depth
        that reaches the end of the game gives an exact result. `nodes` is another name for
        `node_limit`.
        """
        if time_limit is not None:
            check_seconds("the time limit", time_limit)
        if (
            depth is None
            and nodes is None
            and node_limit is None
            and (known := self.book_move(game))
        ):
            return known
        return self.rank(
            game, 1, depth=depth, nodes=nodes, node_limit=node_limit, time_limit=time_limit
        )[0]

    def solve(
        self, game: Playable, *, time_limit: float | None = None, node_limit: int | None = None
    ) -> Evaluation:
        """The score under perfect play, and a best move. If a limit ends it, `exact` is false."""
        return self.search(game, depth=SQUARES, time_limit=time_limit, node_limit=node_limit)

    def rank(
        self,
        game: Playable,
        count: int = SQUARES,
        *,
        depth: int | None = None,
        nodes: int | None = None,
        node_limit: int | None = None,
        time_limit: float | None = None,
        also: int | None = None,
        stop: threading.Event | None = None,
        listener: Listener | None = None,
    ) -> list[Evaluation]:
        """The best `count` moves, best first, and then the legal action `also` if it is not one.

        Another thread can end the search by setting `stop`. `listener` hears each deeper result.
        """
        position = position_of(game)
        if also is not None and also not in (squares_in(position.moves().raw) or [PASS]):
            raise InvalidArgument(f"also must be a legal action, not {quoted(also)}")
        if nodes is not None and node_limit is not None:
            raise InvalidArgument("give nodes or node_limit, not both: they are the same limit")
        nodes = node_limit if nodes is None else nodes
        if depth is None and nodes is None and time_limit is None:
            time_limit = _DEFAULT_SECONDS
        job = _Job(
            self._workspace,
            position,
            check_int("the number of moves", count, 1, NO_LIMIT),
            also,
            SQUARES if depth is None else check_int("the depth", depth, 1, NO_LIMIT),
            NO_LIMIT if nodes is None else check_int("the node limit", nodes, 1, NO_LIMIT),
            listener,
        )
        seconds = math.inf if time_limit is None else check_seconds("the time limit", time_limit)
        if position.is_over():
            margin = position.margin() * (-1 if position.current_turn.value else 1)
            return [Evaluation(None, margin, True, 0, (), 0, 0.0)]
        with self._busy:
            return job.run(seconds, stop, afresh=depth is not None or nodes is not None)


def solve(
    game: Playable,
    *,
    time_limit: float | None = None,
    node_limit: int | None = None,
    threads: int | None = 1,
) -> Evaluation:
    """`Engine().solve`. For many positions, keep an engine."""
    return Engine(threads=threads).solve(game, time_limit=time_limit, node_limit=node_limit)


class _Job:
    """One search. If it proves long it moves to a thread, while the caller watches the clock."""

    def __init__(
        self,
        workspace: Workspace,
        position: Game,
        count: int,
        also: int | None,
        depth: int,
        nodes: int,
        listener: Listener | None,
    ) -> None:
        state = position._fields()
        self._workspace, self._nodes, self._listener = workspace, nodes, listener
        self._root = Root(workspace, state.own, state.other, count, also)
        self._stages = stages(self._root.empties, depth)
        self._began = 0.0

    def run(self, seconds: float, stop: threading.Event | None, afresh: bool) -> list[Evaluation]:
        self._began = time.perf_counter()
        self._workspace.begin(afresh=afresh)
        self._next_stage()  # whatever the limits, every move gets a look
        unwatched = int(min(seconds, _UNWATCHED_SECONDS) * _SLOWEST_NODES_A_SECOND)
        self._workspace.limit_nodes(min(self._nodes, unwatched))
        self._deepen()
        if self._stages and self._nodes > unwatched:
            self._deepen_while_watched(self._began + seconds, stop)
        return self._results()

    def _next_stage(self) -> None:
        self._root.deepen(self._stages[0])
        del self._stages[0]
        if self._listener:
            self._listener(self._results())

    def _deepen(self) -> None:
        with suppress(Stopped):
            while self._stages:
                self._next_stage()

    def _deepen_while_watched(self, deadline: float, stop: threading.Event | None) -> None:
        self._workspace.limit_nodes(self._nodes)
        outcome: Future[None] = Future()

        def work() -> None:
            try:
                self._deepen()
                outcome.set_result(None)
            except BaseException as error:
                outcome.set_exception(error)

        threading.Thread(target=work, name="othello search", daemon=True).start()
        try:
            while not (outcome.done() or (stop and stop.is_set())):
                if (left := deadline - time.perf_counter()) <= 0:
                    break
                wait([outcome], min(left, _POLL_SECONDS))
        finally:
            self._workspace.stop()
            wait([outcome])
        outcome.result()

    def _results(self) -> list[Evaluation]:
        return [self._evaluation(candidate) for candidate in self._root.best()]

    def _evaluation(self, candidate: Candidate) -> Evaluation:
        assert candidate.stage
        exact = not self._stages and candidate.stage.confidence == CERTAIN
        return Evaluation(
            candidate.action,
            candidate.score // DISC if exact else candidate.score / DISC,
            exact,
            candidate.stage.depth,
            tuple(self._root.line(candidate)),
            self._workspace.nodes(),
            time.perf_counter() - self._began,
        )
