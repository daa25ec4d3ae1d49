"""A world as JSON and as a picture."""

import enum
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tickboard.compiler.types.kinds import Bounded, Kind, Plain, Struct, Tupled
from tickboard.compiler.types.scalars import Scalar
from tickboard.compiler.types.vectors import Color, Color32
from tickboard.world.grids import chunks
from tickboard.world.grids.grid import Grid
from tickboard.world.roles import ON_ENTITIES, GridKind, Role
from tickboard.world.store.records import LiveRecord
from tickboard.world.store.state import ALIVE, ONLY, State

if TYPE_CHECKING:
    from PIL.Image import Image

LONGEST_SIDE = 2048
"""A picture shows at most so many cells each way; in 3-D, an eighth of that."""

_LEAST_PIXELS = 512
_RAMP = ("#1d2733", "#3b3f8f", "#b0407a", "#f08a3c", "#fdf3c4")


def as_json(state: State) -> dict[str, Any]:
    singletons = {
        table.kind.name: _json(table.kind, LiveRecord(table, ONLY, table.kind))
        for table in state.shared
        if table.kind.role == Role.SINGLETON
    }
    entities: dict[int, dict[str, Any]] = {id: {"id": id} for id in state.alive.ids().tolist()}
    for table in state.shared:
        if table.kind.role in ON_ENTITIES and table.kind is not ALIVE:
            for entity in table.ids().tolist():
                record = LiveRecord(table, entity, table.kind)
                entities[entity][table.kind.name] = _json(table.kind, record)
    return {"ticks": state.ticks, "singletons": singletons, "entities": list(entities.values())}


def _json(kind: Kind, value: Any) -> Any:
    if isinstance(kind, GridKind):
        return {
            "type": kind.name,
            "size": list(value.size),
            "chunks": value.chunk_count,
            "hash": f"{chunks.hash_of(value._settled(), kind):016x}",
        }
    if isinstance(kind, Scalar):
        if isinstance(value, enum.Enum):
            return value.name
        return value if math.isfinite(value) else str(value)
    if isinstance(kind, Bounded):
        return [_json(kind.item, item) for item in value]
    if isinstance(kind, Tupled):
        return [_json(inner, part) for (_, inner), part in zip(kind.plain, value, strict=True)]
    assert isinstance(kind, Struct)
    parts = {field.name: _json(field.kind, getattr(value, field.name)) for field in kind.fields}
    if kind.is_handle:
        return parts.popitem()[1] if value else None
    return list(parts.values()) if kind.is_vector else parts


def grids_of(state: State) -> Iterator[Grid[Any]]:
    """Local grids first, since views draw into those; then singletons', then entities'."""
    order: list[str] = [Role.LOCAL, Role.SINGLETON, Role.SCENE, Role.COMPONENT]
    for table in sorted(state.with_grids, key=lambda table: order.index(table.kind.role)):
        for entity in table.ids().tolist():
            for field in table.kind.opaque:
                yield getattr(LiveRecord(table, entity, table.kind), field.name)


def picture_of(grid: Grid[Any] | None) -> "Image":
    """A grid in general colours, with y up. A 3-D grid is seen along z, from its lowest."""
    if grid is None:
        return image_of(_ramp(np.zeros((1, 1))))
    origin, size = grid.bounds()
    longest = LONGEST_SIDE if grid.dimensions == 2 else LONGEST_SIDE // 8
    if grid.chunk_count and max(size) > longest:
        first = next(iter(grid.chunk_hashes()))
        origin = [
            f if side > longest else o for f, o, side in zip(first, origin, size, strict=True)
        ]
    sides = [
        max(1, min(side, longest, 2**31 - first)) for side, first in zip(size, origin, strict=True)
    ]
    cells = grid.to_numpy(origin, sides)
    if grid.dimensions == 3:
        filled = cells.view(np.uint8).reshape(*sides[::-1], -1).any(axis=-1)
        cells = cells[(filled.argmax(axis=0), *np.indices(sides[1::-1]))]
    return image_of(_colours(cells, grid._type.cell))


def _colours(cells: NDArray[Any], kind: Plain) -> NDArray[np.uint8]:
    from PIL import ImageColor

    from tickboard.core.drawing import INK, SEAT_COLOURS

    if isinstance(kind, Struct) and kind.python in (Color, Color32):
        levels = np.nan_to_num(cells[..., :3] * (255.0 if kind.python is Color else 1.0))
        return np.asarray(np.clip(levels.round(), 0, 255), np.uint8)
    if isinstance(kind, Struct) and not kind.is_handle:
        field, inner = kind.plain[0]
        return _colours(cells[:, :, 0] if kind.is_vector else cells[field.name], inner)
    if isinstance(kind, Struct) or kind.members:
        palette = np.array([ImageColor.getrgb(c) for c in (INK, *SEAT_COLOURS)], np.uint8)
        return palette[
            np.where(cells == 0, 0, (cells.astype(np.int64) - 1) % len(SEAT_COLOURS) + 1)
        ]
    numbers = np.nan_to_num(cells.astype(np.float64), posinf=0, neginf=0)
    low, high = min(0.0, numbers.min()), numbers.max()
    return _ramp((numbers - low) / (high - low or 1))


def _ramp(shares: NDArray[Any]) -> NDArray[np.uint8]:
    """Colours from dark to bright, for numbers from 0 to 1."""
    from PIL import ImageColor

    stops = np.array([ImageColor.getrgb(colour) for colour in _RAMP])
    places = np.linspace(0, 1, len(stops))
    return np.stack([np.interp(shares, places, part) for part in stops.T], -1).astype(np.uint8)


def image_of(colours: NDArray[Any]) -> "Image":
    """Colours from 0 to 255, indexed [y, x, channel] with y up, as an image of a visible size."""
    from PIL import Image

    image = Image.fromarray(np.clip(colours[::-1], 0, 255).astype(np.uint8))
    scale = max(1, -(-_LEAST_PIXELS // max(image.size)))
    return image.resize((image.width * scale, image.height * scale), Image.Resampling.NEAREST)
