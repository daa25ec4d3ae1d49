"""The machine code of one game with one set of options, and the buffers that it works on."""

import ctypes
import re
import threading
from array import array
from typing import Any

import msgspec
import numpy as np
from xxhash import xxh3_128_hexdigest

from tickboard.compiler.emitting.heap import Header
from tickboard.compiler.errors import RuleError
from tickboard.compiler.faults import failure
from tickboard.compiler.loading import jit
from tickboard.compiler.loading.heaps import error_in, new_heap
from tickboard.compiler.loading.watching import Watch, imprint
from tickboard.compiler.reading.source import place_of_field
from tickboard.compiler.types.classes import written_member
from tickboard.compiler.types.scalars import BY_TYPE, INT64, Scalar
from tickboard.core.checks import check_int
from tickboard.core.interfaces import Game
from tickboard.core.interrupts import held
from tickboard.core.native import ENTRIES, LEAST_RESULT
from tickboard.core.records import Bytes
from tickboard.play.plain import stored
from tickboard.play.plain.compiled import storing
from tickboard.play.plain.compiled.building import (
    HEAP_AT,
    PREFIX,
    Built,
    build,
    entries_of,
    place_of_method,
)
from tickboard.play.plain.compiled.dialect import INTERPRET, TICKS_WORD
from tickboard.play.plain.compiled.starting import starts_as, try_starts
from tickboard.play.plain.layouts import Layout, layout_of
from tickboard.play.plain.stored import to_numpy

_ANSWER_AT = HEAP_AT + Header.answer.offset
MOST_SEATS = 62
_MACHINES_KEPT = 64
_DEBUG = f". To step through it in the debugger, run again with {INTERPRET}=1"
_REWARD = layout_of(float)
_OWN_METHODS = ("rewards", "observation", "redeal", "random_action")

_machines: dict[object, "GameMachine"] = {}
_lock = threading.RLock()
_threads = threading.local()


def machine_for(game: Any) -> "GameMachine":
    """For a game that has just been started in Python."""
    key = type(game), game.info, stored.encode(game._options)
    with _lock:
        found = _machines.pop(key, None)
        if found is None or not found.fits(game):
            found = GameMachine(game)
        _machines[key] = found
        if len(_machines) > _MACHINES_KEPT:
            del _machines[next(iter(_machines))]
    return found


def _new_tables() -> Bytes:
    """After the heap is room for a copy of the buffer, by which a failure is undone."""
    return new_heap(HEAP_AT + storing.MOST_STATE_BYTES)


def _own_tables() -> int:
    try:
        address: int = _threads.address
    except AttributeError:
        _threads.tables = _new_tables()
        address = _threads.address = _threads.tables.ctypes.data
    return address


def overrides(game: Any, name: str) -> bool:
    """Whether the user wrote a method."""
    method = written_member(type(game).__mro__, name)
    return not str(method.__module__).startswith("tickboard.")


