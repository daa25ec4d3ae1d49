"""A state as it is stored: by names, so that it outlives changes of layout and of card numbers."""

from typing import Annotated, Any, TypeAlias

import msgspec
import numpy as np
from msgspec import Meta, Struct

from tickboard.cards.engine.card import AuraKind, Keyword, Kind, On
from tickboard.cards.engine.driver import record_of
from tickboard.cards.engine.moves import OPENING_HANDS
from tickboard.cards.engine.world import (
    FIRST_HERO,
    LAST_TURN,
    MAX_BOARD,
    MAX_DECK,
    MAX_ENTITIES,
    MAX_GRANTS,
    MAX_HAND,
    MAX_OTHER_AURAS,
    MAX_SECRETS,
    MAX_STAT,
    WORLD,
    Ending,
    Result,
)
from tickboard.cards.library import Library
from tickboard.cards.position import Attacks, CostChange, Count, Mana
from tickboard.cards.states.setups import number_of, playable_number
from tickboard.core import container
from tickboard.core.checks import U32_MAX
from tickboard.core.errors import FormatError, reading
from tickboard.core.records import Bytes

_Seat: TypeAlias = Annotated[int, Meta(ge=0, le=1)]
_Index: TypeAlias = Annotated[int, Meta(ge=0, lt=MAX_ENTITIES)]
_Serial: TypeAlias = Annotated[int, Meta(ge=0, le=U32_MAX)]
_Stat: TypeAlias = Annotated[int, Meta(ge=-MAX_STAT, le=MAX_STAT)]
_Stats: TypeAlias = tuple[_Stat, _Stat, Annotated[int, Meta(ge=0, le=sum(Keyword))]]
"""Attack, Health and keywords."""


class _Stored(Struct, array_like=True, forbid_unknown_fields=True):
    pass


class _Entity(_Stored):
    id: _Serial
    card: str | None
    side: _Seat
    enchanted: _Stats
    lasting: _Stats
    aura: _Stats
    health: Annotated[int, Meta(ge=-8 * MAX_STAT, le=8 * MAX_STAT)]
    attacks: Attacks
    silenced: bool
    frozen: bool
    pending_destroy: bool
    just_arrived: bool
    dead: bool


class _Grant(_Stored):
    card: str
    trigger: _Serial
    """Which of that card's triggers: the printed ones count first."""
    holder: _Index
    after: _Index
    this_turn: bool


class _Player(_Stored):
    power: str
    board: Annotated[list[_Index], Meta(max_length=MAX_BOARD)]
    hand: Annotated[list[tuple[str, CostChange, bool]], Meta(max_length=MAX_HAND)]
    deck: Annotated[list[str], Meta(max_length=MAX_DECK)]
    weapon: _Index
    armor: Count
    fatigue: Count
    crystals: Mana
    mana: Mana
    temporary_mana: Mana
    overload: Mana
    locked: Mana
    power_used: bool
    combo: bool


class _World(_Stored):
    """Entities are in order of play, and are referred to by their place in it, from 1."""

    players: tuple[_Player, _Player]
    entities: Annotated[list[_Entity], Meta(min_length=2, max_length=MAX_ENTITIES - 1)]
    grants: Annotated[list[_Grant], Meta(max_length=MAX_GRANTS)]
    auras: Annotated[list[tuple[str, _Index, _Seat]], Meta(max_length=MAX_OTHER_AURAS)]
    generator: Annotated[int, Meta(ge=0)]
    turn: Annotated[int, Meta(ge=0, le=LAST_TURN)]
    active: _Seat
    starter: _Seat
    result: Result
    ending: Ending
    ticks: _Serial
    last_id: _Serial


def _stored(kind: Any, record: Any, **given: Any) -> Any:
    """A struct whose other fields are the record's of the same names."""
    for name in kind.__struct_fields__:
        if name not in given:
            value = record[name].item()
            given[name] = bool(value) if kind.__annotations__[name] is bool else value
    return kind(**given)


def _restore(record: Any, stored: Struct, *skipped: str) -> None:
    for name in stored.__struct_fields__:
        if name not in skipped:
            record[name] = getattr(stored, name)


def _dump_player(names: list[str], player: Any) -> Any:
    hand = player["hand"][: player["hand_size"]].tolist()
    return _stored(
        _Player,
        player,
        power=names[player["power"]],
        board=player["board"][: player["board_size"]].tolist(),
        hand=[(names[card], change, bool(public)) for card, change, public in hand],
        deck=[names[card] for card in player["deck"][: player["deck_size"]]],
    )


def dump(library: Library, state: Bytes) -> bytes:
    world, names, tables = record_of(state), library._names, library._tables
    entities, grants, auras = [], [], []
    for index in range(FIRST_HERO, world["entity_count"]):
        entity = world["entities"][index]
        card = names[entity["card"]] if entity["card"] else None
        entities.append(_stored(_Entity, entity, id=int(world["ids"][index]), card=card))
    for grant in world["grants"][: world["grant_count"]]:
        giver = tables.triggers[grant["trigger"]][0].name
        number = library._trigger_rows[giver].index(grant["trigger"])
        grants.append(_stored(_Grant, grant, card=giver, trigger=number))
    for row, side in world["auras"][: world["aura_count"]].tolist():
        owner, _ = tables.auras[row]
        first = int(tables.record["cards"][library.number(owner.name)]["first_aura"])
        auras.append((owner.name, row - first, side))
    players = [_dump_player(names, player) for player in world["players"]]
    whole = _stored(_World, world, players=players, entities=entities, grants=grants, auras=auras)
    return msgspec.msgpack.encode(whole)


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise FormatError(f"its state is impossible: {fault}")


