import random
import re

import pytest
from cards.engine.test_rules import do, minion, on, spell
from cards.wild import as_toml, wild_cards
from support import SHARED

from tickboard import FormatError
from tickboard.cards import load_cards, parse_cards

IMP = """# A test
[[card]]
name = "Pebble"
cost = 0
attack = 0
health = 1

[[card]]
name = "Crème Imp"
cost = 1
attack = 2
health = 1
keywords = ["divine_shield"]
[[card.trigger]]
on = "deathrattle"
do = [{ action = "damage", amount = 2, target = "random enemy minion" }]
"""


@pytest.mark.parametrize(
    ("right", "wrong", "place", "hint"),
    [
        ("attack = 2", "atack = 2", "", "'attack'"),
        ("divine_shield", "divine_sheild", ", field 'keywords'", "'divine_shield'"),
        ("card.trigger", "card.triggers", "", "'trigger'"),
        ('"deathrattle"', '"deathratle"', ", trigger 1, field 'on'", "'deathrattle'"),
        ("do =", "does =", ", trigger 1", "'do'"),
        ('"damage"', '"damge"', ", trigger 1, action 1, field 'action'", "'damage'"),
        ("action =", "acton =", ", trigger 1, action 1", "'action'"),
        ("amount", "ammount", ", trigger 1, action 1", "'amount'"),
        ("enemy", "enemey", ", trigger 1, action 1, field 'target'", "'enemy'"),
        ("= 2, t", '= "numbr of minions", t', ", trigger 1, action 1, field 'amount'", "'number'"),
        ("do =", 'if = "cmbo"\ndo =', ", trigger 1, field 'if'", "'combo'"),
        ("cost = 1", 'cost = 1\nclass = "mgae"', ", field 'class'", "'mage'"),
        ("cost = 1", 'cost = 1\ntype = "minon"', ", field 'type'", "'minion'"),
        ("[{", '[{ action = "summon", card = "Peble" }, {',
         ", trigger 1, action 1, field 'card'", "'Pebble'"),
    ],
)  # fmt: skip
def test_a_typo_gets_file_card_field_and_nearest_name(tmp_path, right, wrong, place, hint):
    (path := tmp_path / "mine.toml").write_text(IMP.replace(right, wrong), encoding="utf-8")
    with pytest.raises(FormatError) as caught:
        load_cards(path)
    line = IMP[: IMP.index(right)].count("\n") + 1 + wrong.startswith("cost = 1\n")
    assert str(caught.value).startswith(f"{path}, line {line}: card 'Crème Imp'{place}: unknown ")
    assert f"(did you mean {hint}?)" in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_people_save_and_type_it(tmp_path, encoding):
    typed = IMP.replace("divine_shield", "Divine Shield").replace("random enemy", "A Random  Enemy")
    typed = (
        typed.replace("cost", "Cost").replace("deathrattle", "DeathRattle").replace("\n", "\r\n")
    )
    (path := tmp_path / "mine.toml").write_bytes(typed.encode(encoding))
    assert load_cards(path)["crème imp"] == parse_cards(IMP)["Crème Imp"]


def nested(depth):
    return {"then": [nested(depth - 1)]} if depth else do("draw")


