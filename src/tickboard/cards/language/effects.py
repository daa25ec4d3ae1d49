"""Reading actions, triggers and auras."""

import re
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from msgspec.structs import replace

from tickboard.cards.engine.card import (
    CHARACTERS,
    MAX_AURAS_A_CARD,
    MAX_TRIGGERS_A_CARD,
    PLAYABLE,
    SPELLS,
    WITH_STATS,
    AuraKind,
    Keyword,
    Kind,
    Lasts,
    Measure,
    OfClass,
    On,
    Place,
    Role,
    Sides,
    Stacking,
    Verb,
    Zone,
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
    name_key,
)
from tickboard.cards.language.fields import Fields, one_of, whole
from tickboard.cards.language.phrases import (
    ANY_KIND,
    SIDES,
    Scope,
    as_pile,
    read_alternatives,
    read_amount,
    read_filter,
    read_pool,
    read_target,
)
from tickboard.core.checks import quoted
from tickboard.core.errors import InvalidArgument

MAX_ACTIONS_IN_A_ROW = 32
MAX_NESTING = 8
MAX_LISTED_CARDS = 100


class _Form(NamedTuple):
    verb: Verb
    required: str = ""
    optional: str = ""
    kinds: int = 0
    """What its target may be, in play."""
    piles: tuple[Zone, ...] = ()
    """Where else its target may be."""
    card: int = 0
    """What its card may be."""


