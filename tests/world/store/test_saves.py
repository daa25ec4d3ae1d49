"""Saves that are damaged, or are of another world."""

import gc

import msgspec
import numpy as np
import pytest

import tickboard
from tickboard import FormatError, InvalidArgument
from tickboard.core import container
from tickboard.world import (
    Grid2,
    Mut,
    World,
    chunks_in_use,
    component,
    parallel,
    singleton,
    system,
)
from tickboard.world.sand import Brush


def world_of(cell=int, **settings):
    @singleton
    class Land:
        cells: Grid2[cell] = Grid2(70, 0)

    @component
    class Flag:
        raised: bool = True

    world = World(singletons=[Land], **settings)
    world[Land].cells[69, -1] = world[Land].cells[0, 0] = 1
    world.spawn(Flag())
    return world


def test_a_world_with_other_types_is_named():
    world = world_of()
    for other, message in [
        (World(), "other types: it holds 'Flag'"),
        (world_of(seats=2), "1 seats"),
        (world_of(name="mine"), "not 'mine'"),
    ]:
        with pytest.raises(FormatError, match=message):
            tickboard.from_bytes(world.to_bytes(), other)
        with pytest.raises(InvalidArgument):
            other.restore(world.snapshot())
    with pytest.raises(FormatError, match="input"):
        world.load_state(World(input=Brush).dump_state())


def places(*rows):
    return np.array(rows, "<i4").tobytes()


@pytest.mark.parametrize(
    ("where", "changes", "message"),
    [
        ("world", {"format": 2}, "format 2"),
        ("world", {"ticks": 5}, "time"),
        ("world", {"next_entity": 1}, "entity"),
        ("world", {"last_inputs": b"x"}, "inputs"),
        ("Flag", {"records": b"\2"}, "bool"),
        ("Flag", {"records": b""}, "cut"),
        ("Flag", {"entities": (9).to_bytes(8, "little")}, "entities of Flag"),
        ("_Alive", {"records": (9).to_bytes(8, "little")}, "scene"),
        ("grid", {"size": [69, 0]}, "past its size"),
        ("grid", {"size": [-1, 0]}, "not valid"),
        ("grid", {"size": [70]}, "cut"),
        ("grid", {"places": places((1, -1, 0), (1, -1, 0))}, "order"),
        ("grid", {"places": places((2, -1, 0), (0, 0, 0))}, "astray"),
        ("grid", {"places": places((1, -1, 0), (0, 2**25, 0))}, "astray"),
        ("grid", {"places": places((1, -1, 0), (0, 0, 1))}, "astray"),
        ("grid", {"cells": bytes(2 * 16384)}, "blank"),
    ],
)
def test_damage_is_refused_and_changes_nothing(where, changes, message):
    world = world_of()
    saved = msgspec.msgpack.decode(world.dump_state())
    parts = {table["type"].partition("(")[0]: table for table in saved["tables"]}
    {**parts, "world": saved, "grid": parts["Land"]["grids"][0]}[where].update(changes)
    gc.collect()
    before = world.state_hash(), chunks_in_use()
    with pytest.raises(FormatError, match=message):
        world.load_state(msgspec.msgpack.encode(saved))
    assert (world.state_hash(), chunks_in_use()) == before


def resized(world, size):
    """Its save, with another size for its grid and a right checksum."""
    save = container.unpack(container.Kind.SAVE, world.to_bytes(), container.Save)
    state = msgspec.msgpack.decode(save.state)
    (grid,) = (grid for table in state["tables"] for grid in table["grids"])
    grid["size"] = size
    save = msgspec.structs.replace(save, state=msgspec.msgpack.encode(state))
    return container.pack(container.Kind.SAVE, save), save.state


@pytest.mark.parametrize("name", ["life", "heat", "sand"])
@pytest.mark.parametrize("side", [0, 65, 65_535, 2**31 - 1])
def test_a_grid_whose_size_was_changed_is_refused(name, side):
    world = tickboard.new(name, width=64, height=64)
    data, state = resized(world, [side, 64])
    with pytest.raises(FormatError):
        tickboard.from_bytes(data)
    if side != 65:  # which is the sound state of a world with other options
        before = world.state_hash()
        with pytest.raises(FormatError):
            world.load_state(state)
        assert world.state_hash() == before


def test_only_a_grid_that_is_looped_over_has_a_largest_size():
    @singleton
    class Land:
        cells: Grid2[int] = Grid2(8, 8)

    @system
    def rise(land: Mut[Land]):
        for at in parallel(land.cells):
            land.cells[at] += 1

    looping, sparse = World([rise]), World(singletons=[Land])
    with pytest.raises(FormatError, match=r"Land\.cells has become 2147483647 x 8, too large"):
        looping.load_state(resized(looping, [2**31 - 1, 8])[1])
    looping.load_state(resized(looping, [4000, 8])[1])
    sparse.load_state(resized(sparse, [2**31 - 1, 8])[1])
    assert (looping[Land].cells.size.x, sparse[Land].cells.size.x) == (4000, 2**31 - 1)
