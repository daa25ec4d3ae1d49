"""Every game in real Chromium."""

import re

import pytest
from playwright.sync_api import expect
from support import FIXTURES, ROOT
from web.clients import eventually
from web.pages import (
    PHONE,
    choose,
    click,
    colour_at,
    downloaded,
    drag,
    enter,
    open_file,
    overlap,
    pick_file,
    pixel,
    press,
    table_of,
)

from tickboard.beach import Level, campaign
from tickboard.cards import CardsGame

EXAMPLES = ROOT / "examples" / "cards"
MARKUP = "<img src=x onerror=f()>"
OPENINGS = [(3.5, 2.2), (2.5, 3.2), (5.5, 4.2), (4.5, 5.2)]


def posts(table):
    return [post[:3] for post in table.game.view()["posts"]]


@pytest.mark.usefixtures("no_countdown")
def test_two_pages_share_a_beach_and_a_reload_keeps_the_seat(server, visit):
    ann = visit()
    ann.get_by_label("Your name").fill(MARKUP)
    choose(ann, "Beach", "With friends")
    ann.get_by_label("Seats").select_option("2")
    press(ann, "Start")
    bo = visit(ann.get_by_label("Link for a player").input_value(), **PHONE)
    expect(bo.locator(".chip").first).to_contain_text(MARKUP)
    table = table_of(server, ann)
    ann.wait_for_selector(".room[data-ready=true]")
    drag(ann, (3.5, 0.5), (3.5, 1.5))
    eventually(lambda: [3, "D", 0] in posts(table))
    bo.reload()
    expect(bo.locator(".chip").nth(1)).to_contain_text("You")
    bo.touchscreen.tap(*pixel(bo, 9.15, 8.5))
    eventually(lambda: [113, "L", 1] in posts(table))
    for key in "ArrowRight", "a":
        ann.keyboard.press(key)
    eventually(lambda: [4, "L", 0] in posts(table))
    assert bo.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    press(ann, "Invite")
    watcher = visit(ann.get_by_label("Link for a spectator").input_value())
    expect(watcher.locator("#heading")).to_contain_text("watching")
    expect(ann.locator("#tools")).to_contain_text("1 watching")


def test_a_campaign_puzzle_with_a_hint_then_its_replay(server, visit):
    page = visit()
    enter(page, "Beach", "Campaign")
    press(page, "Hint")
    page.get_by_text("Showing 1 of the solver's 1.").wait_for()
    x, y, direction = campaign()[0].solution[0]
    dx, dy = [(0, -1), (1, 0), (0, 1), (-1, 0)][direction]
    drag(page, (x + 0.5, y + 0.5), (x + 0.5 + dx, y + 0.5 + dy))
    press(page, "Fast")
    press(page, "Go")
    expect(page.locator(".choices .done")).to_have_text(["1"])
    press(page, "Replay")
    press(page, "Step on")
    expect(page.locator("output")).to_contain_text("· 1 /")
    page.get_by_label("Position").fill("30")
    expect(page.locator("output")).to_contain_text("0:01 · 30 /")
    (file,) = server.site._store.replay_folder.iterdir()
    assert downloaded(page, "Download") == file.read_bytes()
    page.goto(f"{server.url}/#/replays")
    expect(page.locator(".replays li")).to_contain_text(["Beach"])


def test_the_editor_checks_and_exports(visit):
    page = visit(viewport={"width": 1280, "height": 780})
    enter(page, "Beach", "Editor")
    press(page, "Rock")
    click(page, 7.5, 4.5)
    parts = page.locator(".hud, .stage, .panel").all()
    before = [part.bounding_box() for part in parts]
    press(page, "Check")
    expect(verdict := page.get_by_text("Solvable with")).to_be_in_viewport(ratio=0.99)
    assert [part.bounding_box() for part in parts] == before
    assert [overlap(verdict.bounding_box(), box) for box in before] == [False] * 3
    level = Level.parse(downloaded(page, "Export").decode())
    assert level.board().tile_at(7, 4).terrain.name == "ROCK"
    assert level.outcome(level.play(level.solution)).name == "WON"


def test_othello_against_the_engine_and_from_a_transcript(server, visit):
    page = visit()
    enter(page, "Othello")
    click(page, 5.5, 4.5)
    expect(page.locator(".moves button")).to_have_text([re.compile("^1. f5"), re.compile("^2. ")])
    press(page, "Undo")
    expect(page.locator(".moves")).to_have_text("No moves yet.")
    press(page, "Hint")
    eventually(lambda: (255, 195, 90) in {(*colour_at(page, x, y),) for x, y in OPENINGS})
    page.goto(server.url)
    choose(page, "Othello", "Paste a game")
    page.get_by_label("Moves").fill("F5 a1")
    press(page, "Open")
    expect(page.get_by_role("alert")).to_contain_text("a1 is illegal")
    page.get_by_label("Moves").fill("1. E6 F4 2. E3 F6 3. G5 D6 4. E7 F5 5. C5")
    press(page, "Open")
    expect(page.get_by_text("Black wins by 64 with perfect play.")).to_be_visible()
    expect(page.get_by_text("64 to 0: 13 discs to 0, and 51 empty squares")).to_be_visible()


