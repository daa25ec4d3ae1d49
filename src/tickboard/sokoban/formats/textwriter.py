"""Writing text collections, so that they read back the same."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from tickboard.core.checks import quoted
from tickboard.core.errors import InvalidArgument
from tickboard.core.files import split_lines
from tickboard.sokoban.formats import textlines
from tickboard.sokoban.level import Collection, Level, SavedGame
from tickboard.sokoban.model import boardtext, rle
from tickboard.sokoban.model.tessellation import Tessellation

_MOVES_A_LINE = 70


class _Entry(NamedTuple):
    """The header, a board or a saved game."""

    heading: str
    body: list[str]
    keys: dict[str, str]
    notes: Sequence[str]


def format_text(collection: Collection, hint: Tessellation, run_length: bool) -> str:
    """`hint` is the tiling that a reader will assume, from the file's name."""
    header = {"Collection": collection.title, "Author": collection.author}
    entries = [_Entry("", [], header, collection.notes)]
    for level in collection:
        entries.append(_board(level, hint, run_length))
        entries += [_game(game, level) for game in level.saved_games]
    lines: list[str] = []
    for entry, following in zip(entries, [*entries[1:], None], strict=True):
        lines += _lines(entry, following is not None and not following.heading)
    return "\n".join(lines)


def game_lines(game: SavedGame, level: Level) -> list[str]:
    return _lines(_game(game, level), before_untitled=False)[:-1]


def _lines(entry: _Entry, before_untitled: bool) -> list[str]:
    keys = [f"{key}: {_one_line(value)}" for key, value in entry.keys.items() if value]
    heading = [entry.heading] if entry.heading else []
    paragraphs = heading, entry.body, [*keys, *_notes(entry.notes, before_untitled)]
    return [line for paragraph in paragraphs if paragraph for line in (*paragraph, "")]


def _board(level: Level, hint: Tessellation, run_length: bool) -> _Entry:
    rows = level.rows()
    if not boardtext.stands_out(rows):
        raise InvalidArgument(
            f"{level!r} can't be written, as a board in a text file needs a wall and two rows; "
            "enclose() gives it both"
        )
    if run_length:
        rows = ["|".join(rle.encode(row.replace(" ", "-")) for row in rows)]
    heading, keys = _titled(level.title)
    keys["Author"] = level.author
    if not level.tessellation == hint == Tessellation.SOKOBAN:
        keys["Game"] = level.tessellation.title()
    if plus := level.sokoban_plus:
        keys["boxorder"] = " ".join(map(str, plus.boxorder))
        keys["goalorder"] = " ".join(map(str, plus.goalorder))
    return _Entry(heading, rows, keys, level.notes)


def _game(game: SavedGame, level: Level) -> _Entry:
    moves = "".join(game.moves.split())
    if not textlines.starts_moves(moves, level.tessellation):
        raise InvalidArgument(f"{quoted(moves)} is not a game of {level.tessellation}")
    heading, keys = _titled(game.title)
    return _Entry(heading, list(_wrapped(moves)), {**keys, "Solver": game.solver}, game.notes)


def _wrapped(moves: str) -> Iterator[str]:
    """Lines of moves. None is so short of letters that it could pass for something else."""
    breaks = [0]
    for index in range(_MOVES_A_LINE, len(moves), _MOVES_A_LINE):
        if all(
            map(_has_a_letter, (moves[breaks[-1] : index], moves[index : index + _MOVES_A_LINE]))
        ):
            breaks.append(index)
    return (moves[start:stop] for start, stop in pairwise([*breaks, len(moves)]))


def _has_a_letter(text: str) -> bool:
    return any(map(str.isalpha, text))


def _titled(title: str) -> tuple[str, dict[str, str]]:
    """A title as a line of its own, or else as a key."""
    title = _one_line(title)
    if _is_plain(title) and title.strip("-_= ") and title[0] not in ";'\"":
        return title, {}
    return "", {"Title": title}


def _notes(notes: Sequence[str], before_untitled: bool) -> list[str]:
    lines = [textlines.trimmed(line).rstrip() for note in notes for line in split_lines(note)]
    lines = [line for line in lines if not _is_marker(line)]
    gap = any(not first and not second for first, second in pairwise(lines))
    if lines and (before_untitled or gap or not all(map(_is_plain, lines))):
        return ["Comment:", *lines, "Comment-End:"]
    return lines


def _is_plain(line: str) -> bool:
    return not (
        textlines.kind_of(line) is not textlines.Kind.TEXT
        or textlines.starts_moves(line, Tessellation.OCTOBAN)  # which has every letter
        or textlines.key_of(line)
        or textlines.CODE_FENCE.fullmatch(line)
        or textlines.name_in(line)
        or textlines.credit_in(line)
        or textlines.solution_in(line, Tessellation.OCTOBAN)
        or line.lstrip().startswith(("::", ">"))
        or _is_marker(line)
    )


def _is_marker(line: str) -> bool:
    return bool(textlines.COMMENT_START.fullmatch(line) or textlines.COMMENT_END.fullmatch(line))


def _one_line(text: str) -> str:
    return " ".join(split_lines(text)).strip()
