"""`Table`: one game as a room plays it. Each module in `games` makes its own kinds."""

import asyncio
import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol, Self, TypeAlias

import msgspec

from tickboard.core.checks import look_up
from tickboard.core.errors import TickboardError
from tickboard.core.interfaces import Simulation
from tickboard.core.replay import Replay
from tickboard.play.bots import bots_of
from tickboard.web.clocks import Metronome
from tickboard.web.commands import command
from tickboard.web.compiling import is_loaded
from tickboard.web.limits import Limits, Refusal
from tickboard.web.seating import HUMAN, Seating
from tickboard.web.shelf import Shelf
from tickboard.web.store import Store
from tickboard.web.workers import Workers

State: TypeAlias = dict[str, Any]
"""What a page draws. Only the entries that changed are sent, so split what changes apart."""


@dataclass(frozen=True)
class Services:
    limits: Limits
    workers: Workers
    store: Store
    shelf: Shelf
    metronome: Metronome = field(default_factory=Metronome)


class Host(Protocol):
    """What a table needs of its room."""

    def changed(self) -> None: ...
    def amend(self, changes: State) -> None: ...
    def unseat(self, seat: int) -> None: ...
    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]: ...


class Options(msgspec.Struct, forbid_unknown_fields=True):
    """What a page may choose when it opens a table."""


class Upload(msgspec.Struct):
    name: str
    data: bytes


