"""Two players against enemies that find their way round walls. It needs `pip install pygame-ce`.

python examples/arena.py                      # one keyboard: arrows and Enter, WASD and Space
python examples/arena.py host 0.0.0.0:7777    # online; it prints the code to join with
python examples/arena.py join ADDRESS:7777 CODE
"""

import sys
from collections import deque
from typing import Annotated

import numpy as np

import tickboard
from tickboard import net
from tickboard import world as w
from tickboard.world import Entity, Mut, Query, Random, Time, With, int2

WIDTH, HEIGHT, GOAL = 40, 30, 30
STEPS = (int2(1, 0), int2(0, 1), int2(-1, 0), int2(0, -1))
HOMES = (int2(3, 15), int2(36, 15))
FLOOR, WALL, ENEMY, COIN, BULLET, HERO = range(6)
COLOURS = ((24, 28, 38), (120, 96, 72), (226, 70, 70), (250, 204, 60), (255, 255, 255))
COLOURS += ((70, 170, 255), (90, 220, 130))


@w.input_record
class Keys:
    dx: Annotated[int, w.Bounds(-1, 1)]
    dy: Annotated[int, w.Bounds(-1, 1)]
    fire: bool


@w.singleton
class Arena:
    walls: w.Grid2[bool] = w.Grid2(WIDTH, HEIGHT)
    points: int2


@w.local
class Screen:
    cells: w.Grid2[w.Color32] = w.Grid2(WIDTH, HEIGHT)


@w.component
class Body:
    at: Annotated[int2, w.Place]
    look: int
    facing: int2 = int2(1, 0)


@w.component
class Enemy:
    path: Annotated[list[int2], w.Most(4)]


@w.component
class Bullet:
    seat: int


@w.component
class Coin:
    pass


def is_inside(at: int2) -> bool:
    return 0 <= at.x < WIDTH and 0 <= at.y < HEIGHT


def route(arena: Arena, start: int2, goals: list[int2]) -> list[int2]:
    """A shortest way to the nearest goal, by breadth-first search; empty if there is none."""
    came_from, frontier = {start: start}, deque([start])
    while frontier:
        at = frontier.popleft()
        if at in goals:
            path = []
            while at != start:
                path.append(at)
                at = came_from[at]
            return path[::-1]
        for step in STEPS:
            ahead = at + step
            if is_inside(ahead) and not arena.walls[ahead] and ahead not in came_from:
                came_from[ahead] = at
                frontier.append(ahead)
    return []


@w.system
def build(clock: Time, arena: Mut[Arena], dice: Mut[Random]) -> None:
    if clock.tick == 0:
        for at in arena.walls:
            arena.walls[at] = dice.below(5) == 0 and at not in HOMES
    if clock.tick % 45 == 0:
        at = int2(dice.between(10, WIDTH - 11), dice.choice((0, HEIGHT - 1)))
        arena.walls[at] = False
        w.spawn(Body(at, ENEMY), Enemy())


@w.system
def steer(clock: Time, keys: Keys, me: Mut[Body], owner: w.Owner, arena: Arena) -> None:
    step = int2(keys.dx, keys.dy)
    if step != (0, 0):
        me.facing = step
        if clock.tick % 3 == 0 and is_inside(me.at + step) and not arena.walls[me.at + step]:
            me.at += step
    if keys.fire and clock.tick % 6 == 0:
        w.spawn(Body(me.at, BULLET, me.facing), Bullet(owner.player.seat))


@w.system
def chase(
    clock: Time, me: Mut[Body], enemy: Mut[Enemy], arena: Arena, heroes: Query[Body, With[w.Owner]]
) -> None:
    if clock.tick % 8 == 0:
        if not enemy.path:
            enemy.path = route(arena, me.at, [hero.at for _, hero in heroes])[:4]
        if enemy.path:
            me.at = enemy.path.pop(0)


