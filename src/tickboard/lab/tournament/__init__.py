"""Tournaments between bots."""

from tickboard.lab.tournament.results import GameResult
from tickboard.lab.tournament.running import MatchReport, match
from tickboard.lab.tournament.standings import Standing

__all__ = ["GameResult", "MatchReport", "Standing", "match"]
