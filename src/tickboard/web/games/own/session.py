"""One match of a user's game. Their code may be slow or wrong, so all this runs on a worker."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from tickboard.core.errors import FormatError, IllegalAction
from tickboard.core.interfaces import Game, Simulation, plain_scores
from tickboard.core.replay import Recorder
from tickboard.core.saves import open_save
from tickboard.play.bots import bot, freshly_seeded
from tickboard.web.games.own.controls import Inputs, assign_roles, plain_inputs
from tickboard.web.games.own.worlds import world_inputs
from tickboard.web.limits import Refusal
from tickboard.web.looks import show_anything
from tickboard.web.matches import Recorded
from tickboard.web.shelf import OwnGame
from tickboard.web.table import State, new_seed

_MOST_BUTTONS, _MOST_FIXED_BUTTONS = 2000, 100
_MOVES_LISTED = 200


class OwnProgress(msgspec.Struct):
    seed: int
    played: Recorded


def _inputs_of(game: Simulation) -> Inputs | None:
    """None where actions are only numbers, or there are none."""
    plain = None if isinstance(game, Game) else getattr(game, "action_type", None)
    found = plain_inputs(plain) if plain else world_inputs(game)
    if found:
        assign_roles(found.controls)
    return found


class Session:
    def __init__(self, own: OwnGame, seats: int, seed: int | None = None) -> None:
        self.make, self._seed = own.make, new_seed() if seed is None else seed
        self._adopt(Recorder(own.start(self._seed, seats)))
        self._bot_seed = new_seed()
        self._bots: dict[str, Any] = {}
        self._moves: list[tuple[int, str]] = []

    def _adopt(self, recorder: Recorder) -> None:
        self.recorder, self.game = recorder, recorder.game
        self.inputs = _inputs_of(game := self.game)
        self._all_actions: list[tuple[int, str]] | None = None
        if self.inputs:
            self._all_actions = []
        elif isinstance(game, Game) and game.info.num_actions <= _MOST_FIXED_BUTTONS:
            self._all_actions = [(a, game.action_name(a)) for a in range(game.info.num_actions)]

    @classmethod
    def carried_over(cls, own: OwnGame, seats: int, kept: OwnProgress) -> tuple["Session", str]:
        """The same match under today's code, as far as it fits; and what was lost, if anything."""
        session, played = cls(own, seats, kept.seed), kept.played
        if not session.game.info.turn_based:
            try:
                session._adopt(session._recorder_for(played))
            except FormatError as error:
                return session, f"the game starts again, as its state no longer fits: {error}"
            return session, ""
        assert played.recording
        steps: list[list[Any]] = [[None] * seats for _ in range(played.recording.steps)]
        try:
            for given in played.recording.inputs:
                steps[given.step][given.seat] = given.action
            for step in steps:
                session.tick([a if a is None else session.game.decode_action(a) for a in step])
        except (IllegalAction, FormatError) as error:
            return session, f"the new rules stop the game after {session.game.ticks} moves: {error}"
        return session, ""

    def _recorder_for(self, played: Recorded) -> Recorder:
        """The recording goes on only if today's rules still play it the same."""
        _, recorder = played.open(self.make)
        if recorder and recorder.replay().verify():
            return recorder
        return Recorder(open_save(played.state, self.make))

    def progress(self, conceded: Sequence[int]) -> OwnProgress:
        return OwnProgress(self._seed, Recorded.of(self.game, self.recorder, conceded))

    def to_act(self) -> list[int]:
        game = self.game
        if isinstance(game, Game):
            return [int(seat) for seat in game.to_act()]
        return [] if game.is_over() else list(range(game.seats))

    def choice_of(self, name: str, seat: int) -> Any:
        if name not in self._bots:
            self._bots[name] = freshly_seeded(bot(self.game, name))
        return self._bots[name](self.game, seat, self._bot_seed)

    def action_of(self, values: Mapping[str, Any]) -> Any:
        if self.inputs is None:
            raise Refusal("this game has no input record")
        whole = {c.name: values.get(c.name, c.default) for c in self.inputs.controls}
        try:
            self.game.encode_action(action := self.inputs.action_of(whole))
        except (ValueError, TypeError, KeyError, OverflowError) as error:
            raise Refusal(f"that input is not valid: {error}") from None
        return action

    def action_at(self, seat: int, x: int, y: int) -> Any:
        """What a click on a pixel of the picture means. None unless it is possible now."""
        game: Any = self.game
        action = game.action_at(seat, x, y) if hasattr(game, "action_at") else None
        is_illegal = isinstance(game, Game) and action not in game.legal_actions(seat)
        return None if is_illegal else action

    def tick(self, actions: list[Any]) -> None:
        """If a turn's rules raise, the game is left as it was."""
        game = self.game
        if not game.info.turn_based:
            self.recorder.tick(actions)
            return
        before, names = game.snapshot(), []
        if isinstance(game, Game) and not game.info.hidden_information:
            names = [(seat, game.action_name(a)) for seat, a in enumerate(actions) if a is not None]
        try:
            self.recorder.tick(actions)
        except Exception:
            game.restore(before)
            raise
        self._moves = [*self._moves, *names][-_MOVES_LISTED:]

    def look(self, viewers: Sequence[int | None]) -> dict[int | None, State]:
        game, inputs = self.game, self.inputs
        is_over, is_open = bool(game.is_over()), not game.info.hidden_information
        common = {
            "ticks": game.ticks,
            "over": is_over,
            "to_act": self.to_act() if game.info.turn_based else [],
            # Before the end, scores and others' moves could give hidden things away.
            "scores": plain_scores(game) if is_over or is_open else None,
            "moves": self._moves,
            "all_actions": self._all_actions,
            "tick_rate": game.info.tick_rate,
            "clicks": hasattr(game, "action_at"),
            "inputs": inputs and {"controls": inputs.controls, "area": inputs.area},
        }
        return {s: common | show_anything(game, s) | {"actions": self._actions(s)} for s in viewers}

    def _actions(self, seat: int | None) -> list[tuple[int, str]]:
        game = self.game
        if seat is None or self.inputs or not isinstance(game, Game):
            return []
        return [(int(a), game.action_name(a)) for a in game.legal_actions(seat)[:_MOST_BUTTONS]]
