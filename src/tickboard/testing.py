"""The conformance suite that every built-in game passes. Run it on your own:

def test_my_game():
    tickboard.testing.check_game(MyGame)
"""

import copy
import io
import itertools
import json
import pickle
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import msgspec
import numpy as np

from tickboard.core.errors import IllegalAction, InvalidArgument, TickboardError, TickboardWarning
from tickboard.core.interfaces import Game, Simulation, has_picture
from tickboard.core.registry import GameSpec, new
from tickboard.core.replay import Recorder, Replay
from tickboard.core.rng import Rng
from tickboard.core.saves import from_bytes
from tickboard.play.plain.games import PlainSimulation
from tickboard.play.plain.stored import encode
from tickboard.play.running import bot_turns

__all__ = ["ConformanceError", "check_game", "playthrough"]

_FORKS = 4
_ACTIONS_SAMPLED = 16
_DEALS_TRIED = 32


class ConformanceError(TickboardError, AssertionError):
    """A game broke a promise of its interface."""


def check_game(
    game: GameSpec, /, *, seeds: Sequence[int] = (0, 1), ticks: int = 120, **options: Any
) -> None:
    """Play a random game for each seed, and raise `ConformanceError` at the first broken promise.

    Clones, pickles, saves, snapshots and replays must all give the same hash and the same future.
    A compiled game must play just as its rules do in Python.
    """
    if not seeds or "seed" in options:
        raise InvalidArgument("check_game takes one or more seeds, as in seeds=[3]")
    for seed in seeds:
        try:
            _Trial(game, seed, ticks, options).check()
        except ConformanceError as error:
            given = "".join(f", {name}={value!r}" for name, value in options.items())
            again = f"check_game({getattr(game, '__name__', repr(game))}, seeds=[{seed}]"
            raise ConformanceError(f"{error}; to repeat: {again}, {ticks=}{given})") from None


