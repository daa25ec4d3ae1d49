"""Damage and healing. A batch applies all its hits, and each leaves an event to resolve after."""

from tickboard.cards.engine.aura import amplified, aura_total, note_auras
from tickboard.cards.engine.card import AuraKind, Keyword, Kind, On
from tickboard.cards.engine.event import Note
from tickboard.cards.engine.queue import (
    Engine,
    Op,
    Task,
    is_answered,
    note,
    raise_event,
    schedule,
)
from tickboard.cards.engine.world import (
    FIRST_HERO,
    MAX_STAT,
    NOBODY,
    bounded,
    fighting_keywords,
    is_in_play,
    keywords_of,
    lose_keywords,
    max_health,
)
from tickboard.core.intrinsics import trailing_zeros
from tickboard.core.kernel import nowrap_kernel as kernel

_BOOSTS = 1 << AuraKind.SPELL_DAMAGE | 1 << AuraKind.AMPLIFY


@kernel.inner
def boosted(engine: Engine, task: Task, amount: int) -> int:
    """An effect's damage, with Spell Damage and then what multiplies it."""
    world, kind = engine.world, engine.world.entities[task.source].kind
    if not world.aura_count:
        return amount
    amount += aura_total(world, engine.tables, AuraKind.SPELL_DAMAGE, task.side, kind)
    return amplified(world, engine.tables, task.side, kind, amount)


@kernel.inline
def turns_healing_to_damage(engine: Engine, task: Task) -> bool:
    world, kind = engine.world, engine.world.entities[task.source].kind
    return aura_total(world, engine.tables, AuraKind.HEALING_DEALS_DAMAGE, task.side, kind) != 0


@kernel.inner
def note_boosts(engine: Engine, task: Task, heals: bool) -> None:
    kinds = _BOOSTS
    if heals and turns_healing_to_damage(engine, task):
        kinds |= 1 << AuraKind.HEALING_DEALS_DAMAGE.value
    elif heals:
        kinds = 1 << AuraKind.AMPLIFY.value
    note_auras(engine, task, kinds, engine.world.entities[task.source].card)


@kernel.inline
def _is_immune(engine: Engine, victim: int) -> bool:
    entity = engine.world.entities[victim]
    if keywords_of(entity) & Keyword.IMMUNE:
        return True
    if victim != engine.progress.attacker:
        return False
    return fighting_keywords(engine.world, entity) & Keyword.IMMUNE_WHILE_ATTACKING != 0


@kernel.inline
def _is_put_off(engine: Engine, task: Task, victim: int, amount: int) -> bool:
    """A hit that would kill a hero waits for the triggers that answer it."""
    if not is_answered(engine, On.FATAL_DAMAGE) or task.op == Op.FATAL_HIT:
        return False
    entity = engine.world.entities[victim]
    life = entity.health + engine.world.players[entity.side].armor
    return entity.kind == Kind.HERO and amount >= life


@kernel.inner
def hit(engine: Engine, task: Task, source: int, victim: int, amount: int, keywords: int) -> None:
    entity = engine.world.entities[victim]
    if amount <= 0 or not is_in_play(engine.world, victim):
        return
    if _is_immune(engine, victim):
        note(engine, task, Note.PREVENTED, victim, source, amount)
        return
    if keywords_of(entity) & Keyword.DIVINE_SHIELD:
        lose_keywords(engine.world, victim, Keyword.DIVINE_SHIELD)
        note(engine, task, Note.SHIELD_LOST, victim, source, 0)
        return
    if _is_put_off(engine, task, victim, amount):
        warning = schedule(engine, task, Op.EVENT, On.FATAL_DAMAGE)
        warning.subject, warning.other, warning.amount = victim, source, amount
        schedule(engine, warning, Op.FATAL_HIT, keywords)
        return
    player = engine.world.players[entity.side]
    absorbed = min(amount, player.armor) if entity.kind == Kind.HERO else 0
    player.armor -= absorbed
    least = min(entity.health, 1) if keywords_of(entity) & Keyword.ENDURING else -MAX_STAT
    entity.health = max(least, bounded(entity.health - amount + absorbed))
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
    if amount > 0 and turns_healing_to_damage(engine, task):
        damage_all(engine, task, patients, boosted(engine, task, amount), Keyword.LIFESTEAL)
        return
    by_lifesteal = task.op == Op.HEAL
    if not by_lifesteal:
        kind = world.entities[task.source].kind
        amount = amplified(world, engine.tables, task.side, kind, amount)
    while patients:
        index = trailing_zeros(patients)
        patients &= patients - 1
        entity = world.entities[index]
        restored = min(amount, max_health(entity) - entity.health)
        if restored > 0:
            entity.health += restored
            event = schedule(engine, task, Op.HEALED, by_lifesteal)
            event.subject, event.other, event.amount = index, task.source, restored


@kernel.inner
def resolve_hit(engine: Engine, task: Task) -> None:
    world = engine.world
    note(engine, task, Note.DAMAGED, task.subject, task.other, task.amount)
    task.depth += 1
    victim = world.entities[task.subject]
    if task.code & Keyword.POISONOUS and victim.kind == Kind.MINION:
        victim.pending_destroy = True
        note(engine, task, Note.POISONED, task.subject, task.other, 0)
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
