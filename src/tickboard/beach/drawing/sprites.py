"""The things on a beach, each drawn around a point in units of one tile."""

import math
from collections.abc import Callable

from tickboard.beach.kinds import CrabKind, Direction, Handedness
from tickboard.core.drawing import INK, PAPER, Canvas, Point, blend

SAND = "#f0dcaa"
_SHADOW = "#4a35142e"
_WOOD = "#7a5533"
_CRABS = {
    CrabKind.COMMON: ("#e2543a", 1.0),
    CrabKind.JUVENILE: ("#ff9a62", 0.76),
    CrabKind.GIANT: ("#9c2b2b", 1.4),
    CrabKind.MOLTING: ("#a98bd8", 1.0),
    CrabKind.GOLDEN: ("#ffc514", 1.12),
    CrabKind.SPARKLING: ("#3fd0d8", 1.0),
}


def facing(at: Point, direction: int, size: float = 1) -> Callable[[float, float], Point]:
    """Turns distances ahead and to the right of something into points of the picture."""
    dx, dy = ((0, -1), (1, 0), (0, 1), (-1, 0))[direction]
    return lambda ahead, right: (
        at[0] + size * (ahead * dx - right * dy),
        at[1] + size * (ahead * dy + right * dx),
    )


def _oval(direction: int, along: float, across: float) -> Point:
    return (across, along) if direction in (Direction.UP, Direction.DOWN) else (along, across)


def _ring(at: Point, radii: list[float], turn: float = 0) -> list[Point]:
    angles = [turn + 2 * math.pi * index / len(radii) for index in range(len(radii))]
    return [
        (at[0] + r * math.cos(a), at[1] + r * math.sin(a))
        for r, a in zip(radii, angles, strict=True)
    ]


def rock(canvas: Canvas, at: Point, variant: int) -> None:
    x, y = at
    radii = [0.36 + 0.025 * ((variant + 3 * corner * corner) % 5) for corner in range(8)]
    canvas.ellipse((x + 0.04, y + 0.08), (0.43, 0.39), _SHADOW)
    canvas.polygon(_ring(at, radii, variant), "#7d8590", "#565d68", 0.03)
    canvas.polygon(_ring((x - 0.06, y - 0.08), [r * 0.6 for r in radii], variant), "#9aa2ac")


def kelp(canvas: Canvas, at: Point) -> None:
    x, y = at
    canvas.rectangle((x - 0.46, y - 0.46), (0.92, 0.92), "#c3d196", radius=0.22)
    for offset, colour, top in ((-0.24, "#3c8a4f", 7), (0.24, "#3c8a4f", 7), (0, "#256b3c", 9)):
        frond = [(x + offset + 0.06 * math.sin(n * 1.1), y + 0.36 - n * 0.09) for n in range(top)]
        canvas.line(frond, colour, 0.12)
        canvas.ellipse(frond[-1], 0.06, colour)


def pool(canvas: Canvas, at: Point, joined: tuple[bool, bool, bool]) -> None:
    """`joined` says whether the tiles to the right, below, and between those two are pools."""
    (x, y), (right, below, corner) = at, joined
    sizes = [(0.9, 0.9), (1.9, 0.9) if right else None, (0.9, 1.9) if below else None]
    for size in filter(None, [*sizes, (1.9, 1.9) if right and below and corner else None]):
        canvas.rectangle((x - 0.45, y - 0.45), size, "#86cfe0", radius=0.3)


def ripples(canvas: Canvas, at: Point) -> None:
    for left, down in ((-0.26, -0.12), (-0.06, 0.16)):
        wave = [
            (at[0] + left + n * 0.04, at[1] + down + 0.025 * math.sin(n * 1.4)) for n in range(9)
        ]
        canvas.line(wave, "#d9f3f8", 0.03)


def spawner(canvas: Canvas, at: Point, direction: int) -> None:
    point = facing(at, direction)
    canvas.ellipse(at, 0.38, "#d2b478")
    canvas.ellipse(at, 0.28, "#4b3823")
    canvas.line([point(-0.06, -0.13), point(0.09, 0), point(-0.06, 0.13)], SAND, 0.06)


def turnstile(canvas: Canvas, at: Point, side: int) -> None:
    """The arrow goes round the way that the next to arrive will be turned."""
    sense = 1 if side == Handedness.RIGHT else -1
    canvas.ellipse(at, 0.41, "#b98a57", _WOOD, 0.04)

    def around(angle: float, radius: float) -> Point:
        return at[0] + sense * radius * math.cos(angle), at[1] + radius * math.sin(angle)

    canvas.line([around(1.2 + n * 0.3, 0.23) for n in range(14)], PAPER, 0.075)
    canvas.polygon([around(5.0, 0.08), around(5.0, 0.37), around(5.95, 0.25)], PAPER)


