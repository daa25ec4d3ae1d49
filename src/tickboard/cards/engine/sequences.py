"""Each player action as its fixed list of Phases."""

from tickboard.cards.engine.aura import cost_of, note_auras
from tickboard.cards.engine.card import BORROWED, AuraKind, Feature, Keyword, Kind, On, TextRow
from tickboard.cards.engine.chance import redraw
from tickboard.cards.engine.damage import hit
from tickboard.cards.engine.death import end_game
from tickboard.cards.engine.enchant import expire_enchantments, use_up_auras
from tickboard.cards.engine.event import Note, Phase
from tickboard.cards.engine.hands import Origin, bring_bonus, receive
from tickboard.cards.engine.moves import (
    END_TURN,
    FIRST_ATTACK,
    FIRST_CHOICE,
    FIRST_MULLIGAN,
    FIRST_PLAY,
    FIRST_POWER,
    SLOTS,
    character_at,
    split_attack,
    split_play,
)
from tickboard.cards.engine.offers import discover
from tickboard.cards.engine.queue import (
    Engine,
    Op,
    Task,
    is_answered,
    note,
    note_more,
    raise_event,
    schedule,
    tell_of_player,
)
from tickboard.cards.engine.trigger import queue_held_triggers
from tickboard.cards.engine.world import (
    FIRST_HERO,
    LAST_TURN,
    MAX_MANA,
    NOBODY,
    Choosing,
    Ending,
    PlayerExtra,
    Result,
    attack_of,
    bounded,
    fighting_keywords,
    has_room_for_secret,
    is_asleep,
    is_in_play,
    lose_keywords,
    take_from_hand,
)
from tickboard.cards.engine.zones import create, give_back, place
from tickboard.core.intrinsics import popcount
from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import clear_record

_COST_AURAS = 1 << AuraKind.COST | 1 << AuraKind.SET_COST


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
    cost = min(cost_of(engine.world, engine.tables, side, card, cost_change), player.mana)
    if engine.world.grant_count:
        use_up_auras(engine, side, card)
    player.mana -= cost
    player.temporary_mana = max(0, player.temporary_mana - cost)


@kernel.inner
def _overload(engine: Engine, task: Task, card: int) -> None:
    player, amount = engine.world.players[task.side], engine.tables.cards[card].overload
    if amount:
        player.overload = min(player.overload + amount, MAX_MANA)
        note(engine, task, Note.OVERLOADED, NOBODY, NOBODY, amount)


@kernel.inner
def _play(engine: Engine, task: Task, in_hand: int, position: int, text: TextRow) -> None:
    """Play a card from the hand, with its own text or that of one of its options."""
    world, held = engine.world, engine.world.players[task.side].hand[in_hand]
    card, kind = held.card, engine.tables.cards[held.card].kind
    _pay(engine, task.side, card, held.cost_change)
    stays = kind == Kind.MINION or kind == Kind.WEAPON
    index = place(engine, card, task.side, position) if stays else create(engine, card, task.side)
    task.source = task.subject = index
    bring_bonus(world, index, world.player_extras[task.side].hand[in_hand])
    take_from_hand(world, task.side, in_hand)
    if stays:
        task.phase = Phase.PLAY if kind == Kind.MINION else Phase.EQUIP
        raise_event(engine, task, On.PLAYED)
        if text.effect and (task.target != NOBODY or not text.target):
            schedule(engine, task, Op.ACTION, text.effect)
        _then(engine, task, Op.BOUNDARY)
        what = Note.SUMMONED if kind == Kind.MINION else Note.EQUIPPED
        note(engine, task, what, index, NOBODY, True)
        _overload(engine, task, card)
        if kind == Kind.MINION or engine.progress.features & Feature.AFTER_WEAPON:
            _then(engine, task, Op.AFTER_PLAY)
    else:
        _event_phase(engine, task, Phase.CAST, On.CAST)
        note(engine, task, Note.SPELL_CAST, index, task.target, 0)
        schedule(engine, task, Op.TEXT, text.effect)
    if engine.progress.logging:
        note_auras(engine, task, _COST_AURAS, card)
    schedule(engine, task, Op.COUNT_PLAY, kind)


@kernel.inline
def count_play(engine: Engine, task: Task) -> None:
    engine.world.players[task.side].combo = True
    counts = engine.world.player_extras[task.side]
    counts.cards_played = bounded(counts.cards_played + 1)
    if task.code == Kind.MINION:
        counts.minions_played = bounded(counts.minions_played + 1)
    elif task.code != Kind.WEAPON:
        counts.spells_played = bounded(counts.spells_played + 1)
    if engine.progress.features & Feature.COUNTS_PLAYS:
        _then(engine, task, Op.BOUNDARY)


@kernel.inner
def after_play(engine: Engine, task: Task) -> None:
    if is_in_play(engine.world, task.subject):
        task.phase = Phase.AFTER_PLAY
        raise_event(engine, task, On.AFTER_PLAY)
        if engine.world.entities[task.subject].kind == Kind.MINION:
            raise_event(engine, task, On.AFTER_SUMMON)
        _then(engine, task, Op.BOUNDARY)


@kernel.inner
def spell_text(engine: Engine, task: Task) -> None:
    if engine.progress.countered:
        return
    world, spell = engine.world, engine.world.entities[task.source]
    task.phase = Phase.TEXT
    if spell.kind != Kind.SECRET:
        schedule(engine, task, Op.ACTION, task.code)
    elif has_room_for_secret(world, task.side, spell.card):  # a trigger may have taken it since
        secret = place(engine, spell.card, task.side, 0)
        world.extras[secret].maker = world.extras[task.source].maker
    _then(engine, task, Op.AFTER_TEXT)


