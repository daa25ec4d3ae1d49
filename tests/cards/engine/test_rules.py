"""Rules that the scenarios and the oracle can't reach, as they need cards of their own."""

import re

import pytest
from cards.wild import as_toml
from support import ROOT

from tickboard import IllegalAction, InvalidArgument
from tickboard.cards import Harness, Held, Minion, Position, Side, Weapon, events, parse_cards

pytestmark = pytest.mark.bounds


def minion(name, *triggers, attack=1, health=5, **more):
    return {
        "name": name,
        "cost": 0,
        "attack": attack,
        "health": health,
        "trigger": [*triggers],
    } | more


def spell(*actions, name="Spell", **more):
    return {"name": name, "type": "spell", "cost": 0, "do": [*actions]} | more


def do(action, target=None, **fields):
    return {"action": action, **({"target": target} if target else {}), **fields}


def on(event, *actions, **fields):
    return {"on": event, "do": [*actions], **fields}


def table(*cards, own=(), enemy=(), hand=(), p1=None, p2=None):
    minions = [Minion(seat, name) for seat, names in enumerate([own, enemy]) for name in names]
    first = Side(hand=[*hand, *(card["name"] for card in cards)][:10], **p1 or {})
    return Harness(Position(first, Side(**p2 or {}), minions), cards=as_toml(*cards))


def board(harness, player):
    return [tuple(entry) for entry in harness.state()[player]["board"]]


def logged(harness, kind):
    return [event for event in harness.log if isinstance(event, kind)]


def test_the_engine_names_no_card():
    package = ROOT / "src" / "tickboard" / "cards"
    words = {"Charge", "Windfury", "Silence", "Heal", "Preparation"}  # the rules' own, too
    cards = (card.name for card in parse_cards() if card.name not in words)
    names = "|".join(re.escape(name).replace(r"\ ", "[ _]") for name in cards)
    sources = list(package.rglob("*.py"))
    assert len(sources) > 30
    for source in sources:
        # Outside the engine, "defender" is an ordinary word.
        flags = re.IGNORECASE if source.parent.name == "engine" else 0
        assert not re.search(rf"\b({names})\b", source.read_text(encoding="utf-8"), flags), source


def test_summoning_updates_auras_and_playing_does_not():
    watcher = minion("Watcher", on("played", do("armor", amount="attack of self")))
    harness = table(watcher, own=["Watcher"], hand=["Stormwind Champion"])
    harness.play("Stormwind Champion")
    assert (harness.state()["p1"]["armor"], harness.stats("p1:0")) == (1, (2, 6))

    watcher = minion("Watcher", on("after_summon", do("armor", amount="attack of self")))
    harness = table(watcher, own=["Watcher"])
    harness.summon("p1", "Stormwind Champion")
    assert harness.state()["p1"]["armor"] == 2


def test_a_play_is_logged_as_one_summoned_event():
    harness = Harness()
    harness.give("p1", "Murloc Tidehunter")
    hunter = harness.play("murloc tidehunter")
    assert [type(event).__name__ for event in harness.log] == ["Summoned", "Triggered", "Summoned"]
    assert harness.log[0] == events.Summoned(hunter, None, True, phase="play")
    assert (harness.log[2].by, harness.log[2].from_hand, harness.log[2].depth) == (hunter, False, 1)


def test_the_log_says_which_auras_multiplied_a_trigger():
    harness = table(
        own=["Baron Rivendare", "Echo Warden", "Wisp"], hand=["Soul of the Forest", "Moonfire"]
    )
    assert [harness.activations("deathrattle", player) for player in (0, 1)] == [3, 1]
    assert harness.activations("weapon_deathrattle", "p1") == 1
    harness.cast("Soul of the Forest")
    harness.cast("Moonfire", "p1:2")
    assert str(*logged(harness, events.Triggered)) == (
        "p1's Wisp: deathrattle trigger (from Soul of the Forest) fires 3 times "
        "because of Baron Rivendare and Echo Warden"
    )
    assert [event.number for event in logged(harness, events.Activated)] == [1, 2, 3]


def test_the_largest_max_multiplier_counts():
    thrice = minion("Thrice", aura={"effect": "multiplier", "on": "deathrattle", "times": 3})
    harness = table(thrice, own=["Baron Rivendare", "Thrice", "Echo Warden"])
    assert harness.activations("deathrattle", "p1") == 4


def test_a_handle_follows_its_minion():
    harness = table(hand=["Moonfire", "Moonfire"])
    wisp, yeti = harness.summon(1, "Wisp"), harness.summon(1, "Chillwind Yeti")
    harness.cast("Moonfire", wisp)
    with pytest.raises(IllegalAction, match="not on the board"):
        harness.cast("Moonfire", wisp)
    harness.cast("Moonfire", yeti)
    assert (harness.board("p2"), harness.stats(yeti)) == ([yeti], (4, 4))


