import re
from collections import Counter
from urllib.parse import quote

import pytest

from tickboard import FormatError
from tickboard.cards import parse_cards
from tickboard.cards.decks import _ListReader
from tickboard.cards.language.deckcodes import encode

LIBRARY = parse_cards()
WARRIOR = Counter(LIBRARY.deck("warrior").cards)


def listed(form="{n}x {name}"):
    return "\n".join(form.format(n=n, name=name) for name, n in WARRIOR.items())


def test_the_built_in_decks():
    assert LIBRARY.decks[:3] == ["mage", "warrior", "warlock"]
    assert sorted(LIBRARY.deck(name).hero_class for name in LIBRARY.decks) == sorted(
        LIBRARY.classes
    )


@pytest.mark.parametrize(
    "text",
    [
        *map(
            listed, ["{n} {name}", "{n} x {name}", "{n}X{name}", "{n}\u00d7 {name}", "x{n} {name}"]
        ),
        *map(listed, ["{name} x{n}", "{name} ({n})", "{name}: {n}", "{name},{n}", "{n}\t{name}"]),
        *map(
            listed, ['"{n}";"{name}";', "- {n}x {name}", "  {n}x  {name}  # good\n", "{n}x {name}*"]
        ),
        *map(listed, ["{name}x{n}", "{name}*{n}", "{name} = {n}", "{name}({n})"]),
        "Grim Patrons\n" + listed().replace("Execute", "Executes"),
        *map(listed, ["{n} copies of {name}", "{name} ({n} copies)", "{n}x {name}#good"]),
        *map(listed, ["7. {n}x {name}", "7) {name} x{n}", "-{n}x {name}", "+ {n} {name}."]),
        *map(listed, ["{n}x {name} (4)", "{n}x {name} (4 mana)", "{n}x [4] {name}"]),
        *map(listed, ["{n},{name},rare", "{name}\t{n}\trare"]),
        "Class,Name,Cost,Count\n" + listed("Warrior,{name},1,{n}"),
        "| Qty | Card | Cost |\n|---|---|---|\n" + listed("| {n} | {name} | 2 |"),
        *(
            listed().replace("\n", f"\n{line}\n", 1)
            for line in ["Removal:", "2-drops", "1 mana", "Warrior Spells", "Dust: 1200", "# Wisp"]
        ),
        *(f"{top}\n{listed()}" for top in ["Hero: Garrosh", "Class - Warrior (control)"]),
        "cards " * 150 + "galore\n" + listed(),
        "Charge\n" + listed(),
        "Name,Count,Keywords\n" + listed("{name},{n},Charge"),
        listed().upper(),
        listed().replace("'", "\u2019"),
        listed().replace("'", ""),
        listed().replace("\n", "\r\n"),
        listed().replace("\n", "\r"),
        listed().replace("\n", ", "),
        "\n".join(WARRIOR.elements()),
        "My Patron deck, version 2\nMade in May 2026\n\n" + listed(),
        "Patron 2\n========\nWarrior:\nMinions (20)\n" + listed() + "\nSpells:\nTotal: 30 cards\n",
        "Count,Card\n" + listed("{n},{name}"),
        "### Patron\n# Class: Warrior\n# Format: Wild\n#\n"
        + listed("# {n}x (3) {name}")
        + "\n#\nAAECAQcCqgbOrgIOS5EDoQb/BwAAECAQcCqg==\n#\n# To use this deck, copy it",
    ],
    ids=lambda text: repr(text[:24]),
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_list_as_people_type_it(tmp_path, text, encoding):
    (path := tmp_path / "patron.txt").write_bytes(text.encode(encoding))
    deck = LIBRARY.read_deck(path)
    assert (deck.name, deck.hero_class, Counter(deck.cards)) == ("patron", "warrior", WARRIOR)


NEUTRAL = "\n".join(f"2x {card.name}" for card in list(LIBRARY)[:14]) + "\n2x Leper Gnome"


def test_a_neutral_deck_needs_its_class():
    assert LIBRARY.deck(f"class: Rogue\n{NEUTRAL}").hero_class == "rogue"
    assert LIBRARY.deck(f"Budget Druid\n{NEUTRAL}").hero_class == "druid"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (NEUTRAL, "Class: mage"),
        (listed().replace("Execute", "Exicute"), r"line \d+: unknown card 'Exicute'.*'Execute'"),
        (listed().replace("Acolyte", "Akolyte"), "line 1: unknown card.*'Acolyte of Pain'"),
        ("\n".join(WARRIOR.elements()).replace("Aco", "Ako", 1), "for a title.*'Acolyte of Pain'"),
        (listed().replace("2x Execute", "1x Execute"), "29 cards"),
        (listed().replace("Execute", "Wolfrider"), "line 16: it has 4 copies of Wolfrider"),
        (listed().replace("Brann Bronzebeard", "Baron Geddon"), "Baron Geddon, and the limit is 1"),
        (listed().replace("Execute", "Fireball"), "mage and warrior"),
        ("Class: mage\n" + listed(), "warrior card, in a mage deck"),
        (listed().replace("Execute", "The Coin"), "can't be put in a deck"),
        ("99999999999x Wisp\n", "too many"),
        ("Wisp\n" * 1000, "far more"),
        ("\n\n", "no cards"),
        (listed("{name},3,{n}"), "line 1: it has several numbers"),
        (listed() + "\nLoatheb", "line 17: unknown card 'Loatheb'"),
        (listed("{n}x {name} (3)").replace("Execute", "Exicute"), "unknown card 'Exicute'"),
        ("Class: Warior\n" + listed(), "did you mean 'warrior'"),
    ],
    ids=range(17),
)
def test_a_faulty_list_gets_its_cause(text, message):
    with pytest.raises(FormatError, match=message):
        LIBRARY.deck(text)