_BUFFS = "attack health durability keywords cost_change trigger aura this_turn until"
_SUMMONS = "player place as_defender as_target then"
_IN_PLAY = Kind.MINION | Kind.WEAPON | Kind.SECRET
_HAND, _HAND_OR_DECK = (Zone.HAND,), (Zone.HAND, Zone.DECK)
_FORMS = {
    "damage": _Form(Verb.DAMAGE, "amount target", "by", CHARACTERS),
    "split_damage": _Form(Verb.SPLIT_DAMAGE, "amount target", "", CHARACTERS),
    "heal": _Form(Verb.HEAL, "amount target", "", CHARACTERS),
    "buff": _Form(Verb.ENCHANT, "target", _BUFFS, WITH_STATS, (Zone.HAND, Zone.POWER)),
    "set": _Form(Verb.ENCHANT, "target", "attack health durability this_turn until", WITH_STATS),
    "set_remaining_health": _Form(Verb.SET_REMAINING_HEALTH, "amount target", "", CHARACTERS),
    "durability": _Form(Verb.DURABILITY, "amount target", "", Kind.WEAPON),
    "swap_stats": _Form(Verb.SWAP_STATS, "target", "", Kind.MINION),
    "lose": _Form(Verb.LOSE, "target keywords", "", WITH_STATS),
    "destroy": _Form(Verb.DESTROY, "target", "", WITH_STATS | Kind.SECRET),
    "remove": _Form(Verb.REMOVE, "target", "", _IN_PLAY),
    "silence": _Form(Verb.SILENCE, "target", "", Kind.MINION),
    "freeze": _Form(Verb.FREEZE, "target", "", CHARACTERS),
    "transform": _Form(Verb.TRANSFORM, "target card", "", Kind.MINION, _HAND, Kind.MINION),
    "become": _Form(Verb.BECOME, "card", card=Kind.MINION),
    "become_copy": _Form(Verb.BECOME_COPY, "target", "", Kind.MINION),
    "return_to_hand": _Form(Verb.RETURN_TO_HAND, "target", "cost_change", Kind.MINION),
    "steal": _Form(Verb.STEAL, "target", "this_turn", Kind.MINION),
    "move": _Form(Verb.MOVE, "target to", "then", _IN_PLAY, _HAND_OR_DECK),
    "copy": _Form(Verb.COPY, "target to", "then", PLAYABLE, (*_HAND_OR_DECK, Zone.GRAVEYARD)),
    "swap_with": _Form(Verb.SWAP_WITH, "target", piles=_HAND),
    "pick": _Form(Verb.PICK, "target then", "", WITH_STATS | Kind.SECRET, _HAND),
    "summon": _Form(Verb.SUMMON, "card", f"{_SUMMONS} unique", card=Kind.MINION),
    "summon_copy": _Form(Verb.SUMMON_COPY, "target", "player place then", Kind.MINION),
    "summon_from_deck": _Form(Verb.SUMMON_FROM_DECK, "", _SUMMONS),
    "equip": _Form(Verb.EQUIP, "card", "player then", card=Kind.WEAPON),
    "draw": _Form(Verb.DRAW, "", "amount player then"),
    "discard": _Form(Verb.DISCARD, "", "amount player target", piles=_HAND_OR_DECK),
    "add_to_hand": _Form(Verb.ADD_TO_HAND, "card", "player then", card=PLAYABLE),
    "add_to_deck": _Form(Verb.ADD_TO_DECK, "card", "player", card=PLAYABLE),
    "discover": _Form(Verb.DISCOVER, "card", "take discard_rest then", card=PLAYABLE),
    "armor": _Form(Verb.ARMOR, "amount", "player"),
    "mana": _Form(Verb.MANA, "amount", "player"),
    "gain_crystals": _Form(Verb.GAIN_CRYSTALS, "amount", "player empty"),
    "destroy_crystals": _Form(Verb.DESTROY_CRYSTALS, "amount", "player"),
    "replace_hero": _Form(Verb.REPLACE_HERO, "card", "player", card=Kind.HERO),
    "replace_power": _Form(Verb.REPLACE_POWER, "card", "player", card=Kind.HERO_POWER),
    "upgrade_power": _Form(Verb.UPGRADE_POWER, "", "player"),
    "trigger_deathrattles": _Form(
        Verb.TRIGGER_DEATHRATTLES, "target", "", Kind.MINION | Kind.WEAPON
    ),
    "redirect": _Form(Verb.REDIRECT, "target", "", CHARACTERS),
    "counter": _Form(Verb.COUNTER),
}
_ACTION = one_of("action", _FORMS)
_SENDS_TO = {Verb.DRAW: Zone.HAND, Verb.ADD_TO_HAND: Zone.HAND, Verb.DISCOVER: Zone.HAND}
_SENDS_TO[Verb.ADD_TO_DECK] = Zone.DECK
_DESTINATIONS = {"hand": Zone.HAND, "deck": Zone.DECK, "board": Zone.PLAY}
_UNTIL = one_of("end", {"end_of_turn": Lasts.THIS_TURN, "next_turn": Lasts.UNTIL_NEXT_TURN})
_PLACE = one_of("place", {place.name.lower(): place for place in Place})
_ONE_AT_A_TIME = (Verb.SPLIT_DAMAGE, Verb.DRAW, Verb.DISCARD)


class _Event(NamedTuple):
    usual: int
    """The kinds of subject that a trigger watches unless it says otherwise."""
    possible: int
    other_field: str | None = None
    other_word: str | None = None


