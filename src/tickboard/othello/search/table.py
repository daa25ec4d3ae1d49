"""The tables of positions already searched. Both hold whole boards, so they have no false hits.

All threads share the main table, without locks. Late positions are many and cheap, so each thread
keeps those in a table of its own, which is small enough to stay in the processor's caches.
"""

from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import array_at, prefetch
from tickboard.core.records import I8, I16, U32, U64, i64, layout, u32, u64
from tickboard.othello.rules import NO_MOVE, SQUARES
from tickboard.othello.search.context import WIN, Search, hash_of


class Entry:
    own: U64
    other: U64
    facts: U64
    """Read and written in one piece: see `_packed`."""
    epoch: U32
    seal: U32
    """A hash of the first three. It shows up an entry that a thread has only half written."""


class LateEntry:
    """Bounds on a position's exact score, in discs."""

    own: U64
    other: U64
    epoch: U32
    lower: I8
    upper: I8
    move: I16


_ENTRY, _LATE_ENTRY = layout(Entry), layout(LateEntry)
BUCKET_BYTES = 2 * _ENTRY.itemsize
"""One cache line."""
_LATE_BITS = 16
_LATE_ENTRY_BYTES = _LATE_ENTRY.itemsize
LATE_TABLE_BYTES = _LATE_ENTRY_BYTES << _LATE_BITS
_NO_FACTS = u64(2 * WIN << 16 | NO_MOVE << 32)


@kernel.inline
def _packed(lower: int, upper: int, move: int, depth: int, confidence: int) -> U64:
    """Bounds, in eighths of a disc, a move, and the search that found them."""
    return u64(lower + WIN | upper + WIN << 16 | move << 32 | confidence << 40 | depth << 48)


@kernel.inline
def _unpacked(facts: U64) -> tuple[int, int, int, int, int]:
    bits = i64(facts)
    lower, upper = (bits & 0xFFFF) - WIN, (bits >> 16 & 0xFFFF) - WIN
    return lower, upper, bits >> 32 & 0xFF, bits >> 48, bits >> 40 & 0xFF


@kernel.inline
def _worth(facts: U64) -> int:
    """It grows with the depth, and then with the confidence."""
    return i64(facts >> u64(40))


@kernel.inline
def _seal(key: U64, facts: U64) -> int:
    return u32((key ^ facts) * u64(0x94D049BB133111EB) >> u64(32))


@kernel.inline
def _bucket_address(search: Search, key: U64) -> U64:
    return search.table + (key >> search.bucket_shift) * u64(BUCKET_BYTES)


@kernel.inline
def expect(search: Search, own: U64, other: U64) -> None:
    """Start fetching a position's place in the table."""
    prefetch(_bucket_address(search, hash_of(own, other)))


@kernel.inline
def _holds(search: Search, entry: Entry, own: U64, other: U64) -> bool:
    return (entry.own ^ own) | (entry.other ^ other) | u64(entry.epoch < search.first_epoch) == 0


@kernel.inline
def _facts_about(search: Search, own: U64, other: U64) -> U64:
    key = hash_of(own, other)
    bucket = array_at(_bucket_address(search, key), 2, _ENTRY)
    entry = bucket[i64(_holds(search, bucket[1], own, other))]
    facts: U64 = entry.facts
    is_whole = _holds(search, entry, own, other) and entry.seal == _seal(key, facts)
    return facts if is_whole else _NO_FACTS


@kernel.inline
def recall(
    search: Search, own: U64, other: U64, depth: int, confidence: int
) -> tuple[int, int, int, int]:
    """The bounds known from a search at least this good; any best move, and its search's depth."""
    lower, upper, move, its_depth, its_confidence = _unpacked(_facts_about(search, own, other))
    if its_depth < depth or its_confidence < confidence:
        return -WIN, WIN, move, its_depth
    return lower, upper, move, its_depth


@kernel.inline
def _claim(search: Search, entry: Entry) -> int:
    return _worth(entry.facts) if entry.epoch == search.epoch else -1


@kernel.inner
def remember(
    search: Search,
    own: U64,
    other: U64,
    depth: int,
    confidence: int,
    window: tuple[int, int],
    score: int,
    move: int,
) -> None:
    """Store the result of a search, in place of the cheaper entry if the position is new."""
    lower = score if score > window[0] else -WIN
    upper = score if score < window[1] else WIN
    known = _facts_about(search, own, other)
    known_lower, known_upper, known_move, _, _ = _unpacked(known)
    gain = _worth(_packed(0, 0, 0, depth, confidence)) - _worth(known)
    if gain < 0:
        return
    if gain == 0 and lower <= known_upper and upper >= known_lower:
        lower, upper = max(lower, known_lower), min(upper, known_upper)
    if score <= window[0] and known_move != NO_MOVE:
        move = known_move  # when every move fails, which failed least says little
    key, facts = hash_of(own, other), _packed(lower, upper, move, depth, confidence)
    bucket = array_at(_bucket_address(search, key), 2, _ENTRY)
    if known == _NO_FACTS:
        entry = bucket[i64(_claim(search, bucket[1]) < _claim(search, bucket[0]))]
    else:
        entry = bucket[i64(_holds(search, bucket[1], own, other))]
    entry.own, entry.other, entry.facts = own, other, facts
    entry.epoch, entry.seal = search.epoch, _seal(key, facts)


@kernel.inline
def _late_slot(own: U64, other: U64) -> U64:
    return hash_of(own, other) >> u64(64 - _LATE_BITS)


@kernel.inline
def expect_late(search: Search, own: U64, other: U64) -> None:
    prefetch(search.late_table + _late_slot(own, other) * u64(_LATE_ENTRY_BYTES))


@kernel.inline
def recall_late(search: Search, own: U64, other: U64) -> tuple[int, int, int]:
    """The known bounds, in discs, and any best move."""
    entry = array_at(search.late_table, 1 << _LATE_BITS, _LATE_ENTRY)[_late_slot(own, other)]
    if (entry.own ^ own) | (entry.other ^ other) | (entry.epoch ^ search.epoch):
        return -SQUARES, SQUARES, NO_MOVE
    return i64(entry.lower), i64(entry.upper), i64(entry.move)


@kernel.inline
def remember_late(search: Search, own: U64, other: U64, lower: int, upper: int, move: int) -> None:
    entry = array_at(search.late_table, 1 << _LATE_BITS, _LATE_ENTRY)[_late_slot(own, other)]
    entry.own, entry.other, entry.epoch = own, other, search.epoch
    entry.lower, entry.upper, entry.move = lower, upper, move
