"""The tree of a shell script."""

from __future__ import annotations

from dataclasses import dataclass


class WordPart:
    """A piece of a word."""


class ShellNode:
    """A command."""


Word = tuple[WordPart, ...]


@dataclass
class Text(WordPart):
    text: str
    is_quoted: bool


@dataclass
class Parameter(WordPart):
    name: str
    is_quoted: bool
    #: `#` for the length, or `!` for the keys.
    prefix: str = ""
    index: Word | None = None
    #: Such as `:-` or `%%`.
    operator: str = ""
    operand: Word = ()


@dataclass
class Substitution(WordPart):
    body: ShellNode
    is_quoted: bool


@dataclass
class Arithmetic(WordPart):
    expression: Word


@dataclass
class Assignment(WordPart):
    """It is a word of its own."""

    name: str
    index: Word | None
    appends: bool
    value: Word
    #: The words between the parentheses of an array.
    items: list[Word] | None


@dataclass
class SimpleCommand(ShellNode):
    words: list[Word]
    line: int


@dataclass
class Test(ShellNode):
    """`[[ ... ]]`, whose words are neither split nor taken for globs."""

    words: list[Word]


@dataclass
class Group(ShellNode):
    commands: list[ShellNode]
    is_subshell: bool = False


@dataclass
class Pipe(ShellNode):
    commands: list[ShellNode]
    is_negated: bool


@dataclass
class Chain(ShellNode):
    first: ShellNode
    #: Each with whether `&&` leads to it, and not `||`.
    rest: list[tuple[bool, ShellNode]]


@dataclass
class IfClause(ShellNode):
    condition: ShellNode
    then: ShellNode
    otherwise: ShellNode


@dataclass
class ForLoop(ShellNode):
    name: str
    words: list[Word]
    body: ShellNode


@dataclass
class While(ShellNode):
    condition: ShellNode
    body: ShellNode
    #: What follows each turn, as the `i++` of `for ((i = 0; i < 3; i++))`.
    step: ShellNode | None = None


@dataclass
class Case(ShellNode):
    subject: Word
    arms: list[tuple[list[Word], ShellNode]]


@dataclass
class FunctionDefinition(ShellNode):
    name: str
    body: ShellNode


@dataclass
class Redirected(ShellNode):
    body: ShellNode
    #: Its standard input; None if that is not redirected.
    text: Word | None
    #: Where its standard output goes; None if that is not redirected.
    output: Word | None
