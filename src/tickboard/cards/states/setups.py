"""From a game's options to what its kernels start from."""

from collections.abc import Sequence
from functools import lru_cache
from os import PathLike
from typing import Any

import msgspec
import numpy as np

from tickboard.cards.decks import Deck
from tickboard.cards.engine.card import PLAYABLE, Kind, Measure, Verb
from tickboard.cards.engine.driver import record_of, run_task
from tickboard.cards.engine.kernels import SETUP
from tickboard.cards.engine.queue import Op
from tickboard.cards.engine.world import (
    FIRST_HERO,
    HERO_HEALTH,
    HEROES,
    MAX_BOARD,
    MAX_HAND,
    WORLD,
    Result,
)
from tickboard.cards.language.definitions import name_key
from tickboard.cards.language.effects import keyword_bits
from tickboard.cards.library import Library
from tickboard.cards.position import PLAYERS, Held, Minion, Position, Side, Weapon, checked, seat_of
from tickboard.core.checks import check_int, quoted
from tickboard.core.errors import InvalidArgument
from tickboard.core.records import Bytes

DEFAULT_DECKS = ("mage", "warrior")

DeckSpec = str | PathLike[str] | Deck | dict[str, Any]


class GameSetup:
    """What games with the same options share. `key` is those options, as JSON.

    It is `tribeless` for a game that was saved before the built-in cards had tribes.
    """

    def __init__(
        self, library: Library, start: Sequence[Deck] | Position, tribeless: bool = False
    ) -> None:
        self.library, self.start, self.tribeless = library, start, tribeless
        self.decks = () if isinstance(start, Position) else tuple(start)
        self.tables: Bytes = np.concatenate(
            [np.zeros(WORLD.itemsize, np.uint8), library._tables.bytes]
        )
        if tribeless:
            self.tables.view(SETUP)[0]["tables"]["cards"]["tribe"][library._given_tribes] = 0
        arranger = _Arranger(library, self.tables)
        if isinstance(start, Position):
            arranger.arrange(start)
        else:
            arranger.lay_out(self.decks)
        mark_extended(library, arranger.world)
        self.tables[: WORLD.itemsize] = arranger.state
        options = {"decks": self.decks} if self.decks else {"position": start}
        self.key = msgspec.json.encode(
            options | ({"cards": library._sources} if library._sources else {})
        )


def setup_for(
    library: Library,
    decks: str | Sequence[DeckSpec] | None,
    position: Position | dict[str, Any] | None,
) -> GameSetup:
    if position is not None:
        if decks is not None:
            raise InvalidArgument("give decks or a position, not both")
        return GameSetup(library, checked(position, Position))
    pair = [name.strip() for name in decks.split(",")] if isinstance(decks, str) else decks
    if pair is not None and not (isinstance(pair, list | tuple) and len(pair) == 2):
        raise InvalidArgument(f"decks takes two decks, as in 'mage,warrior', not {quoted(decks)}")
    specs = (d if isinstance(d, str) else library.deck(d) for d in pair or DEFAULT_DECKS)
    return _setup_of_decks(library, tuple(specs))


@lru_cache(maxsize=32)
def _setup_of_decks(library: Library, decks: tuple[Deck | str, ...]) -> GameSetup:
    return GameSetup(library, [library.deck(deck) for deck in decks])


def mark_extended(library: Library, world: Any) -> None:
    players = world["players"]
    piles = players["hand"]["card"], players["deck"], players["power"], world["entities"]["card"]
    cards = {card for pile in piles for card in pile.ravel().tolist()}
    for row in world["grants"]["trigger"][: world["grant_count"]]:
        cards.add(library.number(library._tables.triggers[row][0].name))
    world["extended"] |= library._tables.extends(cards)


def number_of(library: Library, name: str, kinds: int, what: str) -> int:
    """Of the card of that name or, if it is of the wrong kind, of one that is shown by it."""
    card = library._definition(name)
    if card.kind & kinds:
        return library.number(name)
    for number, other in library._numbered.items():
        if other.kind & kinds and name_key(other.shown) == name_key(name):
            return int(number)
    raise InvalidArgument(f"{card.name} is a {card.type}, not {what}")


def playable_number(library: Library, name: str) -> int:
    return number_of(library, name, PLAYABLE, "a card for a hand or deck")


def put_in_hand(library: Library, player: Any, card: str | Held) -> None:
    held = Held(card) if isinstance(card, str) else card
    number = playable_number(library, held.card)
    if player["hand_size"] == MAX_HAND:
        raise InvalidArgument(f"a hand holds {MAX_HAND} cards at most")
    # A token, or a card whose cost was changed, can only have got there in the open.
    public = held.public or bool(held.cost_change) or library._definition(held.card).token
    player["hand"][player["hand_size"]] = number, held.cost_change, public
    player["hand_size"] += 1


