"""What search needs of a game beyond its kernels, for compiled games and for plain ones."""

from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from tickboard.core.compiled import IDLE, CompiledGame, Kernels
from tickboard.core.interfaces import Game
from tickboard.core.kernel import kernel
from tickboard.core.memory import copy_items
from tickboard.core.pcg import mix
from tickboard.core.records import U64, Bytes, u64
from tickboard.core.rng import Rng, derive_seed
from tickboard.play.interpreted import INTERPRETED, Slot
from tickboard.play.plain.games import PlainSimulation
from tickboard.play.search.tree import below

_WORD_BYTES = 8


class Work(NamedTuple):
    """The arrays that simulations are played in."""

    state: Any
    moves: NDArray[np.int32]
    gained: NDArray[np.float32]
    mask: NDArray[np.bool_]
    seen: NDArray[Any]
    words: NDArray[np.uint64]
    """The memory of `mask` and then of `seen`, each padded with zeros."""
    totals: NDArray[np.float64]
    """The rewards since the root, by walk and seat."""
    # These have a row for each walk that the evaluator can be asked about: none, without one.
    observations: NDArray[Any]
    masks: NDArray[np.bool_]
    seats: NDArray[np.int64]


def new_work(game: Game, walks: int) -> Work:
    compiled, actions = isinstance(game, CompiledGame), game.info.num_actions
    seen = game.observation(0).reshape(-1) if walks or compiled else np.zeros(0, np.uint8)
    seen_at = _padded(actions)
    memory = np.zeros(seen_at + _padded(seen.nbytes), np.uint8)
    return Work(
        state=game._buffer.copy() if isinstance(game, CompiledGame) else Slot(game),
        moves=np.zeros(game.seats, np.int32),
        gained=np.zeros(game.seats, np.float32),
        mask=memory[:actions].view(np.bool_),
        seen=memory[seen_at : seen_at + seen.nbytes].view(seen.dtype),
        words=memory.view(np.uint64),
        totals=np.zeros((max(1, walks), game.seats)),
        observations=np.zeros((walks, seen.size), seen.dtype),
        masks=np.zeros((walks, actions), np.bool_),
        seats=np.zeros(walks, np.int64),
    )


def _padded(size: int) -> int:
    return -(-size // _WORD_BYTES) * _WORD_BYTES


class Senses(NamedTuple):
    deal: Callable[..., None]
    """`(work, root, tables, seat, seed)`: copy the root, with all that the seat can't see anew."""
    sight: Callable[..., int]
    """`(work, tables, seat)`: a hash of what the seat sees and may do."""
    pick: Callable[..., int]
    """`(work, tables, seat, bits)`: a legal action at random, or `IDLE` if there is none."""
    judge: Callable[..., None]
    """`(work, totals)`: turn the rewards since the root into numbers whose highest wins."""


def senses_of(kernels: Kernels) -> Senses:
    if kernels is INTERPRETED:
        return Senses(_plain_deal, _plain_sight, _plain_pick, _plain_judge)
    legal_mask, observe = kernels.legal_mask, kernels.observe
    random_action: Any = kernels.random_action
    hidden, resample = kernels.resample is not None, kernels.resample or _hide_nothing

    @kernel.pasted
    def deal(work: Work, root: Bytes, tables: Bytes, seat: int, seed: U64) -> None:
        copy_items(work.state, root)
        resample(work.state, tables, seat, seed)

    @kernel.pasted
    def sight(work: Work, tables: Bytes, seat: int) -> U64:
        digest = u64(0)
        if hidden:
            legal_mask(work.state, tables, seat, work.mask)
            observe(work.state, tables, seat, work.seen)
            for index in range(len(work.words)):
                digest += mix(work.words[index], index)
        return digest

    @kernel.pasted
    def pick_from_mask(work: Work, tables: Bytes, seat: int, bits: U64) -> int:
        legal_mask(work.state, tables, seat, work.mask)
        return _any_flag(work.mask, bits)

    @kernel.pasted
    def pick_directly(work: Work, tables: Bytes, seat: int, bits: U64) -> int:
        action: int = random_action(work.state, tables, seat, bits)
        return action

    return Senses(deal, sight, pick_directly if random_action else pick_from_mask, _rewards_decide)


@kernel.inline
def _any_flag(mask: NDArray[np.bool_], bits: U64) -> int:
    count = 0
    for flag in mask:
        count += flag
    left = below(bits, count)
    for action in range(len(mask)):
        left -= mask[action]
        if left < 0:
            return action
    return IDLE


@kernel.inline
def _hide_nothing(state: Bytes, tables: Bytes, seat: int, seed: U64) -> None:
    pass


@kernel.inline
def _rewards_decide(work: Work, totals: NDArray[np.float64]) -> None:
    pass


def _plain_deal(work: Work, root: Slot, first: Game, seat: int, seed: int) -> None:
    work.state.game = game = root.game.resample(seat, seed)
    if isinstance(game, PlainSimulation):  # no seat can see the dice before they fall
        game.rng = Rng(derive_seed(seed, 0))


def _plain_sight(work: Work, first: Game, seat: int) -> int:
    game = work.state.game
    seen = game.view(seat), [int(action) for action in game.legal_actions(seat)]
    return xxh3_64_intdigest(msgspec.json.encode(seen))


def _plain_pick(work: Work, first: Game, seat: int, bits: int) -> int:
    legal = work.state.game.legal_actions(seat)
    return legal[(bits >> 32) * len(legal) >> 32] if len(legal) else IDLE


def _plain_judge(work: Work, totals: NDArray[np.float64]) -> None:
    if len(totals) > 1:  # its rewards leave out the points that were scored before the root
        totals[:] = work.state.game.scores()
