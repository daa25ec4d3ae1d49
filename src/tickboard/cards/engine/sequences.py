"""Each player action as its fixed list of Phases."""

from tickboard.cards.engine.card import Keyword, Kind, On
from tickboard.cards.engine.chance import redraw
from tickboard.cards.engine.damage import hit
from tickboard.cards.engine.death import end_game
from tickboard.cards.engine.enchant import expire_enchantments
from tickboard.cards.engine.event import Note, Phase
from tickboard.cards.engine.moves import (
    END_TURN,
    FIRST_ATTACK,
    FIRST_MULLIGAN,
    FIRST_PLAY,
    FIRST_POWER,
    character_at,
    cost_of,
    split_attack,
    split_play,
)
from tickboard.cards.engine.queue import Engine, Op, Task, note, raise_event, schedule
from tickboard.cards.engine.world import (
    FIRST_HERO,
    LAST_TURN,
    MAX_MANA,
    NOBODY,
    Ending,
    Result,
    attack_of,
    fighting_keywords,
    is_asleep,
    is_in_play,
    lose_keyword,
    take_from_hand,
)
from tickboard.cards.engine.zones import create, place, receive
from tickboard.core.intrinsics import popcount
from tickboard.core.kernel import kernel


@kernel.inner
def run_phase(engine: Engine, task: Task, phase: int, op: int, code: int) -> None:
    """Queue an outermost Phase, or the rest of one: a task, then the boundary."""
    task.phase = phase
    schedule(engine, task, op, code)
    schedule(engine, task, Op.BOUNDARY, 0)


@kernel.inner
def _event_phase(engine: Engine, task: Task, phase: int, event: int) -> None:
    task.phase = phase
    raise_event(engine, task, event)
    schedule(engine, task, Op.BOUNDARY, 0)


@kernel.inline
def _then(engine: Engine, task: Task, op: int) -> None:
    schedule(engine, task, op, 0)


@kernel.inner
def _pay(engine: Engine, side: int, card: int, cost_change: int) -> None:
    player = engine.world.players[side]
    cost = cost_of(engine.world, engine.tables, side, card, cost_change)
    player.mana -= cost
    player.temporary_mana = max(0, player.temporary_mana - cost)


@kernel.inner
def _overload(engine: Engine, task: Task, card: int) -> None:
    player, amount = engine.world.players[task.side], engine.tables.cards[card].overload
    if amount:
        player.overload = min(player.overload + amount, MAX_MANA)
        note(engine, task, Note.OVERLOADED, NOBODY, NOBODY, amount)


@kernel.inner
def _play(engine: Engine, task: Task) -> None:
    world, player = engine.world, engine.world.players[task.side]
    in_hand, position, slot = split_play(task.code)
    task.target = task.other = character_at(world, slot)
    _pay(engine, task.side, player.hand[in_hand].card, player.hand[in_hand].cost_change)
    card = take_from_hand(player, in_hand)
    kind = engine.tables.cards[card].kind
    if kind == Kind.MINION or kind == Kind.WEAPON:
        task.source = task.subject = place(engine, card, task.side, position)
        phase = Phase.PLAY if kind == Kind.MINION else Phase.EQUIP
        _event_phase(engine, task, phase, On.PLAYED)
        what = Note.SUMMONED if kind == Kind.MINION else Note.EQUIPPED
        note(engine, task, what, task.source, NOBODY, True)
        _overload(engine, task, card)
        if kind == Kind.MINION:
            _then(engine, task, Op.AFTER_PLAY)
    else:
        task.source = task.subject = create(engine, card, task.side)
        _event_phase(engine, task, Phase.CAST, On.CAST)
        note(engine, task, Note.SPELL_CAST, task.source, task.target, 0)
        _then(engine, task, Op.TEXT)
    _then(engine, task, Op.COUNT_PLAY)


@kernel.inner
def after_play(engine: Engine, task: Task) -> None:
    if is_in_play(engine.world, task.subject):
        task.phase = Phase.AFTER_PLAY
        raise_event(engine, task, On.AFTER_PLAY)
        _event_phase(engine, task, Phase.AFTER_PLAY, On.AFTER_SUMMON)


@kernel.inner
def spell_text(engine: Engine, task: Task) -> None:
    if engine.progress.countered:
        return
    spell = engine.world.entities[task.source]
    task.phase = Phase.TEXT
    if spell.kind == Kind.SECRET:
        place(engine, spell.card, task.side, 0)
    else:
        schedule(engine, task, Op.ACTION, engine.tables.cards[spell.card].effect)
    _then(engine, task, Op.AFTER_TEXT)


@kernel.inner
def after_text(engine: Engine, task: Task) -> None:
    _overload(engine, task, engine.world.entities[task.source].card)
    _then(engine, task, Op.BOUNDARY)
    _event_phase(engine, task, Phase.AFTER_CAST, On.AFTER_CAST)


@kernel.inner
def _use_power(engine: Engine, task: Task) -> None:
    player = engine.world.players[task.side]
    _pay(engine, task.side, player.power, 0)
    player.power_used = True
    task.target = character_at(engine.world, task.code - FIRST_POWER)
    task.source = create(engine, player.power, task.side)
    run_phase(engine, task, Phase.HERO_POWER, Op.ACTION, engine.tables.cards[player.power].effect)
    note(engine, task, Note.POWER_USED, task.source, task.target, 0)


