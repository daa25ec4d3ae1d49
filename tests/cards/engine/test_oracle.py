"""The engine against the naive rules, move by move, on hands and decks of any cards."""

import random

import pytest
from cards.engine.oracle import Oracle
from cards.engine.oracle_cards import CARDS, POWERS

from tickboard.cards import CardsGame, parse_cards
from tickboard.cards.engine.driver import record_of
from tickboard.cards.library import FIRST_SET

NAMES = [name for name in CARDS if name != "hero"]


def random_position(rng):
    # A small pool makes the same few cards meet each other again and again.
    pool = rng.sample(NAMES, rng.choice([6, 12, 25, len(NAMES)]))
    return {
        player: {
            "class": rng.choice(list(POWERS)),
            "mana": rng.choice([3, 10, 10]),
            "hand": rng.choices(pool, k=rng.randint(4, 10)),
            "deck": rng.choices(pool, k=rng.randint(0, 30)),
        }
        for player in ("p1", "p2")
    }


def seen_by_oracle(oracle, player):
    def stats(thing):
        return oracle.attack_of(thing), thing.health, thing.max_health, thing.frozen, thing.keywords

    return {
        "board": [(minion.name, *stats(minion)) for minion in player.board],
        "hero": stats(player.hero),
        "weapon": player.weapon and stats(player.weapon),
        "hand": [name for name, _ in player.hand],
        "secrets": [secret.name for secret in oracle.find(["secret"], player)],
        "numbers": (player.armor, player.mana, player.crystals, player.fatigue, len(player.deck)),
    }


def seen_by_engine(player):
    def stats(seen):
        numbers = (seen[key] for key in ("attack", "health", "max_health", "frozen"))
        return *numbers, set(seen["keywords"])

    return {
        "board": [(minion["name"], *stats(minion)) for minion in player["board"]],
        "hero": stats(player["hero"]),
        "weapon": player["weapon"] and stats(player["weapon"]),
        "hand": [card["name"] for card in player["hand"]],
        "secrets": [card["name"] for card in player["secrets"]],
        "numbers": tuple(player[k] for k in ("armor", "mana", "crystals", "fatigue", "deck_size")),
    }


def compare_one_game(seed):
    rng = random.Random(seed)
    position = random_position(rng)
    game = CardsGame(seed, position=position)
    oracle = Oracle(position, int(record_of(game._state)["generator"]))
    while oracle.result == "ongoing":
        seat, moves = oracle.active.seat, oracle.moves()
        actions = {game.action_name(action): action for action in game.legal_actions(seat)}
        assert actions.keys() == moves.keys(), f"seed {seed}"
        name = rng.choice(list(actions))
        game.tick([None] * seat + [actions[name]])
        oracle.take(moves[name])
        for player in oracle.players:
            view = game.view(player.seat)
            assert view["result"] == oracle.result, f"seed {seed}"
            expected = seen_by_oracle(oracle, player)
            found = seen_by_engine(view["players"][player.seat])
            assert found == expected, f"seed {seed}\n{game.explain(seat)}"


def test_the_oracle_knows_every_card_of_the_first_set():
    library = parse_cards()
    first = list(library)[:FIRST_SET]
    assert set(NAMES) == {card.name for card in first if card.type != "hero_power"}
    assert set(POWERS) == {card.hero_class for card in first if card.type == "hero_power"}
    assert [library[name].cost for name in NAMES] == [CARDS[name].cost for name in NAMES]


@pytest.mark.bounds
def test_random_games_agree_with_the_oracle():
    for seed in range(80):
        compare_one_game(seed)
