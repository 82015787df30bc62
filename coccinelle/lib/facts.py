# SPDX-License-Identifier: GPL-2.0-only
"""The matches of spatch, as records that its parallel jobs return pickled."""

import os
import pickle
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import ctext


class SpatchPosition(Protocol):
    file: str
    line: str
    column: str
    current_element_line_end: str


Position = Sequence[SpatchPosition]


class SourceLocation(NamedTuple):
    file: str
    line: int
    column: int


class File(NamedTuple):
    name: str


class Definition(NamedTuple):
    location: SourceLocation
    last_line: int
    name: str
    parameters: tuple[str, ...]


class Call(NamedTuple):
    location: SourceLocation
    name: str
    arguments: tuple[str, ...]


class Assignment(NamedTuple):
    location: SourceLocation
    variable: str
    value: str


class Use(NamedTuple):
    """An expression that ends in the name of a state field. The struct is "" if not known."""

    location: SourceLocation
    expression: str
    struct: str = ""
    written: bool = False


class Type(NamedTuple):
    """The use at this location is of a field of this struct."""

    location: SourceLocation
    struct: str


class Write(NamedTuple):
    """The use at this location writes the field."""

    location: SourceLocation


class Flow(NamedTuple):
    """Control can flow from start to end, in the way that kind names."""

    kind: str
    start: SourceLocation
    end: SourceLocation


Fact = File | Definition | Call | Assignment | Use | Type | Write | Flow
collected: list[bytes] = []


def _add_facts(results: Iterable[Fact]) -> None:
    collected.extend(map(pickle.dumps, results))


def unpickle_facts(jobs: Iterable[list[bytes]]) -> list[Fact]:
    results = [pickle.loads(fact) for job in jobs for fact in job]
    collected.clear()
    return results


def get_location(position: Position) -> SourceLocation:
    return SourceLocation(os.path.normpath(position[0].file), int(position[0].line), int(position[0].column))


def add_files(names: Iterable[str]) -> None:
    _add_facts(File(os.path.normpath(name)) for name in names)


def add_definition(position: Position, name: str, parameters: Iterable[str]) -> None:
    names = tuple(map(ctext.get_declared_name, parameters))
    _add_facts([Definition(get_location(position), int(position[0].current_element_line_end), name, names)])


def add_call(position: Position, name: str, arguments: Iterable[str]) -> None:
    texts = tuple(arguments)
    _add_facts(Call(get_location([item]), name, texts) for item in position)


def add_assignment(position: Position, variable: str, value: str) -> None:
    _add_facts(Assignment(get_location([item]), variable, value) for item in position)


def add_use(position: Position, owner: str) -> None:
    for item in position:
        location = get_location([item])
        field = re.split(r"\W", ctext.read_lines(location.file)[location.line - 1][location.column:])[0]
        _add_facts([Use(location, owner + field)])


def add_type(position: Position, c_type: str) -> None:
    _add_facts(Type(get_location([item]), ctext.get_struct_tag(c_type)) for item in position)


def add_write(position: Position) -> None:
    _add_facts(Write(get_location([item])) for item in position)


def add_flow(kind: str, start: Position, end: Position) -> None:
    _add_facts(Flow(kind, get_location(start), get_location([item])) for item in end)
