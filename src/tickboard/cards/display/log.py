"""Reading the engine's log entries as events, and drawing them as a tree."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from msgspec.structs import replace

from tickboard.cards import events
from tickboard.cards.engine.card import Kind, Lasts, On
from tickboard.cards.engine.event import Note, Phase
from tickboard.cards.engine.world import Ending, Result
from tickboard.cards.events import Entity, GameEvent
from tickboard.cards.language.definitions import keyword_names
from tickboard.cards.language.text import Writer, toughness
from tickboard.cards.library import Library

EVERYONE = (0, 1)
MAX_TREE_LINES = 400
_MAX_INDENT = 40

_PHASES = {phase: phase.name.lower() for phase in Phase if phase}
_LASTS = {Lasts.ALWAYS: "", Lasts.THIS_TURN: " this turn", Lasts.UNTIL_NEXT_TURN: " for a round"}
_REVEALING = (Note.SECRET_REVEALED, Note.COUNTERED, Note.DIED)

# By note: the event, and the parts of the entry that are its fields.
_EVENTS: dict[int, tuple[Callable[..., GameEvent], str]] = {
    Note.SUMMONED: (events.Summoned, "subject other flag"),
    Note.SPELL_CAST: (events.SpellCast, "subject other"),
    Note.POWER_USED: (events.PowerUsed, "subject other"),
    Note.EQUIPPED: (events.Equipped, "subject"),
    Note.ATTACKED: (events.Attacked, "subject other"),
    Note.REDIRECTED: (events.Redirected, "subject"),
    Note.DAMAGED: (events.Damaged, "subject other amount"),
    Note.SHIELD_LOST: (events.ShieldLost, "subject"),
    Note.HEALED: (events.Healed, "subject other amount has_code"),
    Note.ARMOR_GAINED: (events.ArmorGained, "seat amount"),
    Note.MANA_GAINED: (events.ManaGained, "seat amount"),
    Note.OVERLOADED: (events.Overloaded, "seat amount"),
    Note.ENCHANTED: (events.Enchanted, "subject other change"),
    Note.DESTROYED: (events.MarkedForDestruction, "subject other"),
    Note.SILENCED: (events.Silenced, "subject"),
    Note.FROZEN: (events.Frozen, "subject"),
    Note.TRANSFORMED: (events.Transformed, "subject other"),
    Note.RETURNED: (events.Returned, "subject"),
    Note.STOLEN: (events.Stolen, "subject seat"),
    Note.DIED: (events.Died, "subject"),
    Note.DREW: (events.Drew, "seat private_card"),
    Note.CARD_ADDED: (events.CardAdded, "seat card"),
    Note.CARD_LOST: (events.CardLost, "seat card"),
    Note.FATIGUED: (events.Fatigued, "seat amount"),
    Note.SECRET_REVEALED: (events.SecretRevealed, "subject"),
    Note.COUNTERED: (events.Countered, "subject"),
    Note.TRIGGERED: (events.Triggered, "holder trigger extra none_yet granted_by"),
    Note.ACTIVATED: (events.Activated, "holder amount extra"),
    Note.MULLIGANED: (events.Mulliganed, "seat amount"),
    Note.TURN_STARTED: (events.TurnStarted, "seat amount"),
    Note.TURN_ENDED: (events.TurnEnded, "seat amount"),
    Note.GAME_ENDED: (events.GameEnded, "result ending"),
    Note.POISONED: (partial(events.MarkedForDestruction, poisonous=True), "subject other"),
    Note.AURA_APPLIED: (events.AuraApplied, "aura_card aura_effect aura_amount aura_rule"),
    Note.AURA_CHANGED: (events.AuraChanged, "subject amount extra keywords none_yet"),
    Note.PREVENTED: (events.Prevented, "subject other amount"),
    Note.KEYWORDS_LOST: (events.KeywordsLost, "subject keywords"),
    Note.STATS_SWAPPED: (events.Enchanted, "subject other swap"),
    Note.HEALTH_SET: (events.Enchanted, "subject other remaining"),
    Note.REMOVED: (events.Removed, "subject"),
    Note.CARD_MADE: (events.CardAdded, "seat private_card"),
    Note.CARD_SHUFFLED: (events.CardShuffled, "seat card"),
    Note.HELD_CHANGED: (events.HeldChanged, "extra card acting_card"),
    Note.CRYSTALS_CHANGED: (events.CrystalsChanged, "seat amount"),
    Note.HERO_REPLACED: (events.HeroReplaced, "seat card"),
    Note.POWER_REPLACED: (events.PowerReplaced, "seat card"),
    Note.BECAME: (events.Became, "subject described_card"),
    Note.OFFERED: (events.Offered, "seat card none_yet"),
    Note.CHOSE: (events.Chose, "seat card option option_text"),
    Note.DISCOVERED: (events.Discovered, "seat private_card"),
    Note.RETARGETED: (events.Retargeted, "subject other"),
}
# These notes add to a field of the event before them.
_ADDITIONS: dict[int, tuple[str, str]] = {
    Note.MULTIPLIED: ("multipliers", "multiplier"),
    Note.AURA_SOURCE: ("sources", "subject"),
    Note.OPTION: ("options", "card"),
}


class Logged(NamedTuple):
    """An event, and how many boundaries its Sequence had passed by then."""

    event: GameEvent
    boundaries: int


class _Reader:
    """Has a method for each part of an entry. `seats` are those whose secrets it may tell."""

    def __init__(self, library: Library, seats: Sequence[int]) -> None:
        self._library, self._seats = library, seats
        self._revealed: set[int] = set()

    def is_private(self, entry: Any) -> bool:
        """What happens inside a hand, and a Discover's options, only that player may know of."""
        note, seat = entry["note"], entry["side"]
        if note == Note.HELD_CHANGED:
            is_power = self._library._numbered[entry["amount"]].kind == Kind.HERO_POWER
            return not is_power and entry["extra"] not in self._seats
        if note in (Note.TRIGGERED, Note.ACTIVATED):
            _, trigger = self._library._tables.triggers[entry["code"]]
            return trigger.in_hand and trigger.on != On.GAME_START and seat not in self._seats
        return note == Note.OPTION and seat not in self._seats

    def event(self, entry: Any) -> GameEvent:
        if entry["note"] in _REVEALING:
            number, *_ = entry["subject"]
            self._revealed.add(number)
        make, parts = _EVENTS[entry["note"]]
        values = (getattr(self, part)(entry) for part in parts.split())
        return make(*values, phase=_PHASES.get(entry["phase"]), depth=entry["depth"])

    def multiplier(self, entry: Any) -> events.Multiplier:
        card, aura = self._library._tables.auras[entry["amount"]]
        return events.Multiplier(card.name, aura.value, aura.stacking.name.lower())

    def _entity(self, mention: tuple[int, int, int]) -> Entity | None:
        number, card, seat = mention
        if not number:
            return None
        name = self._library._shown(card)
        is_private = card and seat not in self._seats and number not in self._revealed
        hidden = is_private and self._library._numbered[card].kind == Kind.SECRET
        return Entity(number, None if hidden else name, seat)

    def subject(self, entry: Any) -> Entity | None:
        return self._entity(entry["subject"])

    def other(self, entry: Any) -> Entity | None:
        return self._entity(entry["other"])

    def holder(self, entry: Any) -> Entity:
        card, _ = self._library._tables.triggers[entry["code"]]
        return self.subject(entry) or Entity(0, card.shown, entry["side"])

    def aura_card(self, entry: Any) -> str:
        return self._library._tables.auras[entry["amount"]][0].shown

    def aura_effect(self, entry: Any) -> str:
        return self._library._tables.auras[entry["amount"]][1].kind.name.lower()

    def aura_amount(self, entry: Any) -> int:
        return self._library._tables.auras[entry["amount"]][1].value

    def aura_rule(self, entry: Any) -> str:
        card, aura = self._library._tables.auras[entry["amount"]]
        return self._writer(card.kind).aura(replace(aura, conditions=())).removesuffix(".")

    def _writer(self, holder: int) -> Writer:
        return Writer(self._library._describe, holder)

    def acting_card(self, entry: Any) -> str:
        return self._library._tables.actions[entry["code"]][0].shown

    def described_card(self, entry: Any) -> str:
        return self._library._describe(self._library._names[entry["amount"]])

    def option(self, entry: Any) -> int:
        return self.extra(entry) + 1

    def option_text(self, entry: Any) -> str:
        return self._library._option_texts(entry["amount"])[self.extra(entry)].removesuffix(".")

    def keywords(self, entry: Any) -> tuple[str, ...]:
        return tuple(keyword_names(entry["code"]))

    def has_code(self, entry: Any) -> bool:
        return bool(entry["code"])

    def swap(self, entry: Any) -> str:
        return f"its stats swapped, to {entry['amount']}/{entry['extra']}"

    def _toughness(self, entry: Any) -> str:
        _, card, _ = entry["subject"]
        return toughness(self._library._numbered[card].kind if card else Kind.HERO)

    def remaining(self, entry: Any) -> str:
        return f"its remaining {self._toughness(entry)} set to {entry['amount']}"

    def seat(self, entry: Any) -> int:
        return int(entry["side"])

    def amount(self, entry: Any) -> int:
        return int(entry["amount"])

    def extra(self, entry: Any) -> int:
        return int(entry["extra"])

    def flag(self, entry: Any) -> bool:
        return bool(entry["amount"])

    def card(self, entry: Any) -> str:
        return self._library._shown(self.amount(entry))

    def private_card(self, entry: Any) -> str | None:
        return self.card(entry) if entry["side"] in self._seats else None

    def trigger(self, entry: Any) -> str:
        return On(entry["amount"]).name.lower()

    def none_yet(self, entry: Any) -> tuple[()]:
        return ()

    def granted_by(self, entry: Any) -> str | None:
        card, trigger = self._library._tables.triggers[entry["code"]]
        return None if any(trigger is printed for printed in card.triggers) else card.name

    def change(self, entry: Any) -> str:
        _, action = self._library._tables.actions[entry["code"]]
        stats = (
            (action.amount, entry["amount"], "Attack"),
            (action.health, entry["extra"], self._toughness(entry)),
        )
        form = "its {1} set to {0}" if action.sets else "{0:+} {1}"
        parts = [form.format(value, name) for given, value, name in stats if given]
        gifts = self._writer(Kind.MINION).gifts(replace(action, amount=None, health=None))
        return ", ".join(filter(None, [*parts, gifts])) + _LASTS[action.lasts]

    def result(self, entry: Any) -> str:
        return Result(entry["amount"]).name.lower()

    def ending(self, entry: Any) -> str:
        return Ending(entry["extra"]).name.lower()


