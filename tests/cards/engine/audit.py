"""Compiled checks of what must hold after every action."""

from enum import IntEnum

import numpy as np

import tickboard
from tickboard.cards.engine import kernels
from tickboard.cards.engine.card import Kind
from tickboard.cards.engine.moves import NUM_ACTIONS
from tickboard.cards.engine.world import Result, max_health
from tickboard.core.compiled import IDLE, Status
from tickboard.core.pcg import mix
from tickboard.core.records import i64, u64


class Fault(IntEnum):
    NONE = 0
    LEGAL_REFUSED = 1
    ILLEGAL_ACCEPTED = 2
    REFUSAL_CHANGED_THE_STATE = 3
    NO_LEGAL_ACTION = 4
    ZONES = 5
    LIMITS = 6
    HEALTH = 7
    CARD_COUNT = 8


@tickboard.kernel.inner
def broken_invariant(world):
    if world.result != Result.ONGOING:
        return Fault.NONE
    if world.in_play != (1 << world.entity_count) - 2:
        return Fault.ZONES
    for side in range(2):
        player, on_board, minions, weapons, secrets = world.players[side], 0, 0, 0, 0
        for position in range(player.board_size):
            on_board += 1 << player.board[position]
        for index in range(1, world.entity_count):
            entity = world.entities[index]
            if entity.side == side:
                minions += (entity.kind == Kind.MINION) << index
                weapons += (entity.kind == Kind.WEAPON) << index
                secrets += entity.kind == Kind.SECRET
            is_healthy = 0 < entity.health <= max_health(entity) or entity.kind == Kind.SECRET
            if entity.pending_destroy or not is_healthy:
                return Fault.HEALTH
        if on_board != minions or weapons != (1 << player.weapon) & ~1:
            return Fault.ZONES
        if player.board_size > 7 or player.hand_size > 10 or secrets > 5 or player.armor < 0:
            return Fault.LIMITS
        if (
            not 0 <= player.temporary_mana <= player.mana <= 10
            or player.crystals > 10
            or world.turn > 89
        ):
            return Fault.LIMITS
        for position in range(len(player.deck)):
            if (player.deck[position] != 0) != (position < player.deck_size):
                return Fault.CARD_COUNT
    return Fault.NONE


@tickboard.kernel
def audit(state, tables, seed: int, most: int) -> int:
    """Play at random, trying every action there is at every step."""
    mask, rewards = np.empty(NUM_ACTIONS, np.bool_), np.empty(2, np.float32)
    for step in range(most):
        if not kernels.to_act(state, tables):
            break
        seat, actions = kernels.to_act(state, tables) >> 1, np.full(2, IDLE, np.int32)
        kernels.legal_mask(state, tables, seat, mask)
        before, legal = state.copy(), np.flatnonzero(mask)
        if not len(legal):
            return Fault.NO_LEGAL_ACTION
        for action in range(NUM_ACTIONS):
            actions[seat] = action
            if mask[action]:
                if kernels.tick(before.copy(), tables, actions, rewards) != Status.OK:
                    return Fault.LEGAL_REFUSED
            elif kernels.tick(state, tables, actions, rewards) != Status.ILLEGAL:
                return Fault.ILLEGAL_ACCEPTED
        for offset in range(len(state)):
            if state[offset] != before[offset]:
                return Fault.REFUSAL_CHANGED_THE_STATE
        actions[seat] = legal[i64(mix(seed, step) >> u64(1)) % len(legal)]
        kernels.tick(state, tables, actions, rewards)
        fault = broken_invariant(kernels.world_in(state))
        if fault != Fault.NONE:
            return fault
    return Fault.NONE


def fault_in(game, seed, most=2_000):
    return Fault(audit(game._state, game._tables, seed, most))
