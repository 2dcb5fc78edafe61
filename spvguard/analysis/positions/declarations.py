"""Lists the names that a shader's text declares, without preprocessing it.

Every branch of an `#if` counts, so a name can have several declarations.
"""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Final, NamedTuple

# The kinds of declaration.
VARIABLE: Final = "variable"
TYPE: Final = "type"
FUNCTION: Final = "function"
PARAMETER: Final = "parameter"
#: An argument of a macro outside functions. The macro may declare it.
MACRO_ARGUMENT: Final = "macro argument"

_NOT_CODE: Final = re.compile(r'(?s)//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*"?')
_DIRECTIVE: Final = re.compile(r"(?m)^[ \t]*#(?:.*\\\n)*.*")
_TOKEN: Final = re.compile(r"\w+|::|\S")
_STATEMENT_WORDS: Final = frozenset(["return", "else", "case", "do", "import", "using"])
_CLOSING: Final = {"(": ")", "[": "]", "{": "}"}
_DEEPEST_SCOPE: Final = 16


class Declaration(NamedTuple):
    kind: str
    #: The block, struct or function that it is in; empty for a global.
    owner: str
    name: str
    #: Both count from 1.
    line: int
    column: int
    #: The last word of its type: `Light` for `ConstantBuffer<Light>`.
    type: str = ""
    #: In upper case.
    semantic: str = ""
    #: `in` or `out`, if a variable's declaration says so.
    direction: str = ""


class _Token(NamedTuple):
    text: str
    line: int
    column: int


class _Scope(NamedTuple):
    """A run of tokens between brackets, or the whole file."""

    start: int
    end: int
    owner: str
    depth: int


def without_comments(text: str) -> str:
    """Comments and strings become spaces, so that all else keeps its place."""
    return _NOT_CODE.sub(_blank, text)


def _blank(found: re.Match[str]) -> str:
    return "\n".join(" " * len(line) for line in found[0].split("\n"))


@lru_cache(maxsize=32)
def declarations_in(text: str) -> list[Declaration]:
    """Empty if its brackets do not match, as when the branches of an `#if` share one."""
    lines = _DIRECTIVE.sub(_blank, without_comments(text)).split("\n")
    tokens = [
        _Token(found[0], number, found.start() + 1)
        for number, line in enumerate(lines, 1)
        for found in _TOKEN.finditer(line)
    ]
    ends = _bracket_ends(tokens)
    return [] if ends is None else _Scanner(tokens, ends).scan()


def _bracket_ends(tokens: list[_Token]) -> dict[int, int] | None:
    ends: dict[int, int] = {}
    opened: list[int] = []
    for position, token in enumerate(tokens):
        if token.text in _CLOSING:
            opened.append(position)
        elif token.text in (")", "]", "}"):
            if not opened or _CLOSING[tokens[opened[-1]].text] != token.text:
                return None
            ends[opened.pop()] = position
    return None if opened else ends


