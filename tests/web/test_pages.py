"""What the pages say, and that their controls keep their places, in real Chromium."""

import re

import msgspec
from playwright.sync_api import expect
from support import FIXTURES
from web.clients import eventually
from web.pages import PHONE, choose, click, downloaded, enter, open_file, pixel, press, table_of

import tickboard
from tickboard import Recorder
from tickboard.beach import Level
from tickboard.core import container
from tickboard.core.replay import Recording
from tickboard.web.games.beach_changes import CREATURE_LAYOUT, Changes

# Game 118 of 2021 in the WTHOR database of the French Othello Federation.
CLOSE_GAME = (
    "f5d6c3d3c4f4c5b3c2e3d2b6b4e6c6b5d7f7f2f3f6e7a6g4a5d8e2a3g3c7"
    "a4a7c8g6h4a2b7c1g5d1e1f1h7h5h6h3h2g7h8g8f8e8g2g1h1b2b1a1b8a8"
)


def places(page):
    buttons = page.locator(".panel button:visible, .hud button").all()
    return [button.bounding_box() for button in buttons]


def test_a_second_tab_leaves_the_friends_seat_open(server, visit):
    ann = visit()
    choose(ann, "Othello", "Choose a rival")
    press(ann, "Start")
    link = ann.get_by_label("Link for a player").input_value()
    (tab := ann.context.new_page()).goto(link)
    expect(tab.get_by_text("Your friend's seat is still open")).to_be_visible()
    press(tab, "Sit down as a second player")
    expect(ann.get_by_text("Your move")).to_be_visible()
    tab.close()
    expect(ann.locator(".dock")).to_contain_text("Player 2 is away")
    ann.goto("about:blank")
    eventually(lambda: not server.site.lobby.find(link.rpartition("/")[2]).table.seating[0].sockets)
    (later := ann.context.new_page()).goto(server.url)
    press(later.get_by_role("region", name="In progress"), "Continue")
    expect(later.locator(".chip").first).to_contain_text("You")
    press(later, "Concede")
    press(later, "Yes, concede")
    expect(later.locator(".dock")).to_contain_text("Player 2 winsYou conceded.")


def test_the_analysis_is_exact_in_the_endgame_and_keeps_the_main_line(visit):
    page = visit()
    choose(page, "Othello", "Paste a game")
    page.get_by_label("Moves").fill(CLOSE_GAME)
    press(page, "Open")
    page.get_by_role("button", name="44. h5").click()
    expect(page.get_by_text("Black wins by 4 with perfect play.")).to_be_visible()
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".moves [aria-pressed=true]")).to_contain_text("43. h7")
    click(page, 1.5, 1.5)
    expect(page.locator(".variation")).to_contain_text("44. b2")
    expect(page.locator(".moves > button", has_text=re.compile(r"^\d"))).to_have_count(60)


def test_an_estimates_mark_is_not_taken_for_a_minus(visit):
    page = visit()
    choose(page, "Othello", "Paste a game")
    page.get_by_label("Moves").fill("f5d6c3d3c4f4c5b3c2e3d2b6b4b2")
    press(page, "Open")
    expect(page.get_by_role("button", name="14. b2")).to_have_text(re.compile(r"b2≈ \u2212\d+$"))
    written = """async (isExact) => {
        const [pen, words] = [document.createElement("canvas").getContext("2d"), []];
        pen.fillText = (word) => words.push(word);
        (await import("./js/games/othello/art.js")).advice(pen, 0, -14, true, isExact);
        return words;
    }"""
    assert page.evaluate(written, True) == ["\u221214"]
    assert page.evaluate(written, False) == ["\u221214", "≈"]


def test_the_editors_form_applies_what_was_typed(server, visit):
    page = visit()
    enter(page, "Beach", "Editor")
    before = places(page)
    page.get_by_label("Width").fill("50")
    page.get_by_label("Height").fill("7")
    page.get_by_label("Name").fill("Bay")
    level = Level.parse(downloaded(page, "Export").decode())
    assert (level.name, level.board().width, level.board().height) == ("Bay", 9, 7)
    expect(page.get_by_label("Width")).to_have_value("9")
    press(page, "Rock")
    page.mouse.move(*pixel(page, 1.5, 5.5))
    page.mouse.down()
    page.mouse.move(*pixel(page, 7.5, 5.5))
    page.mouse.up()
    eventually(lambda: "|. # # # # # # # .|" in table_of(server, page).state(0)["text"])
    page.get_by_label("Kind").select_option("arena")
    expect(page.get_by_label("Goal")).to_be_disabled()
    page.get_by_label("Name").fill("Pit")
    assert Level.parse(downloaded(page, "Export").decode()).kind == "arena"
    page.locator(".panel").evaluate("panel => panel.scrollTo(0, 0)")
    assert places(page) == before


