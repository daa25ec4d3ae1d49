"""Turning definitions into the rows that the interpreter runs."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from typing import Any

import numpy as np
from msgspec.structs import asdict, replace

from tickboard.cards.engine.card import (
    OPEN_ACTIONS,
    OPEN_CARDS,
    OPEN_ROWS,
    PLAYABLE,
    SPELLS,
    TABLES,
    AuraKind,
    Feature,
    Kind,
    Lasts,
    Measure,
    OfClass,
    On,
    Role,
    Sides,
    Trait,
    Verb,
    Zone,
)
from tickboard.cards.language.definitions import (
    COMBO,
    NEUTRAL,
    Action,
    Amount,
    Aura,
    Card,
    Condition,
    Selector,
    Text,
    Trigger,
    name_key,
)
from tickboard.core.errors import FormatError

_OPEN = {"cards": OPEN_CARDS, "triggers": OPEN_ROWS, "auras": OPEN_ROWS, "actions": OPEN_ACTIONS}
_EVENT_OF = {On.BATTLECRY: On.PLAYED, On.COMBO: On.PLAYED, On.DEATHRATTLE: On.DEATH}
_SPELL_EVENT_OF = {On.PLAYED: On.CAST, On.AFTER_PLAY: On.AFTER_CAST}
_TRAIT_OF = {On.BATTLECRY: Trait.BATTLECRY, On.DEATHRATTLE: Trait.DEATHRATTLE}
_AURA_FEATURES = {AuraKind.STATS: Feature.STAT_AURA, AuraKind.SET_ATTACK: Feature.SET_AURA}
_COUNTS = (Measure.CARDS_PLAYED, Measure.MINIONS_PLAYED, Measure.SPELLS_PLAYED)
_SUMMONS = (Verb.SUMMON, Verb.SUMMON_COPY, Verb.SUMMON_FROM_DECK, Verb.MOVE, Verb.COPY)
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
    Verb.REMOVE,
    Verb.MOVE,
    Verb.PICK,
)
_EXTENDING = (Verb.COPY, Verb.MOVE, Verb.REPLACE_HERO, Verb.REPLACE_POWER, Verb.UPGRADE_POWER)


def _needs_slot(actions: Sequence[Action]) -> bool:
    return any(
        a.verb in _SUMMONS and a.to == Zone.PLAY and a.sides == Sides.FRIENDLY and not a.conditions
        for a in actions
        if not a.target or a.target.kinds & Kind.MINION
    )


def _is_harmful(action: Action) -> bool:
    changes = [amount for amount in (action.amount, action.health) if amount]
    weakens = action.verb == Verb.ENCHANT and any(a.constant < 0 or a.scale < 0 for a in changes)
    return weakens or action.verb in _HARMS


def _varies(amount: Amount | None) -> bool:
    """Whether it can differ from one target to the next."""
    for term in amount.terms() if amount else ():
        selector = term.selector
        roles = (selector.role, selector.beside, *selector.excluded) if selector else ()
        if term.measure == Measure.RANDOM or Role.EACH in roles:
            return True
    return False


def _for_each_side(actions: Iterable[Action]) -> list[Action]:
    return [
        replace(action, sides=side)
        for action in actions
        for side in (Sides.FRIENDLY, Sides.ENEMY)
        if action.sides & side
    ]


def _events(trigger: Trigger) -> int:
    kinds = trigger.subject.kinds if trigger.subject else 0
    bits = 1 << _EVENT_OF.get(trigger.on, trigger.on)
    if kinds & SPELLS and trigger.on in _SPELL_EVENT_OF:
        bits |= 1 << _SPELL_EVENT_OF[trigger.on]
    if kinds & Kind.WEAPON and trigger.on == On.AFTER_PLAY:
        bits |= Feature.AFTER_WEAPON
    return bits


class CardTables:
    """The engine's tables for cards by number, and the definition behind each numbered row.

    `displaced` has, by name, the cards that the classic set means where a user's card of another
    type has taken the name.
    """

    def __init__(self, cards: Mapping[int, Card], displaced: Mapping[str, int]) -> None:
        self.bytes = np.zeros(TABLES.itemsize, np.uint8)
        self.record: Any = self.bytes.view(TABLES)[0]
        self.numbers = {name_key(card.name): number for number, card in cards.items()}
        self.triggers: dict[int, tuple[Card, Trigger]] = {}
        self.auras: dict[int, tuple[Card, Aura]] = {}
        self.actions: dict[int, tuple[Card, Action]] = {}
        self.selected_tribes: dict[int, set[str]] = defaultdict(set)
        self._extending: set[int] = set()
        self._brings: dict[int, set[int]] = defaultdict(set)
        self._displaced = displaced
        self._tribes: dict[str | None, int] = {None: 0}
        self._classes: dict[str | None, int] = {None: 0, NEUTRAL: 0}
        self._used = dict.fromkeys(TABLES.names or (), 1)
        self._limits = {name: np.size(self.record[name]) for name in self._used} | _OPEN
        self._rows: dict[str, dict[int, dict[str, Any]]] = defaultdict(dict)
        self._shared: dict[tuple[object, ...], int] = {}
        self._number, self._features = 0, 0
        played = {NEUTRAL, *(c.hero_class for c in cards.values() if c.kind == Kind.HERO_POWER)}
        self._pool = tuple(n for n, c in cards.items() if c.collectible and c.hero_class in played)
        self.record["any_card"] = self._selector(Selector(PLAYABLE, Sides.FRIENDLY, zone=Zone.POOL))
        for number, card in sorted(cards.items()):
            if number >= OPEN_CARDS > self._number:
                self._used |= _OPEN
                self._limits |= {name: len(self.record[name]) for name in _OPEN}
            self._number, self._card, self._features = number, card, 0
            self._add_card(card)
        for table, rows in self._rows.items():
            names = self.record[table].dtype.names
            self.record[table][list(rows)] = list(map(itemgetter(*names), rows.values()))

    def extends(self, cards: Iterable[int]) -> bool:
        """Whether a game with these cards is extended: see `World.extended`."""
        waiting = {*cards, int(self.record["second_player_card"])} - {0}
        seen = {0, *waiting}
        while waiting:
            card = waiting.pop()
            if card >= OPEN_CARDS or card in self._extending:
                return True
            waiting |= self._brings.get(card, set()) - seen
            seen |= waiting
        return False

    def _extend_if(self, reads_more: object) -> None:
        if reads_more:
            self._extending.add(self._number)

    def _card_number(self, name: str | None) -> int:
        if name is None:
            return 0
        displaced = self._displaced if self._number >= OPEN_CARDS else {}
        return displaced.get(name_key(name)) or self.numbers[name_key(name)]

    def _reserve(self, table: str, count: int) -> range:
        first, limit = self._used[table], self._limits[table]
        if first + count > limit:
            raise FormatError(f"it brings the {table} of the library past the limit of {limit - 1}")
        self._used[table] += count
        return range(first, first + count)

    def _share(self, table: str, values: dict[str, Any]) -> int:
        key = (table, *values.values())
        if key not in self._shared:
            (self._shared[key],) = self._reserve(table, 1)
            self._rows[table][self._shared[key]] = values
        return self._shared[key]

    def _listed(self, cards: tuple[int, ...]) -> int:
        if cards not in self._shared:
            self._shared[cards] = first = self._reserve("listed", len(cards)).start
            self.record["listed"][first : first + len(cards)] = cards
        return self._shared[cards]

    def _tribe(self, tribe: str | None) -> int:
        return self._tribes.setdefault(tribe, len(self._tribes))

    def _class(self, name: str | None) -> int:
        return self._classes.setdefault(name, len(self._classes))

    def _selector(self, selector: Selector | None) -> int:
        if selector is None:
            return 0
        if selector.beside:
            self._features |= Feature.ADJACENCY
        self.selected_tribes[self._number].update(
            filter(None, [selector.tribe, selector.not_tribe])
        )
        self._extend_if(selector.zone or selector.of_class > OfClass.NAMED)
        printed = {
            "of_class": selector.of_class,
            "hero_class": self._class(selector.hero_class),
            "tribe": self._tribe(selector.tribe),
            "not_tribe": self._tribe(selector.not_tribe),
            "named": self._card_number(selector.named),
            "not_named": self._card_number(selector.not_named),
        }
        is_pool = selector.zone == Zone.POOL
        listed = tuple(map(self._card_number, selector.among)) or self._pool * is_pool
        links = {
            "asks_print": any(printed.values()),
            "excluded": sum(1 << role for role in selector.excluded),
            "first_listed": self._listed(listed),
            "listed_count": len(listed),
        }
        return self._share("selectors", asdict(selector) | printed | links)

    def _amount(self, amount: Amount | None) -> int:
        if amount is None:
            return 0
        if amount.measure in _COUNTS:
            self._features |= Feature.COUNTS_PLAYS
            self._extend_if(True)
        links = {"selector": self._selector(amount.selector), "next": self._amount(amount.plus)}
        return self._share("amounts", asdict(amount) | links)

    def _conditions(self, conditions: Sequence[Condition]) -> int:
        row = 0
        for condition in reversed(conditions):
            links = {"amount": self._amount(condition.amount), "next": row}
            row = self._share("conditions", asdict(condition) | links)
        return row

    def _actions(self, given: Sequence[Action]) -> int:
        if not given:
            return 0
        actions = _for_each_side(given)
        rows = self._reserve("actions", len(actions))
        for row, action in zip(rows, actions, strict=True):
            self.actions[row] = self._card, action
            card, swaps = self._card_number(action.card), action.verb == Verb.SWAP_STATS
            self._brings[self._number].add(card)
            self._extend_if(action.lasts == Lasts.UNTIL_NEXT_TURN or action.verb in _EXTENDING)
            self._rows["actions"][row] = asdict(action) | {
                "harmful": _is_harmful(action),
                "for_enemy": action.sides == Sides.ENEMY,
                "as_attacked": action.as_defender,
                "sets_attack": swaps or (action.sets and action.amount is not None),
                "sets_health": swaps or (action.sets and action.health is not None),
                "varies": _varies(action.amount),
                "trigger_count": len(action.triggers),
                "first_trigger": self._triggers(action.triggers),
                "selector": self._selector(action.target),
                "condition": self._conditions(action.conditions),
                "times": self._amount(action.times),
                "amount": self._amount(action.amount),
                "health": self._amount(action.health),
                "cost_change": self._amount(action.cost_change),
                "card": self._number if action.verb == Verb.DISCOVER else card,
                "pool": self._selector(action.pool),
                "then": self._actions(action.then),
                "otherwise": self._actions(action.otherwise),
                "next": row + 1 if row + 1 in rows else 0,
            }
        return rows.start

    def _triggers(self, triggers: Sequence[Trigger]) -> int:
        rows = self._reserve("triggers", len(triggers))
        for row, trigger in zip(rows, triggers, strict=True):
            self.triggers[row] = self._card, trigger
            implied = [COMBO] if trigger.on == On.COMBO else []
            aura = self._auras([trigger.aura]) if trigger.aura else 0
            features = self._aura_features(aura) if aura else _events(trigger)
            self._extend_if(trigger.in_hand)
            if trigger.in_hand and trigger.on != On.GAME_START:
                self.record["held_features"] |= features
            self._rows["triggers"][row] = asdict(trigger) | {
                "features": features,
                "kind": trigger.on,
                "needs_slot": _needs_slot(trigger.actions),
                "subject": self._selector(trigger.subject),
                "other": self._selector(trigger.other),
                "condition": self._conditions([*implied, *trigger.conditions]),
                "action": self._actions(trigger.actions),
                "aura": aura,
            }
        return rows.start

    def _aura_features(self, row: int) -> int:
        return int(self._rows["auras"][row]["feature"] | self._features & Feature.COUNTS_PLAYS)

    def _auras(self, auras: Sequence[Aura]) -> int:
        rows = self._reserve("auras", len(auras))
        for row, aura in zip(rows, auras, strict=True):
            self.auras[row] = self._card, aura
            self._rows["auras"][row] = asdict(aura) | {
                "feature": _AURA_FEATURES.get(aura.kind, Feature.OTHER_AURA),
                "selector": self._selector(aura.target),
                "condition": self._conditions(aura.conditions),
                "attack": self._amount(aura.attack),
                "health": self._amount(aura.health),
            }
        return rows.start

    def _text(self, text: Text, is_combo: bool = False) -> dict[str, int]:
        pools = [action.pool for action in text.actions[:1] if action.pool and action.pool.unique]
        return {
            "condition": self._conditions(text.conditions),
            "target": self._selector(text.choice),
            "target_condition": self._conditions([*[COMBO] * is_combo, *text.choice_conditions]),
            "effect": self._actions(text.actions),
            "needed_pool": self._selector(pools[0]) if pools else 0,
        }

    def _options(self, options: Sequence[Text]) -> int:
        self._extend_if(options)
        rows = self._reserve("options", len(options))
        for row, option in zip(rows, options, strict=True):
            self._rows["options"][row] = self._text(option)
        return rows.start

    def _add_card(self, card: Card) -> None:
        self._used["cards"] = self._number
        self._reserve("cards", 1)
        if card.going_second:
            self.record["second_player_card"] = self._number
        aimed = {trigger.on for trigger in card.triggers if trigger.needs_target}
        texts = card.options or [card.text]
        summons = card.kind == Kind.HERO_POWER and all(_needs_slot(t.actions) for t in texts)
        traits = [Trait.ODD_COST if card.cost % 2 else Trait.EVEN_COST]
        traits += [Trait.LEGENDARY] * card.legendary + [Trait.OVERLOAD] * bool(card.overload)
        row = self._rows["cards"][self._number] = {
            "printed": (card.attack, card.health, card.keywords),
            "traits": sum({*traits, *(_TRAIT_OF.get(t.on, 0) for t in card.triggers)}),
            "cost": card.cost,
            "overload": card.overload,
            "kind": card.kind,
            "tribe": self._tribe(card.tribe),
            "hero_class": self._class(card.hero_class),
            "needs_slot": card.kind == Kind.MINION or summons,
            "trigger_count": len(card.triggers),
            "aura_count": len(card.auras),
            "option_count": len(card.options),
            "first_trigger": self._triggers(card.triggers),
            "first_aura": (first_aura := self._auras(card.auras)),
            "first_option": self._options(card.options),
            "cost_change": self._amount(card.cost_change),
            "power": self._card_number(card.power),
            "text": tuple(self._text(card.text, aimed == {On.COMBO}).values()),
        }
        for trigger in card.triggers:
            self._features |= 0 if trigger.in_hand else _events(trigger)
        for aura in range(first_aura, first_aura + len(card.auras)):
            self._features |= self._aura_features(aura)
        row["features"] = self._features