class _Scanner:
    def __init__(self, tokens: list[_Token], ends: dict[int, int]) -> None:
        self._tokens = tokens
        self._ends = ends
        self._found: list[Declaration] = []
        self._direction = ""
        self._pending = [_Scope(0, len(tokens), "", 0)]

    def scan(self) -> list[Declaration]:
        while self._pending:
            scope = self._pending.pop()
            position = scope.start
            while position < scope.end and scope.depth < _DEEPEST_SCOPE:
                position = self._statement(position, scope)
        return self._found

    def _text(self, position: int) -> str:
        return self._tokens[position].text if 0 <= position < len(self._tokens) else ""

    def _after(self, position: int) -> int:
        """The next token outside any bracket that opens here."""
        return self._ends.get(position, position) + 1

    def _add(self, kind: str, owner: str, position: int, type: str, after: int) -> None:
        """A semantic may stand at `after`."""
        name, line, column = self._tokens[position]
        while self._text(after) == "[":
            after = self._after(after)
        semantic = self._text(after + 1).upper() if self._text(after) == ":" else ""
        self._found.append(
            Declaration(kind, owner, name, line, column, type, semantic, self._direction)
        )

    def _enter(self, brace: int, owner: str, outer: _Scope) -> None:
        self._pending.append(_Scope(brace + 1, self._ends[brace], owner, outer.depth + 1))

    def _statement(self, position: int, scope: _Scope) -> int:
        """Reads up to the next statement, and gives its start."""
        type = self._direction = ""
        while position < scope.end and self._text(position) != ";":
            text, following = self._text(position), self._text(position + 1)
            self._direction = text if text in ("in", "out") else self._direction
            if text == "{":
                self._enter(position, scope.owner, scope)
                return self._after(position)
            if text in _STATEMENT_WORDS or text in ("=", ".", "?"):
                return self._next_statement(position + 1, scope)
            if text == "<" and type:
                position, type = self._template_arguments(position, scope)
            elif not text.isidentifier():
                type = type if text in ("[", "*") else ""
            elif following == "(":
                if (end := self._function(position, type, scope)) > 0:
                    return end
            elif type and (brace := self._body(position + 1)) > 0:
                self._add(TYPE, "", position, "", position)
                self._enter(brace, scope.owner if type == "namespace" else text, scope)
                position, type = self._ends[brace], text
                if self._text(position + 2) not in (";", "[", ","):
                    return position + 1
            elif type and (following in (";", "=", ",", ":") or self._is_array(position)):
                return self._declarators(position, type, scope)
            else:
                type = text
            position = self._after(position)
        return position + 1

    def _template_arguments(self, position: int, scope: _Scope) -> tuple[int, str]:
        """The closing `>`, and the last name before it. A comparison has neither."""
        depth, name = 0, ""
        while position < scope.end and self._text(position) not in (";", "{"):
            text = self._text(position)
            depth += int(text == "<") - int(text == ">")
            if not depth:
                return position, name
            name = text if text.isidentifier() else name
            position = self._after(position)
        return position - 1, ""

    def _is_array(self, position: int) -> bool:
        """Tells `float a[2];` from `in float[2] a;`."""
        after = position + 1
        while self._text(after) == "[":
            after = self._after(after)
        return after > position + 1 and not self._text(after).isidentifier()

    def _next_statement(self, position: int, scope: _Scope) -> int:
        while position < scope.end and self._text(position) not in (";", "{"):
            position = self._after(position)
        return position

    def _body(self, position: int) -> int:
        """The brace that opens here, or after `: register(b0)` or the like; else 0."""
        if self._text(position) == ":":
            position += 2
            position = self._after(position) if self._text(position) == "(" else position
        return position if self._text(position) == "{" else 0

    def _declarators(self, position: int, type: str, scope: _Scope) -> int:
        self._add(VARIABLE, scope.owner, position, type, position + 1)
        while position < scope.end and self._text(position) != ";":
            is_name = self._text(position) == "," and self._text(position + 1).isidentifier()
            if is_name and self._text(position + 2) in (";", "=", ",", ":", "["):
                self._add(VARIABLE, scope.owner, position + 1, type, position + 2)
            position = self._after(position)
        return position

    def _function(self, position: int, type: str, scope: _Scope) -> int:
        """For a name before `(`. Gives the end of the function that it defines, or else 0."""
        name, close = self._text(position), self._ends[position + 1]
        brace = self._body(close + 1)
        if not (type and brace):
            if name.isupper() and not scope.owner:
                for argument in self._in_brackets(position + 1):
                    self._add(MACRO_ARGUMENT, "", argument, "", argument)
            return 0
        self._add(FUNCTION, scope.owner, position, type, close + 1)
        previous = position
        for word in self._in_brackets(position + 1):
            is_last = self._text(word + 1) in (",", ")", ":", "=", "[")
            if is_last and self._text(word - 1) not in (",", "(", ":", "=", "<"):
                self._add(PARAMETER, name, word, self._text(previous), word + 1)
            previous = word
        self._enter(brace, name, scope)
        return self._after(brace)

    def _in_brackets(self, bracket: int) -> list[int]:
        """The names between a pair of brackets, less those in inner ones."""
        found, position = [], bracket + 1
        while position < self._ends[bracket]:
            if self._text(position).isidentifier():
                found.append(position)
            position = self._after(position)
        return found
