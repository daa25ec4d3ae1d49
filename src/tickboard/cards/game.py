"""The full game."""

from __future__ import annotations

import struct
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, cast

import msgspec
import numpy as np
from xxhash import xxh3_64_intdigest

from tickboard.cards.bots.planner import planned_action
from tickboard.cards.bots.selfplay import choose_randomly, play_on
from tickboard.cards.display.log import Logged, read_log, tree_lines
from tickboard.cards.display.names import REFUSALS, all_parts, name_of
from tickboard.cards.display.view import Move, moves_of, view_of
from tickboard.cards.engine import kernels
from tickboard.cards.engine.driver import run_task
from tickboard.cards.engine.moves import FIRST_CHOICE, NUM_ACTIONS
from tickboard.cards.engine.observe import OBSERVATION_SIZE
from tickboard.cards.engine.queue import Op
from tickboard.cards.engine.world import HASHED_BYTES, OFFSETS, WORLD, Result
from tickboard.cards.events import GameEvent
from tickboard.cards.library import Library, as_library, with_files
from tickboard.cards.position import Position
from tickboard.cards.states import saves
from tickboard.cards.states.setups import DeckSpec, GameSetup, setup_for
from tickboard.core.checks import check_seed, check_type
from tickboard.core.compiled import IDLE, CompiledGame
from tickboard.core.errors import FilePath, IllegalAction
from tickboard.core.interfaces import Bot, GameInfo, Snapshot, snapshot_data
from tickboard.core.records import Bytes

if TYPE_CHECKING:
    from PIL.Image import Image

_EXTENDED = OFFSETS["extended"]
_TICKS = struct.Struct("<I")
_IGNORED_REWARDS = np.empty(2, np.float32)


class _Info:
    """Only an extended game has the actions that choose, so others keep their released number."""

    _usual = GameInfo(
        "cards",
        "A duel of minions, spells, triggers and auras, where every card is data",
        hidden_information=True,
        num_actions=FIRST_CHOICE,
        observation_shape=(OBSERVATION_SIZE,),
    )
    _extended = msgspec.structs.replace(_usual, num_actions=NUM_ACTIONS)

    def __get__(self, game: CardsGame | None, owner: type) -> GameInfo:
        return self._extended if game is not None and game._memory[_EXTENDED] else self._usual


