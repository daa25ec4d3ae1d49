"""Choose One, Discover, cards that act from a hand, and who may know what of them."""

import json

import numpy as np
import pytest
from cards.content.test_cards import hand, health, side, table
from cards.engine.test_rules import board, do, minion, on, spell
from cards.test_game import act, deck
from cards.wild import as_toml

import tickboard
from tickboard import IllegalAction, lab
from tickboard.cards import CardsGame, Position, Side, parse_cards, run_scenario
from tickboard.testing import check_game

pytestmark = pytest.mark.bounds

SEEK = spell(do("discover", card="spell", then=[do("buff", "that", cost_change=-1)]), name="Seek")
SCOUT = minion(
    "Scout",
    on("battlecry", do("discover", card="beast")),
    on("deathrattle", do("discover", card="dragon")),
    health=1,
)
GROWER = minion("Grower", on("death", do("buff", "self", attack=2, cost_change=1), in_hand=True))
CARDS = as_toml(SEEK, SCOUT, GROWER)


def names(game):
    return [game.action_name(action) for action in game.legal_actions(game.to_act()[0])]


def test_a_choose_one_is_played_and_then_asks_for_its_option_and_target():
    game = table("Starfall", enemy=["War Golem"]).game
    act(game, "play 0")
    assert names(game) == ["choose 1", "choose 2 on enemy:0"]
    assert [option["text"] for option in game.view(1)["choice"]["options"]] == [
        "Deal 2 damage to all enemy minions.",
        "Deal 5 damage to a minion.",
    ]
    assert game.moves(0)[1].text == "choose option 2 of Starfall on p2's War Golem"
    with pytest.raises(IllegalAction, match="must be chosen first"):
        act(game, "end turn")
    assert names(game.resample(1, 3)) == names(tickboard.from_bytes(game.to_bytes())) == names(game)
    act(game, "choose 2 on enemy:0")
    assert (game.view()["players"][1]["board"][0]["health"], game.view()["choice"]) == (2, None)


def test_a_choose_one_is_no_battlecry_but_is_still_played():
    h = table(
        "Druid of the Claw",
        "Ancient of War",
        own=["Brann Bronzebeard"],
        p2={"secrets": ["Mirror Entity"]},
    )
    h.play("Druid of the Claw", choice=2)
    assert board(h, "p2") == [("Druid of the Claw", 4, 6)]
    h.end_turn()
    h.end_turn()
    h.play("Ancient of War", choice=1)
    assert h.stats("p1:2") == (10, 5)


@pytest.mark.parametrize(
    ("card", "step"),
    [
        ("Wrath", {}),
        ("Wrath", {"choice": 3}),
        ("Starfall", {"choice": 2}),
        ("Innervate", {"choice": 1}),
    ],
)
def test_a_step_with_a_bad_choice_changes_nothing(card, step):
    h = table(card, enemy=["Faerie Dragon"] + ["Wisp"] * (card == "Wrath"))
    before = h.game.to_bytes()
    with pytest.raises(IllegalAction):
        h.cast(card, **step)
    assert (h.game.to_bytes(), h.log) == (before, [])


def test_tracking_takes_one_of_three_and_discards_the_rest():
    setup = {"p1": {"hand": ["Tracking"], "deck": ["Wisp", "War Golem", "Wisp", "Hex"]}}
    steps = [{"do": "cast", "card": "Tracking", "choice": 2}, {"do": "play", "card": "War Golem"}]
    assert run_scenario(
        {"setup": setup, "steps": steps, "expect": {"p1": {"hand": 0, "deck": 1}}}
    ).passed


def test_a_discover_offers_three_different_cards_of_the_class():
    library = parse_cards(CARDS)
    for seed in range(30):
        h = table("Seek", cards=library, seed=seed, p1={"hero_class": "priest"})
        h.cast("Seek")
        options = [library[card["name"]] for card in h.game.view(0)["choice"]["options"]]
        assert len(set(options)) == 3
        assert {card.hero_class for card in options} <= {"priest", "neutral"}
        assert h.game.observation(0)[66:70].tolist() == [
            *(library.number(c.name) for c in options),
            0,
        ]
        h.choose(3)
        assert (hand(h), hand(h, key="cost")) == ([options[2].name], [max(0, options[2].cost - 1)])


def test_discovers_wait_their_turn_and_one_out_of_turn_is_random():
    h = table("Scout", "Moonfire", own=["Brann Bronzebeard"], enemy=["Scout"], cards=CARDS)
    h.play("Scout", choice=1)
    h.cast("Moonfire", "p2:0")
    assert (hand(h, 0, "tribe"), hand(h, 1, "tribe")) == (["beast"] * 2, ["dragon"])
    assert h.game.view()["choice"] is None


def told_to_p2(game):
    seen = json.dumps([game.view(1), game.view(), [e.to_dict() for e in game.events(1)]])
    guesses = [game.resample(1, seed).dump_state() for seed in range(8)]
    return seen, game.observation(1).tolist(), game.picture(1).tobytes(), guesses


