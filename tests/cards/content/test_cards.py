"""Classic cards in positions that fireplace's scenarios don't reach. These are model-labelled."""

from collections import Counter

import pytest
from cards.engine.test_rules import board, logged

import tickboard
from tickboard import IllegalAction
from tickboard.cards import CardsGame, Deck, Harness, Minion, Position, Side, events, parse_cards

pytestmark = pytest.mark.bounds

LIBRARY = parse_cards()


def table(*hand, own=(), enemy=(), p1=(), p2=(), seed=0, cards=None):
    minions = [
        Minion(seat, card) if isinstance(card, str) else Minion(seat, card[0], card[1])
        for seat, side in enumerate([own, enemy])
        for card in side
    ]
    first, second = ({"deck": ["Wisp"] * 5} | dict(side) for side in (p1, p2))
    position = Position(Side(hand=[*hand], **first), Side(**second), minions)
    return Harness(position, seed=seed, cards=cards)


def side(harness, seat=0):
    return harness.game.view(seat)["players"][seat]


def hand(harness, seat=0, key="name"):
    return [card[key] for card in side(harness, seat)["hand"]]


def health(harness, seat):
    return side(harness, seat)["hero"]["health"]


def use(harness, card, target=None):
    is_spell = harness.game.library[card].type in ("spell", "secret")
    (harness.cast if is_spell else harness.play)(card, target)


def played(card, target=None, seeds=60, **position):
    for seed in range(seeds):
        use(harness := table(card, seed=seed, **position), card, target)
        yield harness


def test_ice_block_stops_only_fatal_damage_and_only_for_the_turn():
    h = table("Fireball", "Fireball", "Moonfire", p2={"health": 7, "secrets": ["Ice Block"]})
    h.cast("Fireball", "p2:hero")
    assert side(h, 1)["secret_count"] == 1
    h.cast("Fireball", "p2:hero")
    assert (health(h, 1), side(h, 1)["secret_count"], len(logged(h, events.Prevented))) == (1, 0, 1)
    with pytest.raises(IllegalAction, match="not a legal target"):
        h.cast("Moonfire", "p2:hero")
    h.end_turn()
    h.end_turn()
    h.cast("Moonfire", "p2:hero")
    assert h.state() == {"result": "p1"}


def test_spellbender_takes_the_spell_and_the_bow_gains_from_it():
    p2 = {"secrets": ["Spellbender"], "weapon": "Eaglehorn Bow"}
    h = table("Moonfire", "Blessing of Kings", own=["Wisp"], p2=p2)
    h.cast("Moonfire", "p2:hero")
    h.cast("Blessing of Kings", "p1:0")
    assert (board(h, "p1"), board(h, "p2")) == ([("Wisp", 1, 1)], [("Spellbender", 5, 7)])
    assert h.state()["p2"]["weapon"] == [3, 3]


def test_misdirection_picks_a_third_character():
    struck = set()
    for seed in range(30):
        h = table(
            own=["War Golem"], enemy=["Oasis Snapjaw"], p2={"secrets": ["Misdirection"]}, seed=seed
        )
        h.attack("p1:0", "p2:hero")
        struck.add(str(logged(h, events.Damaged)[0].target))
    assert struck == {"p1's hero", "p2's Oasis Snapjaw"}


def test_redemption_brings_a_fresh_minion_back_with_one_health():
    h = table(
        "Assassinate", enemy=["Sunwalker", "Stormwind Champion"], p2={"secrets": ["Redemption"]}
    )
    h.cast("Assassinate", "p2:0")
    back = side(h, 1)["board"][1]
    assert (back["name"], back["health"], back["max_health"]) == ("Sunwalker", 1, 6)
    assert back["keywords"] == ["taunt", "divine_shield"]


def test_a_discount_for_the_next_card_is_used_up_or_expires():
    h = table("Preparation", "Kirin Tor Mage", "Wisp", "Fireball", "Fireball", "Ice Block")
    h.cast("Preparation")
    h.play("Wisp")
    assert hand(h, key="cost") == [3, 2, 2, 1]
    h.cast("Fireball", "p2:hero")
    h.play("Kirin Tor Mage")
    assert hand(h, key="cost") == [4, 0]
    h.end_turn()
    assert hand(h, key="cost") == [4, 3]


