from functools import partial

import numpy as np
import pytest
from PIL import Image
from support import EXAMPLES

from tickboard import lab
from tickboard.core.usercode import import_file


def test_the_trained_agent_beats_the_random_bot():
    agent = import_file(EXAMPLES / "train_othello.py").train(rounds=80)
    best = lab.match("othello", {"agent": agent, "random": "random"}, 400).standings[0]
    assert best.bot == "agent"
    assert best.win_rate >= 0.8


@pytest.mark.parametrize("game", [f"{EXAMPLES / 'pig.py'}:Pig", "sokoban"])
def test_alphazero_trains_plots_and_goes_on_from_its_checkpoint(game, tmp_path, monkeypatch):
    example = import_file(EXAMPLES / "alphazero.py")
    assert len((EXAMPLES / "alphazero.py").read_text().splitlines()) < 120
    for name, value in {
        "GAMES": 8,
        "STEPS": 4,
        "HIDDEN": (8, 8),
        "STAGES": 2,
        "RIVAL": "random",
    }.items():
        monkeypatch.setattr(example, name, value)
    monkeypatch.setattr(lab, "match", partial(lab.match, ticks=3))
    weights = []
    for _ in range(2):
        assert example.train(game, 0, tmp_path, games=2).forfeits == 0
        weights.append(np.load(next(tmp_path.glob("*.npz")))["arr_2"])
    assert np.isfinite(weights).all()
    assert not np.array_equal(*weights)
    assert Image.open(next(tmp_path.glob("*.png"))).size == (640, 400)
