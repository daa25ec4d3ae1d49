"""A game's whole tree, walked once and kept in sequence form.

A sequence is an information set with one of its actions, and so all that one seat has chosen up to
there. Sequence 0 is the empty one, and a set's number is higher than those of the sets before it.
An ending is then only a sequence for each seat, with what it pays, weighted by chance.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any, NamedTuple, TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_128_digest

from tickboard.core.errors import InvalidArgument, TickboardError
from tickboard.core.rng import Rng
from tickboard.lab.equilibria.chance import Change, TooLarge, outcomes, refuse_if_surely_over
from tickboard.play.plain.games import PlainGame

Plain: TypeAlias = PlainGame[Any]

_ENCODER = msgspec.msgpack.Encoder(enc_hook=lambda value: value.tolist(), order="sorted")


class Sequences(NamedTuple):
    """What the kernels take."""

    owners: NDArray[np.int64]
    """By information set, its seat."""
    parents: NDArray[np.int64]
    """By set, the seat's sequence that leads to it."""
    firsts: NDArray[np.int64]
    """By set, its first sequence; and one more, where the last set's stop."""
    endings: NDArray[np.int32]
    """By ending and seat, a sequence."""
    payoffs: NDArray[np.float64]


class Tree(NamedTuple):
    sequences: Sequences
    actions: NDArray[np.int64]
    """By sequence."""
    examples: list[bytes]
    """By set, the state of one of its positions."""
    by_sight: dict[bytes, int]
    """The sets that `sight_of` alone tells from all others."""
    by_state: dict[tuple[int, int], dict[int, float]]
    """For the rest: by seat and state, each set that it can be in, and chance's part in that."""
    nodes: int


class _Node(NamedTuple):
    game: Plain
    chance: float
    memories: tuple[bytes, ...]
    """By seat, a digest of all that it had seen before."""
    sequences: tuple[int, ...]


def sight_of(game: Plain, seat: int, legal: list[int]) -> bytes:
    return xxh3_128_digest(_ENCODER.encode((seat, game.ticks, game.view(seat), legal)))


def build_tree(first: Plain, most_nodes: int) -> Tree:
    try:
        return _Builder(first, most_nodes).build()
    except TooLarge:
        raise InvalidArgument(
            f"{first.info.name}'s tree is too large for CFR: it has more than {most_nodes:,} "
            "nodes. Solve a smaller game, or raise max_nodes"
        ) from None


class _Builder:
    def __init__(self, first: Plain, most_nodes: int) -> None:
        self.first, self.most_nodes, self.nodes = first, most_nodes, 0
        self.numbers: dict[tuple[bytes, int], int] = {}
        self.owners: list[int] = []
        self.parents: list[int] = []
        self.firsts, self.actions = [1], [-1]
        self.examples: list[bytes] = []
        self.sights: list[bytes] = []
        self.by_state: dict[tuple[int, int], dict[int, float]] = defaultdict(dict)
        self.payoffs: dict[tuple[int, ...], list[float]] = {}

    def build(self) -> Tree:
        seats, starts = self.first.seats, self.merged(self.start)
        self.nodes, counted = 0, self.nodes
        refuse_if_surely_over(self.most_nodes, partial(self.odds_of_random_game, starts))
        self.nodes = counted
        stack = [_Node(game, chance, (b"",) * seats, (0,) * seats) for game, chance in starts]
        stack.reverse()
        while stack:
            stack += reversed(list(self.children(stack.pop())))
        return self.tree()

    def start(self, rng: Rng) -> Plain:
        (game := self.first.clone())._begin(rng)
        return game

    def merged(self, change: Change) -> list[tuple[Plain, float]]:
        """The outcomes, with those that are the same state as one."""
        found: dict[int, tuple[Plain, float]] = {}
        for game, chance in outcomes(change, self.most_nodes):
            self.nodes += 1
            if self.nodes > self.most_nodes:
                raise TooLarge
            if chance == 1:
                return [(game, chance)]
            key = game.state_hash()
            found[key] = game, chance + found.get(key, (game, 0))[1]
        return list(found.values())

    def after(self, game: Plain, moves: dict[int, int]) -> list[tuple[Plain, float]]:
        def step(rng: Rng) -> Plain:
            (twin := game.clone()).rng = rng
            twin._play([moves.get(seat) for seat in range(game.seats)])
            return twin

        if game.ticks >= game.info.default_ticks:
            raise TooLarge
        return self.merged(step)

    def odds_of_random_game(self, starts: list[tuple[Plain, float]], seed: int) -> float:
        rng, self.nodes = Rng(seed), 0
        game, odds = rng.choice(starts)[0], len(starts)
        while odds <= 2 * self.most_nodes and (choices := self.choices(game)):
            following = self.after(
                game, {seat: rng.choice(legal) for seat, legal in choices.items()}
            )
            odds *= len(following) * math.prod(map(len, choices.values()))
            game = rng.choice(following)[0]
        return odds

    def choices(self, game: Plain) -> dict[int, list[int]]:
        found = {seat: sorted(map(int, game.legal_actions(seat))) for seat in game.to_act()}
        if not all(found.values()):
            raise TickboardError(f"{game.info.name} gives a seat that is to act no legal action")
        return found

    def children(self, node: _Node) -> Iterator[_Node]:
        game, chance, memories, sequences = node
        if not (choices := self.choices(game)):
            paid = self.payoffs.get(sequences, [0.0] * game.seats)
            scores = zip(paid, game.scores(), strict=True)
            self.payoffs[sequences] = [total + chance * float(score) for total, score in scores]
            return
        sights = [sight_of(game, seat, choices.get(seat, [])) for seat in range(game.seats)]
        memories = tuple(xxh3_128_digest(a + b) for a, b in zip(memories, sights, strict=True))
        options, state = [], game.state_hash()
        for seat, legal in choices.items():
            number = self.numbers.setdefault((memories[seat], sequences[seat]), len(self.owners))
            if number == len(self.owners):
                self.add_set(game, seat, sequences[seat], legal, sights[seat])
            sets = self.by_state[seat, state]
            sets[number] = sets.get(number, 0) + chance
            options.append(range(self.firsts[number], self.firsts[number + 1]))
        for picked in product(*options):
            chosen = dict(zip(choices, picked, strict=True))
            later = tuple(chosen.get(seat, old) for seat, old in enumerate(sequences))
            moves = {seat: self.actions[sequence] for seat, sequence in chosen.items()}
            for child, share in self.after(game, moves):
                yield _Node(child, chance * share, memories, later)

    def add_set(self, game: Plain, seat: int, parent: int, legal: list[int], sight: bytes) -> None:
        self.owners.append(seat)
        self.parents.append(parent)
        self.actions += legal
        self.firsts.append(len(self.actions))
        self.examples.append(game.dump_state())
        self.sights.append(sight)

    def tree(self) -> Tree:
        sets: dict[bytes, list[int]] = defaultdict(list)
        for number, sight in enumerate(self.sights):
            sets[sight].append(number)
        by_sight = {sight: found[0] for sight, found in sets.items() if len(found) == 1}
        by_state = {
            key: found
            for key, found in self.by_state.items()
            if self.sights[next(iter(found))] not in by_sight
        }
        sequences = Sequences(
            np.array(self.owners, np.int64),
            np.array(self.parents, np.int64),
            np.array(self.firsts, np.int64),
            np.array(list(self.payoffs), np.int32),
            np.array(list(self.payoffs.values()), np.float64),
        )
        actions = np.array(self.actions, np.int64)
        return Tree(sequences, actions, self.examples, by_sight, by_state, self.nodes)
