"""Pictures of a position, in true squares, hexagons, triangles and octagons."""

import math
from collections.abc import Iterable
from typing import Any

from PIL.Image import Image

from tickboard.core.drawing import INK, PAPER, SEAT_COLOURS, Canvas, Colour, Point, blend
from tickboard.sokoban.analysis import StaticBoardAnalysis
from tickboard.sokoban.model.tessellation import Size2D, Tessellation

_WALL, _FLOOR, _GROUT = "#465569", "#ece3d0", "#d8ccb2"
_BOX, _PLACED, _PUSHER = "#e69f00", "#009e73", "#0072b2"
_DEAD, _CORNER, _FAINT = "#f0c3ae", "#d55e00", "#6b7686"
_SCALE, _LONGEST_SIDE = 44, 2400
_MARGIN, _CAPTION, _NARROWEST = 0.4, 0.75, 7.0

_ROOT_3 = math.sqrt(3)
_TRIANGLE = 1.6  # its side, chosen like the next so that pieces are as large as on squares
_OCTAGON_PITCH = 0.92


def outline(tessellation: Tessellation, x: int, y: int) -> list[Point]:
    """The vertices of a cell, in units of a square's side."""
    even = (x + y) % 2 == 0
    match tessellation:
        case Tessellation.SOKOBAN:
            return _regular((x, y), 4, 0.5, 45)
        case Tessellation.HEXOBAN:
            return _regular((x + y % 2 / 2, y * _ROOT_3 / 2), 6, 0.5, 30)
        case Tessellation.TRIOBAN:
            rise = _TRIANGLE * _ROOT_3 / 2
            centre = (x * _TRIANGLE / 2, (y + (1 if even else 2) / 3) * rise)
            return _regular(centre, 3, rise / 3, 90 if even else 30)
    centre, octagon = (x * _OCTAGON_PITCH, y * _OCTAGON_PITCH), _OCTAGON_PITCH / math.sqrt(2)
    if even:
        return _regular(centre, 8, octagon, 22.5)
    return _regular(centre, 4, _OCTAGON_PITCH - octagon, 45)


def _regular(centre: Point, sides: int, apothem: float, first_degrees: float) -> list[Point]:
    radius = apothem / math.cos(math.pi / sides)
    angles = (math.radians(first_degrees) + 2 * math.pi * k / sides for k in range(sides))
    return [(centre[0] + radius * math.cos(a), centre[1] + radius * math.sin(a)) for a in angles]


class _Cell:
    def __init__(self, vertices: list[Point]) -> None:
        self.vertices = vertices
        xs, ys = zip(*vertices, strict=True)
        self.centre: Point = (sum(xs) / len(xs), sum(ys) / len(ys))
        self.apothem = math.dist(self.centre, ((xs[0] + xs[1]) / 2, (ys[0] + ys[1]) / 2))

    def shrunk(self, share: float) -> list[Point]:
        cx, cy = self.centre
        return [(cx + (x - cx) * share, cy + (y - cy) * share) for x, y in self.vertices]

    def near(self, across: float, down: float) -> Point:
        return self.centre[0] + across * self.apothem, self.centre[1] + down * self.apothem


def draw(view: dict[str, Any], overlay: StaticBoardAnalysis | None) -> Image:
    canvas, cells, width, height = _lay_out(view, captions=2 if overlay else 1)
    for at in view["floor"]:
        canvas.polygon(cells[at].vertices, _FLOOR, _GROUT, 0.025)
    if overlay:
        _draw_analysis(canvas, cells, overlay)
    outer = overlay.outer_area() if overlay else frozenset()
    for at in view["walls"]:
        colour = blend(_WALL, PAPER, 0.6) if at in outer else _WALL
        canvas.polygon(cells[at].vertices, colour, blend(colour, INK, 0.45), 0.03)
        canvas.polygon(cells[at].shrunk(0.78), blend(colour, PAPER, 0.1))
    goals = {goal["position"]: goal["tag"] for goal in view["goals"]}
    for at, tag in goals.items():
        _draw_goal(canvas, cells[at], tag)
    for box in view["boxes"]:
        at, tag = box["position"], box["tag"]
        _draw_box(canvas, cells[at], tag, placed=goals.get(at) == tag)
    for number, at in enumerate(view["pushers"], 1):
        _draw_pusher(canvas, cells[at], number == view["active_pusher"], at in goals)
    _draw_captions(canvas, view, width, height, legend=overlay is not None)
    return canvas.image()


def _lay_out(view: dict[str, Any], captions: int) -> tuple[Canvas, dict[int, _Cell], float, float]:
    size, tiling = Size2D(view["width"], view["height"]), Tessellation(view["tessellation"])
    pieces = [piece["position"] for piece in view["boxes"] + view["goals"]]
    shapes = {at: outline(tiling, *size.point(at)) for at in view["walls"] + view["floor"] + pieces}
    xs, ys = zip(*[point for shape in shapes.values() for point in shape] or [(0, 0)], strict=True)
    width = max(max(xs) - min(xs), _NARROWEST) + 2 * _MARGIN
    height = max(ys) - min(ys) + 2 * _MARGIN
    dx, dy = (width - max(xs) - min(xs)) / 2, _MARGIN - min(ys)
    cells = {at: _Cell([(x + dx, y + dy) for x, y in shape]) for at, shape in shapes.items()}
    scale = min(_SCALE, _LONGEST_SIDE / max(width, height))
    return Canvas(width, height + captions * _CAPTION - 0.2, scale, PAPER), cells, width, height


