"""The manual's sample cards mean what it says, and it names all of the language of cards."""

from docs.pages import blocks
from support import ROOT

from tickboard.cards import GameEvent, Minion, Position, Side, parse_cards
from tickboard.cards.language import effects


def test_the_sample_multiplier():
    library = parse_cards(*blocks("docs/reference/cards-language.md", "toml"))
    assert library.text("Grave Choir") == library.text("Echo Warden")


def test_every_name_is_documented():
    text = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*/cards*.md"))
    names = [*effects._FORMS, *effects.TRIGGER_KINDS, *effects.KEYWORDS]
    names += [kind.name.lower() for kind in effects.AuraKind]
    names += [name for kind in (Position, Side, Minion) for name in kind.__struct_fields__]
    names += [kind.__name__ for kind in GameEvent.__subclasses__()]
    assert [name for name in names if f"`{name}`" not in text] == []
