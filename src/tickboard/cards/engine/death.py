"""The boundary after an outermost Phase, with its Death Creation Step, and the result check."""

from tickboard.cards.engine.aura import update_other_auras, update_stat_auras
from tickboard.cards.engine.card import WITH_STATS, Kind
from tickboard.cards.engine.event import Note, Phase
from tickboard.cards.engine.offers import drop_offers
from tickboard.cards.engine.queue import Engine, Op, Task, note, schedule
from tickboard.cards.engine.world import (
    FIRST_HERO,
    HEROES,
    MAX_GRAVEYARD,
    NOBODY,
    Ending,
    PlayerExtra,
    Result,
    is_dying,
    is_in_play,
    leave_play,
)
from tickboard.core.intrinsics import trailing_zeros
from tickboard.core.kernel import nowrap_kernel as kernel


@kernel.inline
def _bury(player: PlayerExtra, card: int) -> None:
    if player.graveyard_size < MAX_GRAVEYARD:
        player.graveyard[player.graveyard_size] = card
        player.graveyard_size += 1


@kernel.inline
def _create_deaths(engine: Engine, task: Task) -> bool:
    """Take out all that are dying, in order of play, and queue a death event for each."""
    world, rest = engine.world, engine.world.in_play
    before = rest
    while rest:
        index = trailing_zeros(rest)
        rest &= rest - 1
        entity = world.entities[index]
        if is_dying(entity) and (entity.kind & WITH_STATS or entity.pending_destroy):
            leave_play(world, index)
            entity.dead = True
            if entity.kind == Kind.MINION:
                _bury(world.player_extras[entity.side], entity.card)
            death = schedule(engine, task, Op.DEATH, 0)
            death.subject, death.other, death.phase = index, NOBODY, Phase.DEATH
    return world.in_play != before


@kernel.inner
def boundary(engine: Engine, task: Task) -> None:
    update_stat_auras(engine, task)
    engine.progress.boundaries += 1
    collected = _create_deaths(engine, task)
    update_other_auras(engine)
    if collected:
        schedule(engine, task, Op.BOUNDARY, 0).phase = Phase.DEATH


@kernel.inner
def end_game(engine: Engine, task: Task, result: int, ending: int) -> None:
    engine.world.result, engine.world.ending = result, ending
    drop_offers(engine.world)
    task.phase, task.depth, task.extra = Phase.NONE, 0, ending
    note(engine, task, Note.GAME_ENDED, NOBODY, NOBODY, result)


@kernel.inner
def check_result(engine: Engine, task: Task) -> None:
    world = engine.world
    if not world.in_play & HEROES:
        end_game(engine, task, Result.DRAW, Ending.HERO_DIED)
    elif ~world.in_play & HEROES:
        winner = Result.P1 if is_in_play(world, FIRST_HERO) else Result.P2
        end_game(engine, task, winner, Ending.HERO_DIED)
