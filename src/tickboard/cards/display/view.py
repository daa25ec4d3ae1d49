"""Views and moves for people. A view follows the seat's observation in what it tells."""

from typing import Any

import numpy as np
from msgspec import Struct

from tickboard.cards.display.names import Parts, all_parts
from tickboard.cards.engine.card import Kind
from tickboard.cards.engine.driver import record_of
from tickboard.cards.engine.kernels import observe
from tickboard.cards.engine.moves import OWN_HERO, SIDE_SLOTS
from tickboard.cards.engine.observe import OBSERVATION, OBSERVATION_SIZE
from tickboard.cards.engine.world import FIRST_HERO, Choosing, Ending, Result
from tickboard.cards.events import Entity
from tickboard.cards.language.definitions import keyword_names
from tickboard.cards.language.text import Writer
from tickboard.cards.library import Library
from tickboard.cards.states.setups import GameSetup
from tickboard.core.records import Bytes

_COUNTS = (
    "armor mana crystals locked overload fatigue spell_damage hand_size deck_size secret_count"
)


class Move(Struct, frozen=True):
    """A legal action, spelled out.

    `kind` is "mulligan", "play", "attack", "power", "choose" or "end_turn". `hand` has the places
    of the cards that it plays or replaces, `position` is where a minion goes, and `option` counts
    from 1.
    """

    action: int
    kind: str
    text: str
    hand: tuple[int, ...] = ()
    position: int | None = None
    attacker: Entity | None = None
    target: Entity | None = None
    option: int | None = None


def entity_at(library: Library, world: Any, index: int) -> Entity:
    entity = world["entities"][index]
    return Entity(int(world["ids"][index]), library._shown(entity["card"]), int(entity["side"]))


def characters(library: Library, world: Any, seat: int) -> list[Entity]:
    """A seat's hero, then its minions from left to right."""
    player = world["players"][seat]
    indices = [FIRST_HERO + seat, *player["board"][: player["board_size"]]]
    return [entity_at(library, world, index) for index in indices]


def moves_of(library: Library, state: Bytes, actions: list[int]) -> list[Move]:
    world = record_of(state)
    seat = int(world["active"])
    slots = {
        OWN_HERO + SIDE_SLOTS * (side != seat) + place: character
        for side in range(2)
        for place, character in enumerate(characters(library, world, side))
    }
    player, choice = world["players"][seat], world["choice"]
    options = [library._shown(card) for card in choice["options"] if card] or [
        f"option {number + 1} of {library._shown(choice['card'])}"
        for number in range(choice["count"])
    ]

    def spell_out(action: int, parts: Parts) -> Move:
        cards = [library._numbered[player["hand"][place]["card"]] for place in parts.hand]
        names = [card.shown for card in cards]
        attacker, target = slots.get(parts.attacker), slots.get(parts.target)
        is_minion = parts.kind == "play" and cards[0].kind == Kind.MINION
        text = {
            "end_turn": "end the turn",
            "mulligan": f"replace {', '.join(names)}" if names else "keep the hand",
            "power": f"use {library._shown(player['power'])}",
            "choose": f"choose {options[parts.option - 1]}" if parts.option else "",
            "attack": f"attack with {attacker}",
            "play": f"play {''.join(names)}" + f" at {parts.position}" * is_minion,
        }[parts.kind] + f" on {target}" * bool(target)
        position = parts.position if is_minion else None
        return Move(
            action, parts.kind, text, parts.hand, position, attacker, target, parts.option or None
        )

    return [spell_out(action, all_parts()[action]) for action in actions]


