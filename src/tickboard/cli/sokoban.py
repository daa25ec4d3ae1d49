"""`tickboard sokoban`."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from tickboard.cli import common
from tickboard.cli.common import BAD_INPUT, CHECK_FAILED, report
from tickboard.cli.level_batch import LevelBatch
from tickboard.core import interrupts
from tickboard.core.checks import check_int
from tickboard.core.errors import FormatError, InvalidArgument, reading
from tickboard.core.files import MIB, image_bytes, read_text, write_file
from tickboard.core.threads import check_threads

if TYPE_CHECKING:
    from tickboard.sokoban import Collection, Level, SavedGame, Solution

group = common.command_group("Solve, optimise, check, convert and generate Sokoban levels.")

LevelFile = Annotated[Path, typer.Argument(metavar="FILE", help="A .sok, .xsb, .txt or .slc file.")]
Tiling = Annotated[
    str | None,
    typer.Option(
        "--tessellation", help="sokoban, hexoban, trioban or octoban, where the file doesn't say."
    ),
]
NodeLimit = Annotated[int | None, typer.Option(help="The positions allowed for each.")]
MemoryLimit = Annotated[int, typer.Option(metavar="MB", help="The memory allowed for each.")]
Moves = Annotated[
    str | None, typer.Argument(help="LURD for one level; without it, the file's saved games.")
]
MovesFile = Annotated[Path | None, typer.Option("--solution", help="A file that holds only LURD.")]


class Measure(StrEnum):
    MOVES = "moves"
    PUSHES = "pushes"


_MOST_GENERATED = 100_000
_MOST_MOVES_BYTES = 16 * MIB


@group.command()
def analyse(
    file: LevelFile,
    level: common.LevelNumber = None,
    tessellation: Tiling = None,
    picture: Annotated[
        Path | None, typer.Option("-o", "--output", help="Draw one level's analysis as a .png.")
    ] = None,
    as_json: common.Json = False,
) -> None:
    """Show each level's size, pieces and playable area."""
    collection = _open(file, level, tessellation)
    if picture:
        if len(collection) != 1 or picture.suffix.lower() != ".png":
            raise InvalidArgument("a picture needs one --level, and a name that ends in .png")
        write_file(picture, image_bytes(collection[0].picture(overlay=True)))
    report(map(_analysed, collection), as_json)
    _finish(collection)


def _analysed(level: Level) -> dict[str, Any]:
    analysis = level.analysis()
    return {
        "level": level.number,
        "title": level.title,
        "tessellation": level.tessellation.value,
        "width": level.width,
        "height": level.height,
        "pushers": len(analysis.pushers_positions()),
        "boxes": len(analysis.boxes_positions()),
        "goals": len(analysis.goals_positions()),
        "playable_area": len(analysis.playable_area()),
        "confined": analysis.is_playable_area_confined(),
        "problems": analysis.problems(),
    }


