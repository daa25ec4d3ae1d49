"""Each table through its socket, checked against the library."""

import base64
import json
import os
import random
from contextlib import suppress
from urllib.parse import quote

import pytest
from support import FIXTURES
from web.clients import Refused, fetch, upload

import tickboard
from tickboard import Recorder, Replay
from tickboard.core import container
from tickboard.core.replay import Input, Recording
from tickboard.web.games import beach
from tickboard.web.games.beach_changes import Changes

FRIENDS = ["human", "human"]
CORRIDOR = "######\n#@ $.#\n######\n"


def saved(server, player):
    replay = Replay.from_bytes(fetch(server, f"/api/replays/{player.saved_replay()}")[1])
    assert replay.verify()
    return replay


@pytest.mark.parametrize("limits", [{"match_ticks": 15}])
def test_a_finished_round_is_saved_and_listed(server, host):
    player = host("beach", FRIENDS)
    player.ask("fill_seats")
    player.ask("act", x=3, y=0, op=2)
    end = saved(server, player).play().view()
    assert [3, "D", 0, 0, 0] in end["posts"]
    assert end["crabs"] == player.state["crabs"]
    (listed,) = json.loads(fetch(server, "/api/replays")[1])
    assert (listed["names"], listed["steps"]) == (["Player 1", "Normal bot"], 15)


def test_a_data_folder_that_cannot_be_written_is_reported(server, host, tmp_path):
    (tmp_path / "replays").write_text("in the way")
    player = host("sokoban", file=upload("a.xsb", CORRIDOR.encode()))
    player.ask("go", box=9, to=10)
    assert "not saved" in player.until(lambda state: state["room"]["notice"])["room"]["notice"]
    assert b"replays: can't read it" in fetch(server, "/api/replays")[1]


def test_the_editor_resizes_undoes_and_refuses_bad_text(host):
    editor = host("beach-editor")
    first = editor.state["text"]
    editor.ask("paint", tool="gull", x=8, y=5)
    size = {"width": 5, "height": 7, "wrap": False}
    editor.ask("configure", name="Bay", kind="puzzle", posts=3, goal=1, count=1, **size)
    level = tickboard.new("beach", text=editor.state["text"]).view()
    assert (level["width"], level["gulls"], level["goal"]) == (5, [], "bank 1")
    assert (level["castles"], level["rule"]) == ([[19, 0]], ["reject", 3])
    with pytest.raises(Refused, match="line 1"):
        editor.ask("load", text="nonsense")
    editor.ask("undo")
    editor.ask("undo")
    assert editor.state["text"] == first


def test_the_editor_shows_a_levels_warnings(host):
    text = host("beach-editor").state["text"].replace("name: My cove", "name: One\nname: Two")
    editor = host("beach-editor", file=upload("mine.txt", text.encode("utf-16")))
    doubt = "line 2: `name` is given again, and the last value counts"
    assert editor.state["doubts"] == [doubt]
    editor.ask("paint", tool="rock", x=1, y=1)
    assert editor.state["doubts"] == []
    editor.ask("paint", tool="wall", x=4, y=0, dir=0)
    assert "the walls of the rim" in editor.state["doubts"][0]
    editor.ask("load", text=text)
    assert editor.state["doubts"] == [doubt]


def test_othello_friends_take_turns_and_undo_only_their_own(server, host, join):
    black = host("othello", FRIENDS)
    white = join(black.key)
    with pytest.raises(Refused, match="may not act"):
        white.ask("move", action=37)
    black.ask("move", action=37)
    with pytest.raises(Refused, match="no move to take back"):
        white.ask("undo")
    black.ask("undo")
    game, shortest = (
        tickboard.new("othello"),
        ["e6", "f4", "e3", "f6", "g5", "d6", "e7", "f5", "c5"],
    )
    for number, name in enumerate(shortest):
        (black, white)[number % 2].ask("move", action=game.parse_action(name))
    assert saved(server, black).play().scores() == [64, 0]
    assert black.until(lambda state: len(state["values"]) == 10)["values"][-1] == 64


