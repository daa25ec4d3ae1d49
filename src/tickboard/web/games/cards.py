"""Cards at the table. All that a page is sent is made from its own seat's view and log."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Literal, TypeAlias

import msgspec

from tickboard.cards import CardsGame, Deck, Library, parse_cards
from tickboard.cards.events import Entity, GameEvent
from tickboard.core.errors import IllegalAction, reading
from tickboard.core.files import decode_text
from tickboard.core.replay import Recorder, Replay, renamed
from tickboard.play.running import run
from tickboard.web.commands import command
from tickboard.web.journal import ACTIONS_LOGGED, Journal
from tickboard.web.matches import Recorded
from tickboard.web.table import Options, Services, State, Upload, new_seed
from tickboard.web.turns import TurnTable, only

Logs: TypeAlias = dict[int | None, State]
"""What one action caused, for each seat and for spectators."""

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
    return game.view(seat) | log_of(game, seat)


def log_of(game: CardsGame, seat: int | None) -> State:
    """Each action's lines are an entry of their own, so that they are sent only once."""
    events = game.events(seat)
    lines = [
        (e.depth, type(e).__name__, str(e), _cards_in(game.library, e))
        for e in events[:_LINES_PER_ACTION]
    ]
    if len(events) > len(lines):
        lines.append((0, "", f"... and {len(events) - len(lines):,} more", {}))
    return {f"log {game.ticks}": lines}


def _cards_in(library: Library, event: GameEvent) -> dict[str, str]:
    """The text of each card that an event names to its reader."""
    parts = msgspec.structs.astuple(event)
    names = [part.name if isinstance(part, Entity) else part for part in parts]
    return {name: library.text(name) for name in names if isinstance(name, str) and name in library}


def _logs_of(game: CardsGame, actions: list[int | None]) -> Logs:
    game.tick(actions)
    return {viewer: log_of(game, viewer) for viewer in (0, 1, None)}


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
    options_type, progress_type = CardsOptions, Recorded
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

    def summary(self) -> str | None:
        if self.is_finished or (not self.game.ticks and self.seating.is_solo()):
            return None
        return f"Turn {max(1, self.game.view()['turn'])}"

    async def progress(self) -> Recorded:
        return Recorded.of(self.game, self._recorder)

    def resume(self, kept: Recorded) -> None:
        self.game, self._recorder = kept.open()
        if self._recorder:
            journal = Journal(replay := self._recorder.replay(), log_of)
            for viewer in 0, 1, None:
                for step, entry in journal.entries(replay.steps, viewer).items():
                    self._logs.setdefault(step, {})[viewer] = entry

    def state(self, seat: int | None) -> State:
        log = {key: lines for logs in self._logs.values() for key, lines in logs[seat].items()}
        is_on = self.has_started and not self.is_finished
        moves = self.game.moves(seat) if seat is not None and is_on else []
        return self.game.view(seat) | log | {"moves": moves, "ticks": self.game.ticks}

    def apply(self, seat: int, action: int) -> None:
        self._recorder = self._recorder or Recorder(self.game)
        before = self.game.clone()
        self._recorder.tick(actions := only(seat, action))
        self.host.spawn(self._write_log(self._logs, before, actions))

    async def _write_log(
        self, logs: dict[int, Logs], before: CardsGame, actions: list[int | None]
    ) -> None:
        """On a worker, as a designer's loop of triggers takes seconds to put into words."""
        ticks = before.ticks
        logs[ticks] = await self.workers.think(_logs_of, before, actions)
        logs.pop(ticks - ACTIONS_LOGGED, None)
        self.host.changed()

    def replay(self) -> Replay:
        return renamed((self._recorder or Recorder(self.game)).replay(), self.seating.names())

    @command
    def move(self, seat: int, action: int, ticks: int) -> None:
        """A move that was chosen in an earlier position, as by a double click, is dropped."""
        if ticks == self.game.ticks:
            self.take_turn(seat, action)

    @command
    def why_not(self, seat: int, kind: Literal["play", "power", "attack"], place: int = 0) -> str:
        """Why a card in the hand, the hero power or a minion (-1 for the hero) can't be used."""
        self.check_playing(seat)
        if seat not in self.game.to_act():
            return "it is not your turn"
        attack = f"attack with own:{'hero' if place < 0 else place} on enemy:hero"
        action = self.game.parse_action({"play": f"play {place}", "attack": attack}.get(kind, kind))
        return self.game._refusal(action) or "it can be used"

    def restart(self) -> None:
        self._begin(self.game.restarted(new_seed()))
        self.moved()
