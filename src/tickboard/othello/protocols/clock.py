"""Sharing a side's time among its moves."""

import math
import re
from dataclasses import dataclass

from tickboard.othello.bitboard import Stone
from tickboard.othello.formats.record import GameRecord
from tickboard.othello.rules import PASS

_SHARE_OF_CLOCK = 0.9
_LEAST_SECONDS = 0.001
_DURATION = re.compile(r"\s*+((?:\d{1,9}:){0,2}\d{1,9}(?:\.\d*)?)", re.ASCII)


@dataclass
class Clock:
    """Main time, then periods of so many seconds for so many moves."""

    seconds: float = math.inf
    moves: int = 0
    """The moves due in the time left; 0 during main time."""
    period_seconds: float = 0
    period_moves: int = 0

    def allowance(self, empties: int) -> float:
        if self.moves:
            share = self.seconds / self.moves
        else:
            # The last eight moves of a side are solved in no time.
            share = self.seconds / max(2, empties / 2 - 7)
            share += self.period_seconds / self.period_moves if self.period_moves else 0
        return max(_LEAST_SECONDS, _SHARE_OF_CLOCK * share)

    def spend(self, seconds: float) -> None:
        """Keep time ourselves, for boards that never send `time_left`."""
        self.seconds -= seconds
        if self.moves > 1:
            self.moves -= 1
        elif self.moves or (self.period_moves and self.seconds <= 0):
            self.seconds, self.moves = self.period_seconds, self.period_moves


def clock_of(record: GameRecord, stone: Stone) -> Clock:
    """What is left of a GGF game's "main/increment/extension", by the times of a side's moves."""
    setting = record.tags.get("TB" if stone is Stone.BLACK else "TW") or record.tags.get("TI", "")
    main, increment, extension = map(_seconds, [*setting.split("/"), "", ""][:3])
    if not (main or increment):
        return Clock()
    mine = record.actions[stone is not record.start.current_turn :: 2]
    times = [record.notes.get(action, "").partition("/")[2] for action in mine if action != PASS]
    left = main + increment * len(times) - sum(map(_seconds, times))
    if left <= 0:  # running into the extension costs the game, so it is only a last resort
        left += extension
    return Clock(left, 0, min(increment, left / 2) if main else increment, 1)


def _seconds(text: str) -> float:
    """From "90", "1:30" or "0:01:30"; 0 for anything else."""
    found = _DURATION.match(text)
    parts = found[1].split(":")[::-1] if found else []
    return sum(float(part) * 60.0**place for place, part in enumerate(parts))
