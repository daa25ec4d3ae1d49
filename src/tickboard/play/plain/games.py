"""Base classes for games in plain Python, which derive all but the rules from one typed state."""

from __future__ import annotations

import copy
import inspect
import os
import typing
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

import msgspec
import msgspec.inspect
from xxhash import xxh3_64_intdigest

from tickboard.compiler.errors import RuleError
from tickboard.compiler.reading.source import place_of_field
from tickboard.core import container
from tickboard.core.checks import check_int, check_seed, check_type, quoted
from tickboard.core.errors import FormatError, IllegalAction, InvalidArgument, TickboardError
from tickboard.core.interfaces import Bot, Game, GameInfo, Simulation, Snapshot, snapshot_data
from tickboard.core.rng import Rng, derive_seed
from tickboard.play.bots import random_bot
from tickboard.play.plain import migration, switching
from tickboard.play.plain.flattening import flattener
from tickboard.play.plain.layouts import Fields, Listed
from tickboard.play.plain.options import start_arguments, stored_options
from tickboard.play.plain.showing import for_json, numbers_of
from tickboard.play.plain.stored import StateType, Whole, encode
from tickboard.play.plain.switching import IN_PYTHON, Native
from tickboard.play.running import run

if TYPE_CHECKING:
    from numpy.typing import NDArray

State = TypeVar("State")

_TICKS_PER_CALL = 2**14
"""So that Ctrl-C loses little of a run."""