def test_sokoban_from_an_own_collection(visit):
    page = visit()
    board = f"#######\n#     #\n#@ $ .#\n#     #\n#######\nTitle: {MARKUP}\n"
    open_file(page, page, "Open your collection", "mine.xsb", board.encode())
    page.get_by_role("heading", name=MARKUP).wait_for()
    click(page, 3, 3)
    expect(page.locator(".hud")).to_contain_text("Moves3")
    page.keyboard.press("ArrowUp")
    page.get_by_text("Deadlock: a box can reach no goal").wait_for()
    press(page, "Undo")
    expect(page.locator(".verdict")).to_be_empty()
    plain = colour_at(page, 1.3, 1.3)
    press(page, "Analysis")
    eventually(lambda: colour_at(page, 1.3, 1.3) != plain)
    press(page, "Restart")
    expect(page.locator(".hud")).to_contain_text("Moves0")
    click(page, 3, 2)
    click(page, 5, 2)
    expect(page.get_by_text("1 of 1 solved")).to_be_visible()
    press(page, "Export")
    expect(page.get_by_label("LURD")).to_have_value("rRR")


def test_every_sokoban_tiling_moves_by_keys(visit):
    page = visit()
    enter(page, "Sokoban")
    for tiling in "hexagons", "triangles", "octagons":
        option = page.locator("option", has_text=tiling).first
        page.get_by_label("Level", exact=True).select_option(option.get_attribute("value"))
        expect(page.locator(".hud")).to_contain_text("Moves0")
        for key in "wdsaqezc":
            page.keyboard.press(key)
        expect(page.locator(".hud")).not_to_contain_text("Moves0")


def test_a_duel_is_played_to_its_end_by_tapping_what_glows(server, visit, monkeypatch):
    page = visit()
    enter(page, "Cards")
    monkeypatch.setattr(table := table_of(server, page), "bot_pause", 0)
    page.locator(".card.ready").first.click()
    press(page, "Replace 1")
    page.wait_for_function(
        """() => {
            const next = [".target", ".duel .ready", ".middle button:enabled"];
            const confirm = [...document.querySelectorAll(".middle button")];
            const found = next.map((selector) => document.querySelector(selector));
            (confirm.find((node) => node.textContent === "Play") ?? found.find(Boolean))?.click();
            return document.querySelector(".dock h2");
        }""",
        polling=15,
    )
    assert table.game.is_over()
    expect(page.get_by_role("log")).to_contain_text("The game is ")
    log = page.get_by_role("log").inner_text()
    assert ("p1" in log, "You start turn" in log, "Greedy bot starts" in log) == (False, True, True)


def test_an_option_and_its_target_are_chosen_by_tapping(server, visit):
    page = visit()
    enter(page, "Cards")
    table = table_of(server, page)
    position = {"p1": {"hand": ["Wrath"]}, "minions": [{"player": 1, "card": "War Golem"}]}
    table._begin(CardsGame(position=position))
    page.reload()
    page.get_by_role("button", name="Wrath").click()
    press(page, "Play")
    page.locator(".options .card", has_text="Deal 3 damage").click()
    page.get_by_role("button", name="War Golem").click()
    expect(page.get_by_role("log")).to_contain_text("You choose option 1 of Wrath")
    assert table.game.view()["players"][1]["board"][0]["health"] == 4


def test_a_designer_brings_cards_and_a_deck(server, visit):
    page = visit()
    choose(page, "Cards", "Decks and friends")
    deck = (EXAMPLES / "ember.txt").read_text()
    cards = (EXAMPLES / "ember.toml").read_text() + f'[[deck]]\nname = "Ash"\ncards = """{deck}"""'
    pick_file(page, "Cards", "broken.toml", b"[[card]]\nname = ")
    expect(page.get_by_role("alert").first).to_contain_text("broken.toml")
    pick_file(page, "Cards", "ember.toml", cards.encode())
    page.get_by_label("Their deck").select_option("Ash")
    pick_file(page, "Your deck", "mine.txt", deck.replace("\n", "\r\n").encode("utf-16"))
    expect(page.get_by_label("Your deck")).to_contain_text("mine.txt")
    press(page, "Start")
    expect(page.locator(".hero")).to_contain_text(["Warlock", "Warlock"])
    assert all("Ember Imp" in d["cards"] for d in table_of(server, page).game.options["decks"])


def test_a_phone_shows_the_whole_board_whichever_way_it_is_held(visit):
    page = visit(**PHONE)
    for game, board in ("Beach", ".stage > canvas"), ("Cards", ".hand"):
        enter(page, game)
        for width, height in (360, 640), (844, 350), (640, 320):
            page.set_viewport_size({"width": width, "height": height})
            for shown in page.locator(f"{board}, .chip").all():
                expect(shown).to_be_in_viewport(ratio=0.99)
        page.go_back()


def test_sand_painted_on_one_page_shows_on_the_other(visit):
    ann = visit()
    enter(ann, "Sand")
    bo = visit(ann.url)
    expect(ann.locator(".chip")).to_have_count(2)
    press(ann, "Wall")
    drag(ann, (10, 10), (30, 10))
    eventually(lambda: min(colour_at(bo, 18, 10)) > 120)


def test_scrubbing_on_a_fast_display_keeps_within_the_message_limit(server, visit):
    page = visit(f"{server.url}/#/replays")
    data = (FIXTURES / "v1" / "othello.replay").read_bytes()
    open_file(page, page, "Open a replay file", "othello.replay", data)
    page.get_by_label("Position").evaluate(
        """(slider) => {
            for (let n = 0; n <= 1003; n++) {
                slider.value = n % 5;
                slider.dispatchEvent(new Event("input"));
            }
        }"""
    )
    expect(page.locator("output")).to_contain_text(re.compile("^3 /"))


def test_every_games_stored_replay_opens(server, visit):
    page = visit()
    for game in "beach", "othello", "sokoban", "cards", "sand":
        page.goto(f"{server.url}/#/replays")
        data = (FIXTURES / "v1" / f"{game}.replay").read_bytes()
        open_file(page, page, "Open a replay file", f"{game}.replay", data)
        press(page, "To the end")
        expect(page.locator("output")).to_contain_text(re.compile(r"\b(\d+) / \1$"))
