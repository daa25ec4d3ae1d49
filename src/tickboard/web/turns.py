"""What turn-based tables with bots have in common."""

import asyncio
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from tickboard.core.interfaces import Game
from tickboard.core.replay import Recorder, Replay
from tickboard.play.bots import bot
from tickboard.web.matches import Match
from tickboard.web.table import Services, new_seed


class TurnTable(Match):
    bot_pause: ClassVar[float] = 0.6
    """The least time that a bot takes, so that people can follow its moves."""

    def __init__(self, services: Services, players: Sequence[str]) -> None:
        super().__init__(services, players)
        self._thinking: asyncio.Task[Any] | None = None

    @abstractmethod
    def apply(self, seat: int, action: int) -> None:
        """Tick the game."""

    @abstractmethod
    def replay(self) -> Replay:
        """The match so far."""

    def choose(self, name: str, game: Any, seat: int, seed: int) -> int:
        """A bot's move. This runs on a worker, with a copy of the game."""
        action: int = bot(game, name)(game, seat, seed)
        return action

    def save_replay(self) -> None:
        self.moved()
        self.host.spawn(self.keep(self.replay()))

    def seats_changed(self, seat: int) -> None:
        super().seats_changed(seat)
        self.moved()

    def seat_changed(self, seat: int, joined: bool) -> None:
        if joined and not self._thinking:  # the seat may have been the last one open
            self.moved()

    async def get_bots_ready(self) -> None:
        """Wait for kernels that only the bots need."""

    async def run(self) -> None:
        self.moved()

    def take_turn(self, seat: int, action: int) -> None:
        self.check_playing(seat)
        self.apply(seat, action)
        self.moved()
        if self.game.is_over():
            self.finish()

    def moved(self) -> None:
        """Call it after any change of position: a bot's thoughts on the old one are dropped."""
        if self._thinking and self._thinking is not asyncio.current_task():
            self._thinking.cancel()
        self._thinking = None
        for seat in self.game.to_act()[:1]:
            if (name := self.bot_at(seat)) and self.has_started and not self.is_finished:
                self._thinking = self.host.spawn(self._let_bot_move(name, seat))
        self.host.changed()

    async def _let_bot_move(self, name: str, seat: int) -> None:
        # The pause comes first, so that a burst of undos starts no search at all.
        await asyncio.sleep(self.bot_pause)
        await self.get_bots_ready()
        position, seed = self.game.clone(), new_seed()
        self.take_turn(seat, await self.workers.think(self.choose, name, position, seat, seed))


def only(seat: int, action: int) -> list[int | None]:
    """A tick's actions, when one seat acts."""
    return [*[None] * seat, action]


def replay_of(start: Game, actions: Sequence[int], names: Sequence[str]) -> Replay:
    """For tables with undo, which record a match only once it stands."""
    recorder = Recorder(start, names)
    for action in actions:
        recorder.tick(only(start.to_act()[0], action))
    return recorder.replay()
