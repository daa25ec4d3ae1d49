"""Adding games to a file leaves all else in it as it was."""

from dataclasses import replace

import pytest
from support import SHARED

from tickboard.sokoban import SavedGame, read_collection
from tickboard.sokoban.formats.files import copy_with_games

BOARD = "#####\n#@$.#\n#####\n"
GAME = SavedGame("R", "Solution 1/1", "Tickboard")
LAYOUTS = {
    "bare": f"{BOARD}\n{BOARD}\n{BOARD}".rstrip(),
    "titles above": f":: a format note\n\nAné\n\n{BOARD}\nOld\nlrR\n\nTwo\n\n{BOARD}\n3\n\n{BOARD}",
    "comments": f"; 1\n\n{BOARD}\n; 2\n{BOARD}\n; 3\n'Duh!'\n{BOARD}\n\n",
    "keys below": f"{BOARD}Title: Oné\nBy A\n\n{BOARD}Title: 2\nComment:\nx\nComment-End:\n",
    "no blank lines": f"; 1\n{BOARD}; 2\n{BOARD}; 3\n{BOARD}",
    "a level that can't be read": f"1\n\n{BOARD}\n2\n\n#####\n#@$?#\n#####\n\n3\n\n{BOARD}",
}


def add_to_each(source, target, step=1):
    before = read_collection(source)
    games = {level.number: GAME for level in before[::step]}
    assert copy_with_games(source, target, games, None)
    after, rest = read_collection(target), iter(target.read_bytes())
    assert all(byte in rest for byte in source.read_bytes())
    assert (replace(after, levels=before.levels), len(after.errors)) == (before, len(before.errors))
    for old, new in zip(before, after, strict=True):
        assert replace(new, saved_games=old.saved_games) == old
        added = [game.moves for game in new.saved_games if game not in old.saved_games]
        assert added == ["R"] * (old.number in games)
        assert len(new.saved_games) == len(old.saved_games) + len(added)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("encoding", "ending"),
    [("utf-8", "\n"), ("cp1252", "\r\n"), ("utf-16", "\r\n"), ("utf-8-sig", "\r")],
)
def test_every_byte_stays(tmp_path, layout, encoding, ending):
    (source := tmp_path / "a.sok").write_bytes(
        LAYOUTS[layout].replace("\n", ending).encode(encoding)
    )
    for step in (1, 2):
        add_to_each(source, target := tmp_path / "b.sok", step)
        assert not {"\r", "\n"} & set(target.read_bytes().decode(encoding).replace(ending, ""))


@pytest.mark.corpus
def test_real_files(tmp_path):
    files = [
        f for f in (SHARED / "sokoban/data").glob("*/*") if f.suffix in (".sok", ".xsb", ".txt")
    ]
    assert len(files) > 20
    for file in files:
        add_to_each(file, tmp_path / "out.sok", 3)
