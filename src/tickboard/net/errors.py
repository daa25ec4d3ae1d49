"""The ways in which a match can fail."""

from pathlib import Path

from tickboard.core.errors import TickboardError


class NetError(TickboardError):
    """A match could not be opened, joined or played to its end."""


class Refused(NetError):
    """The host turned a guest away, or the game can't be played over a network."""


class Disconnected(NetError):
    """The host never answered, or stopped answering."""


class Desync(NetError):
    """Two runs of one tick, from the same state and inputs, gave different hashes."""

    tick: int = 0
    """The first bad tick, as the game's `ticks` counts them."""
    cause: str = ""
    parts: tuple[str, ...] = ()
    """The keys of `view()` that differ, as far as that could be found out."""
    replay: Path | None = None
    """Where this side's replay was saved."""


def desync(tick: int, cause: str, parts: tuple[str, ...], replay: Path | None) -> Desync:
    reason = f"desync: the first bad tick is {tick}, where {cause}"
    if parts:
        reason += f"; the views differ in {', '.join(parts)}"
    if replay:
        reason += f"; the replay is in {replay}"
    error = Desync(reason)
    error.tick, error.cause, error.parts, error.replay = tick, cause, parts, replay
    return error