def castle(canvas: Canvas, at: Point, colour: str, seat: int, tier: int) -> None:
    """It gains a pair of towers, a keep and a flag as its owner's score rises."""
    (x, y), dark, light = at, blend(colour, INK, 0.45), blend(colour, PAPER, 0.35)
    canvas.rectangle((x - 0.47, y - 0.47), (0.94, 0.94), blend(colour, SAND, 0.72), radius=0.2)

    def tower(left: float, top: float, width: float, fill: str, teeth: int) -> None:
        tooth = width / (2 * teeth - 1)
        outline = [(left, 0.38)]
        for n in range(2 * teeth - 1):
            level = top + 0.08 * (n % 2)
            outline += [(left + n * tooth, level), (left + (n + 1) * tooth, level)]
        points = [(x + px, y + py) for px, py in [*outline, (left + width, 0.38)]]
        canvas.polygon(points, fill, dark, 0.022)

    if tier >= 3:
        canvas.line([(x, y - 0.3), (x, y - 0.64)], dark, 0.03)
        canvas.polygon([(x, y - 0.64), (x + 0.24, y - 0.55), (x, y - 0.46)], "#ffd23f", dark, 0.02)
    if tier >= 2:
        tower(-0.15, -0.4, 0.3, light, 2)
    if tier >= 1:
        tower(-0.43, -0.3, 0.22, light, 2)
        tower(0.21, -0.3, 0.22, light, 2)
    tower(-0.32, -0.19, 0.64, colour, 4)
    canvas.text((x, y + 0.14), str(seat), 0.38, "#ffffff")


def signpost(
    canvas: Canvas, at: Point, direction: int, colour: str, worn: bool, life: float
) -> None:
    point = facing(at, direction)
    faded = blend(SAND, colour, 0.45 + 0.55 * life)
    canvas.rectangle((at[0] - 0.4, at[1] - 0.4), (0.8, 0.8), faded, radius=0.16)
    arrow = [(0.3, 0), (0, 0.26), (0, 0.11), (-0.28, 0.11), (-0.28, -0.11), (0, -0.11), (0, -0.26)]
    canvas.polygon([point(*corner) for corner in arrow], "#ffffff")
    if worn:
        crack = [(-0.36, -0.38), (-0.12, -0.1), (-0.18, 0.04), (0.1, 0.14), (0.2, 0.39)]
        canvas.line([point(*corner) for corner in crack], INK, 0.04)


def wall(canvas: Canvas, start: Point, end: Point) -> None:
    size = end[0] - start[0] + 0.14, end[1] - start[1] + 0.14
    canvas.rectangle((start[0] - 0.07, start[1] - 0.07), size, _WOOD, radius=0.07)


def crab(canvas: Canvas, at: Point, direction: int, hand: int, kind: CrabKind) -> None:
    """Its big claw is on the side to which it turns."""
    colour, size = _CRABS[kind]
    point, dark = facing(at, direction, size), blend(colour, INK, 0.5)
    canvas.ellipse((at[0] + 0.02, at[1] + 0.05), 0.23 * size, _SHADOW)
    for side in (-1, 1):
        for ahead in (0.03, -0.05, -0.13):
            leg = [
                point(ahead, 0.12 * side),
                point(ahead, 0.25 * side),
                point(ahead - 0.07, 0.3 * side),
            ]
            canvas.line(leg, dark, 0.028 * size)
        claw = 0.105 if (side == 1) == (hand == Handedness.RIGHT) else 0.055
        canvas.line([point(0.04, 0.12 * side), point(0.17, 0.2 * side)], dark, 0.04 * size)
        canvas.ellipse(point(0.21, 0.19 * side), claw * size, colour, dark, 0.02)
        canvas.line([point(0.21, 0.19 * side), point(0.21 + claw, 0.17 * side)], dark, 0.025)
    canvas.ellipse(at, _oval(direction, 0.15 * size, 0.2 * size), colour, dark, 0.022)
    for side in (-1, 1):
        canvas.ellipse(point(0.125, 0.055 * side), 0.042 * size, "#ffffff")
        canvas.ellipse(point(0.135, 0.055 * side), 0.022 * size, INK)
    if kind is CrabKind.SPARKLING:
        canvas.polygon(_ring(point(-0.03, 0), [0.12, 0.035] * 4), "#ffffff")
    elif kind is CrabKind.MOLTING:
        canvas.line([point(-0.03 + 0.04 * (n % 2), 0.07 * n - 0.14) for n in range(5)], PAPER, 0.03)
    elif kind is CrabKind.GOLDEN:
        canvas.ellipse(point(-0.03, 0), 0.075, None, "#fff6cf", 0.03)


def gull(canvas: Canvas, at: Point, direction: int, flying: bool) -> None:
    lift = 0.22 if flying else 0.04
    canvas.ellipse((at[0] + lift / 2, at[1] + lift), _oval(direction, 0.3, 0.2), _SHADOW)
    point, edge = facing(at, direction), "#4d5866"
    canvas.polygon(
        [point(-0.15, 0), point(-0.42, -0.09), point(-0.42, 0.09)], "#ffffff", edge, 0.02
    )
    canvas.ellipse(at, _oval(direction, 0.27, 0.16), "#ffffff", edge, 0.022)
    spread = [(0.13, 0.08), (0.2, 0.33), (-0.1, 0.62), (-0.04, 0.32), (-0.11, 0.08)]
    folded = [(0.12, 0.07), (0.08, 0.18), (-0.34, 0.13), (-0.2, 0.08), (-0.06, 0.04)]
    for side in (-1, 1):
        wing = [point(ahead, right * side) for ahead, right in (spread if flying else folded)]
        canvas.polygon(wing, "#aab4c0", edge, 0.02)
    canvas.polygon([point(0.28, -0.055), point(0.47, 0), point(0.28, 0.055)], "#f2a20c")
    canvas.ellipse(point(0.23, 0), 0.105, "#ffffff", edge, 0.02)
    for side in (-1, 1):
        canvas.ellipse(point(0.26, 0.05 * side), 0.02, INK)
