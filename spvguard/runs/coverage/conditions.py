"""Follows the `#if`s of a file, as far as the macros of a compilation decide them."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from typing import Final, NamedTuple

from spvguard.inputs.sources.directives import code_of, scan

_DIRECTIVE: Final = r"(?m)^[^\S\n]*#[^\S\n]*(\w+)(.*)"
_NAME: Final = r"\b[A-Za-z_]\w*"
#: The macros of compilers and of RetroArch, and the words of conditions that are no macros.
_BUILT_IN: Final = (
    r"__\w+|(?:GL|gl)_\w+|VULKAN|_WIN32|_WIN64|_MSC_VER|_HAS_\w+_UNIFORMS|defined|true|false"
)
#: An include guard whose `#define` is missing or misspelt is still no option.
_GUARD: Final = r"\w+_(?:H|HLSLI|INCLUDED)_*"
COMPARISONS: Final[Mapping[type, Callable[[int, int], bool]]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_LONGEST_CONDITION: Final = 1000


class Macros(NamedTuple):
    """Any other macro, but for the compiler's own, is undefined."""

    #: Those of the compilation.
    values: Mapping[str, str]
    #: Those whose state is not known, since the text or an option changes it.
    unknown: Collection[str]


class ConditionalText:
    def __init__(self, content: bytes) -> None:
        code = code_of(content)
        #: Also those in the strings of Godot's `#[versions]`.
        self.defined = set(re.findall(r"#[^\S\n]*define[^\S\n]+(\w+)", code))
        self._directives = [
            _as_plain_if(word, rest)
            for word, rest in re.findall(_DIRECTIVE, code)
            if word.startswith(("if", "el", "endif")) or "include" in word + rest
        ]
        conditions = " ".join(rest for word, rest in self._directives if word in ("if", "elif"))
        words = re.findall(_NAME, re.sub(r"__has_\w+\s*\([^)]{0,260}\)", "", conditions))
        self.tested = {word for word in words if not re.fullmatch(f"{_BUILT_IN}|{_GUARD}", word)}
        directives = scan(content)
        #: Whether it names files in a way that `includes` does not follow.
        self.has_other_reads = bool(directives.imports or directives.computed_includes)

    def includes(self, macros: Macros) -> Iterator[str]:
        """Those outside the branches that are certainly not taken."""
        # For each open `#if`: whether this branch may be taken, and whether a later one may.
        open_ifs = [(True, False)]
        for word, rest in self._directives:
            if word == "if" or (word == "elif" and len(open_ifs) > 1):
                is_reached = open_ifs[-1][0] if word == "if" else open_ifs.pop()[1]
                value = _value(rest, macros)
                open_ifs.append((is_reached and value != 0, is_reached and not value))
            elif word == "endif" and len(open_ifs) > 1:
                open_ifs.pop()
            elif open_ifs[-1][0] and (name := re.search(r'["<]([^">]+)', rest)):
                yield name[1].replace("\\", "/")


def _as_plain_if(word: str, rest: str) -> tuple[str, str]:
    if word == "else":
        return "elif", "1"
    if found := re.fullmatch(r"(if|elif)(n?)def", word):
        return found[1], f"{'!' * len(found[2])}defined {''.join(rest.split()[:1])}"
    return word, rest


def _value(condition: str, macros: Macros) -> int | None:
    """None if it is not known."""

    def replaced(found: re.Match[str]) -> str:
        name = found[1] or found[2] or found[0]
        if name in macros.unknown or re.fullmatch(_BUILT_IN, name):
            return "None"
        if name != found[0]:
            return str(int(name in macros.values))
        value = macros.values.get(name, "0")
        return value if re.fullmatch(r"-?[0-9]{1,18}", value) else "None"

    text = re.sub(rf"\bdefined\s*\(\s*(\w+)\s*\)|\bdefined\s+(\w+)|{_NAME}", replaced, condition)
    # Python's `~` binds as tightly as C's `!`, which `not` does not.
    python = re.sub(r"!(?!=)", "~", text).replace("&&", " and ").replace("||", " or ")
    if len(text) < _LONGEST_CONDITION and re.fullmatch(r"(?:None|\d+\b|[\s()!=<>&|])*", text):
        with suppress(SyntaxError, RecursionError, MemoryError):
            return _evaluated(ast.parse(python.strip(), mode="eval").body)
    return None


def _evaluated(node: ast.expr) -> int | None:
    if isinstance(node, ast.Constant):
        return node.value if isinstance(node.value, int) else None
    if isinstance(node, ast.UnaryOp):
        operand = _evaluated(node.operand)
        return None if operand is None else int(not operand)
    if isinstance(node, ast.BoolOp):
        values = list(map(_evaluated, node.values))
        deciding = isinstance(node.op, ast.Or)
        if any(value is not None and bool(value) == deciding for value in values):
            return int(deciding)
        return None if None in values else int(not deciding)
    if isinstance(node, ast.Compare) and len(node.ops) == 1:
        left, right = _evaluated(node.left), _evaluated(node.comparators[0])
        if left is not None and right is not None:
            return int(COMPARISONS[type(node.ops[0])](left, right))
    return None
