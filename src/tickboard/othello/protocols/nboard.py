"""The NBoard protocol, version 2."""

import math
import queue
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from tickboard.core.checks import check_int, quoted
from tickboard.core.errors import FormatError, TickboardError
from tickboard.othello import notation
from tickboard.othello.bitboard import Stone
from tickboard.othello.book import expected_margin
from tickboard.othello.formats import ggf
from tickboard.othello.formats.record import GameRecord
from tickboard.othello.game import Game
from tickboard.othello.protocols.clock import clock_of
from tickboard.othello.rules import PASS, SQUARES
from tickboard.othello.search.engine import Engine, Evaluation, Listener

DEPTH = 12
_EXACT_BEYOND_DEPTH = 8
"""Solving this many more empties than the midgame depth takes about as long."""
_SECONDS_TO_FINISH = 2
"""After `quit`, so that a script that sends all its commands at once gets full answers."""


def serve(
    lines: Iterable[str],
    say: Callable[[str], None],
    engine: Engine,
    depth: int,
    seconds: float | None,
) -> None:
    """Answer commands until `quit` or the end of input. `say` writes a line and flushes it."""
    session = _Session(say, engine, depth, seconds)
    for words, stop in _read_ahead(lines):
        try:
            session.obey(words, stop)
        except TickboardError as error:
            say(f"status error: {error}")


def _read_ahead(lines: Iterable[str]) -> Iterator[tuple[list[str], threading.Event]]:
    """Each command, with an event that is set as soon as a later one calls it off."""
    waiting: queue.SimpleQueue[tuple[list[str], threading.Event] | None] = queue.SimpleQueue()

    def read() -> None:
        stop = threading.Event()
        try:
            for words in filter(None, map(str.split, lines)):
                if words[0] == "quit":
                    waiting.put(None)
                    time.sleep(_SECONDS_TO_FINISH)
                    stop.set()
                    return
                if words[0] == "ping":
                    stop.set()
                    stop = threading.Event()
                waiting.put((words, stop))
        finally:
            waiting.put(None)

    threading.Thread(target=read, name="nboard input", daemon=True).start()
    return iter(waiting.get, None)


def _whole(what: str, word: str) -> int:
    if not (word.isdecimal() and len(word) < 10):
        raise FormatError(f"{what} must be a whole number, not {quoted(word)}")
    return check_int(what, int(word), 1, 10**9)


class _Session:
    def __init__(
        self, say: Callable[[str], None], engine: Engine, depth: int, seconds: float | None
    ) -> None:
        self._say, self._depth, self._seconds = say, depth, seconds
        self._engine, self._record = engine, GameRecord()
        self._thought_for = 0.0

    def obey(self, words: list[str], stop: threading.Event) -> None:
        match words:
            case ["set", "depth", depth]:
                self._depth = _whole("the depth", depth)
                self._say(f"set myname Tickboard{self._depth}")
            case ["set", "game", *game]:
                self._record, self._thought_for = ggf.parse(" ".join(game)), 0.0
            case ["move", *move] if move:
                self._move(*"/".join(move).split("/", 1))
            case ["go"]:
                self._go(stop)
            case ["hint", count]:
                self._give_hints(_whole("a hint's count", count), stop)
            case ["analyze"]:
                self._analyze(stop)
            case ["ping", *number]:
                self._say(" ".join(["pong", *number]))
            case ["learn"]:
                self._say("learned")

    def _move(self, name: str, note: str = "") -> None:
        """If the board doesn't say how long our own move took, we go by our own clock."""
        action, record = notation.parse_move(name), self._record
        if not note.partition("/")[2]:
            note = f"/{self._thought_for:.3f}"
        notes = record.notes | {action: note}
        self._record = replace(record, actions=(*record.actions, action), notes=notes)
        self._thought_for = 0.0

    def _search(
        self,
        game: Game,
        count: int,
        stop: threading.Event,
        listener: Listener | None = None,
        allowance: float = math.inf,
    ) -> Evaluation:
        solves = len(game.empty_squares()) <= self._depth + _EXACT_BEYOND_DEPTH
        depth, seconds = (
            SQUARES if solves else self._depth,
            min(allowance, self._seconds or math.inf),
        )
        return self._engine.rank(
            game, count, depth=depth, time_limit=seconds, stop=stop, listener=listener
        )[0]

    def _go(self, stop: threading.Event) -> None:
        game = self._record.end()
        allowance = clock_of(self._record, game.current_turn).allowance(len(game.empty_squares()))
        best = self._engine.book_move(game) or self._search(game, 1, stop, allowance=allowance)
        move, self._thought_for = PASS if best.action is None else best.action, best.seconds
        self._say(f"nodestats {best.nodes} {best.seconds:.3f}")
        self._say(f"=== {notation.short_name(move)}/{best.score:.2f}/{best.seconds:.3f}")

    def _give_hints(self, count: int, stop: threading.Event) -> None:
        game, book = self._record.end(), self._engine.book
        known = [] if book is None else book.moves(game)
        for move in sorted(known, key=lambda move: -expected_margin(move))[:count]:
            name = notation.short_name(move.action)
            self._say(f"book {name} {expected_margin(move):.2f} {move.games} {move.depth}")
        self._search(game, count, stop, self._hint)

    def _hint(self, moves: list[Evaluation]) -> None:
        for move in moves:
            line = "-".join(map(notation.short_name, move.line))
            self._say(f"search {line} {move.score:.2f} 0 {'100%' if move.exact else move.depth}")

    def _analyze(self, stop: threading.Event) -> None:
        for plies, game in reversed(list(enumerate(self._record.positions()))):
            score = self._search(game, 1, stop).score
            if stop.is_set():
                return
            for_black = score if game.current_turn is Stone.BLACK else 0 - score
            self._say(f"analysis {plies} {for_black:.2f}")