class _Viewer:
    def __init__(self, setup: GameSetup, state: Bytes, seat: int | None) -> None:
        self.library, self.world, self.seat = setup.library, record_of(state), seat
        numbers = np.empty(OBSERVATION_SIZE, np.int32)
        observe(state, setup.tables, seat or 0, numbers)
        self.seen = numbers.view(OBSERVATION)[0]

    def card(self, number: int, cost: int | None = None) -> dict[str, Any]:
        card = self.library._numbered[number]
        has_stats = card.kind in (Kind.MINION, Kind.WEAPON)
        return {
            "name": card.shown,
            "type": card.type,
            "cost": card.cost if cost is None else int(cost),
            "attack": card.attack if has_stats else None,
            "health": card.health if has_stats else None,
            "keywords": keyword_names(card.keywords),
            "tribe": card.tribe,
            "legendary": card.legendary,
            "text": self.library.text(card.name),
        }

    def held(self, place: int) -> dict[str, Any]:
        card = self.card(self.seen["hand"][place], self.seen["costs"][place])
        attack, health, keywords = self.world["player_extras"][self.seat]["hand"][place][
            "bonus"
        ].item()
        if card["attack"] is not None:
            card |= {"attack": max(0, card["attack"] + attack), "health": card["health"] + health}
        printed = self.library._numbered[self.seen["hand"][place]].keywords
        return card | {"keywords": keyword_names(printed | keywords)}

    def choice(self) -> dict[str, Any] | None:
        choice, active = self.world["choice"], int(self.world["active"])
        if not choice["count"]:
            return None
        card, is_discovery = self.card(choice["card"]), choice["kind"] == Choosing.DISCOVERY.value
        options: list[dict[str, Any]] | None = None
        if not is_discovery:
            options = [card | {"text": text} for text in self.library._option_texts(choice["card"])]
        elif active == self.seat:
            options = [self.card(number) for number in choice["options"][: choice["count"]]]
        return {
            "seat": active,
            "kind": "discover" if is_discovery else "choose_one",
            "card": card["name"],
            "count": int(choice["count"]),
            "options": options,
        }

    def entity(self, record: Any) -> dict[str, Any]:
        seen = dict(zip(record.dtype.names, record.item(), strict=True))
        index = seen["order"]
        entity = self.world["entities"][index]
        return {
            "id": int(self.world["ids"][index]),
            **(self.card(seen["card"]) if seen["card"] else {}),
            **{name: seen.get(name, 0) for name in ("attack", "health", "max_health", "attacks")},
            **{name: bool(seen.get(name)) for name in ("asleep", "frozen", "silenced")},
            "keywords": keyword_names(
                int(entity["enchanted"]["keywords"] | entity["aura"]["keywords"])
            ),
            "granted": self.granted(index) if seen["granted"] else [],
        }

    def granted(self, index: int) -> list[str]:
        grants = self.world["grants"][: self.world["grant_count"]]
        writer = Writer(self.library._describe, int(self.world["entities"][index]["kind"]))
        rows = grants["trigger"][grants["holder"] == index]
        return [writer.trigger(self.library._tables.triggers[row][1]) for row in rows]

    def player(self, seat: int) -> dict[str, Any]:
        seen, is_own = self.seen["players"][seat ^ (self.seat or 0)], seat == self.seat
        first_power = self.world["player_extras"][seat]["first_power"]
        secrets = self.seen["secrets"][: seen["secret_count"]]
        power = self.card(seen["power"], seen["power_cost"])
        return {
            "class": self.library._numbered[first_power].hero_class,
            **{name: int(seen[name]) for name in _COUNTS.split()},
            "combo": bool(seen["combo"]),
            "hero": self.entity(seen["hero"]),
            "power": {key: power[key] for key in ("name", "cost", "text")}
            | {"used": bool(seen["power_used"])},
            "weapon": self.entity(seen["weapon"]) if seen["weapon"]["card"] else None,
            "board": [self.entity(minion) for minion in seen["board"][: seen["board_size"]]],
            "hand": list(map(self.held, range(seen["hand_size"]))) if is_own else None,
            "secrets": [self.card(number) for number in secrets] if is_own else None,
        }


def view_of(setup: GameSetup, state: Bytes, seat: int | None) -> dict[str, Any]:
    viewer = _Viewer(setup, state, seat)
    world = viewer.world
    return {
        "seat": seat,
        "turn": int(world["turn"]),
        "active": int(world["active"]),
        "starter": int(world["starter"]),
        "result": Result(world["result"]).name.lower(),
        "ending": Ending(world["ending"]).name.lower() if world["ending"] else None,
        "players": [viewer.player(0), viewer.player(1)],
        "choice": viewer.choice(),
    }
