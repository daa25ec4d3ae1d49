"""A state as it is stored: by names, so that it outlives changes of layout and of card numbers."""

from typing import Annotated, Any, TypeAlias

import msgspec
import numpy as np
from msgspec import Meta, Struct

from tickboard.cards.engine.card import BORROWED, MAX_OPTIONS, Feature, Keyword, Kind, On, Verb
from tickboard.cards.engine.driver import record_of
from tickboard.cards.engine.moves import OPENING_HANDS
from tickboard.cards.engine.world import (
    FIRST_HERO,
    GIVEN_BY_P2,
    LAST_TURN,
    MAX_BOARD,
    MAX_DECK,
    MAX_ENTITIES,
    MAX_GRANTS,
    MAX_GRAVEYARD,
    MAX_HAND,
    MAX_OFFERS,
    MAX_OTHER_AURAS,
    MAX_SECRETS,
    MAX_STAT,
    TURNS_LEFT,
    WORLD,
    Choosing,
    Ending,
    Result,
)
from tickboard.cards.library import Library
from tickboard.cards.position import Attacks, CostChange, Count, Mana
from tickboard.cards.states.setups import GameSetup, mark_extended, number_of, playable_number
from tickboard.core import container
from tickboard.core.checks import U32_MAX
from tickboard.core.errors import FormatError, reading
from tickboard.core.records import Bytes

_Seat: TypeAlias = Annotated[int, Meta(ge=0, le=1)]
_Index: TypeAlias = Annotated[int, Meta(ge=0, lt=MAX_ENTITIES)]
_Serial: TypeAlias = Annotated[int, Meta(ge=0, le=U32_MAX)]
_Stat: TypeAlias = Annotated[int, Meta(ge=-MAX_STAT, le=MAX_STAT)]
_Stats: TypeAlias = tuple[_Stat, _Stat, Annotated[int, Meta(ge=0, le=sum(Keyword) | BORROWED)]]
"""Attack, Health and keywords."""
_Row: TypeAlias = tuple[str, _Serial]
"""A card, and which of its actions."""
_MAKERS = (Verb.ADD_TO_HAND, Verb.COPY, Verb.MOVE, Verb.TRANSFORM, Verb.DISCOVER)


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
    terms: bool | Annotated[int, Meta(ge=0, le=GIVEN_BY_P2 | TURNS_LEFT)]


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


class _PlayerExtra(_Stored):
    first_power: str
    graveyard: Annotated[list[str], Meta(max_length=MAX_GRAVEYARD)]
    hand: list[tuple[_Stats, _Row | None]]
    power_cost_change: CostChange
    cards_played: Count
    minions_played: Count
    spells_played: Count


class _Choice(_Stored):
    kind: Choosing
    card: str
    place: _Index
    position: _Index
    options: Annotated[list[str], Meta(max_length=MAX_OPTIONS)]


class _Extras(_Stored):
    """The rest of an extended game."""

    players: tuple[_PlayerExtra, _PlayerExtra]
    entities: list[tuple[_Stats, _Row | None]]
    offers: Annotated[list[tuple[_Row, _Seat]], Meta(max_length=MAX_OFFERS)]
    choice: _Choice | None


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
    # The first version ended here, and a state that needs no more is still stored so.
    has_tribes: bool = False
    """Users' cards ask for tribes that built-in ones have."""
    extras: _Extras | None = None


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


def _dump_player(names: dict[int, str], player: Any) -> Any:
    hand = player["hand"][: player["hand_size"]].tolist()
    return _stored(
        _Player,
        player,
        power=names[player["power"]],
        board=player["board"][: player["board_size"]].tolist(),
        hand=[(names[card], change, bool(public)) for card, change, public in hand],
        deck=[names[card] for card in player["deck"][: player["deck_size"]]],
    )


def _dump_row(library: Library, table: str, row: int) -> tuple[str, int]:
    name = getattr(library._tables, table)[row][0].name
    return name, library._rows[table, name].index(row)