@kernel.inner
def _declare_attack(engine: Engine, task: Task) -> None:
    attacker, target = split_attack(task.code)
    task.subject = character_at(engine.world, attacker)
    task.other = engine.progress.attacked = character_at(engine.world, target)
    task.phase = Phase.PREPARATION
    note(engine, task, Note.ATTACKED, task.subject, task.other, 0)
    raise_event(engine, task, On.ATTACK_DECLARED)
    _then(engine, task, Op.ATTACK)
    run_phase(engine, task, Phase.PREPARATION, Op.UNCOVER, 0)
    _then(engine, task, Op.CHECK)
    _then(engine, task, Op.COMBAT)


@kernel.inline
def raise_attack(engine: Engine, task: Task) -> None:
    if is_in_play(engine.world, task.subject):
        task.other = engine.progress.attacked
        raise_event(engine, task, On.ATTACK)


@kernel.inline
def uncover(engine: Engine, task: Task) -> None:
    lose_keyword(engine.world.entities[task.subject], Keyword.STEALTH)


@kernel.inner
def combat(engine: Engine, task: Task) -> None:
    world, first, second = engine.world, task.subject, engine.progress.attacked
    if not (is_in_play(world, first) and is_in_play(world, second)):
        return
    attacker, attacked = world.entities[first], world.entities[second]
    attacker.attacks += 1
    task.phase = Phase.COMBAT
    blow, answer = attack_of(world, attacker), attack_of(world, attacked)
    hit(engine, task, first, second, blow, fighting_keywords(world, attacker))
    hit(engine, task, second, first, answer, fighting_keywords(world, attacked))
    run_phase(engine, task, Phase.COMBAT, Op.WEAR_WEAPON, 0)


@kernel.inline
def wear_weapon(engine: Engine, task: Task) -> None:
    weapon = engine.world.players[task.side].weapon
    if task.subject == FIRST_HERO + task.side and weapon != NOBODY:
        engine.world.entities[weapon].health -= 1


@kernel.inner
def _end_turn(engine: Engine, task: Task) -> None:
    task.subject = FIRST_HERO + task.side
    _event_phase(engine, task, Phase.END, On.TURN_END)
    note(engine, task, Note.TURN_ENDED, NOBODY, NOBODY, engine.world.turn)
    _then(engine, task, Op.CHECK)
    _then(engine, task, Op.PASS_TURN)


@kernel.inline
def _close_turn(engine: Engine) -> None:
    world, player = engine.world, engine.world.players[engine.world.active]
    expire_enchantments(world)
    for index in range(world.entity_count):
        entity = world.entities[index]
        if entity.side == world.active and not entity.attacks and not is_asleep(entity):
            entity.frozen = False
        entity.attacks, entity.just_arrived = 0, False
    player.mana -= player.temporary_mana
    player.temporary_mana, player.locked, player.combo, player.power_used = 0, 0, False, False


@kernel.inner
def pass_turn(engine: Engine, task: Task) -> None:
    world = engine.world
    _close_turn(engine)
    if world.turn == LAST_TURN:
        end_game(engine, task, Result.DRAW, Ending.TURN_LIMIT)
        return
    world.turn += 1
    task.side = world.active = 1 - world.active
    player = world.players[task.side]
    player.crystals = min(player.crystals + 1, MAX_MANA)
    player.locked = min(player.overload, player.crystals)
    player.mana, player.temporary_mana, player.overload = player.crystals - player.locked, 0, 0
    task.subject, task.phase = FIRST_HERO + task.side, Phase.NONE
    note(engine, task, Note.TURN_STARTED, NOBODY, NOBODY, world.turn)
    _then(engine, task, Op.BOUNDARY)
    _event_phase(engine, task, Phase.START, On.TURN_START)
    _then(engine, task, Op.CHECK)
    run_phase(engine, task, Phase.DRAW, Op.DRAW, 0)


@kernel.inner
def _mulligan(engine: Engine, task: Task) -> None:
    world, set_aside = engine.world, task.code - FIRST_MULLIGAN
    redraw(world, world.players[task.side], set_aside)
    note(engine, task, Note.MULLIGANED, NOBODY, NOBODY, popcount(set_aside))
    if task.side == world.starter:
        world.active = 1 - task.side
        return
    if engine.tables.second_player_card:
        receive(engine, task, engine.tables.second_player_card, True)
    _then(engine, task, Op.PASS_TURN)


@kernel.pasted
def start_move(engine: Engine, task: Task) -> None:
    """Begin the Sequence of a legal action."""
    engine.world.ticks += 1
    if task.code == END_TURN:
        _end_turn(engine, task)
    elif task.code < FIRST_POWER:
        _mulligan(engine, task)
    elif task.code < FIRST_ATTACK:
        _use_power(engine, task)
    elif task.code < FIRST_PLAY:
        _declare_attack(engine, task)
    else:
        _play(engine, task)
    _then(engine, task, Op.CHECK)
