"""What people write gives Python's result, or Python's kind of error."""

import bisect
import copy
import dataclasses
import enum
import functools
import heapq
import itertools
import math
import operator
import random
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec
import numpy as np
import pytest
from compiler.strict import compiled_outcome, game_of, python_outcome

from tickboard import Rng

CASES = []


def case(function):
    CASES.append(function)
    return function


def scrambled(a, b, count=12):
    return [(a * n * n + b * n + 7) % 23 - 5 for n in range(count)]


class Suit(enum.Enum):
    CLUBS = "c"
    HEARTS = "h"

    @property
    def other(self):
        return Suit.HEARTS if self is Suit.CLUBS else Suit.CLUBS


class Way(enum.IntEnum):
    UP = 1
    DOWN = -1

    def flipped(self):
        return Way(-self)


class Step(enum.Enum):
    EAST = (1, 0)
    NORTH = (0, 1)


class Point(NamedTuple):
    x: int
    y: int = 3

    def moved(self, by):
        return self._replace(x=self.x + by)


@dataclass(frozen=True, order=True)
class Card:
    rank: int
    is_red: bool = False


@dataclass
class Unit:
    health: int
    path: list[int] = field(default_factory=list)
    marks: list[tuple[int, int]] = field(default_factory=list)
    friend: "Unit | None" = None

    @property
    def is_alive(self):
        return self.health > 0

    def hurt(self, amount):
        self.health -= amount
        self.path.append(amount)


class Pair(msgspec.Struct):
    left: int
    right: float = 0.5


class Groups:
    merges = 0

    def __init__(self, count):
        self.parent = list(range(count))

    def find(self, item):
        if self.parent[item] != item:
            self.parent[item] = self.find(self.parent[item])
        return self.parent[item]

    def join(self, one, other):
        self.parent[self.find(one)] = self.find(other)
        self.merges += 1


class CountedGroups(Groups):
    def __init__(self, count):
        super().__init__(count)
        self.left = count

    def join(self, one, other):
        self.left -= self.find(one) != self.find(other)
        super().join(one, other)


RAGGED = [[1, 2], [], [3], [4, 5, 6]]
NEAR = tuple(tuple(range(n % 4)) for n in range(30))
SQUARES = {n: n * n for n in range(-20, 20)}
PLACES = {(x, y): x * y for x in range(6) for y in range(6)}
PRIMES = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61}
VALUES = {"low": 1, "high": 10}
KEYS = [random.Random(n).getrandbits(64) for n in range(20)]
TABLE = np.arange(12).reshape(3, 4)
DECK = [Unit(1), Unit(2, [3])]


@case
def two_names_for_a_list(a, b):
    rows = [[a], [b]]
    row = rows[a % 2]
    rows[a % 2] = [0]
    row.append(5)
    shared = [[0] * 2] * 2
    shared[0][1] = b
    rows[0], rows[1] = rows[1], rows[0]
    return row, rows, shared, row is rows[0], shared[0] is shared[1]


@case
def two_names_for_a_record(a, b):
    units = [Unit(a), Unit(b)]
    first = units.pop(0)
    units.append(first)
    first.hurt(2)
    first.friend = units[0]
    first.friend.marks.append((a, b))
    twin, deep = copy.copy(first), copy.deepcopy(units[0].marks)
    twin.hurt(1)
    return [(u.health, u.path, u.marks, u.is_alive) for u in units], deep, twin.path is first.path


@case
def methods_of_lists(a, b):
    items = scrambled(a, b)
    items.insert(a, b)
    items.extend(items)
    items.reverse()
    items.remove(b)
    taken = items.pop(b), items.pop()
    del items[a]
    return items, taken, items.count(a), items.index(2), a in items


@case
def slices(a, b):
    items = scrambled(a, b)
    parts = items[a:b], items[::b], items[b:], items[:a:-2]
    items[a:b] = [1, 2]
    del items[::3]
    items[::2] = items[::2][::-1]
    return parts, items, (1, 2, 3, 4)[a:b]


@case
def sorting(a, b):
    items = scrambled(a, b, 40)
    pairs = sorted(enumerate(items), key=lambda pair: pair[1] % 3, reverse=a > 0)
    cards = sorted(Card(n % 4, n > 3) for n in items[:9])
    items.sort(key=abs)
    rows = sorted([items[:2], items[:1], [], items[3:6]])
    return items, pairs, [card.rank for card in cards], rows, max(pairs, key=operator.itemgetter(1))


