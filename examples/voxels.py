"""An open 3-D world: islands of rock, on which sand rains and slides off into the void.

tickboard run examples/voxels.py:Islands --ticks 400 --save islands.save
tickboard render islands.save --game examples/voxels.py:Islands -o islands.png
"""

import numpy as np
from PIL import Image, ImageDraw

from tickboard import GameInfo
from tickboard.world import (
    ByteEnum,
    Grid3,
    Mut,
    Random,
    Spawned,
    Time,
    World,
    component,
    handler,
    int3,
    noise,
    parallel,
    singleton,
    system,
)

VOID = -24  # y points up, and sand that falls this far is gone


class Block(ByteEnum):
    AIR = 0
    SAND = 1
    ROCK = 2
    GRASS = 3


@singleton
class Terrain:
    blocks: Grid3[Block]  # no size: open every way


@component
class Island:
    centre: int3
    radius: int


@handler
def raise_island(_: Spawned, island: Island, terrain: Mut[Terrain]) -> None:
    """A cone of rock, point down, under a lawn."""
    radius = island.radius
    for z in range(-radius, radius + 1):
        for x in range(-radius, radius + 1):
            depth = (radius * radius - x * x - z * z) // radius
            for y in range(depth + noise(x, z) % 3 if depth > 0 else 0):
                terrain.blocks[island.centre + int3(x, -y, z)] = Block.ROCK if y else Block.GRASS


@system
def rain(island: Island, terrain: Mut[Terrain], random: Mut[Random]) -> None:
    drift = int3(random.between(-1, 1), island.radius + 8, random.between(-1, 1))
    if random.below(24) < island.radius:
        terrain.blocks[island.centre + drift] = Block.SAND


def drop(upper: Block, lower: Block) -> tuple[Block, Block]:
    return (lower, upper) if upper == Block.SAND and lower == Block.AIR else (upper, lower)


@system
def fall(clock: Time, terrain: Mut[Terrain]) -> None:
    """Blocks of 2 x 2 x 2 reach into chunks that don't exist yet, so sand can go anywhere."""
    for at in parallel(terrain.blocks, by=2, offset=clock.tick):
        corners = [int3(0, 0, 0), int3(1, 0, 0), int3(1, 0, 1), int3(0, 0, 1)]
        low = [terrain.blocks[at + corner] for corner in corners]
        top = [terrain.blocks[at + corner + int3(0, 1, 0)] for corner in corners]
        for turn in (0, 1, 3):  # straight down, then down to either side
            for column in range(4):
                below = (column + turn) % 4
                top[column], low[below] = drop(top[column], low[below])
        if at.y < VOID:
            low = [Block.AIR] * 4
        terrain.blocks[at + int3(0, 0, 0)], terrain.blocks[at + int3(0, 1, 0)] = low[0], top[0]
        terrain.blocks[at + int3(1, 0, 0)], terrain.blocks[at + int3(1, 1, 0)] = low[1], top[1]
        terrain.blocks[at + int3(1, 0, 1)], terrain.blocks[at + int3(1, 1, 1)] = low[2], top[2]
        terrain.blocks[at + int3(0, 0, 1)], terrain.blocks[at + int3(0, 1, 1)] = low[3], top[3]


COLOURS = {Block.SAND: (240, 200, 120), Block.ROCK: (150, 142, 150), Block.GRASS: (112, 186, 110)}
FACES = [  # of a cube seen from above a corner: its outline in steps of 2 pixels, and its light
    ([(0, -4), (4, -2), (0, 0), (-4, -2)], 1.0),
    ([(-4, -2), (0, 0), (0, 4), (-4, 2)], 0.75),
    ([(0, 0), (4, -2), (4, 2), (0, 4)], 0.55),
]


class Islands(World):
    info = GameInfo("islands", tick_rate=30, default_ticks=400)

    def __init__(self, seed: int = 0) -> None:
        super().__init__([raise_island, rain, fall], seed=seed)
        for centre, radius in ((0, 0, 0), 14), ((-24, 2, 18), 8), ((18, 0, -22), 5):
            self.spawn(Island(int3(centre), radius))

    def picture(self, seat: int | None = None) -> Image.Image:
        blocks = self[Terrain].blocks.to_numpy(origin=(-40, -32, -40), size=(80, 64, 80))
        image = Image.new("RGB", (900, 480), (24, 32, 46))
        draw = ImageDraw.Draw(image)
        for z, y, x in sorted(np.argwhere(blocks).tolist(), key=sum):
            left, top = 470 + 8 * (x - z), 200 + 4 * (x + z) - 8 * y
            for outline, light in FACES:
                colour = tuple(int(part * light) for part in COLOURS[blocks[z, y, x]])
                draw.polygon([(left + 2 * a, top + 2 * b) for a, b in outline], colour)
        return image
