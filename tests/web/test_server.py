"""Guards, limits, seats and the promise that nothing holds up a room."""

import asyncio
import gc
import json
import signal
import socket
import subprocess
import sys
import threading
import time
import weakref
from types import SimpleNamespace

import pytest
from support import FIXTURES
from web.clients import Refused, eventually, fetch, open_room
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tickboard import FormatError
from tickboard.web.frames import Frame
from tickboard.web.guards import Guard
from tickboard.web.limits import Limits
from tickboard.web.sockets import Connection
from tickboard.web.store import Store

FRIENDS = ["human", "human"]


def test_the_page_may_load_nothing_from_elsewhere(server):
    status, body, headers = fetch(server, "/")
    assert (status, b"Tickboard" in body) == (200, True)
    assert "default-src 'self'" in headers["content-security-policy"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "evil.example"},
        {"Origin": "http://evil.example"},
        {"Origin": "null"},
        {"Host": "["},
    ],
)
def test_other_sites_are_refused(server, headers):
    assert fetch(server, "/api/replays", headers=headers)[0] == 403
    assert fetch(server, "/api/rooms", {"kind": "beach"}, headers)[0] == 403


def test_a_socket_from_another_origin_or_to_another_path_is_refused(server):
    for path, origin in ("socket", "http://127.0.0.1:1"), ("other", None):
        address = f"ws://127.0.0.1:{server.port}/{path}"
        with pytest.raises(InvalidStatus, match="403"), connect(address, origin=origin, proxy=None):
            pass


@pytest.mark.parametrize(
    ("listening", "host", "allowed"),
    [
        ("127.0.0.1", "LOCALHOST:80", True),
        ("127.0.0.1", "[::1]:80", True),
        ("127.0.0.1", "192.0.2.7:80", False),
        ("127.0.0.1", "localhost.evil.example", False),
        ("0.0.0.0", "192.0.2.7:80", True),
        ("0.0.0.0", "evil.example", False),
        ("table.example", "table.example:80", True),
    ],
)
def test_which_hosts_are_ours(listening, host, allowed):
    assert (Guard(None, listening)._objection({"host": host}) is None) == allowed


@pytest.mark.parametrize(
    "path", ["/api/replays/..%2Fprogress.json", "/../app.py", "/api/replays/x"]
)
def test_only_listed_files_are_served(server, tmp_path, path):
    (tmp_path / "progress.json").write_text("{}")
    assert fetch(server, path)[0] == 404


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b"{", "not valid"),
        (b'{"kind": "\xff"}', "not valid"),
        ({"kind": "bech"}, "did you mean 'beach'"),
        ({"kind": "beach", "players": ["easy", "easy"]}, "a person's"),
        ({"kind": "beach", "players": ["human", "os:getcwd"]}, "unknown player"),
        ({"kind": "beach", "players": FRIENDS, "options": {"file": "x"}}, "unknown field"),
    ],
)
def test_a_bad_room_gets_a_reason(server, body, message):
    status, answer, _ = fetch(server, "/api/rooms", body)
    assert status == 400
    assert message in json.loads(answer)["error"]


@pytest.mark.usefixtures("no_countdown")
def test_seats_follow_their_tokens(host, join):
    first = host("beach", FRIENDS)
    assert first.state["room"]["waiting"]
    watcher = join(first.watch_key, token=first.token)
    friend = join(first.key, name=" Bo\n\x1b " + "x" * 99, token="é")
    assert (watcher.seat, friend.seat, join(first.key).seat) == (None, 1, None)
    assert friend.state["room"]["seats"][1]["name"] == "Bo " + "x" * 21
    assert join(first.key, token=friend.token, if_away=True).seat is None
    friend.socket.close()
    first.until(lambda state: state["tick"] and not state["room"]["seats"][1]["here"])
    assert join(first.key, token=friend.token, if_away=True).seat == 1
    with pytest.raises(Refused, match="only watch"):
        watcher.ask("act", x=0, y=0, op=0)
    assert first.key not in str(watcher.heard)
    assert first.token not in str(watcher.heard + friend.heard)


def test_bad_commands_are_refused_and_the_room_goes_on(host):
    player = host("beach", ["human", "easy"])
    for name, args in [("keep", {}), ("__init__", {}), ("act", {}), ("pause", {"paused": 1})]:
        with pytest.raises(Refused, match=r"no command|not valid"):
            player.ask(name, **args)
    with pytest.raises(Refused, match="x must be from 0 to 12"):
        player.ask("act", x=99, y=0, op=0)
    player.socket.send(b"\xff")
    player.ask("pause", paused=True)
    assert player.state["paused"]


@pytest.mark.parametrize("limits", [{"messages_per_second": 5}])
def test_message_limits(host):
    large, chatty = host("beach-puzzle"), host("beach-puzzle")
    with pytest.raises(Refused, match="limit of 64 KiB"):
        large.ask("x" * 70_000)
    with pytest.raises(Refused, match="limit is 5 a second"):
        [chatty.ask("stop") for _ in range(1000)]


