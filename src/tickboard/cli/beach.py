"""`tickboard beach`: solving and making levels."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from tickboard import InvalidArgument, TickboardError
from tickboard.cli import common
from tickboard.core.checks import check_seconds, check_seed
from tickboard.core.files import make_folder

group = common.command_group("Solve and generate levels of the crab-routing game.")


@group.command()
def solve(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    time_limit: common.TimeLimit = 10,
    as_json: common.Json = False,
) -> None:
    """Find the fewest signposts that win each puzzle.

    The result is solved, unsolvable or unknown. A file that can't be read stops no other.
    """
    from tickboard import beach

    check_seconds("the time limit", time_limit)
    unreadable: list[Path] = []

    def results() -> Iterator[dict[str, Any]]:
        with common.progress("Solving", len(files)) as show:
            for done, file in enumerate(files):
                show(done)
                try:
                    level = beach.Level.load(file)
                except TickboardError as error:
                    common.warn(str(error), "error")
                    unreadable.append(file)
                    continue
                result, signposts, branches, seconds = beach.solve(level, time_limit)
                posts = [[x, y, facing.name[0]] for x, y, facing in signposts or ()]
                shown = "; ".join(f"{x},{y} {facing}" for x, y, facing in posts) or "no signposts"
                yield {
                    "file": str(file),
                    "name": level.name,
                    "result": result,
                    "solution": None if signposts is None else posts if as_json else shown,
                    "branches": branches,
                    "seconds": round(seconds, 4),
                }

    common.report(results(), as_json)
    if unreadable:
        raise typer.Exit(common.BAD_INPUT)


@group.command()
def generate(
    seed: common.Seed = None,
    posts: Annotated[int | None, typer.Option(help="Signposts a puzzle needs: 1 to 4.")] = None,
    gulls: Annotated[int | None, typer.Option(help="Gulls in a puzzle: 0 to 4.")] = None,
    seats: Annotated[int | None, typer.Option(help="Make an arena for 2 to 6 seats.")] = None,
    width: Annotated[int | None, typer.Option(help="In tiles.")] = None,
    height: Annotated[int | None, typer.Option(help="In tiles.")] = None,
    campaign: Annotated[
        bool, typer.Option("--campaign", help="Make 30 puzzles, in the folder given by -o.")
    ] = False,
    output: common.Output = None,
    as_json: common.Json = False,
) -> None:
    """Make a puzzle, an arena or a campaign, as level text."""
    from tickboard import beach

    size = _given(width=width, height=height)
    puzzle = _given(posts=posts, gulls=gulls)
    if campaign:
        if size or puzzle or seats is not None or output is None:
            raise InvalidArgument("--campaign takes only --seed, and needs a folder as -o")
        common.report(_write_campaign(check_seed(seed or 0), output), as_json)
        return
    common.check_writable(output)
    if seats is None:
        level = beach.generate_puzzle(seed or 0, **puzzle, **size)
    elif puzzle:
        raise InvalidArgument("--posts and --gulls are for puzzles, and --seats is for arenas")
    else:
        level = beach.generate_arena(seed or 0, seats, **size)
    if output:
        level.save(output)
    if as_json:
        common.report([{"name": level.name, "kind": level.kind, "text": level.to_text()}], True)
    elif not output:
        print(level.to_text(), end="")


def _given(**options: int | None) -> dict[str, int]:
    return {name: value for name, value in options.items() if value is not None}


def _write_campaign(seed: int, folder: Path) -> Iterator[dict[str, Any]]:
    from tickboard.beach.generate.puzzles import generate_campaign

    make_folder(folder)
    with common.progress("Generating", None):
        for number, level in enumerate(generate_campaign(seed), 1):
            level.save(path := folder / f"{number:02}.txt")
            yield {"file": str(path), "name": level.name, "posts": level.posts}
