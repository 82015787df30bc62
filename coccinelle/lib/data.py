# SPDX-License-Identifier: GPL-2.0-only
"""The tables beside the rules: states, handoffs and exceptions."""

import fnmatch
import re
import sys
from pathlib import Path
from typing import NamedTuple


class State(NamedTuple):
    struct: str
    field: str
    event: str

    def __str__(self) -> str:
        return f"{self.struct}.{self.field}"


class Handoff(NamedTuple):
    argument: int
    action: str
    can_fail: bool


def _read_table(table: str, row_pattern: str) -> list[tuple[str, ...]]:
    path = Path(__file__).parent.parent / table
    rows = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
        if not line.strip() or line.startswith("#"):
            continue
        row = re.fullmatch(row_pattern, line.strip())
        if not row:
            sys.exit(f"{path}:{number}: this line does not match the format in the file's header")
        rows.append(row.groups())
    return rows


STATES = [State(*row) for row in _read_table("states", r"(\w+)\.(\w+)\s+(\w+|-)")]
FIELDS = {state.field for state in STATES}
HANDOFFS = {
    name: Handoff(int(argument) - 1, action, bool(can_fail))
    for name, argument, action, can_fail in _read_table(
        "handoffs", r"(\w+)\s+([1-9])\s+(\w+)(\s+unless-nonzero)?"
    )
}
EXCEPTIONS = _read_table("exceptions", r"(\w+)\s+(\S+)\s+(\S+)\s+(\S+)\s+\S.*")


def is_excepted(rule: str, function: str, subject: str, helper: str) -> bool:
    finding = (rule, function, subject, helper or "-")
    return any(all(map(fnmatch.fnmatchcase, finding, row)) for row in EXCEPTIONS)
