"""Driving a position by card names, for tests of cards."""

import re
from collections.abc import Sequence
from typing import Any, TypeAlias

from tickboard.cards.display.log import EVERYONE, Logged, read_log, tree_lines
from tickboard.cards.display.names import REFUSALS, Parts, all_numbers, slot_of
from tickboard.cards.display.view import characters
from tickboard.cards.engine.card import MAX_OPTIONS, SPELLS, Kind, Verb
from tickboard.cards.engine.driver import record_of, run_task
from tickboard.cards.engine.kernels import count_activations
from tickboard.cards.engine.moves import Refusal
from tickboard.cards.engine.queue import Op
from tickboard.cards.engine.world import MAX_BOARD
from tickboard.cards.events import Entity, Equipped, GameEvent, Summoned
from tickboard.cards.game import CardsGame
from tickboard.cards.language.definitions import Card
from tickboard.cards.language.effects import TRIGGER_KINDS
from tickboard.cards.language.fields import one_of
from tickboard.cards.library import Library
from tickboard.cards.position import PLAYERS, Player, Position, seat_of
from tickboard.cards.states.setups import mark_extended, number_of, put_in_hand
from tickboard.core.checks import check_int, quoted
from tickboard.core.errors import IllegalAction, InvalidArgument, TickboardError

Character: TypeAlias = Entity | str
"""What `summon`, `play`, `hero` or `board` gave; or "p1:hero", or "p2:0" counting from the left."""

_CHARACTER = re.compile(r"\s*(p[12])\s*:\s*(?:hero|(\d{1,3}))\s*", re.IGNORECASE)


