"""Ctrl-C at every line in turn leaves a whole state, and a replay that verifies."""

import enum
import gc
import signal
import sys
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest
from support import EXAMPLES

import tickboard
from tickboard import Recorder, Replay, sokoban
from tickboard.core import interrupts, replay
from tickboard.play.running import bot_turns

OURS = str(Path(tickboard.__file__).parent), str(EXAMPLES), __file__
PIG = f"{EXAMPLES / 'pig.py'}:Pig"
WORLDS = ["sand", "life", "heat"]
GAMES = [*tickboard.games(), PIG]


@pytest.fixture(autouse=True)
def usual_handler():
    """Raising at a `with` block's last line skips its exit, which no real signal does."""
    yield
    signal.signal(signal.SIGINT, signal.default_int_handler)


def throw():
    raise KeyboardInterrupt


def send():
    signal.raise_signal(signal.SIGINT)


def interrupted_at(line, how, work, *arguments):
    """Whether `work` got as far as that line of ours. If so, the interrupt must come out."""
    lines = count()

    def trace(frame, event, argument):
        file = frame.f_code.co_filename
        # Python itself drops what a finaliser raises; and no real signal comes amid its handling.
        if (
            not file.startswith(OURS)
            or file == interrupts.__file__
            or "__del__" in frame.f_code.co_name
        ):
            return None
        if event == "line" and frame.f_code.co_name != "interrupted_at" and next(lines) == line:
            how()
        return trace

    gc.disable()  # or other tests' finalisers would be among the lines
    sys.settrace(trace)
    try:
        work(*arguments)
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(None)
        gc.enable()
    assert next(lines) <= line, "the interrupt was swallowed"
    return False


def opening(game_name, ticks=3):
    """A small game, some actions for it, and its hash before and after each."""
    options = {"width": 24, "height": 24} if game_name in WORLDS else {}
    options |= {"seats": 1} if game_name == "sand" else {}  # each brush is hundreds of lines
    start = tickboard.new(game_name, seed=3, **options)
    game, turns, hashes = start.clone(), [], [start.state_hash()]
    for actions in bot_turns(game, "random", 1, ticks):
        game.tick(actions)
        turns.append(actions)
        hashes.append(game.state_hash())
    return start, turns, hashes


@pytest.mark.parametrize("game_name", GAMES)
def test_a_tick_is_whole_or_not_begun(game_name):
    start, turns, hashes = opening(game_name)
    for line in count():
        game = start.clone()
        game.tick(turns[0])
        # A world puts the signal off, as a snapshot before every tick would slow it.
        if not interrupted_at(line, send if game_name in WORLDS else throw, game.tick, turns[1]):
            break
        assert game.state_hash() == hashes[game.ticks], line
        assert not hasattr(game, "history") or len(game.history()) == game.ticks
        for actions in turns[game.ticks :]:
            game.tick(actions)
        assert game.state_hash() == hashes[-1], line
    assert line > 5


@pytest.mark.parametrize("game_name", GAMES)
@pytest.mark.parametrize("seconds", [-1, 1000])
def test_a_recorder_goes_on_after_an_interrupt(game_name, seconds, monkeypatch):
    monkeypatch.setattr(replay, "_SECONDS_BETWEEN_MARKS", seconds)
    start, turns, hashes = opening(game_name)
    for line in count():
        recorder = Recorder(game := start.clone())
        recorder.tick(turns[0])
        if not interrupted_at(line, throw, recorder.tick, turns[1]):
            break
        verdict = recorder.replay().verify()
        assert (verdict.ok, verdict.hash) == (True, game.state_hash()), line
        assert verdict.hash == hashes[game.ticks]
        for actions in turns[game.ticks :]:
            recorder.tick(actions)
        verdict = recorder.replay().verify()
        assert (verdict.ok, verdict.hash) == (True, hashes[-1]), line
    assert line > 20