def _dump_extras(library: Library, names: dict[int, str], world: Any) -> _Extras:
    def with_makers(records: Any) -> list[Any]:
        pairs = records.tolist()
        return [
            (stats, _dump_row(library, "actions", row) if row else None) for stats, row in pairs
        ]

    def dump_player(extra: Any, hand_size: int) -> Any:
        return _stored(
            _PlayerExtra,
            extra,
            first_power=names[extra["first_power"]],
            graveyard=[names[card] for card in extra["graveyard"][: extra["graveyard_size"]]],
            hand=with_makers(extra["hand"][:hand_size]),
        )

    choice, offers = world["choice"], world["offers"][: world["offer_count"]].tolist()
    options = [names[card] for card in choice["options"] if card]
    first, second = map(dump_player, world["player_extras"], world["players"]["hand_size"])
    return _Extras(
        (first, second),
        with_makers(world["extras"][FIRST_HERO : world["entity_count"]]),
        [(_dump_row(library, "actions", row), side) for row, side in offers],
        _stored(_Choice, choice, card=names[choice["card"]], options=options)
        if choice["count"]
        else None,
    )


def dump(setup: GameSetup, state: Bytes) -> bytes:
    world, library = record_of(state), setup.library
    names, entities, grants = library._names, [], []
    for index in range(FIRST_HERO, world["entity_count"]):
        entity = world["entities"][index]
        card = names[entity["card"]] if entity["card"] else None
        entities.append(_stored(_Entity, entity, id=int(world["ids"][index]), card=card))
    for grant in world["grants"][: world["grant_count"]]:
        (giver, number), terms = (
            _dump_row(library, "triggers", grant["trigger"]),
            int(grant["terms"]),
        )
        stored_terms = terms if terms > 1 else bool(terms)
        grants.append(_stored(_Grant, grant, card=giver, trigger=number, terms=stored_terms))
    active_auras = world["auras"][: world["aura_count"]].tolist()
    whole = _stored(
        _World,
        world,
        players=[_dump_player(names, player) for player in world["players"]],
        entities=entities,
        grants=grants,
        auras=[(*_dump_row(library, "auras", row), side) for row, side in active_auras],
        has_tribes=bool(library._given_tribes) and not setup.tribeless,
        extras=_dump_extras(library, names, world) if world["extended"] else None,
    )
    fields = msgspec.structs.astuple(whole)
    return msgspec.msgpack.encode(fields if whole.has_tribes or whole.extras else fields[:-2])


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise FormatError(f"its state is impossible: {fault}")


def _load_row(library: Library, table: str, name: str, number: int) -> int:
    name = library._definition(name).name
    rows = library._rows.get((table, name), [])
    _require(number < len(rows), f"{name} has no such {table.removesuffix('s')}")
    return rows[number]


def _load_entities(library: Library, world: Any, stored: _World) -> None:
    in_play = Kind.MINION | Kind.WEAPON | Kind.SECRET
    for index, saved in enumerate(stored.entities, FIRST_HERO):
        entity, is_hero = world["entities"][index], index < FIRST_HERO + 2
        _require(saved.card is not None or is_hero, "the heroes are not the two oldest entities")
        _require(not is_hero or saved.side == index - FIRST_HERO, "a hero is on the wrong side")
        _require(not saved.dead or (is_hero and stored.result), "a dead entity is still there")
        _restore(entity, saved, "id", "card")
        entity["kind"], entity["former_side"] = Kind.HERO, saved.side
        if saved.card is not None:
            kinds, what = (Kind.HERO, "a hero") if is_hero else (in_play, "one that stays in play")
            entity["card"] = number_of(library, saved.card, kinds, what)
            entity["kind"] = library._numbered[entity["card"]].kind
        world["extras"][index]["later"] = saved.lasting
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
    world["player_extras"][seat]["first_power"] = player["power"]
    hand = [(playable_number(library, name), *rest) for name, *rest in saved.hand]
    deck = [playable_number(library, name) for name in saved.deck]
    for zone, contents in ("board", saved.board), ("hand", hand), ("deck", deck):
        player[f"{zone}_size"] = len(contents)
        player[zone][: len(contents)] = contents


def _load_grants(library: Library, world: Any, stored: _World) -> None:
    earliest = 0
    for grant, saved in zip(world["grants"], stored.grants, strict=False):
        row = _load_row(library, "triggers", saved.card, saved.trigger)
        _, trigger = library._tables.triggers[row]
        _require(trigger.on not in (On.BATTLECRY, On.COMBO), "a Battlecry was granted")
        in_order = max(earliest, saved.holder) <= saved.after <= len(stored.entities)
        _require(saved.holder and in_order, "a granted trigger is out of order")
        _restore(grant, saved, "card", "trigger")
        grant["trigger"], earliest = row, saved.after
    world["grant_count"] = len(stored.grants)


