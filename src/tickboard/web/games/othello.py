"""Othello at the table: against the engine or a friend, or moving for both sides."""

import threading
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from tickboard.core.checks import check_int
from tickboard.core.errors import FormatError
from tickboard.core.replay import Replay
from tickboard.othello import PASS, Game, OthelloGame, format_position, parse_games
from tickboard.othello.levels import Level
from tickboard.web.commands import command
from tickboard.web.games.othello_study import Line, Study, ranking, spare_engine, value_of
from tickboard.web.limits import Refusal
from tickboard.web.seating import HUMAN
from tickboard.web.table import Options, Services, State
from tickboard.web.turns import TurnTable, only, replay_of

_MOST_TRANSCRIPT_CHARACTERS = 64_000
_SHORTEST_GAME = "e6 f4 e3 f6 g5 d6 e7 f5 c5"
_SIDES = "Black", "White"


def warm_up() -> None:
    game = OthelloGame(moves="f5")
    game.tick(only(1, game.legal_actions(1)[0]))
    show(game, None)
    show(OthelloGame(moves=_SHORTEST_GAME), None)


def warm_up_engine() -> None:
    value_of(Game(), 0, None)
    ranking(Game(), 0.01)


def show(game: OthelloGame, seat: int | None) -> State:
    return game.view()


class OthelloOptions(Options):
    transcript: str = ""


class Lines(Struct):
    start: str
    lines: list[Line]
    line: int
    moves: int
    names: list[str]


