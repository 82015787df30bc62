# SPDX-License-Identifier: GPL-2.0-only
"""The two passes of spatch, and the rules' base classes."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Generic, NamedTuple, TypeVar

import data
import facts
from coccilib.iteration import Iteration  # type: ignore[import]
from facts import SourceLocation, Position, Flow
from program import Effect, Effects, Function, Program


class Finding(NamedTuple):
    location: SourceLocation
    function: str
    subject: str
    helper: str
    message: str


class Rule:
    """Selects the locations for spatch's control-flow queries, and turns the results into findings."""

    def __init__(self) -> None:
        self.starts: dict[SourceLocation, Function] = {}

    def select_locations(self, program: Program) -> None:
        raise NotImplementedError

    def report_findings(self, flows: set[Flow]) -> Iterator[Finding]:
        raise NotImplementedError

    def is_start(self, position: Position) -> bool:
        return facts.get_location(position) in self.starts


First = TypeVar("First", bound=Hashable)
Second = TypeVar("Second", bound=Hashable)


class SequenceRule(Rule, Generic[First, Second]):
    """A rule against one effect following another on the same object."""

    def __init__(self) -> None:
        super().__init__()
        self.pairs: dict[
            SourceLocation, dict[SourceLocation, list[tuple[Effect[First], Effect[Second]]]]
        ] = defaultdict(dict)

    def pair_effects(
        self,
        firsts: Effects[First],
        seconds: Effects[Second],
        conflicts: Callable[[First, Second], bool],
    ) -> None:
        for function in firsts:
            for first in [] if function.is_macro else sorted(firsts[function], key=repr):
                names = set(function.list_aliases(first.access_path, first.location))
                for second in sorted(seconds[function], key=repr):
                    if first.location == second.location or not conflicts(first.operation, second.operation):
                        continue
                    if first.access_path == second.access_path or names & set(
                        function.list_aliases(second.access_path, second.location)
                    ):
                        self.starts[first.location] = function
                        self.pairs[first.location].setdefault(second.location, []).append((first, second))

    def get_first_effect(self, position: Position) -> Effect[First]:
        return next(iter(self.pairs[facts.get_location(position)].values()))[0][0]

    def get_variable(self, position: Position) -> str:
        return self.get_first_effect(position).access_path[0]

    def is_end(self, start: Position, end: Position) -> bool:
        return facts.get_location(end) in self.pairs[facts.get_location(start)]


_rules: dict[str, Rule] = {}
_programs: list[Program] = []


def enable_rule(rule: type[Rule]) -> Rule:
    """Return the singleton instance of `rule`, which persists across both passes."""
    return _rules.setdefault(rule.__module__, rule())


def format_helper(helper: str) -> str:
    return f" through {helper}()" if helper else ""


def _print_finding(location: SourceLocation, function: str, message: str) -> None:
    print(f"{location.file}:{location.line}: {function}: {message}", flush=True)


def _finish_first_pass(results: list[facts.Fact]) -> None:
    program = Program(results)
    _programs.append(program)
    for location, function, message in sorted(program.find_unanalyzable_code()):
        _print_finding(location, function, f"error: {message}")
    for rule in _rules.values():
        rule.select_locations(program)
    files = sorted({location.file for rule in _rules.values() for location in rule.starts})
    if files:
        second = Iteration()
        second.set_files(files)
        second.add_virtual_rule("paths")
        second.register()


def _finish_second_pass(results: list[facts.Fact]) -> None:
    flows = {fact for fact in results if isinstance(fact, Flow)}
    for name, rule in _rules.items():
        reported = set()
        for finding in sorted(rule.report_findings(flows)):
            if finding.location not in reported and not data.is_excepted(name, *finding[1:4]):
                reported.add(finding.location)
                _print_finding(finding.location, finding.function, finding.message)


def finish_pass(jobs: Iterable[list[bytes]]) -> None:
    (_finish_second_pass if _programs else _finish_first_pass)(facts.unpickle_facts(jobs))
