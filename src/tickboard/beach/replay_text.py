"""Reading `replay-v1` text: a level, then a line of six seats' actions for each tick."""

import re

from tickboard.beach.game import BeachGame
from tickboard.beach.kinds import MAX_SEATS, Direction
from tickboard.beach.level import Level
from tickboard.beach.level_text import read_level
from tickboard.beach.values import PlayerAction
from tickboard.core.checks import check_type, quoted
from tickboard.core.compiled import IDLE
from tickboard.core.errors import FilePath, FormatError, reading
from tickboard.core.files import MIB, check_size, split_lines
from tickboard.core.interfaces import save_of
from tickboard.core.replay import Input, Recording, Replay

FIRST_LINE = "replay-v1"
MAX_REPLAY_TEXT_BYTES = 64 * MIB

_TICK_LINE = re.compile(r"[0-9a-fA-F]{36}")
_PLACE, _REMOVE = 1, 2


def parse_replay(text: str, file: FilePath | None = None) -> Replay:
    """A replay from `replay-v1` text, which has no hashes to check. Messages name `file`."""
    with reading(file):
        check_size(len(check_type("replay text", text, str)), MAX_REPLAY_TEXT_BYTES)
        lines = split_lines(text)
        names, level_start, level_end = _sections([line.strip() for line in lines])
        source = "\n".join(lines[level_start:level_end])
        level = Level(source, *read_level(source, file, level_start + 1))
        ticks = [(n, line.strip()) for n, line in enumerate(lines, 1) if n > level_end + 1]
        ticks = [(number, line) for number, line in ticks if line]
        board = level.board()
        actions = [
            (step, seat, number)
            for step, (line_number, line) in enumerate(ticks)
            for seat, action in _tick_actions(line, line_number)
            if (number := board._action_number(action)) != IDLE
        ]
    # Any of the six seats may act here, castle or no castle, and no goal stops the board.
    seats = max(1, board.seats_in_play(), *(seat + 1 for _, seat, _ in actions))
    game = BeachGame(level=level, seats=seats, stop_at_goal=False)
    inputs = [Input(step, seat, game.encode_action(number)) for step, seat, number in actions]
    return Replay(Recording(save_of(game), len(ticks), inputs, names=names[:seats]), game)


def _sections(lines: list[str]) -> tuple[list[str], int, int]:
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


def _tick_actions(line: str, line_number: int) -> list[tuple[int, PlayerAction]]:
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
