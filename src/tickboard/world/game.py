"""`WorldGame`: a world whose inputs are numbered, so that all that takes a `Game` takes it."""

from __future__ import annotations

import copy
import enum
import math
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from tickboard.compiler.errors import RuleError
from tickboard.compiler.types.kinds import Plain, Struct
from tickboard.compiler.types.scalars import Scalar
from tickboard.core import container
from tickboard.core.checks import check_int, check_type
from tickboard.core.errors import FormatError, TickboardError
from tickboard.core.interfaces import Game, GameInfo, Snapshot, snapshot_data
from tickboard.core.interrupts import held
from tickboard.core.rng import derive_seed
from tickboard.world.builtin import Random
from tickboard.world.roles import Bounds, bounds_of
from tickboard.world.world import World

if TYPE_CHECKING:
    from PIL.Image import Image

MOST_ACTIONS = 2**16


class _Digit(NamedTuple):
    """One number of an input record. Its default is its first choice."""

    name: str
    kind: Scalar
    choices: list[Any]


class WorldGame(Game):
    """Subclass it, set `info`, and write `make_world`, `observation`, `scores` and `is_over`.

    Each combination of the input record's fields is an action, and 0 is their defaults.
    """

    def __init__(self, seed: int = 0, **options: Any) -> None:
        if not isinstance(getattr(self, "info", None), GameInfo):
            raise TickboardError(f"{type(self).__name__} must define info, as a GameInfo")
        self._options = copy.deepcopy(options)
        self.world = check_type("what make_world gives", self.make_world(seed, **options), World)
        if (kind := self.world._plan.input) is None:
            raise TickboardError(f"{self.info.name}'s world has no input record, so no actions")
        self._input, self._digits = kind, list(_digits(kind, kind.python(), None, ""))
        self._rewards = [0.0] * self.seats
        count = math.prod(len(digit.choices) for digit in self._digits)
        self.info = msgspec.structs.replace(
            self.info,
            num_actions=check_int(
                f"the number of ways to fill {kind.name}", count, 1, MOST_ACTIONS
            ),
            tick_rate=self.info.tick_rate or self.world.info.tick_rate,
            observation_shape=self.info.observation_shape or np.shape(self.observation(0)),
        )

    make_world: Callable[..., World]
    """`make_world(self, seed, **options)` gives the world before its first tick."""

    @abstractmethod
    def observation(self, seat: int) -> NDArray[Any]: ...

    def input_of(self, action: int) -> Any:
        """The input record that an action stands for."""
        parts = (digit.kind.pack(value) for digit, value in self._values(action))
        return self._input.unpack(b"".join(parts))

    def action_of(self, record: Any) -> int:
        """The action for an input record, or for a dict of its fields."""
        data, action = self.world.encode_action(record), 0
        for digit in reversed(self._digits):
            data, last = data[: -digit.kind.size], data[-digit.kind.size :]
            action = action * len(digit.choices) + digit.choices.index(digit.kind.unpack(last))
        return action

    def _values(self, action: int) -> Iterator[tuple[_Digit, Any]]:
        action = self._check_action(action)
        for digit in self._digits:
            action, index = divmod(action, len(digit.choices))
            yield digit, digit.choices[index]

    def action_name(self, action: int) -> str:
        """The input's fields that this action sets, as words, or `idle` if it sets none."""
        changed = [(d.name, value) for d, value in self._values(action) if value != d.choices[0]]
        words = [n if v is True else f"{n}={getattr(v, 'name', v)}" for n, v in changed]
        return " ".join(words) or "idle"

    @property
    def seats(self) -> int:
        return self.world.seats

    @property
    def ticks(self) -> int:
        return self.world.ticks

    @property
    def options(self) -> dict[str, Any]:
        return copy.deepcopy(self._options)

    def to_act(self) -> list[int]:
        return [] if self.is_over() else list(range(self.seats))

    def legal_actions(self, seat: int) -> list[int]:
        return list(range(self.info.num_actions)) if self._check_seat(seat) in self.to_act() else []

    def tick(self, actions: Sequence[int | None] = ()) -> None:
        self._check_actions(actions)
        inputs = [None if action is None else self.input_of(action) for action in actions]
        if not self.is_over():
            with held():
                before = list(self.scores())
                self.world.tick(inputs)
                self._rewards = [float(b - a) for a, b in zip(before, self.scores(), strict=True)]

    def rewards(self) -> list[float]:
        return list(self._rewards)

    def seat_changed(self, seat: int, joined: bool) -> None:
        self.world.seat_changed(seat, joined)

    def resample(self, seat: int, seed: int) -> Self:
        twin = super().resample(seat, seed)
        twin.world[Random] = Random.seeded(derive_seed(seed, 0))  # no seat sees the dice
        return twin

    def state_hash(self) -> int:
        return self.world.state_hash()

    def snapshot(self) -> object:
        return Snapshot((self.info.name, self._options), (self.world.snapshot(), self._rewards))

    def restore(self, snapshot: Any) -> None:
        inner, self._rewards = snapshot_data(snapshot, (self.info.name, self._options))
        self.world.restore(inner)

    def clone(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), world=self.world.clone())
        return twin

    def view(self, seat: int | None = None) -> dict[str, Any]:
        view = self.world.view(seat)
        view.get("singletons", {}).pop(Random.__name__, None)
        return view

    def picture(self, seat: int | None = None) -> Image:
        return self.world.picture(seat)

    def dump_state(self) -> bytes:
        return msgspec.msgpack.encode(
            (self.world.dump_state(), self._input.description, self._rewards)
        )

    def load_state(self, data: bytes) -> None:
        state, _, rewards = container.decode(data, tuple[bytes, str, list[float]])
        if len(rewards) != self.seats:
            raise FormatError(f"it has {len(rewards)} rewards for {self.seats} seats")
        self.world.load_state(state)
        self._rewards = rewards

    def _upgrade(self, state: bytes) -> Callable[[bytes], bytes] | None:
        inner, numbered, _ = container.decode(state, tuple[bytes, str, list[float]])
        if numbered != self._input.description:
            raise FormatError("its actions were numbered for an input record with other fields")
        return self.world._upgrade(inner) and bytes

    def _unseen_types(self) -> list[str]:
        return self.world._unseen_types()


def _digits(kind: Plain, default: Any, bounds: Bounds | None, name: str) -> Iterator[_Digit]:
    if isinstance(kind, Struct):
        for at, (field, inner) in enumerate(kind.plain):
            part = default[at] if isinstance(default, tuple) else getattr(default, field.name)
            title = f"{name}.{field.name}".lstrip(".")
            yield from _digits(inner, part, bounds_of(field) or bounds, title)
        return
    choices: list[Any]
    if kind.members and issubclass(kind.members, enum.Flag):
        choices = [kind.members(0)]
        for member in kind.members:
            choices += [known | member for known in choices[:MOST_ACTIONS]]
    elif kind.is_bool or kind.members:
        choices = list(kind.members or (False, True))
    elif bounds and not kind.is_float and bounds.high - bounds.low < MOST_ACTIONS:
        choices = list(range(math.ceil(bounds.low), math.floor(bounds.high) + 1))
    else:
        raise RuleError(
            f"the input's {name} has too many values to number them as actions",
            "make it a bool, an enum, or an int with Bounds",
        )
    yield _Digit(name, kind, sorted(choices, key=lambda choice: choice != default))
