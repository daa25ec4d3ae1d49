"""Queued work, and the context that an effect sees.

A running task schedules what it causes in natural order. The resolver then turns those over on top
of the stack, so that they all run, with their own consequences, before anything that was waiting.
"""

from enum import IntEnum
from typing import Annotated, NamedTuple

from tickboard.cards.engine.card import Stats, Tables
from tickboard.cards.engine.event import LogEntry, Mention
from tickboard.cards.engine.world import FIRST_HERO, MAX_ENTITIES, MAX_HAND, NOBODY, World
from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import copy_record
from tickboard.core.records import I32, I64, U8, U16, Array, layout

MAX_STEPS = 100_000
MAX_WAITING = 4_000
LOG_PAGE = 128
"""The resolver pauses, for its caller to read the log, once it has so many entries."""

# Room for all that one more task can add: every trigger in play, or a note for every pair
# of an aura and one that it reaches.
_STACK_ROOM = MAX_WAITING + 1_024
_LOG_ROOM = LOG_PAGE + 1_280


class Op(IntEnum):
    CANCELLED = 0
    # Within a Phase. `code` is:
    EVENT = 1  # the event
    TRIGGER = 2  # the trigger's row
    ACTIVATE = 3  # the trigger's row
    ACTION = 4  # the action's row
    PERFORM = 5  # the action's row
    APPLY = 6  # the action's row; `subject` is the one target
    HIT = 7  # the keywords of its source
    HEAL = 8
    HEALED = 9  # whether Lifesteal did it
    DEATH = 10
    DRAW = 11  # the action's row, if any
    SUMMON = 12  # the card
    UPDATE_AURAS = 13
    FATAL_HIT = 14  # the keywords of its source
    DELIVER = 15  # the action's row; `extra` is the card, and `done` its `Origin`
    # The steps of Sequences
    MOVE = 16  # the player's action
    BOUNDARY = 17
    CHECK = 18
    AFTER_PLAY = 19
    TEXT = 20  # the effect's row
    AFTER_TEXT = 21
    COUNT_PLAY = 22  # the kind of card
    ATTACK = 23
    UNCOVER = 24
    COMBAT = 25
    END_COMBAT = 26
    PASS_TURN = 27
    GIVE_COIN = 28
    # From outside the rules, for setting up positions
    PLACE = 29  # the card; `amount` is its position
    FREE_SUMMON = 30  # the card


class Task:
    op: U8
    phase: U8
    side: U8
    """Whose effect this is."""
    source: U8
    """The entity whose effect this is."""
    target: U8
    """What the player chose."""
    subject: U8
    other: U8
    """The event's second party: the source of a hit, the one attacked, a spell's target."""
    that: U8
    """The entity that the action before made or picked."""
    each: U8
    """The target that an amount is being worked out for."""
    held_self: U8
    """The card in hand whose effect this is, as `hand_mark` gives it."""
    held_that: U8
    """The card in hand that the action before put there."""
    code: U16
    amount: I32
    extra: I32
    """How many times to run; for an enchantment, its Health."""
    done: I32
    depth: I32


class Progress:
    logging: U8
    countered: U8
    overflowed: U8
    attacker: U8
    attacked: U8
    features: I32
    """The features of every card that has been in play during this Sequence."""
    steps: I32
    boundaries: I32
    waiting: I32
    older: I32
    """How many of the waiting tasks the running one didn't schedule."""
    logged: I32


class Work:
    """All that lasts for one Sequence only."""

    progress: Progress
    bonuses: Annotated[Array[Stats], MAX_ENTITIES]
    givers: Annotated[Array[I64], MAX_ENTITIES]
    """For the log: those whose auras make up each bonus."""
    stack: Annotated[Array[Task], _STACK_ROOM]
    log: Annotated[Array[LogEntry], _LOG_ROOM]


TASK = layout(Task)
WORK = layout(Work)


class Engine(NamedTuple):
    world: World
    tables: Tables
    work: Work
    progress: Progress


@kernel.inline
def schedule(engine: Engine, cause: Task, op: int, code: int) -> Task:
    """Queue a task in the context of its cause. The caller may adjust what it returns."""
    task = engine.work.stack[engine.progress.waiting]
    engine.progress.waiting += 1
    copy_record(task, cause)
    task.op, task.code = op, code
    return task


@kernel.inline
def raise_event(engine: Engine, cause: Task, event: int) -> None:
    """Queue an event, unless it would start at once and no card in play has a trigger for it."""
    progress = engine.progress
    if progress.features >> event & 1 or progress.waiting > progress.older:
        schedule(engine, cause, Op.EVENT, event)


@kernel.inline
def is_answered(engine: Engine, event: int) -> bool:
    """Whether any card may have a trigger for an event."""
    return engine.progress.features >> event & 1 != 0


@kernel.inner
def tell_of_player(engine: Engine, cause: Task, event: int) -> None:
    """Raise an event whose subject is the hero of the task's player."""
    if is_answered(engine, event):
        told = schedule(engine, cause, Op.EVENT, event)
        told.subject, told.other, told.depth = FIRST_HERO + cause.side, NOBODY, cause.depth + 1


@kernel.inline
def hand_mark(side: int, place: int) -> int:
    """Names a card in a hand, and is never 0."""
    return 1 + side * MAX_HAND + place


@kernel.inner
def note_more(engine: Engine, code: int, extra: int) -> None:
    """Give the last note these, in place of its task's."""
    if engine.progress.logging:
        entry = engine.work.log[engine.progress.logged - 1]
        entry.code, entry.extra = code, extra


@kernel.inline
def note(engine: Engine, task: Task, what: int, subject: int, other: int, amount: int) -> None:
    if engine.progress.logging:
        _write_note(engine, task, what, subject, other, amount)


@kernel.inner
def _write_note(
    engine: Engine, task: Task, what: int, subject: int, other: int, amount: int
) -> None:
    entry = engine.work.log[engine.progress.logged]
    engine.progress.logged += 1
    entry.note, entry.amount, entry.boundaries = what, amount, engine.progress.boundaries
    entry.phase, entry.side, entry.code = task.phase, task.side, task.code
    entry.depth, entry.extra = task.depth, task.extra
    _mention(engine.world, entry.subject, subject)
    _mention(engine.world, entry.other, other)


@kernel.inline
def _mention(world: World, mention: Mention, index: int) -> None:
    entity = world.entities[index]
    mention.id, mention.card, mention.side = world.ids[index], entity.card, entity.side