class Table(ABC):
    """It is made on a worker. After that only the event loop touches it, so it needs no locks:
    slow work goes to a worker with a copy of what it needs.
    """

    options_type: ClassVar[type[Options]] = Options
    progress_type: ClassVar[Any] = None
    """What `progress` gives. It is a stored format: fields may be added, with defaults."""
    stand_in: str | None = None
    """The bot that takes a seat for which nobody came."""
    drop_in: ClassVar[bool] = False
    """Whether play needs no full table, and a newcomer may take the seat of one who left."""
    is_private: ClassVar[bool] = False
    """Whether seats see different things."""
    needed_for_play: ClassVar[tuple[str, ...]] = ()
    """Warm-ups that may finish after the board is shown."""

    game: Any
    host: Host

    def __init__(self, services: Services, players: Sequence[str]) -> None:
        self.services, self.seating = services, Seating(players)
        self.limits, self.workers = services.limits, services.workers
        self.saved_as: str | None = None
        self.unsaved: list[tuple[str, bytes]] = []
        """Replays that could not be written yet, each with its game's name."""
        self.notice: str | None = None
        self.notices = 0
        self._saving = asyncio.Lock()
        self.is_ready = all(map(is_loaded, self.needed_for_play))
        self.compiling: list[str] = []
        """What the table is waiting for, as the players are told."""
        self.stirred = asyncio.Event()
        """The room sets it after anything that may have started or stopped the clock."""

    @classmethod
    def choices(cls, options: Any) -> Any:
        """What a page may offer before it opens a table. It runs on a worker, without kernels."""
        return None

    @classmethod
    async def open(cls, services: Services, players: Sequence[str], options: Any) -> Self:
        make: Callable[..., Self] = cls
        return await services.workers.chore(make, services, players, options)

    @abstractmethod
    def state(self, seat: int | None) -> State:
        """All that a seat, or for None a spectator, is sent."""

    def about_match(self) -> State | None:
        return None

    def summary(self) -> str | None:
        """A line for the front page, or None while there is nothing to come back to."""
        return None

    async def progress(self) -> Any:  # noqa: B027
        """A copy of all that `resume` needs."""

    def resume(self, kept: Any) -> None:  # noqa: B027
        """It runs on a worker, on a table that has just been opened with the same options."""

    def tell(self, notice: str) -> None:
        """Show the players something that went wrong, even if they have seen it before."""
        self.notice, self.notices = notice, self.notices + 1

    async def load_kernels(self) -> None:
        for warm_up in self.needed_for_play:
            await self.workers.compiler.warm(warm_up)

    async def get_ready(self) -> None:
        for warm_up in self.needed_for_play:
            self.workers.compiler.start(warm_up)
        for warm_up in self.needed_for_play:
            await self.compiled("the game", warm_up)
        self.is_ready = True
        self.host.changed()

    async def compiled(self, what: str, warm_up: str) -> None:
        """Wait for a warm-up, and if it is slow tell the players why."""
        with ExitStack() as afterwards:

            def tell() -> None:
                self.compiling.append(what)
                afterwards.callback(self.host.changed)
                afterwards.callback(self.compiling.remove, what)
                self.host.changed()

            await self.workers.compiler.warm(warm_up, if_slow=tell)

    async def run(self) -> None:  # noqa: B027
        """What goes on by itself, from when play can start until the room closes."""

    async def clock(self, rate: float, beat: Callable[[], None]) -> None:
        """So many beats a second while `is_ticking`, and otherwise no work at all."""

        def beat_if_ticking() -> bool:
            if self.stirred.is_set():
                if not self.is_ticking:
                    return False
                self.stirred.clear()
            beat()
            return True

        while True:
            while not self.is_ticking:
                self.stirred.clear()
                await self.stirred.wait()
            await self.services.metronome.follow(rate, beat_if_ticking)

    def seat_changed(self, seat: int, joined: bool) -> None:  # noqa: B027
        """A player came or went."""

    def seats_changed(self, seat: int) -> None:  # noqa: B027
        """A seat passed to a bot or to another player, or fell open."""

    @property
    def is_waiting(self) -> bool:
        return not (self.drop_in or self.seating.is_full())

    @property
    def has_started(self) -> bool:
        return self.is_ready and not self.is_waiting

    @property
    def is_ticking(self) -> bool:
        """Whether a clock is about to change the state anyway."""
        return False

    @command
    def fill_seats(self, seat: int) -> None:
        """Stop waiting for friends."""
        for other in self.seating.free():
            self._reseat(other, to_bot=True)

    @command
    def free_seat(self, seat: int, other: int, to_bot: bool = False) -> None:
        """Its player's token stops working."""
        if seat != self.seating.host:
            raise Refusal("only the host can give a seat away")
        if other == seat or not 0 <= other < len(self.seating):
            raise Refusal("that is not another player's seat")
        self._reseat(other, to_bot)

    def _reseat(self, number: int, to_bot: bool) -> None:
        if to_bot and self.stand_in is None:
            raise Refusal("no bot plays at this table")
        seat = self.seating[number]
        seat.bot, seat.token, seat.name = self.stand_in if to_bot else None, None, ""
        self.host.unseat(number)
        self.seats_changed(number)

    @command
    def rename(self, seat: int, name: str) -> None:
        tidy = " ".join("".join(c if c.isprintable() else " " for c in name).split())
        self.seating[seat].name = tidy[: self.limits.name_length] or self.seating[seat].name
        self.host.changed()

    def check_players(self, game: Simulation) -> None:
        if len(self.seating) != game.seats:
            raise Refusal(f"this game has {game.seats} seats, not {len(self.seating)}")
        for seat in self.seating:
            look_up("player", seat.bot or HUMAN, {HUMAN: None, **bots_of(game)})

    def check_started(self) -> None:
        if self.is_waiting:
            raise Refusal("the game starts when every seat is taken")
        if not self.is_ready:
            raise Refusal("the game is still being compiled")

    async def keep(self, replay: Replay) -> None:
        """Save a finished match. If that fails it is held, and tried again with the next."""
        self.unsaved.append((self.game.info.name, await self.workers.chore(replay.to_bytes)))
        await self.save_again(0)

    @command
    async def save_again(self, seat: int) -> None:
        async with self._saving:
            while self.unsaved:
                self.saved_as = await self.stored(self.services.store.save_replay, *self.unsaved[0])
                if self.saved_as is None:
                    break
                del self.unsaved[0]

    async def stored(self, write: Callable[..., Any], *args: Any) -> Any:
        """Write to the data folder. If that fails the players are told, and play on."""
        try:
            result = await self.workers.chore(write, *args)
        except TickboardError as error:
            result = None
            self.tell(f"not saved: {error}")
        self.host.changed()
        return result

    def read_solved(self, game: str) -> dict[str, int]:
        try:
            return self.services.store.solved(game)
        except TickboardError as error:
            self.tell(f"solved levels are not remembered: {error}")
            return {}


def new_seed() -> int:
    return secrets.randbits(64)
