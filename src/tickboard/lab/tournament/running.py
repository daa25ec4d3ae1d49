"""`match`: a tournament, from its arguments to its report."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any, TypeAlias

import msgspec

from tickboard.core.checks import check_int, check_seed, quoted
from tickboard.core.errors import FilePath, InvalidArgument, TickboardWarning
from tickboard.core.files import make_folder, write_file
from tickboard.core.interfaces import Bot, Game
from tickboard.core.registry import GameSpec, new
from tickboard.core.replay import MAX_STEPS
from tickboard.core.threads import check_threads
from tickboard.lab.tournament.choice import Choice
from tickboard.lab.tournament.referee import Played, Referee
from tickboard.lab.tournament.results import GameResult, ResultsFile
from tickboard.lab.tournament.standings import Standing, standings
from tickboard.play.bots import bot
from tickboard.play.interpreted import check_game
from tickboard.play.jobs import run_jobs

MAX_GAMES = 10_000_000
MAX_BOTS = 256

Entrants: TypeAlias = Sequence[str | Bot] | Mapping[str, str | Bot]


class MatchReport(msgspec.Struct, frozen=True):
    standings: list[Standing]
    """The highest rated first."""
    results: list[GameResult]
    """In order of number."""
    round_size: int
    """After each so many games, every bot has had every rival and every seat equally often."""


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
    replay_games: str | Iterable[int] = "all",
    threads: int | None = 1,
    cluster: str | None = None,
    progress: Callable[[int], None] | None = None,
    **options: Any,
) -> MatchReport:
    """Play so many games in all between bots, given as names or functions, or in a dict by name.

    A game stops after `ticks`, and its first `random_opening` ticks are played at random. Each
    result is appended to `output`, and the games that are there already are not played again.
    The folder `replays` gets the games that `replay_games` names, as in "1,5-8,forfeits,draws".
    """
    first = check_game(new(game, **options), "a match")
    games, threads = check_int("the games", games, 1, MAX_GAMES), check_threads(threads)
    replayed = Choice(() if replays is None else replay_games, games)
    referee = Referee(
        first,
        _entrants(first, bots),
        check_seed(seed),
        check_int("ticks", first.info.default_ticks if ticks is None else ticks, 1, MAX_STEPS),
        check_int("the random opening", random_opening, 0, MAX_STEPS),
        replayed,
    )
    record, folder = ResultsFile(output, referee.check), make_folder(replays or Path())
    numbers = range(1, games + 1)

    def is_due(number: int) -> bool:
        known = record.results.get(number)
        return not known or (replayed.includes(known) and not _replay_path(folder, known).exists())

    def deliver(number: int, played: Played) -> None:
        result, known = played.result, record.results.get(number)
        if known and known != result:
            message = f"game {number} went another way when played again, so it has no replay"
            warnings.warn(message, TickboardWarning, stacklevel=1)
        elif played.replay is not None:
            write_file(_replay_path(folder, result), played.replay)
        if not known:
            record.add(result)
        show(next(done))

    due = list(filter(is_due, numbers))
    done, show = count(games - len(due)), progress or (lambda done: None)
    show(next(done))
    run_jobs(referee, due, deliver, threads=threads, cluster=cluster)
    record.tidy()
    results, schedule = [record.results[number] for number in numbers], referee.schedule
    return MatchReport(standings(results, referee.names, schedule), results, schedule.round_size)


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
