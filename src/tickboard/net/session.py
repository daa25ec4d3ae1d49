"""What the host and its guests share: the update that a frame loop calls, and local input."""

import re
import secrets
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any, Self, TypeAlias, TypedDict

from tickboard.core import interrupts
from tickboard.core.checks import check_int, check_seconds, check_seed
from tickboard.core.errors import FilePath, IllegalAction, InvalidArgument, TickboardError
from tickboard.core.interfaces import Bot, Game, Simulation
from tickboard.core.replay import Replay
from tickboard.net.errors import NetError
from tickboard.net.messages import MAX_ACTION_BYTES, Input
from tickboard.net.pacing import Pacer, Stopwatch
from tickboard.net.packets import Dropped
from tickboard.net.timeline import Confirmed, Stats, Timeline
from tickboard.net.transport import Transport
from tickboard.play.running import seat_bots

Bots: TypeAlias = Sequence[str | Bot] | str | Bot

MAX_DELAY = 60
MAX_WINDOW = 120
DEFAULT_DELAY = 2
DEFAULT_WINDOW = 8
DEFAULT_TIMEOUT = 5.0
TURN_BASED_TICK_RATE = 30
FAREWELL_COPIES = 3

_MAX_PACKETS_PER_UPDATE = 1024
_RESEND_TICKS = 1.25  # over one, so that a peer that is ticking sends once a tick


class Status(Enum):
    """How far a session's match has come."""

    JOINING = "joining"
    """A guest is looking for the host, fetching the state, or coming back after a drop."""
    WAITING = "waiting"
    """The host is waiting for players."""
    PLAYING = "playing"
    FINISHED = "finished"


class Options(TypedDict, total=False):
    """The keywords that `Host` and `Guest` share."""

    delay: int
    window: int
    timeout: float
    bot: Bots | None
    seed: int
    effects: Callable[[Any], Any] | None
    record: FilePath | None
    clock: Callable[[], float]


@dataclass(frozen=True)
class Match:
    """What a session has once it has a game."""

    timeline: Timeline
    pacer: Pacer
    bots: list[Bot]


