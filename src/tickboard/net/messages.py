"""All that peers say to each other, and its limits. A change here needs a new `VERSION`.

Tick `t` takes the state after `t` ticks to the state after `t + 1`. Hash `t` is of the former.
"""

from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from typing import Annotated, TypeAlias, TypeVar

from msgspec import Meta, Struct

T = TypeVar("T")

VERSION = 1

MAX_PLAYERS = 6
MAX_SPECTATORS = 32
MAX_ACTION_BYTES = 160
MAX_TICK_RATE = 1000
MAX_DATAGRAM_BYTES = 1200
"""Small enough that no IPv6 path has to split it."""
PAYLOAD_BYTES = 1050
"""What is left of a datagram for inputs, hashes or state, beside headers and counters."""
HORIZON = 256
"""How many ticks ahead of the last settled one anything is sent or kept."""
MAX_DIGESTS = 24
MAX_KEY_BYTES = 24
MAX_WANTED = 64

_MAX_BATCHES = 8

Count: TypeAlias = Annotated[int, Meta(ge=0, le=2**62)]
Seat: TypeAlias = Annotated[int, Meta(ge=0, lt=MAX_PLAYERS)]
Input: TypeAlias = Annotated[bytes, Meta(max_length=MAX_ACTION_BYTES)] | None
"""An encoded action, or None for no action."""
Digests: TypeAlias = Annotated[dict[str, Count], Meta(max_length=MAX_DIGESTS)]


class _Compact(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    pass


class Frame(_Compact, frozen=True):
    """All that goes into one tick: seats joining (True) or leaving, then an input a seat."""

    inputs: Annotated[tuple[Input, ...], Meta(max_length=MAX_PLAYERS)] = ()
    changes: Annotated[tuple[tuple[Seat, bool], ...], Meta(max_length=2 * MAX_PLAYERS)] = ()


class Identity(_Compact, frozen=True):
    """What two games must share to play alike. Without options, any will do."""

    name: str
    rules_version: int
    hash_version: int
    options: Digests | None = None


class Hello(_Compact, frozen=True, tag=0):
    nonce: Annotated[bytes, Meta(max_length=16)]


class Challenge(_Compact, frozen=True, tag=1):
    """Only a guest that really is at its address, and is no recording, can send the cookie back."""

    nonce: bytes
    issued_ms: Count
    cookie: bytes


class Resume(_Compact, frozen=True):
    """From a guest that still has the state: the match, and the first hash not yet compared."""

    match: bytes
    agreed: Count


class Join(_Compact, frozen=True, tag=2):
    challenge: Challenge
    spectate: bool = False
    identity: Identity | None = None
    token_proof: bytes | None = None
    resume: Resume | None = None


class Refusal(_Compact, frozen=True, tag=3):
    nonce: bytes
    reason: str


class Welcome(_Compact, frozen=True, tag=4):
    match: bytes
    identity: Identity
    seat: Seat | None
    tick_rate: Annotated[int, Meta(ge=1, le=MAX_TICK_RATE)]
    held_inputs: bool
    start: Count
    """The tick of the state that the guest is to fetch."""


class Want(_Compact, frozen=True, tag=5):
    pieces: Annotated[list[Count], Meta(max_length=MAX_WANTED)]


class Piece(_Compact, frozen=True, tag=6):
    index: Count
    total: Count
    data: bytes


class Report(_Compact, frozen=True, tag=7):
    """From a guest, every tick: its inputs and hashes that the host has yet to acknowledge."""

    tick: Count
    sealed: Count
    """It has every frame before this one."""
    first_input: Count = 0
    inputs: tuple[Input, ...] = ()
    first_hash: Count = 0
    hashes: bytes = b""
    done: bool = False


class Update(_Compact, frozen=True, tag=8):
    """From the host, every tick: the sealed frames that the guest has yet to acknowledge."""

    tick: Count | None
    """None until the match starts."""
    agreed: Count
    """Every hash before this one was compared."""
    next_input: Count | None
    """The tick of the first input still wanted; None until the guest plays."""
    first_frame: Count
    frames: tuple[Frame, ...] = ()
    ahead: Annotated[tuple[tuple[Input, ...], ...], Meta(max_length=MAX_PLAYERS)] = ()
    """By seat, the inputs known for the ticks after `frames`. They serve only as guesses."""
    end: Count | None = None


class Why(IntEnum):
    CLOSED = 0
    DROPPED = 1
    DESYNC = 2
    REPLACED = 3


class Bye(_Compact, frozen=True, tag=9):
    why: Why = Why.CLOSED
    bad_tick: Count = 0
    culprit: Seat | None = None
    view: Digests | None = None


Message: TypeAlias = (
    Hello | Challenge | Join | Refusal | Welcome | Want | Piece | Report | Update | Bye
)

IDLE = Frame()


def frame_of(inputs: list[Input], changes: tuple[tuple[int, bool], ...] = ()) -> Frame:
    """A frame in its one spelling, without idle seats at the end. It uses `inputs` up."""
    while inputs and inputs[-1] is None:
        inputs.pop()
    return Frame(tuple(inputs), changes) if inputs or changes else IDLE


def input_bytes(given: Input) -> int:
    return 1 if given is None else 2 + len(given)


def frame_bytes(frame: Frame) -> int:
    return 3 + sum(map(input_bytes, frame.inputs)) + 3 * len(frame.changes)


def batches(
    first: int, items: Iterable[T], size: Callable[[T], int]
) -> Iterator[tuple[int, tuple[T, ...], int]]:
    """A few datagrams' worth of `items`, one at least: first tick, items, and bytes to spare."""
    batch: list[T] = []
    room, left = PAYLOAD_BYTES, _MAX_BATCHES
    for item in items:
        if (needed := size(item)) > room:
            if not (left := left - 1):
                break
            yield first, tuple(batch), room
            first, batch, room = first + len(batch), [], PAYLOAD_BYTES
        batch.append(item)
        room -= needed
    yield first, tuple(batch), room