class _Arranger:
    """Builds an opening state. It raises no events."""

    def __init__(self, library: Library, tables: Bytes) -> None:
        self.library, self.tables = library, tables
        self.state = np.zeros(WORLD.itemsize, np.uint8)
        self.world = record_of(self.state)
        self.world["in_play"], self.world["entity_count"] = HEROES, FIRST_HERO + 2
        self.world["last_id"] = 2

    def _seat(self, seat: int, hero_class: str, health: int, deck: Sequence[str]) -> Any:
        player, hero = self.world["players"][seat], self.world["entities"][FIRST_HERO + seat]
        self.world["ids"][FIRST_HERO + seat] = FIRST_HERO + seat
        hero["kind"], hero["side"], hero["former_side"] = Kind.HERO, seat, seat
        self._override(FIRST_HERO + seat, health=max(HERO_HEALTH, health))
        hero["health"] = health
        player["power"] = self.library.number(self.library.hero_power(hero_class).name)
        self.world["player_extras"][seat]["first_power"] = player["power"]
        player["deck"][: len(deck)] = [playable_number(self.library, name) for name in deck[::-1]]
        player["deck_size"] = len(deck)
        return player

    def lay_out(self, decks: Sequence[Deck]) -> None:
        for seat, deck in enumerate(decks):
            self._seat(seat, deck.hero_class, HERO_HEALTH, deck.cards)

    def arrange(self, position: Position) -> None:
        world, sides = self.world, (position.p1, position.p2)
        world["turn"], world["active"] = position.turn, seat_of(position.active)
        world["starter"] = (seat_of(position.active) + position.turn - 1) % 2
        for arrange_part in (self._player, self._secrets, self._weapon):
            for seat, side in enumerate(sides):
                arrange_part(seat, side)
        placed = [self._minion(minion) for minion in position.minions]
        self._run(Op.UPDATE_AURAS)
        for entity, minion in zip(placed, position.minions, strict=True):
            entity["health"] -= minion.damage
        self._run(Op.UPDATE_AURAS)
        if int(world["result"]) != Result.ONGOING:
            raise InvalidArgument("the position has more granted triggers than a game can hold")

    def _run(self, op: Op, **fields: int) -> None:
        run_task(self.state, self.tables, op, **fields)

    def _place(self, seat: int, card: int, position: int = 0) -> Any:
        self._run(Op.PLACE, side=seat, code=card, amount=position)
        return self.world["entities"][self._newest]

    @property
    def _newest(self) -> int:
        return int(self.world["entity_count"]) - 1

    def _player(self, seat: int, side: Side) -> None:
        player = self._seat(seat, side.hero_class, side.health, side.deck)
        for name in ("armor", "overload", "locked", "fatigue", "power_used"):
            player[name] = getattr(side, name)
        played = max(side.cards_played, side.combo)
        self.world["player_extras"][seat]["cards_played"], player["combo"] = played, played > 0
        if side.power is not None:
            player["power"] = number_of(self.library, side.power, Kind.HERO_POWER, "a hero power")
            self.world["extended"] = True
        full = side.mana - check_int("locked", side.locked, 0, side.mana)
        unspent = full if side.unspent is None else side.unspent
        player["crystals"], player["mana"] = side.mana, unspent
        player["temporary_mana"] = max(0, unspent - full)
        for card in side.hand:
            put_in_hand(self.library, player, card)
        self._finish(FIRST_HERO + seat, side)

    def _secrets(self, seat: int, side: Side) -> None:
        cards = [number_of(self.library, name, Kind.SECRET, "a Secret") for name in side.secrets]
        if len(set(cards)) < len(cards):
            raise InvalidArgument(f"{PLAYERS[seat]}'s Secrets must all differ")
        for card in cards:
            self._place(seat, card)

    def _weapon(self, seat: int, side: Side) -> None:
        if side.weapon is not None:
            weapon = Weapon(side.weapon) if isinstance(side.weapon, str) else side.weapon
            entity = self._place(
                seat, number_of(self.library, weapon.card, Kind.WEAPON, "a weapon")
            )
            durability = weapon.durability or int(entity["health"])
            self._override(
                self._newest, attack=weapon.attack, health=max(durability, entity["health"])
            )
            entity["health"] = durability

    def _minion(self, minion: Minion) -> Any:
        seat = seat_of(minion.player)
        size = int(self.world["players"][seat]["board_size"])
        if size == MAX_BOARD:
            raise InvalidArgument(f"{PLAYERS[seat]} has more than {MAX_BOARD} minions")
        position = size if minion.position is None else minion.position
        card = number_of(self.library, minion.card, Kind.MINION, "a minion")
        entity = self._place(seat, card, check_int(f"{minion.card}'s position", position, 0, size))
        keywords = [] if minion.keywords is None and minion.silenced else minion.keywords
        bits = None if keywords is None else keyword_bits(keywords)
        self._override(self._newest, attack=minion.attack, health=minion.health, keywords=bits)
        entity["health"] = entity["enchanted"]["health"]
        entity["silenced"], entity["just_arrived"] = minion.silenced, minion.asleep
        self._finish(self._newest, minion)
        return entity

    def _override(self, index: int, **stats: int | None) -> None:
        entity, later = self.world["entities"][index], self.world["extras"][index]["later"]
        for name, value in stats.items():
            if value is not None:
                entity["enchanted"][name] = entity["lasting"][name] = later[name] = value

    def _finish(self, index: int, character: Minion | Side) -> None:
        entity = self.world["entities"][index]
        entity["frozen"], entity["attacks"] = character.frozen, character.attacks
        for name in character.enchantments:
            self._enchant(index, name)

    def _enchant(self, index: int, name: str) -> None:
        """Apply the first enchantment in a card's text."""
        giver = self.library._definition(name)
        for row, (card, action) in self.library._tables.actions.items():
            if (
                card is giver
                and action.verb == Verb.ENCHANT
                and not (action.target and action.target.zone)
            ):
                amounts = action.amount, action.health
                if any(amount and amount.measure != Measure.CONSTANT for amount in amounts):
                    raise InvalidArgument(f"{card.name}'s buff varies: give attack and health")
                attack, health = (amount.constant if amount else 0 for amount in amounts)
                side = int(self.world["entities"][index]["side"])
                self._run(Op.APPLY, code=row, side=side, subject=index, amount=attack, extra=health)
                self.world["extended"] |= self.library._tables.extends([self.library.number(name)])
                return
        raise InvalidArgument(f"{giver.name} gives no enchantment")
