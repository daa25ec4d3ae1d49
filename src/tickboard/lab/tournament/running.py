"""`match`: a tournament, from its arguments to its report."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import Any, Literal, TypeAlias

import msgspec

from tickboard.core.checks import check_int, check_seconds, check_seed, look_up, quoted
from tickboard.core.errors import FilePath, InvalidArgument, TickboardWarning
from tickboard.core.files import check_path, make_folder, write_file
from tickboard.core.interfaces import Bot, Game
from tickboard.core.registry import GameSpec, new
from tickboard.core.replay import MAX_STEPS
from tickboard.core.threads import check_threads
from tickboard.lab.tournament.choice import Choice
from tickboard.lab.tournament.league import League, Pairing
from tickboard.lab.tournament.referee import Limits, Played, Referee
from tickboard.lab.tournament.results import GameResult, ResultsFile
from tickboard.lab.tournament.standings import Standing, standings
from tickboard.play.bots import bot
from tickboard.play.interpreted import check_game
from tickboard.play.jobs import AnyCluster, run_jobs

MAX_GAMES = 10_000_000
MAX_BOTS = 256

Entrants: TypeAlias = Sequence[str | Bot] | Mapping[str, str | Bot]


class MatchReport(msgspec.Struct, frozen=True):
    """The outcome of a tournament: how each bot did, and the result of each game."""

    standings: list[Standing]
    """One for each bot, the best first."""
    results: list[GameResult]
    """One for each game, in the order of their numbers."""
    round_size: int
    """The games in a round, in which each bot has every rival and every seat equally often."""


def match(
    game: GameSpec,
    /,
    bots: Entrants,
    games: int = 100,
    *,
    seed: int = 0,
    ticks: int | None = None,
    random_opening: int = 0,
    output: FilePath | None = None,
    replays: FilePath | None = None,
    gauntlet: str | Sequence[str] = (),
    anchor: str | None = None,
    rank_by: Literal["elo", "score"] = "elo",
    move_time_limit: float | None = None,
    replay_games: str | Iterable[int] = "all",
    threads: int | None = 1,
    cluster: AnyCluster = None,
    progress: Callable[[int], None] | None = None,
    **options: Any,
) -> MatchReport:
    """Play a tournament of `games` games. Bots are names or functions, in a list or a dict.

    A game stops after `ticks` ticks, and its first `random_opening` ticks are played at random.
    Each result is appended to the file `output`. Games that the file already holds are not played
    again, so a tournament can be resumed, or given more bots.

    The folder `replays` gets the games that `replay_games` names, as in "1,5-8,forfeits,draws".
    With a `gauntlet`, only the games of the bots that it names are played. The bot named by
    `anchor` is given an Elo of 0.
    """
    first = check_game(new(game, **options), "a match")
    games, threads = check_int("the games", games, 1, MAX_GAMES), check_threads(threads)
    entrants, seed = _entrants(first, bots), check_seed(seed)
    challengers = list(gauntlet) if isinstance(gauntlet, list | tuple | set) else [gauntlet]
    for name in challengers + ([] if anchor is None else [anchor]):
        look_up("bot", name, entrants)
    by_score = look_up("ranking", rank_by, {"elo": False, "score": True})
    seconds = move_time_limit
    limits = Limits(
        check_int("ticks", first.info.default_ticks if ticks is None else ticks, 1, MAX_STEPS),
        check_int("the random opening", random_opening, 0, MAX_STEPS),
        None if seconds is None else check_seconds("the time limit for a move", seconds),
    )
    stated = [limit for limit in limits if limit is not None]
    league = League(first, list(entrants), list(map(str, challengers)), seed, stated)
    chosen = () if replays is None else replay_games
    chosen = list(chosen) if isinstance(chosen, Iterator) else chosen
    Choice(chosen, MAX_GAMES if output else games)  # before a file is made
    with closing(ResultsFile(None if output is None else check_path(output))) as record:
        record.open(league.survey)
        pairings = league.pairings(games, record.results)
        replayed, folder = Choice(chosen, pairings[-1].number), make_folder(replays or Path())

        def is_due(pairing: Pairing) -> bool:
            known = record.results.get(pairing.number)
            return not known or (
                replayed.includes(known) and not _replay_path(folder, known).exists()
            )

        def deliver(pairing: Pairing, played: Played) -> None:
            _keep(played, record, folder)
            show(max(0, next(done)))

        due = list(filter(is_due, pairings))
        done, show = count(games - len(due)), progress or (lambda done: None)
        show(max(0, next(done)))
        referee = Referee(first, entrants, limits, replayed, cluster is not None)
        run_jobs(referee, due, deliver, threads=threads, cluster=cluster)
        record.tidy()
    results = [record.results[pairing.number] for pairing in pairings]
    return MatchReport(
        standings(results, league.names, anchor, by_score), results, league.round_size
    )


def _keep(played: Played, record: ResultsFile, folder: Path) -> None:
    result = played.result
    if (known := record.results.get(result.number)) and known != result:
        message = f"game {result.number} went another way when played again, so it has no replay"
        warnings.warn(message, TickboardWarning, stacklevel=1)
    elif played.replay is not None:
        write_file(_replay_path(folder, result), played.replay)
    if not known:
        record.add(result)


def _entrants(game: Game, bots: Entrants) -> dict[str, str | Bot]:
    """By a name for each. Those of the game's own stay names, which any machine can look up."""
    if isinstance(bots, str) or not isinstance(bots, Sequence | Mapping):
        raise InvalidArgument(f"the bots must be a list or a dict, not {quoted(bots)}")
    given = list(bots.items()) if isinstance(bots, Mapping) else [(_name(b), b) for b in bots]
    check_int("the number of bots", len(given), 1, MAX_BOTS)
    entrants: dict[str, str | Bot] = {}
    for name, each in given * 2 if len(given) == 1 < game.seats else given:
        found = each if callable(each) else bot(game, each)
        label, copies = str(name), 1
        while label in entrants:
            label = f"{name}#{(copies := copies + 1)}"
        entrants[label] = each if isinstance(each, str) and ":" not in each else found
    return entrants


def _name(player: str | Bot) -> str:
    return player if isinstance(player, str) else getattr(player, "__name__", type(player).__name__)


def _replay_path(folder: Path, result: GameResult) -> Path:
    """The digest keeps two matches that share a folder apart."""
    return folder / f"{result.match[:6]}-{result.number:04}.replay"
