"""A page's side of the protocol, for tests that need no browser."""

import base64
import http.client
import json
import time
from itertools import count

from websockets.sync.client import connect

PATIENCE = 240  # a game may have to compile first


class Refused(Exception):
    pass


def fetch(server, path, body=None, headers=None):
    """The status, body and headers of a response."""
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=PATIENCE)
    data = body if body is None or isinstance(body, bytes) else json.dumps(body)
    try:
        connection.request("GET" if body is None else "POST", path, data, headers or {})
        response = connection.getresponse()
        return response.status, response.read(), response.headers
    finally:
        connection.close()


def upload(name, data):
    return {"name": name, "data": base64.b64encode(data).decode()}


def open_room(server, kind, players=("human",), **options):
    wanted = {"kind": kind, "players": players, "options": options}
    status, body, _ = fetch(server, "/api/rooms", wanted)
    if status != 200:
        raise Refused(json.loads(body)["error"])
    return json.loads(body)


def eventually(holds):
    deadline = time.monotonic() + PATIENCE
    while not (found := holds()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


class Client:
    def __init__(self, stack, server, key, **hello):
        address = f"ws://127.0.0.1:{server.port}/socket"
        self.socket = stack.enter_context(connect(address, proxy=None, max_queue=None))
        self.key, self.state, self.heard, self._numbers = key, {}, [], count()
        self.socket.send(json.dumps({"key": key, **hello}))
        welcome = self.receive()
        self.seat, self.token, self.watch_key = (welcome[k] for k in ("seat", "token", "watch_key"))
        self.receive()

    def receive(self):
        message = json.loads(self.socket.recv(PATIENCE))
        self.heard.append(message)
        if message["type"] == "closed":
            raise Refused(message["reason"])
        self.state |= message.get("changed", {})
        return message

    def ask(self, command, **args):
        number = next(self._numbers)
        self.socket.send(json.dumps({"do": command, "args": args, "id": number}))
        while (message := self.receive()).get("id") != number:
            pass
        if "error" in message:
            raise Refused(message["error"])
        return message["result"]

    def until(self, holds):
        deadline = time.monotonic() + PATIENCE
        while not holds(self.state):
            assert time.monotonic() < deadline
            self.receive()
        return self.state

    def saved_replay(self):
        return self.until(lambda state: state["room"]["saved_as"])["room"]["saved_as"]