def _draw_analysis(canvas: Canvas, cells: dict[int, _Cell], analysis: StaticBoardAnalysis) -> None:
    for at in analysis.dead_cells():
        canvas.polygon(cells[at].vertices, _DEAD, _GROUT, 0.025)
    for at in analysis.corners():
        _draw_cross(canvas, cells[at].centre, cells[at].apothem * 0.3)
    for at, pushes in analysis.push_distances().items():
        if pushes:
            canvas.text(cells[at].centre, str(pushes), 0.34, _FAINT)


def _draw_cross(canvas: Canvas, centre: Point, reach: float) -> None:
    x, y = centre
    for slope in (reach, -reach):
        canvas.line([(x - reach, y - slope), (x + reach, y + slope)], _CORNER, 0.06)


def _draw_goal(canvas: Canvas, cell: _Cell, tag: int) -> None:
    colour = _colour_of(tag, _PLACED)
    canvas.ellipse(cell.centre, cell.apothem * 0.56, blend(colour, _FLOOR, 0.8), colour, 0.05)
    if tag:
        canvas.text(cell.centre, str(tag), cell.apothem * 0.7, INK)
    else:
        canvas.ellipse(cell.centre, cell.apothem * 0.2, colour)


def _draw_box(canvas: Canvas, cell: _Cell, tag: int, placed: bool) -> None:
    colour = _PLACED if placed else _colour_of(tag, _BOX)
    edge = blend(colour, INK, 0.45)
    canvas.polygon(cell.shrunk(0.82), colour, edge, 0.045)
    if not placed and not tag:
        for vertex in cell.shrunk(0.58):
            canvas.line([cell.centre, vertex], blend(colour, INK, 0.2), 0.04)
    canvas.polygon(cell.shrunk(0.58), None, blend(colour, PAPER, 0.45), 0.04)
    if tag:
        canvas.text(cell.centre, str(tag), cell.apothem * 0.8, "#ffffff")
    elif placed:
        tick = [cell.near(-0.28, 0.02), cell.near(-0.08, 0.22), cell.near(0.28, -0.2)]
        canvas.line(tick, "#ffffff", 0.07)


def _draw_pusher(canvas: Canvas, cell: _Cell, active: bool, on_goal: bool) -> None:
    colour, size = _PUSHER if active else blend(_PUSHER, PAPER, 0.45), cell.apothem
    if on_goal:
        canvas.ellipse(cell.centre, size * 0.92, _PLACED)
    canvas.ellipse(cell.centre, size * 0.76, colour, blend(colour, INK, 0.5), 0.04)
    for side in (-0.27, 0.27):
        canvas.ellipse(cell.near(side, -0.14), (size * 0.19, size * 0.23), "#ffffff")
        canvas.ellipse(cell.near(side, -0.1), size * 0.1, INK)
    smile = [cell.near(0.3 * math.cos(a / 4), 0.2 + 0.24 * math.sin(a / 4)) for a in range(2, 12)]
    canvas.line(smile, "#ffffff", 0.04)


def _colour_of(tag: int, untagged: Colour) -> Colour:
    colours = [colour for colour in SEAT_COLOURS if colour not in (_PLACED, _PUSHER)]
    return colours[(tag - 1) % len(colours)] if tag else untagged


def _draw_captions(
    canvas: Canvas, view: dict[str, Any], width: float, top: float, legend: bool
) -> None:
    verb = "pulls" if view["reverse"] else "pushes"
    score = f"{'Solved: ' * view['solved']}{view['moves']} moves, {view['pushes']} {verb}"
    score, y = score if view["moves"] else "", top + 0.1
    canvas.text((width - _MARGIN, y), score, 0.32, _FAINT, "rm")
    room = width - 3 * _MARGIN - canvas.text_width(score, 0.32)
    canvas.text((_MARGIN, y), _fitted(canvas, view["title"], room), 0.36, INK, "lm")
    if legend:
        y += _CAPTION * 0.85
        canvas.rectangle((_MARGIN, y - 0.16), (0.32, 0.32), _DEAD, _GROUT, 0.025)
        _draw_cross(canvas, (_MARGIN + 1.75, y), 0.11)
        labels: Iterable[tuple[float, str]] = (
            (0.45, "dead"),
            (2.0, "corner"),
            (3.2, "numbers: pushes to a goal"),
        )
        for x, label in labels:
            canvas.text((_MARGIN + x, y), label, 0.3, _FAINT, "lm")


def _fitted(canvas: Canvas, title: str, room: float) -> str:
    shown = title[:120]
    while shown and canvas.text_width(shown, 0.36) > room:
        shown = shown[:-4] + "..." if len(shown) > 4 else ""
    return shown
