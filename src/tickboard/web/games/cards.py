"""Cards at the table. All that a page is sent is made from its own seat's view and log."""

from collections import deque
from collections.abc import Sequence

from tickboard.cards import CardsGame
from tickboard.core.replay import Recorder, Replay
from tickboard.play.running import run
from tickboard.web.commands import command
from tickboard.web.table import Options, Services, State, new_seed
from tickboard.web.turns import TurnTable, only

_ACTIONS_LOGGED = 120
_LINES_PER_ACTION = 200


def warm_up() -> None:
    game = CardsGame()
    run(Recorder(game), ["greedy", "random"], ticks=6)
    game.moves(game.to_act()[0])
    show(game, 0)


def show(game: CardsGame, seat: int | None) -> State:
    return game.view(seat) | _last_log(game, seat)


def _last_log(game: CardsGame, seat: int | None) -> State:
    """Each action's lines are an entry of their own, so that they are sent only once."""
    events = game.events(seat)
    lines = [(e.depth, type(e).__name__, str(e)) for e in events[:_LINES_PER_ACTION]]
    if len(events) > len(lines):
        lines.append((0, "", f"... and {len(events) - len(lines):,} more"))
    return {f"log {game.ticks}": lines}


class CardsOptions(Options):
    decks: tuple[str, str] | None = None
    """Names of built-in decks, or lists as text."""


class Cards(TurnTable):
    options_type = CardsOptions
    stand_in = "greedy"
    is_private = True
    bot_pause = 0.9
    game: CardsGame

    def __init__(self, services: Services, players: Sequence[str], options: CardsOptions) -> None:
        super().__init__(services, players)
        self._begin(CardsGame(new_seed(), options.decks))
        self.check_players(self.game)

    def _begin(self, game: CardsGame) -> None:
        self.game = game
        self._recorder: Recorder | None = None
        self._logs = {seat: deque[State](maxlen=_ACTIONS_LOGGED) for seat in (0, 1, None)}

    def state(self, seat: int | None) -> State:
        log = {key: lines for entry in self._logs[seat] for key, lines in entry.items()}
        moves = [] if seat is None or self.is_waiting else self.game.moves(seat)
        return self.game.view(seat) | log | {"moves": moves, "ticks": self.game.ticks}

    def apply(self, seat: int, action: int) -> None:
        self._recorder = self._recorder or Recorder(self.game, self.seating.names())
        self._recorder.tick(only(seat, action))
        for viewer, log in self._logs.items():
            log.append(_last_log(self.game, viewer))

    def replay(self) -> Replay:
        assert self._recorder
        return self._recorder.replay()

    @command
    def move(self, seat: int, action: int, ticks: int) -> None:
        """A move that was chosen in an earlier position, as by a double click, is dropped."""
        if ticks == self.game.ticks:
            self.take_turn(seat, action)

    @command
    def again(self, seat: int) -> None:
        self.check_may_restart()
        self._begin(self.game.restarted(new_seed()))
        self.moved()