class PlainSimulation(Simulation, Generic[State]):
    """Subclass `PlainSimulation[YourState]`, set `info`, and write `start` and `step`.

    The state is a dataclass or `msgspec.Struct`, and all that changes in play must be in it.
    Draw random numbers from `self.rng`. With `compiled=True` after the base, the rules are
    compiled to machine code.
    """

    seat_range: tuple[int, int] = (2, 2)
    """The fewest and the most seats. The `seats` option defaults to the fewest."""
    action_type: Any = int
    """Any type that msgspec can encode."""

    state: State
    """Everything that changes in play."""
    rng: Rng
    """Where the rules draw random numbers. It is saved, copied and hashed with the state."""
    start: Callable[..., State]
    """`start(self, **options)` gives the state before the first tick."""

    _compiles = False
    _native: Native | None = None
    """None while the rules run as Python."""

    _migrate: Callable[[Any], Any] | None = None

    def __init_subclass__(
        cls,
        compiled: bool | None = None,
        migrate: Callable[[Any], Any] | None = None,
        **others: Any,
    ) -> None:
        super().__init_subclass__(**others)
        if migrate is not None:
            cls._migrate = staticmethod(migrate)
        if compiled is not None:
            cls._compiles = check_type("compiled", compiled, bool)
        if cls._compiles:
            switching.prepare(cls, issubclass(cls, Game))

    def __init__(self, seed: int = 0, seats: int | None = None, **options: Any) -> None:
        if not isinstance(getattr(self, "info", None), GameInfo) or not hasattr(self, "start"):
            raise TickboardError(
                f"{type(self).__name__} must define info, as a GameInfo, and start"
            )
        fewest, most = self.seat_range
        self._seats = check_int("seats", fewest if seats is None else seats, fewest, most)
        self._options = {"seats": self._seats, **stored_options(self.start, options)}
        self._type = _state_type(type(self))
        self._begin(Rng(seed))

    def _begin(self, rng: Rng) -> None:
        """Start again, with this generator."""
        self._ticks, self._rewards, self.rng = 0, [0.0] * self._seats, rng
        self.state = self.start(**start_arguments(self.start, self._options))
        if self.state is None:
            raise TickboardError(f"{self.info.name}'s start must return the state")
        self._check_lengths()

    def _compile(self) -> None:
        if os.environ.get("TICKBOARD_INTERPRET", "") in ("", "0"):
            from tickboard.play.plain.compiled.machine import machine_for  # it imports LLVM

            machine = machine_for(self)
            self._native = Native(machine, machine.buffer_type())

    def _synced(self) -> Native:
        """The buffer, with whatever Python has changed in the state."""
        native = self._native
        assert native is not None
        if not IN_PYTHON.isdisjoint(vars(self)) and (data := self._pack_objects()) != native.shown:
            native.machine.fill(native.buffer, self._own_state(data))
            native.shown = data
        return native

    def _unpack(self) -> None:
        native, attributes = self._native, vars(self)
        assert native is not None
        native.shown = native.packed()
        whole = self._own_state(native.shown)
        parts = {"_ticks": whole.ticks, "_rewards": whole.rewards, "rng": whole.rng}
        attributes.update(parts | {"state": whole.state} | attributes)

    def _run(self, entry: str, first: Any = 0, second: Any = 0) -> int:
        """Call an entry of the machine that may change the state."""
        native = self._synced()
        if "state" not in vars(self):
            return native.machine.call(entry, native.buffer, first, second)  # type: ignore[no-any-return]
        try:
            return native.machine.call(entry, native.buffer, first, second)  # type: ignore[no-any-return]
        finally:
            switching.let_go(self)

    def _on_machine(self, machine: Any, buffer: Any) -> Self:
        """A game like this one, in the state that a buffer holds."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _native=Native(machine, buffer))
        for name in IN_PYTHON:
            vars(twin).pop(name, None)
        return twin

    def _buffer_for(self, machine: Any) -> Any:
        if self._native is not None and self._native.machine is machine:
            return self._synced().buffer
        machine.fill(buffer := machine.buffer_type(), self._own_state(self._pack()))
        return buffer

    @abstractmethod
    def step(self, actions: list[Any]) -> None:
        """Change `self.state` by one tick. `actions` has one action or None for every seat."""

    def check_state(self, state: State) -> None:
        """Raise `ValueError` for a state from a file that is well typed but impossible."""

    @property
    def seats(self) -> int:
        return self._seats

    @property
    def ticks(self) -> int:
        if self._native is None or "_ticks" in vars(self):
            return self._ticks
        return self._native.machine.ticks_in(self._native.buffer)  # type: ignore[no-any-return]

    @property
    def options(self) -> dict[str, Any]:
        return copy.deepcopy(self._options)

    def tick(self, actions: Sequence[Any] = ()) -> None:
        self._check_actions(actions)
        every = [*actions, *[None] * (self._seats - len(actions))]
        if self._native is None:
            self._play_whole(every)
            return
        machine = self._native.machine
        try:
            typed = machine.decode_actions(encode(every))
        except (TypeError, OverflowError, msgspec.ValidationError) as error:
            raise IllegalAction(f"{quoted(every)} doesn't fit action_type: {error}") from None
        words = machine.words_of(machine.actions, typed, [])
        self._run("advance", words.buffer_info()[0])

    def _play_compiled(self, players: Sequence[Bot], seed: int, ticks: int) -> bool:
        native = self._native
        if native is None or "run" not in native.machine.addresses:
            return False
        if any(player is not random_bot for player in players):
            return False
        end = self.ticks + ticks
        with suppress(TickboardError):  # which is undone, and is met again tick by tick
            while self.ticks < end:
                wanted = min(end - self.ticks, _TICKS_PER_CALL)
                if self._run("run", seed, wanted) < wanted:
                    break
        if self.ticks < end and not self.is_over():
            players = [lambda game, seat, _: random_bot(game, seat, seed)] * self._seats
            run(self, players, ticks=end - self.ticks)
        return True

    def _play_whole(self, actions: list[Any]) -> None:
        """`_play`, which an error or Ctrl-C leaves undone rather than half done."""
        before = None
        with suppress(TickboardError):  # a state that can't be stored can still be played
            before = self._pack()
        try:
            self._play(actions)
        except BaseException:
            with suppress(TickboardError):
                if before is not None:
                    self._adopt(self._own_state(before))
            raise

    def _play(self, actions: list[Any]) -> None:
        step: Callable[[list[Any]], object] = self.step
        returned = step(actions)
        if returned is not self.state and type(returned) is type(self.state):
            raise TickboardError(f"{self.info.name}'s step must set self.state, not return one")
        self._check_lengths()
        self._ticks += 1

    def _check_lengths(self) -> None:
        layout = self._type.layout
        if layout.is_bounded and (found := layout.overlong(self.state)):
            raise too_long(*found)

    def state_hash(self) -> int:
        if self._native is not None:
            native = self._synced()
            return xxh3_64_intdigest(native.machine.answer("pack", native.buffer))
        state = self.state
        if self._type.has_floats:  # a field may hold 1 now, and 1.0 once restored
            state = self._own_state(self._pack()).state
        return xxh3_64_intdigest(self._encode((self._ticks, self.rng, state)))

    def snapshot(self) -> object:
        data = self._pack() if self._native is None else self._synced().copy()
        return Snapshot((self.info.name, self._options), data)

    def restore(self, snapshot: Any) -> None:
        data, native = snapshot_data(snapshot, (self.info.name, self._options)), self._native
        if isinstance(data, Native) and native is not None and native.machine is data.machine:
            for name in IN_PYTHON:
                vars(self).pop(name, None)
            self._native = data.copy()
        else:
            self._adopt(self._own_state(data.copy().packed() if type(data) is Native else data))

    def clone(self) -> Self:
        if self._native is not None:
            return self._on_machine(self._native.machine, self._synced().copy().buffer)
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin.restore(self.snapshot())
        return twin

    def restarted(self, seed: int) -> Self:
        if self._native is not None:
            machine = self._native.machine
            machine.call("start", buffer := machine.buffer_type(), check_seed(seed))
            return self._on_machine(machine, buffer)
        is_usual = inspect.unwrap(type(self).__init__) in (
            PlainSimulation.__init__,
            PlainGame.__init__,
        )
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        if not is_usual and not self._compiles:
            return super().restarted(seed)
        twin._begin(Rng(seed))
        return twin

    def _interpreted(self) -> Self:
        """A clone that runs its rules as Python."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _native=None)
        twin._adopt(self._own_state(self._pack()))
        return twin

    def dump_state(self) -> bytes:
        self._own_state(data := self._pack())  # never write what could not be read
        return data

    def load_state(self, data: bytes) -> None:
        whole, _ = migration.read(data, self._type, self._migrate)
        try:
            if found := self._type.layout.overlong(whole.state):
                raise too_long(*found)
            check_int("the number of rewards", len(whole.rewards), self._seats, self._seats)
            self.check_state(whole.state)
        except ValueError as error:
            raise FormatError(f"its state is impossible: {error}") from error
        self._adopt(whole)

    def _upgrade(self, state: bytes) -> Callable[[bytes], bytes] | None:
        return bytes if migration.read(state, self._type, self._migrate)[1] else None

    def _unseen_types(self) -> list[str]:
        inner = (part for top in self._type.layout.parts for part in top.within())
        records = [part for part in inner if isinstance(part, Fields) and part.names]
        return sorted({f"{part.python.__name__}({', '.join(part.names)})" for part in records})

    def view(self, seat: int | None = None) -> dict[str, Any]:
        self._check_viewer(seat)
        if self.info.hidden_information:
            raise TickboardError(f"{self.info.name} hides information, so it must define view")
        fields: dict[str, Any] = for_json(self.state)
        return fields

    def encode_action(self, action: Any) -> bytes:
        try:
            data = encode(action)
            msgspec.msgpack.decode(data, type=self.action_type)
        except (TypeError, OverflowError, msgspec.ValidationError) as error:
            raise IllegalAction(f"{quoted(action)} doesn't fit action_type: {error}") from None
        return data

    def decode_action(self, data: bytes) -> Any:
        return container.decode(data, self.action_type)

    def _pack(self) -> bytes:
        return self._pack_objects() if self._native is None else self._synced().packed()

    def _pack_objects(self) -> bytes:
        return self._encode(Whole(self._ticks, self.rng, self.state, self._rewards))

    def _adopt(self, whole: Whole[State]) -> None:
        if self._native is not None:
            self._native.machine.fill(self._native.buffer, whole)
            self._native.shown = self._encode(whole)
        self._ticks, self.rng, self.state = whole.ticks, whole.rng, whole.state
        self._rewards = whole.rewards

    def _encode(self, value: object) -> bytes:
        try:
            return encode(value)
        except (TypeError, OverflowError) as error:
            raise TickboardError(f"{self.info.name}'s state can't be stored: {error}") from None

    def _own_state(self, data: bytes) -> Whole[State]:
        try:
            whole: Whole[State] = self._type.decode(data)
        except msgspec.ValidationError as error:
            raise TickboardError(f"{self.info.name}'s state breaks its types: {error}") from None
        return whole


