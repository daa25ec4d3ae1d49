"""Nothing in progress is lost: to a restart, a slip of the hand, or a full disk."""

import json
import shutil
from contextlib import ExitStack, contextmanager

import pytest
from support import FIXTURES
from web.clients import Client, Refused, eventually, fetch, open_room, upload

from tickboard import Replay
from tickboard.beach import Level, campaign
from tickboard.web.server import Server

FRIENDS = ["human", "human"]
ROOM = "#######\n#     #\n#@ $ .#\n#######\n"
UNPLAYABLE = "#####\n#@$$.#\n######\n"
LEVELS = upload("mine.xsb", f"{ROOM}\n{UNPLAYABLE}\n#######\n#@ $ .#\n#######\n".encode())
STORED = FIXTURES / "web" / "rooms-v1"


@contextmanager
def serving(folder):
    with Server(port=0, data=folder, warm_ahead=False).in_background() as server, ExitStack() as s:

        def join(key, **hello):
            client = Client(s, server, key, **hello)
            client.until(lambda state: state["room"]["ready"])
            return client

        yield server, join


def in_progress(server, headers=None):
    return json.loads(fetch(server, "/api/in-progress", {}, headers)[1])


def start_everything(server, join):
    """By name, a player and the entries of their state that must last."""

    def host(*args, **options):
        return join(**open_room(server, *args, **options))

    beach = host("beach", ["human", "easy"])
    sokoban = host("sokoban", file=LEVELS)
    sokoban.ask("step", letter="r")
    othello = host("othello", transcript="f5 d6 c3")
    othello.ask("go_to", moves=1)
    othello.ask("move", action=45)
    cards = host("cards", FRIENDS)
    friend = join(cards.key, name="Bo")
    cards.until(lambda state: not state["room"]["waiting"])
    mover = cards if cards.state["moves"] else friend
    mover.ask("move", action=mover.state["moves"][-1]["action"], ticks=0)
    friend.until(lambda state: "log 1" in state)
    editor = host("beach-editor")
    editor.ask("paint", tool="rock", x=1, y=1)
    puzzle = host("beach-puzzle", level=3)
    puzzle.ask("act", **dict(zip(("x", "y", "op"), campaign()[2].solution[0], strict=True)))
    sand = host("sand")
    blank = sand.state["chunk 0 5"]
    sand.ask("brush", x=10, y=180, material=3, radius=2, down=True)
    sand.until(lambda state: state["chunk 0 5"] != blank)
    beach.until(lambda state: state["tick"] > 5)
    beach.ask("pause", paused=True)
    beach.until(lambda state: state["paused"])
    return {
        "beach": (beach, ["tick", "crabs"]),
        "sokoban": (sokoban, ["moves", "pushers", "collection"]),
        "othello": (othello, ["board", "line", "boards"]),
        "cards": (friend, ["players", "log 1"]),
        "beach-editor": (editor, ["text", "can_undo"]),
        "beach-puzzle": (puzzle, ["number", "posts"]),
        "sand": (sand, ["chunk 0 5"]),
    }


def test_every_kind_of_room_outlasts_the_server(tmp_path):
    with serving(tmp_path) as (server, join):
        before = start_everything(server, join)
    with serving(tmp_path) as (server, join):
        listed = {room["kind"]: room for room in in_progress(server)}
        assert listed.keys() == before.keys()
        assert listed["cards"]["token"] is None
        back = {}
        for kind, (old, keys) in before.items():
            back[kind] = new = join(old.key, token=old.token)
            assert [new.seat, *map(new.state.get, keys)] == [old.seat, *map(old.state.get, keys)]
        assert join(before["cards"][0].watch_key).seat is None
        back["beach"].until(lambda state: state["tick"] > before["beach"][0].state["tick"])
        back["beach"].ask("concede")
        back["sand"].ask("save")
        for kind in "beach", "sand":
            replay = Replay.load(tmp_path / "replays" / back[kind].saved_replay())
            assert (replay.verify().ok, replay.play(0).ticks) == (True, 0)
        assert "beach" not in [room["kind"] for room in in_progress(server)]


