"""Where other machines can reach this one."""

import ipaddress
import socket

import psutil  # type: ignore[import-untyped]

from tickboard.web.guards import as_address, is_loopback

_VIRTUAL = ("docker", "br-", "virbr", "vmnet", "vboxnet", "vethernet", "podman", "lxc", "lxd")


def url_of(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def public_urls(host: str, port: int) -> list[str]:
    """For a server that listens on `host`. The likeliest come first."""
    address = as_address(host)
    if not (address and address.is_unspecified):
        return [] if is_loopback(host) else [url_of(host, port)]
    family = socket.AF_INET if address.version == 4 else socket.AF_INET6
    working = {name for name, stats in psutil.net_if_stats().items() if stats.isup}
    found = [
        (name.lower().startswith(_VIRTUAL), ipaddress.ip_address(entry.address))
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in working and entry.family == family and "%" not in entry.address
    ]
    found.sort(key=lambda each: (each[0], each[1].is_link_local))
    return [url_of(str(each), port) for _, each in found if not each.is_loopback]