@pytest.mark.parametrize("limits", [{"rooms": 1, "sockets_per_room": 2, "upload_bytes": 2**20}])
def test_room_and_upload_limits(server, host, join):
    player = host("beach-puzzle")
    join(player.watch_key)
    with pytest.raises(Refused, match="limit is 2 players and spectators"):
        join(player.watch_key)
    with pytest.raises(Refused, match="limit is 1 rooms"):
        host("beach-puzzle")
    status, body, _ = fetch(server, "/api/rooms", b"x", {"Content-Length": str(2**30)})
    assert (status, b"limit of 1 MiB" in body) == (413, True)


@pytest.mark.parametrize("limits", [{"rooms": 1, "crowded_room_seconds": 0}])
def test_an_abandoned_room_makes_way(server, host, join):
    old = open_room(server, "beach-puzzle")
    host("beach-puzzle")
    with pytest.raises(Refused, match="has closed"):
        join(**old)


@pytest.mark.usefixtures("new_rooms_wait")
@pytest.mark.parametrize("limits", [{"empty_room_seconds": 0.1}])
def test_a_closed_room_is_freed(server, host):
    player = host("beach", ["human", "easy"])
    table = weakref.ref(server.site.lobby.find(player.key).table)
    player.socket.close()
    eventually(lambda: gc.collect() >= 0 and table() is None)
    assert not server.site.lobby.rooms


def test_a_paused_round_does_no_work_and_goes_on_afterwards(server, host, monkeypatch):
    player, looks = host("beach", ["human", "easy"]), []
    ticking = (table := server.site.lobby.find(player.key).table).__class__.is_ticking
    player.ask("pause", paused=True)
    time.sleep(0.1)
    counted = property(lambda self: looks.append(self) or ticking.fget(self))
    monkeypatch.setattr(type(table), "is_ticking", counted)
    time.sleep(0.3)
    assert len(looks) <= 2
    player.ask("pause", paused=False)
    player.until(lambda state: state["countdown"] < 2)


@pytest.mark.usefixtures("no_countdown")
def test_a_stuck_page_holds_up_nobody_and_then_skips_ahead(host, join, monkeypatch):
    player, unstuck, serve = host("beach", ["human", "easy"]), threading.Event(), Connection.serve

    async def serve_stuck(self, lobby):
        send = self._socket.send_text

        async def send_late(text):
            await send(text)
            while '"state"' in text and not unstuck.is_set():
                await asyncio.sleep(0.01)

        self._socket.send_text = send_late
        await serve(self, lobby)

    monkeypatch.setattr(Connection, "serve", serve_stuck)
    slow = join(player.watch_key)
    reached = player.until(lambda state: state["tick"] > slow.state["tick"] + 10)["tick"]
    unstuck.set()
    assert slow.receive()["changed"]["tick"] >= reached


def test_a_solver_at_work_stalls_no_room(host, monkeypatch):
    puzzle, finish = host("beach-puzzle"), threading.Event()

    def solve(level, seconds):
        finish.wait(60)
        return SimpleNamespace(result="unknown", signposts=None)

    monkeypatch.setattr("tickboard.web.games.beach.solve", solve)
    monkeypatch.setattr("tickboard.web.games.beach.warm_up_solver", lambda: None)
    puzzle.socket.send(json.dumps({"do": "hint", "id": -1}))
    with pytest.raises(Refused, match="still working"):
        puzzle.ask("hint")
    puzzle.ask("start")
    puzzle.until(lambda state: state["tick"] > 5)
    finish.set()
    while (message := puzzle.receive())["type"] != "reply":
        pass
    assert "within its limit of 10 s" in message["error"]


def test_only_changed_entries_travel():
    before, after = Frame({"a": [1], "b": 2, "c": 3}), Frame({"a": [1], "b": 5})
    assert json.loads(after.update_from(before))["changed"] == {"b": 5, "c": None}
    assert after.update_from(after) is None


def test_progress_keeps_the_best_and_never_overwrites_what_it_cannot_read(tmp_path):
    file, store = tmp_path / "progress.json", Store(tmp_path, Limits())
    file.write_bytes((FIXTURES / "web" / "progress-v1.json").read_bytes())
    for cost in 30, 50:
        store.note_solved("sokoban", "0123456789abcdef", cost)
    assert store.solved("sokoban") == {"0123456789abcdef": 30}
    assert store.solved("beach") == {"fedcba9876543210": 2}
    for text, reason in ("{", "damaged"), ('{"version": 2}', "newer"):
        file.write_text(text)
        with pytest.raises(FormatError, match=reason):
            store.note_solved("beach", "x", 1)
        assert file.read_text() == text


def test_serve_says_where_it_is_and_stops_on_ctrl_c(tmp_path, monkeypatch):
    monkeypatch.setenv("TICKBOARD_DATA_DIR", str(tmp_path))
    command = [sys.executable, "-m", "tickboard", "serve", "--no-open", "--port", "0"]
    with subprocess.Popen(command, stdout=-1, stderr=-1, text=True) as child:
        try:
            port = child.stdout.readline().split("http://127.0.0.1:")[1].split()[0]
            assert fetch(SimpleNamespace(port=int(port)), "/api/replays")[1] == b"[]"
            time.sleep(0.1)
        finally:
            child.send_signal(signal.SIGINT)
        assert "Traceback" not in child.communicate(timeout=60)[1]
    assert child.returncode == 0


def test_a_port_in_use_is_a_clear_error(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        finished = cli("serve", "--no-open", "--port", taken.getsockname()[1])
    assert (finished.code, "can't listen on 127.0.0.1" in finished.err) == (2, True)
