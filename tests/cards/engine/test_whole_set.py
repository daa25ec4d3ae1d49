"""Random games over random decks from the whole set. CARD_GAMES=100000 makes it a long run."""

import os
import random

import numpy as np
import pytest
from cards.engine.audit import Fault, broken_invariant, fault_in

import tickboard
from tickboard.cards import CardsGame, Deck, parse_cards
from tickboard.cards.engine import kernels
from tickboard.core.compiled import IDLE, Status
from tickboard.core.pcg import mix

pytestmark = pytest.mark.bounds

GAMES = int(os.environ.get("CARD_GAMES", 3_000))
GAMES_A_PAIR = 100
LIBRARY = parse_cards()
STUCK, CLONE_DIFFERS, REPLAY_DIFFERS = -1, -2, -3


def random_deck(rng):
    hero_class = rng.choice(LIBRARY.classes)
    cards = [c for c in LIBRARY if c.collectible and c.hero_class in (hero_class, "neutral")]
    own = [c.name for c in cards for _ in range(2 - c.legendary) if c.hero_class == hero_class]
    neutral = [c.name for c in cards for _ in range(2 - c.legendary) if c.hero_class == "neutral"]
    return Deck("random", hero_class, (*rng.sample(own, 15), *rng.sample(neutral, 15)))


@tickboard.kernel
def play_checked(state, tables, seed: int) -> int:
    """One game, with a clone taken and played alongside at every step, and then its replay."""
    rewards, actions, steps = np.empty(2, np.float32), np.full((2_000, 2), IDLE, np.int32), 0
    kernels.start(state, tables, seed)
    while kernels.to_act(state, tables):
        seat, clone = kernels.to_act(state, tables) >> 1, state.copy()
        if steps == len(actions):
            return STUCK
        actions[steps, seat] = kernels.random_action(state, tables, seat, mix(seed, steps))
        if kernels.tick(state, tables, actions[steps], rewards) != Status.OK:
            return Fault.LEGAL_REFUSED
        kernels.tick(clone, tables, actions[steps], rewards)
        differs = 0
        for offset in range(len(state)):
            differs |= state[offset] ^ clone[offset]
        if differs:
            return CLONE_DIFFERS
        fault = broken_invariant(kernels.world_in(state))
        if fault != Fault.NONE:
            return fault
        steps += 1
    again = np.empty_like(state)
    kernels.start(again, tables, seed)
    for step in range(steps):
        kernels.tick(again, tables, actions[step], rewards)
    return Fault.NONE if np.array_equal(again, state) else REPLAY_DIFFERS


def check_through_the_interface(game, seed):
    recorder = tickboard.Recorder(game)
    while not game.is_over():
        tickboard.run(recorder, seed=seed, ticks=1)
        assert all(map(str, game.events(seed % 2)))
        if game.ticks % 16 == 0 or game.view()["choice"]:
            assert tickboard.from_bytes(game.to_bytes()).state_hash() == game.state_hash()
            guess = game.resample(seed % 2, seed)
            assert guess.view(seed % 2) == game.view(seed % 2)
            assert fault_in(tickboard.from_bytes(guess.to_bytes()), seed, 3) == Fault.NONE
    assert tickboard.Replay.from_bytes(recorder.replay().to_bytes()).verify()


def test_no_game_breaks_sticks_or_differs_from_its_clones_and_replay():
    for pair in range(GAMES // GAMES_A_PAIR):
        rng = random.Random(pair)
        game = CardsGame(pair, [random_deck(rng), random_deck(rng)])
        check_through_the_interface(game.clone(), pair)
        for seed in range(GAMES_A_PAIR):
            assert play_checked(game._state, game._tables, seed) == 0, (pair, seed)
            assert game.view()["ending"] != "resolution_limit", (pair, seed)
