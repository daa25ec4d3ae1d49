"""`compiled=True`: what it refuses, how it fails, and that every tool takes it."""

import copy
import enum
import pickle
import subprocess
import sys
import textwrap
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

import cloudpickle
import msgspec
import numpy as np
import pytest
from support import EXAMPLES, ROOT

import tickboard
from tickboard import GameInfo, Most, lab
from tickboard.compiler.prelude import REPLACEMENTS
from tickboard.core.usercode import import_object
from tickboard.testing import ConformanceError, check_game

Pig = import_object(f"{EXAMPLES / 'pig.py'}:Pig")
Kuhn = import_object(f"{EXAMPLES / 'kuhn.py'}:Kuhn")

TEMPLATE = """
import random, time
from dataclasses import dataclass, field
from typing import Annotated
import numpy as np
import tickboard
from tickboard import Most

TABLE = [1, 2, 3]

@dataclass
class State:
    items: Annotated[list[int], Most(3)] = field(default_factory=list)
    rows: Annotated[list[Annotated[list[int], Most(2)]], Most(4)] = field(default_factory=list)
    count: int = 0
    maybe: int | None = None
{fields}

def deeper(n):
    return deeper(n + 1) + 1 if n else 0

class Game(tickboard.PlainGame[State], compiled=True):
    info = tickboard.GameInfo("trial", num_actions=2)
    seat_range = (1, 1)

    def start(self):
        return State()

    def to_act(self):
        return [0]

    def legal_actions(self, seat):
        return [0, 1]

    def scores(self):
        return [self.state.count]

    def step(self, actions):
        state = self.state
        state.count += 1
        state.items[:] = [self.rng.below(9)]
        if actions[0] == 1:
{body}
"""


def written(folder, body="pass", fields=""):
    """The game's name, and the line that is marked."""
    indented = textwrap.indent(body, " " * 12), textwrap.indent(fields, " " * 4)
    source = TEMPLATE.format(body=indented[0], fields=indented[1])
    (path := folder / "trial.py").write_text(source)
    marked = [number for number, line in enumerate(source.split("\n"), 1) if line.endswith("#!")]
    return f"{path}:Game", marked[0] if marked else None


REFUSED_RULES = {
    "random": ("state.count = random.randrange(3)", "self.rng"),
    "the clock": ("state.count = int(time.time())", "self.ticks"),
    "print": ("print(state)", "TICKBOARD_INTERPRET=1"),
    "breakpoint": ("breakpoint()", "TICKBOARD_INTERPRET=1"),
    "a file": ("open('log')", "plain Python"),
    "an attribute": ("self.calls = 1", "self.state.calls"),
    "a constant": ("TABLE.append(1)", "copy"),
    "a global": ("global TABLE", "self.state"),
    "try": ("try: #!\n    pass\nfinally:\n    pass", "with if"),
    "text": ("name = f'{state.count}'", "format them"),
    "a misspelt field": ("state.cuont = 1", "count"),
    "a misspelt name": ("state.count = tabel", "define it"),
    "a float in an int": ("state.count = state.count / 2", "//"),
    "two types in a list": ("things = [1]\nthings.append([2]) #!", "one type"),
    "a clone": ("self.clone()", "deepcopy"),
    "a library": ("np.linalg.det(TABLE)", "helper"),
    "a rounded power": ("state.count = int(state.count**1.5)", "multiply"),
}
REFUSED_FIELDS = {
    "no Most": ("more: list[int] = field(default_factory=list)", "more: Annotated[list[int], tick"),
    "a dict": ("more: dict[int, int] = field(default_factory=dict)", "(key, value)"),
    "a union": ("more: int | str = 0", "numbers, enums"),
}
FAILURES = {
    "an index": ("state.items[5] = 1", IndexError, "5 is out of range"),
    "a zero divisor": ("state.count //= len(state.rows)", ZeroDivisionError, "zero"),
    "min of nothing": ("min(state.items[1:])", ValueError, "one item"),
    "past Most": ("state.items += [1, 2, 3]", tickboard.InvalidArgument, "3"),
    "overflow": ("state.count <<= 63", OverflowError, "64 bits"),
    "None": ("state.count += state.maybe", TypeError, "state.maybe is None"),
    "assert": ("assert state.count < 2, f'{state.count} is many'", AssertionError, "2 is many"),
    "an error of another layout": ("raise FileNotFoundError('why')", OSError, "why"),
    "raise": ("raise KeyError(state.count)", KeyError, "2"),
    "a list held twice": (
        "state.rows = [[1]] * 2 #!\nstate.rows[0][0] = 2",
        tickboard.TickboardError,
        "twice",
    ),
    "no room": ("xs = [1]\nwhile xs:\n    xs += xs #!", MemoryError, "MiB"),
}