def test_a_cards_socket_is_sent_only_its_own_view(server, host, join):
    players = [host("cards", FRIENDS)]
    players.append(join(players[0].key))
    watcher, luck = join(players[0].watch_key), random.Random(1)
    table = server.site.lobby.find(players[0].key).table
    while not table.game.is_over():
        ticks, mover = table.game.ticks, players[table.game.to_act()[0]]
        mover.until(lambda state, ticks=ticks: state["ticks"] == ticks and state["moves"])
        mover.ask("move", action=luck.choice(mover.state["moves"])["action"], ticks=ticks)
    games = [
        (g.clone(), [g.events(s) for s in (0, 1, None)]) for g in saved(server, mover).states()
    ]
    for place, client in enumerate([*players, watcher]):
        logs = {
            f"log {game.ticks}": [str(event) for event in events[place]]
            for game, events in games[1:]
        }
        client.until(lambda state: f"log {table.game.ticks}" in state)
        state = {}
        for message in client.heard:
            state |= message.get("changed", {})
            if state:
                game, _ = games[state["ticks"]]
                view = game.view(client.seat)
                assert {key: state[key] for key in view} == view
                assert not state["moves"] or game.to_act() == [client.seat]
                for key in state.keys() - {*view, "moves", "ticks", "room"}:
                    assert state[key] is None or [line[2] for line in state[key]] == logs[key]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"decks": ["mage", upload("mine.txt", b"2x Wisp")]}, "mine.txt: .*neutral"),
        ({"decks": [upload("mine.txt", b"2x Wisp\n2x Wsip"), "mage"]}, "mine.txt, line 2: "),
        ({"cards": upload("mine.toml", b"[[card]]\ncost = 1")}, "^mine.toml"),
    ],
)
def test_a_designers_bad_file_is_named(host, options, reason):
    with pytest.raises(Refused, match=reason):
        host("cards", FRIENDS, **options)


def test_a_route_across_the_last_goal_stops_there(server, host):
    player = host("sokoban", file=upload("a.xsb", b"#######\n#@$.  #\n#######\n"))
    player.ask("go", box=9, to=12)
    assert saved(server, player).steps == 1
    player.until(lambda state: not state["walking"])
    player.ask("redo")
    assert (player.state["solved"], player.state["can_redo"]) == (True, False)


def test_sokoban_remembers_a_solution_but_not_the_solvers(server, host):
    text = f"One\n{CORRIDOR}\nTwo\n#######\n#@ $ .#\n#######\n".replace("\n", "\r\n")
    file = upload("mine.sok", text.encode("utf-16"))
    player = host("sokoban", file=file)
    for letter in "lrr":
        player.ask("step", letter=letter)
    assert saved(server, player).play().is_solved()
    again = host("sokoban", file=file)
    assert again.state["title"] == "Two"
    again.ask("watch_answer")
    again.until(lambda state: state["solved"])
    assert again.ask("export") == "rRR"
    assert [row[3] for row in host("sokoban", file=file).state["levels"]] == [2, None]


