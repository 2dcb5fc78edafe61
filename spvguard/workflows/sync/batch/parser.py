"""Parses a batch file. Its texts keep their variables, which cmd.exe expands as it goes."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Final

from spvguard.workflows.sync.scanner import Scanner

_BLANKS: Final = r"(?:[ \t@,;]|\^\n)*"
_ATOM: Final = r'"[^"\n]*"?|\^[\s\S]?|%\w+\(x86\)%|>&\d'
_OPERAND: Final = r'(?:"[^"\n]*"|%\w+:[^%\s=]+=[^%\s=]*%|[^\s="])+'
_CONDITION: Final = (
    rf"(?i)(/i[ \t]+)?(not[ \t]+)?(?:(exist|defined|errorlevel)[ \t]+({_OPERAND})"
    rf"|({_OPERAND})(?:[ \t]*(==)[ \t]*|[ \t]+(equ|neq|lss|leq|gtr|geq)[ \t]+)({_OPERAND}))"
)
_LOOP: Final = (
    r'(?i)((?:"[^"\n]*"|[^"\n]){0,400}?)%%(\S)[ \t]+in[ \t]*'
    r"""\(((?:"[^"\n]*"|'[^'\n]*'|\^\)|[^)"'])*)\)\s*do\b"""
)


class BatchNode:
    pass


@dataclass
class BatchCommand(BatchNode):
    text: str
    line: int


@dataclass
class Label(BatchNode):
    name: str


@dataclass
class BatchBlock(BatchNode):
    #: Each with the operator in front of it: `&`, `&&`, `||` or `|`.
    commands: list[tuple[str, BatchNode]]


@dataclass
class IfStatement(BatchNode):
    ignores_case: bool
    is_negated: bool
    #: In lower case: `exist`, `defined`, `errorlevel`, `==`, `equ` and so on.
    operator: str
    left: str
    right: str
    then: BatchNode
    otherwise: BatchNode


@dataclass
class ForStatement(BatchNode):
    #: Such as `/r shaders`.
    options: str
    variable: str
    items: str
    body: BatchNode


def parse(text: str) -> list[BatchNode]:
    """The statements at the top. Raises SetupError."""
    return _Parser(text).statements(in_block=False)


class _Parser(Scanner):
    def statements(self, in_block: bool) -> list[BatchNode]:
        found: list[BatchNode] = []
        while self.take(r"[\s@]*") and not self.is_at_end():
            if in_block and self.take(r"\)"):
                break
            if label := self.take(r":([^\s:]*).*"):
                found.append(Label(label[1].lower()))
            elif not self.take(r"\).*|[&|]+"):
                found.append(self._line_of_commands(in_block))
        return found

    def _line_of_commands(self, in_block: bool) -> BatchNode:
        commands = [("&", self._command(in_block))]
        while operator := self.take(r"[ \t]*(&&|\|\||&|\|)"):
            commands.append((operator[1], self._command(in_block)))
        return BatchBlock(commands) if commands[1:] else commands[0][1]

    def _command(self, in_block: bool) -> BatchNode:
        self.take(_BLANKS)
        line = self.line()
        if self.take(r"(?i)(?:rem\b|::).*"):
            return BatchBlock([])
        with self.nesting.deeper():
            if self.take(r"\("):
                block = BatchBlock(
                    [("&", statement) for statement in self.statements(in_block=True)]
                )
                self.take(r'(?:[ \t]*\d?>+(?:&\d|[ \t]*(?:"[^"\n]*"|[^\s&|)]+)))*')
                return block
            if self.take(r"(?i)if[ \t]+"):
                return self._if(in_block)
            if self.take(r"(?i)for(?=[ \t/])"):
                loop = self.expect(_LOOP, "`%%x in (...) do`")
                return ForStatement(
                    loop[1].strip(), loop[2], loop[3], self._line_of_commands(in_block)
                )
        ends = r"&|\n)" if in_block else r"&|\n"
        return BatchCommand(self.expect(rf"(?:{_ATOM}|[^{ends}])*", "a command")[0], line)

    def _if(self, in_block: bool) -> BatchNode:
        found = self.expect(_CONDITION, "a condition")
        operator = (found[3] or found[6] or found[7]).lower()
        then = self._line_of_commands(in_block)
        has_else = self.take(r"(?i)[ \t]*else\b")
        otherwise = self._line_of_commands(in_block) if has_else else BatchBlock([])
        left, right = found[5] or "", found[4] or found[8]
        return IfStatement(bool(found[1]), bool(found[2]), operator, left, right, then, otherwise)


def split(text: str) -> list[str]:
    """The arguments that a Windows program takes from its command line."""
    words = re.findall(r'(?:\\\\|\\"|"(?:\\\\|\\"|[^"])*"?|[^\s"])+', text)
    return [re.sub(r'(\\*)("?)', _unquoted, word) for word in words]


def _unquoted(found: re.Match[str]) -> str:
    pairs, is_escaped = divmod(len(found[1]), 2)
    return "\\" * pairs + '"' * is_escaped if found[2] else found[0]
