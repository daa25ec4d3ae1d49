"""The rules of reverse play: boxes start on the goals, and are pulled back to where they began.

A pusher's actions are its walks, then its pulls, then a jump to each cell of the frame.
"""

import numpy as np
from numpy.typing import NDArray

from tickboard.core.compiled import IDLE, Kernels, Status
from tickboard.core.kernel import kernel
from tickboard.core.records import U64, Array, Bytes, i64
from tickboard.sokoban import rules
from tickboard.sokoban.rules import NOBODY, Outcome, beside, cell_of, frame_of, header, plan_of
from tickboard.sokoban.tessellation import COLUMNS, NOWHERE


@kernel.inner
def _must_jump(state: Bytes, tables: Bytes) -> bool:
    """Swapping boxes and goals can leave a pusher on a box."""
    covered = False
    for pusher in range(plan_of(state, tables).pushers):
        covered |= rules.piece_on(state, tables, cell_of(state, pusher)) != pusher
    return covered


@kernel.inner
def _try_action(state: Bytes, tables: Bytes, action: int) -> tuple[int, int]:
    """Where the pusher would go, or `NOWHERE`; and the box that it would pull, or `NOBODY`."""
    frame, pushers = frame_of(tables), plan_of(state, tables).pushers
    pusher, choice = divmod(action, frame.actions_each)
    if not 0 <= pusher < pushers:
        return NOWHERE, NOBODY
    here, box = cell_of(state, pusher), NOBODY
    if choice >= 2 * frame.letters:
        target, allowed = choice - 2 * frame.letters, header(state).pushes == 0
    else:
        pulling, letter = divmod(choice, frame.letters)
        target, allowed = beside(state, tables, here, letter), not _must_jump(state, tables)
        if pulling:
            box = rules.piece_on(state, tables, beside(state, tables, here, letter ^ 1))
            allowed &= box >= pushers
    return target if allowed and rules.is_free(state, tables, target) else NOWHERE, box


@kernel
def _can_walk_home(state: Bytes, tables: Bytes) -> bool:
    """Whether each region holds as many pushers as began there. Pushers can always make way."""
    plan, cells = plan_of(state, tables), frame_of(tables).cells
    closed, queue = np.zeros(cells, np.bool_), np.empty(cells, np.int64)
    surplus = np.zeros(cells, np.int64)
    for piece in range(plan.pieces):
        if piece < plan.pushers:
            surplus[cell_of(state, piece)] += 1
            surplus[rules.starting_cell(state, tables, piece)] -= 1
        else:
            closed[cell_of(state, piece)] = True
    for pusher in range(plan.pushers):
        queue[0] = cell_of(state, pusher)
        done, found, balance = 0, i64(not closed[queue[0]]), 0
        closed[queue[0]] = True
        while done < found:
            balance += surplus[queue[done]]
            for letter in range(COLUMNS):
                cell = beside(state, tables, queue[done], letter)
                if not rules.is_wall(state, tables, cell) and not closed[cell]:
                    closed[cell], queue[found] = True, cell
                    found += 1
            done += 1
        if balance:
            return False
    return True


@kernel
def settle(state: Bytes, tables: Bytes) -> None:
    rules.count_placed(state, tables)
    outcome = Outcome.STUCK
    for action in range(plan_of(state, tables).pushers * frame_of(tables).actions_each):
        if _try_action(state, tables, action)[0] != NOWHERE:
            outcome = Outcome.PLAYING
            break
    if rules.all_placed(state, tables) and _can_walk_home(state, tables):
        outcome = Outcome.SOLVED
    header(state).outcome = outcome


@kernel
def act(state: Bytes, tables: Bytes, action: int) -> tuple[bool, int]:
    target, box = _try_action(state, tables, action)
    if target == NOWHERE:
        return False, NOBODY
    frame, now = frame_of(tables), header(state)
    (pusher, choice), placed_before = divmod(action, frame.actions_each), i64(now.placed)
    rules.move(state, tables, pusher, target, box, cell_of(state, pusher))
    now.moves += choice < 2 * frame.letters
    now.pushes += box != NOBODY
    settle(state, tables)
    rules.end_turn(state, placed_before, now.outcome)
    return True, box


@kernel
def start(state: Bytes, tables: Bytes, seed: U64) -> int:
    if not rules.set_up(state, tables, seed):
        return Status.NEEDS_ROOM
    settle(state, tables)
    return Status.OK


@kernel
def tick(state: Bytes, tables: Bytes, actions: Array[int], rewards: Array[float]) -> int:
    if actions[0] == IDLE:
        rewards[0] = 0
    elif header(state).outcome == Outcome.PLAYING and act(state, tables, actions[0])[0]:
        rewards[0] = header(state).reward / rules.REWARD_UNIT
    else:
        return Status.ILLEGAL
    return Status.OK


@kernel
def legal_mask(state: Bytes, tables: Bytes, seat: int, mask: NDArray[np.bool_]) -> None:
    playing = header(state).outcome == Outcome.PLAYING
    for action in range(len(mask)):
        mask[action] = playing and _try_action(state, tables, action)[0] != NOWHERE


KERNELS = Kernels(start, tick, rules.to_act, legal_mask, rules.observe)
