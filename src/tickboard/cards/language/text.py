"""Rules text, generated from a card's data so that the two can't disagree."""

from collections.abc import Sequence

from msgspec.structs import replace

from tickboard.cards.engine.card import (
    CHARACTERS,
    SPELLS,
    AuraKind,
    Keyword,
    Kind,
    Measure,
    On,
    Role,
    Sides,
    Stacking,
    Trait,
    Verb,
)
from tickboard.cards.language.definitions import (
    UNBOUNDED,
    Action,
    Amount,
    Aura,
    Card,
    Condition,
    Selector,
    Trigger,
)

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
}
_OTHER_LINK = {On.DAMAGED: "by ", On.HEALED: "by ", On.ATTACK: ""}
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
    Verb.STEAL: "take control of {target}",
    Verb.REDIRECT: "make {target} the new defender",
    Verb.COUNTER: "counter it",
    # These may have the opponent as their subject.
    Verb.SUMMON_COPY: "summon{s} a copy of {target}",
    Verb.SUMMON: "summon{s} {card}",
    Verb.SUMMON_FROM_DECK: "summon{s} a random minion from {whose} deck",
    Verb.EQUIP: "equip{s} {card}",
    Verb.ADD_TO_HAND: "add{s} {card} to {whose} hand",
    Verb.ARMOR: "gain{s} {armor}",
    Verb.MANA: "gain{s} {mana} this turn",
}


def _label(name: str) -> str:
    return name.replace("_", " ").title()


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _article(phrase: str) -> str:
    if phrase.startswith("other "):
        return f"an{phrase}"
    vowel = phrase[0].lower() in "aeiou"
    return phrase if phrase.startswith("The ") else f"an {phrase}" if vowel else f"a {phrase}"


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:] + ("" if text.endswith('."') else ".")


def _keywords(bits: int) -> list[str]:
    return [_label(keyword.name) for keyword in Keyword if bits & keyword]


def _states(bits: int) -> list[str]:
    return [trait.name.lower().replace("_", " ") for trait in Trait if bits & trait]


def _span(low: int, high: int) -> str:
    if high == UNBOUNDED:
        return f"{low} or more"
    if low == -UNBOUNDED:
        return f"{high} or less"
    return f"exactly {low}" if low == high else f"{low} to {high}"