def test_costs_follow_the_board_the_hand_and_the_turn():
    cards = (
        "Wisp",
        "Sea Giant",
        "Mountain Giant",
        "Molten Giant",
        "Dread Corsair",
        "River Crocolisk",
    )
    own, p1 = ["Pint-Sized Summoner"], {"health": 18, "weapon": "Fiery War Axe"}
    h = table(*cards, own=own, enemy=["Wisp"], p1=p1)
    assert hand(h, key="cost") == [0, 7, 6, 7, 0, 1]
    h.play("Wisp")
    assert hand(h, key="cost") == [7, 8, 8, 1, 2]
    assert hand(
        table("Wisp", "River Crocolisk", "War Golem", own=["Summoning Portal"]), key="cost"
    ) == [0, 1, 5]


def test_what_lasts_until_the_next_turn():
    own, p2 = ["Wisp", "Jungle Panther"], {"hand": ["Pyroblast"]}
    h = table(
        "Conceal", "Scarlet Subjugator", "Millhouse Manastorm", own=own, enemy=["War Golem"], p2=p2
    )
    h.cast("Conceal")
    h.play("Scarlet Subjugator", "p2:0")
    h.play("Millhouse Manastorm")
    for expected in (["stealth"], 5, 0), ([], 7, 10):
        h.end_turn()
        wisp, panther, *_ = side(h)["board"]
        assert (wisp["keywords"], h.stats("p2:0")[0], hand(h, 1, "cost")[0]) == expected
        assert panther["keywords"] == ["stealth"]


def test_a_borrowed_minion_attacks_and_goes_back():
    h = table("Shadow Madness", "Shadow Madness", "Silence", enemy=["River Crocolisk", "Wisp"])
    h.cast("Shadow Madness", "p2:0")
    h.attack("p1:0", "p2:hero")
    h.cast("Shadow Madness", "p2:0")
    h.cast("Silence", "p1:1")
    assert board(h, "p2") == [("Wisp", 1, 1)]
    h.end_turn()
    h.attack("p2:1", "p1:hero")
    assert (board(h, "p1"), health(h, 0), health(h, 1)) == ([], 28, 28)


def test_a_buff_can_work_for_its_caster():
    h = table("Blessing of Wisdom", "Corruption", enemy=["Wisp"])
    h.cast("Blessing of Wisdom", "p2:0")
    h.cast("Corruption", "p2:0")
    h.end_turn()
    h.attack("p2:0", "p1:hero")
    assert (hand(h), hand(h, 1)) == (["Wisp"], ["Wisp"])
    h.end_turn()
    assert board(h, "p2") == []


def test_velen_doubles_after_spell_damage():
    own = ["Prophet Velen", "Kobold Geomancer"]
    h = table("Mind Blast", "Radiance", own=own, p1={"hero_class": "priest", "health": 1})
    h.cast("Mind Blast")
    h.cast("Radiance")
    h.power("p1:hero")
    assert (health(h, 0), health(h, 1)) == (15, 18)


