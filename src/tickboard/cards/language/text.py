"""Rules text, generated from a card's data so that the two can't disagree."""

from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace

from tickboard.cards.engine.card import (
    CHARACTERS,
    SPELLS,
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
    Trait,
    Verb,
    Zone,
)
from tickboard.cards.language.definitions import (
    HAS_ROOM,
    OWN_HERO,
    UNBOUNDED,
    Action,
    Amount,
    Aura,
    Card,
    Condition,
    Selector,
    Text,
    Trigger,
)
from tickboard.cards.language.phrases import is_unique

_NOUNS: dict[int, str] = {
    Kind.MINION: "minion",
    Kind.HERO: "hero",
    CHARACTERS: "character",
    Kind.WEAPON: "weapon",
    Kind.SECRET: "Secret",
    Kind.SPELL: "spell",
    SPELLS: "spell",
    Kind.HERO_POWER: "hero power",
}
_OWNERS = {Sides.FRIENDLY: "your", Sides.ENEMY: "your opponent's", Sides.BOTH: "each player's"}
_WHEN = {
    On.PLAYED: "Whenever {} is played",
    On.AFTER_PLAY: "After {} is played",
    On.AFTER_SUMMON: "After {} is summoned",
    On.CAST: "Whenever {} is cast",
    On.AFTER_CAST: "After {} is cast",
    On.ATTACK_DECLARED: "Whenever {} declares an attack",
    On.ATTACK: "Whenever {} attacks",
    On.DAMAGED: "Whenever {} is damaged",
    On.HEALED: "Whenever {} is healed",
    On.DEATH: "Whenever {} dies",
    On.AFTER_ATTACK: "After {} attacks",
    On.FATAL_DAMAGE: "Whenever {} is about to take fatal damage",
    On.SECRET_REVEALED: "Whenever {} is revealed",
}
_WHEN_PLAYER = {
    On.TURN_START: "At the start of {whose} turn",
    On.TURN_END: "At the end of {whose} turn",
    On.DRAW: "Whenever {who} draw{s} a card",
    On.DISCARD: "Whenever {who} discard{s} a card",
    On.POWER_USED: "After {who} use{s} a hero power",
}
_PLAYERS = {Sides.FRIENDLY: "you", Sides.ENEMY: "your opponent", Sides.BOTH: "a player"}
_SUBJECTS = {Sides.FRIENDLY: "", Sides.ENEMY: "your opponent ", Sides.BOTH: "each player "}
_LABELS = {
    "CANT_ATTACK": "Can't attack",
    "CANT_ATTACK_HEROES": "Can't attack heroes",
    "IMMUNE_WHILE_ATTACKING": "Immune while attacking",
    "GAME_START": "Start of Game",
}
_HAD = Trait.OVERLOAD | Trait.BATTLECRY | Trait.DEATHRATTLE
_CLASSES = {OfClass.OWN: "of your class", OfClass.ANOTHER: "of another class"}
_MEASURED = {
    Measure.ATTACK: "Attack",
    Measure.ARMOR: "Armor",
    Measure.CRYSTALS: "number of mana crystals",
    Measure.DAMAGE: "missing Health",
    Measure.MAX_HEALTH: "maximum Health",
}
_RELATIONS = {
    (-UNBOUNDED, -1): "less than",
    (-UNBOUNDED, 0): "at most",
    (0, 0): "equal to",
    (0, UNBOUNDED): "at least",
    (1, UNBOUNDED): "more than",
}
_POSSESSIVES = {"it": "its", "itself": "its own", "your hero": "your hero's"}
_PLAYED = {
    Measure.CARDS_PLAYED: "cards",
    Measure.MINIONS_PLAYED: "minions",
    Measure.SPELLS_PLAYED: "spells",
}
_LASTS = {
    Lasts.ALWAYS: "",
    Lasts.THIS_TURN: " this turn",
    Lasts.UNTIL_NEXT_TURN: " until your next turn",
}
_PLACES = {Place.RIGHT: "", Place.LEFT: " to its left", Place.AROUND: " on alternate sides"}
_OTHER_LINK = {On.DAMAGED: "by ", On.HEALED: "by ", On.FATAL_DAMAGE: "from "}
_OTHER_LINK |= {On.ATTACK: "", On.AFTER_ATTACK: ""}
_MULTIPLIED = {
    On.BATTLECRY: "Battlecries",
    On.COMBO: "Combos",
    On.DEATHRATTLE: "minions' Deathrattles",
    On.WEAPON_DEATHRATTLE: "weapons' Deathrattles",
    On.TURN_START: "start-of-turn effects",
    On.TURN_END: "end-of-turn effects",
}
_SAYS = {
    Verb.DAMAGE: "deal {damage} to {target}",
    Verb.HEAL: "restore {healing} to {target}",
    Verb.TRIGGER_DEATHRATTLES: "trigger the Deathrattles of {target}",
    Verb.DESTROY: "destroy {target}",
    Verb.SILENCE: "silence {target}",
    Verb.FREEZE: "freeze {target}",
    Verb.TRANSFORM: "transform {target} into {card}",
    Verb.RETURN_TO_HAND: "return {target} to its owner's hand",
    Verb.STEAL: "take control of {target}{lasts}",
    Verb.REDIRECT: "make {target} the new {aim}",
    Verb.LOSE: "remove {keywords} from {target}",
    Verb.SWAP_STATS: "swap the Attack and Health of {target}",
    Verb.SET_REMAINING_HEALTH: "set the remaining Health of {target} to {amount}",
    Verb.DURABILITY: "give {target} {durability}",
    Verb.BECOME: "become {card}",
    Verb.BECOME_COPY: "become a copy of {target}",
    Verb.REMOVE: "remove {target} from the game",
    Verb.PICK: "pick {target}",
    Verb.MOVE: "put {target} {where}",
    Verb.COPY: "put a fresh copy of {target} {where}",
    Verb.SWAP_WITH: "swap this minion with {target}",
    Verb.DISCARD: "discard {target}",
    Verb.DISCOVER: "Discover {card}",
    Verb.COUNTER: "counter it",
    # These may have the opponent as their subject.
    Verb.SUMMON_COPY: "summon{s} a copy of {target}",
    Verb.SUMMON: "summon{s} {card}",
    Verb.SUMMON_FROM_DECK: "summon{s} a random minion from {whose} deck",
    Verb.EQUIP: "equip{s} {card}",
    Verb.ADD_TO_HAND: "add{s} {card} to {whose} hand",
    Verb.ARMOR: "gain{s} {armor}",
    Verb.MANA: "gain{s} {mana} this turn",
    Verb.ADD_TO_DECK: "shuffle{s} {card} into {whose} deck",
    Verb.GAIN_CRYSTALS: "gain{s} {crystals}",
    Verb.DESTROY_CRYSTALS: "lose{s} {crystals}",
    Verb.REPLACE_HERO: "replace{s} {whose} hero with {name}",
    Verb.REPLACE_POWER: "replace{s} {whose} hero power with {name}",
    Verb.UPGRADE_POWER: "upgrade{s} {whose} hero power",
}


