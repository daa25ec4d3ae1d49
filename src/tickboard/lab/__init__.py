"""For game-AI research: batches, environments, tree search and tournaments, on any `Game`."""

from tickboard.lab.batch import Batch
from tickboard.lab.environments import (
    gymnasium_env,
    gymnasium_vector_env,
    pettingzoo_env,
    pettingzoo_parallel_env,
)
from tickboard.lab.environments import register_ids as _register_ids
from tickboard.lab.tournament import GameResult, MatchReport, Standing, match
from tickboard.play.search import MCTS, BatchSearchResult, SearchResult

__all__ = [
    "MCTS",
    "Batch",
    "BatchSearchResult",
    "GameResult",
    "MatchReport",
    "SearchResult",
    "Standing",
    "gymnasium_env",
    "gymnasium_vector_env",
    "match",
    "pettingzoo_env",
    "pettingzoo_parallel_env",
]

_register_ids()
