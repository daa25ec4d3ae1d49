"""Reports as charts: every card's win rates beside its deck's, and a matrix of decks."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from PIL.Image import Image

from tickboard.core.drawing import INK, PAPER, SEAT_COLOURS, Canvas, Colour, blend
from tickboard.play.statistics import WinRate

_PANEL, _NAMES, _PLOT = 560, 190, 330
_TOP, _ROW, _FOOT = 150, 26, 76
_CELL, _CELL_HEIGHT = 76, 44
_FAINT, _GREY = blend(INK, PAPER, 0.88), blend(INK, PAPER, 0.35)


class Rates(NamedTuple):
    """A deck's own rate, and each card's name with its rates when drawn and when played."""

    title: str
    overall: WinRate
    cards: Sequence[tuple[str, WinRate, WinRate]]


def _cut(canvas: Canvas, text: str, size: float, room: float) -> str:
    while canvas.text_width(text, size) > room:
        text = f"{text[:-4]}..."
    return text


class _Panel:
    def __init__(self, canvas: Canvas, seat: int, deck: Rates, rows: int) -> None:
        self.canvas, self.deck, self.colour = canvas, deck, SEAT_COLOURS[seat]
        self.left, self.bottom = 24 + seat * _PANEL, _TOP + rows * _ROW
        rates = [deck.overall, *(r for card in deck.cards for r in card[1:] if r.games)]
        self.low = math.floor(min(rate.low for rate in rates) * 20) * 5
        self.high = math.ceil(max(rate.high for rate in rates) * 20) * 5

    def x(self, share: float) -> float:
        return self.left + _NAMES + (100 * share - self.low) / (self.high - self.low) * _PLOT

    def label(self, x: float, y: float, text: str, size: float, room: float, anchor: str) -> None:
        self.canvas.text((x, y), _cut(self.canvas, text, size, room), size, INK, anchor)

    def draw(self) -> None:
        canvas, deck = self.canvas, self.deck
        canvas.rectangle((self.left, _TOP - 54), (6, 38), self.colour, radius=3)
        self.label(self.left + 16, _TOP - 45, deck.title, 17, 500, "lm")
        canvas.text((self.left + 16, _TOP - 24), f"wins {deck.overall}", 13, _GREY, "lm")
        low, high = self.x(deck.overall.low), self.x(deck.overall.high)
        band = blend(self.colour, PAPER, 0.78)
        canvas.rectangle((low, _TOP), (high - low, self.bottom - _TOP), band)
        span = self.high - self.low
        for percent in range(self.low, self.high + 1, 5 if span <= 40 else 10):
            x = self.x(percent / 100)
            canvas.line([(x, _TOP), (x, self.bottom)], _FAINT, 1)
            canvas.text((x, self.bottom + 12), f"{percent}%", 11, _GREY)
        for row, (name, drawn, played) in enumerate(deck.cards):
            y = _TOP + (row + 0.5) * _ROW
            self.label(self.left + _NAMES - 12, y, name, 13, _NAMES - 16, "rm")
            self.mark(y - 4.5, drawn, self.colour)
            self.mark(y + 4.5, played, PAPER)

    def mark(self, y: float, found: WinRate, fill: Colour) -> None:
        if found.rate is not None:
            self.canvas.line([(self.x(found.low), y), (self.x(found.high), y)], self.colour, 1.4)
            self.canvas.ellipse((self.x(found.rate), y), 4, fill, self.colour, 1.4)


def draw_chart(caption: str, decks: Sequence[Rates]) -> Image:
    rows = max(len(deck.cards) for deck in decks)
    height = _TOP + rows * _ROW + _FOOT
    canvas = Canvas(2 * _PANEL + 40, height, 1, PAPER)
    canvas.text((24, 32), "Win rates by card", 23, INK, "lm")
    canvas.text((24, 60), caption, 14, _GREY, "lm")
    for seat, deck in enumerate(decks):
        _Panel(canvas, seat, deck, rows).draw()
    for x, fill, text in (30, _GREY, "when drawn"), (150, PAPER, "when played"):
        canvas.ellipse((x, height - 24), 4, fill, _GREY, 1.4)
        canvas.text((x + 12, height - 24), text, 13, _GREY, "lm")
    note = "Lines are 95% intervals. The band is the deck's own."
    canvas.text((280, height - 24), note, 13, _GREY, "lm")
    return canvas.image()


def _cell(canvas: Canvas, left: float, top: float, found: WinRate | None) -> None:
    rate = 0.5 if found is None or found.rate is None else found.rate
    strength = min(1, abs(rate - 0.5) * 2.5)
    fill = blend(PAPER, SEAT_COLOURS[rate < 0.5], strength) if found else _FAINT
    canvas.rectangle((left + 1, top + 1), (_CELL - 2, _CELL_HEIGHT - 2), fill, radius=4)
    if found:
        ink, x = PAPER if strength > 0.65 else INK, left + _CELL / 2
        canvas.text((x, top + 16), f"{rate:.0%}", 15, ink)
        canvas.text((x, top + 33), f"{100 * found.low:.0f} to {100 * found.high:.0f}", 10, ink)


def draw_matrix(
    caption: str, decks: Sequence[str], rows: Sequence[Sequence[WinRate | None]]
) -> Image:
    """Each row has a deck's rate against each deck, and then against all."""
    left, top, gap = _NAMES - 30, 116, 12
    width, bottom = left + (len(decks) + 1) * _CELL + gap + 24, top + len(decks) * _CELL_HEIGHT
    canvas = Canvas(max(width, _PANEL), bottom + 48, 1, PAPER)
    canvas.text((24, 32), "Win rates of decks", 23, INK, "lm")
    canvas.text((24, 60), _cut(canvas, caption, 14, max(width, _PANEL) - 48), 14, _GREY, "lm")
    lefts = [left + n * _CELL + gap * (n == len(decks)) for n in range(len(decks) + 1)]
    for x, name in zip(lefts, [*decks, "overall"], strict=True):
        canvas.text((x + _CELL / 2, top - 14), _cut(canvas, name, 12, _CELL - 6), 12, INK)
    for number, (name, row) in enumerate(zip(decks, rows, strict=True)):
        y = top + number * _CELL_HEIGHT
        canvas.text(
            (left - 10, y + _CELL_HEIGHT / 2), _cut(canvas, name, 13, left - 24), 13, INK, "rm"
        )
        for x, found in zip(lefts, row, strict=True):
            _cell(canvas, x, y, found)
    note = "How often the row's deck beats the column's, with the 95% interval."
    canvas.text((24, bottom + 24), note, 13, _GREY, "lm")
    return canvas.image()
