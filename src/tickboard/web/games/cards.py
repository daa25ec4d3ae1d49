"""Cards at the table. All that a page is sent is made from its own seat's view and log."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TypeAlias

from tickboard.cards import CardsGame, Deck, Library, parse_cards
from tickboard.core.errors import IllegalAction, reading
from tickboard.core.files import decode_text
from tickboard.core.replay import Recorder, Replay
from tickboard.play.running import run
from tickboard.web.commands import command
from tickboard.web.table import Options, Services, State, Upload, new_seed
from tickboard.web.turns import TurnTable, only

Logs: TypeAlias = dict[int | None, State]
"""What one action caused, for each seat and for spectators."""

_ACTIONS_LOGGED = 120
_LINES_PER_ACTION = 200


def warm_up() -> None:
    show(CardsGame(), 0)


def warm_up_play() -> None:
    run(Recorder(game := CardsGame()), ["greedy", "planner"], ticks=6)
    game.moves(game.to_act()[0])
    show(game, 0)
    with suppress(IllegalAction):  # the reason for a refusal is a kernel too
        game.tick(only(game.to_act()[0], game.parse_action("keep")))


def show(game: CardsGame, seat: int | None) -> State:
    return game.view(seat) | _last_log(game, seat)


def _last_log(game: CardsGame, seat: int | None) -> State:
    """Each action's lines are an entry of their own, so that they are sent only once."""
    events = game.events(seat)
    lines = [(e.depth, type(e).__name__, str(e)) for e in events[:_LINES_PER_ACTION]]
    if len(events) > len(lines):
        lines.append((0, "", f"... and {len(events) - len(lines):,} more"))
    return {f"log {game.ticks}": lines}


def _logs_of(game: CardsGame, actions: list[int | None]) -> Logs:
    game.tick(actions)
    return {viewer: _last_log(game, viewer) for viewer in (0, 1, None)}


class CardsOptions(Options):
    decks: tuple[str | Upload, str | Upload] | None = None
    """Each is a deck's name, or a file with its list."""
    cards: Upload | None = None
    """A designer's cards and decks."""


def _library(file: Upload | None) -> Library:
    if file is None:
        return parse_cards()
    with reading(file.name):
        return parse_cards(decode_text(file.data))


def _deck(library: Library, deck: str | Upload) -> Deck:
    if isinstance(deck, str):
        return library.deck(deck)
    with reading(deck.name):
        return library.deck(f"{decode_text(deck.data)}\n")  # one line would be taken for a name


class Cards(TurnTable):
    options_type = CardsOptions
    stand_in = "greedy"
    is_private = True
    needed_for_play = (f"{__name__}:warm_up_play",)
    bot_pause = 0.9
    game: CardsGame

    @classmethod
    def choices(cls, options: CardsOptions) -> list[str]:
        return _library(options.cards).decks

    def __init__(self, services: Services, players: Sequence[str], options: CardsOptions) -> None:
        super().__init__(services, players)
        library = _library(options.cards)
        decks = options.decks and [_deck(library, deck) for deck in options.decks]
        self._begin(CardsGame(new_seed(), decks, cards=library))
        self.check_players(self.game)

    def _begin(self, game: CardsGame) -> None:
        self.game = game
        self._recorder: Recorder | None = None
        self._logs = dict[int, Logs]()

    def state(self, seat: int | None) -> State:
        log = {key: lines for logs in self._logs.values() for key, lines in logs[seat].items()}
        moves = self.game.moves(seat) if seat is not None and self.has_started else []
        return self.game.view(seat) | log | {"moves": moves, "ticks": self.game.ticks}

    def apply(self, seat: int, action: int) -> None:
        self._recorder = self._recorder or Recorder(self.game, self.seating.names())
        before = self.game.clone()
        self._recorder.tick(actions := only(seat, action))
        self.host.spawn(self._write_log(self._logs, before, actions))

    async def _write_log(
        self, logs: dict[int, Logs], before: CardsGame, actions: list[int | None]
    ) -> None:
        """On a worker, as a designer's loop of triggers takes seconds to put into words."""
        ticks = before.ticks
        logs[ticks] = await self.workers.think(_logs_of, before, actions)
        logs.pop(ticks - _ACTIONS_LOGGED, None)
        self.host.changed()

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
