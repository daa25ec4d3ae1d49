"""Training, and the files of weights that it writes."""

import pickle
from importlib import resources
from pathlib import Path

import numpy as np
import pytest
import xxhash
from othello.oracle import random_record

import tickboard
from tickboard import othello
from tickboard.othello.search import selfplay, weights
from tickboard.othello.search.network import DISC

FIXTURES = Path(__file__).parent.parent / "fixtures" / "othello"


def test_training_gives_the_same_weights_everywhere(cli, tmp_path):
    """If this changes, the command no longer reproduces the shipped weights."""
    path = tmp_path / "w.npz"
    assert cli("othello", "train", "--games", 200, "--threads", 2, "-o", path).code == 0
    learned = weights.read_weights(path)
    assert (
        xxhash.xxh3_64_hexdigest(learned.table.tobytes() + learned.plies.tobytes())
        == "0df569c8026abfea"
    )


@pytest.mark.bounds
def test_self_play_labels_its_endings_exactly_on_any_number_of_threads():
    one, two = (
        selfplay.play(weights.shipped(), 210, selfplay.Style(1, 6, 7), 3, n) for n in (1, 2)
    )
    assert one.tobytes() == two.tobytes()
    engine = othello.Engine(1)
    for own, other, label, _ in one[one[:, -6]["own"] != 0][:40, -6]:
        game = othello.Game.from_state(othello.Board(int(own), int(other)), othello.Stone.BLACK)
        assert label == DISC * engine.solve(game).score


def test_weights_of_version_1_score_as_they_did_in_their_release():
    engine = othello.Engine(1, weights=FIXTURES / "weights-version-1.npz")
    released = [-16.5, -3.75, 20.625, 5.375, 9.5, -13.625, 0.25, 3.5]
    released += [3.625, 2.125, -2.875, 2.125, 3.75, 0.25, -1.375]
    games = [random_record(empties, empties).end() for empties in range(3, 60, 4)]
    for each in (engine, pickle.loads(pickle.dumps(engine))):
        assert [each.search(game, depth=1).score for game in games] == released


@pytest.mark.parametrize(
    ("arrays", "reason"),
    [
        ({}, "no fitting 'version'"),
        ({"weights": np.zeros((15, 3), np.int8)}, "no fitting 'weights'"),
        ({"version": 2, "table": np.zeros(5)}, "no fitting 'table'"),
        ({"version": 3}, "newer"),
        ({"version": np.array([print], object)}, "not a file of Othello weights"),
        ({"table": np.zeros(2**25, np.int8)}, "larger than"),
    ],
)
def test_other_arrays_are_refused(tmp_path, arrays, reason):
    np.savez_compressed(tmp_path / "w.npz", **arrays)
    with pytest.raises(tickboard.FormatError, match=rf"w\.npz.*{reason}"):
        othello.Engine(1, weights=tmp_path / "w.npz")


def test_a_damaged_file_is_refused(tmp_path):
    whole = (resources.files(weights.__package__) / "weights.npz").read_bytes()
    assert len(whole) < 2_000_000
    for data in (b"", b"text", whole[:-100], whole[:5000] + bytes(50) + whole[5050:]):
        (tmp_path / "w.npz").write_bytes(data)
        with pytest.raises(tickboard.FormatError, match="damaged"):
            othello.Engine(1, weights=tmp_path / "w.npz")