class Othello(TurnTable):
    """With one player it is an analysis board: that player moves for both sides, and a move that
    leaves the main line starts a variation.
    """

    options_type, progress_type = OthelloOptions, Lines
    stand_in = "medium"
    game: OthelloGame

    def __init__(self, services: Services, players: Sequence[str], options: OthelloOptions) -> None:
        super().__init__(services, players)
        self._both_sides = list(players) == [HUMAN]
        self._moved = threading.Event()
        """It cuts short the valuing of a position, as another may now matter more."""
        self._begin(options.transcript)
        if not self._both_sides:
            self.check_players(self.game)

    def _begin(self, transcript: str) -> None:
        if len(transcript) > _MOST_TRANSCRIPT_CHARACTERS:
            raise Refusal(f"a transcript may have {_MOST_TRANSCRIPT_CHARACTERS:,} characters")
        start, main, self._names = OthelloGame(), Line(), list(_SIDES)
        if transcript.strip():
            records = parse_games(transcript, skipped=_refuse)
            if len(records) != 1:
                raise Refusal(f"the text holds {len(records)} games; paste just one")
            (record,) = records
            start, main = OthelloGame(position=format_position(record.start)), record.actions
            self._names = [record.black or _SIDES[0], record.white or _SIDES[1]]
        self._study = Study(start, [main])
        self._go_to(0, len(main))

    def _go_to(self, line: int, moves: int) -> None:
        self._line = line
        self.game = self._study.game_after(self._study.lines[line][:moves])

    def summary(self) -> str | None:
        if self.is_finished or (not self._study.lines[0] and self.seating.is_solo()):
            return None
        if self._both_sides:
            return "Analysis of {} against {}".format(*self._names)
        return f"Move {self.game.ticks + 1}"

    async def progress(self) -> Lines:
        start = format_position(self._study.position(()))
        return Lines(start, list(self._study.lines), self._line, self.game.ticks, self._names)

    def resume(self, kept: Lines) -> None:
        if not 0 <= kept.line < len(kept.lines):
            raise FormatError("it is damaged: it has no such line")
        self._study, self._names = Study(OthelloGame(position=kept.start), kept.lines), kept.names
        self._go_to(kept.line, kept.moves)

    @property
    def _gives_advice(self) -> bool:
        """The graph tells as much as a hint does."""
        return self.is_finished or self.seating.is_solo() or self.is_agreed("hints")

    def state(self, seat: int | None) -> State:
        return show(self.game, seat) | {
            **self._study.describe(self._line, self._gives_advice),
            "advises": self._gives_advice,
            "both_sides": self._both_sides,
            "names": self._names,
            "can_undo": [self._undo_target(each) is not None for each in range(len(self.seating))],
        }

    def apply(self, seat: int, action: int) -> None:
        played = self._study.lines[self._line][: self.game.ticks]
        (game := self.game.clone()).tick(only(seat, action))
        self._line, self.game = self._study.follow(self._line, (*played, action)), game

    def replay(self) -> Replay:
        names = self._names if self._both_sides else self.seating.names()
        played = self._study.lines[self._line][: self.game.ticks]
        return replay_of(self._study.game_after(()), played, names)

    def about_match(self) -> State | None:
        return None if self._both_sides else super().about_match()

    def finish(self) -> None:
        """An analysis never ends. A game that is played out on it is saved, but no variation."""
        if not self._both_sides:
            super().finish()
        elif self._line == 0:
            self.save_replay()

    def bot_at(self, seat: int) -> str | None:
        return None if self._both_sides else super().bot_at(seat)

    async def get_bots_ready(self) -> None:
        await self.compiled("the engine", f"{__name__}:warm_up_engine")

    def choose(self, name: str, game: Any, seat: int, seed: int) -> int:
        level = game.bots().get(name)
        if not isinstance(level, Level):
            return super().choose(name, game, seat, seed)
        with spare_engine() as engine:
            action = level.choose(engine, game.position(), seed, self.limits.bot_seconds)
        return PASS if action is None else action

    def moved(self) -> None:
        super().moved()
        if self._study.has_unvalued(self._line):
            self._moved.set()

    def seat_changed(self, seat: int, joined: bool) -> None:
        super().seat_changed(seat, joined)
        self._moved.set()

    async def run(self) -> None:
        """Value every position, and then better and better, for as long as anyone is looking."""
        await super().run()
        await self.get_bots_ready()
        while True:
            self.stirred.clear()
            self._moved = stop = threading.Event()
            study, is_wanted = self._study, self._gives_advice and self.seating.is_attended()
            if not (task := is_wanted and study.next_task(self._line)):
                await self.stirred.wait()
                continue
            path, effort = task
            pool = self.workers.ponder if effort else self.workers.think
            try:
                value = await pool(value_of, study.position(path), effort, stop if effort else None)
            finally:
                is_whole = not (effort and stop.is_set())
                stop.set()
            if is_whole:
                study.values[path] = value
                self.host.changed()

    def _undo_target(self, seat: int) -> int | None:
        """How many moves stay. A friend's move is never taken back."""
        line = self._study.lines[self._line]
        for done in reversed(range(0 if self.is_finished else self.game.ticks)):
            mover = self._study.position(line[:done]).current_turn.value
            if self._both_sides or (mover == seat and line[done] != PASS):
                return done
            if mover != seat and not self.seating.is_solo():
                break
        return None

    @command
    def move(self, seat: int, action: int) -> None:
        self.take_turn((self.game.to_act() or [0])[0] if self._both_sides else seat, action)

    @command
    def undo(self, seat: int) -> None:
        self.check_playing(seat)
        if (target := self._undo_target(seat)) is None:
            raise Refusal("you have no move to take back")
        if not self._both_sides:
            self._study.lines[0] = self._study.lines[0][:target]
        self._show_move(target, self._line)

    @command
    def go_to(self, seat: int, moves: int, line: int | None = None) -> None:
        if not self._both_sides:
            raise Refusal("only the analysis board can go to any move")
        line = self._line if line is None else line
        self._show_move(max(0, moves), check_int("the line", line, 0, len(self._study.lines) - 1))

    @command
    def skip(self, seat: int, moves: int) -> None:
        self.go_to(seat, self.game.ticks + moves)

    def _show_move(self, moves: int, line: int) -> None:
        """Stepping back out of a variation returns to the line that it left."""
        self._go_to(self._study.first_with(self._study.lines[line][:moves]), moves)
        self.moved()

    def restart(self) -> None:
        if self._both_sides:
            raise Refusal("an analysis is kept; paste another game on the front page")
        self._begin("")
        self.moved()

    @command
    def allow_hints(self, seat: int, allowed: bool) -> None:
        self.vote("hints", seat, allowed)

    @command
    async def hint(self, seat: int) -> dict[str, Any]:
        """Every move with the margin that it leads to and whether that is exact, best first."""
        if not self._gives_advice:
            raise Refusal("between friends, hints are off unless both allow them")
        position, board = self.game.position(), self.game.view()["board"]
        await self.get_bots_ready()
        return {"board": board, "moves": await self.workers.think(ranking, position)}


def _refuse(number: int, error: Exception) -> None:
    raise error
