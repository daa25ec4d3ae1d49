"""What holds after every action of thousands of random games."""

import random

import pytest
from cards.engine.audit import Fault, fault_in
from cards.engine.test_oracle import random_position
from cards.wild import wild_cards

import tickboard
from tickboard.cards import CardsGame
from tickboard.cards.engine.driver import record_of
from tickboard.cards.engine.world import Ending

pytestmark = pytest.mark.bounds


@pytest.mark.parametrize("decks", ["mage,warrior", "warrior,warlock", "warlock,mage"])
def test_games_of_the_built_in_decks(decks):
    for seed in range(500):
        game = CardsGame(seed, decks)
        assert fault_in(game, seed) == Fault.NONE, seed
        assert game.is_over()


def test_games_of_any_built_in_cards():
    for seed in range(500):
        game = CardsGame(seed, position=random_position(random.Random(seed)))
        assert fault_in(game, seed) == Fault.NONE, seed


def play_wild_games(seed):
    rng = random.Random(seed)
    names = [f"Wild {number}" for number in range(12)]
    side = {"hand": rng.choices(names, k=6), "deck": rng.choices(names, k=30)}
    start = CardsGame(position={"p1": side, "p2": side}, cards=wild_cards(rng))
    assert all(start.library.text(name) for name in names)
    for number in range(4):
        game = start.restarted(number)
        for _ in range(8):
            assert fault_in(game, number, 15) == Fault.NONE, seed
            twin = start.clone()
            twin.load_state(game.dump_state())
            assert (twin.state_hash(), twin.view(0)) == (game.state_hash(), game.view(0)), seed
            assert game.resample(0, seed).view(0) == game.view(0), seed
            tickboard.run(game, "greedy", ticks=1)
            if game.is_over():
                break
            assert game.explain(0)
        yield game.view()["ending"]


def test_games_of_random_cards():
    endings = {ending for seed in range(40) for ending in play_wild_games(seed)}
    assert {Ending.HERO_DIED.name.lower(), Ending.RESOLUTION_LIMIT.name.lower()} <= endings


def test_the_audit_notices_a_broken_state():
    game = CardsGame(position={"p1": {"deck": ["Wisp"] * 9}})
    record_of(game._state)["players"][0]["deck"][20] = 1
    assert fault_in(game, 0) == Fault.CARD_COUNT
