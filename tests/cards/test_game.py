import json
import pickle
import random
from collections import Counter

import numpy as np
import pytest
from cards.engine.test_oracle import random_position
from support import EXAMPLES

import tickboard
from tickboard import FormatError, IllegalAction, InvalidArgument
from tickboard.cards import CardsGame, Minion, Position, Side, events, parse_cards
from tickboard.cards.engine.driver import record_of
from tickboard.cards.engine.observe import OBSERVATION
from tickboard.testing import check_game

EXTRA = '[[card]]\nname = "Pebble"\ncost = 0\nattack = 9\nhealth = 9\n'


def act(game, name):
    (seat,) = game.to_act()
    game.tick([None] * seat + [game.parse_action(name)])


def hand(game, seat):
    return [card["name"] for card in game.view(seat)["players"][seat]["hand"]]


def deck(game, seat):
    player = record_of(game._state)["players"][seat]
    return [game.library._names[card] for card in player["deck"][: player["deck_size"]]][::-1]


def test_the_opening():
    starters = Counter()
    for seed in range(40):
        game = CardsGame(seed, "mage,warlock")
        (first,) = game.to_act()
        starters[first] += 1
        dealt, top = hand(game, first), deck(game, first)[:2]
        assert (len(dealt), len(hand(game, 1 - first))) == (3, 4)
        assert len(game.legal_actions(first)) == 8
        act(game, "mulligan 0 2")
        assert hand(game, first) == [top[0], dealt[1], top[1]]
        assert len(game.legal_actions(1 - first)) == 16
        act(game, "keep")
        assert (game.to_act(), game.view()["turn"]) == ([first], 1)
        assert sorted(hand(game, first) + deck(game, first)) == sorted(
            game.options["decks"][first]["cards"]
        )
        assert (len(hand(game, first)), hand(game, 1 - first)[4:]) == (4, ["The Coin"])
        act(game, "end turn")
        assert len(hand(game, 1 - first)) == 6
        assert [player["crystals"] for player in game.view()["players"]] == [1, 1]
    assert min(starters[0], starters[1]) > 10


def two_worlds():
    """Games that differ in all that seat 0 can't see, and in nothing else."""
    own = {"hand": ["Wisp", "Moonfire"], "secrets": ["Noble Sacrifice"]}
    minions = [Minion(0, "Wolfrider"), Minion(1, "Wisp")]
    one = Side(
        hand=["Fireball", "The Coin", "Mirror Entity"],
        deck=["Hellfire", "Explosive Trap", "Execute"],
        secrets=["Counterspell"],
    )
    two = Side(
        hand=["Execute", "The Coin", "Hellfire"],
        deck=["Counterspell", "Fireball", "Mirror Entity"],
        secrets=["Explosive Trap"],
    )
    return (
        CardsGame(1, position=Position(Side(**own, deck=["Polymorph", "Sheep"]), one, minions)),
        CardsGame(2, position=Position(Side(**own, deck=["Sheep", "Polymorph"]), two, minions)),
    )


def test_nothing_that_a_seat_gets_depends_on_what_is_hidden_from_it():
    one, two = two_worlds()
    assert one.view(1) != two.view(1)
    assert (one.view(0), one.view(), one.moves(0)) == (two.view(0), two.view(), two.moves(0))
    assert one.picture(0).tobytes() == two.picture(0).tobytes()
    assert np.array_equal(one.observation(0), two.observation(0))
    for seed in range(50):
        assert one.resample(0, seed).dump_state() == two.resample(0, seed).dump_state()
        for bot in one.bots().values():
            assert bot(one, 0, seed) == bot(two, 0, seed)
    shown = json.dumps(one.view(0))
    assert not any(name in shown for name in ("Fireball", "Coin", "Counterspell", "Polymorph"))
    assert "Noble Sacrifice" in shown
    assert "Noble Sacrifice" not in json.dumps(one.view())


def test_resample_deals_the_unseen_cards_evenly():
    game, _ = two_worlds()
    secrets, first_cards, tops = Counter(), Counter(), Counter()
    for seed in range(900):
        twin = game.resample(0, seed)
        (secret,) = (card["name"] for card in twin.view(1)["players"][1]["secrets"])
        held = hand(twin, 1)
        assert held[1] == "The Coin"
        assert sorted([secret, *held, *deck(twin, 1)]) == sorted(
            ["Counterspell", *hand(game, 1), *deck(game, 1)]
        )
        secrets[secret] += 1
        first_cards[held[0]] += 1
        tops[deck(twin, 0)[0]] += 1
    assert list(secrets.values()) == pytest.approx([300] * 3, abs=50)
    assert list(tops.values()) == pytest.approx([450] * 2, abs=50)
    for name, count in first_cards.items():
        assert count == pytest.approx(120 if name in secrets else 180, abs=40)


