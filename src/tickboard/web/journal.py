"""A replay's log, for games that tell what each action caused."""

from collections.abc import Callable
from typing import Any

from tickboard.core.replay import Replay
from tickboard.web.table import State

ACTIONS_LOGGED = 120


class Journal:
    def __init__(self, replay: Replay, log_of: Callable[[Any, int | None], State]) -> None:
        self._replay, self._log_of = replay, log_of
        self._entries: dict[tuple[int, int | None], State] = {}

    def entries(self, step: int, viewer: int | None) -> dict[int, State]:
        """Of the latest actions, by the step at which each was taken."""
        steps = range(max(0, step - ACTIONS_LOGGED), step)
        if missing := [each for each in steps if (each, viewer) not in self._entries]:
            games = self._replay.states(first=missing[0], last=missing[-1] + 1)
            next(games)
            for taken, game in enumerate(games, missing[0]):
                self._entries[taken, viewer] = self._log_of(game, viewer)
        return {each: self._entries[each, viewer] for each in steps}

    def up_to(self, step: int, viewer: int | None) -> State:
        return {k: v for entry in self.entries(step, viewer).values() for k, v in entry.items()}