@pytest.mark.parametrize(
    ("card", "message"),
    [
        (spell(do("damage", "enemy minion", amount=1)), "doesn't say which"),
        (spell(do("damage", "chosen", amount=1)), "with a `choose` field"),
        (spell(do("draw"), choose="minion"), "nothing uses the choice"),
        (spell(do("damage", "it", amount=1)), "'it' means nothing here"),
        (spell(do("damage", "all minions")), "field 'amount': it is missing"),
        (spell(do("damage", "all minions", amount=-1)), "can't be negative"),
        (spell(do("damage", "all minions", amount=1.5)), "whole number"),
        (spell(do("damage", "all minions", amount="event amount")), "on damaged or healed"),
        (spell(do("silence", "own hero")), "must select a minion"),
        (spell(do("freeze", "all friendly enemy minions")), "only one side"),
        (spell(do("freeze", "2 minions")), "needs 'random'"),
        (spell(do("freeze", "all frozen")), "say what it selects"),
        (spell(do("freeze", "minions with attack")), "needs a comparison"),
        (spell(do("summon", card="Fireball")), "is a spell"),
        (spell(do("counter")), "only a trigger on cast"),
        (spell(do("buff", "all minions")), "changes nothing"),
        (spell(do("buff", "all minions", trigger=on("battlecry", do("draw")))), "can't be granted"),
        (spell(nested(12)), "nested only 8 deep"),
        (spell(), "at least one action"),
        (spell(do("draw"), name="wisp"), "replaces a minion"),
        (spell(do("draw"), name="a\nb\x1b"), "printable"),
        (spell(do("freeze", "adjacent minions")), "has neighbours"),
        (minion("A", on("death", do("draw"), subject="self")), "use deathrattle"),
        (minion("A", on("deathrattle", do("return_to_hand", "self"))), "has died by then"),
        (minion("A", on("death", do("summon_copy", "it"))), "has died by then"),
        (minion("A", health=0), "from 1 to 9999"),
        (minion("A", attack=True), "whole number"),
        (minion("A", legendary="yes"), "true or false"),
        (minion("A", tribe="enemy"), "one word"),
        (minion("A", *[on("death", do("draw"))] * 9), "the limit is 8"),
        (minion("A", on("death", do("draw"), subject="random minion")), "'random' only works"),
        (minion("A", aura={"effect": "multiplier", "on": "battlecry"}), "'times': it is missing"),
        (spell(do("draw"), option=[{"do": do("draw")}] * 2), "each option has its own"),
        (minion("A", option={"do": do("draw")}), "at least two"),
        (spell(do("draw"), trigger=on("death", do("draw"))), "needs in_hand = true"),
        (spell(do("damage", "all minions in own hand", amount=1)), "something in play"),
        (spell(do("buff", "all minions", cost_change=1)), "has a cost to change"),
        (spell(do("move", "all minions", to="own board")), "use steal"),
        (spell(do("move", "all minions", to="the bin")), "hand, deck or board"),
        (spell(do("discover", card="spell", take=True)), "only from own deck"),
        (spell(do("summon", card="random spell")), "can't take"),
        (spell(do("add_to_hand", card="2 random spells")), "give the action `times`"),
        (spell(do("draw"), **{"if": "50% chance"}), "only in actions and triggers"),
        (spell(do("become", card="Wisp")), "only a minion in play"),
        ({"name": "A", "cost": 1, "do": [do("draw")]}, "field 'type': it is missing"),
        ({"name": "A", "cost": 1, "type": "secret"}, "a Secret needs one"),
    ],
)
def test_a_card_that_makes_no_sense_is_refused(card, message):
    with pytest.raises(FormatError, match=re.escape(message)):
        parse_cards(as_toml(card))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[card]\n", "not valid TOML.*line 1"),
        ("a = " + "[" * 5000, "not valid TOML"),
        ("[[cards]]\n", "did you mean 'card'"),
        ("card = 3", "must be a table"),
        (IMP + IMP, "already has a card"),
        ("#" * (5 * 2**20), "larger than the limit"),
        (as_toml(*(minion(f"M{n}") for n in range(2000))), "past the limit of 1,948"),
        ('[[deck]]\nname = "d"\ncards = ["2x Firebal"]', "deck 'd', field 'cards'.*'Fireball'"),
    ],
    ids=range(8),
)
def test_a_malformed_file_is_refused(text, message):
    with pytest.raises(FormatError, match=message):
        parse_cards(text)


LONG = """[[card]]   # [[card]] = "no"
name = 'A]'
type = "spell"
"cost" = 1
do = [
    { action = "draw" },  # }
    { action = "buff", target = "all minions", keywords = [
        "taunt",
        "rush",
    ] },
]
[[card]]
name = "B"
cost = 1
type = "spell"
[[card.option]]
do.action = "draw"
[[card.option]]
[[card.option.do]]
action = "discover"
card = "spell"
[[deck]]
name = "d"
cards = '''
2x Wisp
2x Fireball
Hex
'''
"""


@pytest.mark.parametrize(
    ("right", "wrong", "line", "message"),
    [
        ('"cost" = 1', '"cost" = 1.5', 4, "whole number"),
        ('"rush"', '"rash"', 9, "did you mean 'rush'"),
        ('"buff"', '"give"', 7, "did you mean 'buff'"),
        ('action = "draw"\n', 'action = "drew"\n', 17, "did you mean 'draw'"),
        ('card = "spell"', 'card = "spel"', 21, "did you mean 'spell'"),
        ('card = "spell"\n', "", 19, "it is missing"),
        ('"discover"', '"disarm"', 20, "unknown action 'disarm'; choose from"),
        ("Fireball", "Firebal", 26, "did you mean 'Fireball'"),
        ("Hex", "Wisp", 27, "3 copies of Wisp"),
        ("Hex", "Hex", 27, "mixes cards"),
        ("Hex", "Sap\nSap\nSap", 26, "mixes cards"),
        ("Hex", "Frostbolt", 24, "it has 5 cards"),
    ],
)
def test_an_error_names_the_line_of_the_slip(right, wrong, line, message):
    with pytest.raises(FormatError, match=message) as caught:
        parse_cards(LONG.replace(right, wrong).replace("\n", "\r\n"))
    assert caught.value.line == line


