"""What all contests share: one end, conceding, and what the players must agree on."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Self

import msgspec

from tickboard.core.container import Save
from tickboard.core.interfaces import Simulation, save_of
from tickboard.core.registry import GameSpec
from tickboard.core.replay import Recorder, Recording, continued, recording_of
from tickboard.core.saves import open_save
from tickboard.web.commands import command
from tickboard.web.limits import Refusal
from tickboard.web.table import Services, State, Table

COUNTDOWN_SECONDS = 3


class Recorded(msgspec.Struct):
    """A game in progress: where it stands, and how it got there."""

    state: Save
    recording: Recording | None
    conceded: list[int] = []

    @classmethod
    def of(cls, game: Simulation, recorder: Recorder | None, conceded: Sequence[int] = ()) -> Self:
        return cls(save_of(game), recording_of(recorder) if recorder else None, list(conceded))

    def open(self, spec: GameSpec | None = None) -> tuple[Any, Recorder | None]:
        game = open_save(self.state, spec)
        return game, continued(self.recording, game, spec) if self.recording else None


class Match(Table):
    def __init__(self, services: Services, players: Sequence[str]) -> None:
        super().__init__(services, players)
        self.conceded: list[int] = []
        self.is_finished = False
        """Once it is, only a new game can follow."""
        self._votes = defaultdict[str, set[int]](set)

    @abstractmethod
    def restart(self) -> None:
        """Set up a new game."""

    @abstractmethod
    def save_replay(self) -> None:
        """The match has ended."""

    def about_match(self) -> State | None:
        return {
            "finished": self.is_finished,
            "conceded": self.conceded,
            "votes": {motion: sorted(seats) for motion, seats in self._votes.items()},
        }

    def bot_at(self, seat: int) -> str | None:
        """Where others play on, a bot stands in for one who has conceded."""
        return self.seating[seat].bot or (self.stand_in if seat in self.conceded else None)

    def finish(self) -> None:
        if not self.is_finished:
            self.is_finished = True
            self.save_replay()
            self.host.changed()

    def check_playing(self, seat: int) -> None:
        self.check_started()
        if self.is_finished:
            raise Refusal("the game is over")
        if seat in self.conceded:
            raise Refusal("you have conceded")

    def vote(self, motion: str, seat: int, is_for: bool) -> None:
        (self._votes[motion].add if is_for else self._votes[motion].discard)(seat)

    def is_agreed(self, motion: str) -> bool:
        return self._votes.get(motion, set()).issuperset(self.seating.people())

    def seats_changed(self, seat: int) -> None:
        for seats in self._votes.values():
            seats.discard(seat)
        self._restart_if_agreed()

    def _restart_if_agreed(self) -> None:
        if self.is_agreed("again"):
            del self._votes["again"]
            self.conceded, self.is_finished, self.saved_as = [], False, None
            self.restart()
            self.host.changed()

    @command
    def again(self, seat: int, wanted: bool = True) -> None:
        """The next game starts when every player has asked for it."""
        if not (self.is_finished or self.seating.is_solo()):
            raise Refusal("a game with friends must be finished first")
        self.vote("again", seat, wanted)
        self._restart_if_agreed()

    @command
    def concede(self, seat: int) -> None:
        self.check_playing(seat)
        self.conceded = [*self.conceded, seat]
        is_anyone_left = not set(self.seating.people()) <= set(self.conceded)
        if is_anyone_left and len(self.conceded) < len(self.seating) - 1:
            self.seats_changed(seat)
        else:
            self.finish()
        self.host.changed()
