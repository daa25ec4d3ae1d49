"""The host's record of who has which seat."""

import hmac
from dataclasses import dataclass

from tickboard.net.errors import Refused
from tickboard.net.keys import token_proof
from tickboard.net.member import Member


@dataclass
class _Seat:
    member: Member | None = None
    token: str | None = None
    reserved: bool = False
    """Only its token opens it."""
    logged: object = None
    """Who sits there, as far as the sealed frames tell."""


class Seating:
    def __init__(self, seats: int, host_seat: int | None) -> None:
        self._seats = [_Seat() for _ in range(seats)]
        self._host_seat = host_seat

    @property
    def members(self) -> list[Member]:
        return [seat.member for seat in self._seats if seat.member]

    def member_at(self, seat: int) -> Member | None:
        return self._seats[seat].member

    def open_seat(self) -> int:
        """A seat for a newcomer; if possible, one that nobody might want back."""
        free = [
            (seat.token is not None, index)
            for index, seat in enumerate(self._seats)
            if index != self._host_seat and not seat.member and not seat.reserved
        ]
        if not free:
            raise Refused("every seat is taken; join as a spectator, or with your token")
        return min(free)[1]

    def seat_for_token(self, proof: bytes, cookie: bytes) -> int:
        for index, seat in enumerate(self._seats):
            if seat.token and hmac.compare_digest(proof, token_proof(seat.token, cookie)):
                return index
        raise Refused("that token opens no seat in this match")

    def assign(self, seat: int, member: Member, new_token: str | None) -> None:
        self._seats[seat].member = member
        self._seats[seat].token = new_token or self._seats[seat].token

    def vacate(self, member: Member, keep_for_token: bool) -> bool:
        """Say whether it had a seat. One that never played changes no reservation."""
        if member.seat is None or (seat := self._seats[member.seat]).member is not member:
            return False
        seat.member = None
        if member.first_input is not None:
            seat.reserved = keep_for_token
        member.first_input = member.next_input = None
        return True

    def occupant(self, seat: int, tick: int) -> object:
        """Whoever gives this seat's input for an unsealed tick; None if it is vacant then."""
        if seat == self._host_seat:
            return self
        member = self._seats[seat].member
        plays = member and member.first_input is not None and member.first_input <= tick
        return member if plays else None

    def changes(self, tick: int) -> tuple[tuple[int, bool], ...]:
        """The leaves and joins for the frame that is being sealed."""
        changes = []
        for index, seat in enumerate(self._seats):
            occupant = self.occupant(index, tick)
            if occupant is not seat.logged:
                changes += [(index, False)] if seat.logged else []
                changes += [(index, True)] if occupant else []
                seat.logged = occupant
        return tuple(changes)
