"""Rows whose rules are Python.

`_run` is the twin of the compiled driver's, on lists: that one, run as Python, spends several
times as long on NumPy's scalars as most games do on their rules. A test holds the two together.
"""

import inspect
import struct
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tickboard.core.compiled import IDLE
from tickboard.lab.rows import NOBODY, Order, next_seed
from tickboard.lab.stepping.keeper import Chosen, Keeper
from tickboard.play.interpreted import Slot
from tickboard.play.plain.games import PlainGame

_START, _RESTART, _WAIT, _PLAY = map(int, (Order.START, Order.RESTART, Order.WAIT, Order.PLAY))


class _Shown(NamedTuple):
    """Flat lists, on their way into the arrays."""

    steps: list[int]
    to_act: list[int]
    rewards: list[float]
    legal: list[int]
    ends: list[int]
    """Where each view's actions stop in `legal`."""


class PlainKeeper(Keeper):
    _waiting: list[list[int]] | None = None
    """The seats yet to act in each row, as a user's `to_act` can cost as much as a tick."""

    @cached_property
    def _observe(self) -> Callable[[Any, int, int], None]:
        """`(game, seat, view)`, where the views of all rows are counted together."""
        first = self.rules.first
        seen = self.rows.observations.reshape(-1, *first.observation(0).shape)

        def observe(game: Any, seat: int, view: int) -> None:
            seen[view] = game.observation(seat)

        is_default = inspect.unwrap(type(first).observation) is PlainGame.observation
        if not (is_default and isinstance(first, PlainGame) and (flatten := first._flattener())):
            return observe
        pack_into, memory = struct.Struct(f"{seen.shape[1]}f").pack_into, seen.data
        size = seen.shape[1] * seen.itemsize

        def observe_default(game: Any, seat: int, view: int) -> None:
            try:
                pack_into(memory, view * size, *flatten(game.state))
            except Exception:  # a state that doesn't fit its types, which the game can explain
                observe(game, seat, view)

        return observe_default

    def _set_states(self, chosen: Chosen, states: NDArray[Any]) -> None:
        self.rows.states[chosen] = self.rules.take(states, np.arange(len(states)))
        if len(states) > 1 or len(self.rows.states) == 1:  # one alone is about to be looked at
            self._waiting = None

    def _run(self, first: int, stop: int) -> None:
        rows, model, together = self.rows, self.rules.first, self.together
        max_steps, autoreset, seats = self.pace.max_steps, self.pace.autoreset, model.seats
        slots: list[Slot] = rows.states.tolist()
        waiting = self._waiting = self._waiting or [slot.waiting() for slot in slots]
        observe = self._observe
        chosen = first + np.flatnonzero(rows.orders[first:stop])
        given = (
            array[chosen].tolist() for array in (rows.orders, rows.actions, rows.steps, rows.live)
        )
        shown = all_steps, all_seats, rewards, legal, ends = _Shown([], [], [], [], [])
        nothing, every_seat = [0.0] * seats, range(seats)
        rows.terminated[chosen] = rows.truncated[chosen] = False
        for row, order, asked, steps, live in zip(chosen.tolist(), *given, strict=True):
            slot, acting, gained = slots[row], waiting[row], nothing
            game = slot.game
            if order >= _WAIT:
                actor = acting[0] if acting else 0
                if live and order == _PLAY:
                    if together or len(acting) > 1 or slot.chosen:
                        gained = self._play_together(slot, acting, asked)
                        acting = slot.waiting()
                    else:
                        moves: list[int | None] = [None] * seats
                        moves[actor] = asked[0]
                        game._play(moves)
                        gained, acting = game.rewards(), [*game.to_act()]
                steps += live
                if not acting or steps >= max_steps:
                    (rows.truncated if acting else rows.terminated)[row] = True
                    if live or autoreset:
                        for view, seat in enumerate(every_seat if together else [actor]):
                            rows.final_observations[row, view] = game.observation(seat).reshape(-1)
                    order = _RESTART if autoreset else order
            elif order < _START:
                acting = slot.waiting()
            if _START <= order <= _RESTART:
                seed = asked[0] % 2**64 if order == _START else next_seed(rows.seeds[row])
                game = slot.game = model.restarted(seed)
                rows.seeds[row], slot.chosen, steps, acting = seed, {}, 0, [*game.to_act()]
            if together:
                for seat in every_seat:
                    observe(game, seat, row * seats + seat)
                    legal += game.legal_actions(seat) if seat in acting else ()
                    ends.append(len(legal))
                    all_seats.append(seat in acting)
            else:
                observe(game, acting[0] if acting else 0, row)
                legal += game.legal_actions(acting[0]) if acting else ()
                ends.append(len(legal))
                all_seats.append(acting[0] if acting else NOBODY)
            waiting[row] = acting
            all_steps.append(steps)
            rewards += gained
        self._show(chosen, shown)

    def _play_together(self, slot: Slot, acting: list[int], asked: list[int]) -> list[float]:
        game = slot.game
        seats = range(game.seats)
        slot.chosen |= {s: asked[s] for s in acting} if self.together else {acting[0]: asked[0]}
        if not self.together and len(acting) > 1:
            return [0.0] * len(seats)
        chosen, slot.chosen = slot.chosen, {}
        moves = [None if chosen.get(seat, IDLE) == IDLE else chosen[seat] for seat in seats]
        (game._play if self.pace.turn_based else game.tick)(moves)
        totals = game.rewards()
        for _ in range(self.pace.ticks_per_step - 1):
            if not game.to_act():
                break
            game._play([None] * len(seats))
            totals = [old + new for old, new in zip(totals, game.rewards(), strict=True)]
        return totals

    def _show(self, chosen: NDArray[np.intp], shown: _Shown) -> None:
        rows, (steps, seats, rewards, legal, ends) = self.rows, shown
        views = rows.to_act.shape[1]
        rows.steps[chosen], rows.to_act[chosen] = steps, np.reshape(seats, (-1, views))
        rows.rewards[chosen] = np.array(rewards, np.float32).reshape(-1, rows.rewards.shape[1])
        acts = rows.to_act[chosen].any(axis=1) if self.together else rows.to_act[chosen, 0] >= 0
        rows.live[chosen] = acts & (rows.steps[chosen] < self.pace.max_steps)
        masks = np.zeros((len(ends), rows.legal_mask.shape[2]), np.bool_)
        counts = np.diff(np.array([0, *ends]))
        masks[np.repeat(np.arange(len(ends)), counts), np.array(legal, np.intp)] = True
        rows.legal_mask[chosen] = masks.reshape(-1, *rows.legal_mask.shape[1:])
