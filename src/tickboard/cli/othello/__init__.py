"""`tickboard othello`."""

from __future__ import annotations

import math
import os
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tickboard import InvalidArgument
from tickboard.cli import common
from tickboard.cli.common import report
from tickboard.cli.othello import book_commands
from tickboard.cli.othello.options import (
    BookFile,
    Depth,
    LeftOut,
    Names,
    NoBook,
    Strict,
    WeightsFile,
)
from tickboard.core.checks import check_int, check_seconds, check_seed
from tickboard.core.files import image_bytes, write_file

if TYPE_CHECKING:
    from tickboard.othello import Engine, Game, GameRecord

group = common.command_group("Solve, convert and analyse Othello, or serve its engine.")
group.add_typer(book_commands.group, name="book")

GamesFile = Annotated[
    Path,
    typer.Argument(metavar="FILE", help="Moves, positions, WTHOR, GGF, PGN, SGF, CSV or JSON."),
]

_SECONDS_A_MOVE = 1.0
_LIKE_MOVES = re.compile(r"(?!.*(/|\.[a-z]{3}$))[\d\s.]*[a-h]\d", re.IGNORECASE)
"""It starts with a square, and has neither a folder nor a file's ending."""


@group.command()
def perft(
    depth: Annotated[int, typer.Argument(metavar="DEPTH")], as_json: common.Json = False
) -> None:
    """Count the leaves of the move tree from the start."""
    from tickboard import othello

    othello.perft(1)  # load the kernel before the clock starts
    began = time.perf_counter()
    nodes = othello.perft(depth)
    report([{"depth": depth, "nodes": nodes, "seconds": time.perf_counter() - began}], as_json)


@group.command()
def solve(
    file: GamesFile,
    level: Annotated[int | None, typer.Option(help="Only this position, from 1.")] = None,
    time_limit: common.OptionalTimeLimit = None,
    node_limit: Annotated[int | None, typer.Option(help="The positions allowed for each.")] = None,
    table_mb: Annotated[int, typer.Option(help="The table's size in MiB.")] = 128,
    threads: common.Threads = 1,
    weights: WeightsFile = None,
    strict: Strict = False,
    as_json: common.Json = False,
) -> None:
    """Find each position's exact score and a best move.

    The score is for the side to move.
    """
    from tickboard import othello

    left_out = LeftOut()
    if level is None:
        records = othello.read_games(file, skipped=left_out.note)
    else:
        records = [othello.read_game(file, level)]
    engine = othello.Engine(table_mb, threads=threads, weights=weights, book=False)

    def rows() -> Iterator[dict[str, Any]]:
        with common.progress("Solving", len(records)) as show:
            for done, record in enumerate(records, 1):
                game = record.end()
                result = engine.solve(game, time_limit=time_limit, node_limit=node_limit)
                show(done)
                yield {
                    "number": record.number,
                    "empties": len(game.empty_squares()),
                    "score": result.score,
                    "best": result.move,
                    "exact": result.exact,
                    "nodes": result.nodes,
                    "seconds": result.seconds,
                }

    report(rows(), as_json)
    left_out.finish(strict)


@group.command()
def games(
    file: GamesFile, names: Names = None, strict: Strict = False, as_json: common.Json = False
) -> None:
    """List the games in a file. One that can't be read is reported, and the rest go on."""
    from tickboard import othello

    columns = ["number", "black", "white", "black_discs", "white_discs", "finished", "moves"]
    left_out = LeftOut()
    records = othello.iter_games(file, names=names, skipped=left_out.note)
    report(map(_game_row, records), as_json, columns)
    left_out.finish(strict)


def _game_row(record: GameRecord) -> dict[str, Any]:
    from tickboard.othello import Game, Stone, format_position

    board = record.end().board()
    return {
        "number": record.number,
        "moves": record.moves,
        "black": record.black,
        "white": record.white,
        "finished": record.finished,
        "black_discs": len(board.bits_for(Stone.BLACK)),
        "white_discs": len(board.bits_for(Stone.WHITE)),
        "margin": record.margin,
        "event": record.event,
        "date": record.date,
        "start": None if record.start == Game() else format_position(record.start),
    }


@group.command()
def convert(
    file: GamesFile,
    target: common.Target = None,
    output: common.Output = None,
    to: Annotated[
        str | None, typer.Option(help="transcript, obf, ggf, pgn or sgf; else by -o's ending.")
    ] = None,
    empties: Annotated[
        int | None, typer.Option(help="Stop each game at so many empty squares.")
    ] = None,
    names: Names = None,
    strict: Strict = False,
) -> None:
    """Write a file's games in another format. OBF takes the last position of each."""
    from tickboard.othello.formats import files

    output = common.one_output(target, output)
    if output is None and to is None:
        raise InvalidArgument("name an output with -o, or a format to print with --to")
    common.check_writable(output)
    format = to.lower().replace("txt", "transcript") if to else files.format_of(output or "")
    left_out = LeftOut()
    text = files.convert(file, format, names, empties, left_out.note)
    if output is None:
        print(common.printable(text), end="")
    elif left_out and output.exists() and output.samefile(file):
        raise InvalidArgument("it would lose the games that were left out; write to another file")
    else:
        write_file(output, text)
    left_out.finish(strict)