def times_text(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


class _Writer:
    """Writes one effect. A chosen target is described when it first comes up, and is then "it"."""

    def __init__(self, holder: int, choice: Selector | None = None, on: On | None = None) -> None:
        self.choice = choice
        self.roles = {
            Role.SELF: f"this {_NOUNS.get(holder, 'card')}",
            Role.TARGET: "it",
            Role.SUBJECT: "it",
            Role.OTHER: "the source" if on in (On.DAMAGED, On.HEALED) else "the defender",
        }

    def role(self, role: Role) -> str:
        if role == Role.TARGET and self.choice:
            choice, self.choice = self.choice, None
            return self.one(choice)
        return self.roles[role]

    def noun(self, selector: Selector, plural: bool) -> str:
        noun = _label(selector.tribe) if selector.tribe else _NOUNS.get(selector.kinds, "card")
        words = ["other"] * (selector.excluded == Role.SELF) + _states(selector.needs)
        words += [f"non-{state}" for state in _states(selector.bans)]
        words += {Sides.FRIENDLY: ["friendly"], Sides.ENEMY: ["enemy"]}.get(selector.sides, [])
        words += ["adjacent"] * (selector.beside == Role.SELF)
        words.append(noun + ("es" if noun == "hero" else "s") * plural)
        having = _keywords(selector.needs)
        if selector.measure:
            having.append(f"{_span(selector.low, selector.high)} {_label(selector.measure.name)}")
        for link, items in ("with", having), ("without", _keywords(selector.bans)):
            words += [link, _listed(items)] if items else []
        for link, role in ("next to", selector.beside), ("except", selector.excluded):
            words += [link, self.role(role)] if role > Role.SELF else []
        return " ".join(words)

    def _definite(self, selector: Selector) -> str | None:
        plain = Selector(selector.kinds, selector.sides, selector.role)
        if selector.role:
            whom = self.role(selector.role)
            is_bare = selector == plain and selector.sides == Sides.BOTH
            return whom if is_bare else f"{whom} (if {_article(self.noun(selector, False))})"
        is_unique = selector.kinds in (Kind.HERO, Kind.WEAPON) and selector.sides != Sides.BOTH
        if is_unique and selector == plain:
            owner = "your" if selector.sides == Sides.FRIENDLY else "the enemy"
            return f"{owner} {_NOUNS[selector.kinds]}"
        return None

    def one(self, selector: Selector) -> str:
        return self._definite(selector) or _article(self.noun(selector, False))

    def all(self, selector: Selector) -> str:
        if selector.picks:
            count = "a" if selector.picks == 1 else selector.picks
            return f"{count} random {self.noun(selector, selector.picks > 1)}"
        every = "" if selector.beside else "all "
        return self._definite(selector) or every + self.noun(selector, True)

    def amount(self, amount: Amount) -> str:
        if amount.measure == Measure.CONSTANT:
            return str(amount.constant)
        text = "the amount"
        if amount.measure == Measure.NUMBER and amount.selector:
            text = f"the number of {self.noun(amount.selector, True)}"
        elif amount.selector:
            whom, what = self.all(amount.selector), amount.measure.name.lower().replace("_", " ")
            text = f"its {what}" if whom == "it" else f"the {what} of {whom}"
        text = text if amount.scale == 1 else f"{amount.scale} times {text}"
        sign = "plus" if amount.constant > 0 else "minus"
        return f"{text} {sign} {abs(amount.constant)}" if amount.constant else text

    def quantity(self, amount: Amount | None, unit: str, sign: str = "") -> str:
        if amount is None or amount.measure == Measure.CONSTANT:
            return f"{amount.constant if amount else 0:{sign}} {unit}"
        return f"{unit} equal to {self.amount(amount)}"

    def condition(self, condition: Condition) -> str:
        amount, no = condition.amount, condition.negated
        selector = amount.selector
        if amount.measure == Measure.COMBO:
            return f"you played {'no other' if no else 'another'} card this turn"
        if amount.measure == Measure.ACTIVE:
            return f"it is {_OWNERS[Sides.ENEMY if no else Sides.FRIENDLY]} turn"
        is_existence = (condition.low, condition.high) == (1, UNBOUNDED)
        if not (selector and amount == Amount(0, Measure.NUMBER, selector) and is_existence):
            return f"{self.amount(amount)} is {'not ' * no}{_span(condition.low, condition.high)}"
        if not selector.role:
            noun = self.noun(selector, False)
            return f"there is {f'no {noun}' if no else _article(noun)}"
        bare = Selector(selector.kinds, role=selector.role)
        states = _states(selector.needs)
        only_states = replace(selector, needs=0) == bare and not _keywords(selector.needs)
        what = _listed(states) if states and only_states else _article(self.noun(selector, False))
        return f"{self.role(selector.role)} is {'not ' * no}{what}"

    def provided(self, conditions: Sequence[Condition], word: str = "if") -> str:
        met = [self.condition(condition) for condition in conditions]
        return f"{word} {_listed(met)}, " if met else ""

    def bonus(self, attack: Amount | None, health: Amount | None, keywords: int) -> list[str]:
        if attack and health and attack.measure == health.measure == Measure.CONSTANT:
            return [f"{attack.constant:+}/{health.constant:+}", *_keywords(keywords)]
        changes = (attack, "Attack"), (health, "Health")
        return [*(self.quantity(n, unit, "+") for n, unit in changes if n), *_keywords(keywords)]

    def gifts(self, action: Action) -> str:
        holder = action.target.kinds if action.target else Kind.MINION
        granted = [f'"{trigger_text(trigger, holder)}"' for trigger in action.triggers]
        return _listed([*self.bonus(action.amount, action.health, action.keywords), *granted])

    def _enchantment(self, action: Action, target: str) -> str:
        lasts = " this turn" * action.this_turn
        if not action.sets:
            return f"give {target} {self.gifts(action)}{lasts}"
        changes = (action.amount, "Attack"), (action.health, "Health")
        parts = [f"the {unit} of {target} to {self.amount(n)}" for n, unit in changes if n]
        return f"set {_listed(parts)}{lasts}"

    def _counted(self, action: Action) -> str:
        if action.verb == Verb.SPLIT_DAMAGE and action.target:
            among = self.all(replace(action.target, picks=0))
            return f"deal {self.quantity(action.times, 'damage')} randomly split among {among}"
        noun = "card" if action.verb == Verb.DRAW else "random card"
        cards = (
            f"a {noun}" if action.times == Amount(1) else self.quantity(action.times, f"{noun}s")
        )
        return f"{action.verb.name.lower()}{'s' * action.for_enemy} {cards}"

    def _deed(self, action: Action) -> str:
        if action.verb == Verb.BRANCH:
            return ", then ".join(map(self.action, action.then))
        target = self.all(action.target) if action.target else ""
        if action.verb == Verb.ENCHANT:
            return self._enchantment(action, target)
        units = {"damage": "damage", "healing": "Health", "armor": "Armor", "mana": "mana"}
        text = _SAYS[action.verb].format(
            target=target,
            card=action.card and _article(action.card),
            s="s" * action.for_enemy,
            whose="their" if action.for_enemy else "your",
            **{key: self.quantity(action.amount, unit) for key, unit in units.items()},
        )
        if action.verb == Verb.RETURN_TO_HAND and action.amount:
            text += f" with {self.quantity(action.amount, 'cost', '+')}"
        return text + " as the new defender" * action.as_defender

    def action(self, action: Action) -> str:
        text = self.provided(action.conditions) + "your opponent " * action.for_enemy
        if action.verb in (Verb.SPLIT_DAMAGE, Verb.DRAW, Verb.DISCARD):
            return text + self._counted(action)
        choice = self.choice
        text += self._deed(action)
        if action.times.measure != Measure.CONSTANT:
            text += f", as many times as {self.amount(action.times)}"
        elif action.times.constant != 1:
            text += f", {times_text(action.times.constant)}"
        if action.otherwise:
            self.choice = choice
            text += f"; otherwise {', then '.join(map(self.action, action.otherwise))}"
        return text

    def sentences(self, actions: Sequence[Action], opening: str = "") -> str:
        texts = [self.action(action) for action in actions]
        return " ".join(map(_sentence, [opening + texts[0], *texts[1:]]))


def trigger_text(trigger: Trigger, holder: int, choice: Selector | None = None) -> str:
    writer = _Writer(holder, choice, trigger.on)
    if trigger.subject is None:
        provided = writer.provided(trigger.conditions)
        return f"{_label(trigger.on.name)}: {writer.sentences(trigger.actions, provided)}"
    if trigger.on in _WHEN:
        when = _WHEN[trigger.on].format(writer.one(trigger.subject))
    else:
        edge = "start" if trigger.on == On.TURN_START else "end"
        when = f"At the {edge} of {_OWNERS[trigger.subject.sides]} turn"
    if trigger.other:
        when += f" {_OTHER_LINK.get(trigger.on, 'on ')}{writer.one(trigger.other)}"
    if holder == Kind.SECRET:
        when = when.replace("Whenever", "When", 1)
    return writer.sentences(trigger.actions, f"{when}, {writer.provided(trigger.conditions)}")


def _aura_clause(writer: _Writer, aura: Aura) -> str:
    owner = _OWNERS[aura.sides]
    if aura.target:
        whom = writer.all(aura.target)
        verb = "has" if whom.startswith(("this", "your", "the enemy")) else "have"
        return f"{whom} {verb} {_listed(writer.bonus(aura.attack, aura.health, aura.keywords))}"
    if aura.kind == AuraKind.MULTIPLIER:
        what = _MULTIPLIED.get(aura.on, f"{aura.on.name.lower().replace('_', '-')} effects")
        if aura.stacking == Stacking.MAX:
            return f"your {what} trigger {times_text(aura.value)}"
        return f"your {what} trigger {times_text(aura.value - 1)} more"
    if aura.kind == AuraKind.SPELL_DAMAGE:
        whose = "" if aura.sides == Sides.FRIENDLY else f" for {owner} spells"
        return f"Spell Damage {aura.value:+}{whose}"
    if aura.kind == AuraKind.COST:
        change = f"{abs(aura.value)} {'less' if aura.value < 0 else 'more'}"
        return f"{owner} {_NOUNS.get(aura.card_kinds, 'card')}s cost {change}"
    return f"{owner} healing deals damage instead"


def aura_text(aura: Aura) -> str:
    writer = _Writer(Kind.MINION)
    return _sentence(writer.provided(aura.conditions, "while") + _aura_clause(writer, aura))


def gift_text(action: Action) -> str:
    """What an enchantment grants besides stats."""
    return _Writer(Kind.MINION).gifts(replace(action, amount=None, health=None))


def rules_text(card: Card) -> str:
    writer = _Writer(card.kind, card.choice)
    parts = [f"{keyword}." for keyword in _keywords(card.keywords)]
    if card.conditions:
        parts.append(f"Playable only {writer.provided(card.conditions).removesuffix(', ')}.")
    parts += ["Secret:"] * (card.kind == Kind.SECRET)
    parts += map(aura_text, card.auras)
    parts += [writer.sentences(card.actions)] if card.actions else []
    parts += [trigger_text(trigger, card.kind, card.choice) for trigger in card.triggers]
    parts += [f"Overload: {card.overload}."] if card.overload else []
    return " ".join(parts)
