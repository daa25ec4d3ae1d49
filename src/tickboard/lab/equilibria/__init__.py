"""Equilibria of small plain games, by counterfactual regret minimisation."""

from tickboard.lab.equilibria.solver import CFR

__all__ = ["CFR"]