@group.command()
def analyse(
    game: Annotated[str, typer.Argument(metavar="FILE_OR_MOVES", help="A file, or a transcript.")],
    level: Annotated[int, typer.Option(help="Which game of the file, from 1.")] = 1,
    depth: Depth = None,
    exact: Annotated[int | None, typer.Option(help="Solve from so many empty squares.")] = None,
    time_limit: common.OptionalTimeLimit = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="Draw the plot in this .png.")
    ] = None,
    as_json: common.Json = False,
) -> None:
    """Show what each move of a game lost, and what was better."""
    from tickboard.othello import analysis, plot

    if output and output.suffix.lower() != ".png":
        raise InvalidArgument("the plot's name must end in .png", file=output)
    common.check_writable(output)
    record, reviews = _game_to_analyse(game, level), []
    depth = analysis.DEPTH if depth is None else depth
    exact = analysis.EXACT_EMPTIES if exact is None else exact

    def rows() -> Iterator[dict[str, Any]]:
        with common.progress("Analysing", len(record.moves) // 2) as show:
            for review in analysis.reviews(record, depth, exact, time_limit):
                reviews.append(review)
                show(review.number)
                row = {**vars(review), "player": str(review.player).lower(), "loss": review.loss}
                yield {**row, "better": review.best if review.loss else None}

    report(rows(), as_json, ["number", "player", "move", "score", "loss", "better", "exact"])
    if not as_json:
        print(f"\n{plot.text_chart(reviews)}")
    if output:
        write_file(output, image_bytes(plot.plot_analysis(reviews, record)))


def _game_to_analyse(game: str, level: int) -> GameRecord:
    from tickboard import othello

    is_moves = _LIKE_MOVES.match(game) and not os.path.exists(game)
    record = othello.GameRecord(game) if is_moves else othello.read_game(game, level)
    if not record.moves:
        raise InvalidArgument("it has no moves to analyse; for a position, use solve", file=game)
    return record


@group.command()
def gtp(
    level: Annotated[int | None, typer.Option(help="Play as this level, from 1 to 10.")] = None,
    depth: Depth = None,
    nodes: Annotated[
        int | None, typer.Option("--node-limit", "--nodes", help="How many positions to search.")
    ] = None,
    time_limit: common.OptionalTimeLimit = None,
    seed: common.Seed = None,
    threads: common.Threads = 1,
    book: BookFile = None,
    no_book: NoBook = False,
    weights: WeightsFile = None,
) -> None:
    """Play by the Go Text Protocol. Without a limit or a clock, it takes a second a move."""
    from tickboard.othello import levels
    from tickboard.othello.protocols import gtp

    _check_limits(depth, nodes, time_limit)
    if level is not None and (depth or nodes or time_limit):
        raise InvalidArgument("--level sets the strength, so it takes no other limit")
    bot = None if level is None else levels.level(level)
    game_seed = check_seed(seed or 0)
    # The shipped book would make a low level's openings too good.
    engine = _engine(threads, book, no_book or (bot is not None and book is None), weights)

    def player(game: Game, clock: float) -> int | None:
        if known := engine.book_move(game):
            return known.action
        if bot:
            return bot.choose(engine, game, game_seed, clock)
        seconds = min(clock, time_limit or math.inf)
        if seconds == math.inf and not (depth or nodes):
            seconds = _SECONDS_A_MOVE
        return engine.search(game, depth=depth, nodes=nodes, time_limit=seconds).action

    gtp.serve(_input_lines(), _say, player)


@group.command()
def nboard(
    depth: Depth = None,
    time_limit: common.OptionalTimeLimit = None,
    threads: common.Threads = 1,
    book: BookFile = None,
    no_book: NoBook = False,
    weights: WeightsFile = None,
) -> None:
    """Play and give hints by the NBoard protocol."""
    from tickboard.othello.protocols import nboard

    _check_limits(depth, None, time_limit)
    engine = _engine(threads, book, no_book, weights)
    nboard.serve(_input_lines(), _say, engine, depth or nboard.DEPTH, time_limit)


def _engine(threads: int, book: Path | None, no_book: bool, weights: Path | None) -> Engine:
    from tickboard.othello import Engine

    if book and no_book:
        raise InvalidArgument("give --book or --no-book, not both")
    return Engine(threads=threads, book=book or not no_book, weights=weights)


def _check_limits(depth: int | None, nodes: int | None, seconds: float | None) -> None:
    """Before a board connects, not at its first move."""
    for name, limit in (("--depth", depth), ("--nodes", nodes)):
        check_int(name, 1 if limit is None else limit, 1, 2**62)
    check_seconds("--time-limit", 1 if seconds is None else seconds)


def _input_lines() -> Iterator[str]:
    # A reader of our own: Python aborts at exit if a thread is still waiting on `sys.stdin`.
    with open(sys.stdin.fileno(), encoding="utf-8-sig", errors="replace", closefd=False) as lines:
        yield from lines


def _say(line: str) -> None:
    print(line, flush=True)


@group.command()
def train(
    output: Annotated[Path, typer.Option("-o", "--output", help="Where to write the .npz.")],
    games: Annotated[int | None, typer.Option(help="How many games to learn from.")] = None,
    seed: common.Seed = None,
    threads: common.Threads = 1,
) -> None:
    """Learn the evaluation's weights by self-play. The defaults give the shipped ones."""
    from tickboard.othello.search import training

    common.check_writable(output)
    with common.progress("Training", 1) as show:
        learned = training.train(
            training.GAMES if games is None else games, seed or 0, threads, show
        )
    write_file(output, learned.to_bytes())