@group.command()
def solve(
    file: LevelFile,
    level: common.LevelNumber = None,
    time_limit: common.TimeLimit = 10,
    threads: common.Threads = 1,
    cluster: common.Cluster = None,
    optimal: Annotated[bool, typer.Option("--optimal", help="Find the fewest pushes.")] = False,
    optimise: Annotated[
        Measure | None,
        typer.Option(case_sensitive=False, help="Spend the time left on having fewer of these."),
    ] = None,
    node_limit: NodeLimit = None,
    memory_limit: MemoryLimit = 1000,
    tessellation: Tiling = None,
    output: common.Output = None,
    as_json: common.Json = False,
) -> None:
    """Solve levels. -o writes them with their solutions, even after Ctrl-C.

    Threads take a level each. Those that are to spare share the search of one.
    """
    from tickboard import sokoban

    collection, threads = _open(file, level, tessellation), check_threads(threads)
    _check_output(output, holds_games=True)
    _spare_the_rest(file, output, collection, level)
    solve_one = partial(
        sokoban.solve,
        **_limits(time_limit, node_limit, memory_limit),
        optimal=optimal,
        optimise=cast(Any, optimise and optimise.value),
        threads=max(1, threads // len(collection)),
    )

    def keep(found: dict[int, Solution]) -> None:
        if output and found:
            games = {number: _saved(solution) for number, solution in found.items() if solution}
            sokoban.write_collection(output, _with_games(collection, games))

    columns = ["level", "result", "moves", "pushes", "nodes", "seconds", "reason"]
    batch = LevelBatch("Solving", collection.levels, columns, as_json)
    batch.run(solve_one, keep, threads, cluster)
    _finish(collection)


@group.command()
def optimise(
    file: LevelFile,
    moves: Moves = None,
    level: common.LevelNumber = None,
    solution: MovesFile = None,
    fewer: Annotated[
        Measure, typer.Option(case_sensitive=False, help="What counts first.")
    ] = Measure.MOVES,
    time_limit: common.TimeLimit = 10,
    threads: common.Threads = 1,
    node_limit: NodeLimit = None,
    memory_limit: MemoryLimit = 1000,
    tessellation: Tiling = None,
    output: common.Output = None,
    as_json: common.Json = False,
) -> None:
    """Shorten each level's best solution.

    -o writes the whole file with the better solutions added, even after Ctrl-C. It may name the
    file itself.
    """
    from tickboard import sokoban

    collection, threads = _open(file, level, tessellation), check_threads(threads)
    _check_output(output, holds_games=True)
    limits = _limits(time_limit, node_limit, memory_limit)
    moves = _given_moves(collection, moves, solution)
    held = {each.number: _best_saved(each, fewer) for each in collection}
    given = {number: best for number, best in held.items() if best}
    if moves is not None:
        with reading(solution):
            verdict = sokoban.check(collection[0], moves, strict=False)
        given = {collection[0].number: sokoban.Solution("solved", moves, *verdict[1:3])}
    elif not given:
        raise InvalidArgument("it has no saved solution; give the moves, or solve it", file=file)
    levels = [each for each in collection if each.number in given]
    if len(levels) < len(collection):
        common.warn(f"{len(collection) - len(levels)} of the levels have no saved solution")

    def optimise_one(each: Level, should_stop: Callable[[], bool]) -> Solution:
        start, measure = given[each.number].solution or "", cast(Any, fewer.value)
        return sokoban.optimise(each, start, fewer=measure, should_stop=should_stop, **limits)

    def keep(found: dict[int, Solution]) -> None:
        games = {
            number: _saved(new)
            for number, new in found.items()
            if (old := held[number]) is None or _score(new, fewer) < _score(old, fewer)
        }
        if output and found:
            _add_games(file, tessellation, games, output)

    columns = ["level", "moves_before", "pushes_before", "moves", "pushes", "optimal", "seconds"]
    before = {n: {"moves_before": s.moves, "pushes_before": s.pushes} for n, s in given.items()}
    batch = LevelBatch("Optimising", levels, columns, as_json, before)
    batch.run(optimise_one, keep, threads, None)
    _finish(collection)


def _limits(seconds: float, nodes: int | None, megabytes: int) -> dict[str, Any]:
    return {
        "time_limit": seconds,
        "node_limit": nodes,
        "memory_limit": check_int("--memory-limit", megabytes, 70, 2**32) * 10**6,
    }


def _score(found: Solution, fewer: Measure) -> tuple[Any, Any]:
    return (found.moves, found.pushes) if fewer is Measure.MOVES else (found.pushes, found.moves)


def _best_saved(level: Level, fewer: Measure) -> Solution | None:
    from tickboard.sokoban import Solution

    solutions = [
        Solution("solved", game.moves, row["moves"], row["pushes"])
        for game, row in zip(level.saved_games, _checked_games(level, strict=False), strict=True)
        if row["result"] == "solved"
    ]
    return min(solutions, key=partial(_score, fewer=fewer), default=None)


def _saved(found: Solution) -> SavedGame:
    from tickboard.sokoban import SavedGame

    return SavedGame(found.solution or "", f"Solution {found.moves}/{found.pushes}", "Tickboard")


def _with_games(collection: Collection, games: Mapping[int, SavedGame]) -> Collection:
    def with_game(level: Level) -> Level:
        game = games.get(level.number)
        if not game or game.moves in (old.moves for old in level.saved_games):
            return level
        return replace(level, saved_games=(*level.saved_games, game))

    return replace(collection, levels=tuple(map(with_game, collection)))


def _add_games(
    file: Path, tessellation: str | None, games: Mapping[int, SavedGame], output: Path
) -> None:
    from tickboard.sokoban import read_collection, write_collection
    from tickboard.sokoban.formats.files import copy_with_games

    if not copy_with_games(file, output, games, tessellation):
        write_collection(output, _with_games(read_collection(file, tessellation), games))


def _given_moves(collection: Collection, moves: str | None, solution: Path | None) -> str | None:
    if solution and moves is not None:
        raise InvalidArgument("give either the moves or --solution, not both")
    if solution:
        moves = read_text(solution, _MOST_MOVES_BYTES).removeprefix("\ufeff")
    if moves is not None and len(collection) != 1:
        raise InvalidArgument("say with --level which level the moves are for")
    return moves


@group.command()
def check(
    file: LevelFile,
    moves: Moves = None,
    level: common.LevelNumber = None,
    solution: MovesFile = None,
    lenient: Annotated[bool, typer.Option("--lenient", help="Ignore letter case.")] = False,
    tessellation: Tiling = None,
    as_json: common.Json = False,
) -> None:
    """Replay solutions. It exits with 1 unless every one solves its level."""
    from tickboard import sokoban

    collection = _open(file, level, tessellation)
    moves = _given_moves(collection, moves, solution)
    if moves is None:
        rows = [row for each in collection for row in _checked_games(each, not lenient)]
        if not rows:
            raise InvalidArgument("it has no saved games; give the moves to check", file=file)
    else:
        with reading(solution):
            verdict = sokoban.check(collection[0], moves, strict=not lenient)
        rows = [{"level": collection[0].number, **verdict._asdict()}]
    report(rows, as_json, [key for key in rows[0] if key != "at_step"])
    _finish(collection)
    if any(row["result"] != "solved" for row in rows):
        raise typer.Exit(CHECK_FAILED)


def _checked_games(level: Level, strict: bool) -> Iterator[dict[str, Any]]:
    from tickboard import sokoban

    for number, game in enumerate(level.saved_games, 1):
        try:
            verdict = sokoban.check(level, game.moves, strict=strict)
        except FormatError as error:
            verdict = sokoban.Check("illegal", 0, 0, None, error.reason)
        yield {"level": level.number, "game": number, "title": game.title, **verdict._asdict()}


@group.command()
def convert(
    file: LevelFile,
    target: common.Target = None,
    output: common.Output = None,
    level: common.LevelNumber = None,
    rle: Annotated[bool, typer.Option("--rle", help="Run-length encode the boards.")] = False,
    enclose: Annotated[bool, typer.Option("--enclose", help="Add missing walls.")] = False,
    normalise: Annotated[
        bool, typer.Option("--normalise", help="Drop decoration and spare walls.")
    ] = False,
    tessellation: Tiling = None,
) -> None:
    """Write levels in another format.

    The output's ending names it. Without an output they are printed as .sok.
    """
    output = common.one_output(target, output)
    collection = _open(file, level, tessellation)
    _check_output(output, holds_games=False)
    _spare_the_rest(file, output, collection, level)
    levels = [each.enclose() if enclose else each for each in collection]
    levels = [each.normalised() if normalise else each for each in levels]
    _write(replace(collection, levels=tuple(levels)), output, rle)
    _finish(collection)


@group.command()
def generate(
    count: Annotated[int, typer.Option(help="How many levels, from consecutive seeds.")] = 1,
    seed: common.Seed = None,
    tessellation: Annotated[
        str, typer.Option(help="sokoban, hexoban, trioban or octoban.")
    ] = "sokoban",
    width: Annotated[int | None, typer.Option(help="With walls: 9, or 13 for trioban.")] = None,
    height: Annotated[int, typer.Option(help="With walls.")] = 8,
    boxes: Annotated[int, typer.Option(help="In each level.")] = 3,
    output: common.Output = None,
) -> None:
    """Make solvable levels, and write or print them."""
    from tickboard import sokoban

    _check_output(output, holds_games=False)
    shape: dict[str, Any] = {"width": width, "height": height, "boxes": boxes}
    levels = []
    check_int("--count", count, 1, _MOST_GENERATED)
    try:
        with interrupts.handled(), common.progress("Generating", count) as show:
            for number in range(seed or 0, (seed or 0) + count):
                levels.append(sokoban.generate(number, tessellation=tessellation, **shape))
                show(len(levels))
    finally:
        if levels:
            with interrupts.held():
                _write(sokoban.Collection(tuple(levels)), output, rle=False)


def _open(file: Path, number: int | None, tessellation: str | None) -> Collection:
    """A file's levels, or one of them. Those that can't be read are reported at once."""
    from tickboard.sokoban import read_collection

    collection = read_collection(file, tessellation)
    if number is not None:
        with reading(file):
            return replace(collection, levels=(collection.level(number),), errors=())
    for error in collection.errors:
        common.warn(str(error), "error")
    if not collection.levels:
        raise typer.Exit(BAD_INPUT)
    return collection


def _finish(collection: Collection) -> None:
    if collection.errors:
        raise typer.Exit(BAD_INPUT)


def _check_output(output: Path | None, holds_games: bool) -> None:
    from tickboard.sokoban.formats.files import FORMATS, format_of

    allowed = [name for name in FORMATS if name != "slc" or not holds_games]
    if output and format_of(output) not in allowed:
        raise InvalidArgument(f"its name must end in .{', .'.join(allowed)}", file=output)
    common.check_writable(output)


def _spare_the_rest(file: Path, output: Path | None, kept: Collection, level: int | None) -> None:
    if output and output.exists() and output.samefile(file) and (level or kept.errors):
        raise InvalidArgument(
            "it would lose levels if written over; choose another name", file=file
        )


def _write(collection: Collection, output: Path | None, rle: bool) -> None:
    from tickboard.sokoban import format_collection, write_collection

    if output:
        write_collection(output, collection, rle=rle)
    elif sys.stdout.isatty():
        print(common.printable(format_collection(collection, rle=rle)), end="")
    else:
        sys.stdout.buffer.write(format_collection(collection, rle=rle).encode())
