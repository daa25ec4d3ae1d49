"""What one server allows. docs/reference/web-server.md lists the figures."""

from dataclasses import dataclass

from tickboard.core.errors import TickboardError
from tickboard.core.files import MIB


@dataclass(frozen=True)
class Limits:
    rooms: int = 200
    sockets_per_room: int = 32
    upload_bytes: int = 16 * MIB
    saved_replay_bytes: int = 64 * MIB
    """Above what the longest match with six busy seats comes to."""
    message_bytes: int = 64 * 1024
    messages_per_second: int = 120
    name_length: int = 24
    solver_seconds: float = 10
    bot_seconds: float = 3
    match_ticks: int = 216_000
    replay_steps: int = 1_000_000
    listed_replays: int = 500
    empty_room_seconds: float = 600
    """How long a room waits for someone to come back."""
    crowded_room_seconds: float = 30
    """The same, when its place is needed for a new room."""


class Refusal(TickboardError):
    """The server won't do that. The reason is shown to the player."""

    def __init__(self, reason: str, status: int = 400) -> None:
        super().__init__(reason)
        self.status = status
