"""Sokoban the slow and obvious way, sharing nothing with the product but the tiles."""

import heapq
import random
from collections import deque
from functools import cache
from itertools import count

from tickboard.sokoban import Level, SokobanPlus, TileKind

OFFSETS = {"l": (-1, 0), "r": (1, 0), "u": (0, -1), "d": (0, 1)}
DIAGONALS = {"w": (-1, -1), "n": (1, -1), "s": (-1, 1), "e": (1, 1)}
LETTERS = {"sokoban": "lrud", "hexoban": "lrudns", "trioban": "lrudns", "octoban": "lrudnswe"}


@cache
def step(tiling, cell, letter):
    x, y = cell
    even = (x + y) % 2 == 0
    if letter in "lr" or tiling in ("sokoban", "octoban"):
        if letter in DIAGONALS and not even:
            return (-9, -9)
        dx, dy = (OFFSETS | DIAGONALS)[letter]
        return x + dx, y + dy
    dx, dy = {"u": (-1, -1), "n": (1, -1), "s": (-1, 1), "d": (1, 1)}[letter]
    if tiling == "hexoban":
        return (2 * x + y % 2 + dx) // 2, y + dy
    return (x, y + dy) if even == (dy < 0) else (x + dx, y)


class Oracle:
    """A position is the pushers' cells, and a frozenset of (cell, tag) for the boxes."""

    def __init__(self, level):
        self.tiling = level.tessellation.value
        tiles = {(at % level.width, at // level.width): t for at, t in enumerate(level.tiles)}
        pushers = tuple(cell for cell, tile in tiles.items() if tile & TileKind.PUSHER)
        self.floor, fringe = set(pushers), list(pushers)
        for cell in fringe:
            for letter in LETTERS[self.tiling]:
                to = step(self.tiling, cell, letter)
                if to not in self.floor and tiles.get(to, TileKind.WALL) != TileKind.WALL:
                    self.floor.add(to)
                    fringe.append(to)

        def tagged(piece, order):
            cells = [cell for cell, tile in tiles.items() if tile & piece]
            pairs = zip(cells, [*order, *[0] * len(cells)], strict=False)
            return frozenset(pair for pair in pairs if pair[0] in self.floor)

        plus = level.sokoban_plus or SokobanPlus()
        self.goals = tagged(TileKind.GOAL, plus.goalorder)
        self.start = pushers, tagged(TileKind.BOX, plus.boxorder)

    def move(self, position, pusher, letter):
        """The next position and whether a box moved, or None."""
        pushers, boxes = position
        tags, ahead = dict(boxes), step(self.tiling, pushers[pusher], letter)
        if ahead not in self.floor or ahead in pushers:
            return None
        if ahead in tags:
            beyond = step(self.tiling, ahead, letter)
            if beyond not in self.floor or beyond in tags or beyond in pushers:
                return None
            boxes = boxes - {(ahead, tags[ahead])} | {(beyond, tags[ahead])}
        return ((*pushers[:pusher], ahead, *pushers[pusher + 1 :]), boxes), ahead in tags

    def successors(self, position):
        for pusher in range(len(position[0])):
            for letter in LETTERS[self.tiling]:
                if found := self.move(position, pusher, letter):
                    (pushers, boxes), pushed = found
                    yield (tuple(sorted(pushers)), boxes), pushed

    def fewest_pushes(self):
        """None if there is no solution."""
        queue, done = deque([(self.start, 0)]), set()
        while queue:
            position, pushes = queue.popleft()
            if position not in done:
                done.add(position)
                for after, pushed in self.successors(position):
                    if pushed and after[1] == self.goals:
                        return pushes + 1
                    (queue.append if pushed else queue.appendleft)((after, pushes + pushed))
        return None

    def best(self, fewer):
        """The moves and pushes of the best solution, with `fewer` counting first; or None."""
        order = slice(None, None, 1 if fewer == "moves" else -1)
        queue, done, ticket = [((0, 0), 0, self.start, False)], set(), count(1)
        while queue:
            cost, _, position, solved = heapq.heappop(queue)
            if solved:
                return cost[order]
            if position not in done:
                done.add(position)
                moves, pushes = cost[order]
                for after, pushed in self.successors(position):
                    onward = (moves + 1, pushes + pushed)[order]
                    ends = pushed and after[1] == self.goals
                    heapq.heappush(queue, (onward, next(ticket), after, ends))
        return None

    def every_position(self):
        """All that can be reached, and those of them that can still be solved."""
        before, fringe = {self.start: []}, [self.start]
        for position in fringe:
            for after, _ in self.successors(position):
                if after not in before:
                    fringe.append(after)
                before.setdefault(after, []).append(position)
        alive = {position for position in fringe if position[1] == self.goals}
        for position in (queue := list(alive)):
            queue += [earlier for earlier in set(before[position]) if earlier not in alive]
            alive.update(before[position])
        return fringe, alive


def random_level(seed, tiling="sokoban", size=(5, 4), boxes=2, pushers=1, tagged=False, walls=0.2):
    """A playable board, solvable or not, whose edge is its only outer wall."""
    rng, cells = random.Random(seed), size[0] * size[1]
    while True:
        tiles = [TileKind.WALL if rng.random() < walls else 0 for _ in range(cells)]
        free = [at for at in range(cells) if not tiles[at]]
        if len(free) < boxes + pushers:
            continue
        for at in rng.sample(free, boxes):
            tiles[at] |= TileKind.GOAL
        level = Level(size, [tile or TileKind.PUSHER for tile in [t & 8 for t in tiles]], tiling)
        corners = level.analysis().corners()
        free.sort(key=lambda at: (at in corners and not tiles[at], rng.random()))
        for at in free[:boxes]:
            tiles[at] |= TileKind.BOX
        for at in rng.sample(free[boxes:], pushers):
            tiles[at] |= TileKind.PUSHER
        tags = [rng.randrange(3) for _ in range(boxes * tagged)]
        level = Level(size, tiles, tiling, SokobanPlus(tags, rng.sample(tags, len(tags))))
        if not level.problems():
            return level
