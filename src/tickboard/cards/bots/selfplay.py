"""The random and greedy bots at play, without leaving compiled code."""

from typing import Annotated, Any

from tickboard.cards.bots.greedy import greedy_action, random_action
from tickboard.cards.engine.card import MAX_CARDS
from tickboard.cards.engine.chance import deal
from tickboard.cards.engine.kernels import setup_in, world_in
from tickboard.cards.engine.moves import END_TURN, FIRST_CHOICE, FIRST_PLAY, split_play
from tickboard.cards.engine.queue import WORK, Engine, Op
from tickboard.cards.engine.resolver import begin, resolve
from tickboard.cards.engine.world import WORLD, Result, World
from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import copy_record, scratch
from tickboard.core.records import I32, I64, U8, U64, Array, Bytes, layout

MAX_ACTIONS = 10_000
"""A game that is not over by then counts as a draw: a bot may have found a free card to repeat."""
_STEPS_A_CALL = 5_000_000


class Outcome:
    """One game. `drawn` and `played` have, for each seat, the bits of `CardBits`."""

    seed: U64
    drawn: Annotated[Array[I64], 2]
    played: Annotated[Array[I64], 2]
    actions: I32
    result: U8
    starter: U8
    turns: U8


class CardBits:
    """By card, a bit that stands for it within one deck; 0 if it is not in that deck."""

    of: Annotated[Array[I64], MAX_CARDS]


OUTCOME = layout(Outcome)
CARD_BITS = layout(CardBits)


@kernel.inline
def _watch(world: World, bits: Array[CardBits], action: int, outcome: Outcome) -> None:
    """Note what the hands hold, and the card that is about to be played."""
    outcome.result, outcome.starter, outcome.turns = world.result, world.starter, world.turn
    outcome.actions = world.ticks
    for side in range(2 if world.turn else 0):
        player, drawn = world.players[side], 0
        for place in range(player.hand_size):
            held, maker = player.hand[place], world.player_extras[side].hand[place].maker
            drawn |= bits[side].of[held.card] * (held.public | maker == 0)
        outcome.drawn[side] |= drawn
    if FIRST_PLAY <= action < FIRST_CHOICE:
        card = world.players[world.active].hand[split_play(action)[0]].card
        outcome.played[world.active] |= bits[world.active].of[card]


@kernel
def watch(state: Bytes, bits: Any, action: int, outcomes: Any, game: int) -> None:
    """`_watch`, for games that Python's bots play."""
    _watch(world_in(state), bits, action, outcomes[game])


@kernel
def play_games(tables: Bytes, bits: Any, greedy_seats: int, outcomes: Any) -> int:
    """Play from each outcome's seed, and fill it in. Returns how many it did before pausing."""
    setup, world, work = setup_in(tables), scratch(WORLD), scratch(WORK)
    engine, steps = Engine(world, setup.tables, work, work.progress), 0
    for game in range(len(outcomes)):
        if steps > _STEPS_A_CALL:
            return game
        outcome = outcomes[game]
        deal(world, setup.opening, outcome.seed)
        while world.result == Result.ONGOING and world.ticks < MAX_ACTIONS:
            if greedy_seats >> world.active & 1:
                action, spent = greedy_action(world, setup.tables, work, outcome.seed)
            else:
                action, spent = random_action(world, setup.tables, outcome.seed), 0
            _watch(world, bits, action, outcome)
            begin(engine, Op.MOVE, action)
            resolve(engine)
            steps += spent + work.progress.steps
        _watch(world, bits, END_TURN, outcome)
    return len(outcomes)


@kernel
def choose_randomly(state: Bytes, tables: Bytes, seed: U64) -> int:
    return random_action(world_in(state), setup_in(tables).tables, seed)


@kernel
def play_on(
    state: Bytes, before: Bytes, tables: Bytes, greedy_seats: int, seed: U64, most: int
) -> tuple[int, int]:
    """Let the bots take up to so many actions in an ongoing game, or pause sooner.

    Returns how many they took, and the last. `before` becomes the state that it was taken in.
    """
    world, cards, work = world_in(state), setup_in(tables).tables, scratch(WORK)
    engine, taken, steps, action = Engine(world, cards, work, work.progress), 0, 0, END_TURN
    while world.result == Result.ONGOING and taken < most and steps < _STEPS_A_CALL:
        if greedy_seats >> world.active & 1:
            action, spent = greedy_action(world, cards, work, seed)
        else:
            action, spent = random_action(world, cards, seed), 0
        copy_record(world_in(before), world)
        begin(engine, Op.MOVE, action)
        resolve(engine)
        taken, steps = taken + 1, steps + spent + work.progress.steps
    return taken, action
