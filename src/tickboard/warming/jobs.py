"""What there is to compile, in pieces that can go side by side, and the longest first."""

from typing import NamedTuple

_EXERCISES = "tickboard.warming.exercises"


class Job(NamedTuple):
    part: str
    title: str
    call: tuple[str, ...]
    """`module:function`, and its arguments."""
    after: "Job | None" = None
    """A job that has kernels in common with this one, which would otherwise be compiled twice."""


def _job(part: str, what: str, exercise: str, *arguments: str, after: Job | None = None) -> Job:
    return Job(part, f"{part}: {what}", (f"{_EXERCISES}:{exercise}", *arguments), after)


def _jobs_of(game: str, rules: Job) -> list[Job]:
    tools = _job(game, "tools", game, after=rules)
    uses = ["batches", "table"] if game == "beach" else ["batches", "search", "table"]
    return [tools, *(_job(game, use, use, game, after=tools) for use in uses)]


_RULES = {
    game: _job(game, "rules", "play", game) for game in ("cards", "beach", "sokoban", "othello")
}
_WORLDS = _job("world", "rules", "play", "sand", "life", "heat")

DEMO = [*_RULES.values(), _WORLDS]
EVERYTHING = [
    *DEMO,
    *(job for game, rules in _RULES.items() for job in _jobs_of(game, rules)),
    _job("world", "table", "table", "sand", after=_WORLDS),
    _job("lab", "batches of your own games", "batches", "own"),
    _job("lab", "search of your own games", "search", "own"),
    _job("lab", "equilibria", "equilibria"),
]
PARTS = list(dict.fromkeys(job.part for job in EVERYTHING))
