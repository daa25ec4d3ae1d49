"""What the tools ask of a game, in the Python that compiles. `game` is the user's `self`."""

from typing import Any

import numpy as np

from tickboard.compiler.prelude import arrays, large, lists
from tickboard.compiler.prelude.primitives import bits_of_float, each_part, peek, signed, unsigned
from tickboard.core.compiled import IDLE
from tickboard.core.errors import InvalidArgument, TickboardError
from tickboard.core.rng import Rng
from tickboard.play.plain import showing
from tickboard.play.plain.compiled import raw, walks
from tickboard.play.plain.compiled.chance import derive_seed

__blames_callers__ = True

REFUSED = -1
_STEP, _MIXER = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD1342543DE82EF95)


@large
def relink(game: Any, distance: int) -> None:
    """A buffer holds addresses, and mends them when it finds itself somewhere else."""
    layout = game._type.layout
    raw.put(game, "state", walks.relinked(layout, raw.shifted(game.state, distance), distance))


def enter(game: Any) -> None:
    if distance := raw.has_moved():
        relink(game, distance)


@large
def commit(game: Any) -> None:
    """Bring all that the state points to into its buffer."""
    mark = raw.heap_top()
    relink(game, raw.install(walks.copied(game._type.layout, game.state), mark))
    raw.tidy()


def leave(game: Any) -> None:
    if raw.is_dirty():
        commit(game)


def _begin(game: Any, seed: Any, draws: int, ticks: int) -> None:
    game.rng.seed, game.rng.draws = seed, draws
    raw.put(game, "ticks", ticks)


def load(game: Any, words: int) -> None:
    seed, at = int(unsigned(raw.word_at(words, None))), words + 24
    _begin(game, seed, raw.word_at(words + 8, None), raw.word_at(words + 16, None))
    for seat in range(game.seats):
        game._rewards[seat], at = walks.read(game._REWARD, at)
    raw.put(game, "state", walks.read(game._type.layout, at)[0])
    commit(game)


def start(game: Any, seed: Any) -> None:
    """The buffer is the first game's by now."""
    _begin(game, seed, 0, 0)
    if game._is_dealt:
        game.state = game._start()


def pack(game: Any, is_whole: int) -> Any:
    """The bytes of a save, or without the rewards those of the hash."""
    at = start = raw.heap_top()
    at = walks.encode_number(game.ticks, walks.encode_length(3 + is_whole, at))
    at = walks.encode_number(game.rng.seed, walks.encode_length(2, at))
    at = _encode_state(game, walks.encode_number(game.rng.draws, at))
    if is_whole:
        at = walks.encode_length(game.seats, at)
        for seat in range(game.seats):
            at = walks.encode_number(game._rewards[seat], at)
    return raw.answer(start, at)


@large
def _encode_state(game: Any, at: int) -> Any:
    return walks.encode(game._type.layout, game.state, at)


def _listed(method: str, given: Any) -> Any:
    """A lone seat 0 would pass for the end of the game, and a dict for its keys."""
    if isinstance(given, int | float):
        raise TickboardError(f"{method} must give a list, not {given}")
    if isinstance(given, dict):
        raise TickboardError(f"{method} must give a list, not a dict")
    return given


def _answer(given: Any) -> Any:
    numbers = lists.indexed(given)
    start = raw.heap_top()
    at = walks.encode_length(len(numbers), start)
    for number in numbers:
        at = walks.encode_number(raw.plain(number), at)
    return raw.answer(start, at)


def listed_scores(game: Any) -> Any:
    return _answer(_listed("scores", game.scores()))


def listed_seats(game: Any) -> Any:
    return _answer(_listed("to_act", game.to_act()))


def listed_actions(game: Any, seat: int) -> Any:
    return _answer(game.legal_actions(seat))


def has_ended(game: Any) -> int:
    return int(bool(game.is_over()))


def _step(game: Any, actions: Any) -> None:
    raw.check_step(game.step(actions))
    raw.put(game, "ticks", game.ticks + 1)


