"""A system, handler or view: its parameters checked, and its body compiled."""

import ast
import ctypes
import inspect
import typing
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import FunctionType
from typing import Any

from xxhash import xxh3_128_hexdigest

from tickboard.compiler.checking.flow import assigned_in
from tickboard.compiler.errors import RuleError
from tickboard.compiler.loading import jit
from tickboard.compiler.loading.watching import Watch
from tickboard.compiler.reading.source import (
    definition_of,
    place_of_field,
    receive_definitions,
    resolve,
    users_definitions,
)
from tickboard.compiler.types import kinds
from tickboard.compiler.types.kinds import Access, Struct
from tickboard.compiler.types.vectors import float2, float3, int2, int3
from tickboard.core.checks import quoted
from tickboard.core.errors import TickboardWarning, located
from tickboard.world.builtin import Owner, Time
from tickboard.world.declare import Stage, declaration_of
from tickboard.world.handles import Entity
from tickboard.world.loops.dialect import RuleEffects
from tickboard.world.query import Query
from tickboard.world.roles import ON_ENTITIES, GridType, Mark, Role
from tickboard.world.runtime import loader
from tickboard.world.systems import program
from tickboard.world.systems.program import Parameter, Source
from tickboard.world.systems.queries import Selection

_ENTRY = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_void_p] * 4)


_PLACES = [kinds.struct_kind(vector) for vector in (int2, float2, int3, float3)]


@dataclass(frozen=True, eq=False)
class Compiled:
    run: Callable[[int, Any, int, int], int]
    """As `program.rule_module` describes."""
    effects: RuleEffects
    c_functions: Any
    """Their addresses, as a C array."""
    made_for: tuple[Any, ...]
    watch: Watch

    def __reduce__(self) -> tuple[Any, ...]:
        """cloudpickle sends a script's rules whole. They arrive uncompiled, with their source."""
        return receive_definitions, (users_definitions(),)


@dataclass(frozen=True, eq=False)
class Rule:
    function: FunctionType
    stage: Stage
    parameters: tuple[Parameter, ...]
    required: tuple[Struct, ...]
    """The components that an entity must have, and those that it must not."""
    excluded: tuple[Struct, ...]
    compiled: Compiled

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def event(self) -> Struct | None:
        return next((p.kind for p in self.parameters if p.kind.role == Role.EVENT), None)

    @property
    def per_entity(self) -> bool:
        takes_entity = any(parameter.source is Source.ENTITY for parameter in self.parameters)
        return bool(self.required or self.excluded or (takes_entity and self.event is None))

    @property
    def writes(self) -> list[Struct]:
        own = [parameter.kind for parameter in self.parameters if parameter.mutable]
        return [*dict.fromkeys([*own, *(kind for q in self.queries for kind in q.mutable)])]

    @property
    def queries(self) -> list[Selection]:
        return [parameter.selection for parameter in self.parameters if parameter.selection]

    @cached_property
    def keeps_to_itself(self) -> bool:
        """Whether each run changes only its own entity, so that their order can't show."""
        effects = self.compiled.effects
        may_fail = any(fault.error is AssertionError for fault in effects.faults.faults)
        return (
            self.per_entity
            and all(kind.role in ON_ENTITIES and not kind.opaque for kind in self.writes)
            and not any(query.mutable for query in self.queries)
            and not (effects.queues or effects.c_functions or may_fail)
        )

    @property
    def reads(self) -> list[Struct]:
        """What it takes without `Mut`. An owner's input is found through `Owner`."""
        read = [p.kind for p in self.parameters if not p.mutable and p.kind.python is not Entity]
        read += [kind for query in self.queries for kind in query.required]
        if self.per_entity and any(p.source is Source.OWNERS_INPUT for p in self.parameters):
            read.append(kinds.struct_kind(Owner))
        return [kind for kind in dict.fromkeys(read) if kind not in self.writes]

    def refusal(self, reason: str, remedy: str) -> RuleError:
        return RuleError(reason, remedy).at(*_place(self.function))


def _place(function: FunctionType) -> tuple[str, int]:
    return function.__code__.co_filename, definition_of(function).lineno


def make_rule(function: Any, seats: int, debug: bool) -> Rule:
    if not isinstance(function, FunctionType):
        raise RuleError(
            f"{quoted(function)} is not a system, a handler or a view",
            "list functions first, and give types as singletons= or components=",
        )
    declaration = declaration_of(function)
    try:
        parameters = _parameters(function, declaration.stage, declaration.scope)
        stage = _stage(declaration.stage, parameters)
        taken = [p.kind for p in parameters if p.kind.role in ON_ENTITIES]
        required = tuple(dict.fromkeys([*taken, *map(_filter, declaration.with_)]))
        excluded = tuple(map(_filter, declaration.without))
        for kind in set(required) & set(excluded):
            raise RuleError(f"no entity both has and lacks {kind.name}", "take it out of without=")
    except RuleError as error:
        raise error.at(*_place(function)) from None
    prepare = _checked if debug else _compiled
    compiled = prepare(function, parameters, seats, stage is not Stage.VIEW, True)
    rule = Rule(function, stage, parameters, required, excluded, compiled)
    if not debug:
        _warn_of_unused(rule)
    for warning in dict.fromkeys(compiled.effects.warnings):
        warnings.warn(located(*warning), TickboardWarning, stacklevel=5)
    return rule