class PlainGame(Game, PlainSimulation[State]):
    """The base class for a game of your own that has numbered actions and scores.

    Subclass `PlainGame[YourState]`, set `info`, and write `start`, `step`, `to_act`,
    `legal_actions` and `scores`. Add `compiled=True` after the base to compile the rules to machine
    code.

    `step` is only given legal actions. Unless you write your own, rewards are the change in scores,
    the game is over when nobody is to act, and the observation holds every value in the seat's
    view.
    """

    def __init__(self, seed: int = 0, seats: int | None = None, **options: Any) -> None:
        super().__init__(seed, seats, **options)
        if not self.info.num_actions:
            raise TickboardError(f"{type(self).__name__}.info must give num_actions")
        if not self.info.observation_shape:
            import numpy as np

            shape = np.shape(self.observation(0))
            self.info = msgspec.structs.replace(self.info, observation_shape=shape)

    def tick(self, actions: Sequence[int | None] = ()) -> None:
        if self._native is not None:
            self._tick_natively(self._native, actions)
            return
        moves = self._turn(actions) if self.info.turn_based else self._legal_part(actions)
        if not self.is_over() and (moves or not self.info.turn_based):
            self._play_whole([moves.get(seat) for seat in range(self.seats)])

    def _tick_natively(self, native: Native, actions: Sequence[int | None]) -> None:
        if type(actions) is not list or len(actions) > self._seats:
            self._check_actions(actions)
        moves, count = [-1] * self._seats, self.info.num_actions
        for seat, action in enumerate(actions):
            if action is not None:
                is_plain = type(action) is int and 0 <= action < count
                moves[seat] = action if is_plain else self._check_action(action)
        if self._run("checked_tick", native.machine.moves_type(*moves)):
            self._turn(actions)  # which says why
            raise IllegalAction("no seat may act now: the game is over")

    def _machine(self) -> Any:
        return None if self._native is None else self._native.machine

    def _play(self, actions: list[Any]) -> None:
        if self._native is not None:
            self._tick_natively(self._native, actions)
            return
        given = self.scores()
        before = given[:] if type(given) is list else self._listed("scores", given)
        if len(before) != self._seats:
            raise TickboardError(f"{self.info.name}'s scores must give one number for each seat")
        PlainSimulation._play(self, actions)
        after = self.scores()
        if type(after) is list and after == before:  # as in most ticks
            self._rewards = [0.0] * self._seats
        else:
            self._rewards = [float(new - old) for old, new in zip(before, after, strict=True)]

    def is_over(self) -> bool:
        """Whether the game has ended. By default, that is when `to_act()` is empty."""
        return not self._listed("to_act", self.to_act())

    def redeal(self, seat: int) -> None:
        """Deal again at random everything that is hidden from a seat.

        Change `self.state` in place, and draw from `self.rng`. `resample` calls this on a copy.
        """
        if self.info.hidden_information:
            raise TickboardError(
                f"{self.info.name} hides information, so it must define redeal or resample"
            )

    def resample(self, seat: int, seed: int) -> Self:
        twin = self.clone()
        twin.rng = Rng(derive_seed(check_seed(seed), 0))  # no seat sees the dice before they fall
        twin.redeal(self._check_seat(seat))
        return twin

    def rewards(self) -> list[float]:
        return list(self._rewards)

    def observation(self, seat: int) -> NDArray[Any]:
        import numpy as np

        seat, flatten = self._check_seat(seat), self._flattener()
        if self._compiles and self.info.hidden_information:
            raise RuleError(
                f"{self.info.name} hides information, so its observation can't be the whole state",
                "define observation(self, seat), giving an array of what that seat sees",
            ).at(*place_of_field(type(self), "info"))
        values = flatten(self.state) if flatten else numbers_of(self.view(seat))
        numbers = np.array(values, np.float32)
        if self.info.observation_shape not in ((), numbers.shape):
            raise TickboardError(
                f"{self.info.name}'s view changes size in play, so it must define observation"
            )
        return numbers

    def _flattener(self) -> Callable[[Any], list[float]] | None:
        """What makes the default observation straight from the state, unless it needs the view."""
        layout, has_own_view = self._type.layout, type(self).view is not PlainSimulation.view
        pads = layout.is_bounded or self._compiles
        needs_view = self.info.hidden_information or (has_own_view and not pads)
        return None if needs_view else flattener(layout, pads)

    def _listed(self, method: str, given: Any) -> list[Any]:
        """A lone seat 0 would pass for the end of the game, and a dict for its keys."""
        if type(given) is not list and (
            isinstance(given, Mapping) or not isinstance(given, Iterable)
        ):
            raise TickboardError(
                f"{self.info.name}'s {method} must give a list, not {quoted(given)}"
            )
        return [*given]

    def _turn(self, actions: Sequence[int | None]) -> dict[int, int]:
        moves = self._moves(actions)
        for seat, action in moves.items():
            if action not in self.legal_actions(seat):
                raise IllegalAction(f"seat {seat} can't play {self.action_name(action)} now")
        return moves

    def _legal_part(self, actions: Sequence[int | None]) -> dict[int, int]:
        self._check_actions(actions)
        to_act = self.to_act()
        moves = {s: self._check_action(a) for s, a in enumerate(actions) if a is not None}
        return {s: a for s, a in moves.items() if s in to_act and a in self.legal_actions(s)}


@cache
def _state_type(game: type) -> StateType:
    declared = [
        argument
        for ancestor in game.__mro__
        for base in vars(ancestor).get("__orig_bases__", ())
        if issubclass(typing.get_origin(base) or base, PlainSimulation)
        for argument in typing.get_args(base)
        if not isinstance(argument, TypeVar)
    ]
    if not declared:
        raise TickboardError(f"{game.__name__} must name its state, as in PlainGame[MyState]")
    return StateType(game.__name__, declared[0])


def too_long(layout: Listed, length: int) -> InvalidArgument:
    return InvalidArgument(layout.too_long(length))
