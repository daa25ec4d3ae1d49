"""Sand at the table: everyone paints at once."""

from collections import deque
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta

from tickboard.core.replay import Recorder, renamed
from tickboard.web.commands import command
from tickboard.web.limits import Refusal
from tickboard.web.matches import Recorded
from tickboard.web.seating import HUMAN
from tickboard.web.table import Options, Services, State, Table, new_seed
from tickboard.world.demos.sand import LARGEST_RADIUS, Brush, Field, Material, Sand

SEATS = 6
MAX_SIDE = 1024
CHUNK = 32

_FRAME_RATE = 30
_CELLS_PER_BYTE = 4
_MOST_QUEUED_BRUSHES = 8


def warm_up() -> None:
    recorder = Recorder(game := _new_game())
    recorder.seat_changed(0, True)
    recorder.tick([Brush(9, 9, down=True)])
    show(recorder.replay().play(), None)
    show(game, None)


def show(game: Sand, seat: int | None) -> State:
    """Each chunk is an entry, so one that has not changed is not sent. A cell takes two bits."""
    grid = game[Field].cells
    width, height = grid.size
    if max(width, height) > MAX_SIDE:
        raise Refusal(f"the table shows sand of up to {MAX_SIDE} cells a side")
    cells = np.pad(grid.to_numpy().view(np.uint8), ((0, -height % CHUNK), (0, -width % CHUNK)))
    packed = cells[:, 0::4] | cells[:, 1::4] << 2 | cells[:, 2::4] << 4 | cells[:, 3::4] << 6
    chunks = packed.reshape(len(cells) // CHUNK, CHUNK, -1, CHUNK // _CELLS_PER_BYTE)
    return {"size": (width, height), "chunk_side": CHUNK} | {
        f"chunk {x} {y}": chunks[y, :, x].tobytes()
        for y in range(chunks.shape[0])
        for x in range(chunks.shape[2])
    }


def _new_game() -> Sand:
    return Sand(new_seed(), seats=SEATS, threads=1)


class Sandbox(Table):
    """It has no end, so its replay is saved on request, on starting over, and at the limit."""

    progress_type = Recorded
    drop_in = True
    game: Sand

    def __init__(self, services: Services, players: Sequence[str], options: Options) -> None:
        super().__init__(services, [HUMAN] * SEATS)
        # A brush stays as it is until the next one comes.
        self._brushes = [deque[Brush](maxlen=_MOST_QUEUED_BRUSHES) for _ in self.seating]
        self._is_blank = True
        self._begin(_new_game())

    def _begin(self, game: Sand) -> None:
        self.game, self._recorder, self._painted = game, Recorder(game), False
        self._first_tick = game.ticks

    def summary(self) -> str | None:
        return None if self._is_blank else "A picture"

    async def progress(self) -> Recorded:
        return Recorded.of(self.game, self._recorder if self._painted else None)

    def resume(self, kept: Recorded) -> None:
        game, recorder = kept.open()
        game.threads, self._is_blank = 1, False
        self._begin(game)
        if recorder and kept.recording:
            self._recorder, self._painted = recorder, True
            self._first_tick -= kept.recording.steps

    def state(self, seat: int | None) -> State:
        held = [(n, queue[-1]) for n, queue in enumerate(self._brushes) if queue]
        brushes = [(n, brush.x, brush.y, brush.radius) for n, brush in held]
        return show(self.game, seat) | {"brushes": brushes}

    @property
    def is_ticking(self) -> bool:
        return self.seating.is_attended()

    def seat_changed(self, seat: int, joined: bool) -> None:
        self._brushes[seat].clear()
        self._recorder.seat_changed(seat, joined)

    async def run(self) -> None:
        await self.clock(_FRAME_RATE, self._beat)

    def _beat(self) -> None:
        for _ in range((self.game.info.tick_rate or 0) // _FRAME_RATE):
            self._recorder.tick([self._next_brush(queue) for queue in self._brushes])
        if self.game.ticks - self._first_tick >= self.limits.match_ticks:
            self._go_on_with(self.game)
        self.host.changed()

    def _next_brush(self, queue: deque[Brush]) -> Brush | None:
        brush = queue.popleft() if len(queue) > 1 else queue[0] if queue else None
        if not (brush and brush.down):
            return None
        self._painted, self._is_blank = True, False
        return brush

    def _go_on_with(self, game: Sand) -> None:
        if self._painted:
            self.host.spawn(self._keep(self._recorder))
        self._begin(game)

    async def _keep(self, recorder: Recorder) -> None:
        await self.keep(renamed(await self.workers.chore(recorder.replay), self.seating.names()))

    @command
    def brush(
        self,
        seat: int,
        x: Annotated[int, Meta(ge=0, le=MAX_SIDE)],
        y: Annotated[int, Meta(ge=0, le=MAX_SIDE)],
        material: Annotated[int, Meta(ge=0, lt=len(Material))],
        radius: Annotated[int, Meta(ge=0, le=LARGEST_RADIUS)],
        down: bool,
    ) -> None:
        self._brushes[seat].append(Brush(x, y, Material(material), radius, down))

    @command
    async def save(self, seat: int) -> None:
        """Keep what was painted since the last time."""
        recorder, painted = self._recorder, self._painted
        if painted:
            self._begin(self.game)
            await self._keep(recorder)
        elif self.unsaved:
            await self.save_again(seat)
        else:
            raise Refusal("nothing has been painted since the last replay")

    @command
    async def again(self, seat: int) -> None:
        self._go_on_with(await self.workers.chore(_new_game))
        self._is_blank = True
