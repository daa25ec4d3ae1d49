"""A card game's rules engine, with triggers and auras, in which every card is data."""

from tickboard.cards import events
from tickboard.cards.balancing.matchups import balance
from tickboard.cards.balancing.matrices import matrix
from tickboard.cards.decks import Deck
from tickboard.cards.display.view import Move
from tickboard.cards.events import Entity, GameEvent
from tickboard.cards.game import CardsGame
from tickboard.cards.library import Card, Library, load_cards, parse_cards
from tickboard.cards.position import Held, Minion, Position, Side, Weapon
from tickboard.cards.reports import BalanceReport, MatrixReport
from tickboard.cards.scenarios.harness import Harness
from tickboard.cards.scenarios.runner import ScenarioResult, read_scenarios, run_scenario

__all__ = [
    "BalanceReport",
    "Card",
    "CardsGame",
    "Deck",
    "Entity",
    "GameEvent",
    "Harness",
    "Held",
    "Library",
    "MatrixReport",
    "Minion",
    "Move",
    "Position",
    "ScenarioResult",
    "Side",
    "Weapon",
    "balance",
    "events",
    "load_cards",
    "matrix",
    "parse_cards",
    "read_scenarios",
    "run_scenario",
]