@w.system
def fly(
    me: Entity, body: Mut[Body], shot: Bullet, arena: Mut[Arena], foes: Query[Body, With[Enemy]]
) -> None:
    body.at += body.facing
    if arena.walls[body.at] or not is_inside(body.at):
        arena.walls[body.at] = False
        w.destroy(me)
        return
    for foe, victim in foes.near(body.at, 1):
        if not w.is_doomed(foe):  # two bullets at once still pay once
            arena.points[shot.seat] += 1
            w.spawn(Body(victim.at, COIN), Coin())
            w.destroy(foe)
            w.destroy(me)
            break


@w.system
def touch(me: Mut[Body], owner: w.Owner, arena: Mut[Arena], things: Query[Body]) -> None:
    seat = owner.player.seat
    for thing, body in things.near(me.at, 0):
        if body.look in (COIN, ENEMY) and not w.is_doomed(thing):
            arena.points[seat] += 2 if body.look == COIN else -3
            me.at = HOMES[seat] if body.look == ENEMY else me.at
            w.destroy(thing)


@w.view
def paint(screen: Mut[Screen], arena: Arena, things: Query[Body]) -> None:
    for at in w.parallel(screen.cells):
        screen.cells[at] = w.Color32(*COLOURS[WALL if arena.walls[at] else FLOOR])
    for _, body in things:
        screen.cells[body.at] = w.Color32(*COLOURS[body.look])


class ArenaWorld(w.World):
    info = tickboard.GameInfo("arena", tick_rate=30, default_ticks=3000)

    def __init__(self, seed: int = 0, debug: bool = False) -> None:
        super().__init__([build, steer, chase, fly, touch, paint], seats=2, seed=seed, debug=debug)
        for seat, home in enumerate(HOMES):
            self.spawn(Body(home, HERO + seat), w.Owner(w.Player(seat)))

    def scores(self) -> list[int]:
        return list(self[Arena].points)

    def is_over(self) -> bool:
        return max(self.scores()) >= GOAL or self.ticks >= self.info.default_ticks


class ArenaGame(w.WorldGame):
    """The same, with numbered actions, for batches, Gymnasium, PettingZoo and tournaments."""

    info = tickboard.GameInfo("arena-game", default_ticks=3000)

    def make_world(self, seed: int) -> ArenaWorld:
        return ArenaWorld(seed)

    def observation(self, seat: int) -> np.ndarray:
        seen = self.world[Arena].walls.to_numpy().astype(np.uint8)
        _, bodies = self.world.arrays(Body)
        looks = np.where(
            bodies["look"] < HERO, bodies["look"], HERO + (bodies["look"] != HERO + seat)
        )
        seen[bodies["at"][:, 1], bodies["at"][:, 0]] = looks
        return seen

    def scores(self) -> list[int]:
        return self.world.scores()

    def is_over(self) -> bool:
        return self.world.is_over()


def main(role: str = "alone", address: str = "", code: str = "") -> None:
    import pygame

    def keys(*names: str) -> Keys:
        right, left, up, down, fire = (
            pygame.key.get_pressed()[pygame.key.key_code(n)] for n in names
        )
        return Keys(right - left, up - down, fire)

    world, session = ArenaWorld(), None
    if role == "host":
        session = net.Host(world, address, held_inputs=True)
        print("The match code is", session.code)
    elif role == "join":
        session = net.Guest(address, code, ArenaWorld)
    pygame.display.init()
    window, clock = pygame.display.set_mode((20 * WIDTH, 20 * HEIGHT)), pygame.Clock()
    while not any(event.type == pygame.QUIT for event in pygame.event.get()):
        arrows = keys("right", "left", "up", "down", "return")
        if session:
            session.update(arrows)
            world = session.game or world
        elif not world.is_over():
            world.tick([keys("d", "a", "w", "s", "space"), arrows])
        world.run_views()
        pixels = world[Screen].cells.to_numpy()[::-1, :, :3].swapaxes(0, 1)
        pygame.transform.scale(pygame.surfarray.make_surface(pixels), window.size, window)
        pygame.display.set_caption("{} to {}".format(*world.scores()))
        pygame.display.flip()
        clock.tick(30)
    if session:
        session.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
