"""A compiled game's new games start as they do in Python, whether or not `start` is compiled."""

import json
import random
from dataclasses import dataclass

import numpy as np
import pytest

import tickboard


@dataclass
class Counter:
    count: int


class Counting(tickboard.PlainSimulation[Counter], compiled=True):
    info = tickboard.GameInfo("counting")

    def step(self, actions):
        self.state.count += 1


class Rarely(Counting):
    def start(self):
        return Counter(int(random.random() < 1e-30))


class RarelyByNumpy(Counting):
    def start(self):
        return Counter(int(np.random.random() < 1e-30))


@pytest.mark.parametrize("game", [Rarely, RarelyByNumpy])
def test_a_shared_generator_is_refused_though_its_draws_agree(game):
    with pytest.raises(tickboard.RuleError, match=r"self\.rng") as caught:
        game()
    assert caught.value.line == game.start.__code__.co_firstlineno + 1


def test_a_start_may_differ_for_few_seeds():
    class ByThousands(Counting):
        def start(self):
            return Counter(self.rng.seed // 1000)

    assert [ByThousands().restarted(seed).state.count for seed in (999, 7000)] == [0, 7]


def test_a_start_that_is_always_the_same_may_use_any_python():
    def laid_out(rng):
        random.seed(5)
        return json.loads("[3]")[0] + random.randrange(1) + random.Random(1).randrange(1)

    class Fixed(Counting):
        def start(self):
            return Counter(laid_out(self.rng))

    assert Fixed().restarted(99).state.count == 3


def test_such_a_start_is_read_again_for_each_new_game(tmp_path):
    level = tmp_path / "level.txt"

    class FromFile(Counting):
        def start(self):
            return Counter(int(level.read_text()))

    for count in (4, 8):
        level.write_text(str(count))
        assert FromFile().restarted(1).state.count == count
    assert FromFile()._native.machine is FromFile(seed=1)._native.machine
