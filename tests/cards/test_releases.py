"""What was stored before the classic set came, and what is stored now, still opens."""

import pytest
from cards.content.test_cards import table
from cards.engine.test_rules import board, minion
from cards.wild import as_toml
from support import FIXTURES

import tickboard
from tickboard import FormatError
from tickboard.cards import CardsGame, parse_cards


@pytest.mark.parametrize(
    "name",
    ["v1/cards", "v1/cards-own", "v1/cards-position", "v1/cards-namesakes", "cards-classic"],
)
def test_a_stored_replay_holds_hash_for_hash(name):
    verdict = tickboard.Replay.load(FIXTURES / f"{name}.replay").verify()
    assert (verdict.reason, verdict.checked) == (None, ("hashes", "scores"))


def test_an_old_game_goes_on_without_the_built_in_tribes_and_a_new_one_has_them():
    stored = (FIXTURES / "v1" / "cards-namesakes.save").read_bytes()
    old = tickboard.from_bytes(stored)
    assert (old.state_hash(), old.to_bytes()) == (0x93E055718AF52527, stored)
    position = {
        "minions": [{"player": 0, "card": c} for c in ("Young Dragonhawk", "Leeroy Jenkins")]
    }
    new = tickboard.from_bytes(CardsGame(position=position, cards=old.library).to_bytes())
    assert new.restarted(0).view()["players"][0]["board"][0]["attack"] == 3


def test_a_save_in_the_middle_of_a_discover_opens():
    game = tickboard.from_bytes((FIXTURES / "cards-discover.save").read_bytes())
    assert [card["name"] for card in game.view(0)["choice"]["options"]] == ["Wisp", "Hex", "Sap"]


def test_users_cards_keep_their_numbers_and_their_room():
    own = [minion(f"M{n}") for n in range(1947)] + [minion("Leeroy Jenkins")]
    library, built_in = parse_cards(as_toml(*own)), parse_cards()
    assert [library.number(name) for name in ("Shapeshift", "M0", "Leeroy Jenkins")] == [
        99,
        100,
        2047,
    ]
    assert library.number("Hex") == built_in.number("Hex")
    with pytest.raises(FormatError, match="limit of 1,948"):
        parse_cards(as_toml(*own, minion("One more")))


def test_a_classic_card_keeps_a_token_whose_name_a_spell_has_taken():
    frog = {"name": "Frog", "type": "spell", "cost": 0, "do": [{"action": "draw"}]}
    h = table("Hex", "Frog", enemy=["War Golem"], cards=as_toml(frog))
    h.cast("Hex", "p2:0")
    h.cast("Frog")
    assert board(h, "p2") == [("Frog", 0, 1)]
    assert tickboard.from_bytes(h.game.to_bytes()).state_hash() == h.game.state_hash()
