"""Each table through its socket, checked against the library."""

import base64
import json
import random

import pytest
from support import FIXTURES
from web.clients import Refused, fetch, upload

import tickboard
from tickboard import Recorder, Replay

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


def test_a_data_folder_that_cannot_be_written_is_reported(host, tmp_path):
    (tmp_path / "replays").write_text("in the way")
    player = host("sokoban", file=upload("a.xsb", CORRIDOR.encode()))
    player.ask("go", box=9, to=10)
    assert "not saved" in player.until(lambda state: state["room"]["notice"])["room"]["notice"]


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
        client.until(lambda state: state["result"] != "ongoing")
        state = {}
        for message in client.heard:
            state |= message.get("changed", {})
            if state:
                game, events = games[state["ticks"]]
                view, log = game.view(client.seat), state.get(f"log {state['ticks']}", [])
                assert {key: state[key] for key in view} == view
                assert [line[2] for line in log] == [str(event) for event in events[place]]
                assert not state["moves"] or game.to_act() == [client.seat]
                assert {k for k in state if k[:4] != "log "} == {*view, "moves", "ticks", "room"}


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


def test_scrubbing_shows_what_playing_would(host):
    tickboard.run(recorder := Recorder(tickboard.new("beach")), "hard", ticks=400)
    replay = recorder.replay()
    viewer = host("replay", file=upload("round.replay", replay.to_bytes()))
    for step in 400, 64, 63, 0, 129, 128, 399:
        viewer.ask("seek", step=step)
        viewer.until(lambda state, step=step: state["cursor"]["step"] == step)
        assert viewer.state["crabs"] == replay.play(step).view()["crabs"]
    assert base64.b64decode(viewer.ask("download")) == replay.to_bytes()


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