def marked(text):
    return text if "#!" in text else f"{text} #!"


@pytest.mark.parametrize("case", [*REFUSED_RULES, *REFUSED_FIELDS])
def test_a_refusal_names_the_line_and_what_to_write(case, tmp_path):
    text, remedy = (REFUSED_RULES | REFUSED_FIELDS)[case]
    name, line = written(tmp_path, **{"body" if case in REFUSED_RULES else "fields": marked(text)})
    with pytest.raises(tickboard.RuleError) as caught:
        tickboard.new(name)
    assert (caught.value.line, str(caught.value.file)) == (line, str(tmp_path / "trial.py"))
    assert remedy in str(caught.value)


@pytest.fixture(scope="module")
def failing(tmp_path_factory):
    """One game with every failure, each chosen by the number in `state.which`."""
    cases = [
        f"if state.which == {index}:\n{textwrap.indent(marked(text), '    ')}"
        for index, (text, _, _) in enumerate(FAILURES.values())
    ]
    body = "\n".join([*cases, "if state.which == -1:\n    deeper(1)"])
    name, _ = written(folder := tmp_path_factory.mktemp("failing"), body, "which: int = 0")
    lines = (folder / "trial.py").read_text().split("\n")
    return name, [number for number, line in enumerate(lines, 1) if line.endswith("#!")]


@pytest.mark.parametrize("case", FAILURES)
def test_a_failure_names_its_line_and_changes_nothing(case, failing):
    (name, lines), index, (_, python, cause) = failing, [*FAILURES].index(case), FAILURES[case]
    game = tickboard.new(name)
    game.state.which = index
    game.tick([0])
    before = game.to_bytes()
    with pytest.raises(python, match=f"trial.py, line {lines[index]}: .*{cause}.*INTERPRET=1"):
        game.tick([1])
    assert game.to_bytes() == before
    batch = lab.Batch(name, 3)
    batch[2] = game
    hashes = [batch[row].state_hash() for row in range(3)]
    with pytest.raises(python, match=f"line {lines[index]}: .*row 2"):
        batch.step(np.array([0, 0, 1]))
    assert [batch[row].state_hash() for row in range(3)] == hashes


