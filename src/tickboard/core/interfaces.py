"""`Simulation` and `Game`: all that saves, replays, bots and tools know of any game."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias

import msgspec

from tickboard.core import container
from tickboard.core.checks import check_int, check_seed, check_type, quoted, unknown_name
from tickboard.core.errors import (
    FilePath,
    FormatError,
    IllegalAction,
    InvalidArgument,
    TickboardError,
)
from tickboard.core.files import image_bytes, write_file

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from PIL.Image import Image

    from tickboard.core.native import Machine
    from tickboard.core.rng import Rng

Bot: TypeAlias = Callable[[Any, int, int], Any]
"""`bot(game, seat, seed)` gives an action or None, and leaves the game as it was."""

TimedAction: TypeAlias = tuple[int, int, Any]
"""A step counted from 0, a seat, and what that seat does then."""

_ACTION_BYTES = 4


class GameInfo(msgspec.Struct, frozen=True):
    """The facts about a game that tools need: its name, its pace, its number of actions."""

    name: str
    """What saves, replays and `tickboard.new` call the game."""
    summary: str = ""
    """One line about it, for lists of games."""
    rules_version: int = 1
    """Increase it when the same actions would play out differently, but not for a speed-up."""
    hash_version: int = 1
    """Increase it when the same state would get another hash."""
    tick_rate: int | None = None
    """Ticks a second, or None for a turn-based game."""
    hidden_information: bool = False
    """Whether some of the state is hidden from some seats, as a hand of cards is."""
    num_actions: int = 0
    """Actions are numbered from 0 up to this, which is not included."""
    observation_shape: tuple[int, ...] = ()
    """The shape of the array that `observation` gives."""
    default_ticks: int = 10_000
    """Where `run` stops, unless told otherwise, if the simulation has not ended by itself."""
    observation_range: tuple[float, float] | None = None
    """The least and the most that an observation holds, where its type allows more."""

    @property
    def turn_based(self) -> bool:
        """Whether the game waits for its players, rather than running at a `tick_rate`."""
        return self.tick_rate is None


class Symmetry(NamedTuple):
    """A rotation or reflection that doesn't change the game, as two functions on arrays.

    Either function may be None, which leaves that array as it is.
    """

    observation: Callable[[NDArray[Any]], Any] | None = None
    """The function that transforms one observation, such as `np.fliplr`."""
    policy: Callable[[NDArray[Any]], Any] | None = None
    """The function that transforms an array with a number for each action."""


class Snapshot(msgspec.Struct, frozen=True, gc=False):
    """A state to go back to. `setup` tells which simulations it fits."""

    setup: Any
    data: Any


class Simulation(ABC):
    """Anything that advances in ticks, from its state and the seats' actions alone.

    The constructor takes `seed` and the simulation's options as keywords, each with a default.
    """

    info: GameInfo
    """Its name, pace and number of actions."""

    @property
    @abstractmethod
    def seats(self) -> int:
        """How many seats there are. They are numbered from 0."""

    @property
    @abstractmethod
    def ticks(self) -> int:
        """How many ticks have run."""

    @property
    def options(self) -> dict[str, Any]:
        """The keywords that make another game like this one, as JSON values.

        They never include the seed or a file's path: a level from a file is given by its contents.
        """
        return {}

    @abstractmethod
    def tick(self, actions: Sequence[Any] = ()) -> None:
        """Play one tick. `actions` has an action, or None, for each seat in order.

        Seats beyond the end of the list do nothing.
        """

    @abstractmethod
    def state_hash(self) -> int:
        """A 64-bit hash of everything that affects future play. Every machine gives the same."""

    @abstractmethod
    def snapshot(self) -> object:
        """An opaque copy of the state, which `restore` takes any number of times."""

    @abstractmethod
    def restore(self, snapshot: Any) -> None:
        """Go back to a snapshot of this simulation or of one with the same options."""

    @abstractmethod
    def view(self, seat: int | None = None) -> dict[str, Any]:
        """What a seat may see, as JSON values. With None, what a spectator may see."""

    @abstractmethod
    def dump_state(self) -> bytes:
        """The state, in a form that `load_state` will read in every later release."""

    @abstractmethod
    def load_state(self, data: bytes) -> None:
        """Replace the state with one from `dump_state`, of a game with the same options.

        Raises `FormatError` if the data is damaged or doesn't fit.
        """

    @abstractmethod
    def encode_action(self, action: Any) -> bytes:
        """An action other than None as bytes, for replays and packets."""

    @abstractmethod
    def decode_action(self, data: bytes) -> Any:
        """The inverse of `encode_action`. Raises `FormatError`."""

    def is_over(self) -> bool:
        """Whether the simulation has ended. By default, it never does."""
        return False

    def scores(self) -> list[Any]:
        """A number for each seat."""
        return [0] * self.seats

    def seat_changed(self, seat: int, joined: bool) -> None:
        """Called between ticks when a player takes or leaves a seat. Replays record it."""
        self._check_seat(seat)

    def random_action(self, seat: int, rng: Rng) -> Any:
        """What the `random` bot does."""
        return None

    def bots(self) -> Mapping[str, Bot]:
        """This game's own bots, by name."""
        return {}

    def picture(self, seat: int | None = None) -> Image:
        """What a seat, or a spectator, may see, as a Pillow image."""
        raise TickboardError(f"{self.info.name} has no picture")

    def advance(self, steps: int, actions: Iterable[TimedAction] = ()) -> None:
        """Tick `steps` times. `actions` holds `(step, seat, action)`, in order of step."""
        (steps, actions), upcoming = self._check_schedule(steps, actions), 0
        for step in range(steps):
            chosen: list[Any] = [None] * self.seats
            while upcoming < len(actions) and actions[upcoming][0] == step:
                _, seat, action = actions[upcoming]
                chosen[seat] = action
                upcoming += 1
            self.tick(chosen)

    def restarted(self, seed: int) -> Self:
        """A new game with the same options, started from this seed."""
        make: Callable[..., Self] = type(self)
        return make(seed=seed, **self.options)

    def clone(self) -> Self:
        """An independent copy."""
        twin = self.restarted(0)
        twin.restore(self.snapshot())
        return twin

    def to_bytes(self) -> bytes:
        """A self-contained save, which `tickboard.from_bytes` opens."""
        return container.pack(container.Kind.SAVE, save_of(self))

    def save(self, path: FilePath) -> None:
        """Write `to_bytes()` to a file, which `tickboard.load` opens."""
        write_file(path, self.to_bytes())

    def __copy__(self) -> Self:
        return self.clone()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self.clone()

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (type(self), self.options, self.dump_state())

    def __repr__(self) -> str:
        return f"<{type(self).__name__} at tick {self.ticks}, hash {self.state_hash():016x}>"

    def _repr_png_(self) -> bytes | None:
        return image_bytes(self.picture()) if has_picture(self) else None

    def _play_compiled(self, players: Sequence[Bot], seed: int, ticks: int) -> bool:
        """Do what `tickboard.run` would without leaving compiled code, or say that it can't."""
        return False

    def _upgrade(self, state: bytes) -> Callable[[bytes], bytes] | None:
        """If a state has other types than today's: what converts an action of its time."""
        return None

    def _unseen_types(self) -> list[str]:
        """Those that a later state may hold, though this one's bytes say nothing of them."""
        return []

    def _check_seat(self, seat: Any) -> int:
        return check_int("the seat", seat, 0, self.seats - 1)

    def _check_viewer(self, seat: Any) -> int | None:
        return None if seat is None else self._check_seat(seat)

    def _check_actions(self, actions: Sequence[Any]) -> None:
        is_indexed = hasattr(actions, "__len__") and hasattr(actions, "__getitem__")
        if not is_indexed or isinstance(actions, str | Mapping):
            raise InvalidArgument(
                f"tick takes a list with one action or None a seat, not {quoted(actions)}"
            )
        if len(actions) > self.seats:
            raise InvalidArgument(f"{len(actions)} actions were given for {self.seats} seats")

    def _check_schedule(
        self, steps: int, actions: Iterable[TimedAction]
    ) -> tuple[int, list[TimedAction]]:
        steps, earliest, seats = check_int("the steps", steps, 0, 2**62), 0, self.seats
        try:
            schedule = [(step, seat, action) for step, seat, action in actions]
        except (TypeError, ValueError) as error:
            raise InvalidArgument(f"advance takes (step, seat, action) items: {error}") from error
        for step, seat, _ in schedule:
            is_plain = type(step) is int and type(seat) is int  # a replay has many: spare the calls
            if not (is_plain and earliest <= step < steps and 0 <= seat < seats):
                check_int("an action's step, in order,", step, earliest, steps - 1)
                check_int("the seat", seat, 0, seats - 1)
            earliest = step
        return steps, schedule