def test_a_combo_is_no_battlecry_and_only_then_takes_a_target():
    agent = minion("Agent", on("combo", do("damage", "chosen", amount=2)), choose="character")
    harness = table(agent, own=["Brann Bronzebeard"], hand=["Agent"])
    with pytest.raises(IllegalAction, match="takes no target"):
        harness.play("Agent", "p2:hero")
    harness.play("Agent")
    harness.play("Agent", "p2:hero")
    assert harness.state()["p2"]["health"] == 28


def test_a_battlecry_without_a_target_does_nothing_at_all():
    cry = on("battlecry", do("armor", amount=3), do("freeze", "chosen"))
    harness = table(minion("Chill", cry, choose="minion"))
    harness.play("Chill")
    assert harness.state()["p1"]["armor"] == 0


def test_a_trigger_silenced_in_the_queue_is_skipped_even_if_granted():
    husher = minion("Husher", on("turn_end", do("silence", "all other minions")))
    gift = spell(do("buff", "all minions", trigger=on("turn_end", do("armor", amount=1))))
    harness = table(husher, gift, own=["Husher", "Baron Geddon"])
    harness.cast("Spell")
    harness.end_turn()
    assert (harness.state()["p1"]["armor"], harness.state()["p1"]["health"]) == (1, 30)


def test_a_granted_trigger_has_its_enchantments_place_in_order_of_play():
    harness = table(own=["Leper Gnome"], hand=["Soul of the Forest", "Loot Hoarder", "Feign Death"])
    harness.cast("Soul of the Forest")
    harness.play("Loot Hoarder")
    harness.cast("Feign Death")
    fired = [event.granted_by or event.source.name for event in logged(harness, events.Triggered)]
    assert fired == ["Leper Gnome", "Soul of the Forest", "Loot Hoarder"]


def test_newcomers_and_turncoats_do_not_answer_after_cast():
    swap = spell(do("steal", "all enemy minions"), do("summon", card="Wild Pyromancer"))
    harness = table(swap, enemy=["Wild Pyromancer"])
    harness.cast("Spell")
    assert board(harness, "p1") == [("Wild Pyromancer", 3, 2)] * 2


def test_enchantments_apply_oldest_first_and_this_turn_ones_drop_out():
    fix = spell(do("set", "all minions", attack=1), name="Fix")
    lull = spell(do("set", "all minions", attack=0, health=9, this_turn=True), name="Lull")
    harness = table(
        fix, lull, own=["Chillwind Yeti"], hand=["Abusive Sergeant", "Blessing of Kings"]
    )
    harness.play("Abusive Sergeant", "p1:0")
    harness.cast("Fix")
    harness.cast("Lull")
    harness.cast("Blessing of Kings", "p1:0")
    assert harness.stats("p1:0") == (4, 13)
    harness.end_turn()
    assert harness.stats("p1:0") == (5, 9)


def test_a_copy_has_enchantments_damage_and_keywords():
    buffs = ["Blessing of Kings", "Soul of the Forest", "Abusive Sergeant"]
    original = Minion("p2", "Argent Squire", damage=2, enchantments=buffs)
    position = Position(Side(hand=["Spell", "Twisting Nether"]), minions=[original])
    harness = Harness(position, cards=as_toml(spell(do("summon_copy", "all minions"))))
    harness.cast("Spell")
    assert board(harness, "p1") == board(harness, "p2") == [("Argent Squire", 7, 3)]
    assert harness.game.view()["players"][0]["board"][0]["keywords"] == ["divine_shield"]
    harness.cast("Twisting Nether")
    assert board(harness, "p1") == [("Treant", 2, 2)]


def test_losing_a_health_aura_can_end_a_while_damaged_bonus_at_once():
    minions = [
        Minion(0, "Wolfrider"),
        Minion(1, "Stormwind Champion", 5),
        Minion(1, "Amani Berserker", 1),
    ]
    harness = Harness(Position(minions=minions))
    assert harness.stats("p2:1") == (6, 3)
    harness.attack("p1:0", "p2:0")
    assert harness.stats("p2:0") == (2, 3)


def test_a_weapon_lends_its_keywords():
    blade = {"name": "Blade", "type": "weapon", "cost": 0, "attack": 1, "durability": 3}
    blade["keywords"] = ["windfury", "poisonous", "lifesteal"]
    harness = table(blade, enemy=["Doomsayer"], p1={"health": 10})
    harness.play("Blade")
    harness.attack("p1:hero", "p2:0")
    harness.attack("p1:hero", "p2:hero")
    assert (board(harness, "p2"), harness.stats("p1:hero")) == ([], (1, 12))
    assert harness.state()["p1"]["weapon"] == [1, 1]


