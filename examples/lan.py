"""Play the beach, or paint in the sand, with others on your network. It needs pygame-ce.

python examples/lan.py host beach --listen 0.0.0.0:7777    # or sand; it prints the match code
python examples/lan.py join 192.168.1.20:7777 MATCH-CODE

Beach: point at a tile; an arrow key or W, A, S, D puts a signpost there, and Space removes it.
Sand: hold the mouse button to paint; 1 to 4 choose sand, water, wall and the eraser.
"""

import argparse
import sys

import pygame
from pygame import Surface, Vector2

import tickboard
from tickboard import net
from tickboard.beach import BeachGame, Direction, Terrain
from tickboard.world.sand import Brush, Material, Sand

TILE = 60
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e6b800", "#56b4e9"]
FEATURES = {Terrain.ROCK: "#85807a", Terrain.KELP: "#5c8a4a", Terrain.POOL: "#7cc4dc"}
# The right halves of outlines, around the centre of a tile and facing up.
ARROW = [(0, -22), (18, 0), (7, 0), (7, 20)]
WALL = [(32, -32), (32, -27)]
CASTLE = [(5, -25), (5, -15), (14, -15), (14, -25), (24, -25), (24, 24), (8, 24), (8, 8), (0, 2)]
CRAB = [(7, -7), (6, -17), (16, -13), (11, -3), (20, 0), (12, 3), (18, 11), (9, 7), (4, 10)]
GULL = [(0, -17), (4, -5), (15, -10), (28, 4), (14, -1), (4, 6), (6, 16)]
SIGNPOSTS = {"up": "U", "right": "R", "down": "D", "left": "L", "space": "remove"}
SIGNPOSTS |= {"w": "U", "d": "R", "s": "D", "a": "L"}
PAINTS = {"1": Material.SAND, "2": Material.WATER, "3": Material.WALL, "4": Material.EMPTY}


class BeachScreen:
    def action(self, game: BeachGame, keys: list[str], pointer: Vector2) -> int | None:
        x, y = int(pointer.x * game.board.width), int(pointer.y * game.board.height)
        ops = [SIGNPOSTS[key] for key in keys if key in SIGNPOSTS]
        return game.parse_action(f"{x},{y} {ops[-1]}") if ops else None

    def draw(self, game: BeachGame) -> Surface:
        board, crabs, gulls = game.board, game.board.crabs(), game.board.gulls()
        self.surface = Surface((board.width * TILE, board.height * TILE))
        for x, y, kind in board.tiles():
            square = pygame.Rect(x * TILE, y * TILE, TILE, TILE)
            self.surface.fill("#e8d2a0" if (x + y) % 2 else "#f0dcae", square)
            if kind.terrain == Terrain.CASTLE:
                self.shape(COLOURS[kind.owner], (x, y), Direction.UP, CASTLE)
            elif kind.terrain != Terrain.SAND:
                colour = FEATURES.get(kind.terrain, "#a58a5a")
                pygame.draw.rect(self.surface, colour, square.inflate(-8, -8), border_radius=20)
            if post := board.signpost_at(x, y):
                self.shape(COLOURS[post.owner], (x, y), post.dir, ARROW)
            for side in Direction:
                if board.wall_at(x, y, side):
                    self.shape("#6b4a2b", (x, y), side, WALL)
        for all_of, colour, outline in (crabs, "#d6402f", CRAB), (gulls, "white", GULL):
            for one in all_of:
                step = Vector2(0, -one.progress / 256).rotate(90 * one.dir)
                self.shape(colour, step + board.coords(one.tile), one.dir, outline)
        return self.surface

    def shape(self, colour: str, tile: Vector2 | tuple, facing: int, half: list) -> None:
        outline = half + [(-x, y) for x, y in reversed(half)]
        centre = (Vector2(tile) + Vector2(0.5)) * TILE
        corners = [centre + Vector2(corner).rotate(90 * facing) for corner in outline]
        pygame.draw.polygon(self.surface, colour, corners)
        pygame.draw.aalines(self.surface, "#4a3520", True, corners)


class SandScreen:
    paint = Material.SAND

    def action(self, game: Sand, keys: list[str], pointer: Vector2) -> Brush | None:
        for key in keys:
            self.paint = PAINTS.get(key, self.paint)
        x, y = pointer.x * game.options["width"], (1 - pointer.y) * game.options["height"]
        return Brush(int(x), int(y), self.paint, 4, True) if pygame.mouse.get_pressed()[0] else None

    def draw(self, game: Sand) -> Surface:
        picture = game.picture()
        return pygame.image.frombytes(picture.tobytes(), picture.size, "RGB")


def play(session: net.Session) -> None:
    pygame.display.init()
    window, clock, screen = pygame.display.set_mode((780, 540)), pygame.Clock(), None
    while not session.finished:
        events = pygame.event.get()
        keys = [pygame.key.name(event.key) for event in events if event.type == pygame.KEYDOWN]
        if any(event.type == pygame.QUIT for event in events):
            session.stop()
        if not screen and session.game is not None:
            screen = SandScreen() if isinstance(session.game, Sand) else BeachScreen()
            if isinstance(session, net.Guest) and session.token:
                print("To get your seat back after a crash, add --token", session.token)
        pointer = Vector2(pygame.mouse.get_pos()).elementwise() / window.size
        pointer.update(*(pygame.math.clamp(part, 0, 0.999) for part in pointer))
        for confirmed in session.update(screen and screen.action(session.game, keys, pointer)):
            for seat in confirmed.joined:  # said once, however often the tick was rolled back
                print(f"Seat {seat} has joined")
        if screen:
            pygame.transform.smoothscale(screen.draw(session.game), window.size, window)
            scores = session.game.scores() if isinstance(screen, BeachScreen) else ""
            pygame.display.set_caption(f"Seat {session.seat}, {session.status.value} {scores}")
        pygame.display.flip()
        clock.tick(60)


def open_session() -> net.Session:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    verbs = parser.add_subparsers(dest="verb", required=True)
    host, join = verbs.add_parser("host"), verbs.add_parser("join")
    host.add_argument("game", choices=["beach", "sand"])
    host.add_argument("--listen", default="127.0.0.1:7777")
    host.add_argument("--players", type=int, default=2)
    join.add_argument("address")
    join.add_argument("code")
    join.add_argument("--token")
    args = parser.parse_args()
    if args.verb == "join":
        return net.Guest(args.address, args.code, token=args.token, record="lan.replay")
    game = tickboard.new(args.game, seats=max(4, args.players))
    manner = {"stand_in": "normal"} if args.game == "beach" else {"held_inputs": True}
    session = net.Host(game, args.listen, players=args.players, record="lan.replay", **manner)
    print(f"Listening on {session.address}; the match code is {session.code}", flush=True)
    return session


if __name__ == "__main__":
    try:
        with open_session() as match:
            play(match)
    except tickboard.TickboardError as error:
        sys.exit(str(error))