def _label(name: str) -> str:
    return _LABELS.get(name) or name.replace("_", " ").title()


def listed(items: Sequence[str], link: str = "and") -> str:
    return f" {link} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _article(phrase: str) -> str:
    if phrase.startswith("other "):
        return f"an{phrase}"
    vowel = phrase[0].lower() in "aeiou"
    return phrase if phrase.startswith("The ") else f"an {phrase}" if vowel else f"a {phrase}"


def _of(what: str, whom: str) -> str:
    if whom == "your hero" and what.endswith(("size", "crystals", "mana", "Armor")):
        return f"your {what}"
    return f"{_POSSESSIVES[whom]} {what}" if whom in _POSSESSIVES else f"the {what} of {whom}"


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:] + ("" if text.endswith('."') else ".")


def keyword_label(name: str) -> str:
    return _label(name.upper())


def keyword_labels(bits: int) -> list[str]:
    return [_label(keyword.name) for keyword in Keyword if bits & keyword]


def _states(bits: int) -> list[str]:
    names = (trait.name.lower() for trait in Trait if bits & trait & ~_HAD)
    return [name.replace("_cost", "-cost").replace("_", " ") for name in names]


def _having(bits: int) -> list[str]:
    return keyword_labels(bits) + [_label(trait.name) for trait in Trait if bits & trait & _HAD]


