"""Playing one game of a match, on whichever thread or machine."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
from xxhash import xxh3_64_hexdigest

from tickboard.core.checks import quoted
from tickboard.core.errors import FormatError, IllegalAction
from tickboard.core.interfaces import Bot, Game, plain_scores
from tickboard.core.replay import Recorder
from tickboard.core.rng import derive_seed
from tickboard.lab.tournament.choice import Choice
from tickboard.lab.tournament.results import GameResult
from tickboard.lab.tournament.schedule import Schedule
from tickboard.lab.tournament.standings import best_by_bot, sole_leader
from tickboard.play.bots import bot, random_bot
from tickboard.play.jobs import stop_if_cancelled

_LONGEST_REASON = 300


class Played(NamedTuple):
    result: GameResult
    replay: bytes | None


class _Forfeit(NamedTuple):
    seat: int
    reason: str


class Referee:
    """All that decides a match's games. Call it with a game's number to have that one played.

    A bot is a function, or the name of one of the game's own.
    """

    def __init__(
        self,
        game: Game,
        bots: Mapping[str, str | Bot],
        seed: int,
        ticks: int,
        random_opening: int,
        replayed: Choice,
    ) -> None:
        self.names, self.schedule = list(bots), Schedule(len(bots), game.seats, seed)
        self._game, self._bots, self._replayed = game, list(bots.values()), replayed
        self._ticks, self._opening = ticks, random_opening
        rules = game.info.name, game.info.rules_version, game.options
        facts = *rules, self.names, seed, ticks, random_opening
        self._digest = xxh3_64_hexdigest(msgspec.json.encode(facts, order="sorted"))

    def __call__(self, number: int) -> Played:
        seed, seated = self.schedule.fixture(number)
        game, names = self._game.restarted(seed), [self.names[index] for index in seated]
        turns: list[list[Any]] | None = [] if self._replayed.may_include(number) else None
        forfeit = self._play(game, [self._bots[index] for index in seated], seed, turns)
        scores = plain_scores(game)
        offender = names[forfeit.seat] if forfeit else None
        result = GameResult(
            match=self._digest,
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

    def check(self, result: GameResult) -> None:
        """Refuse a result from a file unless it is one of this match's."""
        if result.match != self._digest:
            raise FormatError(
                f"it holds another match, of {quoted(result.game)} with {quoted(result.bots)}; "
                "to resume that, give the same game, options, bots, seed and limits"
            )
        seed, seated = self.schedule.fixture(result.number)
        names = [self.names[index] for index in seated]
        is_scheduled = (result.seed, result.bots, len(result.scores)) == (seed, names, len(names))
        if not is_scheduled or result.forfeit not in (None, *names):
            raise FormatError(f"game {result.number} was altered: it doesn't fit the schedule")

    def _play(
        self, game: Game, seated: Sequence[str | Bot], seed: int, turns: list[list[Any]] | None
    ) -> _Forfeit | None:
        players = [bot(game, each) if isinstance(each, str) else each for each in seated]
        trusted = [isinstance(each, str) for each in seated]
        unwatched = turns is None and all(trusted) and not self._opening
        if unwatched and game._play_compiled(players, seed, self._ticks):
            return None
        for tick in range(self._ticks):
            stop_if_cancelled()
            if not (to_act := game.to_act()):
                break
            actions: list[Any] = [None] * game.seats
            for seat in to_act:
                if tick < self._opening:
                    actions[seat] = random_bot(game, seat, derive_seed(seed, 0))
                    continue
                try:
                    # A copy, so that nothing a user's bot does can change the game.
                    chosen = players[seat](game if trusted[seat] else game.clone(), seat, seed)
                except (Exception, SystemExit) as error:
                    return _forfeit(seat, f"it raised {type(error).__name__}: {error}")
                try:
                    actions[seat] = _allowed(game, seat, chosen)
                except IllegalAction as error:
                    return _forfeit(seat, f"it played illegally: {error}")
            game.tick(actions)
            if turns is not None:
                turns.append(actions)
        return None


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
