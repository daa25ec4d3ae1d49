"""Every pair of many decks."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations

from msgspec.structs import replace

from tickboard.cards.balancing.matchups import MAX_GAMES, Matchup
from tickboard.cards.library import Library, as_library
from tickboard.cards.reports import MatrixReport
from tickboard.cards.states.setups import DeckSpec
from tickboard.core.checks import check_int, check_type, quoted
from tickboard.core.errors import InvalidArgument
from tickboard.core.threads import check_threads
from tickboard.play.jobs import run_jobs
from tickboard.play.statistics import win_rate

MAX_DECKS = 64


def _play_piece(matchups: Sequence[Matchup], games: range, job: int) -> tuple[int, int]:
    """Each deck's wins."""
    piece, pair = divmod(job, len(matchups))
    tally = matchups[pair].play_piece(games, piece * matchups[pair].piece_size)
    return tally[0, "all", True], tally[1, "all", True]


def _told_apart(names: Sequence[str]) -> tuple[str, ...]:
    """Decks from codes are named after their class, so several may have one name."""
    places = [names[:n].count(name) + 1 for n, name in enumerate(names)]
    return tuple(f"{name} ({n})" if n > 1 else name for name, n in zip(names, places, strict=True))


def matrix(
    decks: Sequence[DeckSpec] | None = None,
    games: int = 200,
    *,
    bot: str = "greedy",
    cards: Library | str | None = None,
    seed: int = 0,
    threads: int | None = 1,
    cluster: str | None = None,
    progress: Callable[[float], None] | None = None,
) -> MatrixReport:
    """Let a bot play `games` games with each pair of decks, by default all those in the library.

    Each pair's games are those that `balance` plays for it. `progress` is called with the number of
    games played so far.
    """
    library, threads = as_library(cards), check_threads(threads)
    given = library.decks if decks is None else decks
    if not isinstance(given, list | tuple) or not 2 <= len(given) <= MAX_DECKS:
        raise InvalidArgument(f"a matrix takes from 2 to {MAX_DECKS} decks, not {quoted(given)}")
    legal, numbers = list(map(library.deck, given)), range(check_int("games", games, 1, MAX_GAMES))
    pairs, bot = list(combinations(range(len(legal)), 2)), check_type("a bot's name", bot, str)
    first = Matchup.of((legal[0], legal[1]), bot, library, seed)
    matchups = [replace(first, decks=(legal[a], legal[b])) for a, b in pairs]
    wins, done = Counter[tuple[int, int]](), 0
    if cluster is None:
        first.compile()

    def add(job: int, won: tuple[int, int]) -> None:
        nonlocal done
        piece, pair = divmod(job, len(pairs))
        wins.update({pairs[pair]: won[0], pairs[pair][::-1]: won[1]})
        done += len(first.piece(numbers, piece * first.piece_size))
        if progress:
            progress(done)

    began, jobs = time.perf_counter(), range(len(pairs) * len(numbers[:: first.piece_size]))
    run_jobs(partial(_play_piece, matchups, numbers), jobs, add, threads=threads, cluster=cluster)
    places, others = range(len(legal)), len(legal) - 1
    return MatrixReport(
        decks=_told_apart([deck.name for deck in legal]),
        bot=first.bots[0],
        games=len(numbers),
        seconds=time.perf_counter() - began,
        seed=first.seed,
        rates=tuple(
            tuple(None if a == b else win_rate(wins[a, b], len(numbers)) for b in places)
            for a in places
        ),
        overall=tuple(
            win_rate(sum(wins[a, b] for b in places), others * len(numbers)) for a in places
        ),
    )