def make_sanitiser(kind: Struct, seats: int, debug: bool) -> Rule | None:
    """An input's `sanitize` method, which runs as a rule with the input as its one parameter."""
    function = getattr(kind.python, "sanitize", None)
    if not isinstance(function, FunctionType):
        return None
    if function.__code__.co_argcount != 1:
        raise RuleError("sanitize takes only self", "change its fields").at(*_place(function))
    parameter = Parameter(function.__code__.co_varnames[0], kind, mutable=True)
    compiled = (_checked if debug else _compiled)(function, (parameter,), seats, False, False)
    return Rule(function, Stage.SYSTEM, (parameter,), (), (), compiled)


def _filter(python: Any) -> Struct:
    kind = kinds.declared(python)
    if kind is None or kind.role not in ON_ENTITIES:
        raise RuleError(f"{quoted(python)} is not a component", "filter by components and scenes")
    return kind


def _stage(declared: Stage, parameters: Sequence[Parameter]) -> Stage:
    events = sum(parameter.kind.role == Role.EVENT for parameter in parameters)
    if events > 1 or (declared is Stage.HANDLER and not events):
        raise RuleError("a handler takes exactly one event", "give it one @event parameter")
    if events and declared is Stage.VIEW:
        raise RuleError("a view can't take an event", "note the event in a handler")
    return Stage.HANDLER if events else declared


def _parameters(
    function: FunctionType, stage: Stage, scope: dict[str, Any]
) -> tuple[Parameter, ...]:
    found: list[Parameter] = []
    for name, given in inspect.signature(function, follow_wrapped=False).parameters.items():
        if given.annotation is given.empty or given.kind in (
            given.VAR_POSITIONAL,
            given.VAR_KEYWORD,
        ):
            raise RuleError(
                f"the parameter {name} doesn't say what it is",
                f"annotate each parameter, as in {name}: Mut[Field]",
            )
        parameter = _parameter(name, given.annotation, function.__globals__ | scope)
        _check_access(parameter, stage)
        if parameter.source is Source.RECORD and any(p.kind is parameter.kind for p in found):
            raise RuleError(f"{parameter.kind.name} is taken twice", f"leave {name} out")
        found.append(parameter)
    return tuple(found)


def _unmarked(annotation: Any, scope: dict[str, Any]) -> tuple[Any, list[Any]]:
    """A type, and the marks that were around it."""
    marks: list[Any] = []
    while typing.get_args(annotation := resolve(annotation, scope)):
        if typing.get_origin(annotation) not in (typing.Annotated, Sequence):
            break
        marks += getattr(annotation, "__metadata__", ())
        annotation = typing.get_args(annotation)[0]
    return annotation, marks


def _selection(arguments: Sequence[Any], scope: dict[str, Any]) -> Selection:
    marked = [_unmarked(argument, scope) for argument in arguments]
    found = [(_filter(python), marks) for python, marks in marked if python is not Entity]
    named = [kind for kind, _ in found]
    if not named or len(set(named)) < len(marked):
        raise RuleError(
            "a query names one or more components, each once, and gives the Entity by itself",
            "write it as Query[Body, Mut[Health], Without[Dead]]",
        )
    excluded = tuple(kind for kind, marks in found if Mark.WITHOUT in marks)
    required = tuple(kind for kind in named if kind not in excluded)
    parts = tuple(kind for kind, marks in found if kind in required and Mark.WITH not in marks)
    mutable = tuple(kind for kind, marks in found if kind in parts and Access.MUT in marks)
    selection = Selection(parts, mutable, required, excluded)
    if selection.place and selection.place[1].kind not in _PLACES:
        kind, field = selection.place
        raise RuleError(
            f"a Place can't be a {field.kind.name}", "use int2, float2, int3 or float3"
        ).at(*place_of_field(kind.python, field.name))
    return selection