def _load_entities(library: Library, world: Any, stored: _World) -> None:
    in_play = Kind.MINION | Kind.WEAPON | Kind.SECRET
    for index, saved in enumerate(stored.entities, FIRST_HERO):
        entity, is_hero = world["entities"][index], index < FIRST_HERO + 2
        _require((saved.card is None) == is_hero, "the heroes are not the two oldest entities")
        _require(not is_hero or saved.side == index - FIRST_HERO, "a hero is on the wrong side")
        _require(not saved.dead or (is_hero and stored.result), "a dead entity is still there")
        _restore(entity, saved, "id", "card")
        entity["kind"], entity["former_side"] = Kind.HERO, saved.side
        if saved.card is not None:
            entity["card"] = number_of(library, saved.card, in_play, "one that stays in play")
            entity["kind"] = library._definition(saved.card).kind
        world["ids"][index] = saved.id
        world["in_play"] |= (not saved.dead) << index
    world["entity_count"] = FIRST_HERO + len(stored.entities)
    ids = {saved.id for saved in stored.entities} - {0}
    _require(len(ids) == len(stored.entities) and max(ids) <= stored.last_id, "ids clash")


def _load_player(library: Library, world: Any, stored: _World, seat: int) -> None:
    player, saved, entities = world["players"][seat], stored.players[seat], world["entities"]
    minions, weapons, secrets = (
        np.flatnonzero((entities["kind"] == kind.value) & (entities["side"] == seat)).tolist()
        for kind in (Kind.MINION, Kind.WEAPON, Kind.SECRET)
    )
    _require(sorted(saved.board) == minions, "a board doesn't hold its side's minions")
    # A runaway Sequence can stop between equipping a weapon and the old one's death.
    _require([saved.weapon] == [0, *weapons][-1:], "a weapon is not its side's newest")
    _require(len(weapons) <= 1 or stored.result, "a player has two weapons")
    different = len(set(entities["card"][secrets]))
    _require(different == len(secrets) <= MAX_SECRETS, "there are too many Secrets, or two alike")
    _require(saved.temporary_mana <= saved.mana, "more mana is temporary than there is")
    if stored.turn == 0:
        dealt = OPENING_HANDS[seat != stored.starter]
        _require(len(saved.hand) == dealt <= len(saved.deck), "the opening hands are wrong")
    _restore(player, saved, "power", "board", "hand", "deck")
    player["power"] = number_of(library, saved.power, Kind.HERO_POWER, "a hero power")
    hand = [(playable_number(library, name), *rest) for name, *rest in saved.hand]
    deck = [playable_number(library, name) for name in saved.deck]
    for zone, contents in ("board", saved.board), ("hand", hand), ("deck", deck):
        player[f"{zone}_size"] = len(contents)
        player[zone][: len(contents)] = contents


def _load_grants(library: Library, world: Any, stored: _World) -> None:
    earliest = 0
    for grant, saved in zip(world["grants"], stored.grants, strict=False):
        name = library._definition(saved.card).name
        rows = library._trigger_rows.get(name, [])
        _require(saved.trigger < len(rows), f"{name} has no such trigger")
        _, trigger = library._tables.triggers[rows[saved.trigger]]
        _require(trigger.on not in (On.BATTLECRY, On.COMBO), "a Battlecry was granted")
        in_order = max(earliest, saved.holder) <= saved.after <= len(stored.entities)
        _require(saved.holder and in_order, "a granted trigger is out of order")
        _restore(grant, saved, "card", "trigger")
        grant["trigger"], earliest = rows[saved.trigger], saved.after
    world["grant_count"] = len(stored.grants)


def _load_auras(library: Library, world: Any, stored: _World) -> None:
    for entry, (name, number, side) in enumerate(stored.auras):
        card = library._definition(name)
        exists = number < len(card.auras) and card.auras[number].kind != AuraKind.STATS
        _require(exists, f"{card.name} has no such aura")
        first = library._tables.record["cards"][library.number(name)]["first_aura"]
        world["auras"][entry] = first + number, side
    world["aura_count"] = len(stored.auras)


def load(library: Library, data: bytes) -> Bytes:
    stored, state = container.decode(data, _World), np.zeros(WORLD.itemsize, np.uint8)
    world = record_of(state)
    _require(bool(stored.result) == bool(stored.ending), "its result and its ending disagree")
    _restore(world, stored, "players", "entities", "grants", "auras")
    with reading():
        _load_entities(library, world, stored)
        for seat in range(2):
            _load_player(library, world, stored, seat)
        _load_grants(library, world, stored)
        _load_auras(library, world, stored)
    return state
