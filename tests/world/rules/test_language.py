"""The Python that rules may use. Each function is run compiled and as it is, and must agree."""

import copy
import ctypes
import ctypes.util
import dataclasses
import enum
import functools
import itertools
import math
from typing import NamedTuple

import numpy as np
import pytest

import tickboard
from tickboard.world import (
    ByteEnum,
    Grid2,
    Mut,
    Random,
    World,
    clamp,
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

    @property
    def debt(self):
        return -self.balance

    @debt.setter
    def debt(self, amount):
        self.balance = -amount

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
ABS = ctypes.CDLL(ctypes.util.find_library("c") or "msvcrt").abs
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
    account.debt += n // 2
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


def masked_hashes(n):
    mixed = n * 0x9E3779B1 & 0xFFFFFFFF
    mixed = (mixed ^ mixed >> 16) * 0x85EBCA6B % 2**32
    wide = n + 0x9E3779B97F4A7C15 & 0xFFFFFFFFFFFFFFFF
    wide = (wide ^ wide >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    return mixed % 10 - 5 + int(wide % 1000) * 10 + n * 10**10 // 10**9


def wide_numbers(n):
    best, tenth = -1, 0.1
    for i in range(n):
        if np.uint32(i * 7 % 11) > best:
            best = np.uint32(i * 7 % 11)
    root = math.isqrt((np.int64(abs(n) + 1) << 52) - 1) % 1000
    return int(best) + (min(np.uint32(3), n) < 0) + root + int(np.float64(n) * tenth * 1e12 % 1000)


@dataclasses.dataclass(order=True)
class Score:
    points: int
    speed: int = 0

    def __eq__(self, other):
        return self.points == other


def operators_of_types(n):
    spot = clamp(int2(n, 20), 0, int2(9, 8))
    order = (Score(n, 1) < Score(3, 2)) + ((n, 1) >= (4, 2)) * 2 + (Score(n) != 3) * 4
    return order + (~Side(n % 4) == Side.LEFT) * 8 + (Stuff.MUD | Stuff.OIL) + spot.x * spot.y


def patterns(n):
    kept = 7
    match n % 2, n % 3, Pair(n % 5, n):
        case (0, found, _) | (found, 0, _):
            return found
        case _, 1, Pair(0, second=kept):
            return kept
        case 1, *_, Pair(first=3):
            return -3
    first, *rest = kept, n, 2
    return first + sum(rest)


def swap(items, first, second):
    items[first], items[second] = items[second], items[first]


def lists_change_as_in_python(n):
    sums, rows = [n, 1, 2, 3], [[1, 2], [3, 4]]
    for index, value in enumerate(sums):
        sums[(index + 1) % 4] += value
    swap(sums, n % 4, 0)
    swap(rows[n % 2], 0, 1)
    spare = sums.copy()
    for _ in range(n % 3):
        spare[0] = sums[1] + 1
        sums, spare = spare, sums
    spare.sort(reverse=True)
    return sums[0] * 100 + spare[1] + rows[0][0] * 7


def lists_of_varying_length(n):
    open_ways = [step for step in STEPS if step.x * n + step.y >= 0]
    found = []
    for prime in range(2, 6):
        if n % prime == 0:
            found.append(prime)
    found += [1]
    spare = PRIMES[:2] + found
    spare[0] = sorted(spare, reverse=n > 9)[1] + sorted(found, key=lambda prime: prime % 3)[0]
    last = open_ways[n % len(open_ways)].y if open_ways else 9
    last += sum(spare) * 7
    return last + sum(found) * 10 + found[-2 if len(found) > 1 else 0] + (found == [2, 1]) * 1000


def arguments_that_change_things(n):
    dice, accounts = Random.seeded(abs(n)), [Account(), Account(), Account()]
    accounts[dice.below(3)].pay(n)
    spare = copy.copy(accounts[1])
    spare.pay(1)
    return accounts[1].balance + spare.balance + dice.below(dice.below(5) + 2) + dice.below(99)


def first_step_beyond(n):
    for step in STEPS:
        if step.x * n > 2:
            return step
    return None


def maybe_none(n):
    best = None
    for i in range(n % 7):
        if i % 3 and (best is None or i > best):
            best = i
    step = first_step_beyond(n)
    return (best or -1) + (step.x if step else 9) * 10 + ({1: 5}.get(n % 3) is None) * 100


def closures(n):
    def scaled(value, by=n):
        return value * by + offset

    offset = 3
    assert n < 1000, "too large"
    return scaled(2) + sum(map(lambda value: scaled(value, by=2), PRIMES)) + apply(scaled, 1)  # noqa: C417


def keys(n):
    votes = [n % 2, n % 3, n % 4, 1]
    ranked = sorted(STEPS, key=lambda step: abs(step.x * n) % 3, reverse=n > 20)
    nearest = min((abs(n - prime), prime) for prime in PRIMES)[1]
    after = next((prime for prime in PRIMES if prime > n), -1)
    return max(votes, key=votes.count) + ranked[1].y * 3 + nearest + after + min(n, -4, key=abs)


@functools.cache
def more_maths(n):
    lengths = int(math.hypot(n, 4) * 10) + int(math.dist((n, 0), (0, 3)) + math.pow(n, 2))
    return (
        math.gcd(n, 12, 18) + math.lcm(n, 4) + math.prod([n, 2]) + lengths + int(2 ** -(n % 3) * 8)
    )


class Traits(NamedTuple):
    name: str
    weight: int


TRAITS = {Stuff.AIR: Traits("air", 0), Stuff.MUD: Traits("mud", 5), Stuff.OIL: Traits("oil", 2)}
REACTIONS = {Stuff.MUD: {Stuff.OIL: Stuff.AIR}, Stuff.OIL: {Stuff.MUD: Stuff.MUD, 0: Stuff.MUD}}
LEVEL = [[x * y % 7 for x in range(70)] for y in range(70)]
BIRTH, SURVIVAL = {3}, {2, 3}


def picked_constants(n):
    stuff, other = Stuff(n % 3), Stuff(n // 3 % 3)
    lives = n % 5 in (SURVIVAL if n % 2 else BIRTH)
    traits = TRAITS[stuff].weight + (TRAITS[other].name == "mud") + {0: 4, 1: 9}[n % 2]
    shadows = sum(PRIMES * n for PRIMES in range(3))
    found = REACTIONS.get(stuff, {}).get(other, stuff) + LEVEL[n][n % 13] + shadows
    return found + lives * 10 + traits * 20 + (abs, lambda value: value * 2)[n % 2](n)


FUNCTIONS = [
    masked_hashes,
    wide_numbers,
    operators_of_types,
    patterns,
    lists_change_as_in_python,
    lists_of_varying_length,
    arguments_that_change_things,
    maybe_none,
    closures,
    keys,
    more_maths,
    picked_constants,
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


def results_of(function, debug=False):
    @system
    def fill(row: Mut[Row]):
        for at in parallel(row.stepped):
            row.stepped[at] = function(at.x - 10)
        for x in range(row.ordered.size.x):
            row.ordered[x, 0] = function(x - 10)

    world = World([fill], debug=debug)
    world.tick()
    assert (world[Row].stepped.to_numpy() == world[Row].ordered.to_numpy()).all()
    return world[Row].stepped.to_numpy()[0].tolist()


@pytest.mark.parametrize("function", FUNCTIONS)
def test_it_means_what_it_means_in_python(function):
    assert results_of(function) == [function(n) for n in range(-10, 60)]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_debug_mode_agrees(function):
    assert results_of(function, debug=True) == [function(n) for n in range(-10, 60)]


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
        return first.balance + first.spot.x + (second + Account(0)).balance + second.spot.x

    assert results_of(copied) == [2 * n + 52 for n in range(-10, 60)]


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


class Door(enum.Enum):
    SHUT = 1


def test_an_unset_cell_is_false_if_its_enum_has_no_zero():
    assert results_of(lambda n: bool(Door(n % 2)))[:2] == [0, 1]


@pytest.mark.parametrize("threads", [1, 2])
def test_a_failed_assertion_ends_the_tick_each_time(threads):
    def checked(cell):
        assert cell < 5, "too hot"
        return cell

    @system
    def heat(row: Mut[Row]):
        for at in parallel(row.stepped):
            row.stepped[at] = checked(row.stepped[at])
        for at in row.ordered:
            assert row.ordered[at] >= 0
            row.ordered[at] += 1

    world = World([heat], threads=threads)
    world.advance(3)
    world[Row].stepped[66, 0] = 5
    for _ in range(4):  # also once the chunk has settled
        with pytest.raises(AssertionError, match=r"test_language.py, line \d+: .* too hot"):
            world.tick()
    world[Row].stepped[66, 0], world[Row].ordered[1, 0] = 0, -1
    with pytest.raises(tickboard.TickboardError, match=r"row.ordered\[at\] >= 0"):
        world.tick()
    assert (world.ticks, world[Row].ordered.to_numpy()[0, :3].tolist()) == (3, [4, -1, 3])


def test_a_constant_struct_keeps_its_negative_zero():
    zero = float2(-0.0, 0.0)
    assert results_of(lambda n: 1 / zero[n % 2] < 0)[:2] == [1, 0]
