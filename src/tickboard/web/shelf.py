"""The games that have no page of their own: those named on the command line, and installed ones.

A page only ever picks among these by name, so it can't make the server import anything.
"""

import asyncio
import inspect
import linecache
import os
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tickboard.core import registry
from tickboard.core.checks import quoted
from tickboard.core.errors import TickboardError
from tickboard.core.interfaces import Simulation
from tickboard.core.options import takes_option
from tickboard.core.usercode import blame_user_code
from tickboard.play.bots import bots_of
from tickboard.web.limits import Refusal
from tickboard.web.looks import picture_of
from tickboard.web.workers import Workers

_POLL_SECONDS = 0.3
_MOST_SEATS_OFFERED = 8
_importing = threading.Lock()


def fault_of(error: BaseException) -> dict[str, str]:
    """An error in a user's game, with the line of their file that it came from."""
    placed = error if isinstance(error, TickboardError) and error.line else None
    if placed is None and isinstance(error, Exception):
        placed = blame_user_code(error)
    if placed is None or placed.file is None or placed.line is None:
        kind = "" if isinstance(error, TickboardError) else f"{type(error).__name__}: "
        return {"text": f"{kind}{error}", "source": ""}
    linecache.checkcache(placed.file)
    return {
        "text": f"{Path(placed.file).name}, line {placed.line}: {placed.reason}",
        "source": linecache.getline(placed.file, placed.line).strip(),
    }


class OwnGame:
    """One game, as its code last loaded. `load` and `start` belong on a worker."""

    def __init__(self, spec: str, options: Mapping[str, Any]) -> None:
        source, _, name = spec.rpartition(":")
        self._file = Path(source).resolve() if source.endswith(".py") else None
        self.id = f"{self._file.name}:{name}" if self._file else spec
        self._spec, self._options = spec, options
        self._stamps: dict[Path, object] = {}
        self._modules: list[str] = []
        self.make: registry.Factory | None = None
        self.about: dict[str, Any] = {"title": self.id}
        self.fault: dict[str, str] | None = None
        self.listeners: set[Callable[[], None]] = set()

    def load(self) -> None:
        """If that fails, the code that loaded last stays in use."""
        with _importing:
            for name in self._modules:
                sys.modules.pop(name, None)
            linecache.checkcache()
            known = set(sys.modules)
            self._stamps = {file: _stamp(file) for file in [self._file, *self._stamps] if file}
            try:
                make = registry.factory(self._spec)
            finally:
                self._note_modules(known)
        about = _describe(make, self._new(make, 0, None), "seats" not in self._options)
        self.make, self.about, self.fault = make, about, None

    def try_to_load(self) -> None:
        try:
            self.load()
        except (Exception, SystemExit) as error:
            self.fault = fault_of(error)

    def _note_modules(self, known: set[str]) -> None:
        """The game's file, and the neighbours that it has imported."""
        self._modules = []
        for name, module in list(sys.modules.items()) if self._file else ():
            file = Path(vars(module).get("__file__") or "") if hasattr(module, "__dict__") else None
            if file and (file == self._file or (name not in known and self._is_beside(name, file))):
                self._modules.append(name)
                self._stamps.setdefault(file, _stamp(file))

    def _is_beside(self, module: str, file: Path) -> bool:
        assert self._file
        top = self._file.parent / module.partition(".")[0]
        return top.name != "tickboard" and (file == top.with_suffix(".py") or top in file.parents)

    def has_changed(self) -> bool:
        return any(_stamp(file) != stamp for file, stamp in self._stamps.items())

    def start(self, seed: int, seats: int) -> Simulation:
        if self.make is None:
            raise Refusal(self.fault["text"] if self.fault else f"{self.id} is not loaded")
        return self._new(self.make, seed, None if seats == self.about["seats"] else seats)

    def _new(self, make: registry.Factory, seed: int, seats: int | None) -> Simulation:
        options = {**self._options, **({"seats": seats} if seats else {})}
        game: Simulation = registry.new(
            make, seed if takes_option(make, "seed") else None, **options
        )
        return game


def _stamp(file: Path) -> object:
    try:
        stat = os.stat(file)
    except OSError:
        return None
    return stat.st_mtime_ns, stat.st_size


def _describe(make: registry.Factory, game: Simulation, may_vary: bool) -> dict[str, Any]:
    least = most = game.seats
    if may_vary and "seats" in inspect.signature(make).parameters:
        least, most = getattr(game, "seat_range", (1, _MOST_SEATS_OFFERED))
    bots = list(bots_of(game))
    return {
        "name": game.info.name,
        "title": game.info.name.replace("-", " ").replace("_", " ").capitalize(),
        "summary": game.info.summary,
        "seats": game.seats,
        "seat_range": (least, max(game.seats, min(most, _MOST_SEATS_OFFERED))),
        "bots": bots,
        "rival": next(iter(game.bots()), "mcts" if _can_search(game, bots) else "random"),
        "picture": picture_of(game, None),
    }


def _can_search(game: Any, bots: list[str]) -> bool:
    try:
        return "mcts" in bots and game.resample(0, 0) is not None
    except TickboardError:
        return False


class Shelf:
    def __init__(self, specs: Sequence[str] = (), options: Mapping[str, Any] | None = None) -> None:
        self._games: dict[str, OwnGame] = {}
        for spec in specs:
            game = OwnGame(spec, options or {})
            try:
                game.load()
            except TickboardError:
                raise
            except Exception as error:
                raise blame_user_code(error) or error from None
            if self._games.setdefault(game.id, game) is not game:
                raise Refusal(f"two games are both called {quoted(game.id)}")

    def games(self) -> list[OwnGame]:
        """It loads any installed game that is new to it, so it belongs on a worker."""
        named = {game.about.get("name") for game in list(self._games.values())}
        for name in registry.games():
            if not (registry.is_built_in(name) or name in named or name in self._games):
                (game := OwnGame(name, {})).try_to_load()
                self._games.setdefault(name, game)
        return list(self._games.values())

    def find(self, id: str) -> OwnGame:
        for game in self.games():
            if game.id == id:
                return game
        raise Refusal(f"{quoted(id)} is not on this table; name it after `tickboard serve`", 404)

    def maker_of(self, name: str) -> registry.Factory | None:
        """For the game of a replay."""
        games = [] if registry.is_built_in(name) else self.games()
        return next((game.make for game in games if game.about.get("name") == name), None)

    def listing(self) -> list[dict[str, Any]]:
        return [{"id": game.id, "fault": game.fault, **game.about} for game in self.games()]

    async def watch(self, workers: Workers) -> None:
        """Load a game again whenever one of its files is saved."""
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            for game in [game for game in list(self._games.values()) if game.has_changed()]:
                await workers.chore(game.try_to_load)
                for listener in list(game.listeners):
                    listener()