@case
def heaps(a, b):
    heap = scrambled(a, b, 20)
    heapq.heapify(heap)
    heapq.heappush(heap, a)
    queue = []
    for n, cost in enumerate(heap):
        heapq.heappush(queue, (-cost, n, Unit(n)))
    bisect.insort(line := sorted(heap), b)
    popped = [heapq.heappop(queue)[2].health for _ in range(a + 3)]
    return heap, popped, heapq.heappushpop(heap, b), heapq.nlargest(2, heap), line


@case
def deques(a, b):
    queue, last = deque([a]), deque(maxlen=3)
    for n in scrambled(a, b, 40):
        queue.append(n) if n % 2 else queue.appendleft(n)
        last.append(queue.popleft() if n % 5 == 0 else n)
    queue.rotate(b)
    return queue, last, queue[a], a in queue, list(reversed(last))


@case
def sets_keep_pythons_order(a, b):
    seen, points = set(), {(n, n * b) for n in scrambled(a, b)}
    for n in scrambled(a, b, 60):
        seen.add(n * (a + 9))
        seen.discard((n - 1) * (a + 9))
    other = {a, b, 40} | {3, 17}
    other -= {b}
    return seen, points, seen & other, seen - other, other <= seen, seen.pop(), set(seen)


@case
def dicts(a, b):
    table, groups = {a: [b]}, defaultdict(list)
    for n in scrambled(a, b, 40):
        table.setdefault(n, []).append(n)
        groups[n % 3, n > 0].append(n)
        if n % 4 == 0:
            del table[n]
    counts, came_from = Counter(scrambled(a, b)), {(0, 0): None}
    came_from[a, b] = (0, 0)
    squares = {key: len(value) for key, value in table.items()}
    return table, groups, counts.most_common(2), counts[99], came_from, squares.get(b), table[3]


@case
def constants(a, b):
    found = RAGGED[a], NEAR[b], SQUARES.get(a * 9), (a, b) in PLACES, a in PRIMES
    mixed = (KEYS[a] ^ KEYS[b]) % 1000
    return found, VALUES["low" if a > b else "high"], mixed, DECK[a % 2].path, SQUARES[a * b]


def each_divisor(number):
    for n in range(1, number + 1):
        if number % n == 0:
            yield n
    yield from (0, -1)


def orders(items):
    if not items:
        yield []
    for at, item in enumerate(items):
        for rest in orders(items[:at] + items[at + 1 :]):
            yield [item, *rest]


@case
def generators(a, b):
    total = 0
    for n in each_divisor(a * 6):
        if n == b:
            break
        total += n
    else:
        total += 100
    lazy = (n * b for n in itertools.count())
    first = next((n for n in each_divisor(12) if n > a), None)
    return total, list(zip(lazy, each_divisor(4), strict=False)), first, list(orders([a, b, 0]))


@case
def library(a, b):
    items = scrambled(a, b, 5)
    rows = [items[:2], items[2:]]
    return (
        [list(column) for column in zip(*rows, strict=False)],
        list(itertools.chain.from_iterable(rows)),
        list(itertools.combinations(items, 2)),
        list(itertools.product(range(a), (0, 1))),
        list(itertools.pairwise(items)),
        functools.reduce(operator.xor, items),
        list(map(max, filter(None, rows))),
        min((n for n in items if n > 9), default=None),
        min(items[:a]),
    )


def negamax(sticks, depth):
    if sticks <= 0 or depth == 0:
        return sticks
    best = -math.inf
    for taken in range(1, 4):
        best = max(best, -negamax(sticks - taken, depth - 1))
    return best


def is_even(n):
    return n == 0 or is_odd(n - 1)


def is_odd(n):
    return n != 0 and is_even(n - 1)


@case
def recursion(a, b):
    board, count, seen = scrambled(a, b, 16), 0, set()

    def fill(at):
        nonlocal count
        if 0 <= at < 16 and at not in seen and board[at] > 0:
            seen.add(at)
            count += 1
            for near in at - 1, at + 1, at - 4, at + 4:
                fill(near)

    fill(b)
    return count, sorted(seen), float(negamax(a + 5, 4)), is_even(a)