def test_damaged_files_load_or_get_our_own_error():
    rng, refused = random.Random(1), 0
    for _ in range(150):
        pieces = re.findall(r"\w+|\W", wild_cards(rng, 7))
        words = [n for n, piece in enumerate(pieces) if piece.isalnum()]
        pieces[rng.choice(words)] = rng.choice(
            [pieces[rng.choice(words)], "", "[]", "{}", "-1", "true"]
        )
        try:
            library = parse_cards("".join(pieces))
            assert all(isinstance(library.text(card.name), str) for card in library)
        except FormatError:
            refused += 1
    assert 50 < refused < 150


def test_a_card_replaces_its_namesake_and_keeps_its_number():
    library = parse_cards(as_toml(minion("treant", attack=7)))
    assert (library["Treant"].attack, parse_cards()["Treant"].attack) == (7, 2)
    assert library.number("Treant") == parse_cards().number("Treant")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Wisp", ""),
        ("Baron Rivendare", "Your minions' Deathrattles trigger twice."),
        ("Echo Warden", "Your minions' Deathrattles trigger once more."),
        ("Frostbolt", "Deal 3 damage to a character. Freeze it."),
        ("Defender of Argus", "Battlecry: Give adjacent minions +1/+1 and Taunt."),
        ("Soul of the Forest", 'Give all friendly minions "Deathrattle: Summon a Treant."'),
        ("Counterspell", "Secret: When an enemy spell is cast, counter it."),
        ("Deathlord", "Taunt. Deathrattle: Your opponent summons a random minion from their deck."),
    ],
)
def test_rules_text(name, text):
    assert parse_cards().text(name) == text


def cards_that_freeze(target):
    return parse_cards(as_toml(spell(do("freeze", target))))


@pytest.mark.parametrize(
    ("negated", "plain"),
    [
        ("minions without attack >= 5", "minions with attack < 5"),
        ("minions not with health > 2", "minions with health <= 2"),
        ("not cost < 3 taunt minions", "taunt minions with cost >= 3"),
        ("minions with cost < 7 and without a cost <= 2", "minions with cost > 2 and cost < 7"),
    ],
)
def test_a_comparison_can_be_negated(negated, plain):
    assert cards_that_freeze(negated).text("Spell") == cards_that_freeze(plain).text("Spell")


@pytest.mark.parametrize(
    "target",
    [
        "all not 2-cost minions",
        "all non-2-cost minions",
        "all not 2-cost taunt minions",
        "minions without cost = 2",
    ],
)
def test_leaving_out_one_value_is_refused_with_the_way_round(target):
    with pytest.raises(FormatError, match="just one cost: write 'with cost < 2' or"):
        cards_that_freeze(target)


def test_rules_text_tells_every_part_of_a_phrase():
    target = "2 random damaged non-frozen enemy minions with taunt and attack > 2"
    card = spell(
        do("damage", target, amount="2 * hand size of enemy hero + 1", **{"if": "not combo"})
    )
    assert parse_cards(as_toml(card)).text("Spell") == (
        "If you played no other card this turn, deal damage equal to 2 times the hand size of the "
        "enemy hero plus 1 to 2 random damaged non-frozen enemy minions with Taunt and 3 or more "
        "Attack."
    )


@pytest.mark.corpus
def test_the_built_in_cards_are_those_of_the_rules_table():
    spec = (SHARED / "cards" / "spec.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| ([^|*]+)(\*?) \| (\w*) ?\| (\d+) \| (\S+) \|", spec, re.MULTILINE)
    library = parse_cards()
    assert len(rows) == sum(c.collectible or c.name == "The Coin" for c in list(library)[:99])
    for name, star, hero_class, cost, stats in rows:
        card = library[name]
        shown = f"{card.attack}/{card.health}" if card.health else card.type
        assert (card.legendary, card.cost, shown) == (bool(star), int(cost), stats)
        assert card.hero_class == (hero_class or "neutral")
