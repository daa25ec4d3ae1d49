"""Discover. Nobody chooses during a Sequence, so each offer waits for its Sequence to end."""

from tickboard.cards.engine.card import Tables, Zone
from tickboard.cards.engine.event import Note, Phase
from tickboard.cards.engine.hands import Origin, discard, receive, take
from tickboard.cards.engine.piles import FOUND, drop_copies, find
from tickboard.cards.engine.queue import TASK, Engine, Op, Task, note, note_more, schedule
from tickboard.cards.engine.world import MAX_OFFERS, NOBODY, Choosing, World, random_below
from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import clear_record, copy_record, scratch

DISCOVERED = 3
"""How many cards are on offer, unless they are the top ones of a deck."""


@kernel.inner
def queue_offer(engine: Engine, task: Task) -> None:
    world = engine.world
    if world.offer_count == MAX_OFFERS:
        engine.progress.overflowed = True
        return
    offer = world.offers[world.offer_count]
    offer.action, offer.side = task.code, task.side
    world.offer_count += 1


@kernel.inner
def _drop_first_offer(world: World) -> None:
    world.offer_count -= 1
    for number in range(world.offer_count):
        copy_record(world.offers[number], world.offers[number + 1])
    clear_record(world.offers[world.offer_count])
    clear_record(world.choice)


@kernel.inner
def drop_offers(world: World) -> None:
    while world.offer_count:
        _drop_first_offer(world)


@kernel.inner
def deal_options(world: World, tables: Tables) -> int:
    """Deal the first offer's options into the choice. Returns how many there are."""
    offer, choice, context, found = world.offers[0], world.choice, scratch(TASK), scratch(FOUND)
    action = tables.actions[offer.action]
    clear_record(context)
    context.side = offer.side
    find(world, tables, context, action.pool, found)
    count, is_top = 0, tables.selectors[action.pool].top != 0
    while (count < found.count) if is_top else (found.count > 0 and count < DISCOVERED):
        card = found.spots[count if is_top else random_below(world, found.count)].card
        choice.options[count] = card
        count += 1
        if not is_top:
            drop_copies(found, card)
    return count


@kernel.inline
def _depth_of(world: World, side: int, card: int) -> int:
    """How many cards lie above the topmost such card in a deck; -1 if it has none."""
    player = world.players[side]
    for depth in range(player.deck_size):
        if player.deck[player.deck_size - 1 - depth] == card:
            return depth
    return -1


@kernel.inner
def discover(engine: Engine, task: Task, option: int) -> None:
    """Take one of the first offer's options."""
    world, choice, row = engine.world, engine.world.choice, engine.world.offers[0].action
    action, origin = engine.tables.actions[row], Origin.MADE.value
    clear_record(task)
    task.side, task.phase, card = world.offers[0].side, Phase.CHOICE, choice.options[option]
    note(engine, task, Note.DISCOVERED, NOBODY, NOBODY, card)
    note_more(engine, row, option)
    for number in range(choice.count if action.take else 0):
        depth = _depth_of(world, task.side, choice.options[number])
        if depth >= 0 and number == option:
            origin = Origin.DRAWN.value
            take(engine, task, Zone.DECK, task.side, depth)
        elif depth >= 0 and action.discard_rest:
            discard(engine, task, Zone.DECK, task.side, depth)
    _drop_first_offer(world)
    receive(engine, task, row, card, origin)
    schedule(engine, task, Op.BOUNDARY, 0)


@kernel.inner
def open_offer(engine: Engine, task: Task) -> None:
    """Ask the active player. One whose turn it is not gets an option at random."""
    world, choice = engine.world, engine.world.choice
    offer, choice.count = world.offers[0], deal_options(world, engine.tables)
    if choice.count and offer.side == world.active:
        choice.kind, choice.card = Choosing.DISCOVERY, engine.tables.actions[offer.action].card
        task.side, task.phase, task.depth = offer.side, Phase.NONE, 0
        note(engine, task, Note.OFFERED, NOBODY, NOBODY, choice.card)
        for option in range(choice.count):
            note(engine, task, Note.OPTION, NOBODY, NOBODY, choice.options[option])
        return
    if choice.count:
        discover(engine, task, random_below(world, choice.count))
    else:
        _drop_first_offer(world)
    schedule(engine, task, Op.CHECK, 0)
