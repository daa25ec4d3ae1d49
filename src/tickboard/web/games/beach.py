"""The beach at the table: rounds against bots and friends, and puzzles."""

from collections import deque
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct
from xxhash import xxh3_64_hexdigest

from tickboard.beach import (
    BeachGame,
    Board,
    CrabKind,
    Direction,
    Level,
    Outcome,
    Placement,
    Solution,
    campaign,
    parse_replay,
    solve,
)
from tickboard.beach.kinds import (
    EFFECT_TICKS,
    OPS_PER_TILE,
    PUZZLE_TICKS,
    REMOVE,
    SIGNPOST_LIFE,
    TICK_RATE,
)
from tickboard.beach.level import parse_quietly
from tickboard.beach.model.storage import compile_tick
from tickboard.beach.rules.crabs import POINTS
from tickboard.core.checks import check_int
from tickboard.core.files import decode_text
from tickboard.core.replay import Recorder, Replay, renamed
from tickboard.play.bots import bots_of
from tickboard.web.commands import command
from tickboard.web.games.beach_changes import CREATURE_LAYOUT, Changes, tiers_of
from tickboard.web.limits import Refusal
from tickboard.web.matches import COUNTDOWN_SECONDS, Match, Recorded
from tickboard.web.seating import HUMAN
from tickboard.web.table import Options, Services, State, Table, new_seed

MAX_SIDE = 40
MAX_CREATURES = 500

Op = Annotated[int, Meta(ge=0, le=REMOVE)]

_COUNTDOWN_TICKS = COUNTDOWN_SECONDS * TICK_RATE
_MOST_QUEUED_ACTIONS = 4
_POINTS = {kind.name.lower(): int(POINTS[kind]) for kind in CrabKind}
_SPANS = {"post": SIGNPOST_LIFE, "effect": EFFECT_TICKS, "puzzle": PUZZLE_TICKS, "rate": TICK_RATE}


def warm_up() -> None:
    for game in BeachGame(), BeachGame(level=1):
        show(game, None)


def warm_up_puzzle() -> None:
    warm_up()
    campaign()[0].board().place_signpost(0, 0, 0, Direction.UP)


def warm_up_play() -> None:
    compile_tick()


def warm_up_bots() -> None:
    game = BeachGame()
    game.bots()["easy"](game, 0, 0)


def warm_up_arenas() -> None:
    BeachGame(seats=3, arena=0).board.set_wall(0, 0, Direction.RIGHT, True)  # most have walls


def warm_up_solver() -> None:
    solve(campaign()[0])


def show(game: BeachGame, seat: int | None) -> State:
    _check_size(game.board)
    view = game.view()
    return view | {"tiers": tiers_of(view["scores"]), "spans": _SPANS, "points": _POINTS}


def read_text_replay(data: bytes) -> Replay:
    return parse_replay(decode_text(data))


def read_level(text: str) -> Level:
    return check_level(parse_quietly(text))


def check_level(level: Level) -> Level:
    """It must be small enough to tick and draw among other rooms."""
    _check_size(board := level.board())
    if len(board.crabs()) + len(board.gulls()) > MAX_CREATURES:
        raise Refusal(f"the table takes levels with up to {MAX_CREATURES} crabs and gulls")
    return level


def _check_size(board: Board) -> None:
    if max(board.width, board.height) > MAX_SIDE:
        raise Refusal(f"the table takes boards of up to {MAX_SIDE} tiles a side")


async def solve_for(table: Table, level: Level) -> Solution:
    await table.compiled("the solver", f"{__name__}:warm_up_solver")
    return await table.workers.solve(solve, level, table.limits.solver_seconds)


class RoundOptions(Options):
    arena: int | None = None
    text: str | None = None


