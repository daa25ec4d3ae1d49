"""The table at which a replay is watched, scrubbed and stepped."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Any, Self

from msgspec import Meta

from tickboard.core import container
from tickboard.core.checks import check_int, quoted
from tickboard.core.errors import IllegalAction, reading
from tickboard.core.interfaces import Game, Simulation
from tickboard.core.registry import is_built_in, new
from tickboard.core.replay import Cursor, Recorder, Recording, Replay
from tickboard.core.usercode import import_object
from tickboard.web import games
from tickboard.web.clocks import beats
from tickboard.web.commands import command
from tickboard.web.journal import Journal
from tickboard.web.limits import Refusal
from tickboard.web.looks import show_anything
from tickboard.web.table import Options, Services, State, Table, Upload
from tickboard.web.turns import only

Show = Callable[[Any, int | None], State]

_FRAME_RATE = 30
_TURNS_A_SECOND = {"sokoban": 8}
_USUAL_TURNS_A_SECOND = 1.5
_SLICE_SECONDS = 0.1


def warm_up(name: str) -> None:
    recorder = Recorder(game := new(name))
    recorder.tick(_some_move(game))
    game = Replay.from_bytes(recorder.replay().to_bytes()).play()
    show: Show = show_anything
    if name in games.NAMES:
        show = import_object(f"{games.__name__}.{name}:show")
    show(game, None)


def _some_move(game: Simulation) -> list[int | None]:
    if not isinstance(game, Game):
        return []
    seat = game.to_act()[0]
    return only(seat, game.legal_actions(seat)[0])


class PlaybackOptions(Options):
    saved: str = ""
    file: Upload | None = None


class Playback(Table):
    """Only `run` moves the cursor, on a worker; commands say where it should be."""

    options_type = PlaybackOptions

    @classmethod
    async def open(cls, services: Services, players: Sequence[str], options: Any) -> Self:
        chore, workers = services.workers.chore, services.workers
        file = options.file or Upload(
            options.saved, await chore(services.store.read_replay, options.saved)
        )
        with reading(file.name):
            if not container.is_text(file.data):
                name = await chore(_game_of, file.data, services.limits.replay_steps)
                own = await chore(services.shelf.maker_of, name)
                if own is None and not is_built_in(name):
                    raise Refusal(
                        f"it holds the game {quoted(name)}; to watch it, start the table as "
                        "`tickboard serve FILE.py:name`"
                    )
                read: Callable[[bytes], Replay] = partial(Replay.from_bytes, game=own)
            else:
                name = games.WITH_TEXT_REPLAYS
                read = (await games.module(name, workers)).read_text_replay
            show: Show = show_anything
            log_of: Show | None = None
            if is_built_in(name):
                await workers.compiler.warm(f"{__name__}:warm_up", name)
            if name in games.NAMES:
                module = await games.module(name, workers)
                show, log_of = module.show, getattr(module, "log_of", None)
            return await chore(lambda: cls(services, read(file.data), show, log_of, file.name))

    def __init__(
        self, services: Services, replay: Replay, show: Show, log_of: Show | None, title: str
    ) -> None:
        super().__init__(services, ["human"])
        _check_length(replay.steps, self.limits.replay_steps)
        self._replay, self._show, self._title = replay, show, title
        self._cursor, self._journal = Cursor(replay), log_of and Journal(replay, log_of)
        self._doubt: str | None = None
        info, self._seats = self._cursor.game.info, self._cursor.game.seats
        self._info = info
        self._rate = info.tick_rate or _TURNS_A_SECOND.get(info.name, _USUAL_TURNS_A_SECOND)
        self._wanted, self._speed, self._playing = 0.0, 1.0, False
        self._viewer: int | None = 0 if info.hidden_information else None
        self._shown = self._look(0, self._viewer)
        self._stirred = asyncio.Event()

    def state(self, seat: int | None) -> State:
        (step, viewer), view = self._shown
        names = self._replay.names[: self._seats]
        names += [""] * (self._seats - len(names))
        about = {
            "title": self._title,
            "game": self._info.name if self._show is not show_anything else "anything",
            "names": [name or f"Player {n}" for n, name in enumerate(names, 1)],
            "steps": self._replay.steps,
            "tick_rate": self._info.tick_rate,
            "hidden": self._info.hidden_information,
            "doubt": self._doubt,
        }
        at = {"step": step, "viewer": viewer, "playing": self._playing, "speed": self._speed}
        return {**view, "replay": about, "cursor": at}

    async def _verify(self) -> None:
        verdict = await self.workers.solve(self._replay.verify)
        if not verdict:
            self._doubt = (
                f"This replay fails verification at tick {verdict.bad_tick}: {verdict.reason}"
            )
            self.host.changed()

    async def run(self) -> None:
        self.host.spawn(self._verify())
        while await self._stirred.wait():
            self._stirred.clear()
            async for _ in beats(_FRAME_RATE):
                if self._playing:
                    self._go_to(self._wanted + self._speed * self._rate / _FRAME_RATE)
                    self._playing = self._wanted < self._replay.steps
                    self._playing &= self.seating.is_attended()
                wanted = int(self._wanted), self._viewer
                if wanted != self._shown[0]:
                    await self._catch_up(*wanted)
                elif not self._playing:
                    self.host.changed()
                    break
                self.host.changed()

    async def _catch_up(self, step: int, viewer: int | None) -> None:
        try:
            self._shown = await self.workers.chore(self._look, step, viewer)
        except IllegalAction as error:
            self.seek(0, reached := self._cursor.step)
            self.tell(f"the replay can't be played past step {reached}: {error}")

    def _look(self, step: int, viewer: int | None) -> tuple[tuple[int, int | None], State]:
        self._cursor.move_towards(step, _SLICE_SECONDS)
        step = self._cursor.step
        log = self._journal.up_to(step, viewer) if self._journal else {}
        return (step, viewer), self._show(self._cursor.game, viewer) | log

    def _go_to(self, step: float) -> None:
        self._wanted = min(max(step, 0), self._replay.steps)
        self._stirred.set()

    @command
    def seek(self, seat: int, step: int) -> None:
        self._playing = False
        self._go_to(step)

    @command
    def skip(self, seat: int, steps: int) -> None:
        self.seek(seat, int(self._wanted) + steps)

    @command
    def play(self, seat: int, playing: bool) -> None:
        self._playing = playing
        self._go_to(0 if playing and self._wanted == self._replay.steps else self._wanted)

    @command
    def set_speed(self, seat: int, speed: Annotated[float, Meta(ge=0.1, le=16)]) -> None:
        self._speed = speed

    @command
    def look_as(self, seat: int, viewer: int | None) -> None:
        self._viewer = None if viewer is None else check_int("the seat", viewer, 0, self._seats - 1)
        self._stirred.set()

    @command
    async def download(self, seat: int) -> bytes:
        return await self.workers.chore(self._replay.to_bytes)


def _game_of(data: bytes, most_steps: int) -> str:
    recording = container.unpack(container.Kind.REPLAY, data, Recording)
    _check_length(recording.steps, most_steps)
    return recording.start.game


def _check_length(steps: int, most: int) -> None:
    if steps > most:
        raise Refusal(f"it has {steps:,} steps, and the table's limit is {most:,}")
