"""The log: what happened, as typed events. `str(event)` is a sentence."""

from typing import Any, ClassVar

import msgspec
from msgspec import Struct

from tickboard.cards.language.text import keyword_label, listed, times_text
from tickboard.cards.position import PLAYERS

__all__ = [
    "Activated",
    "ArmorGained",
    "Attacked",
    "AuraApplied",
    "AuraChanged",
    "Became",
    "CardAdded",
    "CardLost",
    "CardShuffled",
    "Chose",
    "Countered",
    "CrystalsChanged",
    "Damaged",
    "Died",
    "Discovered",
    "Drew",
    "Enchanted",
    "Entity",
    "Equipped",
    "Fatigued",
    "Frozen",
    "GameEnded",
    "GameEvent",
    "Healed",
    "HeldChanged",
    "HeroReplaced",
    "KeywordsLost",
    "ManaGained",
    "MarkedForDestruction",
    "Mulliganed",
    "Multiplier",
    "Offered",
    "Overloaded",
    "PowerReplaced",
    "PowerUsed",
    "Prevented",
    "Redirected",
    "Removed",
    "Retargeted",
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


_OCCASIONS = {
    "played": "the card being played",
    "after_play": "the card that was played",
    "after_summon": "the new minion",
    "cast": "the spell being cast",
    "after_cast": "the spell that was cast",
    "attack_declared": "the declared attack",
    "attack": "the attack",
    "after_attack": "the end of the attack",
    "damaged": "the damage",
    "fatal_damage": "the fatal damage",
    "healed": "the healing",
    "death": "the death",
    "secret_revealed": "the revealed Secret",
    "draw": "the draw",
    "discard": "the discard",
    "power_used": "the hero power",
    "turn_start": "the start of the turn",
    "turn_end": "the end of the turn",
    "game_start": "the start of the game",
}


class Entity(Struct, frozen=True):
    """A hero, minion, weapon, spell or hero power. Its `id` lasts while it stays in play.

    `name` is "hero" for a hero, and None for a Secret that the reader may not see. A card that
    acts from a hand or a deck has the `id` 0.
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
        return self.card


class GameEvent(Struct, frozen=True, kw_only=True, tag=True):
    """The base class of the events. `phase` and `depth` say where in an action one happened.

    `phase` names the outermost Phase, and `depth` is how deeply the event is nested in it.
    """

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
    """A spell was cast, on `target` if it takes one."""

    spell: Entity
    target: Entity | None
    _says = "{spell} is cast"

    def _more(self) -> str:
        return _clause("on", self.target)


class PowerUsed(GameEvent, frozen=True):
    """A hero power was used, on `target` if it takes one."""

    power: Entity
    target: Entity | None
    _says = "{power} is used"

    def _more(self) -> str:
        return _clause("on", self.target)


class Equipped(GameEvent, frozen=True):
    """A hero equipped a weapon."""

    weapon: Entity
    _says = "{weapon} is equipped"


class Attacked(GameEvent, frozen=True):
    """An attack was declared."""

    attacker: Entity
    defender: Entity
    _says = "{attacker} attacks {defender}"


class Redirected(GameEvent, frozen=True):
    """An attack got a new defender."""

    defender: Entity
    _says = "{defender} becomes the defender"


class Damaged(GameEvent, frozen=True):
    """A character took damage. `amount` includes what Armor absorbed. Fatigue has no source."""

    target: Entity
    source: Entity | None
    amount: int
    _says = "{target} takes {amount} damage"

    def _more(self) -> str:
        return _clause("from", self.source)


class ShieldLost(GameEvent, frozen=True):
    """A character lost its Divine Shield."""

    target: Entity
    _says = "{target} loses Divine Shield"


class Healed(GameEvent, frozen=True):
    """A character regained health. With `lifesteal`, that came of damage dealt by `source`."""

    target: Entity
    source: Entity | None
    amount: int
    lifesteal: bool = False
    _says = "{target} is healed for {amount}"

    def _more(self) -> str:
        return _clause("by the Lifesteal of" if self.lifesteal else "by", self.source)


class ArmorGained(GameEvent, frozen=True):
    """A player's hero gained Armor."""

    seat: int
    amount: int
    _says = "{player} gains {amount} Armor"


class ManaGained(GameEvent, frozen=True):
    """A player gained mana for this turn only."""

    seat: int
    amount: int
    _says = "{player} gains {amount} mana this turn"


class Overloaded(GameEvent, frozen=True):
    """So many of a player's mana crystals will be locked next turn."""

    seat: int
    amount: int
    _says = "{player} is overloaded by {amount}"


class Enchanted(GameEvent, frozen=True):
    """An entity got an enchantment, which `change` gives in words."""

    target: Entity
    source: Entity | None
    change: str
    _says = "{target} gets {change}"


class MarkedForDestruction(GameEvent, frozen=True):
    """An entity was marked to be destroyed. It dies when the Phase ends."""

    target: Entity
    source: Entity | None
    poisonous: bool = False
    _says = "{target} is marked for destruction"

    def _more(self) -> str:
        return f", as {self.source} is Poisonous" if self.poisonous else ""


class Silenced(GameEvent, frozen=True):
    """A minion was silenced."""

    target: Entity
    _says = "{target} is silenced"


class Frozen(GameEvent, frozen=True):
    """A character was frozen."""

    target: Entity
    _says = "{target} is frozen"


class Transformed(GameEvent, frozen=True):
    """A minion was replaced by another, without dying."""

    target: Entity
    into: Entity
    _says = "{target} is transformed into {into.name}"


class Returned(GameEvent, frozen=True):
    """A minion went back to a hand."""

    target: Entity
    _says = "{target} returns to hand"


class Stolen(GameEvent, frozen=True):
    """The player in `seat` took control of a minion."""

    target: Entity
    seat: int
    _says = "{player} takes control of {target}"


class Died(GameEvent, frozen=True):
    """An entity died, such as a minion whose health ran out."""

    target: Entity
    _says = "{target} dies"


class Drew(GameEvent, frozen=True):
    """A player drew a card. `card` is None if the reader may not see it."""

    seat: int
    card: str | None
    _says = "{player} draws "

    def _more(self) -> str:
        return self.card or "a card"


class CardAdded(GameEvent, frozen=True):
    """A card was added to a player's hand. `card` is None if the reader may not see it."""

    seat: int
    card: str | None
    _says = "{player} gets "

    def _more(self) -> str:
        return self.card or "a card"


class CardLost(GameEvent, frozen=True):
    """A card was discarded, or came to a full hand. Both players see which."""

    seat: int
    card: str
    _says = "{player} loses {card}"


class Fatigued(GameEvent, frozen=True):
    """A player had to draw from an empty deck, and takes `amount` damage for it."""

    seat: int
    amount: int
    _says = "{player} has no card to draw: fatigue {amount}"


class SecretRevealed(GameEvent, frozen=True):
    """A secret was set off, and shown."""

    secret: Entity
    _says = "{secret} is revealed"


class Countered(GameEvent, frozen=True):
    """A spell was countered, and has no effect."""

    spell: Entity
    _says = "{spell} is countered"


class Triggered(GameEvent, frozen=True):
    """A trigger started. It activates `times` times, as the `multipliers` made it."""

    source: Entity
    trigger: str
    times: int
    multipliers: tuple[Multiplier, ...]
    granted_by: str | None
    _says = "{source}"

    def _more(self) -> str:
        granted = f" (from {self.granted_by})" if self.granted_by else ""
        times, causes = times_text(self.times), listed(list(map(str, self.multipliers)))
        if self.trigger in _OCCASIONS:
            deed = (
                f"{granted} responds {f'{times} ' * (self.times > 1)}to {_OCCASIONS[self.trigger]}"
            )
        else:
            deed = f": {self.trigger.removeprefix('weapon_')} trigger{granted} fires {times}"
        return deed + _clause("because of", causes)


class Activated(GameEvent, frozen=True):
    """One activation of a trigger that has several."""

    source: Entity
    number: int
    times: int
    _says = "activation {number} of {times}"


class AuraApplied(GameEvent, frozen=True):
    """An aura changes the cost just paid, or the damage or healing that follows.

    `effect` is as in the card's file, such as "spell_damage", and `rule` is its text.
    """

    card: str
    effect: str
    amount: int
    rule: str
    _says = "{card} applies: {rule}"


class AuraChanged(GameEvent, frozen=True):
    """An Aura Update changed what auras give: these are the new totals, and whose they are."""

    target: Entity
    attack: int
    health: int
    keywords: tuple[str, ...]
    sources: tuple[Entity, ...]
    _says = "{target} "

    def _more(self) -> str:
        stats = [f"{self.attack:+}/{self.health:+}"] * bool(self.attack or self.health)
        bonus = listed([*stats, *map(keyword_label, self.keywords)])
        if not bonus:
            return "no longer has a bonus from an aura"
        givers = ["itself" if giver == self.target else str(giver) for giver in self.sources]
        return f"now has {bonus} from the aura{'s' * (len(givers) > 1)} of {listed(givers)}"


class Prevented(GameEvent, frozen=True):
    """An Immune character took none of the damage that was dealt to it."""

    target: Entity
    source: Entity | None
    amount: int
    _says = "{target} is Immune, and takes none of {amount} damage"


class KeywordsLost(GameEvent, frozen=True):
    """An entity lost keywords."""

    target: Entity
    keywords: tuple[str, ...]
    _says = "{target} loses "

    def _more(self) -> str:
        return listed(list(map(keyword_label, self.keywords)))


class Removed(GameEvent, frozen=True):
    """An entity left play without dying."""

    target: Entity
    _says = "{target} leaves play"


class Became(GameEvent, frozen=True):
    """A minion's card changed, though it stays the same entity."""

    target: Entity
    card: str
    _says = "{target} becomes {card}"


class Retargeted(GameEvent, frozen=True):
    """A spell got a new target."""

    target: Entity
    spell: Entity
    _says = "{target} becomes the target of {spell}"


class CardShuffled(GameEvent, frozen=True):
    """A card was shuffled into a player's deck."""

    seat: int
    card: str
    _says = "{card} is shuffled into {player}'s deck"


class HeldChanged(GameEvent, frozen=True):
    """A card in a hand, which only its holder is told of, or a hero power was changed."""

    seat: int
    card: str
    by: str
    _says = "{player}'s {card} is changed by {by}"


class CrystalsChanged(GameEvent, frozen=True):
    """A player gained mana crystals, or lost some if `amount` is negative."""

    seat: int
    amount: int
    _says = "{player} "

    def _more(self) -> str:
        count = abs(self.amount)
        return f"{'gains' if self.amount > 0 else 'loses'} {count} mana crystal{'s' * (count > 1)}"


class HeroReplaced(GameEvent, frozen=True):
    """A player's hero was replaced by another."""

    seat: int
    card: str
    _says = "{player}'s hero is replaced by {card}"


class PowerReplaced(GameEvent, frozen=True):
    """A player got another hero power."""

    seat: int
    card: str
    _says = "{player}'s hero power becomes {card}"


class Offered(GameEvent, frozen=True):
    """A player must choose for a card. `options` has a Discover's, if the reader may see them."""

    seat: int
    card: str
    options: tuple[str, ...]
    _says = "{player} has a choice to make for {card}"

    def _more(self) -> str:
        return f": {listed(self.options, 'or')}" if self.options else ""


class Chose(GameEvent, frozen=True):
    """A player picked an option of a Choose One. `option` counts from 1, and `rule` is its text."""

    seat: int
    card: str
    option: int
    rule: str
    _says = "{player} chooses option {option} of {card}: {rule}"


class Discovered(GameEvent, frozen=True):
    """A player chose a card in a Discover. `card` is None if the reader may not see it."""

    seat: int
    card: str | None
    _says = "{player} picks "

    def _more(self) -> str:
        return self.card or "a card"


class Mulliganed(GameEvent, frozen=True):
    """A player replaced so many of the opening cards."""

    seat: int
    cards: int
    _says = "{player} replaces {cards} of the opening cards"


class TurnStarted(GameEvent, frozen=True):
    """A player's turn began."""

    seat: int
    turn: int
    _says = "{player} starts turn {turn}"


class TurnEnded(GameEvent, frozen=True):
    """A player's turn ended."""

    seat: int
    turn: int
    _says = "{player} ends turn {turn}"


class GameEnded(GameEvent, frozen=True):
    """The game ended. `result` is p1, p2 or draw.

    `ending` is hero_died, turn_limit or resolution_limit.
    """

    result: str
    ending: str
    _says = "the game is "

    def _more(self) -> str:
        outcome = "drawn" if self.result == "draw" else f"won by {self.result}"
        return f"{outcome} ({self.ending.replace('_', ' ')})"
