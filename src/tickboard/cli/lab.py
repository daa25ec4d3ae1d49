"""`tickboard match`: tournaments between bots."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
import typer

from tickboard.cli import common
from tickboard.core.errors import InvalidArgument

if TYPE_CHECKING:
    from tickboard.lab import MatchReport, Standing

commands = typer.Typer()


@commands.command()
def match(
    name: common.GameName,
    bots: Annotated[
        str, typer.Option("--bots", metavar="A,B,C", help="Names, module:function or FILE.py:name.")
    ],
    games: Annotated[int, typer.Option(help="How many games to play in all.")] = 100,
    file: common.File = None,
    level: common.LevelNumber = None,
    options: common.Options = None,
    seed: common.Seed = None,
    ticks: Annotated[int | None, typer.Option(help="Judge a game after so many ticks.")] = None,
    random_opening: Annotated[
        int, typer.Option(metavar="TICKS", help="Open each set of games with random play.")
    ] = 0,
    output: Annotated[
        Path | None,
        typer.Option(
            "-o", "--output", help="Append each result here, and resume or add bots from it."
        ),
    ] = None,
    replays: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Write replays here.")
    ] = None,
    replay_games: Annotated[
        str | None,
        typer.Option(metavar="LIST", help="Which: such as 1,5-8,forfeits,draws.  [default: all]"),
    ] = None,
    gauntlet: Annotated[
        str | None, typer.Option(metavar="A,B", help="Play only the games of these bots.")
    ] = None,
    anchor: Annotated[str | None, typer.Option(metavar="BOT", help="Its Elo is 0.")] = None,
    rank_by: Annotated[
        Literal["elo", "score"], typer.Option(help="Score, where the margin is what counts.")
    ] = "elo",
    move_time_limit: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="A bot that takes longer forfeits.")
    ] = None,
    threads: common.Threads = 1,
    cluster: common.Cluster = None,
    as_json: common.Json = False,
) -> None:
    """Play a tournament between bots.

    It shows their win rates and Elo, with 95% intervals.
    """
    from tickboard import lab

    if replay_games is not None and replays is None:
        raise InvalidArgument("--replay-games needs --replays FOLDER")
    common.check_writable(output)
    names = common.bot_names(bots)
    try:
        # What a user's bot prints must not get among the results.
        with redirect_stdout(sys.stderr), common.progress("Playing", games) as show:
            report = lab.match(
                common.start_game(name, None, file, level, options, players=len(names)),
                names,
                games,
                seed=seed or 0,
                ticks=ticks,
                random_opening=random_opening,
                output=output,
                replays=replays,
                replay_games="all" if replay_games is None else replay_games,
                gauntlet=() if gauntlet is None else common.bot_names(gauntlet),
                anchor=anchor,
                rank_by=rank_by,
                move_time_limit=move_time_limit,
                threads=threads,
                cluster=cluster,
                progress=show,
            )
    except KeyboardInterrupt:
        advice = "run the same command to go on" if output else "with -o FILE it could be resumed"
        common.warn(advice, "interrupted")
        raise typer.Exit(common.INTERRUPTED) from None
    row = msgspec.structs.asdict if as_json else _row_by_score if rank_by == "score" else _row
    common.report((row(standing) for standing in report.standings), as_json)
    _warn_of_flaws(report, games)


def _row(standing: "Standing") -> dict[str, Any]:
    counts = ("bot", "games", "wins", "draws", "losses", "forfeits")
    rate = None if standing.win_rate is None else f"{standing.win_rate:.1%}"
    return {count: getattr(standing, count) for count in counts} | {
        "win_rate": f"{rate or '-'} ({standing.win_rate_low:.1%} to {standing.win_rate_high:.1%})",
        "Elo": f"{standing.elo:+.0f} ({standing.elo_low:+.0f} to {standing.elo_high:+.0f})",
        "mean_score": standing.mean_score,
    }


def _row_by_score(standing: "Standing") -> dict[str, Any]:
    row, low, high = _row(standing), standing.mean_score_low, standing.mean_score_high
    if low is not None:
        row["mean_score"] = f"{standing.mean_score:.4g} ({low:.4g} to {high:.4g})"
    del row["win_rate"]
    return row


def _warn_of_flaws(report: "MatchReport", games: int) -> None:
    for standing in report.standings:
        if standing.forfeits:
            first = next(result for result in report.results if result.forfeit == standing.bot)
            common.warn(
                f"{standing.bot} forfeited {standing.forfeits} of {standing.games} games; "
                f"in game {first.number} {first.reason}"
            )
    played = [result for result in report.results if result.forfeit is None]
    different = len({(*result.bots, result.ticks, result.hash) for result in played})
    if 2 * different <= len(played) > 0:
        common.warn(
            f"{len(played)} games had only {different} different endings, so the intervals may "
            "claim too much; vary the games with --random-opening"
        )
    if games % report.round_size:
        common.warn(
            f"seats and rivals are even only if --games is a multiple of {report.round_size}"
        )