def test_selectors_amounts_and_tribes():
    beast = minion("Hound", tribe="Beast")
    shot = spell(
        do("damage", "chosen", amount="2 * number of friendly beasts + 1"),
        do("freeze", "minions adjacent to chosen"),
        do("buff", "enemy minions with attack <= 1 without taunt except chosen", health=1),
        choose="enemy minion with cost >= 4",
    )
    harness = table(
        beast, shot, own=["Hound", "Wisp"], enemy=["Wisp", "Chillwind Yeti", "Wolfrider", "Hound"]
    )
    with pytest.raises(IllegalAction, match="not a legal target"):
        harness.cast("Spell", "p2:2")
    harness.cast("Spell", "p2:1")
    assert [health for *_, health in board(harness, "p2")] == [2, 2, 1, 6]
    assert [event.target.name for event in logged(harness, events.Frozen)] == ["Wisp", "Wolfrider"]


def test_the_event_amount_and_its_source():
    thorns = minion(
        "Thorns", on("damaged", do("damage", "source", amount="event amount"), subject="self")
    )
    harness = table(thorns, own=["Chillwind Yeti"], enemy=["Thorns"])
    harness.attack("p1:0", "p2:0")
    assert (board(harness, "p1"), board(harness, "p2")) == ([], [("Thorns", 1, 1)])


def test_random_picks_differ_and_cover_all_candidates():
    cards, seen = as_toml(spell(do("damage", "2 random enemy minions", amount=1))), set()
    position = Position(Side(hand=["Spell"]), minions=[Minion(1, "Chillwind Yeti")] * 3)
    for seed in range(20):
        harness = Harness(position, cards=cards, seed=seed)
        harness.cast("Spell")
        seen.add(tuple(health for *_, health in board(harness, "p2")))
    assert seen == {(5, 4, 4), (4, 5, 4), (4, 4, 5)}


def test_a_secret_can_answer_a_death_but_not_on_its_owners_turn():
    revenge = {"name": "Revenge", "type": "secret", "cost": 0}
    revenge["trigger"] = on("death", do("summon", card="Treant"))
    secrets = {"secrets": ["Revenge"]}
    harness = table(revenge, enemy=["Wisp"], hand=["Moonfire"], p1=secrets, p2=secrets)
    with pytest.raises(IllegalAction, match="all different"):
        harness.cast("Revenge")
    harness.cast("Moonfire", "p2:0")
    assert (board(harness, "p1"), board(harness, "p2")) == ([], [("Treant", 2, 2)])


def test_cards_can_be_added_discarded_and_made_conditional():
    trade = spell(do("discard", amount=9, player="enemy"), do("add_to_hand", card="Wisp", times=2))
    harness = table(trade | {"if": "there is no minion"}, p2={"hand": ["Fireball"]}, hand=["Spell"])
    harness.cast("Spell")
    assert [str(event) for event in harness.log[1:]] == ["p2 loses Fireball"] + ["p1 gets Wisp"] * 2
    harness.play("Wisp")
    with pytest.raises(IllegalAction, match="condition"):
        harness.cast("Spell")


def test_a_designer_can_add_a_hero():
    power = {"name": "Zap", "type": "hero_power", "class": "shaman", "do": do("armor", amount=7)}
    harness = Harness({"p1": {"class": "Shaman"}}, cards=as_toml(power))
    harness.power()
    assert (harness.state()["p1"]["armor"], harness.state()["p1"]["mana"]) == (7, 8)


@pytest.mark.parametrize(
    "trigger",
    [
        on("damaged", do("heal", "self", amount=1), do("damage", "self", amount=1)),
        on("damaged", do("damage", "all minions", amount=1), do("armor", amount=1)),
        on("damaged", do("buff", "self", trigger=on("turn_end", do("draw")), times=200)),
        on("damaged", do("equip", card="Wicked Knife", times=100)),
        on("deathrattle", do("summon", card="Loop"), do("destroy", "all minions")),
        on("deathrattle", do("summon", card="Wisp"), do("summon", card="Loop"),
           do("trigger_deathrattles", "all minions")),
    ],
)  # fmt: skip
def test_an_endless_loop_is_a_draw(trigger):
    harness = table(minion("Loop", trigger, health=1), own=["Loop"], hand=["Moonfire"])
    harness.cast("Moonfire", "p1:0")
    assert harness.state() == {"result": "draw"}
    assert harness.log[-1] == events.GameEnded("draw", "resolution_limit")
    assert len(harness.explain().splitlines()) <= 401
    twin = harness.game.restarted(0)
    twin.load_state(harness.game.dump_state())
    assert twin.state_hash() == harness.game.state_hash()


