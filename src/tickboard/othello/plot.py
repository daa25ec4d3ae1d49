"""A game's analysis as a picture, and as a chart for the terminal."""

import unicodedata
from collections.abc import Sequence
from itertools import pairwise

from PIL.Image import Image

from tickboard.core.drawing import INK, PAPER, SEAT_COLOURS, Canvas, Point, blend
from tickboard.othello.analysis import MoveReview
from tickboard.othello.bitboard import STONES
from tickboard.othello.formats.record import GameRecord

_WIDTH, _HEIGHT = 960, 560
_LEFT, _RIGHT = 64, 930
_SCORE_TOP, _SCORE_BOTTOM, _LOSS_TOP, _LOSS_BOTTOM = 92, 352, 400, 516
_FAINT, _MUTED = blend(PAPER, INK, 0.12), blend(PAPER, INK, 0.65)
_PLAYER_COLOURS = (INK, SEAT_COLOURS[1])
_LABELLED_MISTAKES, _LEAST_MISTAKE = 5, 2
_LONGEST_NAME = 32


def _ceiling(values: Sequence[float]) -> int:
    """The least of a few round numbers that covers all the values."""
    highest = max(map(abs, values), default=0)
    return next(top for top in (4, 8, 16, 24, 32, 48, 64, 96, 128) if highest <= top)


def text_chart(reviews: Sequence[MoveReview], rows_a_side: int = 4) -> str:
    """Black's expected margin, a column a move."""
    scores = [review.black_score for review in reviews]
    top = _ceiling(scores)
    heights = [round(score / top * rows_a_side) for score in scores]
    lines = []
    for row in range(rows_a_side, -rows_a_side - 1, -1):
        mark = "X" if row > 0 else "O" if row < 0 else "-"
        bars = "".join(mark if height * row >= row * row else " " for height in heights)
        side = "Black" if row == rows_a_side else "White" if row == -rows_a_side else ""
        lines.append(f"{side:5} {abs(row) * top // rows_a_side:3} |{bars}".rstrip())
    numbers = "".join(f"{number:10}" for number in range(10, len(scores) + 1, 10))
    return "\n".join([*lines, f"{'move':11}{numbers}".rstrip()])


def plot_analysis(reviews: Sequence[MoveReview], record: GameRecord | None = None) -> Image:
    """Black's expected margin after each move, above what each move lost."""
    canvas = Canvas(_WIDTH, _HEIGHT, 1, PAPER)
    step = (_RIGHT - _LEFT) / max(1, len(reviews))
    columns = [_LEFT + step * (index + 0.5) for index in range(len(reviews))]
    _draw_heading(canvas, reviews, record)
    solved = [x for x, review in zip(columns, reviews, strict=True) if review.exact]
    if solved:
        corner = solved[0] - step / 2, _SCORE_TOP
        canvas.rectangle(corner, (_RIGHT - corner[0], _SCORE_BOTTOM - _SCORE_TOP), INK + "0c")
        canvas.text((_RIGHT, _SCORE_TOP - 14), "shaded: solved exactly", 13, _MUTED, "rm")
    _draw_scores(canvas, reviews, columns)
    _draw_losses(canvas, reviews, columns, min(step, 24))
    for x, review in zip(columns, reviews, strict=True):
        if review.number == 1 or review.number % 5 == 0:
            canvas.text((x, _LOSS_BOTTOM + 16), str(review.number), 13, _MUTED)
    return canvas.image()


def _draw_heading(canvas: Canvas, reviews: Sequence[MoveReview], record: GameRecord | None) -> None:
    names = (record.black, record.white) if record else (None, None)
    for stone, name, x in zip(STONES, names, (_LEFT, (_LEFT + _RIGHT) / 2), strict=True):
        lost = sum(review.loss for review in reviews if review.player is stone)
        canvas.ellipse(
            (x + 12, 34), 12, (INK, "#ffffff")[stone.value], _PLAYER_COLOURS[stone.value], 2
        )
        canvas.text((x + 34, 26), _drawable(name or "") or str(stone), 19, INK, "lm")
        canvas.text((x + 34, 47), f"{stone} lost {lost:.0f} discs in all", 13, _MUTED, "lm")


def _drawable(name: str) -> str:
    """Pillow's own font has no accents."""
    plain = unicodedata.normalize("NFKD", name[:_LONGEST_NAME]).encode("ascii", "ignore")
    return plain.decode().strip()


def _draw_grid_line(canvas: Canvas, y: float, label: str) -> None:
    canvas.line([(_LEFT, y), (_RIGHT, y)], _FAINT, 1)
    canvas.text((_LEFT - 10, y), label, 13, _MUTED, "rm")


def _draw_scores(canvas: Canvas, reviews: Sequence[MoveReview], columns: list[float]) -> None:
    scores = [review.black_score for review in reviews]
    top, zero = _ceiling(scores), (_SCORE_TOP + _SCORE_BOTTOM) / 2
    scale = (zero - _SCORE_TOP) / top
    canvas.text((_LEFT, _SCORE_TOP - 14), "Black's expected margin, in discs", 14, INK, "lm")
    for value in range(-top, top + 1, top // 2):
        _draw_grid_line(canvas, zero - value * scale, f"{value:+}" if value else "0")
    points = [(x, zero - score * scale) for x, score in zip(columns, scores, strict=True)]
    for start, end in pairwise(points):
        _shade(canvas, start, end, zero)
    canvas.line([(_LEFT, zero), (_RIGHT, zero)], _MUTED, 1)
    if points:
        canvas.line(points, INK, 2)
    for point in points:
        canvas.ellipse(point, 2.5, INK)


def _shade(canvas: Canvas, start: Point, end: Point, zero: float) -> None:
    """Fill between a segment and the axis, in the leader's colour."""
    if (start[1] - zero) * (end[1] - zero) < 0:
        crossing = start[0] + (end[0] - start[0]) * (zero - start[1]) / (end[1] - start[1]), zero
        _shade(canvas, start, crossing, zero)
        _shade(canvas, crossing, end, zero)
        return
    colour = blend(PAPER, _PLAYER_COLOURS[start[1] + end[1] > 2 * zero], 0.35)
    canvas.polygon([start, end, (end[0], zero), (start[0], zero)], colour)


def _draw_losses(
    canvas: Canvas, reviews: Sequence[MoveReview], columns: list[float], width: float
) -> None:
    top = _ceiling([review.loss * 1.25 for review in reviews if review.loss < 100])
    scale = (_LOSS_BOTTOM - _LOSS_TOP) / top
    title = "Discs lost by each move, with the better move above the worst"
    canvas.text((_LEFT, _LOSS_TOP - 14), title, 14, INK, "lm")
    for value in (0, top // 2, top):
        _draw_grid_line(canvas, _LOSS_BOTTOM - value * scale, str(value))
    worst = sorted(reviews, key=lambda review: -review.loss)[:_LABELLED_MISTAKES]
    for x, review in zip(columns, reviews, strict=True):
        height, colour = min(review.loss, top) * scale, _PLAYER_COLOURS[review.player.value]
        if height:
            canvas.rectangle(
                (x - 0.35 * width, _LOSS_BOTTOM - height), (0.7 * width, height), colour
            )
        if review in worst and review.loss >= _LEAST_MISTAKE:
            canvas.text((x, _LOSS_BOTTOM - height - 9), review.best, 12, colour)
