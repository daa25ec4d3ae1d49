"""Turning definitions into the rows that the interpreter runs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec.structs import asdict

from tickboard.cards.engine.card import TABLES, AuraKind, Feature, Kind, On, Verb
from tickboard.cards.language.definitions import (
    COMBO,
    Action,
    Amount,
    Aura,
    Card,
    Condition,
    Selector,
    Trigger,
    name_key,
)
from tickboard.core.errors import FormatError

_EVENT_OF = {On.BATTLECRY: On.PLAYED, On.COMBO: On.PLAYED, On.DEATHRATTLE: On.DEATH}
_SUMMONS = (Verb.SUMMON, Verb.SUMMON_COPY, Verb.SUMMON_FROM_DECK)
_HARMS = (
    Verb.DAMAGE,
    Verb.SPLIT_DAMAGE,
    Verb.DESTROY,
    Verb.SILENCE,
    Verb.FREEZE,
    Verb.TRANSFORM,
    Verb.RETURN_TO_HAND,
    Verb.STEAL,
    Verb.REDIRECT,
)


def _needs_slot(actions: Sequence[Action]) -> bool:
    return any(a.verb in _SUMMONS and not (a.for_enemy or a.conditions) for a in actions)


def _is_harmful(action: Action) -> bool:
    changes = [amount for amount in (action.amount, action.health) if amount]
    weakens = action.verb == Verb.ENCHANT and any(a.constant < 0 or a.scale < 0 for a in changes)
    return weakens or action.verb in _HARMS


class CardTables:
    """The engine's tables for a list of cards, and the definition behind each numbered row."""

    def __init__(self, cards: Sequence[Card]) -> None:
        self.record: Any = np.zeros(1, TABLES)[0]
        self.numbers = {name_key(card.name): number for number, card in enumerate(cards, 1)}
        self.triggers: dict[int, tuple[Card, Trigger]] = {}
        self.auras: dict[int, tuple[Card, Aura]] = {}
        self.actions: dict[int, tuple[Card, Action]] = {}
        tribes = sorted({card.tribe for card in cards if card.tribe})
        self._tribes = {tribe: number for number, tribe in enumerate([None, *tribes])}
        self._used = dict.fromkeys(TABLES.names or (), 1)
        self._shared: dict[tuple[object, ...], int] = {}
        for card in cards:
            self._card, self._features = card, 0
            self._add_card(card)

    def _reserve(self, table: str, count: int) -> range:
        first, limit = self._used[table], len(self.record[table])
        if first + count > limit:
            raise FormatError(f"it brings the {table} of the library past the limit of {limit - 1}")
        self._used[table] += count
        return range(first, first + count)

    def _write(self, table: str, row: int, **values: Any) -> None:
        rows = self.record[table]
        rows[row] = tuple(values.get(name, 0) for name in rows.dtype.names)

    def _share(self, table: str, **values: int) -> int:
        key = (table, *values.values())
        if key not in self._shared:
            (self._shared[key],) = self._reserve(table, 1)
            self._write(table, self._shared[key], **values)
        return self._shared[key]

    def _selector(self, selector: Selector | None) -> int:
        if selector is None:
            return 0
        if selector.beside:
            self._features |= Feature.ADJACENCY
        tribe = self._tribes.get(selector.tribe)
        gone = {"kinds": 0, "tribe": 0}  # every card of its tribe has been replaced
        return self._share(
            "selectors", **asdict(selector) | (gone if tribe is None else {"tribe": tribe})
        )

    def _amount(self, amount: Amount | None) -> int:
        if amount is None:
            return 0
        return self._share(
            "amounts", **asdict(amount) | {"selector": self._selector(amount.selector)}
        )

    def _conditions(self, conditions: Sequence[Condition]) -> int:
        row = 0
        for condition in reversed(conditions):
            links = {"amount": self._amount(condition.amount), "next": row}
            row = self._share("conditions", **asdict(condition) | links)
        return row

    def _actions(self, actions: Sequence[Action]) -> int:
        rows = self._reserve("actions", len(actions))
        for row, action in zip(rows, actions, strict=True):
            self.actions[row] = self._card, action
            self._write(
                "actions",
                row,
                verb=action.verb,
                harmful=_is_harmful(action),
                for_enemy=action.for_enemy,
                as_attacked=action.as_defender,
                this_turn=action.this_turn,
                sets_attack=action.sets and action.amount is not None,
                sets_health=action.sets and action.health is not None,
                trigger_count=len(action.triggers),
                first_trigger=self._triggers(action.triggers),
                selector=self._selector(action.target),
                condition=self._conditions(action.conditions),
                times=self._amount(action.times),
                amount=self._amount(action.amount),
                health=self._amount(action.health),
                keywords=action.keywords,
                card=self.numbers[name_key(action.card)] if action.card else 0,
                then=self._actions(action.then),
                otherwise=self._actions(action.otherwise),
                next=row + 1 if row + 1 in rows else 0,
            )
        return rows.start if rows else 0

    def _triggers(self, triggers: Sequence[Trigger]) -> int:
        rows = self._reserve("triggers", len(triggers))
        for row, trigger in zip(rows, triggers, strict=True):
            self.triggers[row] = self._card, trigger
            implied = [COMBO] if trigger.on == On.COMBO else []
            self._write(
                "triggers",
                row,
                kind=trigger.on,
                event=_EVENT_OF.get(trigger.on, trigger.on),
                needs_slot=_needs_slot(trigger.actions),
                needs_target=trigger.needs_target,
                subject=self._selector(trigger.subject),
                other=self._selector(trigger.other),
                condition=self._conditions([*implied, *trigger.conditions]),
                action=self._actions(trigger.actions),
            )
        return rows.start

    def _auras(self, auras: Sequence[Aura]) -> int:
        rows = self._reserve("auras", len(auras))
        for row, aura in zip(rows, auras, strict=True):
            self.auras[row] = self._card, aura
            self._features |= (
                Feature.STAT_AURA if aura.kind == AuraKind.STATS else Feature.OTHER_AURA
            )
            links = {
                "selector": self._selector(aura.target),
                "condition": self._conditions(aura.conditions),
                "attack": self._amount(aura.attack),
                "health": self._amount(aura.health),
            }
            self._write("auras", row, **asdict(aura) | links)
        return rows.start

    def _add_card(self, card: Card) -> None:
        (row,) = self._reserve("cards", 1)
        if card.going_second:
            self.record["second_player_card"] = row
        for trigger in card.triggers:
            self._features |= 1 << _EVENT_OF.get(trigger.on, trigger.on)
        aimed = {trigger.on for trigger in card.triggers if trigger.needs_target}
        summons = card.kind == Kind.HERO_POWER and _needs_slot(card.actions)
        self._write(
            "cards",
            row,
            printed=(card.attack, card.health, card.keywords),
            cost=card.cost,
            overload=card.overload,
            kind=card.kind,
            tribe=self._tribes[card.tribe],
            legendary=card.legendary,
            needs_slot=card.kind == Kind.MINION or summons,
            trigger_count=len(card.triggers),
            aura_count=len(card.auras),
            first_trigger=self._triggers(card.triggers),
            first_aura=self._auras(card.auras),
            condition=self._conditions(card.conditions),
            target=self._selector(card.choice),
            target_condition=self._conditions([COMBO] if aimed == {On.COMBO} else []),
            effect=self._actions(card.actions),
            features=self._features,  # last, as the others add to it
        )
