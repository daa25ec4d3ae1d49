"""What commands share: one spelling of each option, and one way to print."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from tickboard.core.errors import InvalidArgument, TickboardError
from tickboard.core.interfaces import Simulation, plain_scores
from tickboard.core.options import takes_option
from tickboard.core.registry import factory, new

CHECK_FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130

GameName = Annotated[
    str, typer.Argument(metavar="GAME", help="A name from `tickboard games`, or FILE.py:name.")
]
OwnGame = Annotated[
    str | None,
    typer.Option("--game", metavar="FILE.py:name", help="The game, if it is one of your own."),
]
File = Annotated[Path | None, typer.Option("--file", help="A level or collection.")]
LevelNumber = Annotated[int | None, typer.Option("--level", help="Which level, from 1.")]
Options = Annotated[
    list[str] | None,
    typer.Option("--option", metavar="KEY=VALUE", help="An option of the game; repeatable."),
]
Seed = Annotated[int | None, typer.Option("--seed", help="The same seed gives the same result.")]
Bots = Annotated[
    str, typer.Option("--bots", metavar="A,B", help="Bots by seat; a short list repeats.")
]
Threads = Annotated[int, typer.Option("--threads", help="How many threads to use.")]
Cluster = Annotated[
    str | None,
    typer.Option("--cluster", metavar="ADDRESS", help="Run on the Dask scheduler at this address."),
]
_TIME_LIMIT = typer.Option("--time-limit", metavar="SECONDS", help="The time allowed for each.")
TimeLimit = Annotated[float, _TIME_LIMIT]
OptionalTimeLimit = Annotated[float | None, _TIME_LIMIT]
Ticks = Annotated[int | None, typer.Option("--ticks", help="Stop after so many ticks.")]
Record = Annotated[Path | None, typer.Option("--record", help="Write a replay here.")]
Target = Annotated[Path | None, typer.Argument(metavar="OUTPUT", help="The same as -o.")]
Output = Annotated[Path | None, typer.Option("-o", "--output", help="Where to write the result.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]

_SWITCHES = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}


def command_group(summary: str) -> typer.Typer:
    # Plain help: Rich takes a tenth of a second to import.
    return typer.Typer(
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )


def start_game(
    name: str,
    seed: int | None,
    file: Path | None,
    level: int | None,
    pairs: list[str] | None,
    players: int = 1,
) -> Simulation:
    """A game from the shared options. Several players get a seat each, if the game allows it."""
    options = parse_options(pairs)
    given = {"seed": seed, "file": file, "level": level}
    options |= {key: value for key, value in given.items() if value is not None}
    if name.lower() == "cards" and isinstance(decks := options.get("decks"), str):
        options["decks"] = [_name_or_file(deck.strip()) for deck in decks.split(",")]
    start: Callable[..., Simulation] = partial(new, name, **options)
    if players > 1 and "seats" not in options and takes_option(factory(name), "seats"):
        with suppress(InvalidArgument, TypeError):  # any other fault is raised again below
            return start(seats=players)
    return start()


def _name_or_file(given: str) -> str | Path:
    """Only a command may take text for a path: a save's options must not be able to name one."""
    return Path(given) if "." in given and os.path.isfile(given) else given


def summary(game: Simulation) -> dict[str, Any]:
    return {
        "game": game.info.name,
        "ticks": game.ticks,
        "scores": plain_scores(game),
        "hash": f"{game.state_hash():016x}",
        "over": bool(game.is_over()),
    }


def parse_options(pairs: list[str] | None) -> dict[str, Any]:
    return dict(map(_parse_option, pairs or ()))


def _parse_option(pair: str) -> tuple[str, Any]:
    key, equals, value = (part.strip() for part in pair.partition("="))
    if not equals:
        raise InvalidArgument(f"--option takes key=value, not {pair!r}")
    try:
        return key.replace("-", "_"), json.loads(value)
    except ValueError:
        return key.replace("-", "_"), _SWITCHES.get(value.lower(), value)


def bot_names(bots: str) -> list[str]:
    return [name.strip() for name in bots.rstrip(", ").split(",")]


def one_output(target: Path | None, output: Path | None) -> Path | None:
    if target and output:
        raise InvalidArgument("name the output once: as an argument, or with -o")
    return output or target


def check_writable(path: Path | None) -> None:
    """Fail before the work is done, not after, where the result has nowhere to go."""
    try:
        if path is None or (not path.is_dir() and path.resolve().parent.is_dir()):
            return
        reason = "it is a folder" if path.is_dir() else "its folder doesn't exist"
    except (OSError, RuntimeError) as error:  # too long a name, or a loop of links
        reason = getattr(error, "strerror", str(error))
    raise TickboardError(f"can't write it: {reason}", file=path)


def report(
    rows: Iterable[Mapping[str, Any]], as_json: bool, columns: Sequence[str] | None = None
) -> None:
    """Print results: as JSON lines while they come, or as one table of `columns`."""
    if as_json:
        for row in rows:
            print(json.dumps(row), flush=True)
        return
    found: list[Mapping[str, Any]] = []
    try:
        found.extend(rows)
    finally:  # an error or Ctrl-C loses nothing that was already worked out
        if found:
            _print_table(found, columns or list(found[0]))


def _print_table(rows: Sequence[Mapping[str, Any]], columns: Sequence[str]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for column in columns:
        numeric = any(type(row.get(column)) in (int, float) for row in rows)
        heading = column.replace("_per_second", "/s").replace("_", " ")
        table.add_column(Text(heading), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(_cell(row.get(column)))) for column in columns))
    Console(width=None if sys.stdout.isatty() else 100_000).print(table)


def _cell(value: Any) -> str:
    match value:
        case None:
            return "-"
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}" if abs(value) >= 10_000 else str(value)
        case float():
            return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
        case list() | tuple():
            return " ".join(map(_cell, value)) or "-"
    return str(value)


def printable(text: str) -> str:
    """Users' text without the control characters that a terminal would obey."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def warn(message: str, label: str = "warning") -> None:
    print(f"{label}: {printable(message)}", file=sys.stderr)


@contextmanager
def progress(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """A bar on stderr, if that is a terminal. Call what it gives with the amount done so far."""
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    # Results must reach stdout even when it is a pipe and the bar is on the terminal.
    bar = Progress(
        console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
    )
    with bar:
        task = bar.add_task(escape(printable(description)), total=total)
        yield lambda done: bar.update(task, completed=done)
