"""Smooth shapes and one palette, for every game's picture."""

from collections.abc import Iterable
from functools import cache
from typing import TypeAlias

from PIL import Image, ImageColor, ImageDraw, ImageFont

Point: TypeAlias = tuple[float, float]
Colour: TypeAlias = str
"""`#rrggbb`, or `#rrggbbaa` to let what lies beneath show."""

INK = "#1d2733"
PAPER = "#f7f3ea"
SEAT_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e6b800", "#56b4e9")
"""After Okabe and Ito's set, which stays distinct under colour blindness."""

_SMOOTHING = 3
_MOST_SMOOTHED_PIXELS = 2_000_000


class Canvas:
    """A drawing in the caller's own units, each `scale` pixels long, with y pointing down."""

    def __init__(self, width: float, height: float, scale: float, background: Colour) -> None:
        size = max(1, round(width * scale)), max(1, round(height * scale))
        self._smoothing = _SMOOTHING if size[0] * size[1] <= _MOST_SMOOTHED_PIXELS else 1
        self._scale = scale * self._smoothing
        self._image = Image.new(
            "RGB", (size[0] * self._smoothing, size[1] * self._smoothing), background
        )
        self._draw = ImageDraw.Draw(self._image, "RGBA")

    def image(self) -> Image.Image:
        return self._image.reduce(self._smoothing)

    def rectangle(
        self,
        corner: Point,
        size: Point,
        fill: Colour | None,
        outline: Colour | None = None,
        width: float = 0,
        radius: float = 0,
    ) -> None:
        box = self._pixels([corner, (corner[0] + size[0], corner[1] + size[1])])
        self._draw.rounded_rectangle(box, radius * self._scale, fill, outline, self._width(width))

    def ellipse(
        self,
        centre: Point,
        radii: Point | float,
        fill: Colour | None,
        outline: Colour | None = None,
        width: float = 0,
    ) -> None:
        (x, y), (across, down) = centre, radii if isinstance(radii, tuple) else (radii, radii)
        box = self._pixels([(x - across, y - down), (x + across, y + down)])
        self._draw.ellipse(box, fill, outline, self._width(width))

    def polygon(
        self,
        points: Iterable[Point],
        fill: Colour | None,
        outline: Colour | None = None,
        width: float = 0,
    ) -> None:
        corners = list(points)
        if fill:
            self._draw.polygon(self._pixels(corners), fill)
        if outline:
            self.line(corners + corners[:2], outline, width)

    def line(self, points: Iterable[Point], colour: Colour, width: float) -> None:
        self._draw.line(self._pixels(points), colour, self._width(width), joint="curve")

    def text(self, at: Point, text: str, size: float, colour: Colour, anchor: str = "mm") -> None:
        """One line of text. `anchor` is Pillow's: "mm" centres it, "lm" starts it at `at`."""
        font = _font(self._width(size))
        self._draw.text(self._pixels([at])[0], " ".join(text.split()), colour, font, anchor)

    def text_width(self, text: str, size: float) -> float:
        return _font(self._width(size)).getlength(" ".join(text.split())) / self._scale

    def _pixels(self, points: Iterable[Point]) -> list[Point]:
        return [(x * self._scale, y * self._scale) for x, y in points]

    def _width(self, width: float) -> int:
        return max(1, round(width * self._scale))


def blend(first: Colour, second: Colour, share: float) -> Colour:
    """`first`, moved that share of the way to `second`."""
    pairs = zip(ImageColor.getrgb(first)[:3], ImageColor.getrgb(second)[:3], strict=True)
    return "#" + "".join(f"{round(a + (b - a) * share):02x}" for a, b in pairs)


@cache
def _font(pixels: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(pixels)
