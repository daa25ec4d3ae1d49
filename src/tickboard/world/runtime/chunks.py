"""The pool of chunks, which all worlds and threads share."""

from typing import cast

from tickboard.core.records import U64, Array
from tickboard.world.roles import CHUNK_BYTES
from tickboard.world.runtime.dialect import (
    Counter,
    Structure,
    atomic_add,
    atomic_store,
    atomic_swap,
    free,
    give_way,
    malloc,
    memcmp,
    native,
    out_of_memory,
    shared,
    size_of,
)
from tickboard.world.runtime.layouts import Chunk

CACHE_LINE = 64
MARGIN = 64
"""Steps may load, and then discard, what lies so many bytes before or after a chunk."""

_STIR = 0x9E3779B97F4A7C15
_PAGE = 4096
_MOST_PAGES = CHUNK_BYTES // _PAGE
_HEADERS_AT_ONCE = 256
_SPINS = 1024
_SPARE_PAGES = 1024  # kept for reuse, on top of as many as are in use


class Pool(Structure):
    lock: int
    """It also guards every count of holders."""
    chunks_in_use: int
    pages_in_use: int
    idle_pages: int
    spare_headers: Chunk


class Idle(Structure):
    """The chunks of one size that wait to be used again."""

    first: Chunk


class Blank(Structure):
    cell: int


def pool() -> Pool:
    return shared(Pool, 1)[0]


def lock(guard: object) -> None:
    tries = 0
    while atomic_swap(cast(Counter, guard), 1):
        tries += 1
        if tries > _SPINS:  # its holder may be waiting for this core
            give_way()


def unlock(guard: object) -> None:
    atomic_store(cast(Counter, guard), 0)


def blank_cells() -> int:
    """The cells of every chunk that doesn't exist."""
    return cast(int, shared(Blank, (CHUNK_BYTES + 2 * MARGIN) // size_of(Blank))) + MARGIN


def is_blank(cells: int, size: int) -> bool:
    return memcmp(cells, blank_cells(), size) == 0


def new_stamps(count: int) -> int:
    """The first of so many in a row."""
    return atomic_add(shared(Counter, 1)[0], count) + 1


def stirred(digest: U64, number: U64) -> U64:
    mixed = (digest ^ number) * _STIR
    mixed = (mixed ^ mixed >> 32) * _STIR
    return (mixed ^ mixed >> 32) + 1


def aligned(address: int) -> int:
    return address + CACHE_LINE - 1 & -CACHE_LINE


@native
def allocate(size: int) -> int:
    memory = malloc(max(size, 1))
    if not memory:
        out_of_memory()
    return memory


@native
def chunks_in_use() -> int:
    return pool().chunks_in_use


def _idle(pages: int) -> Idle:
    return shared(Idle, _MOST_PAGES + 1)[pages]


@native
def recover_pool() -> None:
    """In a forked child, the thread that held the lock is gone, and its lists may be half made."""
    if pool().lock:
        for pages in range(1, _MOST_PAGES + 1):
            _idle(pages).first = cast(Chunk, 0)
        pool().idle_pages, pool().spare_headers = 0, cast(Chunk, 0)
        unlock(pool())


@native
def new_chunk(size: int) -> Chunk:
    """A chunk with one holder, and cells that are not set yet."""
    pages = (size + _PAGE - 1) // _PAGE
    lock(pool())
    chunk = _idle(pages).first
    if chunk:
        _idle(pages).first = chunk.next
        pool().idle_pages -= pages
    else:
        chunk = _new_header()
    pool().chunks_in_use += 1
    pool().pages_in_use += pages
    unlock(pool())
    if not chunk.allocation:
        chunk.allocation = allocate(pages * _PAGE + 2 * MARGIN + CACHE_LINE)
        chunk.cells, chunk.pages = aligned(chunk.allocation + MARGIN), pages
    chunk.holders, chunk.stamp, chunk.hash, chunk.calm = 1, 0, 0, 0
    return chunk


def _new_header() -> Chunk:
    if not pool().spare_headers:
        headers = cast(Array[Chunk], allocate(_HEADERS_AT_ONCE * size_of(Chunk)))
        for index in range(_HEADERS_AT_ONCE):
            _spare(headers[index])
    header = pool().spare_headers
    pool().spare_headers = header.next
    return header


def _spare(header: Chunk) -> None:
    header.allocation, header.next = 0, pool().spare_headers
    pool().spare_headers = header


def let_go(chunk: Chunk) -> None:
    """Drop one holder. The caller has the pool's lock, and calls `trim` before giving it up."""
    chunk.holders -= 1
    if chunk.holders == 0:
        chunk.next = _idle(chunk.pages).first
        _idle(chunk.pages).first = chunk
        pool().chunks_in_use -= 1
        pool().pages_in_use -= chunk.pages
        pool().idle_pages += chunk.pages


@native
def trim() -> None:
    for pages in range(1, _MOST_PAGES + 1):
        while _idle(pages).first and pool().idle_pages > pool().pages_in_use + _SPARE_PAGES:
            chunk = _idle(pages).first
            _idle(pages).first = chunk.next
            pool().idle_pages -= pages
            free(chunk.allocation)
            _spare(chunk)


@native
def release_chunk(chunk: Chunk) -> None:
    lock(pool())
    let_go(chunk)
    trim()
    unlock(pool())
