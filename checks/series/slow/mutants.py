#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""mutants.py FILE...: write beside each file its mutants, each with one fault to be found.

One kind bypasses a setter; the other moves a call that logs a state to just after a change of it.
A mutant keeps only the faulty function's body. Prints a pattern for the finding that each needs.
The search is textual, so that it does not share the rules' view of the code.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

sys.path.append(str(Path(__file__).parents[3] / "coccinelle/lib"))
import ctext  # noqa: E402
import data  # noqa: E402
import program  # noqa: E402

FUNCTION = re.compile(r"\b(\w+)\(([^;{}]*?)\)\s*(?:__\w+\([^\n]*\)\s*)?^\{.*?^\}", re.M | re.S)
STATEMENT = re.compile(
    r"^\t+(?:\w+ = )?(\w+)\(([^;{}]*)\);|^\t+(\w+)[->.\w]*(?:->|\.)(\w+) = [^;]*;", re.M
)
Edit = tuple[re.Match[str], str]


def list_variables(text: str) -> set[str]:
    """The CM calls one object both cm_id and cm_id_priv."""
    return set(re.findall(r"(?<![>.\w])[a-z_]\w*", text.replace("cm_id_priv", "cm_id")))


def get_written_field(statement: re.Match[str]) -> str:
    """The field that the statement itself writes, if any."""
    if statement[1] == "WRITE_ONCE":
        return re.split(r"->|\.", statement[2].split(",")[0])[-1]
    return statement[4] or ""


class Source:
    def __init__(self, path: str) -> None:
        self.path = path
        self.text = ctext.read_code(path)
        self.functions = list(FUNCTION.finditer(self.text))

    def list_statements(self, function: re.Match[str]) -> list[re.Match[str]]:
        return list(STATEMENT.finditer(self.text, function.start(), function.end()))

    def get_logging_event(self, statement: re.Match[str], state: data.State) -> str:
        """The event by which the statement logs the state, itself or through a trace wrapper."""
        name = statement[1] or ""
        event = program.get_visible_events(self.path).get(name.removeprefix("trace_"))
        read = rf"(id|wr|sc|recv)(->|\.){state.field}\b"
        if event:
            return name[6:] if re.search(read, statement[2] + event.body) else ""
        wrappers = [item for item in self.functions if item[1] == name and "trace" in name]
        inner = [
            self.get_logging_event(item, state) for wrapper in wrappers for item in self.list_statements(wrapper)
        ]
        return max(inner, default="")

    def write_mutant(self, number: int, function: re.Match[str], edits: list[Edit]) -> str:
        """Write a mutant, and return where its first edit is."""
        text = raw = Path(self.path).read_text(encoding="latin-1")
        for statement, replacement in sorted(edits, key=lambda edit: -edit[0].start()):
            padding = "\n" * statement[0].count("\n")
            text = (
                text[: statement.start()]
                + " ".join(replacement.split())
                + padding
                + text[statement.end():]
            )
        lines = text.split("\n")
        original = raw.split("\n")
        for other in self.functions:
            first = self.text.count("\n", 0, self.text.index("\n{", other.start())) + 1
            last = self.text.count("\n", 0, other.end())
            original[first:last + 1] = (
                lines[first:last + 1] if other is function else [";"] + [""] * (last - first)
            )
        name = f"{self.path[:-2]}-mutant{number}.c"
        Path(name).write_text("\n".join(original), encoding="latin-1")
        line = self.text.count("\n", 0, edits[0][0].start()) + 1
        return f"^{name}:{line}: {function[1]}: "


def find_setters(sources: list[Source], state: data.State) -> dict[str, tuple[list[str], str]]:
    """Each setter's parameters, and its write."""
    return {
        function[1]: (list(map(ctext.get_declared_name, function[2].split(","))), statement[0])
        for source in sources
        for function in source.functions
        for statement in source.list_statements(function)
        if get_written_field(statement) == state.field and f"trace_{state.event}(" in function[0]
    }


def find_mutators(sources: list[Source], results: set[str]) -> set[str]:
    """With the functions and macros that hand their first parameter on to those found."""
    bodies = [
        (item[1], item[2], item[0].split("\n{")[1])
        for source in sources
        for item in source.functions
    ]
    bodies += [
        (name, names[0], body)
        for source in sources
        for name, names, body, _ in ctext.find_macros(source.text)
    ]
    more = {
        name
        for name, parameters, body in bodies
        for callee, arguments in ctext.find_calls(body)
        if callee in results and list_variables(arguments[0]) & list_variables(parameters.split(",")[0])
    }
    return results if more <= results else find_mutators(sources, results | more)


def generate_mutations(
    sources: list[Source], state: data.State
) -> Iterator[tuple[Source, re.Match[str], list[Edit], str]]:
    forms = find_setters(sources, state)
    helpers = find_mutators(sources, set(forms))
    for source in sources:
        for function in source.functions:
            statements = source.list_statements(function)
            for statement in statements:
                if statement[1] in forms:
                    names, write = forms[statement[1]]
                    values = dict(zip(names, ctext.split_arguments(statement[2] + ")", 0)))
                    bypass = re.sub(
                        r"(?<![>.\w])\w+", lambda word: values.get(word[0], word[0]), write
                    )
                    yield source, function, [(statement, bypass)], f"{state} is written with no"
                elif event := source.get_logging_event(statement, state):
                    changes = [
                        item
                        for item in statements
                        if item[1] in helpers
                        or (
                            get_written_field(item) == state.field
                            and (function[1] in forms or state.event == "-")
                        )
                        if list_variables(item[3] or item[2].split(",")[0]) & list_variables(statement[2])
                    ]
                    later = [item for item in changes if item.start() > statement.start()]
                    for change in later[:1] or changes[-1:]:
                        edits = [(change, f"{{ {change[0]} {statement[0]} }}"), (statement, ";")]
                        yield source, function, edits, f"{event} logs "


def main() -> None:
    sources = [Source(path) for path in sys.argv[1:]]
    states = [
        state for state in data.STATES if any(state.struct in source.text for source in sources)
    ]
    results = (mutation for state in states for mutation in generate_mutations(sources, state))
    for number, (source, function, edits, words) in enumerate(results):
        print(source.write_mutant(number, function, edits) + words)


main()
