"""The Go Text Protocol, version 2, as Quarry and other boards use it for Othello."""

import inspect
import math
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeAlias

import tickboard
from tickboard.core.errors import FormatError, TickboardError
from tickboard.othello import notation
from tickboard.othello.bitboard import STONES, Stone
from tickboard.othello.errors import IllegalMove
from tickboard.othello.game import Game
from tickboard.othello.protocols.clock import Clock

Player: TypeAlias = Callable[[Game, float], int | None]
"""Chooses an action, in at most so many seconds."""

_COLOURS = {"b": Stone.BLACK, "black": Stone.BLACK, "w": Stone.WHITE, "white": Stone.WHITE}


class _Refusal(TickboardError):
    """A command failed, for a reason in the protocol's own words."""


def _colour(word: str) -> Stone:
    if word.lower() not in _COLOURS:
        raise _Refusal("syntax error")
    return _COLOURS[word.lower()]


def _number(word: str) -> float:
    with suppress(ValueError):
        if math.isfinite(number := float(word)):
            return number
    raise _Refusal("syntax error")


class _Commands:
    """Each public method is a command, and takes the command's words."""

    def __init__(self, player: Player) -> None:
        self._player = player
        self.time_settings("0", "1", "0")
        self.clear_board()

    def protocol_version(self) -> str:
        return "2"

    def name(self) -> str:
        return "Tickboard"

    def version(self) -> str:
        return tickboard.__version__

    def known_command(self, name: str) -> str:
        return "true" if name in _COMMAND_NAMES else "false"

    def list_commands(self) -> str:
        return "\n".join(_COMMAND_NAMES)

    def quit(self) -> None:
        pass

    def list_games(self) -> str:
        return "Othello"

    def set_game(self, name: str) -> None:
        if name.lower() not in ("othello", "reversi"):
            raise _Refusal("unsupported game")

    def boardsize(self, size: str) -> None:
        if _number(size) != 8:
            raise _Refusal("unacceptable size")
        self.clear_board()

    def clear_board(self) -> None:
        self._games = [Game()]
        self._clocks = {stone: Clock(*self._time_settings) for stone in STONES}

    def komi(self, value: str) -> None:
        _number(value)

    def play(self, colour: str, square: str) -> None:
        stone, game = _colour(colour), self._games[-1].clone()
        try:
            notation.play_for(game, stone, notation.parse_move(square))
        except FormatError:
            raise _Refusal("syntax error") from None
        except IllegalMove:
            raise _Refusal("illegal move") from None
        self._games.append(game)

    def genmove(self, colour: str) -> str:
        began = time.monotonic()
        move = self.reg_genmove(colour)
        self.play(colour, move)
        self._clocks[_colour(colour)].spend(time.monotonic() - began)
        return move

    def reg_genmove(self, colour: str) -> str:
        stone, game = _colour(colour), self._games[-1].clone()
        if game.is_over():
            return "pass"
        if game.current_turn is not stone:
            if game.moves():
                raise _Refusal(f"it is {game.current_turn}'s turn")
            game.pass_turn()
        if len(moves := game.moves()) < 2:
            return str(next(iter(moves), "pass"))
        action = self._player(game, self._clocks[stone].allowance(len(game.empty_squares())))
        assert action is not None
        return notation.ACTION_NAMES[action]

    def undo(self) -> None:
        if len(self._games) == 1:
            raise _Refusal("cannot undo")
        self._games.pop()

    def showboard(self) -> str:
        return "\n" + str(self._games[-1]).rstrip("\n")

    def final_score(self) -> str:
        if not self._games[-1].is_over():
            raise _Refusal("cannot score")
        margin = self._games[-1].margin()
        return f"{'BW'[margin < 0]}+{abs(margin)}" if margin else "0"

    def time_settings(self, main: str, period: str, moves: str) -> None:
        seconds, period_seconds, period_moves = _number(main), _number(period), _number(moves)
        if period_moves < 1 and (period_seconds > 0 or not seconds):  # ways to say "no limit"
            seconds = math.inf
        self._time_settings = seconds, 0, period_seconds, max(0, int(period_moves))
        self._clocks = {stone: Clock(*self._time_settings) for stone in STONES}

    def time_left(self, colour: str, seconds: str, moves: str) -> None:
        clock = self._clocks[_colour(colour)]
        clock.seconds, clock.moves = _number(seconds), max(0, int(_number(moves)))


_COMMAND_NAMES = [name for name in vars(_Commands) if not name.startswith("_")]


def _answer(commands: _Commands, name: str, words: list[str]) -> str:
    if name not in _COMMAND_NAMES:
        raise _Refusal("unknown command")
    command = getattr(commands, name)
    if len(words) != len(inspect.signature(command).parameters):
        raise _Refusal("syntax error")
    return command(*words) or ""


def serve(lines: Iterable[str], say: Callable[[str], None], player: Player) -> None:
    """Answer commands until `quit` or the end of input. `say` writes a line and flushes it."""
    commands = _Commands(player)
    for line in lines:
        words = line.partition("#")[0].split()
        if not words:
            continue
        number = words.pop(0) if words[0].isdecimal() else ""
        name = words.pop(0).lower() if words else ""
        try:
            say(f"={number} {_answer(commands, name, words)}\n")
        except _Refusal as refusal:
            say(f"?{number} {refusal}\n")
        if name == "quit":
            return
