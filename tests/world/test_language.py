"""The Python that rules may use. Each function is run compiled and as it is, and must agree."""

import ctypes
import ctypes.util
import dataclasses
import enum
import itertools
from typing import NamedTuple

import numpy as np
import pytest

import tickboard
from tickboard.world import (
    ByteEnum,
    Grid2,
    Mut,
    World,
    float2,
    int2,
    parallel,
    singleton,
    struct,
    system,
)


class Stuff(ByteEnum):
    AIR = 0
    MUD = 1
    OIL = 2

    @property
    def is_wet(self):
        return self != Stuff.AIR


class Side(enum.IntFlag):
    LEFT = 1
    RIGHT = 2


class Pair(NamedTuple):
    first: int
    second: int = 9


@struct
class Account:
    balance: int = 10
    spot: int2 = int2(1, 2)

    def pay(self, amount):
        self.balance -= amount

    def __add__(self, other):
        return Account(self.balance + other.balance)


@dataclasses.dataclass(frozen=True)
class Settings:
    title: str = "not a number"
    gravity: int = 3


STEPS = (int2(1, 0), int2(0, -1), int2(-2, 2))
PRIMES = [2, 3, 5, 7, 11]
SQUARES = [n * n for n in range(300)]
KERNEL = np.array([[1, 2, 1], [2, 4, 2], [1, 2, 300]])
WEIGHT = {Stuff.AIR: 0, Stuff.MUD: 5, Stuff.OIL: 2}
WET = frozenset({Stuff.MUD, Stuff.OIL})
SETTINGS = Settings()
ABS = ctypes.CDLL(ctypes.util.find_library("c")).abs
ABS.argtypes, ABS.restype = [ctypes.c_int], ctypes.c_int


def while_break_continue_else(n):
    total = 0
    while n > 0:
        n -= 1
        if n % 3 == 0:
            continue
        if n == 17:
            break
        total += n
    else:
        total += 1000
    return total


def early_returns_from_loops(n):
    for a in range(2, 40):
        for b in range(a, 0, -3):
            if a * b == n:
                return a * 100 + b
    while True:
        half = n // 2
        if half < 5:
            break
        n = half
    return -half


def ranges(n):
    up = sum(range(n)) + sum(i * i for i in range(-n, n, 4) if i % 3)
    down = sum(i * k for k, i in enumerate(reversed(range(n, -7, -(n % 3 + 1))), 1))
    down += sum(a * b + n for a, b in itertools.product(range(3), repeat=2))
    return up + down + len(range(3, n)) + (n in range(4, 30, 2))


def a_loop_widens_a_type(n):
    total, steps = 0, 0
    for _ in range(n % 9):
        total += steps
        steps += 0.5
    return int(total * 2)


def conditions(n):
    picked = (n % 4 and n % 5) or -1
    return picked + (0 < n <= 10) * 10 + (not n) * 100 + (n in (1, 5) or n not in {7, 8}) * 1000


def walrus_and_match(n):
    match (rest := n % 6), n > 9:
        case ((0 | 1), True):
            return 1
        case 2, _ if n > 3:
            return 2
        case other, False:
            return 10 + other
    return rest * 100


