"""A board in a form that outlives any layout of its bytes: for text snapshots, saves and views.

Reading is strict. Whatever passes here is safe for the kernels, which check nothing.
"""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from itertools import pairwise
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta

from tickboard.beach import kinds
from tickboard.beach.kinds import (
    DIRECTION_LETTERS,
    HAND_LETTERS,
    MAX_SEATS,
    MAX_SIDE,
    CapPolicy,
    CrabKind,
    Mania,
    Post,
    Tempo,
    Terrain,
    TideEvent,
)
from tickboard.beach.model.lattice import read_lattice, write_lattice
from tickboard.beach.rules import edits
from tickboard.beach.rules.state import NO_EVENT, UNTIMED, Fields, blank, fields
from tickboard.core.checks import U32_MAX, check_seed, look_up
from tickboard.core.errors import FormatError, reading
from tickboard.core.files import MIB, check_size
from tickboard.core.records import Bytes

SNAPSHOT_FORMAT = "beach-snapshot-v1"
MAX_SNAPSHOT_BYTES = 256 * MIB

Count = Annotated[int, Meta(ge=0, le=U32_MAX)]
Tick = Annotated[int, Meta(ge=0, le=2**62)]
Side = Annotated[int, Meta(ge=1, le=MAX_SIDE)]
Seat = Annotated[int, Meta(ge=0, lt=MAX_SEATS)]
Progress = Annotated[int, Meta(ge=0, lt=kinds.TILE_STEPS)]
TicksLeft = Annotated[int, Meta(ge=1, le=kinds.EFFECT_TICKS)]
Dir = Literal["U", "R", "D", "L"]
Hand = Literal["L", "R"]
Flight = Annotated[int, Meta(ge=0, le=kinds.MOST_HOPS)]
Takeoff = Annotated[int, Meta(ge=0, le=kinds.LATEST_TAKEOFF)]


class StoredBoard(msgspec.Struct, forbid_unknown_fields=True):
    format: str
    width: Side
    height: Side
    seed: int
    rng: Annotated[str, Meta(pattern=r"\A[0-9a-f]{16}\Z")]
    tick: Tick
    round: Count | None
    gull_period: Count
    rule: tuple[Literal["evict", "reject"], Annotated[int, Meta(ge=0, le=255)]]
    wrap: bool
    events: bool
    raids: bool
    scores: Annotated[list[Count], Meta(min_length=MAX_SEATS, max_length=MAX_SEATS)]
    spawned: Count
    gulls_spawned: Count
    banked: Count
    golden: Count
    next_seq: Tick
    lure: tuple[Seat, TicksLeft] | None
    lure_cooldown: Annotated[int, Meta(ge=0, le=kinds.LURE_COOLDOWN)]
    mania: tuple[Literal["crab", "gull"], TicksLeft] | None
    tempo: tuple[Literal["fast", "slow"], TicksLeft] | None
    last_event: tuple[str, Tick] | None
    map: list[str]
    spawners: list[tuple[Count, Dir, Annotated[int, Meta(ge=1, le=U32_MAX)]]]
    """Tile, direction, period."""
    posts: list[tuple[Count, Dir, Seat, Literal[0, 1], Tick, Tick]]
    """Tile, direction, owner, worn, placed, seq."""
    crabs: list[tuple[Count, str, Count, Dir, Progress, Hand]]
    """Id, kind, tile, direction, progress, hand."""
    gulls: list[tuple[Count, Count, Dir, Progress, Hand, Flight, Takeoff]]
    """Id, tile, direction, progress, hand, flight, takeoff."""
    swept: list[tuple[Count, Seat, Annotated[int, Meta(ge=0, le=kinds.NOTE_LIFE)]]]
    """A crab's id, the seat that the tide banked it for, and how many ticks ago."""


def names_of(kind: type[IntEnum]) -> dict[str, Any]:
    return {member.name.lower(): member for member in kind}


CRAB_KINDS, EVENTS = names_of(CrabKind), names_of(TideEvent)
_CRAB_NAMES = list(CRAB_KINDS)
_SPAWNER, _WORN = Terrain.SPAWNER.value, Post.WORN.value


def columns(records: Any, *names: str) -> Iterable[Any]:
    return zip(*(records[name].tolist() for name in names), strict=True)


def where(chosen: Any, *columns: Any) -> Iterable[Any]:
    """The index of each chosen tile, and what these columns hold there."""
    (found,) = chosen.nonzero()
    return zip(found.tolist(), *[column[found].tolist() for column in columns], strict=True)


