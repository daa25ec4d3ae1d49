"""Batches of every kind of rules agree, and a step happens in all rows or in none."""

import copy
import enum
import pickle
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Annotated, NamedTuple

import numpy as np
import pytest
from lab.games import Noughts, Uncompiled, random_actions
from lab.test_batch import ARRAYS, CASES, contents, each_case, make, play
from support import EXAMPLES

import tickboard
from tickboard import InvalidArgument, Most, lab
from tickboard.play.plain.showing import numbers_of


@dataclass
class Tally:
    points: Annotated[list[int], Most(2)]


class Brittle(tickboard.PlainGame[Tally], compiled=True):
    """Seat 0 names a number, then both seats do at once, and so on. A 0 ends it, and a 3 raises."""

    info = tickboard.GameInfo("brittle", num_actions=4)

    def start(self):
        return Tally([self.rng.below(5), 0])

    def step(self, actions):
        for seat in self.to_act():
            self.state.points[seat] += 1 + 6 // (3 - actions[seat]) if actions[seat] else -99

    def to_act(self):
        return [] if min(self.state.points) < 0 else [0, 1] if self.ticks % 2 else [0]

    def legal_actions(self, seat):
        return [0, 1, 2, 3] if self.ticks == 2 else [0, 1, 2]

    def scores(self):
        return list(self.state.points)


class Sturdy(Brittle):
    def legal_actions(self, seat):
        return [0, 1, 2]


@pytest.mark.parametrize("autoreset", [True, False])
@pytest.mark.parametrize("case", ["othello", "sokoban", "beach puzzle"])
def test_the_python_driver_is_the_compiled_one(case, autoreset):
    name, options, settings = CASES[case]
    game = tickboard.new(name, **options)
    ours, twin = (
        lab.Batch(g, 3, autoreset=autoreset, **settings) for g in (game, Uncompiled(game))
    )
    for seed in range(70):
        assert contents(play(ours, 1, seed)) == contents(play(twin, 1, seed))
        if seed == 65:
            ours.reset(rows=[1])
            twin.reset(rows=[1])


@pytest.mark.parametrize("game", [Sturdy, f"{EXAMPLES}/leduc.py:Leduc", f"{EXAMPLES}/pig.py:Pig"])
def test_machine_code_steps_as_python_does(game):
    game = tickboard.new(game)
    ours, twin = (
        lab.Batch(each, 5, threads=2, max_steps=8) for each in (game, game._interpreted())
    )
    assert ours._keeper.rules.kernels != twin._keeper.rules.kernels
    for seed in range(20):
        assert contents(play(ours, 1, seed)) == contents(play(twin, 1, seed))
        ours = pickle.loads(pickle.dumps(ours))


def test_a_compiled_search_does_not_see_a_choice_of_the_same_turn():
    found = []
    for choice in (0, 2):
        batch = lab.Batch(Sturdy, 1)
        batch.step([1])
        batch.step([choice])
        found.append(lab.MCTS(60, horizon=4).search_batch(batch).visits.tolist())
    assert found[0] == found[1]


class Colour(enum.Enum):
    RED = "red"


class Point(NamedTuple):
    x: int
    y: float


@dataclass
class Loose:
    points: list[Point]
    names: dict[str, tuple[bool, ...]]
    colour: Colour
    last: Point | None
    either: int | str


@dataclass
class Bounded:
    parts: Annotated[list[Annotated[list[Point], Most(2)] | None], Most(3)]
    loose: Loose


@pytest.mark.parametrize("state", [Loose, Bounded])
def test_a_batchs_default_observations_are_the_games(state):
    class Odd(tickboard.PlainGame[state]):
        info = tickboard.GameInfo("odd", num_actions=1)
        step = to_act = legal_actions = scores = lambda *_: []

        def start(self):
            loose = Loose([Point(1, np.inf)], {"a": (True, False)}, Colour.RED, None, "x")
            return loose if state is Loose else Bounded([None, [Point(2, 0.5)]], loose)

    loose = [1, -1, 1, 0, numbers_of("red")[0], -1, ord("x")]
    padded = [*[-1] * 4, 2, 0.5, *[-1] * 6, 1, np.inf, *loose[2:6], -1, ord("x")]
    expected = loose if state is Loose else padded
    assert lab.Batch(Odd, 1).observations[0].tolist() == Odd().observation(0).tolist() == expected


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("compiled", [False, True])
def test_a_rule_that_raises_changes_no_row(compiled, threads):
    batch = lab.Batch(Brittle() if compiled else Brittle()._interpreted(), 4, threads=threads)
    for _ in range(3):
        batch.step([1] * 4)
    batch[1] = batch[0]
    before = contents(batch)
    for _ in range(2):
        with pytest.raises(ZeroDivisionError, match="row 2" if compiled else "zero"):
            batch.step([0, 1, 3, 1])
        assert contents(batch) == before
    batch.step([0, 1, 2, 1])
    assert [each.ticks for each in batch] == [0, 3, 3, 3]


