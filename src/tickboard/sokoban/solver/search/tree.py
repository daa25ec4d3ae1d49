"""What searches that may meet share: the positions found, and the moves still to be tried."""

from enum import IntEnum
from typing import NamedTuple

from tickboard.core.kernel import nowrap_kernel
from tickboard.core.records import I32, I64, U8, U16, U64, Array, i64, layout, u64
from tickboard.sokoban.solver.board import Board, lay_out

NONE = 0
"""Node 0 and move 0 are never used."""
LOW_HALF = u64(2**32 - 1)


class Progress(IntEnum):
    PAUSED = 0
    FOUND = 1
    EXHAUSTED = 2
    NEEDS_ROOM = 3


class Node:
    key: U64
    parent: I32
    cost: I32
    """Pushes so far; in feature-space search, the moves so far that no advisor proposed."""
    origin: U16
    target: U16
    """The cells that the last box left and reached."""
    search: I32
    team: U8
    """A `Team`."""
    side: U8
    """Of the last box, where the pusher stood."""
    spare: U16


class Move:
    """A move to be tried from a node. Moves form skew heaps, the least priority on top."""

    priority: I64
    left: I32
    right: I32
    node: I32
    cost: I32
    variant: I32
    """With several pushers, how they are shared out. For an advised move, the next best."""
    box: U16
    target: U16
    side: U8
    kind: U8
    """A `MoveKind`."""
    spare: U16


class Counts:
    nodes: I64
    moves: I64
    recycled: I64
    """The first of a list of spent moves, linked by `left`."""
    expanded: I64
    found: I64
    met: I64
    """The node that ended a search, and the node of the other direction that it equals."""


NODE, MOVE, COUNTS = layout(Node), layout(Move), layout(Counts)


class Tree(NamedTuple):
    counts: Array[Counts]
    nodes: Array[Node]
    pieces: Array[int]
    """`Board.pieces` of each node."""
    table: Array[int]
    """Nodes by key, with linear probing: the key's high half, over the node's number."""
    moves: Array[Move]


@nowrap_kernel.inline
def first_slot(table: Array[int], key: U64) -> int:
    return i64(key & u64(len(table) - 1))


@nowrap_kernel.inline
def next_slot(table: Array[int], slot: int) -> int:
    return (slot + 1) & (len(table) - 1)


@nowrap_kernel.inline
def file_node(tree: Tree, node: int) -> None:
    key = tree.nodes[node].key
    slot = first_slot(tree.table, key)
    while tree.table[slot]:
        slot = next_slot(tree.table, slot)
    tree.table[slot] = key & ~LOW_HALF | u64(node)


@nowrap_kernel
def refile(tree: Tree, first: int, last: int) -> None:
    for node in range(first, last):
        file_node(tree, node)


@nowrap_kernel.inline
def store_position(tree: Tree, node: int, board: Board) -> None:
    count = board.boxes + board.pushers
    for piece in range(count):
        tree.pieces[node * count + piece] = board.pieces[piece]


@nowrap_kernel.inline
def load_position(tree: Tree, node: int, board: Board) -> None:
    count = board.boxes + board.pushers
    for piece in range(count):
        board.pieces[piece] = tree.pieces[node * count + piece]
    lay_out(board)


@nowrap_kernel.inner
def merge(moves: Array[Move], first: int, second: int) -> int:
    """Join two heaps, and return the top. `first` wins a tie."""
    moves[NONE].left, tail = NONE, NONE
    while first != NONE and second != NONE:
        if moves[second].priority < moves[first].priority:
            first, second = second, first
        top = moves[first]
        moves[tail].left, tail = first, first
        first, top.right = i64(top.right), top.left
    moves[tail].left = first | second
    return i64(moves[NONE].left)


@nowrap_kernel.inline
def new_move(tree: Tree, like: Move) -> int:
    """A copy of a move, as a heap of its own."""
    counts = tree.counts[0]
    index = counts.recycled
    if index == NONE:
        index = counts.moves
        counts.moves += 1
    else:
        counts.recycled = tree.moves[index].left
    tree.moves[index] = like
    tree.moves[index].left = tree.moves[index].right = NONE
    return index


@nowrap_kernel.inline
def recycle(tree: Tree, index: int) -> None:
    counts = tree.counts[0]
    tree.moves[index].left, counts.recycled = counts.recycled, index
