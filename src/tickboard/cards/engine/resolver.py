"""The interpreter: it runs tasks from an explicit stack, depth first, until a Sequence is over."""

from tickboard.cards.engine import actions, damage, death, hands, offers, sequences, zones
from tickboard.cards.engine.aura import update_other_auras, update_stat_auras
from tickboard.cards.engine.card import Feature, On
from tickboard.cards.engine.compact import compact
from tickboard.cards.engine.event import Note, Phase
from tickboard.cards.engine.queue import (
    LOG_PAGE,
    MAX_STEPS,
    MAX_WAITING,
    TASK,
    Engine,
    Op,
    Task,
    note,
    raise_event,
    schedule,
)
from tickboard.cards.engine.trigger import (
    activate,
    queue_held_triggers,
    queue_triggers,
    start_trigger,
)
from tickboard.cards.engine.world import MAX_ENTITIES, MAX_GRANTS, NOBODY, Ending, Result
from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import clear_record, copy_record, scratch
from tickboard.core.records import i64


@kernel.inner
def begin(engine: Engine, op: int, code: int) -> Task:
    """Open a Sequence for the active player. The caller may adjust its first task."""
    world, tables, progress = engine.world, engine.tables, engine.progress
    clear_record(progress)
    features = i64(tables.held_features)
    for index in range(world.entity_count):
        entity = world.entities[index]
        features |= tables.cards[entity.card].features
        if entity.aura.attack | entity.aura.health | entity.aura.keywords:
            features |= Feature.STAT_AURA
    for number in range(world.grant_count):
        features |= tables.triggers[world.grants[number].trigger].features
    task = engine.work.stack[0]
    clear_record(task)
    task.op, task.code, task.side = op, code, world.active
    progress.features, progress.waiting = features, 1
    return task


@kernel.pasted
def _finish(engine: Engine) -> None:
    engine.progress.waiting, engine.progress.attacker, engine.progress.attacked = 0, NOBODY, NOBODY
    compact(engine)
    for index in range(engine.world.entity_count):
        entity = engine.world.entities[index]
        entity.newcomer, entity.former_side = False, entity.side


@kernel.pasted
def _run_in_phase(engine: Engine, task: Task) -> None:
    op, world = task.op, engine.world
    if op == Op.EVENT:
        if engine.progress.features >> task.code & 1:
            queue_triggers(engine, task, world.in_play, 1 << task.subject)
        if engine.tables.held_features >> task.code & 1:
            queue_held_triggers(engine, task)
    elif op == Op.TRIGGER:
        start_trigger(engine, task)
    elif op == Op.ACTIVATE:
        activate(engine, task)
    elif op == Op.ACTION:
        actions.start_action(engine, task)
    elif op == Op.PERFORM:
        actions.perform(engine, task)
    elif op == Op.APPLY:
        action = engine.tables.actions[task.code]
        if action.selector:
            actions.apply_to_entity(engine, task, action)
        else:
            actions.apply_to_player(engine, task, action)
    elif op == Op.HIT:
        damage.resolve_hit(engine, task)
    elif op == Op.HEAL:
        damage.heal_all(engine, task, world.in_play & 1 << task.subject, task.amount)
    elif op == Op.HEALED:
        note(engine, task, Note.HEALED, task.subject, task.other, task.amount)
        task.depth += 1
        raise_event(engine, task, On.HEALED)
    elif op == Op.DEATH:
        note(engine, task, Note.DIED, task.subject, NOBODY, 0)
        task.depth += 1
        raise_event(engine, task, On.DEATH)
    elif op == Op.DRAW:
        hands.draw(engine, task)
    elif op == Op.SUMMON:
        zones.summon(engine, task, engine.tables.actions[0], task.code)
    elif op == Op.UPDATE_AURAS:
        update_stat_auras(engine, task)
        update_other_auras(engine)
    elif op == Op.FATAL_HIT:
        damage.hit(engine, task, task.other, task.subject, task.amount, task.code)
    elif op == Op.DELIVER:
        hands.deliver(engine, task, task.code, task.extra, task.done)


@kernel.pasted
def _run_sequence_step(engine: Engine, task: Task) -> None:
    op = task.op
    if op == Op.MOVE:
        sequences.start_move(engine, task)
    elif op == Op.BOUNDARY:
        death.boundary(engine, task)
    elif op == Op.CHECK:
        death.check_result(engine, task)
        if engine.world.offer_count and not engine.progress.waiting:
            offers.open_offer(engine, task)
    elif op == Op.AFTER_PLAY:
        sequences.after_play(engine, task)
    elif op == Op.TEXT:
        sequences.spell_text(engine, task)
    elif op == Op.AFTER_TEXT:
        sequences.after_text(engine, task)
    elif op == Op.COUNT_PLAY:
        sequences.count_play(engine, task)
    elif op == Op.ATTACK:
        sequences.raise_attack(engine, task)
    elif op == Op.UNCOVER:
        sequences.uncover(engine, task)
    elif op == Op.COMBAT:
        sequences.combat(engine, task)
    elif op == Op.END_COMBAT:
        sequences.end_combat(engine, task)
    elif op == Op.PASS_TURN:
        sequences.pass_turn(engine, task)
    elif op == Op.GIVE_COIN:
        sequences.give_coin(engine, task)
    elif op == Op.PLACE:
        zones.place(engine, task.code, task.side, task.amount)
    elif op == Op.FREE_SUMMON:
        sequences.run_phase(engine, task, Phase.SUMMON, Op.SUMMON, task.code)
        schedule(engine, task, Op.CHECK, 0)


@kernel.inline
def _turn_over(engine: Engine, low: int) -> None:
    """Reverse the top of the stack, so that what was scheduled first runs first."""
    stack, high, held = engine.work.stack, engine.progress.waiting - 1, scratch(TASK)
    while low < high:
        copy_record(held, stack[low])
        copy_record(stack[low], stack[high])
        copy_record(stack[high], held)
        low, high = low + 1, high - 1


@kernel.pasted
def _is_past_limits(engine: Engine) -> bool:
    world, progress = engine.world, engine.progress
    if world.entity_count == MAX_ENTITIES or world.grant_count == MAX_GRANTS:
        compact(engine)
    return (
        (progress.steps >= MAX_STEPS)
        | (progress.waiting > MAX_WAITING)
        | (world.entity_count == MAX_ENTITIES)
        | (progress.overflowed != 0)
    )


@kernel.inner
def resolve(engine: Engine) -> bool:
    """Run the open Sequence. Returns False if it only paused, with a page of log to be read."""
    progress, task = engine.progress, scratch(TASK)
    while progress.waiting and engine.world.result == Result.ONGOING:
        if progress.logged >= LOG_PAGE:
            return False
        progress.waiting -= 1
        progress.steps += 1
        progress.older = progress.waiting
        copy_record(task, engine.work.stack[progress.waiting])
        if task.op < Op.MOVE:
            _run_in_phase(engine, task)
        else:
            _run_sequence_step(engine, task)
        _turn_over(engine, progress.older)
        if _is_past_limits(engine):
            death.end_game(engine, task, Result.DRAW, Ending.RESOLUTION_LIMIT)
    _finish(engine)
    return True