@pytest.mark.parametrize("form", ["2x {}", "{} x2", "{},2", "# 2x (3) {}", "- 2 {}", "{0}\n{0}"])
def test_every_name_is_read_in_every_form(form):
    for card in LIBRARY:
        for name in {card.name, re.sub("[:.!]", "", card.name)} if card.collectible else ():
            reader = _ListReader(LIBRARY._cards, LIBRARY.classes)
            for line in form.format(name).splitlines():
                reader.read(line)
            assert [found.name for found in reader.cards] == [card.name] * 2


# The package hearthstone 9.22 wrote this for the built-in hunter deck, played by Alleria.
CODE = "AAECAYoWAq8E+AgOqAK1A4cEyQTeBO0G2QfrB5cI2wntCYEK2Qr+DAAA"


@pytest.mark.parametrize(
    "text",
    [
        CODE,
        f"  {CODE.rstrip('=')}\r\n",
        f"### Beasts\n# Class: Hunter\n#\n{CODE}\n# To use this deck, copy it",
        f"Tracking\n{CODE}",
        f"https://example.com/decks?code={quote(CODE, safe='')}&page=1",
    ],
)
def test_a_deck_code_as_people_share_it(text):
    deck = LIBRARY.deck(text)
    assert (deck.hero_class, deck.cards) == ("hunter", LIBRARY.deck("hunter").cards)


@pytest.mark.parametrize("name", LIBRARY.decks)
def test_a_deck_is_written_as_a_code_and_a_list_that_read_back(name, cli):
    code = cli("cards", "deck", name, "--code").out.strip()
    assert LIBRARY.deck(code) == LIBRARY.deck(cli("cards", "deck", code).out) == LIBRARY.deck(name)
    assert cli("cards", "check", code).code == 0


def test_a_code_is_written_as_the_game_writes_it():
    assert LIBRARY.deck_code("hunter") == "AAEBAR8CrwT4CA6oArUDhwTJBN4E7QbZB+sHlwjbCe0JgQrZCv4MAA=="


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (CODE[:30], "cut short"),
        (encode(31, {69550: 2}), "no card has the dbf_id 69550"),
        (encode(31, {179: 2}), "it has 2 cards"),
        (encode(637, {LIBRARY["Tracking"].dbf_id: 1}), "hunter card, in a mage deck"),
    ],
)
def test_a_faulty_code_gets_its_cause(code, message):
    with pytest.raises(FormatError, match=message):
        LIBRARY.deck(code)
