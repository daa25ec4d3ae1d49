"""Users' own games, and the conformance suite's power to catch their mistakes."""

import runpy
from dataclasses import dataclass, field

import numpy as np
import pytest
from support import EXAMPLES

import tickboard
from tickboard import GameInfo, PlainSimulation
from tickboard.core.usercode import import_object
from tickboard.testing import ConformanceError, check_game, playthrough

PIG = f"{EXAMPLES / 'pig.py'}:Pig"
CompiledPig = import_object(PIG)


class Pig(CompiledPig, compiled=False):
    pass


@dataclass
class Tally:
    total: float = 0
    seen: dict[str, int] = field(default_factory=dict)


class Counter(PlainSimulation[Tally]):
    info = GameInfo("counter", tick_rate=10)

    def start(self):
        return Tally()

    def step(self, actions):
        self.state.total += sum(action or 0 for action in actions)
        self.state.seen[self.rng.choice("abc")] = self.ticks

    def random_action(self, seat, rng):
        return rng.below(3) or None

    def seat_changed(self, seat, joined):
        self.state.total += 100 if joined else -10


@pytest.mark.parametrize("game", [PIG, Counter, Pig(seats=3, goal=20)])
def test_plain_games_conform(game):
    check_game(game)


def test_the_example_runs(capsys):
    runpy.run_path(str(EXAMPLES / "pig.py"), run_name="__main__")
    assert capsys.readouterr().out == "[107, 73]\n"


class KeepsACounterAside(Counter):
    calls = 0

    def step(self, actions):
        self.calls += 1
        self.state.total += self.calls


class UsesAGlobal(Counter):
    draws = iter(range(10**9))

    def step(self, actions):
        self.state.total = next(self.draws)


class SharesWithClones(Counter):
    def clone(self):
        twin = super().clone()
        twin.state = self.state
        return twin


class HidesStateFromItsSnapshot(Counter):
    def restore(self, snapshot):
        total = self.state.total
        super().restore(snapshot)
        self.state.total = total


class ShowsASet(Counter):
    def view(self, seat=None):
        return {"seen": set(self.state.seen)}


class TakesAnyAction(Pig):
    def _turn(self, actions):
        return self._moves(actions)


@pytest.mark.parametrize(
    ("game", "complaint"),
    [
        (KeepsACounterAside, "the hash is"),
        (UsesAGlobal, "differs after step 1"),
        (SharesWithClones, "the original|a replay"),
        (HidesStateFromItsSnapshot, "restored"),
        (ShowsASet, "not JSON"),
        (TakesAnyAction, "illegal action 1 was accepted"),
    ],
)
def test_the_suite_catches(game, complaint):
    with pytest.raises(ConformanceError, match=f"({complaint}).*to repeat: check_game"):
        check_game(game)


def test_a_playthrough_reads_as_a_game():
    lines = playthrough(Pig, ticks=3, views=1).splitlines()
    assert (lines[2], lines[-1]) == ("      banked: [0, 0]", "not over")
    assert lines[6].endswith("[0, 0]  0: roll")


def test_an_illegal_turn_changes_nothing():
    game = Pig()
    before = game.to_bytes()
    for actions in ([1], [None, 0], [2], ["roll"]):
        with pytest.raises(tickboard.IllegalAction):
            game.tick(actions)
    assert game.to_bytes() == before
    assert game.parse_action(" HOLD ") == 1


def test_a_set_in_the_state_is_refused():
    @dataclass
    class Bag:
        things: list[set[str]]

    class Bagged(PlainSimulation[Bag]):
        info, start, step = Counter.info, Counter.start, Counter.step

    with pytest.raises(tickboard.TickboardError, match="holds a set"):
        Bagged()


def test_registering_makes_saves_and_bots_work(monkeypatch):
    monkeypatch.setattr("tickboard.core.registry._registered", {})
    data = Pig(goal=5).to_bytes()
    with pytest.raises(tickboard.FormatError, match="not registered"):
        tickboard.from_bytes(data)
    assert tickboard.register(Pig) is Pig
    assert tickboard.from_bytes(data).state.goal == 5
    assert tickboard.bot("pig", "careful")(Pig(), 0, 0) == 0
    with pytest.raises(tickboard.InvalidArgument, match="did you mean 'goal'"):
        tickboard.new("pig", gaol=5)


def test_an_installed_package_can_add_a_game(monkeypatch, tmp_path):
    from tickboard.core import registry

    (metadata := tmp_path / "pigs-1.0.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: pigs\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text("[tickboard.games]\npig = pig:Pig\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry, "_installed", registry._installed.__wrapped__)
    assert "pig" in tickboard.games()
    assert isinstance(tickboard.new("pig"), CompiledPig)