class Session(ABC):
    """One peer's side of a match. Call `update` once a frame, and draw `game`."""

    _transport: Transport
    _saves_evidence = True

    def __init__(
        self,
        *,
        delay: int = DEFAULT_DELAY,
        window: int = DEFAULT_WINDOW,
        timeout: float = DEFAULT_TIMEOUT,
        bot: Bots | None = None,
        seed: int = 0,
        effects: Callable[[Any], Any] | None = None,
        record: FilePath | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.delay = delay
        self.stats = Stats()
        self._window = check_int("the window", window, 0, MAX_WINDOW)
        self._timeout = check_seconds("the timeout", timeout)
        self._seed = check_seed(seed)
        self._bot, self._effects = bot, effects
        self._held_inputs = False
        self._record = None if record is None else Path(record)
        self._time = Stopwatch(clock)
        self._match: Match | None = None
        self._status = Status.JOINING
        self._seat: int | None = None
        self._next_input: int | None = None  # None while this peer gives no inputs
        self._action: Input = None
        self._sent_at = -float("inf")
        self._error: NetError | None = None

    @property
    def game(self) -> Any:
        """The game as predicted, to draw but not to change. None until a guest has the state."""
        return self._match.timeline.game if self._match else None

    @property
    def seat(self) -> int | None:
        """None for a spectator, and for a guest that the host has yet to answer."""
        return self._seat

    @property
    def status(self) -> Status:
        """How far the match has come: joining, waiting for players, playing or finished."""
        return self._status

    @property
    def finished(self) -> bool:
        """Whether the match has come to its end without an error."""
        return self._status is Status.FINISHED and self._error is None

    @property
    def tick(self) -> int:
        """How many ticks have run, predicted ones included."""
        return self._match.timeline.present if self._match else 0

    @property
    def confirmed_tick(self) -> int:
        """How many ticks have been played with everyone's real inputs. No rollback undoes those."""
        return self._match.timeline.confirmed if self._match else 0

    @property
    def confirmed_hash(self) -> int | None:
        """The state hash at `confirmed_tick`, or None before the match has begun."""
        return self._match.timeline.log.last_hash if self._match else None

    @property
    def delay(self) -> int:
        """The ticks between an action and its effect. It may be changed during a match."""
        return self._delay

    @delay.setter
    def delay(self, ticks: int) -> None:
        self._delay = check_int("the delay", ticks, 0, MAX_DELAY)

    @property
    @abstractmethod
    def round_trip(self) -> float:
        """Seconds to the host and back; for the host, to its farthest player."""

    def update(self, action: Any = None) -> list[Confirmed]:
        """Receive, roll back if need be, run the ticks that are due, and send. It never waits.

        `action` goes into this seat's next tick. The result holds the newly confirmed ticks,
        each once and in order. Raises `Refused`, `Disconnected` or `Desync`, once.
        """
        confirmed = [] if self._status is Status.FINISHED else self._update(action)
        if self._error and not confirmed:
            error, self._error = self._error, None
            raise error
        return confirmed

    def replay(self) -> Replay:
        """A replay of the confirmed ticks. A late joiner's starts at the state that it was sent."""
        if self._match is None:
            raise NetError("there is no replay, as the match has not been joined")
        return self._match.timeline.log.replay()

    @abstractmethod
    def stop(self) -> None:
        """Begin to leave the match or, as the host, to end it. Call `update` until `finished`."""

    @abstractmethod
    def close(self) -> None:
        """Leave at once, save the replay if `record` was given, and close the transport."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @abstractmethod
    def _receive(self, data: bytes, sender: Hashable) -> None:
        """Act on a datagram, or raise `Dropped`."""

    @abstractmethod
    def _manage(self) -> None:
        """Act on what has arrived, and on what has not."""

    @abstractmethod
    def _give_input(self, match: Match, tick: int, newest: bool) -> None:
        """Pass on this peer's input for a tick. Any but the newest fills a gap, and is idle."""

    @abstractmethod
    def _send(self, is_time: bool) -> None:
        """Send what is owed. `is_time` is true about once a tick."""

    def _update(self, action: Any) -> list[Confirmed]:
        self._hold_action(action)
        elapsed = self._time.advance()
        self._receive_all()
        if self._status is not Status.FINISHED:
            self._manage()
        if self._status is Status.FINISHED:
            return []
        confirmed, before, match = [], (self.tick, self._next_input), self._match
        if match and self._status is Status.PLAYING:
            self._play(match, self._ticks_due(match, elapsed))
            confirmed = match.timeline.confirm()
        rate = match.pacer.tick_rate if match else TURN_BASED_TICK_RATE
        is_time = (self._time.now - self._sent_at) * rate >= _RESEND_TICKS
        if is_time := is_time or before != (self.tick, self._next_input):
            self._sent_at = self._time.now
        self._send(is_time)
        return confirmed

    def _receive_all(self) -> None:
        for _ in range(_MAX_PACKETS_PER_UPDATE):
            if self._status is Status.FINISHED or (packet := self._transport.receive()) is None:
                return
            try:
                self._receive(*packet)
            except Dropped:
                self.stats.packets_dropped += 1

    def _transmit(self, data: bytes, to: Any) -> None:
        self.stats.packets_sent += 1
        self.stats.bytes_sent += len(data)
        self._transport.send(data, to)

    def _open_match(self, game: Simulation, start: int, tick_rate: int, held_inputs: bool) -> Match:
        self._held_inputs = held_inputs and not game.info.turn_based
        bots = self._rehearse(game, self._bot)
        timeline = Timeline(game, start, self.stats, self._held_inputs, self._effects)
        self._match = Match(timeline, Pacer(tick_rate), bots)
        return self._match

    def _rehearse(self, game: Simulation, chosen: Bots | None) -> list[Bot]:
        """A bot a seat, or none. All is tried out, so that nothing is compiled in mid-match."""
        bots = [] if chosen is None else seat_bots(game, [chosen] if callable(chosen) else chosen)
        twin = game.clone()
        for seat, bot in enumerate(bots):
            self._ask(bot, twin, seat)
        before = twin.snapshot()
        with suppress(IllegalAction):
            twin.tick([])
        twin.restore(before)
        return bots

    def _ticks_due(self, match: Match, elapsed: float) -> int:
        return match.pacer.due(elapsed)

    def _play(self, match: Match, due: int) -> None:
        timeline = match.timeline
        timeline.correct()
        for _ in range(due):
            if timeline.finished or timeline.present >= timeline.limit:
                return
            self._take_inputs(match)
            if not timeline.can_step(0 if self._next_input is None else self._window):
                self.stats.stalls += 1
                match.pacer.stall()
                return
            timeline.step()

    def _take_inputs(self, match: Match) -> None:
        """Give inputs up to the delay: several once it was raised, none once it was lowered."""
        timeline = match.timeline
        # A move must meet the position that it was chosen for.
        newest = timeline.present + (0 if timeline.game.info.turn_based else self._delay)
        while self._next_input is not None and self._next_input <= newest:
            self._give_input(match, self._next_input, self._next_input == newest)
            self._next_input += 1

    def _hold_action(self, action: Any) -> None:
        if self._seat is None or self._next_input is None or self._status is not Status.PLAYING:
            self._action = None
        elif action is not None or self._held_inputs:
            self._action = _encoded(self.game, action)

    def _own_input(self, match: Match, seat: int) -> Input:
        action = self._action
        if not self._held_inputs:
            self._action = None
        if action is None and match.bots:
            return self._ask(match.bots[seat], match.timeline.game, seat)
        return action

    def _ask(self, bot: Bot, game: Simulation, seat: int) -> Input:
        may_act = seat in game.to_act() if isinstance(game, Game) else not game.is_over()
        return _encoded(game, bot(game, seat, self._seed)) if may_act else None

    def _finish(self, error: NetError | None = None) -> None:
        self._status, self._error = Status.FINISHED, error
        self._transport.close()
        if self._match:
            self._match.timeline.rewind(self._match.timeline.confirmed)
            if self._record and getattr(error, "replay", None) is None:
                with interrupts.held():
                    self.replay().save(self._record)

    def _save_evidence(self) -> Path | None:
        """Save the replay of a desync, where it was to go anyway or in the working folder."""
        if not self._saves_evidence:
            return None
        path = self._record or replay_path(self.game, "desync")
        try:
            self.replay().save(path)
        except TickboardError:  # the desync is the greater news
            self._record = None
            return None
        return path


def replay_path(game: Simulation, label: str) -> Path:
    """A name in the working folder that no other peer or match will choose."""
    name = re.sub(r"[^\w-]", "_", game.info.name)[:40]
    return Path(f"{name}-{label}-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}.replay")


def _encoded(game: Simulation, action: Any) -> Input:
    """Local actions take the same way as remote ones, so that every peer runs the same value."""
    if action is None:
        return None
    data = bytes(game.encode_action(action))
    if len(data) > MAX_ACTION_BYTES:
        raise InvalidArgument(
            f"an action takes {len(data)} bytes, but at most {MAX_ACTION_BYTES} can be sent"
        )
    return data