def playthrough(
    game: GameSpec, /, *, seed: int = 0, ticks: int = 120, views: int = 3, **options: Any
) -> str:
    """A random game as text: every action, score and hash, and a few views.

    Keep it as a golden file, and a change of rules becomes a diff.
    """
    playing = new(game, seed, **options)
    turns = [_played(playing, actions) for actions in bot_turns(playing, "random", seed, ticks)]
    playing = new(game, seed, **options)
    shown = {len(turns) * index // max(1, views - 1) for index in range(views)}
    info = playing.info
    lines = [f"{info.name}, rules {info.rules_version}, hash {info.hash_version}, seed {seed}"]
    for done in range(len(turns) + 1):
        moves = _action_names(playing, turns[done - 1]) if done else "start"
        if done:
            playing.tick(turns[done - 1])
        lines.append(f"{done:4}  {playing.state_hash():016x}  {list(playing.scores())}  {moves}")
        if done in shown:
            view = playing.view(0 if playing.seats else None)
            lines += [f"      {key}: {_shortened(value)}" for key, value in view.items()]
    return "\n".join([*lines, "over" if playing.is_over() else "not over", ""])


def _played(game: Simulation, actions: list[Any]) -> list[Any]:
    game.tick(actions)
    return actions


def _action_names(game: Simulation, actions: list[Any]) -> str:
    name: Callable[[Any], str] = game.action_name if isinstance(game, Game) else repr
    named = [f"{seat}: {name(action)}" for seat, action in enumerate(actions) if action is not None]
    return ", ".join(named) or "idle"


def _shortened(value: object, most: int = 600) -> str:
    text = json.dumps(value)
    return text if len(text) <= most else f"{text[:most]}... ({len(text)} characters)"


def _require(holds: object, promise: str) -> None:
    if not holds:
        raise ConformanceError(promise)


class _Trial:
    """One recorded game, which every kind of copy must then play again."""

    def __init__(self, spec: GameSpec, seed: int, ticks: int, options: dict[str, Any]) -> None:
        self.spec, self.seed = spec, seed
        self.make: Callable[[], Simulation] = lambda: new(spec, seed, **options)
        recorder = Recorder(game := self.make())
        self.turns: list[list[Any]] = []
        self.facts = [_facts(game)]
        for actions in bot_turns(game, "random", seed, ticks):
            _require(_facts(game) == self.facts[-1], "choosing an action changed the game")
            recorder.tick(actions)
            self.turns.append(actions)
            self.facts.append(_facts(game))
        if game.seats and type(game).random_action is Simulation.random_action:
            message = f"{game.info.name} has no random_action, so only idle ticks are checked"
            warnings.warn(message, TickboardWarning, stacklevel=3)
        self.replay = recorder.replay()
        self.last_view = game.view()

    def check(self) -> None:
        game = self.make()
        if isinstance(game, PlainSimulation) and game._native is not None:
            self.check_against_python(game)
        if isinstance(game, Game) and game.info.hidden_information:
            self.check_resampling(game.clone())
        game, total = self.make(), len(self.turns)
        forks = {total * index // (_FORKS - 1) for index in range(_FORKS)}
        for done in range(total + 1):
            self.compare(game, done, "a second game from the same seed")
            if done in forks:
                _check_interface(game, Rng(self.seed, done))
                self.check_copies(game, done)
            if done < total:
                game.tick(self.turns[done])
        replay = Replay.from_bytes(self.replay.to_bytes(), self.spec)
        verdict = replay.verify()
        _require(verdict, f"its replay fails at tick {verdict.bad_tick}: {verdict.reason}")
        self.compare(replay.play(), total, "a replay")

    def check_against_python(self, game: PlainSimulation[Any]) -> None:
        compiled, python = game.restarted(self.seed), game._interpreted()
        for done, actions in enumerate([None, *self.turns]):
            if actions is not None:
                compiled.tick(actions)
                python.tick(actions)
            expected = _answers(python)
            for fact, value in _answers(compiled).items():
                _require(
                    value == expected[fact],
                    f"after step {done}, {fact} is {value!s:.300} when compiled, "
                    f"but {expected[fact]!s:.300} in Python",
                )

    def check_resampling(self, game: Game) -> None:
        """At some point of the game, `resample` must change something besides the dice."""
        is_clone, shows_secrets = bool(self.turns), self.starts_look_alike(game)
        for actions in self.turns:
            for seat, seed in itertools.product(range(game.seats), range(_DEALS_TRIED)):
                dealt = game.resample(seat, seed)
                if _position(dealt) != _position(game):
                    return
                is_clone &= dealt.state_hash() == game.state_hash()
            shows_secrets |= any(game.view(seat) != game.view(0) for seat in range(game.seats))
            game.tick(actions)
        _require(
            not (is_clone or (shows_secrets and self.turns)),
            "resample never changes what a seat can't see, so search would peek at it; "
            "deal the hidden parts anew, from the seed",
        )

    def starts_look_alike(self, game: Game) -> bool:
        others = (game.restarted(seed) for seed in range(_FORKS))
        return any(o.view(0) == game.view(0) and _position(o) != _position(game) for o in others)

    def check_copies(self, game: Simulation, done: int) -> None:
        for kind, twin in self.copies(game):
            self.play_on(twin, done, kind)
            self.compare(game, done, f"the original, once {kind} had played on,")
        snapshot = game.snapshot()
        for _ in range(2):
            self.play_on(game, done, "the game")
            game.restore(snapshot)
            self.compare(game, done, "a restored snapshot")
        self.play_on(game, done, "a restored snapshot")
        game.restore(snapshot)

    def copies(self, game: Simulation) -> Iterator[tuple[str, Simulation]]:
        yield "a clone", game.clone()
        yield "a copy", copy.copy(game)
        yield "a deep copy", copy.deepcopy(game)
        yield "a pickle", _through_pickle(game)
        yield "a save", from_bytes(game.to_bytes(), self.spec)
        other = self.make()
        other.restore(game.snapshot())
        yield "a snapshot restored into a new game", other

    def play_on(self, game: Simulation, done: int, kind: str) -> None:
        self.compare(game, done, kind)
        for step in range(done, len(self.turns)):
            try:
                game.tick(self.turns[step])
            except IllegalAction as error:
                raise ConformanceError(f"{kind} refuses step {step}: {error}") from None
            self.compare(game, step + 1, f"{kind} from step {done}")
        _require(game.view() == self.last_view, f"{kind} from step {done} ends with another view")

    def compare(self, game: Simulation, done: int, kind: str) -> None:
        for fact, value in _facts(game).items():
            expected = self.facts[done][fact]
            _require(
                value == expected,
                f"{kind} differs after step {done}: {fact} is {value}, not {expected}. "
                "Is all that decides the future in the state?",
            )


def _through_pickle(game: Simulation) -> Simulation:
    """The class goes by identity, as one that a test defines has no name to import it by."""

    class Writer(pickle.Pickler):
        def persistent_id(self, value: object) -> str | None:
            return "class" if value is type(game) else None

    class Reader(pickle.Unpickler):
        def persistent_load(self, name: str) -> type:
            return type(game)

    Writer(data := io.BytesIO()).dump(game)
    twin: Simulation = Reader(io.BytesIO(data.getvalue())).load()
    return twin


def _facts(game: Simulation) -> dict[str, object]:
    return {
        "the hash": game.state_hash(),
        "ticks": game.ticks,
        "scores": list(game.scores()),
        "is_over": game.is_over(),
    }


def _position(game: Game) -> object:
    """All of a game but its dice."""
    return encode(game.state) if isinstance(game, PlainSimulation) else game.state_hash()


def _answers(game: PlainSimulation[Any]) -> dict[str, object]:
    found = {"the state": msgspec.msgpack.decode(encode(game.clone().state)), **_facts(game)}
    found["the state"] = repr(found["the state"])  # so that NaN equals itself
    if isinstance(game, Game):
        found |= {"to_act": list(game.to_act()), "rewards": list(game.rewards())}
        for seat in range(game.seats):
            found[f"legal_actions({seat})"] = list(game.legal_actions(seat))
            found[f"observation({seat})"] = repr(np.asarray(game.observation(seat)).tolist())
    return found


def _check_interface(game: Simulation, rng: Rng) -> None:
    before = _facts(game)
    state_hash = game.state_hash()
    _require(type(state_hash) is int and 0 <= state_hash < 2**64, "the hash is not a 64-bit int")
    _require(len(game.scores()) == game.seats, "scores() must have one number a seat")
    _check_json("options", game.options)
    for seat in (None, *range(game.seats)):
        _check_json(f"view({seat})", game.view(seat))
    if isinstance(game, PlainSimulation):
        copied = game.clone().state
        _require(
            copied == game.state or repr(copied) == repr(game.state),
            f"the state {game.state!r:.300} is copied as {copied!r:.300}; do its types fit it?",
        )
    if has_picture(game):
        _require(min(game.picture().size) > 0, "the picture is empty")
    if isinstance(game, Game):
        _require(game.is_over() != bool(game.to_act()), "to_act() must be empty just when over")
        _require(len(game.rewards()) == game.seats, "rewards() must have one number a seat")
        for seat in range(game.seats):
            _check_seat(game, seat, rng)
    _require(_facts(game) == before, "looking at the game changed it")


def _check_json(what: str, value: object) -> None:
    try:
        json.dumps(value, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise ConformanceError(f"{what} is not JSON: {error}") from None
    _require(isinstance(value, dict), f"{what} is not a dict")


def _check_seat(game: Game, seat: int, rng: Rng) -> None:
    seen = game.observation(seat)
    shape, bounds = seen.shape, game.info.observation_range
    _require(shape == game.info.observation_shape, f"an observation has the shape {shape}")
    if bounds:
        is_within = bounds[0] <= seen.min() and seen.max() <= bounds[1]
        _require(is_within, f"an observation leaves its range {bounds}")
    resampled = game.resample(seat, rng.bits())
    _require(resampled.view(seat) == game.view(seat), f"resample changed what seat {seat} sees")
    if seat not in game.to_act():
        return
    legal = list(game.legal_actions(seat))
    _require(legal, f"seat {seat} is to act, but has no legal action")
    _require(legal == sorted(set(legal)), "legal actions must be ascending")
    _require(legal[0] >= 0 and legal[-1] < game.info.num_actions, "an action is out of range")
    for _ in range(_ACTIONS_SAMPLED):
        action = rng.choice(legal)
        name = game.action_name(action)
        _require(game.parse_action(name) == action, f"the action name {name!r} doesn't parse back")
        if game.info.turn_based:
            _check_refusal(game, seat, action, legal=True)
            action = rng.below(game.info.num_actions)
            _check_refusal(game, seat, action, legal=action in legal)


def _check_refusal(game: Game, seat: int, action: int, legal: bool) -> None:
    twin = game.clone()
    try:
        twin.tick([None] * seat + [action])
    except IllegalAction:
        _require(not legal, f"the legal action {action} was refused")
        _require(_facts(twin) == _facts(game), f"refusing action {action} changed the game")
    else:
        _require(legal, f"the illegal action {action} was accepted")