def _parameter(name: str, annotation: Any, scope: dict[str, Any]) -> Parameter:
    annotation, marks = _unmarked(annotation, scope)
    if (typing.get_origin(annotation) or annotation) is Query:
        if Access.MUT in marks:
            raise RuleError("Mut goes inside a query", f"write {name}: Query[Mut[...]]")
        selection = _selection(typing.get_args(annotation), scope)
        return Parameter(name, kinds.struct_kind(Entity), Source.QUERY, selection=selection)
    if Mark.WITH in marks or Mark.WITHOUT in marks:
        raise RuleError("With and Without are for queries", "write @system(with_=..., without=...)")
    if annotation is Entity:
        return Parameter(name, kinds.struct_kind(Entity), Source.ENTITY, Access.MUT in marks)
    origin, kind = typing.get_origin(annotation) or annotation, kinds.declared(annotation)
    if isinstance(origin, type) and issubclass(origin, GridType):
        raise RuleError(
            f"a function can't take a grid, as {name} is",
            "take the component or singleton that has it",
        )
    if kind is None or kind.role == Role.STRUCT:
        raise RuleError(
            f"the parameter {name} is a {getattr(origin, '__name__', quoted(origin))}, "
            "which selects nothing in the world",
            "take a component, singleton, scene, event or input, a Query, Time, Random or Entity",
        )
    source = Source.ALL_INPUTS if Mark.ALL_SEATS in marks else Source.OWNERS_INPUT
    if kind.role != Role.INPUT:
        source = Source.RECORD
        if Mark.ALL_SEATS in marks or Mark.PREVIOUS in marks:
            raise RuleError(f"{kind.name} is not an input", "declare it with @input_record")
    return Parameter(name, kind, source, Access.MUT in marks, Mark.PREVIOUS in marks)


def _check_access(parameter: Parameter, stage: Stage) -> None:
    kind, name = parameter.kind, parameter.name
    is_local = kind.role == Role.LOCAL
    if is_local and stage is not Stage.VIEW:
        raise RuleError(
            f"{kind.name} is local to one machine, so only views may use it",
            "declare it with @singleton, or bring it in through a seat's input",
        )
    if stage is Stage.VIEW and kind.role == Role.INPUT:
        raise RuleError("a view can't take an input", "copy what it needs into the world")
    if not (parameter.mutable or (parameter.selection and parameter.selection.mutable)) or is_local:
        return
    if stage is Stage.VIEW:
        raise RuleError(
            f"a view only reads the world, so {name} can't be Mut",
            "change @local state here, and the world through a seat's input",
        )
    if parameter.mutable and (
        kind.python in (Time, Entity) or kind.role in (Role.EVENT, Role.INPUT)
    ):
        raise RuleError(f"{kind.name} is read-only", f"take it as {name}: {kind.name}")


def _compiled(function: FunctionType, *made_for: Any) -> Compiled:
    known: Compiled | None = vars(function).get("__compiled__")
    if known and known.made_for == made_for and known.watch.holds():
        return known
    text, effects = program.rule_module(function, *made_for)
    digest = xxh3_128_hexdigest(text.encode())
    symbol = f"{program.ENTRY}.{digest}"
    loader.load()
    # The text says all that the code depends on, so what is cached under it is never stale.
    name = "".join(
        letter if letter.isascii() and letter.isalnum() else "_" for letter in function.__name__
    )
    jit.load(
        f"tickboard.world.{name}", digest, lambda: text.replace(f"@{program.ENTRY}(", f"@{symbol}(")
    )
    addresses = [ctypes.cast(c_function, ctypes.c_void_p) for c_function in effects.c_functions]
    table = (ctypes.c_void_p * len(addresses))(*addresses)
    compiled = Compiled(
        _ENTRY(jit.address_of(symbol)), effects, table, made_for, Watch(effects.constants)
    )
    vars(function)["__compiled__"] = compiled
    return compiled


def _checked(function: FunctionType, *made_for: Any) -> Compiled:
    """For a rule that will run as Python, and so need not compile."""
    try:
        effects = program.rule_module(function, *made_for, is_debugged=True)[1]  # type: ignore[misc]
    except RuleError as error:
        warnings.warn(f"without debug=True, this is refused: {error}", TickboardWarning, 2)
        effects = RuleEffects()
    return Compiled(_ENTRY(), effects, None, made_for, Watch(()))


def _warn_of_unused(rule: Rule) -> None:
    tree = definition_of(rule.function)
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    assigned = assigned_in([tree])
    for parameter in rule.parameters:
        name, kind = parameter.name, parameter.kind
        written = kind in rule.compiled.effects.written or name in assigned
        if name.startswith("_") or kind.role == Role.EVENT:
            continue
        if name not in used:
            advice = "filter with with_= instead" if kind.role in ON_ENTITIES else "leave it out"
            problem = f"{rule.name} never uses {name}; {advice}"
        elif parameter.mutable and not written:
            problem = f"{rule.name} never changes {name}; take it without Mut"
        else:
            continue
        warnings.warn(located(problem, *_place(rule.function)), TickboardWarning, stacklevel=6)
