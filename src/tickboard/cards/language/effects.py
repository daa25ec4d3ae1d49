"""Reading actions, triggers and auras."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from msgspec.structs import replace

from tickboard.cards.engine.card import (
    CHARACTERS,
    MAX_TRIGGERS_A_CARD,
    SPELLS,
    WITH_STATS,
    AuraKind,
    Keyword,
    Kind,
    Measure,
    On,
    Role,
    Sides,
    Stacking,
    Verb,
)
from tickboard.cards.language import fields as value
from tickboard.cards.language.definitions import (
    KEYWORDS,
    Action,
    Amount,
    Aura,
    Condition,
    Selector,
    Trigger,
)
from tickboard.cards.language.fields import Fields, one_of, whole
from tickboard.cards.language.phrases import (
    ANY_KIND,
    SIDES,
    Scope,
    read_amount,
    read_condition,
    read_filter,
    read_target,
)
from tickboard.core.errors import InvalidArgument

MAX_ACTIONS_IN_A_ROW = 32
MAX_NESTING = 8


class _Form(NamedTuple):
    verb: Verb
    required: str = ""
    optional: str = ""
    kinds: int = 0
    """What its target may be."""


_FORMS = {
    "damage": _Form(Verb.DAMAGE, "amount target", "", CHARACTERS),
    "split_damage": _Form(Verb.SPLIT_DAMAGE, "amount target", "", CHARACTERS),
    "heal": _Form(Verb.HEAL, "amount target", "", CHARACTERS),
    "buff": _Form(Verb.ENCHANT, "target", "attack health keywords trigger this_turn", WITH_STATS),
    "set": _Form(Verb.ENCHANT, "target", "attack health this_turn", WITH_STATS),
    "destroy": _Form(Verb.DESTROY, "target", "", WITH_STATS | Kind.SECRET),
    "silence": _Form(Verb.SILENCE, "target", "", Kind.MINION),
    "freeze": _Form(Verb.FREEZE, "target", "", CHARACTERS),
    "transform": _Form(Verb.TRANSFORM, "target card", "", Kind.MINION),
    "return_to_hand": _Form(Verb.RETURN_TO_HAND, "target", "cost_change", Kind.MINION),
    "steal": _Form(Verb.STEAL, "target", "", Kind.MINION),
    "summon": _Form(Verb.SUMMON, "card", "player as_defender"),
    "summon_copy": _Form(Verb.SUMMON_COPY, "target", "player", Kind.MINION),
    "summon_from_deck": _Form(Verb.SUMMON_FROM_DECK, "", "player as_defender"),
    "equip": _Form(Verb.EQUIP, "card", "player"),
    "draw": _Form(Verb.DRAW, "", "amount player"),
    "discard": _Form(Verb.DISCARD, "", "amount player"),
    "add_to_hand": _Form(Verb.ADD_TO_HAND, "card", "player"),
    "armor": _Form(Verb.ARMOR, "amount", "player"),
    "mana": _Form(Verb.MANA, "amount", "player"),
    "trigger_deathrattles": _Form(
        Verb.TRIGGER_DEATHRATTLES, "target", "", Kind.MINION | Kind.WEAPON
    ),
    "redirect": _Form(Verb.REDIRECT, "target", "", CHARACTERS),
    "counter": _Form(Verb.COUNTER),
}
_ONE_AT_A_TIME = (Verb.SPLIT_DAMAGE, Verb.DRAW, Verb.DISCARD)


class _Event(NamedTuple):
    usual: int
    """The kinds of subject that a trigger watches unless it says otherwise."""
    possible: int
    other_field: str | None = None
    other_word: str | None = None


_EVENTS = {
    On.PLAYED: _Event(Kind.MINION, Kind.MINION | Kind.WEAPON),
    On.AFTER_PLAY: _Event(Kind.MINION, Kind.MINION),
    On.AFTER_SUMMON: _Event(Kind.MINION, Kind.MINION),
    On.CAST: _Event(SPELLS, SPELLS, "against"),
    On.AFTER_CAST: _Event(SPELLS, SPELLS, "against"),
    On.ATTACK_DECLARED: _Event(CHARACTERS, CHARACTERS, "against", "defender"),
    On.ATTACK: _Event(CHARACTERS, CHARACTERS, "against", "defender"),
    On.DAMAGED: _Event(CHARACTERS, CHARACTERS, "by", "source"),
    On.HEALED: _Event(CHARACTERS, CHARACTERS, "by", "source"),
    On.DEATH: _Event(Kind.MINION, WITH_STATS | Kind.SECRET),
}
_OWN_FORM = {On.DEATH: "deathrattle", On.AFTER_PLAY: "battlecry", On.AFTER_SUMMON: "battlecry"}
_DEAD = ((On.DEATHRATTLE, Role.SELF), (On.DEATH, Role.SUBJECT))
TURN_EVENTS = (On.TURN_START, On.TURN_END)
TRIGGER_KINDS = {kind.name.lower(): kind for kind in On}
_WRITTEN_KINDS = {name: on for name, on in TRIGGER_KINDS.items() if on != On.WEAPON_DEATHRATTLE}
_KEYWORD = one_of("keyword", KEYWORDS)
_PLAYERS = one_of("player", SIDES | {"both": Sides.BOTH})
_COSTED = {
    "minions": Kind.MINION,
    "spells": SPELLS,
    "secrets": Kind.SECRET,
    "weapons": Kind.WEAPON,
    "hero_power": Kind.HERO_POWER,
    "all": Kind.MINION | SPELLS | Kind.WEAPON,
}


def keyword_bits(names: Any) -> int:
    listed = names.split(",") if isinstance(names, str) else names
    return sum(set(map(_KEYWORD, listed if isinstance(listed, list | tuple) else [listed])))


def read_conditions(fields: Fields, scope: Scope) -> tuple[Condition, ...]:
    return fields.each("if", partial(read_condition, scope=scope))


def limited(selector: Selector, kinds: int) -> Selector:
    """The selector, narrowed to the kinds of entity that make sense where it stands."""
    if not selector.kinds & kinds:
        allowed = " or ".join(kind.name.lower() for kind in Kind if kind & kinds)
        raise InvalidArgument(f"it must select a {allowed}")
    return replace(selector, kinds=selector.kinds & kinds)


def _amount(fields: Fields, key: str, scope: Scope, signed: bool = True) -> Amount | None:
    amount = fields.get(key, partial(read_amount, scope=scope), None)
    if amount and not signed and amount.measure == Measure.CONSTANT and amount.constant < 0:
        fields.fail(key, "it can't be negative")
    return amount


class EffectReader(NamedTuple):
    """Reads the effects in one place on a card."""

    scope: Scope
    card_name: Callable[[Verb, Any], str]
    on: On | None = None
    depth: int = 0

    def actions(self, fields: Fields, key: str, required: bool = True) -> tuple[Action, ...]:
        if self.depth > MAX_NESTING:
            fields.fail(key, f"effects can be nested only {MAX_NESTING} deep")
        tables = fields.tables(key, "action" if key == "do" else key, MAX_ACTIONS_IN_A_ROW)
        if required and not tables:
            fields.fail(key, "it needs at least one action")
        deeper = self._replace(depth=self.depth + 1)
        return tuple(map(deeper._action, tables))

    def _action(self, fields: Fields) -> Action:
        is_branch = "action" not in fields and "then" in fields
        action = self._branch(fields) if is_branch else self._plain_action(fields)
        times = _amount(fields, "times", self.scope, signed=False) or action.times
        return replace(action, times=times, conditions=read_conditions(fields, self.scope))

    def _branch(self, fields: Fields) -> Action:
        fields.allow(["if", "then", "else", "times"])
        if "else" in fields and "if" not in fields:
            fields.fail("else", "it needs an 'if'")
        then, otherwise = self.actions(fields, "then"), self.actions(fields, "else", False)
        return Action(Verb.BRANCH, then=then, otherwise=otherwise)

    def _plain_action(self, fields: Fields) -> Action:
        if "action" not in fields:
            known = " ".join(f"{form.required} {form.optional}" for form in _FORMS.values())
            fields.allow(dict.fromkeys(["action", "if", "then", "else", "times", *known.split()]))
        form = fields.required("action", one_of("action", _FORMS))
        counted, sets = form.verb in _ONE_AT_A_TIME, form is _FORMS["set"]
        own_keys = f"{form.required} {form.optional}".split()
        fields.allow(["action", *own_keys, "if", *([] if counted else ["times"])])
        for key in form.required.split():
            fields.required(key, str)
        amount = _amount(fields, "amount", self.scope, signed=False)
        action = Action(
            form.verb,
            target=fields.get("target", partial(self._target, form), None),
            amount=(None if counted else amount)
            or _amount(fields, "attack", self.scope, signed=not sets)
            or _amount(fields, "cost_change", self.scope),
            health=_amount(fields, "health", self.scope, signed=not sets),
            sets=sets,
            keywords=fields.get("keywords", keyword_bits, 0),
            this_turn=fields.get("this_turn", value.switch, False),
            card=fields.get("card", partial(self.card_name, form.verb), None),
            for_enemy=fields.get("player", one_of("player", SIDES), None) == Sides.ENEMY,
            as_defender=fields.get("as_defender", value.switch, False),
            times=amount if amount and counted else Amount(1),
        )
        if action.target and "trigger" in fields:
            action = replace(action, triggers=self.triggers(fields, action.target.kinds, True))
        self._check_action(fields, action)
        return action

    def _target(self, form: _Form, phrase: Any) -> Selector:
        spread = form.verb == Verb.SPLIT_DAMAGE
        selector = limited(read_target(phrase, self.scope, spread), form.kinds)
        return replace(selector, picks=1) if spread else selector

    def _check_action(self, fields: Fields, action: Action) -> None:
        changes = action.amount or action.health or action.keywords or action.triggers
        if action.verb == Verb.ENCHANT and not changes:
            fields.fail("action", "it changes nothing: give it 'attack' or 'health'")
        if action.target and (self.on, action.target.role) in _DEAD:
            fields.fail(
                "target",
                "it has died by then, and no action reaches it; "
                "to bring a card back, name it in a summon or an add_to_hand",
            )
        if action.verb == Verb.COUNTER and self.on != On.CAST:
            fields.fail("action", "only a trigger on cast can counter")
        if (action.as_defender or action.verb == Verb.REDIRECT) and self.on != On.ATTACK_DECLARED:
            fields.fail("action", "only a trigger on attack_declared can change the defender")

    def triggers(self, fields: Fields, holder: int, granted: bool = False) -> tuple[Trigger, ...]:
        tables = fields.tables("trigger", "trigger", MAX_TRIGGERS_A_CARD)
        return tuple(self._trigger(table, holder, granted) for table in tables)

    def _trigger(self, fields: Fields, holder: int, granted: bool) -> Trigger:
        if "on" not in fields:
            fields.allow(["on", "subject", "by", "against", "player", "if", "do"])
        on = fields.required("on", one_of("trigger", _WRITTEN_KINDS))
        if on >= On.BATTLECRY and not holder & (Kind.MINION | Kind.WEAPON):
            fields.fail("on", f"only a minion or a weapon can have a {on.name.lower()}")
        roles = {"self": (Role.SELF, holder)}
        if on in (On.BATTLECRY, On.COMBO):
            if granted:
                fields.fail("on", f"a {on.name.lower()} can't be granted, as it would never run")
            roles |= self.scope.roles
        scope = Scope(self.scope.tribes, roles, on in (On.DAMAGED, On.HEALED))
        subject, other = _watched(fields, on, scope)
        if subject:
            roles["it"] = Role.SUBJECT, subject.kinds
        if on in _EVENTS and (other_word := _EVENTS[on].other_word):
            roles[other_word] = Role.OTHER, other.kinds if other else ANY_KIND
        conditions = read_conditions(fields, scope)
        actions = self._replace(scope=scope, on=on).actions(fields, "do")
        return Trigger(on, actions, subject, other, conditions, Role.TARGET in scope.used)


def _watched(fields: Fields, on: On, scope: Scope) -> tuple[Selector | None, Selector | None]:
    """What a trigger asks of its event's subject, and of the event's other party."""
    if on in TURN_EVENTS:
        fields.allow(["on", "player", "if", "do"])
        return Selector(Kind.HERO, fields.get("player", _PLAYERS, Sides.FRIENDLY)), None
    if on not in _EVENTS:
        fields.allow(["on", "if", "do"])
        return None, None
    event = _EVENTS[on]
    fields.allow(filter(None, ["on", "subject", event.other_field, "if", "do"]))
    subject = fields.get(
        "subject",
        lambda phrase: limited(read_filter(phrase, scope), event.possible),
        Selector(event.usual),
    )
    if subject.role == Role.SELF and on in _OWN_FORM:
        fields.fail("subject", f"no card answers its own {on.name.lower()}; use {_OWN_FORM[on]}")
    return subject, fields.get(event.other_field or "", partial(read_filter, scope=scope), None)


_AURA_FIELDS = {
    AuraKind.STATS: ["target", "attack", "health", "keywords"],
    AuraKind.MULTIPLIER: ["on", "times", "stacking"],
    AuraKind.SPELL_DAMAGE: ["amount", "player"],
    AuraKind.COST: ["amount", "cards", "player"],
    AuraKind.HEALING_DEALS_DAMAGE: ["player"],
}


def read_aura(fields: Fields, scope: Scope) -> Aura:
    if "effect" not in fields:
        fields.allow(
            dict.fromkeys(["effect", "if", *(k for v in _AURA_FIELDS.values() for k in v)])
        )
    kind = fields.required("effect", one_of("aura", {k.name.lower(): k for k in AuraKind}))
    fields.allow(["effect", *_AURA_FIELDS[kind], "if"])
    sides = fields.get("player", _PLAYERS, Sides.FRIENDLY)
    aura = Aura(kind, sides=sides, conditions=read_conditions(fields, scope))
    if kind == AuraKind.STATS:
        return _stat_aura(fields, scope, aura)
    if kind == AuraKind.MULTIPLIER:
        stackings = {stacking.name.lower(): stacking for stacking in Stacking}
        return replace(
            aura,
            on=fields.required("on", one_of("trigger", TRIGGER_KINDS)),
            value=fields.required("times", whole(1, 100)),
            stacking=fields.get("stacking", one_of("stacking", stackings), Stacking.MAX),
        )
    if kind == AuraKind.HEALING_DEALS_DAMAGE:
        return replace(aura, card_kinds=ANY_KIND)
    costed = fields.get("cards", one_of("sort of card", _COSTED), _COSTED["all"])
    card_kinds = costed if kind == AuraKind.COST else SPELLS
    return replace(aura, value=fields.required("amount", whole(-100, 100)), card_kinds=card_kinds)


def _stat_aura(fields: Fields, scope: Scope, aura: Aura) -> Aura:
    target = fields.required("target", lambda text: limited(read_filter(text, scope), WITH_STATS))
    attack, health = _amount(fields, "attack", scope), _amount(fields, "health", scope)
    keywords = fields.get("keywords", keyword_bits, 0)
    if keywords & (Keyword.DIVINE_SHIELD | Keyword.STEALTH):
        fields.fail("keywords", "an aura can't give Divine Shield or Stealth, which get used up")
    if not (attack or health or keywords):
        fields.fail("effect", "it changes nothing: give it 'attack', 'health' or 'keywords'")
    return replace(aura, target=target, attack=attack, health=health, keywords=keywords)
