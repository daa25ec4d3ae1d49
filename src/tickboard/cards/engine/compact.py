"""Closing the gaps that entities leave, which keeps equal states equal byte for byte."""

from tickboard.cards.engine.enchant import drop_grants
from tickboard.cards.engine.queue import Engine
from tickboard.cards.engine.world import HEROES, NOBODY, World, is_in_play
from tickboard.core.intrinsics import popcount, trailing_zeros
from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import clear_record, copy_record
from tickboard.core.records import i64


@kernel.inline
def _renumbered(kept: int, index: int) -> int:
    """An entity's new index or, if it goes, that of the last kept one before it."""
    return i64(popcount(kept & ~(-2 << index)) - 1)


@kernel.inline
def _close_gaps(world: World, kept: int) -> None:
    count = trailing_zeros(~kept)
    in_play, rest = world.in_play & (1 << count) - 1, kept >> count << count
    while rest:
        index = trailing_zeros(rest)
        rest &= rest - 1
        copy_record(world.entities[count], world.entities[index])
        copy_record(world.extras[count], world.extras[index])
        world.ids[count] = world.ids[index]
        in_play |= is_in_play(world, index) << count
        count += 1
    world.in_play = in_play
    while world.entity_count > count:
        world.entity_count -= 1
        clear_record(world.entities[world.entity_count])
        clear_record(world.extras[world.entity_count])
        world.ids[world.entity_count] = 0


@kernel.inline
def _renumber_zones(world: World, kept: int) -> None:
    for side in range(2):
        player = world.players[side]
        player.weapon = _renumbered(kept, player.weapon)
        for position in range(player.board_size):
            player.board[position] = _renumbered(kept, player.board[position])
    drop_grants(world, ~kept, False)
    for number in range(world.grant_count):
        grant = world.grants[number]
        grant.holder, grant.after = _renumbered(kept, grant.holder), _renumbered(kept, grant.after)


@kernel.inner
def compact(engine: Engine) -> None:
    """Forget the entities that are out of play, and that no waiting task refers to."""
    world, progress = engine.world, engine.progress
    kept = world.in_play | HEROES | 1 << NOBODY | 1 << progress.attacked
    for number in range(progress.waiting):
        task = engine.work.stack[number]
        kept |= 1 << task.source | 1 << task.target | 1 << task.subject | 1 << task.other
        kept |= 1 << task.that
    if popcount(kept) == world.entity_count:
        return
    _close_gaps(world, kept)
    _renumber_zones(world, kept)
    progress.attacked = _renumbered(kept, progress.attacked)
    progress.attacker = _renumbered(kept, progress.attacker)
    for number in range(progress.waiting):
        task = engine.work.stack[number]
        task.source, task.target = _renumbered(kept, task.source), _renumbered(kept, task.target)
        task.subject, task.other = _renumbered(kept, task.subject), _renumbered(kept, task.other)
        task.that = _renumbered(kept, task.that)
