"""Pictures of a state, and animations of a replay, as the bytes of a file."""

import io

from PIL import Image

from tickboard.core.interfaces import Simulation
from tickboard.core.replay import Replay

MAX_FRAMES = 300
_FRAMES_A_SECOND = 10
_TURN_MS = 400
_LAST_FRAME_MS = 2000


def still(game: Simulation, seat: int | None, image_format: str) -> bytes:
    game.picture(seat).save(out := io.BytesIO(), image_format)
    return out.getvalue()


def animation(replay: Replay, seat: int | None, first: int, last: int) -> bytes:
    """A GIF of steps `first` to `last`: at the game's own pace, or faster if it is long."""
    rate = replay.play(0).info.tick_rate
    natural = max(1, (rate or 0) // _FRAMES_A_SECOND)
    every = max(natural, -(-(last - first) // MAX_FRAMES))
    frames = [
        game.picture(seat).convert("RGB").quantize(method=Image.Quantize.FASTOCTREE)
        for game in replay.states(every, first, last)
    ]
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
