#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""What each trace event reads. As a program: list the events that the given headers define."""

import functools
import re
import subprocess
import sys
from typing import NamedTuple

import ctext
import objects


class Event(NamedTuple):
    parameters: list[str]
    body: str

    def list_fields(self, index: int) -> list[str]:
        """What the event reads through parameter `index`, such as `->id.state`."""
        name = ctext.get_declared_name(self.parameters[index])
        return re.findall(rf"(?<![>.\w]){name}\)?(->\w+(?:(?:->|\.)\w+)*)", self.body)

    def is_dereferenced(self, index: int) -> bool:
        """Whether the event does more with parameter `index` than record its value."""
        parameter = self.parameters[index]
        name = ctext.get_declared_name(parameter)
        rest = re.sub(rf"__entry->\w+\s*=\s*(\([^()]*\))?\s*{name}\s*;", "", self.body)
        return "*" in parameter and bool(re.search(rf"(?<![>.\w]){name}\b", rest))


def _parse_event(parts: list[str]) -> Event:
    text = ",".join(parts)
    prototype = dict(ctext.find_calls(text, "TP_PROTO")).get("TP_PROTO", [])
    # The first argument of __field() and its like names the field, and reads nothing.
    sizes = [",".join(args[1:]) for _, args in ctext.find_calls(text, r"__string\w*")]
    sizes += [args[-1] for _, args in ctext.find_calls(text, "__dynamic_array")]
    code = [",".join(args) for _, args in ctext.find_calls(text, "TP_fast_assign|TP_CONDITION")]
    body = ";".join(sizes + code)
    # Substitute the event's local pointers, in reverse order of assignment.
    for name, value in reversed(re.findall(r"(?<![>.\w])(\w+)\s*=\s*([^;=]+);", body)):
        if pointer := objects.get_pointee(value):
            body = re.sub(rf"(?<![>.\w]){name}->", "->".join(pointer) + "->local.", body)
    return Event(prototype, body)


@functools.cache
def parse_header(header: str) -> dict[str, Event]:
    # Headers wrap DEFINE_EVENT in macros of their own, which cpp expands.
    text = re.sub(
        r"^[ \t]*#[ \t]*(include|if|el|endif|error)(\\\n|.)*", "", ctext.read_code(header), flags=re.M
    )
    text = subprocess.run(
        ["cpp", "-P", "-w", "-undef"], input=text, stdout=subprocess.PIPE, text=True, check=True
    ).stdout
    classes = {args[0]: _parse_event(args[1:]) for _, args in ctext.find_calls(text, "DECLARE_EVENT_CLASS")}
    events = {
        args[0]: _parse_event(args[1:]) for _, args in ctext.find_calls(text, "TRACE_EVENT(?:_CONDITION|_FN)?")
    }
    for _, args in ctext.find_calls(text, "DEFINE_EVENT(?:_CONDITION|_FN|_PRINT)?"):
        if template := classes.get(args[0], events.get(args[0])):
            events[args[1]] = template
    return events


if __name__ == "__main__":
    for path in sys.argv[1:]:
        print(*parse_header(path), sep="\n")
