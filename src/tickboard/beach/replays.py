"""`replay-v1` text as a `Replay`."""

from tickboard.beach.formats.level_text import read_level
from tickboard.beach.formats.replay_text import MAX_REPLAY_TEXT_BYTES, sections, tick_actions
from tickboard.beach.game import BeachGame
from tickboard.beach.level import Level
from tickboard.core.checks import check_type
from tickboard.core.compiled import IDLE
from tickboard.core.errors import FilePath, reading
from tickboard.core.files import check_size, split_lines
from tickboard.core.interfaces import save_of
from tickboard.core.replay import Input, Recording, Replay


def parse_replay(text: str, file: FilePath | None = None) -> Replay:
    """Read a replay in the text format `replay-v1`, which has no hashes to check.

    `file` is the name to use in error messages.
    """
    with reading(file):
        check_size(len(check_type("replay text", text, str)), MAX_REPLAY_TEXT_BYTES)
        lines = split_lines(text)
        names, level_start, level_end = sections([line.strip() for line in lines])
        source = "\n".join(lines[level_start:level_end])
        level = Level(source, *read_level(source, file, level_start + 1))
        ticks = [(n, line.strip()) for n, line in enumerate(lines, 1) if n > level_end + 1]
        ticks = [(number, line) for number, line in ticks if line]
        board = level.board()
        actions = [
            (step, seat, number)
            for step, (line_number, line) in enumerate(ticks)
            for seat, action in tick_actions(line, line_number)
            if (number := board._action_number(action)) != IDLE
        ]
    # Any of the six seats may act here, castle or no castle, and no goal stops the board.
    seats = max(1, board.seats_in_play(), *(seat + 1 for _, seat, _ in actions))
    game = BeachGame(level=level, seats=seats, stop_at_goal=False)
    inputs = [Input(step, seat, game.encode_action(number)) for step, seat, number in actions]
    return Replay(Recording(save_of(game), len(ticks), inputs, names=names[:seats]), game)