def tables(n):
    found = PRIMES[n % 5] + PRIMES[-(n % 5) - 1] + SQUARES[abs(n)] + int(KERNEL[n % 3, n // 3 % 3])
    return found + sum(int(row[n % 3]) for row in KERNEL) + KERNEL.shape[0] + SETTINGS.gravity


def enums(n):
    stuff = Stuff(n % 3)
    sides = Side.LEFT | Side.RIGHT if stuff is Stuff.OIL else Side.LEFT
    found = WEIGHT[stuff] + WEIGHT.get(stuff, 1) + stuff.value + stuff.is_wet + (stuff in WET)
    return (
        found + bool(sides & Side.RIGHT) * 50 + sum(s * w for s, w in WEIGHT.items()) + len(Stuff)
    )


def lists(n):
    counts = [0] * 4
    for i in range(abs(n)):
        counts[i * i % 4] += i
    low, _ = counts[:2]
    return max(counts) - min(counts[1:]) + sorted([n, 4, -n])[1] + low


def folds(n):
    some = any(step.x * n > 5 for step in STEPS) + all(p < n for p in PRIMES) * 2
    return (
        some
        + max((p for p in PRIMES if p < n), default=-1)
        + min(a * b for a, b in zip(PRIMES, STEPS[2], strict=False))
    )


def vectors(n):
    at = int2(n, 1) + STEPS[n % 3] * 2 - (1, 1)
    x, y = abs(at) // 2
    return x * 100 + y + at[1] + int((float2(at) / 4).x) + (at == int2(6, 0)) * 7


def charge(account: Mut[Account], amount: int = 2):
    account.balance -= amount


def structs(n):
    account, pair = Account(n) + Account(), Pair(n)._replace(first=n + 1)
    account.pay(3)
    charge(account)
    charge(account, amount=n % 4)
    moved = dataclasses.replace(account, spot=int2(n, n))
    first, second = pair
    return moved.balance + moved.spot.y + account.spot.y + first * second + (moved == account)


@tickboard.kernel
def doubled(n: int) -> int:
    return 2 * n


def apply(function, *arguments):
    return function(*arguments)


def other_functions(n):
    return ABS(n) + apply(vectors, n) + divmod(n, 7)[1] + pow(n, 2)


class Phase(enum.Enum):
    NEW = 0
    FULL = 1


def truth_of_enums(n):
    sides = Side(n % 4)
    flags = (Side.LEFT in sides) + (Side.RIGHT not in sides) * 2 + bool(sides) * 4
    return flags + (8 if Phase(n % 2) else 0) + (16 if Stuff(n % 3) else 0)


def list_methods(n):
    votes = [n % 3, n % 4, n % 5, 2]
    others = votes[1:]
    others[0] = 7
    best = votes.index(max(votes)) * 10 + sorted(votes, reverse=True)[1] * 100
    return best + votes.count(2) + STEPS.index(STEPS[n % 3]) * 1000 + sum(others)


FUNCTIONS = [
    truth_of_enums,
    list_methods,
    while_break_continue_else,
    early_returns_from_loops,
    ranges,
    a_loop_widens_a_type,
    conditions,
    walrus_and_match,
    tables,
    enums,
    lists,
    folds,
    vectors,
    structs,
    other_functions,
]


@singleton
class Row:
    stepped: Grid2[int] = Grid2(70, 1)
    ordered: Grid2[int] = Grid2(70, 1)


def results_of(function):
    @system
    def fill(row: Mut[Row]):
        for at in parallel(row.stepped):
            row.stepped[at] = function(at.x - 10)
        for x in range(row.ordered.size.x):
            row.ordered[x, 0] = function(x - 10)

    world = World([fill])
    world.tick()
    assert (world[Row].stepped.to_numpy() == world[Row].ordered.to_numpy()).all()
    return world[Row].stepped.to_numpy()[0].tolist()


@pytest.mark.parametrize("function", FUNCTIONS)
def test_it_means_what_it_means_in_python(function):
    assert results_of(function) == [function(n) for n in range(-10, 60)]


def test_a_kernel_is_a_helper_too():
    assert results_of(doubled) == list(range(-20, 120, 2))


def test_an_index_out_of_range_reads_zero():
    def beyond(n):
        return PRIMES[n] + KERNEL[n, 0] * 100

    assert results_of(beyond)[4:17] == [0, 2, 3, 105, 207, 111, 102, 203, 105, 7, 11, 0, 0]


def test_structs_are_values():
    def copied(n):
        first = Account(n)
        second = first
        second.balance += 1
        second.spot.x = 50
        return first.balance + first.spot.x + second.spot.x

    assert results_of(copied) == [n + 51 for n in range(-10, 60)]


def test_a_missing_item_has_the_index_minus_one():
    assert results_of(lambda n: PRIMES.index(n))[11:15] == [-1, 0, 1, -1]


def test_a_finished_loops_variable_carries_through_an_ordered_loop():
    @system
    def number(row: Mut[Row]):
        for i in range(3):
            row.stepped[i, 0] = 1
        for at in row.ordered:
            i += 1
            row.ordered[at] = i
        _ = 0
        for at in row.stepped:
            _ = _ + 1
            row.stepped[at] = _

    world = World([number])
    world.tick()
    assert world[Row].ordered.to_numpy()[0].tolist() == list(range(3, 73))
    assert world[Row].stepped.to_numpy()[0].tolist() == list(range(1, 71))


def test_names_are_free_again_after_their_loop():
    @system
    def reuse(row: Mut[Row]):
        for i in range(2):
            for at in parallel(row.stepped):
                row.stepped[at] += i + 1
        for at in row.ordered:
            if at.x == 3:
                break
            row.ordered[at] = at.x
        for at in parallel(row.stepped):
            for i in range(2):
                row.stepped[at] += i  # a step doesn't see its own writes
            for p in row.ordered:
                if row.ordered[p] == at.x:
                    row.stepped[at] = 9

    world = World([reuse])
    world.tick()
    assert world[Row].stepped.to_numpy()[0, :5].tolist() == [9, 9, 9, 4, 4]
