"""Moves and positions as text: what every file format and protocol shares."""

import re
from collections.abc import Iterable
from unicodedata import normalize

from tickboard.core.checks import check_type, quoted
from tickboard.core.errors import FormatError
from tickboard.othello.bitboard import SQUARE_NAMES, Stone
from tickboard.othello.errors import CutShort, IllegalMove
from tickboard.othello.game import Game
from tickboard.othello.rules import PASS
from tickboard.othello.state import act

ACTION_NAMES = (*SQUARE_NAMES, "pass")
ACTIONS = {name: action for action, name in enumerate(ACTION_NAMES)}
ACTIONS |= {"pa": PASS, "ps": PASS, "--": PASS, "@@": PASS, "@@@@": PASS}

_MOVE_TOKEN = re.compile(
    r"(?P<move>[a-h][1-8]|pass|pa|ps|(?<![^\s.])(?:--|@@|@@@@)(?!\S))|P?@(?=[a-h][1-8])"
    r"|\d{1,3} ?[.):]+|(?<!\S)\d{1,3}(?= [a-h][1-8])|[\s,;.\"'\u2013\u2192-]|(?P<other>\S+)",
    re.IGNORECASE | re.ASCII,
)


def parse_move(text: str) -> int:
    """The action for a square's name or a pass, in either case."""
    action = ACTIONS.get(text.strip().lower())
    if action is None:
        raise FormatError(f"{quoted(text)} is not a square from a1 to h8, or a pass")
    return action


def parse_moves(text: str) -> list[int]:
    """The actions in a transcript. Spaces, commas and move numbers may stand between them."""
    actions = []
    # Japanese players type full-width letters and digits.
    text = " ".join(normalize("NFKC", check_type("a transcript", text, str)).split())
    for token in _MOVE_TOKEN.finditer(text):
        if move := token["move"]:
            actions.append(ACTIONS[move.lower()])
        elif rest := token["other"]:
            if re.fullmatch("[a-hp]|pas", rest.lower()) and token.end() == len(text):
                raise CutShort(f"it stops in the middle of move {len(actions) + 1}")
            raise FormatError(f"expected a square as move {len(actions) + 1}, not {quoted(rest)}")
    return actions


def short_name(action: int) -> str:
    """An action as GGF, OBF and NBoard write it: "F5", or "PA"."""
    return ACTION_NAMES[action][:2].upper()


def format_moves(actions: Iterable[int]) -> str:
    """A lower-case transcript, without passes."""
    return "".join(SQUARE_NAMES[action] for action in actions if action != PASS)


def play_action(game: Game, action: int) -> list[int]:
    """Play an action, after a forced pass if one was left out, and return all that was played."""
    if act(game._state, action):
        return [action]
    passed = game.clone()
    if act(passed._state, PASS) and act(passed._state, action):
        game._state[:] = passed._state
        return [PASS, action]
    raise IllegalMove(why_illegal(game, action))


def play_for(game: Game, stone: Stone, action: int) -> list[int]:
    """`play_action`, where the record also says whose move it is."""
    if action == PASS and game.is_over():
        return []
    trial = game.clone()
    played = play_action(trial, action)
    if trial.current_turn is stone:
        raise IllegalMove(f"it is not {stone}'s turn to play {ACTION_NAMES[action]}")
    game._state[:] = trial._state
    return played


def play_actions(game: Game, actions: Iterable[int]) -> list[int]:
    """`play_action` for each. Passes that are written after the end are ignored."""
    played: list[int] = []
    for number, action in enumerate(actions, 1):
        try:
            if action != PASS or not game.is_over():
                played += play_action(game, action)
        except IllegalMove as error:
            raise IllegalMove(f"move {number}: {error.reason}") from None
    return played


def why_illegal(game: Game, action: int) -> str:
    if game.is_over():
        return f"{ACTION_NAMES[action]} is illegal: the game is over"
    choices = " ".join(map(str, game.moves())) or "only a pass"
    name, objection = ACTION_NAMES[action], game._objection(action)
    return f"{name} is illegal for {game.current_turn}, who has {choices}: {objection}"