def test_resampled_secrets_differ():
    side = Side(secrets=["Counterspell", "Mirror Entity"], deck=["Counterspell"] * 8)
    game = CardsGame(position=Position(p2=side))
    for seed in range(20):
        secrets = game.resample(0, seed).view(1)["players"][1]["secrets"]
        assert {card["name"] for card in secrets} == set(side.secrets)


def test_each_seat_reads_only_its_own_part_of_the_log():
    game = CardsGame(position=Position(Side(hand=["Counterspell"]), Side(deck=["Moonfire"])))
    act(game, "play 0")
    told = [str(game.events(seat)[0]) for seat in (0, 1, None)]
    assert told == ["p1's Counterspell is cast", "p1's Secret is cast", "p1's Secret is cast"]
    assert "Counterspell" not in game.explain(1) + json.dumps([e.to_dict() for e in game.events(1)])
    act(game, "end turn")
    assert [game.events(seat)[-1].card for seat in (0, 1, None)] == [None, "Moonfire", None]
    snapshot = game.snapshot()
    act(game, "play 0 on enemy:hero")
    assert game.explain().splitlines() == [
        "`- Cast Phase",
        "   |- p2's Moonfire is cast on p1's hero",
        "   |- p1's Counterspell is revealed",
        "   `- p1's Counterspell responds to the spell being cast",
        "      `- p2's Moonfire is countered",
    ]
    assert game.resample(0, 1).events() == []
    game.restore(snapshot)
    assert game.events() == []


def test_every_kind_of_event_is_json_and_a_sentence():
    kinds = set()
    games = (CardsGame(seed, position=random_position(random.Random(seed))) for seed in range(40))
    rng, cards = random.Random(0), [card.name for card in parse_cards() if card.collectible]
    rare = [
        "Lord Jaraxxus",
        "Far Sight",
        "Tracking",
        "Druid of the Claw",
        "Bestial Wrath",
        "Felguard",
    ]
    rare += [
        "Spellbender",
        "Blood Knight",
        "Argent Squire",
        "Gladiator's Longbow",
        "Bury",
        "Moonfire",
    ]
    sides = ({"hand": rng.sample(rare, 6), "deck": rng.sample(cards, 9)} for _ in range(60))
    bury = '[[card]]\nname="Bury"\ntype="spell"\ncost=0\ndo={action="add_to_deck", card="Wisp"}'
    classic = (CardsGame(position={"p1": side, "p2": side}, cards=bury) for side in sides)
    for game in (CardsGame(), *games, *classic):
        while not game.is_over():
            tickboard.run(game, ticks=1)
            kinds |= {json.loads(json.dumps(e.to_dict()))["type"] for e in game.events(0)}
    assert kinds == {kind.__name__ for kind in events.GameEvent.__subclasses__()}


def test_moves_say_what_each_action_involves():
    game, _ = two_worlds()
    moves = {move.text: move for move in game.moves(0)}
    assert [move.action for move in game.moves(0)] == game.legal_actions(0)
    attack = moves["attack with p1's Wolfrider on p2's Wisp"]
    boards = [player["board"] for player in game.view(0)["players"]]
    assert (attack.attacker.id, attack.target.id) == (boards[0][0]["id"], boards[1][0]["id"])
    assert (moves["play Wisp at 1"].hand, moves["play Wisp at 1"].position) == ((0,), 1)
    assert game.moves(1) == []


def test_action_names_are_unique():
    game = CardsGame()
    assert len({game.action_name(action) for action in range(game.info.num_actions)}) == 1288


def test_the_observation_is_laid_out_as_documented():
    game, _ = two_worlds()
    numbers, number = game.observation(1), game.library.number
    assert (numbers.shape, numbers.dtype) == ((400,), np.int32)
    assert numbers[:6].tolist() == [1, 0, 0, *map(number, hand(game, 1))]
    assert (numbers[13], numbers[23]) == (4, number("Counterspell"))
    assert numbers[28 + 186 + 53 :][:4].tolist() == [number("Wolfrider"), 3, 1, 1]
    assert numbers.view(OBSERVATION)[0]["players"][1]["secret_count"] == 1


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("keep", "mulligan comes before"),
        ("play 5", "no such card"),
        ("play 1", "needs a target"),
        ("play 0 at 2", "no such position"),
        ("attack with own:hero on enemy:0", "no Attack"),
    ],
)
def test_a_refusal_says_why(name, reason):
    game, _ = two_worlds()
    with pytest.raises(IllegalAction, match=reason):
        act(game, name)
    assert game.state_hash() == two_worlds()[0].state_hash()