class GameMachine:
    def __init__(self, game: Any) -> None:
        self._first = first = game._interpreted()
        self.is_game = isinstance(game, Game)
        self.actions = layout_of(list[game.action_type | None], name="an action")
        self.decode_actions = msgspec.msgpack.Decoder(
            self.actions.annotation, dec_hook=to_numpy
        ).decode
        self._check(first)
        kind = None
        if self.is_game:
            self.observation_dtype: np.dtype[Any] = np.asarray(first.observation(0)).dtype
            kind = self._observation_kind()
        self.can_resample = not overrides(game, "resample") and (
            overrides(game, "redeal") or not game.info.hidden_information
        )
        layout, (starts, self._opening) = game._type.layout, try_starts(first)
        facts = {f"_has_own_{name}": overrides(game, name) for name in _OWN_METHODS} | {
            "_has_own_end": overrides(game, "is_over"),
            "_is_dealt": self._opening is None,
            "_every_seat": tuple(range(game.seats)),
            "_actions": self.actions,
            "_REWARD": _REWARD,
        }
        named = [
            choice for part in (*layout.within(), *self.actions.within()) for choice in part.choices
        ]
        texts = [*named, *storing.texts_in(layout, starts[0].state)]
        built = build(first, facts, entries_of(game, kind), [t for t in texts if type(t) is str])
        self._check_attributes(built.attributes, starts)
        self._attributes = {name: imprint(getattr(game, name)) for name in built.attributes}
        self._watch, self._faults = Watch(built.effects.constants), built.effects.faults
        self.texts, self.is_public = built.texts, built.is_public
        self.buffer_type = ctypes.c_int64 * (built.size // 8)
        self.moves_type = ctypes.c_int32 * game.seats
        self._load(built, starts[0])

    def _check(self, game: Any) -> None:
        storing.check_fit(game._type.layout)
        try:
            storing.check_fit(self.actions, needs_most=False)
        except RuleError as error:
            raise error.at(*place_of_field(type(game), "action_type")) from None
        if overrides(game, "tick"):
            raise RuleError(
                "a compiled game can't have a tick of its own, which batches and search would miss",
                "move its code into step",
            ).at(*place_of_method(game, "tick"))
        if self.is_game:
            check_int("the seats of a compiled game", game.seats, 1, MOST_SEATS)
            game._listed("to_act", game.to_act())

    def _observation_kind(self) -> Scalar:
        if (kind := BY_TYPE.get(self.observation_dtype.type)) is None:
            raise RuleError(
                f"an observation of {self.observation_dtype} can't be compiled", "use np.float32"
            ).at(*place_of_method(self._first, "observation"))
        return kind

    def _check_attributes(self, names: set[str], starts: list[Any]) -> None:
        for name in sorted(names):
            if len({imprint(getattr(each, name, None)) for each in starts}) > 1:
                raise RuleError(
                    f"self.{name} differs from game to game, but is outside the state",
                    f"make it a field of the state, and write self.state.{name}",
                ).at(*place_of_method(self._first, "start"))

    def _load(self, built: Built, start: Any) -> None:
        whole = start._own_state(start._pack())
        words = self._words(whole)
        digest = xxh3_128_hexdigest(built.text.encode() + bytes(words))
        prefix, name = f"{PREFIX}{digest}.", re.sub(r"\W", "_", type(start).__name__, flags=re.A)
        with held():
            jit.load(f"tickboard.games.{name}", digest, lambda: built.text.replace(PREFIX, prefix))
        self.addresses = {name: jit.address_of(prefix + name) for name in built.names}
        any_entry = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p] * 4)
        self._entries = {name: any_entry(address) for name, address in self.addresses.items()}
        first = self.buffer_type.from_address(jit.address_of(prefix + "first"))
        if not any(first):  # an earlier machine with the same code may be copying it
            self.call("load", first, words.buffer_info()[0])
        if self.answer("pack", self.buffer_type.from_buffer_copy(first), 1) != stored.encode(whole):
            raise RuleError(
                "the state is stored in a way of its own, which compiled code can't follow",
                "use plain dataclasses, without __post_init__",
            ).at(*place_of_method(start, "start"))

    def fits(self, game: Any) -> bool:
        """Whether all that was compiled in as a constant is the same for another game."""
        own = self._attributes.items()
        return (
            self._watch.holds()
            and all(imprint(getattr(game, name, None)) == was for name, was in own)
            and (self._opening is None or starts_as(game, self._opening))
        )

    def call(self, name: str, buffer: Any, first: Any = 0, second: Any = 0) -> int:
        tables = _own_tables()
        result: int = self._entries[name](tables, buffer, first, second)
        if result < LEAST_RESULT:
            raise error_in(tables + HEAP_AT, self._faults, _DEBUG)
        return result

    def ticks_in(self, buffer: Any) -> int:
        ticks: int = buffer[TICKS_WORD]
        return ticks

    def answer(self, name: str, buffer: Any, argument: int = 0) -> bytes:
        size = self.call(name, buffer, argument)
        return ctypes.string_at(
            ctypes.c_int64.from_address(_threads.address + _ANSWER_AT).value, size
        )

    def fill(self, buffer: Any, whole: Any) -> None:
        """Put a state that has its types into a buffer."""
        words = self._words(whole)
        self.call("load", buffer, words.buffer_info()[0])

    def _words(self, whole: Any) -> "array[int]":
        words = [INT64.wrap(whole.rng.seed), whole.rng.draws, whole.ticks]
        words += [storing.word_of(reward, {}) for reward in whole.rewards]
        return self.words_of(self._first._type.layout, whole.state, words)

    def words_of(self, layout: Layout, value: Any, words: list[int]) -> "array[int]":
        storing.add_words(layout, value, self.texts, words)
        try:
            return array("q", words)
        except OverflowError:
            problem = f"{layout.title} holds an int that doesn't fit in 64 bits with a sign"
            raise failure(
                OverflowError, f"{problem}; declare it as np.uint64", None, None
            ) from None

    # The rest is `core.native.Machine`.

    def new_tables(self) -> Bytes:
        tables = _new_tables()
        tables[: ENTRIES.itemsize].view(np.uint64)[:] = [
            self.addresses[n] for n in ENTRIES.names or ()
        ]
        return tables

    def buffer_of(self, game: Any) -> Bytes:
        return np.frombuffer(game._buffer_for(self), np.uint8).copy()

    def game_of(self, buffer: Bytes) -> Any:
        return self._first._on_machine(self, self.buffer_type.from_buffer_copy(buffer.data))

    def failure(self, tables: Bytes, row: int | None) -> BaseException:
        note = _DEBUG if row is None else f" (in row {row} of the batch){_DEBUG}"
        return error_in(tables.ctypes.data + HEAP_AT, self._faults, note)
