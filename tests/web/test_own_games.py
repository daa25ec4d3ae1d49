"""Users' own games at the table, in real Chromium."""

import json
import re

import pytest
from playwright.sync_api import expect
from support import ROOT
from web.clients import Refused, eventually, fetch, open_room
from web.pages import choose, enter, press, table_of

from tickboard import Replay
from tickboard.core import registry
from tickboard.core.usercode import import_file
from tickboard.web.games.own import table as own_table
from tickboard.web.looks import picture_of

NIM = """\
from dataclasses import dataclass
import tickboard

@dataclass
class Heap:
    sticks: int = 20
    turn: int = 0

class Nim(tickboard.PlainGame[Heap]):
    info = tickboard.GameInfo("nim", num_actions=3)
    def start(self): return Heap()
    def step(self, actions):
        self.state.sticks -= actions[self.state.turn] + 1
        self.state.turn = 1 - self.state.turn
    def to_act(self): return [self.state.turn] if self.state.sticks > 0 else []
    def legal_actions(self, seat): return [0, 1, 2] if seat in self.to_act() else []
    def scores(self): return [0, 0]
    def action_name(self, action): return f"take {action + 1}"
    def bots(self): return {"timid": lambda game, seat, seed: 0}
"""
PEN = """\
from typing import Annotated
from tickboard.world import *

@input_record
class Stick:
    dx: Annotated[int, Bounds(-1, 1)] = 0
    dy: Annotated[int, Bounds(-1, 1)] = 0
    aim: int2 = int2(0, 0)
    fire: bool = False

@singleton
class Paper:
    cells: Grid2[int] = Grid2(20, 10)
    height: int = 0

@system
def draw(stick: Stick, paper: Mut[Paper]) -> None:
    paper.height += stick.dy
    if stick.fire:
        paper.cells[stick.aim] = 1

world = World([draw], name="pen")
"""


@pytest.fixture
def games(request, tmp_path):
    written = {"nim.py:Nim": NIM, "pen.py:world": PEN}
    if not hasattr(request, "param"):
        return []
    if request.param not in written:
        return [f"{ROOT / 'examples'}/{request.param}"]
    (tmp_path / request.param.partition(":")[0]).write_text(written[request.param])
    return [f"{tmp_path}/{request.param}"]


def serving(spec):
    return pytest.mark.parametrize("games", [spec], indirect=True)


def click_picture(page, across, down):
    """At shares of the picture's own width and height."""
    picture = page.locator(".stage > img")
    eventually(lambda: picture.evaluate("image => image.naturalWidth"))
    width, height = picture.evaluate("image => [image.naturalWidth, image.naturalHeight]")
    box = picture.bounding_box()
    scale = min(box["width"] / width, box["height"] / height)
    x = box["x"] + box["width"] / 2 + (across - 0.5) * width * scale
    page.mouse.click(x, box["y"] + box["height"] / 2 + (down - 0.5) * height * scale)


@serving("connect_four.py:ConnectFour")
def test_connect_four_by_clicks_with_a_friend_and_then_its_replay(server, visit):
    ann = visit()
    choose(ann, "Connect four", "Bots and friends")
    press(ann, "Start")
    bo = visit(ann.get_by_label("Link for a player").input_value())
    bo.get_by_label("Your name").fill("Bo")
    press(bo, "Join")
    for turn in range(7):
        expect((ann, bo)[turn % 2].get_by_text("Your move")).to_be_visible()
        press(bo, "0") if turn % 2 else click_picture(ann, 0.5, 0.5)
    expect(ann.locator(".dock")).to_contain_text("You win!You 1, Bo -1")
    assert table_of(server, ann).game.state.columns[3] == [0] * 4
    press(ann, "Replay")
    press(ann, "To the end")
    expect(ann.locator("output")).to_have_text("7 / 7")


