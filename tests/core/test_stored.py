"""Saves and replays."""

import struct

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import EXAMPLES, FIXTURES

import tickboard
from tickboard import FormatError, Replay
from tickboard.core import container
from tickboard.core.container import Kind
from tickboard.core.replay import Input, Recording, ScoreChange
from tickboard.core.usercode import import_object

PIG = f"{EXAMPLES / 'pig.py'}:Pig"
Pig = import_object(PIG)


def recorded():
    recorder = tickboard.Recorder(Pig(seed=4), ["a", "b"])
    tickboard.run(recorder, ticks=30)
    return recorder.replay().to_bytes()


def altered(change):
    """A replay that was changed and given a right checksum again."""
    recording = container.unpack(Kind.REPLAY, recorded(), Recording)
    change(recording)
    return container.pack(Kind.REPLAY, recording)


def with_start(**fields):
    return lambda r: setattr(r, "start", msgspec.structs.replace(r.start, **fields))


def test_a_plain_games_files_of_version_1_still_open():
    replay = Replay.load(FIXTURES / "v1" / "pig.replay", Pig)
    saved = tickboard.load(FIXTURES / "v1" / "pig.save", Pig)
    assert (replay.verify().ok, replay.steps, saved.seats) == (True, 30, 3)
    assert saved.state_hash() == replay.play().state_hash()


def test_every_cut_and_every_changed_byte_is_noticed():
    data = Pig().to_bytes()
    for at in range(1, len(data)):
        with pytest.raises(FormatError, match="truncated"):
            tickboard.from_bytes(data[:at], Pig)
        with pytest.raises(FormatError):
            tickboard.from_bytes(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :], Pig)
    with pytest.raises(FormatError, match="checksum"):
        tickboard.from_bytes(data + b"\n", Pig)


def test_a_newer_format_and_the_wrong_kind_say_so():
    data = recorded()
    with pytest.raises(FormatError, match="format version 2, newer"):
        Replay.from_bytes(data[:8] + struct.pack("<H", 2) + data[10:], Pig)
    with pytest.raises(FormatError, match="a replay, not a save"):
        tickboard.from_bytes(data, Pig)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (with_start(rules_version=2), "rules version 2, newer"),
        (with_start(game="hog"), "holds the game 'hog', not 'pig'"),
        (with_start(options={"file": "notes.txt"}), "self-contained"),
        (with_start(options={"seats": 99}), "seats must be from 2 to 6"),
        (with_start(options={"make": 1, "game": 2}), "unknown option"),
        (with_start(state=b"\x90"), "not valid"),
        (lambda r: setattr(r, "steps", 31), "one hash for each"),
        (lambda r: setattr(r, "steps", 10**12), "not valid"),
        (lambda r: r.inputs.reverse(), "out of order"),
        (lambda r: r.inputs.append(Input(29, 2, bytes(4))), "seat 2"),
        (lambda r: r.inputs.append(Input(29, 1, b"\x07\0\0\0")), "not an action"),
    ],
)
def test_impossible_contents_are_refused(change, cause):
    with pytest.raises(FormatError, match=cause):
        Replay.from_bytes(altered(change), Pig)


def test_a_file_cannot_name_code_to_run(tmp_path):
    (tmp_path / "evil.py").write_text("raise SystemExit")
    with pytest.raises(FormatError, match="not registered"):
        Replay.from_bytes(altered(with_start(game=f"{tmp_path / 'evil.py'}:x")))


def spoil_hash(recording):
    recording.hashes = recording.hashes[:136] + bytes(8) + recording.hashes[144:]


def test_verify_names_the_first_bad_tick(cli, tmp_path):
    (path := tmp_path / "pig.replay").write_bytes(altered(spoil_hash))
    done = cli("verify", path, "--game", PIG, "--json")
    assert (done.code, done.rows[0]["bad_tick"]) == (1, 17)
    assert "the first bad tick is 17" in done.err


def test_an_illegal_recorded_action_fails_the_check():
    data = altered(lambda r: r.inputs.__setitem__(0, Input(0, 0, b"\x01\0\0\0")))
    verdict = Replay.from_bytes(data, Pig).verify()
    assert (verdict.ok, verdict.bad_tick, "illegal" in verdict.reason) == (False, 0, True)


def test_an_older_hash_version_is_checked_by_its_scores():
    def older(recording):
        spoil_hash(recording)
        with_start(hash_version=0)(recording)

    def older_and_wrong(recording):
        older(recording)
        recording.scores.append(ScoreChange(30, [999, 0]))

    verdict = Replay.from_bytes(altered(older), Pig).verify()
    assert (verdict.ok, verdict.checked) == (True, ("scores",))
    assert Replay.from_bytes(altered(older_and_wrong), Pig).verify().bad_tick == 30


class Careful(Pig):
    def check_state(self, state):
        if len(state.banked) != self.seats or not 0 <= state.turn < self.seats:
            raise ValueError("no such seat")


@given(st.data())
def test_any_body_under_a_right_checksum_is_refused_or_gets_a_verdict(data):
    body = bytearray(msgspec.msgpack.encode(container.unpack(Kind.REPLAY, recorded(), Recording)))
    body[data.draw(st.integers(0, len(body) - 1))] = data.draw(st.integers(0, 255))

    try:
        replay = Replay.from_bytes(container.pack(Kind.REPLAY, msgspec.Raw(bytes(body))), Careful)
    except FormatError:
        return
    assert isinstance(replay.verify(), tickboard.Verdict)


def test_a_damaged_header_is_called_that(cli, tmp_path):
    data = recorded()
    damaged = [data[:at] + bytes([data[at] ^ 0x81]) + data[at + 1 :] for at in range(22)]
    damaged += [bytes(22) + data[22:], b"\xef\xbf\xbd" + data[1:], data[3:]]
    for contents in damaged:
        (path := tmp_path / "pig.replay").write_bytes(contents)
        done = cli("verify", path, "--game", PIG)
        assert (done.code, "its header is damaged" in done.err) == (2, True), done.err
    path.write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(30))
    assert "not a Tickboard save or replay" in cli("verify", path).err


def test_what_is_not_bytes_is_no_action_of_a_plain_game():
    with pytest.raises(FormatError, match="must be bytes, not None"):
        Pig().decode_action(None)