_EVENTS = {
    On.PLAYED: _Event(Kind.MINION, PLAYABLE),
    On.AFTER_PLAY: _Event(Kind.MINION, PLAYABLE),
    On.AFTER_SUMMON: _Event(Kind.MINION, Kind.MINION),
    On.CAST: _Event(SPELLS, SPELLS, "against"),
    On.AFTER_CAST: _Event(SPELLS, SPELLS, "against"),
    On.ATTACK_DECLARED: _Event(CHARACTERS, CHARACTERS, "against", "defender"),
    On.ATTACK: _Event(CHARACTERS, CHARACTERS, "against", "defender"),
    On.AFTER_ATTACK: _Event(CHARACTERS, CHARACTERS, "against", "defender"),
    On.FATAL_DAMAGE: _Event(Kind.HERO, Kind.HERO, "by", "source"),
    On.SECRET_REVEALED: _Event(Kind.SECRET, Kind.SECRET),
    On.DAMAGED: _Event(CHARACTERS, CHARACTERS, "by", "source"),
    On.HEALED: _Event(CHARACTERS, CHARACTERS, "by", "source"),
    On.DEATH: _Event(Kind.MINION, WITH_STATS | Kind.SECRET),
}
_OWN_FORM = {On.DEATH: "deathrattle", On.AFTER_PLAY: "battlecry", On.AFTER_SUMMON: "battlecry"}
_DEAD = ((On.DEATHRATTLE, Role.SELF), (On.DEATH, Role.SUBJECT))
_PLAYER_EVENTS = (On.TURN_START, On.TURN_END, On.DRAW, On.DISCARD, On.POWER_USED)
TRIGGER_KINDS = {kind.name.lower(): kind for kind in On if kind != On.AURA}
_WRITTEN_KINDS = {name: on for name, on in TRIGGER_KINDS.items() if on != On.WEAPON_DEATHRATTLE}
_TRIGGER = one_of("trigger", _WRITTEN_KINDS)
_REDIRECTABLE = (On.ATTACK_DECLARED, On.CAST)
_OWN_DECK = (Zone.DECK, Sides.FRIENDLY)
_KEYWORD = one_of("keyword", KEYWORDS)
_PLAYERS = one_of("player", SIDES | {"both": Sides.BOTH})
_COSTED = {
    "minions": Kind.MINION,
    "spells": SPELLS,
    "secrets": Kind.SECRET,
    "weapons": Kind.WEAPON,
    "hero_power": Kind.HERO_POWER,
    "all": PLAYABLE,
}


def keyword_bits(names: Any) -> int:
    listed = names.split(",") if isinstance(names, str) else names
    return sum(set(map(_KEYWORD, listed if isinstance(listed, list | tuple) else [listed])))


def read_keywords(fields: Fields) -> int:
    bits = 0
    for some in fields.each("keywords", keyword_bits):
        bits |= some
    return bits


def read_conditions(fields: Fields, scope: Scope, key: str = "if") -> tuple[Condition, ...]:
    if key not in fields:
        return ()
    return tuple(chain(*fields.each(key, partial(read_alternatives, scope=scope))))


def limited(selector: Selector, kinds: int, piles: tuple[Zone, ...] = ()) -> Selector:
    """The selector, narrowed to the kinds of entity that make sense where it stands."""
    if selector.zone not in piles and (selector.zone or not kinds):
        places = ["play"] * bool(kinds) + [f"a {zone.name.lower()}" for zone in piles]
        raise InvalidArgument(f"it must select something in {' or '.join(places)}")
    if selector.zone:
        return selector
    if not selector.kinds & kinds:
        allowed = " or ".join(kind.name.lower() for kind in Kind if kind & kinds)
        raise InvalidArgument(f"it must select a {allowed}")
    return replace(selector, kinds=selector.kinds & kinds)


def _amount(fields: Fields, key: str, scope: Scope, signed: bool = True) -> Amount | None:
    if key not in fields:
        return None
    amount = fields.required(key, partial(read_amount, scope=scope))
    if not signed and amount.measure in (Measure.CONSTANT, Measure.RANDOM) and amount.constant < 0:
        fields.fail(key, "it can't be negative")
    return amount


