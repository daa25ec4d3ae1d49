"""Sets, dicts and deques, made of lists."""

import collections
import copy
from collections import deque
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from tickboard.compiler.prelude import large, lists, replaces
from tickboard.compiler.prelude.primitives import (
    MISSING,
    bits_of_float,
    each_part,
    is_value,
    names_of,
    peek,
    poke,
    rebuilt,
    refuse,
    resize,
    signed,
    unsigned,
    with_room,
)

__blames_callers__ = True

_MODULUS = 2**61 - 1
_PRIME_1, _PRIME_2 = np.uint64(11400714785074694791), np.uint64(14029467366897019727)
_PRIME_5 = np.uint64(2870177450012600261)
_TUPLE_SALT = np.uint64(3527539)
_EMPTY, _TAKEN, _VACATED = 0, 1, 2
_SMALLEST = 8
_NEIGHBOURS = 9


def hash_of(key: Any) -> Any:
    """Python's own, for ints and tuples of them, so that a set of those has Python's order."""
    if key is None:
        return _PRIME_1
    if isinstance(key, list | dict | set):
        refuse("a list, a dict or a set can't be a key", "use a tuple")
    if isinstance(key, tuple):
        bits = _PRIME_5
        for item in key:
            bits += hash_of(item) * _PRIME_2
            bits = (bits << 31 | bits >> 33) * _PRIME_1
        return bits + (unsigned(len(key)) ^ _PRIME_5 ^ _TUPLE_SALT)
    if names_of(key):
        if not is_value(key):
            refuse("an object that can change can't be a key", "make its class frozen")
        return hash_of(each_part(names_of(key), lambda name: getattr(key, name)))
    if isinstance(key, float):
        return hash_of(int(key)) if abs(key) < _MODULUS and key % 1 == 0 else bits_of_float(key)
    if not isinstance(key, int) or 0 <= key < _MODULUS:
        return unsigned(key)
    size = (-unsigned(key) if key < 0 else unsigned(key)) % _MODULUS
    return size if key > 0 else -(size + (size == 1))


def _unfilled(length: int) -> Any:
    items = with_room(length)
    resize(items, length)
    return items


