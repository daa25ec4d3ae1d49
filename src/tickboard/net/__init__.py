"""Rollback multiplayer for any simulation, over UDP or a simulated network."""

from tickboard.net.checking import SyncResult, simulate, synctest
from tickboard.net.errors import Desync, Disconnected, NetError, Refused
from tickboard.net.guest import Guest
from tickboard.net.host import Host
from tickboard.net.session import Session, Status
from tickboard.net.simulator import Network
from tickboard.net.timeline import Confirmed, Stats
from tickboard.net.transport import Transport

__all__ = [
    "Confirmed",
    "Desync",
    "Disconnected",
    "Guest",
    "Host",
    "NetError",
    "Network",
    "Refused",
    "Session",
    "Stats",
    "Status",
    "SyncResult",
    "Transport",
    "simulate",
    "synctest",
]
