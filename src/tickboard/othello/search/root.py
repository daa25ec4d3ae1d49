"""The top of the tree: iterative deepening over one position's moves."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tickboard.othello import rules
from tickboard.othello.bitboard import squares_in
from tickboard.othello.rules import NO_MOVE, PASS, SQUARES
from tickboard.othello.search.context import CERTAIN, INFINITY, WIN, Workspace
from tickboard.othello.search.midgame import remembered_move, search_position
from tickboard.othello.search.patterns import DISC

_MIDGAME_CONFIDENCE = 14
_ENDGAME_CONFIDENCES = (8, 15)
_LEAST_SELECTIVE_EMPTIES = 18
_LOOK_SHORT_OF_END = 12
"""A selective search to the end costs about as much as an estimate that stops this far short."""


class Stage(NamedTuple):
    depth: int
    confidence: int


@dataclass
class Candidate:
    action: int
    child: tuple[int, int]
    score: int = 0
    """In eighths of a disc. Unless the move is among those wanted, only an upper bound."""
    stage: Stage | None = None
    """The search that last gave it a true score."""


class Stopped(Exception):
    """The search ran out of nodes or time."""


def load_kernels(workspace: Workspace) -> None:
    """Compile or load all that a search calls, so that none of it happens on the clock."""
    rules.play(rules.moves_of(0, 0), 0, 0)
    search_position(workspace.buffer, 0, 0, 0, 1, 0)
    remembered_move(workspace.buffer, 0, 0)


def stages(empties: int, depth: int) -> list[Stage]:
    """Ever better searches up to `depth`, or to an exact one. Each orders the moves of the next."""
    last = depth if depth < empties else max(1, empties - _LOOK_SHORT_OF_END)
    plan = [Stage(plies, _MIDGAME_CONFIDENCE) for plies in range(2 - last % 2, last + 1, 2)]
    if depth >= empties:
        if empties >= _LEAST_SELECTIVE_EMPTIES:
            plan += [Stage(empties, confidence) for confidence in _ENDGAME_CONFIDENCES]
        plan.append(Stage(empties, CERTAIN))
    return plan


class Root:
    """Finds true scores for the `wanted` best moves, and for `also` wherever it ranks."""

    def __init__(
        self, workspace: Workspace, own: int, other: int, wanted: int, also: int | None
    ) -> None:
        self._workspace, self._wanted, self._also = workspace, wanted, also
        self.empties = SQUARES - (own | other).bit_count()
        self.candidates = [
            Candidate(square, rules.play(own, other, square))
            for square in squares_in(rules.moves_of(own, other))
        ] or [Candidate(PASS, (other, own))]

    def best(self) -> list[Candidate]:
        also = [each for each in self.candidates[self._wanted :] if each.action == self._also]
        return self.candidates[: self._wanted] + also

    def deepen(self, stage: Stage) -> None:
        """Search every move again. If it raises `Stopped`, what it had found by then counts."""
        self._workspace.search.confidence = stage.confidence
        scored: list[Candidate] = []
        try:
            for candidate in self.candidates:
                if len(scored) >= self._wanted and candidate.action != self._also:
                    bar = scored[self._wanted - 1].score
                    bound = bar if bar == WIN else self._search(candidate, stage, bar, bar + 1)
                    if bound <= bar:
                        continue
                    candidate.score = self._true_score(candidate, stage, bound)
                else:
                    candidate.score = self._true_score(candidate, stage, candidate.score)
                candidate.stage = stage
                scored.append(candidate)
                scored.sort(key=lambda each: -each.score)
        finally:
            self.candidates = scored + [each for each in self.candidates if each not in scored]

    def line(self, candidate: Candidate) -> Iterator[int]:
        """A move and the best replies to it, as far as the table remembers."""
        yield candidate.action
        own, other = candidate.child
        for _ in range(1, candidate.stage.depth if candidate.stage else 0):
            passes = not rules.moves_of(own, other)
            if passes:
                own, other = other, own
            square = remembered_move(self._workspace.buffer, own, other)
            if square == NO_MOVE:
                return
            yield from (PASS, square) if passes else (square,)
            own, other = rules.play(own, other, square)

    def _true_score(self, candidate: Candidate, stage: Stage, guess: int) -> int:
        """Search a narrow window around a guess, and widen it on the side that fails."""
        to_end = stage.depth >= self.empties
        if to_end:  # final scores are even
            guess = round(guess / (2 * DISC)) * 2 * DISC
        width = DISC if to_end else 2 * DISC if candidate.stage else INFINITY
        alpha, beta = guess - width, guess + width
        while True:
            score = self._search(candidate, stage, max(alpha, -INFINITY), min(beta, INFINITY))
            if alpha < score < beta:
                return score
            if score <= alpha:
                alpha = score - width
            else:
                beta = score + width
            if stage.confidence == CERTAIN:  # so the bound can be trusted
                alpha, beta = score - width, score + width
            elif not to_end:
                width *= 2

    def _search(self, candidate: Candidate, stage: Stage, alpha: int, beta: int) -> int:
        depth = stage.depth - (candidate.action != PASS)
        score = -search_position(self._workspace.buffer, *candidate.child, -beta, -alpha, depth)
        if self._workspace.is_stopped():
            raise Stopped
        return score
