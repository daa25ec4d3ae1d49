"""A game's entries as one module of LLVM text. `core.native` says what the drivers call."""

import math
import sys
from contextlib import suppress
from dataclasses import replace
from types import FunctionType
from typing import Any, NamedTuple

from tickboard.compiler import syntax
from tickboard.compiler.checking import symbols
from tickboard.compiler.checking.context import Compiler, DeadEnd, Effects
from tickboard.compiler.checking.findings import Findings, until_settled
from tickboard.compiler.emitting import heap
from tickboard.compiler.emitting.arithmetic import wide
from tickboard.compiler.emitting.heap import HEAP, HEAP_BYTES
from tickboard.compiler.emitting.ir import Function
from tickboard.compiler.emitting.values import Number, Value, unknown
from tickboard.compiler.errors import RuleError
from tickboard.compiler.prelude import equivalents
from tickboard.compiler.reading.source import place_of_field
from tickboard.compiler.types.classes import written_member
from tickboard.compiler.types.scalars import BOOL, FLOAT, FLOAT64, INT, INT64, LARGE, Scalar
from tickboard.play.plain.compiled import chance, entries, lowering, storing
from tickboard.play.plain.compiled.dialect import BUFFER, GameCompiler, OwnGame, numbers_at

_REGISTERED = (syntax, lowering, chance)  # importing them has told the compiler of them

PREFIX = "tickboard.game."
"""Each symbol starts so, until the module is given a name of its own."""
HEAP_AT = 128
"""Where the heap starts in a thread's tables, after the addresses of the entries."""
FAILED = -2
_LEAST_RECURSION_LIMIT = 5000
_ONLY_FOR_PYTHON = ("load", "pack", "checked_tick", "has_ended", "listed_scores", "listed_seats")
"""These are not worth optimising: getting to them takes longer than they do."""


class Entry(NamedTuple):
    """A function of `entries`, as machine code takes its arguments and treats its buffer."""

    body: Any
    arguments: tuple[Scalar | tuple[Scalar, int], ...] = ()
    """Numbers, or pointers to so many."""
    blames: str = "step"
    """The user's method whose line a refusal gets, if it has none of its own."""
    undoes: bool = True
    """Whether a failure leaves the buffer as it was."""
    overwrites: bool = False
    """Whether the buffer may hold anything at first."""


class Built(NamedTuple):
    text: str
    names: list[str]
    size: int
    """Of the buffer."""
    effects: Effects
    texts: dict[str, int]
    attributes: set[str]
    is_public: bool


def entries_of(game: Any, observation: Scalar | None) -> dict[str, Entry]:
    """`observation` is the kind of its numbers, for a game that has numbered actions."""
    found = {
        "load": Entry(entries.load, (INT64,), "start", overwrites=True),
        "start": Entry(entries.start, (LARGE,), "start", overwrites=True),
        "pack": Entry(entries.pack, (INT64,), "start"),
        "listed_scores": Entry(entries.listed_scores, (), "scores"),
        "has_ended": Entry(entries.has_ended, (), "is_over"),
    }
    if observation is None:
        return found | {
            "advance": Entry(entries.advance, (INT64,)),
            "run": Entry(entries.run_simulation, (LARGE, INT64), "random_action"),
        }
    moves, gains, totals = ((kind, game.seats) for kind in (INT, FLOAT, FLOAT64))
    mask, seen = (
        (BOOL, game.info.num_actions),
        (observation, math.prod(game.info.observation_shape)),
    )
    seat = replace(INT64, name="seat")
    return found | {
        "to_act": Entry(entries.to_act, (), "to_act"),
        "legal_mask": Entry(entries.legal_mask, (seat, mask), "legal_actions"),
        "scores": Entry(entries.scores, (totals,), "scores"),
        "observe": Entry(entries.observe, (seat, seen), "observation"),
        "quick_tick": Entry(entries.tick, (moves, gains), undoes=False),
        "checked_tick": Entry(entries.checked_tick, (moves,)),
        "resample": Entry(entries.resample, (seat, LARGE), "redeal", undoes=False),
        "sight": Entry(entries.sight, (seat,), "observation"),
        "random_action": Entry(entries.random_action, (seat, LARGE), "legal_actions"),
        "playout": Entry(entries.playout, (LARGE, INT64, totals), undoes=False),
        "listed_seats": Entry(entries.listed_seats, (), "to_act"),
        "listed_actions": Entry(entries.listed_actions, (seat,), "legal_actions"),
        "run": Entry(entries.run_game, (LARGE, INT64), "random_action"),
    }