class Game(Simulation):
    """A simulation with an end, scores, and actions that are numbered from 0.

    In a turn-based game a tick in which nobody acts changes nothing, and an illegal action raises
    `IllegalAction` and changes nothing.
    """

    @abstractmethod
    def to_act(self) -> list[int]:
        """The seats that may act now, in ascending order. It is empty once the game is over."""

    @abstractmethod
    def legal_actions(self, seat: int) -> list[int]:
        """The actions that a seat may take now, in ascending order; empty if it may not act."""

    @abstractmethod
    def is_over(self) -> bool:
        """Whether the game has ended. Then no seat may act."""

    @abstractmethod
    def scores(self) -> list[Any]:
        """A number for each seat. The highest wins."""

    @abstractmethod
    def rewards(self) -> list[float]:
        """What each seat gained in the last tick."""

    @abstractmethod
    def observation(self, seat: int) -> NDArray[Any]:
        """What a seat may see, as a new array of shape `info.observation_shape`."""

    def resample(self, seat: int, seed: int) -> Self:
        """A copy in which everything hidden from `seat` is dealt again at random.

        Search uses such copies, so that it can't cheat in a game with hidden information.
        """
        self._check_seat(seat)
        check_seed(seed)
        if self.info.hidden_information:
            raise TickboardError(f"{self.info.name} hides information, so it must define resample")
        return self.clone()

    def symmetries(self) -> list[Symmetry]:
        """The rotations and reflections that don't change the game. The first is the identity."""
        return [Symmetry()]

    def action_name(self, action: int) -> str:
        """An action as people write it, such as `d3`. `parse_action` reads it back."""
        return str(self._check_action(action))

    def parse_action(self, name: str) -> int:
        """The action that `action_name` calls `name`, in any letter case."""
        names = {self.action_name(action): action for action in range(self.info.num_actions)}
        wanted = check_type("an action's name", name, str).strip()
        for known in names if wanted not in names else [wanted]:
            if known.casefold() == wanted.casefold():
                return names[known]
        raise IllegalAction(unknown_name("action", name, names))

    def random_action(self, seat: int, rng: Rng) -> int | None:
        legal = sorted(self.legal_actions(seat))
        return int(rng.choice(legal)) if legal else None

    def encode_action(self, action: int) -> bytes:
        return self._check_action(action).to_bytes(_ACTION_BYTES, "little")

    def decode_action(self, data: bytes) -> int:
        data = data if type(data) is bytes else container.as_bytes("an action", data)
        action = int.from_bytes(data, "little")
        if len(data) != _ACTION_BYTES or action >= self.info.num_actions:
            raise FormatError(f"{quoted(data)} is not an action of {self.info.name}")
        return action

    def _play(self, actions: list[Any]) -> None:
        """`tick`, with an action or None for every seat, all known to be legal."""
        self.tick(actions)

    def _machine(self) -> Machine | None:
        """The rules as machine code, for batches and search to run without Python."""
        return None

    def _check_action(self, action: Any) -> int:
        try:
            return check_int("an action", action, 0, self.info.num_actions - 1)
        except InvalidArgument as error:
            raise IllegalAction(error.reason) from None

    def _moves(self, actions: Sequence[int | None]) -> dict[int, int]:
        """A turn's actions by seat, each in range and from a seat that is to act."""
        self._check_actions(actions)
        to_act, moves = self.to_act(), {}
        for seat, action in enumerate(actions):
            if action is None:
                continue
            if seat not in to_act:
                whose = f"seat {to_act[0]} is to act" if to_act else "the game is over"
                raise IllegalAction(f"seat {seat} may not act now: {whose}")
            moves[seat] = self._check_action(action)
        return moves


def has_picture(game: Simulation) -> bool:
    return type(game).picture is not Simulation.picture


def check_started(game: Any, purpose: str) -> Simulation:
    if not isinstance(game, Simulation):
        raise InvalidArgument(
            f"{purpose} needs a started game, as from `tickboard.new`, not {quoted(game)}"
        )
    return game


def plain_scores(game: Simulation) -> list[int | float]:
    """The scores as Python's own numbers, whatever kind a user's game gives."""
    return [int(s) if hasattr(s, "__index__") else float(s) for s in game.scores()]


def save_of(game: Simulation) -> container.Save:
    info = game.info
    options = copy.deepcopy(game.options)
    return container.Save(
        info.name, info.rules_version, info.hash_version, options, game.dump_state()
    )


def snapshot_data(snapshot: Any, setup: object) -> Any:
    """What a snapshot holds, if it was taken under the same `setup`."""
    if type(snapshot) is not Snapshot or not (snapshot.setup is setup or snapshot.setup == setup):
        raise InvalidArgument("restore needs a snapshot of the same game with the same options")
    return snapshot.data


def _unpickle(make: Callable[..., Simulation], options: dict[str, Any], state: bytes) -> Simulation:
    game = make(**options)
    game.load_state(state)
    return game