class EffectReader(NamedTuple):
    """Reads the effects in one place on a card."""

    scope: Scope
    on: On | None = None
    depth: int = 0

    def actions(self, fields: Fields, key: str, required: bool = True) -> tuple[Action, ...]:
        if key not in fields and not required:
            return ()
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
        form = fields.required("action", _ACTION)
        counted = form.verb in _ONE_AT_A_TIME
        own_keys = f"{form.required} {form.optional}".split()
        fields.allow(["action", *own_keys, "if", *([] if counted else ["times"])])
        for key in form.required.split():
            fields.required(key, str)
        sides, to = fields.get(
            "to",
            _destination,
            (fields.get("player", _PLAYERS, Sides.FRIENDLY), _SENDS_TO.get(form.verb, Zone.PLAY)),
        )
        action = Action(
            form.verb,
            target=fields.get("target", partial(self._target, form, to), None),
            sets=form is _FORMS["set"],
            keywords=read_keywords(fields),
            lasts=fields.get("until", _UNTIL, Lasts(_is_on(fields, "this_turn"))),
            sides=sides,
            to=to,
            by=fields.get("by", self._dealer, Role.NONE),
            place=fields.get("place", _PLACE, Place.RIGHT),
            empty=_is_on(fields, "empty"),
            take=_is_on(fields, "take"),
            discard_rest=_is_on(fields, "discard_rest"),
            as_defender=_is_on(fields, "as_defender") or _is_on(fields, "as_target"),
        )
        action = self._with_card(fields, form, self._with_amounts(fields, action))
        if form.verb in (Verb.BECOME, Verb.BECOME_COPY, Verb.SWAP_WITH):
            role, kinds = self.scope.roles.get("self", (Role.NONE, 0))
            if role != Role.SELF or not kinds & Kind.MINION:
                fields.fail("action", "only a minion in play can do that")
            action = replace(action, target=action.target or Selector(Kind.MINION, role=role))
        self._check_action(fields, action := self._with_gifts(fields, action))
        return replace(action, then=self._then(fields, action)) if "then" in fields else action

    def _target(self, form: _Form, to: Zone, phrase: Any) -> Selector:
        spread = form.verb == Verb.SPLIT_DAMAGE
        selector = limited(as_pile(read_target(phrase, self.scope, spread)), form.kinds, form.piles)
        if form.verb == Verb.SWAP_WITH or (form.verb in (Verb.MOVE, Verb.COPY) and not to):
            if form.verb == Verb.MOVE and not selector.zone:
                raise InvalidArgument("it is in play already; to change its side, use steal")
            kinds = Kind.MINION if selector.kinds & Kind.MINION else selector.kinds
            if kinds != Kind.MINION and (form.verb == Verb.SWAP_WITH or kinds & Kind.SPELL):
                raise InvalidArgument("such a card can't go to a board")
            selector = replace(selector, kinds=kinds, unique=kinds == Kind.SECRET)
        return replace(selector, picks=1) if spread else selector

    def _dealer(self, word: Any) -> Role:
        role, _ = self.scope.role(value.word(word))
        if role in (Role.HELD_SELF, Role.HELD_THAT):
            raise InvalidArgument("a card in a hand can't be the one that deals it")
        return role

    def _with_amounts(self, fields: Fields, action: Action) -> Action:
        scope, target, verb = self.scope, action.target, action.verb
        if verb in _ONE_AT_A_TIME:
            return replace(action, times=_amount(fields, "amount", scope, False) or action.times)
        if target and not target.zone:
            scope = scope.with_role("target", Role.EACH, target.kinds)
        toughness = "durability" if "durability" in fields else "health"
        if toughness == "durability" and (
            "health" in fields or not target or target.kinds != Kind.WEAPON
        ):
            fields.fail("durability", "only a weapon has it, in place of 'health'")
        cost_change = _amount(fields, "cost_change", scope)
        return replace(
            action,
            amount=_amount(fields, "amount", scope, signed=verb == Verb.DURABILITY)
            or _amount(fields, "attack", scope, signed=not action.sets)
            or (cost_change if verb == Verb.RETURN_TO_HAND else None),
            health=_amount(fields, toughness, scope, signed=not action.sets),
            cost_change=cost_change if verb == Verb.ENCHANT else None,
        )

    def _with_card(self, fields: Fields, form: _Form, action: Action) -> Action:
        """`card` is a name, a list to take one from at random, or a phrase for a pool."""
        if not form.card:
            return action
        in_hand = action.target and action.target.zone
        kinds, unique = PLAYABLE if in_hand else form.card, _is_on(fields, "unique")
        if fields.is_list("card"):
            among = fields.each("card", partial(card_name, self.scope, kinds))
            if not 0 < len(among) <= MAX_LISTED_CARDS:
                fields.fail("card", f"a list can have from 1 to {MAX_LISTED_CARDS} names")
            pool = Selector(kinds, Sides.FRIENDLY, zone=Zone.POOL, among=among)
        else:
            found = fields.required("card", partial(self._card_or_pool, form, kinds))
            if isinstance(found, Selector):
                pool = found
            elif unique or form.verb == Verb.DISCOVER:
                pool = Selector(kinds, Sides.FRIENDLY, zone=Zone.POOL, among=(found,))
            else:
                return replace(action, card=found)
        return replace(action, pool=replace(pool, unique=unique))

    def _card_or_pool(self, form: _Form, kinds: int, text: Any) -> str | Selector:
        is_discover, key = form.verb == Verb.DISCOVER, name_key(text) if type(text) is str else ""
        is_phrase = is_discover or re.match(r"(?:an? |the |\d+ )?(?:random|top) ", key)
        if key in self.scope.names.cards or not is_phrase:
            return card_name(self.scope, kinds, text)
        # A Discover's options can be dealt again long after its card has gone.
        pool = read_pool(text, Scope(self.scope.names) if is_discover else self.scope)
        if not pool.kinds & kinds:
            raise InvalidArgument(f"this action can't take {quoted(text)}")
        if is_discover and pool.zone == Zone.POOL and not pool.of_class:
            pool = replace(pool, of_class=OfClass.OWN_OR_NEUTRAL)
        return replace(pool, kinds=pool.kinds & kinds)

    def _with_gifts(self, fields: Fields, action: Action) -> Action:
        if not action.target or not ("trigger" in fields or "aura" in fields):
            return action
        holder = action.target.kinds
        scope = Scope(self.scope.names, {"self": (Role.SELF, holder)})
        auras = (
            Trigger(On.AURA, (), aura=read_aura(table, scope, True), once=_is_on(table, "once"))
            for table in fields.tables("aura", "aura", MAX_AURAS_A_CARD)
        )
        return replace(action, triggers=(*self.triggers(fields, holder, True), *auras))

    def _then(self, fields: Fields, action: Action) -> tuple[Action, ...]:
        """What follows for the thing that an action has brought or picked, which is `that`."""
        if action.to == Zone.DECK:
            fields.fail("then", "nothing can follow for a card that went into a deck")
        role, kinds = Role.THAT, int(Kind.WEAPON if action.verb == Verb.EQUIP else Kind.MINION)
        if action.verb == Verb.PICK and action.target:
            role, kinds = Role.HELD_THAT if action.target.zone else role, action.target.kinds
        elif action.target and action.to == Zone.PLAY:
            kinds = action.target.kinds
            if kinds == Kind.SECRET:
                fields.fail("then", "nothing can follow for a Secret")
        elif action.to == Zone.HAND:
            role, kinds = Role.HELD_THAT, PLAYABLE
        reader = self
        if action.verb == Verb.DISCOVER:  # it follows the choice, in a Sequence of its own
            reader = EffectReader(Scope(self.scope.names, has_chance=True), None, self.depth)
        scope = reader.scope.with_role("that", role, kinds)
        return reader._replace(scope=scope).actions(fields, "then")

    def _check_action(self, fields: Fields, action: Action) -> None:
        target, verb = action.target, action.verb
        if verb == Verb.ENCHANT and target:
            _check_buff(fields, action, target.zone)
        if target and (self.on, target.role) in _DEAD and verb != Verb.COPY:
            fields.fail(
                "target",
                "it has died by then, and no action reaches it; "
                'to bring it back, use copy, with to = "own board" or "own hand"',
            )
        if verb == Verb.DISCARD and target and ("amount" in fields or "player" in fields):
            fields.fail("target", "it says whose cards and how many, so drop 'amount' and 'player'")
        is_own_deck = action.pool and (action.pool.zone, action.pool.sides) == _OWN_DECK
        if action.take and not is_own_deck:
            fields.fail("take", "it can take only from own deck")
        if action.discard_rest and not action.take:
            fields.fail("discard_rest", "it needs take = true")
        if verb == Verb.COUNTER and self.on != On.CAST:
            fields.fail("action", "only a trigger on cast can counter")
        if (action.as_defender or verb == Verb.REDIRECT) and self.on not in _REDIRECTABLE:
            fields.fail(
                "action",
                "only a trigger on attack_declared can change the defender, "
                "or one on cast the target",
            )

    def triggers(self, fields: Fields, holder: int, granted: bool = False) -> tuple[Trigger, ...]:
        tables = fields.tables("trigger", "trigger", MAX_TRIGGERS_A_CARD)
        return tuple(self._trigger(table, holder, granted) for table in tables)

    def _trigger(self, fields: Fields, holder: int, granted: bool) -> Trigger:
        common = ["on", "if", "do", *(["once", "for_giver"] if granted else ["in_hand"])]
        if "on" not in fields:
            fields.allow([*common, "subject", "by", "against", "player"])
        on = fields.required("on", _TRIGGER)
        in_hand = _is_on(fields, "in_hand") or on == On.GAME_START
        _check_trigger(fields, on, holder, granted, in_hand)
        roles = {"self": (Role.HELD_SELF if in_hand else Role.SELF, holder)}
        if on in (On.BATTLECRY, On.COMBO):
            roles |= self.scope.roles
        scope = Scope(self.scope.names, roles, on in (On.DAMAGED, On.HEALED, On.FATAL_DAMAGE), True)
        subject, other = _watched(fields, on, scope, common)
        if subject:
            roles["it"] = Role.SUBJECT, subject.kinds
        if on in _EVENTS and (other_word := _EVENTS[on].other_word):
            roles[other_word] = Role.OTHER, other.kinds if other else ANY_KIND
        conditions = read_conditions(fields, scope)
        actions = self._replace(scope=scope, on=on).actions(fields, "do")
        switches = in_hand, _is_on(fields, "once"), _is_on(fields, "for_giver")
        return Trigger(
            on, actions, subject, other, conditions, Role.TARGET in scope.used, *switches
        )


