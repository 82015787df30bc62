# SPDX-License-Identifier: GPL-2.0-only
"""The trace_before_mutation rule: state changes, and events that log the state afterwards."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import ctext
import data
import facts
import objects
import passes
from facts import Call, Position, Flow, Use
from program import Effect, Function, Program, get_event_name, get_event, get_states, find_writes


class Log(NamedTuple):
    state: data.State
    event: str


def _find_logs_in_event(call: Call) -> Iterator[Effect[Log]]:
    event = get_event(call)
    for index, (argument, parameter) in enumerate(
        zip(call.arguments, event.parameters if event else [])
    ):
        passed = objects.get_pointee(argument)
        for members in event.list_fields(index) if event and passed else []:
            struct = "" if re.search(r"\w(->|\.)", members) else ctext.get_struct_tag(parameter)
            for state in get_states(Use(call.location, "_" + members, struct)):
                yield Effect(
                    call.location, passed + objects.list_hops(members)[:-1], Log(state, get_event_name(call))
                )


def _find_logs_in_arguments(function: Function, call: Call) -> Iterator[Effect[Log]]:
    """A state that is passed to the event, or that was copied to a variable which is."""
    passed = {
        chain
        for argument in call.arguments
        for chain in re.findall(objects.CHAIN, objects.normalize_expression(argument))
    }
    copies = [
        item for item in function.assignments if item.variable in passed and item.location < call.location
    ]
    for use in function.uses:
        text = objects.normalize_expression(use.expression)
        if text in passed:
            location = call.location
        elif any(
            objects.normalize_expression(item.value) in (text, f"READ_ONCE({text})")
            and item.location.line == use.location.line
            for item in copies
        ):
            location = use.location
        else:
            continue
        for state in get_states(use):
            yield Effect(location, objects.get_owner(text), Log(state, get_event_name(call)))


def find_logs(function: Function) -> Iterator[Effect[Log]]:
    for call in filter(get_event, function.calls):
        yield from _find_logs_in_event(call)
        yield from _find_logs_in_arguments(function, call)


class Rule(passes.SequenceRule[data.State, Log]):
    def select_locations(self, program: Program) -> None:
        changes = program.propagate_effects(find_writes)
        # A helper that changes a state is the next step, and logs the state that it starts from.
        logged = program.propagate_effects(find_logs, lambda function, _: not changes[function])
        self.pair_effects(changes, logged, lambda state, log: state == log.state)

    def is_retest(self, change: Position, use: Position) -> bool:
        location = facts.get_location(use)
        if location >= facts.get_location(change):
            return False
        line = ctext.read_lines(location.file)[location.line - 1]
        return bool(re.match(rf"\s*switch\b.*\b{self.get_first_effect(change).operation.field}\b", line))

    def report_findings(self, flows: set[Flow]) -> Iterator[passes.Finding]:
        for flow in flows:
            for change, log in self.pairs[flow.start][flow.end] if flow.kind == "late" else []:
                yield passes.Finding(
                    log.location,
                    self.starts[flow.start].name,
                    log.operation.event,
                    change.helper,
                    f"{log.operation.event} logs {change.operation}{passes.format_helper(log.helper)}"
                    f" after it was changed{passes.format_helper(change.helper)}"
                    f" on line {change.location.line}",
                )
