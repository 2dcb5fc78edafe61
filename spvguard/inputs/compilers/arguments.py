"""Parses the options of a compiler, for the `args` of a config and for the commands of a build.

A compiler lists its options by role, as regular expressions that white space separates. In those,
`~` stands between an option and a value that is an argument of its own; <N>, <WORD>, <MACRO> and
<PATH> stand for values; and braces mark the value that `Option.value` gives.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Final, NamedTuple

from spvguard.inputs.compilers.compiler import Compiler, Role

#: Separates the arguments, since none can hold it.
_END: Final = "\0"
_NOTATION: Final = {
    "~": _END,
    "<N>": r"\d+",
    "<WORD>": r"\w[\w.,+]*",
    "<MACRO>": r"[A-Za-z_]\w*(?:\([\w, .]*\))?(?:=[^\0\r\n]*)?",
    "<PATH>": r"[^\0]+",
    "{": "(",
    "}": ")",
}
#: No option has more arguments. The limit keeps the time linear.
_MOST_WORDS: Final = 256
_PASSED: Final = frozenset([Role.DEFINE, Role.STAGE, Role.ENTRY, Role.TARGET, Role.SETTING])
#: The roles that `args` may hold. None of them writes a file, reads one or loads code.
_SAFE: Final = _PASSED | {Role.FORMAT, Role.NO_EFFECT}


class Option(NamedTuple):
    role: Role
    #: With `-` in place of the `/` that DXC also takes.
    words: tuple[str, ...]
    value: str = ""


def parse(compiler: Compiler, args: Sequence[str]) -> Iterator[Option]:
    position = 0
    while position < len(args):
        option = _first_option(compiler, args[position : position + _MOST_WORDS])
        position += len(option.words)
        yield option


def first_unsafe(compiler: Compiler, args: Sequence[str]) -> str | None:
    """The first argument that is not part of a safe option; None if all are."""
    position = 0
    for option in parse(compiler, args):
        if option.role not in _SAFE:
            return args[position]
        position += len(option.words)
    return None


def passed(compiler: Compiler, args: Sequence[str]) -> tuple[str, ...]:
    """The arguments that bear on the module. The others would only change how it is written."""
    options = parse(compiler, args)
    return tuple(word for option in options if option.role in _PASSED for word in option.words)


def split_include_dirs(args: Sequence[str]) -> tuple[list[str], list[str]]:
    """The folders that -I names, and the other arguments."""
    folders, others = [], []
    pending = list(reversed(args))
    while pending:
        argument = pending.pop()
        if argument in ("-I", "/I") and pending:
            folders.append(pending.pop())
        elif argument.startswith(("-I", "/I")) and argument[2:]:
            folders.append(argument[2:])
        else:
            others.append(argument)
    return folders, others


def _first_option(compiler: Compiler, args: Sequence[str]) -> Option:
    first = args[0]
    dashed = "-" + first[1:] if compiler.takes_slashes and first.startswith("/") else first
    if dashed.startswith("-") and _END not in first:
        # A line break is part of no option.
        words = [dashed, *(word.replace(_END, "\n") for word in args[1:])]
        line = _END.join(words) + _END
        for role, patterns in compiler.options.items():
            if found := _pattern(patterns).match(line):
                value = found[found.lastindex] if found.lastindex else ""
                return Option(role, tuple(words[: found[0].count(_END)]), value)
    return Option(Role.UNKNOWN if first.startswith(("-", "@")) else Role.INPUT, (first,), first)


@cache
def _pattern(patterns: str) -> re.Pattern[str]:
    alternatives = "|".join(patterns.split()).replace("(", "(?:")
    for notation, meaning in _NOTATION.items():
        alternatives = alternatives.replace(notation, meaning)
    return re.compile(f"(?:{alternatives}){_END}", re.ASCII)
