"""Base classes for games in plain Python, which derive all but the rules from one typed state."""

from __future__ import annotations

import copy
import dataclasses
import inspect
import typing
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, Generic, Self, TypeVar

import msgspec
import msgspec.inspect
from xxhash import xxh3_64_intdigest

from tickboard.core import container
from tickboard.core.checks import check_int, quoted
from tickboard.core.errors import FormatError, IllegalAction, InvalidArgument, TickboardError
from tickboard.core.files import MIB, read_text
from tickboard.core.interfaces import Game, GameInfo, Simulation, Snapshot, snapshot_data
from tickboard.core.options import check_options
from tickboard.core.rng import Rng

if TYPE_CHECKING:
    from numpy.typing import NDArray

State = TypeVar("State")

MAX_FILE_BYTES = 64 * MIB


class _Whole(msgspec.Struct, Generic[State], array_like=True, forbid_unknown_fields=True):
    ticks: Annotated[int, msgspec.Meta(ge=0)]
    rng: Rng
    state: State
    rewards: list[float]


class PlainSimulation(Simulation, Generic[State]):
    """Subclass `PlainSimulation[YourState]`, set `info`, and write `start` and `step`.

    The state is a dataclass or `msgspec.Struct`, and all that changes in play must be in it.
    Draw random numbers from `self.rng`.
    """

    seat_range: tuple[int, int] = (2, 2)
    """The fewest and the most seats. The `seats` option defaults to the fewest."""
    action_type: Any = int
    """Any type that msgspec can encode."""

    state: State
    rng: Rng
    start: Callable[..., State]

    def __init__(self, seed: int = 0, seats: int | None = None, **options: Any) -> None:
        if not isinstance(getattr(self, "info", None), GameInfo) or not hasattr(self, "start"):
            raise TickboardError(
                f"{type(self).__name__} must define info, as a GameInfo, and start"
            )
        fewest, most = self.seat_range
        self._seats = check_int("seats", fewest if seats is None else seats, fewest, most)
        self._options = {"seats": self._seats, **_stored_options(self.start, options)}
        self._whole_type, self._has_floats = _describe_state(type(self))
        self._ticks = 0
        self._rewards = [0.0] * self._seats
        self.rng = Rng(seed)
        self.state = self.start(**_start_arguments(self.start, self.options))
        if self.state is None:
            raise TickboardError(f"{self.info.name}'s start must return the state")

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
        return self._ticks

    @property
    def options(self) -> dict[str, Any]:
        return copy.deepcopy(self._options)

    def tick(self, actions: Sequence[Any] = ()) -> None:
        self._check_actions(actions)
        step: Callable[[list[Any]], object] = self.step
        returned = step([*actions, *[None] * (self._seats - len(actions))])
        if returned is not self.state and type(returned) is type(self.state):
            raise TickboardError(f"{self.info.name}'s step must set self.state, not return one")
        self._ticks += 1

    def state_hash(self) -> int:
        state = self.state
        if self._has_floats:  # a field may hold 1 now, and 1.0 once restored
            state = self._own_state(self._pack()).state
        return xxh3_64_intdigest(self._encode((self._ticks, self.rng, state)))

    def snapshot(self) -> object:
        return Snapshot((self.info.name, self._options), self._pack())

    def restore(self, snapshot: Any) -> None:
        self._adopt(self._own_state(snapshot_data(snapshot, (self.info.name, self._options))))

    def clone(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin.restore(self.snapshot())
        return twin

    def dump_state(self) -> bytes:
        self._own_state(data := self._pack())  # never write what could not be read
        return data

    def load_state(self, data: bytes) -> None:
        whole = container.decode(data, self._whole_type)
        try:
            check_int("the number of rewards", len(whole.rewards), self._seats, self._seats)
            self.check_state(whole.state)
        except ValueError as error:
            raise FormatError(f"its state is impossible: {error}") from error
        self._adopt(whole)

    def view(self, seat: int | None = None) -> dict[str, Any]:
        self._check_viewer(seat)
        if self.info.hidden_information:
            raise TickboardError(f"{self.info.name} hides information, so it must define view")
        fields: dict[str, Any] = _for_json(self.state)
        return fields

    def encode_action(self, action: Any) -> bytes:
        try:
            data = msgspec.msgpack.encode(action, enc_hook=_from_numpy)
            msgspec.msgpack.decode(data, type=self.action_type)
        except (TypeError, OverflowError, msgspec.ValidationError) as error:
            raise IllegalAction(f"{quoted(action)} doesn't fit action_type: {error}") from None
        return data

    def decode_action(self, data: bytes) -> Any:
        return container.decode(data, self.action_type)

    def _pack(self) -> bytes:
        return self._encode(_Whole(self._ticks, self.rng, self.state, self._rewards))

    def _adopt(self, whole: _Whole[State]) -> None:
        self._ticks, self.rng, self.state = whole.ticks, whole.rng, whole.state
        self._rewards = whole.rewards

    def _encode(self, value: object) -> bytes:
        try:
            return msgspec.msgpack.encode(value, enc_hook=_from_numpy)
        except (TypeError, OverflowError) as error:
            raise TickboardError(f"{self.info.name}'s state can't be stored: {error}") from None

    def _own_state(self, data: bytes) -> _Whole[State]:
        try:
            whole: _Whole[State] = msgspec.msgpack.decode(data, type=self._whole_type)
        except msgspec.ValidationError as error:
            raise TickboardError(f"{self.info.name}'s state breaks its types: {error}") from None
        return whole


class PlainGame(Game, PlainSimulation[State]):
    """A `PlainSimulation` that is a `Game`. Also write `to_act`, `legal_actions` and `scores`.

    `step` only ever sees legal actions. Rewards are the change in scores, the game is over when
    nobody is to act, and the observation is every value in the seat's view.
    """

    def __init__(self, seed: int = 0, seats: int | None = None, **options: Any) -> None:
        super().__init__(seed, seats, **options)
        if not self.info.num_actions:
            raise TickboardError(f"{type(self).__name__}.info must give num_actions")
        if not self.info.observation_shape:
            shape = tuple(self.observation(0).shape)
            self.info = msgspec.structs.replace(self.info, observation_shape=shape)

    def tick(self, actions: Sequence[int | None] = ()) -> None:
        moves = self._turn(actions) if self.info.turn_based else self._legal_part(actions)
        if self.is_over() or (self.info.turn_based and not moves):
            return
        before = self._listed("scores", self.scores())
        if len(before) != self._seats:
            raise TickboardError(f"{self.info.name}'s scores must give one number for each seat")
        super().tick([moves.get(seat) for seat in range(self.seats)])
        self._rewards = [float(new - old) for old, new in zip(before, self.scores(), strict=True)]

    def is_over(self) -> bool:
        return not self._listed("to_act", self.to_act())

    def rewards(self) -> list[float]:
        return list(self._rewards)

    def observation(self, seat: int) -> NDArray[Any]:
        import numpy as np

        numbers = np.fromiter(_numbers(self.view(self._check_seat(seat))), np.float32)
        if self.info.observation_shape not in ((), numbers.shape):
            raise TickboardError(
                f"{self.info.name}'s view changes size in play, so it must define observation"
            )
        return numbers

    def _listed(self, method: str, given: Any) -> list[Any]:
        """A lone seat 0 would pass for the end of the game, and a dict for its keys."""
        if isinstance(given, Mapping) or not isinstance(given, Iterable):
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
def _describe_state(game: type) -> tuple[Any, bool]:
    """The type of all that `game` stores, and whether its state holds floats."""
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
    try:
        whole = _Whole[declared[0]]  # type: ignore[valid-type]
        kinds = set(_kinds_within(msgspec.inspect.type_info(declared[0]), set()))
    except TypeError as error:
        raise TickboardError(f"{game.__name__}'s state can't be stored: {error}") from None
    if kinds & {msgspec.inspect.SetType, msgspec.inspect.FrozenSetType}:
        raise TickboardError(
            f"{game.__name__}'s state holds a set, whose order differs from run to run; "
            "use a list or a dict"
        )
    if msgspec.inspect.AnyType in kinds:
        raise TickboardError(
            f"{game.__name__}'s state must say what each field holds, as in list[int], "
            "or a copy could come back with other types"
        )
    if msgspec.inspect.CustomType in kinds:
        raise TickboardError(
            f"{game.__name__}'s state holds a type that can't be stored, such as a NumPy array or "
            "a class that is no dataclass; use lists, dicts and dataclasses"
        )
    return whole, msgspec.inspect.FloatType in kinds


def _kinds_within(part: object, seen: set[int]) -> Iterator[type]:
    if id(part) in seen:
        return
    seen.add(id(part))
    yield type(part)
    if isinstance(part, msgspec.inspect.Type | msgspec.inspect.Field):
        for name in part.__struct_fields__:
            yield from _kinds_within(getattr(part, name), seen)
    elif isinstance(part, tuple):
        for item in part:
            yield from _kinds_within(item, seen)


def _numbers(value: object) -> Iterator[float]:
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _numbers(item)
    elif value is None:
        yield -1
    elif isinstance(value, int | float):
        yield value
    elif isinstance(value, str):
        yield sum(map(ord, value)) if len(value) < 2 else xxh3_64_intdigest(value.encode()) >> 48


def _from_numpy(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"{type(value).__name__} is not a type that can be stored")
    return value.tolist()


def _for_json(value: Any) -> Any:
    """Lists, dicts and scalars. A key such as (3, 4) becomes "3,4"."""
    if isinstance(value, dict):
        return {_key(key): _for_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_for_json(item) for item in value]
    if isinstance(value, msgspec.Struct):
        return _for_json(msgspec.structs.asdict(value))
    if dataclasses.is_dataclass(value):
        return {f.name: _for_json(getattr(value, f.name)) for f in dataclasses.fields(value)}
    if type(value) in (int, str, bool):
        return value
    return msgspec.json.decode(msgspec.json.encode(value, enc_hook=_from_numpy))


def _key(key: Any) -> str:
    return ",".join(map(_key, key)) if isinstance(key, tuple) else str(_for_json(key))


def _stored_options(start: Callable[..., object], options: dict[str, Any]) -> dict[str, Any]:
    """The options as a save holds them: JSON, with a file's text in place of its name."""
    if "file" in options:
        if "text" not in inspect.signature(start).parameters:
            raise InvalidArgument("to read a file, `start` must take its contents as `text`")
        options["text"] = read_text(options.pop("file"), MAX_FILE_BYTES)
    check_options(start, options)
    try:
        stored: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(options))
    except TypeError as error:
        raise InvalidArgument(f"options must be JSON-ready, to go into saves: {error}") from None
    return stored


def _start_arguments(start: Callable[..., object], options: dict[str, Any]) -> dict[str, Any]:
    """Stored options in the types that `start` declares, so that every start gets the same."""
    del options["seats"]
    for name, (kind, required) in _parameters(getattr(start, "__func__", start)).items():
        if name in options:
            try:
                options[name] = msgspec.convert(options[name], kind, str_keys=True)
            except msgspec.ValidationError as error:
                raise InvalidArgument(f"the option {name} is not valid: {error}") from None
        elif required:
            raise InvalidArgument(f"the option {name} must be given")
    return options


@cache
def _parameters(start: Callable[..., object]) -> dict[str, tuple[Any, bool]]:
    """Each option's type, and whether it lacks a default."""
    return {
        name: (Any if p.annotation is p.empty else p.annotation, p.default is p.empty)
        for name, p in inspect.signature(start, eval_str=True).parameters.items()
        if name != "self" and p.kind is not p.VAR_KEYWORD
    }