@pytest.mark.parametrize(
    ("cards", "target", "own", "expected"),
    [
        (
            ["Crazed Alchemist"],
            "p1:0",
            [("Oasis Snapjaw", 2)],
            [("Oasis Snapjaw", 5, 2), ("Crazed Alchemist", 2, 2)],
        ),
        (["Crazed Alchemist"], "p1:0", ["Doomsayer"], [("Crazed Alchemist", 2, 2)]),
        (
            ["Blessing of Might", "Divine Spirit"],
            "p1:0",
            [("Lightspawn", 1)],
            [("Lightspawn", 8, 8)],
        ),
        (["Faceless Manipulator"], "p1:0", [("Raging Worgen", 1)], [("Raging Worgen", 4, 2)] * 2),
        (
            ["Commanding Shout", "Hellfire"],
            None,
            ["Wisp", "War Golem"],
            [("Wisp", 1, 1), ("War Golem", 7, 4)],
        ),
        (
            ["Wisp", "Innervate", "Edwin VanCleef"],
            None,
            [],
            [("Wisp", 1, 1), ("Edwin VanCleef", 6, 6)],
        ),
        (
            ["Whirlwind", "High Inquisitor Whitemane"],
            None,
            ["Wisp"],
            [("High Inquisitor Whitemane", 6, 8), ("Wisp", 1, 1)],
        ),
        (
            ["Dust Devil", "Stormforged Axe", "Innervate"],
            None,
            ["Unbound Elemental", "Questing Adventurer"],
            [("Unbound Elemental", 4, 6), ("Questing Adventurer", 5, 5), ("Dust Devil", 3, 1)],
        ),
        (
            ["Fiery War Axe", "Innervate"],
            None,
            ["Xavius"],
            [("Xavius", 7, 5), *[("Xavian Satyr", 2, 1)] * 2],
        ),
        (["Ysera Awakens"], None, ["Ysera", "War Golem"], [("Ysera", 4, 12), ("War Golem", 7, 2)]),
    ],
)
def test_what_cards_leave_on_the_board(cards, target, own, expected):
    h = table(*cards, own=own)
    for card in cards:
        use(h, card, target)
    assert board(h, "p1") == expected


def test_glitter_moth_doubles_each_minions_own_health():
    h = table("Glitter Moth", own=["Wisp", ("War Golem", 2)], p1={"deck": ["Voidwalker"]})
    h.play("Glitter Moth")
    assert [minion[2] for minion in board(h, "p1")] == [2, 10, 4]


def test_betrayal_is_the_minions_damage():
    h = table("Betrayal", own=["Malygos"], enemy=["War Golem", "Emperor Cobra", "Argent Squire"])
    h.cast("Betrayal", "p2:1")
    assert board(h, "p2") == [("Emperor Cobra", 2, 3), ("Argent Squire", 1, 1)]


def test_alarm_o_bot_changes_places_with_a_minion_in_hand():
    h = table("Fireball", "Deathwing", own=["Wisp", "Alarm-o-Bot", "Wisp"])
    h.end_turn()
    h.end_turn()
    assert (board(h, "p1")[1], hand(h)) == (
        ("Deathwing", 12, 12),
        ["Fireball", "Alarm-o-Bot", "Wisp"],
    )


def test_weapons_are_buffed_and_spent():
    h = table(
        "Deadly Poison",
        "Upgrade!",
        "Blade Flurry",
        enemy=["War Golem"],
        p1={"weapon": "Wicked Knife"},
    )
    h.cast("Deadly Poison")
    h.cast("Upgrade!")
    assert h.state()["p1"]["weapon"] == [4, 3]
    h.cast("Blade Flurry")
    assert (h.state()["p1"]["weapon"], board(h, "p2")) == (None, [("War Golem", 7, 3)])


def test_crystals():
    h = table("Wild Growth", "Felguard", "Arcane Golem", "Nourish", p1={"mana": 9}, p2={"mana": 3})
    h.cast("Wild Growth")
    assert (side(h)["crystals"], side(h)["mana"]) == (10, 6)
    h.play("Felguard")
    h.play("Arcane Golem")
    assert [side(h, seat)[key] for seat in (0, 1) for key in ("crystals", "mana")] == [9, 0, 4, 3]
    h = table("Nourish", p1={"mana": 6})
    h.cast("Nourish", choice=1)
    assert (side(h)["crystals"], side(h)["mana"]) == (8, 2)


def test_heroes_and_powers_are_replaced():
    h = table("Shadowform", "Shadowform", "Lord Jaraxxus", p1={"armor": 4})
    for _ in range(2):
        h.cast("Shadowform")
        h.power("p2:hero")
    h.end_turn()
    h.end_turn()
    h.play("Lord Jaraxxus")
    own = side(h)
    assert (health(h, 1), own["armor"], own["hero"]["max_health"]) == (25, 0, 15)
    assert (own["class"], own["hero"]["name"], own["power"]["name"]) == (
        "mage",
        "Lord Jaraxxus",
        "INFERNO!",
    )


