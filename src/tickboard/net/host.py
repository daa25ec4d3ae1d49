"""The host: it admits guests, seals every tick's frame, and compares everyone's hashes."""

import math
import secrets
import warnings
from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from tickboard.core.checks import check_int
from tickboard.core.errors import TickboardWarning
from tickboard.core.files import MIB
from tickboard.core.interfaces import Simulation, check_started
from tickboard.core.replay import MAX_STEPS
from tickboard.net import keys, messages, packets
from tickboard.net.door import Door
from tickboard.net.errors import Refused, desync
from tickboard.net.identity import (
    check_open_information,
    differing,
    digests,
    identity_of,
    mismatch,
)
from tickboard.net.member import Member
from tickboard.net.messages import HORIZON, MAX_PLAYERS, MAX_SPECTATORS, Bye, Why
from tickboard.net.packets import Dropped
from tickboard.net.seating import Seating
from tickboard.net.session import (
    FAREWELL_COPIES,
    TURN_BASED_TICK_RATE,
    Bots,
    Match,
    Options,
    Session,
    Status,
)
from tickboard.net.transfer import MAX_STATE_BYTES, Upload
from tickboard.net.transport import LOOPBACK, Transport, Udp

_ENDING_SECONDS = 60.0
_CAUGHT_UP_SECONDS, _CAUGHT_UP_TICKS = 0.4, 4
_UPLOAD_SHARED_SECONDS = 10


@dataclass
class _Dispute:
    """A player's hash differed."""

    tick: int
    member: Member
    view: dict[str, int] | None = None
    """The member's, at the end of the match."""