@dataclass(eq=False)
class Set:
    """Its table grows and is probed as CPython's is, which decides the order of a loop over it."""

    stands_for: ClassVar[Any] = set | frozenset

    marks: Any
    hashes: Any
    keys: Any
    used: int = 0
    filled: int = 0
    finger: int = 0

    @large
    def _find(self, key: Any, bits: Any) -> int:
        """A key's slot; or, negated bit by bit, where it would go."""
        mask, perturbation, spare = len(self.marks) - 1, bits, -1
        start = signed(bits) & mask
        while True:
            for at in range(start, start + 1 + _NEIGHBOURS * (start + _NEIGHBOURS <= mask)):
                mark = peek(self.marks, at)
                if mark == _EMPTY:
                    return ~(at if spare < 0 else spare)
                if mark == _VACATED:
                    spare = at
                elif (
                    peek(self.hashes, at) == bits
                    and key is not MISSING
                    and peek(self.keys, at) == key
                ):
                    return at
            perturbation >>= 5
            start = signed(unsigned(start) * 5 + 1 + perturbation) & mask

    def _put(self, at: int, key: Any, bits: Any) -> None:
        self.filled += peek(self.marks, at) == _EMPTY
        self.used += 1
        poke(self.marks, at, _TAKEN)
        poke(self.hashes, at, bits)
        poke(self.keys, at, key)

    @large
    def _resize(self, wanted: int) -> None:
        size, marks, hashes, keys = _SMALLEST, self.marks, self.hashes, self.keys
        while size <= wanted:
            size *= 2
        self.marks, self.hashes, self.keys = [_EMPTY] * size, _unfilled(size), _unfilled(size)
        self.used = self.filled = 0
        for at in range(len(marks)):
            if peek(marks, at) == _TAKEN:
                self._put(~self._find(MISSING, peek(hashes, at)), peek(keys, at), peek(hashes, at))

    def _roomy(self) -> int:
        return self.used * (2 if self.used > 50000 else 4)

    def add(self, key: Any, /) -> None:
        bits = hash_of(key)
        at = self._find(key, bits)
        if at < 0:
            was_empty = peek(self.marks, ~at) == _EMPTY
            self._put(~at, key, bits)
            if was_empty and self.filled * 5 >= (len(self.marks) - 1) * 3:
                self._resize(self._roomy())

    def _vacate(self, at: int) -> None:
        self.used -= 1
        poke(self.marks, at, _VACATED)

    def discard(self, key: Any, /) -> None:
        if (at := self._find(key, hash_of(key))) >= 0:
            self._vacate(at)

    def remove(self, key: Any, /) -> None:
        if key not in self:
            raise KeyError("the set has no such item")
        self.discard(key)

    def pop(self) -> Any:
        if not self.used:
            raise KeyError("pop from an empty set")
        at = self.finger % len(self.marks)
        while peek(self.marks, at) != _TAKEN:
            at = (at + 1) % len(self.marks)
        self._vacate(at)
        self.finger = at + 1
        return peek(self.keys, at)

    def clear(self) -> None:
        self.marks = []
        self._resize(0)

    def __contains__(self, key: Any) -> bool:
        return self._find(key, hash_of(key)) >= 0

    def __len__(self) -> int:
        return self.used

    def __iter__(self) -> Any:
        at, used = 0, self.used
        while at < len(self.marks):
            if peek(self.marks, at) == _TAKEN:
                yield peek(self.keys, at)
                if self.used != used:
                    raise RuntimeError("Set changed size during iteration")
            at += 1

    def update(self, *others: Any) -> None:
        for other in others:
            coming = len(other) if isinstance(other, set | frozenset | dict) else None
            if coming is not None and (self.filled + coming) * 5 >= (len(self.marks) - 1) * 3:
                self._resize((self.used + coming) * 2)
            if isinstance(other, Set) and self._copies(other):
                continue
            for key in other:
                self.add(key)

    def _copies(self, other: "Set") -> bool:
        if self.filled or len(self.marks) != len(other.marks) or other.filled != other.used:
            return False
        for at in range(len(other.marks)):
            if peek(other.marks, at) == _TAKEN:
                self._put(at, peek(other.keys, at), peek(other.hashes, at))
        return True

    def copy(self) -> Any:
        return new_set(self)

    def union(self, *others: Any) -> Any:
        result = new_set(self)
        result.update(*others)
        return result

    def intersection(self, other: Any) -> Any:
        if isinstance(other, set | frozenset) and len(other) > len(self):
            return new_set(key for key in self if key in other)
        return new_set(key for key in other if key in self)

    def difference(self, other: Any) -> Any:
        if isinstance(other, set | frozenset | dict) and len(self) // 4 <= len(other):
            return new_set(key for key in self if key not in other)
        result = new_set(self)
        result.difference_update(other)
        return result

    def difference_update(self, other: Any) -> None:
        for key in list(other):
            self.discard(key)
        if self.filled - self.used > (len(self.marks) - 1) // 4:
            self._resize(self._roomy())

    def symmetric_difference(self, other: Any) -> Any:
        result = new_set(other)
        for key in self:
            if key in result:
                result.discard(key)
            else:
                result.add(key)
        return result

    def issubset(self, other: Any) -> bool:
        whole = other if isinstance(other, set | frozenset) else new_set(other)
        return all(key in whole for key in self)

    def issuperset(self, other: Any) -> bool:
        return all(key in self for key in other)

    def isdisjoint(self, other: Any) -> bool:
        return not any(key in self for key in other)

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, set | frozenset) and len(self) == len(other) and self <= other

    def __lt__(self, other: Any) -> bool:
        return len(self) < len(other) and self <= other

    def __gt__(self, other: Any) -> bool:
        return len(self) > len(other) and self >= other

    def __ior__(self, other: Any) -> Any:  # type: ignore[misc]
        self.update(other)
        return self

    def __isub__(self, other: Any) -> Any:  # type: ignore[misc]
        self.difference_update(other)
        return self

    def __iand__(self, other: Any) -> Any:  # type: ignore[misc]
        kept = self.intersection(other)
        self.marks, self.hashes, self.keys = kept.marks, kept.hashes, kept.keys
        self.used, self.filled = kept.used, kept.filled
        return self

    __or__, __and__, __sub__, __xor__ = union, intersection, difference, symmetric_difference
    __le__, __ge__ = issubset, issuperset


def _empty_set() -> Set:
    return Set([_EMPTY] * _SMALLEST, _unfilled(_SMALLEST), _unfilled(_SMALLEST))


@replaces(set, frozenset)
def new_set(items: Any = (), /) -> Any:
    result = _empty_set()
    result.update(items)
    return result


