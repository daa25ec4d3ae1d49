"""`Query`: the parameter through which a rule sees other entities."""

from collections.abc import Iterator, Sequence
from typing import Any, Generic, TypeVarTuple, cast

from tickboard.world.handles import Entity

Parts = TypeVarTuple("Parts")


class Query(Generic[*Parts]):
    """`Query[Body, Mut[Health]]` is every entity that has those components, oldest first.

    What it only reads, it reads as the system found it. What is `Mut` in it is live. The code here
    runs in debug mode; compiled rules do the same.
    """

    def __init__(self, rows: dict[Entity, Any], places: Sequence[Sequence[float]] | None) -> None:
        self._rows, self._places = rows, places

    def __iter__(self) -> Iterator[tuple[Entity, *Parts]]:
        rows: Any = ((entity, *parts) for entity, parts in self._rows.items())
        return cast("Iterator[tuple[Entity, *Parts]]", rows)

    def __len__(self) -> int:
        return len(self._rows)

    def __contains__(self, entity: Entity | None) -> bool:
        return entity in self._rows

    def __getitem__(self, entity: Entity) -> Any:
        """An entity's component, or a tuple of them if the query has several."""
        parts = self._rows[entity]
        return parts[0] if len(parts) == 1 else parts

    def get(self, entity: Entity | None) -> Any:
        """As `query[entity]`, or None if the entity is not in the query."""
        return self[entity] if entity and entity in self._rows else None

    def near(self, point: Sequence[float], radius: float) -> list[tuple[Entity, *Parts]]:
        """The entities whose `Place` is within `radius` of a point, oldest first."""
        if self._places is None:
            raise TypeError("no component of this query has a field that is marked as its Place")

        def is_near(place: Sequence[float]) -> bool:
            total = 0.0
            for ours, theirs in zip(point, place, strict=True):
                total += (gap := float(theirs) - float(ours)) * gap
            return radius >= 0 and total <= float(radius) * float(radius)

        return [row for row, place in zip(self, self._places, strict=True) if is_near(place)]
