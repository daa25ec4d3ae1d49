"""`tickboard.new` as type checkers see it. It stands above `core`, which may not name a game."""

from collections.abc import Callable
from typing import Any, Literal, TypeVar, overload

from tickboard.beach import BeachGame
from tickboard.cards import CardsGame
from tickboard.core.interfaces import Simulation
from tickboard.othello import OthelloGame
from tickboard.sokoban import SokobanGame
from tickboard.world import World

_Made = TypeVar("_Made", bound=Simulation)
_World = Literal["sand", "life", "heat"]

@overload
def new(game: Literal["beach"], /, seed: int | None = None, **options: Any) -> BeachGame: ...
@overload
def new(game: Literal["othello"], /, seed: int | None = None, **options: Any) -> OthelloGame: ...
@overload
def new(game: Literal["sokoban"], /, seed: int | None = None, **options: Any) -> SokobanGame: ...
@overload
def new(game: Literal["cards"], /, seed: int | None = None, **options: Any) -> CardsGame: ...
@overload
def new(game: _World, /, seed: int | None = None, **options: Any) -> World: ...
@overload
def new(game: str, /, seed: int | None = None, **options: Any) -> Any: ...
@overload
def new(game: _Made, /, seed: int | None = None, **options: Any) -> _Made: ...
@overload
def new(game: Callable[..., _Made], /, seed: int | None = None, **options: Any) -> _Made: ...
