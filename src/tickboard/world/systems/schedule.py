"""The schedule: the order of a world's rules, and what makes each wait for another."""

from typing import Any

from tickboard.compiler.types.kinds import Struct
from tickboard.world.systems.plan import Plan
from tickboard.world.systems.rules import Rule


def entries(plan: Plan) -> list[dict[str, Any]]:
    """One JSON-ready dict for each system, view and handler, in that order."""
    waits: dict[Rule, dict[Rule, str]] = {}
    stages: dict[Rule, int] = {}
    ahead: dict[Rule, set[Rule]] = {}
    for index, rule in enumerate(plan.systems):
        reasons = {other: _reason(plan, other, rule) for other in plan.systems[:index]}
        waits[rule] = {other: reason for other, reason in reasons.items() if reason}
        stages[rule] = 1 + max((stages[other] for other in waits[rule]), default=0)
        ahead[rule] = {rule}.union(*(ahead[other] for other in waits[rule]))
    systems = [
        _entry(rule)
        | {
            "stage": stages[rule],
            "waits_for": [{"system": r.name, "reason": why} for r, why in waits[rule].items()],
            "beside": [
                r.name for r in plan.systems if r not in ahead[rule] and rule not in ahead[r]
            ],
        }
        for rule in plan.systems
    ]
    handlers = [rule for group in plan.handlers.values() for rule in group]
    return systems + [_entry(rule) for rule in [*plan.views, *handlers]]


def _entry(rule: Rule) -> dict[str, Any]:
    return {
        "name": rule.name,
        "kind": rule.stage.value,
        "event": rule.event and rule.event.name,
        "per_entity": rule.per_entity,
        "parallel_loops": len(rule.compiled.effects.parallel_loops),
        "reads": _names(rule.reads),
        "writes": _names(rule.writes),
        "queries": list(map(str, rule.queries)),
        "on_threads": rule.keeps_to_itself,
    }


def _names(kinds: list[Struct]) -> list[str]:
    return [kind.name for kind in kinds]


def _reason(plan: Plan, first: Rule, second: Rule) -> str:
    reasons = ["declared to come first"] if first in plan.after[second] else []
    for wording, earlier, later in [
        ("both write {}", first.writes, second.writes),
        ("it writes {}", first.writes, second.reads),
        ("it reads {}", first.reads, second.writes),
    ]:
        if shared := [kind for kind in earlier if kind in later]:
            reasons.append(wording.format(", ".join(_names(shared))))
    return "; ".join(reasons)


def text(plan: Plan) -> str:
    found = entries(plan)
    systems = [entry for entry in found if entry["kind"] == "system"]
    depth = max((entry["stage"] for entry in systems), default=0)
    overlapping = sum(bool(entry["beside"]) for entry in systems)
    lines, heading = (
        [f"{_count(len(systems), 'system')}, depth {depth}, {overlapping} can overlap"],
        None,
    )
    for entry in found:
        wanted = {"system": "", "view": "Views"}.get(entry["kind"], f"Handlers of {entry['event']}")
        if wanted != heading:
            lines += ["", heading := wanted][: 1 + bool(wanted)]
        lines += _lines(entry)
    return "\n".join(lines)


def _lines(entry: dict[str, Any]) -> list[str]:
    notes = ["per entity" if entry["per_entity"] else "once"]
    if entry["parallel_loops"]:
        notes.append(_count(entry["parallel_loops"], "parallel loop"))
    keys = "reads", "writes", "queries"
    details = [f"{key} {', '.join(entry[key])}" for key in keys if entry[key]]
    if entry["queries"] and entry["on_threads"]:
        details.append("its entities can run on several threads")
    details += [f"waits for {w['system']}: {w['reason']}" for w in entry.get("waits_for", ())]
    if entry.get("beside"):
        details.append(f"can run beside {', '.join(entry['beside'])}")
    title = f"{entry.get('stage', ''):>2}  {entry['name']} ({', '.join(notes)})"
    return [title, *(f"      {detail}" for detail in details)]


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
