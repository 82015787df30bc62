# SPDX-License-Identifier: GPL-2.0-only
"""The scanned code as functions and macros, and the transitive effects of each call."""

import bisect
import functools
import os
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import ctext
import data
import events
import objects
from facts import Assignment, Call, Definition, Fact, File, SourceLocation, Type, Use, Write
from objects import AccessPath

# A function that recurses down a list would otherwise produce unbounded access paths.
MAX_HOPS = 4
Operation = TypeVar("Operation", bound=Hashable)


@dataclass(eq=False)
class Function:
    location: SourceLocation
    name: str
    parameters: tuple[str, ...]
    lines: range
    is_macro: bool = False
    calls: list[Call] = field(default_factory=list)
    assignments: list[Assignment] = field(default_factory=list)
    uses: list[Use] = field(default_factory=list)

    def list_aliases(
        self, access_path: AccessPath, location: SourceLocation
    ) -> Iterator[tuple[SourceLocation, AccessPath]]:
        """The aliases of `access_path` at `location`, each with the location where its variable was last assigned."""
        while access_path:
            earlier = [
                item
                for item in self.assignments
                if item.variable == access_path[0] and item.location < location
            ]
            last = max(earlier, default=Assignment(self.location, "", ""))
            yield last.location, access_path
            source = objects.get_pointee(last.value)
            location, access_path = last.location, source and source + access_path[1:]


@dataclass(frozen=True)
class Effect(Generic[Operation]):
    """At `location`, `operation` is applied to `access_path`: directly, or inside a call to `helper`."""

    location: SourceLocation
    access_path: AccessPath
    operation: Operation
    helper: str = ""


Effects = dict[Function, set[Effect[Operation]]]


@functools.cache
def _list_includes(file: str) -> list[str]:
    """The headers that a file includes from beside it, or from include/trace/."""
    text = ctext.resolve_path(file).read_text(encoding="latin-1")
    here = os.path.dirname(file)
    local = re.findall(r'^#\s*include\s*"(.*)"', text, re.M)
    results = [os.path.normpath(os.path.join(here, name)) for name in local]
    for name in re.findall(r"^#\s*include\s*<(trace/events/.*)>", text, re.M):
        roots = (
            os.path.join(here, "../" * up)
            for up in range(len(ctext.resolve_path(file).absolute().parents))
        )
        results += [os.path.normpath(os.path.join(root, "include", name)) for root in roots]
    return [header for header in results if ctext.resolve_path(header).is_file()]


@functools.cache
def _list_with_headers(file: str) -> list[str]:
    results = [file]
    for item in results:
        results += [header for header in _list_includes(item) if header not in results]
    return results


@functools.cache
def _is_trace_header(file: str) -> bool:
    return bool(
        re.search(
            r"^#define\s+TRACE_SYSTEM\s|^(TRACE_EVENT|DECLARE_EVENT_CLASS)\b",
            ctext.read_code(file),
            re.M,
        )
    )


@functools.cache
def get_visible_events(file: str) -> dict[str, events.Event]:
    headers = filter(_is_trace_header, _list_with_headers(file))
    return {name: event for header in headers for name, event in events.parse_header(header).items()}


def get_event_name(call: Call) -> str:
    name = re.fullmatch(r"trace_(?:call__)?(\w+)", call.name)
    return name[1] if name else ""


def get_event(call: Call) -> events.Event | None:
    return get_visible_events(call.location.file).get(get_event_name(call))


def _parse_macros(file: str) -> Iterator[Function]:
    """Macro bodies are often not C that spatch can parse, so they are read as text."""
    for name, parameters, body, lines in ctext.find_macros(ctext.read_code(file)):
        location = SourceLocation(file, lines.start, 0)
        macro = Function(location, name, tuple(parameters), lines, is_macro=True)
        macro.calls = [
            Call(location, callee, tuple(arguments)) for callee, arguments in ctext.find_calls(body)
        ]
        macro.assignments = [
            Assignment(location._replace(column=-1), variable, value)
            for variable, value in re.findall(r"(?<![>.\w])(\w+)\s*=\s*([^;=]+);", body)
        ]
        write = rf"(WRITE_ONCE\(|(?<![\w)&])&|\+\+|--)?({objects.CHAIN})([-+|&^]?=(?!=)|\+\+|--)?"
        for before, chain, after in re.findall(
            write, objects.normalize_expression(re.sub(r"\b(do|else)\b", ";", body))
        ):
            if re.split(r"->|\.", chain)[-1] in data.FIELDS and objects.get_owner(chain):
                macro.uses.append(Use(location, chain, "", bool(before or after)))
        yield macro