def interrupted(work, line):
    """Whether Ctrl-C, at so many lines into the lab or a step, came before the work was done."""

    def trace(frame, event, _):
        nonlocal line
        if event == "line" and (line := line - 1) == 0:
            raise KeyboardInterrupt
        is_ours = frame.f_globals["__name__"].startswith("tickboard.lab")
        return trace if is_ours or frame.f_code.co_name == "step" else None

    with suppress(KeyboardInterrupt):
        sys.settrace(trace)
        try:
            work()
        finally:
            sys.settrace(None)
        return False
    return True


@pytest.mark.parametrize("case", ["othello", "beach", "plain", "plain at once"])
def test_ctrl_c_at_any_line_leaves_all_rows_stepped_or_none(case, monkeypatch):
    monkeypatch.setattr("tickboard.lab.stepping.compiled._TICKS_PER_CALL", 1)
    first = play(make(case, 3, max_steps=3), 1)
    actions = random_actions(play(copy.copy(first), 1).legal_mask, np.random.default_rng(0))
    for work in (lambda b: b.step(actions), lambda b: b.reset(5, rows=[0, 2])):
        batch = play(copy.copy(first), 1)
        before = contents(batch)
        work(batch)
        after, line = contents(batch), 1
        while (batch := play(copy.copy(first), 1)) and interrupted(partial(work, batch), line):
            if contents(batch) == before:
                work(batch)
            assert contents(batch) == after, line
            line += 1
        assert line > 10


@pytest.mark.parametrize("case", ["othello", "plain"])
def test_no_change_to_an_array_reaches_the_rules(case):
    batch, twin = make(case), make(case)
    for name in ARRAYS.split():
        array = getattr(batch, name)
        with suppress(ValueError):
            array.flags.writeable = True
            array.fill(1)
        array.__setstate__(np.zeros(1, np.uint8).__reduce__()[2])
    for seed in range(9):
        batch.step(random_actions(twin.legal_mask, np.random.default_rng(seed)))
        play(twin, 1, seed)
    assert contents(batch[:])["hashes"] == contents(twin)["hashes"]
    assert np.array_equal(batch[:].rewards, twin.rewards)


@each_case
@pytest.mark.parametrize(
    "rows", [slice(1, None, 2), [4, -1, 0], np.arange(6) % 3 == 0, np.zeros(6, bool)], ids=str
)
def test_many_rows_go_out_and_in_as_one_does(case, rows):
    source, numbers = play(make(case, 6, seed=9), 1), np.arange(6)[rows]
    singly, by_batch, by_list = (make(case, 6) for _ in range(3))
    for row in numbers:
        singly[row] = source[row]
    by_batch[rows], by_list[rows] = source[rows], list(source[rows])
    assert contents(play(by_batch, 3)) == contents(play(by_list, 3)) == contents(play(singly, 3))
    assert contents(source) == contents(play(make(case, 6, seed=9), 1))
    assert np.array_equal(source[rows].observations, source.observations[rows])


def test_one_game_fills_many_rows_and_misfits_are_refused():
    batch, game = lab.Batch(Noughts, 4), play(lab.Batch(Noughts, 1), 2)[0]
    batch[1:] = game
    batch.step(batch.legal_mask.argmax(1))
    assert [each.ticks for each in batch] == [1, 3, 3, 3]
    for wrong in (batch[:3], lab.Batch("othello", 2), [game, None]):
        with pytest.raises(InvalidArgument):
            batch[:2] = wrong
    for rows in (np.uint64(2**63 + 1), [2**64], [0.5], [True], "a", [[0], []], slice("a")):
        with pytest.raises(InvalidArgument, match="rows must index 4 games"):
            batch.reset(rows=rows)
