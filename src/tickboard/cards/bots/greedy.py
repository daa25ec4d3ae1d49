"""The simple bots. Greedy plans on a resampled copy, so it can't use what its seat doesn't see."""

from tickboard.cards.bots.judging import WIN, advantage, is_worth_trying, mulligan, take
from tickboard.cards.engine.card import Tables
from tickboard.cards.engine.chance import deal_hidden
from tickboard.cards.engine.moves import END_TURN, MOVES, Moves, list_moves
from tickboard.cards.engine.queue import Work
from tickboard.cards.engine.world import WORLD, World
from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import copy_record, scratch
from tickboard.core.pcg import mix
from tickboard.core.records import U64, i64, u64

_NEW_OPTION = 16


@kernel.inline
def _has_more_options(trial: World, tables: Tables, moves: Moves) -> bool:
    later = scratch(MOVES)
    list_moves(trial, tables, later)
    return bool(later.count >= moves.count)  # one was just used up


@kernel.inner
def _best_answer(world: World, tables: Tables, work: Work) -> tuple[int, int]:
    """The worth of the best option of an open choice, and the steps spent on finding it."""
    moves, trial, best, steps = scratch(MOVES), scratch(WORLD), -4 * WIN, 0
    list_moves(world, tables, moves)
    for number in range(moves.count):
        copy_record(trial, world)
        steps += take(trial, tables, work, moves.actions[number])
        best = max(best, advantage(trial, tables, world.active))
    return best, steps


@kernel.inner
def greedy_action(world: World, tables: Tables, work: Work, seed: U64) -> tuple[int, int]:
    """The action that most improves the position at once, and the steps spent on finding it."""
    if world.turn == 0:
        return mulligan(world, tables), 0
    seat, moves, guess, trial = world.active, scratch(MOVES), scratch(WORLD), scratch(WORLD)
    list_moves(world, tables, moves)
    if moves.count == 1:
        return i64(moves.actions[0]), 0
    copy_record(guess, world)
    deal_hidden(guess, tables, seat, mix(seed, world.ticks))
    best, best_worth, steps = END_TURN, advantage(guess, tables, seat), 0
    if world.choice.count:
        best_worth = -4 * WIN
    for number in range(moves.count):
        action = moves.actions[number]
        if not is_worth_trying(guess, tables, action):
            continue
        copy_record(trial, guess)
        steps += take(trial, tables, work, action)
        worth = advantage(trial, tables, seat)
        if trial.choice.count:
            worth, spent = _best_answer(trial, tables, work)
            steps += spent
        gained_mana = trial.players[seat].mana > guess.players[seat].mana
        if gained_mana and _has_more_options(trial, tables, moves):
            worth += _NEW_OPTION
        if worth > best_worth:
            best, best_worth = action, worth
    return best, steps


@kernel.inline
def random_action(world: World, tables: Tables, seed: U64) -> int:
    """Any legal action, with equal chance."""
    moves = scratch(MOVES)
    list_moves(world, tables, moves)
    chance = i64(mix(seed, world.ticks) >> u64(32))
    return i64(moves.actions[chance * moves.count >> 32])
