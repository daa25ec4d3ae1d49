"""Placing, removing, wearing and expiring signposts, and the order in which seats act."""

from tickboard.beach.kinds import (
    MAX_SEATS,
    OPS_PER_TILE,
    REMOVE,
    SIGNPOST_LIFE,
    CapPolicy,
    Post,
    Terrain,
)
from tickboard.beach.rules import scan
from tickboard.beach.rules.grid import NEVER
from tickboard.beach.rules.state import NOWHERE, Beach, Head, Tile, timing
from tickboard.core.kernel import kernel
from tickboard.core.records import Array, i64

_LAST_RANK = 2**63 - 1


@kernel.inline
def is_free(tile: Tile) -> bool:
    return (tile.terrain == Terrain.SAND) & (tile.post == Post.NONE)


@kernel.inline
def is_spent(head: Head, seat: int) -> bool:
    """Whether a seat must pick a signpost up before it can place another."""
    return head.cap_policy == CapPolicy.REJECT and head.post_counts[seat] >= head.post_cap


@kernel.inline
def may_place(head: Head, seat: int, tile: Tile) -> bool:
    return is_free(tile) and not is_spent(head, seat)


@kernel.inline
def owns_post(seat: int, tile: Tile) -> bool:
    return (tile.post != Post.NONE) & (tile.post_owner == seat)


@kernel.inner
def find_post(beach: Beach, seat: int, newest: bool) -> int:
    """The tile of a seat's newest or oldest signpost, or NOWHERE."""
    found, lowest = NOWHERE, _LAST_RANK
    for first in range(0, len(beach.tiles) if beach.head.post_counts[seat] else 0, scan.RUN):
        own = scan.posts_of(beach, first, seat)
        for _ in range(scan.count(own)):
            index, own = scan.pop(own, first)
            seq = timing(beach, index).post_seq
            rank = -seq if newest else seq
            found, lowest = index if rank < lowest else found, min(rank, lowest)
    return found


@kernel.inline
def take_down(beach: Beach, index: int) -> None:
    tile, times = beach.tiles[index], timing(beach, index)
    beach.head.post_counts[tile.post_owner] -= 1
    tile.post = Post.NONE
    tile.post_dir = tile.post_owner = times.post_placed = times.post_seq = 0


@kernel.inline
def put_up(beach: Beach, seat: int, index: int, direction: int, tick: int) -> None:
    head, tile, times = beach.head, beach.tiles[index], timing(beach, index)
    tile.post, tile.post_dir, tile.post_owner = Post.FRESH, direction, seat
    times.post_placed, times.post_seq = tick, head.next_seq
    head.next_seq += 1
    head.post_counts[seat] += 1
    head.next_expiry = min(head.next_expiry, tick + SIGNPOST_LIFE)


@kernel.inner
def act(beach: Beach, seat: int, action: int) -> bool:
    """Place or remove a signpost, if the rules allow it."""
    head, index, op = beach.head, action // OPS_PER_TILE, action % OPS_PER_TILE
    if not 0 <= index < len(beach.tiles):
        return False
    tile = beach.tiles[index]
    if op == REMOVE:
        if not owns_post(seat, tile):
            return False
        take_down(beach, index)
        return True
    if not may_place(head, seat, tile):
        return False
    if head.post_counts[seat] >= head.post_cap:
        take_down(beach, find_post(beach, seat, False))
    put_up(beach, seat, index, op, head.tick)
    return True


@kernel.inner
def act_in_turn(beach: Beach, actions: Array[int]) -> None:
    """Who goes first rotates among the seats in play, so that no seat wins every conflict."""
    tick, playing = beach.head.tick, max(1, i64(beach.head.seats_in_play))
    first = (tick ^ tick >> 3) % playing
    for turn in range(MAX_SEATS):
        seat = turn
        if turn < playing:
            seat = first + turn if first + turn < playing else first + turn - playing
        if seat < len(actions) and actions[seat] >= 0:
            act(beach, seat, actions[seat])


@kernel.inline
def wear(beach: Beach, index: int) -> None:
    if beach.tiles[index].post == Post.WORN:
        take_down(beach, index)
    else:
        beach.tiles[index].post = Post.WORN


@kernel.inner
def take_down_placed_by(beach: Beach, tick: int) -> None:
    """Remove every signpost that was placed at or before `tick`."""
    head = beach.head
    head.next_expiry = NEVER
    for index in range(len(beach.tiles)):
        if beach.tiles[index].post == Post.NONE:
            continue
        placed = timing(beach, index).post_placed
        if placed <= tick:
            take_down(beach, index)
        else:
            head.next_expiry = min(head.next_expiry, placed + SIGNPOST_LIFE)


@kernel.inline
def expire(beach: Beach) -> None:
    head = beach.head
    if head.tick >= head.next_expiry and head.cap_policy == CapPolicy.EVICT:
        take_down_placed_by(beach, head.tick - SIGNPOST_LIFE)
