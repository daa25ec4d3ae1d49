"""Deadlock patterns: a few boxes that can't be put right, wherever the other boxes are."""

from typing import Annotated, Any

from tickboard.core.intrinsics import matching_words, trailing_zeros
from tickboard.core.kernel import nowrap_kernel
from tickboard.core.records import I64, U16, U64, Array, i64, u64
from tickboard.sokoban.solver.board import (
    CAPACITY,
    WALL,
    Board,
    is_free,
    piece_key,
    signature_of,
)

MOST_BOXES = 18

_MOST_PATTERNS = 2**15
_ZONE_WORDS = 2**17
_SHELVES = 2**18
_LONGEST_SHELF = 512
_WORD = 64


class Pattern:
    key: U64
    size: U16
    empty_goal: U16
    """A goal that the boxes shut in, and that must be empty; or `WALL`."""
    boxes: Annotated[Array[U16], MOST_BOXES]


class Patterns:
    """New ones take the places of the oldest.

    Each cell has a shelf of the patterns with a box there. What a shelf points to may have been
    replaced since, but is still a pattern, so nothing is ever taken off.
    """

    learnt: I64
    last: I64
    """The place of the pattern that was last matched or learnt."""
    places: I64
    zone_words: I64
    shelf_length: I64
    shelved: Annotated[Array[I64], CAPACITY]
    signatures: Annotated[Array[U64], _SHELVES + CAPACITY * _WORD]
    shelves: Annotated[Array[U16], _SHELVES + CAPACITY * _WORD]
    recent: Annotated[Array[U64], _MOST_PATTERNS]
    """Keys, so that one which comes from several searches is kept once."""
    patterns: Annotated[Array[Pattern], _MOST_PATTERNS]
    zones: Annotated[Array[U64], _ZONE_WORDS]
    """For each pattern, a bit for each cell where the pusher may be."""


def sizes_for(cells: int) -> dict[str, int]:
    words = cells // _WORD + 1
    return {
        "places": min(_MOST_PATTERNS, _ZONE_WORDS // words),
        "zone_words": words,
        "shelf_length": min(_LONGEST_SHELF, (_SHELVES // cells // _WORD + 1) * _WORD),
    }


@nowrap_kernel.inner
def _fits(board: Board, patterns: Patterns, place: int, pusher: int) -> bool:
    zone = patterns.zones[place * patterns.zone_words + (pusher >> 6)]
    if not zone & signature_of(pusher):
        return False
    pattern = patterns.patterns[place]
    for box in range(pattern.size):
        if is_free(board, pattern.boxes[box]):
            return False
    return pattern.empty_goal == WALL or is_free(board, pattern.empty_goal)


@nowrap_kernel.inner
def is_known_dead(board: Board, patterns: Patterns, cell: int, pusher: int, signature: U64) -> bool:
    """Whether the box on a cell is part of a pattern. `signature` covers every box, at least."""
    count, start = min(patterns.shelved[cell], patterns.shelf_length), cell * patterns.shelf_length
    signatures: Any = patterns.signatures
    for first in range(0, count, _WORD):
        likely = matching_words(signatures[start + first :], ~signature, u64(0))
        likely &= ~u64(0) >> u64(max(0, first + _WORD - count))
        board.effort += 3
        while likely:
            place = i64(patterns.shelves[start + first + trailing_zeros(likely)])
            likely &= likely - u64(1)
            board.effort += 2
            if _fits(board, patterns, place, pusher):
                patterns.last = place
                return True
    return False


@nowrap_kernel.inner
def _shelve(patterns: Patterns, place: int) -> None:
    pattern, signature = patterns.patterns[place], u64(0)
    for box in range(pattern.size):
        signature |= signature_of(pattern.boxes[box])
    for box in range(pattern.size):
        cell = i64(pattern.boxes[box])
        at = cell * patterns.shelf_length + patterns.shelved[cell] % patterns.shelf_length
        patterns.signatures[at], patterns.shelves[at] = signature, place
        patterns.shelved[cell] += 1
    patterns.recent[i64(pattern.key >> u64(32)) % _MOST_PATTERNS] = pattern.key
    patterns.learnt += 1
    patterns.last = place


@nowrap_kernel.inner
def learn(
    board: Board, patterns: Patterns, boxes: Array[int], size: int, goal: int, zone: int
) -> None:
    """Keep a pattern, whose pusher may be on the first `zone` cells of the board's queue."""
    place = patterns.learnt % patterns.places
    pattern, start, least = patterns.patterns[place], place * patterns.zone_words, board.cells
    for word in range(patterns.zone_words):
        patterns.zones[start + word] = 0
    for index in range(zone):
        cell = i64(board.queue[index])
        patterns.zones[start + (cell >> 6)] |= signature_of(cell)
        least = min(least, cell)
    pattern.size, pattern.empty_goal = size, goal
    pattern.key = piece_key(0, least) + piece_key(2, goal)
    for box in range(size):
        pattern.boxes[box] = boxes[box]
        pattern.key += piece_key(1, boxes[box])
    _shelve(patterns, place)


@nowrap_kernel
def teach(teachers: Array[Patterns], first: int, last: int, pupils: Array[Patterns]) -> None:
    """Pass on the patterns that were learnt between two counts."""
    teacher, pupil, words = teachers[0], pupils[0], teachers[0].zone_words
    for number in range(max(first, last - teacher.places), last):
        source, place = number % teacher.places, pupil.learnt % pupil.places
        key = teacher.patterns[source].key
        if pupil.recent[i64(key >> u64(32)) % _MOST_PATTERNS] != key:
            pupil.patterns[place] = teacher.patterns[source]
            for word in range(words):
                pupil.zones[place * words + word] = teacher.zones[source * words + word]
            _shelve(pupil, place)
