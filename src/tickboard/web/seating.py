"""Who sits where. A seat belongs to whoever holds its token."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

from tickboard.web.kept import KeptSeat

HUMAN = "human"


def new_key() -> str:
    return secrets.token_urlsafe(16)


@dataclass
class Seat:
    bot: str | None = None
    token: str | None = None
    name: str = ""
    sockets: int = 0

    @property
    def is_open(self) -> bool:
        return self.bot is None and self.token is None

    @property
    def label(self) -> str:
        return f"{self.bot.capitalize()} bot" if self.bot else self.name


class Seating:
    def __init__(self, players: Sequence[str]) -> None:
        """Each of `players` is "human" or a bot's name."""
        self._seats = [Seat(None if player == HUMAN else player) for player in players]
        self.host = players.index(HUMAN) if HUMAN in players else 0
        """The seat of whoever opened the room."""

    @classmethod
    def restored(cls, seats: Sequence[KeptSeat], host: int) -> Self:
        seating = cls([])
        seating._seats, seating.host = [Seat(s.bot, s.token, s.name) for s in seats], host
        return seating

    def kept(self) -> list[KeptSeat]:
        return [KeptSeat(seat.bot, seat.token, seat.name) for seat in self]

    def people(self) -> list[int]:
        return [number for number, seat in enumerate(self) if seat.bot is None]

    def __iter__(self) -> Iterator[Seat]:
        return iter(self._seats)

    def __len__(self) -> int:
        return len(self._seats)

    def __getitem__(self, number: int) -> Seat:
        return self._seats[number]

    def free(self, or_vacated: bool = False) -> list[int]:
        """The open seats, and after them those whose players have left."""
        numbers = [n for n, seat in enumerate(self) if seat.is_open]
        return numbers + [n for n, seat in enumerate(self) if or_vacated and not seat.sockets]

    def claim(self, or_vacated: bool = False) -> int | None:
        """Give a new token to the first free seat."""
        for number in self.free(or_vacated)[:1]:
            self[number].token, self[number].name = new_key(), f"Player {number + 1}"
            return number
        return None

    def holder_of(self, token: str) -> int | None:
        for number, seat in enumerate(self):
            if seat.token and secrets.compare_digest(seat.token.encode(), token.encode()):
                return number
        return None

    def is_full(self) -> bool:
        return not any(seat.is_open for seat in self._seats)

    def is_solo(self) -> bool:
        return len(self.people()) == 1

    def is_attended(self) -> bool:
        return any(seat.sockets for seat in self._seats)

    def names(self) -> list[str]:
        return [seat.label for seat in self]

    def describe(self) -> list[dict[str, Any]]:
        return [
            {"name": s.label, "bot": bool(s.bot), "open": s.is_open, "here": s.sockets > 0}
            for s in self
        ]
