"""The classic set against the card list, and against the simulator fireplace."""

import csv
from fnmatch import fnmatch

import pytest
from support import SHARED

from tickboard.cards import parse_cards, read_scenarios, run_scenario

pytestmark = pytest.mark.corpus

DATA = SHARED / "cards" / "data"
FIREPLACE_ERRS = {
    "ancient_mage-*-turns": "it gives the neighbours no Spell Damage",
    "power_infusion-*": "it gives +2/+2, where the card says +2/+6",
    "commanding_shout-*": "it draws no card",
    "mind_control-full-alone": "it heals the minion, which should move as it is",
    "ancestral_spirit-duel-wiped": "it resummons an enemy minion for the caster, not for its owner",
}


def test_every_card_is_as_listed():
    library = parse_cards()
    with (DATA / "classic.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 408
    for row in rows:
        card = library[row["name"]]
        numbers = [int(row[key] or 0) for key in ("cost", "attack", "health", "dbf_id")]
        assert [card.cost, card.attack, card.health, card.dbf_id] == numbers
        assert (card.name, card.hero_class, card.collectible) == (row["name"], row["class"], True)
        assert (card.type.replace("secret", "spell"), card.tribe) == (
            row["type"],
            row["tribe"] or None,
        )
        assert card.legendary == (row["rarity"] == "legendary")
        assert (card.type == "secret") == row["text"].startswith("Secret:")
        assert bool(library.text(card.name)) == bool(row["text"]) or card.name == "Nozdormu"


def test_fireplaces_scenarios_pass_but_for_those_where_it_errs():
    scenarios = read_scenarios(DATA / "classic-scenarios.json")
    failed = {s["id"] for s in scenarios if not run_scenario(s).passed}
    excused = {s["id"] for s in scenarios if any(fnmatch(s["id"], e) for e in FIREPLACE_ERRS)}
    assert (len(scenarios), len(excused), failed) == (2216, 16, excused)