class CardsGame(CompiledGame):
    """A duel between two decks, starting at the mulligan or at a given `position`.

    `decks` are two names, deck codes, deck lists as text, or `Deck`s. `cards` adds to the built-in
    cards, as a `Library` or as TOML text. `file` is a TOML file that does the same.
    """

    info = cast(GameInfo, _Info())
    _kernels = kernels.KERNELS
    _observation_dtype = np.int32

    def __init__(
        self,
        seed: int = 0,
        decks: str | Sequence[DeckSpec] | None = None,
        position: Position | dict[str, Any] | None = None,
        cards: Library | str | Sequence[str] | None = None,
        file: FilePath | None = None,
    ) -> None:
        library = with_files(as_library(cards), [] if file is None else [file])
        self._attach(setup_for(library, decks, position), np.empty(WORLD.itemsize, np.uint8))
        kernels.start(self._state, self._tables, check_seed(seed))

    def _attach(self, setup: GameSetup, state: Bytes) -> Self:
        self._setup, self._tables = setup, setup.tables
        self._state, self._memory, self._codes = state, state.data, np.empty(2, np.int32)
        self._last: tuple[bytes, int] | None = None  # a state, and the action taken in it
        return self

    @property
    def library(self) -> Library:
        """The cards that this game knows: the built-in ones, and any that it was given."""
        return self._setup.library

    @property
    def seats(self) -> int:
        return 2

    @property
    def ticks(self) -> int:
        return int(_TICKS.unpack_from(self._memory, OFFSETS["ticks"])[0])

    @property
    def options(self) -> dict[str, Any]:
        options: dict[str, Any] = msgspec.json.decode(self._setup.key)
        return options

    @property
    def _buffer(self) -> Bytes:
        return self._state

    def _adopt(self, buffer: Bytes) -> None:
        self._attach(self._setup, buffer[: WORLD.itemsize])

    def tick(self, actions: Sequence[int | None] = ()) -> None:
        seat = self._memory[OFFSETS["active"]]
        action = actions[seat] if type(actions) is list and seat < len(actions) <= 2 else None
        is_usual = type(action) is int and 0 <= action < FIRST_CHOICE
        if not (is_usual and actions.count(None) == len(actions) - 1):
            action = self._moves(actions).get(seat)
        if action is None:
            return
        before, self._codes[seat], self._codes[1 - seat] = self._memory.tobytes(), action, IDLE
        if kernels.tick(self._state, self._tables, self._codes, _IGNORED_REWARDS):
            name, reason = self.action_name(action), self._refusal(action)
            raise IllegalAction(f"seat {seat} can't take the action {name!r}: {reason}")
        self._last = before, action

    def _refusal(self, action: int) -> str | None:
        return REFUSALS.get(kernels.why_refused(self._state, self._tables, action))

    def to_act(self) -> list[int]:
        seats = kernels.to_act(self._state, self._tables)
        return [seats >> 1] if seats else []

    def is_over(self) -> bool:
        """Whether the duel has been won or drawn."""
        return self._memory[OFFSETS["result"]] != Result.ONGOING

    def scores(self) -> list[int]:
        """1 for the winner, and otherwise 0."""
        return [int(reward > 0) for reward in self.rewards()]

    def rewards(self) -> list[float]:
        return list(map(float, kernels.OUTCOMES[self._memory[OFFSETS["result"]]]))

    def state_hash(self) -> int:
        return xxh3_64_intdigest(self._memory[: HASHED_BYTES[self._memory[_EXTENDED]]])

    def snapshot(self) -> object:
        return Snapshot(self._setup.key, self._memory.tobytes())

    def restore(self, snapshot: Any) -> None:
        self._memory[:] = snapshot_data(snapshot, self._setup.key)
        self._last = None

    def clone(self) -> Self:
        return object.__new__(type(self))._attach(self._setup, self._state.copy())

    def restarted(self, seed: int) -> Self:
        twin = self.clone()
        kernels.start(twin._state, twin._tables, check_seed(seed))
        return twin

    def resample(self, seat: int, seed: int) -> Self:
        """A clone with both decks' order, the other hand, its Secrets and the generator dealt anew.

        Deck lists are open, so the opponent's unseen cards are shuffled among those places. One
        that an effect made unseen is made anew, and so are the options of their Discover.
        """
        twin = self.clone()
        kernels.resample(twin._state, twin._tables, self._check_seat(seat), check_seed(seed))
        return twin

    def dump_state(self) -> bytes:
        return saves.dump(self._setup, self._state)

    def load_state(self, data: bytes) -> None:
        self._attach(*saves.load(self._setup, data))

    def view(self, seat: int | None = None) -> dict[str, Any]:
        return view_of(self._setup, self._state, self._check_viewer(seat))

    def picture(self, seat: int | None = None) -> Image:
        from tickboard.cards.display.picture import draw_table

        return draw_table(self.view(seat))

    def action_name(self, action: int) -> str:
        """An action in words, which `parse_action` reads back."""
        return name_of(all_parts()[self._check_action(action)])

    def moves(self, seat: int) -> list[Move]:
        """`legal_actions`, each with the cards and characters that it involves."""
        return moves_of(self.library, self._state, self.legal_actions(seat))

    def events(self, seat: int | None = None) -> list[GameEvent]:
        """What the last action caused, as a seat or a spectator saw it. A copy starts with none."""
        return [event for event, _ in self._last_log(seat)]

    def explain(self, seat: int | None = None) -> str:
        """The last action's `events` as text, indented to show what caused what."""
        return "\n".join(tree_lines(self._last_log(seat)))

    def _last_log(self, seat: int | None) -> list[Logged]:
        # Ticks keep no log. The last is played again with one, for those who ask.
        viewer = self._check_viewer(seat)
        if self._last is None:
            return []
        before, action = self._last
        state, actor = np.frombuffer(before, np.uint8).copy(), before[OFFSETS["active"]]
        entries = run_task(state, self._tables, Op.MOVE, side=actor, code=action)
        return read_log(self.library, entries, [] if viewer is None else [viewer])

    def bots(self) -> Mapping[str, Bot]:
        return {"random": random_bot, "greedy": greedy_bot, "planner": planner_bot}

    def _play_compiled(self, players: Sequence[Bot], seed: int, ticks: int) -> bool:
        if not all(player in (random_bot, greedy_bot) for player in players):
            return False
        greedy_seats = sum((player is greedy_bot) << seat for seat, player in enumerate(players))
        before = np.empty_like(self._state)
        while ticks and not self.is_over():
            taken, action = play_on(self._state, before, self._tables, greedy_seats, seed, ticks)
            self._last, ticks = (before.tobytes(), action), ticks - taken
        return True


def _is_to_act(game: CardsGame, seat: int) -> bool:
    """A kernel would take another game's buffer for its own."""
    return check_type("the game", game, CardsGame)._check_seat(seat) in game.to_act()


def random_bot(game: CardsGame, seat: int, seed: int) -> int | None:
    """Any legal action, with equal chance: the choice that compiled self-play makes too."""
    if not _is_to_act(game, seat):
        return None
    return choose_randomly(game._state, game._tables, check_seed(seed))


def greedy_bot(game: CardsGame, seat: int, seed: int) -> int | None:
    """It takes the action that most improves its position at once, or else ends the turn."""
    if not _is_to_act(game, seat):
        return None
    state, before = game._state.copy(), np.empty_like(game._state)
    return play_on(state, before, game._tables, 1 << seat, check_seed(seed), 1)[1]


def planner_bot(game: CardsGame, seat: int, seed: int) -> int | None:
    """It looks for a way to win this turn, and otherwise for the best way to play all of it."""
    if not _is_to_act(game, seat):
        return None
    return planned_action(game._state, game._tables, check_seed(seed))