def describe(state: Fields) -> dict[str, Any]:
    """The fields of a `StoredBoard`, as lists, numbers and text."""
    head = dict(zip(state.head.dtype.names, state.head.item(), strict=True))
    first_gull, first_note = head["crab_count"], head["creature_count"]
    crabs, gulls = state.slots[:first_gull], state.slots[first_gull:first_note]
    notes = state.slots[first_note : first_note + head["note_count"]]
    tiles, times = state.tiles, state.timings
    spawners = where(tiles["terrain"] == _SPAWNER, tiles["detail"], times["period"])
    walk = "id", "tile", "dir", "progress", "hand"
    return {
        "format": SNAPSHOT_FORMAT,
        **{name: head[name] for name in ("width", "height", "seed")},
        "rng": f"{head['rng']:016x}",
        "tick": head["tick"],
        "round": None if head["round_length"] == UNTIMED else head["round_length"],
        "gull_period": head["gull_period"],
        "rule": [CapPolicy(head["cap_policy"]).name.lower(), head["post_cap"]],
        **{name: bool(head[name]) for name in ("wrap", "events", "raids")},
        "scores": head["scores"].tolist(),
        **{name: head[name] for name in _COUNTERS},
        "lure": [head["lure_seat"], head["lure_left"]] if head["lure_left"] else None,
        "mania": _timed(Mania(head["mania"]), head["mania_left"]),
        "tempo": _timed(Tempo(head["tempo"]), head["tempo_left"]),
        "last_event": None
        if head["last_event"] == NO_EVENT
        else [TideEvent(head["last_event"]).name.lower(), head["last_event_tick"]],
        "map": write_lattice(state),
        "spawners": [[tile, DIRECTION_LETTERS[way], period] for tile, way, period in spawners],
        "posts": describe_posts(state),
        "crabs": [
            [
                number,
                _CRAB_NAMES[kind],
                tile,
                DIRECTION_LETTERS[facing],
                progress,
                HAND_LETTERS[hand],
            ]
            for number, tile, facing, progress, hand, kind in columns(crabs, *walk, "kind")
        ],
        "gulls": [
            [number, tile, DIRECTION_LETTERS[facing], progress, HAND_LETTERS[hand], *flight]
            for number, tile, facing, progress, hand, *flight in columns(
                gulls, *walk, "flight", "timer"
            )
        ],
        "swept": [list(note) for note in columns(notes, "id", "banker", "timer")],
    }


def describe_posts(state: Fields) -> list[list[Any]]:
    tiles, times = state.tiles, state.timings
    post_columns = [tiles[name] for name in ("post_dir", "post_owner", "post")]
    posts = where(tiles["post"], *post_columns, times["post_placed"], times["post_seq"])
    return [
        [tile, DIRECTION_LETTERS[facing], owner, int(wear == _WORN), placed, seq]
        for tile, facing, owner, wear, placed, seq in posts
    ]


_COUNTERS = "spawned", "gulls_spawned", "banked", "golden", "next_seq", "lure_cooldown"


def _timed(effect: IntEnum, left: int) -> list[Any] | None:
    return [effect.name.lower(), left] if left else None


def to_text(state: Fields) -> str:
    """JSON, with a line for each field."""
    lines = (
        f'"{name}": {msgspec.json.encode(value).decode()}'
        for name, value in describe(state).items()
    )
    return "{\n" + ",\n".join(lines) + "\n}\n"


def from_text(text: str) -> Bytes:
    check_size(len(text), MAX_SNAPSHOT_BYTES)
    try:
        stored = msgspec.json.decode(text.removeprefix("\ufeff"), type=StoredBoard)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise FormatError(f"it is not a beach snapshot: {error}") from None
    return rebuild(stored)


def rebuild(stored: StoredBoard) -> Bytes:
    with reading():
        _check(stored)
        buffer = blank(stored.width, stored.height, len(stored.crabs + stored.gulls + stored.swept))
        state = fields(buffer)
        _fill_head(state.head, stored)
        _fill_tiles(state, stored)
        fill_creatures(state, stored.crabs, stored.gulls)
    notes = state.slots[len(stored.crabs) + len(stored.gulls) :][: len(stored.swept)]
    if stored.swept:
        notes["id"], notes["banker"], notes["timer"] = zip(*stored.swept, strict=True)
    edits.survey(buffer)
    return buffer


def _fill_head(head: Any, stored: StoredBoard) -> None:
    for name in ("tick", "gull_period", "wrap", "events", "raids", "scores", *_COUNTERS):
        head[name] = getattr(stored, name)
    head["seed"], head["rng"] = check_seed(stored.seed), int(stored.rng, 16)
    head["round_length"] = UNTIMED if stored.round is None else stored.round
    head["cap_policy"], head["post_cap"] = CapPolicy[stored.rule[0].upper()], stored.rule[1]
    head["note_count"] = len(stored.swept)
    if stored.lure:
        head["lure_seat"], head["lure_left"] = stored.lure
    if stored.mania:
        head["mania"], head["mania_left"] = Mania[stored.mania[0].upper()], stored.mania[1]
    if stored.tempo:
        head["tempo"], head["tempo_left"] = Tempo[stored.tempo[0].upper()], stored.tempo[1]
    if stored.last_event:
        head["last_event"] = look_up("tide event", stored.last_event[0], EVENTS)
        head["last_event_tick"] = stored.last_event[1]