def _load_auras(library: Library, world: Any, stored: _World) -> None:
    for entry, (name, number, side) in enumerate(stored.auras):
        row = _load_row(library, "auras", name, number)
        is_other = library._tables.record["auras"][row]["feature"] == Feature.OTHER_AURA.value
        _require(is_other, f"{name} has no such aura")
        world["auras"][entry] = row, side
    world["aura_count"] = len(stored.auras)


def _load_action(library: Library, saved: _Row | None, verbs: tuple[Verb, ...]) -> int:
    if saved is None:
        return 0
    row = _load_row(library, "actions", *saved)
    _require(library._tables.actions[row][1].verb in verbs, f"{saved[0]} has no such action")
    return row


def _load_extras(library: Library, world: Any, stored: _Extras) -> None:
    def load_made(records: Any, saved: list[tuple[_Stats, _Row | None]]) -> None:
        _require(len(records) == len(saved), "its lists differ in length")
        records[:] = [(stats, _load_action(library, row, _MAKERS)) for stats, row in saved]

    load_made(world["extras"][FIRST_HERO : world["entity_count"]], stored.entities)
    for seat, saved in enumerate(stored.players):
        extra = world["player_extras"][seat]
        _restore(extra, saved, "first_power", "graveyard", "hand")
        extra["first_power"] = number_of(library, saved.first_power, Kind.HERO_POWER, "a power")
        dead = [number_of(library, name, Kind.MINION, "a minion") for name in saved.graveyard]
        extra["graveyard"][: len(dead)], extra["graveyard_size"] = dead, len(dead)
        load_made(extra["hand"][: world["players"][seat]["hand_size"]], saved.hand)
    for number, (row, side) in enumerate(stored.offers):
        world["offers"][number] = _load_action(library, row, (Verb.DISCOVER,)), side
    world["extended"], world["offer_count"] = True, len(stored.offers)
    is_discovering = stored.choice is not None and stored.choice.kind == Choosing.DISCOVERY
    _require(is_discovering == bool(stored.offers), "a Discover is not on offer")
    if stored.choice:
        _load_choice(library, world, stored.choice)


def _load_choice(library: Library, world: Any, saved: _Choice) -> None:
    choice, player = world["choice"], world["players"][world["active"]]
    _restore(choice, saved, "card", "options")
    card, choice["card"] = library._definition(saved.card), library.number(saved.card)
    if saved.kind == Choosing.DISCOVERY:
        options = [playable_number(library, name) for name in saved.options]
        choice["options"][: len(options)], choice["count"] = options, len(options)
        is_possible = world["offers"][0]["side"] == world["active"]
    elif saved.kind == Choosing.POWER_OPTION:
        choice["count"], is_possible = len(card.options), player["power"] == choice["card"]
    else:
        hand, size = player["hand"]["card"].tolist(), player["board_size"]
        fits = card.kind != Kind.MINION or saved.position <= size < MAX_BOARD
        choice["count"] = len(card.options)
        is_possible = fits and hand[saved.place : saved.place + 1] == [choice["card"]]
    is_under_way = world["turn"] and not world["result"]
    _require(saved.kind and choice["count"] and is_possible and is_under_way, "its choice is wrong")


def _check_borrowed(world: Any) -> None:
    entities = world["entities"]
    others = entities["enchanted"][entities["kind"] != Kind.MINION.value], entities["aura"]
    lasting = entities["lasting"], world["extras"]["later"], world["player_extras"]["hand"]["bonus"]
    is_wrong = any((stats["keywords"] & BORROWED).any() for stats in (*others, *lasting))
    _require(not is_wrong, "something is borrowed that can't be")


def load(setup: GameSetup, data: bytes) -> tuple[GameSetup, Bytes]:
    """A state, and the setup that it is played with."""
    stored, state = container.decode(data, _World), np.zeros(WORLD.itemsize, np.uint8)
    world, library = record_of(state), setup.library
    _require(bool(stored.result) == bool(stored.ending), "its result and its ending disagree")
    _restore(world, stored, "players", "entities", "grants", "auras", "has_tribes", "extras")
    with reading():
        _load_entities(library, world, stored)
        for seat in range(2):
            _load_player(library, world, stored, seat)
        _load_grants(library, world, stored)
        _load_auras(library, world, stored)
        if stored.extras:
            _load_extras(library, world, stored.extras)
    _check_borrowed(world)
    mark_extended(library, world)
    world["extended"] |= record_of(setup.tables)["extended"]
    tribeless = bool(library._given_tribes) and not stored.has_tribes
    if tribeless != setup.tribeless:
        setup = GameSetup(library, setup.start, tribeless)
    return setup, state
