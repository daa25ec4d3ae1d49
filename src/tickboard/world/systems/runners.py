"""What runs rules for an engine: machine code, or in debug mode Python."""

import ctypes
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

from tickboard.core.threads import check_threads
from tickboard.world.store.state import State
from tickboard.world.systems.plan import Plan
from tickboard.world.systems.rules import Rule
from tickboard.world.verbs import Command


class Queued(NamedTuple):
    command: int
    entity: int
    kind: Any = None
    record: bytes = b""
    scene: int = 0
    """For a spawn, the scene that will own the entity."""


class Runner(ABC):
    def __init__(self, plan: Plan, state: State) -> None:
        self.plan, self.state = plan, state
        self.queue: deque[Queued] = deque()
        self.idle_input = plan.input.pack(plan.input.python()) if plan.input else b""
        size = len(self.idle_input) * (plan.seats + 1)  # the last is for owners without a seat
        self.inputs, self.previous = (ctypes.create_string_buffer(size) for _ in range(2))

    @abstractmethod
    def run(self, rule: Rule) -> None:
        """Run a system or a view."""

    @abstractmethod
    def handle(self, rule: Rule, event: bytes, entity: int) -> None:
        """Run a handler for an entity that fits it; for 0, as a system runs."""

    @abstractmethod
    def sanitise(self, rule: Rule, seat: int) -> None: ...

    @abstractmethod
    def doom(self, entity: int) -> None:
        """Have `is_doomed` say so until `finish`."""

    @abstractmethod
    def finish(self) -> None:
        """A tick, an edit or the views have ended, well or not."""

    def set_threads(self, threads: int | None) -> None:
        check_threads(threads)

    def set_inputs(self, inputs: Sequence[bytes | None]) -> None:
        idle, sanitiser = self.idle_input, self.plan.sanitiser
        records = [idle if given is None else given for given in inputs]
        self.inputs.raw = b"".join(records) + idle * (self.plan.seats + 1 - len(records))
        if self.plan.keeps_inputs:
            self.previous.raw = self.state.last_inputs + idle
        for seat, given in enumerate(inputs if sanitiser else ()):
            if sanitiser and given is not None:
                self.sanitise(sanitiser, seat)

    def add(self, command: int, entity: int, kind: Any, record: bytes, source: int) -> None:
        """Queue the command of a rule that is running for the entity `source`."""
        scene = self.state.scene_of(source) if command == Command.SPAWN else 0
        self.queue.append(Queued(command, entity, kind, record, scene))
        if command == Command.DESTROY and self.plan.asks_doomed:
            for each in self.state.with_all_it_owns(entity):
                self.doom(each)
