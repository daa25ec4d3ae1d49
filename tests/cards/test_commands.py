import json
from pathlib import Path

import pytest
from support import FIXTURES

import tickboard

SCENARIOS = Path(__file__).parent / "scenarios" / "scenarios.json"
ZAP = {
    "id": "zap",
    "setup": {"p1": {"hand": ["moonfire"]}, "minions": [{"player": "p2", "card": "Wolfrider"}]},
    "steps": [{"do": "cast", "card": "Moonfire", "target": "p2:hero"}],
}


@pytest.fixture
def scenario(cli, tmp_path):
    def run(data, *flags):
        (path := tmp_path / "mine.json").write_text(json.dumps(data))
        return cli("cards", "scenario", path, *flags)

    return run


def test_all_the_scenarios_pass(cli):
    ran = cli("cards", "scenario", SCENARIOS, "--json")
    assert (ran.code, [row["passed"] for row in ran.rows]) == (0, [True] * 66)


def test_explain_names_the_trigger_its_count_and_the_aura(cli):
    ran = cli("cards", "scenario", SCENARIOS, "--explain", "--id", "baron_doubles")
    assert "p1's Leper Gnome: deathrattle trigger fires twice because of Baron Rivendare" in ran.out
    assert "p2's Leper Gnome: deathrattle trigger fires once\n" in ran.out


def test_actual_has_every_field_and_serves_as_expect(scenario):
    (row,) = scenario([ZAP], "--json").rows
    assert (row["id"], row["passed"], row["actual"]["result"]) == ("zap", True, "ongoing")
    assert row["actual"]["p2"] == {
        "board": [["Wolfrider", 3, 1]],
        "health": 29,
        "armor": 0,
        "hand": 0,
        "mana": 10,
        "deck": 0,
        "secrets": 0,
        "weapon": None,
    }
    assert scenario(ZAP | {"expect": row["actual"]}).code == 0


@pytest.mark.parametrize(
    ("change", "failure"),
    [
        ({"expect": {"p2": {"health": 28}}}, "p2 health is 29, not 28"),
        ({"expect": {"p2": {"board": []}}}, 'p2 board is [["Wolfrider", 3, 1]], not []'),
        ({"expect": {"p1": {"weapon": [1, 1]}}}, "p1 weapon is null, not [1, 1]"),
        ({"expect": {"result": "p1"}}, "result is ongoing, not p1"),
        ({"steps": [{"do": "end_turn", "illegal": True}]}, "accepted, but is marked illegal"),
        ({"steps": [{"do": "power"}]}, "step 1 was refused: p1 uses the hero power: it needs a"),
        ({"steps": [{"do": "power", "target": "p2:1"}]}, "no minion at position 1"),
    ],
)
def test_a_failure_is_explained_and_the_rest_still_run(scenario, change, failure):
    ran = scenario([ZAP | change, ZAP], "--json")
    assert (ran.code, [row["passed"] for row in ran.rows]) == (1, [False, True])
    assert failure in ran.rows[0]["failures"][0]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (ZAP | {"expected": {}}, "scenario 'zap': unknown field 'expected' (did you mean 'expect'"),
        (ZAP | {"expect": {"p1": {"helth": 1}}}, "did you mean 'health'"),
        (ZAP | {"steps": [{"do": "cats"}]}, "step 1: unknown step 'cats' (did you mean 'cast'"),
        (ZAP | {"steps": [{"do": "cast"}]}, "needs the field 'card'"),
        (ZAP | {"steps": [{"do": "cast", "card": "Monfire", "illegal": True}]}, "'Moonfire'"),
        (ZAP | {"steps": [{"do": "power", "target": "them"}]}, "like 'p1:hero'"),
        (ZAP | {"steps": [{"do": "end_turn", "card": "Wisp"}]}, "unknown field of end_turn"),
        ([1], "list of scenarios"),
    ],
)
def test_a_malformed_scenario_is_bad_input(scenario, data, message):
    ran = scenario(data)
    assert (ran.code, "mine.json" in ran.err, message in ran.err) == (2, True, True), ran.err


def test_balance_as_json_csv_and_chart(cli, tmp_path):
    command = "cards", "balance", "Mage", "warlock", "--games", 50, "--bots", "greedy,random"
    (row,) = cli(*command, "--json", "-o", tmp_path / "a.png").rows
    assert (row["games"], sum(row["wins"]) + row["draws"], row["seconds"] > 0) == (50, 50, True)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    printed = cli(*command, "--csv", "-o", tmp_path / "a.csv").out
    assert printed == (tmp_path / "a.csv").read_text(encoding="utf-8-sig")
    assert "win rate when played" in cli(*command).out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["balance", "mage", "worlock"], "did you mean 'warlock'"),
        (["balance", "mage", "missing.txt"], "missing.txt: can't read it"),
        (["balance", "mage", "mage", "-o", "report.pdf"], ".csv or .png"),
        (["check", SCENARIOS], "scenarios.json"),
        (["scenario", __file__], "line 1: it is not valid JSON"),
    ],
)
def test_bad_input_gets_one_message(cli, arguments, message):
    ran = cli("cards", *arguments)
    assert (ran.code, ran.out, message in ran.err) == (2, "", True), ran.err


def test_the_list_has_every_card_with_its_text(cli):
    rows = {row["name"]: row for row in cli("cards", "list", "--json").rows}
    assert (len(rows), rows["Fireball"]["text"]) == (511, "Deal 6 damage to a character.")


def test_the_report_is_written_though_the_reader_of_the_tables_has_gone(cli, tmp_path, monkeypatch):
    def hang_up(report):
        raise SystemExit(0)

    monkeypatch.setattr("tickboard.cli.cards._print_tables", hang_up)
    cli("cards", "balance", "mage", "warrior", "--games", "2", "-o", str(tmp_path / "report.csv"))
    assert "Fireball" in (tmp_path / "report.csv").read_text(encoding="utf-8")


def test_a_designers_files_of_version_1_still_open(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(FIXTURES / "v1")
    assert cli("cards", "scenario", "cards-scenario.json", "--cards", "cards.toml").code == 0
    for stored in ("cards-own.replay", "cards-position.replay"):
        assert cli("verify", stored).code == 0
        assert "Ember Imp" in tickboard.Replay.load(stored).play().library
    options = ("--file", "cards.toml", "--option", "decks=cards-deck.txt,mage", "--bots", "Greedy")
    assert cli("run", "cards", *options, "--record", tmp_path / "again").code == 0
    monkeypatch.chdir(tmp_path)  # the replay needs neither file
    assert "Ember Imp" in tickboard.Replay.load("again").play().options["decks"][0]["cards"]


def test_a_card_shows_what_is_printed_on_it():
    card = tickboard.cards.load_cards()["argent squire"]
    assert (card.name, card.type, card.keywords) == ("Argent Squire", "minion", ("divine_shield",))


def test_a_malformed_scenario_does_not_stop_the_others(scenario):
    ran = scenario([ZAP | {"steps": [{"do": "cats"}]}, ZAP], "--json")
    assert (ran.code, [row["passed"] for row in ran.rows], "'cats'" in ran.err) == (2, [True], True)
