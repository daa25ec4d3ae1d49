"""The examples on the pages about cards run, and the pages name all of the language."""

import json
import shlex
import shutil

import pytest
from support import EXAMPLES, ROOT
from test_docs import blocks

from tickboard.cards import GameEvent, Minion, Position, Side, parse_cards, run_scenario
from tickboard.cards.language import effects

DESIGN = "docs/guides/cards-design.md"


@pytest.mark.parametrize(
    "code", blocks("docs/guides/cards.md", "python"), ids=lambda code: code[:30]
)
def test_the_python_examples_run(code):
    exec(code, {})


def test_the_way_from_a_card_to_its_report(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(EXAMPLES / "cards", tmp_path / "cards"))
    assert blocks(DESIGN, "toml")[0] in (EXAMPLES / "cards" / "ember.toml").read_text()
    printed = ""
    for line in "".join(blocks(DESIGN, "sh")).splitlines():
        done = cli(*shlex.split(line)[1:])
        assert done.code == 0, done.err
        printed += done.out
    assert blocks(DESIGN, "text")[0] in printed
    assert "Deathrattle: Deal 2 damage to a random enemy character." in printed
    assert printed.split("Cards of ember\n")[1].splitlines()[1].startswith("Funeral Pyre")


def test_the_other_cards_and_the_scenario():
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
