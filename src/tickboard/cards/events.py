"""The log: what happened, as typed events. `str(event)` is a sentence."""

from typing import Any, ClassVar

import msgspec
from msgspec import Struct

from tickboard.cards.language.text import times_text
from tickboard.cards.position import PLAYERS

__all__ = [
    "Activated",
    "ArmorGained",
    "Attacked",
    "CardAdded",
    "CardLost",
    "Countered",
    "Damaged",
    "Died",
    "Drew",
    "Enchanted",
    "Entity",
    "Equipped",
    "Fatigued",
    "Frozen",
    "GameEnded",
    "GameEvent",
    "Healed",
    "ManaGained",
    "MarkedForDestruction",
    "Mulliganed",
    "Multiplier",
    "Overloaded",
    "PowerUsed",
    "Redirected",
    "Returned",
    "SecretRevealed",
    "ShieldLost",
    "Silenced",
    "SpellCast",
    "Stolen",
    "Summoned",
    "Transformed",
    "Triggered",
    "TurnEnded",
    "TurnStarted",
]


class Entity(Struct, frozen=True):
    """A hero, minion, weapon, spell or hero power. Its `id` lasts while it stays in play.

    `name` is "hero" for a hero, and None for a Secret that the reader may not see.
    """

    id: int
    name: str | None
    seat: int

    def __str__(self) -> str:
        return f"{PLAYERS[self.seat]}'s {self.name or 'Secret'}"


class Multiplier(Struct, frozen=True):
    """An aura that multiplied a trigger."""

    card: str
    times: int
    stacking: str

    def __str__(self) -> str:
        return f"{self.card} (x{self.times}, {self.stacking})"


class GameEvent(Struct, frozen=True, kw_only=True, tag=True):
    """`depth` is how far it is nested within the outermost Phase that `phase` names."""

    phase: str | None = None
    depth: int = 0

    _says: ClassVar[str]

    def __str__(self) -> str:
        fields = msgspec.structs.asdict(self)
        return self._says.format(**fields, player=PLAYERS[fields.get("seat", 0)]) + self._more()

    def _more(self) -> str:
        return ""

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON, with the class's name as `type` and the sentence as `text`."""
        return {**msgspec.to_builtins(self), "text": str(self)}


def _clause(link: str, thing: object) -> str:
    return f" {link} {thing}" if thing else ""


class Summoned(GameEvent, frozen=True):
    """A minion entered play, from hand or by an effect."""

    minion: Entity
    by: Entity | None
    from_hand: bool
    _says = "{minion} is"

    def _more(self) -> str:
        return " played from hand" if self.from_hand else " summoned" + _clause("by", self.by)


class SpellCast(GameEvent, frozen=True):
    spell: Entity
    target: Entity | None
    _says = "{spell} is cast"

    def _more(self) -> str:
        return _clause("on", self.target)


class PowerUsed(GameEvent, frozen=True):
    power: Entity
    target: Entity | None
    _says = "{power} is used"

    def _more(self) -> str:
        return _clause("on", self.target)


class Equipped(GameEvent, frozen=True):
    weapon: Entity
    _says = "{weapon} is equipped"


class Attacked(GameEvent, frozen=True):
    """An attack was declared."""

    attacker: Entity
    defender: Entity
    _says = "{attacker} attacks {defender}"


class Redirected(GameEvent, frozen=True):
    defender: Entity
    _says = "{defender} becomes the defender"


class Damaged(GameEvent, frozen=True):
    """`amount` includes what Armor absorbed. Fatigue has no source."""

    target: Entity
    source: Entity | None
    amount: int
    _says = "{target} takes {amount} damage"

    def _more(self) -> str:
        return _clause("from", self.source)


class ShieldLost(GameEvent, frozen=True):
    target: Entity
    _says = "{target} loses Divine Shield"


class Healed(GameEvent, frozen=True):
    target: Entity
    source: Entity | None
    amount: int
    _says = "{target} is healed for {amount}"


class ArmorGained(GameEvent, frozen=True):
    seat: int
    amount: int
    _says = "{player} gains {amount} Armor"


class ManaGained(GameEvent, frozen=True):
    seat: int
    amount: int
    _says = "{player} gains {amount} mana this turn"


class Overloaded(GameEvent, frozen=True):
    seat: int
    amount: int
    _says = "{player} is overloaded by {amount}"


class Enchanted(GameEvent, frozen=True):
    target: Entity
    source: Entity | None
    change: str
    _says = "{target} gets {change}"


class MarkedForDestruction(GameEvent, frozen=True):
    """It is pending destroy, and dies when the Phase ends."""

    target: Entity
    source: Entity | None
    _says = "{target} is marked for destruction"


class Silenced(GameEvent, frozen=True):
    target: Entity
    _says = "{target} is silenced"


class Frozen(GameEvent, frozen=True):
    target: Entity
    _says = "{target} is frozen"


class Transformed(GameEvent, frozen=True):
    target: Entity
    into: Entity
    _says = "{target} is transformed into {into.name}"


class Returned(GameEvent, frozen=True):
    target: Entity
    _says = "{target} returns to hand"


class Stolen(GameEvent, frozen=True):
    target: Entity
    seat: int
    _says = "{player} takes control of {target}"


class Died(GameEvent, frozen=True):
    target: Entity
    _says = "{target} dies"


class Drew(GameEvent, frozen=True):
    """`card` is None if the reader may not see it."""

    seat: int
    card: str | None
    _says = "{player} draws "

    def _more(self) -> str:
        return self.card or "a card"


class CardAdded(GameEvent, frozen=True):
    seat: int
    card: str
    _says = "{player} gets {card}"


class CardLost(GameEvent, frozen=True):
    """A card was discarded, or came to a full hand. Both players see which."""

    seat: int
    card: str
    _says = "{player} loses {card}"


class Fatigued(GameEvent, frozen=True):
    seat: int
    amount: int
    _says = "{player} has no card to draw: fatigue {amount}"


class SecretRevealed(GameEvent, frozen=True):
    secret: Entity
    _says = "{secret} is revealed"


class Countered(GameEvent, frozen=True):
    spell: Entity
    _says = "{spell} is countered"


class Triggered(GameEvent, frozen=True):
    """A trigger started. It activates `times` times, as the `multipliers` made it."""

    source: Entity
    trigger: str
    times: int
    multipliers: tuple[Multiplier, ...]
    granted_by: str | None
    _says = "{source}: {trigger} trigger"

    def _more(self) -> str:
        granted = f" (from {self.granted_by})" if self.granted_by else ""
        causes = " and ".join(map(str, self.multipliers))
        return f"{granted} fires {times_text(self.times)}" + _clause("because of", causes)


class Activated(GameEvent, frozen=True):
    """One activation of a trigger that has several."""

    source: Entity
    number: int
    times: int
    _says = "activation {number} of {times}"


class Mulliganed(GameEvent, frozen=True):
    seat: int
    cards: int
    _says = "{player} replaces {cards} of the opening cards"


class TurnStarted(GameEvent, frozen=True):
    seat: int
    turn: int
    _says = "{player} starts turn {turn}"


class TurnEnded(GameEvent, frozen=True):
    seat: int
    turn: int
    _says = "{player} ends turn {turn}"


class GameEnded(GameEvent, frozen=True):
    """`result` is p1, p2 or draw; `ending` is hero_died, turn_limit or resolution_limit."""

    result: str
    ending: str
    _says = "the game is "

    def _more(self) -> str:
        outcome = "drawn" if self.result == "draw" else f"won by {self.result}"
        return f"{outcome} ({self.ending.replace('_', ' ')})"