class Host(Session):
    """The session that opens a match of `game`. Guests need its `address` and its `code`.

    From then on, only the session may change the game. The host takes seat 0, unless `spectate` is
    set. The match starts once `players` players are there, and ends when the game does or after
    `ticks` ticks. The `stand_in` bots play the empty seats.

    Set `held_inputs` if an action describes something that lasts, such as a key that is down,
    rather than a single command.
    """

    def __init__(
        self,
        game: Simulation,
        listen: str = LOOPBACK,
        *,
        code: str | None = None,
        players: int | None = None,
        ticks: int | None = None,
        spectate: bool = False,
        stand_in: Bots | None = None,
        held_inputs: bool = False,
        tick_rate: int | None = None,
        transport: Transport | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(**options)
        check_started(game, "a host")
        check_open_information(game)
        seats = min(game.seats, MAX_PLAYERS)
        players = min(2, seats) if players is None else players
        self._players = check_int("the players", players, 0, seats)
        if tick_rate is None:
            tick_rate = game.info.tick_rate or TURN_BASED_TICK_RATE
        self._rate = check_int("the tick rate", tick_rate, 1, messages.MAX_TICK_RATE)
        self._end = None if ticks is None else game.ticks + check_int("ticks", ticks, 1, MAX_STEPS)
        self._code = keys.new_code() if code is None else code
        self._keys = keys.code_keys(self._code)
        self._identity = identity_of(game)
        self._stand_ins = self._rehearse(game, stand_in)
        self._timeline = self._open_match(game, game.ticks, self._rate, bool(held_inputs)).timeline
        self._timeline.limit = self._end or self._timeline.limit
        self._seat = None if spectate or not seats else 0
        self._next_input = game.ticks
        self._status = Status.WAITING
        self._door, self._seating = Door(), Seating(seats, self._seat)
        self._match_id = secrets.token_bytes(8)
        self._members: dict[Hashable, Member] = {}
        self._dispute: _Dispute | None = None
        self._final_view: dict[str, int] | None = None
        self._evidence: Path | None = None
        self._ended_at: float | None = None
        self._transport = Udp(listen) if transport is None else transport

    @property
    def address(self) -> Any:
        """Where it listens: `HOST:PORT`, or whatever another transport calls its address."""
        return self._transport.address

    @property
    def code(self) -> str:
        """The match's code, which guests need in order to join."""
        return self._code

    @property
    def players(self) -> list[int]:
        """The seats that are being played from a peer, this one included."""
        playing = [m.seat for m in self._seating.members if m.next_input is not None]
        return [seat for seat in (self._seat, *playing) if seat is not None]

    @property
    def spectators(self) -> int:
        """How many guests are watching without a seat."""
        return sum(member.seat is None for member in self._members.values())

    @property
    def round_trip(self) -> float:
        return max((member.link.round_trip for member in self._seating.members), default=0.0)

    def stop(self) -> None:
        timeline = self._timeline
        if self._status is not Status.FINISHED:
            # Guests may have confirmed any tick that is sealed.
            self._end = timeline.limit = min(timeline.limit, timeline.sealed)
            self._status = Status.PLAYING

    def close(self) -> None:
        if self._status is Status.FINISHED:
            return
        self.stop()
        try:
            self._timeline.rewind(self._timeline.confirmed)  # an error may have cut a tick short
            while self._timeline.can_step(0):
                self._timeline.step()
            self._timeline.confirm()
        finally:
            for _ in range(FAREWELL_COPIES):
                self._send(True)
                for member in self._members.values():
                    self._tell(member, member.farewell or self._last_word())
            self._conclude()

    def _receive(self, data: bytes, sender: Hashable) -> None:
        if not packets.is_linked(data):
            if answer := self._shake_hands(data, sender):
                self._transmit(packets.pack(self._keys.host, answer), sender)
            return
        if (member := self._members.get(sender)) is None:
            raise Dropped
        match member.link.unpack(data, self._time.now):
            case messages.Report() as report if not member.farewell:
                self._hear_report(member, report)
            case messages.Want() as want if member.upload:
                for piece in member.upload.answer(want):
                    self._tell(member, piece)
            case Bye() as bye:
                if self._dispute and self._dispute.member is member:
                    self._dispute.view = bye.view
                self._remove(member, keep_seat=False)

    def _shake_hands(self, data: bytes, sender: Hashable) -> messages.Message | None:
        try:
            message, _ = packets.unpack(self._keys.guest, data)
        except packets.OtherVersion:
            return messages.Refusal(b"", "")  # all that the guest can read of it is its version
        if isinstance(message, messages.Hello):
            return self._door.challenge(message.nonce, sender, self._time.now)
        if not isinstance(message, messages.Join):
            raise Dropped
        if earlier := self._door.check(message.challenge, sender, self._time.now):
            return earlier
        try:
            self._admit(message, sender)
        except Refused as refusal:
            return self._door.refuse(message.challenge, refusal.reason)
        return None

    def _admit(self, join: messages.Join, address: Hashable) -> None:
        challenge, resume = join.challenge, join.resume
        if earlier := self._members.get(address):
            if earlier.challenged_ms > challenge.issued_ms:
                raise Dropped  # overtaken by the same guest's next attempt
            self._part_with(earlier, Why.DROPPED)
        self._check_fit(join)
        seat = self._choose_seat(join)
        if resume:
            upload, start = None, resume.agreed
        else:
            upload = self._upload()
            start = upload.tick
        link_keys = keys.link_keys(self._keys, challenge)
        identity = identity_of(self.game, with_options=False)
        member = self._members[address] = Member(
            address,
            challenge.issued_ms,
            packets.Link(link_keys.host, link_keys.guest, self._time.now),
            messages.Welcome(self._match_id, identity, seat, self._rate, self._held_inputs, start),
            upload,
            agreed=start,
        )
        if seat is not None:
            if holder := self._seating.member_at(seat):
                self._part_with(holder, Why.REPLACED)
            new_token = keys.token_of(link_keys) if join.token_proof is None else None
            self._seating.assign(seat, member, new_token)

    def _check_fit(self, join: messages.Join) -> None:
        if join.identity and (reason := mismatch(self._identity, join.identity)):
            raise Refused(reason)
        if join.resume is None:
            if self._timeline.finished:
                raise Refused("the match is over")
        elif join.resume.match != self._match_id or join.resume.agreed < self._timeline.log.start:
            raise Refused("the host has begun another match")

    def _choose_seat(self, join: messages.Join) -> int | None:
        if join.token_proof is not None:
            return self._seating.seat_for_token(join.token_proof, join.challenge.cookie)
        if not join.spectate:
            return self._seating.open_seat()
        if self.spectators >= MAX_SPECTATORS:
            raise Refused(f"the match has its {MAX_SPECTATORS} spectators already")
        return None

    def _upload(self) -> Upload:
        timeline = self._timeline
        recent = timeline.confirmed - _UPLOAD_SHARED_SECONDS * self._rate
        for member in self._members.values():
            if member.upload and member.upload.tick >= recent:
                return member.upload
        save = timeline.confirmed_save()
        if len(save) > MAX_STATE_BYTES:
            raise Refused(f"the state is larger than the limit of {MAX_STATE_BYTES // MIB} MiB")
        return Upload(timeline.confirmed, save)

    def _hear_report(self, member: Member, report: messages.Report) -> None:
        member.hear(report, self._timeline)
        if not self._dispute and (bad := member.first_bad_hash(report, self._timeline)) is not None:
            self._disagree(member, bad)

    def _disagree(self, member: Member, after: int) -> None:
        """A player's desync ends the match. One who only watches is sent away."""
        tick = self._timeline.log.game_ticks(after)
        if member.next_input is not None:
            self._dispute = _Dispute(tick, member)
            self.stop()
            return
        member.farewell = Bye(Why.DESYNC, tick, member.seat)
        self._seating.vacate(member, keep_for_token=True)
        cause = "the hash of a guest that was not playing differs from the host's"
        self._evidence = self._evidence or self._save_evidence()  # one file, however many come
        error = desync(tick, cause, (), self._evidence)
        warnings.warn(f"{error}; the match goes on", TickboardWarning, stacklevel=2)

    def _manage(self) -> None:
        for member in list(self._members.values()):
            self._check_on(member)
        if self._timeline.finished:
            self._see_guests_out()
            return
        for member in self._seating.members:
            if member.next_input is None and member.sealed is not None:
                self._seat_if_caught_up(member)
        if self._status is Status.WAITING and self._has_quorum():
            self._status = Status.PLAYING
        self._seal()

    def _has_quorum(self) -> bool:
        return len(self.players) >= self._players

    def _check_on(self, member: Member) -> None:
        timeline, now = self._timeline, self._time.now
        is_awaited = member.next_input == timeline.sealed != self._next_input
        if not is_awaited or timeline.sealed >= timeline.limit or timeline.finished:
            member.awaited_since = None
        elif member.awaited_since is None:
            member.awaited_since = now
        if member.is_gone(now, self._timeout, may_load=not timeline.finished):
            self._part_with(member, Why.DROPPED)
        elif member.upload:
            member.upload.work()

    def _seat_if_caught_up(self, member: Member) -> None:
        """Its first tick is a round trip away, so that nobody has to wait for its input."""
        assert self._next_input is not None
        round_trip = min(math.ceil(member.link.round_trip * self._rate), HORIZON // 2)
        slack = round_trip + _CAUGHT_UP_SECONDS * self._rate + _CAUGHT_UP_TICKS
        if self._status is Status.WAITING:
            member.first_input = member.next_input = self._next_input
        elif member.tick + slack >= self._timeline.confirmed:
            member.first_input = member.next_input = self._next_input + round_trip

    def _seal(self) -> None:
        """Seal the ticks for which every player's input is in."""
        timeline = self._timeline
        fronts = (self._next_input, *(member.next_input for member in self._seating.members))
        complete = min(timeline.limit, *(front for front in fronts if front is not None))
        while timeline.sealed < complete:
            timeline.seal_known(self._seating.changes(timeline.sealed))

    def _take_inputs(self, match: Match) -> None:
        super()._take_inputs(match)
        self._seal()

    def _give_input(self, match: Match, tick: int, newest: bool) -> None:
        timeline = match.timeline
        for seat in range(timeline.seats):
            if seat == self._seat:
                timeline.expect(tick, seat, self._own_input(match, seat) if newest else None)
            elif self._seating.occupant(seat, tick) is None:
                bot = self._stand_ins[seat] if self._stand_ins and newest else None
                timeline.expect(tick, seat, self._ask(bot, timeline.game, seat) if bot else None)

    def _send(self, is_time: bool) -> None:
        if not is_time:
            return
        tick = None if self._status is Status.WAITING else self._timeline.present
        ahead = [self._timeline.known_inputs(seat) for seat in range(self._timeline.seats)]
        for member in self._members.values():
            if member.farewell or member.sealed is None:
                self._tell(member, member.farewell or member.welcome)
            else:
                for update in member.updates(self._timeline, tick, ahead, self._end):
                    self._tell(member, update)

    def _tell(self, member: Member, message: messages.Message) -> None:
        self._transmit(member.link.pack(message, self._time.now), member.address)

    def _part_with(self, member: Member, why: Why) -> None:
        for _ in range(FAREWELL_COPIES):
            self._tell(member, member.farewell or Bye(why))
        self._remove(member, keep_seat=self._status is Status.PLAYING)

    def _remove(self, member: Member, keep_seat: bool) -> None:
        """It leaves at the first unsealed tick, and all its inputs from there on are void."""
        del self._members[member.address]
        if self._seating.vacate(member, keep_seat) and member.seat is not None:
            self._timeline.forget(member.seat)

    def _see_guests_out(self) -> None:
        """Stay until every guest has reached the end, and its last hash has been compared."""
        now, end = self._time.now, self._timeline.confirmed
        if self._ended_at is None:
            self._ended_at, self._end, self._status = now, end, Status.PLAYING
        for member in self._members.values():
            if member.done and (self._dispute or member.agreed > end) and not member.farewell:
                member.farewell = self._last_word()
        if not self._members or now - self._ended_at > _ENDING_SECONDS:
            self.close()

    def _last_word(self) -> Bye:
        if not self._dispute:
            return Bye()
        self._final_view = self._final_view or digests(self.game.view())
        return Bye(Why.DESYNC, self._dispute.tick, self._dispute.member.seat, self._final_view)

    def _conclude(self) -> None:
        if not (dispute := self._dispute):
            self._finish()
            return
        cause = f"seat {dispute.member.seat}'s hash differs from the host's"
        parts = differing(self._last_word().view, dispute.view)
        self._finish(desync(dispute.tick, cause, parts, self._save_evidence()))
