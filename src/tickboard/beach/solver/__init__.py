"""The puzzle solver."""

from tickboard.beach.solver.solving import Solution, solve

__all__ = ["Solution", "solve"]
