"""Run in a new network namespace: it serves there, and a friend joins from a second one."""

import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

from websockets.sync.client import connect


def ask(url, body=None):
    with build_opener(ProxyHandler({})).open(url, body and json.dumps(body).encode()) as reply:
        return json.load(reply)


def ip(*commands):
    for command in commands:
        subprocess.run(["ip", *command.split()], check=True)


def friend():
    print(flush=True)
    url, key = input().split()
    ip("addr add 10.77.0.2/24 dev far")
    with connect(f"ws://{urlsplit(url).netloc}/socket", origin=url, proxy=None) as socket:
        socket.send(json.dumps({"key": key}))
        seat = json.loads(socket.recv())["seat"]
    listed = ask(f"{url}/api/in-progress", {"keys": []})
    print(json.dumps({"host": urlsplit(url).hostname, "seat": seat, "listed": listed}))


def host(folder):
    from tickboard.web.server import Server

    command = ["unshare", "--net", sys.executable, __file__]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as far:
        far.stdout.readline()
        ip(f"link add near type veth peer name far netns {far.pid}", "link set lo up")
        ip("addr add 10.77.0.1/24 dev near", "link set near up")
        subprocess.run(
            ["nsenter", f"--net=/proc/{far.pid}/ns/net", "ip", "link", "set", "far", "up"],
            check=True,
        )
        with Server("0.0.0.0", 0, data=Path(folder), warm_ahead=False).in_background() as server:
            own = f"http://127.0.0.1:{server.port}/api"
            room = ask(f"{own}/rooms", {"kind": "othello", "players": ["human", "human"]})
            (url,) = ask(f"{own}/addresses")
            os.write(1, far.communicate(f"{url} {room['key']}\n")[0].encode())


if __name__ == "__main__":
    host(sys.argv[1]) if sys.argv[1:] else friend()
