"""The host's side of the handshake. It keeps nothing for a guest until that has answered."""

import hmac
import secrets
from collections.abc import Hashable

from tickboard.net.identity import shortened
from tickboard.net.keys import sign
from tickboard.net.messages import Challenge, Refusal
from tickboard.net.packets import Dropped

_COOKIE_BYTES = 16
_COOKIE_MS = 60_000
_MAX_REASON_BYTES = 600
_MOST_REMEMBERED = 1024


class Door:
    def __init__(self) -> None:
        self._secret = secrets.token_bytes(32)
        self._used: dict[Challenge, Refusal | None] = {}

    def challenge(self, nonce: bytes, sender: Hashable, now: float) -> Challenge:
        issued_ms = int(1000 * now)
        return Challenge(nonce, issued_ms, self._cookie(nonce, sender, issued_ms))

    def check(self, challenge: Challenge, sender: Hashable, now: float) -> Refusal | None:
        """None for a good answer that is new; the refusal, for one that was refused before."""
        expected = self._cookie(challenge.nonce, sender, challenge.issued_ms)
        if not hmac.compare_digest(challenge.cookie, expected) or _stale(challenge, now):
            raise Dropped
        if refusal := self._used.get(challenge):
            return refusal
        self._used = {old: answer for old, answer in self._used.items() if not _stale(old, now)}
        if challenge in self._used or len(self._used) >= _MOST_REMEMBERED:
            raise Dropped
        self._used[challenge] = None
        return None

    def refuse(self, challenge: Challenge, reason: str) -> Refusal:
        reason = shortened(reason, _MAX_REASON_BYTES)
        refusal = self._used[challenge] = Refusal(challenge.nonce, reason)
        return refusal

    def _cookie(self, nonce: bytes, sender: Hashable, issued_ms: int) -> bytes:
        return sign(self._secret, repr((nonce, sender, issued_ms)).encode())[:_COOKIE_BYTES]


def _stale(challenge: Challenge, now: float) -> bool:
    return 1000 * now - challenge.issued_ms > _COOKIE_MS
