"""All that is fixed about a world: its rules in order, and the types that they use."""

from collections.abc import Iterable
from typing import Any

from tickboard.compiler.types.kinds import Struct
from tickboard.core.checks import unknown_name
from tickboard.world.declare import Stage, declaration_of
from tickboard.world.roles import Role
from tickboard.world.systems.rules import Rule, make_rule, make_sanitiser


class Plan:
    def __init__(
        self, functions: Iterable[Any], seats: int, input_kind: Struct | None, debug: bool
    ) -> None:
        self.functions, self.seats, self.debug = tuple(functions), seats, debug
        rules = [make_rule(function, seats, debug) for function in self.functions]
        for index, rule in enumerate(rules):
            if rule.function in self.functions[:index]:
                raise rule.refusal(f"{rule.name} is listed twice", "list it once")
        self.after = _constraints(rules)
        """For each rule, those that `before` and `after` put ahead of it."""
        ordered = _in_order(rules, self.after)
        self.systems = [rule for rule in ordered if rule.stage is Stage.SYSTEM]
        self.swept = {grid for rule in self.systems for grid in rule.compiled.effects.swept}
        self.views = [rule for rule in ordered if rule.stage is Stage.VIEW]
        self.handlers: dict[Struct, list[Rule]] = {}
        for rule in ordered:
            if rule.event is not None:
                self.handlers.setdefault(rule.event, []).append(rule)
        self.kinds = list(dict.fromkeys(kind for rule in rules for kind in _kinds_in(rule)))
        self.input = _input_of(rules, input_kind)
        self.sanitiser = make_sanitiser(self.input, seats, debug) if self.input else None
        self.asks_doomed = debug or any(rule.compiled.effects.asks_doomed for rule in rules)
        self.keeps_inputs = any(p.previous for rule in rules for p in rule.parameters)


def _kinds_in(rule: Rule) -> list[Struct]:
    taken = [parameter.kind for parameter in rule.parameters]
    taken += [kind for query in rule.queries for kind in (*query.required, *query.excluded)]
    return [*taken, *rule.required, *rule.excluded, *rule.compiled.effects.queued]


def _input_of(rules: list[Rule], known: Struct | None) -> Struct | None:
    for rule in rules:
        for kind in (p.kind for p in rule.parameters if p.kind.role == Role.INPUT):
            if known not in (None, kind):
                raise rule.refusal(
                    f"a world has one input record, but this one also uses {kind.name}",
                    "put all the fields in one",
                )
            known = kind
    return known


def _constraints(rules: list[Rule]) -> dict[Rule, list[Rule]]:
    after: dict[Rule, list[Rule]] = {rule: [] for rule in rules}
    for rule in rules:
        declaration = declaration_of(rule.function)
        after[rule] += _named(rule, declaration.after, rules)
        for later in _named(rule, declaration.before, rules):
            after[later].append(rule)
    return after


def _named(rule: Rule, references: Iterable[Any], rules: list[Rule]) -> list[Rule]:
    """The rules that `before` or `after` refers to. One that this world lacks doesn't count."""
    found = []
    for reference in references:
        matches = [other for other in rules if reference in (other.function, other.name)]
        visible = (
            rule.function.__globals__.get(reference) if isinstance(reference, str) else reference
        )
        if not matches and not callable(visible):
            message = unknown_name("system", reference, [other.name for other in rules])
            raise rule.refusal(message, "give before= and after= systems, or their names")
        found += matches
    return found


def _in_order(rules: list[Rule], after: dict[Rule, list[Rule]]) -> list[Rule]:
    """Of the rules that are ready, the one that was listed first always goes next."""
    done: dict[Rule, None] = {}
    while waiting := [rule for rule in rules if rule not in done]:
        ready = next((rule for rule in waiting if all(r in done for r in after[rule])), None)
        if ready is None:
            path = [waiting[0]]
            while path[-1] not in path[:-1]:
                path.append(next(rule for rule in after[path[-1]] if rule not in done))
            cycle = path[path.index(path[-1]) :]
            raise cycle[0].refusal(
                f"the order has a cycle: {' after '.join(rule.name for rule in cycle)}",
                "drop one of these before= or after= constraints",
            )
        done[ready] = None
    return list(done)
