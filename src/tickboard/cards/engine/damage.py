"""Damage and healing. A batch applies all its hits, and each leaves an event to resolve after."""

from tickboard.cards.engine.aura import aura_total
from tickboard.cards.engine.card import AuraKind, Keyword, Kind, On
from tickboard.cards.engine.event import Note
from tickboard.cards.engine.queue import Engine, Op, Task, note, raise_event, schedule
from tickboard.cards.engine.world import (
    FIRST_HERO,
    NOBODY,
    bounded,
    fighting_keywords,
    is_in_play,
    keywords_of,
    lose_keyword,
    max_health,
)
from tickboard.core.intrinsics import trailing_zeros
from tickboard.core.kernel import kernel


@kernel.inline
def spell_damage(engine: Engine, task: Task) -> int:
    kind = engine.world.entities[task.source].kind
    return aura_total(engine.world, engine.tables, AuraKind.SPELL_DAMAGE, task.side, kind)


@kernel.inner
def hit(engine: Engine, task: Task, source: int, victim: int, amount: int, keywords: int) -> None:
    entity = engine.world.entities[victim]
    if amount <= 0 or not is_in_play(engine.world, victim):
        return
    if keywords_of(entity) & Keyword.DIVINE_SHIELD:
        lose_keyword(entity, Keyword.DIVINE_SHIELD)
        note(engine, task, Note.SHIELD_LOST, victim, source, 0)
        return
    player = engine.world.players[entity.side]
    absorbed = min(amount, player.armor) if entity.kind == Kind.HERO else 0
    player.armor -= absorbed
    entity.health = bounded(entity.health - amount + absorbed)
    event = schedule(engine, task, Op.HIT, keywords)
    event.subject, event.other, event.amount = victim, source, amount


@kernel.inner
def damage_all(engine: Engine, task: Task, victims: int, amount: int, without: int) -> None:
    """One batch from the task's source, whose keywords count, less those in `without`."""
    keywords = fighting_keywords(engine.world, engine.world.entities[task.source]) & ~without
    while victims:
        hit(engine, task, task.source, trailing_zeros(victims), amount, keywords)
        victims &= victims - 1


@kernel.inner
def heal_all(engine: Engine, task: Task, patients: int, amount: int) -> None:
    world = engine.world
    kind = world.entities[task.source].kind
    if amount > 0 and aura_total(
        world, engine.tables, AuraKind.HEALING_DEALS_DAMAGE, task.side, kind
    ):
        damage_all(engine, task, patients, amount + spell_damage(engine, task), Keyword.LIFESTEAL)
        return
    while patients:
        index = trailing_zeros(patients)
        patients &= patients - 1
        entity = world.entities[index]
        restored = min(amount, max_health(entity) - entity.health)
        if restored > 0:
            entity.health += restored
            event = schedule(engine, task, Op.HEALED, 0)
            event.subject, event.other, event.amount = index, task.source, restored


@kernel.inner
def resolve_hit(engine: Engine, task: Task) -> None:
    world = engine.world
    note(engine, task, Note.DAMAGED, task.subject, task.other, task.amount)
    task.depth += 1
    victim = world.entities[task.subject]
    if task.code & Keyword.POISONOUS and victim.kind == Kind.MINION:
        victim.pending_destroy = True
        note(engine, task, Note.DESTROYED, task.subject, task.other, 0)
    if task.code & Keyword.LIFESTEAL:
        healing = schedule(engine, task, Op.HEAL, 0)
        healing.source, healing.side = task.other, world.entities[task.other].side
        healing.subject = FIRST_HERO + healing.side
    raise_event(engine, task, On.DAMAGED)


@kernel.inner
def fatigue(engine: Engine, task: Task) -> None:
    player = engine.world.players[task.side]
    player.fatigue = bounded(player.fatigue + 1)
    note(engine, task, Note.FATIGUED, NOBODY, NOBODY, player.fatigue)
    hit(engine, task, NOBODY, FIRST_HERO + task.side, player.fatigue, 0)
