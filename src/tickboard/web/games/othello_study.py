"""An Othello game with its variations, and what the engine makes of each position."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, TypeAlias

from tickboard.othello import Engine, Game, OthelloGame, format_position
from tickboard.web.limits import Refusal
from tickboard.web.table import State
from tickboard.web.turns import only

Line: TypeAlias = tuple[int, ...]
"""Actions from the start."""

_TABLE_MB = 16
_HINT_SECONDS, _ENDGAME_HINT_SECONDS = 0.5, 3.0
_MOST_LINES = 200


class _Effort(NamedTuple):
    most_empties: int
    nodes: int | None
    """None to solve the position."""


_EFFORTS = _Effort(64, 100_000), _Effort(20, None), _Effort(64, 2_000_000), _Effort(24, None)
"""Each goes over the whole line before the next begins."""

_spare_engines = SimpleQueue[Engine]()


class Value(NamedTuple):
    for_black: float
    is_exact: bool
    effort: int


@contextmanager
def spare_engine() -> Iterator[Engine]:
    try:
        engine = _spare_engines.get_nowait()
    except Empty:
        engine = Engine(_TABLE_MB)
    try:
        yield engine
    finally:
        _spare_engines.put(engine)


def _empties(position: Game) -> int:
    return _board_of(position).count("-")


def _board_of(position: Game) -> str:
    return format_position(position)[:64]


def value_of(position: Game, effort: int, stop: threading.Event | None) -> Value:
    with spare_engine() as engine:
        (best,) = engine.rank(position, 1, depth=64, nodes=_EFFORTS[effort].nodes, stop=stop)
    score = -best.score if position.current_turn.value else best.score
    return Value(round(score, 1), best.exact, effort)


def ranking(position: Game, seconds: float | None = None) -> list[tuple[int | None, int, bool]]:
    is_endgame = _empties(position) <= _EFFORTS[1].most_empties
    seconds = seconds or (_ENDGAME_HINT_SECONDS if is_endgame else _HINT_SECONDS)
    with spare_engine() as engine:
        return [
            (m.action, round(m.score), m.exact) for m in engine.rank(position, time_limit=seconds)
        ]


class _Node(NamedTuple):
    game: OthelloGame
    position: Game
    board: str
    mover: int


class Study:
    """The first line is the main one. Lines share what they know of the positions on their way."""

    def __init__(self, start: OthelloGame, lines: list[Line]) -> None:
        self.lines = lines
        self.values: dict[Line, Value] = {}
        self._nodes = {Line(): _node_of(start)}
        for line in lines:
            self._node(line)

    def _node(self, path: Line) -> _Node:
        if path not in self._nodes:
            game = self.game_after(path[:-1])
            game.tick(only((game.to_act() or [0])[0], path[-1]))
            self._nodes[path] = _node_of(game)
        return self._nodes[path]

    def game_after(self, path: Line) -> OthelloGame:
        return self._node(path).game.clone()

    def position(self, path: Line) -> Game:
        return self._node(path).position

    def first_with(self, path: Line) -> int:
        return next(n for n, line in enumerate(self.lines) if line[: len(path)] == path)

    def follow(self, number: int, path: Line) -> int:
        """The line of a move made from line `number`: an old one, that one longer, or a new one."""
        if any(line[: len(path)] == path for line in self.lines):
            return self.first_with(path)
        if self.lines[number] == path[:-1]:
            self.lines[number] = path
            return number
        if len(self.lines) >= _MOST_LINES:
            raise Refusal(f"an analysis may have {_MOST_LINES} variations")
        self.lines.append(path)
        return len(self.lines) - 1

    def _paths(self, number: int) -> list[Line]:
        line = self.lines[number]
        return [line[:moves] for moves in range(len(line) + 1)]

    def has_unvalued(self, number: int) -> bool:
        return any(path not in self.values for path in self._paths(number))

    def next_task(self, number: int) -> tuple[Line, int] | None:
        """A position to value, and the effort. Refining goes from the end, where it is quickest."""
        paths = self._paths(number)
        for path in paths:
            if path not in self.values:
                return path, 0
        for effort, (most_empties, _) in enumerate(_EFFORTS):
            for path in [*reversed(paths), *reversed(self._paths(0))]:
                value = self.values.get(path)
                is_rough = value is None or not (value.is_exact or value.effort >= effort)
                if is_rough and self._node(path).board.count("-") <= most_empties:
                    return path, effort
        return None

    def describe(self, number: int, with_values: bool) -> State:
        values, paths = self.values if with_values else {}, self._paths(number)
        known = [values[path] for path in takewhile(values.__contains__, paths)]
        return {
            "line": number,
            "lines": [self._describe_line(each, values) for each in range(len(self.lines))],
            "boards": [self._node(path).board for path in paths],
            "values": [value.for_black for value in known],
            "exact": [value.is_exact for value in known],
            "refining": with_values and self.next_task(number) is not None,
        }

    def _describe_line(self, number: int, values: dict[Line, Value]) -> list[dict[str, Any]]:
        """The moves that no earlier line has."""
        earlier, line = self.lines[:number], self.lines[number]
        shared = max((_shared_moves(line, other) for other in earlier), default=0)
        return [self._describe_move(path, values) for path in self._paths(number)[shared + 1 :]]

    def _describe_move(self, path: Line, values: dict[Line, Value]) -> dict[str, Any]:
        node, before, after = self._node(path[:-1]), values.get(path[:-1]), values.get(path)
        move = {
            "name": node.game.action_name(path[-1]),
            "moves": len(path),
            "number": 61 - node.board.count("-"),
            "side": node.mover,
        }
        if before is None or after is None:
            return move
        loss = (before.for_black - after.for_black) * (-1 if node.mover else 1)
        return move | {"loss": max(0, round(loss)), "exact": before.is_exact and after.is_exact}


def _shared_moves(one: Line, other: Line) -> int:
    return len(list(takewhile(bool, map(int.__eq__, one, other))))


def _node_of(game: OthelloGame) -> _Node:
    position = game.position()
    return _Node(game, position, _board_of(position), position.current_turn.value)