@pytest.mark.parametrize("actions", [[None, 0], [0, 0], [-1], [1288], [0.0], (None, 0)])
def test_a_tick_from_the_wrong_seat_or_out_of_range_is_refused(actions):
    with pytest.raises(IllegalAction):
        two_worlds()[0].tick(actions)


def test_the_hash_ignores_the_way_to_a_state():
    position = Position(Side(hand=["Moonfire", "Wisp"], combo=True))
    one, two = CardsGame(position=position), CardsGame(position=position)
    for game, names in (
        (one, ["play 0 on enemy:hero", "play 0"]),
        (two, ["play 1", "play 0 on enemy:hero"]),
    ):
        for name in names:
            act(game, name)
    assert one.view() != two.view()  # the Wisp's id
    assert one.state_hash() == two.state_hash()


@pytest.mark.parametrize("bots", [["random"], ["greedy", "random"]])
def test_compiled_play_is_the_play_of_the_bots(bots):
    fast, slow = CardsGame(4), CardsGame(4)
    tickboard.run(fast, bots, seed=9)
    tickboard.run(tickboard.Recorder(slow), bots, seed=9)
    assert (fast.dump_state(), fast.events(0)) == (slow.dump_state(), slow.events(0))
    assert sorted(zip(fast.scores(), fast.rewards(), strict=True)) == [(0, -1), (1, 1)]


def test_greedy_takes_a_win_and_uses_the_coin():
    def choice(first, second):
        game = CardsGame(position=Position(first, second, [Minion(1, "Abomination")]))
        return game.action_name(tickboard.bot(game, "greedy")(game, 0, 0))

    assert choice(Side(hand=["Fireball"]), Side(health=6)) == "play 0 on enemy:hero"
    assert choice(Side(mana=1, hand=["Faerie Dragon", "The Coin"]), Side()) == "play 1"
    assert choice(Side(mana=0, hand=["Faerie Dragon", "The Coin"]), Side()) == "end turn"


def test_a_game_with_its_own_cards_and_position_is_self_contained(tmp_path):
    (path := tmp_path / "extra.toml").write_text(EXTRA)
    position = {"p1": {"hand": ["Pebble"], "deck": ["Soul of the Forest", "Feign Death"]}}
    check_game("cards", seeds=[0], ticks=30, file=path, position=position)
    saved = CardsGame(file=path, position=position).to_bytes()
    path.unlink()
    assert hand(tickboard.from_bytes(saved), 0) == ["Pebble"]
    assert "pebble" in pickle.loads(pickle.dumps(parse_cards(EXTRA)))


def test_a_stored_state_does_not_depend_on_card_numbers():
    position = {
        "minions": [{"player": 0, "card": "Pebble", "enchantments": ["Soul of the Forest"]}]
    }
    game = CardsGame(position=position, cards=EXTRA)
    other = CardsGame(cards=[EXTRA.replace("Pebble", "Rock"), EXTRA])
    other.load_state(game.dump_state())
    assert other.view(0) == game.view(0)
    with pytest.raises(FormatError, match="unknown card 'Pebble'"):
        CardsGame().load_state(game.dump_state())
    with pytest.raises(InvalidArgument):
        other.restore(game.snapshot())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"decks": "mage"}, "two decks"),
        ({"decks": ["mage", "worrier"]}, "did you mean 'warrior'"),
        ({"decks": ["mage", 3]}, "not a legal deck"),
        ({"decks": ["mage", {"name": "a", "class": "mage", "cards": ["Wisp"]}]}, "needs 30"),
        ({"decks": "mage,mage", "position": {}}, "not both"),
        ({"cards": "extra.toml"}, "load_cards"),
        ({"cards": 3}, "TOML text"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InvalidArgument, match=message):
        CardsGame(**options)


@pytest.mark.parametrize("name", ["random", "greedy"])
def test_a_bot_refuses_another_game(name):
    with pytest.raises(tickboard.InvalidArgument, match="CardsGame"):
        tickboard.bot("cards", name)(tickboard.new(f"{EXAMPLES / 'pig.py'}:Pig"), 0, 0)