@serving("leduc.py:Leduc")
def test_each_seat_is_sent_only_its_own_picture(server, host, join):
    ann = host("own", ["human", "human"], game="leduc.py:Leduc")
    clients = [ann, join(ann.key), join(ann.watch_key)]
    game = server.site.lobby.find(ann.key).table.game
    for client in clients:
        assert client.state["picture"] == picture_of(game, client.seat)
        assert (client.state.get("view"), client.state["scores"]) == (None, None)
    assert len({client.state["picture"] for client in clients}) == 3
    with pytest.raises(Refused, match="not possible"):
        clients[1].ask("move", action=1, ticks=0)


@serving("nim.py:Nim")
def test_saving_the_file_reloads_the_game_and_errors_name_their_line(visit, tmp_path):
    page, file = visit(), tmp_path / "nim.py"
    enter(page, "Nim")
    press(page, "Take 3")
    expect(page.locator(".view")).to_contain_text("Sticks16")
    file.write_text(NIM.replace("return Heap()", "return Heap("))
    expect(page.get_by_role("alert")).to_contain_text(re.compile(r"nim.py, line \d+: SyntaxError"))
    file.write_text(NIM.replace("= 20", "= 30").replace("] + 1", "] + 1 + 0 // (actions[0] != 1)"))
    expect(page.locator(".view")).to_contain_text("Sticks26")
    press(page, "Take 2")
    expect(page.get_by_role("alert")).to_contain_text("nim.py, line 13: ZeroDivisionError")
    file.write_text(NIM)
    expect(page.get_by_role("alert")).to_have_count(0)
    press(page, "Take 2")
    expect(page.locator(".view")).to_contain_text("Sticks13")


@serving("pen.py:world")
def test_keys_and_the_pointer_fill_a_worlds_input_record(visit, tmp_path, monkeypatch):
    def tick_all(session, ticks, bots, usual=own_table._tick_all):
        usual(session, ticks, bots)
        paper = session.game[import_file(tmp_path / "pen.py").Paper]
        seen.append((paper.height > 0, paper.cells[5, 7]))

    seen = []
    monkeypatch.setattr(own_table, "_tick_all", tick_all)
    monkeypatch.setattr(own_table, "COUNTDOWN_SECONDS", 0)
    page = visit()
    enter(page, "Pen")
    assert eventually(lambda: seen)[-1] == (False, 0)
    page.keyboard.press("ArrowUp")
    click_picture(page, 0.275, 0.25)
    eventually(lambda: (True, 1) in seen)
    press(page, "Pause")
    expect(page.get_by_role("button", name="Pause")).to_have_attribute("aria-pressed", "true")


def test_installed_games_appear_but_a_page_names_no_code(server, monkeypatch, tmp_path):
    (file := tmp_path / "nim.py").write_text(NIM)
    with pytest.raises(Refused, match="not on this table"):
        open_room(server, "own", ["human", "random"], game=f"{file}:Nim")
    monkeypatch.setattr(registry, "_installed", lambda: {"nim": f"{file}:Nim"})
    assert "nim" in [game["id"] for game in json.loads(fetch(server, "/api/games")[1])]
    with pytest.raises(Refused, match="unknown player"):
        open_room(server, "own", ["human", f"{file}:Nim"], game="nim")
    assert open_room(server, "own", ["human", "timid"], game="nim")["key"]


@pytest.mark.parametrize("games", ["arena.py:ArenaWorld", "arena.py:ArenaGame"], indirect=True)
def test_the_arena_is_played_by_its_input_record(server, host, games, monkeypatch):
    monkeypatch.setattr(own_table, "COUNTDOWN_SECONDS", 0)
    player = host("own", ["human", "idle"], game=games[0].rpartition("/")[2])
    assert [c["role"] for c in player.state["inputs"]["controls"]] == ["across", "along", "button"]
    player.ask("give", values={"dx": 0, "dy": 1, "fire": False})
    given = player.state["ticks"]
    player.until(lambda state: state["ticks"] > given + 5)
    player.ask("concede")
    replay = Replay.load(server.site._store.replay_folder / player.saved_replay(), games[0])
    end, body = replay.play(), import_file(ROOT / "examples" / "arena.py").Body
    _, bodies = getattr(end, "world", end).arrays(body)
    assert (replay.verify().ok, bodies["facing"][0].tolist()) == (True, [0, 1])