def get_states(use: Use) -> list[data.State]:
    """The states that `use` refers to. If its type is unknown, the visible declarations decide."""
    *owner, name = re.split(r"->|\.", objects.normalize_expression(use.expression))
    member = owner[-1] if len(owner) > 1 and owner[-1] != "local" else ""
    return [
        state
        for state in data.STATES
        if owner and state.field == name
        if state.struct == use.struct
        or (not use.struct and _is_declared(use.location.file, state.struct, member))
    ]


@functools.cache
def _is_declared(file: str, struct: str, name: str) -> bool:
    """Whether something of that name, or of any if it is "", is declared as such a struct."""
    declaration = rf"\bstruct\s+{struct}\b" + (rf"[\s*]*{re.escape(name)}\b" if name else "")
    return any(re.search(declaration, ctext.read_code(item)) for item in _list_with_headers(file))


class Program:
    def __init__(self, facts: list[Fact]) -> None:
        structs = {fact.location: fact.struct for fact in facts if isinstance(fact, Type)}
        written = {fact.location for fact in facts if isinstance(fact, Write)}
        self.files = sorted(fact.name for fact in facts if isinstance(fact, File))
        self.functions = [
            Function(
                fact.location, fact.name, fact.parameters, range(fact.location.line, fact.last_line + 1)
            )
            for fact in sorted(fact for fact in facts if isinstance(fact, Definition))
        ]
        self._starts = [function.location for function in self.functions]
        for fact in facts:
            if isinstance(fact, Call | Assignment | Use) and (
                function := self.find_function(fact.location)
            ):
                if isinstance(fact, Call):
                    function.calls.append(fact)
                elif isinstance(fact, Assignment):
                    function.assignments.append(fact)
                else:
                    use = Use(
                        fact.location,
                        fact.expression,
                        structs.get(fact.location, ""),
                        fact.location in written,
                    )
                    function.uses.append(use)
        for file in sorted({header for file in self.files for header in _list_with_headers(file)}):
            self.functions += _parse_macros(file)

        self._named = defaultdict(list)
        for function in self.functions:
            self._named[function.name].append(function)
        self._callers = defaultdict(list)
        for function in self.functions:
            for call in function.calls:
                for callee in self.find_callees(call):
                    self._callers[callee].append((function, call))

    def find_function(self, location: SourceLocation) -> Function | None:
        index = bisect.bisect(self._starts, location) - 1
        if index < 0 or self._starts[index].file != location.file:
            return None
        return self.functions[index] if location.line in self.functions[index].lines else None

    def find_callees(self, call: Call) -> list[Function]:
        named = self._named.get(call.name, [])
        return [
            item for item in named if item.location.file in _list_with_headers(call.location.file)
        ] or named

    def find_unanalyzable_code(self) -> Iterator[tuple[SourceLocation, str, str]]:
        """Unparsed functions and undefined events, which are reported as errors."""
        for file in self.files:
            for line, name in (
                [] if _is_trace_header(file) else ctext.find_function_bodies(ctext.read_code(file))
            ):
                if not self.find_function(SourceLocation(file, line, 1 << 30)):
                    yield SourceLocation(file, line, 0), name, "spatch cannot parse this function"
        for function in self.functions:
            for call in [] if function.is_macro else function.calls:
                if re.fullmatch(r"trace_(?!seq_|printk$|.*_enabled$).*", call.name):
                    if not get_event(call) and not self.find_callees(call):
                        yield call.location, function.name, f"no included header defines {call.name}()"

    def propagate_effects(
        self,
        direct: Callable[[Function], Iterable[Effect[Operation]]],
        should_propagate: Callable[[Function, Effect[Operation]], bool] = lambda *_: True,
    ) -> Effects[Operation]:
        """Each function's direct effects, and those of its calls on the objects it passes them."""
        results = {function: set(direct(function)) for function in self.functions}
        pending = [(function, effect) for function in results for effect in results[function]]
        while pending:
            function, effect = pending.pop()
            if not should_propagate(function, effect):
                continue
            for _, (variable, *hops) in function.list_aliases(effect.access_path, effect.location):
                if variable not in function.parameters or len(hops) > MAX_HOPS:
                    continue
                index = function.parameters.index(variable)
                for caller, call in self._callers[function]:
                    passed = (
                        objects.get_pointee(call.arguments[index])
                        if index < len(call.arguments)
                        else ()
                    )
                    outer = Effect(call.location, (*passed, *hops), effect.operation, call.name)
                    if passed and outer not in results[caller]:
                        results[caller].add(outer)
                        pending.append((caller, outer))
        return results


def find_writes(function: Function) -> Iterator[Effect[data.State]]:
    for use in function.uses:
        for state in get_states(use) if use.written else []:
            yield Effect(use.location, objects.get_owner(use.expression) or ("_",), state)