@kernel.inner
def after_text(engine: Engine, task: Task) -> None:
    _overload(engine, task, engine.world.entities[task.source].card)
    _then(engine, task, Op.BOUNDARY)
    _event_phase(engine, task, Phase.AFTER_CAST, On.AFTER_CAST)


@kernel.inner
def _use_power(engine: Engine, task: Task, text: TextRow) -> None:
    player = engine.world.players[task.side]
    _pay(engine, task.side, player.power, engine.world.player_extras[task.side].power_cost_change)
    player.power_used = True
    task.source, task.phase = create(engine, player.power, task.side), Phase.HERO_POWER
    note(engine, task, Note.POWER_USED, task.source, task.target, 0)
    note_auras(engine, task, _COST_AURAS, player.power)
    schedule(engine, task, Op.ACTION, text.effect)
    tell_of_player(engine, task, On.POWER_USED)
    _then(engine, task, Op.BOUNDARY)


@kernel.inner
def _start_card(engine: Engine, task: Task) -> None:
    """Play a card or use the hero power or, if it is a Choose One, ask for its option first."""
    world, player = engine.world, engine.world.players[task.side]
    is_power = task.code < FIRST_ATTACK
    in_hand, position, slot = (0, 0, task.code - FIRST_POWER) if is_power else split_play(task.code)
    card = player.power if is_power else player.hand[in_hand].card
    row, choice = engine.tables.cards[card], world.choice
    task.target = character_at(world, slot)
    if row.option_count:
        choice.kind = Choosing.POWER_OPTION if is_power else Choosing.CARD_OPTION
        choice.card, choice.count = card, row.option_count
        if not is_power:
            choice.place, choice.position, player.hand[in_hand].public = in_hand, position, True
        note(engine, task, Note.OFFERED, NOBODY, NOBODY, card)
    elif is_power:
        _use_power(engine, task, row.text)
    else:
        task.other = task.target
        _play(engine, task, in_hand, position, row.text)


@kernel.inner
def _choose(engine: Engine, task: Task) -> None:
    choice, tables = engine.world.choice, engine.tables
    option, slot = divmod(task.code - FIRST_CHOICE, SLOTS)
    if choice.kind == Choosing.DISCOVERY:
        discover(engine, task, option)
        return
    note(engine, task, Note.CHOSE, NOBODY, NOBODY, choice.card)
    note_more(engine, 0, option)
    text = tables.options[tables.cards[choice.card].first_option + option]
    task.target = character_at(engine.world, slot)
    if choice.kind == Choosing.POWER_OPTION:
        _use_power(engine, task, text)
    else:
        task.other = task.target
        _play(engine, task, choice.place, choice.position, text)
    clear_record(choice)


@kernel.inner
def _declare_attack(engine: Engine, task: Task) -> None:
    attacker, target = split_attack(task.code)
    task.subject = engine.progress.attacker = character_at(engine.world, attacker)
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
    lose_keywords(engine.world, task.subject, Keyword.STEALTH)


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
    run_phase(engine, task, Phase.COMBAT, Op.END_COMBAT, 0)


@kernel.inline
def end_combat(engine: Engine, task: Task) -> None:
    weapon = engine.world.players[task.side].weapon
    if task.subject == FIRST_HERO + task.side and weapon != NOBODY:
        engine.world.entities[weapon].health -= 1
    engine.progress.attacker = NOBODY
    if is_answered(engine, On.AFTER_ATTACK):
        schedule(engine, task, Op.EVENT, On.AFTER_ATTACK).other = engine.progress.attacked


@kernel.inner
def _end_turn(engine: Engine, task: Task) -> None:
    task.subject = FIRST_HERO + task.side
    _event_phase(engine, task, Phase.END, On.TURN_END)
    note(engine, task, Note.TURN_ENDED, NOBODY, NOBODY, engine.world.turn)
    _then(engine, task, Op.CHECK)
    _then(engine, task, Op.PASS_TURN)


@kernel.inline
def _forget_turn(extra: PlayerExtra) -> None:
    extra.cards_played, extra.minions_played, extra.spells_played = 0, 0, 0
    while extra.graveyard_size:
        extra.graveyard_size -= 1
        extra.graveyard[extra.graveyard_size] = 0


@kernel.inline
def _close_turn(engine: Engine, task: Task) -> None:
    world, player = engine.world, engine.world.players[engine.world.active]
    for index in range(world.entity_count):
        if world.entities[index].enchanted.keywords & BORROWED and is_in_play(world, index):
            give_back(engine, task, index)
    for side in range(2):
        _forget_turn(world.player_extras[side])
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
    _close_turn(engine, task)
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
    if world.extended:
        task.code, task.phase = On.GAME_START, Phase.GAME_START
        queue_held_triggers(engine, task)
        _then(engine, task, Op.BOUNDARY)
        _then(engine, task, Op.CHECK)
        task.phase = Phase.NONE
    _then(engine, task, Op.GIVE_COIN)
    _then(engine, task, Op.PASS_TURN)


@kernel.inline
def give_coin(engine: Engine, task: Task) -> None:
    if engine.tables.second_player_card:
        receive(engine, task, 0, engine.tables.second_player_card, Origin.SHOWN)


@kernel.pasted
def start_move(engine: Engine, task: Task) -> None:
    """Begin the Sequence of a legal action."""
    engine.world.ticks += 1
    if task.code == END_TURN:
        _end_turn(engine, task)
    elif task.code < FIRST_POWER:
        _mulligan(engine, task)
    elif FIRST_ATTACK <= task.code < FIRST_PLAY:
        _declare_attack(engine, task)
    elif task.code < FIRST_CHOICE:
        _start_card(engine, task)
    else:
        _choose(engine, task)
    _then(engine, task, Op.CHECK)
