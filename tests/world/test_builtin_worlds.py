"""Sand, life and heat."""

import numpy as np

import tickboard
from tickboard.world.demos.heat import HOTTEST, Ember, Plate
from tickboard.world.demos.life import Colony
from tickboard.world.demos.sand import Brush, Field, Material


def counts(world):
    return np.bincount(world[Field].cells.to_numpy().ravel(), minlength=4).tolist()


def test_sand_sinks_and_water_levels_and_nothing_is_lost():
    world = tickboard.new("sand", width=70, height=70)
    cells = np.zeros((68, 68), np.uint8)
    cells[:20, :34], cells[40:50, 30:40] = Material.WATER, Material.SAND
    world[Field].cells.load_numpy(cells, (1, 1))
    before = counts(world)
    world.advance(3000)
    cells = world[Field].cells.to_numpy()[1:-1, 1:-1]
    assert counts(world) == before
    assert cells[:10].all()
    assert not cells[13:].any()
    assert not ((cells[1:] == Material.SAND) & (cells[:-1] != Material.SAND)).any()


def test_a_brush_paints_a_line_while_it_is_down_and_spares_the_outer_wall():
    world = tickboard.new("sand", width=64, height=64)
    world[Field].cells.load_numpy(np.zeros((62, 62)), (1, 1))
    for x, down in (5, False), (10, True), (40, True), (50, False):
        world.tick([None, Brush(x, 30, Material.WALL, 0, down)])
    assert np.flatnonzero(world[Field].cells.to_numpy()[30]).tolist() == [0, *range(10, 41), 63]
    world.tick([{"x": 0, "y": 30, "material": 0, "radius": 20, "down": True}])
    assert np.flatnonzero(world[Field].cells.to_numpy()[30]).tolist() == [0, *range(21, 41), 63]


def test_a_glider_crosses_a_chunks_corner():
    world, glider = tickboard.new("life"), [[0, 1, 0], [0, 0, 1], [1, 1, 1]]
    cells = world[Colony].cells
    cells.clear()
    cells.load_numpy(glider, (58, 58))
    world.advance(40)
    assert (cells.to_numpy((68, 68), (3, 3)).tolist(), cells.chunk_count) == (glider, 1)


def test_embers_stay_on_the_plate_and_warm_it():
    world = tickboard.new("heat", width=40, height=30, embers=3)
    world.advance(1000)
    for entity in world.entities(Ember):
        x, y = world[entity, Ember].position
        assert (-1 < x < 41, -1 < y < 31) == (True, True)
    assert 0 < world[Plate].cells.to_numpy().min() < world[Plate].cells.to_numpy().max() <= HOTTEST