def test_only_changed_sand_travels_and_its_replay_holds(server, host):
    painter = host("sand")
    painter.ask("brush", x=10, y=180, material=3, radius=2, down=True)
    before = painter.state["chunk 0 5"]
    painter.until(lambda state: state["chunk 0 5"] != before or painter.heard[60:])
    cell = base64.b64decode(painter.state["chunk 0 5"])[(180 % 32 * 32 + 10) // 4] >> 4 & 3
    assert cell == 3
    assert not any("chunk 7 5" in message.get("changed", {}) for message in painter.heard[2:])
    painter.ask("save")
    assert saved(server, painter).steps > 0


def test_a_full_sandbox_offers_the_seat_of_one_who_left(host, join):
    first = host("sand")
    last = [join(first.key) for _ in range(5)][-1]
    assert not last.state["room"]["has_room"]
    first.socket.close()
    last.until(lambda state: state["room"]["has_room"])
    assert join(first.key).seat == 0


def test_scrubbing_shows_what_playing_would(host):
    tickboard.run(recorder := Recorder(tickboard.new("beach")), "hard", ticks=400)
    replay = recorder.replay()
    viewer = host("replay", file=upload("round.replay", replay.to_bytes()))
    for step in 400, 64, 63, 0, 129, 128, 399:
        viewer.ask("seek", step=step)
        viewer.until(lambda state, step=step: state["cursor"]["step"] == step)
        assert viewer.state["crabs"] == replay.play(step).view()["crabs"]
    assert base64.b64decode(viewer.ask("download")) == replay.to_bytes()


def test_a_replay_with_an_illegal_move_can_be_watched_up_to_it(host):
    tickboard.run(recorder := Recorder(tickboard.new("othello")), "random", ticks=9)
    recording = container.unpack(container.Kind.REPLAY, recorder.replay().to_bytes(), Recording)
    recording.inputs[5] = Input(5, 1, recording.inputs[4].action)
    viewer = host("replay", file=upload("a", container.pack(container.Kind.REPLAY, recording)))
    viewer.ask("seek", step=9)
    viewer.until(lambda state: state["cursor"]["step"] == 5)
    assert "can't be played past step 5" in viewer.state["room"]["notice"]
    assert viewer.state["board"] == recorder.replay().play(5).view()["board"]
    viewer.ask("skip", steps=-1)
    viewer.until(lambda state: state["cursor"]["step"] == 4)


@pytest.mark.parametrize("limits", [{"upload_bytes": 10}])
def test_the_list_of_replays_survives_what_else_is_in_its_folder(server, tmp_path):
    (folder := tmp_path / "replays").mkdir()
    good = (FIXTURES / "v1" / "othello.replay").read_bytes()
    (folder / "COPY.REPLAY").write_bytes(good)
    (folder / "cut.replay").write_bytes(good[:40])
    (folder / "folder.replay").mkdir()
    (folder / "gone.replay").symlink_to("nowhere")
    expected = {"COPY.REPLAY": "othello", "cut.replay": None}
    with suppress(OSError):  # not every file system takes such a name
        (folder / os.fsdecode(b"caf\xe9.replay")).write_bytes(good)
        expected["caf\\xe9.replay"] = "othello"
    listed = json.loads(fetch(server, "/api/replays")[1])
    assert {each["file"]: each.get("game") for each in listed} == expected
    for name in expected:
        assert good.startswith(fetch(server, f"/api/replays/{quote(name)}")[1])


def test_a_game_without_a_page_is_replayed_as_pictures(host):
    file = upload("life.replay", (FIXTURES / "v1" / "life.replay").read_bytes())
    viewer = host("replay", file=file)
    viewer.ask("play", playing=True)
    viewer.until(lambda state: state["cursor"]["step"] == state["replay"]["steps"])
    assert base64.b64decode(viewer.state["picture"]).startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("kind", "data", "reason"),
    [
        ("replay", b"", "empty"),
        ("replay", b"hello", "not a Tickboard save or replay"),
        ("replay", (FIXTURES / "v1" / "beach.replay").read_bytes()[:-9], "truncated"),
        ("replay", (FIXTURES / "v1" / "beach.save").read_bytes(), "a save, not a replay"),
        ("sokoban", b"hello", "no level"),
        ("beach-editor", b"name: x", "no `map:` line"),
    ],
    ids=range(6),
)
def test_a_bad_file_is_named_with_its_fault(host, kind, data, reason):
    with pytest.raises(Refused, match=f"^mine.dat.*{reason}"):
        host(kind, file=upload("mine.dat", data))


def test_a_beach_followed_by_its_changes_is_the_beach():
    drawn = ["tick", "posts", "scores", "tiers", "lure", "last_event", "surge"]
    drawn += ["castles", "turnstiles", "map"]
    game, partial = tickboard.new("beach", seed=3, arena=5), 0
    changes, shown = Changes(game.board), {}
    while not game.is_over():
        game.tick([game.bots()["normal"](game, seat, 1) for seat in range(game.seats)])
        whole, changed = beach.show(game, None), changes.since_last()
        shown, partial = shown | (changed or whole), partial + bool(changed)
        assert json.dumps([shown[key] for key in drawn]) == json.dumps(
            [whole[key] for key in drawn]
        )
    assert partial > 0.8 * game.ticks