@dataclass(eq=False)
class Dict:
    """Its entries lie in the order in which they came, and a hash table holds their indexes."""

    stands_for: ClassVar[Any] = dict

    slots: Any
    is_live: Any
    entry_keys: Any
    entry_values: Any
    used: int = 0

    def _slot(self, key: Any) -> int:
        """That of a key's live entry, or the empty one that it would get."""
        mask = len(self.slots) - 1
        at = signed(hash_of(key) * _PRIME_1 >> 33) & mask
        while (entry := peek(self.slots, at)) >= 0:
            if peek(self.is_live, entry) and peek(self.entry_keys, entry) == key:
                break
            at = at + 1 & mask
        return at

    @large
    def _entry(self, key: Any) -> int:
        entry: int = peek(self.slots, self._slot(key))
        return entry

    @large
    def _rebuild(self) -> None:
        size, is_live, keys, values = _SMALLEST, self.is_live, self.entry_keys, self.entry_values
        while size < 4 * self.used:
            size *= 2
        self.slots, self.is_live = [-1] * size, with_room(size // 2)
        self.entry_keys, self.entry_values = with_room(size // 2), with_room(size // 2)
        for at in range(len(is_live)):
            if peek(is_live, at):
                self._add(self._slot(peek(keys, at)), peek(keys, at), peek(values, at))

    def _add(self, slot: int, key: Any, value: Any) -> None:
        poke(self.slots, slot, len(self.is_live))
        self.is_live.append(True)
        self.entry_keys.append(key)
        self.entry_values.append(value)

    @large
    def __setitem__(self, key: Any, value: Any) -> None:
        slot = self._slot(key)
        if (entry := peek(self.slots, slot)) >= 0:
            self.entry_values[entry] = value
            return
        self.used += 1
        self._add(slot, key, value)
        if 2 * len(self.is_live) > len(self.slots):
            self._rebuild()

    def __getitem__(self, key: Any) -> Any:
        entry = self._entry(key)
        return self._missing(key) if entry < 0 else peek(self.entry_values, entry)

    def _missing(self, key: Any) -> Any:
        raise KeyError("the dict has no such key")

    def get(self, key: Any, default: Any = None, /) -> Any:
        entry = self._entry(key)
        return default if entry < 0 else peek(self.entry_values, entry)

    def setdefault(self, key: Any, default: Any = None, /) -> Any:
        if key not in self:
            self[key] = default
        return self[key]

    def pop(self, key: Any, default: Any = MISSING, /) -> Any:
        if (entry := self._entry(key)) >= 0:
            self.used -= 1
            poke(self.is_live, entry, False)
            return peek(self.entry_values, entry)
        if default is MISSING:
            raise KeyError("the dict has no such key")
        return default

    def __delitem__(self, key: Any) -> None:
        self.pop(key)

    def __contains__(self, key: Any) -> bool:
        return self._entry(key) >= 0

    def __len__(self) -> int:
        return self.used

    def _entries(self) -> Any:
        at, used = 0, self.used
        while at < len(self.is_live):
            if peek(self.is_live, at):
                yield peek(self.entry_keys, at), peek(self.entry_values, at)
                if self.used != used:
                    raise RuntimeError("dictionary changed size during iteration")
            at += 1

    def __iter__(self) -> Any:
        return (key for key, _ in self._entries())

    def keys(self) -> Any:
        return View(self, lambda entry: entry[0])

    def values(self) -> Any:
        return View(self, lambda entry: entry[1])

    def items(self) -> Any:
        return View(self, lambda entry: entry)

    def update(self, other: Any, /) -> None:
        for key, value in other.items() if isinstance(other, dict) else other:
            self[key] = value

    def clear(self) -> None:
        self.is_live, self.used = [], 0
        self._rebuild()

    def copy(self) -> Any:
        return rebuilt(type(self), lambda name: copy.copy(getattr(self, name)), names_of(self))

    def __eq__(self, other: Any) -> bool:
        if not isinstance(other, dict) or len(self) != len(other):
            return False
        return all(key in other and other[key] == value for key, value in self.items())


@dataclass(frozen=True)
class View:
    table: Any
    pick: Any

    def __iter__(self) -> Any:
        return (self.pick(entry) for entry in self.table._entries())

    def __len__(self) -> int:
        return len(self.table)

    def __contains__(self, wanted: Any) -> bool:
        return any(item == wanted for item in self)


@dataclass(eq=False)
class DefaultDict(Dict):
    make: Any = None

    def _missing(self, key: Any) -> Any:
        self[key] = self.make()
        return self.get(key)


@dataclass(eq=False)
class Tally(Dict):
    """`collections.Counter`."""

    def _missing(self, key: Any) -> Any:
        return 0

    def update(self, other: Any, /) -> None:
        for key in other:
            self[key] += other[key] if isinstance(other, dict) else 1

    def total(self) -> Any:
        return sum(self.values())

    def most_common(self, n: int | None = None) -> Any:
        return sorted(self.items(), key=lambda entry: entry[1], reverse=True)[:n]


def _new_table(python: type, items: Any, *extra: Any) -> Any:
    result = python([-1] * _SMALLEST, [], [], [], 0, *extra)
    result.update(items)
    return result


@replaces(dict)
def new_dict(items: Any = (), /) -> Any:
    return _new_table(Dict, items)


@replaces(collections.defaultdict)
def new_default_dict(make: Any, items: Any = (), /) -> Any:
    return _new_table(DefaultDict, items, make)


@replaces(collections.Counter)
def new_tally(items: Any = (), /) -> Any:
    return _new_table(Tally, items)


def constant_table(thing: Any) -> Any:
    """A dict or a set from outside a rule, laid out by running the code here as Python."""
    with np.errstate(over="ignore"):
        return new_dict(thing) if isinstance(thing, dict) else new_set(thing)


@dataclass(eq=False)
class Deque:
    """A ring in a list whose length is a power of two."""

    stands_for: ClassVar[Any] = deque

    ring: Any
    maxlen: int | None
    first: int = 0
    length: int = 0
    changes: int = 0

    def _at(self, index: int) -> int:
        return self.first + index & len(self.ring) - 1

    def _make_room(self) -> None:
        if self.length == len(self.ring):
            self._grow()
        self.length, self.changes = self.length + 1, self.changes + 1

    @large
    def _grow(self) -> None:
        ring = _unfilled(2 * self.length)
        for index in range(self.length):
            poke(ring, index, peek(self.ring, self._at(index)))
        self.ring, self.first = ring, 0

    def append(self, item: Any, /) -> None:
        self._make_room()
        poke(self.ring, self._at(self.length - 1), item)
        if self.maxlen is not None and self.length > self.maxlen:
            self.popleft()

    def appendleft(self, item: Any, /) -> None:
        self._make_room()
        self.first = self._at(-1)
        poke(self.ring, self.first, item)
        if self.maxlen is not None and self.length > self.maxlen:
            self.pop()

    def pop(self) -> Any:
        if not self.length:
            raise IndexError("pop from an empty deque")
        self.length, self.changes = self.length - 1, self.changes + 1
        return peek(self.ring, self._at(self.length))

    def popleft(self) -> Any:
        if not self.length:
            raise IndexError("pop from an empty deque")
        at, self.first = self.first, self._at(1)
        self.length, self.changes = self.length - 1, self.changes + 1
        return peek(self.ring, at)

    def extend(self, items: Any, /) -> None:
        for item in list(items) if isinstance(items, deque) else items:
            self.append(item)

    def extendleft(self, items: Any, /) -> None:
        for item in list(items) if isinstance(items, deque) else items:
            self.appendleft(item)

    def rotate(self, steps: int = 1, /) -> None:
        for _ in range(steps % self.length if self.length else 0):
            self.appendleft(self.pop())

    def _become(self, items: Any) -> None:
        self.clear()
        self.extend(items)

    def remove(self, item: Any, /) -> None:
        (items := list(self)).remove(item)
        self._become(items)

    def reverse(self) -> None:
        self._become(list(self)[::-1])

    def clear(self) -> None:
        self.length, self.changes = 0, self.changes + 1

    def copy(self) -> Any:
        return new_deque(self, self.maxlen)

    def count(self, item: Any, /) -> int:
        return lists.count(self, item)

    def index(self, item: Any, /) -> int:
        return lists.index(self, item)

    def _place(self, index: int) -> int:
        if not -self.length <= index < self.length:
            raise IndexError("deque index out of range")
        return self._at(index + self.length if index < 0 else index)

    def __getitem__(self, index: int) -> Any:
        return peek(self.ring, self._place(index))

    def __setitem__(self, index: int, item: Any) -> None:
        poke(self.ring, self._place(index), item)

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Any:
        changes = self.changes
        for index in range(self.length):
            yield peek(self.ring, self._at(index))
            if self.changes != changes:
                raise RuntimeError("deque mutated during iteration")

    def __iadd__(self, items: Any) -> Any:
        self.extend(items)
        return self

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, deque) and lists.same_items(self, other)


@replaces(deque)
def new_deque(iterable: Any = (), maxlen: int | None = None) -> Any:
    result = Deque(_unfilled(2 * _SMALLEST), maxlen)
    result.extend(iterable)
    return result
