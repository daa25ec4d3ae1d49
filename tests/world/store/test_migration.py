"""Saves and replays from before a game's fields changed."""

from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
import pytest

import tickboard
from tickboard import FormatError, Recorder, Replay
from tickboard import world as w


def yesterday():
    @w.struct
    class Cell:
        heat: int

    @w.input_record
    class Keys:
        push: Annotated[int, w.Bounds(0, 5)]

    @w.singleton
    class Field:
        total: int
        cells: w.Grid2[Cell] = w.Grid2(70, 3)

    @w.component
    class Body:
        at: w.int2
        hp: int
        path: Annotated[list[tuple[int, w.Entity]], w.Most(2)]

    def add(keys: Keys, old: w.Previous[Keys], field: w.Mut[Field]):
        field.total += keys.push + old.push

    world = Scored([add], components=[Body])
    world[Field].cells[66, 2] = Cell(9)
    world.spawn(Body((1, 2), 300, [(4, w.Entity(1))]))
    return world


def today(hp=np.int64, migrate=None):
    @w.struct
    class Cell:
        wet: np.float64 = 0.5
        heat: int = 0

    @w.input_record
    class Keys:
        jump: bool
        push: Annotated[int, w.Bounds(0, 5)]

    @w.singleton
    class Field:
        cells: w.Grid2[Cell] = w.Grid2(8, 8)
        total: int = 0

    @w.singleton
    class Weather:
        wind: int = 4

    notes = {
        "armour": int,
        "path": Annotated[list[tuple[int, w.Entity]], w.Most(5)],
        "at": w.float2,
    }
    body = w.component(
        type("Body", (), {"__annotations__": notes | ({"hp": hp} if hp else {}), "armour": 7})
    )

    def add(keys: Keys, old: w.Previous[Keys], field: w.Mut[Field]):
        field.total += keys.push + old.push

    return Scored([add], singletons=[Weather], components=[body], migrate=migrate), Field


class Scored(w.World):
    def scores(self):
        return [self.view()["singletons"]["Field"]["total"]]


def test_fields_are_matched_by_name():
    (old := yesterday()).tick([{"push": 3}])
    new, field = today()
    new.load_state(old.dump_state())
    new.tick()
    seen = new.view()
    assert seen["entities"][0]["Body"] == {"armour": 7, "path": [[4, 1]], "at": [1, 2], "hp": 300}
    assert (seen["singletons"]["Weather"], new.scores()) == ({"wind": 4}, [6])
    cells = new[field].cells
    assert (cells.size, cells[66, 2].heat, cells[66, 2].wet, cells[0, 0].wet) == (
        (70, 3),
        9,
        0.5,
        0,
    )


@pytest.mark.parametrize(
    ("hp", "cause"), [(None, "no field any more"), (np.uint8, "can't hold 300")]
)
def test_nothing_is_dropped_silently(hp, cause):
    with pytest.raises(FormatError, match=f"Body.hp.*{cause}.*migrate="):
        today(hp)[0].load_state(yesterday().dump_state())

    def migrate(name, fields):
        if name == "Body":
            fields["armour"] = fields.pop("hp") // 2
        return fields

    (new := today(hp, migrate)[0]).load_state(yesterday().dump_state())
    assert new.view()["entities"][0]["Body"]["armour"] == 150


def test_a_replay_is_then_checked_by_its_scores():
    recorder = Recorder(yesterday())
    tickboard.run(recorder, ticks=20)
    verdict = Replay.from_bytes(recorder.replay().to_bytes(), today()[0]).verify()
    assert (verdict.ok, verdict.checked, verdict.scores) == (
        True,
        ("scores",),
        recorder.game.scores(),
    )
    assert verdict.scores > [20]


@dataclass
class Coin:
    worth: int


@dataclass
class Old:
    total: int = 0
    coins: list[Coin] = field(default_factory=list)


@dataclass
class Wider:
    bonus: int = 5
    total: int = 0
    coins: list[Coin] = field(default_factory=list)


@dataclass
class Renamed:
    sum: int = 0
    coins: list[Coin] = field(default_factory=list)


def counter(state, **keywords):
    class Counter(tickboard.PlainSimulation[state], **keywords):
        info = tickboard.GameInfo("counter", tick_rate=1)

        def start(self):
            return state()

        def step(self, actions):
            self.state.coins.append(Coin(self.rng.below(9)))

        def scores(self):
            return [sum(coin.worth for coin in self.state.coins), 0]

    return Counter


def test_a_plain_games_state():
    (game := counter(Old)()).state.total = 3
    tickboard.run(recorder := Recorder(game), ticks=5)
    assert tickboard.from_bytes(game.to_bytes(), counter(Wider)).state == Wider(
        5, 3, game.state.coins
    )
    for state, checked in (Old, ("hashes", "scores")), (Wider, ("scores",)):
        verdict = Replay.from_bytes(recorder.replay().to_bytes(), counter(state)).verify()
        assert (verdict.ok, verdict.checked) == (True, checked)
    with pytest.raises(FormatError, match=r"total.*migrate="):
        tickboard.from_bytes(game.to_bytes(), counter(Renamed))
    renamed = counter(Renamed, migrate=lambda old: {"sum": old.pop("total"), **old})
    assert tickboard.from_bytes(game.to_bytes(), renamed).state.sum == 3