def test_replays_keep_joins_and_leaves():
    recorder = tickboard.Recorder(Counter())
    recorder.seat_changed(1, True)
    recorder.tick([1])
    recorder.seat_changed(1, False)
    recorder.tick([None, 2])
    replay = tickboard.Replay.from_bytes(recorder.replay().to_bytes(), Counter)
    assert replay.verify()
    assert [game.state.total for game in replay.states()] == [0, 101, 93]


@dataclass
class Farm:
    crops: dict[tuple[int, int], int]
    rows: list[int]


class Farming(PlainSimulation[Farm]):
    info = GameInfo("farming", tick_rate=1)

    def start(self, rows: list[int], bonus: dict[int, int] | None = None, text: str = ""):
        return Farm({(3, 4): (bonus or {}).get(1, len(text))}, rows)

    def step(self, actions):
        self.state.rows[0] += actions[0] or 0

    def scores(self):
        return [np.int64(self.state.rows[0]), True]


def test_every_start_gets_the_same_options_in_their_declared_types():
    game = Farming(rows=[0], bonus={1: 5})
    game.restarted(1).tick([2])
    game.tick([1])
    assert game.restarted(0).view() == {"crops": {"3,4": 5}, "rows": [0]}
    for options, cause in (({}, "rows must be given"), ({"rows": "abc"}, "rows is not valid")):
        with pytest.raises(tickboard.InvalidArgument, match=cause):
            Farming(**options)


def test_what_a_plain_game_writes_can_be_opened(tmp_path):
    (path := tmp_path / "field.txt").write_text("wheat")
    recorder = tickboard.Recorder(game := Farming(rows=[0], file=path))
    recorder.tick([np.int64(2)])
    path.unlink()
    replay = tickboard.Replay.from_bytes(recorder.replay().to_bytes(), Farming)
    assert (replay.verify().scores, replay.play().state.crops) == ([2, 1], {(3, 4): 5})
    game.state.rows[0] = 1.5
    with pytest.raises(tickboard.TickboardError, match="breaks its types"):
        game.to_bytes()


def test_the_suite_says_when_it_checks_little_or_a_copy_differs():
    class ListsATuple(Farming):
        def step(self, actions):
            self.state.rows = (1, 2)

    with pytest.raises(tickboard.InvalidArgument):
        check_game(Counter, seeds=[])
    idle = pytest.warns(tickboard.TickboardWarning, match="only idle ticks")
    with idle, pytest.raises(ConformanceError, match="is copied as"):
        check_game(ListsATuple, rows=[0])


def test_the_default_observation_keeps_text_and_actions_may_be_an_array():
    class Marked(Pig):
        info = GameInfo("marked", num_actions=2, hidden_information=True)

        def view(self, seat=None):
            return {"cells": ["X", "", None, "king", "queen"]}

        def legal_actions(self, seat):
            return np.array([0, 1])

    seen = Marked().observation(0).tolist()
    assert (seen[:3], len(set(seen))) == ([88, 0, -1], 5)
    assert tickboard.bot(Marked, "random")(Marked(), 0, 0) in (0, 1)


@pytest.mark.parametrize(
    ("slip", "cause"),
    [
        ({"info": "pig"}, "as a GameInfo"),
        ({"start": lambda self: None}, "start must return the state"),
        ({"step": lambda self, actions: self.start()}, "step must set self.state"),
        ({"to_act": lambda self: self.state.turn}, "to_act must give a list, not 0"),
        ({"scores": lambda self: {0: 5, 1: 7}}, "scores must give a list"),
        ({"scores": lambda self: [5]}, "one number for each seat"),
    ],
)
@pytest.mark.parametrize("base", [Pig, CompiledPig])
def test_a_newcomers_slip_is_named(base, slip, cause):
    with pytest.raises(tickboard.TickboardError, match=cause):
        tickboard.run(type("Slipped", (base,), slip)())


def test_legal_actions_may_be_a_set():
    class Unordered(Pig):
        def legal_actions(self, seat):
            return set(super().legal_actions(seat))

    assert playthrough(Unordered) == playthrough(Pig)


def test_an_array_in_the_state_is_refused_at_the_start():
    @dataclass
    class Field:
        cells: np.ndarray

    class Farm(Counter, PlainSimulation[Field]):
        pass

    with pytest.raises(tickboard.TickboardError, match="such as a NumPy array"):
        Farm()
