"""Three levels of bot. Each is a pure function of the board, the seat and a seed.

A bot thinks once in each window of ticks, at a moment hashed from the seed, and plants on the tile
just ahead of one creature. Its cursor rests on its newest signpost and needs time to travel.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from tickboard.beach.kinds import MAX_SEATS, OPS_PER_TILE, REMOVE, Handedness, Post, Terrain
from tickboard.beach.rules import kernels
from tickboard.beach.rules.crabs import POINTS, lure_target
from tickboard.beach.rules.grid import about, is_open, neighbour, settled, turned
from tickboard.beach.rules.kernels import has_ended, open_setup, play_tick
from tickboard.beach.rules.signposts import find_post, is_free, is_spent, owns_post
from tickboard.beach.rules.state import NOBODY, NOWHERE, Beach, Creature, Head, open_beach, timing
from tickboard.core.checks import check_seed
from tickboard.core.compiled import IDLE
from tickboard.core.errors import InvalidArgument
from tickboard.core.kernel import kernel
from tickboard.core.pcg import mix
from tickboard.core.records import I64, U64, Array, Bytes, i64, layout, u64


class Skill(IntEnum):
    EASY = 0
    NORMAL = 1
    HARD = 2


class Traits:
    window: I64  # ticks between thoughts
    defend_radius: I64
    recruit_radius: I64
    slip_in: I64  # one placement in so many is aimed a quarter turn off; 0 for none
    ticks_per_tile: I64
    foresight: I64  # how many tiles of a creature's path it follows


_TRAITS: Any = np.array(
    [(40, 2, 4, 4, 4, 2), (20, 4, 7, 8, 3, 5), (12, 6, 10, 0, 2, 16)], layout(Traits)
)
_REACTION_TICKS = 8
_ATTACK_RADIUS = 6
_WORTH_RAIDING = 20


class Mind(NamedTuple):
    """What one thought starts from."""

    seat: int
    home: int
    cursor: int
    skill: int
    luck: int


@kernel.inline
def gap(a: int, b: int, size: int, wrap: int) -> int:
    return min(abs(a - b), size - abs(a - b)) if wrap else abs(a - b)


@kernel.inline
def distance_from(head: Head, x: int, y: int, tile: int) -> int:
    across = gap(x, tile % head.width, head.width, head.wrap)
    return across + gap(y, tile // head.width, head.height, head.wrap)


@kernel.inner
def distance(head: Head, a: int, b: int) -> int:
    return distance_from(head, a % head.width, a // head.width, b)


@kernel.inline
def exits_for(beach: Beach, tile: int, gull: bool) -> int:
    return beach.tiles[tile].gull_exits if gull else beach.tiles[tile].crab_exits


@kernel.inner
def follow(
    beach: Beach, tile: int, heading: int, hand: int, gull: bool, foresight: int
) -> tuple[int, int]:
    """Whose castle a creature walks into from here, if it meets one soon, and after how far."""
    for walked in range(foresight):
        exits = exits_for(beach, tile, gull)
        heading = settled(exits, heading, hand)
        if not is_open(exits, heading):
            break
        tile = neighbour(beach.head, tile, heading)
        reached = beach.tiles[tile]
        if reached.terrain == Terrain.CASTLE:
            return i64(reached.detail), walked
        if reached.terrain == Terrain.TURNSTILE:
            break
        if reached.post != Post.NONE:
            heading = i64(reached.post_dir)
    return NOBODY, foresight


@kernel.inline
def bound_for(beach: Beach, mind: Mind, creature: Creature, gull: bool) -> int:
    foresight = _TRAITS[mind.skill].foresight
    return follow(beach, creature.tile, creature.dir, creature.hand, gull, foresight)[0]


@kernel.inner
def spot_ahead(beach: Beach, mind: Mind, creature: Creature, gull: bool) -> int:
    """The creature's next tile, if the bot can get there and plant on it; otherwise NOWHERE."""
    if creature.flight or not is_open(exits_for(beach, creature.tile, gull), creature.dir):
        return NOWHERE
    spot = neighbour(beach.head, creature.tile, creature.dir)
    if not is_free(beach.tiles[spot]) and not owns_post(mind.seat, beach.tiles[spot]):
        return NOWHERE
    if mind.cursor == NOWHERE:
        return spot
    tiles = distance(beach.head, mind.cursor, spot)
    needed = _REACTION_TICKS + (tiles - 1) * _TRAITS[mind.skill].ticks_per_tile
    rested = beach.head.tick - timing(beach, mind.cursor).post_placed
    return spot if tiles <= 1 or rested >= needed else NOWHERE


@kernel.inner
def aim(
    beach: Beach, mind: Mind, creature: Creature, gull: bool, spot: int, seat: int
) -> tuple[int, int]:
    """The best direction at `spot` to bring a creature to a seat's castle, and the tiles to go.

    A path that is seen to arrive beats one that only gets nearer.
    """
    head, foresight = beach.head, _TRAITS[mind.skill].foresight
    best, fewest = IDLE, 2**31
    for turn in range(4):
        direction = (turn ^ mind.luck >> 8) & 3  # a fixed order would favour some corners
        if not is_open(exits_for(beach, spot, gull), direction):
            continue
        owner, tiles = follow(beach, spot, direction, creature.hand, gull, foresight)
        if owner == NOBODY:
            tiles += distance(head, neighbour(head, spot, direction), head.homes[seat])
        if owner in (seat, NOBODY) and tiles < fewest:
            best, fewest = direction, tiles
    return best, fewest


