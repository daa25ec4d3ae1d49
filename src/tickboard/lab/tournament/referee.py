"""Playing one game of a match, on whichever thread or machine."""

import socket
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from tickboard.core.errors import IllegalAction, TickboardError
from tickboard.core.interfaces import Bot, Game, plain_scores
from tickboard.core.replay import Recorder
from tickboard.core.rng import derive_seed
from tickboard.lab.tournament.choice import Choice
from tickboard.lab.tournament.league import Pairing
from tickboard.lab.tournament.results import GameResult
from tickboard.lab.tournament.standings import best_by_bot, sole_leader
from tickboard.play.bots import bot, freshly_seeded, is_ours, random_bot
from tickboard.play.deadlines import OutOfTime, call_within
from tickboard.play.isolation import ProcessEnded, venture
from tickboard.play.jobs import stop_if_cancelled

_LONGEST_REASON = 300
_SECONDS_TO_REHEARSE = 5.0
_MACHINES_FAULTS = OSError, ImportError, MemoryError


class Played(NamedTuple):
    result: GameResult
    replay: bytes | None


class Limits(NamedTuple):
    ticks: int
    random_opening: int
    move_seconds: float | None


class _Forfeit(NamedTuple):
    seat: int
    reason: str


class Referee:
    """Call it with a pairing to have that game played.

    A bot is a function, or the name of one of the game's own.
    """

    def __init__(
        self,
        game: Game,
        bots: Mapping[str, str | Bot],
        limits: Limits,
        replayed: Choice,
        is_remote: bool,
    ) -> None:
        self._game, self._bots, self._limits = game, bots, limits
        self._replayed, self._is_remote = replayed, is_remote
        self._rehearsed: set[str] = set()

    def __call__(self, pairing: Pairing) -> Played:
        digest, number, seed, names = pairing
        game = self._game.restarted(seed)
        turns: list[list[Any]] | None = [] if self._replayed.may_include(number) else None
        forfeit = self._play(game, pairing, turns)
        scores = plain_scores(game)
        offender = names[forfeit.seat] if forfeit else None
        result = GameResult(
            match=digest,
            game=game.info.name,
            number=number,
            seed=seed,
            bots=names,
            scores=scores,
            winner=sole_leader(best_by_bot(names, scores, offender)),
            forfeit=offender,
            reason=forfeit.reason if forfeit else None,
            ticks=game.ticks,
            over=bool(game.is_over()),
            hash=f"{game.state_hash():016x}",
        )
        if turns is None or not self._replayed.includes(result):
            return Played(result, None)
        recorder = Recorder(self._game.restarted(seed), names)
        for actions in turns:
            recorder.tick(actions)
        return Played(result, recorder.replay().to_bytes())

    def _play(self, game: Game, pairing: Pairing, turns: list[list[Any]] | None) -> _Forfeit | None:
        (ticks, opening, seconds), (_, _, seed, names) = self._limits, pairing
        seated = [self._bots[name] for name in names]
        found = [bot(game, each) if isinstance(each, str) else each for each in seated]
        players = list(map(freshly_seeded, found))
        trusted = [isinstance(each, str) and not seconds for each in seated]
        unwatched = turns is None and all(trusted) and not opening
        if unwatched and game._play_compiled(players, seed, ticks):
            return None
        for tick in range(ticks):
            stop_if_cancelled()
            if not (to_act := game.to_act()):
                break
            actions: list[Any] = [None] * game.seats
            for seat in to_act:
                if tick < opening:
                    actions[seat] = random_bot(game, seat, derive_seed(seed, 0))
                    continue
                try:
                    venture((tick, seat))
                    if seconds and names[seat] not in self._rehearsed:
                        self._rehearse(names[seat], found[seat], game.clone(), seat)
                    # A copy, so that nothing a user's bot does can change the game.
                    ask = partial(
                        players[seat], game if trusted[seat] else game.clone(), seat, seed
                    )
                    chosen = call_within(seconds, ask) if seconds else ask()
                except (Exception, SystemExit) as error:
                    return _forfeit(seat, self._offence(error, names[seat], pairing.number))
                finally:
                    venture(None)
                try:
                    actions[seat] = _allowed(game, seat, chosen)
                except IllegalAction as error:
                    return _forfeit(seat, f"it played illegally: {error}")
            game.tick(actions)
            if turns is not None:
                turns.append(actions)
        return None

    def _rehearse(self, name: str, player: Bot, game: Game, seat: int) -> None:
        """Give a bot one choice off the clock, in which to load and compile."""
        ask = partial(player, game, seat, 0)
        with suppress(Exception, SystemExit):
            ask() if is_ours(player) else call_within(_SECONDS_TO_REHEARSE, ask)
        if len(game.legal_actions(seat)) > 1:  # a search does nothing for a forced move
            self._rehearsed.add(name)

    def _offence(self, error: BaseException, name: str, number: int) -> str:
        """Why a bot forfeits. What a worker lacks is no fault of the bot's, and stops the match."""
        if isinstance(error, OutOfTime):
            return f"it took more than {self._limits.move_seconds:g} s for a move"
        if isinstance(error, ProcessEnded):
            return f"it ended its process, {error}"
        raised = f"raised {type(error).__name__}: {error}"
        causes = error, error.__cause__, error.__context__
        if self._is_remote and any(isinstance(cause, _MACHINES_FAULTS) for cause in causes):
            raise TickboardError(
                f"on the worker {socket.gethostname()}, the bot {name} {raised}; give the workers "
                f"what it needs, and run the match again, as game {number} was not recorded"
            )
        return f"it {raised}"


def _allowed(game: Game, seat: int, action: Any) -> int | None:
    """In real time a seat may idle, and the game itself ignores what its rules refuse."""
    if not game.info.turn_based:
        return None if action is None else game._check_action(action)
    number = game._check_action(action)
    if number not in game.legal_actions(seat):
        raise IllegalAction(f"{game.action_name(number)} is not legal at tick {game.ticks}")
    return number


def _forfeit(seat: int, reason: str) -> _Forfeit:
    return _Forfeit(seat, reason[:_LONGEST_REASON].encode(errors="replace").decode())
