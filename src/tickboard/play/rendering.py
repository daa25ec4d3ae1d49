"""Pictures of a state, and animations of a replay, as the bytes of a file."""

import io
from collections.abc import Callable

from PIL import Image

from tickboard.core.files import image_bytes
from tickboard.core.interfaces import Simulation
from tickboard.core.replay import Replay

MAX_FRAMES = 200
_MOST_PIXELS = 80_000_000
_PALETTE_SAMPLES = 8
_FRAMES_A_SECOND = 10
_TURN_MS = 400
_LAST_FRAME_MS = 2000


def still(game: Simulation, seat: int | None, image_format: str) -> bytes:
    return image_bytes(game.picture(seat), image_format)


def animation(
    replay: Replay, seat: int | None, first: int, last: int, show: Callable[[float], None]
) -> bytes:
    """A GIF of steps `first` to `last`: at the game's own pace, or faster if it is long.

    `show` is told the share that is done.
    """
    opening = replay.play(first)
    rate, (width, height) = opening.info.tick_rate, opening.picture(seat).size
    natural = max(1, (rate or 0) // _FRAMES_A_SECOND)
    most_frames = max(1, min(MAX_FRAMES, _MOST_PIXELS // (width * height)))
    every = max(natural, -(-(last - first) // most_frames))
    pictures = []
    for game in replay.states(every, first, last):
        pictures.append(game.picture(seat).convert("RGB"))
        show(len(pictures) * every / (last - first + every))
    # One palette for all, so that what stands still is stored only once.
    palette = _palette(pictures[:: -(-len(pictures) // _PALETTE_SAMPLES)] + pictures[-1:])
    frames = [picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures]
    pause = _TURN_MS if rate is None else 1000 * natural // rate
    frames[0].save(
        out := io.BytesIO(),
        "GIF",
        save_all=True,
        append_images=frames[1:],
        duration=[pause] * (len(frames) - 1) + [_LAST_FRAME_MS] if frames[1:] else pause,
        loop=0,
    )
    return out.getvalue()


def _palette(pictures: list[Image.Image]) -> Image.Image:
    width, height = pictures[0].size
    sheet = Image.new("RGB", (width, height * len(pictures)))
    for index, picture in enumerate(pictures):
        sheet.paste(picture, (0, height * index))
    return sheet.quantize(255, Image.Quantize.FASTOCTREE)  # the last colour marks "unchanged"
