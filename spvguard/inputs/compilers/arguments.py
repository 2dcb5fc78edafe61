"""Restricts the `args` of a config to the options that are known to be harmless.

A compiler lists them as regular expressions, separated by white space. In those, `~` stands between
an option and a value that is an argument of its own, and <N>, <WORD> and <MACRO> stand for values.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from typing import Final

from spvguard.inputs.compilers.compiler import Compiler

#: Separates the arguments, since none can hold it.
_END: Final = "\0"
_NOTATION: Final = {
    "~": _END,
    "<N>": r"\d+",
    "<WORD>": r"\w[\w.,+]*",
    "<MACRO>": r"[A-Za-z_]\w*(=[^\0\r\n]*)?",
}


def first_unsafe(compiler: Compiler, args: Sequence[str]) -> str | None:
    """The first argument that is not part of a safe option; None if all are."""
    for each in args:
        if _END in each:
            return each
    line, position = "".join(each + _END for each in args), 0
    while option := _pattern(compiler.safe_options).match(line, position):
        position = option.end()
    return line[position:].partition(_END)[0] if position < len(line) else None


def split_include_dirs(args: Sequence[str]) -> tuple[list[str], list[str]]:
    """The folders that -I names, and the other arguments."""
    folders, others = [], []
    pending = list(reversed(args))
    while pending:
        each = pending.pop()
        if each == "-I" and pending:
            folders.append(pending.pop())
        elif each.startswith("-I") and each != "-I":
            folders.append(each.removeprefix("-I"))
        else:
            others.append(each)
    return folders, others


@cache
def _pattern(safe_options: str) -> re.Pattern[str]:
    alternatives = "|".join(safe_options.split())
    for notation, meaning in _NOTATION.items():
        alternatives = alternatives.replace(notation, meaning)
    return re.compile(f"(?:{alternatives}){_END}", re.ASCII)
