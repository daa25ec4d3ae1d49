"""From a game's options to what its kernels start from."""

from collections.abc import Sequence
from functools import lru_cache
from os import PathLike
from typing import Any

import msgspec
import numpy as np

from tickboard.cards.decks import Deck
from tickboard.cards.engine.card import Kind, Measure, Verb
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
from tickboard.cards.language.effects import keyword_bits
from tickboard.cards.library import Library
from tickboard.cards.position import PLAYERS, Held, Minion, Position, Side, Weapon, checked, seat_of
from tickboard.core.checks import check_int, quoted
from tickboard.core.errors import InvalidArgument
from tickboard.core.records import Bytes

DEFAULT_DECKS = ("mage", "warrior")

DeckSpec = str | PathLike[str] | Deck | dict[str, Any]


class GameSetup:
    """What games with the same options share. `key` is those options, as JSON."""

    def __init__(self, library: Library, start: Sequence[Deck] | Position) -> None:
        self.library = library
        self.decks = () if isinstance(start, Position) else tuple(start)
        setup = np.zeros(1, SETUP)
        setup[0]["tables"] = library._tables.record
        self.tables: Bytes = setup.view(np.uint8)
        arranger = _Arranger(library, self.tables)
        if isinstance(start, Position):
            arranger.arrange(start)
        else:
            arranger.lay_out(self.decks)
        setup[0]["opening"] = arranger.world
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


def number_of(library: Library, name: str, kinds: int, what: str) -> int:
    card = library._definition(name)
    if not card.kind & kinds:
        raise InvalidArgument(f"{card.name} is a {card.type}, not {what}")
    return library.number(name)


def playable_number(library: Library, name: str) -> int:
    return number_of(library, name, ~Kind.HERO_POWER, "a card for a hand or deck")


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
        self._override(hero, health=max(HERO_HEALTH, health))
        hero["health"] = health
        player["power"] = self.library.number(self.library.hero_power(hero_class).name)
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
        return self.world["entities"][self.world["entity_count"] - 1]

    def _player(self, seat: int, side: Side) -> None:
        player = self._seat(seat, side.hero_class, side.health, side.deck)
        for name in ("armor", "overload", "locked", "fatigue", "power_used", "combo"):
            player[name] = getattr(side, name)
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
            self._override(entity, attack=weapon.attack, health=max(durability, entity["health"]))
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
        self._override(entity, attack=minion.attack, health=minion.health, keywords=bits)
        entity["health"] = entity["enchanted"]["health"]
        entity["silenced"], entity["just_arrived"] = minion.silenced, minion.asleep
        self._finish(int(self.world["entity_count"]) - 1, minion)
        return entity

    @staticmethod
    def _override(entity: Any, **stats: int | None) -> None:
        for name, value in stats.items():
            if value is not None:
                entity["enchanted"][name] = entity["lasting"][name] = value

    def _finish(self, index: int, character: Minion | Side) -> None:
        entity = self.world["entities"][index]
        entity["frozen"], entity["attacks"] = character.frozen, character.attacks
        for name in character.enchantments:
            self._enchant(index, name)

    def _enchant(self, index: int, name: str) -> None:
        """Apply the first enchantment in a card's text."""
        giver = self.library._definition(name)
        for row, (card, action) in self.library._tables.actions.items():
            if card is giver and action.verb == Verb.ENCHANT:
                amounts = action.amount, action.health
                if any(amount and amount.measure != Measure.CONSTANT for amount in amounts):
                    raise InvalidArgument(f"{card.name}'s buff varies: give attack and health")
                attack, health = (amount.constant if amount else 0 for amount in amounts)
                self._run(Op.APPLY, code=row, subject=index, amount=attack, extra=health)
                return
        raise InvalidArgument(f"{giver.name} gives no enchantment")
