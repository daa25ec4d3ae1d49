"""`Board`: the whole state of a beach, and every question and edit that it allows."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from tickboard.beach.kinds import (
    HAND_LETTERS,
    MAX_SEATS,
    MAX_SIDE,
    OPS_PER_TILE,
    REMOVE,
    SIGNPOST_LIFE,
    CapPolicy,
    CrabKind,
    Direction,
    Handedness,
    Post,
    Terrain,
    TideEvent,
)
from tickboard.beach.model import stored
from tickboard.beach.model.storage import BoardStorage
from tickboard.beach.rules import edits, kernels
from tickboard.beach.rules.state import NO_EVENT, NOWHERE, UNTIMED, blank
from tickboard.beach.values import (
    Crab,
    Gull,
    PlayerAction,
    Signpost,
    TileKind,
    check_member,
    check_seat,
)
from tickboard.core.checks import U32_MAX, check_bool, check_int, check_seed, check_type, quoted
from tickboard.core.compiled import IDLE
from tickboard.core.errors import InvalidArgument

if TYPE_CHECKING:
    from PIL.Image import Image

_ANY = 2**63 - 1


class Board(BoardStorage):
    """A beach of sand inside a walled rim. The same seed and actions always play out the same."""

    def __init__(self, width: int, height: int, seed: int = 0) -> None:
        width = check_int("the width", width, 1, MAX_SIDE)
        self._adopt(blank(width, check_int("the height", height, 1, MAX_SIDE)))
        edits.set_seed(self._buffer, check_seed(seed))
        self.set_wrap(False)

    @classmethod
    def new(cls, width: int, height: int, seed: int = 0) -> Self:
        """An empty board. It is the same as `Board(width, height, seed)`."""
        return cls(width, height, seed)

    # Playing

    def tick(self, actions: Sequence[PlayerAction | None] = ()) -> None:
        """Advance by a 30th of a second, with an action or None for each of up to six seats."""
        if not isinstance(actions, list | tuple) or len(actions) > MAX_SEATS:
            raise InvalidArgument(f"tick takes a list of up to six actions, not {quoted(actions)}")
        codes = self._clear_actions()
        for seat, action in enumerate(actions):
            if action is not None:
                codes[seat] = self._action_number(check_type("an action", action, PlayerAction))
        self._tick(kernels.FREE_PLAY)

    def tick_idle(self) -> None:
        """Play one tick in which no seat acts."""
        self.tick()

    def force_lure(self, owner: int) -> None:
        """Start a lure now, whatever is running or cooling down."""
        edits.start_lure(self._buffer, check_seat(owner))

    def force_tide_event(self, event: TideEvent, banker: int) -> None:
        """Fire an event now, even with events off."""
        self._with_room(edits.fire_event, check_member(event, TideEvent), check_seat(banker))

    # Signposts

    def place_signpost(self, player: int, x: int, y: int, dir: Direction) -> bool:
        """Place a signpost now, on free sand. False if the rules refuse."""
        return self._act(player, x, y, check_member(dir, Direction))

    def remove_signpost(self, player: int, x: int, y: int) -> bool:
        """Remove one of the seat's own signposts now."""
        return self._act(player, x, y, REMOVE)

    def can_place_signpost(self, player: int, x: int, y: int) -> bool:
        """Whether the rules would let this seat place a signpost here now."""
        index = self._target(player, x, y)
        return index is not None and edits.placing(self._buffer, player, index)[0]

    def out_of_signposts(self, player: int, x: int, y: int) -> bool:
        """Whether only the seat's empty inventory stops it from placing here."""
        index = self._target(player, x, y)
        return index is not None and edits.placing(self._buffer, player, index) == (False, True)

    def signpost_at(self, x: int, y: int) -> Signpost | None:
        """The signpost on this tile, or None."""
        index = self.index_of(x, y)
        tile, times = self._fields.tiles[index], self._fields.timings[index]
        if int(tile["post"]) == Post.NONE:
            return None
        owner, placed, seq = map(int, (tile["post_owner"], times["post_placed"], times["post_seq"]))
        return Signpost(
            Direction(tile["post_dir"]), owner, int(tile["post"]) == Post.WORN, placed, seq
        )

    def signpost_fade(self, post: Signpost) -> float:
        """The share of its life that a signpost has left. Under `REJECT` it never fades."""
        age = self.ticks - check_type("the signpost", post, Signpost).placed
        if self.signpost_rule()[1] is CapPolicy.REJECT:
            return 1.0
        return min(1.0, max(0.0, 1 - age / SIGNPOST_LIFE))

    def signpost_count(self, player: int) -> int:
        """How many signposts this seat has on the board."""
        return int(self._head["post_counts"][player]) if _is_seat(player) else 0

    def newest_signpost_of(self, player: int) -> tuple[int, int, int] | None:
        """Its x, y and the tick at which it was placed."""
        if not self.signpost_count(player):
            return None
        index = edits.newest_post(self._buffer, player)
        return *self.coords(index), int(self._fields.timings[index]["post_placed"])

    def first_signpost_of(self, player: int) -> tuple[int, int] | None:
        """The first in reading order."""
        if not self.signpost_count(player):
            return None
        tiles = self._fields.tiles
        return self.coords(int(np.argmax((tiles["post"] != 0) & (tiles["post_owner"] == player))))

    def signpost_rule(self) -> tuple[int, CapPolicy]:
        """How many signposts a seat may have, and what happens when it places one more."""
        return int(self._head["post_cap"]), CapPolicy(self._head["cap_policy"])

    def set_signpost_rule(self, cap: int, policy: CapPolicy) -> None:
        """Signposts that stand already stay, even above the new cap."""
        policy = check_member(policy, CapPolicy)
        cap = check_int(f"the cap under {policy.name}", cap, int(policy is CapPolicy.EVICT), 255)
        self._head["post_cap"], self._head["cap_policy"] = cap, policy

    # Tiles and walls

    @property
    def width(self) -> int:
        """The number of columns."""
        return self._width

    @property
    def height(self) -> int:
        """The number of rows."""
        return self._height

    def index_of(self, x: int, y: int) -> int:
        """A tile's number, which is `y * width + x`."""
        x = check_int("x", x, 0, self._width - 1)
        return check_int("y", y, 0, self._height - 1) * self._width + x

    def coords(self, tile: int) -> tuple[int, int]:
        """The x and y of the tile with this number."""
        y, x = divmod(self._check_tile(tile), self._width)
        return x, y

    coords_u8 = coords

    def step(self, tile: int, dir: Direction) -> int | None:
        """The next tile, whatever is in the way; None past an edge that doesn't wrap."""
        beyond = edits.neighbour(self._buffer, self._check_tile(tile), check_member(dir, Direction))
        return None if beyond == NOWHERE else beyond

    def tile_at(self, x: int, y: int) -> TileKind:
        """What kind of tile this is."""
        index = self.index_of(x, y)
        tile, times = self._fields.tiles[index], self._fields.timings[index]
        return _tile_kind(int(tile["terrain"]), int(tile["detail"]), int(times["period"]))

    def tiles(self) -> Iterator[tuple[int, int, TileKind]]:
        """Every x, y and kind, in reading order."""
        tiles, periods = self._fields.tiles, self._fields.timings["period"].tolist()
        rows = zip(tiles["terrain"].tolist(), tiles["detail"].tolist(), periods, strict=True)
        return ((*self.coords(index), _tile_kind(*row)) for index, row in enumerate(rows))

    def set_tile(self, x: int, y: int, kind: TileKind) -> None:
        """Creatures and a signpost on the tile stay."""
        terrain = check_type("the tile's kind", kind, TileKind).terrain
        details = {Terrain.CASTLE: kind.owner, Terrain.SPAWNER: kind.dir}
        detail = {**details, Terrain.TURNSTILE: kind.next_side}.get(terrain) or 0
        period = kind.period if terrain == Terrain.SPAWNER else 0
        edits.set_tile(self._buffer, self.index_of(x, y), int(terrain), int(detail), period or 0)

    def wall_at(self, x: int, y: int, dir: Direction) -> bool:
        """Whether this tile has a wall on that side."""
        walls = int(self._fields.tiles[self.index_of(x, y)]["walls"])
        return bool(walls >> check_member(dir, Direction) & 1)

    def set_wall(self, x: int, y: int, dir: Direction, present: bool) -> None:
        """The tile beyond sees the same wall, across the seam of a wrapping board too."""
        index, side = self.index_of(x, y), check_member(dir, Direction)
        edits.set_wall(self._buffer, index, side, check_bool("present", present))

    @property
    def wrap(self) -> bool:
        """Whether a creature that walks off one edge comes back at the opposite one."""
        return bool(self._head["wrap"])

    def set_wrap(self, wrap: bool) -> None:
        """Opening the edges clears every wall of the rim, and closing them raises it again."""
        edits.set_wrap(self._buffer, check_bool("wrap", wrap))

    # Castles and scores

    def castle_of(self, player: int) -> tuple[int, int] | None:
        """The seat's first castle in reading order."""
        home = int(self._head["homes"][player]) if _is_seat(player) else NOWHERE
        return None if home == NOWHERE else self.coords(home)

    def castle_owners(self) -> list[int]:
        """The owner of each castle, in reading order."""
        return [owner for _, owner in self._details(Terrain.CASTLE)]

    def castle_seats(self) -> int:
        """How many seats own a castle."""
        return len(set(self.castle_owners()))

    def seats_in_play(self) -> int:
        """The highest seat that owns a castle, plus one."""
        return int(self._head["seats_in_play"])

    @property
    def castle_raids(self) -> bool:
        """Whether a gull that reaches a castle raids it."""
        return bool(self._head["raids"])

    def set_castle_raids(self, raids: bool) -> None:
        """With raids off, a gull that reaches a castle still leaves, but takes nothing."""
        self._head["raids"] = check_bool("raids", raids)

    def scores(self) -> list[int]:
        """For all six seats."""
        scores: list[int] = self._head["scores"].tolist()
        return scores

    def set_score(self, player: int, score: int) -> None:
        """A seat above 5 is ignored."""
        score = check_int("the score", score, 0, U32_MAX)
        if _is_seat(player):
            self._head["scores"][player] = score

    def crabs_spawned(self) -> int:
        """How many crabs have been on the board so far."""
        return int(self._head["spawned"])

    def crabs_banked(self) -> int:
        """How many crabs have reached a castle."""
        return int(self._head["banked"])

    def golden_banked(self) -> int:
        """How many golden crabs have reached a castle."""
        return int(self._head["golden"])

    def swept_home(self, crab: int) -> int | None:
        """The seat for which a monopoly banked the crab with this id, for 64 ticks afterwards."""
        notes = self._fields.slots[self._head["creature_count"] :][: self._head["note_count"]]
        bankers = notes["banker"][notes["id"] == check_int("a crab's id", crab, 0, U32_MAX)]
        return int(bankers[0]) if len(bankers) else None

    # Creatures

    def crabs(self) -> list[Crab]:
        """The crabs that are on the board now."""
        crabs = self._fields.slots[: self._head["crab_count"]]
        rows = stored.columns(crabs, "id", "kind", "tile", "dir", "progress", "hand")
        return [
            Crab(number, CrabKind(kind), tile, Direction(facing), progress, Handedness(hand))
            for number, kind, tile, facing, progress, hand in rows
        ]

    def gulls(self) -> list[Gull]:
        """The gulls that are on the board now, walking or flying."""
        gulls = self._fields.slots[self._head["crab_count"] : self._head["creature_count"]]
        rows = stored.columns(gulls, "id", "tile", "dir", "progress", "hand", "flight", "timer")
        return [
            Gull(number, tile, Direction(facing), progress, Handedness(hand), flight, takeoff)
            for number, tile, facing, progress, hand, flight, takeoff in rows
        ]

    def spawn_crab(
        self, x: int, y: int, dir: Direction, handed: Handedness, kind: CrabKind
    ) -> None:
        """Put a crab anywhere but on rock. It turns at once if it faces a wall."""
        index, facing = self.index_of(x, y), check_member(dir, Direction)
        if not edits.may_stand(self._buffer, index, False):
            raise InvalidArgument(f"a crab can't stand on the rock at {x},{y}")
        traits = check_member(handed, Handedness), check_member(kind, CrabKind)
        self._with_room(edits.add_creature, index, facing.value, False, *map(int, traits))

    def gull_may_stand(self, x: int, y: int) -> bool:
        """Whether this tile is on the board, and is neither rock nor kelp."""
        index = self._target(0, x, y)
        return index is not None and edits.may_stand(self._buffer, index, True)

    def spawn_gull(self, x: int, y: int, dir: Direction) -> None:
        """Add a gull on this tile, heading in a direction."""
        index, facing = self.index_of(x, y), check_member(dir, Direction)
        if not self.gull_may_stand(x, y):
            raise InvalidArgument(f"a gull can't stand on the rock or kelp at {x},{y}")
        self._with_room(edits.add_creature, index, facing.value, True, 0, 0)

    def remove_crabs_at(self, x: int, y: int) -> None:
        """They count as eaten."""
        edits.remove_creatures(self._buffer, self.index_of(x, y), False)

    def remove_gulls_at(self, x: int, y: int) -> None:
        """Remove every gull on this tile."""
        edits.remove_creatures(self._buffer, self.index_of(x, y), True)

    @property
    def gull_period(self) -> int:
        """The ticks between the arrivals of new gulls, or 0 if none arrive."""
        return int(self._head["gull_period"])

    def set_gull_period(self, period: int) -> None:
        """Ticks between gulls from the edge, halved in the surge; 0 for none."""
        self._head["gull_period"] = check_int("the gull period", period, 0, U32_MAX)

    # The round

    @property
    def seed(self) -> int:
        """The seed that the board's random numbers started from."""
        return int(self._head["seed"])

    @property
    def round_length(self) -> int | None:
        """How many ticks the round lasts, or None if it has no time limit."""
        length = int(self._head["round_length"])
        return None if length == UNTIMED else length

    def set_round_length(self, ticks: int | None) -> None:
        """Set how many ticks the round lasts. None removes the time limit."""
        length = UNTIMED if ticks is None else check_int("the round's length", ticks, 0, U32_MAX)
        self._head["round_length"] = length

    def remaining_ticks(self) -> int | None:
        """The ticks left in the round, or None if it has no time limit."""
        remaining, _ = edits.round_clock(self._buffer)
        return None if remaining == UNTIMED else remaining

    def round_over(self) -> bool:
        """Once it is, ticks do nothing."""
        return self.remaining_ticks() == 0

    def in_surge(self) -> bool:
        """Whether a timed round has at most 30 seconds left."""
        return edits.round_clock(self._buffer)[1]

    @property
    def events_enabled(self) -> bool:
        """Whether banking a sparkling crab sets off a tide event."""
        return bool(self._head["events"])

    def set_events_enabled(self, enabled: bool) -> None:
        """Turn tide events on or off."""
        self._head["events"] = check_bool("enabled", enabled)

    def last_event(self) -> tuple[TideEvent, int] | None:
        """The latest event and its tick."""
        event = int(self._head["last_event"])
        return None if event == NO_EVENT else (TideEvent(event), int(self._head["last_event_tick"]))

    def lure(self) -> tuple[int, int] | None:
        """The luring seat and the ticks left."""
        left = int(self._head["lure_left"])
        return (int(self._head["lure_seat"]), left) if left else None

    # Showing it

    def view(self) -> dict[str, Any]:
        """All that a player can see, ready for JSON. See docs/reference/beach-game.md."""
        view = stored.describe(self._fields)
        for hidden in ("format", "seed", "rng", "next_seq", "gulls_spawned"):
            del view[hidden]
        turnstiles = self._details(Terrain.TURNSTILE)
        return view | {
            "posts": [post[:-1] for post in view["posts"]],
            "castles": self._details(Terrain.CASTLE),
            "turnstiles": [[tile, HAND_LETTERS[side]] for tile, side in turnstiles],
            "surge": self.in_surge(),
            "over": self.round_over(),
        }

    def picture(self) -> "Image":
        """The board as a Pillow image."""
        return self._picture(None)

    def _picture(self, caption: tuple[str, str] | None) -> "Image":
        from tickboard.beach.drawing.picture import Shown, draw_board  # Pillow is slow to import

        tiles = {(x, y): kind for x, y, kind in self.tiles()}
        posts = {at: post for at in tiles if (post := self.signpost_at(*at))}
        lure = self.lure()
        shown = Shown(
            self.width,
            self.height,
            self.wrap,
            tiles,
            [(*at, side) for at in tiles for side in Direction if self.wall_at(*at, side)],
            {at: (post, self.signpost_fade(post)) for at, post in posts.items()},
            self.crabs(),
            self.gulls(),
            self.scores(),
            (lure[0], home) if lure and (home := self.castle_of(lure[0])) else None,
            self.ticks,
            self.remaining_ticks(),
            self.in_surge(),
            self.last_event(),
        )
        return draw_board(shown, caption)

    def _details(self, terrain: Terrain) -> list[list[int]]:
        tiles = self._fields.tiles
        found = stored.where(tiles["terrain"] == terrain.value, tiles["detail"])
        return [list(pair) for pair in found]

    def _check_tile(self, tile: int) -> int:
        return check_int("the tile", tile, 0, self._width * self._height - 1)

    def _target(self, player: int, x: int, y: int) -> int | None:
        """The tile that a seat aims at; None if there is no such seat or tile."""
        player, x, y = (check_int("a seat or coordinate", n, -_ANY, _ANY) for n in (player, x, y))
        exists = 0 <= player < MAX_SEATS and 0 <= x < self._width and 0 <= y < self._height
        return y * self._width + x if exists else None

    def _act(self, player: int, x: int, y: int, op: int) -> bool:
        index = self._target(player, x, y)
        return index is not None and edits.act(self._buffer, player, OPS_PER_TILE * index + op)

    def _action_number(self, action: PlayerAction) -> int:
        if action.x >= self._width or action.y >= self._height:
            return IDLE
        op = REMOVE if action.dir is None else action.dir
        return OPS_PER_TILE * (action.y * self._width + action.x) + op


def _is_seat(player: int) -> bool:
    return check_int("the seat", player, 0, _ANY) < MAX_SEATS


def _tile_kind(terrain: int, detail: int, period: int) -> TileKind:
    match terrain:
        case Terrain.CASTLE:
            return TileKind.castle(detail)
        case Terrain.SPAWNER:
            return TileKind.spawner(Direction(detail), period)
        case Terrain.TURNSTILE:
            return TileKind.turnstile(Handedness(detail))
    return TileKind(Terrain(terrain))