def read_log(library: Library, entries: Sequence[Any], seats: Sequence[int]) -> list[Logged]:
    """One Sequence's events, telling only what those seats may know."""
    reader, logged = _Reader(library, seats), list[Logged]()
    is_private = False
    for entry in entries:
        is_addition = entry["note"] in _ADDITIONS
        is_private = reader.is_private(entry) or (is_addition and is_private)
        if is_private:
            continue
        if is_addition:
            (field, part), last = _ADDITIONS[entry["note"]], logged[-1].event
            more = {field: (*getattr(last, field), getattr(reader, part)(entry))}
            logged[-1] = logged[-1]._replace(event=replace(last, **more))
        else:
            logged.append(Logged(reader.event(entry), entry["boundaries"]))
    return logged


def _nodes(logged: Sequence[Logged]) -> Iterator[tuple[int, object]]:
    heading = None
    for event, boundaries in logged:
        if event.phase and heading != (event.phase, boundaries):
            heading = event.phase, boundaries
            yield 0, f"{event.phase.replace('_', ' ').title()} Phase"
        yield min(event.depth + bool(event.phase), _MAX_INDENT), event


def tree_lines(logged: Sequence[Logged]) -> list[str]:
    """A Sequence's Phases, with each event beneath its cause. A runaway's middle is left out."""
    nodes = list(_nodes(logged))
    if len(nodes) > MAX_TREE_LINES:
        left_out = len(nodes) - MAX_TREE_LINES + 1
        nodes[MAX_TREE_LINES - 2 : -1] = [(0, f"... and {left_out:,} more lines")]
    lines, continues = [], list[bool]()
    for level, text in reversed(nodes):
        continues = (continues + [False] * (level + 1))[: level + 1]
        stem = "".join("|  " if more else "   " for more in continues[:level])
        lines.append(f"{stem}{'|- ' if continues[level] else '`- '}{text}")
        continues[level] = True
    return lines[::-1]
