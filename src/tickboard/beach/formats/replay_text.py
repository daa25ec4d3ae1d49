"""Reading `replay-v1` text: a level, then a line of six seats' actions for each tick."""

import re

from tickboard.beach.kinds import MAX_SEATS, Direction
from tickboard.beach.values import PlayerAction
from tickboard.core.checks import quoted
from tickboard.core.errors import FormatError
from tickboard.core.files import MIB

FIRST_LINE = "replay-v1"
MAX_REPLAY_TEXT_BYTES = 64 * MIB

_TICK_LINE = re.compile(r"[0-9a-fA-F]{36}")
_PLACE, _REMOVE = 1, 2


def sections(lines: list[str]) -> tuple[list[str], int, int]:
    """The names, and where the level's lines start and end."""
    filled = (index for index, line in enumerate(lines) if line)
    first, second = next(filled, 0), next(filled, 0)
    if lines[first] != FIRST_LINE:
        if lines[first].startswith("replay-v"):
            raise FormatError(f"it is {quoted(lines[first])} text, but only {FIRST_LINE} is known")
        raise FormatError(f"it is not a Tickboard save or replay, or {FIRST_LINE} text")
    if "inputs:" not in lines:
        raise FormatError("there is no `inputs:` line; is it truncated?")
    if not lines[second].startswith("names:"):
        return [], first + 1, lines.index("inputs:")
    names = [name.strip() for name in lines[second].removeprefix("names:").split("|")]
    return names, second + 1, lines.index("inputs:")


def tick_actions(line: str, line_number: int) -> list[tuple[int, PlayerAction]]:
    if line == ".":
        return []
    if not _TICK_LINE.fullmatch(line):
        raise FormatError(f"a tick is `.` or 36 hex digits, not {quoted(line)}", line=line_number)
    data, actions = bytes.fromhex(line), []
    for seat in range(MAX_SEATS):
        x, y, op = data[3 * seat : 3 * seat + 3]
        if op % 4 == _PLACE:
            actions.append((seat, PlayerAction.place(x, y, Direction(op // 4 % 4))))
        elif op % 4 == _REMOVE:
            actions.append((seat, PlayerAction.remove(x, y)))
    return actions