def test_sokobans_buttons_stay_put_in_a_deadlock(visit):
    page = visit()
    open_file(page, page, "Open your collection", "a.xsb", b"######\n# $@.#\n######\n")
    expect(page.locator(".hud")).to_contain_text("Moves0")
    before = places(page)
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".hud")).to_contain_text("Moves1")
    page.get_by_text("Deadlock: ").wait_for()
    assert places(page) == before


def test_a_card_says_why_not_and_a_double_click_ends_no_turn(server, visit):
    page = visit()
    enter(page, "Cards")
    game = table_of(server, page).game
    page.get_by_role("button", name="Keep all").dblclick(delay=100)
    page.get_by_text(re.compile(r"Turn [12]: your move")).wait_for()
    page.locator("[data-key=power]").click()
    expect(page.locator(".toast")).to_contain_text("not enough mana")
    end = page.get_by_role("button", name="End turn").bounding_box()
    while not page.locator(".card.ready, .power.ready").count():
        ticks = game.ticks
        press(page, "End turn")
        eventually(lambda ticks=ticks: game.ticks > ticks + 1 and game.to_act() == [0])
        page.get_by_text(f"Turn {game.view()['turn']}: your move").wait_for()
    turn = game.view()["turn"]
    page.locator(".card.ready, .power.ready").first.click()
    page.locator(".says button").dblclick(delay=100)
    expect(page.get_by_role("button", name="End turn")).to_be_enabled()
    assert page.get_by_role("button", name="End turn").bounding_box() == end
    assert game.view()["turn"] == turn


def test_a_card_replay_fits_a_phone_and_keeps_its_log(server, visit):
    page = visit(f"{server.url}/#/replays", **PHONE)
    data = (FIXTURES / "v1" / "cards.replay").read_bytes()
    open_file(page, page, "Open a replay file", "cards.replay", data)
    expect(page.locator(".scrubber")).to_be_in_viewport(ratio=0.99)
    press(page, "To the end")
    expect(page.locator("output")).to_contain_text(re.compile(r"\b(\d+) / \1$"))
    assert page.locator(".log ul").count() > 10
    page.set_viewport_size({"width": 300, "height": 600})
    gap = "log => log.scrollHeight - log.scrollTop - log.clientHeight"
    eventually(lambda: page.get_by_role("log").evaluate(gap) < 2)


def test_a_replay_that_fails_verify_says_so_and_the_list_names_it(server, visit, tmp_path):
    tickboard.run(recorder := Recorder(game := tickboard.new("beach", level=2)), "idle", ticks=9)
    recording = container.unpack(container.Kind.REPLAY, recorder.replay().to_bytes(), Recording)
    recording.hashes = recording.hashes[:-8] + bytes(8)
    (tmp_path / "replays").mkdir()
    (tmp_path / "replays/odd.replay").write_bytes(container.pack(container.Kind.REPLAY, recording))
    page = visit(f"{server.url}/#/replays")
    expect(page.locator(".replays li")).to_contain_text(
        re.compile(f"{game.level.name}.*odd.replay")
    )
    press(page, "Watch")
    expect(page.locator(".dock")).to_contain_text("fails verification at tick 9")
    press(page, "Close")
    expect(page.locator(".dock")).to_be_empty()


def test_the_page_unpacks_creatures_as_the_game_describes_them(visit):
    changes = Changes((game := tickboard.new("beach", seed=1)).board)
    while not (game.view()["gulls"] and game.view()["crabs"]):
        game.advance(100)
    changes.since_last()
    given = msgspec.to_builtins([changes.since_last()["creatures"], CREATURE_LAYOUT])
    unpack = "async (given) => (await import('./js/games/beach/creatures.js')).unpacked(...given)"
    found, view = visit().evaluate(unpack, given), game.view()
    assert found == {"crabs": view["crabs"], "gulls": [gull[:-1] for gull in view["gulls"]]}
