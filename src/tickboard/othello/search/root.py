"""The top of the tree: iterative deepening over one position's moves."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tickboard.othello import rules
from tickboard.othello.bitboard import squares_in
from tickboard.othello.rules import NO_MOVE, PASS, SQUARES
from tickboard.othello.search.context import CERTAIN, INFINITY, WIN
from tickboard.othello.search.midgame import remembered_move
from tickboard.othello.search.network import DISC
from tickboard.othello.search.workspace import Workspace

_MIDGAME_CONFIDENCE = 11
_ENDGAME_CONFIDENCES = {7: 22, 10: 15, 13: 24, 16: 17, 23: 22}
"""Each with the fewest empty squares at which it is worth a search."""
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

    @cached_property
    def replies(self) -> int:
        return rules.moves_of(*self.child).bit_count()


def load_kernels(workspace: Workspace) -> None:
    """Compile or load all that a search calls, so that none of it happens on the clock."""
    rules.play(rules.moves_of(0, 0), 0, 0)
    workspace.begin()
    workspace.search((0, 0), 0, 1, 0, CERTAIN)
    remembered_move(workspace.buffers[0], 0, 0)


def stages(empties: int, depth: int) -> list[Stage]:
    """Ever better searches up to `depth`, or to an exact one. Each orders the moves of the next."""
    last = depth if depth < empties else max(1, empties - _LOOK_SHORT_OF_END)
    plan = [Stage(plies, _MIDGAME_CONFIDENCE) for plies in range(2 - last % 2, last + 1, 2)]
    if depth >= empties:
        plan += [
            Stage(empties, c) for c, fewest in _ENDGAME_CONFIDENCES.items() if empties >= fewest
        ]
        plan.append(Stage(empties, CERTAIN))
    return plan


def _worst_last(candidate: Candidate) -> tuple[int, int]:
    return -candidate.score, candidate.replies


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
        scored: list[Candidate] = []
        try:
            for candidate in self.candidates:
                if len(scored) >= self._wanted and candidate.action != self._also:
                    bar = self._bar(candidate, scored[self._wanted - 1], stage)
                    bound = bar if bar == WIN else self._search(candidate, stage, bar, bar + 1)
                    if bound <= bar:
                        continue
                    # It is known to be better, even if time runs out before its score is.
                    candidate.score, candidate.stage = bound, stage
                    scored.append(candidate)
                    candidate.score = self._true_score(candidate, stage, bound)
                else:
                    candidate.score = self._true_score(candidate, stage, candidate.score)
                    candidate.stage = stage
                    scored.append(candidate)
                scored.sort(key=_worst_last)
        finally:
            scored.sort(key=_worst_last)
            self.candidates = scored + [each for each in self.candidates if each not in scored]

    def line(self, candidate: Candidate) -> Iterator[int]:
        """A move and the best replies to it, as far as the table remembers."""
        yield candidate.action
        (own, other), score = candidate.child, -candidate.score
        is_exact = candidate.stage == (self.empties, CERTAIN)
        for _ in range(1, candidate.stage.depth if candidate.stage else 0):
            passes = not rules.moves_of(own, other)
            if passes:
                own, other, score = other, own, -score
            square, proven = remembered_move(self._workspace.buffers[0], own, other)
            if square == NO_MOVE or (is_exact and proven < score):
                return
            yield from (PASS, square) if passes else (square,)
            (own, other), score = rules.play(own, other, square), -score

    def _bar(self, candidate: Candidate, rival: Candidate, stage: Stage) -> int:
        """The score to beat. Before a proof, a tie goes to fewer replies: that is less to prove."""
        is_before_proof = stage.depth >= self.empties and stage.confidence != CERTAIN
        return rival.score - (is_before_proof and candidate.replies < rival.replies)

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
        return -self._workspace.search(candidate.child, -beta, -alpha, depth, stage.confidence)
