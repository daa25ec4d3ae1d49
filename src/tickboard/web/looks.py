"""Showing a game that has no page of its own."""

import base64
import io

import msgspec

from tickboard.core.interfaces import Simulation, has_picture


def picture_of(game: Simulation, seat: int | None) -> str | None:
    """A PNG file, as base64."""
    if not has_picture(game):
        return None
    game.picture(seat).save(file := io.BytesIO(), "PNG", compress_level=1)
    return base64.b64encode(file.getvalue()).decode()


def show_anything(game: Simulation, seat: int | None) -> dict[str, object]:
    if picture := picture_of(game, seat):
        return {"picture": picture}
    return {"view": msgspec.Raw(msgspec.json.encode(game.view(seat)))}
