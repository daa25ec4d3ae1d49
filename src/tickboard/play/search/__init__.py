"""Monte Carlo tree search for any turn-based game."""

from tickboard.play.search.bot import MCTS, SearchResult

__all__ = ["MCTS", "SearchResult"]
