"""The three kinds of rules that drivers run: our own kernels, a user's machine code, and Python."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from tickboard.core.compiled import IDLE, CompiledGame, Kernels
from tickboard.core.interfaces import Game
from tickboard.core.native import ENTRIES, Machine
from tickboard.core.records import Bytes
from tickboard.play.interpreted import INTERPRETED, Slot
from tickboard.play.native import CHOICE, LINK, NATIVE, TURN, TURN_BYTES, RuleFailed

WORD_BYTES = 8


class Rules:
    """Python's. `states` are an array with a row for each game: here, of `Slot`s."""

    kernels: Kernels = INTERPRETED
    is_public = False
    """Whether actions alone are known to decide all that there is to see."""
    may_fail = True
    """Whether a tick can stop halfway."""

    def __init__(self, first: Game) -> None:
        self.first = first

    def for_search(self) -> "Rules":
        return self

    def take_tables(self) -> Any:
        """For one thread, until it gives them back."""
        return self.first

    def give_back(self, tables: Any) -> None:
        pass

    def pack(self, slots: Sequence[Slot]) -> NDArray[Any]:
        """States, which may take over the games."""
        return np.fromiter(slots, np.object_, len(slots))

    def unpack(self, state: Any) -> Slot:
        """A copy of one state."""
        slot: Slot = state.clone()
        return slot

    def take(self, states: NDArray[Any], rows: NDArray[np.intp]) -> NDArray[Any]:
        """A copy of some states."""
        return self.pack([slot.clone() for slot in states[rows]])

    def for_kernels(self, observations: NDArray[Any]) -> NDArray[Any]:
        return observations

    def explain(self, error: BaseException, states: NDArray[Any] | None) -> BaseException:
        """What to raise in place of a driver's error. With `states` it names the row."""
        return error


class _KernelRules(Rules):
    first: CompiledGame
    may_fail = False

    def __init__(self, first: CompiledGame) -> None:
        self.first, self.kernels = first, first._kernels
        self.is_public = self.kernels.resample is None

    def take_tables(self) -> Bytes:
        return self.first._tables

    def pack(self, slots: Sequence[Slot]) -> Bytes:
        buffers = list(map(self._bytes_of, slots))
        if len(buffers) == 1 and not len(buffers[0]) % WORD_BYTES:
            return buffers[0][None].copy()
        states = np.zeros((len(slots), padded(max(map(len, buffers), default=0))), np.uint8)
        for state, buffer in zip(states, buffers, strict=True):
            state[: len(buffer)] = buffer
        return states

    def _bytes_of(self, slot: Any) -> Bytes:
        buffer: Bytes = slot.game._buffer
        return buffer

    def unpack(self, state: Bytes) -> Slot:
        game = self.first.clone()
        game._adopt(state.copy())
        return Slot(game)

    def take(self, states: Bytes, rows: NDArray[np.intp]) -> Bytes:
        return states.take(rows, axis=0)


class _Port(NamedTuple):
    """One thread's way into a machine."""

    link: Bytes
    failed_at: NDArray[np.uint64]
    tables: Bytes


_spare_ports: WeakKeyDictionary[Machine, list[_Port]] = WeakKeyDictionary()


class _MachineRules(_KernelRules):
    kernels, may_fail = NATIVE, True

    def __init__(self, first: Any, machine: Machine) -> None:
        self.first, self._machine, self.is_public = first, machine, machine.is_public
        self._state_at = TURN_BYTES + padded(first.seats * CHOICE.itemsize)
        self._spare = _spare_ports.setdefault(machine, [])
        self._taken: dict[int, _Port] = {}

    def for_search(self) -> Rules:
        return self if self._machine.can_resample else Rules(self.first)

    def take_tables(self) -> Bytes:
        try:
            port = self._spare.pop()
        except IndexError:
            tables, link = self._machine.new_tables(), np.zeros(1, LINK)
            entries, turn_based = np.frombuffer(tables, ENTRIES, 1)[0], self.first.info.turn_based
            link[0] = entries, tables.ctypes.data, self._state_at, turn_based, self.is_public, 0
            port = _Port(link.view(np.uint8), link["failed_at"], tables)
        self._taken[id(port.link)] = port
        return port.link

    def give_back(self, tables: Bytes) -> None:
        if not self._taken[id(tables)].failed_at[0]:  # or `explain` must still find it
            self._spare.append(self._taken.pop(id(tables)))

    def _bytes_of(self, slot: Slot) -> Bytes:
        head, seats = np.zeros(self._state_at, np.uint8), range(slot.game.seats)
        turn, choices = self._turn_in(head)
        turn[0] = tuple(sum(1 << seat for seat in some) for some in (slot.waiting(), slot.chosen))
        choices[:] = [slot.chosen.get(seat, IDLE) for seat in seats]
        return np.concatenate((head, self._machine.buffer_of(slot.game)))

    def unpack(self, state: Bytes) -> Slot:
        turn, choices = self._turn_in(state)
        bits = int(turn["chosen"][0])
        chosen = {seat: action for seat, action in enumerate(choices.tolist()) if bits >> seat & 1}
        return Slot(self._machine.game_of(state[self._state_at :].copy()), chosen)

    def _turn_in(self, state: Bytes) -> tuple[NDArray[Any], NDArray[Any]]:
        choices = np.frombuffer(state, CHOICE, self.first.seats, TURN_BYTES)
        return np.frombuffer(state, TURN, 1), choices

    def for_kernels(self, observations: NDArray[Any]) -> Bytes:
        """As bytes, or each type of observation would have a driver compiled for it."""
        return observations.view(np.uint8)

    def explain(self, error: BaseException, states: NDArray[Any] | None) -> BaseException:
        """Of failures on several threads, that of the first row. All are cleared."""
        failures = {}
        for _, failed_at, tables in list(self._taken.values()):
            if address := int(failed_at[0]):
                failed_at[0] = 0
                row = None if states is None else (address - states.ctypes.data) // states.shape[1]
                failures[address] = self._machine.failure(tables, row)
        return failures[min(failures)] if isinstance(error, RuleFailed) and failures else error


def rules_of(game: Game) -> Rules:
    if isinstance(game, CompiledGame):
        return _KernelRules(game)
    machine = game._machine()
    return Rules(game) if machine is None else _MachineRules(game, machine)


def padded(size: int) -> int:
    return -(-size // WORD_BYTES) * WORD_BYTES
