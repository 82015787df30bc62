# SPDX-License-Identifier: GPL-2.0-only
"""The trace_after_handoff rule: objects that are released, and events that read them."""

import re
from collections.abc import Iterator

import ctext
import data
import objects
import passes
from facts import Position, Flow
from program import Effect, Function, Program, get_event_name, get_event

NO_IDENTIFIER = "no_such_identifier"


def find_handoffs(function: Function) -> Iterator[Effect[data.Handoff]]:
    for call in function.calls:
        handoff = data.HANDOFFS.get(call.name)
        if handoff and handoff.argument < len(call.arguments):
            argument = objects.normalize_expression(call.arguments[handoff.argument])
            on_stack = argument.startswith("&") and "->" not in argument
            if not on_stack and (access_path := objects.get_pointee(argument)):
                yield Effect(call.location, access_path, handoff, call.name)


def _releases_callers_reference(function: Function, handoff: Effect[data.Handoff]) -> bool:
    """False if `function` took the reference itself, or then overwrites the stale pointer."""
    rest = "\n".join(ctext.read_lines(function.location.file)[handoff.location.line:function.lines.stop - 1])
    if any(re.search(rf"(->|\.){member}\s*=[^=]", rest) for member in handoff.access_path[1:]):
        return False
    return function.name not in data.HANDOFFS and not any(
        re.match(r"refcount_inc|kref_get|get_device|\w+_get$", call.name)
        and call.arguments
        and objects.get_pointee(call.arguments[0]) == handoff.access_path
        for call in function.calls
    )


def find_reads(function: Function) -> Iterator[Effect[str]]:
    for call in function.calls:
        event = get_event(call)
        for index, argument in enumerate(call.arguments[: len(event.parameters)] if event else []):
            access_paths = objects.list_dereferenced(argument)
            passed = objects.get_pointee(argument)
            if event and passed and event.is_dereferenced(index):
                access_paths.add(passed)
                for members in event.list_fields(index):
                    access_paths |= {passed + path[1:] for path in objects.list_dereferenced("_" + members)}
            yield from (Effect(call.location, access_path, get_event_name(call)) for access_path in access_paths)


class Rule(passes.SequenceRule[data.Handoff, str]):
    def select_locations(self, program: Program) -> None:
        released = program.propagate_effects(find_handoffs, _releases_callers_reference)

        # A helper that hands the object off itself was called to release another reference.
        def is_borrowed(function: Function, read: Effect[str]) -> bool:
            names = set(function.list_aliases(read.access_path, read.location))
            return not any(
                names & set(function.list_aliases(item.access_path, item.location)) for item in released[function]
            )

        self.pair_effects(released, program.propagate_effects(find_reads, is_borrowed), lambda *_: True)

    def get_member(self, position: Position) -> str:
        return (NO_IDENTIFIER, *self.get_first_effect(position).access_path[1:])[-1]

    def get_result_variable(self, position: Position) -> str:
        return self._find_result_variable(self.get_first_effect(position))

    def _find_result_variable(self, handoff: Effect[data.Handoff]) -> str:
        """The variable that takes the call's result."""
        location = handoff.location
        call = handoff.helper + "("
        for item in self.starts[location].assignments:
            is_adjacent = location.line - item.location.line in (0, 1)
            if is_adjacent and objects.normalize_expression(item.value).startswith(call):
                return item.variable
        return NO_IDENTIFIER

    def report_findings(self, flows: set[Flow]) -> Iterator[passes.Finding]:
        tested = {flow.start for flow in flows if flow.kind == "tested"}
        for _, start, end in (flow for flow in flows if flow.kind == "read"):
            only_on_failure = start in tested and Flow("read on success", start, end) not in flows
            for handoff, read in self.pairs[start][end]:
                replaced = handoff.access_path == (self._find_result_variable(handoff),)
                if not (replaced or only_on_failure and handoff.operation.can_fail):
                    yield passes.Finding(
                        end,
                        self.starts[start].name,
                        read.operation,
                        handoff.helper,
                        f"{read.operation} reads {'->'.join(read.access_path)}"
                        f"{passes.format_helper(read.helper)} after it was"
                        f" {handoff.operation.action} by {handoff.helper}() on line {start.line}",
                    )