class Careless(tickboard.Simulation):
    """Its tick and its seat changes can stop half way."""

    info = tickboard.GameInfo("careless", tick_rate=10)
    seats = 1
    ticks = property(lambda self: self.numbers[0])

    def __init__(self, seed=0):
        self.numbers = [0, 0, 0]

    def tick(self, actions=()):
        for index in range(3):
            self.numbers[index] += 1

    def seat_changed(self, seat, joined):
        self.numbers[1] *= 3
        self.numbers[2] *= 3

    def state_hash(self):
        return int.from_bytes(self.dump_state(), "little")

    def dump_state(self):
        return bytes(self.numbers)

    def load_state(self, data):
        self.numbers = list(data)

    def view(self, seat=None):
        return {}

    snapshot, restore, encode_action, decode_action = dump_state, load_state, bytes, bytes


def test_a_recorder_mends_a_game_that_stops_half_way():
    def play(recorder):
        for _ in range(2):
            recorder.tick()
            recorder.seat_changed(0, True)

    for line in count():
        recorder = Recorder(game := Careless())
        if not interrupted_at(line, throw, play, recorder):
            break
        assert game.numbers[1] == game.numbers[2]
        recorder.tick()
        verdict = recorder.replay().verify()
        assert (verdict.ok, verdict.hash) == (True, game.state_hash()), line
    assert line > 50


@pytest.mark.parametrize("call", ["undo", "redo", "walk"])
def test_sokobans_history_stays_in_step(call):
    level = sokoban.Level.from_text("########|#@$   .#|########")
    for line in count():
        play = sokoban.Play(level)
        play.play("RR*R")
        work = (lambda p=play: p.play("RR")) if call == "walk" else getattr(play, call)
        if not interrupted_at(line, throw, work):
            break
        assert play.moves == len(play.lurd()) == play.boxes()[0].position.x - 2
        while play.redo():
            pass
        assert play.moves in (3, 4)
        while play.undo():
            pass
        assert str(play) == str(level)


@contextmanager
def numpy_asking_enums():
    """The places where NumPy runs an enum's Python, and so drops any interrupt that comes."""
    places = set()

    def note(cls, name):
        if name.startswith("__array"):
            frame = sys._getframe(1)
            places.add(f"{frame.f_code.co_filename}:{frame.f_lineno}")
        return usual(cls, name) if usual else type.__getattribute__(cls, name)

    usual = getattr(enum.EnumType, "__getattr__", None)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(enum.EnumType, "__getattr__", note, raising=False)
        yield places


@pytest.mark.parametrize("game_name", tickboard.games())
def test_numpy_never_meets_an_enum(game_name):
    def use():
        recorder = Recorder(game := tickboard.new(game_name))
        tickboard.run(recorder, ticks=20)
        recorder.replay().verify(), game.view(), tickboard.from_bytes(game.to_bytes())

    use()
    with numpy_asking_enums() as places:
        use()
    assert not {place for place in places if place.startswith(OURS[0])}


def test_that_check_can_fail():
    with numpy_asking_enums() as places:
        assert sokoban.starter_pack()[0].analysis()._tiles[0] != sokoban.TileKind.BOX
    assert [place.startswith(__file__) for place in places] == [True]


@pytest.mark.parametrize("number", interrupts.SIGNALS)
@pytest.mark.parametrize("game_name", ["life", "sokoban"])
def test_an_interrupted_run_writes_its_files(game_name, number, cli, tmp_path, monkeypatch):
    def tick(recorder, actions, usual=Recorder.tick):
        usual(recorder, actions)
        if recorder.game.ticks == 5:
            signal.raise_signal(number)

    def save(replay, path, usual=Replay.save):
        signal.raise_signal(number)  # an impatient second one
        usual(replay, path)

    monkeypatch.setattr(Recorder, "tick", tick)
    monkeypatch.setattr(Replay, "save", save)
    before = signal.signal(
        number, signal.default_int_handler if number == signal.SIGINT else signal.SIG_DFL
    )
    try:
        done = cli("run", game_name, "--record", tmp_path / "r", "--save", tmp_path / "s")
    finally:
        signal.signal(number, before)
    verdict = Replay.load(tmp_path / "r").verify()
    assert (done.code, verdict.ok, verdict.ticks) == (130, True, 5)
    assert tickboard.load(tmp_path / "s").state_hash() == verdict.hash


def test_what_is_held_can_still_be_ended():
    sent = 0
    with pytest.raises(KeyboardInterrupt), interrupts.held():  # noqa: PT012
        for sent in range(1, 9):  # noqa: B007
            send()
    assert (sent, signal.getsignal(signal.SIGINT)) == (3, signal.default_int_handler)