@pytest.mark.parametrize("card", ["Seek", "Tracking", "Tome of Intellect", "Thoughtsteal"])
def test_the_opponent_learns_nothing_of_what_is_offered_picked_or_made(card):
    cards = ["Wisp", "Hex", "Fireball", "Sap", "Claw"]
    games = [
        CardsGame(
            seed, position=Position(Side(hand=[card], deck=order), Side(deck=order)), cards=CARDS
        )
        for seed, order in [(1, cards), (2, cards[::-1])]
    ]
    for game in games:
        act(game, "play 0")
    assert games[0].view(0) != games[1].view(0)
    assert told_to_p2(games[0]) == told_to_p2(games[1])
    assert games[0].resample(0, 1).view(0) == games[0].view(0)
    if card == "Seek":
        act(games[0], "choose 1")
        act(games[1], "choose 3")
        assert told_to_p2(games[0]) == told_to_p2(games[1])
    if card != "Tracking":
        twins = [games[0].resample(1, seed) for seed in range(20)]
        assert all(sorted(deck(twin, 0)) == sorted(cards) for twin in twins)
        assert len({json.dumps(twin.view(0)) for twin in twins}) > 3


def test_a_card_grows_in_hand_unseen_and_keeps_it_in_play():
    h = table("Moonfire", "Grower", "Grower", enemy=["Wisp"], cards=CARDS)
    act(h.game, "play 0 on enemy:0")
    assert "Grower" in h.game.explain(0)
    assert "Grower" not in h.game.explain(1)
    assert (hand(h, key="attack"), hand(h, key="cost")) == ([3, 3], [1, 1])
    h.play("Grower")
    assert board(h, "p1") == [("Grower", 3, 5)]


def test_a_trigger_in_hand_follows_its_card_as_others_leave():
    leaver = minion("Leaver", on("turn_end", do("discard", "self"), in_hand=True))
    avenger = minion("Avenger", on("discard", do("damage", "enemy hero", amount=1)))
    h = table("Leaver", "Wisp", "Leaver", "Hex", own=["Avenger"], cards=as_toml(leaver, avenger))
    h.end_turn()
    assert (hand(h), health(h, 1)) == (["Wisp", "Hex"], 28)


def test_cards_move_between_boards_hands_and_decks():
    actions = (
        do("move", "all enemy minions", to="own deck"),
        do("move", "all spells in enemy hand", to="own hand"),
        do("add_to_deck", card="Hex", player="both"),
        do("buff", "all minions in own hand", health=2, **{"if": "there is a dragon in own hand"}),
    )
    h = table(
        "Spell",
        "Ysera",
        enemy=["Leper Gnome"],
        p2={"hand": ["Sap", "Wisp", "Claw"]},
        cards=as_toml(spell(*actions)),
    )
    h.cast("Spell")
    assert (hand(h), hand(h, key="health")[0], hand(h, 1)) == (
        ["Ysera", "Sap", "Claw"],
        14,
        ["Wisp"],
    )
    assert sorted(deck(h.game, 0))[:2] == ["Hex", "Leper Gnome"]
    assert (side(h, 1)["deck_size"], health(h, 0)) == (6, 30)


def test_secrets_and_weapons_go_from_a_deck_into_play():
    actions = [
        do("move", f"random {kind} in own deck", to="own board") for kind in ("secret", "weapon")
    ]
    p1 = {"deck": ["Snipe", "Ice Block", "Gorehowl"], "secrets": ["Snipe"]}
    game = table("Spell", p1=p1, cards=as_toml(spell(*actions))).game
    act(game, "play 0")
    own = game.view(0)["players"][0]
    assert (own["secrets"][1]["name"], own["weapon"]["name"], deck(game, 0)) == (
        "Ice Block",
        "Gorehowl",
        ["Snipe"],
    )
    assert "Ice Block" not in game.explain(1)


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("combo or holding a dragon", True),
        ("holding a dragon or combo", True),
        ("combo or holding a 2-cost mech or enemy turn", False),
        (["own turn or combo", "combo"], False),
        (["combo or own turn", "there is a non-beast minion"], False),
        (["holding a non-beast minion", "hand size > hand size of enemy hero"], True),
    ],
)
def test_conditions_on_the_hand_and_with_alternatives(condition, holds):
    card = spell(do("damage", "all enemies", amount=1, **{"if": condition}))
    h = table("Spell", "Ysera", own=["Core Hound"], cards=as_toml(card))
    h.cast("Spell")
    assert health(h, 1) == 30 - holds


def test_games_with_choices_conform_and_run_in_batches_and_search():
    check_game("cards", seeds=[0], ticks=80, decks="druid,hunter")
    game = table("Wrath", enemy=["Wisp"]).game
    act(game, "play 0")
    assert (game.info.num_actions, CardsGame().info.num_actions) == (1356, 1288)
    for name in ("random", "greedy", "planner", "mcts-20"):
        assert tickboard.bot(game, name)(game, 0, 1) in game.legal_actions(0)
    batch = lab.Batch("cards", 32, 1, decks="druid,hunter")
    choices, rng = 0, np.random.default_rng(0)
    for _ in range(80):
        choices += batch.legal_mask[..., 1288:].any()
        batch.step((batch.legal_mask * rng.uniform(0.1, 1, batch.legal_mask.shape)).argmax(-1))
    assert choices > 10
