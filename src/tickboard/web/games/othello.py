"""Othello at the table: against the engine or a friend, or moving for both sides."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from queue import Empty, SimpleQueue
from typing import Any

from tickboard.core.replay import Replay
from tickboard.othello import PASS, Engine, Game, OthelloGame, format_position, parse_games
from tickboard.othello.levels import Level
from tickboard.web.commands import command
from tickboard.web.limits import Refusal
from tickboard.web.seating import HUMAN
from tickboard.web.table import Options, Services, State
from tickboard.web.turns import TurnTable, only, replay_of

_TABLE_MB = 16
_GRAPH_NODES = 100_000
_HINT_SECONDS = 0.5
_MOST_TRANSCRIPT_CHARACTERS = 64_000
_SHORTEST_GAME = "e6 f4 e3 f6 g5 d6 e7 f5 c5"
_spare_engines = SimpleQueue[Engine]()


def warm_up() -> None:
    game = OthelloGame(moves="f5")
    game.tick(only(1, game.legal_actions(1)[0]))
    show(game, None)
    show(OthelloGame(moves=_SHORTEST_GAME), None)


def warm_up_engine() -> None:
    _value_for_black(Game())
    _ranking(Game(), 0.01)


def show(game: OthelloGame, seat: int | None) -> State:
    return game.view()


@contextmanager
def _engine() -> Iterator[Engine]:
    try:
        engine = _spare_engines.get_nowait()
    except Empty:
        engine = Engine(_TABLE_MB)
    try:
        yield engine
    finally:
        _spare_engines.put(engine)


def _value_for_black(position: Game) -> float:
    with _engine() as engine:
        score = engine.search(position, nodes=_GRAPH_NODES).score
    return round(-score if position.current_turn.value else score, 1)


def _ranking(position: Game, seconds: float = _HINT_SECONDS) -> list[tuple[int | None, float]]:
    with _engine() as engine:
        return [(m.action, round(m.score)) for m in engine.rank(position, time_limit=seconds)]


class OthelloOptions(Options):
    transcript: str = ""


class Othello(TurnTable):
    """With one player, that player moves for both sides."""

    options_type = OthelloOptions
    stand_in = "medium"
    game: OthelloGame

    def __init__(self, services: Services, players: Sequence[str], options: OthelloOptions) -> None:
        super().__init__(services, players)
        self._both_sides = list(players) == [HUMAN]
        self._unvalued = asyncio.Event()
        self._begin(options.transcript)
        if not self._both_sides:
            self.check_players(self.game)

    def _begin(self, transcript: str) -> None:
        if len(transcript) > _MOST_TRANSCRIPT_CHARACTERS:
            raise Refusal(f"a transcript may have {_MOST_TRANSCRIPT_CHARACTERS:,} characters")
        start, actions = OthelloGame(), list[int]()
        if transcript.strip():
            records = parse_games(transcript, skipped=_refuse)
            if len(records) != 1:
                raise Refusal(f"the text holds {len(records)} games; paste just one")
            start = OthelloGame(position=format_position(records[0].start))
            actions = list(records[0].actions)
        self._start, self.game = start, start.clone()
        self._line: list[int] = []
        """The moves played, and after them those that were taken back."""
        self._positions = [start.position()]
        self._values: list[float] = []
        for action in actions:
            self.apply(self.game.to_act()[0], action)

    def state(self, seat: int | None) -> State:
        return show(self.game, seat) | {
            "line": [self.game.action_name(action) for action in self._line],
            "values": self._values,
            "both_sides": self._both_sides,
            "can_undo": [self._undo_target(each) is not None for each in range(len(self.seating))],
        }

    def apply(self, seat: int, action: int) -> None:
        done = self.game.ticks
        self.game.tick(only(seat, action))
        if self._line[done : done + 1] != [action]:
            self._line[done:], self._positions[done + 1 :] = [action], [self.game.position()]
            del self._values[done + 1 :]

    def replay(self) -> Replay:
        names = self.seating.names() * (2 if self._both_sides else 1)
        return replay_of(self._start.clone(), self.game.history(), names)

    def bot_at(self, seat: int) -> str | None:
        return None if self._both_sides else super().bot_at(seat)

    async def get_bots_ready(self) -> None:
        await self.compiled("the engine", f"{__name__}:warm_up_engine")

    def choose(self, name: str, game: Any, seat: int, seed: int) -> int:
        level = game.bots().get(name)
        if not isinstance(level, Level):
            return super().choose(name, game, seat, seed)
        with _engine() as engine:
            action = level.choose(engine, game.position(), seed, self.limits.bot_seconds)
        return PASS if action is None else action

    def moved(self) -> None:
        super().moved()
        self._unvalued.set()

    async def run(self) -> None:
        """Keep the evaluation graph up with the moves."""
        await super().run()
        await self.get_bots_ready()
        while await self._unvalued.wait():
            self._unvalued.clear()
            while (done := len(self._values)) < len(self._positions):
                position = self._positions[done]
                value = await self.workers.think(_value_for_black, position)
                if len(self._values) == done and position in self._positions[done : done + 1]:
                    self._values.append(value)
                    self.host.changed()

    def _undo_target(self, seat: int) -> int | None:
        """How many moves stay. A friend's move is never taken back."""
        played = self.game.ticks
        for done in reversed(range(played)):
            mover = self._positions[done].current_turn.value
            if self._both_sides or (mover == seat and self._line[done] != PASS):
                return done
            if mover != seat and not self.seating.is_solo():
                break
        return None

    def _go_to(self, moves: int) -> None:
        self.game = self._start.clone()
        for action in self._line[:moves]:
            self.apply(self.game.to_act()[0], action)
        self.moved()

    @command
    def move(self, seat: int, action: int) -> None:
        self.take_turn((self.game.to_act() or [0])[0] if self._both_sides else seat, action)

    @command
    def undo(self, seat: int) -> None:
        if (target := self._undo_target(seat)) is None:
            raise Refusal("you have no move to take back")
        self._go_to(target)

    @command
    def go_to(self, seat: int, moves: int) -> None:
        if not self._both_sides:
            raise Refusal("only the analysis board can go to any move")
        self._go_to(max(0, moves))

    @command
    def again(self, seat: int) -> None:
        self.check_may_restart()
        self._begin("")
        self.moved()

    @command
    async def hint(self, seat: int) -> dict[str, Any]:
        """Every move with the margin that it leads to, best first."""
        position, board = self.game.position(), self.game.view()["board"]
        await self.get_bots_ready()
        return {"board": board, "moves": await self.workers.think(_ranking, position)}


def _refuse(number: int, error: Exception) -> None:
    raise error