def test_rooms_of_format_1_still_open_and_newer_ones_are_left_alone(tmp_path):
    shutil.copytree(STORED, tmp_path / "rooms")
    (newer := tmp_path / "rooms" / "newer.room").write_text('{"version": 2}')
    with serving(tmp_path) as (server, join):
        rooms = in_progress(server)
        (fault,) = [room["error"] for room in rooms if "error" in room]
        states = {r["kind"]: join(r["key"]).state for r in rooms if "error" not in r}
    assert ("newer.room" in fault, "format version 2" in fault, newer.exists()) == (True,) * 3
    assert len(states) == 7
    assert (states["sokoban"]["moves"], states["cards"]["ticks"]) == (1, 1)
    assert [len(line) for line in states["othello"]["lines"]] == [3, 1]


@pytest.mark.usefixtures("new_rooms_wait")
@pytest.mark.parametrize("limits", [{"empty_room_seconds": 0.1}])
def test_a_room_comes_back_after_time_away_until_its_host_removes_it(server, host, join):
    player = host("sokoban", file=LEVELS)
    player.ask("step", letter="r")
    player.socket.close()
    eventually(lambda: not server.site.lobby.rooms)
    assert join(player.key, token=player.token).state["moves"] == 1
    assert fetch(server, "/api/discard", {"key": player.key, "token": "x"})[0] == 403
    assert fetch(server, "/api/discard", {"key": player.key, "token": player.token})[0] == 200
    assert in_progress(server) == []


def test_sokoban_attempts_can_always_be_had_back(host):
    player = host("sokoban", file=LEVELS)
    for letter in "ur":
        player.ask("step", letter=letter)
    for steps in [("again", {})] * 2, [("watch_answer", {})], [("choose", {"index": 2})]:
        for name, args in steps:
            player.ask(name, **args)
        assert player.ask("export") != "ur"
        player.ask("undo")
        assert player.ask("export") == "ur"
    player.ask("choose", index=1, onward=1)
    assert player.state["index"] == 2
    assert "level 2 can't be played" in player.state["room"]["notice"]
    player.ask("choose", index=0)
    player.ask("again")
    player.ask("step", letter="r")
    player.ask("earlier_attempt")
    assert player.ask("export") == "ur"
    player.ask("earlier_attempt")
    assert player.ask("export") == "r"


def test_a_level_finished_by_hand_is_the_players_and_is_saved_once(server, host, monkeypatch):
    monkeypatch.setattr("tickboard.web.games.sokoban._WATCHING_PACE", 0.01)
    player = host("sokoban", file=LEVELS)
    player.ask("set_speed", speed=0.1)
    player.ask("watch_answer")
    player.ask("stop")
    while not player.state["solved"]:
        player.ask("step", letter="r")
    first = player.saved_replay()
    assert (player.state["assisted"], player.state["levels"][0][3]) == (False, 3)
    player.ask("undo")
    player.ask("redo")
    assert player.saved_replay() == first
    assert len(json.loads(fetch(server, "/api/replays")[1])) == 1


def test_the_editor_keeps_comments_and_a_checked_solution(host):
    text = host("beach-editor").state["text"].replace("crab:", "# the hero\ncrab:")
    editor = host("beach-editor", text=f"# by Ann\n{text}")
    editor.ask("check")
    editor.ask("configure", name="Bay")
    level = Level.parse(editor.state["text"])
    assert (level.name, bool(level.solution)) == ("Bay", True)
    editor.ask("paint", tool="wall", x=3, y=1, dir=1)
    editor.ask("paint", tool="erase", x=6, y=1, since=(0, 1))
    assert "|. . . . . . . . .|" in editor.state["text"].splitlines()[-10]
    mine = editor.state["text"]
    assert (mine.startswith("# by Ann\nname: Bay"), "# the hero\ncrab:" in mine) == (True, True)
    other = host(
        "beach-editor", file=upload("a.txt", campaign()[0].to_text().encode()), earlier=mine
    )
    other.ask("undo")
    assert other.state["text"] == mine


def test_a_failed_sand_save_is_told_each_time_and_loses_nothing(host, tmp_path):
    (in_the_way := tmp_path / "replays").write_text("")
    painter = host("sand")
    blank = painter.state["chunk 0 5"]
    painter.ask("brush", x=10, y=180, material=3, radius=2, down=True)
    painter.ask("brush", x=10, y=180, material=3, radius=2, down=False)
    painter.until(lambda state: state["chunk 0 5"] != blank)
    for tries in 1, 2:
        painter.ask("save")
        assert (painter.state["room"]["notices"], painter.state["room"]["unsaved"]) == (tries, 1)
    in_the_way.unlink()
    painter.ask("save")
    assert Replay.load(in_the_way / painter.saved_replay()).verify()
    with pytest.raises(Refused, match="nothing has been painted"):
        painter.ask("save")
