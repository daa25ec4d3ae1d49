"""Reading and writing level text: header lines, `map:`, then a lattice.

See docs/reference/beach-files.md.
"""

import re
import textwrap
import warnings
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeAlias

from tickboard.beach.board import Board
from tickboard.beach.kinds import (
    DIRECTION_LETTERS,
    DIRECTIONS,
    HAND_LETTERS,
    MAX_SEATS,
    MAX_SIDE,
    CapPolicy,
    Direction,
    GoalKind,
    Terrain,
)
from tickboard.beach.model.lattice import read_lattice
from tickboard.beach.model.stored import CRAB_KINDS, fill_creatures, names_of, place_spawner
from tickboard.beach.rules import edits
from tickboard.beach.rules.state import UNTIMED, Fields, blank, fields
from tickboard.beach.values import Goal, Placement
from tickboard.core.checks import U32_MAX, U64_MAX, check_int, look_up, quoted
from tickboard.core.errors import FilePath, FormatError, TickboardWarning, located, reading
from tickboard.core.files import MIB, check_size, split_lines
from tickboard.core.records import Bytes

LevelKind: TypeAlias = Literal["puzzle", "arena"]

DEFAULT_SEED = 2125266945
MAX_LEVEL_BYTES = 4 * MIB
MAX_CRABS = 50_000
MAX_GULLS = 255
_MOST_WARNINGS = 20

_HANDS = {letter: letter for letter in HAND_LETTERS}
_LEVEL_KINDS = {"puzzle": "puzzle", "arena": "arena"}
_HEADER_LINE = re.compile(r"\s*(#.*[A-Za-z]{2}|[a-z_]{3,}\s*:)")
_NUMBER = re.compile(r"\+?0*([0-9]{1,30})")


class Header(NamedTuple):
    """What a level says beyond its board."""

    name: str
    posts: int
    kind: LevelKind
    seed: int
    states_rule: bool
    goal: Goal
    solution: tuple[Placement, ...]


class _Item(NamedTuple):
    """A crab, gull or spawner, which can be checked only once the map is known."""

    line: int
    x: int
    y: int
    dir: Direction
    details: tuple[Any, ...]


def read_level(
    text: str, file: FilePath | None = None, first_line: int = 1, warn: bool = True
) -> tuple[Header, Bytes]:
    """The header, and the board as written: `kernels.start` settles its creatures."""
    reader = _Reader()
    with reading(file):
        check_size(len(text), MAX_LEVEL_BYTES)
        result = reader.read(split_lines(text), first_line)
    for line, doubt in reader.doubts[:_MOST_WARNINGS] if warn else ():
        warnings.warn(located(doubt, file, line), TickboardWarning, stacklevel=3)
    return result


