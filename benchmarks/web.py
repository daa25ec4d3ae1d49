"""The table under load: four-seat beach rooms, with every seat a socket on loopback.

The server runs in a process of its own. Its memory and CPU time are read from /proc.
Name sections to run only those: load, start.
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
from itertools import pairwise
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from harness import heading, show
from websockets.asyncio.client import connect

ROOMS, SEATS = 50, 4
SECONDS, SHORT_SECONDS, SHORT_WAVES = 15, 1, 5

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
limits = Limits(empty_room_seconds=1)
server = Server(port=0, data=pathlib.Path(sys.argv[1]), limits=limits, warm_ahead=False)
print(server.port, flush=True)
server.run()
"""


def open_room(port, kind="beach", players=("human",) * SEATS):
    wanted = json.dumps({"kind": kind, "players": players}).encode()
    with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/api/rooms", wanted) as reply:
        return json.load(reply)


async def play(port, hello, frames):
    """Place two signposts a second, and note when each tick's state arrives."""
    arrivals = []
    async with connect(f"ws://127.0.0.1:{port}/socket", proxy=None) as socket:
        await socket.send(json.dumps(hello))
        async for message in socket:
            if ('"tick":' in message and '"map":' not in message) or arrivals:
                arrivals.append(time.perf_counter())
                if random.random() < 1 / 15:
                    move = {"x": random.randrange(13), "y": random.randrange(9), "op": 1}
                    await socket.send(json.dumps({"do": "act", "args": move}))
            if len(arrivals) > frames:
                break
    return arrivals


async def wave(port, seconds):
    players = []
    for _ in range(ROOMS):
        room = await asyncio.to_thread(open_room, port)
        for hello in [room] + [{"key": room["key"]}] * (SEATS - 1):
            players.append(asyncio.create_task(play(port, hello, 30 * seconds)))
    return await asyncio.gather(*players)


def memory_mib(process):
    return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * 4096 / 2**20


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def measure(server):
    port = int(server.stdout.readline())
    open_room(port)  # load the kernels
    heading(f"{ROOMS} beach rooms of {SEATS} sockets")
    began, cpu = time.perf_counter(), cpu_seconds(server)
    arrivals = asyncio.run(wave(port, SECONDS))
    share = (cpu_seconds(server) - cpu) / (time.perf_counter() - began)
    rates = [(len(times) - 1) / (times[-1] - times[0]) for times in arrivals]
    gaps = [1000 * (b - a) for times in arrivals for a, b in pairwise(times)]
    show("states a second, slowest socket", f"{min(rates):.1f}", "the game ticks 30 times")
    show("gap between states, 99th percentile", f"{statistics.quantiles(gaps, n=100)[98]:.0f} ms")
    show("longest gap", f"{max(gaps):.0f} ms")
    show("server's CPU", f"{share:.0%} of a core")
    for number in range(1 + SHORT_WAVES):
        if number:
            asyncio.run(wave(port, SHORT_SECONDS))
        time.sleep(1.5)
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
