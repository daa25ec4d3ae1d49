"""Views and moves for people. A view is made from the seat's observation, so it tells no more."""

from itertools import compress
from typing import Any

import numpy as np
from msgspec import Struct

from tickboard.cards.display.names import Parts, all_parts
from tickboard.cards.engine.card import Kind
from tickboard.cards.engine.driver import record_of
from tickboard.cards.engine.kernels import observe
from tickboard.cards.engine.moves import OWN_HERO, SIDE_SLOTS
from tickboard.cards.engine.observe import OBSERVATION, OBSERVATION_SIZE
from tickboard.cards.engine.world import FIRST_HERO, Ending, Result
from tickboard.cards.events import Entity
from tickboard.cards.language.definitions import KEYWORDS, keyword_names
from tickboard.cards.language.text import trigger_text
from tickboard.cards.library import Library
from tickboard.cards.states.setups import GameSetup
from tickboard.core.records import Bytes

_COUNTS = (
    "armor mana crystals locked overload fatigue spell_damage hand_size deck_size secret_count"
)


class Move(Struct, frozen=True):
    """A legal action, spelled out.

    `kind` is "mulligan", "play", "attack", "power" or "end_turn". `hand` has the places of the
    cards that it plays or replaces, and `position` is where a minion goes.
    """

    action: int
    kind: str
    text: str
    hand: tuple[int, ...] = ()
    position: int | None = None
    attacker: Entity | None = None
    target: Entity | None = None


def entity_at(library: Library, world: Any, index: int) -> Entity:
    entity = world["entities"][index]
    return Entity(int(world["ids"][index]), library._names[entity["card"]], int(entity["side"]))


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
    player = world["players"][seat]

    def spell_out(action: int, parts: Parts) -> Move:
        names = [library._names[player["hand"][place]["card"]] for place in parts.hand]
        attacker, target = slots.get(parts.attacker), slots.get(parts.target)
        is_minion = parts.kind == "play" and library._definition(names[0]).kind == Kind.MINION
        text = {
            "end_turn": "end the turn",
            "mulligan": f"replace {', '.join(names)}" if names else "keep the hand",
            "power": f"use {library._names[player['power']]}",
            "attack": f"attack with {attacker}",
            "play": f"play {''.join(names)}" + f" at {parts.position}" * is_minion,
        }[parts.kind] + f" on {target}" * bool(target)
        position = parts.position if is_minion else None
        return Move(action, parts.kind, text, parts.hand, position, attacker, target)

    return [spell_out(action, all_parts()[action]) for action in actions]


class _Viewer:
    def __init__(self, setup: GameSetup, state: Bytes, seat: int | None) -> None:
        self.library, self.world, self.seat = setup.library, record_of(state), seat
        numbers = np.empty(OBSERVATION_SIZE, np.int32)
        observe(state, setup.tables, seat or 0, numbers)
        self.seen = numbers.view(OBSERVATION)[0]

    def card(self, number: int, cost: int | None = None) -> dict[str, Any]:
        card = self.library._definition(self.library._names[number])
        has_stats = card.kind in (Kind.MINION, Kind.WEAPON)
        return {
            "name": card.name,
            "type": card.type,
            "cost": card.cost if cost is None else int(cost),
            "attack": card.attack if has_stats else None,
            "health": card.health if has_stats else None,
            "keywords": keyword_names(card.keywords),
            "legendary": card.legendary,
            "text": self.library.text(card.name),
        }

    def entity(self, record: Any) -> dict[str, Any]:
        seen = dict(zip(record.dtype.names, record.item(), strict=True))
        index = seen["order"]
        return {
            "id": int(self.world["ids"][index]),
            **(self.card(seen["card"]) if seen["card"] else {}),
            **{name: seen[name] for name in ("attack", "health", "max_health", "attacks")},
            **{name: bool(seen[name]) for name in ("asleep", "frozen", "silenced")},
            "keywords": list(compress(KEYWORDS, seen["keywords"].tolist())),
            "granted": self.granted(index) if seen["granted"] else [],
        }

    def granted(self, index: int) -> list[str]:
        grants = self.world["grants"][: self.world["grant_count"]]
        holder = int(self.world["entities"][index]["kind"])
        rows = grants["trigger"][grants["holder"] == index]
        return [trigger_text(self.library._tables.triggers[row][1], holder) for row in rows]

    def player(self, seat: int) -> dict[str, Any]:
        seen, is_own = self.seen["players"][seat ^ (self.seat or 0)], seat == self.seat
        hand = zip(self.seen["hand"][: seen["hand_size"]], self.seen["costs"], strict=False)
        secrets = self.seen["secrets"][: seen["secret_count"]]
        power = self.card(seen["power"], seen["power_cost"])
        return {
            "class": self.library._definition(power["name"]).hero_class,
            **{name: int(seen[name]) for name in _COUNTS.split()},
            "combo": bool(seen["combo"]),
            "hero": self.entity(seen["hero"]),
            "power": {key: power[key] for key in ("name", "cost", "text")}
            | {"used": bool(seen["power_used"])},
            "weapon": self.entity(seen["weapon"]) if seen["weapon"]["card"] else None,
            "board": [self.entity(minion) for minion in seen["board"][: seen["board_size"]]],
            "hand": [self.card(*held) for held in hand] if is_own else None,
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
    }
