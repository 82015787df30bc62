# SPDX-License-Identifier: GPL-2.0-only
"""The object that a C expression refers to, as an access path.

An access path is a variable and the pointers followed from it: `a->b.c->d` is ("a", "c", "d"). A struct
and the structs embedded in it are one object, so `&a->b` and `container_of(a, ...)` are ("a",).
"""

import functools
import re

import ctext

AccessPath = tuple[str, ...]

CHAIN = r"(?<![>.\w])[A-Za-z_]\w*(?:(?:->|\.)\w+)*"
_CAST = re.compile(r"\(\s*(?:const\s+|__force\s+)*(?:struct\s+\w+|void|char|u8)\s*\*\s*\)")


@functools.cache
def normalize_expression(expression: str) -> str:
    """Strip whitespace, pointer casts, subscripts and redundant parentheses from `expression`."""
    text = re.sub(r"\s+|\[[^][]*\]", "", _CAST.sub("", expression))
    while (bare := re.sub(rf"(?<!\w)\(({CHAIN})\)", r"\1", text)) != text:
        text = bare
    return text


def list_hops(members: str) -> AccessPath:
    """The pointers among members such as `->b.c->d`, treating the last member as a pointer."""
    return tuple(re.findall(r"(?:->|\.)(\w+)(?=->|$)", members))


@functools.cache
def get_pointee(expression: str) -> AccessPath:
    """The object that a pointer expression points into; empty for any other expression."""
    text = normalize_expression(expression)
    if wrapper := re.match(r"(?:container_of\w*|READ_ONCE)\(", text):
        return get_pointee(ctext.split_arguments(text, wrapper.end())[0])
    if choice := re.fullmatch(r"[^?]*\?([^:]*):(.*)", text):
        return get_pointee(choice[1]) or get_pointee(choice[2])
    chain = re.fullmatch(r"(&?)([A-Za-z_]\w*)((?:(?:->|\.)\w+)*)", text)
    if not chain or chain[2] == "NULL":
        return ()
    followed = list_hops(chain[3])
    return (chain[2], *(followed[:-1] if chain[1] else followed))


def get_owner(field: str) -> AccessPath:
    """The object that holds a field such as `a->b.state`."""
    return get_pointee("&" + field)


def list_dereferenced(expression: str) -> set[AccessPath]:
    """The objects that evaluating the expression reads."""
    results = set()
    for address, chain in re.findall(
        rf"((?<![\w)&])&)?({CHAIN})", normalize_expression(expression).replace("sizeof(", "sizeof(.")
    ):
        if "->" in chain:
            whole = get_pointee(address + chain)
            results |= {whole[:length] for length in range(1, len(whole))}
    return results
