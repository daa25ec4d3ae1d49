import pickle
import random

import numpy as np
import pytest
from support import FIXTURES

import tickboard
from tickboard import FormatError, InvalidArgument, TickboardWarning, lab, sokoban
from tickboard.sokoban import stack


def boxoban(seed, count):
    """Playable levels of random walls, some with two pushers, or with pieces that are walled in."""
    rng, levels = random.Random(seed), []
    while len(levels) < count:
        cells = [*"@@"[: 1 + (rng.random() < 0.2)], *"$$..*", *"#" * 24]
        cells += " " * (64 - len(cells))
        rng.shuffle(cells)
        rows = [
            "#" * 10,
            *("#" + "".join(cells[y : y + 8]) + "#" for y in range(0, 64, 8)),
            "#" * 10,
        ]
        if not sokoban.Level.from_text(rows).problems():
            levels.append(f"; {len(levels)}\n" + "\n".join(rows) + "\n")
    return "\n".join(levels)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for module in ("stack", "rules.levelset"):
        monkeypatch.setattr(f"tickboard.sokoban.{module}.LEVELS_AT_ONCE", 7)
    (tmp_path / "train").mkdir()
    (tmp_path / "train" / "2.txt").write_text(boxoban(0, 10))
    (tmp_path / "train" / "10.TXT").write_bytes(boxoban(1, 10).encode().replace(b"\n", b"\r\n"))
    (tmp_path / "train" / "11.txt").write_text("Mine\n\n" + boxoban(2, 10), encoding="utf-16")
    (tmp_path / "train" / "._2.txt").write_bytes(b"\0\5")
    (tmp_path / "notes.md").write_text("#####\n#@$.#\n#####")
    return tmp_path


def listed(folder):
    names = "2.txt", "10.TXT", "11.txt"
    return [level for name in names for level in sokoban.read_collection(folder / "train" / name)]


@pytest.mark.parametrize("reverse", [False, True])
def test_a_folder_plays_as_its_levels_do(folder, reverse):
    ours = tickboard.new("sokoban", file=folder, reverse=reverse)
    theirs = tickboard.new("sokoban", levels=listed(folder), reverse=reverse)
    assert ours._levels.stack
    assert ours.info == theirs.info
    for seed in range(31):
        games = ours.restarted(seed), theirs.restarted(seed)
        for game in games:
            tickboard.run(game, ticks=40)
        assert games[0].view() == games[1].view()
        assert games[0].dump_state() == games[1].dump_state()
        assert np.array_equal(games[0].observation(0), games[1].observation(0))
    for twin in (tickboard.from_bytes(games[0].to_bytes()), pickle.loads(pickle.dumps(games[0]))):
        assert twin.restarted(17).view() == theirs.restarted(17).view()


def test_levels_are_numbered_through_the_folder(folder):
    alone, envs = (
        tickboard.new("sokoban", file=folder, level=12),
        lab.gymnasium_vector_env(file=folder),
    )
    assert alone.level == listed(folder)[11]
    assert envs.reset(seed=29)[1]["level"].tolist() == [30]
    envs.set_attr("game", alone)
    assert envs.get_attr("game")[0].level == alone.level


def test_what_cannot_be_played_is_left_out_with_a_warning(folder):
    (folder / "README.txt").write_text("Levels for training.")
    (folder / "a.txt").write_text(boxoban(3, 1).replace(".", " "))
    with pytest.warns(TickboardWarning) as caught:
        game = tickboard.new("sokoban", file=folder)
    assert "README.txt" in str(caught[0].message)
    assert "level 1 can't be played" in str(caught[1].message)
    assert (game.level, game.level.number) == (listed(folder)[0], 2)


def test_levels_of_other_sizes_may_be_among_them(folder):
    (folder / "z.xsb").write_text("#####\n#@$.#\n#####")
    assert tickboard.new("sokoban", 30, file=folder).level.size == (5, 3)


def test_limits_and_damage_are_named(folder, monkeypatch):
    stored = tickboard.new("sokoban", file=folder).options["levels"]
    for damage in ({"width": 7}, {"tiles": stored["titles"]}, {"tiles": "?"}, {"titles": 3}):
        with pytest.raises(InvalidArgument, match="stored levels can't be read"):
            tickboard.new("sokoban", levels=stored | damage)
    (folder / "empty").mkdir()
    with pytest.raises(FormatError, match="holds no levels"):
        tickboard.new("sokoban", file=folder / "empty")
    monkeypatch.setattr(stack, "MAX_STACK_CELLS", 2000)
    with pytest.raises(FormatError, match="pass the limit"):
        tickboard.new("sokoban", file=folder)


def test_a_stored_stack_opens():
    game = tickboard.load(FIXTURES / "stack.save")
    assert (game.ticks, game.level) == (5, sokoban.parse_collection(boxoban(0, 3))[2])
