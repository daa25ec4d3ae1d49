"""The table for a user's game, turn-based or in real time."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from tickboard.core.interfaces import Game
from tickboard.core.replay import renamed
from tickboard.web.clocks import beats
from tickboard.web.commands import command
from tickboard.web.games.own.session import OwnProgress, Session
from tickboard.web.limits import Refusal
from tickboard.web.matches import COUNTDOWN_SECONDS, Match
from tickboard.web.shelf import fault_of
from tickboard.web.table import Options, Services, State
from tickboard.web.turns import TurnTable

T = TypeVar("T")

_MOST_FRAMES_A_SECOND = 30
_MOST_QUEUED_ACTIONS = 4
_PATIENCE_SECONDS = 2


class OwnOptions(Options):
    game: str


class OwnTable(Match):
    """Only `run` changes the session. Commands leave word of what they want, and stir it."""

    options_type, progress_type = OwnOptions, OwnProgress
    is_private = True

    def __init__(self, services: Services, players: Sequence[str], options: OwnOptions) -> None:
        super().__init__(services, players)
        self._own = services.shelf.find(options.game)
        self._busy = asyncio.Lock()
        self._fault: dict[str, str] | None = None
        self._wants_new_game = self._paused = False
        self._reloads = 0
        try:
            self._adopt(Session(self._own, len(players)))
            self.check_players(self.game)
            self._progress = self._session.progress(self.conceded)
            self._shown = self._session.look([None, *self.seating.people()])
        except Exception as error:
            raise Refusal(fault_of(error)["text"]) from error
        self.stand_in = self._own.about["rival"]

    def _adopt(self, session: Session) -> None:
        self._session, self.game = session, session.game
        self._rate: int | None = session.game.info.tick_rate
        self._queues = [deque[tuple[Any, bool]](maxlen=_MOST_QUEUED_ACTIONS) for _ in self.seating]
        self._held: list[Any] = [None] * len(self.seating)
        """In real time an input record stays as it is until the next one comes."""
        self._countdown = COUNTDOWN_SECONDS

    def summary(self) -> str | None:
        ticks = self._shown[None]["ticks"]
        if self.is_finished or (not ticks and self.seating.is_solo()):
            return None
        so_far = f"{ticks // self._rate} s played" if self._rate else f"move {ticks + 1}"
        return f"{self._own.about['title']}, {so_far}"

    async def progress(self) -> OwnProgress:
        """While the user's code is stuck, an earlier copy has to do."""
        await asyncio.wait([self.host.spawn(self._note_progress())], timeout=_PATIENCE_SECONDS)
        return self._progress

    async def _note_progress(self) -> None:
        self._progress = await self._work(self._session.progress, self.conceded)

    def resume(self, kept: OwnProgress) -> None:
        try:
            session, loss = Session.carried_over(self._own, len(self.seating), kept)
            self._shown = session.look([None, *self.seating.people()])
        except Exception as error:
            raise Refusal(fault_of(error)["text"]) from error
        self._adopt(session)
        self._progress, self.conceded = kept, kept.played.conceded
        if loss:
            self.tell(loss)

    def state(self, seat: int | None) -> State:
        shown = self._shown.get(seat, self._shown[None])
        has_chosen = seat is not None and not self._rate and bool(self._queues[seat])
        return shown | {
            "title": self._own.about["title"],
            "fault": self._own.fault or self._fault,
            "reloads": self._reloads,
            "has_chosen": has_chosen,
            "paused": self._paused,
            "countdown": self._countdown if self._rate else 0,
        }

    async def get_ready(self) -> None:
        self._own.listeners.add(listener := self.host.changed)
        try:
            await super().get_ready()
            await asyncio.Future()  # until the room closes
        finally:
            self._own.listeners.discard(listener)

    async def _work(self, work: Callable[..., T], *args: Any) -> T:
        async with self._busy:
            return await self.workers.think(work, *args)

    @property
    def _may_play(self) -> bool:
        is_held_up = self.is_finished or self._paused or self._fault or self._is_outdated
        return self.has_started and not is_held_up and self.seating.is_attended()

    @property
    def _is_outdated(self) -> bool:
        return self._wants_new_game or self._session.make is not self._own.make

    @property
    def is_ticking(self) -> bool:
        return bool(self._rate) and self._may_play and not self._countdown

    async def run(self) -> None:
        while True:
            self.stirred.clear()
            try:
                if not await self._advance():
                    await self.stirred.wait()
            except (Exception, SystemExit) as error:
                self._fault = fault_of(error)
                for queue in self._queues:
                    queue.clear()
                self.host.changed()

    async def _advance(self) -> bool:
        """Do the next thing that is due, if there is any."""
        if self._is_outdated:
            await self._renew()
        elif not self._fault and not self._shown.keys() >= set(self.seating.people()):
            await self._show()
        elif self._may_play and self._rate:
            await self._play_in_real_time(self._rate)
        else:
            return self._may_play and await self._play_turn()
        return True

    async def _renew(self) -> None:
        own, seats, old = self._own, len(self.seating), self._session
        is_new, self._wants_new_game, self._fault = self._wants_new_game, False, None
        self._reloads += old.make is not own.make
        old.make = own.make  # if the new code fails, it is not tried over and over
        if is_new:
            self._adopt(await self._work(Session, own, seats))
        else:
            await self._note_progress()
            session, loss = await self._work(Session.carried_over, own, seats, self._progress)
            self._adopt(session)
            if loss:
                self.tell(loss)
        await self._show()

    async def _show(self, after: Callable[[], None] = lambda: None) -> None:
        def look(viewers: list[int | None]) -> dict[int | None, State]:
            after()
            return self._session.look(viewers)

        self._shown = await self._work(look, [None, *self.seating.people()])
        is_too_long = self._shown[None]["ticks"] >= self.limits.match_ticks
        if (self._shown[None]["over"] or is_too_long) and not self._wants_new_game:
            self.finish()
        self.host.changed()

    async def _play_turn(self) -> bool:
        """Seats that act at once choose unseen, and the game ticks when all have."""
        to_act, began = self._shown[None]["to_act"], time.monotonic()
        people = [seat for seat in to_act if not self.bot_at(seat)]
        if not to_act or not all(self._queues[seat] for seat in people):
            return False
        actions: list[Any] = [None] * len(self.seating)
        for seat in to_act:
            if name := self.bot_at(seat):
                actions[seat] = await self._work(self._session.choice_of, name, seat)
            else:
                actions[seat], _ = self._queues[seat][0]
        if not people:
            await asyncio.sleep(began + TurnTable.bot_pause - time.monotonic())
        if self._may_play:
            await self._show(lambda: self._session.tick(actions))
            for queue in self._queues:
                queue.clear()
        return True

    async def _play_in_real_time(self, rate: int) -> None:
        while self._countdown and self._may_play:
            await asyncio.sleep(1)
            self._countdown -= 1
            self.host.changed()
        each_frame = -(-rate // _MOST_FRAMES_A_SECOND)
        async for _ in beats(rate / each_frame):
            if not self._may_play:
                break
            ticks = [
                list(map(self._next_action, range(len(self.seating)))) for _ in range(each_frame)
            ]
            bots = {n: name for n in range(len(self.seating)) if (name := self.bot_at(n))}
            await self._show(lambda: _tick_all(self._session, ticks, bots))  # noqa: B023
        self._countdown = COUNTDOWN_SECONDS

    def _next_action(self, seat: int) -> Any:
        if not self._queues[seat]:
            return self._held[seat]
        action, is_held = self._queues[seat].popleft()
        self._held[seat] = action if is_held else None
        return action

    def seat_changed(self, seat: int, joined: bool) -> None:
        self._held[seat] = None

    def restart(self) -> None:
        self._wants_new_game, self._paused = True, False

    def save_replay(self) -> None:
        self.host.spawn(self._save(self._session, self.seating.names()))

    async def _save(self, session: Session, names: list[str]) -> None:
        await self.keep(renamed(await self._work(session.recorder.replay), names))

    def _choose(self, seat: int, action: Any, is_held: bool = False) -> None:
        self._fault = None
        self._queues[seat].append((action, is_held))

    def _is_stale(self, seat: int, ticks: int) -> bool:
        """A move that was chosen in an earlier position, as by a double click, is dropped."""
        self.check_playing(seat)
        return not self._rate and (ticks != self._shown[None]["ticks"] or bool(self._queues[seat]))

    @command
    def move(self, seat: int, action: int, ticks: int) -> None:
        if self._is_stale(seat, ticks):
            return
        if action not in dict(self.state(seat)["actions"]):
            raise Refusal("that move is not possible now")
        self._choose(seat, action)

    @command
    async def click(self, seat: int, x: int, y: int, ticks: int) -> None:
        session = self._session
        try:
            action = await self._work(session.action_at, seat, x, y)
        except Exception as error:
            self._fault, action = fault_of(error), None
        if action is not None and session is self._session and not self._is_stale(seat, ticks):
            self._choose(seat, action)

    @command
    def give(self, seat: int, values: dict[str, bool | int | float | str]) -> None:
        """The values of an input record."""
        action = self._session.action_of(values)
        if not self._rate:
            self.check_playing(seat)
            self._choose(seat, action)
        elif self.is_ticking:
            self._queues[seat].append((action, True))
        else:
            self._held[seat] = action

    @command
    def pause(self, seat: int, paused: bool) -> None:
        if not self.seating.is_solo():
            raise Refusal("a game with friends can't be paused")
        self._paused = paused


def _tick_all(session: Session, ticks: list[list[Any]], bots: dict[int, str]) -> None:
    game = session.game
    for actions in ticks:
        if game.is_over():
            return
        for seat, name in bots.items():
            actions[seat] = session.choice_of(name, seat)
        if isinstance(game, Game):  # a move may have become illegal while it waited
            actions = [a if a in game.legal_actions(n) else None for n, a in enumerate(actions)]
        session.tick(actions)
