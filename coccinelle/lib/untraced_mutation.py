# SPDX-License-Identifier: GPL-2.0-only
"""The untraced_mutation rule: state writes that their transition event does not precede."""

from collections import defaultdict
from collections.abc import Iterator

import data
import facts
import passes
from facts import SourceLocation, Position, Flow
from program import Effect, Program, get_visible_events, find_writes


class Rule(passes.Rule):
    def select_locations(self, program: Program) -> None:
        self.program = program
        self.writes: dict[SourceLocation, Effect[data.State]] = {}
        defined = {event for file in program.files for event in get_visible_events(file)}
        # A write in a macro belongs to the function that expands it.
        for function, results in program.propagate_effects(
            find_writes, lambda function, _: function.is_macro
        ).items():
            for write in results:
                if write.operation.event in defined and not function.is_macro:
                    self.starts[write.location] = function
                    self.writes[write.location] = write

    def fires_event(self, write: Position, callee: str) -> bool:
        """Whether a call of that name, in the function of the write, fires the write's event."""
        location = facts.get_location(write)
        trace = "trace_" + self.writes[location].operation.event
        calls = self.starts[location].calls
        if callee == trace + "_enabled":
            return any(call.name == trace and call.location < location for call in calls)
        wrappers = [
            item for call in calls if call.name == callee for item in self.program.find_callees(call)
        ]
        return callee == trace or any(
            any(call.name == trace for call in wrapper.calls) and not any(find_writes(wrapper))
            for wrapper in wrappers
        )

    def report_findings(self, flows: set[Flow]) -> Iterator[passes.Finding]:
        silent = {flow.start for flow in flows if flow.kind == "silent"}
        setters = defaultdict(set)
        for location in self.writes.keys() - silent:
            setters[self.writes[location].operation].add(self.starts[location].name)
        for location, write in self.writes.items():
            state, name = write.operation, self.starts[location].name
            others = ", ".join(f"{other}()" for other in sorted(setters[state] - {name}))
            text = f"{state} is written{passes.format_helper(write.helper)}"
            if location in silent:
                advice = f"; use {others}" if others else ""
                yield passes.Finding(
                    location,
                    name,
                    str(state),
                    write.helper,
                    f"{text} with no {state.event} event first{advice}",
                )
            elif others:
                yield passes.Finding(
                    location,
                    name,
                    str(state),
                    write.helper,
                    f"{text} here and in {others}; keep one setter",
                )
