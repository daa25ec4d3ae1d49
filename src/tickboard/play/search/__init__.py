"""Monte Carlo tree search for any turn-based game."""

from tickboard.play.search.bot import MCTS, BatchSearchResult, SearchResult

__all__ = ["MCTS", "BatchSearchResult", "SearchResult"]