def advance(game: Any, words: int) -> None:
    """A simulation's tick."""
    _step(game, walks.read(game._actions, words)[0])


def run_simulation(game: Any, seed: Any, most_ticks: int) -> int:
    for done in range(most_ticks):
        if game.is_over():
            return done
        dice = [Rng(derive_seed(seed, game.ticks, seat)) for seat in range(game.seats)]
        _step(game, [game.random_action(seat, rng) for seat, rng in enumerate(dice)])
        leave(game)
        raw.tidy()
    return most_ticks


# The rest is for games with numbered actions.


def to_act(game: Any) -> int:
    if game._has_own_end and game.is_over():
        return 0
    bits, seats = 0, _listed("to_act", game.to_act())
    raw.note_acting(seats)
    for seat in seats:
        if not 0 <= seat < game.seats:
            raise InvalidArgument(f"to_act gave {seat}, which is no seat")
        bits |= 1 << (seat & 63)
    return bits


def _scores(game: Any) -> Any:
    given = lists.indexed(_listed("scores", game.scores()))
    if len(given) != game.seats:
        raise TickboardError("scores must give one number for each seat")
    return each_part(game._every_seat, lambda seat: given[seat])


def scores(game: Any, out: Any) -> None:
    for seat, score in enumerate(_scores(game)):
        out[seat] = score


def _actions(game: Any, moves: Any) -> Any:
    return [
        *each_part(game._every_seat, lambda seat: None if moves[seat] < 0 else int(moves[seat]))
    ]


def _score(game: Any, before: Any) -> None:
    after = _scores(game)
    for seat in game._every_seat:
        game._rewards[seat] = after[seat] - before[seat]


def _is_legal(game: Any, acting: int, seat: int, action: int) -> bool:
    return acting >> seat & 1 == 1 and action in game.legal_actions(seat)


@large
def _play(game: Any, moves: Any) -> None:
    before = _scores(game)
    _step(game, _actions(game, moves))
    _score(game, before)


def _legal_part(game: Any, moves: Any, acting: int) -> Any:
    kept = raw.words(game.seats)
    for seat in range(game.seats):
        if moves[seat] >= 0 and _is_legal(game, acting, seat, int(moves[seat])):
            kept[seat] = moves[seat]
    return kept


def tick(game: Any, moves: Any, rewards: Any) -> None:
    if game.info.tick_rate is None:
        _play(game, moves)
    elif acting := to_act(game):
        _play(game, _legal_part(game, moves, acting))
    given = game.rewards() if game._has_own_rewards else game._rewards
    for seat in range(game.seats):
        rewards[seat] = given[seat]


def checked_tick(game: Any, moves: Any) -> int:
    acting, count = to_act(game), 0
    kept = _legal_part(game, moves, acting)
    for seat in range(game.seats):
        if game.info.tick_rate is None and kept[seat] != moves[seat]:
            return REFUSED
        count += kept[seat] >= 0
    if acting and (count or game.info.tick_rate is not None):
        _play(game, kept)
    return 0


def legal_mask(game: Any, seat: int, mask: Any) -> None:
    for action in range(len(mask)):
        mask[action] = False
    for action in raw.each_legal_action(seat):
        if not 0 <= action < len(mask):
            raise InvalidArgument(f"legal_actions gave {action}, which is past num_actions")
        mask[action] = True


def observe(game: Any, seat: int, out: Any) -> None:
    if not game._has_own_observation:
        for at in range(len(out)):
            out[at] = showing.MISSING
        walks.observe(game._type.layout, game.state, out, 0)
        return
    count = 0
    for number in arrays.leaves(game.observation(seat)):
        if count < len(out):
            out[count] = number
        count += 1
    if count != len(out):
        raise TickboardError(f"observation gave {count} numbers, and at the start {len(out)}")


def _stirred(digest: Any, bits: Any) -> Any:
    digest = (digest ^ bits) * _MIXER
    return digest ^ digest >> 32


