"""Match codes, tokens, and the keys that come from them."""

import hmac
import secrets
from typing import NamedTuple

from tickboard.core.checks import check_type
from tickboard.core.errors import InvalidArgument
from tickboard.net.messages import Challenge

_ALPHABET = "23456789ABCDEFGHJKLMNPQRSTUVWXYZ"  # nothing that looks like 0 or 1
_LETTERS = 16  # 80 bits
_GROUP = 4


class Keys(NamedTuple):
    """One key for each direction, so that a packet sent back to its sender is not believed."""

    host: bytes
    guest: bytes


def sign(key: bytes, data: bytes) -> bytes:
    return hmac.digest(key, data, "sha256")


def new_code() -> str:
    return _spelled(secrets.token_bytes(_LETTERS))


def code_keys(code: str) -> Keys:
    """The keys of the handshake."""
    secret = _as_typed("the match code", code)
    return Keys(sign(secret, b"tickboard host"), sign(secret, b"tickboard guest"))


def link_keys(keys: Keys, challenge: Challenge) -> Keys:
    """The keys of one connection, which fit no other."""
    return Keys(*(sign(key, b"link" + challenge.nonce + challenge.cookie) for key in keys))


def token_of(keys: Keys) -> str:
    """The token for a seat first taken under these link keys. Both sides work it out."""
    return _spelled(sign(keys.host, b"token")[:_LETTERS])


def token_proof(token: str, cookie: bytes) -> bytes:
    """What is sent in place of a token. It is good for one handshake."""
    return sign(_as_typed("the token", token), cookie)


def _spelled(data: bytes) -> str:
    letters = "".join(_ALPHABET[byte % len(_ALPHABET)] for byte in data)
    return "-".join(letters[at : at + _GROUP] for at in range(0, len(letters), _GROUP))


def _as_typed(what: str, text: str) -> bytes:
    """Letter case, spaces and dashes don't count."""
    plain = "".join(check_type(what, text, str).replace("-", " ").split()).casefold()
    if not plain:
        raise InvalidArgument(f"{what} is empty")
    return plain.encode(errors="replace")
