"""The campaign: thirty puzzles that `tickboard beach generate --campaign` made and proved."""

from functools import cache
from importlib.resources import files

from tickboard.beach.level import Level


@cache
def campaign() -> tuple[Level, ...]:
    """The puzzles, from the easiest."""
    folder = files("tickboard.beach") / "levels"
    ordered = sorted(folder.iterdir(), key=lambda file: file.name)
    return tuple(Level.parse(file.read_text(encoding="utf-8")) for file in ordered)
