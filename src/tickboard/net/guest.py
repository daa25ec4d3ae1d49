"""A guest: it joins a host, fetches the state, and then plays or watches."""

import secrets
from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Unpack

from tickboard.core.checks import check_seconds
from tickboard.core.errors import FormatError, InvalidArgument
from tickboard.core.interfaces import Simulation
from tickboard.core.registry import GameSpec, new
from tickboard.core.saves import from_bytes
from tickboard.net import keys, messages, packets
from tickboard.net.errors import Disconnected, NetError, Refused, desync
from tickboard.net.identity import check_open_information, differing, digests, identity_of, mismatch
from tickboard.net.log import HASH
from tickboard.net.messages import HORIZON, Bye, Input, Why
from tickboard.net.pacing import MAX_BURST
from tickboard.net.packets import Dropped
from tickboard.net.session import FAREWELL_COPIES, Match, Options, Session, Status
from tickboard.net.timeline import Timeline
from tickboard.net.transfer import Download
from tickboard.net.transport import Transport, dial

DEFAULT_WAIT = 10.0

_KNOCK_SECONDS = 0.1
_HASH_SECONDS = 0.2
_HASHES_PER_REPORT = messages.PAYLOAD_BYTES // HASH.size
_WATCHING_BUFFER = 2  # ticks that one who only watches keeps in hand, against jitter
_FAR_BEHIND = 10


@dataclass
class _Attempt:
    """One handshake and the link that it leads to. Retries keep the nonce, however slow it is."""

    began: float
    nonce: bytes = field(default_factory=lambda: secrets.token_bytes(16))
    knocked_at: float = -float("inf")
    challenge: messages.Challenge | None = None
    link: packets.Link | None = None
    welcome: messages.Welcome | None = None
    download: Download | None = None