@pytest.mark.parametrize("hero_class", LIBRARY.classes)
@pytest.mark.parametrize("legend", ["Baku the Mooneater", "Genn Greymane"])
def test_the_start_of_the_game_reads_the_whole_deck(hero_class, legend):
    def power(*others):
        plain = (
            c for c in LIBRARY if c.collectible and c.hero_class == "neutral" and not c.legendary
        )
        alike = [card.name for card in plain if card.cost % 2 == LIBRARY[legend].cost % 2]
        game = CardsGame(5, [Deck("d", hero_class, (legend, *others, *alike)[:30]), "mage"])
        tickboard.run(game, ticks=2)
        seen = game.view(0)["players"][0]["power"]
        return seen["name"] != LIBRARY.hero_power(hero_class).name, seen["cost"]

    assert power() == ((True, 2) if legend.startswith("Baku") else (False, 1))
    assert power("Gruul", "Ysera") == (False, 2)


def test_the_shaman_gets_each_totem_once():
    h = table(p1={"hero_class": "shaman"})
    for _ in range(4):
        h.power()
        h.end_turn()
        h.end_turn()
    assert len({name for name, *_ in board(h, "p1")}) == 4
    with pytest.raises(IllegalAction):
        h.power()


@pytest.mark.parametrize(
    ("card", "fits"),
    [
        ("Tome of Intellect", lambda c: c.hero_class == "mage" and c.type in ("spell", "secret")),
        ("Brightwing", lambda c: c.legendary and c.type == "minion"),
        ("Call of the Void", lambda c: c.tribe == "demon"),
        ("Pilfer", lambda c: c.hero_class not in ("rogue", "neutral", "test")),
    ],
)
def test_a_pool_gives_many_cards_and_only_those_that_fit(card, fits):
    got = {LIBRARY[hand(h)[0]] for h in played(card, p1={"hero_class": "rogue"})}
    assert len(got) > 8
    assert all(fits(card) and card.collectible for card in got)


@pytest.mark.parametrize(
    ("card", "names"),
    [
        ("Animal Companion", {"Huffer", "Leokk", "Misha"}),
        ("Gelbin Mekkatorque", {"Emboldener 3000", "Homing Chicken", "Poultryizer", "Repair Bot"}),
    ],
)
def test_a_list_gives_each_of_its_cards_about_as_often(card, names):
    counts = Counter(board(h, "p1")[-1][0] for h in played(card, seeds=240))
    assert counts == pytest.approx(dict.fromkeys(names, 240 / len(names)), rel=0.35)


def test_random_amounts_are_rolled_for_each_target():
    left = {
        tuple(m[2] for m in board(h, "p2"))
        for h in played("Lightning Storm", enemy=["War Golem"] * 2)
    }
    assert left == {(4, 4), (4, 5), (5, 4), (5, 5)}
    assert {len(board(h, "p1")) for h in played("I Am Murloc")} == {3, 4, 5}


def test_other_cards_of_chance():
    two = {"own": ["Wisp"], "enemy": ["War Golem"]}
    assert {(*board(h, "p1"), *board(h, "p2")) for h in played("Brawl", **two)} == {
        (("Wisp", 1, 1),),
        (("War Golem", 7, 7),),
    }
    assert {board(h, "p2")[0][0] for h in played("Tinkmaster Overspark", enemy=["Wisp"])} == {
        "Devilsaur",
        "Squirrel",
    }
    for h in played("Avenging Wrath", enemy=["Malygos"], seeds=10):
        assert health(h, 1) + h.stats("p2:0")[1] == 42 - 8
    for h in played("Barrens Stablehand", seeds=10):
        assert LIBRARY[board(h, "p1")[1][0]].tribe == "beast"
    deck = ["Wisp", "Fireball", "Hex"]
    stolen = {tuple(hand(h)) for h in played("Thoughtsteal", p2={"deck": deck})}
    assert stolen == {("Wisp", "Fireball"), ("Wisp", "Hex"), ("Fireball", "Hex")}
    draws = Counter()
    for h in played("Nat Pagle", seeds=100):
        h.end_turn()
        h.end_turn()
        draws[len(hand(h))] += 1
    assert draws == pytest.approx({1: 50, 2: 50}, abs=15)
