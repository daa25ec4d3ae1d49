"""The NBoard protocol, version 2."""

import queue
import threading
import time
from collections.abc import Callable, Iterable, Iterator

from tickboard.core.checks import check_int, quoted
from tickboard.core.errors import FormatError, TickboardError
from tickboard.othello import notation
from tickboard.othello.formats import ggf
from tickboard.othello.formats.record import GameRecord
from tickboard.othello.game import Game
from tickboard.othello.rules import PASS, SQUARES
from tickboard.othello.search.engine import Engine, Evaluation, Listener

DEPTH = 12
_EXACT_BEYOND_DEPTH = 8
"""Solving this many more empties than the midgame depth takes about as long."""
_SECONDS_TO_FINISH = 2
"""After `quit`, so that a script that sends all its commands at once gets full answers."""


def serve(
    lines: Iterable[str], say: Callable[[str], None], depth: int, seconds: float | None
) -> None:
    """Answer commands until `quit` or the end of input. `say` writes a line and flushes it."""
    session = _Session(say, depth, seconds)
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
    def __init__(self, say: Callable[[str], None], depth: int, seconds: float | None) -> None:
        self._say, self._depth, self._seconds = say, depth, seconds
        self._engine, self._record = Engine(), GameRecord()

    def obey(self, words: list[str], stop: threading.Event) -> None:
        match words:
            case ["set", "depth", depth]:
                self._depth = _whole("the depth", depth)
                self._say(f"set myname Tickboard{self._depth}")
            case ["set", "game", *game]:
                self._record = ggf.parse(" ".join(game))
            case ["move", move, *_]:
                action = notation.parse_move(move.partition("/")[0])
                self._record = GameRecord((*self._record.actions, action), self._record.start)
            case ["go"]:
                self._go(stop)
            case ["hint", count]:
                self._search(self._record.end(), _whole("a hint's count", count), stop, self._hint)
            case ["analyze"]:
                self._analyze(stop)
            case ["ping", *number]:
                self._say(" ".join(["pong", *number]))
            case ["learn"]:
                self._say("learned")

    def _search(
        self, game: Game, count: int, stop: threading.Event, listener: Listener | None = None
    ) -> Evaluation:
        solves = len(game.empty_squares()) <= self._depth + _EXACT_BEYOND_DEPTH
        depth = SQUARES if solves else self._depth
        return self._engine.rank(
            game, count, depth=depth, time_limit=self._seconds, stop=stop, listener=listener
        )[0]

    def _go(self, stop: threading.Event) -> None:
        best = self._search(self._record.end(), 1, stop)
        move = notation.short_name(PASS if best.action is None else best.action)
        self._say(f"nodestats {best.nodes} {best.seconds:.3f}")
        self._say(f"=== {move}/{best.score:.2f}/{best.seconds:.3f}")

    def _hint(self, moves: list[Evaluation]) -> None:
        for move in moves:
            line = "-".join(map(notation.short_name, move.line))
            self._say(f"search {line} {move.score:.2f} 0 {'100%' if move.exact else move.depth}")

    def _analyze(self, stop: threading.Event) -> None:
        for plies, game in reversed(list(enumerate(self._record.positions()))):
            score = self._search(game, 1, stop).score
            if stop.is_set():
                return
            self._say(f"analysis {plies} {score:.2f}")