def _fill_tiles(state: Fields, stored: StoredBoard) -> None:
    rows = stored.map
    _require(len(rows) == 2 * stored.height + 1, "the map doesn't have the board's height")
    read_lattice(rows, state)
    for index, facing, period in stored.spawners:
        place_spawner(state, index, DIRECTION_LETTERS.index(facing), period)
    _require(write_lattice(state) == rows, "the map has a stray or missing character")
    if stored.wrap:
        same_sides = all(row[0] == row.ljust(len(rows[0]))[-1] for row in rows)
        _require(rows[0] == rows[-1] and same_sides, "a wall on the seam has only one side")
    for index, facing, owner, worn, placed, seq in stored.posts:
        tile, times = state.tiles[index], state.timings[index]
        tile["post"], tile["post_owner"] = Post.WORN if worn else Post.FRESH, owner
        tile["post_dir"] = DIRECTION_LETTERS.index(facing)
        times["post_placed"], times["post_seq"] = placed, seq


def place_spawner(state: Fields, index: int, direction: int, period: int) -> None:
    tile = state.tiles[index]
    tile["terrain"], tile["detail"] = Terrain.SPAWNER, direction
    state.timings[index]["period"] = period


def fill_creatures(state: Fields, crabs: Sequence[Any], gulls: Sequence[Any]) -> None:
    """Write rows in the form of `StoredBoard`'s into the slots of a blank board."""
    state.head["crab_count"], state.head["creature_count"] = len(crabs), len(crabs) + len(gulls)
    rows = [
        (number, tile, facing, progress, hand, 0, 0, look_up("crab kind", kind, CRAB_KINDS))
        for number, kind, tile, facing, progress, hand in crabs
    ] + [(*gull, 0) for gull in gulls]
    if not rows:
        return
    slots = state.slots[: len(rows)]
    names = "id", "tile", "dir", "progress", "hand", "flight", "timer", "kind"
    letters = {"dir": DIRECTION_LETTERS, "hand": HAND_LETTERS}
    for name, values in zip(names, zip(*rows, strict=True), strict=True):
        slots[name] = list(map(letters[name].index, values)) if name in letters else values
    slots["y"], slots["x"] = np.divmod(slots["tile"], state.head["width"])


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise FormatError(f"the board is impossible: {fault}")


def _require_ascending(what: str, numbers: Iterable[int], limit: int) -> None:
    ascending = all(a < b for a, b in pairwise([*numbers, limit]))
    _require(ascending, f"{what} must be ascending, and below {limit}")


def _check(board: StoredBoard) -> None:
    if board.format != SNAPSHOT_FORMAT:
        raise FormatError(f"its format is {board.format!r}, but only {SNAPSHOT_FORMAT} is known")
    tile_count = board.width * board.height
    _require_ascending("spawners' tiles", (tile for tile, *_ in board.spawners), tile_count)
    _require_ascending("signposts' tiles", (tile for tile, *_ in board.posts), tile_count)
    _require_ascending("signposts' seq", sorted(seq for *_, seq in board.posts), board.next_seq)
    _require_ascending("crabs' ids", (number for number, *_ in board.crabs), board.spawned)
    _require_ascending("gulls' ids", (number for number, *_ in board.gulls), board.gulls_spawned)
    _require_ascending("swept ids", sorted(number for number, *_ in board.swept), board.spawned)
    stands = [tile for _, _, tile, *_ in board.crabs] + [tile for _, tile, *_ in board.gulls]
    _require(all(tile < tile_count for tile in stands), "a creature is off the board")
    flying = (takeoff for *_, flight, takeoff in board.gulls if flight)
    _require(not any(flying), "a gull in flight is waiting to take off")
    times = [placed for *_, placed, _ in board.posts] + [(board.last_event or ("", 0))[1]]
    _require(max(times) <= board.tick, "a signpost or event comes from the future")
    owners = [owner for _, _, owner, *_ in board.posts]
    _require(max(map(owners.count, range(MAX_SEATS))) <= 255, "a seat has over 255 signposts")
    ages = [age for *_, age in board.swept]
    _require(ages == sorted(ages, reverse=True), "swept crabs must be listed oldest first")
    _require(board.rule != ("evict", 0), "its rule is evict 0")
    _require(board.golden <= board.banked, "more golden crabs are banked than crabs")
    _require(board.banked + len(board.crabs) <= board.spawned, "it has more crabs than it spawned")
