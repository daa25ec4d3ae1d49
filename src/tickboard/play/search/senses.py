"""What search needs of a game beyond its kernels, for compiled games and for plain ones."""

from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from tickboard.core.compiled import IDLE, Kernels
from tickboard.core.interfaces import Game
from tickboard.core.kernel import kernel
from tickboard.core.memory import CACHE_LINE, copy_items
from tickboard.core.pcg import mix
from tickboard.core.records import U64, Bytes, u64
from tickboard.core.rng import Rng, derive_seed
from tickboard.play.interpreted import INTERPRETED, Slot
from tickboard.play.rules import Rules, padded
from tickboard.play.search.maths import below
from tickboard.play.search.walks import draw

NO_PLAYOUT, STUCK = -1, -2
"""In place of a rollout's ticks: the driver must play it, or a seat to act had no action."""


class Work(NamedTuple):
    """The arrays that one thread plays its simulations in."""

    state: Any
    moves: NDArray[np.int32]
    gained: NDArray[np.float32]
    totals: NDArray[np.float64]
    """The rewards since the root, by seat."""
    mask: NDArray[np.bool_]
    seen: NDArray[Any]
    words: NDArray[np.uint64]
    """The memory of `mask` and then of `seen`, each padded with zeros."""


def new_work(rules: Rules, states: NDArray[Any]) -> Work:
    game, kernels = rules.first, rules.kernels
    actions, seats = game.info.num_actions, game.seats
    is_hashed = kernels.resample is not None and kernels.sight is None
    seen = game.observation(0).reshape(-1) if is_hashed else np.zeros(0, np.uint8)
    seen_at = padded(actions)
    memory = _apart(seen_at + padded(seen.nbytes), np.uint8)
    return Work(
        state=Slot(game) if kernels is INTERPRETED else _apart(states.shape[1], np.uint8),
        moves=_apart(seats, np.int32),
        gained=_apart(seats, np.float32),
        totals=_apart(seats, np.float64),
        mask=memory[:actions].view(np.bool_),
        seen=memory[seen_at : seen_at + seen.nbytes].view(seen.dtype),
        words=memory.view(np.uint64),
    )


def _apart(count: int, kind: type[np.generic]) -> NDArray[Any]:
    """Two threads that write to one cache line slow each other down."""
    return np.zeros(count + CACHE_LINE, kind)[:count]


class Senses(NamedTuple):
    deal: Callable[..., None]
    """`(work, root, tables, seat, seed)`: copy the root, with all that the seat can't see anew."""
    sight: Callable[..., int]
    """`(work, tables, seat)`: a hash of what the seat sees and may do."""
    pick: Callable[..., int]
    """`(work, tables, seat, bits)`: a legal action at random, or `IDLE` if there is none."""
    play_out: Callable[..., int]
    """`(work, tables, tree, seat, most_ticks)`: play a whole rollout, and give its ticks."""
    score: Callable[..., None]
    """`(state, tables, totals)`: put the scores in place of the rewards, if the game has any."""


def senses_of(kernels: Kernels) -> Senses:
    score = kernels.scores or _keep_rewards
    if kernels is INTERPRETED:
        return Senses(_plain_deal, _plain_sight, _plain_pick, _plain_play_out, score)
    legal_mask, observe = kernels.legal_mask, kernels.observe
    random_action: Any = kernels.random_action
    own_sight: Any = kernels.sight
    playout: Any = kernels.playout
    resample = kernels.resample or _hide_nothing

    @kernel.pasted
    def deal(work: Work, root: Bytes, tables: Bytes, seat: int, seed: U64) -> None:
        copy_items(work.state, root)
        resample(work.state, tables, seat, seed)

    @kernel.pasted
    def hash_observation(work: Work, tables: Bytes, seat: int) -> U64:
        legal_mask(work.state, tables, seat, work.mask)
        observe(work.state, tables, seat, work.seen)
        return _digest(work.words)

    @kernel.pasted
    def ask_for_sight(work: Work, tables: Bytes, seat: int) -> U64:
        legal_mask(work.state, tables, seat, work.mask)
        return mix(_digest(work.words), own_sight(work.state, tables, seat))

    @kernel.pasted
    def pick_from_mask(work: Work, tables: Bytes, seat: int, bits: U64) -> int:
        legal_mask(work.state, tables, seat, work.mask)
        return _any_flag(work.mask, bits)

    @kernel.pasted
    def pick_directly(work: Work, tables: Bytes, seat: int, bits: U64) -> int:
        action: int = random_action(work.state, tables, seat, bits)
        return action

    @kernel.pasted
    def play_out(work: Work, tables: Bytes, tree: Bytes, seat: int, most_ticks: int) -> int:
        ticks: int = playout(work.state, tables, draw(tree), most_ticks, work.totals)
        return ticks

    return Senses(
        deal,
        ask_for_sight if own_sight else hash_observation if kernels.resample else _see_nothing,
        pick_directly if random_action else pick_from_mask,
        play_out if playout else _no_playout,
        score,
    )


@kernel.inline
def _digest(words: NDArray[np.uint64]) -> U64:
    digest = u64(0)
    for index in range(len(words)):
        digest += mix(words[index], index)
    return digest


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


@kernel.pasted
def _see_nothing(work: Work, tables: Bytes, seat: int) -> U64:
    return u64(0)


@kernel.pasted
def _no_playout(work: Work, tables: Bytes, tree: Bytes, seat: int, most_ticks: int) -> int:
    return NO_PLAYOUT


@kernel.inline
def _keep_rewards(state: Bytes, tables: Bytes, totals: NDArray[np.float64]) -> None:
    pass


def _plain_deal(work: Work, root: Slot, first: Game, seat: int, seed: int) -> None:
    """No seat can see the dice before they fall, not even through a `resample` that throws them."""
    _new_dice(root.game, derive_seed(seed, 1))
    work.state.game = root.game.resample(seat, seed)
    _new_dice(work.state.game, derive_seed(seed, 0))


def _new_dice(game: Any, seed: int) -> None:
    if isinstance(getattr(game, "rng", None), Rng):
        game.rng = Rng(seed)


def _plain_sight(work: Work, first: Game, seat: int) -> int:
    game = work.state.game
    seen = game.view(seat), [int(action) for action in game.legal_actions(seat)]
    return xxh3_64_intdigest(msgspec.json.encode(seen))


def _plain_pick(work: Work, first: Game, seat: int, bits: int) -> int:
    legal = work.state.game.legal_actions(seat)
    return legal[(bits >> 32) * len(legal) >> 32] if len(legal) else IDLE


def _plain_play_out(work: Work, first: Game, tree: Bytes, seat: int, most_ticks: int) -> int:
    """The driver's rollout, draw for draw, at a fraction of what its NumPy scalars would cost."""
    game, seats, totals = work.state.game, first.seats, work.totals.tolist()
    order, ticks = [*range(seat, seats), *range(seat)], 0
    while ticks < most_ticks and (acting := game.to_act()):
        moves: list[int | None] = [None] * seats
        for mover in acting if len(acting) == 1 else (s for s in order if s in acting):
            if (action := _plain_pick(work, first, mover, draw(tree))) == IDLE:
                return STUCK
            moves[mover] = action
        game._play(moves)
        if seats == 1:  # among several, the scores decide
            totals[0] += game.rewards()[0]
        ticks += 1
    work.totals[:] = totals
    return ticks
