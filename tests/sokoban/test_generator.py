import re

import pytest
from sokoban.oracle import LETTERS, Oracle

from tickboard import InvalidArgument
from tickboard.sokoban import generate, solve, starter_pack


@pytest.mark.parametrize("tiling", LETTERS)
def test_levels_are_solvable_closed_and_various(tiling):
    levels = [generate(seed, tessellation=tiling, width=9, height=6, boxes=2) for seed in range(8)]
    assert len({level.tiles for level in levels}) == 8
    for level in levels:
        analysis = level.analysis()
        assert (len(analysis.boxes()), analysis.is_playable_area_confined()) == (2, True)
        assert analysis.boxes_positions().isdisjoint(analysis.goals_positions())
        assert level.height <= 6
        assert Oracle(level).fewest_pushes() >= 2


def test_too_many_boxes_are_refused():
    with pytest.raises(InvalidArgument, match="larger board"):
        generate(width=5, height=5, boxes=9)


def test_the_starter_pack_is_what_its_notes_say():
    assert {level.tessellation for level in starter_pack()} == set(LETTERS)
    for level in starter_pack():
        seed, width, height, boxes, pushes = map(int, re.findall(r"\d+", " ".join(level.notes)))
        shape = {"tessellation": level.tessellation, "width": width, "height": height}
        assert generate(seed, boxes=boxes, **shape).rows() == level.rows()
        assert solve(level, optimal=True).pushes == pushes