def test_endless_recursion_raises(failing):
    game = tickboard.new(failing[0])
    game.state.which = -1
    with pytest.raises(RecursionError):
        game.tick([1])


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGINT to send")
@pytest.mark.parametrize(
    "call",
    [
        "game.tick([1])",
        "lab.Batch(game, 4096, threads=2).step(np.arange(4096) // 4095)",
        "lab.MCTS(50).search(game)",
    ],
)
def test_ctrl_c_stops_a_rule_that_never_ends(call, tmp_path):
    name, _ = written(tmp_path, "while state.count:\n    state.count |= 1")
    script = f"""
import signal, threading, numpy as np, tickboard
from tickboard import lab
lab.Batch("{EXAMPLES / "pig.py"}:Pig", 2).step(np.zeros(2, int))
game = tickboard.new({name!r})
threading.Timer(1, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
try:
    {call}
except KeyboardInterrupt:
    game.tick([0])
    print(game.state.count)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=240)
    assert done.stdout.strip() == b"1", done.stderr


def test_the_same_class_runs_as_python_for_the_debugger(monkeypatch, tmp_path, capsys):
    def recorded():
        tickboard.run(recorder := tickboard.Recorder(Pig(seed=3)))
        return recorder.replay().to_bytes()

    compiled = recorded()
    monkeypatch.setenv("TICKBOARD_INTERPRET", "1")
    assert recorded() == compiled
    game = tickboard.new(written(tmp_path, "print(state.count)\nstate.items += [1, 2, 3]")[0])
    with pytest.raises(tickboard.InvalidArgument, match="items"):
        game.tick([1])
    assert (capsys.readouterr().out, game.state.count) == ("1\n", 0)


@pytest.mark.parametrize("compiled", [False, True])
def test_the_first_releases_files_open(compiled):
    class Either(Pig, compiled=compiled):
        pass

    folder = ROOT / "tests" / "fixtures" / "v1"
    replay = tickboard.Replay.load(folder / "pig.replay", Either)
    assert replay.verify()
    game = tickboard.load(folder / "pig.save", Either)
    assert tickboard.from_bytes(game.to_bytes(), Pig).state_hash() == game.state_hash()


class Suit(enum.Enum):
    RED, BLACK = "red", "black"


class Point(NamedTuple):
    x: int
    y: float


class Piece(msgspec.Struct):
    suit: Suit
    at: Point | None = None
    trail: Annotated[list[tuple[int, bool]], Most(4)] = []


@dataclass
class Mixed:
    pieces: Annotated[list[Piece], Most(5)]
    bits: np.uint64 = field(default_factory=lambda: np.uint64(1))
    phase: str = "open"
    turn: int = 0


class TakesTurns:
    @property
    def mover(self):
        return self.state.turn % self.seats

    def to_act(self):
        return [] if self.state.phase == "done" else [self.mover]

    def step(self, actions):
        self.state.turn += 1


class Everything(TakesTurns, tickboard.PlainGame[Mixed], compiled=True):
    info = GameInfo("everything", num_actions=4)
    seat_range = (2, 3)

    def start(self, turns: int = 30, suits: tuple[str, ...] = ("red",)):
        self.turns = turns
        return Mixed([Piece(Suit(suit)) for suit in suits])

    def legal_actions(self, seat):
        count = len(self.state.pieces)
        return [a for a, ok in enumerate([count < 5, count > 1, True, True]) if ok]

    def step(self, actions):
        state, piece = self.state, self.rng.choice(self.state.pieces)
        match actions[self.mover]:
            case 0:
                state.pieces.insert(0, copy.deepcopy(piece))
            case 1:
                state.pieces.remove(piece)
            case 2:
                piece.at = Point(state.turn, state.turn / 3) if piece.at is None else None
                piece.suit = Suit.BLACK if piece.suit is Suit.RED else Suit.RED
            case _:
                piece.trail = [*piece.trail[-3:], (-state.turn * 999, state.phase == "open")]
        state.bits = state.bits << np.uint64(7) ^ state.bits >> np.uint64(3) | np.uint64(5)
        super().step(actions)
        state.phase = "done" if state.turn == self.turns else ("open", "shut")[state.turn % 2]

    def scores(self):
        return [sum(p.at.y for p in self.state.pieces if p.at) * s for s in range(self.seats)]


def test_a_state_of_every_kind():
    check_game(Everything, seeds=range(6), seats=3, turns=25, suits=["black", "red"])


def test_python_may_change_the_state_between_ticks():
    game, twin = Pig(), Pig()._interpreted()
    for each in game, twin:
        held = each.state
        held.pot = 40
        each.tick([1])
        assert held.banked == [40, 0]
    assert game.state_hash() == twin.state_hash()


def test_a_scripts_class_travels_with_its_source():
    class Local(Pig):
        def scores(self):
            return [7 for _ in range(self.seats)]

    data = cloudpickle.dumps((Local(), Local().snapshot()))
    script = "import pickle, sys; g, s = pickle.load(sys.stdin.buffer); g.restore(s); "
    script += "print(g.scores(), g._machine() is not None)"
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, input=data, capture_output=True, cwd=EXAMPLES)
    assert done.stdout.strip() == b"[7, 7] True", done.stderr
    assert pickle.loads(pickle.dumps(Pig().snapshot()))


def test_a_changed_constant_is_compiled_anew(tmp_path):
    game = import_object(written(tmp_path, "state.count = TABLE[state.count]")[0])
    for value in (2, 9):
        game.start.__globals__["TABLE"][1] = value
        (playing := game()).tick([1])
        assert playing.state.count == value


@pytest.mark.parametrize("new_dice", [False, True])
def test_the_suite_notices_a_resample_that_deals_nothing(new_dice):
    class Peeks(Kuhn, compiled=False):
        def resample(self, seat, seed):
            twin = self.clone()
            twin.rng = tickboard.Rng(seed) if new_dice else twin.rng
            return twin

    with pytest.raises(ConformanceError, match="peek"):
        check_game(Peeks)


def test_the_suite_plays_compiled_against_python(monkeypatch):
    monkeypatch.setitem(REPLACEMENTS, id(tickboard.Rng.between), lambda rng, low, high: low)

    class Miscompiled(Pig):
        pass

    with pytest.raises(ConformanceError, match=r"when compiled, but .* in Python"):
        check_game(Miscompiled)
