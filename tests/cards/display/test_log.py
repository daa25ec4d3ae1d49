import re

import pytest
from cards.content.test_cards import table


def test_the_log_names_spell_damage_auras_poisonous_and_lifesteal():
    own = ["Kobold Geomancer", "Sorcerer's Apprentice", "Emperor Cobra", "Vicious Scalehide"]
    h = table("Frostbolt", "Raid Leader", own=own, enemy=["War Golem"], p1={"health": 9})
    h.cast("Frostbolt", "p2:hero")
    h.attack("p1:3", "p2:hero")
    h.attack("p1:2", "p2:0")
    h.play("Raid Leader")
    h.end_turn()
    h.give("p2", "Fireball")
    h.cast("Fireball", "p1:3")
    told = list(map(str, h.log))
    for sentence in (
        "Sorcerer's Apprentice applies: Your spells cost 1 less",
        "Kobold Geomancer applies: Spell Damage +1",
        "p1's hero is healed for 1 by the Lifesteal of p1's Vicious Scalehide",
        "p2's War Golem is marked for destruction, as p1's Emperor Cobra is Poisonous",
        "p1's Kobold Geomancer now has +1/+0 from the aura of p1's Raid Leader",
        "p1's Kobold Geomancer no longer has a bonus from an aura",
    ):
        assert told.count(sentence) == 1, sentence


@pytest.mark.parametrize("card", ["Leper Gnome", "Elven Archer"])
def test_the_log_has_no_words_of_the_engine(card):
    own = ["Brann Bronzebeard", "Knife Juggler", "Drakkari Enchanter", "Imp Master"]
    h = table(card, own=own, p2={"secrets": ["Mirror Entity"]})
    h.play(card, "p2:hero" if card == "Elven Archer" else None)
    h.end_turn()
    assert "p2's Mirror Entity responds to the card that was played" in h.explain()
    assert "responds twice to the end of the turn because of Drakkari Enchanter\n" in h.explain()
    assert not re.search(r"_|\(x\d", h.explain())