def _is_on(fields: Fields, key: str) -> bool:
    return fields.get(key, value.switch, False)


def _destination(text: Any) -> tuple[Sides, Zone]:
    whose, _, where = value.word(text).rpartition("_")
    side = SIDES.get(whose or "own") or SIDES.get(whose.removesuffix("s"))
    if side is None or where not in _DESTINATIONS:
        raise InvalidArgument(f"it must be own or enemy hand, deck or board, not {quoted(text)}")
    return side, _DESTINATIONS[where]


def card_name(scope: Scope, kinds: int, name: Any) -> str:
    card = scope.names.card(value.name(name))
    if not card.kind & kinds:
        raise InvalidArgument(f"{card.name!r} is a {card.type}, which can't stand here")
    return card.name


def _check_buff(fields: Fields, action: Action, zone: Zone) -> None:
    stats = action.amount or action.health or action.keywords
    if not (stats or action.triggers or action.cost_change):
        fields.fail("action", "it changes nothing: give it 'attack' or 'health'")
    if action.cost_change and not zone:
        fields.fail("cost_change", "only a card in a hand, or a hero power, has a cost to change")
    if zone and (action.triggers or action.lasts):
        fields.fail("target", "out of play, a buff is for good, and grants no trigger or aura")
    if zone == Zone.POWER and stats:
        fields.fail("target", "only the cost of a hero power can change")