def sight(game: Any, seat: int) -> int:
    digest = _STEP
    if game.info.hidden_information:
        for number in arrays.leaves(game.observation(seat)):
            digest = _stirred(digest, bits_of_float(float(number)))
    else:
        start = raw.heap_top()
        end = _encode_state(game, start)
        raw.emit(end, 0, 8)
        for at in range(start, end, 8):
            digest = _stirred(digest, unsigned(raw.word_at(at, None)))
    return signed(digest >> 1)


def resample(game: Any, seat: int, seed: Any) -> None:
    game.rng.seed, game.rng.draws = derive_seed(seed, 0), 0
    if game._has_own_redeal:
        game.redeal(seat)


def random_action(game: Any, seat: int, bits: Any) -> int:
    legal = lists.indexed(game.legal_actions(seat))
    pick = signed((unsigned(bits) >> 32) * unsigned(len(legal)) >> 32)
    return int(peek(legal, pick)) if len(legal) else IDLE


def playout(game: Any, seed: Any, most_ticks: int, totals: Any) -> int:
    """Scores are asked for only at both ends, as the rewards add up to their change."""
    before, bits, done = _scores(game), unsigned(seed), 0
    while done < most_ticks and (acting := to_act(game)):
        moves = raw.words(game.seats)
        while acting:
            seat, acting = (acting & -acting).bit_length() - 1, acting & acting - 1
            bits = bits * _MIXER + _STEP
            moves[seat] = random_action(game, seat, bits)
            if moves[seat] < 0 and game.info.tick_rate is None:
                raise TickboardError(f"seat {seat} is to act, but has no legal action")
        if game._has_own_rewards:
            _play(game, moves)
            for seat, reward in enumerate(game.rewards()):
                totals[seat] += reward
        else:
            _step(game, _actions(game, moves))
        leave(game)
        raw.tidy()
        done += 1
    if not game._has_own_rewards:
        after = _scores(game)
        for seat in game._every_seat:
            totals[seat] += after[seat] - before[seat]
    return done


def run_game(game: Any, seed: Any, most_ticks: int) -> int:
    """Just what `tickboard.run` does with the random bot, until a turn in which nobody can act."""
    for done in range(most_ticks):
        moves, acting, count = raw.words(game.seats), to_act(game), 0
        for seat in range(game.seats):
            if acting >> seat & 1:
                action = game.random_action(seat, Rng(derive_seed(seed, game.ticks, seat)))
                moves[seat], count = (
                    IDLE if action is None else action,
                    count + (action is not None),
                )
        if not acting or (count == 0 and game.info.tick_rate is None):
            return done
        if not game._has_own_random_action:
            _play(game, moves)
        elif checked_tick(game, moves) == REFUSED:
            return done
        leave(game)
        raw.tidy()
    return most_ticks


# These stand for methods of the base classes.


def any_action(game: Any, seat: int, rng: Any) -> Any:
    legal = lists.indexed(game.legal_actions(seat))
    if not len(legal):
        return None
    pick = rng.below(len(legal))
    for at in range(1, len(legal)):
        if legal[at - 1] > legal[at]:
            return int(sorted(legal)[pick])
    return int(legal[pick])


def default_observation(game: Any, seat: int) -> Any:
    out = np.full(game._type.layout.width, showing.MISSING, np.float32)
    walks.observe(game._type.layout, game.state, out, 0)
    return out


INHERITED: dict[str, Any] = {
    "PlainGame.is_over": lambda game: not any(True for _ in _listed("to_act", game.to_act())),
    "PlainGame.rewards": lambda game: [game._rewards[seat] for seat in range(game.seats)],
    "PlainGame.observation": default_observation,
    "PlainGame.redeal": lambda game, seat: None,
    "Game.random_action": any_action,
    "Simulation.is_over": lambda game: False,
    "Simulation.scores": lambda game: [0] * game.seats,
    "Simulation.random_action": lambda game, seat, rng: None,
}
