"""A position as a picture."""

from collections.abc import Mapping
from typing import Any

from PIL.Image import Image

from tickboard.core.drawing import INK, PAPER, SEAT_COLOURS, Canvas, Point, blend
from tickboard.othello.rules import PASS

FELT = "#1f7a57"
DISC_COLOURS = ("#161b22", "#f6f3ea")
_LAST_MOVE = SEAT_COLOURS[1]
_NAMES = ("Black", "White")
_PIXELS_A_SQUARE = 52
_MARGIN, _FOOTER = 0.55, 0.7


def draw_board(view: Mapping[str, Any]) -> Image:
    """The board with the legal moves and the last one, and the score beneath."""
    side = 8 + 2 * _MARGIN
    canvas = Canvas(side, side + _FOOTER, _PIXELS_A_SQUARE, INK)
    _draw_felt(canvas)
    for square, mark in enumerate(view["board"]):
        if mark != "-":
            _draw_disc(canvas, _centre(square), 0.41, "XO".index(mark))
        elif square in view["legal"]:
            canvas.ellipse(_centre(square), 0.11, DISC_COLOURS[view["turn"]] + "90")
    if view["last"] not in (None, PASS):
        canvas.ellipse(_centre(view["last"]), 0.09, _LAST_MOVE)
    _draw_footer(canvas, view, side)
    return canvas.image()


def _centre(square: int) -> Point:
    return _MARGIN + square % 8 + 0.5, _MARGIN + square // 8 + 0.5


def _draw_felt(canvas: Canvas) -> None:
    grid, label = blend(FELT, INK, 0.55), blend(PAPER, INK, 0.35)
    canvas.rectangle((_MARGIN - 0.05, _MARGIN - 0.05), (8.1, 8.1), grid, radius=0.1)
    for square in range(64):
        (x, y), light = _centre(square), (square + square // 8) % 2
        fill = blend(FELT, PAPER, 0.03 * light)
        canvas.rectangle((x - 0.48, y - 0.48), (0.96, 0.96), fill, radius=0.04)
    for across, down in ((2, 2), (2, 6), (6, 2), (6, 6)):
        canvas.ellipse((_MARGIN + across, _MARGIN + down), 0.07, grid)
    for line in range(8):
        canvas.text((_MARGIN + line + 0.5, _MARGIN / 2), "abcdefgh"[line], 0.28, label)
        canvas.text((_MARGIN / 2, _MARGIN + line + 0.5), str(line + 1), 0.28, label)


def _draw_disc(canvas: Canvas, centre: Point, radius: float, seat: int) -> None:
    (x, y), colour = centre, DISC_COLOURS[seat]
    canvas.ellipse((x + 0.04 * radius, y + 0.11 * radius), radius, "#00000055")
    canvas.ellipse(centre, radius, blend(colour, "#808890", 0.3))
    canvas.ellipse((x, y - 0.02 * radius), 0.92 * radius, colour)


def _draw_footer(canvas: Canvas, view: Mapping[str, Any], side: float) -> None:
    y = side + _FOOTER / 2 - _MARGIN / 2
    for seat, x, inward in ((0, _MARGIN + 0.35, 1), (1, side - _MARGIN - 0.35, -1)):
        ring = SEAT_COLOURS[4] if view["turn"] == seat else blend(PAPER, INK, 0.6)
        canvas.ellipse((x, y), 0.32, ring)
        canvas.ellipse((x, y), 0.27, DISC_COLOURS[seat])
        canvas.text((x + 0.5 * inward, y), str(view["discs"][seat]), 0.44, PAPER, "lr"[seat] + "m")
    canvas.text((side / 2, y), _caption(view), 0.34, PAPER)


def _caption(view: Mapping[str, Any]) -> str:
    if not view["over"]:
        return f"{_NAMES[view['turn']]} {'must pass' if view['legal'] == [PASS] else 'to move'}"
    if view["winner"] is None:
        return "A draw"
    return f"{_NAMES[view['winner']]} wins {max(view['scores'])}-{min(view['scores'])}"
