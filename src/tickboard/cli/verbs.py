"""The commands that take any game."""

import time
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Annotated, Any

import typer

import tickboard
from tickboard import InvalidArgument, Recorder, Replay, Simulation, TickboardError
from tickboard.cli import common
from tickboard.cli.common import CHECK_FAILED, report
from tickboard.cli.compiling import compile_jobs
from tickboard.core import container, interrupts
from tickboard.core.checks import check_int, check_seed
from tickboard.core.errors import reading
from tickboard.core.files import check_size, decode_text, read_bytes, write_file
from tickboard.core.threads import check_threads
from tickboard.play.bots import bots_of
from tickboard.warming import jobs

commands = typer.Typer()

_IMAGE_FORMATS = {".png": "PNG", ".gif": "GIF"}
_TIMING_SECONDS = 0.05


@commands.command()
def games(as_json: common.Json = False) -> None:
    """List the games and their bots."""
    rows = (
        {
            "name": game.info.name,
            "pace": "turns" if game.info.turn_based else f"{game.info.tick_rate} Hz",
            "bots": list(bots_of(game)),
            "summary": game.info.summary,
            "rules_version": game.info.rules_version,
            "hidden_information": game.info.hidden_information,
        }
        for game in _every_game(None)
    )
    report(rows, as_json, ["name", "pace", "summary", "bots"])


@commands.command()
def run(
    name: common.GameName,
    file: common.File = None,
    level: common.LevelNumber = None,
    options: common.Options = None,
    seed: common.Seed = None,
    bots: common.Bots = "random",
    ticks: common.Ticks = None,
    record: common.Record = None,
    save: Annotated[Path | None, typer.Option(help="Write the final state here.")] = None,
    as_json: common.Json = False,
) -> None:
    """Let bots play a game."""
    common.check_writable(record)
    common.check_writable(save)
    if record and save and record.resolve() == save.resolve():
        raise InvalidArgument("--record and --save need a file each", file=save)
    names = common.bot_names(bots)
    game = common.start_game(name, seed, file, level, options, players=len(names))
    seated = [names[seat % len(names)] for seat in range(game.seats)]
    recorder = Recorder(game, seated) if record else None
    is_whole = False
    with interrupts.handled() if record or save else nullcontext():
        try:
            with common.progress("Playing", None):
                tickboard.run(recorder or game, names, seed=seed or 0, ticks=ticks)
            is_whole = True
        except KeyboardInterrupt:
            is_whole = game.ticks > 0  # an older file is worth more than a game not yet begun
            raise
        finally:  # the replay of a game that crashed is worth having too
            with interrupts.held():
                if recorder and record and (is_whole or game.ticks):
                    recorder.replay().save(record)
                if save and is_whole:
                    game.save(save)
    report([{**common.summary(game), "bots": seated}], as_json)


@commands.command()
def verify(
    file: Annotated[Path, typer.Argument(metavar="REPLAY")],
    game: common.OwnGame = None,
    as_json: common.Json = False,
) -> None:
    """Play a replay again, and check every tick against the record."""
    replay = _open(file, game)
    if not isinstance(replay, Replay):
        raise tickboard.FormatError("it is a save, not a replay", file=file)
    row = _verified(replay)
    report([row], as_json, [key for key in row if key not in ("bad_tick", "reason")])
    if not row["ok"]:
        common.warn(f"{file}: the first bad tick is {row['bad_tick']}: {row['reason']}", "failed")
        raise typer.Exit(CHECK_FAILED)