def _pile(selector: Selector) -> str:
    if selector.zone == Zone.GRAVEYARD:
        return "that died this turn"
    if selector.zone not in (Zone.HAND, Zone.DECK) or selector.role:
        return ""
    owner = "either" if selector.sides == Sides.BOTH else _OWNERS[selector.sides]
    return f"{'of' if selector.top else 'in'} {owner} {selector.zone.name.lower()}"


def _span(low: int, high: int) -> str:
    if high == UNBOUNDED:
        return f"{low} or more"
    if low == -UNBOUNDED:
        return f"{high} or less"
    return f"exactly {low}" if low == high else f"{low} to {high}"


def times_text(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


class Writer:
    """Writes one effect. A chosen target is described when it first comes up, and is then "it".

    `describe` gives the words for a card that an effect names.
    """

    def __init__(
        self,
        describe: Callable[[str], str],
        holder: int,
        choice: Selector | None = None,
        on: On | None = None,
    ) -> None:
        self.describe, self.holder, self.choice, self.on = describe, holder, choice, on
        is_damage = on in (On.DAMAGED, On.HEALED, On.FATAL_DAMAGE)
        self.roles = {
            Role.SELF: f"this {_NOUNS.get(holder, 'card')}",
            Role.TARGET: "it",
            Role.SUBJECT: "it",
            Role.OTHER: "the source" if is_damage else "the defender",
            Role.THAT: "that one",
            Role.EACH: "itself",
            Role.HELD_SELF: "this card",
            Role.HELD_THAT: "that card",
        }

    def role(self, role: Role) -> str:
        if role == Role.TARGET and self.choice:
            choice, self.choice = self.choice, None
            return self.one(choice)
        return self.roles[role]

    def noun(self, selector: Selector, plural: bool) -> str:
        noun = _label(selector.tribe) if selector.tribe else _NOUNS.get(selector.kinds, "card")
        is_other = not {Role.SELF, Role.HELD_SELF}.isdisjoint(selector.excluded)
        words = ["other"] * is_other + _states(selector.needs)
        words += [f"non-{state}" for state in _states(selector.bans)]
        words += [f"non-{_label(selector.not_tribe)}"] if selector.not_tribe else []
        if selector.zone in (Zone.PLAY, Zone.GRAVEYARD, Zone.POWER):
            words += {Sides.FRIENDLY: ["friendly"], Sides.ENEMY: ["enemy"]}.get(selector.sides, [])
        words += ["adjacent"] * (selector.beside == Role.SELF) + [selector.hero_class or ""]
        words.append(noun + ("es" if noun == "hero" else "s") * plural)
        words.append(_CLASSES.get(selector.of_class, ""))
        having = _having(selector.needs)
        if selector.measure:
            having.append(f"{_span(selector.low, selector.high)} {_label(selector.measure.name)}")
        for link, items in ("with", having), ("without", _having(selector.bans)):
            words += [link, listed(items)] if items else []
        for link, name in ("named", selector.named), ("not named", selector.not_named):
            words += [link, name] if name else []
        words += ["next to", self.role(selector.beside)] if selector.beside > Role.SELF else []
        left_out = [self.role(r) for r in selector.excluded if r not in (Role.SELF, Role.HELD_SELF)]
        words += [_pile(selector), *(["except", listed(left_out)] if left_out else [])]
        return " ".join(filter(None, words))

    def _definite(self, selector: Selector) -> str | None:
        plain = Selector(selector.kinds, selector.sides, selector.role, zone=selector.zone)
        if selector.role:
            whom = self.role(selector.role)
            is_bare = selector == plain and selector.sides == Sides.BOTH
            return whom if is_bare else f"{whom} (if {_article(self.noun(selector, False))})"
        if is_unique(selector) and selector == plain:
            owner = "your" if selector.sides == Sides.FRIENDLY else "the enemy"
            return f"{owner} {_NOUNS[selector.kinds]}"
        if selector.top:
            count = f"{selector.top} " * (selector.top > 1)
            return f"the top {count}{self.noun(selector, selector.top > 1)}"
        return None

    def one(self, selector: Selector) -> str:
        return self._definite(selector) or _article(self.noun(selector, False))

    def all(self, selector: Selector) -> str:
        if selector.picks:
            count = "a" if selector.picks == 1 else selector.picks
            return f"{count} random {self.noun(selector, selector.picks > 1)}"
        every = "" if selector.beside else "all "
        return self._definite(selector) or every + self.noun(selector, True)

    def _measured(self, term: Amount) -> str:
        if term.selector is None:
            return "the amount"
        if term.measure == Measure.NUMBER:
            return f"the number of {self.noun(term.selector, True)}"
        if term.measure in _PLAYED:
            who = _PLAYERS[term.selector.sides]
            return f"the number of {_PLAYED[term.measure]} {who} played earlier this turn"
        what = _MEASURED.get(term.measure) or term.measure.name.lower().replace("_", " ")
        if term.measure == Measure.HEALTH:
            what = toughness(term.selector.kinds)
        return _of(what, self.all(term.selector))

    def amount(self, amount: Amount) -> str:
        if amount.measure == Measure.CONSTANT:
            return str(amount.constant)
        if amount.measure == Measure.RANDOM:
            return f"{amount.constant} to {amount.constant + amount.scale - 1}"
        parts = []
        for term in amount.terms():
            factor = f"{abs(term.scale)} times " * (abs(term.scale) != 1)
            parts.append((term.scale < 0, factor + self._measured(term)))
        parts += [(amount.constant < 0, str(abs(amount.constant)))] * bool(amount.constant)
        text = " ".join(
            f"{'minus' if less else 'plus'} {part}"
            for less, part in sorted(parts, key=lambda part: part[0])
        )
        return text.removeprefix("plus ")

    def quantity(self, amount: Amount | None, unit: str, sign: str = "") -> str:
        if amount is None or amount.measure == Measure.CONSTANT:
            return f"{amount.constant if amount else 0:{sign}} {unit}"
        if amount.measure == Measure.RANDOM:
            return f"{self.amount(amount)} {unit}"
        return f"{'extra ' * bool(sign)}{unit} equal to {self.amount(amount)}"

    def cost(self, change: Amount) -> str:
        """As in "costs 2 less"."""
        if change.measure in (Measure.CONSTANT, Measure.RANDOM):
            less = change.measure == Measure.CONSTANT and change.constant < 0
            return f"{-change.constant} less" if less else f"{self.amount(change)} more"
        if change.plus or change.scale > 0:
            return f"more by {self.amount(change)}"
        saving = replace(change, scale=-change.scale, constant=-change.constant)
        return f"less by {self.amount(saving)}"

    def condition(self, condition: Condition) -> str:
        amount, no = condition.amount, condition.negated
        selector = amount.selector
        if replace(condition, negated=False) == HAS_ROOM:
            return f"your board {'is full' if no else 'has room'}"
        if amount.measure == Measure.COMBO:
            return f"you played {'no other' if no else 'another'} card this turn"
        if amount.measure == Measure.ACTIVE:
            return f"it is {_OWNERS[Sides.ENEMY if no else Sides.FRIENDLY]} turn"
        if amount == Amount(1, Measure.RANDOM, scale=100) and condition.low == 1:
            return f"a {condition.high}% chance {'fails' if no else 'comes up'}"
        relation = _RELATIONS.get((condition.low, condition.high))
        if (
            relation
            and amount.plus
            and not (amount.constant or amount.plus.plus)
            and amount.plus.scale < 0
        ):
            sides = replace(amount, plus=None), replace(amount.plus, scale=-amount.plus.scale)
            return f" is {'not ' * no}{relation} ".join(map(self.amount, sides))
        is_existence = (condition.low, condition.high) == (1, UNBOUNDED)
        if not (selector and amount == Amount(0, Measure.NUMBER, selector) and is_existence):
            return f"{self.amount(amount)} is {'not ' * no}{_span(condition.low, condition.high)}"
        if selector.zone == Zone.POWER and selector.named:
            return f"{_OWNERS[selector.sides]} hero power is {'not ' * no}{selector.named}"
        if not selector.role:
            noun = self.noun(selector, False)
            return f"there is {f'no {noun}' if no else _article(noun)}"
        bare = Selector(selector.kinds, role=selector.role, zone=selector.zone)
        states = _states(selector.needs)
        only_states = replace(selector, needs=0) == bare and not _having(selector.needs)
        what = listed(states) if states and only_states else _article(self.noun(selector, False))
        return f"{self.role(selector.role)} is {'not ' * no}{what}"

    def provided(self, conditions: Sequence[Condition], word: str = "if") -> str:
        met, either = [], []
        for condition in conditions:
            either.append(self.condition(replace(condition, or_next=False)))
            if not condition.or_next:
                met.append("either " * (1 < len(either) < len(conditions)) + " or ".join(either))
                either = []
        return f"{word} {listed(met)}, " if met else ""

    def bonus(
        self, attack: Amount | None, health: Amount | None, keywords: int, to: int
    ) -> list[str]:
        if attack and health and attack.measure == health.measure == Measure.CONSTANT:
            return [f"{attack.constant:+}/{health.constant:+}", *keyword_labels(keywords)]
        changes = (attack, "Attack"), (health, toughness(to))
        if attack and attack == health:
            changes = (attack, f"Attack and {toughness(to)}"), (None, "")
        stats = (self.quantity(n, unit, "+") for n, unit in changes if n)
        return [*stats, *keyword_labels(keywords)]

    def gifts(self, action: Action) -> str:
        holder = action.target.kinds if action.target else Kind.MINION
        granted = [f'"{self.for_holder(holder).trigger(given)}"' for given in action.triggers]
        stats = self.bonus(action.amount, action.health, action.keywords, holder)
        return listed([*stats, *granted])

    def for_holder(self, holder: int) -> "Writer":
        return Writer(self.describe, holder)

    def _enchantment(self, action: Action, whom: Selector) -> str:
        lasts, target = _LASTS[action.lasts], self.all(whom)
        auras = tuple(given for given in action.triggers if given.aura)
        is_all = auras == action.triggers and not (
            action.amount or action.health or action.keywords
        )
        if whom == OWN_HERO and lasts and is_all:  # it reads better as a rule for the player
            rules = (self.for_holder(Kind.HERO).trigger(given) for given in auras)
            return listed([rule[0].lower() + rule[1:-1] for rule in rules]) + lasts
        if action.sets:
            changes = (action.amount, "Attack"), (action.health, toughness(whom.kinds))
            parts = [f"{_of(unit, target)} to {self.amount(n)}" for n, unit in changes if n]
            return f"set {listed(parts)}{lasts}"
        parts = [f"give {target} {gifts}{lasts}"] if (gifts := self.gifts(action)) else []
        if action.cost_change:
            parts.append(f"make {target} cost {self.cost(action.cost_change)}")
        return listed(parts)

    def _counted(self, action: Action) -> str:
        if action.verb == Verb.SPLIT_DAMAGE and action.target:
            among = self.all(replace(action.target, picks=0))
            return f"deal {self.quantity(action.times, 'damage')} randomly split among {among}"
        noun = "card" if action.verb == Verb.DRAW else "random card"
        cards = (
            f"a {noun}" if action.times == Amount(1) else self.quantity(action.times, f"{noun}s")
        )
        return f"{action.verb.name.lower()}{'s' * (action.sides != Sides.FRIENDLY)} {cards}"

    def _card(self, action: Action) -> str:
        pool, is_discover = action.pool, action.verb == Verb.DISCOVER
        if pool is None:
            return _article(self.describe(action.card)) if action.card else ""
        missing = " that you don't have" * pool.unique
        if pool.among:
            options = listed(list(map(self.describe, pool.among)), "or")
            return f"{'one' if is_discover else 'a random one'} of {options}{missing}"
        if pool.top:
            return f"{'one of ' * (pool.top > 1)}{self.one(pool)}"
        return (self.one(pool) if is_discover else self.all(replace(pool, picks=1))) + missing

    def _deed(self, action: Action) -> str:
        if action.verb == Verb.BRANCH:
            return self._chain(action.then)
        if action.verb == Verb.ENCHANT and action.target:
            return self._enchantment(action, action.target)
        dealer = self.role(action.by) if action.by else ""
        is_own, amount = action.sides == Sides.FRIENDLY, action.amount
        units = {"damage": "damage", "healing": "Health", "armor": "Armor", "mana": "mana"}
        units["crystals"] = "empty " * action.empty + "mana crystal" + "s" * (amount != Amount(1))
        aim = "target" if self.on == On.CAST else "defender"
        pile = f"{_OWNERS[action.sides]} {action.to.name.lower() if action.to else 'board'}"
        words: dict[str, Callable[[], str]] = {
            "target": lambda: self.all(action.target) if action.target else "",
            "card": lambda: self._card(action),
            "name": lambda: self.describe(action.card) if action.card else self._card(action),
            "amount": lambda: self.amount(amount or Amount()),
            "durability": lambda: self.quantity(amount, "Durability", "+"),
            **{key: partial(self.quantity, amount, unit) for key, unit in units.items()},
        }
        fixed = {
            "s": "" if is_own else "s",
            "whose": "your" if is_own else "their",
            "where": f"{'into' if action.to else 'on'} {pile}",
            "keywords": listed(keyword_labels(action.keywords)),
            "lasts": _LASTS[action.lasts],
            "aim": aim,
        }
        # The target comes first, so that an amount can call it "it".
        said = {key: say() for key, say in words.items() if f"{{{key}}}" in _SAYS[action.verb]}
        text = _SAYS[action.verb].format(**said, **fixed)
        if action.verb == Verb.RETURN_TO_HAND and amount:
            text += f" with {self.quantity(amount, 'cost', '+')}"
        text += (
            ", taking it from there" * action.take
            + " and discarding the rest" * action.discard_rest
        )
        return f"make {dealer} " * bool(dealer) + text + f" as the new {aim}" * action.as_defender

    def _chain(self, actions: Sequence[Action]) -> str:
        return ", then ".join(map(self.action, actions))

    def action(self, action: Action) -> str:
        text, choice = self.provided(action.conditions), self.choice
        if action.verb not in (Verb.MOVE, Verb.COPY):
            text += _SUBJECTS[action.sides]
        is_discard = action.verb == Verb.DISCARD and not action.target
        if is_discard or action.verb in (Verb.SPLIT_DAMAGE, Verb.DRAW):
            text += self._counted(action)
        elif action.verb == Verb.BRANCH and action.times != Amount(1):
            text += f"do this{self._repeats(action.times)[1:]}: {self._deed(action)}"
        else:
            text += self._deed(action) + self._repeats(action.times) + _PLACES[action.place]
        if action.then and action.verb != Verb.BRANCH:
            text += f", and {self._chain(action.then)}"
        if action.otherwise:
            self.choice = choice
            text += f"; otherwise {self._chain(action.otherwise)}"
        return text

    def _repeats(self, times: Amount) -> str:
        if times.measure == Measure.CONSTANT:
            return "" if times.constant == 1 else f", {times_text(times.constant)}"
        if times.measure == Measure.RANDOM:
            return f", {self.amount(times)} times"
        return f", as many times as {self.amount(times)}"

    def sentences(self, actions: Sequence[Action], opening: str = "") -> str:
        texts = [self.action(action) for action in actions]
        return " ".join(map(_sentence, [opening + texts[0], *texts[1:]]))

    def trigger(self, trigger: Trigger) -> str:
        if trigger.aura:
            return self.aura(trigger.aura, trigger.once)
        writer = Writer(self.describe, self.holder, self.choice, trigger.on)
        if trigger.subject is None:
            provided = writer.provided(trigger.conditions)
            return f"{_label(trigger.on.name)}: {writer.sentences(trigger.actions, provided)}"
        if trigger.on in _WHEN:
            when = _WHEN[trigger.on].format(writer.one(trigger.subject))
        else:
            sides = trigger.subject.sides
            ending = "s" * (sides != Sides.FRIENDLY)
            when = _WHEN_PLAYER[trigger.on].format(
                whose=_OWNERS[sides], who=_PLAYERS[sides], s=ending
            )
        if trigger.other:
            when += f" {_OTHER_LINK.get(trigger.on, 'on ')}{writer.one(trigger.other)}"
        if self.holder == Kind.SECRET and not trigger.in_hand:
            when = when.replace("Whenever", "When", 1)
        when += " while this is in your hand" * trigger.in_hand + ", once" * trigger.once
        when += ", for the player who gave this" * trigger.for_giver
        return writer.sentences(trigger.actions, f"{when}, {writer.provided(trigger.conditions)}")

    def _cost_clause(self, aura: Aura, once: bool) -> str:
        cards = self.noun(aura.target or Selector(aura.card_kinds), not once)
        change = (
            str(aura.value) if aura.kind == AuraKind.SET_COST else self.cost(Amount(aura.value))
        )
        least = f", but not less than {aura.minimum}" * bool(aura.minimum)
        return f"{_OWNERS[aura.sides]} {'next ' * once}{cards} cost{'s' * once} {change}{least}"

    def _aura_clause(self, aura: Aura, once: bool) -> str:
        owner = _OWNERS[aura.sides]
        if aura.kind in (AuraKind.COST, AuraKind.SET_COST):
            return self._cost_clause(aura, once)
        if aura.target and aura.attack and aura.kind == AuraKind.SET_ATTACK:
            return f"the Attack of {self.all(aura.target)} is always {self.amount(aura.attack)}"
        if aura.target:
            whom = self.all(aura.target)
            verb = "has" if whom.startswith(("this", "your", "the enemy")) else "have"
            bonus = self.bonus(aura.attack, aura.health, aura.keywords, aura.target.kinds)
            return f"{whom} {verb} {listed(bonus)}"
        if aura.kind == AuraKind.MULTIPLIER:
            what = _MULTIPLIED.get(aura.on, f"{aura.on.name.lower().replace('_', '-')} effects")
            if aura.stacking == Stacking.MAX:
                return f"your {what} trigger {times_text(aura.value)}"
            return f"your {what} trigger {times_text(aura.value - 1)} more"
        if aura.kind == AuraKind.SPELL_DAMAGE:
            whose = "" if aura.sides == Sides.FRIENDLY else f" for {owner} spells"
            return f"Spell Damage {aura.value:+}{whose}"
        if aura.kind == AuraKind.AMPLIFY:
            return f"{owner} spells and hero power damage and heal {times_text(aura.value)} as much"
        return f"{owner} healing deals damage instead"

    def aura(self, aura: Aura, once: bool = False) -> str:
        return _sentence(self.provided(aura.conditions, "while") + self._aura_clause(aura, once))

    def text(self, text: Text) -> str:
        """What playing a card or an option does, after what it needs."""
        writer = Writer(self.describe, self.holder, text.choice)
        parts = [writer.sentences(text.actions)] if text.actions else []
        return " ".join([*parts, *self._needs(text)])

    def _needs(self, text: Text) -> list[str]:
        needs = ("Playable", text.conditions), ("It takes a target", text.choice_conditions)
        return [
            f"{what} only {self.provided(met).removesuffix(', ')}." for what, met in needs if met
        ]


def toughness(kinds: int) -> str:
    return "Durability" if kinds == Kind.WEAPON else "Health"


def rules_text(card: Card, describe: Callable[[str], str]) -> str:
    writer = Writer(describe, card.kind)
    parts = [f"{keyword}." for keyword in keyword_labels(card.keywords)]
    parts += [f"Costs {writer.cost(card.cost_change)}."] if card.cost_change else []
    parts += ["Secret:"] * (card.kind == Kind.SECRET)
    parts += map(writer.aura, card.auras)
    if card.options:
        parts += ["Choose One:", " Or: ".join(map(writer.text, card.options))]
    parts += map(Writer(describe, card.kind, card.text.choice).trigger, card.triggers)
    parts += [writer.text(card.text)]
    parts += [f"Overload: {card.overload}."] if card.overload else []
    return " ".join(filter(None, parts))
