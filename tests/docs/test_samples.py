"""The manual's sample files mean what it says, and it names all of the language of cards."""

import json

import pytest
from docs.pages import blocks
from support import ROOT

from tickboard.beach import Level
from tickboard.cards import GameEvent, Minion, Position, Side, parse_cards, run_scenario
from tickboard.cards.language import effects

DESIGN = "docs/guides/cards-design.md"


@pytest.mark.xdist_group("cards")
def test_the_sample_cards_and_scenario():
    library = parse_cards(*blocks("docs/reference/cards-language.md", "toml"))
    assert library.text("Grave Choir") == library.text("Echo Warden")
    (scenario,) = json.loads(*blocks(DESIGN, "json"))
    assert run_scenario(scenario).passed


def test_every_name_is_documented():
    text = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*/cards*.md"))
    names = [*effects._FORMS, *effects.TRIGGER_KINDS, *effects.KEYWORDS]
    names += [kind.name.lower() for kind in effects.AuraKind]
    names += [name for kind in (Position, Side, Minion) for name in kind.__struct_fields__]
    names += [kind.__name__ for kind in GameEvent.__subclasses__()]
    assert [name for name in names if f"`{name}`" not in text] == []


@pytest.mark.xdist_group("beach")
def test_the_sample_level_loads():
    assert Level.parse(blocks("docs/reference/beach-files.md", "text")[0]).name == "Round the rock"