class Round(Match):
    options_type, progress_type = RoundOptions, Recorded
    stand_in = "normal"
    needed_for_play = (f"{__name__}:warm_up_play", f"{__name__}:warm_up_bots")
    game: BeachGame

    @classmethod
    async def open(
        cls, services: Services, players: Sequence[str], options: RoundOptions
    ) -> "Round":
        if options.arena is not None or len(players) not in (2, 4):
            await services.workers.compiler.warm(f"{__name__}:warm_up_arenas")
        return await super().open(services, players, options)

    def __init__(self, services: Services, players: Sequence[str], options: RoundOptions) -> None:
        super().__init__(services, players)
        level = None if options.text is None else read_level(options.text)
        self.game = BeachGame(new_seed(), len(players), level=level, arena=options.arena)
        self.check_players(self.game)
        self._bots = bots_of(self.game)
        self._reset()

    def _reset(self) -> None:
        self._recorder: Recorder | None = None
        self._queues = [deque[int](maxlen=_MOST_QUEUED_ACTIONS) for _ in self.seating]
        self._countdown, self._paused, self._seed = _COUNTDOWN_TICKS, False, new_seed()
        self._changes = Changes(self.game.board)
        self._seat_bots()

    def _seat_bots(self) -> None:
        names = {seat: self.bot_at(seat) for seat in range(len(self.seating))}
        self._seated_bots = [(seat, self._bots[name]) for seat, name in names.items() if name]

    def summary(self) -> str | None:
        if self.is_finished or (not self.game.ticks and self.seating.is_solo()):
            return None
        return f"{self.game.level.name}, {self.game.ticks // TICK_RATE} s played"

    async def progress(self) -> Recorded:
        return Recorded.of(self.game, self._recorder, self.conceded)

    def resume(self, kept: Recorded) -> None:
        (self.game, self._recorder), self.conceded = kept.open(), kept.conceded
        self._changes = Changes(self.game.board)
        self._seat_bots()

    def state(self, seat: int | None) -> State:
        seconds = -(-self._countdown // TICK_RATE)
        extras = {"countdown": seconds, "paused": self._paused, "over": self.is_finished}
        return show(self.game, seat) | extras | {"layout": CREATURE_LAYOUT}

    @property
    def is_ticking(self) -> bool:
        stopped = self._paused or self.is_finished or not self.has_started
        return not stopped and self.seating.is_attended()

    def seat_changed(self, seat: int, joined: bool) -> None:
        if not self.is_ticking:  # nobody is dropped into a running round unwarned
            self._countdown = _COUNTDOWN_TICKS

    def seats_changed(self, seat: int) -> None:
        super().seats_changed(seat)
        self.seat_changed(seat, False)
        self._seat_bots()

    async def run(self) -> None:
        await self.clock(TICK_RATE, self._beat)

    def _beat(self) -> None:
        if self._countdown:
            self._countdown -= 1
            self.host.amend({"countdown": -(-self._countdown // TICK_RATE)})
            return
        self._tick()
        if changes := self._changes.since_last():
            self.host.amend(changes)
        else:
            self.host.changed()

    def _tick(self) -> None:
        game = self.game
        self._recorder = recorder = self._recorder or Recorder(game)
        actions = [queue.popleft() if queue else None for queue in self._queues]
        for seat, bot in self._seated_bots:
            actions[seat] = bot(game, seat, self._seed)
        recorder.tick(actions)
        if game.is_over() or game.ticks >= self.limits.match_ticks:
            self.finish()

    def save_replay(self) -> None:
        replay = (self._recorder or Recorder(self.game)).replay()
        self.host.spawn(self.keep(renamed(replay, self.seating.names())))

    @command
    def act(self, seat: int, x: int, y: int, op: Op) -> None:
        """One action is played each tick."""
        action = OPS_PER_TILE * self.game.board.index_of(x, y) + op
        if self.is_ticking:
            self._queues[seat].append(action)

    @command
    def pause(self, seat: int, paused: bool) -> None:
        if not self.seating.is_solo():
            raise Refusal("a round with friends can't be paused")
        self._paused = paused
        self.host.changed()

    def restart(self) -> None:
        self.game = BeachGame(new_seed(), self.game.seats, level=self.game.level)
        self._reset()


class PuzzleOptions(Options):
    level: int | None = None
    """Of the campaign. Without it or `text`, the first that is not solved yet."""
    text: str | None = None


class Plans(Struct):
    number: int | None
    signposts: dict[str, list[tuple[int, int, Direction]]]
    """By the hash of each level that has any."""


class Puzzle(Table):
    """Signposts are planned while the crabs stand still, as the solver plans them."""

    options_type, progress_type = PuzzleOptions, Plans
    needed_for_play = (f"{__name__}:warm_up_play",)
    game: BeachGame

    def __init__(self, services: Services, players: Sequence[str], options: PuzzleOptions) -> None:
        super().__init__(services, [HUMAN])
        self._solved = self.read_solved("beach")
        self._keys = [_key_of(level) for level in campaign()]
        self._speed = 1
        self._plans: dict[str, list[tuple[int, int, Direction]]] = {}
        self._recorder: Recorder | None = None
        if options.text is not None:
            self._begin(read_level(options.text), None)
        else:
            unsolved = (n for n, key in enumerate(self._keys, 1) if key not in self._solved)
            self.choose(0, next(unsolved, 1) if options.level is None else options.level)

    def _begin(self, level: Level, number: int | None) -> None:
        if level.kind != "puzzle":
            raise Refusal("this level is an arena, not a puzzle")
        self._plan, self._number = BeachGame(level=level), number
        self._answer: tuple[Placement, ...] | None = None
        self._hints, self._key = 0, _key_of(level)
        for x, y, direction in self._plans.get(self._key, ()):
            self._plan.board.place_signpost(0, x, y, direction)
        self.stop(0)

    def summary(self) -> str | None:
        is_unfinished = any(posts and key not in self._solved for key, posts in self._plans.items())
        return self._plan.level.name if is_unfinished and self._number else None

    async def progress(self) -> Plans:
        return Plans(self._number, dict(self._plans))

    def resume(self, kept: Plans) -> None:
        self._plans = kept.signposts
        if kept.number is None:
            self._begin(self._plan.level, None)
        else:
            self.choose(0, kept.number)

    def state(self, seat: int | None) -> State:
        levels = zip(campaign(), self._keys, strict=True)
        return show(self.game, seat) | {
            "number": self._number,
            "allowed": self.game.level.posts,
            "running": self._recorder is not None,
            "speed": self._speed,
            "hints": (self._answer or ())[: self._hints],
            "campaign": [[level.name, key in self._solved] for level, key in levels],
        }

    @property
    def is_ticking(self) -> bool:
        return self.is_ready and self._recorder is not None and not self.game.is_over()

    async def run(self) -> None:
        await self.clock(TICK_RATE, self._beat)

    def _beat(self) -> None:
        assert self._recorder
        for _ in range(self._speed):
            if not self.game.is_over():
                self._recorder.tick()
        if self.game.is_over() and self.game.outcome() is Outcome.WON:
            self._note_win(self._recorder.replay())
        self.host.changed()

    def _note_win(self, replay: Replay) -> None:
        self.host.spawn(self.keep(replay))
        if self._number is not None:
            key, posts = self._keys[self._number - 1], self._plan.board.signpost_count(0)
            self._solved[key] = posts
            self.host.spawn(self.stored(self.services.store.note_solved, "beach", key, posts))

    @command
    def choose(self, seat: int, level: int) -> None:
        self._begin(campaign()[check_int("the level", level, 1, len(campaign())) - 1], level)

    @command
    def act(self, seat: int, x: int, y: int, op: Op) -> None:
        """Changing the plan calls the crabs back."""
        board, allowed = self._plan.board, self._plan.level.posts
        if op == REMOVE:
            board.remove_signpost(0, x, y)
        elif board.signpost_count(0) >= allowed:
            raise Refusal("no signpost is left: pick one up first")
        elif not board.place_signpost(0, x, y, Direction(op)):
            raise Refusal("a signpost needs free sand")
        others = [post for post in self._plans.get(self._key, ()) if post[:2] != (x, y)]
        self._plans[self._key] = others if op == REMOVE else [*others, (x, y, Direction(op))]
        self.stop(seat)

    @command
    def start(self, seat: int) -> None:
        self.stop(seat)
        self._recorder = Recorder(self.game, self.seating.names())

    @command
    def stop(self, seat: int) -> None:
        self._recorder = None
        self.game, self.saved_as = self._plan.clone(), None

    @command
    def set_speed(self, seat: int, speed: Annotated[int, Meta(ge=1, le=8)]) -> None:
        self._speed = speed

    @command
    async def hint(self, seat: int) -> str:
        """Show one more signpost of the solver's answer."""
        plan, answer = self._plan, self._answer
        if answer is None:
            found = await solve_for(self, plan.level)
            if plan is not self._plan:
                raise Refusal("the level changed before the hint was found")
            if (answer := found.signposts) is None:
                limit = f"found nothing within its limit of {self.limits.solver_seconds:g} s"
                raise Refusal(
                    f"the solver {limit if found.result == 'unknown' else 'proved it unsolvable'}"
                )
        self._answer, self._hints = answer, min(self._hints + 1, len(answer))
        if not answer:
            return "It needs no signpost at all."
        return f"Showing {self._hints} of the solver's {len(answer)}."


def _key_of(level: Level) -> str:
    return xxh3_64_hexdigest(level.to_text().encode())
