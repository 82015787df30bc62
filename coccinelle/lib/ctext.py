# SPDX-License-Identifier: GPL-2.0-only
"""Reading the C that spatch does not parse: macro bodies and trace headers."""

import functools
import os
import re
from collections.abc import Iterator
from pathlib import Path

_COMMENT_OR_LITERAL = re.compile(r'/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])\'', re.S)
_MACRO = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)\(([^)]*)\)((?:\\\n|[^\n])*)", re.M)
_DIRECTIVE = re.compile(r"^[ \t]*#(?:\\\n|[^\n])*", re.M)
_DISABLED = re.compile(r"^#if 0\b.*?^#e(?:lse|ndif)", re.M | re.S)


def _blank_match(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0])


def resolve_path(path: str) -> Path:
    """Resolve `path` against $SOURCE_TREE, since spatch runs on copies of part of that tree."""
    return Path(os.environ.get("SOURCE_TREE", ""), path)


@functools.cache
def read_code(path: str) -> str:
    """Return the text of `path` with comments and literals blanked, preserving offsets."""
    text = resolve_path(path).read_text(encoding="latin-1")
    return _COMMENT_OR_LITERAL.sub(_blank_match, text)


@functools.cache
def read_lines(path: str) -> list[str]:
    return read_code(path).split("\n")


def split_arguments(text: str, start: int) -> list[str]:
    """The arguments of the call whose opening parenthesis is just before text[start]."""
    results = []
    depth = 0
    for mark in re.compile(r"[][(){},]").finditer(text, start):
        if depth == 0 and mark[0] in ",)":
            results.append(text[start:mark.start()].strip())
            start = mark.end()
            if mark[0] == ")":
                break
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
    return results


def find_calls(text: str, name: str = r"\w+") -> Iterator[tuple[str, list[str]]]:
    for call in re.finditer(rf"\b({name})\s*\(", text):
        yield call[1], split_arguments(text, call.end())


def find_macros(text: str) -> Iterator[tuple[str, list[str], str, range]]:
    """Each function-like macro's name, parameters, body and lines."""
    for macro in _MACRO.finditer(text):
        first = text.count("\n", 0, macro.start()) + 1
        parameters = [name.strip(" \t\n\\.") for name in macro[2].split(",")]
        span = range(first, first + macro[0].count("\n") + 1)
        yield macro[1], parameters, macro[3].replace("\\\n", " "), span


def find_function_bodies(text: str) -> Iterator[tuple[int, str]]:
    """The line of each function's opening brace, and its name, found without parsing."""
    text = _DISABLED.sub(_blank_match, text)
    text = _DIRECTIVE.sub(_blank_match, text)
    depth = start = 0
    for brace in re.finditer(r"^\}|[{}]", text, re.M):
        if brace[0] == "{":
            head = text[start:brace.start()].rsplit(";", 1)[-1] if depth == 0 else ""
            name = re.search(r"(\w+)\s*\(", head)
            if name and head.rstrip().endswith(")") and "=" not in head:
                yield text.count("\n", 0, brace.start()) + 1, name[1]
            depth += 1
        else:
            # The branches of an #ifdef can each open a block; a brace in column 0 resets the depth.
            depth = 0 if text[brace.start() - 1] == "\n" else max(depth - 1, 0)
            start = brace.end()


def get_declared_name(parameter: str) -> str:
    names: list[str] = re.findall(r"\w+", re.sub(r"\[.*", "", parameter))
    return names[-1] if names else ""


def get_struct_tag(c_type: str) -> str:
    tag = re.search(r"\bstruct\s+(\w+)", c_type)
    return tag[1] if tag else ""
