"""Reads modules that are kept as C arrays of words or bytes."""

import re
from typing import Final

from spvguard.spirv.decoder import has_magic

_COMMENT_OR_DIRECTIVE: Final = re.compile(r'"[^"\n]*"|//[^\n]*|/\*.*?(?:\*/|\Z)|#[^\n]*', re.DOTALL)
_NUMBER: Final = re.compile(
    r"(?:0x([0-9a-f]{1,16})|(0[0-7]{0,11})|([1-9][0-9]{0,9}))[ul]*", re.IGNORECASE
)
#: Of each group of that pattern.
_BASES: Final = {1: 16, 2: 8, 3: 10}
_RUN: Final = re.compile(r"[^{}]+")
_NAME: Final = re.compile(r"(\w{1,100})\s*\[[^\[\]]*\][^\[\]]*$")


class DamagedArrayError(Exception):
    pass


def arrays_in(text: str) -> list[tuple[bytes, int, str]]:
    """Each list of numbers that starts with the magic number, with its line and its name."""
    code = _COMMENT_OR_DIRECTIVE.sub(lambda match: "\n" * match[0].count("\n") + " ", text)
    found, line, before = [], 1, ""
    for run in _RUN.findall(code):
        items = [item.strip() for item in run.rstrip().removesuffix(",").split(",")]
        start = line + run[: len(run) - len(run.lstrip())].count("\n")
        if data := _module(items, start):
            name = _NAME.search(before[-300:])
            found.append((data, start, name[1] if name else f"the array at line {start}"))
        line, before = line + run.count("\n"), run
    return found


def _module(items: list[str], line: int) -> bytes:
    for size in (4, 1):
        head = [_value(item, size) for item in items[: 4 // size]]
        if has_magic(b"".join(head)):
            values = [_value(item, size) for item in items]
            if not all(values):
                raise DamagedArrayError(
                    f"the array at line {line} holds '{items[values.index(b'')][:40]}', "
                    f"which is not a number of {8 * size} bits"
                )
            return b"".join(values)
    return b""


def _value(item: str, size: int) -> bytes:
    """Empty if the item is no number of that many bytes."""
    match = _NUMBER.fullmatch(item)
    if not (match and match.lastindex):
        return b""
    value = int(match[match.lastindex], _BASES[match.lastindex])
    return b"" if value >> 8 * size else value.to_bytes(size, "little")
