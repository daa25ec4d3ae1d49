"""Scenarios: a position, some steps, and the state that they should lead to."""

import json
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import UNSET, Struct, UnsetType

from tickboard.cards.language.fields import one_of
from tickboard.cards.library import Library, as_library
from tickboard.cards.position import PLAYERS, Player, Position, Strict, checked
from tickboard.cards.scenarios.harness import Harness
from tickboard.core.checks import quoted, unknown_name
from tickboard.core.errors import FilePath, FormatError, IllegalAction, InvalidArgument, reading
from tickboard.core.files import MIB, read_text

MAX_FILE_BYTES = 32 * MIB

# By `do`, which is also the harness's method: the fields that it needs, and those it may have.
_STEPS = {
    "play": (["card"], ["target", "position", "choice"]),
    "cast": (["card"], ["target", "choice"]),
    "attack": (["attacker", "target"], []),
    "power": ([], ["target", "choice"]),
    "choose": (["choice"], []),
    "end_turn": ([], []),
    "summon": (["player", "card"], []),
}
_DO = one_of("step", {name: name for name in _STEPS})
_RESULT = one_of("result", {name: name for name in ("ongoing", *PLAYERS, "draw")})


class _Step(Strict):
    do: str
    card: str | None = None
    target: str | None = None
    attacker: str | None = None
    position: int | None = None
    player: Player | None = None
    choice: int | None = None
    illegal: bool = False
    note: Any = None


class _ExpectedSide(Strict):
    board: list[tuple[str, int, int]] | UnsetType = UNSET
    health: int | UnsetType = UNSET
    armor: int | UnsetType = UNSET
    hand: int | UnsetType = UNSET
    mana: int | UnsetType = UNSET
    deck: int | UnsetType = UNSET
    secrets: int | UnsetType = UNSET
    weapon: tuple[int, int] | UnsetType | None = UNSET


class _Expected(Strict):
    result: str | None = None
    p1: _ExpectedSide | None = None
    p2: _ExpectedSide | None = None


class _Scenario(Strict):
    id: str | int | None = None
    title: str = ""
    tags: tuple[str, ...] = ()
    setup: Position = msgspec.field(default_factory=Position)
    steps: tuple[_Step, ...] = ()
    expect: _Expected | None = None
    confirmed_by: Any = None
    note: Any = None


class ScenarioResult(Struct, frozen=True):
    """Whether a scenario passed, and if not, how it failed.

    `actual` is the final state, in the form of a scenario's `expect`. `explanation` shows how each
    step resolved.
    """

    id: str | int | None
    title: str
    passed: bool
    actual: dict[str, Any]
    failures: tuple[str, ...]
    explanation: str


def read_scenarios(path: FilePath) -> list[dict[str, Any]]:
    """The scenarios in a JSON file, which holds a list or just one. Each gets an `id`."""
    text = read_text(path, MAX_FILE_BYTES).removeprefix("\ufeff")
    with reading(path):
        try:
            data = json.loads(text)
        except json.JSONDecodeError as error:
            raise FormatError(f"it is not valid JSON: {error.msg}", line=error.lineno) from None
        except (RecursionError, ValueError):
            raise FormatError("it is nested too deeply, or has an enormous number") from None
        listed = data if isinstance(data, list) else [data]
        if not listed or not all(isinstance(scenario, dict) for scenario in listed):
            raise FormatError("it must hold a list of scenarios, each an object")
    return [{"id": number, **scenario} for number, scenario in enumerate(listed, 1)]


def run_scenario(
    scenario: dict[str, Any], cards: Library | str | None = None, seed: int = 0
) -> ScenarioResult:
    """Play a scenario, and compare the end with what it expects.

    A malformed scenario doesn't fail: it raises `FormatError`.
    """
    library, place = as_library(cards), "scenario"
    if isinstance(scenario, dict) and "id" in scenario:
        place += f" {quoted(scenario['id'])}"
    part = ""
    try:
        given = checked(scenario, _Scenario)
        part = ", setup"
        harness, failures = Harness(given.setup, cards=library, seed=seed), []
        for number, step in enumerate(given.steps, 1):
            part = f", step {number}"
            if fault := _take(harness, step):
                failures.append(f"step {number} {fault}")
        part, actual = ", expect", harness.state()
        failures += _differences(library, given.expect or _Expected(), actual)
    except InvalidArgument as error:
        raise FormatError(f"{place}{part}: {error.reason}") from None
    explanation = harness.explain()
    return ScenarioResult(given.id, given.title, not failures, actual, tuple(failures), explanation)


def _take(harness: Harness, step: _Step) -> str | None:
    """Take a step, and say what went wrong with it, if anything."""
    do = _DO(step.do)
    needed, optional = _STEPS[do]
    fields = msgspec.to_builtins(step)
    arguments = {key: fields[key] for key in fields if key not in ("do", "illegal", "note")}
    for key in arguments.keys() - {*needed, *optional}:
        raise InvalidArgument(unknown_name(f"field of {do}", key, [*needed, *optional, "illegal"]))
    for key in needed:
        if key not in arguments:
            raise InvalidArgument(f"{do} needs the field {key!r}")
    try:
        getattr(harness, do)(**arguments)
    except IllegalAction as error:
        harness._sequences.append((f"refused: {error}", []))
        return None if step.illegal else f"was refused: {error}"
    return "was accepted, but is marked illegal" if step.illegal else None


def _differences(library: Library, expected: _Expected, actual: dict[str, Any]) -> Iterator[str]:
    if expected.result is not None and _RESULT(expected.result) != actual["result"]:
        yield f"result is {actual['result']}, not {expected.result}"
        return
    for player in PLAYERS:
        wanted = json.loads(msgspec.json.encode(getattr(expected, player))) or {}
        if wanted and player not in actual:
            yield f"the game is over ({actual['result']}), so {player} has no state to compare"
            continue
        for minion in wanted.get("board", ()):
            minion[0] = library._definition(minion[0]).shown
        for key, value in wanted.items():
            if actual[player][key] != value:
                found, value = (
                    json.dumps(v, ensure_ascii=False) for v in (actual[player][key], value)
                )
                yield f"{player} {key} is {found}, not {value}"
