"""A mid-game position, as Python values or as the `setup` of a scenario."""

import re
from typing import Annotated, Any, TypeAlias, TypeVar

import msgspec
import msgspec.inspect
from msgspec import Meta, Struct, field

from tickboard.cards.engine.world import (
    HERO_HEALTH,
    LAST_TURN,
    MAX_BOARD,
    MAX_COST_CHANGE,
    MAX_DECK,
    MAX_HAND,
    MAX_MANA,
    MAX_SECRETS,
    MAX_STAT,
)
from tickboard.core.checks import quoted, unknown_name
from tickboard.core.errors import InvalidArgument

T = TypeVar("T")

PLAYERS = ("p1", "p2")

Player: TypeAlias = int | str
"""Seat 0 or "p1"; seat 1 or "p2"."""
Count: TypeAlias = Annotated[int, Meta(ge=0, le=MAX_STAT)]
Positive: TypeAlias = Annotated[int, Meta(ge=1, le=MAX_STAT)]
Mana: TypeAlias = Annotated[int, Meta(ge=0, le=MAX_MANA)]
Attacks: TypeAlias = Annotated[int, Meta(ge=0, le=2)]
CostChange: TypeAlias = Annotated[int, Meta(ge=-MAX_COST_CHANGE, le=MAX_COST_CHANGE)]
Enchantments: TypeAlias = Annotated[list[str], Meta(max_length=32)]


class Strict(Struct, forbid_unknown_fields=True, omit_defaults=True):
    pass


class Minion(Strict):
    """A minion in play. `attack`, `health` (the maximum) and `keywords` replace the printed ones.

    `enchantments` names cards whose buffs it has received.
    """

    player: Player
    card: str
    damage: Count = 0
    position: int | None = None
    attack: Count | None = None
    health: Positive | None = None
    keywords: list[str] | None = None
    enchantments: Enchantments = []
    silenced: bool = False
    frozen: bool = False
    asleep: bool = False
    attacks: Attacks = 0


class Weapon(Strict):
    """An equipped weapon in a `Position`. Numbers that are left out are those on its card."""

    card: str
    attack: Count | None = None
    durability: Positive | None = None


class Held(Strict):
    """A card in hand. It is `public` if the opponent saw it go there."""

    card: str
    cost_change: CostChange = 0
    public: bool = False


class Side(Strict):
    """One player. `mana` counts crystals, which are full unless `unspent` says otherwise."""

    hero_class: str = field(default="mage", name="class")
    health: Positive = HERO_HEALTH
    armor: Count = 0
    mana: Mana = MAX_MANA
    hand: Annotated[list[str | Held], Meta(max_length=MAX_HAND)] = []
    deck: Annotated[list[str], Meta(max_length=MAX_DECK)] = []
    """The top card first."""
    secrets: Annotated[list[str], Meta(max_length=MAX_SECRETS)] = []
    weapon: str | Weapon | None = None
    unspent: Mana | None = None
    overload: Mana = 0
    locked: Mana = 0
    fatigue: Count = 0
    power_used: bool = False
    combo: bool = False
    enchantments: Enchantments = []
    frozen: bool = False
    attacks: Attacks = 0
    power: str | None = None
    """A hero power to have in place of the class's own."""
    cards_played: Count = 0


class Position(Strict):
    """A position to start a game from, partway through a turn.

    List `minions` in the order in which they were played.
    """

    p1: Side = field(default_factory=Side)
    p2: Side = field(default_factory=Side)
    minions: Annotated[list[Minion], Meta(max_length=2 * MAX_BOARD)] = []
    active: Player = "p1"
    turn: Annotated[int, Meta(ge=1, le=LAST_TURN)] = 1


def seat_of(player: object) -> int:
    name = player.strip().lower() if isinstance(player, str) else player
    for seat, label in enumerate(PLAYERS):
        if name in (seat, label):
            return seat
    raise InvalidArgument(f"a player is 'p1' or 'p2', or seat 0 or 1, not {quoted(player)}")


def checked(data: Any, kind: type[T]) -> T:
    """A copy of plain data or structs as `kind`, with every field checked."""
    try:
        return msgspec.convert(msgspec.to_builtins(data), kind, strict=False)
    except (TypeError, RecursionError, msgspec.ValidationError) as error:
        reason, _, path = str(error).partition(" - at `$")
        steps = re.findall(r"\.(\w+)", path)
        if unknown := re.fullmatch("Object contains unknown field `(.*)`", reason, re.DOTALL):
            valid = _fields_at(msgspec.inspect.type_info(kind), steps)
            reason = unknown_name("field", unknown[1], valid)
        place = f"field {path.strip('.`')!r}: " if path else ""
        raise InvalidArgument(place + reason[0].lower() + reason[1:]) from None


def _fields_at(kind: Any, steps: list[str]) -> list[str]:
    if not hasattr(kind, "fields"):
        within = [kind.item_type] if hasattr(kind, "item_type") else getattr(kind, "types", [])
        return [name for inner in within for name in _fields_at(inner, steps)]
    fields = {known.encode_name: known.type for known in kind.fields}
    return _fields_at(fields.get(steps[0]), steps[1:]) if steps else list(fields)