class Guest(Session):
    """The session that joins the match at `address`, as a player or, with `spectate`, to watch.

    Pass an earlier guest's `token` to get its seat back. The host has `wait` seconds to answer, at
    first and after each loss of contact.

    Give `game` if the host's game isn't built in or registered. The host then refuses this guest if
    it plays another game or another version of the rules. If `game` is a game object, its options
    must match too.
    """

    def __init__(
        self,
        address: Any,
        code: str,
        game: GameSpec | None = None,
        *,
        token: str | None = None,
        spectate: bool = False,
        wait: float = DEFAULT_WAIT,
        transport: Transport | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(**options)
        if token is not None:
            keys.token_proof(token, b"")  # refuses an empty one
            if spectate:
                raise InvalidArgument("a token is for a seat, so it doesn't go with spectating")
        self._keys = keys.code_keys(code)
        self._wait = check_seconds("the wait", wait)
        self._spec, self._token, self._spectate = game, token, spectate
        self._identity = None if game is None else self._identify(game)
        self._attempt = _Attempt(self._time.now)
        self._match_id = b""
        self._agreed = 0
        self._hashes_sent_at = 0.0
        self._unacknowledged: deque[Input] = deque()
        self._early_frames: dict[int, messages.Frame] = {}
        self._farewell: Bye | None = None
        self._host_name = address
        self._transport, self._host = dial(address) if transport is None else (transport, address)

    @property
    def token(self) -> str | None:
        """The secret that gets this seat back from a new process; None until there is a seat."""
        return self._token

    @property
    def round_trip(self) -> float:
        return self._attempt.link.round_trip if self._attempt.link else 0.0

    def stop(self) -> None:
        self.close()

    def close(self) -> None:
        if self._status is Status.FINISHED:
            return
        if self._match and self._attempt.welcome and not self._farewell:
            self._report(self._match.timeline, is_last=True)
        self._leave()

    def _identify(self, game: GameSpec) -> messages.Identity:
        sample = game if isinstance(game, Simulation) else new(game)
        check_open_information(sample)
        self._rehearse(sample, None)
        return identity_of(sample, with_options=sample is game)

    def _receive(self, data: bytes, sender: Hashable) -> None:
        attempt = self._attempt
        if not packets.is_linked(data):
            self._shake_hands(attempt, data)
            return
        if attempt.link is None:
            raise Dropped
        match attempt.link.unpack(data, self._time.now):
            case messages.Update() as update if self._match and attempt.welcome:
                self._hear_update(self._match, update)
            case messages.Welcome() as welcome if not attempt.welcome:
                self._hear_welcome(attempt, welcome)
            case messages.Piece() as piece if attempt.download:
                self._hear_piece(attempt, attempt.download, piece)
            case Bye(why=Why.DROPPED):
                self._come_back()
            case Bye() as bye:
                self._farewell = bye

    def _shake_hands(self, attempt: _Attempt, data: bytes) -> None:
        if attempt.welcome:
            raise Dropped
        try:
            message, _ = packets.unpack(self._keys.host, data)
        except packets.OtherVersion as other:
            reason = f"the host speaks protocol version {other}, but you speak {messages.VERSION}"
            self._leave(Refused(f"{reason}; upgrade the older Tickboard"))
            return
        match message:
            case messages.Challenge(nonce=attempt.nonce) if not attempt.challenge:
                link_keys = keys.link_keys(self._keys, message)
                attempt.link = packets.Link(link_keys.guest, link_keys.host, self._time.now)
                attempt.challenge, attempt.knocked_at = message, -float("inf")
            case messages.Refusal(nonce=attempt.nonce):
                self._leave(Refused(message.reason))
            case _:
                raise Dropped

    def _hear_welcome(self, attempt: _Attempt, welcome: messages.Welcome) -> None:
        assert attempt.challenge
        attempt.welcome, self._match_id, self._seat = welcome, welcome.match, welcome.seat
        if welcome.seat is not None and self._token is None:
            self._token = keys.token_of(keys.link_keys(self._keys, attempt.challenge))
        if self._match is None:
            attempt.download, self._agreed = Download(), welcome.start

    def _hear_piece(self, attempt: _Attempt, download: Download, piece: messages.Piece) -> None:
        welcome = attempt.welcome
        assert welcome
        try:
            download.add(piece)
            if not download.complete:
                return
            game = from_bytes(bytes(download.save), self._spec)
            check_open_information(game)
            if self._seat is not None and self._seat >= game.seats:
                raise FormatError(f"it has no seat {self._seat}")
        except FormatError as error:
            self._leave(Refused(f"the host's game can't be opened here: {error}"))
            return
        if reason := mismatch(welcome.identity, identity_of(game)):
            self._leave(Refused(reason))
            return
        attempt.download = None
        self._open_match(game, welcome.start, welcome.tick_rate, welcome.held_inputs)

    def _hear_update(self, match: Match, update: messages.Update) -> None:
        timeline = match.timeline
        self._check_update(timeline, update)
        for tick, frame in enumerate(update.frames, update.first_frame):
            if timeline.sealed <= tick < timeline.confirmed + HORIZON:
                self._early_frames[tick] = frame
        while timeline.sealed in self._early_frames:
            timeline.seal(self._early_frames.pop(timeline.sealed))
        self._agreed = max(self._agreed, update.agreed)
        if update.end is not None:
            timeline.limit = min(timeline.limit, update.end)
        if update.next_input is not None and self._seat is not None:
            self._acknowledge(update.next_input)
            self._expect(timeline, update)
        if update.tick is None:
            self._status = Status.WAITING if self._status is Status.JOINING else self._status
            return
        self._status = Status.PLAYING
        if self._next_input is None:
            match.pacer.note_lead(timeline.present + _WATCHING_BUFFER - timeline.sealed)
        else:
            host_now = update.tick + self.round_trip / 2 * match.pacer.tick_rate
            match.pacer.note_lead(timeline.present - host_now)

    def _check_update(self, timeline: Timeline, update: messages.Update) -> None:
        for frame in update.frames:
            if len(frame.inputs) > timeline.seats:
                raise Dropped
            if frame.changes and max(frame.changes)[0] >= timeline.seats:
                raise Dropped
        if len(update.ahead) > timeline.seats or update.agreed > timeline.confirmed + 1:
            raise Dropped
        if update.first_frame > timeline.sealed + HORIZON:
            raise Dropped
        first_input = update.next_input if self._next_input is None else None
        if first_input is not None and first_input < timeline.sealed:
            raise Dropped

    def _acknowledge(self, wanted: int) -> None:
        if self._next_input is None:
            self._next_input = wanted
        while self._unacknowledged and self._next_input - len(self._unacknowledged) < wanted:
            self._unacknowledged.popleft()

    def _expect(self, timeline: Timeline, update: messages.Update) -> None:
        """Take the inputs that the host has heard of, but not yet sealed, as guesses."""
        ticks = range(update.first_frame + len(update.frames), timeline.sealed + HORIZON)
        for seat, inputs in enumerate(update.ahead):
            if seat != self._seat:
                for tick, given in zip(ticks, inputs, strict=False):
                    timeline.expect(tick, seat, given)

    def _manage(self) -> None:
        attempt, now = self._attempt, self._time.now
        finished = self._match is not None and self._match.timeline.finished
        is_silent = attempt.link is not None and now - attempt.link.heard_at > self._timeout
        if self._farewell:
            self._follow_farewell(self._farewell)
        elif not attempt.welcome and now - attempt.began > self._wait:
            self._leave(None if finished else Disconnected(self._silence()))
        elif is_silent and finished and self._agreed > self.confirmed_tick:
            self._leave()  # only the host's farewell was lost
        elif is_silent:
            self._come_back()

    def _silence(self) -> str:
        if self._match_id:
            return f"the host at {self._host_name} stopped answering at tick {self.confirmed_tick}"
        return (
            f"no answer from {self._host_name} in {self._wait:g} s: check the address and the "
            "match code, as a host ignores a wrong one"
        )

    def _come_back(self) -> None:
        """Begin a new handshake, from the last confirmed tick. The host will name a new first."""
        self._attempt = _Attempt(self._time.now if self._attempt.welcome else self._attempt.began)
        self._status, self._next_input = Status.JOINING, None
        self._unacknowledged.clear()
        if self._match:
            timeline = self._match.timeline
            timeline.rewind(timeline.confirmed)
            for seat in range(timeline.seats):
                timeline.forget(seat)

    def _follow_farewell(self, bye: Bye) -> None:
        """The host has said its last: play out the sealed ticks, and go."""
        if self._match is None:
            self._leave(Disconnected("the host closed the match before it could be joined"))
            return
        timeline = self._match.timeline
        timeline.limit, self._status = min(timeline.limit, timeline.sealed), Status.PLAYING
        if not timeline.finished:
            return
        timeline.rewind(timeline.confirmed)
        if bye.why is Why.REPLACED:
            self._leave(Disconnected("this seat's token was used to join from elsewhere"))
        elif bye.why is Why.DESYNC:
            view = digests(self.game.view())
            whose = "this peer's" if bye.culprit == self._seat else f"seat {bye.culprit}'s"
            cause, parts = f"{whose} hash differs from the host's", differing(view, bye.view)
            self._leave(desync(bye.bad_tick, cause, parts, self._save_evidence()), view)
        else:
            self._leave()

    def _leave(self, error: NetError | None = None, view: dict[str, int] | None = None) -> None:
        for _ in range(FAREWELL_COPIES if self._attempt.link else 0):
            self._tell(Bye(view=view))
        self._finish(error)

    def _ticks_due(self, match: Match, elapsed: float) -> int:
        timeline, due = match.timeline, match.pacer.due(elapsed)
        backlog = timeline.sealed - timeline.present
        if self._next_input is not None:
            backlog -= self._delay  # ticks that its own early inputs let the host seal
        if backlog <= _FAR_BEHIND:
            return due
        match.pacer.lead = 0.0
        return MAX_BURST

    def _give_input(self, match: Match, tick: int, newest: bool) -> None:
        assert self._seat is not None
        given = self._own_input(match, self._seat) if newest else None
        match.timeline.expect(tick, self._seat, given)
        self._unacknowledged.append(given)

    def _send(self, is_time: bool) -> None:
        attempt, now = self._attempt, self._time.now
        if not attempt.welcome:
            if now - attempt.knocked_at >= _KNOCK_SECONDS:
                attempt.knocked_at = now
                self._transmit(packets.pack(self._keys.guest, self._knock(attempt)), self._host)
        elif attempt.download:
            want = attempt.download.want(now, _KNOCK_SECONDS + 1.5 * self.round_trip)
            if want.pieces or is_time:
                self._tell(want)
        elif is_time and self._match and not self._farewell:
            self._report(self._match.timeline)

    def _knock(self, attempt: _Attempt) -> messages.Message:
        if attempt.challenge is None:
            return messages.Hello(attempt.nonce)
        proof = keys.token_proof(self._token, attempt.challenge.cookie) if self._token else None
        resume = messages.Resume(self._match_id, self._agreed) if self._match else None
        return messages.Join(attempt.challenge, self._spectate, self._identity, proof, resume)

    def _report(self, timeline: Timeline, is_last: bool = False) -> None:
        """Inputs are repeated in every report. Hashes are in no hurry, and go now and then."""
        sealed, done = timeline.sealed, timeline.finished
        tick = timeline.confirmed if done else timeline.present
        is_due = self._time.now - self._hashes_sent_at >= _HASH_SECONDS
        hashes = b""
        if is_due or is_last or done or timeline.confirmed - self._agreed >= _HASHES_PER_REPORT:
            self._hashes_sent_at = self._time.now
            hashes = timeline.log.hashes(self._agreed, _HASHES_PER_REPORT)
        oldest = (self._next_input or 0) - len(self._unacknowledged)
        for first, inputs, room in messages.batches(
            oldest, self._unacknowledged, messages.input_bytes
        ):
            if hashes and len(hashes) <= room:
                self._tell(messages.Report(tick, sealed, first, inputs, self._agreed, hashes, done))
                hashes = b""
            else:
                self._tell(messages.Report(tick, sealed, first, inputs, done=done))
        if hashes:
            self._tell(messages.Report(tick, sealed, 0, (), self._agreed, hashes, done))

    def _tell(self, message: messages.Message) -> None:
        assert self._attempt.link
        self._transmit(self._attempt.link.pack(message, self._time.now), self._host)