def _check_trigger(fields: Fields, on: On, holder: int, granted: bool, in_hand: bool) -> None:
    name = on.name.lower()
    if granted and on in (On.BATTLECRY, On.COMBO, On.GAME_START):
        fields.fail("on", f"a {name} can't be granted, as it would never run")
    if on >= On.BATTLECRY and not holder & (Kind.MINION | Kind.WEAPON):
        fields.fail("on", f"only a minion or a weapon can have a {name}")
    if in_hand and (on >= On.BATTLECRY or not holder & PLAYABLE):
        fields.fail("on", f"this {name} would never run from a hand")
    if holder == Kind.SPELL and not in_hand:
        fields.fail(None, "a spell is never in play, so its trigger needs in_hand = true")


def _watched(
    fields: Fields, on: On, scope: Scope, common: list[str]
) -> tuple[Selector | None, Selector | None]:
    """What a trigger asks of its event's subject, and of the event's other party."""
    if on in _PLAYER_EVENTS:
        fields.allow([*common, "player"])
        return Selector(Kind.HERO, fields.get("player", _PLAYERS, Sides.FRIENDLY)), None
    if on not in _EVENTS:
        fields.allow(common)
        return None, None
    event = _EVENTS[on]
    fields.allow(filter(None, [*common, "subject", event.other_field]))
    subject = fields.get(
        "subject",
        lambda phrase: limited(read_filter(phrase, scope), event.possible),
        Selector(event.usual),
    )
    if subject.role == Role.SELF and on in _OWN_FORM:
        fields.fail("subject", f"no card answers its own {on.name.lower()}; use {_OWN_FORM[on]}")
    other = fields.get(
        event.other_field or "", lambda phrase: limited(read_filter(phrase, scope), ANY_KIND), None
    )
    return subject, other