def test_a_long_chain_that_ends_is_played_out():
    alive = {"subject": "self", "if": "self is not dying"}
    fading = minion("Fading", on("damaged", do("damage", "self", amount=1), **alive), health=5000)
    harness = table(fading, own=["Fading"], hand=["Moonfire"])
    harness.cast("Moonfire", "p1:0")
    assert (board(harness, "p1"), len(logged(harness, events.Damaged))) == ([], 5000)


def test_entities_that_have_left_play_make_room_within_a_phase():
    churn = do("transform", "all minions except chosen", card="Sheep", times=40)
    harness = table(
        spell(churn, do("damage", "chosen", amount=2), choose="minion"),
        own=["Wisp"] * 7,
        enemy=["Wisp"] * 6 + ["Chillwind Yeti"],
    )
    harness.cast("Spell", "p2:6")
    assert board(harness, "p2") == [("Sheep", 1, 1)] * 6 + [("Chillwind Yeti", 4, 3)]
    assert len({event.into.id for event in logged(harness, events.Transformed)}) == 13 * 40


def test_stats_stop_at_a_million():
    harness = table(
        spell(do("buff", "all minions", attack="attack of minions", times=99)), own=["Wisp"]
    )
    harness.cast("Spell")
    assert harness.stats("p1:0") == (1_000_000, 1)


def test_the_game_is_drawn_when_turn_90_would_begin():
    harness = Harness(Position(turn=88))
    harness.end_turn()
    assert not harness.game.is_over()
    harness.end_turn()
    assert harness.log[-1] == events.GameEnded("draw", "turn_limit")
    with pytest.raises(IllegalAction, match="over"):
        harness.summon(0, "Wisp")


def test_any_position_can_be_set_up():
    second = Side(
        "druid", 12, 3, 7, [Held("Wisp", 2)], ["Fireball", "Wisp"], ["Counterspell"],
        Weapon("Death's Bite", 6, 1), 4, 1, 2, 3, True, True, ["Shapeshift"], attacks=1,
    )  # fmt: skip
    minions = [
        Minion("p2", "Argent Squire", keywords=[], attack=3, health=4, damage=1, asleep=True),
        Minion("p2", "Abomination", silenced=True, frozen=True, position=0),
    ]
    harness = Harness(Position(p2=second, minions=minions, active="p2", turn=14))
    view = harness.game.view(1)
    seen = view["players"][1]
    assert (view["turn"], view["starter"], harness.stats("p2:hero")) == (14, 0, (7, 12))
    assert board(harness, "p2") == [("Abomination", 4, 4), ("Argent Squire", 3, 3)]
    assert [one["keywords"] for one in seen["board"]] == [[], []]
    assert [seen[key] for key in ("mana", "crystals", "locked", "fatigue")] == [4, 7, 2, 3]
    assert [move.text for move in harness.game.moves(1) if not move.position] == [
        "end the turn",
        "play Wisp at 0",
    ]
    harness.end_turn()
    harness.end_turn()
    assert (logged(harness, events.Drew)[-1].card, harness.state()["p2"]["mana"]) == ("Fireball", 7)


@pytest.mark.parametrize(
    ("position", "message"),
    [
        ({"p1": {"helth": 3}}, "did you mean 'health'"),
        ({"p1": {"hand": [{"card": "Wisp", "cost": 1}]}}, "choose from: card, cost_change"),
        ({"p1": {"class": "monk"}}, "unknown hero class"),
        ({"p1": {"hand": ["Wisp"] * 11}}, "p1.hand.*<= 10"),
        ({"p1": {"secrets": ["Counterspell"] * 2}}, "must all differ"),
        ({"p1": {"secrets": ["Wisp"]}}, "not a Secret"),
        ({"p1": {"deck": ["Fireblast"]}}, "is a hero_power"),
        ({"minions": [{"player": "p1", "card": "Wisp"}] * 8}, "more than 7"),
        ({"minions": [{"player": "p3", "card": "Wisp"}]}, "'p1' or 'p2'"),
        ({"minions": [{"player": "p1", "card": "Wsip"}]}, "did you mean 'Wisp'"),
        ({"minions": [{"player": "p1", "card": "Wisp", "position": 1}]}, "from 0 to 0"),
        ({"minions": [{"player": 0, "card": "Wisp", "enchantments": ["Wisp"]}]}, "no enchantment"),
        ("nonsense", "expected `object`"),
    ],
)
def test_an_impossible_position_is_refused(position, message):
    with pytest.raises(InvalidArgument, match=message):
        Harness(position)
