"""`tickboard othello book`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tickboard import InvalidArgument
from tickboard.cli import common
from tickboard.cli.common import report
from tickboard.cli.othello.options import BookFile, Depth, LeftOut, Names, Strict

if TYPE_CHECKING:
    from tickboard.othello import Book, Game

group = common.command_group("Grow an opening book, add games to one, or look a position up.")

BookToChange = Annotated[
    Path, typer.Argument(metavar="BOOK", help="The book's file. It is made if it doesn't exist.")
]
_POSITION_HELP = "Moves from the start, such as f5d6, or 64 squares and the side to move."


def _to_change(path: Path) -> Book:
    from tickboard.othello import Book

    common.check_writable(path)
    return Book.load(path) if os.path.exists(path) else Book()


def _position(text: str) -> Game:
    from tickboard import othello

    def refuse(number: int, error: Exception) -> None:
        raise error

    records = othello.parse_games(text, skipped=refuse) if text.strip() else [othello.GameRecord()]
    if len(records) != 1:
        raise InvalidArgument(f"give one position, not {len(records)}")
    return records[0].end()


@group.command()
def grow(
    book: BookToChange,
    positions: Annotated[int, typer.Option(help="How many more positions to search.")] = 100,
    depth: Depth = None,
    start: Annotated[str, typer.Option(help=f"Where lines begin. {_POSITION_HELP}")] = "",
    threads: common.Threads = 1,
    as_json: common.Json = False,
) -> None:
    """Add the positions that good play leads to, by self-play. Ctrl-C keeps what is done."""
    from tickboard.othello.search import book_growth

    grown, first, done = _to_change(book), _position(start), [0]
    depth = book_growth.DEPTH if depth is None else depth
    with common.progress("Growing", positions) as show:

        def note(count: int) -> None:
            done[0] = count
            show(count)

        try:
            book_growth.grow_book(
                grown, positions, depth=depth, start=first, threads=threads, progress=note
            )
        finally:
            if done[0]:
                grown.save(book)
    report([{"searched": done[0], "positions": len(grown)}], as_json)


@group.command()
def add(
    book: BookToChange,
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Games: WTHOR, PGN or any other format.")
    ],
    plies: Annotated[int | None, typer.Option(help="How many moves of each game to keep.")] = None,
    names: Names = None,
    strict: Strict = False,
    as_json: common.Json = False,
) -> None:
    """Count the first moves of games, and how the games ended."""
    from tickboard import othello
    from tickboard.othello.book import PLIES

    changed, left_out, games = _to_change(book), LeftOut(), 0
    with common.progress("Reading", len(files)) as show:
        for done, file in enumerate(files, 1):
            records = othello.iter_games(file, names=names, skipped=left_out.note)
            if not (added := changed.add_games(records, plies=PLIES if plies is None else plies)):
                raise InvalidArgument("it has no game with moves", file=file)
            games += added
            show(done)
    left_out.finish(strict)  # before saving, so that a second try counts no game twice
    changed.save(book)
    report([{"games": games, "left_out": len(left_out), "positions": len(changed)}], as_json)


@group.command()
def show(
    position: Annotated[str, typer.Argument(metavar="[MOVES]", help=_POSITION_HELP)] = "",
    book: BookFile = None,
    as_json: common.Json = False,
) -> None:
    """List a position's moves, with their results and scores for the side to move."""
    from tickboard.othello import Book

    if os.path.isfile(position):
        raise InvalidArgument("give the moves here, and the book with --book", file=position)
    moves = (Book.shipped() if book is None else Book.load(book)).moves(_position(position))
    if not moves:
        common.warn("the book has no moves for this position", "note")
    columns = ["move", "games", "wins", "draws", "losses", "mean_margin", "score", "depth"]
    report(({name: getattr(move, name) for name in columns} for move in moves), as_json)
