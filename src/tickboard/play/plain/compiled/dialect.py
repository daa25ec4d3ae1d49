"""The language of a compiled game: strict Python, in which `self` stands for a buffer.

The buffer holds a `_Whole`, the generator, the rewards, and then the state's lists and objects.
"""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from types import FunctionType
from typing import Any

from tickboard.compiler.checking import memory, objects
from tickboard.compiler.checking.constants import lifted
from tickboard.compiler.checking.context import Compiler
from tickboard.compiler.checking.findings import Findings
from tickboard.compiler.checking.invoking import class_member
from tickboard.compiler.checking.models import fitted
from tickboard.compiler.emitting.conversions import address_of
from tickboard.compiler.emitting.heap import OBJECT_HEAD_BYTES
from tickboard.compiler.emitting.ir import Module
from tickboard.compiler.emitting.values import Compound, Ref, Static, Value, loose_struct, unknown
from tickboard.compiler.errors import RuleError, forbidden
from tickboard.compiler.seam import Advice, Place, Special
from tickboard.compiler.types.scalars import FLOAT64, INT64, LARGE, Scalar
from tickboard.core.checks import unknown_name
from tickboard.core.rng import Rng
from tickboard.play.plain.compiled import entries, raw, storing

BUFFER = "%buffer"
TICKS_WORD = OBJECT_HEAD_BYTES // 8 + 1
INTERPRET = "TICKBOARD_INTERPRET"

_FOR_PYTHON = "call it from Python; to try a move in a rule, work on copy.deepcopy(self.state)"
_OUR_MODULES = ("tickboard.play.plain.games", "tickboard.core.interfaces")


class _Whole:
    """Its fields are `base`, the address that its pointers were made for, `ticks` and `state`."""


class GameCompiler(Compiler):
    advice = Advice(
        keep_state="keep the value in self.state",
        use_chance="draw from self.rng, as in self.rng.below(6)",
        use_time="count in self.ticks",
        do_outside="do it in plain Python, before or after the tick",
        define_first="define it before the game is made",
        debug=f"run with {INTERPRET}=1, which runs the same rules as Python",
    )
    usual_int, is_strict, ambient = INT64, True, (BUFFER,)

    def __init__(self, findings: Findings, game: Any, facts: Mapping[str, Any]) -> None:
        """`facts` are further constant attributes of `self`, for our own entries."""
        super().__init__(Module(), findings)
        self.game, self.facts, self.layout = game, facts, game._type.layout
        self.attributes: set[str] = set()
        """Those of the game itself that were taken as constants."""
        self.is_starting = self.may_act_together = False
        state, word = storing.declared(self, self.layout), unknown(INT64, "")
        parts = {"base": word, "ticks": word, "state": state}
        self.whole = Ref(storing.fixed_shape(self, "whole", _Whole, parts), BUFFER)
        parts = {"seed": unknown(LARGE, ""), "draws": word}
        self.rng_shape = storing.fixed_shape(self, "own", Rng, parts)
        self._rng_at = memory.object_bytes(self.whole.shape)
        self._rewards_at = self._rng_at + memory.object_bytes(self.rng_shape)
        self.room_at = self._rewards_at + game.seats * FLOAT64.size
        self.size = self.room_at + storing.room_needed(self.layout, state)

    def call_own(
        self, function: Any, arguments: list[Value], named: dict[str, Value]
    ) -> Value | None:
        if not isinstance(function, FunctionType) or function.__module__ not in _OUR_MODULES:
            return None
        if function.__qualname__ not in entries.INHERITED:
            raise RuleError(f"a compiled rule can't call {function.__name__}", _FOR_PYTHON)
        return self.call(entries.INHERITED[function.__qualname__], *arguments, **named)

    def own_attribute(self, name: str) -> Value | None:
        code, game = self.code, self.game
        if name in ("state", "ticks"):
            return memory.read(self, self.whole, name)
        if name == "rng":
            return Ref(self.rng_shape, code.offset(BUFFER, self._rng_at))
        if name == "_rewards":
            return numbers_at(self, FLOAT64, code.offset(BUFFER, self._rewards_at), game.seats)
        if name == "_start":
            return Static(raw.own_start)
        if name in ("seats", "options", "info", "_type") or name in self.facts:
            return lifted(self, self.facts[name] if name in self.facts else getattr(game, name))
        if name in vars(game) or type(inspect.getattr_static(game, name, 0)) is cached_property:
            self.attributes.add(name)
            return lifted(self, getattr(game, name))
        return None


@dataclass(frozen=True)
class OwnGame(Special):
    """`self`."""

    python: type = object
    description = "the game"
    is_fixed = True

    def attribute(self, c: GameCompiler, name: str) -> Value:
        if found := c.own_attribute(name) or class_member(c, self, self.python, name):
            return found
        public = [known for known in dir(c.game) if not known.startswith("_")]
        raise RuleError(
            unknown_name("attribute of the game", name, public),
            "set it in start, or keep it in self.state if it changes in play",
        )

    def field(self, c: GameCompiler, name: str) -> Place:
        return Place(partial(self.attribute, c, name), partial(self._assign, c, name))

    def _assign(self, c: GameCompiler, name: str, value: Value) -> None:
        member = inspect.getattr_static(self.python, name, None)
        if name == "state":
            c.accesses.append((c.whole.shape, True))
            objects.store(c, c.whole, name, fitted(c, c.whole.shape, name, value))
        elif isinstance(member, property) and member.fset:
            c.call(member.fset, self, value)
        elif c.is_starting and name != "rng":
            c.attributes.add(name)  # it has its value already, from the first game's start
        else:
            raise forbidden(
                f"self.{name} is outside the state, where no snapshot would hold a change to it",
                f"make it a field of the state, and write self.state.{name}",
            )


def numbers_at(c: Compiler, kind: Scalar, pointer: str, length: int) -> Value:
    """An array of the caller's, as a `raw.Numbers`."""
    parts = address_of(c.code, pointer, INT64), Static(raw.form(kind, length))
    return Compound(loose_struct(raw.Numbers, ("address", "form")), parts)
