"""Compiling ahead."""

import time
from collections.abc import Sequence
from typing import Annotated

import typer

from tickboard import InvalidArgument, TickboardError
from tickboard.cli import common
from tickboard.core.checks import look_up
from tickboard.core.threads import check_threads
from tickboard.warming.jobs import EVERYTHING, PARTS, Job

commands = typer.Typer()


@commands.command("compile")
def compile_ahead(
    parts: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PART]...", help=f"Only some of: {', '.join(PARTS)}."),
    ] = None,
    level: Annotated[
        str | None,
        typer.Option(
            "--processor",
            metavar="LEVEL",
            help="A level such as x86-64-v3, or native for this very processor. "
            "By default, the best level that it reaches.",
        ),
    ] = None,
    threads: Annotated[
        int | None, typer.Option(help="How many cores to use. By default, all.")
    ] = None,
    as_json: common.Json = False,
) -> None:
    """Compile everything now, so that no later command has to."""
    from tickboard.core import codecache, processor

    known = {part: part for part in PARTS}
    wanted = {look_up("part", part.lower(), known) for part in parts or PARTS}
    runnable = [*processor.host().levels, processor.NATIVE]
    level = runnable[0] if level is None else level.lower()
    if level not in runnable:
        raise InvalidArgument(f"this machine can compile for {', '.join(runnable)}, not {level!r}")
    if why := codecache.why_unwritable():
        raise TickboardError(why)
    began = time.perf_counter()
    jobs = [job for job in EVERYTHING if job.part in wanted]
    compile_jobs(jobs, check_threads(threads), processor.choosing(level))
    seconds = round(time.perf_counter() - began)
    common.report(
        [{"processor": level, "cache": str(codecache.cache_folder()), "seconds": seconds}], as_json
    )


def compile_jobs(jobs: Sequence[Job], cores: int, settings: dict[str, str]) -> None:
    from tickboard.core import interrupts
    from tickboard.warming.running import run_jobs

    with interrupts.handled(), common.progress("Compiling", len(jobs)) as show:
        run_jobs(jobs, cores, settings, show)