class Harness:
    """A game at a position, with nothing hidden and every event in `log`.

    The active player acts. An illegal step raises `IllegalAction`, and changes nothing.
    """

    def __init__(
        self,
        position: Position | dict[str, Any] | None = None,
        *,
        cards: Library | str | Sequence[str] | None = None,
        seed: int = 0,
    ) -> None:
        self.game = CardsGame(
            seed, position=Position() if position is None else position, cards=cards
        )
        self.log: list[GameEvent] = []
        self._sequences: list[tuple[str, list[Logged]]] = []

    @property
    def _world(self) -> Any:
        return record_of(self.game._state)

    @property
    def active(self) -> int:
        """The seat whose turn it is."""
        return int(self._world["active"])

    def hero(self, player: Player) -> Entity:
        """A player's hero, to use as an attacker or a target."""
        return characters(self.game.library, self._world, seat_of(player))[0]

    def board(self, player: Player) -> list[Entity]:
        """A player's minions, from left to right."""
        return characters(self.game.library, self._world, seat_of(player))[1:]

    def stats(self, character: Character) -> tuple[int, int]:
        """A character's Attack and current Health."""
        seat, position = self._find(character)
        player = self.game.view()["players"][seat]
        seen = player["hero"] if position is None else player["board"][position]
        return seen["attack"], seen["health"]

    def activations(self, trigger: str, player: Player) -> int:
        """How many times a trigger of this kind would activate if it started now."""
        kind = one_of("trigger", TRIGGER_KINDS)(trigger)
        return count_activations(self.game._state, self.game._tables, int(kind), seat_of(player))

    def state(self) -> dict[str, Any]:
        """The position in the form of a scenario's `expect`, with every field."""
        view = self.game.view()
        sides = zip(PLAYERS, map(_summary, view["players"]), strict=True)
        return {"result": view["result"], **({} if self.game.is_over() else dict(sides))}

    def explain(self) -> str:
        """Every step so far as a tree: its Phases, the triggers that fired, how often, and why."""
        trees = ([title, *tree_lines(logged)] for title, logged in self._sequences)
        return "\n".join(line for tree in trees for line in tree)

    def give(self, player: Player, *cards: str) -> None:
        """Put cards into a hand, raising no event."""
        state = self.game._state.copy()
        for card in cards:
            name = self.game.library._definition(card).name
            put_in_hand(self.game.library, record_of(state)["players"][seat_of(player)], name)
        mark_extended(self.game.library, record_of(state))
        self.game._adopt(state)

    def summon(self, player: Player, card: str) -> Entity | None:
        """Summon a minion for free, which updates auras. On a full board nothing happens."""
        seat, library = seat_of(player), self.game.library
        number = number_of(library, card, Kind.MINION, "a minion")
        title = f"{PLAYERS[seat]} summons {library._shown(number)}"
        if self.game.is_over() or self._world["choice"]["count"]:
            reason = REFUSALS[Refusal.GAME_OVER if self.game.is_over() else Refusal.MUST_CHOOSE]
            raise IllegalAction(f"{title}: {reason}")
        self._world["extended"] |= library._tables.extends([number])
        events = self._run(title, Op.FREE_SUMMON, seat, number)
        return events[0].minion if events and isinstance(events[0], Summoned) else None

    def play(
        self,
        card: str,
        target: Character | None = None,
        position: int | None = None,
        choice: int | None = None,
    ) -> Entity:
        """Play a minion or weapon from hand. The position defaults to the last.

        `choice` is the option, from 1, of a Choose One, or of each Discover that follows.
        """
        if position is not None:
            position = check_int("the position", position, -(2**31), 2**31)
        if self.game.library._definition(card).kind == Kind.MINION and position is None:
            position = min(len(self.board(self.active)), MAX_BOARD - 1)
        kinds = Kind.MINION | Kind.WEAPON
        events = self._from_hand("plays", kinds, card, target, position or 0, choice)
        first = next(event for event in events if isinstance(event, Summoned | Equipped))
        return first.minion if isinstance(first, Summoned) else first.weapon

    def cast(self, card: str, target: Character | None = None, choice: int | None = None) -> None:
        """Cast a spell or Secret from hand."""
        self._from_hand("casts", SPELLS, card, target, 0, choice)

    def attack(self, attacker: Character, target: Character) -> None:
        """Have one of the active player's characters attack."""
        parts = Parts("attack", attacker=self._slot(attacker), target=self._slot(target))
        self._move(f"attacks with {self._named(attacker)}", target, parts)

    def power(self, target: Character | None = None, choice: int | None = None) -> None:
        """Use the active player's hero power, with a target or a choice if it needs one."""
        power = self.game.library._numbered[self._world["players"][self.active]["power"]]
        self._use("uses the hero power", power, target, Parts("power"), choice)

    def choose(self, choice: int) -> None:
        """Pick an option, from 1, of the Discover that is on offer."""
        self._move(f"chooses option {choice}", None, _choosing(choice))

    def end_turn(self) -> None:
        """End the active player's turn, and start the other's."""
        self._move("ends the turn", None, Parts("end_turn"))

    def _from_hand(
        self,
        verb: str,
        kinds: int,
        name: str,
        target: Character | None,
        position: int,
        choice: int | None,
    ) -> list[GameEvent]:
        card, player = self.game.library._definition(name), self._world["players"][self.active]
        hand, number = player["hand"]["card"].tolist(), self.game.library.number(name)
        if number not in hand:
            raise IllegalAction(f"{PLAYERS[self.active]} has no {card.name} in hand")
        if not card.kind & kinds:
            right = "cast" if card.kind & SPELLS else "play"
            raise IllegalAction(f"{card.name} is a {card.type}, so use {right!r}")
        parts = Parts("play", (hand.index(number),), position)
        return self._use(f"{verb} {card.name}", card, target, parts, choice)

    def _use(
        self, deed: str, card: Card, target: Character | None, parts: Parts, choice: int | None
    ) -> list[GameEvent]:
        """Take an action and make its choices or, if one of those is refused, do nothing."""
        if card.options and choice is None:
            raise IllegalAction(f"{card.name} needs a choice, from 1 to {len(card.options)}")
        slot, before = (
            self._slot(target),
            (self.game.snapshot(), len(self.log), len(self._sequences)),
        )
        try:
            if card.options and choice is not None:
                self._move(deed, None, parts)
                aimed = _choosing(choice)._replace(target=slot)
                return self._move(f"chooses option {choice}", target, aimed)
            events = self._move(deed, target, parts._replace(target=slot))
            if choice is not None and not (self._world["choice"]["count"] or self._discovers(card)):
                raise IllegalAction(f"{card.name} offers no choice")
            while choice is not None and self._world["choice"]["count"]:
                self.choose(choice)
            return events
        except TickboardError:
            self.game.restore(before[0])
            del self.log[before[1] :], self._sequences[before[2] :]
            raise

    def _discovers(self, card: Card) -> bool:
        actions = self.game.library._tables.actions.values()
        return any(owner is card and action.verb == Verb.DISCOVER for owner, action in actions)

    def _move(self, deed: str, target: Character | None, parts: Parts) -> list[GameEvent]:
        aim = "" if target is None else f" on {self._named(target)}"
        title, action = f"{PLAYERS[self.active]} {deed}{aim}", all_numbers().get(parts)
        if action is None:
            is_attack = parts.kind == "attack"
            reason = (
                "a player's own characters attack the enemy's"
                if is_attack
                else "there is no such position"
            )
            raise IllegalAction(f"{title}: {reason}")
        if refusal := self.game._refusal(action):
            raise IllegalAction(f"{title}: {refusal}")
        return self._run(title, Op.MOVE, self.active, action)

    def _run(self, title: str, op: Op, seat: int, code: int) -> list[GameEvent]:
        state = self.game._state
        entries = run_task(state, self.game._tables, op, side=seat, code=code)
        self.game._adopt(state)
        logged = read_log(self.game.library, entries, EVERYONE)
        self._sequences.append((title, logged))
        events = [event for event, _ in logged]
        self.log += events
        return events

    def _find(self, character: Character) -> tuple[int, int | None]:
        """A character's seat, and its position unless it is the hero."""
        if isinstance(character, Entity):
            for seat in EVERYONE:
                for place, known in enumerate([self.hero(seat), *self.board(seat)]):
                    if known.id == character.id:
                        return seat, place - 1 if place else None
            raise IllegalAction(f"{character} is not on the board")
        found = _CHARACTER.fullmatch(character) if isinstance(character, str) else None
        if not found:
            raise InvalidArgument(
                f"a character is like 'p1:hero' or 'p2:0', not {quoted(character)}"
            )
        seat, position = seat_of(found[1]), int(found[2]) if found[2] else None
        if position is not None and position >= len(self.board(seat)):
            raise IllegalAction(f"{PLAYERS[seat]} has no minion at position {position}")
        return seat, position

    def _slot(self, character: Character | None) -> int:
        if character is None:
            return 0
        seat, position = self._find(character)
        return slot_of(seat != self.active, position)

    def _named(self, character: Character) -> Entity:
        seat, position = self._find(character)
        return self.hero(seat) if position is None else self.board(seat)[position]


def _choosing(choice: int) -> Parts:
    return Parts("choose", option=check_int("the choice", choice, 1, MAX_OPTIONS))


def _summary(player: dict[str, Any]) -> dict[str, Any]:
    weapon = player["weapon"]
    return {
        "board": [
            [minion["name"], minion["attack"], minion["health"]] for minion in player["board"]
        ],
        "health": player["hero"]["health"],
        "armor": player["armor"],
        "hand": player["hand_size"],
        "mana": player["mana"],
        "deck": player["deck_size"],
        "secrets": player["secret_count"],
        "weapon": weapon and [weapon["attack"], weapon["health"]],
    }