@kernel.inner
def defend(beach: Beach, mind: Mind) -> int:
    """Turn away the nearest gull that is walking into the castle."""
    head, action, nearest = beach.head, IDLE, _TRAITS[mind.skill].defend_radius + 1
    for slot in range(head.crab_count, head.creature_count):
        gull = beach.slots[slot]
        away = distance_from(head, gull.x, gull.y, mind.home)
        if away >= nearest or bound_for(beach, mind, gull, True) != mind.seat:
            continue
        spot = spot_ahead(beach, mind, gull, True)
        if spot != NOWHERE:
            action, nearest = OPS_PER_TILE * spot + about(gull.dir), away
    return action


@kernel.inner
def recruit(beach: Beach, mind: Mind) -> int:
    """Send home the crab that is most worth it: for an easy bot, simply the nearest."""
    head, action, best = beach.head, IDLE, 0
    for slot in range(head.crab_count):
        crab = beach.slots[slot]
        points = 1 if mind.skill == Skill.EASY else POINTS[crab.kind]
        if distance_from(head, crab.x, crab.y, mind.home) > _TRAITS[mind.skill].recruit_radius:
            continue
        spot = spot_ahead(beach, mind, crab, False)
        if spot == NOWHERE or bound_for(beach, mind, crab, False) == mind.seat:
            continue
        direction, tiles = aim(beach, mind, crab, False, spot, mind.seat)
        worth = 1000 * points // (tiles + 2)
        if direction not in (IDLE, heading_at(beach, spot, crab)) and worth > best:
            action, best = OPS_PER_TILE * spot + direction, worth
    return action


@kernel.inline
def heading_at(beach: Beach, spot: int, crab: Creature) -> int:
    """Where a crab would go from `spot` anyway."""
    tile = beach.tiles[spot]
    return settled(
        tile.crab_exits, crab.dir if tile.post == Post.NONE else tile.post_dir, crab.hand
    )


@kernel.inner
def attack(beach: Beach, mind: Mind) -> int:
    """Send a gull that is near the leading rival's castle into it."""
    head, leader = beach.head, NOBODY
    for seat in range(MAX_SEATS):
        rival = seat != mind.seat and head.homes[seat] != NOWHERE
        if rival and (leader == NOBODY or head.scores[seat] > head.scores[leader]):
            leader = seat
    if leader == NOBODY or not head.raids or head.scores[leader] < _WORTH_RAIDING:
        return IDLE
    for slot in range(head.crab_count, head.creature_count):
        gull = beach.slots[slot]
        if distance_from(head, gull.x, gull.y, head.homes[leader]) > _ATTACK_RADIUS:
            continue
        spot = spot_ahead(beach, mind, gull, True)
        if spot != NOWHERE and bound_for(beach, mind, gull, True) != leader:
            direction, tiles = aim(beach, mind, gull, True, spot, leader)
            if tiles <= _ATTACK_RADIUS:
                return OPS_PER_TILE * spot + direction
    return IDLE


@kernel.inner
def think(beach: Beach, seat: int, skill: int, luck: int) -> int:
    mind = Mind(seat, i64(beach.head.homes[seat]), find_post(beach, seat, True), skill, luck)
    action = defend(beach, mind)
    if action == IDLE and skill == Skill.HARD:
        action = attack(beach, mind)
    if action == IDLE and lure_target(beach.head) == NOWHERE:  # lured crabs ignore signposts
        action = recruit(beach, mind)
    if action == IDLE:
        return IDLE
    spot, direction, slip_in = action // OPS_PER_TILE, action % OPS_PER_TILE, _TRAITS[skill].slip_in
    if owns_post(seat, beach.tiles[spot]):
        return OPS_PER_TILE * spot + REMOVE
    if is_spent(beach.head, seat):
        return IDLE
    if slip_in and luck % slip_in == 0:
        return OPS_PER_TILE * spot + turned(direction, Handedness.RIGHT)
    return action


@kernel.inline
def choose(beach: Beach, seat: int, skill: int, seed: U64) -> int:
    head, window = beach.head, _TRAITS[skill].window
    bits = mix(seed, u64(head.tick // window * MAX_SEATS + seat))
    moment, luck = i64(bits >> u64(32)) * window >> 32, i64(bits & u64(0xFFFF))
    if head.tick % window != moment or head.homes[seat] == NOWHERE:
        return IDLE
    return think(beach, seat, skill, luck)


@kernel
def bot_action(state: Bytes, tables: Bytes, seat: int, skill: int, seed: U64) -> int:
    beach = open_beach(state)
    return IDLE if has_ended(beach.head, open_setup(tables)) else choose(beach, seat, skill, seed)


@kernel
def play_bots(state: Bytes, tables: Bytes, skills: Array[int], seed: U64, ticks: int) -> int:
    """Let bots play so many ticks, and say how many they did before the end or the room ran out."""
    beach, setup = open_beach(state), open_setup(tables)
    actions = np.empty(len(skills), np.int32)
    for done in range(ticks):
        if has_ended(beach.head, setup):
            return done
        for seat in range(len(skills)):
            actions[seat] = choose(beach, seat, skills[seat], seed)
        if not play_tick(beach, setup, actions):
            return done
    return ticks


@dataclass(frozen=True)
class BeachBot:
    skill: Skill

    def __call__(self, game: Any, seat: int, seed: int) -> int | None:
        if getattr(getattr(game, "_kernels", None), "tick", None) is not kernels.tick:
            raise InvalidArgument(f"a beach bot plays a BeachGame, not {type(game).__name__}")
        seat, seed = game._check_seat(seat), check_seed(seed)
        action = bot_action(game._buffer, game._tables, seat, self.skill.value, seed)
        return None if action == IDLE else action


BOTS = {skill.name.lower(): BeachBot(skill) for skill in Skill}
