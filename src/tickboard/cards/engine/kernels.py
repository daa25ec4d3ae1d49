"""The engine as Python, batches and search call it: over a state's bytes and a setup's."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickboard.cards.engine.aura import activations
from tickboard.cards.engine.card import Tables
from tickboard.cards.engine.chance import deal, deal_hidden
from tickboard.cards.engine.moves import MOVES, NUM_ACTIONS, Refusal, list_moves, refusal
from tickboard.cards.engine.observe import OBSERVATION, see
from tickboard.cards.engine.queue import TASK, WORK, Engine, Op
from tickboard.cards.engine.resolver import begin, resolve
from tickboard.cards.engine.world import WORLD, Result, World
from tickboard.core.compiled import IDLE, Kernels, Status
from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import copy_record, records_at, scratch
from tickboard.core.records import U64, Bytes, i64, layout, u64


class Setup:
    """What never changes in play: the cards, and the state that `deal` starts from."""

    opening: World
    tables: Tables


SETUP = layout(Setup)
OUTCOMES = ((0, 0), (1, -1), (-1, 1), (0, 0))
"""Each seat's reward, by `Result`."""


@kernel.inline
def world_in(state: Bytes) -> World:
    world: World = records_at(state, 0, 1, WORLD)[0]
    return world


@kernel.inline
def setup_in(tables: Bytes) -> Setup:
    setup: Setup = records_at(tables, 0, 1, SETUP)[0]
    return setup


@kernel
def start(state: Bytes, tables: Bytes, seed: U64) -> int:
    deal(world_in(state), setup_in(tables).opening, seed)
    return Status.OK


@kernel
def tick(
    state: Bytes, tables: Bytes, actions: NDArray[np.int32], rewards: NDArray[np.float32]
) -> int:
    world, cards = world_in(state), setup_in(tables).tables
    action = actions[world.active]
    if actions[1 - world.active] != IDLE:
        return Status.ILLEGAL
    if action != IDLE:
        if not 0 <= action < NUM_ACTIONS or refusal(world, cards, action) != Refusal.NONE:
            return Status.ILLEGAL
        work = scratch(WORK)
        engine = Engine(world, cards, work, work.progress)
        begin(engine, Op.MOVE, action)
        resolve(engine)
    rewards[0], rewards[1] = OUTCOMES[world.result]
    return Status.OK


@kernel
def to_act(state: Bytes, tables: Bytes) -> int:
    world = world_in(state)
    return 1 << world.active if world.result == Result.ONGOING else 0


@kernel
def legal_mask(state: Bytes, tables: Bytes, seat: int, mask: NDArray[np.bool_]) -> None:
    world, moves = world_in(state), scratch(MOVES)
    for action in range(len(mask)):
        mask[action] = False
    if seat == world.active:
        list_moves(world, setup_in(tables).tables, moves)
        for number in range(moves.count):
            if moves.actions[number] < len(mask):  # it is shorter unless the game is extended
                mask[moves.actions[number]] = True


@kernel.inline
def random_action(state: Bytes, tables: Bytes, seat: int, bits: U64) -> int:
    moves = scratch(MOVES)
    list_moves(world_in(state), setup_in(tables).tables, moves)
    return i64(moves.actions[i64(bits >> u64(32)) * moves.count >> 32])


@kernel
def observe(state: Bytes, tables: Bytes, seat: int, out: NDArray[Any]) -> None:
    seen = records_at(out.view(np.uint8), 0, 1, OBSERVATION)[0]
    see(world_in(state), setup_in(tables).tables, seat, seen)


@kernel
def resample(state: Bytes, tables: Bytes, seat: int, seed: U64) -> None:
    deal_hidden(world_in(state), setup_in(tables).tables, seat, seed)


@kernel
def why_refused(state: Bytes, tables: Bytes, action: int) -> int:
    return refusal(world_in(state), setup_in(tables).tables, action)


@kernel
def count_activations(state: Bytes, tables: Bytes, kind: int, side: int) -> int:
    return activations(world_in(state), setup_in(tables).tables, kind, side)


@kernel
def run_logged(state: Bytes, tables: Bytes, room: Bytes, first: Bytes) -> bool:
    """Run a Sequence from the task in `first` or, if that is empty, go on with the open one.

    Either way it leaves the next page of log in `room`, and returns whether that is the last.
    """
    work = records_at(room, 0, 1, WORK)[0]
    engine = Engine(world_in(state), setup_in(tables).tables, work, work.progress)
    if len(first):
        copy_record(begin(engine, Op.CANCELLED, 0), records_at(first, 0, 1, TASK)[0])
    engine.progress.logging, engine.progress.logged = True, 0
    return resolve(engine)


KERNELS = Kernels(start, tick, to_act, legal_mask, observe, resample, random_action)