@commands.command()
def render(
    file: Annotated[Path, typer.Argument(metavar="REPLAY_OR_SAVE")],
    output: Annotated[Path, typer.Option("-o", "--output", help="A .png, or a .gif to animate.")],
    tick: Annotated[int | None, typer.Option(help="Stop at this tick of a replay.")] = None,
    start: Annotated[int | None, typer.Option(help="Start an animation at this tick.")] = None,
    seat: Annotated[int | None, typer.Option(help="Show what this seat sees.")] = None,
    game: common.OwnGame = None,
) -> None:
    """Draw a save, or a replay as a picture or an animation."""
    from tickboard.play.rendering import animation, still

    image_format = _IMAGE_FORMATS.get(output.suffix.lower())
    if image_format is None:
        raise InvalidArgument("the picture's name must end in .png or .gif", file=output)
    common.check_writable(output)
    if start is not None and image_format != "GIF":
        raise InvalidArgument("--start is for a .gif; --tick chooses the moment of a .png")
    opened = _open(file, game)
    if not isinstance(opened, Replay):
        if tick is not None or start is not None:
            raise InvalidArgument("--tick and --start need a replay, but this is a save", file=file)
        write_file(output, still(opened, seat, image_format))
        return
    origin = opened.play(0).ticks  # a replay may begin in mid-game
    end = origin + opened.steps
    last = check_int("--tick", end if tick is None else tick, origin, end)
    first = check_int("--start", origin if start is None else start, origin, last)
    if image_format != "GIF":
        write_file(output, still(opened.play(last - origin), seat, image_format))
        return
    with common.progress("Drawing", 1) as show:
        write_file(output, animation(opened, seat, first - origin, last - origin, show))


@commands.command()
def demo(seed: common.Seed = None, as_json: common.Json = False) -> None:
    """Play, record and verify every game, and show its speed."""
    from tickboard.core import codecache

    try:
        with codecache.without_compiling():
            rows = _demonstrations(seed)
    except codecache.NotCompiled:
        if not codecache.why_unwritable():
            codecache.announce("the games")
            with suppress(TickboardError):  # what a child failed at is tried again here
                compile_jobs(jobs.DEMO, check_threads(None), {})
        rows = _demonstrations(seed)
    report(rows, as_json, ["game", "ticks", "scores", "hash", "ok", "ticks_per_second"])
    if not all(row["ok"] for row in rows):
        raise typer.Exit(CHECK_FAILED)


def _demonstrations(seed: int | None) -> list[dict[str, Any]]:
    from tickboard.warming.exercises import recorded_round

    replays = (recorded_round(game, seed or 0) for game in _every_game(seed))
    return [{**_verified(Replay.from_bytes(data)), "replay_bytes": len(data)} for data in replays]


def _every_game(seed: int | None) -> Iterator[Simulation]:
    """An installed game that is broken, or can't start without options, stops no other."""
    seed = None if seed is None else check_seed(seed)
    for name in tickboard.games():
        try:
            yield tickboard.new(name, seed)
        except tickboard.TickboardError as error:
            common.warn(f"{name} is left out: {error}")


def _verified(replay: Replay) -> dict[str, Any]:
    verdict = replay.verify()
    return {
        "game": replay.play(0).info.name,
        "ticks": verdict.ticks,
        "scores": verdict.scores,
        "hash": f"{verdict.hash:016x}",
        "ok": verdict.ok,
        "checked": verdict.checked,
        "ticks_per_second": _ticks_per_second(replay) if verdict.ok else None,
        "bad_tick": verdict.bad_tick,
        "reason": verdict.reason,
    }


def _ticks_per_second(replay: Replay) -> int:
    """The speed of simulation alone, over as much of a replay as takes a moment."""
    steps, first_tick = 1, replay.play(0).ticks
    while True:
        steps = min(steps * 8, replay.steps)
        began = time.perf_counter()
        ticks: int = replay.play(steps).ticks - first_tick
        seconds = time.perf_counter() - began
        if steps == replay.steps or seconds > _TIMING_SECONDS:
            return round(ticks / seconds)


def _open(file: Path, game: str | None) -> Replay | Simulation:
    data = read_bytes(file, container.MAX_FILE_BYTES)
    with reading(file):
        if container.is_text(data):
            from tickboard.beach.formats.replay_text import MAX_REPLAY_TEXT_BYTES
            from tickboard.beach.replays import parse_replay

            check_size(len(data), MAX_REPLAY_TEXT_BYTES)
            return parse_replay(decode_text(data), file)
        if container.kind_of(data) is container.Kind.REPLAY:
            return Replay.from_bytes(data, game)
        saved: Simulation = tickboard.from_bytes(data, game)
        return saved