class _Reader:
    def __init__(self) -> None:
        self.line = 0
        self.doubts: list[tuple[int, str]] = []
        self.values: dict[str, Any] = {}
        self.lines: dict[str, int] = {}
        self.scores = [0] * MAX_SEATS
        self.items: dict[str, list[_Item]] = {"crab": [], "gull": [], "spawner": []}
        self.solution: list[Placement] = []
        self.single_keys: dict[str, Callable[[str], Any]] = {
            "name": str,
            "posts": lambda value: _number("posts", value, 255),
            "kind": lambda value: look_up("kind", value, _LEVEL_KINDS),
            "seed": lambda value: _number("the seed", value, U64_MAX),
            "rule": _rule,
            "gull_period": lambda value: _number("gull_period", value, U32_MAX),
            "round": lambda value: _number("round", value, U32_MAX),
            "wrap": lambda value: self.switch("wrap", value, otherwise="off"),
            "events": lambda value: self.switch("events", value, otherwise="off"),
            "raids": lambda value: self.switch("raids", value, otherwise="on"),
            "goal": _goal,
        }
        self.repeated_keys: dict[str, Callable[[str], None]] = {
            "score": self.score,
            "crab": self.crab,
            "spawner": self.spawner,
            "gull": self.gull,
            "solution": self.solution_items,
        }

    def doubt(self, doubt: str, line: int | None = None) -> None:
        self.doubts.append((line or self.line, doubt))

    def read(self, lines: list[str], first_line: int) -> tuple[Header, Bytes]:
        numbered = ((n, line) for n, line in enumerate(lines, first_line) if line.strip())
        for self.line, line in numbered:
            key, colon, value = (part.strip() for part in line.partition(":"))
            if (key, colon, value) == ("map", ":", ""):
                break
            if not key.startswith("#"):
                with reading(line=self.line):
                    self.header_line(key, colon, value)
        else:
            raise FormatError("there is no `map:` line")
        for key in ("name", "posts"):
            if key not in self.values:
                raise FormatError(f"there is no `{key}:` line")
        rows = dict(numbered)
        for number, row in rows.items():
            if _HEADER_LINE.match(row):
                raise FormatError("comments and keys must come before `map:`", line=number)
        return self.build(rows)

    def header_line(self, key: str, colon: str, value: str) -> None:
        if not colon:
            raise FormatError(f"{quoted(key)} is not `key: value`; start a comment with #")
        if key == "map":
            raise FormatError("`map:` must be alone on its line")
        parsed = look_up("key", key, {**self.single_keys, **self.repeated_keys})(value)
        if key in self.values:
            self.doubt(f"`{key}` is given again, and the last value counts")
        if key in self.single_keys:
            self.values[key], self.lines[key] = parsed, self.line

    def switch(self, key: str, value: str, otherwise: str) -> bool:
        if value not in ("on", "off"):
            self.doubt(
                f"`{key}: {value[:20]}` is read as {otherwise}; write on or off, in lower case"
            )
            value = otherwise
        return value == "on"

    def words(self, value: str, form: str) -> list[str]:
        """The words that `form` calls for. Any after them are ignored."""
        words, wanted = value.split(), len(form.split())
        if len(words) > wanted:
            self.doubt(f"{quoted(' '.join(words[wanted:]))} after `{form}` is ignored")
        return _words(" ".join(words[:wanted]), form)

    def score(self, value: str) -> None:
        seat, points = _words(value, "SEAT POINTS")
        self.scores[_number("the seat", seat, MAX_SEATS - 1)] = _number("points", points, U32_MAX)

    def crab(self, value: str) -> None:
        at, facing, hand, kind = self.words(value, "x,y DIR HAND KIND")
        placed = _placement(at, facing)
        look_up("crab kind", kind, CRAB_KINDS)
        self.add(
            "crab", _Item(self.line, *placed, (look_up("hand", hand, _HANDS), kind)), MAX_CRABS
        )

    def gull(self, value: str) -> None:
        self.add("gull", _Item(self.line, *_placement(*_words(value, "x,y DIR")), ()), MAX_GULLS)

    def spawner(self, value: str) -> None:
        at, facing, period = self.words(value, "x,y DIR PERIOD")
        placed, ticks = _placement(at, facing), _number("the period", period, U32_MAX, least=1)
        self.items["spawner"].append(_Item(self.line, *placed, (ticks,)))

    def add(self, what: str, item: _Item, limit: int) -> None:
        if len(self.items[what]) == limit:
            raise FormatError(f"a level may start with at most {limit:,} {what}s")
        self.items[what].append(item)

    def solution_items(self, value: str) -> None:
        self.solution += [_placement(*_words(item, "x,y DIR")) for item in value.split(";")]

    def build(self, numbered_rows: dict[int, str]) -> tuple[Header, Bytes]:
        lines, rows = list(numbered_rows), _tidy(list(numbered_rows.values()))
        width, height = self.size(rows, lines)
        plan = blank(width, height, len(self.items["crab"]) + len(self.items["gull"]))
        state, values = fields(plan), self.values
        read_lattice(rows, state, lines)
        self.doubt_rows(rows, lines)
        self.place_items(plan, state)
        tiles = state.tiles
        owners = set(tiles["detail"][tiles["terrain"] == Terrain.CASTLE.value].tolist())
        header = Header(
            name=values["name"],
            posts=values["posts"],
            kind=values.get("kind", "arena" if len(owners) > 1 else "puzzle"),
            seed=values.get("seed", DEFAULT_SEED),
            states_rule="rule" in values,
            goal=values.get("goal", Goal()),
            solution=tuple(self.solution),
        )
        self.set_switches(state.head, header)
        return header, plan

    def size(self, rows: list[str], lines: list[int]) -> tuple[int, int]:
        with reading(line=lines[0] if lines else self.line):
            if len(rows) < 3 or len(rows) % 2 == 0:
                raise FormatError(
                    f"the map has {len(rows)} rows; it needs a row of walls above and below each "
                    "row of tiles, so an odd number from 3"
                )
            if len(rows[0]) < 3 or len(rows[0]) % 2 == 0:
                raise FormatError(
                    f"the map's first row has {len(rows[0])} characters; it needs a corner on both "
                    "sides of each tile, so an odd number from 3"
                )
            width = check_int("the map's width", len(rows[0]) // 2, 1, MAX_SIDE)
            return width, check_int("the map's height", len(rows) // 2, 1, MAX_SIDE)

    def doubt_rows(self, rows: list[str], lines: list[int]) -> None:
        columns = len(rows[0])
        for index, (line, row) in enumerate(zip(lines, rows, strict=True)):
            wall, edges = ("|", row[:columns:2]) if index % 2 else ("-", row[1:columns:2])
            rim = row.ljust(columns)[: columns : columns - 1] if index % 2 else ""
            if index in (0, len(rows) - 1):
                rim = edges.ljust(columns // 2)
            if row[columns:].strip():
                self.doubt(f"this row is cut to the first row's {columns} characters", line)
            elif stray := edges.replace(wall, "").strip():
                self.doubt(f"{stray[0]!r} makes no wall here; only {wall!r} does", line)
            elif " " in rim and not self.values.get("wrap"):
                self.doubt("the gap in the rim is walled all the same, without `wrap: on`", line)

    def place_items(self, plan: Bytes, state: Fields) -> None:
        for item in self.items["spawner"]:
            index = _tile_of("spawner", item, state)
            if (under := Terrain(state.tiles[index]["terrain"])) is not Terrain.SAND:
                self.doubt(f"this spawner replaces the {under.name.lower()} there", item.line)
            place_spawner(state, index, item.dir, *item.details)
        crabs, gulls = (
            [(_stand(what, item, plan, state), item) for item in self.items[what]]
            for what in ("crab", "gull")
        )
        fill_creatures(
            state,
            [
                (number, item.details[1], tile, DIRECTION_LETTERS[item.dir], 0, item.details[0])
                for number, (tile, item) in enumerate(crabs)
            ],
            [
                (number, tile, DIRECTION_LETTERS[item.dir], 0, "L", 0, 0)
                for number, (tile, item) in enumerate(gulls)
            ],
        )
        state.head["spawned"], state.head["gulls_spawned"] = len(crabs), len(gulls)

    def set_switches(self, head: Any, header: Header) -> None:
        values = self.values
        head["scores"], head["round_length"] = self.scores, values.get("round", UNTIMED)
        for key in ("gull_period", "wrap", "events"):
            head[key] = values.get(key, 0)
        if header.states_rule:
            head["cap_policy"], head["post_cap"] = values["rule"]
            if header.kind == "puzzle" and (cap := values["rule"][1]) != header.posts:
                doubt = f"the rule allows {cap} signposts in play, but `posts` is {header.posts}"
                self.doubt(f"{doubt}; the solver keeps to the lower", self.lines["rule"])
        elif header.kind == "puzzle":
            head["cap_policy"], head["post_cap"] = CapPolicy.REJECT, header.posts
        head["raids"] = values.get("raids", _raids_by_default(header))


def _raids_by_default(header: Header) -> bool:
    return header.states_rule or header.kind == "arena"


def _tidy(rows: list[str]) -> list[str]:
    """Undo indenting and trailing spaces, which would otherwise shift or widen the board."""
    if not rows or not re.fullmatch(r"\s*\+.*\+\s*", rows[0]):
        return rows
    first, *others = textwrap.dedent("\n".join(rows)).split("\n")
    if others and others[-1].startswith("+"):
        first = first.lstrip()  # pasting often indents just the first row
    widest = max((len(row.rstrip()) for row in others), default=0)
    padding_matters = len(first) % 2 == 1 and widest > len(first.rstrip())
    return [first if padding_matters else first.rstrip(), *others]


def _tile_of(what: str, item: _Item, state: Fields) -> int:
    width, height = int(state.head["width"]), int(state.head["height"])
    if item.x >= width or item.y >= height:
        raise FormatError(
            f"the {what} at {item.x},{item.y} is off the {width}x{height} board", line=item.line
        )
    return item.y * width + item.x


def _stand(what: str, item: _Item, plan: Bytes, state: Fields) -> int:
    index = _tile_of(what, item, state)
    if not edits.may_stand(plan, index, what == "gull"):
        terrain = Terrain(state.tiles[index]["terrain"]).name.lower()
        raise FormatError(f"the {what} at {item.x},{item.y} is on {terrain}", line=item.line)
    return index


def _number(what: str, word: str, most: int, least: int = 0) -> int:
    digits = _NUMBER.fullmatch(word)
    if not digits:
        raise FormatError(f"{what} must be a number from {least} to {most}, not {quoted(word)}")
    return check_int(what, int(digits[1]), least, most)


def _words(value: str, form: str) -> list[str]:
    words = value.split()
    if len(words) != len(form.split()):
        raise FormatError(f"{quoted(value.strip())} is not of the form `{form}`")
    return words


def _placement(at: str, facing: str) -> Placement:
    x, _, y = at.partition(",")
    if not y:
        raise FormatError(f"{quoted(at)} is not a place; write x,y without a space")
    position = _number("x", x, MAX_SIDE), _number("y", y, MAX_SIDE)
    return Placement(*position, look_up("direction", facing, DIRECTIONS))


def _rule(value: str) -> tuple[CapPolicy, int]:
    name, cap = _words(value, "evict|reject N")
    policy = look_up("rule", name, names_of(CapPolicy))
    return policy, _number(f"the cap of `{name}`", cap, 255, least=int(policy is CapPolicy.EVICT))


def _goal(value: str) -> Goal:
    kind = look_up("goal", (value.split() or [""])[0], names_of(GoalKind))
    if kind is GoalKind.BANK:
        return Goal(kind, _number("the goal's count", _words(value, "bank N")[1], U32_MAX))
    _words(value, kind.name.lower())
    return Goal(kind)


def write_level(header: Header, board: Board) -> str:
    view = board.view()

    def at(tile: int) -> str:
        return "{},{}".format(*board.coords(tile))

    solution = (f"{x},{y} {DIRECTION_LETTERS[facing]}" for x, y, facing in header.solution)
    entries = [
        *((key, getattr(header, key)) for key in ("name", "posts", "kind", "seed")),
        ("rule", "{} {}".format(*view["rule"]) if header.states_rule else None),
        *(("score", f"{seat} {points}") for seat, points in enumerate(view["scores"]) if points),
        *(("crab", f"{at(t)} {d} {hand} {kind}") for _, kind, t, d, _, hand in view["crabs"]),
        *(("spawner", f"{at(tile)} {d} {period}") for tile, d, period in view["spawners"]),
        *(("gull", f"{at(tile)} {facing}") for _, tile, facing, *_ in view["gulls"]),
        ("gull_period", board.gull_period or None),
        ("round", board.round_length),
        *((key, "on") for key in ("wrap", "events") if view[key]),
        ("goal", None if header.goal.kind is GoalKind.ALL else header.goal),
        ("solution", "; ".join(solution) or None),
    ]
    if board.castle_raids != _raids_by_default(header):
        entries.append(("raids", "on" if board.castle_raids else "off"))
    lines = [f"{key}: {value}" for key, value in entries if value is not None]
    return "\n".join([*lines, "map:", *view["map"], ""])
