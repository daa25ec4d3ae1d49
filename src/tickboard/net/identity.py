"""Whether a game can be played over a network, and whether two peers have the same one."""

import json
from collections.abc import Mapping
from typing import Any

from xxhash import xxh32_intdigest

from tickboard.core.checks import quoted
from tickboard.core.interfaces import Simulation
from tickboard.net.errors import Refused
from tickboard.net.messages import MAX_DIGESTS, MAX_KEY_BYTES, Identity

_MAX_NAME_BYTES = 100


def check_open_information(game: Simulation) -> None:
    if game.info.hidden_information:
        raise Refused(
            f"{game.info.name} has hidden information, and exchanging inputs would reveal it: "
            "with rollback, every peer holds the whole state"
        )


def identity_of(game: Simulation, with_options: bool = True) -> Identity:
    info, options = game.info, digests(game.options) if with_options else None
    name = shortened(info.name, _MAX_NAME_BYTES)
    return Identity(name, info.rules_version, info.hash_version, options)


def mismatch(host: Identity, guest: Identity) -> str | None:
    """Why a guest can't play with a host, in words for the guest."""
    if host.name != guest.name:
        return f"the host plays a different game: {quoted(host.name)}, not {quoted(guest.name)}"
    for what, theirs, yours in (
        ("rules", host.rules_version, guest.rules_version),
        ("hash", host.hash_version, guest.hash_version),
    ):
        if theirs != yours:
            return f"the host has {host.name} {what} version {theirs}, but you have {yours}"
    if options := differing(host.options, guest.options):
        return f"the host plays {host.name} with different options: {', '.join(options)}"
    return None


def digests(fields: Mapping[str, Any]) -> dict[str, int]:
    """A digest for each key, in a size that fits a datagram. Surplus keys share the last one."""
    found: dict[str, int] = {}
    for index, key in enumerate(sorted(fields, key=str)):
        name = shortened(str(key), MAX_KEY_BYTES) if index < MAX_DIGESTS - 1 else "..."
        # Through JSON and back first, as keys of mixed types can't be sorted.
        plain = json.loads(json.dumps([key, fields[key]], default=repr))
        text = json.dumps(plain, sort_keys=True)
        found[name] = xxh32_intdigest(text.encode(), found.get(name, 0))
    return found


def differing(ours: dict[str, int] | None, theirs: dict[str, int] | None) -> tuple[str, ...]:
    """The keys whose digests differ, if both sides have any to compare."""
    if ours is None or theirs is None:
        return ()
    return tuple(key for key in ours | theirs if ours.get(key) != theirs.get(key))


def shortened(text: str, most_bytes: int) -> str:
    return text.encode(errors="replace")[:most_bytes].decode(errors="ignore")
