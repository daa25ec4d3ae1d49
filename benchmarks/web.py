"""The table under load: four-seat beach rooms, with every seat a socket on loopback.

The server runs in a process of its own. Its memory and CPU time are read from /proc.
Name sections to run only those: load, start. ROOMS in the environment sets how many.
"""

import asyncio
import json
import os
import random
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import pairwise
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from harness import heading, show
from websockets.asyncio.client import connect
from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.uri import parse_uri

ROOMS, SEATS = int(os.environ.get("ROOMS", "200")), 4
SECONDS, SHORT_SECONDS, SHORT_WAVES = 15, 1, 2

FIRST_GAMES = {
    "beach": ["human", "easy", "easy", "normal"],
    "othello": ["human", "human"],
    "sokoban": ["human"],
    "cards": ["human", "greedy"],
    "sand": ["human"],
}

SERVER = """
import sys, pathlib
from tickboard.web.limits import Limits
from tickboard.web.server import Server
limits = Limits(rooms=1000, empty_room_seconds=5)
server = Server(port=0, data=pathlib.Path(sys.argv[1]), limits=limits, warm_ahead=False)
print(server.port, flush=True)
server.run()
"""


def open_room(port, kind="beach", players=("human",) * SEATS):
    wanted = json.dumps({"kind": kind, "players": players}).encode()
    with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/api/rooms", wanted) as reply:
        return json.load(reply)


class Player(asyncio.Protocol):
    """It places two signposts a second, and notes when each tick's state arrives. It does no more
    than it must, as 800 of it share the machine with the server.
    """

    def __init__(self, port, hello, frames):
        self.port, self.hello, self.frames = port, hello, frames
        self.arrivals, self.done = [], asyncio.Future()

    def connection_made(self, transport):
        self.transport, client = (
            transport,
            ClientProtocol(parse_uri(f"ws://127.0.0.1:{self.port}/socket")),
        )
        transport.write(client.connect().serialize())

    def data_received(self, data):
        if self.hello:
            self.transport.write(packet(self.hello))
            self.hello = None
        elif b'"countdown":0' in data or self.arrivals:
            self.arrivals += [time.perf_counter()] * (data.count(b'"tick":') or not self.arrivals)
            if random.random() < 1 / 15:
                self.transport.write(random.choice(MOVES))
            if len(self.arrivals) > self.frames:
                self.transport.close()

    def connection_lost(self, error):
        self.done.set_result(self.arrivals)


def packet(message):
    return Frame(Opcode.TEXT, json.dumps(message).encode()).serialize(mask=True)


MOVES = [
    packet({"do": "act", "args": {"x": n % 13, "y": n // 13, "op": n % 4}}) for n in range(117)
]


async def wave(port, seconds, server):
    """Each socket's arrivals, and the server's share of a core while all the rooms were playing."""
    players, loop = [], asyncio.get_running_loop()
    rooms = [open_room(port) for _ in range(ROOMS)]
    for room in rooms:
        for hello in [room] + [{"key": room["key"]}] * (SEATS - 1):
            make = partial(Player, port, hello, 30 * seconds)
            players.append((await loop.create_connection(make, "127.0.0.1", port))[1])
    while not all(player.arrivals or player.done.done() for player in players):
        await asyncio.sleep(0.05)
    began, cpu = time.perf_counter(), cpu_seconds(server)
    await asyncio.wait([player.done for player in players], return_when=asyncio.FIRST_COMPLETED)
    share = (cpu_seconds(server) - cpu) / (time.perf_counter() - began)
    return await asyncio.gather(*(player.done for player in players)), share


def memory_mib(process):
    return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * 4096 / 2**20


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def measure(server):
    port = int(server.stdout.readline())
    open_room(port)  # load the kernels
    heading(f"{ROOMS} beach rooms of {SEATS} sockets")
    arrivals, share = asyncio.run(wave(port, SECONDS, server))
    rates = [(len(times) - 1) / (times[-1] - times[0]) for times in arrivals]
    gaps = [1000 * (b - a) for times in arrivals for a, b in pairwise(times)]
    show("states a second, slowest socket", f"{min(rates):.1f}", "the game ticks 30 times")
    show("gap between states, 99th percentile", f"{statistics.quantiles(gaps, n=100)[98]:.0f} ms")
    show("longest gap", f"{max(gaps):.0f} ms")
    show("server's CPU", f"{share:.0%} of a core")
    for number in range(1 + SHORT_WAVES):
        if number:
            asyncio.run(wave(port, SHORT_SECONDS, server))
        time.sleep(7)
        show(
            f"memory once {ROOMS * (number + 1)} rooms have closed", f"{memory_mib(server):.1f} MiB"
        )


def load():
    with tempfile.TemporaryDirectory() as data:
        command = [sys.executable, "-c", SERVER, data]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            try:
                measure(process)
            finally:
                process.terminate()


async def sit_down(port, hello):
    """When the first board arrives, and when the room is ready to play."""
    board = None
    async with connect(f"ws://127.0.0.1:{port}/socket", proxy=None) as socket:
        await socket.send(json.dumps(hello))
        async for message in socket:
            if changed := json.loads(message).get("changed"):
                board = board or time.perf_counter()
                if changed.get("room", {}).get("ready"):
                    break
    return board, time.perf_counter()


def seconds_to_play(kind, players, cache):
    command = [sys.executable, "-m", "tickboard", "serve", "--no-open", "--port", "0"]
    with tempfile.TemporaryDirectory() as data:
        folders = {"TICKBOARD_DATA_DIR": data, "TICKBOARD_CACHE_DIR": cache}
        began = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | folders) as server:
            try:
                port = int(re.search(rb":(\d+)", server.stdout.readline())[1])
                times = asyncio.run(sit_down(port, open_room(port, kind, players)))
            finally:
                server.send_signal(signal.SIGINT)
    return "; ".join(f"{moment - began:.1f} s" for moment in times)


def start():
    heading("From starting `tickboard serve` to a board; to play")
    for kind, players in FIRST_GAMES.items():
        with tempfile.TemporaryDirectory() as cache:
            for run in "the first time", "later":
                show(f"{kind}, {run}", seconds_to_play(kind, players, cache))


if __name__ == "__main__":
    for section in load, start:
        if section.__name__ in sys.argv or not sys.argv[1:]:
            section()