@case
def classes(a, b):
    groups = CountedGroups(23)
    for n, m in itertools.pairwise(scrambled(a, b, 8)):
        groups.join(n, m)
    point, pair = Point(a).moved(b), Pair(a)
    pair.right *= b
    card = dataclasses.replace(Card(a), is_red=True)
    same = Unit(a) == Unit(b), card in {Card(1, True), Card(b)}, point == (a + b, 3)
    return groups.parent, groups.left, groups.merges, point, pair.right, same


@case
def enums_and_text(a, b):
    suit = Suit.CLUBS if a > 0 else Suit("h")
    dx, dy = list(Step)[b % 2].value
    phase = "bet" if a % 2 else "show"
    names = {"bet": 1, "show": 2}[phase], phase == "bet", "JQK"[b % 3] in "QK", suit.value == "c"
    return suit.other is Suit.HEARTS, Way(b).flipped(), dx, dy, names, suit == 0, len(Suit)


@case
def none(a, b):
    best, marks = None, [None] * 3
    for n in scrambled(a, b)[:a]:
        if best is None or n > best:
            best = n
    marks[b % 3] = best
    return marks, best or 5, None in marks, marks.count(None), best + 1


@case
def variables_on_some_paths(a, b):
    if a > 0:
        way = (1, 2)
    elif a < -1:
        way = (3, 4)
    for last in range(b):
        scratch = [last]
    scratch = 1.5
    return way, scratch, last


@case
def unpacking(a, b):
    head, *rest, tail = scrambled(a, b, a + 2)
    x, y = rest[:b]
    path = ()
    for n in rest:
        path += (n,)
    return head, rest, tail, x, y, path


@case
def truths(a, b):
    stack = scrambled(a, b)[:a]
    is_high = stack and stack[-1] > b
    return (
        bool(is_high),
        not stack,
        (stack or [7])[0],
        any((hit := n) > 9 for n in stack) and hit > 0,
    )


@case
def matching(a, b):
    match Point(a, b), Unit(a):
        case (Point(0, y) | Point(y, 0), _):
            return y
        case (_, Unit(health=1)):
            return 50
        case ((x, y), _) if x > y:
            return x
    return None


@case
def floats(a, b):
    x = a / 3
    parts = x // 0.7, x % -0.4, round(x * 4.5), int(-x), math.floor(x), sum([x, 0.1, 1e16, -1e16])
    return parts, x**2, divmod(x, b), math.sqrt(b), a < x


@case
def bitboards(a, b):
    board = np.uint64(abs(a)) << 62 | 1 << 63
    board = board * 3 + (board >> abs(b) * 20)
    return int(board) >> 1, int(~board).bit_count(), (np.uint8(200) + 100 * abs(b)) // 3


@case
def arrays(a, b):
    planes = np.zeros((2, 3, 4), np.float32)
    planes[0] = a == TABLE
    planes[1, b, 1:3] = a / 4
    row = np.array(scrambled(a, b, 4), dtype=np.int8) * 2
    return planes.reshape(-1, 4).T.tolist(), np.concatenate([row, row[::-1]]).tolist(), TABLE[a][b]


@case
def chance(a, b):
    rng, items = Rng(abs(a) * 10**17), scrambled(a, b)
    rng.shuffle(items)
    return items, rng.bits() >> 1, rng.bits() / 2**64, rng.choice(items), rng.between(a, b)


@case
def raising(a, b):
    assert a != 2, f"{a} is two"
    if b < -1:
        raise KeyError(b)
    return [1, 2][a] // b


@case
def much_memory_is_given_back(a, b):
    total, kept = 0, []
    for n in range(400 if a == b == 1 else 3):
        for _ in range(50):
            total += len([[0] * 1000 for _ in range(4)])
        if n % 100 == 0:
            kept.append([n] * 3)
    return total, kept


GROUPS = 4


@functools.cache
def game_for(group):
    return game_of(CASES[group::GROUPS])


@pytest.mark.parametrize("index", range(len(CASES)), ids=[each.__name__ for each in CASES])
def test_it_does_what_python_does(index):
    which, group = divmod(index, GROUPS)
    outcomes = []
    for a, b in itertools.product(range(-3, 6), range(-2, 5)):
        outcomes.append(expected := python_outcome(CASES[index], a, b))
        assert compiled_outcome(game_for(group), which, a, b) == expected, (a, b)
    assert sum(isinstance(outcome, str) for outcome in outcomes) > 3
