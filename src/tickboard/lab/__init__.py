"""For game-AI research: batches, environments, tree search and tournaments, on any `Game`."""

from tickboard.lab.batch import Batch
from tickboard.lab.environments import (
    gymnasium_env,
    gymnasium_vector_env,
    pettingzoo_env,
    pettingzoo_parallel_env,
)
from tickboard.lab.environments import register_ids as _register_ids
from tickboard.lab.equilibria import CFR
from tickboard.lab.symmetry import augment
from tickboard.lab.tournament import GameResult, MatchReport, Standing, match
from tickboard.play.search import MCTS, BatchSearchResult, SearchResult

__all__ = [
    "CFR",
    "MCTS",
    "Batch",
    "BatchSearchResult",
    "GameResult",
    "MatchReport",
    "SearchResult",
    "Standing",
    "augment",
    "gymnasium_env",
    "gymnasium_vector_env",
    "match",
    "pettingzoo_env",
    "pettingzoo_parallel_env",
]

_register_ids()
