"""A seeded network with a clock of its own, over which real sessions run as fast as they can."""

import heapq
import math
import random
from collections.abc import Hashable
from typing import Any

from tickboard.core.checks import check_seed, quoted
from tickboard.core.errors import InvalidArgument

MAX_LATENCY = 10.0

_LEAST_DETOUR = 0.05


class Network:
    """A simulated network, on which a packet takes `latency` seconds, give or take `jitter`.

    `loss`, `duplication` and `reordering` are the chances that a packet is lost, that it arrives
    twice, and that it is held back for up to twice as long again. All may be changed at any time.
    """

    def __init__(
        self,
        seed: int = 0,
        *,
        latency: float = 0.0,
        jitter: float = 0.0,
        loss: float = 0.0,
        duplication: float = 0.0,
        reordering: float = 0.0,
    ) -> None:
        self.seed = check_seed(seed)
        self.latency = check_number("the latency in seconds", latency, MAX_LATENCY)
        self.jitter = check_number("the jitter in seconds", jitter, MAX_LATENCY)
        self.loss = check_number("the chance of loss", loss, 1)
        self.duplication = check_number("the chance of duplication", duplication, 1)
        self.reordering = check_number("the chance of reordering", reordering, 1)
        self._draw = random.Random(self.seed).random  # the one method that Python keeps stable
        self._now = 0.0
        self._serial = 0
        self._inboxes: dict[Hashable, list[tuple[float, int, bytes, Hashable]]] = {}
        self._cut_until: dict[tuple[Hashable, Hashable], float] = {}

    def clock(self) -> float:
        """The time, to give to sessions as their `clock`."""
        return self._now

    def advance(self, seconds: float) -> None:
        """Move the network's clock forward, so that packets on their way can arrive."""
        self._now += seconds

    def transport(self) -> "Endpoint":
        """A new endpoint on this network, with an address of its own, to give to a session."""
        self._serial += 1
        self._inboxes[self._serial] = []
        return Endpoint(self, self._serial)

    def cut(self, sender: Any, receiver: Any, seconds: float = math.inf) -> None:
        """Lose every packet from `sender` to `receiver` for a time. 0 seconds restores the link."""
        self._cut_until[sender, receiver] = self._now + seconds

    def _carry(self, data: bytes, sender: Hashable, receiver: Hashable) -> None:
        inbox, draw = self._inboxes.get(receiver), self._draw
        if inbox is None or self._now < self._cut_until.get((sender, receiver), 0.0):
            return
        for _ in range(2 if draw() < self.duplication else 1):
            if draw() < self.loss:
                continue
            delay = max(0.0, self.latency + self.jitter * (2 * draw() - 1))
            if draw() < self.reordering:
                delay += max(2 * self.latency, _LEAST_DETOUR) * draw()
            self._serial += 1
            heapq.heappush(inbox, (self._now + delay, self._serial, data, sender))


class Endpoint:
    """The `Transport` of one simulated peer."""

    def __init__(self, network: Network, address: int) -> None:
        self._network, self._inbox = network, network._inboxes[address]
        self.address = address

    def send(self, data: bytes, to: Any) -> None:
        self._network._carry(data, self.address, to)

    def receive(self) -> tuple[bytes, Hashable] | None:
        if not self._inbox or self._inbox[0][0] > self._network._now:
            return None
        _, _, data, sender = heapq.heappop(self._inbox)
        return data, sender

    def close(self) -> None:
        self._network._inboxes.pop(self.address, None)


def check_number(what: str, value: Any, most: float) -> float:
    if not isinstance(value, int | float) or not 0 <= value <= most:
        raise InvalidArgument(f"{what} must be from 0 to {most:g}, not {quoted(value)}")
    return float(value)
