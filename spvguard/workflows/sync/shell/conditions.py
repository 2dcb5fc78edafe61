"""The expressions of `test`, `[`, `[[` and `find`."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from typing import Final

from spvguard.workflows.sync.interpreter import (
    LIKELY,
    NO,
    YES,
    Interpreter,
    Nesting,
    Truth,
    compare,
)
from spvguard.workflows.sync.steps import is_known, known_part

_AND: Final = ("-a", "-and", "&&")
_OR: Final = ("-o", "-or", "||")
_COMPARISONS: Final = ("-eq", "-ne", "-lt", "-le", "-gt", "-ge")
_BINARY: Final = ("=", "==", "!=", "=~", "-nt", "-ot", "<", ">", *_COMPARISONS)
_MOST_ALTERNATIVES: Final = 32


class Expression:
    """Joins terms with and, or, not and parentheses."""

    def __init__(self, words: Sequence[str], term: Callable[[list[str], bool], Truth]) -> None:
        """`term` takes its words off the end of the list, and is told whether its value counts."""
        self._pending = list(reversed(words))
        self._term = term
        self._nesting = Nesting()

    def value(self, counts: bool = True) -> Truth:
        result = self._conjunction(counts)
        while self._takes(_OR):
            other = self._conjunction(counts and result != YES)
            result = _both(result.negated(), other.negated()).negated()
        return result

    def _conjunction(self, counts: bool) -> Truth:
        result = YES
        while self._pending and self._pending[-1] not in (*_OR, ")"):
            if not self._takes(_AND):
                result = _both(result, self._factor(counts and result != NO))
        return result

    def _factor(self, counts: bool) -> Truth:
        with self._nesting.deeper():
            if self._takes(("!", "-not")):
                return self._factor(counts).negated()
            if self._takes(("(",)):
                result = self.value(counts)
                self._takes((")",))
                return result
        return self._term(self._pending, counts) if self._pending else NO

    def _takes(self, words: Sequence[str]) -> bool:
        return bool(self._pending and self._pending[-1] in words and self._pending.pop())


def _both(left: Truth, right: Truth) -> Truth:
    if NO in (left, right):
        return NO
    return Truth(left.holds and right.holds, left.is_certain and right.is_certain)


def test(shell: Interpreter, words: Sequence[str], takes_patterns: bool) -> Truth:
    def term(pending: list[str], _: bool) -> Truth:
        first = pending.pop()
        if len(pending) > 1 and pending[-1] in _BINARY:
            return _binary(first, pending.pop(), pending.pop(), takes_patterns)
        if re.fullmatch("-[a-zA-Z]", first) and pending:
            return _unary(shell, first, pending.pop())
        return _unary(shell, "-n", first)

    return Expression(words, term).value() if words else NO


def _unary(shell: Interpreter, operator: str, operand: str) -> Truth:
    if operator in ("-n", "-z"):
        is_empty = not known_part(operand)
        return Truth(is_empty == (operator == "-z"), not is_empty or is_known(operand))
    return shell.exists(operand, {"-d": True, "-f": False}.get(operator))


def _binary(left: str, operator: str, right: str, takes_patterns: bool) -> Truth:
    is_certain = is_known(left + right)
    if operator in _COMPARISONS:
        return compare(left, operator[1:], right)
    if operator in ("=", "==", "!="):
        left, right = known_part(left), known_part(right)
        is_equal = left == right or (takes_patterns and fnmatchcase(left, right))
        return Truth(is_equal != (operator == "!="), is_certain)
    if operator == "=~" and (pattern := plain_regex(right)):
        return Truth(bool(pattern.search(left)), is_certain)
    return LIKELY


def plain_regex(text: str, flags: int = 0) -> re.Pattern[str] | None:
    """None if it has repetition, with which a script could make the search take for ever."""
    text = text.removeprefix("^.*").removeprefix(".*")
    is_plain = re.fullmatch(r"(?:[\w./|()^$-]|\\\.)*", text) and text.count("(") <= 2
    if not is_plain or text.count("|") > _MOST_ALTERNATIVES:
        return None
    try:
        return re.compile(text, flags)
    except re.error:
        return None