_AURA_FIELDS = {
    AuraKind.STATS: ["target", "attack", "health", "keywords"],
    AuraKind.MULTIPLIER: ["on", "times", "stacking"],
    AuraKind.SPELL_DAMAGE: ["amount", "player"],
    AuraKind.COST: ["amount", "cards", "player", "minimum"],
    AuraKind.SET_COST: ["amount", "cards", "player"],
    AuraKind.SET_ATTACK: ["target", "attack"],
    AuraKind.AMPLIFY: ["times", "player"],
    AuraKind.HEALING_DEALS_DAMAGE: ["player"],
}


def read_aura(fields: Fields, scope: Scope, granted: bool = False) -> Aura:
    if "effect" not in fields:
        fields.allow(
            dict.fromkeys(["effect", "if", *(k for v in _AURA_FIELDS.values() for k in v)])
        )
    kind = fields.required("effect", one_of("aura", {k.name.lower(): k for k in AuraKind}))
    is_of_cost = kind in (AuraKind.COST, AuraKind.SET_COST)
    fields.allow(["effect", *_AURA_FIELDS[kind], "if", *["once"] * (granted and is_of_cost)])
    sides = fields.get("player", _PLAYERS, Sides.FRIENDLY)
    aura = Aura(kind, sides=sides, conditions=read_conditions(fields, scope))
    if kind in (AuraKind.STATS, AuraKind.SET_ATTACK):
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
    if kind == AuraKind.AMPLIFY:
        times = fields.required("times", whole(1, 100))
        return replace(aura, value=times, card_kinds=SPELLS | Kind.HERO_POWER)
    amount = fields.required("amount", whole(0 if kind == AuraKind.SET_COST else -100, 100))
    if not is_of_cost:
        return replace(aura, value=amount, card_kinds=SPELLS)
    costed = fields.get("cards", partial(_costed, Scope(scope.names)), Selector(PLAYABLE))
    is_plain = costed == Selector(costed.kinds)
    return replace(
        aura,
        value=amount,
        card_kinds=costed.kinds,
        target=None if is_plain else costed,
        minimum=fields.get("minimum", whole(0, 100), 0),
    )


def _costed(scope: Scope, text: Any) -> Selector:
    if value.word(text) in _COSTED:
        return Selector(_COSTED[value.word(text)])
    selector = read_filter(text, scope)
    if selector.zone or selector.sides != Sides.BOTH or not selector.kinds & PLAYABLE:
        raise InvalidArgument("it says which cards, as in 'beasts', and `player` says whose")
    return selector


def _stat_aura(fields: Fields, scope: Scope, aura: Aura) -> Aura:
    target = fields.required("target", lambda text: limited(read_filter(text, scope), WITH_STATS))
    attack, health = _amount(fields, "attack", scope), _amount(fields, "health", scope)
    keywords = read_keywords(fields)
    if keywords & (Keyword.DIVINE_SHIELD | Keyword.STEALTH):
        fields.fail("keywords", "an aura can't give Divine Shield or Stealth, which get used up")
    if not (attack or health or keywords):
        fields.fail("effect", "it changes nothing: give it 'attack', 'health' or 'keywords'")
    return replace(aura, target=target, attack=attack, health=health, keywords=keywords)