def build(game: Any, facts: dict[str, Any], wanted: dict[str, Entry], texts: list[str]) -> Built:
    """`run` is left out of `wanted` if the user's `random_action` doesn't compile."""

    def once(findings: Findings) -> Built:
        c = GameCompiler(findings, game, facts)
        if c.size > storing.MOST_STATE_BYTES:
            raise RuleError(
                f"the state may take {c.size >> 20} MiB, and the limit is "
                f"{storing.MOST_STATE_BYTES >> 20}",
                "lower the Most of its longest lists",
            ).at(*place_of_field(type(game), None))
        for text in texts:
            symbols.symbol(c, text)
        draws = False
        for name, entry in wanted.items():
            first = len(c.accesses)
            try:
                _write(c, name, entry)
            except RuleError as error:
                if findings.is_stale:  # the other entries may have more to teach
                    continue
                if name != "run":
                    raise error.at(*place_of_method(game, entry.blames)) from None
                findings.is_stale = bool(wanted.pop(name))
                break
            touched = {shape.root for shape, _ in c.accesses[first:]}
            draws |= name in ("quick_tick", "to_act", "legal_mask") and c.rng_shape.root in touched
        is_public = not (draws or c.may_act_together or game.info.hidden_information)
        c.module.definitions["first"] = (
            f"@{PREFIX}first = global [{c.size} x i8] zeroinitializer, align 8"
        )
        text = "" if findings.is_stale else str(c.module)
        return Built(text, [*wanted], c.size, c.effects, findings.texts, c.attributes, is_public)

    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _LEAST_RECURSION_LIMIT))
    try:
        return until_settled(once)
    except RuleError as error:
        raise error.at(*place_of_method(game, "step")) from None
    finally:
        sys.setrecursionlimit(limit)


def place_of_method(game: Any, name: str) -> tuple[str | None, int | None]:
    method = written_member(type(game).__mro__, name)
    if isinstance(method, FunctionType) and not method.__module__.startswith("tickboard."):
        return method.__code__.co_filename, method.__code__.co_firstlineno
    return place_of_field(type(game), None)


def _write(c: GameCompiler, name: str, entry: Entry) -> None:
    given = [f"%argument{index}" for index in range(len(entry.arguments))]
    types = ["i64" if isinstance(kind, Scalar) else "ptr" for kind in entry.arguments]
    parameters = ["ptr %tables", f"ptr {BUFFER}", *map(" ".join, zip(types, given, strict=True))]
    code = Function(c.module, f"define i64 @{PREFIX}{name}({', '.join(parameters)})")
    c.module.functions[name], code.is_cold = code, name in _ONLY_FOR_PYTHON
    code.header += " noinline optnone" * code.is_cold
    c.begin(code, equivalents.call, entry.body)  # type: ignore[arg-type]
    code.entry.lines.append(f"{HEAP} = getelementptr i8, ptr %tables, i64 {HEAP_AT}")
    heap.begin(code)
    game, spare = OwnGame(type(c.game)), code.offset(HEAP, HEAP_BYTES)
    if not entry.overwrites:
        c.call(entries.enter, game)
    opening, first = code.block, len(c.accesses)
    code.jump(code.new_block())
    with suppress(DeadEnd):
        if entry.body is entries.start:
            heap.copy_bytes(code, BUFFER, f"@{PREFIX}first", c.size)
            c.call(entries.enter, game)
        arguments = [_argument(c, *pair) for pair in zip(entry.arguments, given, strict=True)]
        result = c.call(entry.body, game, *arguments)
        if _writes(c, first):
            c.call(entries.leave, game)
        code.block.end = f"ret i64 {wide(code, result) if isinstance(result, Number) else 0}"
    keeps_copy = entry.undoes and (entry.overwrites or _writes(c, first))
    if keeps_copy:
        with code.inside(opening):
            heap.copy_bytes(code, spare, BUFFER, c.size)
    if failure := c.gather_failures():
        heap.write(code, "failure", f"i64 {wide(code, failure)}")
        if keeps_copy:
            heap.copy_bytes(code, BUFFER, spare, c.size)
        code.block.end = f"ret i64 {FAILED}"


def _writes(c: Compiler, first: int) -> bool:
    return any(writes and shape.root.is_declared for shape, writes in c.accesses[first:])


def _argument(c: GameCompiler, kind: Scalar | tuple[Scalar, int], text: str) -> Value:
    if not isinstance(kind, Scalar):
        return numbers_at(c, kind[0], text, kind[1])
    if kind.name == "seat":
        return replace(unknown(INT64, text), low=0, high=c.game.seats - 1)
    return unknown(kind, text)
